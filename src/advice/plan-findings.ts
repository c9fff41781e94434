import type { Configuration } from "../config/configuration.js";
import type { SplitPlan } from "../plan/split-plan.js";
import type { Observer } from "../support/observer.js";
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

/** The planners' warnings that a finding repeats, with a cure. */
const SAID_BY_FINDINGS = ["KEY_NOT_READ", "NO_SIZE_CAP", "HOSTS_CAPPED"];

/** The observer to plan with, for a caller that goes on to report the plan's findings. */
export function withoutRepeats<T extends Observer>(
  observer: T,
  codes: readonly string[] = SAID_BY_FINDINGS,
): T {
  const onWarning: Observer["onWarning"] = (warning) => {
    if (!codes.includes(warning.code)) observer.onWarning?.(warning);
  };
  return { ...observer, onWarning };
}

export function findingsOf(analysis: Analysis): Finding[] {
  const checks = [limitFindings, settingFindings, fileFindings, taskFindings];
  return sortFindings(checks.flatMap((check) => [...check(analysis)]));
}
