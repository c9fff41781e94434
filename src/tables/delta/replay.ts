import { sameBytes } from "../../support/bytes.js";
import type { Pace } from "../../core/support/pace.js";
import type { Pruner } from "../filter/pruner.js";
import type { ActionFile, DeletionVector } from "./commits.js";
import { Cell, LoggedFiles } from "./logged-files.js";
import { Partitions } from "./partitions.js";
import type { Skipping } from "./skipping.js";
import { sparkHash } from "./spark-order.js";
import type { Statistics } from "./statistics.js";

/** In place of a file's number: a later commit has replaced it, or its partition is pruned. */
export const NOT_LIVE = -1;

const SLASH = 0x2f;
const LOCAL_WITH_AUTHORITY = Buffer.from("file:///");

function countOr(logged: unknown, otherwise: number): number {
  return Number.isSafeInteger(logged) && (logged as number) >= 0 ? (logged as number) : otherwise;
}

/** Replays a log from its newest action to its oldest, so the first action on a file decides. */
export class Replay {
  readonly files = new LoggedFiles();
  readonly partitions: Partitions;
  /** An open hash table of the files that commits have named, each as its number plus 1. */
  private decided = new Int32Array(1024);
  private decidedCount = 0;
  private readonly rowsSlot: number;

  constructor(
    /** The scheme and authority of the table, for a path that has neither. */
    private readonly store: string,
    readonly statistics: Statistics,
    private readonly pruner: Pruner | undefined,
    private readonly skipping: Skipping | undefined,
    readonly pace: Pace,
  ) {
    this.partitions = new Partitions(pruner);
    this.rowsSlot = statistics.want(["numRecords"], { kind: "long" });
  }

  addCommit(commit: ActionFile): void {
    const { partitions, statistics } = this;
    commit.forEachFile(
      ({ path, deletionVector, size, modificationTime, partitionValues, stats }, isAdded) => {
        let partition = isAdded ? partitions.empty : NOT_LIVE;
        for (const [column, value] of Object.entries((isAdded && partitionValues) || {}))
          partition = partitions.with(partition, column, value === null ? null : String(value));
        const file = this.add(
          Buffer.from(path),
          deletionVector ?? undefined,
          size,
          modificationTime ?? NaN,
          partition,
          true,
        );
        if (file === NOT_LIVE) return;
        if (typeof stats === "string") statistics.read(Buffer.from(stats));
        else statistics.clear();
        this.judge(file);
      },
    );
  }

  /**
   * Takes an action that is older than all before it. A removal has NOT_LIVE for its partition. If the file is live and
   * its partition is kept, this gives its number, and its statistics are due.
   */
  add(
    path: Uint8Array,
    vector: DeletionVector | undefined,
    size: number,
    modified: number,
    partition: number,
    isInCommit: boolean,
  ): number {
    const { files } = this;
    const file = this.draft(path, vector);
    const slot = this.slotOf(file);
    const against =
      this.decided[slot] !== 0 || partition === NOT_LIVE
        ? undefined
        : this.partitions.termsAgainst(partition);
    if (against?.length) {
      this.pruner?.countDropped("filesByPartition", 1, size);
      for (const term of against) this.pruner?.credit(term);
      partition = NOT_LIVE;
    }
    // A checkpoint names each file once, so only what a commit has named must be remembered.
    if (this.decided[slot] !== 0 || (partition === NOT_LIVE && !isInCommit)) {
      files.keys.length = files.get(file, Cell.keyStart) >>> 0;
      return NOT_LIVE;
    }
    files.count++;
    files.partition[file] = partition;
    files.set(file, Cell.size, size);
    files.set(file, Cell.modified, countOr(modified, NaN));
    if (vector !== undefined) files.set(file, Cell.vectorBytes, countOr(vector.sizeInBytes, 0));
    if (isInCommit) this.remember(file, slot);
    return partition === NOT_LIVE ? NOT_LIVE : file;
  }

  /** Applies the statistics that were read last to this file. */
  judge(file: number): void {
    const { files } = this;
    files.set(file, Cell.rows, countOr(Number(this.statistics.values[this.rowsSlot]), NaN));
    if (!this.skipping?.rulesOut()) return;
    files.partition[file] = NOT_LIVE;
    this.pruner?.countDropped("filesByStatistics", 1, files.get(file, Cell.size));
  }

  /** Writes a key in the row after the last. */
  private draft(path: Uint8Array, vector: DeletionVector | undefined): number {
    const { files } = this;
    const { keys, count: file } = files;
    const start = keys.length;
    files.reserve(1, 0);
    // Delta takes /a, file:/a and file:///a for one file.
    if (path[0] === SLASH) files.appendToKey(Buffer.from(this.store));
    else if (path[7] === SLASH && sameBytes(path, 0, LOCAL_WITH_AUTHORITY, 0, LOCAL_WITH_AUTHORITY.length))
      path = Buffer.concat([path.subarray(0, "file:".length), path.subarray("file://".length)]);
    files.appendToKey(path);
    files.set(file, Cell.keyStart, start);
    files.set(file, Cell.pathEnd, keys.length);
    files.hash[file] = sparkHash(keys.bytes, start, keys.length);
    if (vector)
      files.appendToKey(
        Buffer.from(`\0${vector.storageType}${vector.pathOrInlineDv}@${vector.offset ?? ""}`),
      );
    files.set(file, Cell.keyEnd, keys.length);
    return file;
  }

  /** Where the file's key is in the hash table, or else the free slot for it. */
  private slotOf(file: number): number {
    const { files, decided } = this;
    const start = files.get(file, Cell.keyStart);
    const length = files.get(file, Cell.keyEnd) - start;
    const { bytes } = files.keys;
    for (let slot = files.hash[file]; ; slot++) {
      const other = decided[(slot &= decided.length - 1)] - 1;
      if (other < 0) return slot;
      if (files.hash[other] !== files.hash[file]) continue;
      const otherStart = files.get(other, Cell.keyStart);
      if (
        files.get(other, Cell.keyEnd) - otherStart === length &&
        sameBytes(bytes, start, bytes, otherStart, length)
      )
        return slot;
    }
  }

  private remember(file: number, slot: number): void {
    const before = this.decided;
    before[slot] = file + 1;
    if (2 * ++this.decidedCount < before.length) return;
    this.decided = new Int32Array(4 * before.length);
    for (const entry of before) if (entry !== 0) this.decided[this.slotOf(entry - 1)] = entry;
  }
}
