import { Key } from "../../plan/keys.js";
import { PLANNERS } from "../../plan/planners/planner-list.js";
import { metaInfoBytes } from "../../plan/split-files.js";
import type { SplitPlan } from "../../plan/split-plan.js";
import { formatCount, plural } from "../../support/format.js";
import type { Analysis } from "../analysis.js";
import type { Finding } from "../finding.js";

/** Tuning may land above its target, and larger splits name more hosts and have longer offsets. */
const FIT_MARGIN = 0.9;

/** Only a planner that packs can make fewer tasks than there are files. */
function tuneFor({ packed, inventory }: SplitPlan, maps: number): string {
  const planner = !packed && maps < inventory.fileCount ? " --planner balanced" : "";
  return `Find settings for fewer tasks with \`splitwright tune${planner} --maps ${Math.max(1, maps)}\``;
}

/** The limits that Hadoop puts on a plan. Other engines have none of them. */
export function* limitFindings({ plan, conf, locality }: Analysis): Generator<Finding> {
  if (PLANNERS[plan.planner].inputFormat === undefined) return;
  const maxMaps = conf.getInt(Key.maxMaps, -1);
  if (maxMaps >= 0 && plan.count > maxMaps) {
    yield {
      code: "TOO_MANY_MAPS",
      severity: "error",
      message: `the plan has ${plural(plan.count, "map task")}, more than ${conf.describe(Key.maxMaps)} allows.`,
      cure: `${tuneFor(plan, maxMaps)}, or raise the limit:`,
      settings: { [Key.maxMaps]: `${plan.count}` },
    };
  }
  const maxMetaInfo = conf.getSize(Key.maxMetaInfoSize, 10_000_000);
  const metaInfo = maxMetaInfo > 0 ? metaInfoBytes(plan) : 0;
  if (maxMetaInfo > 0 && metaInfo > maxMetaInfo) {
    yield {
      code: "METAINFO_TOO_LARGE",
      severity: "error",
      message:
        `job.splitmetainfo would be ${metaInfo} bytes for ${plural(plan.count, "split")}, past ` +
        `${conf.describe(Key.maxMetaInfoSize)}. Hadoop would accept the job and then abort it.`,
      cure: `${tuneFor(plan, Math.floor((FIT_MARGIN * plan.count * maxMetaInfo) / metaInfo))}, or lift the limit:`,
      settings: { [Key.maxMetaInfoSize]: "-1" },
    };
  }
  if (locality.cappedSplits > 0) {
    yield {
      code: "HOSTS_CAPPED",
      severity: "warning",
      message:
        `the host list of ${plural(locality.cappedSplits, "split")} is cut to ${plan.maxHosts} ` +
        `(the longest has ${formatCount(locality.mostHosts)}), so the scheduler never hears of the rest.`,
      cure: "This seldom costs much. To keep every host:",
      settings: { [Key.maxLocations]: `${locality.mostHosts}` },
    };
  }
}
