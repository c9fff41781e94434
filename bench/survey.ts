// What a survey by table costs over plan, and whether the largest warehouses fit. Whole processes are timed.
//
//   npm run bench:survey [-- ratio memory] [-- --scale 0.1] [-- --rounds 3]
//
// The snapshots that it makes stay in .cache/.

import { existsSync, mkdirSync } from "node:fs";
import { totalmem } from "node:os";
import { parseArgs } from "node:util";
import { writeSnapshot } from "../src/index.js";
import { formatBytes, formatCount } from "../src/core/support/format.js";
import { packageFile } from "../src/support/package-file.js";
import { CLI } from "../test/support/built.js";
import { describeMachine, milliseconds, printTable, race, verdict, withSpread } from "./measure.js";
import { peakOfCommand, runNode } from "./processes.js";
import { generateWarehouse } from "./warehouse.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { scale: { type: "string", default: "1" }, rounds: { type: "string", default: "3" } },
});
const scale = Number(values.scale);
const tables = Math.round(5000 * scale);
const SPARK = ["--planner", "spark", "--conf", "spark.default.parallelism=400"];
const SURVEY = ["survey", "--by", "table", ...SPARK];
const MOST_TIMES_PLAN = 3;

async function snapshotOf(files: number): Promise<string[]> {
  const file = packageFile(`.cache/survey/${files}-in-${tables}.snapshot`);
  mkdirSync(packageFile(".cache/survey"), { recursive: true });
  if (!existsSync(file)) await writeSnapshot(generateWarehouse({ files, tables }), file);
  return ["--inventory", file];
}

async function ratio(): Promise<void> {
  const files = Math.round(10_000_000 * scale);
  const input = await snapshotOf(files);
  const run = (args: string[]) => () => void runNode([CLI, ...args, ...input]);
  const { survey, ...plans } = await race(
    { survey: run(SURVEY), "plan --planner spark": run(["plan", ...SPARK]), plan: run(["plan"]) },
    { rounds: Number(values.rounds), warmUps: 1 },
  );
  printTable(
    ["Files", "Tables", "survey --by table --planner spark", "Against", "Time", "Ratio", "Target"],
    Object.entries(plans).map(([name, plan]) => [
      formatCount(files),
      formatCount(tables),
      withSpread(survey),
      name,
      withSpread(plan),
      `${(survey.median / plan.median).toFixed(1)}x`,
      `${MOST_TIMES_PLAN}x: ${verdict(survey.median <= MOST_TIMES_PLAN * plan.median)}`,
    ]),
  );
}

async function memory(): Promise<void> {
  const files = Math.round(60_000_000 * scale);
  const input = await snapshotOf(files);
  const start = performance.now();
  const peak = peakOfCommand([...SURVEY, ...input]);
  printTable(
    ["Files", "Tables", "Time", "Peak memory", "Of this machine's"],
    [
      [
        formatCount(files),
        formatCount(tables),
        milliseconds(performance.now() - start),
        formatBytes(peak),
        formatBytes(totalmem()),
      ],
    ],
  );
}

const PARTS: Record<string, () => Promise<void>> = { ratio, memory };

console.log(`${describeMachine()}. Milliseconds: median (min-max). Files are in the page cache.\n`);
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  if (!(name in PARTS))
    throw new Error(`there is no part ${name}; choose from ${Object.keys(PARTS).join(", ")}`);
  await PARTS[name]();
}
