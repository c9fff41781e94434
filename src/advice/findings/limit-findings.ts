import { Key } from "../../core/config/keys.js";
import { metaInfoBytes } from "../../plan/split-files.js";
import { formatCount, plural } from "../../core/support/format.js";
import type { Analysis } from "../analysis.js";
import type { Finding } from "../finding.js";
import { mayPack } from "./task-findings.js";

/** Tuning may land above its target, and larger splits name more hosts and have longer offsets. */
const FIT_MARGIN = 0.9;

/** Only a planner that packs can make fewer tasks than there are files. */
function fewerTasks(analysis: Analysis, maps: number): string {
  const { packed, inventory } = analysis.plan;
  const mustPack = !packed && maps < inventory.fileCount;
  if (mustPack && !mayPack(analysis))
    return `Compact the input into ${plural(Math.max(1, maps), "file")} at most`;
  const planner = mustPack ? " --planner balanced" : "";
  return `Find settings for fewer tasks with \`splitwright tune${planner} --maps ${Math.max(1, maps)}\``;
}

/** A split's host count, offset and length take from 6 to 14 bytes of job.splitmetainfo in a large plan. */
const USUAL_NUMBER_BYTES = 11;
/** Fewer splits than this are encoded in a few milliseconds. */
const MANY_SPLITS = 200_000;

/** The size of job.splitmetainfo. A large plan is encoded to learn it only if an estimate could misjudge the limit. */
function metaInfoSize(
  { plan, locality }: Analysis,
  limit: number,
): { metaInfo: number; isEstimate?: boolean } {
  const estimate = locality.nameBytes + USUAL_NUMBER_BYTES * plan.count;
  const isClear = estimate > 2 * limit || estimate < limit / 3;
  if (plan.count < MANY_SPLITS || !isClear) return { metaInfo: metaInfoBytes(plan) };
  return { metaInfo: Number(estimate.toPrecision(2)), isEstimate: true };
}

/** The limits that a plan passes, and about how many tasks they allow. Engines other than Hadoop have none. */
export function hadoopLimits(analysis: Analysis): { findings: Finding[]; mostTasks: number } {
  const { plan, conf, locality } = analysis;
  const findings: Finding[] = [];
  if (plan.descriptor.inputFormat === undefined) return { findings, mostTasks: Infinity };
  const maxMaps = conf.getInt(Key.maxMaps, -1);
  if (maxMaps >= 0 && plan.count > maxMaps) {
    findings.push({
      code: "TOO_MANY_MAPS",
      severity: "error",
      message: `the plan has ${plural(plan.count, "map task")}, more than ${conf.describe(Key.maxMaps)} allows.`,
      cure: `${fewerTasks(analysis, maxMaps)}, or raise the limit:`,
      settings: { [Key.maxMaps]: `${plan.count}` },
      figures: { tasks: plan.count, limit: maxMaps },
    });
  }
  const maxMetaInfo = conf.getSize(Key.maxMetaInfoSize, 10_000_000);
  const { metaInfo, isEstimate } = maxMetaInfo > 0 ? metaInfoSize(analysis, maxMetaInfo) : { metaInfo: 0 };
  const fitting =
    maxMetaInfo > 0 ? Math.floor((FIT_MARGIN * (plan.count || 1) * maxMetaInfo) / metaInfo) : Infinity;
  if (maxMetaInfo > 0 && metaInfo > maxMetaInfo) {
    findings.push({
      code: "METAINFO_TOO_LARGE",
      severity: "error",
      message:
        `job.splitmetainfo would be ${isEstimate ? "about " : ""}${metaInfo} bytes for ${plural(plan.count, "split")}, past ` +
        `${conf.describe(Key.maxMetaInfoSize)}. Hadoop would accept the job and then abort it.`,
      cure: `${fewerTasks(analysis, fitting)}, or lift the limit:`,
      settings: { [Key.maxMetaInfoSize]: "-1" },
      figures: { tasks: plan.count, bytes: metaInfo, limit: maxMetaInfo },
    });
  }
  if (locality.cappedSplits > 0) {
    findings.push({
      code: "HOSTS_CAPPED",
      severity: "warning",
      message:
        `the host list of ${plural(locality.cappedSplits, "split")} is cut to ${plan.maxHosts} ` +
        `(the longest has ${formatCount(locality.mostHosts)}), so the scheduler never hears of the rest.`,
      // More hosts make job.splitmetainfo larger, at most by the same factor.
      ...(maxMetaInfo > 0 && (metaInfo * locality.mostHosts) / (plan.maxHosts || 0.1) > maxMetaInfo
        ? { cure: "This seldom costs much, and more hosts might not fit in job.splitmetainfo." }
        : {
            cure: "This seldom costs much. To keep every host:",
            settings: { [Key.maxLocations]: `${locality.mostHosts}` },
          }),
      figures: { tasks: locality.cappedSplits, mostHosts: locality.mostHosts, limit: plan.maxHosts },
    });
  }
  return { findings, mostTasks: Math.min(fitting, maxMaps < 0 ? Infinity : maxMaps) };
}
