import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { scratch } from "../../support/cli.js";
import { clusterSetting } from "../support/cluster.js";
import { defines, jobIdIn } from "../support/yarn.js";
import { command, confDir, home, succeed, zone, type Variables } from "./secure-cluster.js";

// The part of kerberos.test.ts that listens to the client's own sockets.

const TELLTALES = {
  "a name": /confidential-name/,
  contents: /confidential-contents/,
  "a setting": /confidential-setting/,
  "a secret": /confidential-secret/,
  "a token": /HDFS_DELEGATION_TOKEN|kms-dt|urlString|delegation=/,
  "a cookie": /hadoop\.auth=/,
};
const PLAIN_WEBHDFS = { "dfs.http.policy": "HTTP_ONLY" };
const ACCEPTED = { "splitwright.allow.plain.http": "true" };
const NOTHING_DEMANDED = { "hadoop.rpc.protection": "authentication", "dfs.encrypt.data.transfer": "false" };

function wiretap() {
  const directory = scratch();
  const preload = new URL("wiretap.mjs", import.meta.url);
  const streams = () => readdirSync(directory).map((name) => readFileSync(`${directory}/${name}`, "latin1"));
  return {
    env: { WIRETAP: directory, NODE_OPTIONS: `--import ${preload}` },
    ports: () => readdirSync(directory).map((name) => name.split("-")[2]),
    overheard: () =>
      Object.entries(TELLTALES).flatMap(([what, telltale]) =>
        streams().some((stream) => telltale.test(stream)) ? what : [],
      ),
  };
}

/** A -put, a listing, a -cat and a job. */
function work(directory: string, settings: Variables, env: Variables, jobFlags: string[] = []) {
  const shell = (args: string[], input?: string) =>
    succeed(["fs", ...defines(settings), ...args], env, input).stdout;
  const file = `${directory}/confidential-name`;
  shell(["-mkdir", directory]);
  shell(["-put", "-", file], "confidential-contents\n");
  expect(shell(["-ls", directory])).toContain(file);
  expect(shell(["-cat", file])).toBe("confidential-contents\n");
  const job = defines({
    ...settings,
    "mapreduce.job.maps": 1,
    "mapreduce.job.credentials.json": `${scratch({ secrets: '{"database": "confidential-secret"}' })}/secrets`,
    "fs.s3a.secret.key": "confidential-setting",
  });
  const steps = [
    "-input",
    file,
    "-output",
    `${directory}/out`,
    "-mapper",
    "tee /dev/stderr",
    "-reducer",
    "NONE",
  ];
  const { stdout, stderr } = succeed(["run", ...job, ...steps, ...jobFlags], env);
  return { id: jobIdIn(stdout + stderr), stderr };
}

describe("on the wire", () => {
  test("no name, content, token or secret is in the clear", async () => {
    const { env, ports, overheard } = wiretap();
    const { id, stderr } = work(`${home}/tapped`, { "hadoop.rpc.protection": "privacy" }, env);
    expect(stderr).toContain("MAP_INPUT_RECORDS=1");
    await expect
      .poll(() => command(["logs", id, "--log", "stderr"], env).stdout, { timeout: 60_000, interval: 1000 })
      .toContain("confidential-contents");
    expect(overheard()).toEqual([]);
    const portOf = (key: string) => clusterSetting(key, confDir).split(":").at(-1);
    const servers = [
      "dfs.namenode.rpc-address.testcluster.nn1",
      "dfs.namenode.https-address.testcluster.nn1",
      "yarn.resourcemanager.address.rm1",
      "yarn.resourcemanager.webapp.https.address.rm1",
      "mapreduce.jobhistory.webapp.https.address",
      "hadoop.kms.http.port",
    ];
    expect(ports()).toEqual(expect.arrayContaining(servers.map(portOf)));
  });

  test("all of them are overheard once the user gives the protection up", () => {
    const { env, overheard } = wiretap();
    const settings = { ...PLAIN_WEBHDFS, ...ACCEPTED, "hadoop.rpc.protection": "authentication" };
    succeed(["kill", work(`${home}/overheard`, settings, env, ["--detach"]).id]);
    expect(overheard()).toEqual(Object.keys(TELLTALES));
  });

  test.each<[string, Variables]>([
    ["dfs.encrypt.data.transfer", {}],
    ["dfs.data.transfer.protection", { ...NOTHING_DEMANDED, "dfs.data.transfer.protection": "integrity" }],
    ["its RPC is signed or encrypted", { ...NOTHING_DEMANDED, "hadoop.rpc.protection": "integrity" }],
    ["the NameNode demands encrypted transfer", NOTHING_DEMANDED],
  ])("plain HTTP is refused, and never opened, for this reason: %s", (reason, settings) => {
    const { env, ports } = wiretap();
    const flags = defines({ ...PLAIN_WEBHDFS, ...settings });
    const { status, stderr } = command(["fs", ...flags, "-cat", `${zone}/in/text`], env);
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(`${reason}.*splitwright.allow.plain.http=true`),
    ]);
    const rpc = ["nn1", "nn2"].map((id) =>
      clusterSetting(`dfs.namenode.rpc-address.testcluster.${id}`, confDir),
    );
    expect(rpc).toEqual(expect.arrayContaining(ports().map((port) => `localhost:${port}`)));
  });

  test("a certificate that nobody vouches for is refused", () => {
    const { stderr } = command(["jobs", "-D", "splitwright.yarn.protocol=rest"], { NODE_EXTRA_CA_CERTS: "" });
    expect(stderr).toContain("is not trusted");
  });

  test("a job runs without YARN's web services where they would be plain HTTP", () => {
    const { env, ports } = wiretap();
    const plain = defines({
      "yarn.http.policy": "HTTP_ONLY",
      "mapreduce.jobhistory.http.policy": "HTTP_ONLY",
    });
    const job = [
      "-input",
      `${home}/in`,
      "-output",
      `${home}/unwatched`,
      "-mapper",
      "cat",
      "-reducer",
      "NONE",
    ];
    const { stderr } = succeed(["run", ...plain, "-D", "mapreduce.job.maps=1", ...job], env);
    expect(stderr).toMatch(/counters.*splitwright.allow.plain.http=true/);
    for (const args of [["logs"], ["status", "-D", "splitwright.yarn.protocol=rest"]])
      expect(command([...args, jobIdIn(stderr), ...plain], env).stderr).toContain(
        "would travel over plain HTTP",
      );
    for (const key of ["yarn.resourcemanager.webapp.address.rm1", "mapreduce.jobhistory.webapp.address"])
      expect(ports()).not.toContain(clusterSetting(key, confDir).split(":")[1]);
  });
});
