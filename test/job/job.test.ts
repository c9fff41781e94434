import { existsSync, readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { MemoryFileSystem } from "../../src/fs/memory/memory-file-system.js";
import { FileInputFormat, FileOutputFormat } from "../../src/job/file-formats.js";
import { Job } from "../../src/job/job.js";
import { failure } from "../support/failure.js";
import { jobIn, parts } from "./support.js";

const LINES = "export function map(_offset, line, context) { context.write(line, 1); }\n";

test("a job copies its configuration", () => {
  const conf = new Configuration().set("a", "1");
  const job = Job.getInstance(conf, "named");
  conf.set("a", "2");
  expect([job.getConfiguration().get("a"), job.getJobName(), conf.get("mapreduce.job.name")]).toEqual([
    "1",
    "named",
    undefined,
  ]);
});

test("the states and their errors", async () => {
  const job = jobIn().setMapperCommand("cat");
  const early = failure("ILLEGAL_STATE", "Job in state DEFINE instead of RUNNING");
  for (const ask of [job.getStatus, job.getCounters, job.isComplete, job.killJob]) {
    await expect(ask.call(job)).rejects.toMatchObject(early);
  }
  expect(job.getJobID()).toBeUndefined();

  const submission = job.submit();
  const late = failure("ILLEGAL_STATE", "Job in state RUNNING instead of DEFINE");
  await expect(job.submit()).rejects.toMatchObject(late);
  await submission;
  for (const change of [
    () => job.setJobName("x"),
    () => job.setModule("x"),
    () => FileInputFormat.addInputPath(job, "x"),
    () => job.init(),
  ]) {
    await expect((async () => change())()).rejects.toMatchObject(late);
  }

  expect(await job.waitForCompletion()).toBe(true);
  expect(await job.getStatus()).toMatchObject({
    id: job.getJobID(),
    state: "SUCCEEDED",
    maps: { total: 2, completed: 2 },
  });
  expect((await job.getCounters())["org.apache.hadoop.mapreduce.TaskCounter"].MAP_INPUT_RECORDS).toBe(2);
  expect(parts()).toEqual(["a\t\nb\t\n"]);
});

test("the output's path and codec are set as in Hadoop, and success can be asked for", async () => {
  const job = jobIn().setMapperCommand("cat");
  FileOutputFormat.setOutputCompressorClass(job, "org.apache.hadoop.io.compress.GzipCodec");
  await job.waitForCompletion();
  expect(await job.isSuccessful()).toBe(true);
  const part = FileOutputFormat.getOutputPath(job)!.child("part-00000.gz");
  expect(`${gunzipSync(readFileSync(part.pathname))}`).toBe("a\t\nb\t\n");
  expect(FileOutputFormat.getOutputPath(Job.getInstance(new Configuration()))).toBeUndefined();
});

test("a job that fails its preflight stages nothing, and can be mended", async () => {
  const job = jobIn({ "out/kept": "x" });
  await expect(job.waitForCompletion()).rejects.toMatchObject({
    ...failure("PREFLIGHT_FAILED", "Output directory", "already exists"),
    findings: expect.arrayContaining([expect.objectContaining({ code: "OUTPUT_EXISTS" })]),
  });
  expect([existsSync("staging"), readFileSync("out/kept", "utf8")]).toEqual([false, "x"]);
  FileOutputFormat.setOutputPath(job, "other");
  expect(await job.waitForCompletion()).toBe(true);
});

test("waitForCompletion prints only when asked to", async () => {
  const printed: string[] = [];
  const options = { print: (text: string) => void printed.push(text) };
  await jobIn({}, { "mapreduce.job.dir": "in" }, options).waitForCompletion();
  expect(printed).toEqual([]);
  await jobIn({}, { "mapreduce.job.dir": "in" }, options).waitForCompletion(true);
  expect(printed.join("\n")).toMatch(
    /^warning: mapreduce\.job\.dir.*Running job: job_local.* map 100% reduce 100%.*successfully.*MAP_INPUT_RECORDS=2/s,
  );
  expect(readdirSync("in")).toEqual(["a"]);
});

test("a failed job gives false, its diagnostics and its logs", async () => {
  const job = jobIn({}, { "mapreduce.map.maxattempts": 1 }).setMapperCommand("sh -c 'echo why >&2; exit 3'");
  expect(await job.waitForCompletion()).toBe(false);
  expect(await job.getStatus()).toMatchObject({
    state: "FAILED",
    diagnostics: expect.stringContaining("why"),
  });
  const logs = [];
  for await (const { text } of job.getLogs()) logs.push(text);
  expect(logs.join()).toContain("why");
});

test("killJob stops a running job", async () => {
  const job = jobIn().setMapperCommand("sleep 600");
  await job.submit();
  expect(await job.isComplete()).toBe(false);
  await job.killJob();
  expect([(await job.getStatus()).state, await job.waitForCompletion(), existsSync("out")]).toEqual([
    "KILLED",
    false,
    false,
  ]);
});

test("an abort while waiting kills a local job before it rejects", async () => {
  const controller = new AbortController();
  const job = jobIn({}, {}, { signal: controller.signal }).setMapperCommand("sleep 600");
  await job.submit();
  const waiting = job.waitForCompletion();
  await vi.waitFor(() => expect(existsSync("out")).toBe(true));
  controller.abort();
  await expect(waiting).rejects.toMatchObject({ name: "AbortError" });
  expect([(await job.getStatus()).state, existsSync("out")]).toEqual(["KILLED", false]);
});

describe.each(["streaming", "module"])("a %s job", (kind) => {
  const lines = (file: string) => Array.from({ length: 20 }, (_, index) => `${file}${index + 10}`);
  test.each([
    ["file", 4],
    ["mapred", 2],
    ["nline", 6],
    ["combine", 2],
    ["balanced", undefined],
  ] as const)("reads each line once with the %s planner", async (planner, maps) => {
    const job = jobIn(
      { "in/a": `${lines("a").join("\n")}\n`, "in/b": lines("b").join("\n"), "job.js": LINES },
      {
        "mapreduce.input.fileinputformat.split.maxsize": 45,
        "mapreduce.input.lineinputformat.linespermap": 7,
      },
    );
    (kind === "module" ? job.setModule("job.js") : job.setMapperCommand("sed s/$/\\t1/")).setPlanner(planner);
    expect(await job.setNumReduceTasks(1).waitForCompletion()).toBe(true);
    expect(parts()).toEqual([[...lines("a"), ...lines("b")].map((line) => `${line}\t1\n`).join("")]);
    if (maps !== undefined) expect((await job.getStatus()).maps.total).toBe(maps);
    expect(job.getConfiguration().get("splitwright.job.planner")).toBe(planner);
  });
});

test("a module is bundled with its imports, and has no reducers unless it reduces", async () => {
  const job = jobIn({
    "job.ts":
      'import shout from "shout"; import { mark } from "./mark.js"; export const map = (_: number, line: string, c: any) => c.write(shout(line), mark);',
    "mark.ts": 'export const mark: string = "!";',
    "node_modules/shout/index.js":
      'const { format } = require("util"); module.exports = (text) => format("%s", text).toUpperCase();',
  });
  expect(await job.setModule("job.ts").waitForCompletion()).toBe(true);
  expect([parts(), job.getNumReduceTasks(), job.getJobName()]).toEqual([["B\t!\nA\t!\n"], 0, "job.ts"]);
});

test("a module's own splits come from a supplied file system, longest first", async () => {
  const store = new MemoryFileSystem();
  store.addFile("/in/short", "x");
  store.addFile("/in/long", "xyz");
  const source = `
    export const inputFormat = {
      getSplits: (context) => Promise.all(["short", "long"].map(async (name) => {
        const { fileSystem, path } = await context.resolve("mem://test/in/" + name);
        return { name, length: (await fileSystem.status(path)).length, hosts: ["h"] };
      })),
      read: ({ name, length }) => [[name, length]],
    };
    export const map = (name, length, context) => context.write(name, length);`;
  const job = jobIn({ "job.js": source }, {}, { fileSystems: [store] }).setModule("job.js");
  FileOutputFormat.setOutputPath(job, "mem://test/out");
  expect(await job.waitForCompletion()).toBe(true);
  expect([0, 1].map((task) => store.readText(`/out/part-m-0000${task}`))).toEqual([
    "long\t3\n",
    "short\t1\n",
  ]);
});

test.each(["job_1", "../x", "application_1_1/../../x"])("%j is no job id", async (id) => {
  await expect(Job.attach(id)).rejects.toMatchObject(failure("BAD_JOB_ID"));
});
