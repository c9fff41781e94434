import { SplitwrightError, systemCause } from "../core/support/errors.js";
import { replaceFile } from "../support/replace-file.js";
import type { Session } from "./options.js";
import type { InputFlags } from "./plan-options.js";

export { planReport } from "../advice/report/plan-report.js";
export { surveyReport } from "../advice/report/survey-report.js";

/** The input as the command line named it; undefined if the configuration did. */
export function inputName(
  paths: readonly string[],
  { input = [], inventory }: InputFlags,
): string | undefined {
  const listing = inventory === "-" ? "a listing on standard input" : inventory;
  return [[...input, ...paths].join(", "), listing].filter(Boolean).join(" in ") || undefined;
}

export async function writeReport(page: string, file: string, session: Session): Promise<void> {
  await replaceFile(file, page).catch((error: unknown) => {
    const cure = "Name a file in a directory that you can write to.";
    throw new SplitwrightError("IO_ERROR", `cannot write the report to '${file}': ${systemCause(error)}.`, {
      cure,
    });
  });
  session.onTrace?.(`report written to ${file}`);
}
