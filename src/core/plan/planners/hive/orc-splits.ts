// The splits of Hive's OrcInputFormat.
import { Key } from "../../../config/keys.js";
import type { Settings } from "../../../config/settings.js";
import { NONE } from "../../../inventory/directories.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { SplitwrightError } from "../../../support/errors.js";
import { formatBytes, formatCount, plural } from "../../../support/format.js";
import type { FileUnits } from "../../../units/file-units.js";
import { ListsBuilder, sumOf } from "../../packing/lists.js";
import { PiecesBuilder } from "../../packing/pieces.js";
import { badSetting, type KnownInput, type PlanRequest } from "../../planner.js";
import { splitLimit } from "../../split-format.js";
import type { FormatCut } from "../format-splits.js";
import { MIB, sizeText } from "../planner-parts.js";
import { HiveKey, hiveSize, isHive3, readColumns, strategyOf } from "./hive-keys.js";
import { isBucketFile, type TableLayout } from "./table-layout.js";

/** HYBRID reads the footers of this many files when no number of splits is asked for. */
const DEFAULT_ETL_FILES = 100;
/** A split that spans blocks lists each host with this share of what the best host holds. */
const HOST_SHARE = 0.8;

export interface Strategies {
  /** By file: 1 if it is cut at its stripes (ETL), 0 if at its blocks (BI). */
  readonly isEtl: Uint8Array;
  /** If HYBRID's choice depends on the order of Hive's threads: the number of files at which it changes. */
  readonly unsteadyAt?: number;
  /** If HYBRID chose ETL for small files: the fewest splits to ask for that give this choice. */
  readonly splitsNeeded?: number;
}

/** HYBRID chooses for a batch of files at a time, by their mean length and by how many files it has seen. */
export function chooseStrategies(
  { conf, inventory }: KnownInput,
  layout: TableLayout,
  asked: number,
): Strategies {
  const strategy = strategyOf(conf);
  const isEtl = new Uint8Array(inventory.fileCount);
  if (strategy !== "HYBRID") return { isEtl: isEtl.fill(Number(strategy === "ETL")) };
  const { directoryOf, partitionOf, writeOf, transactions } = layout;
  const batchOf = directoryOf.map((directory, file) => {
    if (transactions === "insert_only" && writeOf[directory] !== NONE) return 2 * writeOf[directory];
    return 2 * partitionOf[directory] + Number(transactions === "full" && isBucketFile(inventory, file));
  });
  // Hive 4 counts empty files where it lists a store other than HDFS, and both releases count those of a write.
  const countsEmpty = !isHive3(conf) && transactions !== "full" && /^(?!hdfs:)\w+:/.test(inventory.path(0));
  const [files, bytes] = [0, 1].map(() => new Float64Array(2 * partitionOf.length));
  for (let file = 0; file < batchOf.length; file++) {
    const length = inventory.length(file);
    if (length > 0 || countsEmpty || (transactions === "full" && writeOf[directoryOf[file]] !== NONE))
      files[batchOf[file]]++;
    bytes[batchOf[file]] += length;
  }
  const mostFiles = asked || DEFAULT_ETL_FILES;
  const maxSize = hiveSize(conf, Key.maxSize);
  const isSmall = (held: number, batch: number): boolean =>
    held > 0 && Math.floor(bytes[batch] / held) <= maxSize;
  let seen = 0;
  const readsFooters = files.map((held, batch) =>
    Number((seen += held) <= mostFiles || !isSmall(held, batch)),
  );
  const isUnsteady =
    seen > mostFiles && files.some((held, batch) => held <= mostFiles && isSmall(held, batch));
  return {
    isEtl: isEtl.map((_, file) => readsFooters[batchOf[file]]),
    unsteadyAt: isUnsteady ? mostFiles : undefined,
    splitsNeeded: files.some(isSmall) ? seen : undefined,
  };
}

export function cutOrc(
  request: PlanRequest,
  { isEtl, unsteadyAt, splitsNeeded }: Strategies,
  minSize: number,
): FormatCut {
  const { conf, inventory, footers, observer } = request;
  const columns = readColumns(conf);
  const weighs = footers?.weighedColumns?.join() === columns?.join();
  const countsContainers = !isHive3(conf);
  const cutter = new OrcCutter(conf, inventory, minSize);
  let [byStripes, byBlocks, unread, unweighed] = [0, 0, 0, 0];
  for (let file = 0; file < inventory.fileCount; file++) {
    if (inventory.length(file) === 0) continue;
    const stripes = isEtl[file] && footers?.formatOf(file) === "orc" ? footers.unitsOf(file) : undefined;
    if (footers === undefined || stripes === undefined) {
      cutter.cutAtBlocks(file);
      byBlocks++;
      unread += isEtl[file];
      continue;
    }
    const weight = weighs ? footers.weightOf(file, countsContainers) : NaN;
    cutter.cutAtStripes(file, stripes, weight);
    byStripes++;
    if (Number.isNaN(weight) && stripes.starts.length > 0) unweighed++;
  }
  const [unknownColumn] = weighs && byStripes > unweighed ? (footers?.unseenColumns ?? []) : [];
  if (unknownColumn !== undefined)
    throw badSetting(
      conf,
      HiveKey.columns,
      `names ${unknownColumn}, which no ORC file has.`,
      "Name the columns that the query reads from the files, and no partition column.",
    );

  const warn = (message: string): void => observer.onWarning?.({ code: "HIVE_ESTIMATED", message });
  if (unsteadyAt !== undefined)
    warn(
      `HYBRID cuts the first ${plural(unsteadyAt, "file")} that Hive's threads happen to list at their stripes, so its splits vary from run to run. Set ${HiveKey.strategy} to BI or ETL for splits that repeat.`,
    );
  if (unread > 0)
    warn(
      `Hive would cut ${plural(unread, "file")} at stripes that could not be read here, so blocks stood in, and bytes on disk for their weight. Plan from the store, or from a snapshot made with --rows; explain --rows names damaged files.`,
    );
  if (unweighed > 0)
    warn(
      `Hive weighs ORC by the uncompressed size of the columns that the query reads. For ${plural(unweighed, "file")} that is not known here, so bytes on disk stood in. Plan from the store.`,
    );

  const splits = { ...cutter.splits.finish(), hosts: cutter.hosts.finish() };
  const sizes = `past minsize = ${sizeText(minSize)} at a new block, or at maxsize = ${sizeText(cutter.maxSize)}`;
  const read =
    columns === undefined ? `all columns (${HiveKey.columns} names fewer)` : plural(columns.length, "column");
  const etl = [
    `ETL cuts ${plural(byStripes, "ORC file")} between stripes: ${sizes}`,
    `such a split weighs the uncompressed size of ${read}, which makes the total ${formatBytes(sumOf(splits.weight ?? splits.length))}`,
  ];
  const step =
    cutter.blobSize === undefined
      ? "at blocks"
      : cutter.blobSize === Infinity
        ? "once for each object"
        : `every ${sizeText(cutter.blobSize)}, as on any object store`;
  const formula = [
    ...(byStripes > 0 ? etl : []),
    ...(byBlocks > 0 ? [`BI cuts ${plural(byBlocks, "ORC file")} ${step}`] : []),
  ];
  return { splits, formula, splitsNeeded };
}

/** An object store has one block for each object. Hive 4 cuts that into even steps, and Hive 3 does not. */
function blobSizeOf(conf: Settings, inventory: Inventory): number | undefined {
  const isS3Listing = inventory.notes.some(({ code }) => code === "NO_BUCKET");
  const [scheme] = isS3Listing ? ["s3a"] : inventory.path(0).split(":", 1);
  const s3 = ["s3", "s3a", "s3n"];
  if (isHive3(conf))
    return s3.includes(scheme) && inventory.blockCount <= inventory.fileCount ? Infinity : undefined;
  const size = conf.getSize(HiveKey.blobSplitSize, 128 * MIB);
  if (size <= 0) throw badSetting(conf, HiveKey.blobSplitSize, "must be 1 or more.", "Raise it.");
  return conf.getTrimmedStrings(HiveKey.blobSchemes, s3).includes(scheme) ? size : undefined;
}

/** The two cuts of Hive's OrcInputFormat. */
class OrcCutter {
  readonly splits: PiecesBuilder;
  readonly hosts = new ListsBuilder();
  readonly maxSize: number;
  /** Undefined unless the table is on an object store. */
  readonly blobSize?: number;
  /** The bytes of the split in hand on each host, in the order in which its blocks name them. */
  private readonly held = new Map<number, number>();

  constructor(
    conf: Settings,
    private readonly inventory: Inventory,
    private readonly minSize: number,
  ) {
    this.splits = new PiecesBuilder(inventory.fileCount, { weight: true });
    this.maxSize = hiveSize(conf, Key.maxSize);
    this.blobSize = blobSizeOf(conf, inventory);
  }

  cutAtBlocks(file: number): void {
    const { inventory, blobSize } = this;
    const length = inventory.length(file);
    const blocks = blobSize === undefined ? inventory.blockCountOf(file) : 0;
    const step = blobSize ?? (inventory.blockSize(file) || length);
    for (let start = 0, block = 0; start < length; block++) {
      const end = Math.min(length, block < blocks ? inventory.blockEnd(file, block) : start + step);
      if (end > start) this.add(file, start, end, block < blocks);
      start = end;
    }
  }

  /** A split has its share of the file's `weight`. If the query reads no column, each weighs as the whole file. */
  cutAtStripes(file: number, { starts, lengths }: FileUnits, weight: number): void {
    const length = this.inventory.length(file);
    const weightOf = (bytes: number): number =>
      weight === 0 ? length : Math.trunc((bytes / length) * weight) || bytes;
    const blockOf = (offset: number): number => Math.floor(offset / this.inventory.blockSize(file));
    let [start, end] = [-1, 0];
    const close = (): void => {
      if (start >= 0) this.add(file, start, end, true, weightOf(end - start));
      start = -1;
    };
    for (let stripe = 0; stripe < starts.length; stripe++) {
      if (end - start > this.minSize && blockOf(start) !== blockOf(starts[stripe])) close();
      if (start < 0) start = starts[stripe];
      end = starts[stripe] + lengths[stripe];
      if (end - start >= this.maxSize) close();
    }
    close();
  }

  private add(file: number, start: number, end: number, hasHosts: boolean, weight?: number): void {
    const limit = splitLimit(this.inventory.blockCount);
    if (this.splits.count === limit) {
      throw new SplitwrightError(
        "TOO_MANY_SPLITS",
        `Hive would cut more than ${formatCount(limit)} splits.`,
        {
          cure: `Plan fewer paths, or raise ${HiveKey.blobSplitSize} or the block size.`,
        },
      );
    }
    this.splits.add(file, start, end - start, weight);
    if (hasHosts) this.addHosts(file, start, end);
    this.hosts.close();
  }

  private addHosts(file: number, start: number, end: number): void {
    const { hosts, held, inventory } = this;
    let most = 0;
    held.clear();
    inventory.forEachHolder(file, start, end, (node, bytes) => {
      const host = inventory.nodes.hostOf[node];
      const sum = (held.get(host) ?? 0) + bytes;
      held.set(host, sum);
      most = Math.max(most, sum);
    });
    for (const [host, bytes] of held) if (bytes >= Math.floor(most * HOST_SHARE)) hosts.add(host);
  }
}
