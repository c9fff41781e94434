import { createHash } from "node:crypto";
import type { Settings } from "../core/config/settings.js";
import { runsOnWebAssembly } from "../core/kernel/cut.js";
import { THREADS_KEY } from "../core/kernel/threads.js";
import type { EngineName } from "../core/kernel/wasm.js";
import { planRequest, type ListedInput } from "../core/plan/plan-request.js";
import type { PlanRequest } from "../core/plan/planner.js";
import {
  cutAtBlocks,
  fileBounds,
  longestFirst,
  mapredBounds,
  type BlockCut,
} from "../core/plan/planners/block-cut.js";
import type { SplitFileChunk, SplitPlan } from "../core/plan/split-plan.js";
import { SplitwrightError } from "../core/support/errors.js";
import type { Observer } from "../core/support/observer.js";
import { Pace } from "../core/support/pace.js";
import { race, type Timing } from "./race.js";

export const STEPS = ["cut", "sort", "encode"] as const;
export const ENGINES = ["wasm", "ts"] as const;

type Step = (typeof STEPS)[number];

export interface EngineOptions extends Observer {
  readonly conf: Settings;
  /** The planners that both engines implement. The others are written once, in TypeScript. */
  readonly planner?: "file" | "mapred";
  /** By default, as many as fit in a few seconds. */
  readonly rounds?: number;
}

export interface EngineTimes {
  readonly splits: number;
  /** Whether the engines gave the same bytes for both split files. */
  readonly identical: boolean;
  readonly rounds: number;
  /** `total` adds up the steps. */
  readonly engines: Record<EngineName, Record<Step | "total", Timing>>;
}

const BUDGET_MS = 4000;
const MOST_ROUNDS = 15;

/** Times planning from an inventory in memory to the bytes of the split files, which are counted and not stored. */
export async function timeEngines(listed: ListedInput, options: EngineOptions): Promise<EngineTimes> {
  const { onProgress, signal } = options;
  requireWebAssembly(listed);
  // Only WebAssembly can use more threads, so they would hide what the engine itself gains.
  const conf = options.conf.copy().setIfUnset(THREADS_KEY, 1);
  const [wasm, ts] = ENGINES.map(
    (engine) => new Contestant(planRequest(listed, { ...options, conf, engine })),
  );

  // This round warms up, and gives each engine the columns in its own kind of memory.
  const started = performance.now();
  const identical = (await wasm.digest()) === (await ts.digest());
  const fitting = Math.floor(BUDGET_MS / (performance.now() - started));
  const { rounds = Math.max(1, Math.min(MOST_ROUNDS, fitting)) } = options;

  const tasks = Object.fromEntries(
    [wasm, ts].flatMap((each, index) =>
      STEPS.map((step) => [`${ENGINES[index]} ${step}`, () => each[step]()]),
    ),
  );
  let steps = 0;
  const total = rounds * ENGINES.length * STEPS.length;
  const between = (): Promise<void> => {
    onProgress?.({ step: "timing", done: ++steps, total, unit: "steps" });
    return new Pace(signal).turn();
  };
  const timings = await race(tasks, { rounds, warmUps: 0, between });
  const timesOf = (engine: EngineName): Record<Step | "total", Timing> => {
    const [cut, sort, encode] = STEPS.map((step) => timings[`${engine} ${step}`]);
    const sum = (figure: keyof Timing): number => cut[figure] + sort[figure] + encode[figure];
    return { cut, sort, encode, total: { median: sum("median"), min: sum("min"), max: sum("max") } };
  };
  return { splits: wasm.splits, identical, rounds, engines: { wasm: timesOf("wasm"), ts: timesOf("ts") } };
}

/** Without room for its memories, the kernel gives way to TypeScript, which would then be timed against itself. */
function requireWebAssembly({ inventory }: ListedInput): void {
  if (runsOnWebAssembly(inventory.stretches("wasm"))) return;
  throw new SplitwrightError(
    "OUT_OF_MEMORY",
    "the system gives no WebAssembly memory, so the kernel cannot be timed.",
    {
      cure: "Raise ulimit -v, since each memory reserves about 10 GiB of addresses, and run Node without --jitless.",
    },
  );
}

/** One engine. Each step works on what the one before it left. */
class Contestant {
  splits = 0;
  private runs!: BlockCut;
  private plan!: SplitPlan;

  constructor(private readonly request: PlanRequest) {}

  async cut(): Promise<void> {
    const { request } = this;
    const isOldApi = request.planner === "mapred";
    const bounds = isOldApi ? mapredBounds(request.conf, request.inventory) : fileBounds(request.conf);
    this.runs = await cutAtBlocks(request, bounds, isOldApi);
  }

  async sort(): Promise<void> {
    this.plan = await longestFirst(this.request, this.runs);
    this.splits = this.plan.count;
  }

  async encode(visit?: (chunk: SplitFileChunk) => void): Promise<void> {
    const pace = new Pace(this.request.observer.signal);
    try {
      for (const chunk of this.plan.encode()) {
        visit?.(chunk);
        if (pace.due()) await pace.turn();
      }
    } finally {
      this.plan.release();
    }
  }

  async digest(): Promise<string> {
    const { engine, observer } = this.request;
    const hashes = [createHash("sha1"), createHash("sha1")];
    await this.cut();
    await this.sort();
    await this.encode(({ split, meta, done }) => {
      hashes[0].update(split);
      hashes[1].update(meta);
      observer.onProgress?.({
        step: `checking the ${engine} engine`,
        done,
        total: this.splits,
        unit: "splits",
      });
    });
    return hashes.map((hash) => hash.digest("hex")).join();
  }
}
