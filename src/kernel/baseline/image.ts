import { FileFlag } from "../columns.js";
import { ImageProblem, ImageWalk, InodeRecord, INODE_RECORD_BYTES, NO_RANK } from "../layouts.js";

// The twins of assembly/image/, whose comments here are the contract of both. A record is one inode: an
// InodeRecord, the end of each block as a double, and the name.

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

/** Returns the number of blocks, or -1. */
function decodeFile(text: Uint8Array, at: number, end: number, view: DataView, record: number): number {
  let blockSize = FIRST_INEXACT;
  let length = 0;
  let blocks = 0;
  let flags = 0;
  while (at < end) {
    const tag = text[at];
    const next = pastField(text, at, end);
    if (next > end) return -1;
    if (tag === FILE_BLOCK) {
      const bytes = blockLength(text, pastVarint(text, at + 1), next);
      if ((length += bytes) >= FIRST_INEXACT) return -1;
      // An open file's newest block has no bytes yet.
      if (bytes > 0) view.setFloat64(record + INODE_RECORD_BYTES + 8 * blocks++, length, true);
    } else if (tag === FILE_MODIFIED) setTime(view, record, varintAt(text, at + 1));
    else if (tag === FILE_BLOCK_SIZE) blockSize = varintAt(text, at + 1);
    else if (tag === FILE_PERMISSION) setOwner(view, record, text, at + 1);
    else if (tag === FILE_UNDER_CONSTRUCTION) flags |= FileFlag.open;
    else if (tag === FILE_EC_POLICY) flags |= FileFlag.erasureCoded;
    at = next;
  }
  // The NameNode also loads a block size of 0 as 1.
  view.setFloat64(record + InodeRecord.blockSize, Math.max(blockSize, 1), true);
  view.setUint8(record + InodeRecord.flags, flags);
  return blockSize < FIRST_INEXACT ? blocks : -1;
}

/** Returns 0, or -1. */
function decodeDirectory(text: Uint8Array, at: number, end: number, view: DataView, record: number): number {
  view.setUint8(record + InodeRecord.flags, FileFlag.directory);
  for (; at < end; at = pastField(text, at, end)) {
    if (text[at] === DIRECTORY_MODIFIED) setTime(view, record, varintAt(text, at + 1));
    else if (text[at] === DIRECTORY_PERMISSION) setOwner(view, record, text, at + 1);
  }
  return at === end ? 0 : -1;
}

/**
 * Decodes the whole messages among the first `length` bytes of `text`, and returns their number, or -1 if one is
 * damaged. `consumed` gets their size. A message takes at least 7 bytes, and its record at most 5 times as many.
 */
export function decodeInodes(
  text: Uint8Array,
  length: number,
  records: Uint8Array,
  starts: Uint32Array,
  ids: Float64Array,
  consumed: Uint32Array,
): number {
  const view = viewOf(records);
  let at = 0;
  let record = 0;
  let count = 0;
  for (; at < length; count++) {
    const end = pastDelimited(text, at, length);
    if (end > length) break;
    let type = 0;
    let id = FIRST_INEXACT;
    let name = 0;
    let nameEnd = 0;
    let body = 0;
    let bodyEnd = 0;
    for (at = pastVarint(text, at); at < end;) {
      const tag = text[at];
      const next = pastField(text, at, end);
      if (next > end) return -1;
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
      return -1;

    view.setFloat64(record + InodeRecord.modified, NaN, true);
    view.setFloat64(record + InodeRecord.blockSize, 0, true);
    view.setUint32(record + InodeRecord.owner, 0, true);
    view.setUint16(record + InodeRecord.nameLength, nameEnd - name, true);
    records[record + InodeRecord.flags] = 0;
    records[record + InodeRecord.isLink] = type === 3 ? 1 : 0;
    const content = pastVarint(text, body + 1);
    let blocks = 0;
    if (type === 1) blocks = decodeFile(text, content, bodyEnd, view, record);
    else if (type === 2) blocks = decodeDirectory(text, content, bodyEnd, view, record);
    if (blocks < 0) return -1;
    view.setUint32(record + InodeRecord.blocks, blocks, true);
    ids[count] = id;
    starts[count] = record;
    for (record += INODE_RECORD_BYTES + 8 * blocks; name < nameEnd;) records[record++] = text[name++];
  }
  starts[count] = record;
  consumed[0] = at;
  return count;
}

/**
 * Gives each record its rank, and copies it into `grouped` beside the others of its group, `rank >> shift`.
 * Records of NO_RANK are dropped. `grouped` needs 32 spare bytes for each group.
 */
export function groupRecords(
  records: Uint8Array,
  starts: Uint32Array,
  ranks: Uint32Array,
  count: number,
  shift: number,
  groups: number,
  groupStart: Uint32Array,
  groupEnd: Uint32Array,
  grouped: Uint8Array,
): void {
  groupEnd.fill(0, 0, groups);
  for (let index = 0; index < count; index++) {
    if (ranks[index] !== NO_RANK) groupEnd[ranks[index] >>> shift] += starts[index + 1] - starts[index];
  }
  for (let group = 0, start = 0; group < groups; group++) {
    const size = groupEnd[group];
    groupStart[group] = groupEnd[group] = start;
    start += size + 32;
  }
  const [from, to] = [viewOf(records), viewOf(grouped)];
  for (let index = 0; index < count; index++) {
    const rank = ranks[index];
    if (rank === NO_RANK) continue;
    const start = starts[index];
    const size = starts[index + 1] - start;
    const out = groupEnd[rank >>> shift];
    for (let done = 0; done < size; done += 4)
      to.setInt32(out + done, from.getInt32(start + done, true), true);
    to.setUint32(out + InodeRecord.rank, rank, true);
    groupEnd[rank >>> shift] = out + size;
  }
}

/** Notes where each record of a group starts, by its rank less `firstRank`. Returns how many there are. */
export function placeRecords(
  records: Uint8Array,
  length: number,
  firstRank: number,
  places: Uint32Array,
): number {
  const view = viewOf(records);
  let count = 0;
  for (let at = 0; at < length; count++) {
    places[view.getUint32(at + InodeRecord.rank, true) - firstRank] = at;
    const blocks = view.getUint32(at + InodeRecord.blocks, true);
    at += INODE_RECORD_BYTES + 8 * blocks + view.getUint16(at + InodeRecord.nameLength, true);
  }
  return count;
}

/**
 * Writes the records from `walk.next` up to `limit` as the columns of a FileBatch, or as many as `prefixBytes`
 * has room for, and returns the number of rows or an ImageProblem. The root and links give no row. `path` holds
 * the directory that the walk is in, and `pathEnds` the length of the prefix for each depth.
 */
export function unpackRecords(
  walk: Uint32Array,
  records: Uint8Array,
  places: Uint32Array,
  depths: Uint32Array,
  limit: number,
  path: Uint8Array,
  pathEnds: Uint32Array,
  pathCapacity: number,
  prefixBytes: Uint8Array,
  prefixStart: Uint32Array,
  filePrefix: Uint32Array,
  fileNames: Uint8Array,
  fileNameStart: Uint32Array,
  fileLength: Float64Array,
  blockSize: Float64Array,
  fileFlags: Uint8Array,
  firstBlock: Uint32Array,
  blockEnd: Float64Array,
  modified: Float64Array,
  owner: Uint32Array,
): number {
  const view = viewOf(records);
  let files = 0;
  let blocks = 0;
  let nameBytes = 0;
  let prefixes = 0;
  let prefixDepth = 0;
  let next = walk[ImageWalk.next];
  let open = walk[ImageWalk.open];
  for (; next < limit; next++) {
    const record = places[next];
    const depth = depths[next];
    const flags = records[record + InodeRecord.flags];
    const isDirectory = (flags & FileFlag.directory) !== 0;
    if (depth > open || (depth === 0 && !isDirectory)) return ImageProblem.notADirectory;
    const prefixSize = pathEnds[depth];
    // Neighbours of one depth have one parent.
    if (depth !== prefixDepth) {
      const start = prefixStart[prefixes];
      if (prefixSize > pathCapacity - start) break;
      for (let at = 0; at < prefixSize; at++) prefixBytes[start + at] = path[at];
      prefixStart[++prefixes] = start + prefixSize;
      prefixDepth = depth;
    }
    open = isDirectory ? depth + 1 : depth;
    if (depth === 0) continue;

    const name = record + INODE_RECORD_BYTES + 8 * view.getUint32(record + InodeRecord.blocks, true);
    const nameSize = view.getUint16(record + InodeRecord.nameLength, true);
    const first = records[name];
    if (nameSize === 0 || (first & 0xc0) === 0x80) return ImageProblem.badName;
    if (nameSize <= 2 && first === DOT && records[name + nameSize - 1] === DOT) return ImageProblem.badName;
    for (let at = 0; at < nameSize; at++) {
      if ((fileNames[nameBytes + at] = records[name + at]) === SLASH) return ImageProblem.badName;
    }
    if (records[record + InodeRecord.isLink]) {
      walk[ImageWalk.links]++;
      continue;
    }
    if (isDirectory) {
      if (nameSize >= pathCapacity - prefixSize) return ImageProblem.pathTooLong;
      for (let at = 0; at < nameSize; at++) path[prefixSize + at] = records[name + at];
      path[prefixSize + nameSize] = SLASH;
      pathEnds[depth + 1] = prefixSize + nameSize + 1;
    }

    let length = 0;
    for (let at = record + INODE_RECORD_BYTES; at < name; at += 8)
      blockEnd[blocks++] = length = view.getFloat64(at, true);
    filePrefix[files] = prefixes - 1;
    fileLength[files] = length;
    blockSize[files] = view.getFloat64(record + InodeRecord.blockSize, true);
    fileFlags[files] = flags;
    modified[files] = view.getFloat64(record + InodeRecord.modified, true);
    owner[files++] = view.getUint32(record + InodeRecord.owner, true);
    fileNameStart[files] = nameBytes += nameSize;
    firstBlock[files] = blocks;
  }
  walk[ImageWalk.next] = next;
  walk[ImageWalk.open] = open;
  return files;
}
