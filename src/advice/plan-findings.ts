import type { Configuration } from "../config/configuration.js";
import type { SplitPlan } from "../core/plan/split-plan.js";
import type { WarningCode } from "../core/support/codes.js";
import type { Observer } from "../core/support/observer.js";
import { analyse, type AdviceOptions, type Analysis } from "./analysis.js";
import { withAgreedCures } from "./cures.js";
import type { Finding } from "./finding.js";
import { fileFindings } from "./findings/file-findings.js";
import { hadoopLimits } from "./findings/limit-findings.js";
import { rowFindings } from "./findings/row-findings.js";
import { settingFindings } from "./findings/setting-findings.js";
import { taskFindings } from "./findings/task-findings.js";

/** Everything that a plan and its settings show to be wrong or wasteful, worst first. It reads no data. */
export function planFindings(plan: SplitPlan, conf: Configuration, options?: AdviceOptions): Finding[] {
  return findingsOf(analyse(plan, conf, options));
}

/** The planners' warnings that a finding repeats, with a cure. */
const SAID_BY_FINDINGS: readonly WarningCode[] = [
  "KEY_NOT_READ",
  "NO_SIZE_CAP",
  "HOSTS_CAPPED",
  "DEAD_FILES",
  "SUBDIRECTORY_SKIPPED",
];

/** The observer to plan with, for a caller that goes on to report the plan's findings. */
export function withoutRepeats<T extends Observer>(
  observer: T,
  codes: readonly WarningCode[] = SAID_BY_FINDINGS,
): T {
  const onWarning: Observer["onWarning"] = (warning) => {
    if (!codes.includes(warning.code)) observer.onWarning?.(warning);
  };
  return { ...observer, onWarning };
}

/** `more` are findings from elsewhere, to be sorted in. */
export function findingsOf(analysis: Analysis, more: readonly Finding[] = []): Finding[] {
  const { findings, mostTasks } = hadoopLimits(analysis);
  const drafts = [settingFindings, fileFindings, rowFindings, taskFindings].flatMap((check) => [
    ...check(analysis),
  ]);
  return withAgreedCures([...findings, ...drafts, ...more], { ...analysis, mostTasks });
}
