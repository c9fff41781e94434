import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { totalmem } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { InventoryBuilder } from "../src/inventory/builder.js";
import type { Inventory } from "../src/inventory/inventory.js";
import { Arena } from "../src/kernel/arena.js";
import { batchOf, forEachRange } from "../src/kernel/row-writer.js";
import { classes, spawnJava } from "../test/hadoop/support/java.js";
import { timingOf, type Timing } from "./measure.js";

export interface HadoopResult {
  /** getSplits, sort and JobSplitWriter, on objects that are in memory already. */
  readonly warm: Timing;
  /** From starting the JVM to the end of its first round. */
  readonly processMs: number;
  readonly peakBytes: number;
}

export function hasJava(): boolean {
  return ["javac", "mvn"].every((tool) => spawnSync(tool, ["--version"]).status === 0);
}

/** The files in one set of arrays, with whole paths. */
function columnsOf(inventory: Inventory): Record<string, NodeJS.TypedArray> {
  const copy = new InventoryBuilder("ts");
  const paths = new Arena("ts").column(Uint8Array);
  const pathStart = new Uint32Array(inventory.fileCount + 1);
  const stretch = inventory.whole();
  forEachRange(stretch, (from, to) => copy.writer.appendAll(batchOf(stretch.columns), from, to));
  for (let file = 0; file < inventory.fileCount; file++) {
    paths.append(inventory.pathBytes(file));
    pathStart[file + 1] = paths.length;
  }
  const names = ["fileLength", "blockSize", "firstBlock", "blockEnd", "firstReplica", "replicas"] as const;
  return {
    ...Object.fromEntries(names.map((name) => [name, copy.writer.columns[name].view()])),
    pathBytes: paths.view(),
    pathStart,
  };
}

/** Has Hadoop plan the inventory into `output`: once cold, then `rounds` more times. */
export async function timeHadoop(
  inventory: Inventory,
  output: string,
  rounds: number,
): Promise<HadoopResult> {
  const input = `${output}-columns`;
  mkdirSync(input);
  for (const [name, values] of Object.entries(columnsOf(inventory))) writeFileSync(join(input, name), values);
  const { nodes } = inventory;
  writeFileSync(
    join(input, "hosts"),
    Array.from({ length: nodes.count }, (_, node) => `${nodes.host(node)}\n`).join(""),
  );
  classes();

  const heap = Math.floor((totalmem() * 0.6) / 2 ** 20);
  const jvmFlags = [`-Xmx${heap}m`, `-Xms${Math.min(heap, 4096)}m`, "-XX:+UseParallelGC"];
  const started = performance.now();
  const child = spawnJava("splitwright.TimePlanning", [input, output, String(rounds + 1)], { jvmFlags });
  const ended = Promise.all([once(child, "close"), text(child.stderr)]);
  const samples: number[] = [];
  let cold: Omit<HadoopResult, "warm"> | undefined;
  for await (const line of createInterface(child.stdout)) {
    const [milliseconds, kilobytes] = line.split(" ").map(Number);
    if (cold) samples.push(milliseconds);
    cold ??= { processMs: performance.now() - started, peakBytes: kilobytes * 1024 };
  }
  const [[status], stderr] = await ended;
  rmSync(input, { recursive: true });
  if (status !== 0 || cold === undefined) throw new Error(`Hadoop failed:\n${stderr}`);
  return { ...cold, warm: timingOf(samples) };
}
