// Uploads, copies and removes single objects. A write returns only once the server has shown the object to be whole.
import { createHash } from "node:crypto";
import {
  AbortMultipartUploadCommand,
  CompleteMultipartUploadCommand,
  CopyObjectCommand,
  CreateMultipartUploadCommand,
  DeleteObjectCommand,
  GetObjectTaggingCommand,
  HeadObjectCommand,
  PutObjectCommand,
  UploadPartCommand,
  UploadPartCopyCommand,
  type CompletedPart,
  type CreateMultipartUploadRequest,
  type HeadObjectOutput,
} from "@aws-sdk/client-s3";
import { codeOf, SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import { chunksOf } from "../contents.js";
import type { ByteSource } from "../file-system.js";
import { UPLOAD_PART_BYTES, type Bucket, type BucketCall, type Send } from "./bucket.js";
import { badS3Reply, statusOf } from "./failures.js";
import { bareTag } from "./listing-page.js";
import type { S3Settings } from "./s3-settings.js";

/** A stream's length is not known, so parts double after every so many, to stay under `MAX_PARTS`. */
const PARTS_OF_ONE_SIZE = 1000;
const MAX_PARTS = 10_000;
const NOT_IMPLEMENTED = 501;

/** An object that is to be made. */
interface NewObject {
  readonly Key: string;
  /** Absent where an object of that key may be replaced. */
  readonly IfNoneMatch?: "*";
  /** The ETag of the only object that may be replaced. */
  readonly IfMatch?: string;
}

type Properties = Omit<CreateMultipartUploadRequest, "Bucket" | "Key">;

/** Sends one part, and gives its ETag and its length. Undefined when none is left. */
type SendPart = (UploadId: string, PartNumber: number) => Promise<[ETag: string, length: number] | undefined>;

export class ObjectWriter {
  constructor(
    private readonly bucket: Bucket,
    private readonly settings: S3Settings,
  ) {}

  /** The object appears only when all of it has arrived. */
  async upload(
    Key: string,
    data: ByteSource,
    overwrite: boolean,
    call: BucketCall,
    version?: string,
  ): Promise<void> {
    const { encryption, acl, storageClass, contentEncoding } = this.settings;
    const properties = {
      ...encryption,
      ACL: acl,
      StorageClass: storageClass,
      ContentEncoding: contentEncoding,
    };
    const IfMatch = version && this.settings.isConditional ? `"${version}"` : undefined;
    const object = { ...this.newObject(Key, overwrite), IfMatch };
    const parts = partsOf(data);
    try {
      let Body = (await parts.next()).value ?? Buffer.alloc(0);
      if (Body.length < UPLOAD_PART_BYTES) {
        const put: Send<unknown> = (client, target, options) =>
          client.send(new PutObjectCommand({ ...target, ...properties, ...object, Body }), options);
        return await this.commit(object, Body.length, call, put, () => this.holds(Key, Body, call));
      }
      await this.inParts(object, properties, call, async (UploadId, PartNumber) => {
        const { length } = Body;
        if (length === 0) return undefined;
        const ETag = await this.bucket.request(
          { ...call, bytes: length },
          async (client, target, options) => {
            const input = { ...target, Key, UploadId, PartNumber, Body };
            return this.tagOf(await client.send(new UploadPartCommand(input), options));
          },
        );
        Body = (await parts.next()).value ?? Buffer.alloc(0);
        return [ETag, length];
      });
    } finally {
      await parts.return(undefined);
    }
  }

  /** The empty object that stands for a directory. `Key` ends in a slash. */
  async putMarker(Key: string, call: BucketCall): Promise<void> {
    const { encryption, acl } = this.settings;
    const marker = {
      ...encryption,
      ACL: acl,
      ContentType: "application/x-directory",
      Key,
      Body: Buffer.alloc(0),
    };
    await this.bucket.request(call, (client, target, options) =>
      client.send(new PutObjectCommand({ ...target, ...marker }), options),
    );
  }

  /** Copies one version of an object with all that describes it, and removes that version once the copy is whole. */
  async move(from: string, to: string, call: BucketCall): Promise<void> {
    // Not every server heeds the condition on a copy, so the target is looked at just before.
    const [source, rival] = await Promise.all([this.bucket.describe(from, call), this.bucket.head(to, call)]);
    if (rival) throw this.taken(to);
    if (!source) throw this.changed(from, "vanished", call);
    const version = this.tagOf(source);
    await this.copy(from, source, this.newObject(to, false), call);
    // Nor does every server heed the condition on a removal.
    const now = await this.bucket.head(from, call);
    if (now && now.version !== bareTag(version))
      throw this.changed(from, "was replaced after it was copied", call);
    await this.remove(from, call, bareTag(version), this.settings.isConditional ? version : undefined);
  }

  /**
   * After a lost reply it asks again only while the key still has `version`, since another object may have taken it.
   * With `IfMatch`, the server is to remove only the version that has this ETag.
   */
  async remove(Key: string, call: BucketCall, version?: string, IfMatch?: string): Promise<void> {
    let wasSent = false;
    try {
      await this.bucket.request(call, async (client, target, options) => {
        if (wasSent && version !== undefined) {
          const { ETag = "" } = await client.send(new HeadObjectCommand({ ...target, Key }), options);
          if (bareTag(ETag) !== version) return;
        }
        wasSent = true;
        await client.send(new DeleteObjectCommand({ ...target, Key, IfMatch }), options);
      });
    } catch (error) {
      if (codeOf(error) !== "NOT_FOUND") throw error;
    }
  }

  taken(key: string): SplitwrightError {
    return new SplitwrightError("ALREADY_EXISTS", `${printable(this.bucket.urlOf(key))} already exists.`, {
      cure: "Remove it, or choose another name.",
    });
  }

  private async copy(
    from: string,
    source: HeadObjectOutput,
    object: NewObject,
    call: BucketCall,
  ): Promise<void> {
    const { copyThresholdBytes, copyPartBytes } = this.settings;
    const { Key } = object;
    const length = source.ContentLength as number;
    const pinned = {
      CopySource: `${this.bucket.name}/${from.split("/").map(encodeURIComponent).join("/")}`,
      CopySourceIfMatch: source.ETag,
    };
    const storage = this.storageOf(source);
    if (length < copyThresholdBytes) {
      // The server carries the metadata and the tags over by itself.
      const copy: Send<unknown> = async (client, target, options) => {
        const input = { ...target, ...storage, ...object, ...pinned };
        return this.tagOf((await client.send(new CopyObjectCommand(input), options)).CopyObjectResult);
      };
      const original = (): ByteSource =>
        this.bucket.read(from, { version: bareTag(this.tagOf(source)) }, call);
      return this.commit(object, length, call, copy, () => this.holds(Key, original(), call));
    }
    const properties = { ...storage, ...metadataOf(source), Tagging: await this.tagsOf(from, call) };
    const partBytes = Math.max(copyPartBytes, Math.ceil(length / MAX_PARTS));
    await this.inParts(object, properties, call, async (UploadId, PartNumber) => {
      const start = (PartNumber - 1) * partBytes;
      const bytes = Math.min(length - start, partBytes);
      if (bytes <= 0) return undefined;
      const CopySourceRange = `bytes=${start}-${start + bytes - 1}`;
      const ETag = await this.bucket.request({ ...call, bytes }, async (client, target, options) => {
        const input = { ...target, ...pinned, Key, UploadId, PartNumber, CopySourceRange };
        return this.tagOf((await client.send(new UploadPartCopyCommand(input), options)).CopyPartResult);
      });
      return [ETag, bytes];
    });
  }

  /** As in S3A, a copy keeps its KMS key. Any other is encrypted as the settings say, or else as it was. */
  private storageOf(source: HeadObjectOutput): Properties {
    const { encryption, acl } = this.settings;
    const { ServerSideEncryption, SSEKMSKeyId, BucketKeyEnabled, StorageClass, WebsiteRedirectLocation } =
      source;
    const kept = SSEKMSKeyId || !encryption.ServerSideEncryption;
    return {
      ...encryption,
      ...(kept && { ServerSideEncryption, SSEKMSKeyId, BucketKeyEnabled }),
      StorageClass,
      WebsiteRedirectLocation,
      ACL: acl,
    };
  }

  private async tagsOf(Key: string, call: BucketCall): Promise<string | undefined> {
    try {
      const { TagSet = [] } = await this.bucket.request(call, (client, target, options) =>
        client.send(new GetObjectTaggingCommand({ ...target, Key }), options),
      );
      const pairs = TagSet.map(({ Key = "", Value = "" }) => [Key, Value].map(encodeURIComponent).join("="));
      return pairs.join("&") || undefined;
    } catch (error) {
      // A server that knows no tags has none to lose.
      if (statusOf((error as Error).cause) === NOT_IMPLEMENTED) return undefined;
      throw error;
    }
  }

  private async inParts(
    object: NewObject,
    properties: Properties,
    call: BucketCall,
    send: SendPart,
  ): Promise<void> {
    const { Key } = object;
    const UploadId = await this.bucket.request(call, async (client, target, options) => {
      const reply = await client.send(
        new CreateMultipartUploadCommand({ ...target, ...properties, Key }),
        options,
      );
      if (reply.UploadId) return reply.UploadId;
      throw badS3Reply(this.bucket.server, "no id for the upload");
    });
    try {
      const Parts: CompletedPart[] = [];
      let length = 0;
      for (let part; (part = await send(UploadId, Parts.length + 1)); length += part[1]) {
        Parts.push({ PartNumber: Parts.length + 1, ETag: part[0] });
      }
      const complete: Send<unknown> = async (client, target, options) => {
        const input = { ...target, ...object, UploadId, MultipartUpload: { Parts } };
        return this.tagOf(await client.send(new CompleteMultipartUploadCommand(input), options));
      };
      const isOurs = async (): Promise<boolean> =>
        (await this.bucket.head(Key, call))?.version === joinedTag(Parts);
      await this.commit(object, length, call, complete, isOurs);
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

  /**
   * Sends the request that makes an object appear, and checks its length. Where a reply was lost, the next try is
   * refused because of the first, and `isOurs` tells that from the work of another writer.
   */
  private async commit(
    { Key, IfNoneMatch }: NewObject,
    length: number,
    call: BucketCall,
    send: Send<unknown>,
    isOurs: () => Promise<boolean>,
  ): Promise<void> {
    let tries = 0;
    try {
      await this.bucket.request({ ...call, bytes: length }, (...request) => (tries++, send(...request)));
    } catch (error) {
      const status = statusOf((error as Error).cause);
      if ((status !== 412 && status !== 404) || !(await this.bucket.head(Key, call))) throw error;
      if (tries === 1 || !(await isOurs())) throw IfNoneMatch ? this.taken(Key) : error;
    }
    const stored = await this.bucket.head(Key, call);
    if (stored?.length === length) return;
    throw this.changed(Key, `has ${stored?.length ?? "none"} of the ${length} bytes that were sent`, call);
  }

  private async holds(key: string, data: ByteSource, call: BucketCall): Promise<boolean> {
    const [stored, sent] = await Promise.all([this.bucket.read(key, {}, call), data].map(digestOf));
    return stored === sent;
  }

  private newObject(Key: string, overwrite: boolean): NewObject {
    return { Key, IfNoneMatch: !overwrite && this.settings.isConditional ? "*" : undefined };
  }

  /** S3 may report a failure inside a reply of status 200, which then has no ETag. */
  private tagOf(reply: { ETag?: string } | undefined): string {
    if (reply?.ETag) return reply.ETag;
    throw badS3Reply(this.bucket.server, "a reply without an ETag");
  }

  private changed(key: string, how: string, { action }: BucketCall): SplitwrightError {
    return new SplitwrightError(
      "INPUT_CHANGED",
      `cannot ${action}: ${printable(this.bucket.urlOf(key))} ${how}.`,
      {
        cure: "Make sure that nothing else writes it, and try again.",
      },
    );
  }
}

function metadataOf(source: HeadObjectOutput): Properties {
  const { Metadata, CacheControl, ContentDisposition, ContentEncoding, ContentLanguage, ContentType } =
    source;
  const expiry = new Date(source.ExpiresString ?? NaN);
  const Expires = Number.isNaN(expiry.getTime()) ? undefined : expiry;
  return {
    Metadata,
    CacheControl,
    ContentDisposition,
    ContentEncoding,
    ContentLanguage,
    ContentType,
    Expires,
  };
}

/** The ETag that S3 gives the object that it makes of these parts. */
function joinedTag(parts: readonly CompletedPart[]): string {
  const md5 = createHash("md5");
  for (const { ETag = "" } of parts) md5.update(bareTag(ETag), "hex");
  return `${md5.digest("hex")}-${parts.length}`;
}

async function digestOf(data: ByteSource): Promise<string> {
  const sha256 = createHash("sha256");
  for await (const chunk of chunksOf(data)) sha256.update(chunk);
  return sha256.digest("hex");
}

/** Whole parts, and then what is left. Each is valid until the next is asked for. */
async function* partsOf(data: ByteSource): AsyncGenerator<Buffer, undefined> {
  let part = Buffer.allocUnsafe(UPLOAD_PART_BYTES);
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
