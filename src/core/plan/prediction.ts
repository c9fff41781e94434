// What a plan of another engine stands for, and how sure it is.
import type { Settings } from "../config/settings.js";
import { SplitwrightError } from "../support/errors.js";
import { formatCount } from "../support/format.js";
import type { Warning } from "../support/observer.js";
import { tableOf } from "../tables/scanned-table.js";
import { withDeadFiles } from "./managed-tables.js";
import type { PlanRequest } from "./planner.js";
import { chosenRelease } from "./planners/engine-settings.js";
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
  const otherReleases: { release: string; splits: number }[] = [];
  if (releases && planUnder && conf.get(releases.key) === undefined) {
    for (const number of descriptor.model.releasesThatMayDiffer(request)) {
      const other = await planUnder(conf.copy().set(releases.key, number)).catch(unlessRefused);
      other?.release();
      if (other === undefined || [plan.count, otherReleases.at(-1)?.splits].includes(other.count)) continue;
      otherReleases.push({ release: `${releases.engine} ${number}`, splits: other.count });
    }
    if (otherReleases.length > 0) {
      const others = otherReleases.map(
        ({ release, splits }) => `${release} would make ${formatCount(splits)}`,
      );
      const message = `${release} makes ${formatCount(plan.count)}, and ${others.join(", and ")}. Choose your release with -D ${releases.key}=N.`;
      observer.onWarning?.({ code: "RELEASE_ASSUMED", message });
    }
  }
  plan.prediction = { origin: descriptor.origin, release, isEstimate, otherReleases };
  return plan;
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
