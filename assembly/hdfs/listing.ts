import { markCached } from "../blocks";
import { FLAG_CORRUPT, FLAG_DIRECTORY, FLAG_ERASURE_CODED, FLAG_OPEN } from "../columns";
import { setU32 } from "../memory";
import { Rows } from "../rows";
import { begin, cursor, damaged, DELIMITED, hasField, readTag, refuse, seek, skip, span } from "./protobuf";
import { VARINT, varint } from "./protobuf";

// Decodes a NameNode's DirectoryListing into the rows after the inventory's last.
// The twin is src/core/kernel/baseline/hdfs-page.ts.

const LISTING_ENTRY = (1 << 3) | DELIMITED;
const LISTING_REMAINING = (2 << 3) | VARINT;
const ENTRY_TYPE = (1 << 3) | VARINT;
const ENTRY_NAME = (2 << 3) | DELIMITED;
const ENTRY_LENGTH = (3 << 3) | VARINT;
const ENTRY_OWNER = (5 << 3) | DELIMITED;
const ENTRY_MODIFIED = (7 << 3) | VARINT;
const ENTRY_BLOCK_SIZE = (11 << 3) | VARINT;
const ENTRY_LOCATIONS = (12 << 3) | DELIMITED;
const ENTRY_EC_POLICY = (17 << 3) | DELIMITED;
const LOCATIONS_BLOCK = (2 << 3) | DELIMITED;
const LOCATIONS_OPEN = (3 << 3) | VARINT;
const BLOCK_EXTENT = (1 << 3) | DELIMITED;
const BLOCK_OFFSET = (2 << 3) | VARINT;
const BLOCK_NODE = (3 << 3) | DELIMITED;
const BLOCK_CORRUPT = (4 << 3) | VARINT;
const BLOCK_CACHED = (6 << 3) | DELIMITED;
const EXTENT_LENGTH = (4 << 3) | VARINT;
const NODE_ID = (1 << 3) | DELIMITED;

const TYPE_DIRECTORY: u64 = 1;
const TYPE_LINK: u64 = 3;

const ABSENT: u64 = u64.MAX_VALUE;
const FIRST_INEXACT: u64 = 1 << 53;
const SLASH: u8 = 0x2f;
const DOT: u8 = 0x2e;

/** One reply being decoded. Places in it are given back as offsets from `start`. */
@unmanaged
export class Page {
  rows!: Rows;
  start!: usize;
  end!: usize;
  /** The listed path and a slash follow the reply, up to here. */
  prefixEnd!: usize;
  /** The listed path alone ends here; the root's own slash is part of it. */
  pathEnd!: usize;
  /** Receives a Description for each entry. */
  descriptions!: usize;
  /** Receives the start and end of each DatanodeInfo whose node is not known yet. */
  newNodes!: usize;
  /** How many descriptions fit, and how many new nodes. */
  room!: u32;
  entries!: u32;
  newNodeCount!: u32;
  isFull!: u32;
  hasMore!: u32;
  lastName!: u32;
  lastNameEnd!: u32;
  /** One more than the entry that is a symbolic link, if there is one. */
  link!: u32;
}

@unmanaged
export class Description {
  /** NaN if the entry has none. */
  modified!: f64;
  owner!: u32;
  ownerEnd!: u32;
}

/** False if the listing is damaged, or if `isFull` says that a column has run out of room. */
export function decodeListing(page: Page): bool {
  const end = page.end;
  let remaining = ABSENT;
  let nameless = false;
  for (begin(page.start); hasField(end);) {
    const tag = readTag(end);
    if (tag == LISTING_ENTRY) {
      decodeEntry(page, span(end));
      nameless = nameless || page.lastName == page.lastNameEnd;
    } else if (tag == LISTING_REMAINING) remaining = varint(end);
    else skip(tag, end);
  }
  page.hasMore = u32(remaining > 0);
  return !damaged && remaining < FIRST_INEXACT && !(nameless && page.entries > 1);
}

function decodeEntry(page: Page, end: usize): void {
  let type: u64 = 0;
  let length = ABSENT;
  let size: u64 = 0;
  let flags: u8 = 0;
  let locations = end;
  let locationsEnd = end;
  let name = end;
  let nameEnd = end;
  let owner = end;
  let ownerEnd = end;
  let modified = ABSENT;
  while (hasField(end)) {
    const tag = readTag(end);
    if (tag == ENTRY_TYPE) type = varint(end);
    else if (tag == ENTRY_LENGTH) length = varint(end);
    else if (tag == ENTRY_BLOCK_SIZE) size = varint(end);
    else if (tag == ENTRY_MODIFIED) modified = varint(end);
    else if (tag == ENTRY_OWNER) {
      ownerEnd = span(end);
      owner = cursor;
      seek(ownerEnd);
    } else if (tag == ENTRY_NAME) {
      nameEnd = span(end);
      name = cursor;
      seek(nameEnd);
    } else if (tag == ENTRY_LOCATIONS) {
      locationsEnd = span(end);
      locations = cursor;
      seek(locationsEnd);
    } else {
      if (tag == ENTRY_EC_POLICY) flags = FLAG_ERASURE_CODED;
      skip(tag, end);
    }
  }
  if (type < TYPE_DIRECTORY || type > TYPE_LINK || length >= FIRST_INEXACT || size >= FIRST_INEXACT) refuse();
  if (!isName(name, nameEnd - name)) refuse();
  if (damaged || !hasRoom(page, page.entries < page.room && setPath(page, name, nameEnd - name))) return;

  seek(locations);
  flags = type == TYPE_DIRECTORY ? FLAG_DIRECTORY : flags | decodeLocations(page, locationsEnd);
  seek(end);
  if (!hasRoom(page, page.rows.endFile(f64(length), f64(size), flags))) return;
  const description = changetype<Description>(page.descriptions + page.entries++ * offsetof<Description>());
  description.modified = modified < FIRST_INEXACT ? f64(modified) : NaN;
  description.owner = u32(owner - page.start);
  description.ownerEnd = u32(ownerEnd - page.start);
  page.lastName = u32(name - page.start);
  page.lastNameEnd = u32(nameEnd - page.start);
  if (type == TYPE_LINK) page.link = page.entries;
}

/** Neither `.` nor `..`, and without a slash. */
function isName(name: usize, size: usize): bool {
  for (let index: usize = 0; index < size; index++) if (load<u8>(name + index) == SLASH) return false;
  return size == 0 || size > 2 || load<u8>(name) != DOT || load<u8>(name + size - 1) != DOT;
}

/** A file that is listed by its own path has no name. */
function setPath(page: Page, name: usize, size: usize): bool {
  const rows = page.rows;
  if (size == 0) return rows.setPath(page.end, page.pathEnd - page.end);
  return rows.setPrefix(page.end, page.prefixEnd - page.end) && rows.setName(name, size);
}

/** Where the file's blocks so far end. */
let covered: u64 = 0;

/** Returns the file's flags. */
function decodeLocations(page: Page, end: usize): u8 {
  let flags: u8 = 0;
  let isOpen = false;
  for (covered = 0; hasField(end);) {
    const tag = readTag(end);
    if (tag == LOCATIONS_BLOCK) flags |= decodeBlock(page, span(end));
    else if (tag == LOCATIONS_OPEN) isOpen = varint(end) != 0;
    else skip(tag, end);
  }
  return isOpen ? flags | FLAG_OPEN : flags;
}

function decodeBlock(page: Page, end: usize): u8 {
  const rows = page.rows;
  const first = rows.replicas;
  let offset = ABSENT;
  let corrupt = false;
  let extent = end;
  let extentEnd = end;
  let cached = end;
  let cachedEnd = end;
  while (hasField(end)) {
    const tag = readTag(end);
    if (tag == BLOCK_NODE) decodeReplica(page, span(end));
    else if (tag == BLOCK_OFFSET) offset = varint(end);
    else if (tag == BLOCK_CORRUPT) corrupt = varint(end) != 0;
    else if (tag == BLOCK_EXTENT) {
      extentEnd = span(end);
      extent = cursor;
      seek(extentEnd);
    } else if (tag == BLOCK_CACHED) {
      cachedEnd = span(end);
      cached = cursor;
      seek(cachedEnd);
    } else skip(tag, end);
  }
  seek(extent);
  const length = decodeExtent(extentEnd);
  seek(end);
  if (offset != covered || length >= FIRST_INEXACT - covered) refuse();
  // An open file's newest block has no bytes yet.
  if (length == 0) rows.replicas = first;
  if (length == 0 || damaged) return 0;

  for (let replica = first; replica < rows.replicas && cached < cachedEnd; replica++) {
    if (load<u8>(cached++) != 0) markCached(replica);
  }
  covered += length;
  hasRoom(page, rows.endBlock(rows.files, f64(covered)));
  return corrupt || rows.replicas == first ? FLAG_CORRUPT : 0;
}

function decodeExtent(end: usize): u64 {
  let length: u64 = 0;
  while (hasField(end)) {
    const tag = readTag(end);
    if (tag == EXTENT_LENGTH) length = varint(end);
    else skip(tag, end);
  }
  return length;
}

/** A node is known by its DatanodeID. The rest, which is most of a reply, is statistics and goes unread. */
function decodeReplica(page: Page, end: usize): void {
  const start = cursor;
  let tag = readTag(end);
  for (; tag != NODE_ID && !damaged; tag = readTag(end)) skip(tag, end);
  const idEnd = span(end);
  if (idEnd == cursor) refuse();
  if (damaged) return;
  const node = page.rows.findNode(cursor, idEnd - cursor);
  if (node < 0 && hasRoom(page, page.newNodeCount < page.room)) {
    setU32(page.newNodes, page.newNodeCount * 2, u32(start - page.start));
    setU32(page.newNodes, page.newNodeCount++ * 2 + 1, u32(end - page.start));
  }
  hasRoom(page, page.rows.addReplica(node, false));
  seek(end);
}

function hasRoom(page: Page, fits: bool): bool {
  if (fits) return true;
  page.isFull = 1;
  refuse();
  return false;
}
