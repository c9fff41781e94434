import { Option } from "commander";
import { failingFindings, findingsAsJson, SEVERITIES, type Finding } from "../advice/finding.js";
import { clampToSafe, parseBytes } from "../core/config/values.js";
import { codesWith } from "../core/support/codes.js";
import { SplitwrightError } from "../core/support/errors.js";
import { choiceOption } from "./options.js";
import type { PlanFlags } from "./plan-options.js";
import { terminalJson, print, printReport, printStatus } from "./terminal.js";

export interface AdviceFlags extends PlanFlags {
  readonly format: "text" | "json";
  readonly failOn?: readonly string[];
}

export function failOnOption(): Option {
  return new Option(
    "--fail-on <levels or codes>",
    "exit with 1 on such a finding: error, warning, info or codes, with commas; a level takes in graver ones",
  ).argParser((list, earlier: readonly string[] = []) => [...earlier, ...list.split(",").map(failOnTerm)]);
}

/** A misspelt code is refused, because it would let every run pass. */
function failOnTerm(text: string): string {
  const term = [...SEVERITIES, ...codesWith("severity")].find(
    (known) => known.toLowerCase() === text.trim().toLowerCase(),
  );
  if (term !== undefined) return term;
  throw new SplitwrightError(
    "BAD_OPTION",
    `--fail-on names "${text}", which is no level and no finding's code.`,
    {
      cure: "Write error, warning, info, or a code from docs/codes.md.",
    },
  );
}

/** Sets the exit status by `--fail-on`, and says why, since the text may not show every finding. */
export function applyFailOn(
  findings: readonly Finding[],
  { failOn = [] }: Pick<AdviceFlags, "failOn">,
): void {
  const codes = new Set(failingFindings(findings, failOn).map(({ code }) => code));
  if (codes.size === 0) return;
  printStatus(`--fail-on ${failOn.join(",")}: found ${[...codes].join(", ")}`);
  process.exitCode = 1;
}

/** An option whose value is a size, such as 512m or 1 GiB, which it gives in bytes. */
export function sizeOption(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.argParser((text) => {
    const bytes = parseBytes(text.trim().replace(/ ?(?:([kmgtp])i?)?b$/i, "$1"));
    if (bytes !== undefined) return clampToSafe(bytes);
    throw new SplitwrightError("BAD_OPTION", `${option.long} ${text} is not a size.`, {
      cure: "Write a whole number, such as 512m or 1536m.",
    });
  });
}

export function textOrJsonOption(): Option {
  return choiceOption("--format <name>", "how to print the result", ["text", "json"]).default("text");
}

export function printAdvice<Result extends { readonly findings: readonly Finding[] }>(
  result: Result,
  { format }: Pick<AdviceFlags, "format">,
  asText: (result: Result) => string,
): Promise<void> {
  if (format === "text") return printReport(asText(result));
  return print(`${terminalJson({ ...result, findings: findingsAsJson(result.findings) }, 2)}\n`);
}
