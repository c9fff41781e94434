import { describe, expect, test } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { historyServerUrl, resourceManagerUrls } from "../../../src/runner/yarn/yarn-addresses.js";
import { masterEnvironment } from "../../../src/runner/yarn/master-environment.js";
import { checkScheduling } from "../../../src/runner/yarn/scheduler-checks.js";
import { checkSharedPaths } from "../../../src/runner/yarn/staging.js";
import { masterCommand, priorityOf } from "../../../src/runner/yarn/submission.js";
import { configureTasks, findStreamingJar } from "../../../src/runner/yarn/task-launch.js";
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

test("the history server is beside the ResourceManager unless it is named", () => {
  expect(historyServerUrl(confOf({ [`${RM}.hostname`]: "rm" })).host).toBe("rm:19888");
  expect(historyServerUrl(confOf({ "mapreduce.jobhistory.address": "hs:10020" })).host).toBe("hs:19888");
});

test.each([
  [`${RM}.webapp.address`, "rm:8088/cluster?x", resourceManagerUrls],
  [`${RM}.webapp.address`, "rm:99999", resourceManagerUrls],
  ["yarn.app.mapreduce.am.log.level", "INFO; id", masterCommand],
  ["mapreduce.job.priority", "URGENT", priorityOf],
  ["mapreduce.application.framework.path", "/apps/mr.tgz#framework", masterEnvironment],
])("%s=%s is refused by name", (key, value, read) => {
  expect(() => read(confOf({ [key]: value }))).toThrow(key);
});

test("a job's name, queue and paths stay out of the master's command line", () => {
  const keys = ["name", "queuename", "tags", "jar", "dir"].map((name) => [`mapreduce.job.${name}`, "$(id)"]);
  expect(masterCommand(confOf(Object.fromEntries(keys)))).toBe(masterCommand(confOf({})));
});

describe("the Streaming jar", () => {
  test("is found in an installation, beside its sources", async () => {
    const names = ["hadoop-streaming-3.4.2-sources.jar", "hadoop-streaming-3.4.2.jar"];
    const home = scratch(Object.fromEntries(names.map((name) => [`share/hadoop/tools/lib/${name}`, ""])));
    expect((await findStreamingJar(confOf({}, { HADOOP_HOME: home })))?.name).toBe(names[1]);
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
    ["dev", /^error.*several/],
    ["a", /^error.*only holds other queues/],
    ["ETL", /^error.*does not exist/],
    [undefined, /^warning.*"default" does not exist/],
  ])("%s", (queue, expected) => expect(verdict(queue)).toMatch(expected));

  test("a scheduler that makes queues on demand stops no job", () => {
    expect(verdict("new", { ...scheduler, autoCreationEligibility: "flexible" })).toMatch(/^warning/);
    expect(verdict("new", { type: "fairScheduler" })).toBe("");
  });

  test("nodes bound the containers", () => {
    expect(verdict("etl", scheduler, [1024, 1200])).toMatch(
      /^error: yarn.app.mapreduce.am.resource.mb asks for 1536 MB.* 1200\.$/,
    );
    expect(verdict("etl", scheduler, [])).toMatch(/^warning.*no healthy NodeManager/);
  });
});
