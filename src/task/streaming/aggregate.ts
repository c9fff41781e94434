import { compareNames } from "../../core/fs/path.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { javaDouble } from "../../core/support/java-text.js";
import type { KeyGroups, RecordSink } from "../sort/record-groups.js";

interface Aggregate {
  /** What the reducer prints. */
  readonly report: string;
  /** What the combiner passes on, if not the report. */
  readonly partial?: readonly string[];
}

type Aggregator = (values: Iterable<string>) => Aggregate;

function folding<T>(
  parse: (text: string) => T,
  fold: (a: T, b: T) => T,
  show: (result: T) => string = String,
): Aggregator {
  return (values) => {
    let result: T | undefined;
    for (const value of values) result = result === undefined ? parse(value) : fold(result, parse(value));
    return { report: show(result!) };
  };
}

const AGGREGATORS = new Map<string, Aggregator>([
  ["LongValueSum", folding(parseLong, (a, b) => BigInt.asIntN(64, a + b))],
  ["LongValueMax", folding(parseLong, (a, b) => (a > b ? a : b))],
  ["LongValueMin", folding(parseLong, (a, b) => (a < b ? a : b))],
  ["StringValueMax", folding(String, (a, b) => (a > b ? a : b))],
  ["StringValueMin", folding(String, (a, b) => (a < b ? a : b))],
  ["DoubleValueSum", folding(parseDouble, (a, b) => a + b, javaDouble)],
  ["UniqValueCount", countDistinct],
  ["ValueHistogram", histogram],
]);

/** `-reducer aggregate`: a key such as `LongValueSum:word` names what to do with its values. */
export function aggregate(groups: KeyGroups, sink: RecordSink, stage: "combine" | "reduce"): void {
  function* values(): Iterable<string> {
    while (groups.nextValue()) yield groups.value.toString("utf8", groups.valueStart, groups.valueEnd);
  }
  while (groups.nextKey()) {
    const { key, keyStart, keyEnd } = groups;
    const text = key.toString("utf8", keyStart, keyEnd);
    const type = text.slice(0, Math.max(text.indexOf(":"), 0));
    const aggregator = [...AGGREGATORS].find(([name]) => name.toLowerCase() === type.toLowerCase())?.[1];
    if (aggregator === undefined)
      throw refuse(text, `a key that starts with one of ${[...AGGREGATORS.keys()].join(":, ")}:`);
    const { report, partial = [report] } = aggregator(values());
    for (const result of stage === "combine" ? partial : [report]) {
      const value = Buffer.from(result);
      sink.write(key, keyStart + (stage === "combine" ? 0 : type.length + 1), keyEnd, value, 0, value.length);
    }
  }
}

function countDistinct(values: Iterable<string>): Aggregate {
  const distinct = new Set(values);
  return { report: String(distinct.size), partial: [...distinct].sort(compareNames) };
}

/** How many distinct values, then the least, median, greatest and mean of their counts, and the deviation. */
function histogram(values: Iterable<string>): Aggregate {
  const seen = new Map<string, number>();
  for (const value of values) {
    const tab = value.lastIndexOf("\t");
    const item = tab < 0 ? value : value.slice(0, tab);
    seen.set(item, (seen.get(item) ?? 0) + (tab < 0 ? 1 : Number(parseLong(value.slice(tab + 1)))));
  }
  const counts = [...seen.values()].sort((a, b) => a - b);
  const mean = counts.reduce((sum, count) => sum + count, 0) / counts.length;
  const deviation = Math.sqrt(counts.reduce((sum, count) => sum + (count - mean) ** 2, 0) / counts.length);
  const figures = [counts.length, counts[0], counts[counts.length >> 1], counts.at(-1)];
  return {
    report: [...figures, javaDouble(mean), javaDouble(deviation)].join("\t"),
    partial: Array.from(seen, ([item, count]) => `${item}\t${count}`),
  };
}

function parseLong(text: string): bigint {
  if (!/^[+-]?\d+$/.test(text) || BigInt.asIntN(64, BigInt(text)) !== BigInt(text))
    throw refuse(text, "a 64-bit integer");
  return BigInt(text);
}

function parseDouble(text: string): number {
  if (text.trim() === "" || Number.isNaN(Number(text))) throw refuse(text, "a number");
  return Number(text);
}

function refuse(text: string, wanted: string): SplitwrightError {
  return new SplitwrightError("BAD_RECORD", `aggregate got "${text.slice(0, 80)}" from the mapper.`, {
    cure: `Print ${wanted}.`,
  });
}
