import { styleText } from "node:util";
import type { Ora } from "ora";
import { codeOf, SplitwrightError, systemCause } from "../core/support/errors.js";
import { formatBytes, formatCount, indented, printable } from "../core/support/format.js";
import type { Observer, Progress } from "../core/support/observer.js";

// Results go to standard output; everything else goes to standard error.

const PROGRESS_AFTER_MS = 400;
const PROGRESS_EVERY_MS = 100;
const BATCH_CHARACTERS = 64 * 1024;
const SIGNAL_STATUS = { SIGINT: 130, SIGTERM: 143 } as const;
const LABEL = /^(?:error|warning)(?: [A-Z\d_]+)?(?=:)/gm;

let spinner: Ora | undefined;
let printed = false;
let interruption: keyof typeof SIGNAL_STATUS | undefined;

/** The exit status that a shell expects after the signal that we caught, if we caught one. */
export function interruptedStatus(): number | undefined {
  return interruption && SIGNAL_STATUS[interruption];
}

/** Whether anything has gone to standard output. */
export function hasPrinted(): boolean {
  return printed;
}

/** A write reports its own failure; without a listener the stream would crash the process as well. */
function guarded(stream: NodeJS.WriteStream): NodeJS.WriteStream {
  if (stream.isTTY) spinner?.stop();
  return stream.listenerCount("error") > 0 ? stream : stream.on("error", () => {});
}

/** Writes a result and waits until it is taken. Rejects with EPIPE once the reader has gone. */
export function print(text: string | Uint8Array): Promise<void> {
  printed = true;
  return new Promise((resolve, reject) => {
    guarded(process.stdout).write(text, (error) => {
      if (!error) resolve();
      else if (codeOf(error) === "EPIPE") reject(error);
      else
        reject(new SplitwrightError("IO_ERROR", `cannot write to standard output: ${systemCause(error)}.`));
    });
  });
}

/** Prints text for people, in which lines may start with the label of a finding. */
export function printReport(text: string): Promise<void> {
  return print(withColour(text, process.stdout));
}

function withColour(text: string, { isTTY }: NodeJS.WriteStream): string {
  if (!isTTY || process.env.NO_COLOR || process.env.TERM === "dumb") return text;
  return text.replace(LABEL, (label) =>
    styleText(label.startsWith("error") ? "red" : "yellow", label, { validateStream: false }),
  );
}

/** JSON leaves C1 controls and marks of direction as they are. Their escapes give the same value, and steer no terminal. */
export function terminalJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(/[^\n -~]+/g, printable);
}

/** Prints any amount of text in bounded memory. */
export async function printAll(pieces: Iterable<string>, signal?: AbortSignal): Promise<void> {
  let batch = "";
  for (const piece of pieces) {
    batch += piece;
    if (batch.length < BATCH_CHARACTERS) continue;
    await print(batch);
    batch = "";
    // Writes to files and terminals are synchronous, and Ctrl-C needs a turn of the event loop.
    await new Promise(setImmediate);
    signal?.throwIfAborted();
  }
  await print(batch);
}

/** Writes lines to standard error, with any other control characters spelled out. */
export function printStatus(text: string): void {
  const lines = text.split("\n").map((line) => line.split("\t").map(printable).join("\t"));
  guarded(process.stderr).write(withColour(`${lines.join("\n")}\n`, process.stderr));
}

export function printMessage(kind: "error" | "warning", message: string): void {
  printStatus(`${kind}: ${kind === "warning" ? printable(message) : indented(message)}`);
}

/** Runs a command's work with warnings, traces and progress on standard error, and Ctrl-C as its abort signal. */
export async function observed<T>(verbose: boolean, work: (observer: Observer) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const interrupt = (signal: NodeJS.Signals): void => {
    // A second signal means that the user will not wait for the clean-up.
    if (interruption) process.exit(interruptedStatus());
    interruption = signal as keyof typeof SIGNAL_STATUS;
    controller.abort();
  };
  const warned = new Set<string>();
  const observer: Observer = {
    signal: controller.signal,
    onProgress: progressDisplay(),
    onTrace: verbose
      ? (line) => printStatus(`[${(performance.now() / 1000).toFixed(3)} s] ${line}`)
      : undefined,
    onWarning({ message }) {
      if (!warned.has(message)) printMessage("warning", message);
      warned.add(message);
    },
  };
  try {
    // Until its first await, work may block on a pipe of configuration, where no handler would get to run.
    const working = work(observer);
    for (const signal of Object.keys(SIGNAL_STATUS)) process.on(signal, interrupt);
    return await working;
  } finally {
    for (const signal of Object.keys(SIGNAL_STATUS)) process.off(signal, interrupt);
    spinner?.stop();
  }
}

/** Shows nothing for quick work, or where standard error is no terminal. */
function progressDisplay(): (progress: Progress) => void {
  let nextAt = performance.now() + PROGRESS_AFTER_MS;
  return ({ step, done, total, unit }) => {
    if (performance.now() < nextAt) return;
    const first = spinner === undefined;
    nextAt = first ? Infinity : performance.now() + PROGRESS_EVERY_MS;
    if (first) {
      if (!process.stderr.isTTY || !process.stderr.columns) return;
      void import("ora").then(({ default: ora }) => {
        spinner = ora({ hideCursor: false, discardStdin: false });
        nextAt = 0;
      });
      return;
    }
    const amount = unit === "bytes" ? formatBytes(done) : `${formatCount(done)} ${unit}`;
    spinner
      ?.start(printable(`${step}: ${amount}${total ? ` (${Math.floor((100 * done) / total)}%)` : ""}`))
      .render();
  };
}
