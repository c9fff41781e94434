// Writes, moves and removals on MinIO while something goes wrong.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, request as forward, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { ListMultipartUploadsCommand, ListObjectsV2Command } from "@aws-sdk/client-s3";
import { describe, expect, onTestFinished, test } from "vitest";
import { listEntries } from "../../src/fs/contents.js";
import { admin, at, bucketOf, open, put, read, server, settingsFor } from "./support/bucket.js";

const SIZES = { small: randomBytes(1000), large: randomBytes(11 * 2 ** 20) };
const many = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`d/${n}`, `${n}`]));

const keysIn = async (Bucket: string) =>
  ((await admin.send(new ListObjectsV2Command({ Bucket }))).Contents ?? []).map(({ Key }) => Key).sort();

/** What a hook may do with a request: pass it on, pass it on and lose the reply, or leave it to the hook. */
type Hook = (request: IncomingMessage, reply: ServerResponse) => unknown;

async function through(bucket: string, hook: Hook, settings = {}) {
  const proxy = createServer(async (request, reply) => {
    const verdict = await hook(request, reply);
    if (reply.writableEnded) return;
    const { method, url: path, headers } = request;
    const onward = forward({ host: "127.0.0.1", port: server.port, method, path, headers }, (answer) => {
      if (verdict === "lose the reply") answer.resume().on("end", () => request.socket.destroy());
      else answer.pipe(reply.writeHead(answer.statusCode!, answer.headers));
    });
    request.pipe(onward.on("error", () => reply.destroy()));
  });
  onTestFinished(() => void proxy.close().closeAllConnections());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const inParts = { "fs.s3a.multipart.threshold": "6M", "fs.s3a.multipart.size": "5M" };
  return open(bucket, { ...settingsFor((proxy.address() as AddressInfo).port), ...inParts, ...settings });
}

/** A hook that acts at the first request that fits. */
function atFirst(fits: (request: IncomingMessage) => boolean, act: Hook): Hook {
  let hasActed = false;
  onTestFinished(() => expect(hasActed).toBe(true));
  return (request, reply) => !hasActed && fits(request) && ((hasActed = true), act(request, reply));
}

const isCopy = ({ headers }: IncomingMessage) => "x-amz-copy-source" in headers;
/** The request after which the object is there. */
const isCommit = ({ method, url }: IncomingMessage) =>
  method === (url!.includes("uploadId") ? "POST" : "PUT");

describe.each(Object.entries(SIZES))("a %s object", (size, data) => {
  test("is not written over one that appears meanwhile", async () => {
    const Bucket = await bucketOf({});
    const s3 = await through(
      Bucket,
      atFirst(isCommit, () => put(Bucket, { file: "theirs" })),
    );
    await expect(s3.create(at(s3, "file"), data)).rejects.toMatchObject({ code: "ALREADY_EXISTS" });
    expect(`${await read(s3, "file")}`).toBe("theirs");
    expect((await admin.send(new ListMultipartUploadsCommand({ Bucket }))).Uploads ?? []).toEqual([]);
  });

  test("is written although the reply is lost", async () => {
    const s3 = await through(
      await bucketOf({}),
      atFirst(isCommit, () => "lose the reply"),
    );
    await s3.create(at(s3, "file"), data);
    expect((await read(s3, "file")).equals(data)).toBe(true);
  });

  test("is not mistaken for another of its length after a lost reply", async () => {
    const bucket = await bucketOf({});
    const rival = () => put(bucket, { file: randomBytes(data.length) }).then(() => "lose the reply");
    const s3 = await through(bucket, atFirst(isCommit, rival));
    await expect(s3.create(at(s3, "file"), data)).rejects.toMatchObject({ code: "ALREADY_EXISTS" });
  });

  test("is moved although the reply is lost", async () => {
    const bucket = await bucketOf({ a: data });
    const s3 = await through(
      bucket,
      atFirst(isCommit, () => "lose the reply"),
    );
    await s3.rename(at(s3, "a"), at(s3, "z"));
    expect([await keysIn(bucket), (await read(s3, "z")).equals(data)]).toEqual([["z"], true]);
  });

  test("that is replaced during its copy is not moved", async () => {
    const bucket = await bucketOf({ a: data });
    const isLate = (request: IncomingMessage) => isCopy(request) && !request.url!.includes("partNumber=1");
    const s3 = await through(
      bucket,
      atFirst(isLate, () => put(bucket, { a: randomBytes(data.length) })),
    );
    await expect(s3.rename(at(s3, "a"), at(s3, "z"))).rejects.toMatchObject({ code: "INPUT_CHANGED" });
    expect(await keysIn(bucket)).toEqual(["a"]);
  });

  test("that is replaced after its copy is not removed", async () => {
    const bucket = await bucketOf({ a: data });
    let isCopied = false;
    const afterCopy = (request: IncomingMessage) => isCopied || ((isCopied = isCommit(request)), false);
    const s3 = await through(
      bucket,
      atFirst(afterCopy, () => put(bucket, { a: "newer" })),
    );
    await expect(s3.rename(at(s3, "a"), at(s3, "z"))).rejects.toThrow(/replaced after it was copied/);
    expect([`${await read(s3, "a")}`, (await read(s3, "z")).equals(data)]).toEqual(["newer", true]);
  });

  test.each([
    "<Error><Code>InternalError</Code></Error>\n",
    "<CopyObjectResult/>",
    "<CopyObjectResult><ETag>made up</ETag></CopyObjectResult>",
  ])("stays if its copy is answered with %j", async (body) => {
    const bucket = await bucketOf({ a: data });
    const s3 = await through(bucket, (request, reply) => isCommit(request) && reply.end(body), {
      "fs.s3a.retry.throttle.limit": "1",
    });
    await expect(s3.rename(at(s3, "a"), at(s3, "z"))).rejects.toThrow(/cannot rename/);
    expect(await keysIn(bucket)).toEqual(["a"]);
  });

  test("is moved on conditions, unless the server is said to know none", async () => {
    for (const enabled of [true, false]) {
      const conditions: string[] = [];
      const note = ({ headers }: IncomingMessage) =>
        conditions.push(...["if-none-match", "if-match"].filter((name) => name in headers));
      const s3 = await through(await bucketOf({ [size]: data }), note, {
        "fs.s3a.create.conditional.enabled": `${enabled}`,
      });
      await s3.rename(at(s3, size), at(s3, "z"));
      expect(conditions).toEqual(enabled ? ["if-none-match", "if-match"] : []);
    }
  });
});

test("a move of a directory replaces nothing that appears in its target", async () => {
  const bucket = await bucketOf(many(2));
  const s3 = await through(
    bucket,
    atFirst(isCopy, () => put(bucket, { "z/1": "theirs" })),
    {
      "fs.s3a.connection.maximum": "1",
    },
  );
  await expect(s3.rename(at(s3, "d"), at(s3, "z"))).rejects.toMatchObject({ code: "ALREADY_EXISTS" });
  expect([await keysIn(bucket), `${await read(s3, "z/1")}`]).toEqual([["d/1", "z/0", "z/1"], "theirs"]);
});

test.each(["file/a", "file/deeper/a"])("nothing is moved to %s, below a file", async (target) => {
  const bucket = await bucketOf({ a: "1", file: "2" });
  const s3 = await open(bucket);
  await expect(s3.rename(at(s3, "a"), at(s3, target))).rejects.toMatchObject({ code: "NOT_A_DIRECTORY" });
  expect(await keysIn(bucket)).toEqual(["a", "file"]);
});

describe.each(["rename", "delete"])("%s of a directory", (verb) => {
  const isRemoval = ({ method }: IncomingMessage) => method === "DELETE";
  async function leftAfter(act: (stop: AbortController, reply: ServerResponse) => unknown) {
    const bucket = await bucketOf(many(60));
    const stop = new AbortController();
    const s3 = await through(
      bucket,
      atFirst(isRemoval, (_, reply) => act(stop, reply)),
      {
        "fs.s3a.connection.maximum": "4",
      },
    );
    const options = { recursive: true, signal: stop.signal };
    const change =
      verb === "rename" ? s3.rename(at(s3, "d"), at(s3, "z"), options) : s3.delete(at(s3, "d"), options);
    await expect(change).rejects.toThrow(/aborted|denied/);
    // Gives anything that was left running the time to show.
    await listEntries(s3, s3.root);
    return (await keysIn(bucket)).filter((key) => key!.startsWith("d/")).length;
  }

  test("stops at a signal", async () => {
    expect(await leftAfter((stop) => stop.abort())).toBeGreaterThanOrEqual(56);
  });

  test("stops at a failure", async () => {
    const denial = "<Error><Code>AccessDenied</Code></Error>";
    expect(await leftAfter((_, reply) => reply.writeHead(403).end(denial))).toBeGreaterThan(40);
  });
});

test("an upload may take longer than the time-out for silence, up to the time for a part", async () => {
  const slowly = async (partTimeout: string) => {
    const wait = ({ method }: IncomingMessage) =>
      method === "PUT" && new Promise((go) => setTimeout(go, 2500));
    const s3 = await through(await bucketOf({}), wait, {
      "fs.s3a.connection.timeout": "2s",
      "fs.s3a.connection.part.upload.timeout": partTimeout,
      "fs.s3a.retry.limit": "0",
    });
    return s3.create(at(s3, "file"), SIZES.large.subarray(0, 2 ** 20)).catch(String);
  };
  expect(await Promise.all(["15m", "8ms"].map(slowly))).toEqual([
    undefined,
    expect.stringMatching(/did not store 1 MiB.*fs.s3a.connection.part.upload.timeout/),
  ]);
});

test("a read is of the version that a listing or a status showed", async () => {
  const bucket = await bucketOf({ a: "old" });
  const s3 = await open(bucket, { "fs.s3a.encryption.algorithm": "AES256" });
  await s3.create(at(s3, "encrypted"), Buffer.from("old"));
  for (const { path, version } of await listEntries(s3, s3.root)) {
    const first = () => s3.read(path, { version })[Symbol.asyncIterator]().next();
    expect([(await s3.status(path))?.version, `${(await first()).value}`]).toEqual([version, "old"]);
    await put(bucket, { [path.name]: "new" });
    await expect(first()).rejects.toMatchObject({ code: "INPUT_CHANGED" });
  }
});
