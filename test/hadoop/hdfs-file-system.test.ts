import { randomBytes, randomUUID } from "node:crypto";
import { userInfo } from "node:os";
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { collectBytes, listEntries } from "../../src/fs/contents.js";
import type { FileSystem } from "../../src/fs/file-system.js";
import { Path } from "../../src/core/fs/path.js";
import { Stores } from "../../src/fs/stores.js";
import { InventoryBuilder } from "../../src/core/inventory/builder.js";
import { HttpClient } from "../../src/support/http.js";
import { splitwright } from "../support/cli.js";
import { failure } from "../support/failure.js";
import { clusterConfDir, control } from "./support/cluster.js";
import { nameNodes, withFileSystem } from "./support/hdfs.js";

const conf = new Configuration({ confDir: clusterConfDir() }).set("dfs.blocksize", 2 ** 20);
const text = (value: string) => Buffer.from(value);

afterEach(() => vi.unstubAllEnvs());

describe.each(["hdfs", "webhdfs"])("%s://", (scheme) => {
  const stores = new Stores(conf);
  const home = new Path(`${scheme}://testcluster/tmp/files-${randomUUID()}`);
  let fs: FileSystem;
  const namesIn = async (path: Path) => (await listEntries(fs, path)).map((entry) => entry.path.name);

  beforeAll(async () => {
    fs = await stores.of(home);
    await fs.mkdirs(home);
  });
  afterAll(async () => {
    await fs.delete(home, { recursive: true });
    await stores.close();
  });

  it("writes from a reused buffer, and reads any range across blocks", async () => {
    const data = randomBytes(2_500_000);
    const file = home.child("new").child("big");
    function* chunks() {
      const buffer = Buffer.alloc(100_000);
      for (let at = 0; at < data.length; at += buffer.length) yield buffer.fill(data.subarray(at));
    }
    await fs.create(file, chunks(), { permission: 0o640, replication: 2 });
    expect(await fs.status(file)).toMatchObject({
      length: data.length,
      blockSize: 2 ** 20,
      permission: 0o640,
    });
    const ranges = [[], [1_048_000, 1_049_000], [2_499_999], [2_400_000, 9e9], [5, 5], [2_500_000], [9e9]];
    for (const [start, end] of ranges) {
      const read = await collectBytes(fs.read(file, { start, end }));
      expect(read.equals(data.subarray(start, end)), `${start}-${end}`).toBe(true);
    }
    const inventory = new InventoryBuilder();
    expect(await fs.listInto(file, inventory)).toEqual([0]);
    expect([inventory.path(0), inventory.blockCount]).toEqual([`${file}`, 3]);
    expect(inventory.blockAt(0, 0)?.hosts).toHaveLength(2);
  });

  it("keeps awkward names", async () => {
    const names = [
      "a b",
      "a+b",
      "a%20b",
      "100%",
      "a;b=c",
      "a?b#c",
      "a&op=DELETE",
      "{x}",
      "a\\b",
      "é",
      "e\u0301",
      "日本😀",
      "a\nb",
    ];
    const directory = home.child("awkward + ; %2F");
    for (const name of names) await fs.create(directory.child(name), text(name));
    for (const name of names) await fs.rename(directory.child(name), directory.child(`${name}.2`));
    expect((await namesIn(directory)).sort()).toEqual(names.map((name) => `${name}.2`).sort());
    for (const name of names)
      expect(`${await collectBytes(fs.read(directory.child(`${name}.2`)))}`).toBe(name);
  });

  it("replaces a file only when told to", async () => {
    const file = home.child("once");
    await fs.create(file, text("first"));
    await expect(fs.create(file, text("second"))).rejects.toMatchObject(failure("ALREADY_EXISTS", `${file}`));
    await fs.create(file, text(""), { overwrite: true });
    expect(await collectBytes(fs.read(file))).toHaveLength(0);
  });

  it("leaves nothing behind when the data fails", async () => {
    const written = async () =>
      (await listEntries(fs, home)).filter(({ path }) => path.name.includes("half"));
    async function* broken() {
      yield randomBytes(100_000);
      await vi.waitUntil(async () => (await written()).length, { timeout: 20_000 });
      throw new Error("no more");
    }
    await expect(fs.create(home.child("half"), broken())).rejects.toThrow("no more");
    expect(await written()).toEqual([]);
  });

  it("renames and deletes as the other stores do", async () => {
    const [from, taken, nowhere] = ["from", "taken", "nowhere"].map((name) => home.child(name));
    await fs.create(from.child("f"), text("x"));
    await fs.mkdirs(taken, 0o1700);
    expect(await fs.status(taken)).toMatchObject({ isDirectory: true, permission: 0o1700 });
    await expect(fs.rename(from, taken)).rejects.toMatchObject({ code: "ALREADY_EXISTS" });
    await expect(fs.rename(from, nowhere.child("x"))).rejects.toMatchObject({ code: "NOT_FOUND" });
    await expect(fs.rename(nowhere, home.child("x"))).rejects.toMatchObject({ code: "NOT_FOUND" });
    await expect(fs.delete(from)).rejects.toMatchObject({ code: "NOT_EMPTY" });
    await expect(collectBytes(fs.read(nowhere))).rejects.toMatchObject(failure("NOT_FOUND", `${nowhere}`));
    for (const absent of [nowhere, from.child("f").child("below")]) {
      expect([await fs.status(absent), await fs.listInto(absent, new InventoryBuilder())]).toEqual([
        undefined,
        undefined,
      ]);
    }
    expect(await namesIn(taken)).toEqual([]);
    expect([await fs.delete(from, { recursive: true }), await fs.delete(from)]).toEqual([true, false]);
  });

  it("acts as HADOOP_USER_NAME, and names a denied permission", async () => {
    const [shut, open] = [home.child("shut"), home.child("open")];
    await Promise.all([fs.mkdirs(shut), fs.mkdirs(open, 0o777)]);
    await fs.setPermission(shut, 0o700);
    vi.stubEnv("HADOOP_USER_NAME", "guest");
    await withFileSystem(`${home}`, conf, async (guest) => {
      const denied = failure("PERMISSION_DENIED", `${shut}`, "localhost:", "user=guest");
      await expect(listEntries(guest, shut)).rejects.toMatchObject(denied);
      await expect(guest.create(shut.child("f"), text("x"))).rejects.toMatchObject(denied);
      await expect(guest.create(home.child("f"), text("x"))).rejects.toMatchObject({
        code: "PERMISSION_DENIED",
      });
      await guest.create(open.child("f"), text("x"));
      expect(await guest.status(open.child("f"))).toMatchObject({ owner: "guest" });
    });
  });

  it("lists in safe mode, and names it when a write is refused", async () => {
    await control("safemode-enter");
    try {
      expect(await namesIn(home)).toContain("once");
      const refused = failure("SAFE_MODE", `${home}/x`, "reports safe mode");
      await expect(fs.mkdirs(home.child("x"))).rejects.toMatchObject(refused);
      await expect(fs.create(home.child("x"), text("x"))).rejects.toMatchObject(refused);
    } finally {
      await control("safemode-leave");
    }
  });

  it("says when the one NameNode named is a standby, or the port is the other protocol's", async () => {
    const [active, standby] = await nameNodes();
    const [right, wrong] =
      scheme === "hdfs" ? (["rpcPort", "httpPort"] as const) : (["httpPort", "rpcPort"] as const);
    const once = new Configuration(conf).set("dfs.client.retry.max.attempts", 1);
    const list = (port: number) => withFileSystem(`${scheme}://localhost:${port}/`, once, listEntries);
    expect((await list(active[right])).map(({ path }) => `${path}`)).toContain(
      `${scheme}://localhost:${active[right]}/tmp`,
    );
    await expect(list(standby[right])).rejects.toMatchObject(
      failure("STANDBY", `localhost:${standby[right]}`),
    );
    await expect(list(active[wrong])).rejects.toMatchObject(
      failure("BAD_REPLY", `localhost:${active[wrong]}`, "port"),
    );
  });
});

it("runs a combined job on a snapshot of a file that has grown since", async () => {
  const directory = `/tmp/snapshots-${randomUUID()}`;
  const env = { HADOOP_CONF_DIR: clusterConfDir() };
  const lines = Array.from({ length: 480 }, (_, index) => `${1000 + index}\n`).join("");
  splitwright(["fs", "-mkdir", directory], { env });
  splitwright(["fs", "-D", "dfs.blocksize=1024", "-put", "-", `${directory}/f`], { env, input: lines });
  const [{ httpPort }] = await nameNodes();
  // A DataNode sends 100 Continue unasked, which fetch refuses.
  const http = new HttpClient({ timeoutMs: 60_000 });
  onTestFinished(() => http.close());
  const change = async (method: string, query: string, body?: Buffer) => {
    const url = `http://127.0.0.1:${httpPort}/webhdfs/v1${directory}${query}&user.name=${userInfo().username}`;
    let reply = await http.send(new URL(url), { method });
    if (reply.headers.location) reply = await http.send(new URL(reply.headers.location), { method, body });
    expect(reply.status, await reply.text()).toBe(200);
  };
  await change("PUT", "?op=ALLOWSNAPSHOT");
  await change("PUT", "?op=CREATESNAPSHOT&snapshotname=before");
  await change("POST", "/f?op=APPEND", text("later\n".repeat(300)));

  const paths = ["-input", `${directory}/.snapshot/before`, "-output", `${directory}/out`];
  const job = ["--planner", "combine", "-mapper", "cat", "-numReduceTasks", "0"];
  const { status, stderr } = splitwright(["run", "--runner", "local", ...paths, ...job], { env });
  expect(status, stderr).toBe(0);
  const output = splitwright(["fs", "-cat", `${directory}/out/part-*`], { env }).stdout;
  expect(output.replaceAll("\t", "").split("\n").sort()).toEqual(lines.split("\n").sort());
  await change("DELETE", "?op=DELETESNAPSHOT&snapshotname=before");
});
