import { Readable } from "node:stream";
import { fileChanged, traitsOf } from "../fs/contents.js";
import { writeThroughDraft } from "../fs/drafts.js";
import type { CreateOptions } from "../fs/file-system.js";
import { newMode } from "../fs/modes.js";
import type { Path } from "../core/fs/path.js";
import { codeOf, messageOf, SplitwrightError } from "../core/support/errors.js";
import { checksumPathOf, chunkBytesIn, dropChecksums, readChecked } from "./checksums.js";
import { misuse, type Invocation } from "./invocation.js";
import {
  childOf,
  complaint,
  isNamedAsChecksums,
  nameable,
  oddEntry,
  type Found,
  type Operand,
} from "./operands.js";
import { placeOf, refuseNesting, type Place } from "./places.js";

const COPIES_AT_ONCE = 8;
const READ_AHEAD_BYTES = 2 ** 20;
/** A download resumes by itself. An upload cannot, so it starts again. */
const UPLOAD_ATTEMPTS = 3;
/** Below it, HDFS shows encrypted files as they are stored. */
const RAW_ROOT = "/.reserved/raw";

interface Contents {
  readonly open: () => AsyncIterable<Uint8Array>;
  /** False for a pipe. */
  readonly canRepeat: boolean;
  /** The file that is copied, if there is one. */
  readonly source?: Found;
  readonly options?: CreateOptions;
}

/** Copies files side by side. Each takes its final name only when it is whole. */
export class Copier {
  /** By target. */
  private readonly running = new Map<string, Promise<unknown>>();
  /** Each comes after those below it. */
  private readonly directories: [source: Found, target: Operand][] = [];
  /** Targets that are named like checksums. They are data, and must not be dropped as stale. */
  private readonly copiedChecksums = new Set<string>();
  private readonly slots: number;
  private bytes = 0;
  /** Unknown until every source has been seen. */
  private total?: number;
  private seenBytes = 0;

  /** `onCopied` is told of each source that is done, and of a directory after its entries. It makes a move of the copy. */
  constructor(
    private readonly call: Invocation,
    private readonly onCopied?: (source: Found) => void,
  ) {
    const threads = Number(call.flags.get("t") || COPIES_AT_ONCE);
    if (!Number.isInteger(threads)) throw misuse(`-t takes a number, not "${call.flags.get("t")}"`);
    this.slots = Math.max(1, threads);
  }

  /** Waits for all the copies that `startAll` begins with `copyTree`. */
  async finish(startAll: () => Promise<void>): Promise<void> {
    try {
      await startAll();
      this.total = this.seenBytes;
    } finally {
      // Each copy removes its own draft when it is interrupted.
      await Promise.allSettled(this.running.values());
    }
    await Promise.all(this.running.values());
    for (const [source, target] of this.directories) {
      await this.call.attempt(async () => {
        await this.carryKeys(source, await placeOf(this.call, target));
        await this.preserve(source, target);
        this.onCopied?.(source);
      });
    }
  }

  /** Returns once every file's copy is under way. */
  async copyTree(source: Found, target: Operand): Promise<void> {
    const { call } = this;
    const isRaw = await this.isRawCopy(source, target);
    if (!source.status.isDirectory) return this.start(source, target);
    const { status } = await call.operands.lookUp(target);
    if (status && !status.isDirectory) throw complaint("NOT_A_DIRECTORY", target.shown);
    const entries = await call.operands.entriesOf(source, "with checksums");
    if (!status) {
      const { permission, unmasked } = await this.modeFor(source, "directory");
      await target.store.mkdirs(target.path, permission, { unmasked, signal: call.signal });
    }
    for (const entry of entries) {
      await call.attempt(async () => {
        const below = childOf(target, entry.path.name);
        // Only a pipe that the user names is read: one in a directory may never get a writer.
        if (entry.status.oddity) throw oddEntry(entry);
        if (await chunkBytesIn(await placeOf(call, entry))) return;
        if (entry.status.isLink) await refuseNesting(call, entry, below, "copy");
        await this.copyTree(entry, below);
      });
    }
    if (isRaw || call.has("p") || this.onCopied) this.directories.push([source, target]);
  }

  async write(target: Operand, { open, canRepeat, source, options: given }: Contents): Promise<void> {
    const { call } = this;
    const { signal } = call;
    const overwrite = call.has("f");
    const existing = await call.operands.lookUp(target);
    const { status } = existing;
    if (status && (status.isDirectory || !overwrite)) throw complaint("ALREADY_EXISTS", target.shown);
    if (status?.oddity === "a pipe, socket or device")
      throw oddEntry({ ...existing, status }, "To write into it, redirect the output of -cat.");

    const { store, path } = await placeOf(call, target, "change");
    if (isNamedAsChecksums(path)) this.copiedChecksums.add(`${path}`);
    const flush = status !== undefined || this.onCopied !== undefined;
    const options = { ...(await this.modeFor(source, "file")), overwrite, flush, signal, ...given };
    const prepare = source && ((draft: Path) => this.carryKeys(source, { store, path: draft }));
    for (let attempt = 1; ; attempt++) {
      const sent = { bytes: 0 };
      try {
        const data = this.counted(open, sent);
        // An object appears only when its upload is complete, and renaming it would copy it again.
        if (traitsOf(store).atomicRename) await writeThroughDraft(store, path, data, options, prepare);
        else await store.create(path, data, options);
        break;
      } catch (error) {
        this.bytes -= sent.bytes;
        if (!canRepeat || attempt === UPLOAD_ATTEMPTS || codeOf(error) !== "CONNECTION_LOST") throw error;
        call.observer.onTrace?.(`${messageOf(error)} Copying it again.`);
      }
    }
    if (!this.copiedChecksums.has(`${checksumPathOf(path)}`)) await dropChecksums({ store, path });
    if (source) await this.preserve(source, target);
  }

  /** Returns once the copy is under way. */
  private async start(source: Found, target: Operand): Promise<void> {
    const key = target.path.toString();
    while (this.running.size >= this.slots || this.running.has(key))
      await Promise.race(this.running.values());
    this.seenBytes += source.status.length;
    const contents = { open: () => readWhole(this.call, source), canRepeat: !source.status.oddity, source };
    const copy = this.call
      .attempt(async () => {
        await this.write(target, contents);
        this.onCopied?.(source);
      })
      .then(() => this.running.delete(key));
    // What `attempt` does not report stays in `running`, for `finish` to throw.
    copy.catch(() => {});
    this.running.set(key, copy);
  }

  /** Stored bytes mean nothing outside /.reserved/raw, and plain bytes nothing inside it. */
  private async isRawCopy(source: Operand, target: Operand): Promise<boolean> {
    const [from, to] = (await Promise.all([placeOf(this.call, source), placeOf(this.call, target)])).map(
      isRaw,
    );
    if (from === to) return from;
    const sides = from ? `'${RAW_ROOT}' to non '${RAW_ROOT}'` : `non '${RAW_ROOT}' to '${RAW_ROOT}'`;
    throw new SplitwrightError(
      "BAD_PATH",
      `'${(from ? source : target).shown}' copy from ${sides}. Either both source and target must be in '${RAW_ROOT}' or neither.`,
    );
  }

  /** Without its `raw.*` attributes, nobody could decrypt a raw copy. */
  private async carryKeys(source: Found, target: Place): Promise<void> {
    if (!isRaw(target)) return;
    const { signal } = this.call;
    const { store, path } = await placeOf(this.call, source);
    const raw = await store.rawAttributes?.(path, signal);
    const { version } = source.status;
    if (version && (await store.status(path, signal))?.version !== version)
      throw fileChanged(path, "was replaced");
    await target.store.setAttributes?.(target.path, { raw }, signal);
  }

  /** Under `-p`, a private file is private from its first byte. */
  private async modeFor(source: Found | undefined, kind: "file" | "directory"): Promise<CreateOptions> {
    const kept = source && (await this.permissionToKeep(source));
    if (kept === undefined) return newMode(this.call.conf, kind);
    return { permission: (kept & 0o777) | (kind === "file" ? 0o600 : 0o700) };
  }

  /** An object store only pretends that anyone may write its files. */
  private async permissionToKeep(source: Found): Promise<number | undefined> {
    if (!this.call.has("p") || !traitsOf((await placeOf(this.call, source)).store).permissions)
      return undefined;
    return source.status.permission;
  }

  private async preserve(source: Found, { store, path }: Operand): Promise<void> {
    if (!this.call.has("p")) return;
    const { modificationTime, accessTime, owner, group } = source.status;
    const permission = await this.permissionToKeep(source);
    await store.setAttributes?.(
      path,
      { modificationTime, accessTime, permission, owner, group },
      this.call.signal,
    );
  }

  private async *counted(open: Contents["open"], sent: { bytes: number }): AsyncGenerator<Uint8Array> {
    // This reads on while a piece is being written, and hands over all that came meanwhile as the next piece.
    for await (const chunk of Readable.from(open(), { objectMode: false, highWaterMark: READ_AHEAD_BYTES })) {
      sent.bytes += chunk.length;
      this.bytes += chunk.length;
      this.call.observer.onProgress?.({
        step: "copying",
        done: this.bytes,
        total: this.total,
        unit: "bytes",
      });
      yield chunk;
    }
  }
}

function isRaw({ store, path }: Place): boolean {
  return store.rawAttributes !== undefined && `${path.pathname}/`.startsWith(`${RAW_ROOT}/`);
}

/** The file that was listed, and no less of it than it had then. One that is being written may have more. */
export async function* readWhole(call: Invocation, source: Found): AsyncGenerator<Uint8Array> {
  const { version, length, oddity } = nameable(source).status;
  if (oddity === "a symbolic link to nothing") throw oddEntry(source);
  let bytes = 0;
  for await (const chunk of readChecked(call, source, { version })) {
    bytes += chunk.length;
    yield chunk;
  }
  if (bytes < length && !oddity) throw fileChanged(source.path, `shrank from ${length} bytes to ${bytes}`);
}
