// The structs that TypeScript shares with assembly/, which explains their fields. Each field's number counts
// elements of its own width from the struct's start. test/kernel/layouts.test.ts holds them against the compiler.

function inOrder<const Name extends string>(...names: Name[]): Record<Name, number> {
  return Object.fromEntries(names.map((name, index) => [name, index])) as Record<Name, number>;
}

/** The columns of files and blocks that both `Binding` and `Rows` hold. */
const ROW_COLUMNS = [
  "replicas",
  "blockEnd",
  "firstReplica",
  "prefixBytes",
  "prefixStart",
  "filePrefix",
  "fileNames",
  "fileNameStart",
  "fileLength",
  "blockSize",
  "firstBlock",
] as const;

/** assembly/inventory.ts */
export const BOUND_COLUMNS = [
  ...ROW_COLUMNS,
  "nodeHost",
  "nodeAddress",
  "nodeRack",
  "hostBytes",
  "hostStart",
] as const;
export const Binding = inOrder(...BOUND_COLUMNS, "rows");

/** assembly/cut.ts. A file gives at most two runs, so a plan's size follows its files and not its splits. */
export const Run = { length: 0, file: 2, count: 3 } as const;
export const RUN_DOUBLES = 2;
export const RUN_WORDS = 4;
export const TAIL = 0;

/** Where the splits of runs start: as their counts imply, or as a column lists. */
export const StartKind = { fromCounts: 0, listed: 1, listedWithoutHosts: 2 } as const;

/** assembly/gather.ts */
export const Slot = {
  length: 0,
  start: 1,
  count: 4,
  block: 5,
  blockLimit: 6,
  prefix: 7,
  hosts: 16,
  nameSize: 17,
} as const;
export const SLOT_HEAD_BYTES = 36;
export const OVERSIZE = 0xffff;
export const SIEVE = 1024;

/** assembly/encode-runs.ts */
export const Encoding = {
  position: 0,
  within: 1,
  block: 2,
  offset: 3,
  done: 4,
  capped: 5,
  splitBytes: 6,
  metaBytes: 7,
} as const;

/** assembly/merge.ts */
export const Feed = { length: 0, split: 2, splitEnd: 3, meta: 4, recordSize: 5 } as const;
export const FEED_DOUBLES = 3;
export const OUTPUT_FULL = -1;
export const ALL_DONE = -2;

/** assembly/rows.ts */
export const APPENDED_COLUMNS = [...ROW_COLUMNS, "fileFlags"] as const;
export const Rows = inOrder(
  "files",
  "blocks",
  "replicaCount",
  "nameLength",
  "prefixes",
  "prefixLength",
  "fileCapacity",
  "blockCapacity",
  "replicaCapacity",
  "nameCapacity",
  "prefixCapacity",
  "prefixLengthCapacity",
  ...APPENDED_COLUMNS,
  "nodeTable",
  "nodeKeys",
);

/** assembly/hdfs/listing.ts */
export const Page = inOrder(
  "rows",
  "start",
  "end",
  "prefixEnd",
  "pathEnd",
  "descriptions",
  "strangers",
  "room",
  "entries",
  "strangerCount",
  "isFull",
  "hasMore",
  "lastName",
  "lastNameEnd",
  "link",
);
export const Description = { modified: 0, owner: 2, ownerEnd: 3 } as const;
export const DESCRIPTION_DOUBLES = 2;

/** assembly/listings/scan.ts */
export const Progress = { lines: 0, blocksDue: 1 } as const;

/** assembly/image/inodes.ts. Records are not aligned, so these count bytes. */
export const InodeRecord = {
  modified: 0,
  blockSize: 8,
  rank: 16,
  owner: 20,
  blocks: 24,
  nameLength: 28,
  flags: 30,
  isLink: 31,
} as const;
export const INODE_RECORD_BYTES = 32;
export const NO_RANK = 0xffff_ffff;

/** assembly/image/unpack.ts */
export const ImageWalk = inOrder("next", "open", "links");
export const ImageProblem = { badName: -1, notADirectory: -2, pathTooLong: -3 } as const;

/** assembly/print-splits.ts */
export const Printing = inOrder(
  "task",
  "taskCount",
  "offset",
  "split",
  "splitEnd",
  "meta",
  "metaEnd",
  "out",
  "outEnd",
  "splitBytes",
  "metaBytes",
  "outBytes",
);
export const PrintOutcome = inOrder(
  "done",
  "needsSplit",
  "needsMeta",
  "needsRoom",
  "needsQuoting",
  "irregular",
);

export function fieldCount(layout: object): number {
  return Object.keys(layout).length;
}

/** Writes every field of a struct whose fields have one width. */
export function setFields<Name extends string>(
  array: Uint32Array | Float64Array,
  layout: Record<Name, number>,
  values: Record<NoInfer<Name>, number>,
): void {
  for (const name in layout) array[layout[name]] = values[name];
}

/** The same memory as `doubles`, for a struct's fields of 32 bits. */
export function wordsOf(doubles: Float64Array): Uint32Array {
  return new Uint32Array(doubles.buffer, doubles.byteOffset, doubles.length * 2);
}
