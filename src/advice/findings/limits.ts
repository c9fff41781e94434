import { Key } from "../../plan/keys.js";
import { metaInfoBytes } from "../../plan/split-files.js";
import { formatCount, plural } from "../../support/format.js";
import type { Analysis } from "../analysis.js";
import type { Finding } from "../finding.js";

/** The limits that Hadoop puts on a plan. Spark has none of them. */
export function* limitFindings({ plan, conf, locality }: Analysis): Generator<Finding> {
  if (plan.planner === "spark") return;
  const maxMaps = conf.getInt(Key.maxMaps, -1);
  if (maxMaps >= 0 && plan.count > maxMaps) {
    yield {
      code: "TOO_MANY_MAPS",
      severity: "error",
      message: `the plan has ${plural(plan.count, "map task")}, more than ${conf.describe(Key.maxMaps)} allows.`,
      cure: "Find settings for fewer tasks with `splitwright tune --maps N`, or raise the limit:",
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
      cure: `About ${formatCount(Math.floor((plan.count * maxMetaInfo) / metaInfo))} splits fit: see \`splitwright tune --maps N\`. Or lift the limit:`,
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
