import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { collectBytes } from "../../src/fs/contents.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { splitwright } from "../support/cli.js";
import { failure } from "../support/failure.js";
import { startFaultProxy } from "../support/fault-proxy.js";
import { shell } from "../support/shell.js";
import { clusterSetting, startCluster } from "./support/cluster.js";
import { nameNodes, rpcCalls, withFileSystem, writeFiles } from "./support/hdfs.js";
import { Oracle, type HadoopSplit } from "./support/oracle.js";

// A cluster of its own: an active NameNode, an observer, and a Router in front of them.

const cluster = await startCluster({ yarn: false, federated: true });
const { confDir } = cluster;
const oracle = new Oracle({ confDir });
const [routerRpc, routerHttp] = ["rpc", "http"].map((kind) =>
  clusterSetting(`dfs.federation.router.${kind}-address`, confDir),
);
const RECURSIVE = { "mapreduce.input.fileinputformat.input.dir.recursive": "true" };

function configured(settings: Record<string, string> = {}) {
  const conf = new Configuration({ confDir });
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}

async function plan(paths: string, settings?: Record<string, string>): Promise<HadoopSplit[]> {
  return JSON.parse(JSON.stringify([...(await planSplits({ conf: configured(settings), paths }))]));
}

/** Over WebHDFS, and from another NameNode, a block's hosts come in another order. */
const ranges = (splits: HadoopSplit[]) =>
  splits.map(({ path, start, length, hosts }) => [new URL(path!).pathname, start, length, hosts.toSorted()]);

beforeAll(() =>
  writeFiles(
    oracle,
    ["a", "a/deep", "b"].flatMap((directory) =>
      Array.from({ length: 12 }, (_, index) => ({
        path: `/real/${directory}/f${index}`,
        length: 300 * index,
      })),
    ),
  ),
);

afterAll(async () => {
  await oracle.close();
  await cluster.stop();
});

describe("a Router", () => {
  const PATHS = ["/sales", "/web", "/", "/*/logs/f1*", "/sales/f11"];

  test.each(PATHS)("gives Hadoop's plan of %s over RPC, and the same ranges over WebHDFS", async (path) => {
    const { splits } = await oracle.plan({ paths: [`hdfs://${routerRpc}${path}`], settings: RECURSIVE });
    expect(splits.length).toBeGreaterThan(2);
    const ours = await plan(`hdfs://${routerRpc}${path}`, RECURSIVE);
    // Hadoop asks about a file that is named alone, and gets its hosts shuffled.
    if (path.includes("/f1")) expect(ranges(ours)).toEqual(ranges(splits));
    else expect(ours).toEqual(splits);
    expect(ranges(await plan(`webhdfs://${routerHttp}${path}`, RECURSIVE))).toEqual(ranges(splits));
  });

  test.each(["by its address", "as a name service"])(
    "reads and writes through its mount table, %s",
    async (how) => {
      const service = {
        "dfs.nameservices": "testcluster,routers",
        "dfs.ha.namenodes.routers": "r1",
        "dfs.namenode.rpc-address.routers.r1": routerRpc,
      };
      const root = `hdfs://${how === "by its address" ? routerRpc : "routers"}`;
      await withFileSystem(`${root}/web/logs/_${how}`, configured(service), async (fs, path) => {
        await fs.create(path, Buffer.from(how));
        expect(`${await collectBytes(fs.read(path))}`).toBe(how);
      });
      const stored = await withFileSystem(`hdfs://testcluster/real/b/_${how}`, configured(), (fs, path) =>
        fs.status(path),
      );
      expect(stored?.length).toBe(how.length);
    },
  );

  test("replaces files over WebHDFS, and removes none for good while it cannot tell of a trash", async () => {
    const path = `webhdfs://${routerHttp}/sales/_kept`;
    const put = (text: string) =>
      shell(["-put", "-f", "-", path], configured(), { input: [Buffer.from(text)] });
    expect([await put("old"), await put("new")]).toMatchObject([{ status: 0 }, { status: 0 }]);
    expect(await shell(["-rm", path], configured())).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("Failed to get server trash configuration"),
    });
    expect((await shell(["-cat", path], configured())).stdout).toBe("new");
    expect((await shell(["-rm", "-skipTrash", path], configured())).status).toBe(0);
  });

  test("serves a local job and the file shell", async () => {
    const env = { HADOOP_CONF_DIR: confDir };
    const through = ["--fs", `hdfs://${routerRpc}`];
    const fs = (args: string[], input?: string) =>
      splitwright(["fs", "-fs", through[1], ...args], { env, input });
    expect(fs(["-put", "-", "/sales/_job/in"], "b\na\n").stderr).toBe("");
    const job = [
      "-input",
      "/sales/_job/in",
      "-output",
      "/sales/_job/out",
      "-mapper",
      "cat",
      "-reducer",
      "cat",
    ];
    const { status, stderr } = splitwright(["run", "--runner", "local", ...through, ...job], { env });
    expect(status, stderr).toBe(0);
    expect(fs(["-cat", "/sales/_job/out/part-*"]).stdout).toBe("a\t\nb\t\n");
  });
});

describe("an observer NameNode", () => {
  const OBSERVER_FIRST = { "dfs.ha.namenodes.testcluster": "nn2,nn1" };

  test("answers where the site files ask for it, and has every change that came before", async () => {
    const provider = "org.apache.hadoop.hdfs.server.namenode.ha.ObserverReadProxyProvider";
    const [active, observer] = await Promise.all(
      (await nameNodes(confDir)).map(({ rpcPort }) => startFaultProxy(rpcPort)),
    );
    onTestFinished(async () => void (await Promise.all([active.close(), observer.close()])));
    const settings = {
      "dfs.client.failover.proxy.provider.testcluster": provider,
      "dfs.namenode.rpc-address.testcluster.nn1": `localhost:${active.port}`,
      "dfs.namenode.rpc-address.testcluster.nn2": `localhost:${observer.port}`,
    };
    await withFileSystem("hdfs://testcluster/fresh", configured(settings), async (fs, path) => {
      for (let round = 0; round < 20; round++) {
        await fs.mkdirs(path.child(`${round}`));
        expect(await fs.status(path.child(`${round}`))).toMatchObject({ isDirectory: true });
      }
    });
    const { splits } = await oracle.plan({ paths: ["/real/b"] });
    expect(ranges(await plan("/real/b", settings))).toEqual(ranges(splits));
    expect([rpcCalls(active), rpcCalls(observer).length > 20]).toEqual([[], true]);

    // The active NameNode takes over from an observer that goes away.
    await observer.close();
    expect(ranges(await plan("/real/b", settings))).toEqual(ranges(splits));
  });

  test.each(["hdfs", "webhdfs"])("is otherwise passed over by %s://", async (scheme) => {
    const traced: string[] = [];
    const conf = configured(OBSERVER_FIRST);
    const { count } = await planSplits({
      conf,
      paths: `${scheme}://testcluster/real/b`,
      onTrace: (line) => traced.push(line),
    });
    expect(count).toBe((await oracle.plan({ paths: ["/real/b"] })).splits.length);
    const address = clusterSetting(
      `dfs.namenode.${scheme === "hdfs" ? "rpc" : "http"}-address.testcluster.nn2`,
      confDir,
    );
    expect(traced.join("\n")).toContain(`${address} is a standby`);
  });
});

test("contents never come from the web address of another cluster", async () => {
  const [[here], [elsewhere]] = [await nameNodes(confDir), await nameNodes()];
  const read = (httpPort: number) => {
    const conf = new Configuration({ confDir: "" }).set("dfs.namenode.http-address", `localhost:${httpPort}`);
    return withFileSystem(`hdfs://localhost:${here.rpcPort}/real/b/f1`, conf, (fs, path) =>
      collectBytes(fs.read(path)),
    );
  };
  expect(await read(here.httpPort)).toHaveLength(300);
  await expect(read(elsewhere.httpPort)).rejects.toMatchObject(
    failure("WRONG_CLUSTER", `localhost:${elsewhere.httpPort}`, "dfs.namenode.http-address"),
  );
});
