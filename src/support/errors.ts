/**
 * A failure that the user can cure. The message names the place, the value and the cure, so the
 * CLI prints it alone, without a stack trace.
 */
export class SplitwrightError extends Error {
  override readonly name: string = "SplitwrightError";

  constructor(
    /** Stable across releases, unlike the message. */
    readonly code: string,
    problem: string,
    options?: ErrorOptions & { readonly cure?: string },
  ) {
    super(options?.cure ? `${problem} ${options.cure}` : problem, options);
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
