import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { CLI, jsonLines, scratch, splitwright } from "../support/cli.js";
import { MAX_SIZE } from "../support/layouts.js";

const site = (key, value) =>
  `<configuration><property><name>${key}</name><value>${value}</value></property></configuration>`;

test("the summary gives counts, a histogram, and unsplittable and skipped files", () => {
  const cwd = scratch({ "in/a": "x".repeat(250), "in/b.gz": "x".repeat(300), "in/_SUCCESS": "", "in/e": "" });
  const { status, stdout, stderr } = splitwright(["plan", "in", "-D", `${MAX_SIZE}=100`], { cwd });
  expect([status, stderr]).toEqual([0, ""]);
  for (const line of [
    /^Files +3$/m,
    /^Bytes +550$/m,
    /^Splits +5$/m,
    /64 B to < 128 B +2 +█/,
    /empty +1/,
    /b\.gz \(gzip, 300 B\)/,
    /decompress or use bzip2/,
    /_SUCCESS \(the name starts/,
  ]) {
    expect(stdout).toMatch(line);
  }
});

test("Hadoop's spellings work, and -D beats -conf, which beats HADOOP_CONF_DIR", () => {
  const cwd = scratch({
    "[in]/a": "x".repeat(600),
    "etc/mapred-site.xml": site(MAX_SIZE, 300),
    "job.xml": site(MAX_SIZE, 200),
  });
  const count = (...args) => {
    const options = { cwd: `${cwd}/[in]`, env: { HADOOP_CONF_DIR: `${cwd}/etc` } };
    return JSON.parse(splitwright(["plan", "-input", ".", "-format", "JSON", ...args], options).stdout).count;
  };
  expect([count(), count("-conf", "../job.xml"), count(`-D${MAX_SIZE}=100`, "-conf", "../job.xml")]).toEqual([
    2, 3, 6,
  ]);
});

test("inspect reads back what plan wrote", () => {
  const cwd = scratch({ "in/a b": "x".repeat(250) });
  const planned = splitwright(
    ["plan", "in", "--planner", "mapred", "--format", "jsonl", "--write-splits", "out"],
    { cwd },
  );
  expect(jsonLines(planned.stdout)[1]).toEqual({
    path: `file:${cwd}/in/a b`,
    start: 125,
    length: 125,
    hosts: ["localhost"],
    cachedHosts: [],
  });
  expect(splitwright(["inspect", "out", "--format", "jsonl"], { cwd }).stdout).toBe(planned.stdout);
  expect(splitwright(["inspect", "out"], { cwd }).stdout).toContain("org.apache.hadoop.mapred.FileSplit");
});

test("names stay text in CSV and on the terminal", () => {
  const line = (path) =>
    JSON.stringify({ path, length: 1, blockSize: 1, blocks: [{ offset: 0, length: 1, hosts: ["@h"] }] });
  const csv = splitwright(["plan", "--inventory", "-", "--format", "csv"], { input: line('=cmd("a,b")') });
  expect(csv.stdout).toBe(`task,path,start,length,hosts,cachedHosts\n0,"'=cmd(""a,b"")",0,1,'@h,\n`);
  const summary = splitwright(["plan", "--inventory", "-"], { input: line("/\u001b[2J\n.gz") });
  expect(summary.stdout).toContain("/\\u001b[2J\\u000a.gz");
});

test("a reader that leaves early ends the command quietly", () => {
  const input = JSON.stringify({ path: "/a", length: 1e8, blockSize: 1 });
  const script = 'set -o pipefail; "$0" "$1" plan --inventory - --format jsonl | head -n 1';
  const { status, stdout, stderr } = spawnSync("bash", ["-c", script, process.execPath, CLI], {
    input,
    encoding: "utf8",
  });
  expect([status, jsonLines(stdout).length]).toEqual([0, 1]);
  expect(stderr).not.toMatch(/error|EPIPE/i);
});

test("help, too, ends quietly when its reader has left", () => {
  const script = 'set -o pipefail; "$0" "$1" help plan | true';
  const { status, stderr } = spawnSync("bash", ["-c", script, process.execPath, CLI], { encoding: "utf8" });
  expect([status, stderr]).toEqual([0, ""]);
});

test.each(["plan", "explain"])("%s --format json gives an error's code as JSON", (command) => {
  const { status, stdout, stderr } = splitwright([command, "nowhere", "--format", "json"], {
    cwd: scratch(),
  });
  const { error } = JSON.parse(stdout);
  expect([status, Object.keys(error), error.code]).toEqual([
    2,
    ["code", "message", "cure"],
    "INPUT_NOT_FOUND",
  ]);
  expect(stderr).toBe(`error: ${error.message} Check its spelling.\n`);
  expect(error.cure).toBe("Check its spelling.");
});

test.each(["-version", "-help"])("%s works with one dash before any command", (flag) => {
  expect(splitwright([flag])).toMatchObject({ status: 0, stdout: splitwright([`-${flag}`]).stdout });
});

test("a local block size of 0 is refused by name", () => {
  const { status, stderr } = splitwright(["plan", ".", "-D", "fs.local.block.size=0"], {
    cwd: scratch({ a: "abc" }),
  });
  expect([status, stderr]).toEqual([2, expect.stringMatching(/fs.local.block.size.* is no block size/)]);
});

test.each(["--planner=nope", "--nope"])("%s before --format json is an error in JSON too", (option) => {
  const { status, stdout } = splitwright(["plan", ".", option, "--format", "json"], { cwd: scratch() });
  expect([status, JSON.parse(stdout).error]).toEqual([
    2,
    { code: "BAD_OPTION", message: expect.stringContaining("nope"), cure: null },
  ]);
});

test.each([
  [["nowhere"], /Input path does not exist: file:.*nowhere/],
  [["in/[a"], /Illegal file pattern .*Unclosed character class/],
  [["in", "--conf", "missing.xml"], /missing\.xml/],
  [["in", "--conf", "broken.xml"], /broken\.xml/],
  [["in", "-D", "novalue"], /key=value/],
  [["in", "-D", `${MAX_SIZE}=lots`], /split\.maxsize="lots"/],
  [["in", "--planner", "best"], /file, mapred/],
  [["in,"], /a comma in a name is written \\,/],
  [["ftp://host/a"], /scheme "ftp"/],
  [[], /No input paths/],
])("plan %j gives one message, status 2 and no files", (args, message) => {
  const cwd = scratch({ "in/a": "x", "broken.xml": "<configuration><property>" });
  const { status, stdout, stderr } = splitwright(["plan", ...args, "--write-splits", "out"], { cwd });
  expect([status, stdout, existsSync(`${cwd}/out`)]).toEqual([2, "", false]);
  expect(stderr).toMatch(/^error: .*\n$/);
  expect(stderr).toMatch(message);
});

test.each(["-", "/dev/stdin"])("one Ctrl-C ends the wait for --inventory %s", async (file) => {
  const child = spawn(process.execPath, [CLI, "plan", "--inventory", file, "--verbose"]);
  onTestFinished(() => void child.kill("SIGKILL"));
  // Enough for the format to be recognised and traced; then the pipe stays open and quiet.
  child.stdin.on("error", () => {}).write('{"path":"/a","length":1}\n'.repeat(3000));
  await once(child.stderr, "data");
  await new Promise((resolve) => setTimeout(resolve, 200));
  child.kill("SIGINT");
  expect([(await once(child, "exit"))[0], child.stdout.read()]).toEqual([130, null]);
});

test("long notes are wrapped, and an empty listing gets one", () => {
  const cwd = scratch({ "a.jsonl": '// exported today\n{"path":"/a","length":1}\n', "none.jsonl": "" });
  const { stdout } = splitwright(["plan", "--inventory", "a.jsonl"], { cwd });
  expect(stdout).toMatch(/^Note {10}a.jsonl does not show .*\n {14}\S.*wrong\.$/m);
  expect(stdout).not.toMatch(/.{101}/);
  expect(splitwright(["plan", "--inventory", "none.jsonl", "--format", "jsonl"], { cwd }).stderr).toMatch(
    /^warning: none.jsonl lists no files/,
  );
});

test("local files may be written as file: URIs", () => {
  const cwd = scratch({ "a.jsonl": '{"path":"/a","length":300}\n', "job.xml": site("dfs.blocksize", 100) });
  const input = ["-inventory", `file://${cwd}/a.jsonl`, "-conf", `file:${cwd}/job.xml`];
  expect(splitwright(["snapshot", ...input, "--out", `file://${cwd}/saved`]).status).toBe(0);
  expect(splitwright(["plan", "--inventory", `${cwd}/saved`]).stdout).toMatch(/^Splits +3$/m);
});

test("every command takes the shared options, and inspect takes either file for its directory", () => {
  const cwd = scratch({ a: "x" });
  const planned = splitwright(["plan", "-files", "a", "a", "--write-splits", "out"], { cwd });
  expect([planned.status, planned.stderr]).toEqual([0, "warning: --files has no effect on plan.\n"]);
  const { stdout } = splitwright(["inspect", "out/job.split", "--engine", "ts", "--recursive"], { cwd });
  expect(stdout).toMatch(/^Splits +1$/m);
});

test.each([
  ["plan", "--write-splits"],
  ["snapshot", "--out"],
])("%s does not spin where no directory can be made", (command, flag) => {
  const cwd = scratch({ a: "x" });
  const script = 'mkdir gone && cd gone && rmdir ../gone && exec "$@"';
  const target = process.platform === "linux" ? "/proc/self/cwd/x/y" : "x/y";
  const args = ["-c", script, "sh", process.execPath, CLI, command, `${cwd}/a`, flag, target];
  const { status, stderr } = spawnSync("sh", args, {
    cwd,
    encoding: "utf8",
    timeout: 20_000,
    killSignal: "SIGKILL",
  });
  expect([status, stderr]).toEqual([2, expect.stringMatching(/no such file or directory/)]);
});

test("a named pipe is read as an inventory, even if its writer comes late", () => {
  const script = `mkfifo p; (sleep 1; echo '{"path":"/a","length":7}' > p) & exec "$@"`;
  const args = ["-c", script, "sh", process.execPath, CLI, "plan", "--inventory", "p"];
  expect(spawnSync("sh", args, { cwd: scratch(), encoding: "utf8" }).stdout).toMatch(/^Bytes +7$/m);
});

test.each(["--inventory", "--conf"])(
  "one Ctrl-C ends the wait for a named pipe given to %s",
  async (flag) => {
    const cwd = scratch({ "job.xml": site("a", "b") });
    spawnSync("mkfifo", ["p"], { cwd });
    const child = spawn(process.execPath, [CLI, "plan", "--verbose", "--conf", "job.xml", flag, "p"], {
      cwd,
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    await once(child.stderr, "data");
    await new Promise((resolve) => setTimeout(resolve, 300));
    child.kill("SIGINT");
    expect([130, "SIGINT"]).toContain((await once(child, "exit")).find((result) => result !== null));
  },
);

test("a second --inventory is refused, since either alone would be a smaller plan", () => {
  const cwd = scratch({ a: '{"path":"/a","length":1}\n', b: '{"path":"/b","length":1}\n' });
  const { status, stdout, stderr } = splitwright(["plan", "--inventory", "a", "--inventory", "b"], { cwd });
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(/^error: --inventory is given twice, as a and b\./);
});

test.each([
  ["plan", "--html", "listing"],
  ["explain", "--html", "job.xml"],
  ["snapshot", "--out", "listing"],
])("%s %s never replaces the %s that it reads", (command, option, name) => {
  const files = { listing: '{"path":"/a","length":1}\n', "job.xml": site("a", "b") };
  const cwd = scratch(files);
  const args = [command, "--inventory", "listing", "--conf", "job.xml", option, `./${name}`];
  const { status, stderr } = splitwright(args, { cwd });
  expect([status, stderr]).toEqual([2, expect.stringContaining(`${option} ./${name} would replace ${name}`)]);
  expect(readFileSync(`${cwd}/${name}`, "utf8")).toBe(files[name]);
});
