import { compactBlocks, putBlock } from "../blocks.js";
import type { Stretch } from "../columns.js";
import { slotOf } from "../id-index.js";
import {
  Draft,
  DRAFT_BYTES,
  GroupPart,
  InodeRecord,
  INODE_RECORD_BYTES,
  NO_RANK,
  UnpackOutcome,
} from "../layouts.js";
import { FileFlag } from "../schema.js";

// The twins of assembly/image/, whose comments here are the contract of both. A record is one inode: an
// InodeRecord, its values for `blockList`, and its name.

const VARINT = 0;
const FIXED_64 = 1;
const DELIMITED = 2;
const FIXED_32 = 5;

// Tags of fsimage.proto: a field's number times eight, plus its wire type.
const INODE_TYPE = (1 << 3) | VARINT;
const INODE_ID = (2 << 3) | VARINT;
const INODE_NAME = (3 << 3) | DELIMITED;
const INODE_FILE = (4 << 3) | DELIMITED;
const INODE_DIRECTORY = (5 << 3) | DELIMITED;
const INODE_LINK = (6 << 3) | DELIMITED;
const FILE_MODIFIED = (2 << 3) | VARINT;
const FILE_BLOCK_SIZE = (4 << 3) | VARINT;
const FILE_PERMISSION = (5 << 3) | FIXED_64;
const FILE_BLOCK = (6 << 3) | DELIMITED;
const FILE_UNDER_CONSTRUCTION = (7 << 3) | DELIMITED;
const FILE_EC_POLICY = (12 << 3) | VARINT;
const DIRECTORY_MODIFIED = (1 << 3) | VARINT;
const DIRECTORY_PERMISSION = (4 << 3) | FIXED_64;
const BLOCK_LENGTH = (3 << 3) | VARINT;

const FIRST_INEXACT = 2 ** 53;
/** Stands for a position after a bad field. It is past the end of every message. */
const BAD = 2 ** 30 - 1;
const SLASH = 0x2f;
const DOT = 0x2e;
const PART_WORDS = 4;

/** The blocks of the file in hand. */
let listed = new Float64Array(1024);

function viewOf({ buffer, byteOffset }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset);
}

function pastVarint(text: Uint8Array, at: number): number {
  for (const limit = at + 10; at < limit;) if (text[at++] < 128) return at;
  return BAD;
}

/** One of more than eight bytes counts as FIRST_INEXACT. */
function varintAt(text: Uint8Array, at: number): number {
  let low = 0;
  for (let shift = 0; shift < 28; shift += 7) {
    const byte = text[at++];
    low |= (byte & 127) << shift;
    if (byte < 128) return low;
  }
  for (let shift = 0, high = 0; shift < 28; shift += 7) {
    const byte = text[at++];
    high |= (byte & 127) << shift;
    if (byte < 128) return high * 2 ** 28 + low;
  }
  return FIRST_INEXACT;
}

function pastDelimited(text: Uint8Array, at: number, end: number): number {
  if (text[at] < 128) return at + 1 + text[at];
  const start = pastVarint(text, at);
  const length = varintAt(text, at);
  return length <= end - start ? start + (length | 0) : BAD;
}

/** The result may lie past `end`. */
function pastField(text: Uint8Array, at: number, end: number): number {
  const tag = text[at];
  const value = tag < 128 ? at + 1 : pastVarint(text, at);
  if (tag < 8 || value >= end) return BAD;
  const type = tag & 7;
  if (type === VARINT) return pastVarint(text, value);
  if (type === DELIMITED) return pastDelimited(text, value, end);
  return type === FIXED_64 ? value + 8 : type === FIXED_32 ? value + 4 : BAD;
}

function setTime(view: DataView, record: number, time: number): void {
  view.setFloat64(record + InodeRecord.modified, time < FIRST_INEXACT ? time : NaN, true);
}

/** The owner is the top 24 bits of a permission. */
function setOwner(view: DataView, record: number, text: Uint8Array, at: number): void {
  view.setUint32(record + InodeRecord.owner, text[at + 5] | (text[at + 6] << 8) | (text[at + 7] << 16), true);
}

function blockLength(text: Uint8Array, at: number, end: number): number {
  let length = FIRST_INEXACT;
  for (; at < end; at = pastField(text, at, end))
    if (text[at] === BLOCK_LENGTH) length = varintAt(text, at + 1);
  return at === end ? length : FIRST_INEXACT;
}

function decodeFile(text: Uint8Array, at: number, end: number, view: DataView, record: number): boolean {
  if (end - at > listed.length) listed = new Float64Array(2 * (end - at));
  let blockSize = FIRST_INEXACT;
  let length = 0;
  let blocks = 0;
  let flags = 0;
  while (at < end) {
    const tag = text[at];
    const next = pastField(text, at, end);
    if (next > end) return false;
    if (tag === FILE_BLOCK) {
      const bytes = blockLength(text, pastVarint(text, at + 1), next);
      if ((length += bytes) >= FIRST_INEXACT) return false;
      // An open file's newest block has no bytes yet.
      if (bytes > 0) putBlock(listed, blocks++, length, 0);
    } else if (tag === FILE_MODIFIED) setTime(view, record, varintAt(text, at + 1));
    else if (tag === FILE_BLOCK_SIZE) blockSize = varintAt(text, at + 1);
    else if (tag === FILE_PERMISSION) setOwner(view, record, text, at + 1);
    else if (tag === FILE_UNDER_CONSTRUCTION) flags |= FileFlag.open;
    else if (tag === FILE_EC_POLICY) flags |= FileFlag.erasureCoded;
    at = next;
  }
  // The NameNode also loads a block size of 0 as 1.
  const size = Math.max(blockSize, 1);
  const values = compactBlocks(listed, 0, blocks, length, size);
  for (let at = 0; at < values; at++) view.setFloat64(record + INODE_RECORD_BYTES + 8 * at, listed[at], true);
  view.setFloat64(record + InodeRecord.blockSize, size, true);
  view.setFloat64(record + InodeRecord.length, length, true);
  view.setUint32(record + InodeRecord.blocks, blocks, true);
  view.setUint32(record + InodeRecord.listValues, values, true);
  view.setUint8(record + InodeRecord.flags, flags);
  return blockSize < FIRST_INEXACT;
}

function decodeDirectory(text: Uint8Array, at: number, end: number, view: DataView, record: number): boolean {
  view.setUint8(record + InodeRecord.flags, FileFlag.directory);
  for (; at < end; at = pastField(text, at, end)) {
    if (text[at] === DIRECTORY_MODIFIED) setTime(view, record, varintAt(text, at + 1));
    else if (text[at] === DIRECTORY_PERMISSION) setOwner(view, record, text, at + 1);
  }
  return at === end;
}

/** False if the message is damaged. */
function decodeInode(text: Uint8Array, at: number, end: number, view: DataView, draft: number): boolean {
  let type = 0;
  let id = FIRST_INEXACT;
  let name = 0;
  let nameEnd = 0;
  let body = 0;
  let bodyEnd = 0;
  while (at < end) {
    const tag = text[at];
    const next = pastField(text, at, end);
    if (next > end) return false;
    if (tag === INODE_TYPE) type = text[at + 1];
    else if (tag === INODE_ID) id = varintAt(text, at + 1);
    else if (tag === INODE_NAME) {
      name = pastVarint(text, at + 1);
      nameEnd = next;
    } else if (tag === INODE_FILE || tag === INODE_DIRECTORY || tag === INODE_LINK) {
      body = at;
      bodyEnd = next;
    }
    at = next;
  }
  // Types 1 to 3 have their bodies in fields 4 to 6.
  if (body === 0 || type + 3 !== text[body] >> 3 || id >= FIRST_INEXACT || nameEnd - name > 0xffff)
    return false;

  const record = draft + DRAFT_BYTES;
  view.setFloat64(draft + Draft.id, id, true);
  view.setUint32(draft + Draft.name, name, true);
  for (let at = InodeRecord.blockSize; at < INODE_RECORD_BYTES; at += 8)
    view.setFloat64(record + at, 0, true);
  view.setFloat64(record + InodeRecord.modified, NaN, true);
  view.setUint16(record + InodeRecord.nameLength, nameEnd - name, true);
  const content = pastVarint(text, body + 1);
  if (type === 1) return decodeFile(text, content, bodyEnd, view, record);
  if (type === 2) return decodeDirectory(text, content, bodyEnd, view, record);
  view.setUint8(record + InodeRecord.flags, FileFlag.link);
  return true;
}

function nameOf(view: DataView, record: number): number {
  return record + INODE_RECORD_BYTES + 8 * view.getUint32(record + InodeRecord.listValues, true);
}

/** Scribbles on up to 3 bytes after those that it copies. */
function copyWords(to: DataView, at: number, from: DataView, start: number, count: number): number {
  for (let done = 0; done < count; done += 4) to.setInt32(at + done, from.getInt32(start + done, true), true);
  return at + count;
}

/** Steps over whole messages from `from` on, until it has reached `least` or the next one runs past `length`. */
export function endOfMessages(
  _: Stretch,
  text: Uint8Array,
  from: number,
  least: number,
  length: number,
): number {
  for (let next; from < least && (next = pastDelimited(text, from, length)) <= length;) from = next;
  return from;
}

/**
 * Decodes the whole messages in [from, to) of `text`, and returns their number, or -1 if one is damaged. An inode's
 * rank is the index of its id in an IdIndex, and one without a rank is dropped. Its record goes beside the others of
 * its group, `rank >> shift`, and `parts` gets a GroupPart for each group. Both `drafts`, which is scratch, and
 * `records` need 8 times the size of the messages, and `records` 40 more bytes for each group.
 */
export function decodeInodes(
  _: Stretch,
  text: Uint8Array,
  from: number,
  to: number,
  slots: Uint32Array,
  slotCount: number,
  ids: Float64Array,
  shift: number,
  groups: number,
  drafts: Uint8Array,
  parts: Uint32Array,
  records: Uint8Array,
): number {
  const [source, view, out] = [viewOf(text), viewOf(drafts), viewOf(records)];
  let count = 0;
  let draftsEnd = 0;
  for (let at = from; at < to; count++) {
    const end = pastDelimited(text, at, to);
    if (!decodeInode(text, pastVarint(text, at), end, view, draftsEnd)) return -1;
    draftsEnd = nameOf(view, draftsEnd + DRAFT_BYTES);
    at = end;
  }

  parts.fill(0, 0, groups * PART_WORDS);
  for (let draft = 0; draft < draftsEnd; draft = nameOf(view, draft + DRAFT_BYTES)) {
    const record = draft + DRAFT_BYTES;
    const rank = slots[slotOf(slots, slotCount - 1, ids, view.getFloat64(draft + Draft.id, true))] - 1;
    view.setInt32(record + InodeRecord.rank, rank, true);
    if (rank < 0) continue;
    const part = (rank >>> shift) * PART_WORDS;
    const nameSize = view.getUint16(record + InodeRecord.nameLength, true);
    parts[part + GroupPart.end] += nameOf(view, record) - record + nameSize;
    parts[part + GroupPart.nameBytes] += nameSize;
    parts[part + GroupPart.listValues] += view.getUint32(record + InodeRecord.listValues, true);
  }
  for (let part = 0, start = 0; part < groups * PART_WORDS; part += PART_WORDS) {
    const size = parts[part + GroupPart.end];
    parts[part + GroupPart.start] = parts[part + GroupPart.end] = start;
    start += (size + 39) & ~7;
  }
  for (let draft = 0; draft < draftsEnd; draft = nameOf(view, draft + DRAFT_BYTES)) {
    const record = draft + DRAFT_BYTES;
    const rank = view.getInt32(record + InodeRecord.rank, true);
    if (rank < 0) continue;
    const end = (rank >>> shift) * PART_WORDS + GroupPart.end;
    const name = copyWords(out, parts[end], view, record, nameOf(view, record) - record);
    const nameSize = view.getUint16(record + InodeRecord.nameLength, true);
    parts[end] = copyWords(out, name, source, view.getUint32(draft + Draft.name, true), nameSize);
  }
  return count;
}

/**
 * Writes the records of one group, whose `count` ranks start at `firstRank`, to the columns in the order of their ranks,
 * and returns an UnpackOutcome. They go to the rows from `row` on, `fileNames` from `nameAt` up to `nameLimit`, and
 * `blockList` from `listAt` on. The root gives no row, and `filePrefix` is left alone. `places` is scratch.
 */
export function unpackRecords(
  { columns }: Stretch,
  records: Uint8Array,
  length: number,
  firstRank: number,
  count: number,
  places: Uint32Array,
  row: number,
  nameAt: number,
  _nameLimit: number,
  listAt: number,
): number {
  const view = viewOf(records);
  places.fill(NO_RANK, 0, count);
  let placed = 0;
  for (let at = 0; at < length; placed++) {
    places[view.getUint32(at + InodeRecord.rank, true) - firstRank] = at;
    at = nameOf(view, at) + view.getUint16(at + InodeRecord.nameLength, true);
  }
  if (places.subarray(0, count).includes(NO_RANK)) return UnpackOutcome.missing;
  if (placed > count) return UnpackOutcome.repeated;

  const { fileLength, blockSize, fileFlags, blockCount, blockList, blockListStart, modified, owner } =
    columns;
  const fileNames = columns.fileNames.array;
  for (let index = 0; index < count; index++) {
    const record = places[index];
    const name = nameOf(view, record);
    const nameSize = view.getUint16(record + InodeRecord.nameLength, true);
    const flags = records[record + InodeRecord.flags];
    if (firstRank + index === 0) {
      if (nameSize > 0) return UnpackOutcome.badName;
      if (flags !== FileFlag.directory) return UnpackOutcome.notADirectory;
      continue;
    }
    const first = records[name];
    if (nameSize === 0 || (first & 0xc0) === 0x80) return UnpackOutcome.badName;
    if (nameSize <= 2 && first === DOT && records[name + nameSize - 1] === DOT) return UnpackOutcome.badName;
    for (let at = 0; at < nameSize; at++)
      if ((fileNames[nameAt + at] = records[name + at]) === SLASH) return UnpackOutcome.badName;
    for (let at = record + INODE_RECORD_BYTES; at < name; at += 8)
      blockList.array[listAt++] = view.getFloat64(at, true);
    fileLength.array[row] = view.getFloat64(record + InodeRecord.length, true);
    blockSize.array[row] = view.getFloat64(record + InodeRecord.blockSize, true);
    fileFlags.array[row] = flags;
    blockCount.array[row] = view.getUint32(record + InodeRecord.blocks, true);
    modified.array[row] = view.getFloat64(record + InodeRecord.modified, true);
    owner.array[row++] = view.getUint32(record + InodeRecord.owner, true);
    columns.fileNameStart.array[row] = nameAt += nameSize;
    if (blockListStart.length > 0) blockListStart.array[row] = listAt;
  }
  return UnpackOutcome.done;
}
