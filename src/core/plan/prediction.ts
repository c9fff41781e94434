// What a plan of another engine stands for, and how sure it is.
import type { Settings } from "../config/settings.js";
import { SplitwrightError } from "../support/errors.js";
import { formatCount } from "../support/format.js";
import type { Warning } from "../support/observer.js";
import { tableOf } from "../tables/scanned-table.js";
import { withDeadFiles } from "./managed-tables.js";
import type { PlanRequest } from "./planner.js";
import { chosenRelease, type Releases } from "./planners/engine-settings.js";
import type { SplitPlan } from "./split-plan.js";

/** Whose plan it is, for a planner that predicts Spark, Tez or Hive. */
export interface Prediction {
  /** Such as "Spark's file scan". */
  readonly origin: string;
  /** Such as "Hive 3.1"; null for Tez, whose releases agree. */
  readonly release: string | null;
  /** Whether the count rests on something that was assumed. A warning says what. */
  readonly isEstimate: boolean;
  /** If no release was chosen: the others that give another count. */
  readonly otherReleases: readonly { readonly release: string; readonly splits: number }[];
}

/** The warnings that name an assumption. */
const ASSUMPTIONS = ["CORES_ASSUMED", "SLOTS_ASSUMED", "HIVE_ESTIMATED"];

/** Plans, and gives the plan its `prediction`. `planUnder` plans the same input with other settings. */
export async function predict(
  request: PlanRequest,
  planUnder?: (conf: Settings) => Promise<SplitPlan>,
): Promise<SplitPlan> {
  const { conf, descriptor, observer } = request;
  let isEstimate = request.isEstimate === true || withDeadFiles(request.managedTables).length > 0;
  isEstimate ||= tableOf(request.inventory)?.isEstimate === true;
  const onWarning = (warning: Warning): void => {
    isEstimate ||= ASSUMPTIONS.includes(warning.code);
    observer.onWarning?.(warning);
  };
  const plan = await descriptor.plan({ ...request, observer: { ...observer, onWarning } });
  const releases = descriptor.model?.releases;
  const release = releases ? `${releases.engine} ${chosenRelease(conf, releases)}` : null;
  const counts = planUnder ? await countsOnOtherReleases(request, planUnder) : [];
  const otherReleases = thatDiffer(counts, plan.count);
  if (releases && otherReleases.length > 0)
    observer.onWarning?.(releaseAssumed(releases, conf, plan.count, otherReleases));
  plan.prediction = { origin: descriptor.origin, release, isEstimate, otherReleases };
  return plan;
}

type ReleaseCounts = Prediction["otherReleases"];

/** If no release was chosen: the counts of those that may plan this input otherwise, the newest first. */
export async function countsOnOtherReleases(
  request: PlanRequest,
  planUnder: (conf: Settings) => Promise<SplitPlan>,
): Promise<ReleaseCounts> {
  const { conf, descriptor } = request;
  const { model } = descriptor;
  if (model?.releases === undefined || conf.get(model.releases.key) !== undefined) return [];
  const counts = [];
  for (const number of model.releasesThatMayDiffer(request)) {
    const other = await planUnder(conf.copy().set(model.releases.key, number)).catch(unlessRefused);
    other?.release();
    if (other) counts.push({ release: `${model.releases.engine} ${number}`, splits: other.count });
  }
  return counts;
}

export function thatDiffer(counts: ReleaseCounts, own: number): ReleaseCounts {
  return counts.filter(({ splits }, at) => splits !== own && splits !== counts[at - 1]?.splits);
}

export function releaseAssumed(
  releases: Releases,
  conf: Settings,
  own: number,
  others: ReleaseCounts,
): Warning {
  const counts = others.map(({ release, splits }) => `${release} would make ${formatCount(splits)}`);
  const message = `${releases.engine} ${chosenRelease(conf, releases)} makes ${formatCount(own)}, and ${counts.join(", and ")}. Choose your release with -D ${releases.key}=N.`;
  return { code: "RELEASE_ASSUMED", message };
}

function unlessRefused(error: unknown): undefined {
  if (!(error instanceof SplitwrightError)) throw error;
}

/** What must stand beside the count, as " (an estimate; 170 on Hive 3.1)". Empty if the count is sure. */
export function reservations(prediction: Prediction | null | undefined): string {
  const notes = [
    ...(prediction?.isEstimate ? ["an estimate"] : []),
    ...(prediction?.otherReleases ?? []).map(({ release, splits }) => `${formatCount(splits)} on ${release}`),
  ];
  return notes.length > 0 ? ` (${notes.join("; ")})` : "";
}
