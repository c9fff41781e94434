import type { Configuration } from "../config/configuration.js";
import type { Inventory } from "../inventory/inventory.js";
import { markUnsplittable } from "../kernel/suffixes.js";
import type { SplitCursor, SplitPlan } from "../plan/split-plan.js";
import { configuredCodecs, type CodecInfo } from "../records/codec-suffixes.js";
import { LocalityMeter, type Locality } from "./locality.js";
import { sizingOf, type Sizing } from "./sizing.js";

export interface TaskFigures {
  readonly totalBytes: number;
  readonly largest: number;
  /** The file that gives the largest split most of its bytes. */
  readonly largestFile: number;
  /** Summed over the splits: a file counts once in each split that holds some of it. */
  readonly totalFiles: number;
  readonly mostFiles: number;
  /** Splits longer than `Sizing.cap`, other than those with a part that is longer by itself. */
  readonly overCap: number;
  readonly largestOverCap: number;
}

/** What the explanation, the findings and the report are all made from: one walk over the plan. */
export interface Analysis {
  readonly plan: SplitPlan;
  readonly conf: Configuration;
  readonly sizing: Sizing;
  readonly tasks: TaskFigures;
  readonly locality: Locality;
  /** By file: into how many splits, or parts of splits, it went. */
  readonly pieces: Uint32Array;
  /** The codec that keeps a file whole, if one does. */
  readonly wholeFileCodec: (file: number) => CodecInfo | undefined;
}

export function analyse(plan: SplitPlan, conf: Configuration): Analysis {
  const { inventory } = plan;
  const sizing = sizingOf(plan, conf);
  const codecs = configuredCodecs(conf).filter(({ splittable }) => !splittable);
  const codecIndex = suffixIndex(
    inventory,
    codecs.map(({ suffix }) => suffix),
  );
  const pieces = new Uint32Array(inventory.fileCount);
  const lastSplitOf = new Uint32Array(inventory.fileCount);
  const meter = new LocalityMeter(inventory, plan.maxHosts);
  const tasks = {
    totalBytes: 0,
    largest: 0,
    largestFile: 0,
    totalFiles: 0,
    mostFiles: 0,
    overCap: 0,
    largestOverCap: 0,
  };
  const cap = sizing.cap ?? Infinity;
  for (let split = plan.cursor(), number = 1; split.next(); number++) {
    const { length, partCount } = split;
    tasks.totalBytes += length;
    if (length > tasks.largest) {
      tasks.largest = length;
      tasks.largestFile = split.partFile(longestPart(split));
    }
    if (length > cap && split.partLength(longestPart(split)) <= cap) {
      tasks.overCap++;
      tasks.largestOverCap = Math.max(tasks.largestOverCap, length);
    }
    let files = 0;
    for (let part = 0; part < partCount; part++) {
      const file = split.partFile(part);
      pieces[file]++;
      if (lastSplitOf[file] !== number) files++;
      lastSplitOf[file] = number;
    }
    tasks.totalFiles += files;
    if (files > tasks.mostFiles) tasks.mostFiles = files;
    meter.add(split);
  }
  const wholeFileCodec = (file: number): CodecInfo | undefined =>
    codecIndex[file] === 0 ? undefined : codecs[codecIndex[file] - 1];
  return { plan, conf, sizing, tasks, locality: meter.result(), pieces, wholeFileCodec };
}

function longestPart(split: SplitCursor): number {
  let longest = 0;
  for (let part = 1; part < split.partCount; part++) {
    if (split.partLength(part) > split.partLength(longest)) longest = part;
  }
  return longest;
}

/** By file: one more than the index of the suffix that its name ends in, or 0. */
export function suffixIndex(inventory: Inventory, suffixes: readonly string[]): Uint8Array {
  const index = new Uint8Array(inventory.fileCount);
  suffixes.forEach((suffix, position) => {
    const column = markUnsplittable(inventory.columns, [suffix], "ts");
    const marks = column.view();
    for (let file = -1; (file = marks.indexOf(1, file + 1)) >= 0;) index[file] = position + 1;
    column.release();
  });
  return index;
}
