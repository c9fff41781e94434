// The WebAssembly kernel against its TypeScript twin, each on one thread: `npm run bench [-- --scale 0.1]`.
import { createHash } from "node:crypto";
import { parseArgs } from "node:util";
import { Configuration } from "../src/config/configuration.js";
import type { Inventory } from "../src/inventory/inventory.js";
import { countSplits, cutRuns, sortRuns } from "../src/kernel/cut.js";
import { THREADS_KEY } from "../src/kernel/threads.js";
import type { EngineName } from "../src/kernel/wasm.js";
import { planSplits } from "../src/plan/plan-splits.js";
import { metaInfoBytes } from "../src/plan/split-files.js";
import type { SplitPlan } from "../src/plan/split-plan.js";
import { unsplittableSuffixes } from "../src/records/codec-suffixes.js";
import { Pace } from "../src/support/pace.js";
import { generate, scaled, shapeName, SHAPES } from "./datasets.js";
import { machine, milliseconds, printTable, race, verdict, withSpread, type Timing } from "./measure.js";

const { values } = parseArgs({ options: { scale: { type: "string", default: "1" } } });
const conf = new Configuration({ confDir: "" });
conf.set(THREADS_KEY, "1");
const effort = { threads: 1, pace: new Pace() };
const rule = { least: 1, most: Infinity, unsplittableSuffixes: unsplittableSuffixes(conf) };

type Pair = Record<EngineName, Timing>;

function onBothEngines(work: (engine: EngineName) => unknown, rounds: number): Promise<Pair> {
  return race({ wasm: () => work("wasm"), ts: () => work("ts") }, { rounds });
}

function digest(plan: SplitPlan): string {
  const hashes = [createHash("sha256"), createHash("sha256")];
  for (const { split, meta } of plan.encode()) {
    hashes[0].update(split);
    hashes[1].update(meta);
  }
  return hashes.map((hash) => hash.digest("hex")).join();
}

async function measure(
  inventory: Inventory,
  rounds: number,
): Promise<Record<"cut" | "sort" | "encode" | "total", Pair>> {
  const plan = (engine: EngineName): Promise<SplitPlan> => planSplits({ inventory, conf, engine });
  // Each engine has the columns in its own kind of memory before the clock starts.
  const stretches = { wasm: inventory.stretches("wasm"), ts: inventory.stretches("ts") };
  const cutOn = (engine: EngineName) =>
    cutRuns(stretches[engine], rule, countSplits(stretches[engine], rule), effort);

  const cut = await onBothEngines(async (engine) => {
    for (const { runs, starts } of await cutOn(engine)) [runs, starts].forEach((column) => column.release());
  }, rounds);
  const unsorted = { wasm: await cutOn("wasm"), ts: await cutOn("ts") };
  const sort = await onBothEngines(async (engine) => {
    for (const { order } of await sortRuns(unsorted[engine], false, effort)) order.release();
  }, rounds);
  for (const { runs } of Object.values(unsorted).flat()) runs.release();

  const digests = new Set<string>();
  const encode = {} as Pair;
  for (const engine of ["wasm", "ts"] as const) {
    const planned = await plan(engine);
    digests.add(digest(planned));
    encode[engine] = (await race({ encode: () => metaInfoBytes(planned) }, { rounds, warmUps: 1 })).encode;
    planned.release();
  }
  if (digests.size !== 1) throw new Error("the engines gave different bytes");

  const total = await onBothEngines(async (engine) => {
    const planned = await plan(engine);
    metaInfoBytes(planned);
    planned.release();
  }, rounds);
  return { cut, sort, encode, total };
}

const rows: string[][] = [];
const growth: string[][] = [];
for (const base of SHAPES) {
  const totals: number[] = [];
  for (const factor of [1, 10]) {
    const shape = scaled(base, factor * Number(values.scale));
    const { cut, sort, encode, total } = await measure(generate(shape), factor === 1 ? 15 : 3);
    const ratio = total.ts.median / total.wasm.median;
    const steps = [cut, sort, encode].map(
      ({ wasm, ts }) => `${milliseconds(wasm.median)} / ${milliseconds(ts.median)}`,
    );
    rows.push([
      shapeName(shape),
      ...steps,
      withSpread(total.wasm),
      withSpread(total.ts),
      `${ratio.toFixed(2)}x`,
      verdict(ratio >= 3),
    ]);
    totals.push(total.wasm.median);
  }
  const times = totals[1] / totals[0];
  growth.push([shapeName(scaled(base, Number(values.scale))), `${times.toFixed(1)}x`, verdict(times <= 12)]);
}

console.log(
  `${machine()}. Median milliseconds (range); steps are WASM / TypeScript. Both gave the same bytes.\n`,
);
printTable(
  ["Files x blocks", "Cut", "Sort", "Encode", "Total, WASM", "Total, TypeScript", "Ratio", "3x"],
  rows,
);
printTable(["Ten times", "Costs WASM", "At most 12x"], growth);
