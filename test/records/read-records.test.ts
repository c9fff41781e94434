import { appendFileSync, mkdtempSync, renameSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { Path } from "../../src/core/fs/path.js";
import { Stores } from "../../src/fs/stores.js";
import { LineSplitter } from "../../src/records/line-splitter.js";
import { batchesByContent, recordFormat } from "../../src/records/read-records.js";
import {
  bytes,
  BZIP2_PIECES,
  cutsEvery,
  keyedRecords,
  onePass,
  recordsBySplit,
  storeOf,
  type Reading,
} from "./support.js";

async function expectAtEverySplitSize(data: Buffer, reading: Reading, expected: string[]) {
  for (let size = 1; size <= data.length; size++) {
    const splits = await recordsBySplit(data, cutsEvery(size, data.length), reading);
    expect(splits.flat(), `splits of ${size}`).toEqual(expected);
  }
}

const pieces = (maxLength: number) => fc.array(fc.constantFrom(...BZIP2_PIECES), { maxLength, size: "max" });
const delimiters = fc.constantFrom(
  undefined,
  undefined,
  "+",
  "++",
  "+++",
  "+=",
  "+a+",
  "a+a+",
  "++a",
  "\r\n",
  "\n\n",
);
const readings = fc.record({
  delimiter: delimiters,
  chunkSize: fc.constantFrom(1, 2, 3, 7, 1000),
  maxLineLength: fc.constantFrom(undefined, undefined, 1, 3, 6),
});

describe("every record is read exactly once, at every split size", () => {
  test("in plain text", async () => {
    const property = fc.asyncProperty(pieces(20), readings, async (parts, reading) => {
      const text = parts.map((part) => part.text).join("");
      await expectAtEverySplitSize(bytes(text), reading, onePass(text, reading));
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("in text that is mostly delimiters", async () => {
    const texts = fc.string({ unit: fc.constantFrom("+", "+", "+", "a"), maxLength: 24, size: "max" });
    const property = fc.asyncProperty(texts, readings, (text, reading) =>
      expectAtEverySplitSize(bytes(text), reading, onePass(text, reading)),
    );
    await fc.assert(property, { seed: 2, numRuns: 200 });
  });

  test("in bzip2", async () => {
    const property = fc.asyncProperty(pieces(4), delimiters, async (parts, delimiter) => {
      const data = Buffer.concat(parts.map((part) => part.stream));
      const expected = onePass(parts.map((part) => part.text).join(""), { delimiter });
      await expectAtEverySplitSize(data, { name: "f.bz2", delimiter }, expected);
    });
    await fc.assert(property, { seed: 3, numRuns: 12 });
  });

  test("in bzip2 of many blocks, cut anywhere", async () => {
    const cutLists = fc.uniqueArray(fc.integer({ min: 1, max: 600 }), { maxLength: 12 });
    const property = fc.asyncProperty(pieces(16), readings, cutLists, async (parts, reading, anywhere) => {
      const data = Buffer.concat(parts.map((part) => part.stream));
      const cuts = anywhere.filter((cut) => cut < data.length).sort((a, b) => a - b);
      const splits = await recordsBySplit(data, cuts, { ...reading, chunkSize: 50, name: "f.bz2" });
      expect(splits.flat()).toEqual(onePass(parts.map((part) => part.text).join(""), reading));
    });
    await fc.assert(property, { seed: 4, numRuns: 200 });
  });

  test.each([
    ["xy+z+=uv+=w", "+=", ["xy+z", "uv", "w"]],
    ["xxxyz", "xxy", ["x", "z"]],
    ["ab+++cd++e", "++", ["ab", "+cd", "e"]],
    ["a\r\nb\r\nc", undefined, ["a", "b", "c"]],
  ])("in %j with the delimiter %j", async (text, delimiter, expected) => {
    for (const chunkSize of [1, 2, 3, 4, 64]) {
      await expectAtEverySplitSize(bytes(text), { delimiter, chunkSize }, expected);
    }
  });

  test("in a run of delimiters longer than one look back", async () => {
    const text = `a${"+".repeat(200_001)}b`;
    const splits = await recordsBySplit(bytes(text), [70_000, 199_001], { delimiter: "++" });
    expect(splits.flat().join()).toBe(onePass(text, { delimiter: "++" }).join());
  });
});

test("a line that begins on a boundary belongs to the earlier split", async () => {
  expect(await recordsBySplit(bytes("ab\ncd\nef\n"), [3])).toEqual([["ab", "cd"], ["ef"]]);
  expect(await recordsBySplit(bytes("ab\ncd\nef\n"), [2])).toEqual([["ab"], ["cd", "ef"]]);
});

test("an empty split owns nothing, even at the start", async () => {
  expect(await recordsBySplit(bytes("\na\n"), [0])).toEqual([[], ["", "a"]]);
});

test("a file of one byte is read through the empty split that NLineInputFormat gives it", async () => {
  expect(await keyedRecords(bytes("a"), { length: 0 })).toEqual([[0, "a"]]);
});

test("a BOM is dropped only at the start and counts in offsets; other bytes pass unharmed", async () => {
  expect(await keyedRecords(bytes("\xef\xbb\xbfa\xff\n\xef\xbb\xbfb\0"), {})).toEqual([
    [0, "a\xff"],
    [6, "\xef\xbb\xbfb\0"],
  ]);
});

test("a record longer than any request is read whole", async () => {
  const long = "x".repeat(3_000_000);
  expect(await recordsBySplit(bytes(`a\n${long}\nb`), [5, 10])).toEqual([["a", long], [], ["b"]]);
});

test("a record that will be skipped is not held in memory", () => {
  const splitter = new LineSplitter({ name: "f", maxLineLength: 100 });
  for (let chunk = 0; chunk < 50; chunk++) {
    expect(splitter.push(Buffer.alloc(1000, "x")).data.length).toBeLessThan(2000);
  }
  expect(splitter.push(bytes("\nshort\n")).offsets[0]).toBe(50_001);
  expect(splitter.skipped).toBe(1);
});

test("the format comes from the configuration, and skipped records are reported", async () => {
  const conf = new Configuration();
  conf.set("textinputformat.record.delimiter", "é");
  conf.set("mapreduce.input.linerecordreader.line.maxlength", "5");
  const data = Buffer.from("aébbbéc");
  const warnings: string[] = [];
  let records = 0;
  const range = { path: "file:/f", start: 0, length: data.length };
  const onWarning = ({ message }) => warnings.push(message);
  for await (const { count } of batchesByContent(storeOf(data), range, recordFormat(conf), { onWarning }))
    records += count;
  expect(records).toBe(2);
  expect(warnings).toEqual([expect.stringContaining("skipped 1 record of file:/f")]);
});

test("a split inside one giant record stops reading near its own end", async () => {
  let read = 0;
  const range = { path: "file:/f", start: 10, length: 10 };
  const batches = batchesByContent(
    storeOf(Buffer.alloc(1 << 22)),
    range,
    { codecs: [] },
    { onBytesRead: (n) => (read += n) },
  );
  expect((await batches.next()).done).toBe(true);
  expect(read).toBeLessThan(1 << 17);
});

test("a split inside an unsplittable file is refused", async () => {
  await expect(keyedRecords(bytes("abcd"), { start: 2, length: 2 }, { name: "f.gz" })).rejects.toMatchObject({
    code: "UNSPLITTABLE_INPUT",
  });
});

describe("a file that changes after planning is an error that names it", () => {
  test.each([
    ["renamed", (file: string) => renameSync(file, `${file}2`), "it is gone"],
    ["cut", (file: string) => truncateSync(file, 5), "it has 5 bytes, not 6"],
    ["extended", (file: string) => appendFileSync(file, "d\n"), "it has 8 bytes, not 6"],
  ])("%s", async (_, change, cause) => {
    const directory = mkdtempSync(join(tmpdir(), "records-"));
    onTestFinished(() => rmSync(directory, { recursive: true }));
    const file = join(directory, "f");
    writeFileSync(file, "a\nb\nc\n");
    change(file);
    const path = `file:${file}`;
    const local = await new Stores(new Configuration()).of(new Path(path));
    await expect(
      batchesByContent(local, { path, start: 0, length: 3, fileLength: 6 }, { codecs: [] }, {}).next(),
    ).rejects.toThrow(`${path} changed after it was planned: ${cause}`);
  });

  test("cut while it is read", async () => {
    const store = { ...storeOf(bytes("abc")), status: storeOf(bytes("abcdef")).status };
    await expect(
      batchesByContent(store, { path: "file:/f", start: 0, length: 6 }, { codecs: [] }, {}).next(),
    ).rejects.toThrow("it ends at byte 3");
  });
});
