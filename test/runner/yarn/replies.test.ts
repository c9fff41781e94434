import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { MemoryFileSystem } from "../../../src/fs/memory/memory-file-system.js";
import { Stores } from "../../../src/fs/stores.js";
import { shortUserName } from "../../../src/security/credentials.js";
import { listJobs } from "../../../src/runner/yarn/job-list.js";
import { createYarnRunner } from "../../../src/runner/yarn/yarn-runner.js";
import { failure } from "../../support/failure.js";
import { closedPort } from "../../support/fault-proxy.js";

// Replies that a healthy cluster cannot be made to give. test/hadoop proves the protocol itself.

const ID = "job_1700000000000_0001";
const APP = "GET /ws/v1/cluster/apps/application_1700000000000_0001";
const SUBMIT = "POST /ws/v1/cluster/apps";
const USER_INFO = "GET /ws/v1/cluster/userinfo";
const INFO = "GET /ws/v1/cluster/info";
const ME = shortUserName(new Configuration());
const HISTORY = `GET /ws/v1/history/mapreduce/jobs/${ID}`;

type Reply = [status: number, body: unknown, headers?: Record<string, string>];

const app = (fields: object): Reply => [
  200,
  { app: { applicationType: "MAPREDUCE", name: "n", user: ME, ...fields } },
];
const FORGOTTEN: Reply = [404, { RemoteException: { exception: "NotFoundException" } }];

/** One server plays every service. A route gives its replies in turn, and then repeats the last. */
async function cluster(given: Record<string, Reply[]>) {
  const routes: typeof given = { [USER_INFO]: [[200, { requestedUser: ME }]], ...given };
  const requests: string[] = [];
  const server = createServer((request, response) => {
    const route = `${request.method} ${request.url!.split("?")[0]}`;
    if (route !== USER_INFO && route !== INFO) requests.push(route);
    const replies = routes[route] ?? [[404, "<html>Not Found</html>"]];
    const [status, body, headers] = replies.length > 1 ? replies.shift()! : replies[0];
    request.resume();
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());

  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const conf = new Configuration()
    .set("fs.defaultFS", "hdfs://memory")
    .set("splitwright.yarn.protocol", "rest")
    .set("yarn.resourcemanager.webapp.address", address)
    .set("yarn.resourcemanager.address", `127.0.0.1:${await closedPort()}`)
    .set("mapreduce.jobhistory.webapp.address", address)
    .set("yarn.resourcemanager.connect.retry-interval.ms", 20)
    .set("splitwright.yarn.attempts", 2);
  const staging = new MemoryFileSystem("hdfs://memory");
  const directory = staging.root.child(ID);
  await staging.create(directory.child("job.xml"), Buffer.from(conf.toXml()));
  for (const name of ["job.split", "job.splitmetainfo"]) await staging.create(directory.child(name), []);
  const warnings: string[] = [];
  const stop = new AbortController();
  const observer = {
    signal: stop.signal,
    onTrace() {},
    onWarning: ({ code }: { code: string }) => warnings.push(code),
  };
  const runner = createYarnRunner({ conf, stores: new Stores(conf, {}, [staging]), observer });
  return {
    runner,
    conf,
    requests,
    warnings,
    stop,
    observer,
    submit: () => runner.submit({ id: ID, directory, conf }),
  };
}

test.each<[string, Reply, RegExp]>([
  [
    "a denial",
    [403, { RemoteException: { message: "User u cannot submit" } }],
    /User u cannot submit.*HADOOP_USER_NAME/,
  ],
  [
    "a standby alone",
    [200, "This is standby RM. Can not find any active RM."],
    /no ResourceManager is active/,
  ],
  [
    "another service",
    [200, "<html>Welcome</html>"],
    /Check that this is the web address of a ResourceManager/,
  ],
  ["a redirect to itself", [307, "", { location: "/again" }], /unexpected reply \(HTTP 307/],
  ["a gateway's failure", [502, "Bad \u001b[2Jgateway"], /HTTP 502: Bad \\u001b\[2Jgateway/],
])("%s is never taken for a submitted job", async (_, reply, message) => {
  const { submit } = await cluster({ [SUBMIT]: [reply] });
  await expect(submit()).rejects.toThrow(message);
});

test("a job that a failover lost before it was saved is submitted again, under the same id", async () => {
  const { submit, requests } = await cluster({
    [SUBMIT]: [[202, ""]],
    [APP]: [app({ state: "NEW_SAVING" }), FORGOTTEN, app({ state: "ACCEPTED" })],
  });
  expect((await submit()).id).toBe(ID);
  expect(requests).toEqual([SUBMIT, APP, APP, SUBMIT, APP]);
});

test("a submission that is cancelled half-way is killed", async () => {
  const kill = `${APP.replace("GET", "PUT")}/state`;
  const { submit, stop, requests } = await cluster({
    [SUBMIT]: [[202, ""]],
    [APP]: [app({ state: "NEW_SAVING" })],
    [kill]: [[200, { state: "KILLED" }]],
  });
  const submitted = submit();
  await expect.poll(() => requests).toContain(APP);
  stop.abort();
  await expect(submitted).rejects.toMatchObject({ name: "AbortError" });
  expect(requests.at(-1)).toBe(kill);
});

test("the signal ends a wait for the ResourceManager, and the job can still be killed", async () => {
  const kill = `${APP.replace("GET", "PUT")}/state`;
  const { runner, stop, observer, requests } = await cluster({
    [APP]: [app({ state: "ACCEPTED" }), [503, ""], app({ state: "ACCEPTED" }), app({ state: "KILLED" })],
    [kill]: [[202, { state: "ACCEPTED" }]],
  });
  observer.onTrace = () => stop.abort();
  const job = await runner.attach(ID);
  await expect(job.status()).rejects.toMatchObject({ name: "AbortError" });
  await job.kill();
  expect(requests.slice(2)).toEqual([APP, kill, APP]);
});

test("without a history server, a job still ends, and its counters are missed aloud", async () => {
  const { runner, warnings } = await cluster({
    [APP]: [app({ state: "FINISHED", finalStatus: "SUCCEEDED" })],
  });
  const job = await runner.attach(ID);
  expect((await job.status()).state).toBe("SUCCEEDED");
  expect([await job.counters(), warnings]).toEqual([{}, ["NO_COUNTERS"]]);
});

test.each([
  ["2.7.3", false],
  ["2.10.2", true],
])("Hadoop %s gets its library jars as one wildcard: %s", async (hadoopVersion, expected) => {
  const { runner, conf } = await cluster({ [INFO]: [[200, { clusterInfo: { hadoopVersion } }]] });
  await runner.configure(conf, "java");
  expect(conf.getBoolean("mapreduce.client.libjars.wildcard", true)).toBe(expected);
});

test.each([
  ["2.10.2", /does not hand logs out; `yarn logs -applicationId application_/],
  ["3.3.6", /have expired/],
])("logs that Hadoop %s does not give are explained", async (hadoopVersion, reason) => {
  const { runner, observer } = await cluster({
    [INFO]: [[200, { clusterInfo: { hadoopVersion } }]],
    [APP]: [app({ state: "KILLED" })],
    [`${APP}/appattempts`]: [
      [200, { appAttempts: { appAttempt: [{ containerId: "container_1", nodeHttpAddress: "" }] } }],
    ],
  });
  const warned = vi.spyOn(observer, "onWarning");
  for await (const log of (await runner.attach(ID)).logs!()) expect.unreachable(log.source);
  expect(warned).toHaveBeenLastCalledWith({ code: "NO_LOGS", message: expect.stringMatching(reason) });
});

test("FINISHED without a verdict is no success", async () => {
  const { runner } = await cluster({ [APP]: [app({ state: "FINISHED", finalStatus: "UNDEFINED" })] });
  expect((await (await runner.attach(ID)).status()).state).toBe("FAILED");
});

test("a job that the ResourceManager has forgotten is found in the history", async () => {
  const job = { name: "old", state: "SUCCEEDED", mapsTotal: 7, reducesTotal: 1 };
  const { runner } = await cluster({ [APP]: [FORGOTTEN], [HISTORY]: [[200, { job }]] });
  expect(await (await runner.attach(ID)).status()).toMatchObject({ name: "old", maps: { completed: 7 } });
});

test("another framework's application, or a path, is no job", async () => {
  const { runner } = await cluster({ [APP]: [app({ state: "RUNNING", applicationType: "SPARK" })] });
  for (const id of [ID, "../scheduler"])
    await expect(runner.attach(id)).rejects.toMatchObject({ code: "JOB_NOT_FOUND" });
});

test.each<[string, Reply, RegExp]>([
  ["another user", [200, { clusterUserInfo: { requestedUser: "dr.who" } }], /takes us for dr\.who/],
  ["no login", [403, "no"], /HTTP 403/],
])("with %s, nothing is submitted over REST", async (_, reply, reason) => {
  const { submit, requests } = await cluster({ [USER_INFO]: [reply], [SUBMIT]: [[202, ""]] });
  await expect(submit()).rejects.toThrow(reason);
  expect(requests).toEqual([]);
});

test.each(["", "auto"])(
  "with the protocol '%s' a job goes by RPC, whose failure names REST",
  async (value) => {
    const { submit, conf, requests } = await cluster({ [SUBMIT]: [[202, ""]] });
    conf.set("splitwright.yarn.protocol", value);
    await expect(submit()).rejects.toThrow(/refused the connection.*splitwright\.yarn\.protocol=rest/);
    expect(requests).toEqual([]);
  },
);

test.each([
  ["privacy", "hadoop.rpc.protection"],
  ["authentication", "your Kerberos login"],
])("under Kerberos with %s, nothing goes to a REST API without TLS", async (protection, reason) => {
  const { runner, conf, requests } = await cluster({ [APP]: [app({ state: "ACCEPTED" })] });
  conf.set("hadoop.security.authentication", "kerberos").set("hadoop.rpc.protection", protection);
  await expect(runner.attach(ID)).rejects.toMatchObject(failure("PLAIN_HTTP_REFUSED", reason));
  expect(requests).toEqual([]);
});

test("a job that arrives as another user's is killed at once", async () => {
  const kill = `${APP.replace("GET", "PUT")}/state`;
  const { submit, requests } = await cluster({
    [USER_INFO]: [[404, ""]],
    [SUBMIT]: [[202, ""]],
    [APP]: [app({ id: "application_1700000000000_0001", state: "NEW_SAVING", user: "dr.who" })],
    [kill]: [[200, { state: "KILLED" }]],
  });
  await expect(submit()).rejects.toThrow(/for a job of dr\.who.*splitwright\.yarn\.protocol=rpc/);
  expect(requests).toEqual([SUBMIT, APP, kill]);
});

test("a failover is waited for, aloud, for as long as Hadoop's key allows", async () => {
  const standby: Reply = [200, "This is standby RM."];
  const { runner, conf, warnings } = await cluster({
    [APP]: [...Array(20).fill(standby), app({ state: "ACCEPTED" }), standby],
  });
  conf.unset("splitwright.yarn.attempts").set("yarn.resourcemanager.connect.retry-interval.ms", 1);
  const job = await runner.attach(ID);
  expect(warnings).toEqual(["RESOURCE_MANAGER_AWAY"]);
  conf.set("yarn.resourcemanager.connect.max-wait.ms", 0);
  await expect(job.status()).rejects.toThrow(/no ResourceManager is active/);
});

test("a server that has never answered gets few tries, unless Hadoop's key is set", async () => {
  const attach = async (settings: Record<string, number>) => {
    const { runner, conf } = await cluster({
      [USER_INFO]: [...Array(20).fill([503, "starting"]), [200, { requestedUser: ME }]],
      [APP]: [app({ state: "ACCEPTED" })],
    });
    conf.unset("splitwright.yarn.attempts").set("yarn.resourcemanager.connect.retry-interval.ms", 1);
    for (const [key, value] of Object.entries(settings)) conf.set(key, value);
    return (await runner.attach(ID)).id;
  };
  await expect(attach({})).rejects.toThrow(/tried 15 times/);
  expect(await attach({ "yarn.resourcemanager.connect.max-wait.ms": 60_000 })).toBe(ID);
});

test("tasks that failed or were killed are no progress", async () => {
  const job = {
    ...{ mapsTotal: 4, mapsCompleted: 4, mapProgress: 100, successfulMapAttempts: 1, runningMapAttempts: 0 },
    ...{ reducesTotal: 1, reducesCompleted: 1, reduceProgress: 100 },
    ...{ successfulReduceAttempts: 0, runningReduceAttempts: 0 },
  };
  const { runner } = await cluster({
    [APP]: [app({ state: "RUNNING" })],
    [`GET /proxy/application_1700000000000_0001/ws/v1/mapreduce/jobs/${ID}`]: [[200, { job }]],
  });
  expect(await (await runner.attach(ID)).status()).toMatchObject({
    maps: { completed: 1, progress: 0.25 },
    reduces: { completed: 0, progress: 0 },
  });
});

test("jobs are listed newest first, by their own state and by any queue above theirs", async () => {
  const listed = (id: number, queue: string, finalStatus: string) => {
    return {
      id: `application_1_000${id}`,
      state: "FINISHED",
      finalStatus,
      queue,
      startedTime: id,
      progress: 100,
    };
  };
  const apps = [
    listed(1, "root.etl.a", "FAILED"),
    listed(2, "root.etl.b", "SUCCEEDED"),
    listed(3, "root.etl2", "FAILED"),
  ];
  const { conf } = await cluster({ "GET /ws/v1/cluster/apps": [[200, { apps: { app: apps } }]] });
  const ids = async (queue?: string) =>
    (await listJobs(conf, { states: ["FAILED"], queue }, {})).map(({ id }) => id);
  expect(await ids()).toEqual(["job_1_0003", "job_1_0001"]);
  expect(await ids("etl")).toEqual(["job_1_0001"]);
});
