import { ByteBuilder, sameBytes } from "../../support/bytes.js";
import { SplitwrightError } from "../../support/errors.js";
import type { Pace } from "../../support/pace.js";
import type { Pruner } from "../filter/pruner.js";
import type { ActionFile, DeletionVector } from "./commits.js";
import { Partitions } from "./partitions.js";
import type { Skipping } from "./skipping.js";
import { sparkHash } from "./spark-order.js";
import type { Statistics } from "./statistics.js";

/** In place of a file's number: a later commit has replaced it, or its partition is pruned. */
export const NOT_LIVE = -1;

const MOST_PATH_BYTES = 2 ** 31;
const SLASH = 0x2f;
const LOCAL_WITH_AUTHORITY = Buffer.from("file:///");

/** The files that the log has named, in columns. A file's key is its path, and after it its deletion vector's id. */
export class LoggedFiles {
  count = 0;
  readonly keys = new ByteBuilder();
  keyEnd = new Uint32Array(0);
  pathEnd = new Uint32Array(0);
  /** Spark's hash of the path. */
  hash = new Int32Array(0);
  /** NOT_LIVE for a file that is not planned. */
  partition = new Int32Array(0);
  size = new Float64Array(0);
  modified = new Float64Array(0);
  /** NaN where the log does not tell. */
  rows = new Float64Array(0);
  deletedRows = new Float64Array(0);
  vectorBytes = new Float64Array(0);

  keyStart(file: number): number {
    return file === 0 ? 0 : this.keyEnd[file - 1];
  }

  makeRoom(): void {
    if (this.count < this.hash.length) return;
    const wider = <T extends Uint32Array | Int32Array | Float64Array>(column: T): T => {
      const copy = new (column.constructor as new (length: number) => T)(Math.max(1024, 2 * this.count));
      copy.set(column);
      return copy;
    };
    [this.keyEnd, this.pathEnd] = [this.keyEnd, this.pathEnd].map(wider);
    [this.hash, this.partition] = [this.hash, this.partition].map(wider);
    [this.size, this.modified, this.rows] = [this.size, this.modified, this.rows].map(wider);
    [this.deletedRows, this.vectorBytes] = [this.deletedRows, this.vectorBytes].map(wider);
  }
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
      files.keys.length = files.keyStart(file);
      return NOT_LIVE;
    }
    files.count++;
    files.partition[file] = partition;
    files.size[file] = size;
    files.modified[file] = modified;
    if (vector !== undefined) {
      files.deletedRows[file] = vector.cardinality;
      files.vectorBytes[file] = vector.sizeInBytes;
    }
    if (isInCommit) this.remember(file, slot);
    return partition === NOT_LIVE ? NOT_LIVE : file;
  }

  /** Applies the statistics that were read last to this file. */
  judge(file: number): void {
    const { files } = this;
    files.rows[file] = Number(this.statistics.values[this.rowsSlot]);
    if (!this.skipping?.rulesOut()) return;
    files.partition[file] = NOT_LIVE;
    this.pruner?.countDropped("filesByStatistics", 1, files.size[file]);
  }

  /** Writes a key in the row after the last. */
  private draft(path: Uint8Array, vector: DeletionVector | undefined): number {
    const { files } = this;
    const { keys, count: file } = files;
    const start = keys.length;
    if (start + path.length > MOST_PATH_BYTES) {
      throw new SplitwrightError(
        "INPUT_TOO_LARGE",
        "the paths of this Delta table's files take more than 2 GiB.",
        {
          cure: "Plan some of its partitions, with --where.",
        },
      );
    }
    files.makeRoom();
    // Delta takes /a, file:/a and file:///a for one file.
    if (path[0] === SLASH) keys.append(Buffer.from(this.store));
    else if (path[7] === SLASH && sameBytes(path, 0, LOCAL_WITH_AUTHORITY, 0, LOCAL_WITH_AUTHORITY.length))
      path = Buffer.concat([path.subarray(0, "file:".length), path.subarray("file://".length)]);
    keys.append(path);
    files.pathEnd[file] = keys.length;
    files.hash[file] = sparkHash(keys.bytes, start, keys.length);
    if (vector)
      keys.append(Buffer.from(`\0${vector.storageType}${vector.pathOrInlineDv}@${vector.offset ?? ""}`));
    files.keyEnd[file] = keys.length;
    return file;
  }

  /** Where the file's key is in the hash table, or else the free slot for it. */
  private slotOf(file: number): number {
    const { files, decided } = this;
    const start = files.keyStart(file);
    const length = files.keyEnd[file] - start;
    const { bytes } = files.keys;
    for (let slot = files.hash[file]; ; slot++) {
      const other = decided[(slot &= decided.length - 1)] - 1;
      if (other < 0) return slot;
      if (files.hash[other] !== files.hash[file]) continue;
      const otherStart = files.keyStart(other);
      if (files.keyEnd[other] - otherStart === length && sameBytes(bytes, start, bytes, otherStart, length))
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
