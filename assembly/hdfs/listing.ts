import { findInterned } from "../interner";
import { blockEnd, blockSize, fileLength, firstBlock, firstReplica } from "../inventory";
import { NODE_MASK, pathBytes, pathStart, replicas } from "../inventory";
import { setF64, setU32 } from "../memory";
import { begin, cursor, damaged, DELIMITED, hasField, readTag, refuse, seek, skip, span } from "./protobuf";
import { VARINT, varint } from "./protobuf";

// Decodes a NameNode's DirectoryListing into the rows after the inventory's last.
// src/fs/hdfs/plain-page.ts is the same in TypeScript.

const LISTING_ENTRY = (1 << 3) | DELIMITED;
const LISTING_REMAINING = (2 << 3) | VARINT;
const ENTRY_TYPE = (1 << 3) | VARINT;
const ENTRY_NAME = (2 << 3) | DELIMITED;
const ENTRY_LENGTH = (3 << 3) | VARINT;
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
const FLAG_DIRECTORY: u32 = 1;
const FLAG_ERASURE_CODED: u32 = 2;
const FLAG_OPEN: u32 = 4;
const FLAG_CORRUPT: u32 = 8;

const ABSENT: u64 = u64.MAX_VALUE;
const FIRST_INEXACT: u64 = 1 << 53;
const SLASH: u8 = 0x2f;
const DOT: u8 = 0x2e;

/** Mirrored by `Field` in src/kernel/hdfs-listing.ts. The counts go in as they are, and come out grown. */
@unmanaged
class Page {
  start!: usize;
  end!: usize;
  /** The directory's path follows the listing, up to here. */
  pathEnd!: usize;
  table!: usize;
  keys!: usize;
  fileFlags!: usize;
  /** Receives the start and end of each DatanodeInfo that `table` lacks. */
  strangers!: usize;
  strangerCount!: u32;
  strangerLimit!: u32;
  files!: u32;
  fileLimit!: u32;
  pathLength!: u32;
  pathLimit!: u32;
  blocks!: u32;
  blockLimit!: u32;
  replicas!: u32;
  replicaLimit!: u32;
  isFull!: u32;
  hasMore!: u32;
  lastName!: usize;
  lastNameEnd!: usize;
  /** A symbolic link's row plus one, if there is one. */
  link!: u32;
}

/** False if the listing is damaged, or if `isFull` says that a column has run out of room. */
export function decodeListing(address: usize): bool {
  const page = changetype<Page>(address);
  const end = page.end;
  let remaining = ABSENT;
  let entries = 0;
  let nameless = false;
  for (begin(page.start); hasField(end);) {
    const tag = readTag(end);
    if (tag == LISTING_ENTRY) {
      decodeEntry(page, span(end));
      entries++;
      nameless = nameless || page.lastName == page.lastNameEnd;
    } else if (tag == LISTING_REMAINING) remaining = varint(end);
    else skip(tag, end);
  }
  page.hasMore = u32(remaining > 0);
  return !damaged && remaining < FIRST_INEXACT && !(nameless && entries > 1);
}

function decodeEntry(page: Page, end: usize): void {
  let type: u64 = 0;
  let length = ABSENT;
  let size: u64 = 0;
  let flags: u32 = 0;
  let locations = end;
  let locationsEnd = end;
  page.lastName = page.lastNameEnd = end;
  while (hasField(end)) {
    const tag = readTag(end);
    if (tag == ENTRY_TYPE) type = varint(end);
    else if (tag == ENTRY_LENGTH) length = varint(end);
    else if (tag == ENTRY_BLOCK_SIZE) size = varint(end);
    else if (tag == ENTRY_NAME) {
      page.lastNameEnd = span(end);
      page.lastName = cursor;
      seek(page.lastNameEnd);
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
  if (damaged || !hasRoom(page, page.files < page.fileLimit)) return;

  appendPath(page);
  seek(locations);
  flags = type == TYPE_DIRECTORY ? FLAG_DIRECTORY : flags | decodeLocations(page, locationsEnd);
  seek(end);
  const row = page.files++;
  if (type == TYPE_LINK) page.link = row + 1;
  setF64(fileLength, row, f64(length));
  setF64(blockSize, row, f64(size));
  setU32(pathStart, row + 1, page.pathLength);
  setU32(firstBlock, row + 1, page.blocks);
  store<u8>(page.fileFlags + row, flags);
}

/** A file that is listed by its own path has no name. */
function appendPath(page: Page): void {
  const name = page.lastName;
  const nameLength = page.lastNameEnd - name;
  const directoryLength = page.pathEnd - page.end;
  if (!hasRoom(page, directoryLength + nameLength < page.pathLimit - page.pathLength)) return;
  let at = pathBytes + page.pathLength;
  memory.copy(at, page.end, directoryLength);
  at += directoryLength;
  if (nameLength > 0 && load<u8>(at - 1) != SLASH) store<u8>(at++, SLASH);
  for (let index: usize = 0; index < nameLength; index++) {
    const byte = load<u8>(name + index);
    if (byte == SLASH) refuse();
    store<u8>(at++, byte);
  }
  if (nameLength - 1 < 2 && load<u8>(name) == DOT && load<u8>(name + nameLength - 1) == DOT) refuse();
  page.pathLength = u32(at - pathBytes);
}

/** Where the file's blocks so far end. */
let covered: u64 = 0;

/** Returns the file's flags. */
function decodeLocations(page: Page, end: usize): u32 {
  let flags: u32 = 0;
  let isOpen = false;
  for (covered = 0; hasField(end);) {
    const tag = readTag(end);
    if (tag == LOCATIONS_BLOCK) flags |= decodeBlock(page, span(end));
    else if (tag == LOCATIONS_OPEN) isOpen = varint(end) != 0;
    else skip(tag, end);
  }
  return isOpen ? flags | FLAG_OPEN : flags;
}

function decodeBlock(page: Page, end: usize): u32 {
  const first = page.replicas;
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
  if (length == 0) page.replicas = first;
  if (length == 0 || damaged || !hasRoom(page, page.blocks < page.blockLimit)) return 0;

  for (let replica = first; replica < page.replicas && cached < cachedEnd; replica++) {
    const at = replicas + (usize(replica) << 2);
    if (load<u8>(cached++) != 0) store<u32>(at, load<u32>(at) | ~NODE_MASK);
  }
  covered += length;
  setF64(blockEnd, page.blocks++, f64(covered));
  setU32(firstReplica, page.blocks, page.replicas);
  return corrupt || page.replicas == first ? FLAG_CORRUPT : 0;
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
  if (damaged || !hasRoom(page, page.replicas < page.replicaLimit)) return;
  const node = findInterned(page.table, page.keys, cursor, u32(idEnd - cursor));
  if (node < 0 && hasRoom(page, page.strangerCount < page.strangerLimit)) {
    setU32(page.strangers, page.strangerCount * 2, u32(start - page.start));
    setU32(page.strangers, page.strangerCount++ * 2 + 1, u32(end - page.start));
  }
  setU32(replicas, page.replicas++, node);
  seek(end);
}

function hasRoom(page: Page, fits: bool): bool {
  if (fits) return true;
  page.isFull = 1;
  refuse();
  return false;
}
