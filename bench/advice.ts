// What explain and its report cost over plan, and how fast --rows reads footers. Whole processes are timed.
//
//   npm run bench:advice [-- explain rows] [-- --scale 0.1]
//
// `rows` needs a JDK and Maven, for Parquet's own footer reader.

import { copyFileSync, mkdirSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { sparkFileName } from "../src/bench/made-up-files.js";
import { Path } from "../src/core/fs/path.js";
import { Stores } from "../src/fs/stores.js";
import { Configuration, planSplits, writeSnapshot } from "../src/index.js";
import { formatBytes, formatCount } from "../src/core/support/format.js";
import { askPeer, runPeer } from "../test/engines/peers.js";
import { CLI } from "../test/support/built.js";
import { generate, scaled, shapeName, SHAPES, SKEWED, type Shape } from "./datasets.js";
import { describeMachine, printTable, race, verdict, withSpread } from "./measure.js";
import { runNode } from "./processes.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { scale: { type: "string", default: "1" }, rounds: { type: "string", default: "3" } },
});
const scale = Number(values.scale);
const timing = { rounds: Number(values.rounds), warmUps: 1 };
const directory = mkdtempSync(join(tmpdir(), "splitwright-bench-"));
const snapshot = join(directory, "snapshot");

/** Each command, with the most that it should take as a multiple of `plan`, on snapshots of these shapes. */
async function againstPlan(shapes: readonly Shape[], commands: Record<string, number>): Promise<void> {
  const rows: string[][] = [];
  for (const shape of shapes.map((each) => scaled(each, scale))) {
    await writeSnapshot(generate(shape), snapshot);
    const run = (command: string) => () => {
      const output = command.endsWith("--html") ? [join(directory, "page.html")] : [];
      runNode([CLI, ...command.split(" "), ...output, "--inventory", snapshot]);
    };
    const names = ["plan", ...Object.keys(commands)];
    const times = await race(Object.fromEntries(names.map((name) => [name, run(name)])), timing);
    for (const [command, most] of Object.entries(commands)) {
      const ratio = times[command].median / times.plan.median;
      const measured = [times[command], times.plan].map(withSpread);
      rows.push([
        command,
        shapeName(shape),
        ...measured,
        `${ratio.toFixed(1)}x`,
        `${most}x: ${verdict(ratio <= most)}`,
      ]);
    }
  }
  printTable(["Command", "Files x blocks", "Time", "plan", "Ratio", "Target"], rows);
}

/** The most bytes that planning with `rows` asks of any file, and how far from its end the first of them lies. */
async function tailRead(table: string, fileBytes: number): Promise<number> {
  const conf = new Configuration();
  const store = await new Stores(conf).of(new Path(`file:${table}`));
  const read = store.read.bind(store);
  let earliest = fileBytes;
  store.read = (path, options) => {
    earliest = Math.min(earliest, options?.start ?? 0);
    return read(path, options);
  };
  await planSplits({ conf, paths: table, rows: true, fileSystems: [store] });
  return fileBytes - earliest;
}

async function footers(): Promise<void> {
  const files = Math.round(10_000 * scale);
  const [table, model] = [join(directory, "table"), join(directory, "model.parquet")];
  const units = [150, 150, 150, 150];
  await askPeer("formats", "Formats", [
    { path: model, format: "parquet", codec: "SNAPPY", columns: 20, units },
  ]);
  mkdirSync(table);
  for (let file = 0; file < files; file++) copyFileSync(model, join(table, sparkFileName(file, 0)));
  const expected = files * units.reduce((a, b) => a + b);
  const check = (who: string, rows: number): void => {
    if (rows !== expected) throw new Error(`${who} counted ${rows} rows, not ${expected}`);
  };
  const parquetOn = (threads: number) => async () =>
    check(
      "Parquet",
      Number(await runPeer("formats", "ReadFooters", [table, `${threads}`], { jvmFlags: [] })),
    );
  const { ours, byDefault, byCores } = await race(
    {
      ours() {
        const { splits } = JSON.parse(runNode([CLI, "plan", table, "--rows", "--format", "json"]));
        check(
          "splitwright",
          splits.reduce((sum: number, split: { rows: number }) => sum + split.rows, 0),
        );
      },
      byDefault: parquetOn(5),
      byCores: parquetOn(availableParallelism()),
    },
    timing,
  );
  const ratio = Math.min(byDefault.median, byCores.median) / ours.median;
  const { size } = statSync(model);
  printTable(
    [
      "Parquet files",
      "plan --rows",
      "Parquet, 5 threads",
      "Parquet, a thread a core",
      "Speed-up",
      "Target",
      "Read",
    ],
    [
      [
        `${formatCount(files)} of ${formatBytes(size)}`,
        ...[ours, byDefault, byCores].map(withSpread),
        `${ratio.toFixed(1)}x`,
        `1x: ${verdict(ratio >= 1)}`,
        `the last ${formatBytes(await tailRead(table, size))}`,
      ],
    ],
  );
}

const PARTS: Record<string, () => Promise<void>> = {
  explain: () => againstPlan([SHAPES[0], SHAPES[1], SKEWED], { explain: 2, "explain --html": 2.5 }),
  rows: footers,
};

console.log(`${describeMachine()}. Milliseconds: median (min-max). Files are in the page cache.\n`);
try {
  for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
    if (!(name in PARTS))
      throw new Error(`there is no part ${name}; choose from ${Object.keys(PARTS).join(", ")}`);
    await PARTS[name]();
  }
} finally {
  rmSync(directory, { recursive: true });
}
