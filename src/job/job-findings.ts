import { findingsAsText, type Finding } from "../advice/finding.js";
import type { RunnerTraits } from "../runner/runner.js";
import { isLoginFailure } from "../security/kerberos-failures.js";
import type { FindingCode } from "../core/support/codes.js";
import { SplitwrightError } from "../core/support/errors.js";
import { plural } from "../core/support/format.js";
import type { Observer } from "../core/support/observer.js";

export function jobError(
  code: FindingCode,
  message: string,
  cure: string,
  settings?: Finding["settings"],
): Finding {
  return { code, severity: "error", message, cure, settings };
}

export function jobWarning(
  code: FindingCode,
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

/** The error, if the user can cure it. An abort or a bug is thrown on, and so is a failed login, which `step` reports once. */
export function curable(error: unknown): SplitwrightError {
  if (error instanceof SplitwrightError && !isLoginFailure(error.code)) return error;
  throw error;
}

/** An error as a finding. `otherwise` is the cure if the error has none. */
export function errorFinding(code: FindingCode, error: unknown, otherwise: string): Finding {
  const { problem, cure } = curable(error);
  return jobError(code, problem, cure ?? otherwise);
}

/** For what ends a job in Hadoop's own code: an error where that code runs, and a warning where ours does. */
export function failsOnHadoop({ runsJava }: RunnerTraits, ...finding: Parameters<typeof jobError>): Finding {
  if (runsJava) return jobError(...finding);
  const [code, message, ...cure] = finding;
  return jobWarning(code, `${message} The local runner is not affected.`, ...cure);
}

/** Gathers the findings of many steps. A setting that cannot be read ends one step, and not the others. */
export class FindingLog {
  constructor(
    private readonly observer: Observer,
    readonly findings: Finding[] = [],
  ) {}

  /** Undefined if the step failed. */
  async step<T>(name: string, work: (findings: Finding[]) => T | Promise<T>): Promise<T | undefined> {
    try {
      return await traced(this.observer, name, async () => work(this.findings));
    } catch (error) {
      if (error instanceof SplitwrightError && isLoginFailure(error.code)) {
        const isKnown = this.findings.some(({ code }) => isLoginFailure(code));
        if (!isKnown) this.findings.push(jobError(error.code, error.problem, error.cure ?? "Run kinit."));
        return undefined;
      }
      const found = errorFinding("BAD_SETTING", error, "Correct it, and check again.");
      if (!this.findings.some(({ message }) => message === found.message)) this.findings.push(found);
      return undefined;
    }
  }
}

/** Runs one step of a submission unless the call was cancelled, and traces how long it took. */
export async function traced<T>(observer: Observer, name: string, work: () => Promise<T>): Promise<T> {
  observer.signal?.throwIfAborted();
  const start = performance.now();
  const result = await work();
  observer.onTrace?.(`${name}: ${Math.round(performance.now() - start)} ms`);
  return result;
}

/** "a, b, c and 7 more", for a list that may be as long as the input. */
export function someOf(items: readonly string[], total: number = items.length): string {
  const shown = items.slice(0, 3);
  return (
    shown.join(", ") + (total > shown.length ? ` and ${plural(total - shown.length, "more", "more")}` : "")
  );
}
