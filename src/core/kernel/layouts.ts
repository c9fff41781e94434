// The structs that TypeScript shares with assembly/, which explains their fields. Each field's number counts
// elements of its own width from the struct's start. test/kernel/layouts.test.ts holds them against the compiler.

function inOrder<const Name extends string>(...names: Name[]): Record<Name, number> {
  return Object.fromEntries(names.map((name, index) => [name, index])) as Record<Name, number>;
}

/** assembly/cut.ts. A file gives at most two runs, so a plan's size follows its files and not its splits. */
export const Run = { length: 0, file: 2, count: 3 } as const;
export const RUN_DOUBLES = 2;
export const RUN_WORDS = 4;
export const TAIL = 0;

/** Where the splits of runs start: as their counts imply, or as a column lists. */
export const StartKind = { fromCounts: 0, listed: 1, listedWithoutHosts: 2 } as const;

/** assembly/gather.ts */
export const Slot = { length: 0, start: 1, count: 4, row: 5, prefix: 6, hosts: 14, nameSize: 15 } as const;
export const SLOT_HEAD_BYTES = 32;
export const NOT_GATHERED = 0xffff;
export const SIEVE = 1024;

/** assembly/encode-runs.ts */
export const Encoding = inOrder("position", "within", "offset", "done", "capped", "splitBytes", "metaBytes");
export const NodeEntry = inOrder("host", "hostSize", "address", "addressSize");

/** assembly/merge.ts */
export const Queue = { length: 0, split: 2, splitEnd: 3, meta: 4, recordSize: 5 } as const;
export const QUEUE_DOUBLES = 3;
export const OUTPUT_FULL = -1;
export const ALL_DONE = -2;

/** assembly/rows.ts */
const ROW_COUNTS = ["files", "fileNames", "blockList", "replicas", "prefixes", "prefixBytes"] as const;
export const Rows = inOrder(
  ...ROW_COUNTS,
  ...ROW_COUNTS.map((count) => `${count}Room` as const),
  "nodeTable",
  "nodeKeys",
  "ownerTable",
  "ownerKeys",
);

/** assembly/hdfs/listing.ts */
export const Page = inOrder(
  "rows",
  "start",
  "end",
  "prefixEnd",
  "pathEnd",
  "descriptions",
  "newNodes",
  "room",
  "entries",
  "newNodeCount",
  "isFull",
  "hasMore",
  "lastName",
  "lastNameEnd",
  "link",
);
export const Description = { modified: 0, owner: 2, ownerEnd: 3 } as const;
export const DESCRIPTION_DOUBLES = 2;

/** assembly/listings/scan.ts */
export const LineCounts = { lines: 0, blocksDue: 1 } as const;

/** assembly/image/inodes.ts. Records are not aligned, so these count bytes. */
export const InodeRecord = {
  modified: 0,
  blockSize: 8,
  length: 16,
  rank: 24,
  owner: 28,
  blocks: 32,
  listValues: 36,
  nameLength: 40,
  flags: 42,
} as const;
export const INODE_RECORD_BYTES = 43;
export const Draft = { id: 0, name: 8 } as const;
export const DRAFT_BYTES = 12;
export const GroupPart = inOrder("start", "end", "nameBytes", "listValues");
export const NO_RANK = 0xffff_ffff;

/** assembly/image/unpack.ts */
export const UnpackOutcome = inOrder("done", "missing", "repeated", "badName", "notADirectory");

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

/** The same memory as `doubles`, for a struct's fields of 32 bits. */
export function wordsOf(doubles: Float64Array): Uint32Array {
  return new Uint32Array(doubles.buffer, doubles.byteOffset, doubles.length * 2);
}
