import { PassThrough } from "node:stream";
import { listEntries } from "../../fs/contents.js";
import type { CreateOptions, FileSystem, ReadOptions } from "../../fs/file-system.js";
import { Path } from "../../core/fs/path.js";
import type { Stores } from "../../fs/stores.js";
import { codeOf, messageOf } from "../../core/support/errors.js";
import type { StoreCall, StoreReply } from "./messages.js";

/** Lets one worker use the file systems that live in this process. Paths travel as text. */
export class StoreServer {
  private readonly reads = new Map<number, AsyncIterator<Uint8Array>>();
  private readonly writes = new Map<
    number,
    { readonly chunks: PassThrough; readonly written: Promise<void> }
  >();

  constructor(private readonly stores: Stores) {}

  readonly methods = {
    status: async (path: string) => {
      const status = await this.on(path, (store, at) => store.status(at));
      return status && { ...status, path };
    },
    list: async (path: string) => {
      const entries = await this.on(path, listEntries);
      return entries.map((entry) => ({ ...entry, path: entry.path.toString() }));
    },
    mkdirs: (path: string, permission?: number) => this.on(path, (store, at) => store.mkdirs(at, permission)),
    rename: (from: string, to: string) => this.on(from, (store, at) => store.rename(at, new Path(to))),
    delete: (path: string, recursive: boolean) =>
      this.on(path, (store, at) => store.delete(at, { recursive })),
    setPermission: (path: string, permission: number) =>
      this.on(path, (store, at) => store.setPermission(at, permission)),

    openRead: (handle: number, path: string, options: ReadOptions) =>
      this.on(
        path,
        async (store, at) => void this.reads.set(handle, store.read(at, options)[Symbol.asyncIterator]()),
      ),
    read: async (handle: number): Promise<Uint8Array | undefined> =>
      (await this.reads.get(handle)!.next()).value,
    closeRead: async (handle: number) => {
      await this.reads.get(handle)!.return?.();
      this.reads.delete(handle);
    },

    openWrite: (handle: number, path: string, options: CreateOptions) =>
      this.on(path, async (store, at) => {
        const chunks = new PassThrough().on("error", () => {});
        const written = store.create(at, chunks, options);
        // The next call reports it.
        written.catch(() => {});
        this.writes.set(handle, { chunks, written });
      }),
    write: async (handle: number, chunk: Uint8Array) => {
      const { chunks, written } = this.writes.get(handle)!;
      await Promise.race([written, new Promise((resolve) => chunks.write(chunk, resolve))]);
    },
    closeWrite: async (handle: number, complete: boolean) => {
      const { chunks, written } = this.writes.get(handle)!;
      this.writes.delete(handle);
      if (complete) chunks.end();
      else chunks.destroy();
      await written;
    },
  };

  async answer({ id, method, args }: StoreCall): Promise<StoreReply> {
    const call = this.methods[method as keyof StoreServer["methods"]] as (
      ...args: readonly unknown[]
    ) => unknown;
    try {
      return { type: "reply", id, value: await call(...args) };
    } catch (error) {
      return { type: "reply", id, failure: { code: codeOf(error), message: messageOf(error) } };
    }
  }

  /** Breaks off what the worker left open. */
  async close(): Promise<void> {
    await Promise.allSettled([
      ...Array.from(this.reads.keys(), (handle) => this.methods.closeRead(handle)),
      ...[...this.writes.keys()].map((handle) => this.methods.closeWrite(handle, false)),
    ]);
  }

  private async on<T>(text: string, work: (store: FileSystem, path: Path) => Promise<T>): Promise<T> {
    const path = new Path(text);
    return work(await this.stores.of(path), path);
  }
}
