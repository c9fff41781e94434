import { randomBytes, randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { collectBytes } from "../../src/fs/contents.js";
import { FileFlag } from "../../src/core/inventory/inventory.js";
import { planSplits, type PlanOptions } from "../../src/plan/plan-splits.js";
import { scratch, splitwright } from "../support/cli.js";
import { failure } from "../support/failure.js";
import { closedPort, startFaultProxy } from "../support/fault-proxy.js";
import { clusterConfDir, control } from "./support/cluster.js";
import { nameNodes, rpcCalls, withFileSystem, writeFiles, type HdfsFile } from "./support/hdfs.js";
import { Oracle, type HadoopSplit } from "./support/oracle.js";

const RECURSIVE = { "mapreduce.input.fileinputformat.input.dir.recursive": "true" };
const MIB = 2 ** 20;
const confDir = clusterConfDir();
const oracle = new Oracle({ confDir });
const home = `/tmp/plans-${randomUUID()}`;
const at = (scheme: string, path: string) => `${scheme}://testcluster${home}/${path}`;

/** Any of these names may end a page, and so become the cursor. Half sort below zero as signed bytes. */
const paged = (directory: string, count: number, length: (index: number) => number): HdfsFile[] =>
  Array.from({ length: count }, (_, index) => ({
    path: `${home}/${directory}/${index % 2 ? "é" : "a"}${index} +%41&;=`,
    length: length(index),
  }));

function configured(settings: Record<string, string | number> = {}) {
  const conf = new Configuration({ confDir }).set("dfs.client.failover.sleep.base.millis", 50);
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}

/** Outside a listing, the NameNode shuffles replicas for each caller. */
function comparable(splits: Iterable<object>) {
  return [...(splits as Iterable<HadoopSplit>)].map(({ path, start, length, hosts }) => ({
    path,
    start,
    length,
    hosts: hosts.toSorted(),
  }));
}

const plan = async (paths: string, options: PlanOptions = {}) =>
  comparable(await planSplits({ conf: configured(), paths, recursive: true, ...options }));

beforeAll(async () => {
  const names = [
    "a b",
    "a+b",
    "100%",
    "a%20b",
    "a;b",
    "a?b#c",
    "k=a,",
    "a[1]",
    "a1",
    "{x}",
    "é",
    "e\u0301",
    "日本😀",
    "~",
  ];
  const files: HdfsFile[] = [
    ...names.map((name, index) => ({ path: `names/${name}/${name}.txt`, length: 1000 + 100 * index })),
    { path: "empty", length: 0 },
    { path: "blocks", length: 10_000 },
    { path: "whole.gz", length: 5000 },
    { path: "_hidden", length: 10 },
    { path: "_temporary/part", length: 10 },
    { path: "appended", length: 1500, append: 1000, appendInNewBlock: 700 },
    { path: "open", length: 2500, open: true },
    { path: "open-and-empty", length: 0, open: true },
    { path: "xor", length: 5 * MIB, blockSize: MIB, policy: "XOR-2-1-1024k" },
    { path: "reed-solomon", length: 4 * MIB + 5, blockSize: MIB, policy: "RS-3-2-1024k" },
    { path: "tiny-stripe", length: 10, blockSize: MIB, policy: "RS-3-2-1024k" },
  ];
  await writeFiles(oracle, [
    ...files.map((file) => ({ ...file, path: `${home}/tree/${file.path}` })),
    ...paged("tree/paged", 1200, (index) => (index % 5 < 3 ? 1 + index : 0)),
  ]);
  await withFileSystem(at("hdfs", "tree/nothing"), configured(), (fs, path) => fs.mkdirs(path));
});

afterAll(async () => {
  await oracle.close();
  await withFileSystem(`hdfs://testcluster${home}`, configured(), (fs, path) =>
    fs.delete(path, { recursive: true }),
  );
});

it.each([
  ["file", "wasm"],
  ["file", "ts"],
  ["combine", "wasm"],
] as const)("writes Hadoop's split files over RPC: %s on %s", async (planner, engine) => {
  const settings = { ...RECURSIVE, "mapreduce.input.fileinputformat.split.maxsize": "700000" };
  const expected = await oracle.plan({ paths: [at("hdfs", "tree")], planner, settings });
  const out = scratch();
  const defines = Object.entries(settings).flatMap(([key, value]) => ["-D", `${key}=${value}`]);
  const args = [
    "plan",
    `${home}/tree`,
    ...defines,
    "--planner",
    planner,
    "--engine",
    engine,
    "--write-splits",
    out,
  ];
  expect(splitwright(args, { env: { HADOOP_CONF_DIR: confDir } })).toMatchObject({ status: 0 });
  expect(readFileSync(join(out, "job.split")).equals(expected.split)).toBe(true);
  expect(readFileSync(join(out, "job.splitmetainfo")).equals(expected.metaInfo)).toBe(true);
});

it("flags open and erasure-coded files", async () => {
  const { inventory } = await planSplits({ conf: configured(), paths: at("hdfs", "tree"), recursive: true });
  const flagged = (flag: number) =>
    Array.from({ length: inventory.fileCount }, (_, row) => row)
      .filter((row) => inventory.hasFlag(row, flag))
      .map((row) => inventory.path(row).split("/").at(-1));
  expect(flagged(FileFlag.open)).toEqual(["open", "open-and-empty"]);
  expect(flagged(FileFlag.erasureCoded)).toEqual(["reed-solomon", "tiny-stripe", "xor"]);
  expect(flagged(FileFlag.corrupt)).toEqual([]);
});

it("plans in/* and in/*/* alike, with a call for each directory and none for a file", async () => {
  const files = Array.from({ length: 5000 }, (_, index) => ({
    path: `${home}/in/d${Math.floor(index / 100)}/f${index}`,
    length: index % 20 === 0 ? 1 + index / 20 : 0,
  }));
  await writeFiles(oracle, files);
  const plans = [];
  for (const glob of ["in/*", "in/*/*"]) {
    const { proxy, settings } = await throughProxy("hdfs");
    plans.push(await plan(at("hdfs", glob), { conf: configured(settings), recursive: false }));
    expect(rpcCalls(proxy)).toEqual(Array(51).fill("getListing"));
  }
  expect(plans[0]).toHaveLength(5000);
  expect(plans[1]).toEqual(plans[0]);
  expect(plans[1]).toEqual(comparable((await oracle.plan({ paths: [at("hdfs", "in/*/*")] })).splits));
});

it.each(["hdfs", "webhdfs"])("plans an Iceberg table on %s from its log", async (scheme) => {
  const table = at(scheme, `iceberg-${scheme}`);
  await withFileSystem(table, configured(), async (fileSystem, root) => {
    for (const name of readdirSync("examples/events/metadata"))
      await fileSystem.create(
        root.child("metadata").child(name),
        readFileSync(`examples/events/metadata/${name}`),
      );
  });
  const lengths = async (paths: string) =>
    Array.from(await planSplits({ paths, conf: configured() }), ({ length }) => length);
  const local = await lengths(`file://${process.cwd()}/examples/events`);
  expect(local.length).toBeGreaterThan(100);
  expect(await lengths(table)).toEqual(local);
});

/** Settings that put a proxy before the active NameNode, and make that the first one to be tried. */
async function throughProxy(scheme: string) {
  const [active, standby] = await nameNodes();
  const [kind, port] = scheme === "hdfs" ? (["rpc", "rpcPort"] as const) : (["http", "httpPort"] as const);
  const proxy = await startFaultProxy(active[port]);
  onTestFinished(proxy.close);
  const settings = {
    [`dfs.namenode.${kind}-address.testcluster.nn1`]: `127.0.0.1:${proxy.port}`,
    [`dfs.namenode.${kind}-address.testcluster.nn2`]: `127.0.0.1:${standby[port]}`,
  };
  return { proxy, settings, server: `127.0.0.1:${proxy.port}` };
}

describe.each(["hdfs", "webhdfs"])("%s://", (scheme) => {
  const directory = at(scheme, "tree/paged");
  const impatient = { "ipc.client.rpc-timeout.ms": 2000, "dfs.webhdfs.socket.read-timeout": "2s" };
  let expected: ReturnType<typeof comparable>;

  beforeAll(async () => {
    expected = comparable((await oracle.plan({ paths: [directory] })).splits);
    expect(expected.length).toBeGreaterThan(1200);
  });

  it.each(["tree", "tree/blocks", "tree/names/*/*", "tree/{xor,paged/é1*}"])(
    "plans %s as Hadoop does",
    async (glob) => {
      const paths = [at(scheme, glob)];
      expect(await plan(paths[0])).toEqual(
        comparable((await oracle.plan({ paths, settings: RECURSIVE })).splits),
      );
      // The old API breaks ties between hosts at random.
      const ranges = (splits: ReturnType<typeof comparable>) =>
        splits.map((split) => ({ ...split, hosts: split.hosts.length }));
      const old = await oracle.plan({ paths, settings: RECURSIVE, planner: "mapred" });
      expect(ranges(await plan(paths[0], { planner: "mapred" }))).toEqual(ranges(comparable(old.splits)));
    },
  );

  it("loses and repeats nothing when the NameNode fails over between two pages", async () => {
    const { proxy, settings, server } = await throughProxy(scheme);
    const trace: string[] = [];
    proxy.inject({ kind: "pause", afterBytes: 100_000, during: () => control("namenode-failover") });
    try {
      const conf = configured(settings);
      expect(await plan(directory, { conf, onTrace: (line) => trace.push(line) })).toEqual(expected);
      expect(trace.join("\n")).toContain(`${server} is a standby`);
    } finally {
      if (proxy.counts.strikes > 0) await control("namenode-failover");
    }
  });

  it("passes over a NameNode that is down", async () => {
    const { settings } = await throughProxy(scheme);
    const [first, second] = Object.keys(settings);
    const conf = configured({ [first]: `127.0.0.1:${await closedPort()}`, [second]: settings[first] });
    expect(await plan(directory, { conf })).toEqual(expected);
  });

  it("refuses a directory that vanishes between two pages", async () => {
    const doomed = at(scheme, `doomed-${scheme}`);
    await writeFiles(
      oracle,
      paged(`doomed-${scheme}`, 1001, () => 0),
    );
    const { proxy, settings, server } = await throughProxy(scheme);
    const during = () =>
      withFileSystem(doomed, configured(), (fs, path) => fs.delete(path, { recursive: true }));
    proxy.inject({ kind: "pause", afterBytes: 1000, during });
    await expect(plan(doomed, { conf: configured(settings) })).rejects.toMatchObject(
      failure("INPUT_CHANGED", doomed, server, "vanished"),
    );
  });

  describe.each(["drop", "cut", "stall"] as const)("a %s", (kind) => {
    it.each([2, 30_000, 500_000])("after %i bytes changes nothing", async (afterBytes) => {
      const { proxy, settings } = await throughProxy(scheme);
      proxy.inject({ kind, afterBytes });
      expect(await plan(directory, { conf: configured({ ...settings, ...impatient }) })).toEqual(expected);
      expect(proxy.counts.strikes).toBe(1);
    });

    it("that lasts ends in an error", async () => {
      const { proxy, settings, server } = await throughProxy(scheme);
      proxy.inject({ kind, afterBytes: 30_000, times: Infinity });
      const conf = configured({ ...settings, ...impatient, "dfs.client.failover.max.attempts": 2 });
      const code = kind === "stall" ? "TIMEOUT" : "CONNECTION_LOST";
      await expect(plan(directory, { conf })).rejects.toMatchObject(
        failure(code, directory, server, "tried 2 times"),
      );
    });

    it("in the reply to a write, a rename or a read does no harm", async () => {
      const { proxy, settings } = await throughProxy("webhdfs");
      const data = randomBytes(5000);
      await withFileSystem(
        at(scheme, `${scheme}-${kind}`),
        configured({ ...settings, ...impatient }),
        async (fs, path) => {
          const struck = async <T>(afterBytes: number, work: () => Promise<T>) => {
            proxy.inject({ kind, afterBytes });
            const result = await work();
            expect(proxy.counts.strikes).toBe(1);
            return result;
          };
          // Both first look whether the name is free; the fault is for the reply after that.
          await withFileSystem(at("webhdfs", path.name), configured(settings), (web, same) =>
            web.status(same.child("a")),
          );
          const lookUp = proxy.counts.replyBytes + 20;
          await struck(lookUp, () => fs.create(path.child("a"), data));
          await struck(lookUp, () => fs.rename(path.child("a"), path.child("b")));
          expect(await struck(20, () => collectBytes(fs.read(path.child("b"))))).toEqual(data);
        },
      );
    });
  });
});
