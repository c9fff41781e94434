import { copyInto } from "../support/bytes.js";
import type { Column } from "./arena.js";
import type { InventoryColumns, Stretch } from "./columns.js";

/** Files in plain arrays, laid out as the columns of the same names are. */
export interface FileBatch {
  readonly count: number;
  readonly prefixBytes: Uint8Array;
  readonly prefixStart: Uint32Array;
  readonly filePrefix: Uint32Array;
  readonly fileNames: Uint8Array;
  readonly fileNameStart: Uint32Array;
  readonly fileLength: Float64Array;
  readonly blockSize: Float64Array;
  readonly fileFlags: Uint8Array;
  readonly firstBlock: Uint32Array;
  readonly blockEnd: Float64Array;
  /** Both absent if the source names no hosts. */
  readonly firstReplica?: Uint32Array;
  readonly replicas?: Uint32Array;
  readonly modified?: Float64Array;
  readonly owner?: Uint32Array;
}

const SLASH = 0x2f;
/** How much is appended between two looks at a segment's limits. */
const STEP_FILES = 2 ** 13;
const STEP_BLOCKS = 2 ** 18;
/** A view costs about as much as copying this many elements one by one. */
const SHORT_COPY = 48;

/** Appends rows to a segment from TypeScript, as assembly/rows.ts does from the kernel. */
export class RowWriter {
  constructor(readonly columns: InventoryColumns) {}

  /** Gives the path of the file that the next `endFile` closes. */
  setPath(bytes: Uint8Array, start: number, end: number): void {
    let name = end;
    while (name > start && bytes[name - 1] !== SLASH) name--;
    this.setPrefix(bytes, start, name);
    this.setName(bytes, name, end);
  }

  /** Gives the directory, with its last slash, of the files that follow. */
  setPrefix(bytes: Uint8Array, start: number, end: number): void {
    const { prefixBytes, prefixStart } = this.columns;
    const known = prefixBytes.array;
    let at = prefixBytes.length;
    if (prefixStart.length > 1 && at - prefixStart.array[prefixStart.length - 2] === end - start) {
      let left = end;
      while (left > start && known[--at] === bytes[left - 1]) left--;
      if (left === start) return;
    }
    appendText(prefixBytes, bytes, start, end);
    prefixStart.push(prefixBytes.length);
  }

  setName(bytes: Uint8Array, start: number, end: number): void {
    appendText(this.columns.fileNames, bytes, start, end);
  }

  /** Closes a file, which takes the blocks that were closed since the one before. */
  endFile(length: number, blockSize: number, flags: number): void {
    const { columns } = this;
    columns.filePrefix.push(columns.prefixStart.length - 2);
    columns.fileNameStart.push(columns.fileNames.length);
    columns.blockSize.push(blockSize);
    columns.fileFlags.push(flags);
    columns.firstBlock.push(columns.blockEnd.length);
    columns.fileLength.push(length);
  }

  /** Closes a block that ends at offset `end` of its file, with the replicas pushed since the one before. */
  endBlock(end: number): void {
    const { blockEnd, firstReplica, replicas } = this.columns;
    blockEnd.push(end);
    firstReplica.push(replicas.length);
  }

  /** Gives the last file the blocks that were closed after it. */
  extendLastFile(): void {
    const { firstBlock, blockEnd } = this.columns;
    firstBlock.array[firstBlock.length - 1] = blockEnd.length;
  }

  describe(row: number, modified: number, owner: number): void {
    const { columns } = this;
    if (!Number.isNaN(modified)) padded(columns.modified, row + 1, NaN).array[row] = modified;
    if (owner !== 0) padded(columns.owner, row + 1, 0).array[row] = owner;
  }

  /** How many files the segment may have in all, before a decoder must stop for a new one. */
  filesAllowed(): number {
    const { columns } = this;
    return columns.isFull ? columns.fileLength.length : columns.limits.files;
  }

  /** Where the columns end, for `restore`. */
  lengths(): [files: number, blocks: number, replicas: number, nameBytes: number] {
    const { fileLength, blockEnd, replicas, fileNames } = this.columns;
    return [fileLength.length, blockEnd.length, replicas.length, fileNames.length];
  }

  /** Moves the ends of the columns: back to undo rows, or on to keep those that the kernel wrote. */
  restore(files: number, blocks: number, replicas: number, nameBytes: number): void {
    const { columns } = this;
    columns.fileLength.length = columns.blockSize.length = files;
    columns.fileFlags.length = columns.filePrefix.length = files;
    columns.fileNameStart.length = columns.firstBlock.length = files + 1;
    columns.blockEnd.length = blocks;
    columns.firstReplica.length = blocks + 1;
    columns.replicas.length = replicas;
    columns.fileNames.length = nameBytes;
  }

  /** Appends files of the batch from `from` on, up to `to` or until the segment is full, and says where it stopped. */
  appendSome(batch: FileBatch, from: number, to: number): number {
    const { limits, fileLength, blockEnd } = this.columns;
    let stop = Math.min(to, from + STEP_FILES, from + limits.files - fileLength.length);
    const blocksLeft = Math.min(STEP_BLOCKS, limits.blocks - blockEnd.length);
    while (stop > from + 1 && batch.firstBlock[stop - 1] - batch.firstBlock[from] > blocksLeft)
      stop = from + ((stop - from) >> 1);
    this.appendAll(batch, from, stop);
    return stop;
  }

  /** As `appendSome`, whatever the limits. */
  appendAll(batch: FileBatch, from: number, to: number): void {
    const { columns } = this;
    const { prefixStart, filePrefix, fileNameStart, firstBlock, firstReplica, replicas } = batch;
    const files = columns.fileLength.length;
    const prefixOf = columns.filePrefix.extend(to - from);
    for (let file = from, last = -1, prefix = 0; file < to; file++) {
      if (filePrefix[file] !== last) {
        last = filePrefix[file];
        this.setPrefix(batch.prefixBytes, prefixStart[last], prefixStart[last + 1]);
        prefix = columns.prefixStart.length - 2;
      }
      prefixOf[files + file - from] = prefix;
    }
    appendStarts(columns.fileNameStart, fileNameStart, from, to, columns.fileNames.length);
    appendText(columns.fileNames, batch.fileNames, fileNameStart[from], fileNameStart[to]);
    appendDoubles(columns.fileLength, batch.fileLength, from, to);
    appendDoubles(columns.blockSize, batch.blockSize, from, to);
    appendText(columns.fileFlags, batch.fileFlags, from, to);
    if (batch.modified) appendDoubles(padded(columns.modified, files, NaN), batch.modified, from, to);
    if (batch.owner) appendWords(padded(columns.owner, files, 0), batch.owner, from, to);

    const block = firstBlock[from];
    const blockLimit = firstBlock[to];
    appendStarts(columns.firstBlock, firstBlock, from, to, columns.blockEnd.length);
    appendDoubles(columns.blockEnd, batch.blockEnd, block, blockLimit);
    if (firstReplica && replicas) {
      appendStarts(columns.firstReplica, firstReplica, block, blockLimit, columns.replicas.length);
      appendWords(columns.replicas, replicas, firstReplica[block], firstReplica[blockLimit]);
    } else padded(columns.firstReplica, columns.blockEnd.length + 1, columns.replicas.length);
  }

  /** Brings the optional columns that are in use to their full length, and gives back spare room. */
  finish(): void {
    const { modified, owner, fileLength } = this.columns;
    if (modified.length > 0) padded(modified, fileLength.length, NaN);
    if (owner.length > 0) padded(owner, fileLength.length, 0);
    this.columns.trim();
  }
}

/** All the rows of a finished segment. */
export function batchOf(columns: InventoryColumns): FileBatch {
  return {
    count: columns.fileLength.length,
    prefixBytes: columns.prefixBytes.array,
    prefixStart: columns.prefixStart.array,
    filePrefix: columns.filePrefix.array,
    fileNames: columns.fileNames.array,
    fileNameStart: columns.fileNameStart.array,
    fileLength: columns.fileLength.array,
    blockSize: columns.blockSize.array,
    fileFlags: columns.fileFlags.array,
    firstBlock: columns.firstBlock.array,
    blockEnd: columns.blockEnd.array,
    firstReplica: columns.firstReplica.array,
    replicas: columns.replicas.array,
    modified: columns.modified.length > 0 ? columns.modified.array : undefined,
    owner: columns.owner.length > 0 ? columns.owner.array : undefined,
  };
}

/** Calls `visit` for each range of neighbouring rows that a stretch is made of, in order. */
export function forEachRange({ rows, count }: Stretch, visit: (from: number, to: number) => void): void {
  if (rows === undefined) return count > 0 ? visit(0, count) : undefined;
  for (let start = 0, end = 1; start < count; start = end++) {
    while (end < count && rows[end] === rows[end - 1] + 1) end++;
    visit(rows[start], rows[end - 1] + 1);
  }
}

function padded<T extends Float64Array | Uint32Array>(
  column: Column<T>,
  length: number,
  filler: number,
): Column<T> {
  const from = column.length;
  if (length === from + 1) column.push(filler);
  else if (length > from) column.extend(length - from).fill(filler, from, length);
  return column;
}

function appendStarts(
  column: Column<Uint32Array>,
  starts: Uint32Array,
  from: number,
  to: number,
  base: number,
): void {
  let at = column.length;
  const target = column.extend(to - from);
  const shift = base - starts[from];
  while (from < to) target[at++] = starts[++from] + shift;
}

// One function for each width, since a loop that sees several kinds of array is many times slower.

function appendText(column: Column<Uint8Array>, bytes: Uint8Array, from: number, to: number): void {
  let at = column.length;
  const target = column.extend(to - from);
  if (to - from > 2 * SHORT_COPY) copyInto(target, at, bytes.subarray(from, to));
  else while (from < to) target[at++] = bytes[from++];
}

function appendWords(column: Column<Uint32Array>, values: Uint32Array, from: number, to: number): void {
  if (to - from > SHORT_COPY) return column.append(values.subarray(from, to));
  let at = column.length;
  for (const target = column.extend(to - from); from < to;) target[at++] = values[from++];
}

function appendDoubles(column: Column<Float64Array>, values: Float64Array, from: number, to: number): void {
  if (to - from > SHORT_COPY) return column.append(values.subarray(from, to));
  let at = column.length;
  for (const target = column.extend(to - from); from < to;) target[at++] = values[from++];
}
