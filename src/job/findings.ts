import { findingsAsText, type Finding } from "../advice/finding.js";
import { SplitwrightError } from "../support/errors.js";
import { plural } from "../support/format.js";

export function jobError(
  code: string,
  message: string,
  cure: string,
  settings?: Finding["settings"],
): Finding {
  return { code, severity: "error", message, cure, settings };
}

export function jobWarning(
  code: string,
  message: string,
  cure: string,
  settings?: Finding["settings"],
): Finding {
  return { ...jobError(code, message, cure, settings), severity: "warning" };
}

/** Why a job was not submitted. `findings` has the warnings too. */
export class PreflightError extends SplitwrightError {
  override readonly name: string = "PreflightError";

  constructor(readonly findings: readonly Finding[]) {
    const errors = findings.filter(({ severity }) => severity === "error");
    super(
      "PREFLIGHT_FAILED",
      `the job was not submitted: its preflight found ${plural(errors.length, "error")}.\n` +
        findingsAsText(errors).trimEnd(),
    );
  }
}

/** The message of an error that the user can cure. Any other, such as an abort, is thrown on. */
export function curable(error: unknown): string {
  if (error instanceof SplitwrightError) return error.message;
  throw error;
}

/** "a, b, c and 7 more", for a list that may be as long as the input. */
export function someOf(items: readonly string[], total: number = items.length): string {
  const shown = items.slice(0, 3);
  return (
    shown.join(", ") + (total > shown.length ? ` and ${plural(total - shown.length, "more", "more")}` : "")
  );
}
