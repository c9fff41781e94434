// Kinds of trouble that people report from split planners, each as a user would meet it on the command line.
// test/records reads the delimiter and bzip2 cases at every split size.
import { appendFileSync, existsSync, renameSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { Key } from "../../src/core/config/keys.js";
import { byCode, file, many, type TestFile } from "../advice/support.js";
import { fixture } from "../records/support.js";
import { jsonLines, scratch, splitwright } from "../support/cli.js";

const set = (key: string, value: string | number) => ["-D", `${key}=${value}`];
const combined = (maxSize: number) => ["--planner", "combine", ...set(Key.maxSize, maxSize)];
const listing = (files: Partial<TestFile>[]) => files.map((entry) => `${JSON.stringify(entry)}\n`).join("");

/** The input is a directory, or the files of a listing. */
function run(command: string, input: string | Partial<TestFile>[], ...args: string[]) {
  return typeof input === "string"
    ? splitwright([command, input, ...args])
    : splitwright([command, "--inventory", "-", ...args], { input: listing(input) });
}

function advice(...[command, input, ...args]: Parameters<typeof run>) {
  const { status, stdout } = run(command, input, ...args, "--format", "json");
  const result = JSON.parse(stdout);
  return { ...result, status, found: byCode(result.findings) };
}

function plan(input: Parameters<typeof run>[1], ...args: string[]) {
  const { stdout, stderr } = run("plan", input, ...args, "--format", "jsonl");
  const splits = jsonLines(stdout);
  return { splits, lengths: splits.map(({ length }) => length), stderr };
}

test("maxsize cuts by the new API; the old one says that it reads job.maps instead", () => {
  const args = [...set(Key.maxSize, 100), ...set(Key.maps, 2)];
  expect(plan([file("a", 1000)], ...args).lengths).toEqual(many(10, () => 100));
  expect(plan([file("a", 1000)], ...args, "--planner", "mapred")).toMatchObject({
    lengths: [500, 500],
    stderr: expect.stringMatching(/never reads \S+split.maxsize.*mapreduce.job.maps/),
  });
});

test("gzip files stay whole however many maps are asked for, and the codec is named with the cure", () => {
  const input = scratch({ "a.csv.gz": gzipSync("1,a\n"), "b.csv.GZ": gzipSync("2,b\n") });
  const { splits, found } = advice("explain", input, "--planner", "mapred", ...set("mapred.map.tasks", 100));
  expect(splits).toBe(2);
  expect(found.UNSPLITTABLE_FILES).toMatchObject({
    message: expect.stringMatching(/^gzip.*a\.csv\.gz.*b\.csv\.GZ/),
    cure: expect.stringContaining("bzip2"),
  });
});

test("100 tiny files draw a warning when plain and when combined without a cap, and the line cures it", () => {
  const files = many(100, (index) => file(`f${index}`, 10));
  const plain = plan(files);
  expect(plain).toMatchObject({ lengths: many(100, () => 10), stderr: expect.stringContaining("are tiny") });
  expect(plan(files, ...combined(250))).toMatchObject({ lengths: [250, 250, 250, 250], stderr: "" });
  expect(plan(files, "--planner", "combine")).toMatchObject({
    lengths: [1000],
    stderr: expect.stringContaining("nothing caps"),
  });
  const pasted = /--planner balanced .*/.exec(plain.stderr)![0].split(" ");
  expect(plan(files, ...pasted)).toMatchObject({ lengths: [1000], stderr: "" });
});

test("a combined split overshoots its maximum, and explain says why", () => {
  const files = [file("a", 96, 16)];
  expect(plan(files, ...combined(40)).lengths).toEqual([48, 48]);
  expect(run("explain", files, ...combined(40)).stdout).toMatch(
    /overshot by 2 splits, up to 48 B: a split is closed/,
  );
});

test("skew is reported in files as well as bytes", () => {
  const files = many(103, (index) => file(`f${index}`, index < 3 ? 100 : 1));
  const { stdout } = run("explain", files, ...combined(100));
  expect(stdout).toContain("Bytes per task  mean 100 B, largest 100 B (skew 1x)");
  expect(stdout).toContain("Files per task  mean 25.8, largest 100 (skew 3.9x)");
  expect(stdout).toContain("warning FILE_SKEW");
});

test.each([
  ["plan", 0, [], /1,099,511,627,776 splits.*block size is 0/],
  ["explain", 2 ** 27, set(Key.maxSize, 0), /1,099,511,627,776 splits.*split.maxsize="0"/],
  ["plan", 2 ** 27, combined(1), /split.maxsize="1"/],
])(
  "%s refuses a split for each byte of a huge file, and blames the setting",
  (command, blockSize, args, blame) => {
    expect(run(command, [{ path: "hdfs://nn/a", length: 2 ** 40, blockSize }], ...args)).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(blame),
    });
  },
);

test("check fails with the exact size of job.splitmetainfo, and passes with a limit of -1", () => {
  const input = scratch({ a: "x".repeat(1000) });
  const job = ["-output", join(scratch(), "out"), "-mapper", "cat", ...set(Key.maps, 100)];
  const staged = scratch();
  run("plan", input, "--planner", "mapred", ...set(Key.maps, 100), "--write-splits", staged);
  const { size } = statSync(join(staged, "job.splitmetainfo"));
  const { status, found } = advice("check", input, ...job, ...set(Key.maxMetaInfoSize, size - 1));
  expect(status).toBe(1);
  expect(found.METAINFO_TOO_LARGE).toMatchObject({
    message: expect.stringContaining(`${size} bytes`),
    settings: { [Key.maxMetaInfoSize]: "-1" },
  });
  expect(run("check", input, ...job, ...set(Key.maxMetaInfoSize, -1)).status).toBe(0);
});

test("the host lists of combined splits are cut, with one warning and a count", () => {
  const files = many(40, (index) => {
    const entry = file(`f${index}`, 10, 100, () => [`h${index}`]);
    return { ...entry, blocks: entry.blocks.map((block) => ({ ...block, racks: ["/r"] })) };
  });
  const { splits, stderr } = plan(files, ...combined(200), "--write-splits", scratch());
  expect(splits.map(({ hosts }) => hosts.length)).toEqual([15, 15]);
  expect(stderr).toMatch(/^warning: [^\n]*2 splits[^\n]*\n$/);
});

test("a glob of directories and a glob of their files give the same splits", () => {
  const names = many(50, (index) => `d${index % 5}/f${index}`);
  const input = scratch(Object.fromEntries(names.map((name) => [name, name])));
  const { splits } = plan(`${input}/*`);
  expect(splits).toHaveLength(50);
  expect(plan(`${input}/*/*`).splits).toEqual(splits);
});

test.each([
  ["xy+z+=uv+=w", "+=", "xy+z\nuv\nw", []],
  ["xxxyz", "xxy", "x\nz", ["AMBIGUOUS_DELIMITER"]],
  ["ab+++cd++e", "++", "ab\n+cd\ne", ["AMBIGUOUS_DELIMITER"]],
  ["a\r\nb\r\nc", "", "a\nb\nc", []],
])("%j with the delimiter %j, cut at every byte, has the records of %j", (text, delimiter, lines, codes) => {
  const args = [...set("textinputformat.record.delimiter", delimiter), ...set(Key.maxSize, 1)];
  const { status, bySplits, found } = advice("verify", scratch({ f: text }), ...args);
  expect([status, Object.keys(found)]).toEqual([0, codes]);
  expect(bySplits).toEqual(advice("verify", scratch({ f: lines })).inOnePass);
});

test("bzip2 that is cut more finely than its blocks gives each line once", () => {
  const result = advice("verify", scratch({ "a.bz2": fixture("numbered.bz2") }), ...set(Key.maxSize, 1000));
  expect(result).toMatchObject({ status: 0, bySplits: { records: 23_400 } });
  expect(result.splits).toBeGreaterThan(8);
});

test("verify warns that a quoted field spans lines", () => {
  expect(run("verify", scratch({ "a.csv": '1,"a\n2,b"\n3,c\n' }))).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("a quoted field spans lines"),
  });
});

test("odd names are planned and read once, and the one that Hadoop fails on is pointed out", () => {
  // Hadoop sorts matches as URIs, where the bracket is %5B.
  const names = ["a[1].txt", "a1.txt", "k=a,/f", "t_10:00.txt"];
  const input = scratch(Object.fromEntries(names.map((name) => [name, "x\n"])));
  expect(plan(`${input}/*`).splits.map(({ path }) => path)).toEqual(
    names.map((name) => `file:${input}/${name}`),
  );
  expect(advice("verify", input, "--recursive")).toMatchObject({ status: 0, bySplits: { records: 4 } });
  expect(advice("explain", input, "--recursive").found.COLON_IN_NAME.message).toMatch(
    /t_10:00.txt \(2 B\)\.$/,
  );
});

test("every skipped entry is listed with its rule, and an empty file gets an empty split", () => {
  const input = scratch({ "_d.csv": "d", ".x": "x", e: "", "sub/b": "b" });
  const { splits, skipped } = JSON.parse(
    run("plan", input, ...set(Key.ignoreSubdirs, "true"), "--format", "json").stdout,
  );
  expect(splits).toMatchObject([{ path: `file:${input}/e`, length: 0 }]);
  expect(skipped.map(({ path, rule }) => `${path.split("/").at(-1)} ${rule}`).sort()).toEqual([
    ".x hidden",
    "_d.csv hidden",
    "sub subdirectory",
  ]);
  expect(run("plan", input)).toMatchObject({ status: 2, stderr: expect.stringContaining("/sub") });
});

test.each([
  ["renamed", (path: string) => renameSync(path, `${path}2`)],
  ["cut", (path: string) => truncateSync(path, 2)],
  ["extended", (path: string) => appendFileSync(path, "c\n")],
])("a file that is %s after it was listed fails verify and run, by name", (_how, change) => {
  const path = join(scratch({ data: "a\nb\n" }), "data");
  const files = [{ path: `file:${path}`, length: 4 }];
  change(path);
  expect(run("verify", files)).toMatchObject({ status: 1, stdout: expect.stringContaining(path) });
  const output = join(scratch(), "out");
  expect(run("run", files, "-output", output, "-mapper", "cat")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`${path} changed`),
  });
  expect(existsSync(join(output, "_SUCCESS"))).toBe(false);
});

test("a file with a length and an empty block list is refused by name", () => {
  expect(run("plan", [{ ...file("a", 100), blocks: [] }])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/\/in\/a has length 100 but an empty block list/),
  });
});

test("a split over two hosts is half local, and localhost is no real locality", () => {
  const explained = (hosts: (block: number) => string[]) =>
    run("explain", [file("a", 200, 100, hosts)], ...set(Key.minSize, 200)).stdout;
  expect(explained((block) => [`h${block}`])).toMatch(/^1 map task[^]*Locality +50% local/);
  expect(explained(() => ["localhost"])).toMatch(/Locality +no real locality/);
});
