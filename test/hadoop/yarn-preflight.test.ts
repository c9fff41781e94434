import { afterAll, expect, test } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { collectBytes } from "../../src/fs/contents.js";
import { Path } from "../../src/core/fs/path.js";
import { submissionOf } from "../../src/runner/yarn/submission.js";
import { shortUserName } from "../../src/security/credentials.js";
import { scratch } from "../support/cli.js";
import { closedPort } from "../support/fault-proxy.js";
import { clusterConfDir, control } from "./support/cluster.js";
import { packJar } from "./support/java.js";
import { Oracle } from "./support/oracle.js";
import { clusterConf, defines, onCluster, workspace } from "./support/yarn.js";

const space = await workspace();
await space.write("in/lines", "one\ntwo\n");
const oracle = new Oracle({ confDir: clusterConfDir() });
afterAll(() => oracle.close());

const paths = ["-input", space.path("in"), "-output", space.path("out")];

function errorsOf(args: string[], env = {}): { code: string; message: string; cure: string }[] {
  const { stdout, stderr, status } = onCluster(["check", "--format", "json", ...paths, ...args], env);
  expect(status, stderr).toBeLessThan(2);
  return JSON.parse(stdout).findings.filter(({ severity }: { severity: string }) => severity === "error");
}

const streaming = (settings: Record<string, string | number>, env = {}) =>
  errorsOf(["-mapper", "cat", ...defines(settings)], env);

test("a sound job has no error, and leaves nothing behind", async () => {
  expect(streaming({ "yarn.app.mapreduce.am.staging-dir": space.path("staging") })).toEqual([]);
  expect(await space.exists(space.path("staging"))).toBe(false);
});

test.each([
  ["mapreduce.map.memory.mb", 3073, "CONTAINER_TOO_LARGE"],
  ["mapreduce.reduce.cpu.vcores", 5, "CONTAINER_TOO_LARGE"],
  ["yarn.app.mapreduce.am.resource.mb", 4096, "CONTAINER_TOO_LARGE"],
  ["yarn.app.mapreduce.am.resource.memory-mb", "4Gi", "CONTAINER_TOO_LARGE"],
  ["mapreduce.job.log4j-properties-file", "/no/such.properties", "CACHE_FILE_MISSING"],
  ["mapreduce.job.split.metainfo.maxsize", 20, "METAINFO_TOO_LARGE"],
  ["mapred.input.format.class", "org.apache.hadoop.mapred.FixedLengthInputFormat", "INPUT_FORMAT_UNKNOWN"],
  ["splitwright.streaming.jar", "hdfs:///no/such.jar", "STREAMING_JAR_MISSING"],
])("%s=%s is %s", (key, value, code) => {
  expect(streaming({ [key]: value })).toMatchObject([{ code }]);
});

test.each([
  ["closed", "QUEUE_STOPPED"],
  ["root", "QUEUE_UNKNOWN"],
])("the queue %s is the warning %s, since a placement rule may replace it", (queue, code) => {
  const { stdout } = onCluster(["check", "--format", "json", ...paths, "-mapper", "cat", "--queue", queue]);
  expect(JSON.parse(stdout).findings).toContainEqual(expect.objectContaining({ code, severity: "warning" }));
});

test("a staging directory of another user", async () => {
  await space.hdfs.mkdirs(new Path(space.path("foreign/guest/.staging")), 0o755);
  const errors = streaming(
    { "yarn.app.mapreduce.am.staging-dir": space.path("foreign") },
    { HADOOP_USER_NAME: "guest" },
  );
  expect(errors).toContainEqual(expect.objectContaining({ code: "STAGING_NOT_OURS" }));
});

test("safe mode", async () => {
  await control("safemode-enter");
  try {
    expect(streaming({})).toContainEqual(expect.objectContaining({ code: "SAFE_MODE" }));
  } finally {
    await control("safemode-leave");
  }
});

test.each([
  ["rpc", "address"],
  ["rest", "webapp.address"],
])("over %s, a ResourceManager that is down is passed over, and two are an error", async (protocol, key) => {
  const down = `127.0.0.1:${await closedPort()}`;
  const [active, standby] = ["rm1", "rm2"].map((id) => ({
    "splitwright.yarn.protocol": protocol,
    [`yarn.resourcemanager.${key}.${id}`]: down,
  }));
  // Only the web side of a standby leads to the active one.
  if (protocol === "rest") expect(streaming(active)).toEqual([]);
  expect(streaming(standby)).toEqual([]);
  expect(streaming({ ...active, ...standby })).toMatchObject([
    { code: "CLUSTER_UNAVAILABLE", message: expect.stringContaining(`${down} refused the connection`) },
  ]);
});

test("classes that javac made are checked in their jar", () => {
  const jar = packJar(`${scratch()}/words.jar`, "sample/Words");
  const check = (mapper: string) => errorsOf(["--jar", jar, "--mapper-class", mapper]);
  expect(check("sample.Words$Split")).toEqual([]);
  expect(check("sample.Words$OldSplit")).toEqual([]);
  expect(check("sample.Words.Split")).toMatchObject([
    { code: "CLASS_NOT_FOUND", cure: "Did you mean sample.Words$Split?" },
  ]);
  for (const name of ["Base", "NeedsArgument", "NotStatic"]) {
    expect(check(`sample.Words$${name}`)).toMatchObject([{ code: "CLASS_NOT_CONSTRUCTIBLE" }]);
  }
});

const MASTER = "yarn.app.mapreduce.am";

test.each<Record<string, string | number>>([
  {},
  {
    [`${MASTER}.admin-command-opts`]: "-Dadmin=1",
    [`${MASTER}.env`]: "A=1,B=$A/x,HADOOP_MAPRED_HOME=${HADOOP_HOME},C=dropped,LD_LIBRARY_PATH=/opt/lib",
    [`${MASTER}.env.C`]: "x,y",
    [`${MASTER}.log.level`]: "DEBUG",
    [`${MASTER}.container.log.limit.kb`]: 64,
    [`${MASTER}.container.log.backups`]: 2,
    [`${MASTER}.resource.cpu-vcores`]: 2,
    "mapreduce.job.user.classpath.first": "true",
    "mapreduce.job.priority": "HIGH",
    "mapreduce.job.tags": "nightly",
    "mapreduce.job.acl-view-job": "ops",
    "mapreduce.am.max-attempts": 1,
    "mapreduce.jvm.add-opens-as-default": "false",
    "mapreduce.client.libjars.wildcard": "false",
  },
  {
    "mapreduce.job.classloader": "true",
    "yarn.application.classpath": "/etc/hadoop, /opt/a/*",
    "mapreduce.job.queuename": "narrow",
    [`${MASTER}.resource.memory-mb`]: "2G",
    [`${MASTER}.resource.vcores`]: 3,
    [`${MASTER}.profile`]: "true",
    "mapreduce.job.am.strict-locality": "/rack0,/rack1/a,b,/rack0/c",
    "mapreduce.job.log4j-properties-file": space.path("in/lines"),
  },
  {
    "mapreduce.application.framework.path": space.path("mr.tgz#mr"),
    "mapreduce.application.classpath": "$PWD/mr/*",
  },
])("the launch context is YARNRunner's (%#)", async (settings) => {
  if (!(await space.exists(space.path("mr.tgz")))) await space.write("mr.tgz", "");
  const local = scratch({ "a b.txt": "a", "tools.zip": "", "one.jar": "", "two.zip": "" });
  const { stdout, stderr } = onCluster([
    ...[
      "run",
      "--detach",
      ...paths,
      "-mapper",
      "cat",
      "-files",
      `${local}/a%20b.txt#notes,${space.path("in/lines")}#shipped`,
    ],
    ...["-archives", `${local}/tools.zip`, "-libjars", `${local}/one.jar,${local}/two.zip`],
    ...defines({
      ...settings,
      // The job only has to be staged, and this keeps its directory.
      [`${MASTER}.command-opts`]: "-XX:NoSuchOption",
      "mapreduce.task.files.preserve.failedtasks": "true",
    }),
  ]);
  const id = stdout.trim();
  expect(id, stderr).toMatch(/^job_/);
  onCluster(["kill", id]);
  const directory = new Path(
    `hdfs://testcluster/tmp/hadoop-yarn/staging/${shortUserName(clusterConf())}/.staging/${id}`,
  );
  const conf = Configuration.fromXml(await collectBytes(space.hdfs.read(directory.child("job.xml"))));
  const { master, ...ours } = await submissionOf({ id, directory, conf }, space.stores, "3.4.2");
  const theirs = await oracle.ask("LaunchContext", { directory: String(directory) });
  await space.hdfs.delete(directory, { recursive: true });

  const files = Array.from(master.files, ([link, { path, type, visibility, size, timestamp }]) => {
    return [link, { resource: encodeURI(String(path)), type, visibility, size, timestamp }];
  });
  expect({
    name: ours.name,
    queue: ours.queue,
    priority: ours.priority,
    attempts: ours.maxAttempts,
    tags: ours.tags,
    resource: master.resources,
    places: master.places,
    resources: Object.fromEntries(files),
    environment: Object.fromEntries(master.environment),
    command: master.command,
    acls: ours.acls,
  }).toEqual(theirs);
});
