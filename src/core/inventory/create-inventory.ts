import { MOST_BLOCKS, setRegularBlocks } from "../kernel/blocks.js";
import { SEGMENT_LIMITS } from "../kernel/limits.js";
import { requireMemory } from "../kernel/machine.js";
import type { EngineName } from "../kernel/wasm.js";
import { formatCount, plural } from "../support/format.js";
import { InventoryBuilder } from "./builder.js";
import {
  asNumber,
  badColumn,
  checkColumn,
  checkLength,
  shown,
  type Numbers,
  wholeNumbers,
} from "./given-columns.js";
import { PathColumn, type Utf8Paths } from "./given-paths.js";
import type { Inventory } from "./inventory.js";

/** A program's own files, as a column for each fact. Row `i` of each is about file `i`. */
export interface FileColumns {
  readonly paths: readonly string[] | Utf8Paths;
  /** In bytes. */
  readonly lengths: Numbers;
  /** In bytes: one for all files, or one for each. */
  readonly blockSize: number | Numbers;
  /** The names of the hosts that `replicas` counts. */
  readonly hosts?: readonly string[];
  /** The rack of each host, such as `/rack1`. */
  readonly racks?: readonly string[];
  /** How many replicas a block has: one number for all, or one for each block. By default, `replicas` is shared evenly. */
  readonly replication?: number | Numbers;
  /** Indexes into `hosts`, block after block and file after file. An empty file has no block. */
  readonly replicas?: Numbers;
  /** The length of each block, where files are not cut at their block size. Each file's must add up to its length. */
  readonly blockLengths?: Numbers;
  /** Milliseconds since 1970, or NaN. */
  readonly modificationTimes?: Numbers;
  /** An empty name stands for an unknown owner. */
  readonly owners?: readonly string[];
  /** `wasm` by default. */
  readonly engine?: EngineName;
}

interface Locations {
  readonly replicas: ArrayLike<number>;
  readonly replication: number | ArrayLike<number>;
  readonly blockLengths?: ArrayLike<number>;
  readonly nodeOfHost: Uint32Array;
}

type Sizes = { readonly lengths: ArrayLike<number>; readonly blockSize: number | ArrayLike<number> };

const KNOWN =
  "paths lengths blockSize hosts racks replication replicas blockLengths modificationTimes owners engine";
const BYTES_PER_FILE = 32;

/** Makes an inventory of a program's own columns. They are copied, and may change afterwards. */
export function createInventory(given: FileColumns): Inventory {
  if (typeof given !== "object" || given === null || Array.isArray(given))
    throw badColumn("it was given no columns", "Give an object of columns: { paths, lengths, blockSize }.");
  const unknown = Object.keys(given).find((name) => !KNOWN.split(" ").includes(name));
  if (unknown)
    throw badColumn(`there is no column "${unknown}"`, `The columns are ${KNOWN.replaceAll(" ", ", ")}.`);
  const paths = new PathColumn(given.paths);
  const files = paths.count;
  if (![undefined, "wasm", "ts"].includes(given.engine))
    throw badColumn(`there is no engine ${shown(given.engine)}`, "Choose wasm or ts.");
  const sizes = {
    lengths: wholeNumbers("lengths", given.lengths, files, "path", 0),
    blockSize: oneOrEach("blockSize", given.blockSize, files, "path", 1),
  };
  requireMemory(files * BYTES_PER_FILE);
  const builder = new InventoryBuilder(given.engine);
  const locations = checkLocations(given, sizes, builder);
  if (locations && (locations.blockLengths || typeof locations.replication !== "number"))
    addIrregularFiles(builder, paths, sizes, locations);
  else addRegularFiles(builder, paths, sizes, locations);
  addFacts(builder, given, files);
  if (locations === undefined && files > 0)
    builder.notes.push({
      code: "NO_LOCATIONS",
      message: "the inventory has no replicas, so its splits name no hosts.",
    });
  return builder.seal();
}

function oneOrEach(
  name: string,
  values: number | Numbers,
  count: number,
  each: string,
  least: number,
): number | ArrayLike<number> {
  if (typeof values === "object") return wholeNumbers(name, values, count, each, least);
  const value = asNumber(values);
  if (Number.isSafeInteger(value) && value >= least) return value;
  throw badColumn(
    `${name} is ${shown(values)}`,
    `Give a whole number from ${least} up, or one for each ${each}.`,
  );
}

function valueAt(values: number | ArrayLike<number>, row: number): number {
  return typeof values === "number" ? values : values[row];
}

function checkLocations(
  given: FileColumns,
  sizes: Sizes,
  { nodes }: InventoryBuilder,
): Locations | undefined {
  const { hosts = [], racks, replicas } = given;
  const isName = (name: unknown): boolean => typeof name === "string" && name !== "";
  checkColumn("hosts", hosts, undefined, "", isName, "a name");
  if (replicas === undefined) {
    const needy =
      hosts.length > 0
        ? "hosts"
        : given.blockLengths
          ? "blockLengths"
          : given.replication
            ? "replication"
            : "";
    if (needy)
      throw badColumn(
        `${needy} is given without replicas`,
        "Say which hosts hold each block, or leave it out.",
      );
    return undefined;
  }
  checkLength("replicas", replicas, undefined, "");
  if (racks) checkColumn("racks", racks, hosts.length, "host", isName, "a name");
  const blockLengths =
    given.blockLengths && wholeNumbers("blockLengths", given.blockLengths, undefined, "", 1);
  const blocks = blockLengths ? countListedBlocks(sizes.lengths, blockLengths) : countRegularBlocks(sizes);

  const evenShare = Math.max(1, Math.round(replicas.length / (blocks || 1)));
  const replication = oneOrEach("replication", given.replication ?? evenShare, blocks, "block", 0);
  let due = typeof replication === "number" ? blocks * replication : 0;
  if (typeof replication !== "number") for (let block = 0; block < blocks; block++) due += replication[block];
  if (replicas.length !== due) {
    const each = typeof replication === "number" ? ` with ${formatCount(replication)} each` : "";
    throw badColumn(
      `replicas has ${plural(replicas.length, "row")}, and ${plural(blocks, "block")}${each} need ${formatCount(due)}, ` +
        `so row ${Math.min(due, replicas.length)} is ${due > replicas.length ? "missing" : "one too many"}`,
      "A file has a block for each block size that it starts, and an empty file has none.",
    );
  }
  return {
    replicas: wholeNumbers("replicas", replicas, due, "", 0, hosts.length),
    replication,
    blockLengths,
    nodeOfHost: Uint32Array.from(hosts, (host, index) => nodes.intern(host, racks?.[index])),
  };
}

function countRegularBlocks({ lengths, blockSize }: Sizes): number {
  let blocks = 0;
  for (let row = 0; row < lengths.length; row++) {
    const count = Math.ceil(lengths[row] / valueAt(blockSize, row));
    if (count > MOST_BLOCKS)
      throw badColumn(
        `row ${row} has ${formatCount(count)} blocks`,
        "Give its length and block size in bytes.",
      );
    blocks += count;
  }
  return blocks;
}

function countListedBlocks(lengths: ArrayLike<number>, blockLengths: ArrayLike<number>): number {
  let block = 0;
  for (let row = 0; row < lengths.length; row++) {
    let end = 0;
    while (end < lengths[row] && block < blockLengths.length) end += blockLengths[block++];
    if (end === lengths[row]) continue;
    throw badColumn(
      `the blocks of row ${row} add up to ${end} bytes, but lengths[${row}] is ${lengths[row]}`,
      "Make blockLengths cover each file exactly.",
    );
  }
  if (block === blockLengths.length) return block;
  throw badColumn(`blockLengths[${block}] belongs to no file`, "Make blockLengths cover each file exactly.");
}

/** Fills one segment after another, a column at a time. */
function addRegularFiles(
  builder: InventoryBuilder,
  paths: PathColumn,
  sizes: Sizes,
  locations?: Locations,
): void {
  const { lengths, blockSize } = sizes;
  const replication = (locations?.replication ?? 0) as number;
  const mostReplicas = SEGMENT_LIMITS.replicas ?? Infinity;
  for (let from = 0, firstReplica = 0; from < paths.count;) {
    const writer = from === 0 ? builder.writer : builder.startSegment();
    const limit = Math.min(paths.count, from + SEGMENT_LIMITS.fileLength);
    let to = replication > 0 ? from : limit;
    for (let replicas = 0; to < limit && replicas < mostReplicas; to++)
      replicas += replication * Math.ceil(lengths[to] / valueAt(blockSize, to));
    to = paths.appendTo(writer, from, to);

    const { columns } = writer;
    const [fileLength, sizeOf] = [columns.fileLength.array, columns.blockSize.array];
    for (let file = from; file < to; file++) {
      // Adding 0 turns minus zero, whose bits sort elsewhere, into zero.
      fileLength[file - from] = lengths[file] + 0;
      sizeOf[file - from] = valueAt(blockSize, file);
    }
    if (locations)
      setRegularBlocks(columns, replication, locations.replicas, firstReplica, locations.nodeOfHost);
    firstReplica += columns.replicas.length;
    from = to;
  }
}

function addIrregularFiles(
  builder: InventoryBuilder,
  paths: PathColumn,
  sizes: Sizes,
  locations: Locations,
): void {
  const { replicas, replication, blockLengths, nodeOfHost } = locations;
  for (let file = 0, block = 0, replica = 0; file < paths.count; file++) {
    const [length, blockSize] = [sizes.lengths[file] + 0, valueAt(sizes.blockSize, file)];
    builder.addFile(paths.tidyPath(file), length, blockSize);
    for (let end = 0; end < length; block++) {
      builder.addBlock((end = Math.min(length, end + (blockLengths?.[block] ?? blockSize))));
      for (let left = valueAt(replication, block); left > 0; left--)
        builder.addReplica(nodeOfHost[replicas[replica++]]);
    }
  }
}

function addFacts(
  builder: InventoryBuilder,
  { modificationTimes: times, owners }: FileColumns,
  files: number,
): void {
  const isTime = (time: unknown): boolean =>
    typeof time === "bigint" || (typeof time === "number" && Math.abs(time) !== Infinity);
  if (times)
    checkColumn("modificationTimes", times, files, "path", isTime, "milliseconds since 1970, or NaN");
  if (owners) checkColumn("owners", owners, files, "path", (name) => typeof name === "string", "a name");
  let first = 0;
  for (const { fileLength, modified, owner } of builder.segments) {
    const rows = fileLength.length;
    if (times) modified.resize(rows);
    if (owners) owner.resize(rows);
    for (let row = 0; times && row < rows; row++) modified.array[row] = Number(times[first + row]);
    for (let row = 0; owners && row < rows; row++) owner.array[row] = builder.ownerId(owners[first + row]);
    first += rows;
  }
}
