import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, messageOf, SplitwrightError, type ErrorCode } from "../core/support/errors.js";
import type { Observer } from "../core/support/observer.js";

/** A failure that another try may cure. `reason` is a clause such as "nn:8020 refused the connection". */
export class TransientError extends SplitwrightError {
  constructor(
    code: ErrorCode,
    readonly reason: string,
    cure: string = "Check the server and the network, then try again.",
  ) {
    super(code, `${reason}.`, { cure });
  }
}

export interface RetryOptions extends Observer {
  /** Completes "cannot ...", such as "list hdfs://nn/data". */
  readonly action: string;
  /** Counting the first. */
  readonly attempts: number;
  /** The pause doubles from `baseMs` up to `maxMs`, and varies by half either way, as Hadoop's does. */
  readonly baseMs: number;
  readonly maxMs: number;
}

/** Runs `work` until it gives something other than a TransientError. `failures` counts the tries so far. */
export async function retrying<T>(options: RetryOptions, work: (failures: number) => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    options.signal?.throwIfAborted();
    try {
      return await work(failures);
    } catch (error) {
      await pauseOrGiveUp(error, failures + 1, options);
    }
  }
}

/**
 * Reads through broken transfers: `open(skip)` must give the data less its first `skip` bytes.
 * Progress resets the count of attempts.
 */
export async function* resuming(
  options: RetryOptions,
  open: (skip: number) => AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  for (let received = 0, failures = 0; ;) {
    options.signal?.throwIfAborted();
    try {
      for await (const chunk of open(received)) {
        received += chunk.length;
        failures = 0;
        yield chunk;
      }
      return;
    } catch (error) {
      await pauseOrGiveUp(error, ++failures, options);
    }
  }
}

async function pauseOrGiveUp(error: unknown, failures: number, options: RetryOptions): Promise<void> {
  const { action, attempts, baseMs, maxMs, signal } = options;
  signal?.throwIfAborted();
  if (!(error instanceof TransientError)) throw error;
  if (failures >= attempts) {
    const tries = failures > 1 ? ` (tried ${failures} times)` : "";
    throw new SplitwrightError(error.code, `cannot ${action}: ${error.reason}${tries}.`, {
      cure: error.cure,
    });
  }
  // The jitter keeps many callers from coming back together.
  const pauseMs = Math.round(Math.min(maxMs, baseMs * 2 ** (failures - 1)) * (0.5 + Math.random()));
  options.onTrace?.(`cannot ${action} yet: ${error.reason}; trying again in ${pauseMs} ms`);
  await sleep(pauseMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

/** `server` is a host and port. */
export function stalled(server: string, timeoutMs: number): TransientError {
  return new TransientError("TIMEOUT", `${server} was silent for ${timeoutMs / 1000} s`);
}

/** Waits for one step of an exchange. Time that the caller spends between steps is not held against the server. */
export async function unlessStalled<T>(step: Promise<T>, server: string, timeoutMs: number): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(stalled(server, timeoutMs)), Math.min(timeoutMs, 2 ** 31 - 1));
  });
  try {
    return await Promise.race([step, expiry]);
  } finally {
    clearTimeout(timer);
  }
}

/** Puts a socket's error into words. Our own errors pass through. */
export function networkError(
  error: unknown,
  server: string,
  checkAddress: string = "Check the address, and that the service is running.",
): SplitwrightError {
  if (error instanceof SplitwrightError) return error;
  const code = codeOf(error) ?? "";
  if (code === "ECONNREFUSED") {
    return new TransientError("CONNECTION_REFUSED", `${server} refused the connection`, checkAddress);
  }
  if (code === "ENOTFOUND" || code === "EAI_AGAIN") {
    return new TransientError("UNKNOWN_HOST", `the host of ${server} is not known`, checkAddress);
  }
  if (code.startsWith("HPE_") || code === "EPROTO" || code.startsWith("ERR_SSL_")) {
    return new TransientError(
      "BAD_REPLY",
      `${server} speaks another protocol`,
      "Check the scheme and the port.",
    );
  }
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    return new SplitwrightError(
      "UNTRUSTED_CERTIFICATE",
      `the certificate of ${server} is not trusted: ${messageOf(error)}.`,
      { cure: "Use the host name in it, and name its authority's PEM file in NODE_EXTRA_CA_CERTS." },
    );
  }
  return new TransientError(
    "CONNECTION_LOST",
    `the connection to ${server} broke (${code || messageOf(error)})`,
  );
}
