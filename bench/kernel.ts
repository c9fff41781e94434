// The WebAssembly kernel beside the TypeScript engine, as `splitwright bench` times them, at a million blocks and at
// ten million: `npm run bench [-- --scale 0.1]`.
import { parseArgs } from "node:util";
import { STEPS, timeEngines } from "../src/bench/time-engines.js";
import { Settings } from "../src/core/config/settings.js";
import { SkippedEntries } from "../src/core/plan/skipped-entries.js";
import { generate, scaled, shapeName, SHAPES } from "./datasets.js";
import { describeMachine, milliseconds, printTable, verdict, withSpread } from "./measure.js";

const { values } = parseArgs({ options: { scale: { type: "string", default: "1" } } });

const rows: string[][] = [];
const growth: string[][] = [];
for (const base of SHAPES) {
  const totals: number[] = [];
  for (const factor of [1, 10]) {
    const shape = scaled(base, factor * Number(values.scale));
    const listed = { inventory: generate(shape), skipped: new SkippedEntries(String) };
    const { identical, engines } = await timeEngines(listed, {
      conf: new Settings(),
      rounds: factor === 1 ? 15 : 3,
    });
    if (!identical) throw new Error("the engines gave different bytes");
    const { wasm, ts } = engines;
    rows.push([
      shapeName(shape),
      ...STEPS.map((step) => `${milliseconds(wasm[step].median)} / ${milliseconds(ts[step].median)}`),
      withSpread(wasm.total),
      withSpread(ts.total),
      `${(ts.total.median / wasm.total.median).toFixed(2)}x`,
    ]);
    totals.push(wasm.total.median);
  }
  const times = totals[1] / totals[0];
  growth.push([shapeName(scaled(base, Number(values.scale))), `${times.toFixed(1)}x`, verdict(times <= 12)]);
}

console.log(
  `${describeMachine()}. Median milliseconds (range), each engine on one thread; steps are WASM / TypeScript. Both gave the same bytes.\n`,
);
printTable(["Files x blocks", "Cut", "Sort", "Encode", "Total, WASM", "Total, TypeScript", "Ratio"], rows);
printTable(["Ten times", "Costs WASM", "At most 12x"], growth);
