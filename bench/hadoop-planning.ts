import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { totalmem } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import type { Inventory } from "../src/core/inventory/inventory.js";
import { ListsBuilder } from "../src/core/plan/packing/lists.js";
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

/** The arrays that TimePlanning.java reads. A column of starts has one more element than it has rows. */
function columnsOf(inventory: Inventory): Record<string, NodeJS.TypedArray> {
  const { fileCount, blockCount } = inventory;
  const [pathStart, firstBlock] = [new Uint32Array(fileCount + 1), new Uint32Array(fileCount + 1)];
  const blockEnd = new Float64Array(blockCount);
  const replicas = new ListsBuilder();
  for (let file = 0, at = 0; file < fileCount; file++) {
    const blocks = inventory.blocksOf(file);
    for (let block = 0; block < blocks.count; block++, replicas.close()) {
      blockEnd[at++] = blocks.end(block);
      for (let replica = 0, count = blocks.select(block); replica < count; replica++)
        replicas.add(blocks.node(replica));
    }
    firstBlock[file + 1] = at;
    pathStart[file + 1] = pathStart[file] + inventory.pathSize(file);
  }
  const pathBytes = Buffer.alloc(pathStart[fileCount]);
  for (let file = 0; file < fileCount; file++) pathBytes.write(inventory.path(file), pathStart[file]);
  const { first, items } = replicas.finish();
  return {
    fileLength: new Float64Array(fileCount).map((_, file) => inventory.length(file)),
    blockSize: new Float64Array(fileCount).map((_, file) => inventory.blockSize(file)),
    ...{ firstBlock, blockEnd, firstReplica: first, replicas: items },
    pathBytes,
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
