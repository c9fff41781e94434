import type { DataWarning } from "../compression/transcoding.js";
import { Configuration } from "../config/configuration.js";
import { Path } from "../core/fs/path.js";
import { qualify } from "../fs/qualify.js";
import { Stores } from "../fs/stores.js";
import type { Inventory } from "../core/inventory/inventory.js";
import type { PlanOptions } from "../plan/plan-splits.js";
import type { SplitPlan } from "../core/plan/split-plan.js";
import { MAX_LINE_LENGTH_KEY, type RecordBatch } from "../records/line-splitter.js";
import { batchesByContent, DELIMITER_KEY, recordFormat } from "../records/read-records.js";
import type { FindingCode } from "../core/support/codes.js";
import { SplitwrightError } from "../core/support/errors.js";
import { formatCount, plural } from "../core/support/format.js";
import type { Observer } from "../core/support/observer.js";
import { FileSet } from "./file-set.js";
import { hasErrors, sortFindings, type Finding } from "./finding.js";
import { delimiterFindings } from "./findings/setting-findings.js";
import { findOpenQuote, looksLikeCsv } from "./quoted-lines.js";
import { RecordTally, type RecordDigest } from "./record-tally.js";
import { countsLines } from "./cures.js";

/** How `verifyPlan` reaches the plan's files. */
export type VerifyOptions = Observer & Pick<PlanOptions, "conf" | "fileSystems">;

/** The records that the splits give, beside those that one pass over each file gives. */
export interface Verification {
  /** Every file could be read, and gave the same records both ways, as it would to Hadoop. */
  readonly ok: boolean;
  readonly files: number;
  readonly splits: number;
  readonly bySplits: RecordDigest;
  readonly inOnePass: RecordDigest;
  readonly findings: readonly Finding[];
}

interface Range {
  readonly file: number;
  readonly start: number;
  readonly length: number;
}

const CONCURRENT_READS = 8;
const NAMED_FAILURES = 10;
/** Faults of one file. Any other error, such as a store that is down, ends the run. */
const FILE_FAULTS = new Set([
  "DAMAGED_DATA",
  "DAMAGED_INPUT",
  "INPUT_CHANGED",
  "PERMISSION_DENIED",
  "RECORD_TOO_LONG",
  "UNSPLITTABLE_INPUT",
  "UNSUPPORTED_CODEC",
]);

/** Warnings that mean that a cluster would not get the records that were counted here. */
const HADOOP_DIFFERS = new Set(["HADOOP_CANNOT_READ", "HADOOP_LOSES_RECORDS"]);

/** Reads the plan's files in one pass and then split by split, and compares the records. */
export async function verifyPlan(plan: SplitPlan, options: VerifyOptions = {}): Promise<Verification> {
  const { inventory } = plan;
  const conf = plan.withSettings(new Configuration(options.conf));
  // NLineInputFormat reads lines, as it counts them.
  if (countsLines(plan)) conf.unset(DELIMITER_KEY);
  const reader = new RangeReader(inventory, conf, options);
  const [whole, pieces] = [new RecordTally(inventory.fileCount), new RecordTally(inventory.fileCount)];
  const openQuotes = new Map<number, number>();
  try {
    await reader.readAll(wholeFiles(inventory), (file, batch) => {
      whole.add(file, batch);
      const offset =
        !openQuotes.has(file) && looksLikeCsv(inventory.path(file)) ? findOpenQuote(batch) : undefined;
      if (offset !== undefined) openQuotes.set(file, offset);
    });
    await reader.readAll(plannedParts(plan), (file, batch) => pieces.add(file, batch));
  } finally {
    await reader.stores.close();
  }
  const findings = sortFindings([
    ...failureFindings(reader.failures),
    ...differenceFindings(inventory, whole, pieces, reader.failures),
    ...delimiterFindings({ plan, conf }),
    ...readerFindings(reader.warnings, inventory, conf),
    ...quoteFindings(inventory, openQuotes),
    ...doubledByHadoop(plan),
  ]);
  const totals = { bySplits: pieces.total(), inOnePass: whole.total() };
  return { ok: !hasErrors(findings), files: inventory.fileCount, splits: plan.count, ...totals, findings };
}

function* wholeFiles(inventory: Inventory): Generator<Range> {
  for (let file = 0; file < inventory.fileCount; file++)
    yield { file, start: 0, length: inventory.length(file) };
}

function* plannedParts(plan: SplitPlan): Generator<Range> {
  for (const split = plan.cursor(); split.next();) {
    for (let part = 0; part < split.partCount; part++) {
      yield { file: split.partFile(part), start: split.partStart(part), length: split.partLength(part) };
    }
  }
}

/** Reads many ranges at once, and notes the files that fail instead of stopping at the first. */
class RangeReader {
  readonly stores: Stores;
  readonly failures = new Map<number, string>();
  /** What the readers warned of, by code and then by file. */
  readonly warnings = new Map<FindingCode, Map<number, DataWarning>>();
  private done = 0;

  constructor(
    private readonly inventory: Inventory,
    private readonly conf: Configuration,
    private readonly options: VerifyOptions,
  ) {
    this.stores = new Stores(conf, options, options.fileSystems);
  }

  async readAll(ranges: Generator<Range>, visit: (file: number, batch: RecordBatch) => void): Promise<void> {
    const { inventory, options } = this;
    const format = recordFormat(this.conf);
    const total = 2 * inventory.totalBytes;
    const onBytesRead = (bytes: number): void =>
      options.onProgress?.({
        step: "verifying",
        done: Math.min(total, (this.done += bytes)),
        total,
        unit: "bytes",
      });
    const read = async ({ file, start, length }: Range, signal?: AbortSignal): Promise<void> => {
      const path = qualify(new Path(inventory.path(file)), this.conf);
      const range = { path: path.toString(), start, length, fileLength: inventory.length(file) };
      const onWarning = (warning: DataWarning): void => {
        const files = this.warnings.get(warning.code) ?? new Map<number, DataWarning>();
        this.warnings.set(warning.code, files.set(file, warning));
      };
      const watcher = { signal, onBytesRead, onWarning };
      for await (const batch of batchesByContent(await this.stores.of(path), range, format, watcher))
        visit(file, batch);
    };
    // A worker that throws closes the shared generator, which stops the others.
    const work = async (): Promise<void> => {
      // Node warns of a leak once more than ten streams listen to one signal.
      const signal = options.signal && AbortSignal.any([options.signal]);
      for (const range of ranges) {
        signal?.throwIfAborted();
        if (this.failures.has(range.file)) continue;
        await read(range, signal).catch((error: unknown) => {
          if (!(error instanceof SplitwrightError && FILE_FAULTS.has(error.code))) throw error;
          this.failures.set(range.file, error.message);
        });
      }
    };
    const outcomes = await Promise.allSettled(Array.from({ length: CONCURRENT_READS }, work));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }
}

function* failureFindings(failures: ReadonlyMap<number, string>): Generator<Finding> {
  const messages = [...failures].sort(([a], [b]) => a - b).map(([, message]) => message);
  const rest = messages.splice(NAMED_FAILURES).length;
  if (rest > 0) messages.push(`${plural(rest, "more file")} cannot be read.`);
  for (const message of messages) {
    yield {
      code: "UNREADABLE_RECORDS",
      severity: "error",
      message,
      cure: "Mend the input, or leave it out.",
    };
  }
}

function* differenceFindings(
  inventory: Inventory,
  whole: RecordTally,
  pieces: RecordTally,
  failures: ReadonlyMap<number, string>,
): Generator<Finding> {
  const files = FileSet.where(inventory, (file) => !failures.has(file) && !whole.agreesWith(pieces, file));
  if (files.count === 0) return;
  const [first] = files.largest;
  yield {
    code: "RECORDS_DIFFER",
    severity: "error",
    message:
      `the splits do not give the records of one pass for ${files}. The first has ` +
      `${plural(pieces.recordsOf(first), "record")} by splits and ${formatCount(whole.recordsOf(first))} in one pass.`,
    cure: "See whether the files were rewritten during the run, and whether the listing's blocks cover them.",
  };
}

/** One finding for each kind of warning. It names the first file, and counts the others. */
function* readerFindings(
  warnings: RangeReader["warnings"],
  inventory: Inventory,
  conf: Configuration,
): Generator<Finding> {
  for (const [code, files] of warnings) {
    if (code === "LONG_RECORDS_SKIPPED") {
      yield longRecordFinding(
        FileSet.where(inventory, (file) => files.has(file)),
        conf,
      );
      continue;
    }
    const { problem, cure } = files.get([...files.keys()].reduce((a, b) => Math.min(a, b)))!;
    const others = files.size > 1 ? ` The same goes for ${plural(files.size - 1, "more file")}.` : "";
    yield { code, severity: HADOOP_DIFFERS.has(code) ? "error" : "warning", message: problem + others, cure };
  }
}

function* quoteFindings(inventory: Inventory, offsets: ReadonlyMap<number, number>): Generator<Finding> {
  const files = FileSet.where(inventory, (file) => offsets.has(file));
  if (files.count === 0) return;
  yield {
    code: "QUOTED_NEWLINE",
    severity: "warning",
    message: `a quoted field spans lines in ${files}, first in the line at byte ${offsets.get(files.largest[0])}. A line reader cuts that row in two, and a split may end between the halves.`,
    cure: "Escape line breaks when writing, or read these files whole with an input format that knows CSV.",
  };
}

function longRecordFinding(files: FileSet, conf: Configuration): Finding {
  return {
    code: "LONG_RECORDS_SKIPPED",
    severity: "warning",
    message: `records that reach ${conf.describe(MAX_LINE_LENGTH_KEY)} are skipped in ${files}. Where a split ends in one, Hadoop's reader may pass on its tail as a record.`,
    cure: "Raise the limit, or remove the records.",
  };
}

/** Hadoop's reader gives any split that starts at 0 the first record, even one of no length. */
function* doubledByHadoop(plan: SplitPlan): Generator<Finding> {
  if (!countsLines(plan)) return;
  const files = new FileSet(plan.inventory);
  for (const { file, length } of plannedParts(plan))
    if (length === 0 && plan.inventory.length(file) > 1) files.add(file);
  if (files.count === 0) return;
  yield {
    code: "FIRST_LINE_DOUBLED",
    severity: "warning",
    message: `Hadoop's reader would double the blank first line of ${files}. The local runner does not.`,
    cure: "Remove the blank line, or put two lines or more in each map.",
  };
}
