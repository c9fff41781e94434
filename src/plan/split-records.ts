import { Configuration } from "../config/configuration.js";
import { qualify } from "../fs/qualify.js";
import { Path } from "../core/fs/path.js";
import { Stores } from "../fs/stores.js";
import { PairBatch } from "../records/pair-batch.js";
import { batchesByContent, recordFormat } from "../records/read-records.js";
import { SplitwrightError } from "../core/support/errors.js";
import type { Observer } from "../core/support/observer.js";
import type { PlanOptions } from "./plan-splits.js";
import type { FilePart } from "../core/plan/split-plan.js";

/** One record of a split. Its bytes are the caller's to keep. */
export interface InputRecord {
  /** The file, spelled as in the split. */
  readonly path: string;
  /**
   * Where the record begins: Hadoop's key for a line. In a compressed file it counts decompressed bytes, for
   * bzip2 from the split's start. In a block-compressed SequenceFile it is where the record's block begins.
   */
  readonly offset: number;
  /** A line without its ending, or a SequenceFile's value. */
  readonly bytes: Buffer;
  /**
   * A SequenceFile's key. Keys and values are the contents of a Text or BytesWritable, a number or boolean as
   * text, and for any other class its serialized form.
   */
  readonly key?: Buffer;
}

/** `conf` gives the stores' addresses, the record delimiter and the codecs: pass what the plan was made with. */
export interface ReadRecordsOptions extends Observer, Pick<PlanOptions, "conf" | "fileSystems"> {}

/**
 * The records that a map task would get from a split, which may have been through JSON. Together the splits of
 * a plan give each record once. A SequenceFile is told from its first bytes; any other file is read as lines,
 * decompressed as its suffix says.
 */
export async function* readRecords(
  split: FilePart | { readonly parts: readonly FilePart[] },
  options: ReadRecordsOptions = {},
): AsyncGenerator<InputRecord, void, undefined> {
  const parts = checkedParts(split);
  const { conf = new Configuration(), signal, onWarning, onProgress } = options;
  const format = recordFormat(conf);
  const total = parts.reduce((sum, { length }) => sum + length, 0);
  let done = 0;
  const onBytesRead = (bytes: number): void =>
    onProgress?.({ step: "reading", done: Math.min((done += bytes), total), total, unit: "bytes" });
  const stores = new Stores(conf, options, options.fileSystems);
  try {
    for (const { path, start, length } of parts) {
      const qualified = qualify(new Path(path), conf);
      const range = { path: qualified.toString(), start, length };
      const batches = batchesByContent(await stores.of(qualified), range, format, {
        signal,
        onWarning,
        onBytesRead,
      });
      for await (const batch of batches) {
        const { count, starts, ends, offsets } = batch;
        const keyStarts = batch instanceof PairBatch ? batch.keyStarts : undefined;
        // One copy for the batch, since the reader fills its buffer again.
        const data = Buffer.from(batch.data.subarray(0, ends[count - 1]));
        for (let index = 0; index < count; index++) {
          signal?.throwIfAborted();
          const record = { path, offset: offsets[index], bytes: data.subarray(starts[index], ends[index]) };
          yield keyStarts ? { ...record, key: data.subarray(keyStarts[index], starts[index]) } : record;
        }
      }
    }
  } finally {
    await stores.close();
  }
}

function checkedParts(split: unknown): readonly FilePart[] {
  const parts: unknown = (split as { parts?: unknown } | null)?.parts ?? [split];
  const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0;
  const isPart = (part: Partial<FilePart> | null): boolean =>
    typeof part?.path === "string" && isCount(part.start) && isCount(part.length);
  if (Array.isArray(parts) && parts.every(isPart)) return parts;
  throw new SplitwrightError(
    "BAD_OPTION",
    "readRecords takes one split: path, start and length, or parts that have them.",
    {
      cure: "Pass an element of a plan, or a parsed line of `plan --format jsonl`.",
    },
  );
}
