// Which small files a compaction joins, and the files that it leaves.
import { InventoryBuilder } from "../../core/inventory/builder.js";
import { NONE } from "../../core/inventory/directories.js";
import { FileFlag, type Inventory } from "../../core/inventory/inventory.js";
import { attachTable, tableOf, type ScannedTable } from "../../core/tables/scanned-table.js";
import { NO_KIND, type NameKinds } from "../name-kinds.js";
import type { TableFiles } from "./table-files.js";

/** As Parquet's writers have it by default. */
const ROW_GROUP_BYTES = 128 * 2 ** 20;

/** The small files of one partition. */
export interface Rewrite {
  /** A directory or, where a log tells, an index into its `partitions`. */
  readonly partition: number;
  /** The first of the small files, in its table and in the listing. The new files are named and placed as it is. */
  readonly model: number;
  readonly listedModel: number;
  readonly directory: number;
  files: number;
  bytes: number;
  /** The number of their kind of name; NO_KIND if they differ. */
  kind: number;
  /** Whether they lie in more than one directory. */
  isSpread: boolean;
  newFiles: number;
}

export interface CompactionRule {
  readonly fileBytes: number;
  readonly smallBelow: number;
  /** A partition with a file that was modified after this time is left alone. */
  readonly settledBy?: number;
  /** Of the files of the listing. */
  readonly names: NameKinds;
}

/** The partitions in which small files can be joined, less those that are being written. */
export function findRewrites(
  { inventory, directoryOf, listedAs, times }: TableFiles,
  lengths: Float64Array,
  partitionOf: Int32Array,
  { fileBytes, smallBelow, settledBy = Infinity, names }: CompactionRule,
): { rewrites: Map<number, Rewrite>; busy: number } {
  const rewrites = new Map<number, Rewrite>();
  const busy = new Set<number>();
  const flags = inventory.flags();
  let rewrite: Rewrite | undefined;
  for (let file = 0; file < lengths.length; file++) {
    const partition = partitionOf[file];
    const listed = listedAs[file];
    const kind = listed === NONE ? NO_KIND : names.numberOf(listed);
    if (times[file] > settledBy || flags[file] & FileFlag.open || names.numbered(kind).isInFlight)
      busy.add(partition);
    if (lengths[file] >= smallBelow) continue;
    const directory = directoryOf[file];
    if (rewrite?.partition !== partition) rewrite = rewrites.get(partition);
    if (rewrite === undefined) {
      rewrite = {
        partition,
        model: file,
        listedModel: listed,
        directory,
        files: 0,
        bytes: 0,
        kind,
        isSpread: false,
        newFiles: 0,
      };
      rewrites.set(partition, rewrite);
    }
    rewrite.files++;
    rewrite.bytes += lengths[file];
    if (kind !== rewrite.kind) rewrite.kind = NO_KIND;
    if (directory !== rewrite.directory) rewrite.isSpread = true;
  }
  let leftAlone = 0;
  for (const each of rewrites.values()) {
    each.newFiles = Math.max(1, Math.ceil(each.bytes / fileBytes));
    // Empty files alone give a writer neither rows nor columns.
    if (each.newFiles >= each.files || each.bytes === 0) rewrites.delete(each.partition);
    else if (busy.has(each.partition)) leftAlone += Number(rewrites.delete(each.partition));
  }
  return { rewrites, busy: leftAlone };
}

/** The lengths of the files that a rewrite makes. */
function newLengths({ files, bytes, newFiles }: Rewrite, fileBytes: number, fillsFiles: boolean): number[] {
  if (newFiles === 1) return [bytes];
  // A writer that fills a file takes whole small files, and so stops short of the size.
  const each = Math.ceil(
    fillsFiles ? (Math.floor((fileBytes * files) / bytes) * bytes) / files : bytes / newFiles,
  );
  return Array.from({ length: Math.ceil(bytes / each) }, (_, at) => Math.min(each, bytes - at * each));
}

/** The files of tables as they would be after compaction, table after table. */
export class CompactedLayout {
  private readonly builder: InventoryBuilder;
  private readonly directories: Int32Array;
  private readonly origins: Int32Array;
  private readonly table?: ScannedTable;

  /** `like` is one of the tables, all of which must be selections of one inventory. */
  constructor(
    like: Inventory,
    filesNow: number,
    private readonly rule: Pick<CompactionRule, "fileBytes" | "smallBelow">,
  ) {
    this.builder = new InventoryBuilder("ts", like.nodes);
    this.table = tableOf(like);
    // A rewrite never makes more files than it takes.
    [this.directories, this.origins] = [0, 1].map(() => new Int32Array(filesNow));
  }

  get fileCount(): number {
    return this.builder.fileCount;
  }

  /** The lengths of the small files that go are added to `bytesToRewrite`, by directory. */
  add(
    { inventory, directoryOf }: Pick<TableFiles, "inventory" | "directoryOf">,
    lengths: Float64Array,
    partitionOf: Int32Array,
    rewrites: ReadonlyMap<number, Rewrite>,
    fillsFiles: boolean,
    bytesToRewrite: Float64Array,
  ): void {
    const { smallBelow, fileBytes } = this.rule;
    const kept = new Uint32Array(lengths.length);
    let [count, partition, isRewritten] = [0, NONE, false];
    for (let file = 0; file < lengths.length; file++) {
      if (partitionOf[file] !== partition) isRewritten = rewrites.has((partition = partitionOf[file]));
      if (isRewritten && lengths[file] < smallBelow) bytesToRewrite[directoryOf[file]] += lengths[file];
      else kept[count++] = file;
    }
    const first = this.fileCount;
    this.builder.addFiles(inventory.select(kept.subarray(0, count)));
    this.origins.set(kept.subarray(0, count), first);
    for (let at = 0; at < count; at++) this.directories[first + at] = directoryOf[kept[at]];
    for (const rewrite of rewrites.values()) {
      newLengths(rewrite, fileBytes, fillsFiles).forEach((length, at) => {
        this.addNewFile(inventory, Math.min(rewrite.model + at, lengths.length - 1), rewrite, length);
      });
    }
  }

  /** Nobody knows where its blocks would lie, so they are put on the hosts of a file nearby. */
  private addNewFile(
    inventory: Inventory,
    nearby: number,
    { model, directory }: Rewrite,
    length: number,
  ): void {
    const { builder } = this;
    const blockSize = this.table === undefined ? inventory.blockSize(model) : length;
    const file = builder.addFile(inventory.path(model), length, blockSize);
    const blocks = inventory.blocksOf(nearby);
    const replicas = blocks.count > 0 ? blocks.select(0) : 0;
    for (let end = 0; blocks.count > 0 && end < length;) {
      builder.addBlock((end = Math.min(length, end + (blockSize || length))));
      for (let replica = 0; replica < replicas; replica++) builder.addReplica(blocks.node(replica));
    }
    // Iceberg cuts a file where its log says that row groups begin.
    const [first] = inventory.list("splitOffsets", model);
    if (first !== undefined) {
      const count = Math.ceil((length - first) / ROW_GROUP_BYTES);
      builder.setList(
        "splitOffsets",
        Array.from({ length: count }, (_, at) => first + at * ROW_GROUP_BYTES),
      );
    }
    this.directories[file] = directory;
    this.origins[file] = ~model;
  }

  /** By file: its directory; and its number in its table as it is now, or `~model` for a new file. */
  finish(): { inventory: Inventory; directoryOf: Int32Array; origins: Int32Array } {
    const inventory = this.builder.seal();
    if (this.table !== undefined) attachTable(inventory, this.table);
    return {
      inventory,
      directoryOf: this.directories,
      origins: this.origins,
    };
  }
}
