import { markSuffixes } from "../core/inventory/name-scans.js";
import type { Configuration } from "../config/configuration.js";
import { PLANNERS } from "../core/plan/planners/planner-list.js";
import { reservations } from "../core/plan/prediction.js";
import type { SkippedEntry, SkippedList, SplitPlan } from "../core/plan/split-plan.js";
import { codecFor, configuredCodecs, unsplittableSuffixes } from "../core/records/codec-suffixes.js";
import { formatBytes, formatCount, plural, printable } from "../core/support/format.js";
import { FileSet } from "./file-set.js";
import { tableFactRows, tableFacts } from "./table-facts.js";

const EXAMPLES = 3;
const LABEL_WIDTH = 14;
const TEXT_WIDTH = 100 - LABEL_WIDTH;
const BAR_WIDTH = 30;
const MAX_HISTOGRAM_ROWS = 12;
const SKIPPED_PER_BATCH = 4096;

export interface SizeBucket {
  /** From `low` up to but not including `high`. */
  readonly low: number;
  readonly high: number;
  readonly splits: number;
}

/** The summary and the warning of tiny tasks both ask. */
const histograms = new WeakMap<SplitPlan, SizeHistogram>();

/** Counts split lengths by powers of two. */
export class SizeHistogram {
  splits = 0;
  bytes = 0;
  smallest = Infinity;
  largest = 0;
  /** By the number of bits in the length. */
  private readonly counts = new Float64Array(65);

  static of(plan: SplitPlan): SizeHistogram {
    const histogram = histograms.get(plan) ?? new SizeHistogram();
    if (!histograms.has(plan)) plan.forEachLength((length, splits) => histogram.add(length, splits));
    histograms.set(plan, histogram);
    return histogram;
  }

  add(length: number, splits: number = 1): void {
    const bits = length < 2 ** 32 ? 32 - Math.clz32(length) : 64 - Math.clz32(length / 2 ** 32);
    this.counts[bits] += splits;
    this.splits += splits;
    this.bytes += length * splits;
    if (length < this.smallest) this.smallest = length;
    if (length > this.largest) this.largest = length;
  }

  /** How many lengths are less than `limit`, which is a power of two. */
  countBelow(limit: number): number {
    return this.counts.reduce((sum, splits, bits) => (2 ** bits <= limit ? sum + splits : sum), 0);
  }

  /**
   * The buckets that hold splits and, `withGaps`, those between them, smallest first. Past `most` of them, the
   * smallest are merged.
   */
  buckets(most: number = Infinity, withGaps: boolean = false): SizeBucket[] {
    const all = Array.from(this.counts, (splits, bits) => ({
      low: Math.floor(2 ** (bits - 1)),
      high: 2 ** bits,
      splits,
    }));
    // Splits of no bytes stand apart: the way from them to the next is no gap.
    const least = all.find(({ low, splits }) => low > 0 && splits > 0)?.low ?? Infinity;
    const used = all.filter(
      ({ low, splits }) => splits > 0 || (withGaps && low > least && low < this.largest),
    );
    if (used.length <= most) return used;
    const merged = used.splice(0, used.length - most + 1);
    const splits = merged.reduce((sum, bucket) => sum + bucket.splits, 0);
    return [{ low: merged[0].low, high: merged[merged.length - 1].high, splits }, ...used];
  }
}

export function summaryRow(label: string, text: string): string {
  // Breaks at spaces only, so that a path or a key can still be copied.
  const lines = text.match(new RegExp(`\\S.{0,${TEXT_WIDTH - 1}}(?= |$)|[^ ]+`, "gs")) ?? [];
  return label.padEnd(LABEL_WIDTH) + lines.join(`\n${" ".repeat(LABEL_WIDTH)}`);
}

/** The rows on bytes and splits, and the histogram. */
export function sizeLines(histogram: SizeHistogram): string[] {
  const { splits, bytes, smallest, largest } = histogram;
  const lines = [
    summaryRow("Bytes", bytes < 1024 ? formatCount(bytes) : `${formatCount(bytes)} (${formatBytes(bytes)})`),
    summaryRow("Splits", formatCount(splits)),
  ];
  if (splits === 0) return lines;
  const mean = formatBytes(bytes / splits);
  lines.push(
    summaryRow(
      "Split size",
      `smallest ${formatBytes(smallest)}, mean ${mean}, largest ${formatBytes(largest)}`,
    ),
    "",
  );
  const buckets = histogram.buckets(MAX_HISTOGRAM_ROWS);
  const tallest = Math.max(...buckets.map((bucket) => bucket.splits));
  for (const { low, high, splits: count } of buckets) {
    const range = high === 1 ? "empty" : `${formatBytes(low)} to < ${formatBytes(high)}`;
    const bar = "█".repeat(Math.ceil((count / tallest) * BAR_WIDTH));
    lines.push(`${range.padStart(22)}  ${formatCount(count).padStart(formatCount(tallest).length)}  ${bar}`);
  }
  return lines;
}

export const SKIP_REASONS: Readonly<Record<SkippedEntry["rule"], string>> = {
  hidden: 'the name starts with "_" or "."',
  filtered: "rejected by the path filter",
  subdirectory: "a directory, and recursion is off",
  copying: "still being copied, so Spark skips it",
  outside: "outside the directories that Spark takes for the table",
  transactional: "Hive makes no split of it: a compaction has replaced it, or it holds deletes",
  empty: "empty, so Hive skips it",
};

/** Every directory of a warehouse may have a _SUCCESS, so they are spelled out a batch at a time. */
export function* skippedEntries(list: SkippedList): Generator<SkippedEntry> {
  for (let start = 0; start < list.length; start += SKIPPED_PER_BATCH) {
    yield* list.slice(start, Math.min(list.length, start + SKIPPED_PER_BATCH));
  }
}

/** A plan for people, on one screen. */
export function summarize(plan: SplitPlan, conf: Configuration): string {
  const { planner, prediction } = plan;
  // One planner may stand for several ways of reading, such as Hive on Tez and on MapReduce.
  const way = prediction && prediction.origin !== PLANNERS[planner].origin ? ` (${prediction.origin})` : "";
  const release = prediction?.release ? `, as in ${prediction.release}` : "";
  const lines = [
    summaryRow("Planner", `${planner}${way}${release}${reservations(prediction)}`),
    ...tableFactRows(tableFacts(plan), plan.inventory.fileCount).map(([label, text]) =>
      summaryRow(label, text),
    ),
    summaryRow("Files", formatCount(plan.inventory.fileCount)),
    ...sizeLines(SizeHistogram.of(plan)),
    "",
    ...unsplittableLines(plan, conf),
    summaryRow(
      "Skipped",
      plan.skippedList.length === 0 ? "none" : plural(plan.skippedList.length, "entry", "entries"),
    ),
    ...examples(
      plan.skippedList.length,
      plan.skippedList.slice(0, EXAMPLES).map(({ path, rule }) => `${path} (${SKIP_REASONS[rule]})`),
    ),
    ...plan.inventory.notes.map(({ message }) => summaryRow("Note", printable(message))),
  ];
  return `${lines.join("\n").replace(/\n{3,}/g, "\n\n")}\n`;
}

function unsplittableLines({ inventory }: SplitPlan, conf: Configuration): string[] {
  const marked = markSuffixes(inventory, unsplittableSuffixes(conf));
  const files = new FileSet(inventory, EXAMPLES);
  for (let file = marked.indexOf(1); file >= 0; file = marked.indexOf(1, file + 1)) {
    if (!inventory.fact("splittable", file)) files.add(file);
  }
  if (files.count === 0) return [summaryRow("Unsplittable", "none")];
  const codecs = configuredCodecs(conf);
  return [
    summaryRow(
      "Unsplittable",
      `${plural(files.count, "compressed file")}, ${formatBytes(files.bytes)}; to split them, decompress or use bzip2`,
    ),
    ...examples(
      files.count,
      files.largest.map((file) => {
        const path = inventory.path(file);
        return `${path} (${codecFor(path, codecs)?.name}, ${formatBytes(inventory.length(file))})`;
      }),
    ),
  ];
}

function examples(total: number, shown: readonly string[]): string[] {
  const more = total > shown.length ? [`and ${formatCount(total - shown.length)} more`] : [];
  return [...shown, ...more].map((text) => `  ${printable(text)}`);
}
