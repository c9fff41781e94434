import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { hashBytes, partitionOfHash } from "../../src/support/bytes.js";
import { bufferedOutput } from "../../src/task/sort/map-output.js";
import { mergeSpills } from "../../src/task/sort/merge-spills.js";
import type { KeyGroups } from "../../src/task/sort/record-groups.js";
import { BY_HASH, SortBuffer } from "../../src/task/sort/sort-buffer.js";
import { SpillWriter } from "../../src/task/sort/spill-file.js";
import { scratch } from "../support/cli.js";

type Pair = [key: string, value: string];

const bytesOf = (text: string) => Buffer.from(text, "latin1");
const hashed = (key: string, partitions: number) =>
  partitionOfHash(hashBytes(bytesOf(key), 0, key.length), partitions);

function groupsOf(groups: KeyGroups, valuesWanted = Infinity) {
  const found: [string, string[]][] = [];
  while (groups.nextKey()) {
    const values: string[] = [];
    while (values.length < valuesWanted && groups.nextValue()) {
      values.push(groups.value.toString("latin1", groups.valueStart, groups.valueEnd));
    }
    found.push([groups.key.toString("latin1", groups.keyStart, groups.keyEnd), values]);
  }
  return found;
}

function expectedGroups(pairs: Pair[], valuesWanted = Infinity) {
  const byKey = new Map<string, string[]>();
  for (const [key, value] of pairs) {
    if (!byKey.has(key)) byKey.set(key, []);
    byKey.get(key).push(value);
  }
  return [...byKey]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, values]) => [key, values.slice(0, valuesWanted)]);
}

function shuffle(pairs: Pair[], { capacity = 4096, partitions = 1, factor = 200, valuesWanted = Infinity }) {
  const directory = scratch();
  const buffer = new SortBuffer(capacity, partitions);
  const spills: string[] = [];
  const output = bufferedOutput(buffer, () => {
    const writer = new SpillWriter(spills[spills.push(join(directory, `${spills.length}`)) - 1], partitions);
    buffer.drain((partition, groups) => {
      writer.startPartition(partition);
      writer.writeGroups(groups);
    });
    writer.close();
  });
  for (const [key, value] of pairs) {
    const bytes = bytesOf(key + value);
    output.add(BY_HASH, bytes, 0, key.length, bytes, key.length, bytes.length);
  }
  output.close();
  const scratches = Array.from({ length: partitions }, () => scratch());
  const parts = scratches.map((own, partition) => {
    const merge = mergeSpills(spills, partition, partitions, { factor, scratch: own, onRecord() {} });
    const found = groupsOf(merge, valuesWanted);
    merge.close();
    return found;
  });
  return { parts, spills, scratches };
}

const tail = fc.string({
  unit: fc.constantFrom("\0", "\x01", "a", "b", "\x7f", "\x80", "\xff"),
  maxLength: 10,
});
const key = fc
  .tuple(fc.constantFrom("", "", "shared/", "\xff".repeat(8), "x".repeat(130)), tail)
  .map((parts) => parts.join(""));
const pairs = fc.array(fc.tuple(key, fc.constantFrom("", "1", "2", "v".repeat(200))), {
  maxLength: 600,
  size: "max",
});

describe("sort, spill and merge", () => {
  test("give each partition its keys in byte order, and each key its values in the order written", () => {
    const settings = fc.record({
      capacity: fc.constantFrom(2048, 16_384, 1 << 20),
      partitions: fc.integer({ min: 1, max: 3 }),
      factor: fc.constantFrom(2, 3, 200),
      valuesWanted: fc.constantFrom(0, 1, Infinity, Infinity),
    });
    fc.assert(
      fc.property(pairs, settings, (records, options) => {
        shuffle(records, options).parts.forEach((found, partition) => {
          const own = records.filter(([key]) => hashed(key, options.partitions) === partition);
          expect(found).toEqual(expectedGroups(own, options.valuesWanted));
        });
      }),
      { seed: 4, numRuns: 60 },
    );
  });

  test("keep the order of a key's values while the table of recent keys is off, and after", () => {
    const records = Array.from({ length: 160_000 }, (_, n): Pair => [
      n % 1000 === 0 ? "hot" : `k${(n * 7919) % 160_001}`,
      `${n}`,
    ]);
    const { parts, spills } = shuffle(records, { capacity: 64 << 20 });
    expect(spills).toHaveLength(1);
    expect(JSON.stringify(parts[0]) === JSON.stringify(expectedGroups(records))).toBe(true);
  });

  test("carry a record that is larger than every buffer", () => {
    const records: Pair[] = [
      ["b", "1"],
      ["k".repeat(300_000), "v".repeat(500_000)],
      ["a", "2"],
      ["b", "3"],
    ];
    expect(shuffle(records, {}).parts[0]).toEqual(expectedGroups(records));
  });

  test("need no room for a repeated record", () => {
    const { parts, spills } = shuffle(new Array(50_000).fill(["word", "1"]), {});
    expect(spills).toHaveLength(1);
    expect(parts[0][0][1]).toHaveLength(50_000);
  });

  test("remove a merged file once it has been merged again", () => {
    const records = Array.from({ length: 3000 }, (_, n): Pair => [`${n}`, ""]);
    const { spills, scratches } = shuffle(records, { factor: 2 });
    expect(spills.length).toBeGreaterThan(16);
    expect(readdirSync(scratches[0]).length).toBeLessThanOrEqual(2);
  });

  test("skip unread values in the buffer, and keep one key apart in two partitions", () => {
    const buffer = new SortBuffer(4096, 3);
    for (const [partition, record] of [
      [2, "a1"],
      [0, "a2"],
      [2, "a3"],
      [2, "b4"],
    ] as const) {
      buffer.add(partition, bytesOf(record), 0, 1, bytesOf(record), 1, 2);
    }
    const seen: unknown[] = [];
    buffer.drain((partition, groups) => seen.push([partition, groupsOf(groups, 1)]));
    expect(seen).toEqual([
      [0, [["a", ["2"]]]],
      [
        2,
        [
          ["a", ["1"]],
          ["b", ["4"]],
        ],
      ],
    ]);
  });
});

test("keys hash as Hadoop's Text does", () => {
  const hash = (text: string) => hashBytes(Buffer.from(text), 0, Buffer.byteLength(text));
  expect(["", "a", "hello", "é", "hadoop"].map(hash)).toEqual([1, 128, 127791473, -1017, -337361050]);
  expect(hashed("hadoop", 7)).toBe(4);
});
