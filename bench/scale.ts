// Planning at the size of a whole NameNode.
//
//   npm run bench:scale                          choosing among a million directories, and threads
//   npm run bench:scale -- --blocks 1000000000   that many blocks with three replicas; needs 10 GiB
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Configuration } from "../src/config/configuration.js";
import { InventoryBuilder } from "../src/core/inventory/builder.js";
import type { Inventory } from "../src/core/inventory/inventory.js";
import { writeSnapshot } from "../src/inventory/snapshot-writer.js";
import { THREADS_KEY } from "../src/core/kernel/threads.js";
import { planSplits } from "../src/plan/plan-splits.js";
import { formatBytes, formatCount } from "../src/core/support/format.js";
import { BLOCK_BYTES, generate, shapeName } from "./datasets.js";
import { describeMachine, milliseconds, printTable, race, verdict, withSpread } from "./measure.js";
import { peakOfCommand } from "./processes.js";

const { values } = parseArgs({ options: { blocks: { type: "string" } } });

/** Counts the bytes of both split files, and stores none. */
async function planAndEncode(
  inventory: Inventory,
  threads: number,
): Promise<{ splits: number; bytes: number }> {
  const conf = new Configuration({ confDir: "" });
  conf.set(THREADS_KEY, String(threads));
  const plan = await planSplits({ inventory, conf });
  let [splits, bytes] = [0, 0];
  for (const { split, meta, done } of plan.encode())
    [splits, bytes] = [done, bytes + split.length + meta.length];
  plan.release();
  if (splits !== plan.count) throw new Error(`encoded ${splits} of ${plan.count} splits`);
  return { splits, bytes };
}

async function chooseAmongDirectories(snapshot: string): Promise<void> {
  const builder = new InventoryBuilder();
  for (let file = 0; file < 1e6; file++)
    builder.addFile(`/d/k=${file}/part-0`, 1 + ((file * 7919) % 1e6), BLOCK_BYTES);
  await writeSnapshot(builder.seal(), snapshot);
  const choices = [[], ["/d", "--recursive"], ["/d/*"], ["/d/k=5"]];
  const names = choices.map((paths) => paths.join(" ") || "none");
  const peaks: number[] = [];
  const plan = (paths: string[], index: number) => (): number =>
    (peaks[index] = peakOfCommand(["plan", "--inventory", snapshot, ...paths], {
      NODE_OPTIONS: "--max-old-space-size=128",
    }));
  const times = await race(
    Object.fromEntries(choices.map((paths, index) => [names[index], plan(paths, index)])),
    { warmUps: 1 },
  );
  printTable(
    [
      "Paths, among a million one-file directories, in a heap of 128 MB",
      "Whole process",
      "Peak",
      "Against none",
      "1.5x",
    ],
    names.map((name, index) => {
      const ratio = times[name].median / times.none.median;
      return [
        name,
        withSpread(times[name]),
        formatBytes(peaks[index]),
        `${ratio.toFixed(2)}x`,
        index > 0 ? verdict(ratio <= 1.5) : "",
      ];
    }),
  );
}

async function compareThreads(): Promise<void> {
  const cores = availableParallelism();
  const rows = [];
  for (const files of [2e6, 10e6]) {
    const shape = { files, blocks: 1 };
    const inventory = generate(shape);
    const { one, all } = await race(
      { one: () => planAndEncode(inventory, 1), all: () => planAndEncode(inventory, cores) },
      { rounds: 5, warmUps: 1 },
    );
    rows.push([
      shapeName(shape),
      withSpread(one),
      withSpread(all),
      `${(one.median / all.median).toFixed(2)}x`,
    ]);
  }
  printTable(["Cut + sort + encode", "One thread", `${cores} threads`, "Ratio"], rows);
}

async function planBlocks(blocks: number): Promise<void> {
  const shape = { files: Math.ceil(blocks / 100), blocks: 100 };
  const inventory = generate(shape);
  const started = performance.now();
  const { splits, bytes } = await planAndEncode(inventory, 0);
  const elapsed = performance.now() - started;
  const peak = process.resourceUsage().maxRSS * 1024;
  printTable(
    ["Files x blocks", "Splits", "Encoded", "Cut + sort + encode", "Peak", "10 GiB for a billion"],
    [
      [
        shapeName(shape),
        formatCount(splits),
        formatBytes(bytes),
        milliseconds(elapsed),
        formatBytes(peak),
        blocks < 1e9 ? "not tried" : verdict(peak <= 10 * 2 ** 30),
      ],
    ],
  );
}

console.log(`${describeMachine()}. Median milliseconds (range).\n`);
if (values.blocks) await planBlocks(Number(values.blocks));
else {
  const directory = mkdtempSync(join(tmpdir(), "splitwright-bench-"));
  try {
    await chooseAmongDirectories(join(directory, "snapshot"));
  } finally {
    rmSync(directory, { recursive: true });
  }
  await compareThreads();
}
