import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, readdirSync, readFileSync, renameSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { MemoryFileSystem } from "../../../src/fs/memory/memory-file-system.js";
import { SplitwrightError } from "../../../src/core/support/errors.js";
import { packageFile } from "../../../src/support/package-file.js";
import { CLI, scratch } from "../../support/cli.js";
import { defineJob, filesIn, isRunning, runJob } from "./jobs.js";

/** The longer file's task comes first and commits; the task that reads "bad" then goes wrong. */
const INPUT = { "in/first": "a good line\n", "in/second": "bad\n" };
const ONE_BY_ONE = { "mapreduce.local.map.tasks.maximum": 1, "mapreduce.job.reduces": 0 };
const IMPATIENT = { "mapreduce.task.timeout": 2000 };
const NOTHING_LEFT = { state: "FAILED", output: undefined, leftovers: [] };

const moduleThat = (fault: string) => `
  import { writeFileSync } from "node:fs";
  export async function map(_, line, context) {
    context.write(line, null);
    if (line === "bad") { writeFileSync("$DIR/pid", String(process.pid)); console.error("last words"); ${fault} }
  }`;

const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

async function expectEnded(pidFile: string) {
  await eventually(() => expect(isRunning(readFileSync(pidFile, "utf8"))).toBe(false));
}

async function moduleFails(fault: string, diagnostics: RegExp, settings = {}) {
  const result = await runJob({
    files: { ...INPUT, "job.ts": moduleThat(fault) },
    settings: { ...ONE_BY_ONE, ...settings },
  });
  expect(result).toMatchObject({ ...NOTHING_LEFT, diagnostics: expect.stringMatching(diagnostics) });
  expect(result.diagnostics).toContain("in/second:0+4");
  await expectEnded(join(result.directory, "pid"));
}

async function commandFails(role: string, fault: string, diagnostics: RegExp, settings = {}) {
  const result = await runJob({
    files: {
      in: "a\n",
      "bad.sh": `cat; sleep 60 >/dev/null 2>&1 & echo $! > $DIR/pid; echo last words >&2; ${fault}`,
    },
    settings,
    mapper: "cat",
    [role]: "sh $DIR/bad.sh",
  });
  expect(result).toMatchObject({ ...NOTHING_LEFT, diagnostics: expect.stringMatching(diagnostics) });
  await expectEnded(join(result.directory, "pid"));
}

describe("a task that goes wrong leaves no output, file or process", () => {
  test.each([
    ['throw new Error("boom")', /boom[^]*last words[^]*job\.ts:5/],
    ["process.exit(0)", /exited with status 0[^]*last words/],
    ['process.kill(process.pid, "SIGKILL")', /killed by SIGKILL[^]*last words/],
    ['setImmediate(() => { throw new Error("late") }); await new Promise(() => {})', /late/],
  ])("in a module: %s", moduleFails);

  test.each([
    ["mapper", "exit 3", /the mapper `.*` failed with exit status 3[^]*last words/],
    ["combiner", "exit 4", /the combiner `.*` failed with exit status 4[^]*last words/],
    ["reducer", "kill -9 $$", /the reducer `.*` failed with exit status 137[^]*last words/],
  ])("in a %s: %s", commandFails);

  // Side by side, so that the time-out is waited for only once.
  test("in one that hangs", () =>
    Promise.all([
      moduleFails("for (;;);", /timed out after 2 s[^]*last words/, IMPATIENT),
      moduleFails("await new Promise(() => {})", /timed out after 2 s/, IMPATIENT),
      commandFails("mapper", "wait", /timed out[^]*last words/, IMPATIENT),
      commandFails("combiner", "wait", /timed out[^]*last words/, IMPATIENT),
    ]));

  test("in a committer's commitJob", async () => {
    const committer = `export const committer = {
      commitJob() { throw new Error("no database"); },
      abortJob: () => writeFileSync("$DIR/aborted", ""),
    };`;
    const result = await runJob({ files: { ...INPUT, "job.ts": moduleThat("") + committer } });
    expect(result).toMatchObject({
      ...NOTHING_LEFT,
      diagnostics: expect.stringContaining("commitJob failed: no database"),
    });
    expect(existsSync(join(result.directory, "aborted"))).toBe(true);
  });
});

test("a second attempt replaces the first, whose output and counts are dropped", async () => {
  const fault = 'context.count("g", "n"); if (context.attemptId.endsWith("_0")) process.exit(1);';
  const result = await runJob({
    files: { ...INPUT, "job.ts": moduleThat(fault) },
    settings: { "mapreduce.map.maxattempts": 2, "mapreduce.job.reduces": 1 },
  });
  expect(result.output).toEqual({ _SUCCESS: "", "part-r-00000": "a good line\nbad\n" });
  expect(result.counters).toMatchObject({
    g: { n: 1 },
    "org.apache.hadoop.mapreduce.JobCounter": { NUM_FAILED_MAPS: 1 },
  });
  expect(result.warnings).toContain("TASK_RETRIED");
});

test("a module, mapper, combiner or reducer that reports progress outlives the time-out", async () => {
  const slow = "for n in 1 2 3 4 5 6; do echo reporter:status:$n >&2; sleep 0.5; done; cat";
  const busy = moduleThat("for (const end = Date.now() + 3000; Date.now() < end; ) context.progress();");
  const jobs = [
    { files: { ...INPUT, "job.ts": busy } },
    ...["mapper", "combiner", "reducer"].map((role) => ({
      files: { in: "a\n", "slow.sh": slow },
      mapper: "cat",
      [role]: "sh $DIR/slow.sh",
    })),
  ];
  const results = await Promise.all(jobs.map((job) => runJob({ ...job, settings: IMPATIENT })));
  expect(results.map(({ diagnostics }) => diagnostics)).toEqual(["", "", "", ""]);
});

test.each([
  ["renamed", (file: string) => renameSync(file, `${file}.old`)],
  ["cut", (file: string) => truncateSync(file, 2)],
  ["extended", (file: string) => appendFileSync(file, "more\n")],
])("a file %s after planning is an error that names it", async (_, change) => {
  const { job, directory, finish } = defineJob({
    files: INPUT,
    mapper: "cat",
    settings: { "mapreduce.map.maxattempts": 4 },
  });
  await job.submit();
  change(join(directory, "in/second"));
  const diagnostics = expect.stringMatching(/failed 1 time: \S+in\/second changed after it was planned/);
  expect(await finish()).toMatchObject({ ...NOTHING_LEFT, diagnostics });
});

test.each(["part-00000", "_SUCCESS"])("a store that fills up at %s keeps nothing", async (name) => {
  const memory = new MemoryFileSystem();
  const create = memory.create.bind(memory);
  memory.create = async (path, ...rest) => {
    await create(path, ...rest);
    if (path.name === name) throw new SplitwrightError("DISK_FULL", "no space left.");
  };
  const result = await runJob({
    files: INPUT,
    mapper: "cat",
    fileSystems: [memory],
    output: "mem://test/out",
  });
  expect(result).toMatchObject({ state: "FAILED", diagnostics: expect.stringContaining("no space left") });
  expect(await memory.status(memory.root.child("out"))).toBeUndefined();
});

test("of jobs that race for one output directory one wins, and the others touch nothing", async () => {
  const shared = scratch();
  const jobs = ["a", "b", "c"].map((line) =>
    defineJob({ files: { in: line }, mapper: "cat", output: join(shared, "out") }),
  );
  const submissions = await Promise.allSettled(jobs.map(({ job }) => job.submit()));
  const refusals = submissions.flatMap((result) =>
    result.status === "rejected" ? [result.reason.message] : [],
  );
  expect(refusals).toEqual(new Array(2).fill(expect.stringContaining("already exists")));
  const winner = submissions.findIndex(({ status }) => status === "fulfilled");
  await jobs[winner].finish();
  expect(filesIn(shared)).toEqual({ "out/_SUCCESS": "", "out/part-00000": `${"abc"[winner]}\t\n` });
  expect(readdirSync(shared)).toEqual(["out"]);
});

test("killJob stops a running job", async () => {
  const { job, directory, finish } = defineJob({
    files: { ...INPUT, "job.ts": moduleThat("for (;;);") },
    settings: ONE_BY_ONE,
  });
  await job.submit();
  await eventually(() => expect(readFileSync(join(directory, "pid"), "utf8")).not.toBe(""));
  await job.killJob();
  expect(isRunning(readFileSync(join(directory, "pid"), "utf8"))).toBe(false);
  expect(await finish()).toMatchObject({ ...NOTHING_LEFT, state: "KILLED" });
});

describe("as a process", () => {
  const RUN = [
    CLI,
    "run",
    "-D",
    "mapreduce.local.map.tasks.maximum=1",
    "--job",
    "job.ts",
    "-input",
    "in",
    "-output",
    "out",
  ];
  const LIBRARY = `
    import { FileInputFormat, FileOutputFormat, Job } from "${pathToFileURL(packageFile("dist/index.js"))}";
    const job = Job.getInstance().setModule("job.ts");
    job.getConfiguration().set("mapreduce.local.map.tasks.maximum", 1);
    FileInputFormat.addInputPath(job, "in");
    FileOutputFormat.setOutputPath(job, "out");
    await job.waitForCompletion();`;

  function start(command: string[], files: Record<string, string>) {
    const { directory } = defineJob({ files: { ...files, "main.mjs": LIBRARY, "tmp/.keep": "" } });
    const child = spawn(command[0], command.slice(1), {
      cwd: directory,
      env: { ...process.env, TMPDIR: join(directory, "tmp") },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const temporaries = () => Object.keys(filesIn(join(directory, "tmp"))).filter((name) => name !== ".keep");
    return { child, directory, temporaries, ended: Promise.all([text(child.stderr), once(child, "exit")]) };
  }

  async function interrupt(args: string[], signal: NodeJS.Signals) {
    const run = start([process.execPath, ...args], { ...INPUT, "job.ts": moduleThat("for (;;);") });
    await eventually(() => expect(readFileSync(join(run.directory, "pid"), "utf8")).not.toBe(""));
    expect(existsSync(join(run.directory, "out/part-m-00000"))).toBe(true);
    run.child.kill(signal);
    const [, [status]] = await run.ended;
    expect(status).not.toBe(0);
    await expectEnded(join(run.directory, "pid"));
    await eventually(() => expect(run.temporaries()).toEqual([]));
    return join(run.directory, "out");
  }

  test.each([
    ["the command", "SIGINT", RUN],
    ["the command", "SIGTERM", RUN],
    ["a program with no handler", "SIGINT", ["main.mjs"]],
  ] as const)("%s leaves nothing after %s", async (_, signal, args) => {
    expect(existsSync(await interrupt([...args], signal))).toBe(false);
  });

  test("kill -9 leaves no _SUCCESS, and still no process or temporary file", async () => {
    expect(readdirSync(await interrupt(RUN, "SIGKILL")).sort()).toEqual(["_temporary", "part-m-00000"]);
  });

  // A limit on the size of files makes writes fail part-way, as a full disk does.
  test.each([
    ["output", 0],
    ["spill", 1],
  ])("a disk that fills during the %s leaves nothing", async (_, reducers) => {
    const flood = moduleThat("for (let n = 0; n < 2e5; n++) context.write('key' + n, n);");
    const limited = ["/bin/sh", "-c", 'ulimit -f 1000; exec "$@"', "sh", process.execPath];
    const flags = ["-D", `mapreduce.job.reduces=${reducers}`, "-D", "mapreduce.map.maxattempts=1"];
    const run = start([...limited, ...RUN, ...flags], { ...INPUT, "job.ts": flood });
    const [log, [status]] = await run.ended;
    expect(log).toMatch(/cannot write .*: file too large\. Free some space/);
    expect([status, existsSync(join(run.directory, "out")), run.temporaries()]).toEqual([1, false, []]);
  });
});
