import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, it, onTestFinished } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { collectBytes, listEntries } from "../../../src/fs/contents.js";
import { Path } from "../../../src/fs/path.js";
import { createWebHdfsFileSystem } from "../../../src/fs/webhdfs/webhdfs-file-system.js";
import { InventoryBuilder } from "../../../src/inventory/builder.js";
import { WireWriter } from "../../../src/support/wire.js";
import { failure } from "../../support/failure.js";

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
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  const fs = await createWebHdfsFileSystem(root, conf, {});
  onTestFinished(() => fs.close().then(() => void server.close()));
  return { fs, path: root.child("in") };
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

it("notices a file that shrinks during a broken download", async () => {
  const { fs, path } = await serve(({ offset }, response) =>
    offset === "0"
      ? response.writeHead(200, { "content-length": 10 }).write("0123", () => response.socket?.end())
      : response.end("4"),
  );
  await expect(collectBytes(fs.read(path))).rejects.toMatchObject(failure("INPUT_CHANGED", path));
});

it("sends bytes again after a broken upload, but never the rest of a stream", async () => {
  let log: string[] = [];
  const { fs, path } = await serve(async ({ op, data, overwrite }, response, request) => {
    if (op === "GETFILESTATUS") return notFound(response);
    if (op === "DELETE") return log.push(op) && json(response, { boolean: true });
    if (!data) return toData(response, request);
    const uploads = log.push(`${Buffer.concat(await request.toArray())} overwrite=${overwrite}`);
    return uploads === 1 ? response.destroy() : response.writeHead(201).end();
  });
  await fs.create(path, Buffer.from("abc"));
  expect(log).toEqual(["abc overwrite=false", "abc overwrite=true"]);
  log = [];
  await expect(fs.create(path, [Buffer.from("abc")].values())).rejects.toMatchObject(
    failure("CONNECTION_LOST", path),
  );
  expect(log).toEqual(["abc overwrite=false", "DELETE"]);
});
