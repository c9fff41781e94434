import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ListMultipartUploadsCommand, ListObjectsV2Command } from "@aws-sdk/client-s3";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/cli.js";
import { startFaultProxy } from "../support/fault-proxy.js";
import { shell } from "../support/shell.js";
import { admin, at, bucketOf, open, read, s3Conf, server, settingsFor } from "./support/bucket.js";

const large = randomBytes(17 * 2 ** 20);

const keysIn = async (Bucket: string) =>
  ((await admin.send(new ListObjectsV2Command({ Bucket }))).Contents ?? []).map(({ Key }) => Key).sort();

test("the file shell puts, copies, moves, gets and removes a tree", async () => {
  const bucket = await bucketOf({});
  const local = scratch({ "tree/a b+é%": "one\n", "tree/sub/large": large, "tree/zero": "" });
  const fs = async (...args: string[]) => {
    const { status, stdout, stderr } = await shell(
      args,
      s3Conf({
        "fs.defaultFS": `s3a://${bucket}`,
        "fs.s3a.multipart.size": "6M",
        "fs.s3a.multipart.threshold": "6M",
      }),
    );
    return status === 0 ? stdout : stderr;
  };
  expect(await fs("-mkdir", "-p", "/in/empty")).toBe("");
  expect(await fs("-put", `${local}/tree`, "/in")).toBe("");
  expect(await fs("-put", `${local}/tree/zero`, "/in/tree/a b+é%")).toMatch(/File exists/);
  expect(await fs("-cp", "/in/tree/a*", "/in/copy")).toBe("");
  expect(await fs("-mv", "/in/tree", "/moved")).toBe("");
  expect(await fs("-count", "/moved")).toMatch(new RegExp(`^ +2 +3 +${large.length + 4} /moved`));
  expect(await fs("-cat", "/moved/a*", "/in/copy")).toBe("one\none\n");
  expect(await fs("-get", "/moved/sub/large", local)).toBe("");
  expect(readFileSync(join(local, "large")).equals(large)).toBe(true);
  expect(await fs("-rm", "-r", "/moved", "/in/*")).toMatch(/^Deleted \/moved\n/);
  expect(await fs("-rm", "-r", "/")).toMatch(/Refusing/);
  expect(await keysIn(bucket)).toEqual(["in/"]);
});

test("nothing is replaced unasked", async () => {
  const s3 = await open(await bucketOf({ file: "old", "dir/x": "x", other: "o" }));
  const refused = { code: "ALREADY_EXISTS" };
  await expect(s3.create(at(s3, "file"), Buffer.from("new"))).rejects.toMatchObject(refused);
  await expect(s3.create(at(s3, "dir"), Buffer.from("new"), { overwrite: true })).rejects.toMatchObject(
    refused,
  );
  await expect(s3.mkdirs(at(s3, "file/below"))).rejects.toMatchObject(refused);
  await expect(s3.rename(at(s3, "other"), at(s3, "file"))).rejects.toMatchObject(refused);
  await expect(s3.delete(at(s3, "dir"))).rejects.toMatchObject({ code: "NOT_EMPTY" });
  expect(`${await read(s3, "file")}${await read(s3, "dir/x")}`).toBe("oldx");
});

test("a source that breaks off leaves the old object, and no parts", async () => {
  const Bucket = await bucketOf({ file: "old" });
  const s3 = await open(Bucket);
  function* broken() {
    yield large;
    throw new Error("the source broke");
  }
  await expect(s3.create(at(s3, "file"), broken(), { overwrite: true })).rejects.toThrow(/source broke/);
  expect(`${await read(s3, "file")}`).toBe("old");
  expect((await admin.send(new ListMultipartUploadsCommand({ Bucket }))).Uploads ?? []).toEqual([]);
});

test("a part whose connection drops is sent again", async () => {
  const bucket = await bucketOf({});
  const proxy = await startFaultProxy(server.port);
  onTestFinished(() => proxy.close());
  const s3 = await open(bucket, settingsFor(proxy.port));
  function* source() {
    yield large.subarray(0, 9 * 2 ** 20);
    proxy.inject({ kind: "drop" });
    yield large.subarray(9 * 2 ** 20);
  }
  await s3.create(at(s3, "file"), source());
  expect(proxy.counts.strikes).toBe(1);
  expect((await read(s3, "file")).equals(large)).toBe(true);
});

test("the configured encryption is asked for, so a server without the key refuses", async () => {
  const Bucket = await bucketOf({});
  const s3 = await open(Bucket, {
    "fs.s3a.encryption.algorithm": "SSE-KMS",
    "fs.s3a.encryption.key": "unknown",
    "fs.s3a.retry.limit": "0",
  });
  await expect(s3.create(at(s3, "file"), Buffer.from("x"))).rejects.toThrow(/cannot write/);
  expect(await keysIn(Bucket)).toEqual([]);
});
