import type { Configuration } from "../config/configuration.js";
import type { SplitPlan } from "../plan/split-plan.js";
import { analyse, type Analysis } from "./analysis.js";
import { sortFindings, type Finding } from "./finding.js";
import { fileFindings } from "./findings/files.js";
import { limitFindings } from "./findings/limits.js";
import { settingFindings } from "./findings/settings.js";
import { taskFindings } from "./findings/tasks.js";

/** Everything that a plan and its settings show to be wrong or wasteful, worst first. It reads no data. */
export function planFindings(plan: SplitPlan, conf: Configuration): Finding[] {
  return findingsOf(analyse(plan, conf));
}

export function findingsOf(analysis: Analysis): Finding[] {
  const checks = [limitFindings, settingFindings, fileFindings, taskFindings];
  return sortFindings(checks.flatMap((check) => [...check(analysis)]));
}
