// From columns and snapshots to split files: WASM, the TypeScript baseline, Hadoop and the machine's limit.
//
//   npm run bench:hadoop                          every size; Hadoop too, if Java and Maven are installed
//   npm run bench:hadoop -- --sizes 1 --no-java   millions of blocks: any of 1, 10 and 100
//   npm run bench:hadoop -- --inventory FILE      a listing of your own
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { planSplits } from "../src/plan/plan-splits.js";
import { formatBytes } from "../src/core/support/format.js";
import { packageFile } from "../src/support/package-file.js";
import { CLI } from "../test/support/built.js";
import { chart } from "./chart.js";
import { generate, jsonLinesOf, scaled, shapeName, SHAPES, SKEWED } from "./datasets.js";
import { saveText } from "./files.js";
import { hasJava } from "./hadoop-planning.js";
import { describeMachine, milliseconds, printTable, race, verdict, withSpread } from "./measure.js";
import { measureCase, type CaseResult } from "./planning-case.js";
import { peakOfCommand, runNode } from "./processes.js";

const { values } = parseArgs({
  options: {
    sizes: { type: "string", default: "1,10,100" },
    inventory: { type: "string" },
    "no-java": { type: "boolean", default: false },
    out: { type: "string", default: packageFile("bench/results") },
  },
});
const sizes = values.inventory ? [] : values.sizes.split(",").map(Number);
const withHadoop = !values["no-java"] && hasJava();
const directory = mkdtempSync(join(tmpdir(), "splitwright-bench-"));
const [ONE_BLOCK, HUNDRED_BLOCKS] = SHAPES;

const results: CaseResult[] = [];
const million: CaseResult[] = [];
const targets: [work: string, target: string, measured: string, verdict: string][] = [];
const times = (ratio: number): string => `${ratio.toFixed(ratio < 10 ? 2 : 1)}x`;
const atLeast = (work: string, target: number, ratio: number): unknown =>
  targets.push([work, `at least ${target}x`, times(ratio), verdict(ratio >= target)]);
const atMost = (work: string, target: number, value: number, show = times): unknown =>
  targets.push([
    work,
    `at most ${show === times ? `${target}x` : show(target)}`,
    show(value),
    verdict(value <= target),
  ]);

async function measureStartUp(): Promise<void> {
  const empty = saveText(join(directory, "empty.cjs"), []);
  const plan = [CLI, "plan", packageFile("examples/data")];
  const { node, ours } = await race(
    { node: () => runNode([empty]), ours: () => runNode(plan) },
    { rounds: 31 },
  );
  const work = `\`plan\` on a small directory (${milliseconds(ours.median)} ms) against an empty Node process`;
  atMost(work, 1.9, ours.median / node.median);
}

async function measureSize(size: number): Promise<void> {
  // Hadoop's objects for a hundred million blocks would not fit in memory.
  const hadoopRounds = withHadoop && size < 100 ? (size < 10 ? 3 : 1) : 0;
  const rounds = size < 10 ? 9 : size < 100 ? 3 : 1;
  for (const base of size < 100 ? [...SHAPES, SKEWED] : [HUNDRED_BLOCKS]) {
    const shape = scaled(base, size);
    console.error(`measuring ${shapeName(shape)}`);
    const inventory = generate(shape);
    const result = await measureCase(shapeName(shape), inventory, { directory, rounds, hadoopRounds });
    results.push(result);
    if (size === 1) million.push(result);
    if (base === ONE_BLOCK && (size === 1 || size === 10)) {
      const listing = saveText(join(directory, "listing.jsonl"), jsonLinesOf(inventory));
      const output = join(directory, "from-json-lines");
      const peak = peakOfCommand(["plan", "--inventory", listing, "--write-splits", output]);
      atMost(
        `${result.name}: peak memory from JSON Lines to split files`,
        size === 1 ? 130 * 2 ** 20 : 2 ** 31,
        peak,
        formatBytes,
      );
      for (const path of [listing, output]) rmSync(path, { recursive: true });
    }
    if (size === 100) judgeLargest(result);
  }
}

function judgeLargest({ name, warm, blocks, peakBytes }: CaseResult): void {
  atMost(`${name}: peak memory from a snapshot to split files`, 2 ** 32, peakBytes.wasm, formatBytes);
  const small = million.find((result) => result.name === shapeName(HUNDRED_BLOCKS));
  if (!small) return;
  atMost(
    `${name}: time for each block against ${small.name}`,
    1.5,
    warm.wasm.median / blocks / (small.warm.wasm.median / small.blocks),
  );
}

function judgeMillion(): void {
  const speedUps: number[] = [];
  for (const { name, warm, process: whole, hadoop } of million) {
    const writes = name === shapeName(ONE_BLOCK) ? 2.5 : 1.5;
    atMost(
      `${name}: cut + sort + write against the fastest plain write`,
      writes,
      warm.wasm.median / warm.limit.min,
    );
    if (!hadoop) continue;
    speedUps.push(hadoop.warm.median / warm.wasm.median);
    atLeast(`${name}: cut + sort + write against warm Hadoop`, 25, hadoop.warm.median / warm.wasm.median);
    if (name !== shapeName(HUNDRED_BLOCKS)) continue;
    atLeast(`${name}: our whole process against warm Hadoop`, 5, hadoop.warm.median / whole.wasm.median);
  }
  if (speedUps.length === 0) return;
  const mean = speedUps.reduce((product, ratio) => product * ratio) ** (1 / speedUps.length);
  atLeast("Geometric mean against warm Hadoop", 50, mean);
}

function report(): void {
  console.log(`${describeMachine()}. Median milliseconds (range). All outputs were identical.`);
  console.log(
    "Listing is in none of these times: everyone starts from files and blocks that were saved before.\n",
  );
  printTable(
    ["Cut + sort + write", "Output", "WASM", "TypeScript", "Writing alone", "Hadoop, warm", "Hadoop / WASM"],
    results.map(({ name, outputBytes, warm, hadoop }) => [
      name,
      formatBytes(outputBytes),
      ...[warm.wasm, warm.ts, warm.limit].map(withSpread),
      ...(hadoop ? [withSpread(hadoop.warm), times(hadoop.warm.median / warm.wasm.median)] : ["not run", ""]),
    ]),
  );
  printTable(
    [
      "Whole process",
      "WASM",
      "Peak",
      "TypeScript",
      "Peak",
      "Reading and writing alone",
      "Hadoop",
      "Peak, with a heap of 4 GiB to start",
    ],
    results.map(({ name, process: whole, peakBytes, hadoop }) => [
      name,
      ...(["wasm", "ts"] as const).flatMap((engine) => [
        withSpread(whole[engine]),
        formatBytes(peakBytes[engine]),
      ]),
      withSpread(whole.limit),
      ...(hadoop ? [milliseconds(hadoop.processMs), formatBytes(hadoop.peakBytes)] : ["not run", ""]),
    ]),
  );
  printTable(["Work", "Target", "Measured", "Verdict"], targets);
  mkdirSync(values.out, { recursive: true });
  writeFileSync(
    join(values.out, "planning.json"),
    `${JSON.stringify({ machine: describeMachine(), results, targets }, null, 2)}\n`,
  );
  if (million.length > 0) writeFileSync(join(values.out, "performance.svg"), chart(million));
  console.log(`Written to ${values.out}`);
}

try {
  await measureStartUp();
  if (values.inventory) {
    const { inventory } = await planSplits({ inventory: values.inventory });
    results.push(
      await measureCase("your inventory", inventory, {
        directory,
        rounds: 5,
        hadoopRounds: withHadoop ? 3 : 0,
      }),
    );
  }
  for (const size of sizes) await measureSize(size);
  judgeMillion();
  report();
} finally {
  rmSync(directory, { recursive: true });
}
