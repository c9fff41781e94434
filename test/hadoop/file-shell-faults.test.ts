import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, request, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { currentUser } from "../../src/fs/qualify.js";
import { DIRECTORY, type Ground, type Tree } from "../shell/support/ground.js";
import { runRandomFaults } from "../shell/support/random-faults.js";
import { startRelay } from "../shell/support/relay.js";
import { CLI, scratch } from "../support/cli.js";
import { shell } from "../support/shell.js";
import { withFileSystem } from "./support/hdfs.js";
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
  // So long that the emptier never moves the trash during a test.
  const serverFiles = () => ({ "core-site.xml": { "fs.trash.interval": 10_000_000 } });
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

/** Asks WebHDFS with no code of the shell's. It goes to the DataNode itself, since a redirect would compose accents. */
async function ask(method: string, path: string, query: string, body = "") {
  const isData = /^op=(OPEN|CREATE)/.test(query);
  const server = conf.get(isData ? "dfs.datanode.http.address" : "dfs.namenode.http-address");
  const nameNode = isData ? `&namenoderpcaddress=${new URL(conf.get("fs.defaultFS")!).host}` : "";
  const encoded = path.split("/").map(encodeURIComponent).join("/");
  const url = `http://${server}/webhdfs/v1${encoded}?${query}&user.name=${currentUser()}${nameNode}`;
  // Not fetch, which cannot take the "100 Continue" that a DataNode sends unasked.
  const [reply] = await once(request(url, { method }).end(body, "latin1"), "response");
  return { ok: reply.statusCode < 300, bytes: Buffer.concat(await reply.toArray()) };
}
const json = async (path: string, query: string) => JSON.parse(`${(await ask("GET", path, query)).bytes}`);

test("alice cannot put in the trash what she may not delete", async () => {
  await fs("-mkdir", "-p", "/shared/bobs", "/user/alice");
  await fs("-touchz", "/shared/bobs/file");
  await fs("-chmod", "777", "/shared");
  await fs("-chown", "-R", "bob", "/shared/bobs");
  await fs("-chown", "alice", "/user/alice");
  vi.stubEnv("HADOOP_USER_NAME", "alice");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await fs("-rm", "-r", "/shared/bobs")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("Permission denied"),
  });
  expect((await fs("-test", "-e", "/shared/bobs/file")).status).toBe(0);
});

test("under a default ACL, the umask takes nothing from new files and directories", async () => {
  await fs("-mkdir", "/acl");
  await ask("PUT", "/acl", "op=MODIFYACLENTRIES&aclspec=default:user:bob:rwx");
  await fs("-put", `${scratch({ "d/file": "x" })}/d`, "/acl");
  await withFileSystem(`${conf.get("fs.defaultFS")}/acl/library`, conf, (store, path) =>
    store.create(path, Buffer.from("x")),
  );
  expect((await fs("-stat", "%a", "/acl/d", "/acl/d/file", "/acl/library")).stdout).toBe("775\n664\n664\n");
});

test("a raw copy carries the raw attributes of files and directories, and no others", async () => {
  await fs("-put", `${scratch({ "zone/file": "x" })}/zone`, "/");
  for (const path of ["/.reserved/raw/zone", "/.reserved/raw/zone/file"]) {
    for (const name of ["raw.key", "user.note"])
      await ask("PUT", path, `op=SETXATTR&xattr.name=${name}&xattr.value=0x00ff&flag=CREATE`);
  }
  expect((await fs("-cp", "/.reserved/raw/zone", "/.reserved/raw/backup")).status).toBe(0);
  for (const path of ["/.reserved/raw/backup", "/.reserved/raw/backup/file"])
    expect(await json(path, "op=GETXATTRS&encoding=HEX")).toEqual({
      XAttrs: [{ name: "raw.key", value: "0x00ff" }],
    });
});

test("guards go by what a path leads to, under any name of the cluster", async () => {
  await fs("-mkdir", "-p", "/guarded/sub");
  const web = `webhdfs://${conf.get("dfs.namenode.http-address")}`;
  for (const [args, words] of [
    [["-cp", "/guarded", `${web}/guarded/sub`], "is a subdirectory of itself"],
    [["-rm", "-r", "-skipTrash", "/guarded/.."], "Refusing to remove the root"],
    [["-rm", "-r", "-skipTrash", `${web}/guarded/../../v1/guarded`], "Leads above the root"],
  ])
    expect(await fs(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(words) });
  expect((await fs("-find", "/guarded")).stdout).toBe("/guarded\n/guarded/sub\n");
});

test("random lines lose nothing, whatever strikes them", async () => {
  const contents = new Map<number, string>();
  let drafts = 0;
  const ground: Ground = {
    async scan(directory) {
      const entries = (await json(directory, "op=LISTSTATUS")).FileStatuses?.FileStatus;
      if (!entries || entries[0]?.pathSuffix === "") return new Map();
      const tree: Tree = new Map([[directory, DIRECTORY]]);
      for (const { pathSuffix, type, fileId, length } of entries) {
        const path = `${directory}/${pathSuffix}`;
        if (type === "DIRECTORY") for (const entry of await ground.scan(path)) tree.set(...entry);
        else {
          if (contents.get(fileId)?.length !== length)
            contents.set(fileId, (await ask("GET", path, "op=OPEN")).bytes.toString("latin1"));
          tree.set(path, contents.get(fileId)!);
        }
      }
      return tree;
    },
    async write(path, content, replace) {
      const draft = `/intruder/${drafts++}`;
      expect((await ask("PUT", draft, "op=CREATE", content)).ok).toBe(true);
      contents.set((await json(draft, "op=GETFILESTATUS")).FileStatus.fileId, content);
      await ask("PUT", dirname(path), "op=MKDIRS");
      const options = `renameoptions=${replace ? "OVERWRITE" : "NONE"}`;
      return (await ask("PUT", draft, `op=RENAME&destination=${encodeURIComponent(path)}&${options}`)).ok;
    },
  };
  const steps = await startRelay((url) =>
    conf.get(url.includes("namenoderpcaddress") ? "dfs.datanode.http.address" : "dfs.namenode.http-address")!,
  );
  onTestFinished(steps.close);
  const settings = new Configuration({ confDir: cluster.confDir })
    .set("dfs.client.failover.sleep.base.millis", 1)
    .set("dfs.namenode.http-address", steps.address);
  const roots = [conf.get("fs.defaultFS")!, `webhdfs://${steps.address}`];
  await runRandomFaults(settings, { ground, relay: steps, roots });
});
