import { isDeepStrictEqual } from "node:util";
import { Configuration } from "../config/configuration.js";
import { Stores } from "../fs/stores.js";
import {
  chosenPlanner,
  listInput,
  planListed,
  withConfiguration,
  type ListedInput,
  type PlanOptions,
} from "../plan/plan-splits.js";
import { planRequest } from "../core/plan/plan-request.js";
import type { Planner } from "../core/plan/planner.js";
import { DEFAULT_PLANNER } from "../core/plan/planners/planner-list.js";
import { SparkKey, sparkRelease } from "../core/plan/planners/spark/spark-keys.js";
import type { Prediction } from "../core/plan/prediction.js";
import type { PlannerName, SplitPlan } from "../core/plan/split-plan.js";
import type { FindingCode } from "../core/support/codes.js";
import { codeOf, SplitwrightError } from "../core/support/errors.js";
import type { Warning } from "../core/support/observer.js";
import { analyse, type Analysis } from "./analysis.js";
import { USUAL_TASK_BYTES } from "./cures.js";
import type { Finding } from "./finding.js";
import { SIZING_KEYS } from "./findings/setting-findings.js";
import {
  countObstacle,
  idleObstacle,
  openCostNote,
  SEVERAL_FILES,
  sizeObstacle,
} from "./findings/target-findings.js";
import { sampleLayouts } from "./layout-sample.js";
import { findingsOf, withoutRepeats } from "./plan-findings.js";
import { aimBySteps, searchSizes, TOLERANCE, UNBOUNDED_SIZE, type Trial } from "./size-search.js";

/** A number of map tasks, or the bytes of one. */
export type TuneTarget = { readonly maps: number } | { readonly splitSize: number };

/** The settings that meet a target, or come nearest to it. */
export interface Tuning {
  readonly settings: Readonly<Record<string, string>>;
  /** How many splits the settings give. */
  readonly splits: number;
  /** False if the settings are only the nearest; a finding then says what is in the way. */
  readonly reached: boolean;
  readonly planner: PlannerName;
  /** Only for a planner that predicts Spark, Tez or Hive. */
  readonly prediction?: Prediction;
  /** The errors and warnings of the tuned plan, and notes on how far to trust it. */
  readonly findings: readonly Finding[];
}

/** How planners refuse a size for being too small, once the largest has been planned. */
const TOO_SMALL = ["TOO_MANY_SPLITS", "BAD_CONF_VALUE", "OUT_OF_MEMORY"];

/** Lists the input once, and tries sizes on that listing until the target is met. */
export async function tuneSplits(target: TuneTarget, options: PlanOptions = {}): Promise<Tuning> {
  const resolved = withConfiguration(options);
  checkTarget(target, resolved.planner ?? DEFAULT_PLANNER, chosenPlanner(resolved));
  const stores = new Stores(resolved.conf, options, options.fileSystems);
  let tuner: Tuner | undefined;
  try {
    const listed = await listInput(withoutRepeats(resolved), stores);
    tuner = new Tuner(listed, resolved, options.inventory === undefined ? stores : undefined);
    return await ("maps" in target ? tuner.toCount(target.maps) : tuner.toSize(target.splitSize));
  } finally {
    tuner?.release();
    await stores.close();
  }
}

interface Attempt {
  readonly settings: Tuning["settings"];
  readonly conf: Configuration;
  readonly plan: SplitPlan;
  readonly warnings: readonly Warning[];
}

class Tuner {
  private readonly planner: Planner;
  /** The last plan that was made. It is often the one that is chosen. */
  private last?: Attempt;
  private trials = 0;

  constructor(
    private readonly listed: ListedInput,
    private readonly options: PlanOptions & { readonly conf: Configuration },
    private readonly stores: Stores | undefined,
  ) {
    this.planner = chosenPlanner(options, listed.inventory);
  }

  async toSize(size: number): Promise<Tuning> {
    const analysis = await this.analyseAt(size);
    return this.conclude(analysis, sizeObstacle(analysis, size));
  }

  async toCount(maps: number): Promise<Tuning> {
    const { fewest, trials } = await this.search(maps);
    const capped = await this.capPartitions(maps, trials[0].size);
    if (capped !== undefined) return capped;
    const analysis = await this.analyseAt(trials[0].size);
    const idle = idleObstacle(analysis, maps);
    if (idle === undefined) return this.conclude(analysis, countObstacle(analysis, maps, fewest, trials));

    // Tasks without rows only cost time, so larger splits are better if they keep as many tasks at work.
    const busy = busyTasks(analysis);
    const [larger] = (await this.search(Math.max(1, busy))).trials;
    const leaner = await this.analyseAt(larger.size);
    return this.conclude(busyTasks(leaner) >= busy ? leaner : await this.analyseAt(trials[0].size), idle);
  }

  /**
   * Where Spark's cost of opening files outweighs their bytes, the size that gives `maps` partitions would allow huge
   * ones once the files are compacted. A cap on their number does not.
   */
  private async capPartitions(maps: number, size: number): Promise<Tuning | undefined> {
    const isInflated = size > Math.max(USUAL_TASK_BYTES, (2 * this.listed.inventory.totalBytes) / maps);
    const hasCap =
      this.planner.keys.includes(SparkKey.maxPartitions) && sparkRelease(this.options.conf) >= 3.5;
    if (!isInflated || !hasCap) return undefined;
    // Spark may pass its cap by one.
    for (const cap of maps > 1 ? [maps, maps - 1] : [maps]) {
      const { plan } = await this.planWith({ [SparkKey.maxPartitions]: `${cap}` });
      if (Math.abs(plan.count - maps) <= maps * TOLERANCE)
        return this.conclude(await this.analyseLast(), undefined);
    }
    return undefined;
  }

  release(): void {
    this.last?.plan.release();
    this.last = undefined;
  }

  /** The sizes that were tried, nearest first, and the fewest splits of any size, or 0 if that was not needed. */
  private async search(maps: number): Promise<{ fewest: number; trials: Trial[] }> {
    const { totalBytes } = this.listed.inventory;
    const countOrInfinity = (size: number): Promise<number> =>
      this.countAt(size).catch((error: unknown) => {
        if (TOO_SMALL.includes(codeOf(error) ?? "")) return Infinity;
        throw error;
      });
    const { packs = false } = this.planner;
    const hit = packs ? await aimBySteps(countOrInfinity, maps, totalBytes / maps) : undefined;
    if (hit !== undefined) return { fewest: 0, trials: [hit] };
    const fewest = await this.countAt(UNBOUNDED_SIZE);
    const aim = Math.max(maps, fewest);
    return { fewest, trials: await searchSizes(countOrInfinity, aim, totalBytes / aim, packs) };
  }

  private async countAt(size: number): Promise<number> {
    this.options.onProgress?.({ step: "tuning", done: ++this.trials, unit: "plans" });
    // Counting never waits, and Ctrl-C needs a turn of the event loop.
    await new Promise(setImmediate);
    if (this.planner.count === undefined) return (await this.planWith(this.settingsAt(size))).plan.count;
    const quietly = { ...this.options, conf: this.confWith(this.settingsAt(size)), onWarning: undefined };
    return this.planner.count(planRequest(this.listed, quietly));
  }

  private settingsAt(size: number): Record<string, string> {
    const { inventory, units, footers = units } = this.listed;
    const { conf, api } = this.options;
    return this.planner.settingsForSize(size, inventory.totalBytes, { conf, api, inventory, footers });
  }

  private confWith(settings: Tuning["settings"]): Configuration {
    const conf = new Configuration(this.options.conf);
    for (const [key, value] of Object.entries(settings)) conf.set(key, value, "tune");
    return conf;
  }

  private async planWith(settings: Tuning["settings"]): Promise<Attempt> {
    if (this.last && isDeepStrictEqual(this.last.settings, settings)) return this.last;
    this.release();
    const conf = this.confWith(settings);
    const warnings: Warning[] = [];
    const onWarning = (warning: Warning): void => void warnings.push(warning);
    const plan = await planListed(
      this.listed,
      withoutRepeats({ ...this.options, conf, onWarning, isTrial: true }),
      this.stores,
    );
    return (this.last = { settings, conf, plan, warnings });
  }

  private async analyseAt(size: number): Promise<Analysis> {
    await this.planWith(this.settingsAt(size));
    return this.analyseLast();
  }

  private async analyseLast(): Promise<Analysis> {
    const { plan, conf } = this.last as Attempt;
    const sample = this.stores && (await sampleLayouts(plan, { ...this.options, conf }));
    return analyse(plan, conf, sample);
  }

  /** `analysis` is that of the last plan. */
  private async conclude(analysis: Analysis, obstacle: Finding | undefined): Promise<Tuning> {
    const { settings, conf, plan, warnings } = this.last as Attempt;
    // A trial was not compared with the engine's other releases.
    const compared =
      plan.descriptor.model &&
      (await planListed(this.listed, withoutRepeats({ ...this.options, conf }), this.stores));
    compared?.release();
    for (const warning of compared ? [] : warnings) this.options.onWarning?.(warning);
    const others = findingsOf(analysis)
      .filter(
        ({ code, severity }) =>
          (severity !== "info" || ALWAYS_SAID.includes(code)) && !isSaid(code, obstacle),
      )
      .map((finding) => keepingTarget(finding, settings));
    const findings = [obstacle ?? [], others, openCostNote(analysis) ?? []].flat();
    return {
      settings,
      splits: plan.count,
      reached: !obstacle,
      planner: plan.planner,
      prediction: (compared ?? plan).prediction,
      findings,
    };
  }
}

function busyTasks({ plan, rows }: Analysis): number {
  return plan.count - (rows?.emptyTasks ?? 0);
}

/** These say that the tasks may not be what their bytes suggest. */
const ALWAYS_SAID = ["LAYOUTS_UNKNOWN", "LAYOUTS_SAMPLED"];

/** Unread keys are what the user is tuning to be rid of, and an obstacle names unsplittable files itself. */
function isSaid(code: FindingCode, obstacle: Finding | undefined): boolean {
  return code === "UNREAD_SETTING" || (code === "UNSPLITTABLE_FILES" && obstacle !== undefined);
}

/** A line that sets the size again would undo the tuning, so it gives way to words. */
function keepingTarget(finding: Finding, tuned: Tuning["settings"]): Finding {
  const { planner, settings = {}, ...rest } = finding;
  const setsSize = Object.keys(settings).some((key) => key in tuned || SIZING_KEYS.includes(key));
  if (planner === undefined && !setsSize) return finding;
  if (finding.code === "AMBIGUOUS_DELIMITER") {
    return { ...rest, cure: "Choose another delimiter before you use these settings." };
  }
  const otherwise =
    finding.code === "LOW_LOCALITY" ? "Aim at splits of one block." : "Aim at fewer, larger tasks.";
  return {
    ...rest,
    cure: planner === undefined ? otherwise : `Tune with --planner ${planner} instead. ${SEVERAL_FILES}`,
  };
}

function checkTarget(target: TuneTarget, planner: PlannerName, { sizedBy }: Planner): void {
  const [what, value] =
    "maps" in target ? ["a number of maps", target.maps] : ["a split size", target.splitSize];
  if (!Number.isSafeInteger(value) || value < 1) {
    throw new SplitwrightError("BAD_OPTION", `cannot tune for ${what} of ${value}.`, {
      cure: "Give a whole number from 1 up.",
    });
  }
  if ("splitSize" in target && sizedBy !== "bytes") {
    throw new SplitwrightError("BAD_OPTION", `the ${planner} planner counts ${sizedBy}, not bytes.`, {
      cure: "Tune for a number of maps.",
    });
  }
}
