import type { PlannerName } from "../core/plan/split-plan.js";
import type { FindingCode, Listed, Severity } from "../core/support/codes.js";
import { printable, shellWord } from "../core/support/format.js";

export type { Severity };

/** One thing that `check`, `explain` or `verify` has to say. docs/codes.md lists every code. */
export interface Finding {
  /** Stable across releases, unlike the message. */
  readonly code: Listed<FindingCode>;
  readonly severity: Severity;
  /** What is wrong, with the place and the value. */
  readonly message: string;
  /** What to do about it. */
  readonly cure: string;
  /** Configuration that applies the cure. */
  readonly settings?: Readonly<Record<string, string>>;
  /** The planner to change to, where the settings cure nothing without it. */
  readonly planner?: PlannerName;
  /** A rough count of the seconds wasted. It orders findings of one severity, and is no forecast. */
  readonly cost?: number;
  /** The numbers in the message, for programs. docs/codes.md names them for each code. */
  readonly figures?: Readonly<Record<string, number>>;
  /** The files or directories that the message names, worst first. */
  readonly paths?: readonly string[];
}

/** Gravest first. */
export const SEVERITIES: readonly Severity[] = ["error", "warning", "info"];

/** Errors first, then by cost; equals keep their order. */
export function sortFindings(findings: readonly Finding[]): Finding[] {
  const rank = ({ severity }: Finding): number => SEVERITIES.indexOf(severity);
  return findings.toSorted((a, b) => rank(a) - rank(b) || (b.cost ?? 0) - (a.cost ?? 0));
}

/** Leaves out what only says that the input is as usual, which programs may ask for and people need not read. */
export function worthReading(findings: readonly Finding[]): Finding[] {
  return findings.filter(({ code }) => code !== "NO_LOCALITY");
}

export function hasErrors(findings: readonly Finding[]): boolean {
  return findings.some(({ severity }) => severity === "error");
}

/** The findings that `--fail-on` stops at. Each of `terms` is a code, or a severity that takes in graver ones. */
export function failingFindings(findings: readonly Finding[], terms: readonly string[]): Finding[] {
  const mildest = SEVERITIES.findLastIndex((severity) => terms.includes(severity));
  return findings.filter(
    ({ code, severity }) => terms.includes(code) || SEVERITIES.indexOf(severity) <= mildest,
  );
}

/** `-D key=value …`, quoted for a POSIX shell where needed. Spark's keys take `--conf`, as in spark-submit. */
export function settingsLine(settings: Readonly<Record<string, string>>): string {
  return Object.entries(settings)
    .map(
      ([key, value]) =>
        `${key.startsWith("spark.") ? "--conf" : "-D"} ${shellWord(printable(`${key}=${value}`))}`,
    )
    .join(" ");
}

/** The options that apply a finding's cure, to be pasted after the others; empty if none does. */
export function optionsLine({ planner, settings = {} }: Finding): string {
  return `${planner === undefined ? "" : `--planner ${planner} `}${settingsLine(settings)}`.trimEnd();
}

/** The cure and its options, on one line. */
export function cureText(finding: Finding): string {
  return `${finding.cure} ${optionsLine(finding)}`.trimEnd();
}

/** The findings in the order given, each line ending in a newline; empty for none. */
export function findingsAsText(findings: readonly Finding[]): string {
  return findings
    .map((finding) => {
      const { code, severity, message, cure } = finding;
      const options = optionsLine(finding);
      return `${severity} ${code}: ${printable(message)}\n  ${printable(cure)}\n${options && `  ${options}\n`}`;
    })
    .join("");
}

/** What `--format json` prints under "findings": every field present, whatever the finding left out. */
export function findingsAsJson(findings: readonly Finding[]): object[] {
  return findings.map(({ code, severity, message, cure, settings, planner, cost, figures, paths }) => ({
    code,
    severity,
    message,
    cure,
    settings: settings ?? {},
    planner: planner ?? null,
    cost: Math.round(cost ?? 0),
    figures: figures ?? {},
    paths: paths ?? [],
  }));
}
