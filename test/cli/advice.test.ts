import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fixture } from "../records/support.js";
import { scratch, splitwright } from "../support/cli.js";

const TEXT = "123456789\n".repeat(100);
const MAX_SIZE = "mapreduce.input.fileinputformat.split.maxsize";

test("explain says that the old API never reads maxsize, as text and as JSON", () => {
  const args = ["explain", scratch({ a: TEXT }), "--planner", "mapred", "-D", `${MAX_SIZE}=100`];
  const text = splitwright(args);
  expect(text).toMatchObject({ status: 0, stderr: "" });
  expect(text.stdout).toMatch(/^2 map tasks for 1 file/);
  expect(text.stdout).toMatch(/split\.maxsize +100 +no +from command line/);
  const json = JSON.parse(splitwright([...args, "--format", "json"]).stdout);
  expect(json).toMatchObject({
    splits: 2,
    findings: [{ code: "UNREAD_SETTING" }, { code: "NO_LOCALITY", settings: {} }],
  });
});

test("--fail-on turns a level or a code into the exit status, and refuses a misspelt one", () => {
  const cwd = scratch({ "in/a": TEXT, "in/b.tmp": TEXT });
  const explain = (terms: string) => splitwright(["explain", "in", "--fail-on", terms], { cwd });
  expect(explain("error,TINY_TASKS,HADOOP_LOSES_RECORDS")).toMatchObject({ status: 0, stderr: "" });
  expect(explain("Warning")).toMatchObject({ status: 1, stdout: expect.stringContaining("2 map tasks") });
  expect(explain("TINY_TASK")).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining("TINY_TASK"),
  });
  const check = ["check", "-input", "in", "-output", "out", "-mapper", "cat", "--fail-on", "files_in_flight"];
  expect(splitwright(check, { cwd })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("FILES_IN_FLIGHT"),
  });
});

test("the line that tune prints can be pasted into plan", () => {
  const input = scratch({ a: TEXT });
  const pasted = /-D .*/.exec(splitwright(["tune", input, "--maps", "7"]).stdout)![0].split(" ");
  expect(JSON.parse(splitwright(["plan", input, ...pasted, "--format", "json"]).stdout).count).toBe(7);
});

test("tune reads a listing on standard input, and sizes as people write them", () => {
  const input = `${JSON.stringify({ path: "hdfs://nn/a", length: 2 ** 32 })}\n`;
  for (const size of ["512m", "512MB", "512 MiB", "536870912", "536870912 B"]) {
    const { stdout } = splitwright(["tune", "--inventory", "-", "--split-size", size, "--format", "json"], {
      input,
    });
    expect(JSON.parse(stdout)).toMatchObject({
      settings: { [MAX_SIZE]: "536870912" },
      splits: 8,
      reached: true,
    });
  }
});

test.each([
  [[]],
  [["--maps", "1,000"]],
  [["--maps", "0"]],
  [["--split-size", "1.5g"]],
  [["--maps", "2", "--split-size", "1m"]],
])("tune %j is bad usage", (args) => {
  const { status, stdout, stderr } = splitwright(["tune", scratch(), ...args]);
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(/^error: /);
});

test("verify exits with 0 on sound input, and with 1 on damaged input", () => {
  const sound = splitwright(["verify", scratch({ a: TEXT }), "-D", `${MAX_SIZE}=7`]);
  expect(sound).toMatchObject({ status: 0, stderr: "", stdout: expect.stringContaining("100 records") });
  const damaged = splitwright(["verify", scratch({ "a.gz": TEXT })]);
  expect(damaged).toMatchObject({ status: 1, stdout: expect.stringContaining("a.gz as gzip data") });
});

test("the built command loads the library of every codec", () => {
  const piece = (bytes: string) =>
    Buffer.from(`00000002${(bytes.length / 2).toString(16).padStart(8, "0")}${bytes}`, "hex");
  const input = scratch({
    "a.bz2": fixture("numbered.bz2"),
    "a.zst": fixture("numbered.zst"),
    "a.lz4": piece("20610a"),
    "a.snappy": piece("0204610a"),
  });
  const result = splitwright(["verify", input, "-D", `${MAX_SIZE}=5000`]);
  expect(result).toMatchObject({ status: 0, stderr: "", stdout: expect.stringContaining("46,802 records") });
});

test.each(["plan", "explain"])("%s --html writes the report, or says why it cannot", (command) => {
  const cwd = scratch({ "in/a": TEXT });
  expect(splitwright([command, "in", "--html", "out/plan.html"], { cwd }).status).toBe(0);
  expect(readFileSync(join(cwd, "out/plan.html"), "utf8")).toContain(
    "<h1>1 map task for 1 file, 1000 B</h1>",
  );
  expect(readdirSync(join(cwd, "out"))).toEqual(["plan.html"]);
  expect(splitwright([command, "in", "--html", "in"], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("it is a directory"),
  });
});

test.each(["explain", "survey"])(
  "the JSON of %s keeps a name's value, and cannot steer a terminal",
  (command) => {
    const path = "/in\u009b\u202e/é";
    const input = JSON.stringify({ path, length: 1 });
    const { stdout } = splitwright([command, "--inventory", "-", "--format", "json"], { input });
    expect(stdout).not.toMatch(/[\u009b\u202e]/);
    expect(JSON.stringify(JSON.parse(stdout))).toContain("/in\u009b\u202e");
  },
);
