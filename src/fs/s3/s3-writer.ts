import {
  AbortMultipartUploadCommand,
  CompleteMultipartUploadCommand,
  CopyObjectCommand,
  CreateMultipartUploadCommand,
  DeleteObjectCommand,
  PutObjectCommand,
  UploadPartCommand,
  UploadPartCopyCommand,
  type CompletedPart,
} from "@aws-sdk/client-s3";
import { SplitwrightError } from "../../support/errors.js";
import { chunksOf } from "../contents.js";
import type { ByteSource, CreateOptions, FileSystem } from "../file-system.js";
import type { Path } from "../path.js";
import type { Bucket, Call } from "./bucket.js";
import type { S3Settings } from "./s3-settings.js";

const MIB = 2 ** 20;
const FIRST_PART_BYTES = 8 * MIB;
/** A stream's length is not known, so parts double after every so many, to stay under `MAX_PARTS`. */
const PARTS_OF_ONE_SIZE = 1000;
const MAX_PARTS = 10_000;

/** Changes a bucket as S3A does. An empty object whose key ends in a slash stands for a directory. */
export class S3Writer {
  constructor(
    private readonly store: Pick<FileSystem, "status">,
    private readonly bucket: Bucket,
    private readonly settings: S3Settings,
  ) {}

  /** The object appears only when all of it has arrived. */
  async create(path: Path, data: ByteSource, { overwrite, signal }: CreateOptions = {}): Promise<void> {
    const existing = await this.store.status(path, signal);
    if (existing && (existing.isDirectory || !overwrite)) throw taken(path);
    const call = { action: `write ${path}`, signal };
    const Key = keyOf(path);
    const parts = partsOf(data);
    try {
      let part = (await parts.next()).value ?? Buffer.alloc(0);
      if (part.length < FIRST_PART_BYTES) return await this.put(Key, part, call);
      await this.inParts(Key, call, async (UploadId, PartNumber) => {
        if (part.length === 0) return undefined;
        const Body = part;
        const { ETag } = await this.bucket.request(call, (client, target, options) =>
          client.send(new UploadPartCommand({ ...target, Key, UploadId, PartNumber, Body }), options),
        );
        part = (await parts.next()).value ?? Buffer.alloc(0);
        return { PartNumber, ETag };
      });
    } finally {
      await parts.return(undefined);
    }
  }

  async mkdirs(path: Path): Promise<void> {
    const call = { action: `create ${path}` };
    let above = path;
    // An object is in the way only where there is no directory of its name.
    for (; !(await this.bucket.hasDirectory(keyOf(above), call)); above = above.parent) {
      if (await this.bucket.head(keyOf(above), call)) throw taken(above);
    }
    if (above !== path) await this.put(`${keyOf(path)}/`, Buffer.alloc(0), call);
  }

  /** Copies and then removes, so a failure half way leaves every object under at least one name. */
  async rename(from: Path, to: Path): Promise<void> {
    const [source, target] = await Promise.all([this.store.status(from), this.store.status(to)]);
    if (!source) throw new SplitwrightError("NOT_FOUND", `cannot rename ${from}: it does not exist.`);
    if (target) throw taken(to);
    if (`${to.pathname}/`.startsWith(`${from.pathname}/`) || from.pathname === "/") {
      throw new SplitwrightError("BAD_PATH", `cannot move ${from} into itself.`);
    }
    const call = { action: `rename ${from} to ${to}` };
    const move = async (key: string, length: number): Promise<void> => {
      await this.copy(key, keyOf(to) + key.slice(keyOf(from).length), length, call);
      await this.remove(key, call);
    };
    await (source.isDirectory
      ? this.forEachUnder(`${keyOf(from)}/`, call, move)
      : move(keyOf(from), source.length));
    await this.keepDirectory(keyOf(from.parent), call);
  }

  async delete(path: Path, { recursive = false } = {}): Promise<boolean> {
    const status = await this.store.status(path);
    if (!status) return false;
    if (path.pathname === "/")
      throw new SplitwrightError("BAD_PATH", `cannot delete ${path}: it is the whole bucket.`);
    const call = { action: `delete ${path}` };
    const key = keyOf(path);
    if (!status.isDirectory) await this.remove(key, call);
    else if (recursive) await this.forEachUnder(`${key}/`, call, (key) => this.remove(key, call));
    else {
      for await (const { objects, prefixes } of this.bucket.pages(`${key}/`, 2, call)) {
        if (prefixes.length === 0 && objects.every((object) => object.key === `${key}/`)) continue;
        throw new SplitwrightError("IO_ERROR", `cannot delete ${path}: the directory is not empty.`);
      }
      await this.remove(`${key}/`, call);
    }
    await this.keepDirectory(keyOf(path.parent), call);
    return true;
  }

  /** Without a marker, a directory would vanish with its last entry. */
  private async keepDirectory(key: string, call: Call): Promise<void> {
    if (!(await this.bucket.hasDirectory(key, call))) await this.put(`${key}/`, Buffer.alloc(0), call);
  }

  /** Goes by keys, so it also reaches those that no path can name. */
  private async forEachUnder(
    prefix: string,
    call: Call,
    work: (key: string, length: number) => Promise<void>,
  ): Promise<void> {
    for await (const { objects, prefixes } of this.bucket.pages(prefix, this.settings.pageSize, call)) {
      await Promise.all([
        ...objects.map(({ key, length }) => work(key, length)),
        ...prefixes.map((inner) => (inner === prefix ? undefined : this.forEachUnder(inner, call, work))),
      ]);
    }
  }

  private async put(Key: string, Body: Buffer, call: Call): Promise<void> {
    await this.bucket.request(call, (client, target, options) =>
      client.send(new PutObjectCommand({ ...target, ...this.settings.newObjects, Key, Body }), options),
    );
  }

  private async remove(Key: string, call: Call): Promise<void> {
    await this.bucket.request(call, (client, target, options) =>
      client.send(new DeleteObjectCommand({ ...target, Key }), options),
    );
  }

  private async copy(from: string, Key: string, length: number, call: Call): Promise<void> {
    if (length === 0) return this.put(Key, Buffer.alloc(0), call);
    const sourceIn = (bucket: string): string =>
      `${bucket}/${from.split("/").map(encodeURIComponent).join("/")}`;
    const partBytes = Math.max(this.settings.copyPartBytes, Math.ceil(length / MAX_PARTS));
    if (length <= partBytes) {
      await this.bucket.request(call, (client, target, options) => {
        const input = { ...target, ...this.settings.newObjects, Key, CopySource: sourceIn(target.Bucket) };
        return client.send(new CopyObjectCommand(input), options);
      });
      return;
    }
    await this.inParts(Key, call, async (UploadId, PartNumber) => {
      const start = (PartNumber - 1) * partBytes;
      if (start >= length) return undefined;
      const CopySourceRange = `bytes=${start}-${Math.min(length, start + partBytes) - 1}`;
      const { CopyPartResult } = await this.bucket.request(call, (client, target, options) => {
        const input = {
          ...target,
          Key,
          UploadId,
          PartNumber,
          CopySource: sourceIn(target.Bucket),
          CopySourceRange,
        };
        return client.send(new UploadPartCopyCommand(input), options);
      });
      return { PartNumber, ETag: CopyPartResult?.ETag };
    });
  }

  /** `send` sends one part, or gives undefined when none is left. */
  private async inParts(
    Key: string,
    call: Call,
    send: (uploadId: string | undefined, number: number) => Promise<CompletedPart | undefined>,
  ): Promise<void> {
    const { UploadId } = await this.bucket.request(call, (client, target, options) =>
      client.send(new CreateMultipartUploadCommand({ ...target, ...this.settings.newObjects, Key }), options),
    );
    try {
      const Parts: CompletedPart[] = [];
      for (let part; (part = await send(UploadId, Parts.length + 1));) Parts.push(part);
      await this.bucket.request(call, (client, target, options) =>
        client.send(
          new CompleteMultipartUploadCommand({ ...target, Key, UploadId, MultipartUpload: { Parts } }),
          options,
        ),
      );
    } catch (error) {
      // Parts that are left behind cost money. This goes out even after Ctrl-C.
      await this.bucket
        .request({ action: call.action }, (client, target, options) =>
          client.send(new AbortMultipartUploadCommand({ ...target, Key, UploadId }), options),
        )
        .catch(() => {});
      throw error;
    }
  }
}

/** Whole parts, and then what is left. Each is valid until the next is asked for. */
async function* partsOf(data: ByteSource): AsyncGenerator<Buffer, undefined> {
  let part = Buffer.allocUnsafe(FIRST_PART_BYTES);
  let filled = 0;
  let count = 0;
  for await (const chunk of chunksOf(data)) {
    for (let taken = 0; taken < chunk.length;) {
      const length = Math.min(chunk.length - taken, part.length - filled);
      part.set(chunk.subarray(taken, taken + length), filled);
      taken += length;
      if ((filled += length) < part.length) continue;
      yield part;
      filled = 0;
      if (++count % PARTS_OF_ONE_SIZE === 0) part = Buffer.allocUnsafe(2 * part.length);
    }
  }
  yield part.subarray(0, filled);
}

function keyOf(path: Path): string {
  return path.pathname.slice(1);
}

function taken(path: Path): SplitwrightError {
  return new SplitwrightError("ALREADY_EXISTS", `${path} already exists.`, {
    cure: "Remove it, or choose another name.",
  });
}
