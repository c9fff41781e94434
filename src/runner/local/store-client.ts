import { chunksOf } from "../../fs/contents.js";
import type { ByteSource, CreateOptions, FileStatus, FileSystem, ReadOptions } from "../../fs/file-system.js";
import { Path } from "../../core/fs/path.js";
import { SplitwrightError, type ErrorCode } from "../../core/support/errors.js";
import type { StoreCall, StoreReply } from "./messages.js";
import type { StoreServer } from "./store-server.js";

type Methods = StoreServer["methods"];

/** A worker's end of a StoreServer. */
export class StoreClient {
  private readonly waiting = new Map<number, (reply: StoreReply) => void>();
  private lastId = 0;

  constructor(private readonly send: (call: StoreCall) => void) {}

  newId(): number {
    return ++this.lastId;
  }

  async call<Name extends keyof Methods>(
    method: Name,
    ...args: Parameters<Methods[Name]>
  ): Promise<Awaited<ReturnType<Methods[Name]>>> {
    const id = this.newId();
    const { value, failure } = await new Promise<StoreReply>((resolve) => {
      this.waiting.set(id, resolve);
      this.send({ type: "call", id, method, args });
    });
    this.waiting.delete(id);
    if (failure) throw new SplitwrightError((failure.code ?? "IO_ERROR") as ErrorCode, failure.message);
    return value as Awaited<ReturnType<Methods[Name]>>;
  }

  receive(reply: StoreReply): void {
    this.waiting.get(reply.id)?.(reply);
  }
}

/** Stands in for a file system that the user supplied to the runner's process. */
export class RemoteFileSystem implements FileSystem {
  constructor(
    readonly root: Path,
    private readonly client: StoreClient,
  ) {}

  async status(path: Path): Promise<FileStatus | undefined> {
    const status = await this.client.call("status", `${path}`);
    return status && { ...status, path };
  }

  /** Tasks plan nothing, so the entries have no blocks. */
  async *list(path: Path): AsyncIterable<readonly FileStatus[]> {
    const entries = await this.client.call("list", `${path}`);
    yield entries.map((entry) => ({ ...entry, path: new Path(entry.path) }));
  }

  async *read(path: Path, { start, end }: ReadOptions = {}): AsyncIterable<Uint8Array> {
    const handle = this.client.newId();
    await this.client.call("openRead", handle, `${path}`, { start, end });
    try {
      for (let chunk; (chunk = await this.client.call("read", handle));) yield chunk;
    } finally {
      await this.client.call("closeRead", handle);
    }
  }

  async create(path: Path, data: ByteSource, options: CreateOptions = {}): Promise<void> {
    const handle = this.client.newId();
    await this.client.call("openWrite", handle, `${path}`, { ...options, signal: undefined });
    try {
      for await (const chunk of chunksOf(data)) await this.client.call("write", handle, chunk);
    } catch (error) {
      await this.client.call("closeWrite", handle, false).catch(() => {});
      throw error;
    }
    await this.client.call("closeWrite", handle, true);
  }

  mkdirs(path: Path, permission?: number): Promise<void> {
    return this.client.call("mkdirs", `${path}`, permission);
  }

  rename(from: Path, to: Path): Promise<void> {
    return this.client.call("rename", `${from}`, `${to}`);
  }

  delete(path: Path, { recursive = false } = {}): Promise<boolean> {
    return this.client.call("delete", `${path}`, recursive);
  }

  setPermission(path: Path, permission: number): Promise<void> {
    return this.client.call("setPermission", `${path}`, permission);
  }

  async close(): Promise<void> {}
}
