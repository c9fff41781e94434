import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { readInventory } from "../../src/inventory/read-inventory.js";
import { scratch } from "../support/cli.js";
import { columnsOf, fixture, readListing } from "./support.js";

const LOG = "2026-01-01 10:00:00,123 WARN util.NativeCodeLoader: Unable to load native-hadoop library\n";
const ROW = '{"path":"/a","length":1}\n';

const HABITS: Record<string, (text: string) => string | Uint8Array> = {
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "a byte-order mark": (text) => `\ufeff${text}`,
  "blank lines": (text) => `\n${text.replaceAll("\n", "\n \n")}\n`,
  "no final newline": (text) => text.replace(/\n+$/, ""),
  "prompts and log lines": (text) =>
    `[etl@edge ~]$ hdfs "x"\n${LOG}26/01/01 10:00:00 INFO a: b\n${text.replace("\n", `\n${LOG}`)}etl@edge:~$ \n`,
  gzip: (text) => gzipSync(text),
  "gzip in two members": (text) => Buffer.concat([gzipSync(text.slice(0, 50)), gzipSync(text.slice(50))]),
};

describe.each([
  "../vectors/path-spelling/inventory.jsonl",
  "hdfs-2.7-fsck.txt",
  "hdfs-2.7-ls.txt",
  "hdfs-3.4/oiv.txt",
  "s3-ls.txt",
  "s3-inventory.csv",
])("%s", (name) => {
  test.each(Object.keys(HABITS))("is the same with %s", async (habit) => {
    const clean = await readListing(fixture(name));
    expect(clean.fileCount).toBeGreaterThan(2);
    expect(columnsOf(await readListing(HABITS[habit](fixture(name))))).toEqual(columnsOf(clean));
  });
});

test("a title above the data is skipped with a note", async () => {
  const { notes } = await readListing(`Logs of March\n${fixture("hdfs-2.7-ls.txt")}`);
  expect(notes[0].message).toMatch(/skipped text above the data of listing, from line 1: 'Logs of March'/);
});

test.each([
  ["", /listing is empty/],
  ["a,b\n\x1b[2J", /not a listing that splitwright knows.*line 1 is 'a,b'.*JSON Lines/],
  [Buffer.from(`\ufeff${ROW}`, "utf16le"), /is UTF-16 text. Convert it/],
  [Buffer.from(`${ROW}{"path":"/é","length":1}`, "latin1"), /line 2: .* is not UTF-8/],
  [ROW.repeat(2).replaceAll("\n", "\r"), /carriage returns alone/],
  ["HDFSIMG1", /hdfs oiv -p Delimited/],
  [`[${ROW.trim()}]`, /jq -c '.\[\]'/],
  [gzipSync(ROW.repeat(9)).subarray(0, -4), /gzip file that is damaged or cut short/],
  [gzipSync(ROW.repeat(99_999)).subarray(0, -4), /gzip file that is damaged or cut short/],
])("unreadable file %# is refused with its cause", async (data, message) => {
  await expect(readListing(data)).rejects.toThrow(message);
});

test("a line past the limit is refused before more of it is read", async () => {
  const spaces = gzipSync(Buffer.alloc(2 ** 24, " "));
  const endless = Buffer.concat([gzipSync(`${ROW}{`), ...Array(1000).fill(spaces)]);
  await expect(readListing(endless)).rejects.toThrow(/line 2: the line is longer than the limit of 256 MiB/);
});

test("a missing file and a directory are refused; an empty .jsonl holds no files", async () => {
  const directory = scratch({ "none.jsonl": "" });
  await expect(readInventory(join(directory, "absent"))).rejects.toThrow(/absent: no such file or directory/);
  await expect(readInventory(directory)).rejects.toThrow(/it is a directory/);
  expect((await readInventory(join(directory, "none.jsonl"))).fileCount).toBe(0);
});

test("reading reports progress and can be aborted", async () => {
  const controller = new AbortController();
  const done: number[] = [];
  const reading = readListing(ROW.repeat(200_000), {
    signal: controller.signal,
    onProgress(progress) {
      if (done.push(progress.done) === 2) controller.abort();
    },
  });
  await expect(reading).rejects.toMatchObject({ name: "AbortError" });
  expect(done).toHaveLength(2);
});
