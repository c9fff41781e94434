import { afterAll, afterEach, expect, test, vi } from "vitest";
import { Path } from "../../src/core/fs/path.js";
import { Job } from "../../src/job/job.js";
import { shortUserName } from "../../src/security/credentials.js";
import { scratch } from "../support/cli.js";
import { startFaultProxy } from "../support/fault-proxy.js";
import { clusterSetting, control } from "./support/cluster.js";
import { clusterConf, defines, jobIdIn, onCluster, workspace } from "./support/yarn.js";

const space = await workspace();
await space.write("in/lines", "one\ntwo\n");

const PATIENCE = { timeout: 240_000, interval: 1000 };
const ONE_MAP = { "mapreduce.job.maps": 1, "mapreduce.job.reduces": 0, "mapreduce.map.maxattempts": 1 };
const OVER_REST = defines({ "splitwright.yarn.protocol": "rest" });
const stagingOf = (id: string) =>
  `hdfs://testcluster/tmp/hadoop-yarn/staging/${shortUserName(clusterConf())}/.staging/${id}`;
const statusOf = (id: string) => JSON.parse(onCluster(["status", id, "--format", "json"]).stdout);

function run(output: string, ...args: string[]) {
  return onCluster([
    "run",
    ...defines(ONE_MAP),
    "-input",
    space.path("in"),
    "-output",
    space.path(output),
    ...args,
  ]);
}

test("a failing mapper shows its last words, then and later, with secrets masked", async () => {
  const { status, stderr } = run(
    "failed",
    "-mapper",
    'sh -c "echo no such column >&2; echo password=hunter2 >&2; exit 3"',
  );
  expect(status).toBe(1);
  expect(stderr).toMatch(/failed with code 3[^]*stderr:[^]*no such column/);
  expect(stderr).not.toContain("hunter2");
  expect(stderr).toContain(`Its input was ${space.path("in/lines")}:0+8`);
  expect(await space.exists(space.path("failed"))).toBe(false);

  const id = jobIdIn(stderr);
  const manager = clusterSetting("yarn.resourcemanager.webapp.address.rm1");
  await vi.waitFor(async () => {
    const { app } = await (
      await fetch(`http://${manager}/ws/v1/cluster/apps/${id.replace("job", "application")}`)
    ).json();
    expect(app.logAggregationStatus).toBe("SUCCEEDED");
  }, PATIENCE);
  expect(statusOf(id)).toMatchObject({
    state: "FAILED",
    diagnostics: expect.stringContaining("no such column"),
  });
  const logs = onCluster(["logs", id]).stdout;
  expect(logs).toMatch(/==> attempt_\w+_m_000000_0 stderr <==[^=]*(=[^=]+)*no such column/);
  expect(logs).toContain("==> application master 1 syslog <==");
  expect(logs).not.toContain("End of LogType");
});

test("a module that throws names its own line, for a user who is no administrator", async () => {
  const module = `${scratch({ "strict.ts": "export function map(): void {\n  throw new Error('no header');\n}" })}/strict.ts`;
  await space.hdfs.mkdirs(new Path(space.path("public")));
  await space.hdfs.setPermission(new Path(space.path("public")), 0o777);
  const paths = ["-input", space.path("in"), "-output", space.path("public/out")];
  const { status, stderr } = onCluster(["run", ...defines(ONE_MAP), ...paths, "--job", module], {
    HADOOP_USER_NAME: "guest",
  });
  expect(status).toBe(1);
  expect(stderr).toMatch(/no header[^]*strict\.ts:2/);
  const { jobs } = JSON.parse(
    onCluster(["jobs", "--state", "failed", "--user", "guest", "--format", "json"]).stdout,
  );
  expect(jobs[0]).toMatchObject({ id: jobIdIn(stderr), user: "guest", state: "FAILED" });
});

test("an application master that cannot start says why, and leaves no staging directory", async () => {
  const settings = {
    "yarn.app.mapreduce.am.command-opts": "-XX:NoSuchOption",
    "mapreduce.am.max-attempts": 1,
  };
  const { status, stderr } = run("unstarted", "-mapper", "cat", ...defines(settings));
  expect(status).toBe(1);
  expect(stderr.split("Unrecognized VM option 'NoSuchOption'")).toHaveLength(2);
  expect(await space.exists(stagingOf(jobIdIn(stderr)))).toBe(false);
});

test("detached jobs: one waits with a reason, one outlives a failover, and both can be killed", async () => {
  const detach = (output: string) =>
    run(
      output,
      "--detach",
      "--queue",
      "narrow",
      "-mapper",
      'sh -c "echo asleep >&2; sleep 900"',
    ).stdout.trim();
  const [running, waiting] = [detach("running"), detach("waiting")];
  try {
    await vi.waitFor(
      () => expect(statusOf(waiting).diagnostics).toContain("AM resource limit exceeded"),
      PATIENCE,
    );
    expect(statusOf(waiting).state).toBe("PREP");
    expect(onCluster(["kill", waiting]).stdout).toBe(`Killed job ${waiting}\n`);
    expect(await space.exists(stagingOf(waiting))).toBe(false);

    await vi.waitFor(
      () => expect(onCluster(["logs", running, "--log", "stderr"]).stdout).toContain("asleep"),
      PATIENCE,
    );
    await control("resourcemanager-failover");
    expect(onCluster(["jobs", "--queue", "narrow", ...OVER_REST]).stdout).toContain(running);
    await vi.waitFor(
      () => expect(statusOf(running)).toMatchObject({ state: "RUNNING", maps: { total: 1 } }),
      PATIENCE,
    );
    expect(await space.exists(space.path("running/_temporary"))).toBe(true);
    expect(onCluster(["kill", running, ...OVER_REST]).stdout).toBe(`Killed job ${running}\n`);
  } finally {
    for (const id of [running, waiting]) onCluster(["kill", id]);
  }
  expect(await space.exists(space.path("running"))).toBe(false);
  expect(await space.exists(stagingOf(running))).toBe(false);
  await vi.waitFor(
    () => expect(onCluster(["logs", running, "--log", "stderr"]).stdout).toContain("asleep"),
    PATIENCE,
  );
});

test.each(["rest", "rpc"])("an unknown job id is an error over %s", (protocol) => {
  const route = defines({ "splitwright.yarn.protocol": protocol });
  expect(onCluster(["status", "job_1700000000000_0001", ...route])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("is no MapReduce job"),
  });
});

test.each(["rest", "rpc"])(
  "an unknown queue is rejected in the ResourceManager's words over %s",
  async (protocol) => {
    const route = defines({ "splitwright.yarn.protocol": protocol });
    const { status, stderr } = run("unqueued", "-mapper", "cat", "--queue", "nightly", ...route);
    expect(status).toBe(2);
    expect(stderr).toMatch(
      /the queue "nightly" does not exist[^]*root\.default[^]*rejected.*unknown queue: nightly/,
    );
    expect(await space.exists(stagingOf(jobIdIn(stderr)))).toBe(false);
  },
);

const managers = ["rm1", "rm2"].map((id) => clusterSetting(`yarn.resourcemanager.webapp.address.${id}`));

async function activeManager() {
  const reply = await fetch(`http://${managers[0]}/ws/v1/cluster/metrics`);
  await reply.text();
  return new URL(reply.url);
}

let proxy: Awaited<ReturnType<typeof startFaultProxy>> | undefined;
afterEach(() => proxy?.close());
afterAll(async () => {
  if ((await activeManager()).host !== managers[0]) await control("resourcemanager-failover");
});

/** A job that reaches the active ResourceManager through a proxy alone. `atSubmission` runs just before the POST. */
async function proxiedJob(name: string, atSubmission: () => void, settings = {}) {
  proxy = await startFaultProxy(Number((await activeManager()).port));
  const conf = clusterConf({
    ...ONE_MAP,
    "mapreduce.input.fileinputformat.inputdir": space.path("in"),
    "mapreduce.output.fileoutputformat.outputdir": space.path(name),
    "yarn.resourcemanager.webapp.address.rm1": `127.0.0.1:${proxy.port}`,
    "yarn.resourcemanager.webapp.address.rm2": `127.0.0.1:${proxy.port}`,
    "splitwright.yarn.protocol": "rest",
    "splitwright.yarn.timeout": "5s",
    ...settings,
  });
  const onTrace = (line: string) => line.startsWith("write job.xml") && atSubmission();
  return Job.getInstance(conf, { name: space.path(name), onTrace }).setMapperCommand("cat");
}

async function applicationsNamed(name: string): Promise<{ state: string }[]> {
  const { apps } = await (await fetch(new URL("/ws/v1/cluster/apps", await activeManager()))).json();
  return apps.app.filter((app: { name: string }) => app.name === space.path(name));
}

test.each(["drop", "cut", "stall"] as const)(
  "the reply to a submission meets a %s: one job, not two",
  async (kind) => {
    const job = await proxiedJob(kind, () => proxy!.inject({ kind, afterBytes: 20, times: 2 }));
    // The job must outlast the stalls, to be there for the kill.
    job.setMapperCommand("sleep 300");
    await job.submit();
    expect(proxy!.counts.strikes).toBe(2);
    expect(await applicationsNamed(kind)).toHaveLength(1);

    proxy!.inject({ kind, afterBytes: 700 });
    await job.killJob();
    expect(proxy!.counts.strikes).toBe(1);
    expect(await applicationsNamed(kind)).toMatchObject([{ state: "KILLED" }]);
  },
);

test("a job succeeds while replies keep being dropped", async () => {
  const job = await proxiedJob(
    "flaky",
    () => proxy!.inject({ kind: "drop", afterBytes: 12_000, times: Infinity }),
    {
      "mapreduce.client.completion.pollinterval": 200,
    },
  );
  expect(await job.waitForCompletion()).toBe(true);
  expect(proxy!.counts.strikes).toBeGreaterThan(2);
  expect(await space.read("flaky")).toEqual({ _SUCCESS: "", "part-00000": "one\t\ntwo\t\n" });
});

test("a submission whose replies never arrive is withdrawn, and the error says how to make sure", async () => {
  const job = await proxiedJob("lost", () => proxy!.inject({ kind: "drop", times: Infinity }), {
    "splitwright.yarn.attempts": 2,
  });
  await expect(job.submit()).rejects.toThrow(
    /cannot submit the job: .*may have arrived.*splitwright status job_/,
  );
  await vi.waitFor(
    async () => expect(await applicationsNamed("lost")).toMatchObject([{ state: "KILLED" }]),
    PATIENCE,
  );
});
