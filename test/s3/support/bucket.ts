import { randomUUID } from "node:crypto";
import { CreateBucketCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { inject, onTestFinished } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import type { FileSystem } from "../../../src/fs/file-system.js";
import { Path } from "../../../src/core/fs/path.js";
import { Stores } from "../../../src/fs/stores.js";
import { InventoryBuilder } from "../../../src/core/inventory/builder.js";
import { FileFlag } from "../../../src/core/inventory/inventory.js";
import { limiter } from "../../../src/support/concurrency.js";
import type { Observer } from "../../../src/core/support/observer.js";

export const server = inject("s3");

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
export const admin = new S3Client({
  endpoint: `http://127.0.0.1:${server.port}`,
  region: "us-east-1",
  forcePathStyle: true,
  // MinIO logs an error for each encrypted copy of an object that has a checksum.
  requestChecksumCalculation: "WHEN_REQUIRED",
  credentials: { accessKeyId: server.accessKeyId, secretAccessKey: server.secretAccessKey },
});

export async function put(Bucket: string, objects: Record<string, string | Uint8Array>) {
  const limit = limiter(8);
  await Promise.all(
    Object.entries(objects).map(([Key, Body]) =>
      limit(() => admin.send(new PutObjectCommand({ Bucket, Key, Body: Buffer.from(Body) }))),
    ),
  );
}

/** Gives the new bucket's name. */
export async function bucketOf(objects: Record<string, string | Uint8Array>, Bucket: string = randomUUID()) {
  await admin.send(new CreateBucketCommand({ Bucket }));
  await put(Bucket, objects);
  return Bucket;
}

export function settingsFor(port: number = server.port): Record<string, string> {
  return {
    "fs.s3a.endpoint": `http://127.0.0.1:${port}`,
    "fs.s3a.path.style.access": "true",
    "fs.s3a.access.key": server.accessKeyId,
    "fs.s3a.secret.key": server.secretAccessKey,
    "fs.s3a.retry.interval": "1ms",
    "fs.s3a.retry.throttle.interval": "0",
  };
}

export function s3Conf(settings: Record<string, string> = {}): Configuration {
  const conf = new Configuration();
  for (const [key, value] of Object.entries({ ...settingsFor(), ...settings })) conf.set(key, value);
  return conf;
}

export async function open(bucket: string, settings: Record<string, string> = {}, observer: Observer = {}) {
  const stores = new Stores(s3Conf(settings), observer);
  onTestFinished(() => stores.close());
  return stores.of(new Path(`s3a://${bucket}/`));
}

export const at = (fileSystem: FileSystem, key: string) => fileSystem.root.withPathname(`/${key}`);

/** The keys listed, with a slash after each directory. */
export async function list(fileSystem: FileSystem, key: string, signal?: AbortSignal) {
  const inventory = new InventoryBuilder();
  const rows = await fileSystem.listInto(at(fileSystem, key), inventory, { signal });
  const start = fileSystem.root.toString().length;
  return rows?.map(
    (row) => inventory.path(row).slice(start) + (inventory.hasFlag(row, FileFlag.directory) ? "/" : ""),
  );
}

export async function read(fileSystem: FileSystem, key: string, start?: number, end?: number) {
  const chunks = [];
  for await (const chunk of fileSystem.read(at(fileSystem, key), { start, end })) chunks.push(chunk);
  return Buffer.concat(chunks);
}
