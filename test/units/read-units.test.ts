import { appendFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Key } from "../../src/core/config/keys.js";
import { Stores } from "../../src/fs/stores.js";
import { MemoryFileSystem } from "../../src/fs/memory/memory-file-system.js";
import { listInput, planSplits } from "../../src/plan/plan-splits.js";
import { partsOf } from "../../src/core/plan/split-plan.js";
import { decidingOffset, MAX_FOOTER_BYTES, UnknownLayout } from "../../src/core/units/file-units.js";
import { readFileUnits, readUnits } from "../../src/units/read-units.js";
import { UnitTable } from "../../src/core/units/unit-table.js";
import { confOf, many } from "../advice/support.js";
import { scratch, splitwright } from "../support/cli.js";
import { failure } from "../support/failure.js";
import { hollowParquet, RECORDED_ROWS, tableFixture } from "./table-files.js";

const FILES_AT_ONCE_KEY = "splitwright.rows.concurrency";

/** A file that arrives in chunks of an awkward size, and counts the bytes asked of it. */
function fileOf(data: Buffer) {
  const file = {
    length: data.length,
    bytesRead: 0,
    async *read(start: number, end: number) {
      for (; start < end; start += 997) yield file.bytes(start, Math.min(end, start + 997));
    },
    async bytes(start: number, end: number) {
      expect(start >= 0 && start <= end).toBe(true);
      file.bytesRead += end - start;
      return data.subarray(start, end);
    },
  };
  return file;
}

const faultOf = (data: Buffer) =>
  readFileUnits(fileOf(data)).then(
    () => "none",
    ({ format, fault, message }) => `${format} ${fault}: ${message}`,
  );

test.each(RECORDED_ROWS)(
  "$name has the rows that its own reader gave",
  async ({ name, format, splits, rows }) => {
    const table = new UnitTable(1);
    table.set(0, await readFileUnits(fileOf(tableFixture(name))));
    expect(table.formatOf(0)).toBe(format);
    expect(splits.map(([start, length]) => table.rowsIn(0, start, length))).toEqual(rows);
  },
);

test("only the tail of a Parquet file is read, and more only for a longer footer", async () => {
  const short = fileOf(hollowParquet([2 ** 20, 5], [2 ** 20, 7]));
  expect(await readFileUnits(short)).toMatchObject({ starts: [4, 4 + 2 ** 20], rows: [5, 7] });
  expect(short.bytesRead).toBe(64 * 1024);
  const long = fileOf(hollowParquet(...many(8000, (): [number, number] => [100, 1])));
  expect(await readFileUnits(long)).toMatchObject({ rows: { length: 8000 } });
  expect(long.bytesRead).toBe(long.length - 4 - 8000 * 100);
});

test.each(["ORC,1\nELF,2\n", "SEQ\t1\n", "PAR1 is a gene\n", "it ends in PAR1", "ORC\x01a\x01b\n", "x"])(
  "the text %j is no table file",
  async (text) => expect(await readFileUnits(fileOf(Buffer.from(text)))).toBeUndefined(),
);

describe("a layout that cannot be read", () => {
  test.each([
    ["four-groups.parquet", "parquet damaged: it has no footer"],
    ["zlib.orc", "orc damaged: it has no footer"],
    ["deflate.avro", "avro damaged: it is cut short"],
    ["plain.seq", "sequence damaged: it is cut short"],
    ["block.seq", "sequence damaged: it is cut short"],
  ])("%s, cut short", async (name, fault) => {
    expect(await faultOf(tableFixture(name).subarray(0, -40))).toContain(fault);
  });

  test("is encrypted, too large to decode, or places a row group past the end", async () => {
    expect(await faultOf(tableFixture("encrypted.parquet"))).toContain("parquet encrypted");
    const huge = hollowParquet([MAX_FOOTER_BYTES + 99, 1]);
    huge.writeUInt32LE(MAX_FOOTER_BYTES + 1, huge.length - 8);
    expect(await faultOf(huge)).toBe("parquet oversized: its footer has 32 MiB");
    const lacking = Buffer.concat([Buffer.from("PAR1"), hollowParquet([500, 1]).subarray(300)]);
    expect(await faultOf(lacking)).toBe("parquet damaged: row group 1 does not fit in the file");
  });

  test("whatever the damage, gives a named fault or units that lie in order inside the file", async () => {
    const outcomes = new Set<string>();
    // Footers lie at the end, and so places count from there.
    const edit = fc.tuple(
      fc.oneof(fc.nat(40), fc.nat(700), fc.nat()),
      fc.constantFrom(0, 1, 0x7f, 0x80, 0xff, 0x19),
      fc.nat(12),
    );
    const property = fc.asyncProperty(
      fc.constantFrom(...RECORDED_ROWS.map(({ name }) => tableFixture(name))),
      fc.array(edit, { minLength: 1, maxLength: 3 }),
      async (whole, edits) => {
        const data = Buffer.from(whole);
        for (const [back, byte, run] of edits) {
          const end = data.length - (back % data.length);
          if (run > 8) data[end - 1] ^= 1 << (back % 8);
          else data.fill(byte, Math.max(0, end - 1 - run), end);
        }
        const found = await readFileUnits(fileOf(data)).catch((error) => error);
        if (found instanceof Error) expect(found).toBeInstanceOf(UnknownLayout);
        outcomes.add(`${found?.format} ${found?.fault ?? "read"}`);
        for (let unit = 0, last = 0; unit < (found?.starts?.length ?? 0); unit++) {
          const offset = decidingOffset(found.format, found.starts[unit], found.lengths[unit]);
          expect(offset).toBeGreaterThanOrEqual(last);
          expect(found.starts[unit] + found.lengths[unit]).toBeLessThanOrEqual(data.length);
          expect(Number.isSafeInteger(found.rows[unit]) && found.rows[unit] >= 0).toBe(true);
          last = offset;
        }
      },
    );
    await fc.assert(property, { seed: 14, numRuns: 1500 * Number(process.env.FUZZ ?? 1) });
    for (const format of ["parquet", "orc", "avro", "sequence"]) {
      expect([...outcomes]).toEqual(expect.arrayContaining([`${format} damaged`, `${format} read`]));
    }
  });
});

test("table files are cut whatever their suffix: by content, which Spark looks at unasked", async () => {
  const table = hollowParquet([500, 1], [500, 1]);
  const paths = scratch({ "000000_0.gz": table, "a.parquet.gz": table, "text.gz": "x".repeat(1000) });
  const conf = confOf({ [Key.maxSize]: 600, "spark.sql.files.maxPartitionBytes": 600 });
  const cutFiles = async (options) =>
    [...(await planSplits({ conf, paths, ...options }))]
      .flatMap(partsOf)
      .flatMap(({ path, start }) => (start > 0 ? [basename(path)] : []))
      .sort();
  expect(await cutFiles({})).toEqual([]);
  expect(await cutFiles({ planner: "spark" })).toEqual(["000000_0.gz", "a.parquet.gz"]);
  for (const planner of ["file", "spark", "balanced"]) {
    expect(await cutFiles({ planner, rows: true })).toEqual(["000000_0.gz", "a.parquet.gz"]);
  }
});

test("a snapshot keeps the layouts and their faults, for any choice of its files", async () => {
  const cwd = scratch({
    "t/a/text": "line\n",
    "t/a/one": hollowParquet([900, 3]),
    "t/b/secret": tableFixture("encrypted.parquet"),
    "t/b/stripes": tableFixture("zlib.orc"),
    "t/b/two": hollowParquet([400, 5], [400, 7]),
  });
  const options = { conf: confOf({ [Key.maxSize]: 500 }), paths: join(cwd, "t/b") };
  const live = [...(await planSplits({ ...options, rows: true }))];
  expect(splitwright(["snapshot", "t", "--recursive", "--rows", "--out", "s"], { cwd }).stdout).toContain(
    "the layouts of 3 files kept",
  );
  rmSync(join(cwd, "t"), { recursive: true });
  const inventory = join(cwd, "s");
  for (const rows of [true, undefined]) {
    const plan = await planSplits({ ...options, inventory, rows });
    expect([...plan]).toEqual(live);
    expect(plan.units!.problems).toMatchObject([{ file: 0, fault: "encrypted" }]);
  }
  expect((await planSplits({ ...options, inventory, rows: false })).units).toBeUndefined();
});

describe("many files", () => {
  test("are read a bounded number at a time, with progress", async () => {
    const store = new MemoryFileSystem();
    for (let file = 0; file < 20; file++) store.addFile(`/t/${file}`, hollowParquet([9, file]));
    let [open, most] = [0, 0];
    const read = store.read.bind(store);
    store.read = async function* (...args) {
      most = Math.max(most, ++open);
      await new Promise(setImmediate);
      yield* read(...args);
      open--;
    };
    const progress = [];
    const options = { paths: "mem://test/t", fileSystems: [store], rows: true };
    const conf = confOf({ [FILES_AT_ONCE_KEY]: 3 });
    const plan = await planSplits({ ...options, conf, onProgress: (step) => progress.push(step) });
    expect([...plan].reduce((sum, { rows }) => sum + rows, 0)).toBe(190);
    expect(most).toBe(3);
    expect(progress).toContainEqual({ step: "reading rows", done: 20, total: 20, unit: "files" });
    await expect(planSplits({ ...options, conf: confOf({ [FILES_AT_ONCE_KEY]: 0 }) })).rejects.toMatchObject(
      failure("BAD_CONF_VALUE", FILES_AT_ONCE_KEY),
    );
  });

  test("that went or changed after the listing are named, and stop no other", async () => {
    const whole = hollowParquet([99, 5]);
    const root = scratch({ gone: whole, grown: whole.subarray(0, 50), kept: whole });
    const conf = confOf();
    const stores = new Stores(conf);
    const { inventory } = await listInput({ conf, paths: root }, stores);
    rmSync(join(root, "gone"));
    appendFileSync(join(root, "grown"), whole.subarray(50));
    const table = await readUnits(inventory, stores, { conf });
    expect(table.problems).toMatchObject([
      { file: 0, fault: "unreadable" },
      { file: 1, fault: "unreadable", reason: `it has ${whole.length} bytes now, and was listed with 50` },
    ]);
    expect(table.rowsIn(2, 0, whole.length)).toBe(5);
  });

  test("in one task have their rows added up, and text among them makes the sum unknown", async () => {
    const rowsOf = async (files) =>
      [...(await planSplits({ paths: scratch(files), planner: "balanced", rows: true }))].map(
        ({ rows }) => rows,
      );
    const tables = { a: tableFixture("zstd.orc"), b: tableFixture("deflate.avro"), empty: "" };
    expect(await rowsOf(tables)).toEqual([258]);
    expect(await rowsOf({ ...tables, c: "text\n" })).toEqual([null]);
  });
});
