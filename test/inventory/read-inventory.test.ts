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
  "PowerShell's UTF-16": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  "script(1) around it": (text) =>
    'Script started on 2026-01-05 10:00:00+00:00 [TERM="xterm"]\n\x1b[?2004h\x1b]0;etl@edge: ~\x07\x1b[32metl@edge\x1b[0m:~$ list\r\n' +
    `\x1b[?2004l\r${text.replaceAll("\n", "\r\n")}\x1b[?2004hetl@edge:~$ exit\r\n\x1b[?2004l\rexit\r\n\nScript done on 2026-01-05 10:00:09+00:00\n`,
  "ssh, klist and time around it": (text) =>
    "Last login: Mon Jan  5 10:00:00 2026 from 192.0.2.9\nTicket cache: FILE:/tmp/k\nDefault principal: etl@A\n\n" +
    "Valid starting       Expires              Service principal\n01/05/2026 10:00:00  01/06/2026 10:00:00  krbtgt/A@A\n" +
    `${text}\nreal\t0m3.120s\nuser\t0m4.000s\nsys\t0m0.200s\nConnection to edge01 closed.\r\n`,
  "a warning with a stack trace": (text) =>
    text.replace(
      "\n",
      `\n${LOG}ExitCodeException exitCode=1: kinit: Ticket expired\n` +
        "\tat org.apache.hadoop.util.Shell.run(Shell.java:901)\nCaused by: java.io.IOException: no\n\t... 5 more\n",
    ),
  "a title with a time in it": (text) => `Taken on Mon Jan 5 10:00:00 2026 by etl\n${text}`,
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
  [Buffer.from(ROW, "utf16le"), /UTF-16 without a byte-order mark/],
  [`${ROW}java.io.IOException: lost\n\tat a.b(c.java:1)\n`, /line 2: 'java.io.IOException: lost'/],
  [`${ROW}26/01/01 10:00:00 ERROR a: b\n`, /line 2: .*ERROR/],
  [Buffer.from(`${ROW}{"path":"/é","length":1}`, "latin1"), /line 2: .* is not UTF-8/],
  [ROW.repeat(2).replaceAll("\n", "\r"), /carriage returns alone/],
  ["HDFSIMG1", /NameNode image that is damaged or cut short/],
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
