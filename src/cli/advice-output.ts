import type { Option } from "commander";
import { findingsAsJson, type Finding } from "../advice/finding.js";
import { choiceOption, type PlanFlags } from "./options.js";
import { print } from "./terminal.js";

export interface AdviceFlags extends PlanFlags {
  readonly format: "text" | "json";
}

export function textOrJsonOption(): Option {
  return choiceOption("--format <name>", "how to print the result", ["text", "json"]).default("text");
}

export function printAdvice<Result extends { readonly findings: readonly Finding[] }>(
  result: Result,
  { format }: Pick<AdviceFlags, "format">,
  asText: (result: Result) => string,
): Promise<void> {
  if (format === "text") return print(asText(result));
  return print(`${JSON.stringify({ ...result, findings: findingsAsJson(result.findings) }, null, 2)}\n`);
}
