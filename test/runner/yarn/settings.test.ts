import { describe, expect, test } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { MemoryFileSystem } from "../../../src/fs/memory/memory-file-system.js";
import { Path } from "../../../src/core/fs/path.js";
import { Stores } from "../../../src/fs/stores.js";
import {
  historyServerUrl,
  resourceManagerAddresses,
  resourceManagerUrls,
} from "../../../src/runner/yarn/yarn-addresses.js";
import {
  checkMasterEnvironment,
  masterCommand,
  masterEnvironment,
} from "../../../src/runner/yarn/master-launch.js";
import { checkScheduling } from "../../../src/runner/yarn/scheduler-checks.js";
import { checkSharedPaths, checkStaging } from "../../../src/runner/yarn/staging.js";
import {
  keyThatNeedsRpc,
  masterNeeds,
  refuseBadSettings,
  submissionOf,
} from "../../../src/runner/yarn/submission.js";
import { configureTasks } from "../../../src/runner/yarn/task-launch.js";
import { SplitwrightError } from "../../../src/core/support/errors.js";
import { scratch } from "../../support/cli.js";

function confOf(settings: Record<string, string | number>, env = {}) {
  const conf = new Configuration({ env });
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}

const RM = "yarn.resourcemanager";

test.each([
  [{}, "http://localhost:8088"],
  [{ [`${RM}.hostname`]: "rm" }, "http://rm:8088"],
  [{ [`${RM}.address`]: "rm:8032" }, "http://rm:8088"],
  [{ [`${RM}.webapp.address`]: " http://rm:80/ " }, "http://rm"],
  [{ [`${RM}.webapp.address`]: "0.0.0.0:9000", [`${RM}.hostname`]: "rm" }, "http://rm:9000"],
  [{ "yarn.http.policy": "HTTPS_ONLY", [`${RM}.hostname`]: "rm" }, "https://rm:8090"],
  [
    {
      [`${RM}.ha.enabled`]: "true",
      [`${RM}.ha.rm-ids`]: "a, b",
      [`${RM}.hostname.a`]: "one",
      [`${RM}.webapp.address.b`]: "two:1",
    },
    "http://one:8088,http://two:1",
  ],
])("the ResourceManager of %j is %s", (settings, expected) => {
  expect(
    resourceManagerUrls(confOf(settings))
      .map(({ origin }) => origin)
      .join(),
  ).toBe(expected);
});

test.each([
  [{ [`${RM}.hostname`]: "rm" }, "rm:8032"],
  [{ [`${RM}.address`]: "0.0.0.0:8050", [`${RM}.webapp.address`]: "rm:8088" }, "rm:8050"],
  [{ [`${RM}.ha.enabled`]: "true", [`${RM}.ha.rm-ids`]: "a", [`${RM}.address.a`]: "[::1]:80" }, "[::1]:80"],
])("the RPC address of %j is %s", (settings, name) => {
  expect(resourceManagerAddresses(confOf(settings))).toMatchObject([{ name }]);
});

test("the history server is beside the ResourceManager unless it is named", () => {
  expect(historyServerUrl(confOf({ [`${RM}.hostname`]: "rm" })).host).toBe("rm:19888");
  expect(historyServerUrl(confOf({ "mapreduce.jobhistory.address": "hs:10020" })).host).toBe("hs:19888");
});

test.each([
  [`${RM}.webapp.address`, "rm:8088/cluster?x", resourceManagerUrls],
  [`${RM}.webapp.address`, "rm:99999", resourceManagerUrls],
  ["yarn.app.mapreduce.am.log.level", "INFO; id", masterCommand],
  ["mapreduce.job.log4j-properties-file", "/etc/$(id).properties", masterCommand],
  ["yarn.app.mapreduce.am.resource.memory-mb", "2 GB", refuseBadSettings],
  ["mapreduce.job.am.strict-locality", "/a/b/c", refuseBadSettings],
  ["mapreduce.job.reservation.id", "tomorrow", refuseBadSettings],
  ["mapreduce.job.send-token-conf", "dfs.(", refuseBadSettings],
  ["mapreduce.job.priority", "URGENT", refuseBadSettings],
  ["mapreduce.application.framework.path", "/apps/mr.tgz#framework", masterEnvironment],
])("%s=%s is refused by name", (key, value, read) => {
  expect(() => read(confOf({ [key]: value }))).toThrow(key);
});

test("a job's name, queue and paths stay out of the master's command line", () => {
  const keys = ["name", "queuename", "tags", "jar", "dir"].map((name) => [`mapreduce.job.${name}`, "$(id)"]);
  expect(masterCommand(confOf(Object.fromEntries(keys)))).toBe(masterCommand(confOf({})));
});

test.each([
  ["2.10.2", false, true],
  ["3.1.1.7.1.9.0-387", false, true],
  ["3.3.6-amzn-2", false, true],
  ["3.4.0", true, false],
  ["3.5.0", false, false],
  ["3.10.1", false, false],
  [undefined, false, true],
])("Hadoop %s gets the marker for --add-opens: %s, or the variable: %s", (version, marker, variable) => {
  expect(masterCommand(confOf({}), version).includes("<ADD_OPENS>")).toBe(marker);
  expect(masterEnvironment(confOf({}), version).has("JDK_JAVA_OPTIONS")).toBe(variable);
  expect(masterCommand(confOf({ "mapreduce.jvm.add-opens-as-default": "true" }), version)).toContain(
    "<ADD_OPENS>",
  );
});

test.each([
  [{}, 1536, 1],
  [{ mb: 1024, "cpu-vcores": 2 }, 1024, 2],
  [{ mb: 1024, "memory-mb": 2048, "cpu-vcores": 2, vcores: 3 }, 2048, 3],
  [{ memory: "4Gi" }, 4096, 1],
])("the master's resources %j are %i MB and %i cores", (given, memory, vCores) => {
  const keys = Object.entries(given).map(([name, value]) => [
    `yarn.app.mapreduce.am.resource.${name}`,
    value,
  ]);
  expect(masterNeeds(confOf(Object.fromEntries(keys)))).toMatchObject({
    memory: { amount: memory },
    vCores: { amount: vCores },
  });
});

test("the master's profiler writes among its logs, and only when it is asked for", () => {
  const conf = confOf({ "yarn.app.mapreduce.am.profile.params": "-XX:StartFlightRecording=filename=%s" });
  expect(masterCommand(conf)).not.toContain("FlightRecording");
  expect(masterCommand(conf.set("yarn.app.mapreduce.am.profile", true))).toContain(
    "-XX:StartFlightRecording=filename=<LOG_DIR>/profile.out org.apache.",
  );
});

test("a variable that this machine lacks is left for the worker", () => {
  const settings = { "yarn.app.mapreduce.am.env": "A=$HADOOP_HOME/a,B=$HERE/b,C=${env.THERE}/c" };
  const conf = confOf(settings, { HERE: "/here" });
  expect(Object.fromEntries(masterEnvironment(conf))).toMatchObject({
    A: "$HADOOP_HOME/a",
    B: "/here/b",
    C: "${THERE}/c",
  });
  expect(checkMasterEnvironment(conf)).toMatchObject([
    { message: expect.stringContaining("uses $HADOOP_HOME, which") },
  ]);
  expect(checkMasterEnvironment(confOf(settings, { HERE: "/here", HADOOP_HOME: "/h" }))).toEqual([]);
});

test.each([
  ["yarn.app.mapreduce.am.resource.yarn.io/gpu", true],
  ["mapreduce.job.am.strict-locality", true],
  ["yarn.app.mapreduce.am.resource.vcores", false],
])("%s needs RPC: %s", (key, needs) => {
  expect(keyThatNeedsRpc(confOf({ [key]: 1 }))).toBe(needs ? key : undefined);
});

describe("the Streaming jar", () => {
  test("is found in an installation, beside its sources", async () => {
    const names = ["hadoop-streaming-3.4.2-sources.jar", "hadoop-streaming-3.4.2.jar"];
    const home = scratch(Object.fromEntries(names.map((name) => [`share/hadoop/tools/lib/${name}`, ""])));
    const conf = confOf({}, { HADOOP_HOME: home });
    await configureTasks(conf, "streaming");
    expect(conf.get("mapreduce.job.jar")).toBe(`file:${home}/share/hadoop/tools/lib/${names[1]}`);
  });

  test("joins the libraries of a job that has a jar of its own", async () => {
    const conf = confOf({
      "splitwright.streaming.jar": "/opt/s.jar",
      "mapreduce.job.jar": "my.jar",
      tmpjars: "a.jar",
    });
    await configureTasks(conf, "streaming");
    expect([conf.get("mapreduce.job.jar"), conf.get("tmpjars")]).toEqual(["my.jar", "a.jar,file:/opt/s.jar"]);
  });
});

test("a path on this machine draws a warning", () => {
  const shared = { "fs.defaultFS": "hdfs://nn", "mapreduce.input.fileinputformat.inputdir": "/in" };
  expect(checkSharedPaths(confOf(shared))).toEqual([]);
  expect(
    checkSharedPaths(confOf({ ...shared, "mapreduce.output.fileoutputformat.outputdir": "file:/out" })),
  ).toMatchObject([{ code: "PATH_NOT_SHARED" }]);
});

describe.each([
  ["viewfs://fed", {}],
  ["hdfs://fed", { "fs.hdfs.impl": "org.apache.hadoop.hdfs.ViewDistributedFileSystem" }],
])("staging behind the mount table of %s", (view, settings) => {
  function mounted() {
    const conf = confOf({
      ...settings,
      "fs.defaultFS": view,
      "fs.viewfs.mounttable.fed.link./tmp": "hdfs://real/scratch",
    });
    const store = new MemoryFileSystem("hdfs://real");
    return { conf, store, stores: new Stores(conf, {}, [store]) };
  }

  test("NodeManagers are told where the files really are", async () => {
    const { conf, store, stores } = mounted();
    for (const name of ["job.xml", "job.split", "job.splitmetainfo"])
      await store.create(new Path(`hdfs://real/scratch/job/${name}`), []);
    conf.set("mapreduce.job.cache.files", `${view}/tmp/job/libjars/*,abfs://lake/table#t`);
    const job = { id: "job_1_0001", directory: new Path(`${view}/tmp/job`), conf };
    const { files } = (await submissionOf(job, stores)).master;
    expect(Array.from(files, ([link, { path }]) => `${link} ${path}`)).toEqual([
      "job.xml hdfs://real/scratch/job/job.xml",
      "jobSubmitDir/job.split hdfs://real/scratch/job/job.split",
      "jobSubmitDir/job.splitmetainfo hdfs://real/scratch/job/job.splitmetainfo",
      "libjars/* hdfs://real/scratch/job/libjars",
      "t abfs://lake/table",
    ]);
  });

  test("safe mode is noticed", async () => {
    const { conf, store, stores } = mounted();
    store.mkdirs = () => Promise.reject(new SplitwrightError("SAFE_MODE", "real is in safe mode."));
    expect(await checkStaging(conf, stores)).toMatchObject([{ code: "SAFE_MODE" }]);
  });
});

describe("queues", () => {
  const leaf = (queueName: string) => ({ queueName, state: "RUNNING" });
  const parent = (queueName: string, ...queue: object[]) => ({ ...leaf(queueName), queues: { queue } });
  const scheduler = {
    type: "capacityScheduler",
    ...parent("root", parent("a", leaf("etl"), leaf("dev")), parent("b", leaf("dev"))),
  };
  const verdict = (queue: string | undefined, root: object = scheduler, nodes = [8192]) =>
    checkScheduling(confOf(queue ? { "mapreduce.job.queuename": queue } : {}), root, nodes)
      .map(({ severity, message }) => `${severity}: ${message}`)
      .join();

  test.each([
    ["etl", /^$/],
    ["root.b.dev", /^$/],
    ["dev", /^warning.*several/],
    ["a", /^warning.*only holds other queues/],
    ["ETL", /^warning.*does not exist/],
    [undefined, /^warning.*"default" does not exist/],
  ])("%s", (queue, expected) => expect(verdict(queue)).toMatch(expected));

  test("a container is an error only if no queue could grant it", () => {
    const limited = (name: string, memory: number) => ({
      ...leaf(name),
      maximumAllocation: { memory, vCores: 4 },
    });
    const root = (most: number) => ({
      ...scheduler,
      ...parent("root", limited("default", 1024), limited("big", most)),
    });
    expect(verdict(undefined, root(4096))).toMatch(/^warning: .*1536 MB.* root\.default grants has 1024\.$/);
    expect(verdict(undefined, root(1200))).toMatch(/^error: .*1536 MB.* 1200\.$/);
  });

  test("nodes bound the containers", () => {
    expect(verdict("etl", scheduler, [1024, 1200])).toMatch(
      /^error: yarn.app.mapreduce.am.resource.mb asks for 1536 MB.* 1200\.$/,
    );
    expect(verdict("etl", scheduler, [])).toMatch(/^warning.*no healthy NodeManager/);
  });
});
