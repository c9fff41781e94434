import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, get } from "node:http";
import type { AddressInfo } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { collectBytes, listEntries } from "../../src/fs/contents.js";
import { FileFlag } from "../../src/core/inventory/inventory.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { closedPort } from "../support/fault-proxy.js";
import { startCluster, type Cluster } from "./support/cluster.js";
import { nameNodes, withFileSystem, writeFiles } from "./support/hdfs.js";
import { Oracle } from "./support/oracle.js";

// A cluster of its own, which lets the gateway act for its users and has short pages.

const conf = new Configuration({ confDir: "" });
let gatewayPort: number;
let gateway: string;
let cluster: Cluster;
let oracle: Oracle;
let expected: object[];

function comparable(
  splits: Iterable<{ path?: string; start?: number; length: number; hosts: readonly string[] }>,
) {
  return Array.from(splits, ({ path, start, length, hosts }) => [
    path?.split("/in/")[1],
    start,
    length,
    hosts.toSorted(),
  ]);
}

beforeAll(async () => {
  const proxyUser = `hadoop.proxyuser.${userInfo().username}`;
  const settings = { [`${proxyUser}.hosts`]: "127.0.0.1", [`${proxyUser}.users`]: "*", "dfs.ls.limit": "2" };
  cluster = await startCluster({ yarn: false, settings });
  const { confDir } = cluster;
  // Chosen only now, or the cluster might take it.
  gatewayPort = await closedPort();
  gateway = `webhdfs://127.0.0.1:${gatewayPort}`;
  const site = new Configuration({ loadDefaults: false })
    .set("httpfs.http.hostname", "127.0.0.1")
    .set("httpfs.http.port", gatewayPort);
  writeFileSync(join(confDir, "httpfs-site.xml"), site.toXml());
  oracle = new Oracle({ confDir, cwd: confDir });
  await oracle.ask("StartHttpFs", { directory: confDir });
  const files = ["a b", "a+b", "100%", "a;b&c", "{x}", "é", "z"].map((name, index) => ({
    path: `/in/${name}`,
    length: 600 * index,
  }));
  await writeFiles(oracle, [...files, { path: "/in/open", length: 1500, open: true }]);
  expected = comparable((await oracle.plan({ paths: ["/in"] })).splits);
  expect(expected.length).toBeGreaterThan(files.length);
  await vi.waitFor(() => withFileSystem(`${gateway}/in`, conf, (fs, path) => fs.status(path)), {
    timeout: 120_000,
  });
});

afterAll(async () => {
  await oracle?.close();
  await cluster?.stop();
});

it("plans through HttpFS as Hadoop does", async () => {
  expect(comparable(await planSplits({ conf, paths: `${gateway}/in` }))).toEqual(expected);
  await expect(planSplits({ conf, paths: `${gateway}/absent` })).rejects.toMatchObject({
    code: "INPUT_NOT_FOUND",
  });
});

it("writes, reads, renames and deletes through HttpFS", async () => {
  await withFileSystem(`${gateway}/out`, conf, async (fs, out) => {
    const data = randomBytes(300_000);
    const [first, second, directory] = ["a +%;e\u0301", "b +%;", "sub"].map((name) => out.child(name));
    await fs.create(first, data, { permission: 0o600 });
    await fs.mkdirs(directory);
    await expect(fs.rename(first, directory)).rejects.toMatchObject({ code: "ALREADY_EXISTS" });
    await expect(fs.rename(first, out.child("no").child("x"))).rejects.toMatchObject({ code: "NOT_FOUND" });
    await fs.rename(first, second);
    await fs.create(first, Buffer.from("old"));
    await fs.create(first, Buffer.from("newer"), { overwrite: true });
    expect(`${await collectBytes(fs.read(first))}`).toBe("newer");
    await fs.delete(first);
    expect(await fs.status(second)).toMatchObject({ length: data.length, permission: 0o600 });
    await fs.setPermission(second, 0o644);
    for (const [start, end] of [[], [1000, 2000], [299_000, 400_000], [300_000], [400_000]]) {
      expect((await collectBytes(fs.read(second, { start, end }))).equals(data.subarray(start, end))).toBe(
        true,
      );
    }
    expect((await listEntries(fs, out)).map(({ path }) => path.name)).toEqual([second.name, "sub"]);
    expect([await fs.delete(out, { recursive: true }), await fs.delete(out)]).toEqual([true, false]);
  });
});

it.each(["NameNode", "HttpFS"])(
  "falls back on the older operations of a %s that lacks the newer",
  async (kind) => {
    const port = kind === "HttpFS" ? gatewayPort : (await nameNodes(cluster.confDir))[0].httpPort;
    const asked: string[] = [];
    // Misspelling the newer ones draws the server's own refusal.
    const aged = createServer(({ url = "" }, response) => {
      asked.push(/op=(\w+)/.exec(url)![1]);
      const path = url.replace(/op=(LISTSTATUS_BATCH|GETFILEBLOCKLOCATIONS)/, "$&_X");
      get({ host: "127.0.0.1", port, path }, (reply) => reply.pipe(response.writeHead(reply.statusCode!)));
    });
    await once(aged.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void aged.close());
    const plan = await planSplits({
      conf,
      paths: `webhdfs://127.0.0.1:${(aged.address() as AddressInfo).port}/in`,
    });
    expect(comparable(plan)).toEqual(expected);
    expect(new Set(asked)).toEqual(
      new Set(["LISTSTATUS_BATCH", "LISTSTATUS", "GETFILEBLOCKLOCATIONS", "GET_BLOCK_LOCATIONS"]),
    );
    expect(plan.inventory.flags().filter((flags) => flags === FileFlag.open)).toHaveLength(1);
  },
);
