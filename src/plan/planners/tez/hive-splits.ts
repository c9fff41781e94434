import type { Settings } from "../../../config/settings.js";
import { Key } from "../../../config/keys.js";
import { asUri } from "../../../fs/path.js";
import { readDirectories } from "../../../inventory/directories.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { SplitwrightError } from "../../../support/errors.js";
import { formatCount, plural } from "../../../support/format.js";
import { Pace } from "../../../support/pace.js";
import type { FileUnits } from "../../../units/file-units.js";
import { UnitTable } from "../../../units/unit-table.js";
import { descendingOrder } from "../../packing/descending-order.js";
import { ListsBuilder } from "../../packing/lists.js";
import { PiecesBuilder } from "../../packing/pieces.js";
import { badSetting, type PlanRequest } from "../../planner.js";
import { splitLimit } from "../../split-format.js";
import { blockCutSizing, countAtBlocks } from "../block-cut.js";
import { MAX_INT, MIB, sizeText } from "../planner-parts.js";
import { blockSplits, reordered, type FormatCut } from "../format-splits.js";
import { HiveKey, isHive, TezKey, tezSettings } from "./tez-settings.js";

// What Hive does before Tez groups: its own least split size, its own cuts of ORC, and its own order.

/** What is known of an ORC table. */
export interface OrcFacts {
  /** By file: 1 if it is cut at its stripes (ETL), 0 if at its blocks (BI). */
  readonly isEtl: Uint8Array;
  readonly units: UnitTable;
}

const STRATEGIES = ["BI", "ETL", "HYBRID"];
/** HiveConf's own value of the greatest split size. */
const DEFAULT_MAX_SIZE = 256_000_000;
/** HYBRID reads the footers of this many files when no number of splits is asked for. */
const DEFAULT_ETL_FILES = 100;
/** A split that spans blocks lists each host with this share of what the best host holds. */
const HOST_SHARE = 0.8;

/** Undefined unless this is Hive on an ORC table. It reads the footers that the strategy needs. */
export async function readOrcFacts(request: PlanRequest): Promise<OrcFacts | undefined> {
  const { conf, inventory, reader, observer } = request;
  if (!isHive(conf)) return undefined;
  const strategy = strategyOf(conf);
  let units = request.footers ?? new UnitTable(inventory.fileCount);
  const open = async (files: number[]): Promise<void> => {
    units =
      (await reader?.readFooters({ ...request, footers: units }, { filesToOpen: () => files })) ?? units;
  };

  // A table has one format, and Hive's files have no suffix.
  let first = 0;
  while (first < inventory.fileCount && inventory.length(first) === 0) first++;
  if (first === inventory.fileCount) return undefined;
  await open([first]);
  const isAssumed = !units.isOpened(first) && conf.get(HiveKey.strategy) !== undefined;
  if (units.formatOf(first) !== "orc" && !isAssumed && !/\.orc$/i.test(inventory.path(first))) {
    if (!units.isOpened(first)) {
      const message = `a saved listing does not show a table's format, and this one is taken not to be ORC. If it is, set ${HiveKey.strategy}; Hive's default is HYBRID.`;
      observer.onWarning?.({ code: "HIVE_ESTIMATED", message });
    }
    return undefined;
  }
  const isEtl = await chooseStrategies(request, strategy);
  const etlFiles: number[] = [];
  for (let file = -1; (file = isEtl.indexOf(1, file + 1)) >= 0;) etlFiles.push(file);
  await open(etlFiles);
  return { isEtl, units };
}

function strategyOf(conf: Settings): string {
  const strategy = conf.getTrimmed(HiveKey.strategy, "HYBRID").toUpperCase();
  if (STRATEGIES.includes(strategy)) return strategy;
  throw badSetting(conf, HiveKey.strategy, "is no strategy.", `Choose one of ${STRATEGIES.join(", ")}.`);
}

/** Each directory that holds files is taken for a partition. */
interface Partitions {
  readonly count: number;
  readonly ofFile: Uint32Array;
  /** By directory, as is `bytes`. */
  readonly files: Float64Array;
  readonly bytes: Float64Array;
}

async function partitionsOf({ inventory, observer }: PlanRequest): Promise<Partitions> {
  const directories = await readDirectories(inventory, observer.signal);
  const [ofFile, lengths] = [directories.ofFiles(), inventory.lengths()];
  const [files, bytes] = [new Float64Array(directories.count), new Float64Array(directories.count)];
  let count = 0;
  for (let file = 0; file < ofFile.length; file++) {
    if (files[ofFile[file]]++ === 0) count++;
    bytes[ofFile[file]] += lengths[file];
  }
  return { count, ofFile, files, bytes };
}

/** How many splits Hive asks the format for: the slots times the whole waves, rounded down to equal shares. */
function splitsAsked(conf: Settings, partitions: number): number {
  const { slots = 0, waves } = tezSettings(conf);
  return partitions * Math.floor((slots * Math.trunc(waves)) / (partitions || 1));
}

async function chooseStrategies(request: PlanRequest, strategy: string): Promise<Uint8Array> {
  const { conf, inventory, observer } = request;
  const isEtl = new Uint8Array(inventory.fileCount);
  if (strategy !== "HYBRID") return isEtl.fill(Number(strategy === "ETL"));
  const { count, ofFile, files, bytes } = await partitionsOf(request);
  const mostFiles = splitsAsked(conf, count) || DEFAULT_ETL_FILES;
  const maxSize = conf.getSize(Key.maxSize, DEFAULT_MAX_SIZE);
  const hasLargeFiles = (at: number): boolean => Math.floor(bytes[at] / files[at]) > maxSize;
  let seen = 0;
  const readsFooters = files.map((held, at) => Number((seen += held) <= mostFiles || hasLargeFiles(at)));
  if (seen > mostFiles && files.some((held, at) => held > 0 && held <= mostFiles && !hasLargeFiles(at))) {
    const message = `HYBRID cuts the first ${plural(mostFiles, "file")} that Hive's threads happen to list at their stripes, so its splits vary from run to run. Set ${HiveKey.strategy} to BI or ETL for splits that repeat.`;
    observer.onWarning?.({ code: "HIVE_ESTIMATED", message });
  }
  return isEtl.map((_, file) => readsFooters[ofFile[file]]);
}

/** Hive takes a least split size of 0 or 1 for a mistake, and puts its own in place. */
function leastSize(conf: Settings): number {
  const given = conf.getSize(Key.minSize, 1);
  if (given > 1) return given;
  return Math.min(Math.floor(conf.getLongBytes(Key.hdfsBlockSize, 128 * MIB) / 2), tezSettings(conf).minSize);
}

/** The splits that Hive hands to Tez: longest first, then by path and start. */
export async function cutAsHive(request: PlanRequest, orc: OrcFacts | undefined): Promise<FormatCut> {
  const { inventory } = request;
  const cut = orc ? cutOrc(request, orc) : await cutOtherFormats(request);
  const { splits } = cut;
  const { file, length } = splits;
  const pace = new Pace(request.observer.signal);
  const order = await descendingOrder(length, pace);
  // Only files with splits of one length need their paths. A file's own splits are in order already.
  const paths = new Map<number, string>();
  const pathOf = (split: number): string => {
    if (!paths.has(file[split])) paths.set(file[split], asUri(inventory.path(file[split])));
    return paths.get(file[split]) as string;
  };
  const byPath = (a: number, b: number): number =>
    file[a] === file[b] ? a - b : pathOf(a) < pathOf(b) ? -1 : 1;
  for (let start = 0, end = 0; start < order.length; start = end) {
    while (end < order.length && length[order[end]] === length[order[start]]) end++;
    if (end - start > 1) order.subarray(start, end).sort(byPath);
  }
  // Hive takes a lone localhost for no host at all.
  const sorted = await reordered(splits, order, inventory.nodes.names.indexOf("localhost"), pace);
  // It counts an empty split as 2 GiB, so that it gets a task to itself.
  const weight = length.includes(0) ? sorted.length.map((bytes) => bytes || MAX_INT) : undefined;
  return { ...cut, splits: { ...sorted, weight } };
}

async function cutOtherFormats(request: PlanRequest): Promise<FormatCut> {
  const { conf, inventory } = request;
  const { slots, waves } = tezSettings(conf);
  const isAmple = slots === undefined && waves >= 1;
  const asked = isAmple ? Infinity : splitsAsked(conf, (await partitionsOf(request)).count) || 1;
  const total = inventory.totalBytes;
  const bounds = { least: Math.max(1, leastSize(conf)), most: Math.floor(total / asked), mostKey: Key.maps };
  const goal = isAmple
    ? `goal = total / slots = 0, since ${TezKey.slots} is not set and the queue is taken to be ample`
    : `goal = total / splits that Hive asks for = ${sizeText(total)} / ${formatCount(asked)} = ${sizeText(bounds.most)}`;
  const { formula, sizeFor } = blockCutSizing(inventory, bounds, [goal]);
  return {
    splits: await blockSplits(request, bounds, true),
    formula,
    sizeFor,
    fewestSplits: isAmple ? countAtBlocks(request, { ...bounds, most: total }) : undefined,
  };
}

function cutOrc({ conf, inventory, observer }: PlanRequest, { isEtl, units }: OrcFacts): FormatCut {
  const cutter = new OrcCutter(conf, inventory);
  let [byStripes, byBlocks, unknown] = [0, 0, 0];
  for (let file = 0; file < inventory.fileCount; file++) {
    if (inventory.length(file) === 0) continue;
    const stripes = isEtl[file] && units.formatOf(file) === "orc" ? units.unitsOf(file) : undefined;
    if (stripes !== undefined) {
      cutter.cutAtStripes(file, stripes);
      byStripes++;
    } else {
      cutter.cutAtBlocks(file);
      byBlocks++;
      unknown += isEtl[file];
    }
  }
  const warn = (message: string): void => observer.onWarning?.({ code: "HIVE_ESTIMATED", message });
  if (unknown > 0) {
    warn(
      `Hive would cut ${plural(unknown, "file")} at stripes that could not be read here, so blocks stood in. Plan from the store, or from a snapshot made with --rows; explain --rows names damaged files.`,
    );
  }
  if (byStripes + unknown > 0) {
    warn(
      "Hive weighs a split that it cut at stripes by the uncompressed size of the columns that the query reads. Bytes on disk stood in, so the groups are an estimate.",
    );
  }
  const sizes = `past minsize = ${sizeText(cutter.minSize)} at a new block, or at maxsize = ${sizeText(cutter.maxSize)}`;
  const formula = [
    ...(byStripes > 0 ? [`ETL cuts ${plural(byStripes, "ORC file")} between stripes: ${sizes}`] : []),
    ...(byBlocks > 0
      ? [
          `BI cuts ${plural(byBlocks, "ORC file")} at blocks, or every ${sizeText(cutter.blobSize)} on an object store`,
        ]
      : []),
  ];
  return { splits: { ...cutter.splits.finish(), hosts: cutter.hosts.finish() }, formula };
}

/** The two cuts of Hive's OrcInputFormat. */
class OrcCutter {
  readonly splits: PiecesBuilder;
  readonly hosts = new ListsBuilder();
  readonly minSize: number;
  readonly maxSize: number;
  readonly blobSize: number;
  private readonly isOnObjectStore: boolean;
  /** The bytes of the split in hand on each host, in the order in which its blocks name them. */
  private readonly held = new Map<number, number>();

  constructor(
    conf: Settings,
    private readonly inventory: Inventory,
  ) {
    this.splits = new PiecesBuilder(inventory.fileCount);
    this.minSize = leastSize(conf);
    this.maxSize = conf.getSize(Key.maxSize, DEFAULT_MAX_SIZE);
    this.blobSize = conf.getSize(HiveKey.blobSplitSize, 128 * MIB);
    if (this.blobSize <= 0) throw badSetting(conf, HiveKey.blobSplitSize, "must be 1 or more.", "Raise it.");
    const [scheme] = inventory.path(0).split(":", 1);
    this.isOnObjectStore = conf.getTrimmedStrings(HiveKey.blobSchemes, ["s3", "s3a", "s3n"]).includes(scheme);
  }

  cutAtBlocks(file: number): void {
    const { inventory, isOnObjectStore } = this;
    const length = inventory.length(file);
    const blocks = isOnObjectStore ? 0 : inventory.blockCountOf(file);
    const step = isOnObjectStore ? this.blobSize : inventory.blockSize(file) || length;
    for (let start = 0, block = 0; start < length; block++) {
      const end = Math.min(length, block < blocks ? inventory.blockEnd(file, block) : start + step);
      if (end > start) this.add(file, start, end, block < blocks);
      start = end;
    }
  }

  cutAtStripes(file: number, { starts, lengths }: FileUnits): void {
    const blockOf = (offset: number): number => Math.floor(offset / this.inventory.blockSize(file));
    let [start, end] = [-1, 0];
    const close = (): void => {
      if (start >= 0) this.add(file, start, end, true);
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

  private add(file: number, start: number, end: number, hasHosts: boolean): void {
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
    this.splits.add(file, start, end - start);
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
