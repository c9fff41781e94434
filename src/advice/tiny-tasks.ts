import type { Configuration } from "../config/configuration.js";
import type { SplitPlan } from "../plan/split-plan.js";
import { formatBytes, formatCount, plural } from "../support/format.js";
import type { Warning } from "../support/observer.js";
import { FileSet } from "./file-set.js";
import { cureText, type Finding } from "./finding.js";
import { TASK_START_SECONDS, TINY_TASK_BYTES, USUAL_TASK_BYTES } from "./findings/costs.js";
import { balancedAt, countsLines, settingsForSize, sizingOf } from "./sizing.js";

/** Fewer tiny tasks than this start in one wave on any cluster. */
export const MANY_TASKS = 32;

/** It needs only the lengths of the splits, so that `plan` can afford it without a whole analysis. */
export function* tinyTasks({ plan, conf }: { plan: SplitPlan; conf: Configuration }): Generator<Finding> {
  // NLineInputFormat is for tasks whose work has nothing to do with their bytes.
  if (plan.count < MANY_TASKS || countsLines(plan)) return;
  // A packer that has room left and still makes small tasks has charged for the files that they open.
  if (plan.packed && sizingOf(plan, conf).sizeFor(0) >= USUAL_TASK_BYTES) return;
  let tiny = 0;
  plan.forEachLength((length, splits) => (tiny += length < TINY_TASK_BYTES ? splits : 0));
  if (tiny < MANY_TASKS || tiny < plan.count / 4) return;
  const { inventory } = plan;
  // Larger splits would leave each small file its own task, so only a packer helps once there are many.
  const mustPack =
    !plan.packed &&
    FileSet.where(inventory, (file) => inventory.length(file) < TINY_TASK_BYTES, 0).count >= MANY_TASKS;
  yield {
    code: "TINY_TASKS",
    severity: "warning",
    message:
      `${formatCount(tiny)} of ${plural(plan.count, "task")} are tiny: each reads less than ` +
      `${formatBytes(TINY_TASK_BYTES)}, and spends longer starting than working.`,
    ...(mustPack
      ? balancedAt(
          USUAL_TASK_BYTES,
          "Every small file gets a task of its own. Pack them with the combine or the balanced planner:",
        )
      : {
          cure: "Make the splits larger:",
          settings: settingsForSize(plan.planner, USUAL_TASK_BYTES, inventory.totalBytes),
        }),
    cost: tiny * TASK_START_SECONDS,
  };
}

export function tinyTaskWarning(plan: SplitPlan, conf: Configuration): Warning | undefined {
  const [found] = tinyTasks({ plan, conf });
  return found && { code: found.code, message: `${found.message} ${cureText(found)}` };
}
