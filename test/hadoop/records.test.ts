import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { findMarkers } from "../../src/compression/bzip2-bits.js";
import {
  bytes,
  BZIP2_PIECES,
  compressed,
  cutsEvery,
  fixture,
  keyedRecords,
  numberedLines,
  rangesBetween,
  recordsOf,
  type Reading,
} from "../records/support.js";
import { Oracle } from "./support/oracle.js";

const oracle = new Oracle();
const directory = mkdtempSync(join(tmpdir(), "records-"));

afterAll(async () => {
  await oracle.close();
  rmSync(directory, { recursive: true });
});

type Ranges = ReturnType<typeof rangesBetween>;

function hadoopReads(data: Buffer, ranges: Ranges, reading: Reading = {}, newApi = false) {
  const path = join(directory, reading.name ?? "f");
  writeFileSync(path, data);
  const settings = {
    "textinputformat.record.delimiter": reading.delimiter,
    "mapreduce.input.linerecordreader.line.maxlength": reading.maxLineLength,
  };
  return oracle.ask<[number, string][][]>("ReadRecords", { path, ranges, settings, newApi });
}

async function expectSameAsHadoop(data: Buffer, ranges: Ranges, reading: Reading, newApi = false) {
  const hadoop = await hadoopReads(data, ranges, reading, newApi);
  for (const [index, range] of ranges.entries()) {
    const ours = await keyedRecords(data, range, reading);
    const place = JSON.stringify(range);
    expect([ours.length, ours[0], ours.at(-1)], place).toEqual([
      hadoop[index].length,
      hadoop[index][0],
      hadoop[index].at(-1),
    ]);
    expect(JSON.stringify(ours) === JSON.stringify(hadoop[index]), place).toBe(true);
  }
}

const everySplit = (length: number) =>
  Array.from({ length }, (_, size) => rangesBetween(cutsEvery(size + 1, length), length)).flat();

const texts = fc
  .array(fc.constantFrom(...BZIP2_PIECES), { minLength: 1, maxLength: 12, size: "max" })
  .map((parts) => parts.map(({ text }) => text).join(""))
  .filter((text) => text !== "\xef\xbb\xbf");
const delimiters = fc.constantFrom(undefined, undefined, "+", "+=", "+a", "+a=", "\r\n");

test.each([false, true])("each split has Hadoop's records and keys (new API: %s)", async (newApi) => {
  const property = fc.asyncProperty(texts, delimiters, (text, delimiter) =>
    expectSameAsHadoop(bytes(text), everySplit(text.length), { delimiter }, newApi),
  );
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("the same long lines are skipped", async () => {
  const property = fc.asyncProperty(texts, fc.integer({ min: 4, max: 8 }), (text, maxLineLength) =>
    expectSameAsHadoop(bytes(`a\n${text}`), rangesBetween([], text.length + 2), { maxLineLength }),
  );
  await fc.assert(property, { seed: 2, numRuns: 60 });
});

test.each([
  ["xy+z+=uv+=w", "+="],
  ["a\r\nb\r\nc", undefined],
])("%j with the delimiter %j is read as Hadoop reads it", (text, delimiter) =>
  expectSameAsHadoop(bytes(text), everySplit(text.length), { delimiter }),
);

test("Hadoop doubles a record on a delimiter that overlaps itself", async () => {
  const splits = await hadoopReads(bytes("ab+++cd++e"), rangesBetween([3], 10), { delimiter: "++" });
  expect(splits.flat().map(([, text]) => text)).toEqual(["ab", "+cd", "cd", "e"]);
});

test("Hadoop can miss a delimiter whose first byte recurs in it, when a split ends there", async () => {
  const read = async (cuts: number[]) =>
    (await hadoopReads(bytes("xxxyz"), rangesBetween(cuts, 5), { delimiter: "xxy" }))
      .flat()
      .map(([, text]) => text);
  expect(await read([])).toEqual(["x", "z"]);
  expect(await read([2])).toEqual(["xxxyz"]);
});

test("Hadoop makes a record of the tail of a skipped line, when a split ends in it", async () => {
  const [records] = await hadoopReads(bytes("a\nbbab\ncd\n"), [{ start: 0, length: 6 }], {
    maxLineLength: 4,
  });
  expect(records.map(([, text]) => text)).toEqual(["a", ""]);
});

test("Hadoop gives an empty split at the start of a file the first record", async () => {
  expect(await hadoopReads(bytes("\na"), [{ start: 0, length: 0 }])).toEqual([[[0, ""]]]);
});

test.each([undefined, "0\nl"])(
  "bzip2 cut near each marker has Hadoop's records (delimiter %j)",
  async (delimiter) => {
    const data = fixture("numbered.bz2");
    const offsets = findMarkers(data, data.length, 0).map(({ bit }) => bit >> 3);
    for (const shift of [-3, -1, 0, 1, 2, 6, 7]) {
      const ranges = rangesBetween(
        offsets.map((offset) => offset + shift),
        data.length,
      );
      await expectSameAsHadoop(data, ranges, { name: "f.bz2", delimiter }, shift % 2 === 0);
    }
  },
);

test("bzip2 whose blocks end in and around line endings has Hadoop's records", async () => {
  const streams = fc.array(fc.constantFrom(...BZIP2_PIECES.filter(({ text }) => /^[^\xef]/.test(text))), {
    minLength: 1,
    maxLength: 6,
  });
  const property = fc.asyncProperty(
    streams,
    fc.integer({ min: 5, max: 90 }),
    delimiters,
    (parts, size, delimiter) => {
      const data = Buffer.concat(parts.map(({ stream }) => stream));
      return expectSameAsHadoop(data, rangesBetween(cutsEvery(size, data.length), data.length), {
        name: "f.bz2",
        delimiter,
      });
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 150 });
});

// Hadoop's zstd codec needs its native library, so the zstd command's output stands in for it in test/records.
test.each(["gz", "deflate", "bz2", "snappy", "lz4"])(
  "what Hadoop writes as .%s is read back",
  async (suffix) => {
    const [source, target] = ["plain", `packed.${suffix}`].map((name) => join(directory, name));
    for (const lines of [[], ["a"], numberedLines(60_000)]) {
      writeFileSync(source, lines.join("\n"));
      for (const writeSize of [1000, 1 << 20]) {
        await oracle.ask("Compress", { source, target, writeSize });
        expect((await recordsOf(readFileSync(target), { name: `f.${suffix}` })).join()).toBe(lines.join());
      }
    }
  },
);

const CODECS = Object.entries({
  gzip: "f.gz",
  deflate: "f.deflate",
  bzip2: "f.bz2",
  snappy: "f.snappy",
  lz4: "f.lz4",
});

async function hadoopLines(data: Buffer, name: string) {
  return (await hadoopReads(data, rangesBetween([], data.length), { name }))[0].map(([, text]) => text);
}

test.each(CODECS)("Hadoop reads what we write as %s", async (codec, name) => {
  for (const lines of [[], ["a"], numberedLines(60_000)]) {
    const read = await hadoopLines(await compressed(codec, bytes(lines.join("\n"))), name);
    expect(read.join() === lines.join()).toBe(true);
  }
});

test.each(CODECS)(
  "an odd %s file gives Hadoop's records, or we say that it does not",
  async (codec, name) => {
    const [some, none] = [await compressed(codec, bytes("a\nb\n")), await compressed(codec, bytes(""))];
    const endings = ["\0\0\0\0", "\0".repeat(512), "\n"].map(bytes);
    // After Snappy or LZ4 data these look like a block that was cut short, which is an error here.
    if (!/snappy|lz4/.test(codec)) endings.push(bytes("\0"), bytes("x".repeat(20)));
    const files = [[], [none], [some, some], [some, none, some], [none, some], [some, none]];
    for (const parts of [...files, ...endings.map((ending) => [some, ending])]) {
      const data = Buffer.concat(parts);
      const warnings: string[] = [];
      const ours = await recordsOf(data, { name, warnings }).catch(() => undefined);
      const hadoop = await hadoopLines(data, name).catch(() => undefined);
      const place = data.subarray(0, 80).toString("hex");
      if (warnings.includes("HADOOP_CANNOT_READ")) expect.soft(hadoop, place).toBeUndefined();
      else if (warnings.includes("HADOOP_LOSES_RECORDS"))
        expect.soft(hadoop?.length, place).toBeLessThan(ours!.length);
      else expect.soft(ours, place).toEqual(hadoop);
    }
  },
);

test.each(["snappy", "lz4"])("Hadoop takes a cut in a %s file for its end, and we do not", async (codec) => {
  const some = await compressed(codec, bytes("a\nb\n"));
  const data = Buffer.concat([some, some.subarray(0, -1)]);
  expect(await hadoopLines(data, `f.${codec}`)).toEqual(["a", "b"]);
  await expect(recordsOf(data, { name: `f.${codec}` })).rejects.toThrow("cut short");
});

test("Hadoop finds no records in a frame of the lz4 command, and reports no error", async () => {
  const data = fixture("frame.lz4");
  expect(await hadoopReads(data, rangesBetween([], data.length), { name: "f.lz4" })).toEqual([[]]);
});
