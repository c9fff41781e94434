import { gzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { verifyPlan } from "../../src/advice/verify.js";
import { Key } from "../../src/core/config/keys.js";
import { MemoryFileSystem } from "../../src/fs/memory/memory-file-system.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import type { PlannerName } from "../../src/core/plan/split-plan.js";
import { SplitwrightError } from "../../src/core/support/errors.js";
import { fixture } from "../records/support.js";
import { byCode, confOf, type Settings } from "./support.js";

async function prepared(
  files: Record<string, string | Buffer>,
  settings: Settings = {},
  planner: PlannerName = "file",
) {
  const memory = new MemoryFileSystem();
  for (const [name, data] of Object.entries(files)) memory.addFile(`/in/${name}`, data);
  const options = { conf: confOf(settings), fileSystems: [memory] };
  const plan = await planSplits({ ...options, planner, paths: "mem://test/in", recursive: true });
  return { memory, plan, verify: () => verifyPlan(plan, options) };
}

const verified = async (...args: Parameters<typeof prepared>) => (await prepared(...args)).verify();

test.each(["file", "mapred", "combine", "balanced", "spark"] as const)(
  "%s reads every record of mixed input once",
  async (planner) => {
    const files = {
      a: "one\r\ntwo\n".repeat(2000),
      "b.gz": gzipSync("x\ny"),
      "c.bz2": fixture("numbered.bz2"),
      empty: "",
    };
    const settings = { [Key.maxSize]: 5000, [Key.maps]: 9, "spark.sql.files.maxPartitionBytes": 5000 };
    const result = await verified(files, settings, planner);
    expect(result).toMatchObject({ ok: true, files: 4, findings: [], bySplits: { records: 27_402 } });
    expect(result.bySplits).toEqual(result.inOnePass);
    expect(result.splits).toBeGreaterThan(6);
  },
);

test("the digest ignores order, and nothing else", async () => {
  const digest = async (text: string) => (await verified({ a: text })).inOnePass.digest;
  expect(await digest("ab\ncd\n")).toBe(await digest("cd\r\nab"));
  const different = ["ab\ncd", "ad\ncb", "abc\nd", "ab\nab", "cd\ncd", "ab\ncd\n\n", "ab\ncd\0"];
  expect(new Set(await Promise.all(different.map(digest))).size).toBe(different.length);
});

test("a plan that leaves out a split fails, naming the file", async () => {
  const { plan, verify } = await prepared({ a: "1\n2\n3\n4\n" }, { [Key.maxSize]: 4 });
  const cursor = plan.cursor();
  cursor.next();
  vi.spyOn(plan, "cursor").mockReturnValue(cursor);
  const { ok, findings } = await verify();
  expect(ok).toBe(false);
  expect(findings).toMatchObject([
    { code: "RECORDS_DIFFER", message: expect.stringMatching(/in\/a.*1 record by splits and 4/) },
  ]);
});

test("a file rewritten between the passes fails on its digest alone", async () => {
  const { memory, verify } = await prepared({ a: "ab\ncd\n" });
  const before = async function* () {
    yield Buffer.from("ab\nce\n");
  };
  // The first read only looks at how the file begins.
  vi.spyOn(memory, "read").mockImplementationOnce(before).mockImplementationOnce(before);
  expect(await verify()).toMatchObject({ ok: false, bySplits: { records: 2 }, inOnePass: { records: 2 } });
});

test("every damaged or changed file is named, and the rest are read", async () => {
  const { memory, verify } = await prepared({ "a.gz": gzipSync("a\n").subarray(0, 15), b: "b\n", c: "c\n" });
  memory.addFile("/in/b", "b\nmore\n");
  const { ok, findings, bySplits } = await verify();
  expect([ok, bySplits.records]).toEqual([false, 1]);
  expect(findings.map(({ message }) => message)).toEqual([
    expect.stringContaining("a.gz as gzip data: it is cut short"),
    expect.stringContaining("in/b changed after it was planned"),
  ]);
});

test("a store that is down ends the run", async () => {
  const { memory, verify } = await prepared({ a: "a", b: "b" });
  vi.spyOn(memory, "status").mockRejectedValue(new SplitwrightError("UNREACHABLE", "down"));
  await expect(verify()).rejects.toThrow("down");
});

test("a delimiter that overlaps itself gives the records of one pass, and a warning, at every split size", async () => {
  for (let size = 1; size <= 10; size++) {
    const result = await verified(
      { a: "ab+++cd++e" },
      { [Key.maxSize]: size, "textinputformat.record.delimiter": "++" },
    );
    expect(result).toMatchObject({ ok: true, bySplits: { records: 3 } });
    expect(byCode(result.findings).AMBIGUOUS_DELIMITER.message).toContain("may double records");
  }
});

test.each([
  ["a.csv", '1,"a\n2,b"\n3,c\n', true],
  ["a.CSV.gz", gzipSync('\ufeff"a\r\nb";1\r\n'), true],
  ["a.tsv", '1\t"say ""hi""\nagain"\n', true],
  ["a.csv", '1,"a, ""b"""\n2,5" disk,""\n', false],
  ["a.txt", '1,"a\n2,b"\n', false],
])("a quoted field of %s spans lines: case %#", async (name, data, spans) => {
  const { ok, findings } = await verified({ [name]: data });
  expect(ok).toBe(true);
  expect(findings.map(({ code }) => code)).toEqual(spans ? ["QUOTED_NEWLINE"] : []);
});

test.each([
  [Buffer.from("\ufeffa\r\nb", "utf16le"), "UTF-16 text"],
  [gzipSync("a\n"), "gzip data"],
  [Buffer.from("ORC\n\x06\x12\x04\x08"), "an ORC file"],
])("a file that is not text is pointed out: case %#", async (data, format) => {
  const { findings } = await verified({ a: data }, { [Key.maxSize]: 3 });
  expect(findings).toMatchObject([
    { code: "NOT_TEXT", message: expect.stringContaining(`in/a looks like ${format}`) },
  ]);
});

test("odd names are each read once", async () => {
  const files = { "k=a,/f": "1\n", "t_10:00.txt": "2\n", "a[1].txt": "3\n", "a1.txt": "4\n" };
  const { bySplits } = await verified(files);
  expect(bySplits).toEqual((await verified({ all: "1\n2\n3\n4\n" })).bySplits);
});

test("skipped long records are reported", async () => {
  const { findings, bySplits } = await verified(
    { a: "a\nlong line\nb" },
    { "mapreduce.input.linerecordreader.line.maxlength": 5 },
  );
  expect([bySplits.records, findings[0].code]).toEqual([2, "LONG_RECORDS_SKIPPED"]);
});

test("nline reads a leading blank line and a one-byte file once, and warns that Hadoop doubles the first", async () => {
  const { ok, bySplits, findings } = await verified({ a: "\nx\ny\n", b: "z" }, {}, "nline");
  expect([ok, bySplits.records]).toEqual([true, 4]);
  expect(findings).toMatchObject([
    { code: "FIRST_LINE_DOUBLED", message: expect.stringContaining("in/a (5 B).") },
  ]);
});
