import { closeSync, openSync, writeFileSync } from "node:fs";
import { delimited, type ProtoFields } from "./protobuf-writer.js";

export const ROOT_ID = 16385;
/** The owners of an image, numbered from 1. */
export const OWNERS = ["hdfs", "etl", "spark"];

export interface Inode {
  id: number;
  name: string | Uint8Array;
  /** Absent for a directory. */
  blocks?: readonly number[];
  blockSize?: number;
  modified?: number;
  owner?: number;
}

export interface DirectoryEntry {
  parent: number;
  children: readonly number[];
  /** Places in the image's `references`. */
  references?: readonly number[];
}

export interface ImageContent {
  inodeCount: number;
  inodes: Iterable<Inode>;
  directories: Iterable<DirectoryEntry>;
  /** The id that each reference leads to. */
  references?: readonly number[];
  codec?: string;
}

/** Writes Protocol Buffers fast enough for a hundred million inodes. */
class Sink {
  readonly bytes = Buffer.allocUnsafe(2 ** 24);
  at = 0;
  flushed = 0;

  constructor(private readonly descriptor: number) {}

  varint(value: number) {
    for (; value >= 128; value = Math.floor(value / 128)) this.bytes[this.at++] = (value & 127) | 128;
    this.bytes[this.at++] = value;
  }

  number(field: number, value: number) {
    this.bytes[this.at++] = field * 8;
    this.varint(value);
  }

  /** Starts bytes whose length `close` fills in. */
  open(field?: number) {
    if (field) this.bytes[this.at++] = field * 8 + 2;
    return ++this.at;
  }

  close(start: number) {
    const length = this.at - start;
    if (length >= 128)
      this.bytes.copyWithin(start + Math.floor((31 - Math.clz32(length)) / 7), start, this.at);
    this.at = start - 1;
    this.varint(length);
    this.at += length;
  }

  raw(bytes: string | Uint8Array) {
    if (typeof bytes === "string") return void (this.at += this.bytes.write(bytes, this.at));
    this.bytes.set(bytes, this.at);
    this.at += bytes.length;
  }

  /** Mode 755, group 1 and the owner. */
  permission(field: number, owner: number) {
    this.bytes[this.at++] = field * 8 + 1;
    this.at = this.bytes.writeUInt32LE(owner << 8, this.bytes.writeUInt32LE(0o755 | (1 << 16), this.at));
  }

  flush(from = 2 ** 20) {
    if (this.at < from) return;
    writeFileSync(this.descriptor, this.bytes.subarray(0, this.at));
    this.flushed += this.at;
    this.at = 0;
  }
}

function writeInode(sink: Sink, { id, name, blocks, blockSize = 2 ** 27, modified = 0, owner = 1 }: Inode) {
  const inode = sink.open();
  sink.number(1, blocks ? 1 : 2);
  sink.number(2, id);
  const text = sink.open(3);
  sink.raw(name);
  sink.close(text);
  const body = sink.open(blocks ? 4 : 5);
  if (blocks) {
    sink.number(1, 3);
    sink.number(2, modified);
    sink.number(3, modified);
    sink.number(4, blockSize);
    sink.permission(5, owner);
    for (let index = 0; index < blocks.length; index++) {
      const block = sink.open(6);
      sink.number(1, 2 ** 30 + id + index);
      sink.number(2, 1000 + id + index);
      sink.number(3, blocks[index]);
      sink.close(block);
    }
    sink.number(10, 0);
  } else {
    sink.number(1, modified);
    sink.permission(4, owner);
  }
  sink.close(body);
  sink.close(inode);
}

function writeEntry(sink: Sink, { parent, children, references = [] }: DirectoryEntry) {
  const entry = sink.open();
  sink.number(1, parent);
  for (const [index, values] of [children, references].entries()) {
    if (values.length === 0) continue;
    const packed = sink.open(2 + index);
    for (const value of values) sink.varint(value);
    sink.close(packed);
  }
  sink.close(entry);
}

/** Writes an uncompressed image as Hadoop 3 lays one out. bench/image.ts has Hadoop's own viewer read one. */
export function writeImage(file: string, content: ImageContent) {
  const descriptor = openSync(file, "w");
  const sink = new Sink(descriptor);
  const sections: ProtoFields[] = [];
  const message = (fields: ProtoFields) => sink.raw(delimited(fields));
  const section = <T>(
    name: string,
    header: ProtoFields | undefined,
    items: Iterable<T>,
    write: (item: T) => void,
  ) => {
    const start = sink.flushed + sink.at;
    if (header) message(header);
    for (const item of items) {
      write(item);
      sink.flush();
    }
    sections.push({ 1: name, 2: sink.flushed + sink.at - start, 3: start });
  };
  const strings = [
    ...OWNERS.map((owner, index) => ({ 1: 2 ** 29 + index + 1, 2: owner })),
    { 1: 2 ** 30 + 1, 2: "staff" },
  ];

  sink.raw("HDFSIMG1");
  section("NS_INFO", { 1: 1, 6: 1 }, [], message);
  section("INODE", { 1: 2 ** 50, 2: content.inodeCount }, content.inodes, (inode) => writeInode(sink, inode));
  section("INODE_DIR", undefined, content.directories, (entry) => writeEntry(sink, entry));
  section("INODE_REFERENCE", undefined, content.references ?? [], (id) => message({ 1: id, 3: 0 }));
  section("STRING_TABLE", { 1: strings.length, 2: 3 }, strings, message);

  // The layout version, -66, is an unsigned number of 32 bits here.
  const summary = delimited({ 1: 1, 2: 2 ** 32 - 66, 3: content.codec, 4: sections });
  sink.raw(summary);
  sink.at = sink.bytes.writeUInt32BE(summary.length, sink.at);
  sink.flush(0);
  closeSync(descriptor);
  return file;
}
