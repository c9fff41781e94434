import { WireBytes } from "../support/wire-bytes.js";
import type { HadoopApi } from "./split-plan.js";

export const SPLIT_FILE = "job.split";
export const META_FILE = "job.splitmetainfo";

const ascii = new TextEncoder();

export const SPLIT_HEADER: Uint8Array = new WireBytes().bytes(ascii.encode("SPL")).int32(1).finish();
/** The number of splits follows. */
export const META_SIGNATURE: Uint8Array = new WireBytes().bytes(ascii.encode("META-SPL")).vlong(1).finish();

export function metaHeader(splits: number): Uint8Array {
  return new WireBytes().bytes(META_SIGNATURE).vlong(splits).finish();
}

export const FILE_SPLIT_CLASS: Readonly<Record<HadoopApi, string>> = {
  mapreduce: "org.apache.hadoop.mapreduce.lib.input.FileSplit",
  mapred: "org.apache.hadoop.mapred.FileSplit",
};

export const COMBINE_SPLIT_CLASS: Readonly<Record<HadoopApi, string>> = {
  mapreduce: "org.apache.hadoop.mapreduce.lib.input.CombineFileSplit",
  mapred: "org.apache.hadoop.mapred.lib.CombineFileSplit",
};

/** Far past what any cluster can schedule; the split files of so many come to tens of gigabytes. */
const MAX_SPLITS = 250_000_000;

/** An input that really has more blocks than that is no mistake. Hadoop counts splits in an int. */
export function splitLimit(blocks: number): number {
  return Math.min(2 ** 31 - 1, Math.max(MAX_SPLITS, 2 * blocks));
}
