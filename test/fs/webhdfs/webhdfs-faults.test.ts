import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, it, onTestFinished, vi } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { collectBytes, listEntries } from "../../../src/fs/contents.js";
import { Path } from "../../../src/core/fs/path.js";
import { createWebHdfsFileSystem } from "../../../src/fs/webhdfs/webhdfs-file-system.js";
import { InventoryBuilder } from "../../../src/core/inventory/builder.js";
import { WireWriter } from "../../../src/support/data-streams.js";
import { krb5Conf } from "../../hadoop/support/kdc.js";
import { scratch } from "../../support/cli.js";
import { failure } from "../../support/failure.js";
import { closedPort } from "../../support/fault-proxy.js";

// Replies that a healthy NameNode cannot be made to give. test/hadoop proves the protocol itself.

type Handler = (query: Record<string, string>, response: ServerResponse, request: IncomingMessage) => unknown;

const TOKEN = new WireWriter()
  .text("who")
  .text("password")
  .text("kind")
  .text("where")
  .finish()
  .toString("base64url");
const status = (pathSuffix: string, length: unknown = 5) => ({
  pathSuffix,
  type: "FILE",
  length,
  blockSize: 8,
  modificationTime: 1,
});
const batch = (...FileStatus: object[]) => ({
  DirectoryListing: { partialListing: { FileStatuses: { FileStatus } }, remainingEntries: 0 },
});
const json = (response: ServerResponse, body: object, code = 200) =>
  response.writeHead(code).end(JSON.stringify(body));
const notFound = (response: ServerResponse) =>
  json(response, { RemoteException: { exception: "FileNotFoundException", message: "gone" } }, 404);
const toData = (response: ServerResponse, { headers, url }: IncomingMessage) =>
  response.writeHead(307, { location: `http://${headers.host}${url}&data=true` }).end();

async function serve(handle: Handler, settings: Record<string, string> = {}) {
  const server = createServer((request, response) =>
    handle(Object.fromEntries(new URL(request.url!, "http://localhost").searchParams), response, request),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const root = new Path(`webhdfs://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  const conf = new Configuration({ confDir: "" }).set("dfs.client.failover.sleep.base.millis", 1);
  conf.set("splitwright.hdfs.delegation.service", root.authority);
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  const warnings: string[] = [];
  const fs = await createWebHdfsFileSystem(root, conf, { onWarning: ({ code }) => warnings.push(code) });
  onTestFinished(() => fs.close().then(() => void server.close()));
  return { fs, path: root.child("in"), warnings };
}

it.each<[string, Handler, string, string]>([
  [
    "a proxy's own 404",
    (_, response) => response.writeHead(404).end("<h1>Not Found</h1>"),
    "BAD_REPLY",
    "HTTP 404: Not Found",
  ],
  ["a login page", (_, response) => response.end("<html>Sign in</html>"), "BAD_REPLY", "not JSON"],
  [
    "a gateway that stays down",
    (_, response) => response.writeHead(502).end(),
    "SERVER_BUSY",
    "tried 10 times",
  ],
  [
    "JSON of another shape",
    (_, response) => json(response, { DirectoryListing: {} }),
    "BAD_REPLY",
    "unexpected",
  ],
  [
    "a rounded length",
    (_, response) => json(response, batch(status("f", "1.5K"))),
    "BAD_REPLY",
    "unexpected",
  ],
  ["a name that climbs", (_, response) => json(response, batch(status("../f"))), "BAD_REPLY", "unexpected"],
  [
    "a file that vanishes",
    ({ offset }, response) => (offset ? notFound(response) : json(response, batch(status("f")))),
    "INPUT_CHANGED",
    "/in/f: it vanished",
  ],
  [
    "a file that loses its blocks",
    (_, response) => json(response, { ...batch(status("f")), BlockLocations: { BlockLocation: [] } }),
    "INPUT_CHANGED",
    "/in/f: it shrank",
  ],
])("refuses %s", async (_, handle, code, words) => {
  const { fs, path } = await serve(handle);
  await expect(fs.listInto(path, new InventoryBuilder())).rejects.toMatchObject(failure(code, path, words));
});

it("keeps a token that the server echoes out of the message", async () => {
  const echo: Handler = ({ delegation }, response) => response.writeHead(400).end(`what is ${delegation}?`);
  const { fs, path } = await serve(echo, { "splitwright.hdfs.delegation.token": TOKEN });
  await expect(listEntries(fs, path)).rejects.toThrow("what is ***?");
});

it("goes on from where a download broke, at another DataNode", async () => {
  const asked: Record<string, string>[] = [];
  const { fs, path } = await serve((query, response, request) => {
    if (query.op === "GETFILESTATUS") return json(response, { FileStatus: status("", 10) });
    if (!query.data) return toData(response, request);
    const rest = "0123456789".slice(Number(query.offset));
    response.writeHead(200, { "content-length": rest.length });
    return asked.push(query) === 1
      ? response.write(rest.slice(0, 4), () => response.socket?.end())
      : response.end(rest);
  });
  expect(`${await collectBytes(fs.read(path))}`).toBe("0123456789");
  expect(asked[1]).toMatchObject({ offset: "4", excludedatanodes: "127.0.0.1" });
});

it.each([
  ["shrinks", { length: 5 }],
  ["is replaced by one as long", { fileId: 2 }],
  ["is cut and written again", { modificationTime: 2 }],
])("gives no more of a file that %s during a broken download", async (_, change) => {
  let file = { ...status("", 10), fileId: 1 };
  const { fs, path } = await serve(({ op, offset }, response) => {
    if (op === "GETFILESTATUS") return json(response, { FileStatus: file });
    if (offset !== "0") return response.end("efghij");
    file = { ...file, ...change };
    response.writeHead(200, { "content-length": 10 }).write("0123", () => response.socket?.end());
  });
  let received = "";
  const read = async () => {
    for await (const chunk of fs.read(path)) received += chunk;
  };
  await expect(read()).rejects.toMatchObject(failure("INPUT_CHANGED", path));
  expect(received).toBe("0123");
});

it("takes no reply for the whole file that ends before its length", async () => {
  const { fs, path } = await serve(({ op, offset }, response) => {
    if (op === "GETFILESTATUS") return json(response, { FileStatus: status("", 8) });
    response.write("0123".slice(Number(offset)));
    response.end();
  });
  await expect(collectBytes(fs.read(path))).rejects.toMatchObject(failure("CONNECTION_LOST", "byte 4 of 8"));
});

it("sends bytes again after a broken upload, but never the rest of a stream, and only ever to a draft", async () => {
  let log: string[] = [];
  const { fs, path } = await serve(async ({ op, data, overwrite }, response, request) => {
    const name = request.url!.includes("._COPYING_?") ? "draft" : "target";
    if (op === "GETFILESTATUS")
      return name === "draft" ? json(response, { FileStatus: status("", 3) }) : notFound(response);
    if (op !== "CREATE") return log.push(`${op} ${name}`) && response.end();
    if (!data) return toData(response, request);
    const uploads = log.push(`${Buffer.concat(await request.toArray())} to ${name}, overwrite=${overwrite}`);
    return uploads === 1 ? response.destroy() : response.writeHead(201).end();
  });
  await fs.create(path, Buffer.from("abc"));
  expect(log).toEqual(["abc to draft, overwrite=false", "abc to draft, overwrite=true", "RENAME draft"]);
  log = [];
  await expect(fs.create(path, [Buffer.from("abc")].values())).rejects.toMatchObject(
    failure("CONNECTION_LOST", path),
  );
  expect(log).toEqual(["abc to draft, overwrite=false", "DELETE draft"]);
  await expect(fs.create(path, Buffer.from("abcd"))).rejects.toMatchObject(
    failure("IO_ERROR", path, "kept 3 bytes of 4"),
  );
});

it("does not repeat a removal whose reply was lost on a file that has taken the name since", async () => {
  let fileId = 1;
  const { fs, path } = await serve(({ op }, response) => {
    if (op === "GETFILESTATUS") return json(response, { FileStatus: { ...status(""), fileId } });
    fileId++;
    response.destroy();
  });
  expect([await fs.delete(path), fileId]).toEqual([true, 2]);
});

it("removes no file to make room for a draft that has vanished", async () => {
  const asked: string[] = [];
  const { fs, path } = await serve(({ op }, response, { url }) => {
    asked.push(op);
    if (op === "GETSERVERDEFAULTS") return json(response, { FsServerDefaults: { trashInterval: 0 } });
    if (op === "RENAME") return json(response, { boolean: false });
    return url!.includes("/draft") && asked.includes("RENAME")
      ? notFound(response)
      : json(response, { FileStatus: status("") });
  });
  await expect(fs.rename(path.child("draft"), path.child("old"), { overwrite: true })).rejects.toThrow(
    "cannot rename",
  );
  expect(asked).not.toContain("DELETE");
});

it("plans without hosts, and says so, through a gateway that cannot locate blocks", async () => {
  const { fs, path, warnings } = await serve(({ op }, response) => {
    if (op === "LISTSTATUS_BATCH") return json(response, batch(status("a", 20), status("b", 8)));
    if (op === "GETFILEBLOCKLOCATIONS") return response.writeHead(400).end();
    const message = `No enum constant org.apache.hadoop.fs.http.client.HttpFSFileSystem.Operation.${op}`;
    return json(response, { RemoteException: { exception: "QueryParamException", message } }, 400);
  });
  const builder = new InventoryBuilder();
  await fs.listInto!(path, builder);
  const inventory = builder.seal();
  expect([inventory.fileCount, inventory.blockCount, warnings]).toEqual([2, 4, ["LOCATIONS_UNAVAILABLE"]]);
});

it("lists through a Router, which knows only the older operations", async () => {
  const { fs, path } = await serve(({ op }, response) => {
    if (op === "LISTSTATUS") return json(response, { FileStatuses: { FileStatus: [status("a")] } });
    const message = `op=${op} is not supported`;
    json(response, { RemoteException: { exception: "UnsupportedOperationException", message } }, 400);
  });
  expect((await listEntries(fs, path)).map((entry) => entry.path.name)).toEqual(["a"]);
});

it("names the cluster's key when WebHDFS refuses the form of a user's name", async () => {
  vi.stubEnv("HADOOP_USER_NAME", "12345");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { fs, path } = await serve((query, response) => {
    const message = `Invalid value for webhdfs parameter "user.name": Invalid value: "${query["user.name"]}" does not belong to the domain ^[A-Za-z_][A-Za-z0-9._-]*[$]?$`;
    json(response, { RemoteException: { exception: "IllegalArgumentException", message } }, 400);
  });
  await expect(fs.status(path)).rejects.toMatchObject(
    failure("BAD_USER_NAME", "12345", "dfs.webhdfs.user.provider.user.pattern"),
  );
});

it("takes a server without Kerberos only if Hadoop's key allows it", async () => {
  vi.stubEnv("KRB5CCNAME", "MEMORY:").stubEnv(
    "KRB5_CONFIG",
    `${scratch({ "krb5.conf": krb5Conf(await closedPort()) })}/krb5.conf`,
  );
  onTestFinished(() => void vi.unstubAllEnvs());
  const insecure: Handler = ({ op }, response) =>
    json(response, op === "GETDELEGATIONTOKEN" ? { Token: null } : { FileStatus: status("") });
  const [kerberos, key] = [
    { "hadoop.security.authentication": "kerberos" },
    "ipc.client.fallback-to-simple-auth-allowed",
  ];
  const strict = await serve(insecure, kerberos);
  await expect(strict.fs.status(strict.path)).rejects.toMatchObject(failure("INSECURE_SERVER", key));
  const lenient = await serve(insecure, { ...kerberos, [key]: "true" });
  expect(await lenient.fs.status(lenient.path)).toMatchObject({ length: 5 });
});
