import { setImmediate } from "node:timers/promises";
import { Key } from "../core/config/keys.js";
import type { CreateOptions, FileSystem } from "../fs/file-system.js";
import type { Path } from "../core/fs/path.js";
import { copyInto } from "../support/bytes.js";
import { SplitwrightError } from "../core/support/errors.js";
import { plural } from "../core/support/format.js";
import type { Observer } from "../core/support/observer.js";
import { META_FILE, SPLIT_FILE } from "../core/plan/split-format.js";
import type { SplitPlan } from "../core/plan/split-plan.js";

/**
 * Carries chunks from a producer that reuses its buffer to a consumer that takes its time, through a few
 * recycled copies. The two then work at once, and nothing is allocated for each chunk.
 */
class Relay implements AsyncIterable<Uint8Array> {
  private readonly queue: Uint8Array[] = [];
  private readonly spare: ArrayBuffer[] = [];
  private filling = new Uint8Array(0);
  private filled = 0;
  private ended = false;
  private wakeConsumer?: () => void;
  private wakeProducer?: () => void;

  /** Copies the bytes at once. Await `ready` before sending more. */
  send(bytes: Uint8Array): void {
    if (this.filled + bytes.length > this.filling.length) {
      this.flush();
      const buffer = bytes.length > BATCH_BYTES ? undefined : this.spare.pop();
      this.filling = new Uint8Array(buffer ?? new ArrayBuffer(Math.max(bytes.length, BATCH_BYTES)));
    }
    copyInto(this.filling, this.filled, bytes);
    this.filled += bytes.length;
  }

  async ready(): Promise<void> {
    // A consumer that has finished a write hears of it only when the event loop turns.
    if (this.queue.length > 0) await setImmediate();
    while (this.queue.length >= QUEUED_BATCHES && !this.ended) {
      await new Promise<void>((resolve) => (this.wakeProducer = resolve));
    }
  }

  /** Called by either side: the consumer gets what was sent, and the producer waits no more. */
  end(): void {
    this.flush();
    this.ended = true;
    this.wakeConsumer?.();
    this.wakeProducer?.();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Uint8Array> {
    while (this.queue.length > 0 || !this.ended) {
      const batch = this.queue.shift();
      if (batch === undefined) await new Promise<void>((resolve) => (this.wakeConsumer = resolve));
      else {
        this.wakeProducer?.();
        yield batch;
        this.spare.push(batch.buffer as ArrayBuffer);
      }
    }
  }

  private flush(): void {
    if (this.filled > 0) this.queue.push(this.filling.subarray(0, this.filled));
    this.filled = 0;
    this.wakeConsumer?.();
  }
}

const BATCH_BYTES = 2 ** 20;
const QUEUED_BATCHES = 2;

export interface WriteOptions extends Observer {
  readonly permission?: number;
  /** For job.split, which every task reads. */
  readonly replication?: number;
}

/** The lengths of job.split and job.splitmetainfo. */
export interface SplitFileSizes {
  readonly splitBytes: number;
  readonly metaInfoBytes: number;
}

/** The size that job.splitmetainfo would have. */
export function metaInfoBytes(plan: SplitPlan): number {
  let bytes = 0;
  for (const { meta } of plan.encode()) bytes += meta.length;
  return bytes;
}

/**
 * Writes job.split and job.splitmetainfo into a directory, replacing earlier ones. Both are written under
 * other names first, so a failure leaves the directory as it was.
 */
export async function writeSplitFiles(
  plan: SplitPlan,
  fileSystem: FileSystem,
  directory: Path,
  options: WriteOptions = {},
): Promise<SplitFileSizes> {
  const status = await fileSystem.status(directory, options.signal);
  if (status?.isDirectory === false) {
    throw new SplitwrightError("NOT_A_DIRECTORY", `cannot write splits into ${directory}: it is a file.`, {
      cure: "Name a directory.",
    });
  }
  const tag = Math.random().toString(36).slice(2);
  const [splitDraft, metaDraft] = [SPLIT_FILE, META_FILE].map((name) =>
    directory.child(`.${name}.${tag}.tmp`),
  );
  try {
    const sizes = await writeBoth(plan, fileSystem, splitDraft, metaDraft, options);
    // The index goes first and returns last, so it never stands beside another plan's job.split.
    // Hadoop's local file system would refuse our files for the checksums of its own.
    const replaced = [META_FILE, SPLIT_FILE, `.${META_FILE}.crc`, `.${SPLIT_FILE}.crc`];
    if (status) for (const name of replaced) await fileSystem.delete(directory.child(name));
    await fileSystem.rename(splitDraft, directory.child(SPLIT_FILE));
    await fileSystem.rename(metaDraft, directory.child(META_FILE));
    return sizes;
  } catch (error) {
    for (const path of [splitDraft, metaDraft, ...(status ? [] : [directory])]) {
      await fileSystem.delete(path).catch(() => false);
    }
    throw error;
  }
}

/** One pass of the encoder feeds both files, which are written while it runs. */
async function writeBoth(
  plan: SplitPlan,
  fileSystem: FileSystem,
  splitPath: Path,
  metaPath: Path,
  { signal, permission, replication, onProgress, onWarning }: WriteOptions,
): Promise<SplitFileSizes> {
  const relays = [new Relay(), new Relay()];
  const [split, meta] = relays;
  const failures: unknown[] = [];
  const stop = (): void => relays.forEach((relay) => relay.end());
  const write = (path: Path, relay: Relay, options: CreateOptions): Promise<void> =>
    fileSystem.create(path, relay, options).catch((error: unknown) => {
      failures.push(error);
      stop();
    });
  const writes = [
    write(splitPath, split, { signal, permission, replication }),
    write(metaPath, meta, { signal, permission }),
  ];

  const sizes = { splitBytes: 0, metaInfoBytes: 0 };
  let capped = 0;
  try {
    for (const chunk of plan.encode()) {
      split.send(chunk.split);
      meta.send(chunk.meta);
      sizes.splitBytes += chunk.split.length;
      sizes.metaInfoBytes += chunk.meta.length;
      capped = chunk.capped ?? 0;
      await split.ready();
      await meta.ready();
      if (failures.length > 0) break;
      signal?.throwIfAborted();
      onProgress?.({ step: "writing splits", done: chunk.done, total: plan.count, unit: "splits" });
    }
  } finally {
    stop();
    await Promise.all(writes);
  }
  if (failures.length > 0) throw failures[0];
  if (capped > 0) {
    const message = `the host lists of ${plural(capped, "split")} were cut to ${plan.maxHosts}. Raise ${Key.maxLocations} to keep them whole.`;
    onWarning?.({ code: "HOSTS_CAPPED", message });
  }
  return sizes;
}
