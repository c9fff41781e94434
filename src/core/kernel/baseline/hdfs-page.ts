import { appendBlock, appendReplica } from "../blocks.js";
import type { RowWriter } from "../row-writer.js";
import { FileFlag } from "../schema.js";
import type { PlainInterner } from "./interner.js";

// The twin of assembly/hdfs/listing.ts, which names the fields. A tag is a field's number times eight, plus its type.

const VARINT = 0;
const DELIMITED = 2;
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
const TYPE_DIRECTORY = 1;
const TYPE_LINK = 3;
const FIRST_INEXACT = 2 ** 53;
const SLASH = 0x2f;
const DOT = 0x2e;
const DAMAGED = new Error("the listing is damaged");

/** What a reply holds beside its rows. Places are offsets into the reply. */
export interface PageFacts {
  hasMore: boolean;
  lastName: number;
  lastNameEnd: number;
  /** The entry that is a symbolic link, or -1. */
  link: number;
  /** For each entry: its modification time or NaN, and where its owner's name starts and ends. */
  readonly descriptions: number[];
  /** The start and end of each DatanodeInfo whose node is not known yet. The rows are of no use if there is one. */
  readonly newNodes: number[];
}

/** Appends the entries of one DirectoryListing. If it is damaged, the caller has to undo them. */
export class PlainPage {
  private readonly facts: PageFacts = {
    hasMore: false,
    lastName: 0,
    lastNameEnd: 0,
    link: -1,
    descriptions: [],
    newNodes: [],
  };
  private readonly view: DataView;
  private at = 0;
  private entries = 0;
  /** Where the blocks so far of the file in hand end. */
  private covered = 0;
  private readonly blockNodes: number[] = [];

  /** `prefix` is the listed path and a slash, of which the path alone takes `pathBytes`. */
  constructor(
    private readonly writer: RowWriter,
    private readonly nodes: PlainInterner,
    private readonly bytes: Uint8Array,
    private readonly prefix: Uint8Array,
    private readonly pathBytes: number,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Undefined if the listing is damaged. */
  decode(): PageFacts | undefined {
    try {
      return this.listing();
    } catch (error) {
      if (error !== DAMAGED) throw error;
      return undefined;
    }
  }

  private listing(): PageFacts {
    const { facts } = this;
    const end = this.bytes.length;
    let remaining = FIRST_INEXACT;
    let nameless = false;
    while (this.at < end) {
      const tag = this.tag(end);
      if (tag === LISTING_ENTRY) {
        this.entry(this.span(end));
        nameless ||= facts.lastName === facts.lastNameEnd;
      } else if (tag === LISTING_REMAINING) remaining = this.varint(end);
      else this.skip(tag, end);
    }
    if (remaining >= FIRST_INEXACT || (nameless && this.entries > 1)) throw DAMAGED;
    facts.hasMore = remaining > 0;
    return facts;
  }

  private entry(end: number): void {
    const { writer, facts, bytes } = this;
    let type = 0;
    let length = FIRST_INEXACT;
    let size = 0;
    let flags = 0;
    let modified = FIRST_INEXACT;
    let name = end;
    let nameEnd = end;
    let owner = end;
    let ownerEnd = end;
    let locations = end;
    let locationsEnd = end;
    while (this.at < end) {
      const tag = this.tag(end);
      if (tag === ENTRY_TYPE) type = this.varint(end);
      else if (tag === ENTRY_LENGTH) length = this.varint(end);
      else if (tag === ENTRY_BLOCK_SIZE) size = this.varint(end);
      else if (tag === ENTRY_MODIFIED) modified = this.varint(end);
      else if (tag === ENTRY_OWNER) owner = this.passTo((ownerEnd = this.span(end)));
      else if (tag === ENTRY_NAME) name = this.passTo((nameEnd = this.span(end)));
      else if (tag === ENTRY_LOCATIONS) locations = this.passTo((locationsEnd = this.span(end)));
      else {
        if (tag === ENTRY_EC_POLICY) flags = FileFlag.erasureCoded;
        this.skip(tag, end);
      }
    }
    const isSound =
      type >= TYPE_DIRECTORY && type <= TYPE_LINK && length < FIRST_INEXACT && size < FIRST_INEXACT;
    if (!isSound || !isName(bytes, name, nameEnd)) throw DAMAGED;
    if (name === nameEnd) writer.setPath(this.prefix, 0, this.pathBytes);
    else {
      // Only the first entry can start a new prefix.
      if (this.entries === 0) writer.setPrefix(this.prefix, 0, this.prefix.length);
      writer.setName(bytes, name, nameEnd);
    }
    writer.endFile(length, size, 0);
    this.at = locations;
    flags = type === TYPE_DIRECTORY ? FileFlag.directory : flags | this.locations(locationsEnd);
    this.at = end;
    writer.columns.fileFlags.array[writer.columns.fileFlags.length - 1] = flags;
    facts.descriptions.push(modified < FIRST_INEXACT ? modified : NaN, owner, ownerEnd);
    facts.lastName = name;
    facts.lastNameEnd = nameEnd;
    if (type === TYPE_LINK) facts.link = this.entries;
    this.entries++;
  }

  private locations(end: number): number {
    let flags = 0;
    let isOpen = false;
    for (this.covered = 0; this.at < end;) {
      const tag = this.tag(end);
      if (tag === LOCATIONS_BLOCK) flags |= this.block(this.span(end));
      else if (tag === LOCATIONS_OPEN) isOpen = this.varint(end) !== 0;
      else this.skip(tag, end);
    }
    return isOpen ? flags | FileFlag.open : flags;
  }

  private block(end: number): number {
    const { blockNodes } = this;
    let replicas = 0;
    let offset = -1;
    let corrupt = false;
    let extent = end;
    let extentEnd = end;
    let cached = end;
    let cachedEnd = end;
    while (this.at < end) {
      const tag = this.tag(end);
      if (tag === BLOCK_NODE) blockNodes[replicas++] = this.replica(this.span(end));
      else if (tag === BLOCK_OFFSET) offset = this.varint(end);
      else if (tag === BLOCK_CORRUPT) corrupt = this.varint(end) !== 0;
      else if (tag === BLOCK_EXTENT) extent = this.passTo((extentEnd = this.span(end)));
      else if (tag === BLOCK_CACHED) cached = this.passTo((cachedEnd = this.span(end)));
      else this.skip(tag, end);
    }
    let length = 0;
    for (this.at = extent; this.at < extentEnd;) {
      const tag = this.tag(extentEnd);
      if (tag === EXTENT_LENGTH) length = this.varint(extentEnd);
      else this.skip(tag, extentEnd);
    }
    this.at = end;
    if (offset !== this.covered || length >= FIRST_INEXACT - this.covered) throw DAMAGED;
    if (length === 0) return 0;
    const { columns } = this.writer;
    appendBlock(columns, (this.covered += length));
    for (let replica = 0; replica < replicas; replica++)
      appendReplica(columns, blockNodes[replica], cached < cachedEnd && this.bytes[cached++] !== 0);
    return corrupt || replicas === 0 ? FileFlag.corrupt : 0;
  }

  private replica(end: number): number {
    const start = this.at;
    for (let tag = this.tag(end); tag !== NODE_ID; tag = this.tag(end)) this.skip(tag, end);
    const idEnd = this.span(end);
    if (idEnd === this.at) throw DAMAGED;
    const node = this.nodes.find(this.view, this.at, idEnd - this.at);
    if (node < 0) this.facts.newNodes.push(start, end);
    this.at = end;
    return node;
  }

  private varint(end: number): number {
    const { bytes } = this;
    if (this.at < end && bytes[this.at] < 128) return bytes[this.at++];
    let value = 0;
    for (let scale = 1; scale <= 2 ** 63 && this.at < end; scale *= 128) {
      const byte = bytes[this.at++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw DAMAGED;
  }

  private tag(end: number): number {
    const tag = this.varint(end);
    if (tag < 8 || tag >= 2 ** 31) throw DAMAGED;
    return tag | 0;
  }

  /** Reads a length, and returns where that many bytes end. */
  private span(end: number): number {
    const length = this.varint(end);
    if (length > end - this.at) throw DAMAGED;
    return (this.at + length) | 0;
  }

  /** Moves on, and returns where it was. */
  private passTo(position: number): number {
    const { at } = this;
    this.at = position;
    return at;
  }

  private skip(tag: number, end: number): void {
    const type = tag & 7;
    if (type === VARINT) this.varint(end);
    else if (type === DELIMITED) this.at = this.span(end);
    else if ((type !== 1 && type !== 5) || (this.at += type === 1 ? 8 : 4) > end) throw DAMAGED;
  }
}

/** Neither `.` nor `..`, and without a slash. */
function isName(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (bytes[at] === SLASH) return false;
  return start === end || end - start > 2 || bytes[start] !== DOT || bytes[end - 1] !== DOT;
}
