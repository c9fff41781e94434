import type { Configuration } from "../config/configuration.js";
import { Key } from "../plan/keys.js";
import type { SplitPlan } from "../plan/split-plan.js";
import { formatCount, plural } from "../support/format.js";
import type { Finding } from "./finding.js";

/** Everything that a plan and its settings show to be wrong or wasteful, worst first. It reads no data. */
export function planFindings(plan: SplitPlan, conf: Configuration): Finding[] {
  const limit = conf.getInt(Key.maxMaps, -1);
  if (limit < 0 || plan.count <= limit) return [];
  return [
    {
      code: "TOO_MANY_MAPS",
      severity: "error",
      message: `the plan has ${plural(plan.count, "map task")}, and ${Key.maxMaps} allows ${formatCount(limit)}.`,
      cure: `Run \`splitwright tune --maps ${limit}\` for settings that fit, or raise the limit.`,
    },
  ];
}
