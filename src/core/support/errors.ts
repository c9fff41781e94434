import type { ErrorCode, Listed } from "./codes.js";

export type { ErrorCode };

/**
 * A failure that the user can cure. The message is the problem and then the cure, so the command
 * prints it alone, without a stack trace.
 */
export class SplitwrightError extends Error {
  override readonly name: string = "SplitwrightError";
  /** What to do about it, where there is something to say. */
  readonly cure: string | undefined;

  constructor(
    /** Stable across releases, unlike the message. */
    readonly code: Listed<ErrorCode>,
    /** What is wrong, with the place and the value. */
    readonly problem: string,
    options?: ErrorOptions & { readonly cure?: string },
  ) {
    super(options?.cure ? `${problem} ${options.cure}` : problem, options);
    this.cure = options?.cure || undefined;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error or of one of ours. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "string" ? code : undefined;
}

/** "no such file or directory" out of "ENOENT: no such file or directory, open '/x'". */
export function systemCause(error: unknown): string {
  const message = messageOf(error);
  return /^E[A-Z0-9]+: ([^,]+)/.exec(message)?.[1] ?? message;
}
