import { setMaxListeners } from "node:events";
import type { Configuration } from "../config/configuration.js";
import { qualify } from "../fs/qualify.js";
import type { Stores } from "../fs/stores.js";
import type { Inventory } from "../core/inventory/inventory.js";
import { InputFile } from "../records/split-data.js";
import { codeOf, messageOf, SplitwrightError } from "../core/support/errors.js";
import { formatCount } from "../core/support/format.js";
import type { Observer } from "../core/support/observer.js";
import type { ByteRanges } from "./byte-ranges.js";
import {
  HEAD_BYTES,
  fileFormatOf,
  UnknownLayout,
  type FileUnits,
  type FileFormat,
} from "../core/units/file-units.js";
import { endsAsOrc, readStripes } from "./orc-footer.js";
import { endsAsParquet, readRowGroups } from "./parquet-footer.js";
import { readSyncBlocks } from "./sync-blocks.js";
import { UnitTable } from "../core/units/unit-table.js";

export interface ReadUnitsOptions extends Observer {
  readonly conf: Configuration;
  /** The rows to read; all by default. */
  readonly files?: ArrayLike<number>;
  /** The table to add to; a new one by default. */
  readonly into?: UnitTable;
  /** How many bytes of Avro files and SequenceFiles may be walked in all. Past it, only the format is noted. */
  readonly walkBytes?: number;
}

const FILES_AT_ONCE_KEY = "splitwright.rows.concurrency";
const FILES_AT_ONCE = 32;

/** One read of this much holds most footers whole. */
const TAIL_BYTES = 64 * 1024;

/** Failures of one file. Any other, such as a lost connection, would fail every file, and ends the work. */
const FILE_FAILURES = ["NOT_FOUND", "PERMISSION_DENIED", "INPUT_CHANGED"];

/** Looks into files, a bounded number at a time, and keeps the units of those that have a table format. */
export async function readUnits(
  inventory: Inventory,
  stores: Stores,
  options: ReadUnitsOptions,
): Promise<UnitTable> {
  const { conf, files, into: table = new UnitTable(inventory.fileCount) } = options;
  const total = files?.length ?? inventory.fileCount;
  const failure = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, failure.signal]) : failure.signal;
  setMaxListeners(0, signal);
  let walkBytes = options.walkBytes ?? Infinity;
  const mayWalk = (bytes: number): boolean => bytes <= walkBytes && (walkBytes -= bytes) >= 0;
  let [started, done] = [0, 0];
  const report = (): void => options.onProgress?.({ step: "reading rows", done, total, unit: "files" });

  async function readOne(file: number): Promise<void> {
    const length = inventory.length(file);
    if (length === 0) return table.set(file, undefined);
    const path = qualify(inventory.path(file), conf);
    const store = await stores.of(path);
    try {
      const input = new InputFile(store, path, length, { signal, onBytesRead: report });
      table.set(file, await readFileUnits(input, mayWalk));
    } catch (error) {
      if (!(error instanceof UnknownLayout) && !FILE_FAILURES.includes(codeOf(error) ?? "")) throw error;
      const { format, fault, message } =
        error instanceof UnknownLayout ? error : new UnknownLayout(undefined, "unreadable", messageOf(error));
      // A file that has grown since it was listed has no footer where the listing ends it.
      const now = fault === "damaged" ? ((await store.status(path, signal))?.length ?? length) : length;
      const changed = `it has ${formatCount(now)} bytes now, and was listed with ${formatCount(length)}`;
      table.setProblem(
        now === length
          ? { file, format, fault, reason: message }
          : { file, format, fault: "unreadable", reason: changed },
      );
    }
  }

  async function work(): Promise<void> {
    while (started < total) {
      signal.throwIfAborted();
      await readOne(files === undefined ? started++ : files[started++]);
      done++;
      report();
    }
  }

  const workers = Array.from({ length: Math.min(total, filesAtOnce(conf)) }, work);
  await Promise.all(workers).catch(async (error: unknown) => {
    failure.abort();
    await Promise.allSettled(workers);
    throw error;
  });
  table.problems.sort((a, b) => a.file - b.file);
  return table;
}

function filesAtOnce(conf: Configuration): number {
  const count = conf.getInt(FILES_AT_ONCE_KEY, FILES_AT_ONCE);
  if (count >= 1) return count;
  throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(FILES_AT_ONCE_KEY)}.`, {
    cure: "Write 1 or more.",
  });
}

/**
 * The units of one file, told by its content; undefined if it has no table format. The end comes first, so that
 * a whole Parquet or ORC file costs one read. A file that `mayWalk` turns down gives only its format.
 */
export async function readFileUnits(
  file: ByteRanges,
  mayWalk: (bytes: number) => boolean = () => true,
): Promise<FileUnits | FileFormat | undefined> {
  const tail = await file.bytes(Math.max(0, file.length - TAIL_BYTES), file.length);
  const byEnd = endsAsParquet(tail) ? "parquet" : endsAsOrc(tail) ? "orc" : undefined;
  const head = async (): Promise<Buffer> => (tail.length === file.length ? tail : file.bytes(0, HEAD_BYTES));
  const byFooter = (format: "parquet" | "orc"): Promise<FileUnits> =>
    (format === "parquet" ? readRowGroups : readStripes)(file, tail);
  if (byEnd !== undefined) {
    try {
      return await byFooter(byEnd);
    } catch (error) {
      // Any file may happen to end in a magic word.
      const isDamaged = error instanceof UnknownLayout && error.fault === "damaged";
      if (!isDamaged || (await head()).toString("latin1", 0, 3) === (byEnd === "orc" ? "ORC" : "PAR"))
        throw error;
    }
  }
  const format = fileFormatOf(await head());
  if (format === "parquet" || format === "orc") return byFooter(format);
  return format !== undefined && mayWalk(file.length) ? readSyncBlocks(file, format) : format;
}
