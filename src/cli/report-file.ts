import { rename, rm, writeFile } from "node:fs/promises";
import { htmlReport } from "../advice/report/report.js";
import type { SplitPlan } from "../plan/split-plan.js";
import { SplitwrightError, systemCause } from "../support/errors.js";
import type { Session } from "./options.js";

/** Written under another name first, so that a failure leaves an earlier report as it was. */
export async function writeReport(plan: SplitPlan, file: string, session: Session): Promise<void> {
  const page = htmlReport(plan, session.conf);
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await writeFile(draft, page);
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw new SplitwrightError(
      "IO_ERROR",
      `cannot write the report to ${file}: ${systemCause(error)}. Name a file in a directory that you can write to.`,
    );
  }
  session.onTrace?.(`report written to ${file}`);
}
