import { htmlReport } from "../advice/report/report.js";
import type { SplitPlan } from "../plan/split-plan.js";
import { SplitwrightError, systemCause } from "../support/errors.js";
import { replaceFile } from "../support/replace-file.js";
import type { Session } from "./options.js";

export async function writeReport(plan: SplitPlan, file: string, session: Session): Promise<void> {
  await replaceFile(file, htmlReport(plan, session.conf)).catch((error: unknown) => {
    const cure = "Name a file in a directory that you can write to.";
    throw new SplitwrightError("IO_ERROR", `cannot write the report to '${file}': ${systemCause(error)}.`, {
      cure,
    });
  });
  session.onTrace?.(`report written to ${file}`);
}
