// What the local runner does about tasks that stall, flood, lose a process or meet a limit of the system.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, fstatSync, openSync, readdirSync, readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { createLocalRunner } from "../../../src/runner/local/local-runner.js";
import {
  namingLimit,
  takeLogTail,
  TICK_MILLISECONDS,
  trimLog,
  Watchdog,
} from "../../../src/runner/local/supervision.js";
import { packageFile } from "../../../src/support/package-file.js";
import { CLI, scratch } from "../../support/cli.js";
import { failure } from "../../support/failure.js";
import { filesIn, runJob } from "./jobs.js";

describe("the watchdog", () => {
  function watch(timeout: number) {
    vi.useFakeTimers({ toFake: ["performance"] });
    onTestFinished(() => void vi.useRealTimers());
    const watchdog = new Watchdog(timeout);
    /** The milliseconds until it fires, if that is within a minute. */
    const wait = () => {
      for (let waited = TICK_MILLISECONDS; waited <= 60_000; waited += TICK_MILLISECONDS) {
        vi.advanceTimersByTime(TICK_MILLISECONDS);
        if (watchdog.tick()) return waited;
      }
    };
    return { watchdog, wait };
  }

  test("fires for a worker that never reports, after allowing for its start", () => {
    expect(watch(2000).wait()).toBe(12_000);
  });

  test("does not count the time for which the client was suspended", () => {
    const { watchdog, wait } = watch(2000);
    watchdog.beat();
    vi.advanceTimersByTime(3_600_000);
    expect(watchdog.tick()).toBe(false);
    watchdog.beat();
    expect(wait()).toBe(2000);
  });

  test("never fires with a time-out of 0", () => expect(watch(0).wait()).toBeUndefined());
});

describe("a log keeps only its end", () => {
  test("when it is trimmed", () => {
    const log = openSync(join(scratch(), "log"), "a+");
    onTestFinished(() => closeSync(log));
    writeSync(log, `${"x".repeat(2 ** 21)}end`);
    trimLog(log);
    expect(fstatSync(log).size).toBe(16_384);
    expect(`${takeLogTail(log)}`).toMatch(/^x{16381}end$/);
  });

  test("while a command floods it", async () => {
    const flood = `yes ${"x".repeat(999)} | head -c 20000000 >&2; echo last words >&2
      echo "log=$(wc -c < /proc/$(ps -o pgid= -p $$ | tr -d ' ')/fd/2)" >&2; exit 1`;
    const { diagnostics } = await runJob({ files: { in: "a\n", flood }, mapper: "sh $DIR/flood" });
    expect(Number(/last words\s+log=(\d+)$/.exec(diagnostics)![1])).toBeLessThan(2 ** 21);
  });
});

/** Kills the `cat` of its own task that carries one of its streams: the other holder of that pipe. */
const KILL_CARRIER = `pipe=$(readlink /proc/$$/fd/$1)
  until [ "$found" ]; do
    for pid in $(pgrep -g 0 -x cat); do
      [ "$(readlink /proc/$pid/fd/$2)" = "$pipe" ] && kill -9 $pid && found=yes
    done
  done`;

// The input is longer than the pipes hold, so that its carrier is still there to be killed.
test.each([
  ["mapper", "stdin", "0 1"],
  ["combiner", "stdout", "1 0"],
  ["reducer", "stderr", "2 0"],
])("a task fails if the process that carries its %s's %s is killed", async (role, stream, descriptors) => {
  const result = await runJob({
    files: { in: "a line\n".repeat(40_000), "kill.sh": KILL_CARRIER },
    mapper: "cat",
    [role]: `sh $DIR/kill.sh ${descriptors}`,
  });
  expect(result).toMatchObject({ state: "FAILED", output: undefined });
  expect(result.diagnostics).toMatch(new RegExp(`carries the ${stream} of the ${role} .* status 137`));
});

test.each(["combiner", "reducer"])("a %s that stops reading early fails the job", async (role) => {
  const result = await runJob({
    files: { in: "line\n".repeat(200_000) },
    mapper: "cat",
    [role]: "head -n 1",
  });
  expect(result).toMatchObject({ state: "FAILED", output: undefined });
  expect(result.diagnostics).toContain(`the ${role} \`head -n 1\` ended before it had read all its input`);
});

test("kill -9 while a job is staged leaves no temporary file", async () => {
  const directory = scratch({
    in: "a\n",
    "tmp/.keep": "",
    "main.mjs": `
      import { Configuration, FileInputFormat, FileOutputFormat, Job } from "${pathToFileURL(packageFile("dist/index.js"))}";
      import { readdirSync, writeFileSync } from "node:fs";
      function onTrace() {
        if (!readdirSync("tmp", { recursive: true }).some((name) => name.endsWith("job.split"))) return;
        writeFileSync("staged", "");
        process.kill(process.pid, "SIGKILL");
      }
      const job = Job.getInstance(new Configuration(), { onTrace }).setMapperCommand("cat");
      FileInputFormat.addInputPath(job, "in");
      FileOutputFormat.setOutputPath(job, "out");
      await job.waitForCompletion();`,
  });
  const env = { ...process.env, TMPDIR: join(directory, "tmp") };
  await once(spawn(process.execPath, ["main.mjs"], { cwd: directory, env, stdio: "ignore" }), "exit");
  expect(["staged", "out"].map((name) => existsSync(join(directory, name)))).toEqual([true, false]);
  await vi.waitFor(() => expect(readdirSync(env.TMPDIR)).toEqual([".keep"]), { timeout: 30_000 });
});

test("a reducer merges more spills than ulimit -n lets it open", () => {
  const cwd = scratch({
    in: "a\n".repeat(100),
    "job.ts": readFileSync(packageFile("examples/wordcount.ts")),
  });
  const line = `run -D mapreduce.input.fileinputformat.split.maxsize=2 -D mapreduce.local.map.tasks.maximum=1 --job job.ts -input in -output out`;
  const limited = ["-c", 'ulimit -n 100; exec "$@"', "sh", process.execPath, CLI, ...line.split(" ")];
  const { status, stderr } = spawnSync("/bin/sh", limited, { cwd, encoding: "utf8" });
  expect([status, stderr]).toEqual([0, expect.stringContaining("TOTAL_LAUNCHED_MAPS=100")]);
  expect(filesIn(join(cwd, "out"))["part-r-00000"]).toBe("a\t100\n");
});

test.each([
  ["EMFILE", "SYSTEM_LIMIT", "ulimit -n"],
  ["EAGAIN", "SYSTEM_LIMIT", "ulimit -u"],
  ["ENOMEM", "SYSTEM_LIMIT", "mapreduce.task.io.sort.mb"],
  ["E2BIG", "SYSTEM_LIMIT", "stream.jobconf.truncate.limit"],
  ["EDQUOT", "DISK_FULL", "mapreduce.cluster.local.dir"],
])("%s is named with its cure", (code, named, cure) => {
  expect(namingLimit(Object.assign(new Error(code), { code }))).toMatchObject(failure(named, code, cure));
});

test("on Windows the local runner says to use WSL", async () => {
  const conf = new Configuration();
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  onTestFinished(() => platform.mockRestore());
  expect(await createLocalRunner({ conf }).check(conf, "module")).toMatchObject([
    { code: "UNSUPPORTED_PLATFORM", severity: "error", cure: expect.stringContaining("WSL") },
  ]);
});
