import { compactBlocks, putBlock } from "../blocks";
import { FLAG_DIRECTORY, FLAG_ERASURE_CODED, FLAG_LINK, FLAG_OPEN } from "../columns";
import { f64At, u32At } from "../memory";
import { copyBytes } from "../wire";

// Turns the inodes of a NameNode image into records. src/core/kernel/baseline/image.ts has the twin of each function.
// A read may run up to 20 bytes past its message, into the slack that ends every column. The position is then
// past the message's end, and the message is refused.

/** One inode. Its values for `blockList` follow, and then its name. Records are not aligned. */
@unmanaged
export class InodeRecord {
  modified!: f64;
  blockSize!: f64;
  length!: f64;
  /** Its place in listing order. */
  rank!: u32;
  /** A number of the image's string table. */
  owner!: u32;
  blocks!: u32;
  listValues!: u32;
  nameLength!: u16;
  flags!: u8;

  @inline
  list(): usize {
    return changetype<usize>(this) + offsetof<InodeRecord>();
  }

  @inline
  name(): usize {
    return this.list() + usize(this.listValues) * 8;
  }
}

/** An inode whose place among the records is not known yet. Its record follows, without the name. */
@unmanaged
export class Draft {
  id!: f64;
  name!: usize;

  @inline
  record(): InodeRecord {
    return changetype<InodeRecord>(changetype<usize>(this) + offsetof<Draft>());
  }
}

/** What one call of `decodeInodes` gave to one group. */
@unmanaged
export class GroupPart {
  /** Where its records lie among those of the call. */
  start!: u32;
  end!: u32;
  nameBytes!: u32;
  listValues!: u32;
}

const VARINT: u32 = 0;
const FIXED_64: u32 = 1;
const DELIMITED: u32 = 2;
const FIXED_32: u32 = 5;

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

const FIRST_INEXACT: u64 = 1 << 53;
const ABSENT: u64 = u64.MAX_VALUE;
const HIGH_BITS: u64 = 0x8080808080808080;
/** Stands for a position after a bad field. It is past the end of every message. */
const BAD: usize = usize.MAX_VALUE;
export const NO_RANK: u32 = u32.MAX_VALUE;

/** Where the varint at `at` ends. */
function pastVarint(at: usize): usize {
  const stops = ~load<u64>(at) & HIGH_BITS;
  if (stops != 0) return at + usize(ctz(stops) >> 3) + 1;
  return load<i8>(at, 8) >= 0 ? at + 9 : load<i8>(at, 9) >= 0 ? at + 10 : BAD;
}

/** The value of the varint at `at`, without a loop. One of more than eight bytes counts as FIRST_INEXACT. */
function varintAt(at: usize): u64 {
  const word = load<u64>(at);
  const stops = ~word & HIGH_BITS;
  if (stops == 0) return FIRST_INEXACT;
  let value = word & (stops ^ (stops - 1)) & ~HIGH_BITS;
  value = (value & 0x007f007f007f007f) | ((value & 0x7f007f007f007f00) >> 1);
  value = (value & 0x00003fff00003fff) | ((value & 0x3fff00003fff0000) >> 2);
  return (value & 0x0fffffff) | ((value >> 32) << 28);
}

/** Where the bytes end whose length stands at `at`. */
function pastDelimited(at: usize, end: usize): usize {
  const first = load<i8>(at);
  if (first >= 0) return at + 1 + usize(first);
  const start = pastVarint(at);
  const length = varintAt(at);
  return start <= end && length <= u64(end - start) ? start + usize(length) : BAD;
}

/** Where the field that starts at `at` ends. The result may lie past `end`. */
function pastField(at: usize, end: usize): usize {
  const tag = u32(load<u8>(at));
  const value = tag < 128 ? at + 1 : pastVarint(at);
  if (tag < 8 || value >= end) return BAD;
  const type = tag & 7;
  if (type == VARINT) return inline.always(pastVarint(value));
  if (type == DELIMITED) return inline.always(pastDelimited(value, end));
  return type == FIXED_64 ? value + 8 : type == FIXED_32 ? value + 4 : BAD;
}

/** Where the content of the delimited field at `at` starts. */
function contentOf(at: usize): usize {
  return load<i8>(at, 1) >= 0 ? at + 2 : pastVarint(at + 1);
}

function timeAt(at: usize): f64 {
  const time = inline.always(varintAt(at));
  return time < FIRST_INEXACT ? f64(i64(time)) : NaN;
}

/** The owner is the top 24 bits of a permission. */
function ownerAt(at: usize): u32 {
  return u32(load<u64>(at) >> 40);
}

function blockLength(at: usize, end: usize): u64 {
  let length = ABSENT;
  while (at < end) {
    if (load<u8>(at) == BLOCK_LENGTH) length = inline.always(varintAt(at + 1));
    at = inline.always(pastField(at, end));
  }
  return at == end ? length : ABSENT;
}

function decodeFile(at: usize, end: usize, record: InodeRecord): bool {
  let blockSize = ABSENT;
  let length: u64 = 0;
  while (at < end) {
    const tag = u32(load<u8>(at));
    const next = inline.always(pastField(at, end));
    if (next > end) return false;
    if (tag == FILE_BLOCK) {
      const bytes = inline.always(blockLength(inline.always(contentOf(at)), next));
      if (bytes >= FIRST_INEXACT - length) return false;
      length += bytes;
      // An open file's newest block has no bytes yet.
      if (bytes > 0) putBlock(record.list(), record.blocks++, f64(i64(length)), 0);
    } else if (tag == FILE_MODIFIED) record.modified = inline.always(timeAt(at + 1));
    else if (tag == FILE_BLOCK_SIZE) blockSize = inline.always(varintAt(at + 1));
    else if (tag == FILE_PERMISSION) record.owner = ownerAt(at + 1);
    else if (tag == FILE_UNDER_CONSTRUCTION) record.flags |= FLAG_OPEN;
    else if (tag == FILE_EC_POLICY) record.flags |= FLAG_ERASURE_CODED;
    at = next;
  }
  // The NameNode also loads a block size of 0 as 1.
  record.blockSize = f64(i64(max<u64>(blockSize, 1)));
  record.length = f64(i64(length));
  record.listValues = compactBlocks(record.list(), record.blocks, record.length, record.blockSize);
  return blockSize < FIRST_INEXACT;
}

function decodeDirectory(at: usize, end: usize, record: InodeRecord): bool {
  record.flags = FLAG_DIRECTORY;
  for (; at < end; at = pastField(at, end)) {
    if (load<u8>(at) == DIRECTORY_MODIFIED) record.modified = timeAt(at + 1);
    else if (load<u8>(at) == DIRECTORY_PERMISSION) record.owner = ownerAt(at + 1);
  }
  return at == end;
}

/** False if the message is damaged. */
function decodeInode(at: usize, end: usize, draft: Draft): bool {
  let type: u64 = 0;
  let id = ABSENT;
  let name = at;
  let nameEnd = at;
  let body: usize = 0;
  let bodyEnd: usize = 0;
  while (at < end) {
    const tag = u32(load<u8>(at));
    const next = inline.always(pastField(at, end));
    if (next > end) return false;
    if (tag == INODE_TYPE) type = load<u8>(at, 1);
    else if (tag == INODE_ID) id = inline.always(varintAt(at + 1));
    else if (tag == INODE_NAME) {
      name = inline.always(contentOf(at));
      nameEnd = next;
    } else if (tag == INODE_FILE || tag == INODE_DIRECTORY || tag == INODE_LINK) {
      body = at;
      bodyEnd = next;
    }
    at = next;
  }
  // Types 1 to 3 have their bodies in fields 4 to 6.
  if (body == 0 || type + 3 != u64(load<u8>(body) >> 3)) return false;
  if (id >= FIRST_INEXACT || nameEnd - name > u16.MAX_VALUE) return false;

  draft.id = f64(i64(id));
  draft.name = name;
  const record = draft.record();
  v128.store(changetype<usize>(record), f64x2(NaN, 0));
  v128.store(changetype<usize>(record), i32x4.splat(0), 16);
  v128.store(changetype<usize>(record), i32x4.splat(0), 32);
  record.nameLength = u16(nameEnd - name);
  const content = inline.always(contentOf(body));
  if (type == 1) return inline.always(decodeFile(content, bodyEnd, record));
  if (type == 2) return decodeDirectory(content, bodyEnd, record);
  record.flags = FLAG_LINK;
  return true;
}

/** As `IdIndex.find` in src/core/kernel/id-index.ts. */
function rankOf(id: f64, slots: usize, mask: u32, ids: usize): u32 {
  const bits = u64(i64(id));
  let slot = u32(bits) & mask;
  while (u32At(slots, slot) != 0 && f64At(ids, u32At(slots, slot) - 1) != id)
    slot = (slot + ((((u32(bits) ^ u32(bits >> 32)) * 0x9e3779b1) >> 2) | 1)) & mask;
  return u32At(slots, slot) - 1;
}

function partOf(parts: usize, group: u32): GroupPart {
  return changetype<GroupPart>(parts + usize(group) * offsetof<GroupPart>());
}

export function endOfMessages(text: usize, from: usize, least: usize, length: usize): usize {
  const end = text + length;
  let at = text + from;
  while (at < text + least) {
    const next = inline.always(pastDelimited(at, end));
    if (next > end) break;
    at = next;
  }
  return at - text;
}

export function decodeInodes(
  text: usize,
  from: usize,
  to: usize,
  slots: usize,
  slotCount: u32,
  ids: usize,
  shift: u32,
  groups: u32,
  drafts: usize,
  parts: usize,
  records: usize,
): i32 {
  let count = 0;
  let draftsEnd = drafts;
  for (let at = text + from, end = text + to; at < end; count++) {
    const next = inline.always(pastDelimited(at, end));
    const draft = changetype<Draft>(draftsEnd);
    if (!inline.always(decodeInode(load<i8>(at) >= 0 ? at + 1 : pastVarint(at), next, draft))) return -1;
    draftsEnd = draft.record().name();
    at = next;
  }

  // A loop of its own, so that the cache misses of the look-ups overlap.
  memory.fill(parts, 0, groups * offsetof<GroupPart>());
  for (let at = drafts; at < draftsEnd; at = changetype<Draft>(at).record().name()) {
    const record = changetype<Draft>(at).record();
    const id = changetype<Draft>(at).id;
    record.rank = inline.always(rankOf(id, slots, slotCount - 1, ids));
    if (record.rank == NO_RANK) continue;
    const part = partOf(parts, record.rank >> shift);
    part.end += u32(record.name() - changetype<usize>(record)) + record.nameLength;
    part.nameBytes += record.nameLength;
    part.listValues += record.listValues;
  }
  for (let group: u32 = 0, start: u32 = 0; group < groups; group++) {
    const part = partOf(parts, group);
    const size = part.end;
    part.start = part.end = start;
    // copyBytes scribbles past what it copies.
    start += (size + 39) & ~7;
  }
  for (let at = drafts; at < draftsEnd; at = changetype<Draft>(at).record().name()) {
    const record = changetype<Draft>(at).record();
    if (record.rank == NO_RANK) continue;
    const part = partOf(parts, record.rank >> shift);
    const head = changetype<usize>(record);
    const headSize = record.name() - head;
    const name = changetype<Draft>(at).name;
    const nameSize = record.nameLength;
    let out = records + part.end;
    out = inline.always(copyBytes(out, head, headSize));
    part.end = u32(inline.always(copyBytes(out, name, nameSize)) - records);
  }
  return count;
}
