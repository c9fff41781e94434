import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, request, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { currentUser } from "../../src/fs/qualify.js";
import { CLI, scratch } from "../support/cli.js";
import { shell } from "../support/shell.js";
import { startSmallCluster, type SmallCluster } from "./support/small-cluster.js";

const data = randomBytes(6_000_000);
let cluster: SmallCluster;
let conf: Configuration;
/** What to do to each transfer once a megabyte has passed, and to how many more. */
let fault: { strike: (drop: () => void) => void; times: number };

/** Stands before the NameNode and, by rewriting its redirects, before the DataNode too. */
const relay = createServer((asked, answer) => {
  const isToDataNode = asked.url!.includes("namenoderpcaddress");
  const server = conf.get(isToDataNode ? "dfs.datanode.http.address" : "dfs.namenode.http-address");
  const onward = request(`http://${server}${asked.url}`, { method: asked.method, headers: asked.headers });
  const drop = () => [asked.socket, onward].forEach((side) => side.destroy());
  const watch = (body: IncomingMessage) => {
    let passed = 0;
    return body.on("data", (chunk) => {
      if (passed < 1e6 && (passed += chunk.length) >= 1e6 && fault.times-- > 0) {
        body.unpipe().pause();
        fault.strike(drop);
      }
    });
  };
  answer.on("close", () => onward.destroy());
  watch(asked).pipe(onward.on("error", drop));
  onward.on("response", (reply) => {
    if (reply.headers.location)
      reply.headers.location = reply.headers.location.replace(/\/\/[^/]+/, `//${relayAddress()}`);
    watch(reply.on("error", drop)).pipe(answer.writeHead(reply.statusCode!, reply.headers));
  });
});
const relayAddress = () => `127.0.0.1:${(relay.address() as AddressInfo).port}`;
const relayed = (path: string) => `webhdfs://${relayAddress()}${path}`;
const fs = (...args: string[]) => shell(args, conf);
const isWhole = async (path: string) => Buffer.from((await fs("-cat", path)).stdout, "latin1").equals(data);

beforeAll(async () => {
  const serverFiles = () => ({ "core-site.xml": { "fs.trash.interval": 60 } });
  cluster = await startSmallCluster({ yarn: false, serverFiles });
  conf = new Configuration({ confDir: cluster.confDir }).set("dfs.client.failover.sleep.base.millis", 5);
  await once(relay.listen(0, "127.0.0.1"), "listening");
  await shell(["-put", "-", "/source"], conf, {
    input: (async function* () {
      yield data;
    })(),
  });
});

afterAll(async () => {
  relay.closeAllConnections();
  relay.close();
  await cluster?.stop();
});

test("transfers whose connections drop twice still arrive whole", async () => {
  const local = scratch({ file: data });
  fault = { strike: (drop) => drop(), times: 2 };
  expect(await fs("-put", `${local}/file`, relayed("/dropped"))).toMatchObject({ status: 0 });
  expect(fault.times).toBeLessThan(0);
  expect(await isWhole("/dropped")).toBe(true);
  fault.times = 2;
  expect(await fs("-get", relayed("/source"), `${local}/copy`)).toMatchObject({ status: 0 });
  expect(fault.times).toBeLessThan(0);
  expect(readFileSync(`${local}/copy`).equals(data)).toBe(true);
});

test("an upload that never gets through fails, and keeps the file that it was to replace", async () => {
  await fs("-mkdir", "/never");
  await fs("-cp", "/source", "/never/file");
  fault = { strike: (drop) => drop(), times: Infinity };
  const { status, stderr } = await fs(
    "-put",
    "-f",
    join(scratch({ file: randomBytes(3e6) }), "file"),
    relayed("/never"),
  );
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^put: .*connection/)]);
  expect((await fs("-ls", "-C", "/never")).stdout).toBe("/never/file\n");
  expect(await isWhole("/never/file")).toBe(true);
});

async function interrupted(...args: string[]) {
  const child = spawn(process.execPath, [CLI, "fs", ...args], {
    env: { ...process.env, HADOOP_CONF_DIR: cluster.confDir },
  });
  fault = { strike: () => child.kill("SIGINT"), times: 1 };
  return (await once(child, "close"))[0];
}

test("Ctrl-C in mid-transfer leaves the old file, and no draft", async () => {
  const local = scratch({ old: "old", other: randomBytes(6e6) });
  expect(await interrupted("-get", "-f", relayed("/source"), `${local}/old`)).toBe(130);
  expect(readdirSync(local)).toEqual(["old", "other"]);
  expect(readFileSync(`${local}/old`, "utf8")).toBe("old");

  await fs("-mkdir", "/stopped");
  await fs("-cp", "/source", "/stopped/file");
  expect(await interrupted("-put", "-f", `${local}/other`, relayed("/stopped/file"))).toBe(130);
  expect((await fs("-ls", "-C", "/stopped")).stdout).toBe("/stopped/file\n");
  expect(await isWhole("/stopped/file")).toBe(true);
});

test.each(["hdfs", "webhdfs"])("over %s, -rm uses the trash that only the server has set", async (scheme) => {
  expect(conf.getFloat("fs.trash.interval", 0)).toBe(0);
  await fs("-cp", "/source", `/${scheme}`);
  const path = scheme === "hdfs" ? "/hdfs" : `webhdfs://${conf.get("dfs.namenode.http-address")}/webhdfs`;
  expect((await fs("-rm", path)).stderr).toMatch(/^Moved: /);
  expect(await isWhole(`/user/${currentUser()}/.Trash/Current/${scheme}`)).toBe(true);
});
