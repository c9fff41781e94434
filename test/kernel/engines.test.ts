import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { markSuffixes, suffixIndex } from "../../src/core/inventory/name-scans.js";
import { Path } from "../../src/core/fs/path.js";
import { emptyStretch } from "../../src/core/kernel/columns.js";
import { COLUMN_NAMES } from "../../src/core/kernel/schema.js";
import { Workspace } from "../../src/core/kernel/workspace.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { decodeSplitFiles } from "../../src/plan/read-split-files.js";
import { confWith, encoded, inventoryOf, layouts, MAX_SIZE } from "../support/layouts.js";

const ENGINES = ["wasm", "ts"];
const seeded = { seed: 20, numRuns: 200 };
const decoded = ({ split, meta }) =>
  [...decodeSplitFiles(split, meta, new Path("/"))].map((stored) => stored.split);
const uncached = (plan) => [...plan].map((split) => ({ ...split, cachedHosts: [] }));

function expectExactCover(plan, inventory) {
  const reached = new Map();
  for (const { path, start, length } of [...plan].sort((a, b) => a.start - b.start)) {
    if (start !== (reached.get(path) ?? 0)) throw new Error(`${path} has a gap or an overlap at ${start}`);
    reached.set(path, start + length);
  }
  const lengths = Array.from({ length: inventory.fileCount }, (_, file) => [
    inventory.path(file),
    inventory.length(file),
  ]);
  expect(reached).toEqual(new Map(lengths));
}

test("the engines write the same bytes, which hold the splits that iterating gives", () =>
  fc.assert(
    fc.asyncProperty(layouts, async ({ files, planner, settings }) => {
      const options = { inventory: inventoryOf(files), planner, conf: confWith(settings) };
      const wasm = await planSplits({ ...options, engine: "wasm" });
      const ts = await planSplits({ ...options, engine: "ts" });
      expect(encoded(ts).split.equals(encoded(wasm).split)).toBe(true);
      expect(encoded(ts).meta.equals(encoded(wasm).meta)).toBe(true);
      expect(decoded(encoded(wasm))).toEqual(uncached(ts));
      expect([...wasm]).toHaveLength(wasm.count);
      expectExactCover(wasm, options.inventory);
    }),
    seeded,
  ));

test.each(ENGINES)("%s cuts as a split-by-split slop loop does", (engine) =>
  fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 1, max: 2 ** 46 }),
      fc.nat(40),
      fc.integer({ min: -2, max: 2 }),
      fc.constantFrom(0, 0.1, 0.5),
      async (size, times, nudge, fraction) => {
        const length = Math.max(1, size * times + Math.floor(size * fraction) + nudge);
        const expected = [];
        let remaining = length;
        for (; remaining / size > 1.1; remaining -= size) expected.push(size);
        const plan = await planSplits({
          inventory: inventoryOf([{ path: "/f", length, blockSize: size }]),
          engine,
        });
        expect([...plan].sort((a, b) => a.start - b.start).map((split) => split.length)).toEqual([
          ...expected,
          remaining,
        ]);
      },
    ),
    seeded,
  ),
);

test.each(ENGINES)("%s sorts stably, largest first, on keys of any width", (engine) => {
  const keys = fc
    .constantFrom(3, 5000, 2 ** 32, 2 ** 53 - 1)
    .chain((max) => fc.array(fc.integer({ min: 0, max }), { maxLength: 200, size: "max" }));
  const space = new Workspace(inventoryOf([], engine).stretches()[0]);
  fc.assert(
    fc.property(keys, fc.constantFrom(1, 2 ** 20), (values, step) => {
      const rounded = values.map((value) => value - (value % step));
      const order = space.sortDescending(space.doublesOf(rounded));
      expect([...order.view()]).toEqual([...rounded.keys()].sort((a, b) => rounded[b] - rounded[a]));
    }),
    seeded,
  );
});

test.each(ENGINES)(
  "%s matches codec suffixes in any case, but not a name that is only the suffix",
  (engine) => {
    const paths = ["/a.gz", "/a.Gz", "/a.tgz", "/a.gz/b", "/.gz", "z", "/a.zst", "/a.zstd"];
    const inventory = inventoryOf(
      paths.map((path) => ({ path, blockSize: 1 })),
      engine,
    );
    expect([...markSuffixes(inventory, [".gz", ".zst"])]).toEqual([1, 1, 0, 0, 0, 0, 1, 0]);
  },
);

test("plans stay whole while memory grows under them and other plans come and go", () =>
  fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 3000, max: 6000 }),
      fc.integer({ min: 20, max: 90 }),
      async (count, maxSize) => {
        const inventory = inventoryOf(
          Array.from({ length: count }, (_, file) => ({
            path: `/data/part-${file}`,
            blockSize: 100,
            blocks: [100, 1 + ((file * 37) % 100)].map((length, block) => ({
              length,
              hosts: [`h${(file + block) % 50}`],
            })),
          })),
        );
        const conf = confWith({ [MAX_SIZE]: maxSize });
        const first = await planSplits({ inventory, conf });
        const expected = encoded(await planSplits({ inventory, conf, engine: "ts" }));
        const { arena } = inventory.stretches()[0].columns;
        const { memory } = arena;
        const before = memory.buffer.byteLength;
        const chunks = [];
        for (const { split } of first.encode()) {
          chunks.push(Buffer.from(split));
          arena.column(Uint32Array, chunks.length * 2 ** 20);
          await planSplits({ inventory, planner: "mapred" });
        }
        expect(chunks.length).toBeGreaterThan(2);
        expect(memory.buffer.byteLength).toBeGreaterThan(before);
        expect(Buffer.concat(chunks).equals(expected.split)).toBe(true);
        expectExactCover(first, inventory);
      },
    ),
    { seed: 7, numRuns: 3 },
  ));

test.each(ENGINES)("%s encodes a path and a host list that are larger than its buffers", async (engine) => {
  const hosts = Array.from({ length: 3000 }, (_, host) => `${host}`.padEnd(200, "h"));
  const inventory = inventoryOf([
    { path: `/${"p".repeat(600_000)}`, blockSize: 5, blocks: [{ length: 9, hosts }] },
  ]);
  const plan = await planSplits({
    inventory,
    engine,
    conf: confWith({ "mapreduce.job.max.split.locations": 3000 }),
  });
  expect(decoded(encoded(plan))).toEqual([...plan]);
  expect([...plan].map((split) => split.hosts.length)).toEqual([3000, 3000]);
});

test.each(ENGINES)(
  "%s encodes in many batches, though the first runs are far larger than most",
  async (engine) => {
    const files = Array.from({ length: 30_000 }, (_, file) => {
      const length = 1 + ((file * 7919) % 30_011);
      return {
        path: `/${file}`.padEnd(file === 5 ? 3 * 2 ** 20 : length > 29_000 ? 2000 : 10, "p"),
        blockSize: 20_000,
        blocks: [{ length, hosts: [`h${file % 50}`, `g${file % 7}`] }],
      };
    });
    const plan = await planSplits({ inventory: inventoryOf(files), engine });
    const stored = decoded(encoded(plan));
    expect(stored.length).toBe(plan.count);
    expect([...plan].findIndex((split, at) => !isDeepStrictEqual(split, stored[at]))).toBe(-1);
  },
);

test("the kernel works on columns that lie past 2 GiB", async () => {
  const files = [
    { path: "/a", blockSize: 4, blocks: [6, 7].map((length) => ({ length, hosts: [`/r/h${length}`] })) },
  ];
  const inventory = inventoryOf(files);
  const { columns } = inventory.stretches()[0];
  // Never touched, so the space costs no memory.
  columns.arena.column(Uint8Array, 2 ** 31);
  for (const name of COLUMN_NAMES) columns[name].reserve(2 ** 16);
  expect(Math.min(...COLUMN_NAMES.map((name) => columns[name].address))).toBeGreaterThan(2 ** 31);
  const plan = await planSplits({ inventory, planner: "mapred" });
  expect(encoded(plan)).toEqual(
    encoded(await planSplits({ inventory: inventoryOf(files), planner: "mapred" })),
  );
});

test("a name gets its own suffix, however much of its ending it shares with the name before", () => {
  const suffixes = [".gz", ".parquet", ".parquet.gz", "aaaaaaaaaaaaaaaaa.gz"];
  const parts = fc.constantFrom("a", "aaaaaaaa", ".gz", ".GZ", ".parquet", "parquet");
  const names = fc.array(parts, { minLength: 1, maxLength: 5 }).map((chosen) => chosen.join(""));
  const longest = (name) =>
    1 +
    suffixes.findLastIndex((suffix) => name.length > suffix.length && name.toLowerCase().endsWith(suffix));
  fc.assert(
    fc.property(fc.array(names, { minLength: 20, maxLength: 60 }), (listed) => {
      const ordered = listed.sort((a, b) =>
        [...a]
          .reverse()
          .join()
          .localeCompare([...b].reverse().join()),
      );
      const inventory = inventoryOf(ordered.map((name) => ({ path: `/d.parquet/${name}`, blockSize: 1 })));
      expect([...suffixIndex(inventory, suffixes)]).toEqual(ordered.map(longest));
    }),
    seeded,
  );
});

test.each(ENGINES)("%s sorts keys that rise only where one slice ends", (engine) => {
  const space = new Workspace(emptyStretch(engine));
  const keys = Float64Array.from({ length: 2 ** 15 }, (_, row) => (row < 2 ** 14 ? 1 : 2));
  const order = space.sortDescending(space.doublesOf(keys)).view();
  expect([order[0], order[2 ** 14], order.at(-1)]).toEqual([2 ** 14, 0, 2 ** 14 - 1]);
});

test.each(ENGINES)("%s finds one unsound value wherever it stands in a column", (engine) => {
  const { columns, kernel } = new Workspace(emptyStretch(engine));
  for (let length = 1; length < 20; length++) {
    for (let place = -1; place < length; place++) {
      const column = (type, usual, odd) =>
        columns.arena.columnOf(
          type,
          Array.from({ length }, (_, at) => (at === place ? odd : usual)),
        );
      const isSound = Number(place < 0);
      for (const odd of [-0, -1, 0.5, NaN, Infinity, 2 ** 53])
        expect(kernel.areSizes(column(Float64Array, 2 ** 53 - 1, odd), length)).toBe(isSound);
      expect(kernel.areBelow(column(Uint16Array, 39_999, 40_000), length, 2, 40_000)).toBe(isSound);
      expect(kernel.areBelow(column(Uint32Array, 7, 2 ** 31), length, 4, 8)).toBe(isSound);
      expect(kernel.neverFall(column(Uint32Array, 2 ** 31, 1), length)).toBe(Number(place < 1));
    }
  }
});

test.each(ENGINES)("%s matches a configured suffix as Hadoop does, whatever its letters", async (engine) => {
  const planned = async (suffix, planner) => {
    const warnings = [];
    const plan = await planSplits({
      inventory: inventoryOf(
        [
          { path: `/d/a${suffix}`, length: 1000, blockSize: 100 },
          { path: "/d/b.gz", length: 1000, blockSize: 100 },
        ],
        engine,
      ),
      planner,
      settings: {
        "io.compression.codecs": "org.apache.hadoop.io.compress.PassthroughCodec",
        "io.compress.passthrough.extension": suffix,
      },
      onWarning: ({ code }) => warnings.push(code),
    });
    return { count: plan.count, warnings };
  };
  expect((await planned(".ré", "file")).count).toBe(2);
  expect((await planned(".RAW", "file")).count).toBe(11);
  expect((await planned(".RAW", "spark")).warnings).not.toContain("SUFFIX_NOT_LOWER_CASE");
});
