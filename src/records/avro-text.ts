// An Avro container file as Avro's own JSON encoder prints it, one record a line. The bytes are turned straight
// into text, so a 64-bit number keeps its digits.

import zlib from "node:zlib";
import { loadCodec } from "../compression/codecs.js";
import { rawDecoder } from "../compression/raw-blocks.js";
import { damaged } from "../compression/transcoding.js";
import { ByteWindow } from "../support/byte-window.js";
import { messageOf, SplitwrightError } from "../support/errors.js";
import { javaDouble, javaFloat } from "../support/java-text.js";
import type { InputFile } from "./split-data.js";

const MAGIC_BYTES = 4;
const MARKER_BYTES = 16;
const LONGEST_NUMBER_BYTES = 10;
const MAX_BLOCK_BYTES = 1 << 30;
const MAX_HEADER_BYTES = 1 << 26;
const OUTPUT_CHARACTERS = 1 << 16;

/** Reads Avro's primitives. Whatever is wrong with the bytes is a RangeError. */
class Cursor {
  at = 0;

  constructor(readonly bytes: Buffer) {}

  take(count: number): Buffer {
    if (count < 0 || this.at + count > this.bytes.length) throw new RangeError("it is cut short");
    return this.bytes.subarray(this.at, (this.at += count));
  }

  long(): bigint {
    let zigzag = 0n;
    for (let shift = 0n, byte = 0x80; byte > 0x7f; shift += 7n) {
      if (shift > 63n) throw new RangeError("a number has no end");
      byte = this.bytes.readUInt8(this.at++);
      zigzag |= BigInt(byte & 0x7f) << shift;
    }
    return (zigzag >> 1n) ^ -(zigzag & 1n);
  }

  count(): number {
    return Number(this.long());
  }

  sized(): Buffer {
    return this.take(this.count());
  }

  /** The items of an array or map come in runs. A negative count is followed by its run's length. */
  items<Item>(read: () => Item): Item[] {
    const items: Item[] = [];
    for (let count; (count = this.count()) !== 0;) {
      if (count < 0) this.long();
      if (Math.abs(count) > this.bytes.length + 2 ** 20)
        throw new RangeError(`an array counts ${count} items`);
      for (let left = Math.abs(count); left > 0; left--) items.push(read());
    }
    return items;
  }

  choose<Choice>(choices: readonly Choice[]): Choice {
    const choice = choices[this.count()];
    if (choice === undefined) throw new RangeError("a union or enum has no such member");
    return choice;
  }
}

type Schema = string | Schema[] | ComplexSchema;

interface ComplexSchema {
  readonly type: Schema;
  readonly name: string;
  readonly namespace?: string;
  readonly fields: readonly { readonly name: string; readonly type: Schema }[];
  readonly symbols: readonly string[];
  readonly items: Schema;
  readonly values: Schema;
  readonly size: number;
}

interface Printer {
  /** What tags the value in a union. */
  readonly label: string;
  print(cursor: Cursor): string;
}

function quoted(text: string): string {
  const hex = (unit: string): string => unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  // eslint-disable-next-line no-control-regex -- JSON must escape them
  const special = /["\\\x00-\x1f\ud800-\udfff]/g;
  return `"${text.replace(special, (unit) => ('"\\\b\t\n\f\r'.includes(unit) ? JSON.stringify(unit).slice(1, -1) : `\\u${hex(unit)}`))}"`;
}

function real(value: number, print: (value: number) => string): string {
  return Number.isFinite(value) ? print(value) : `"${value}"`;
}

const PRIMITIVES: Record<string, Printer["print"]> = {
  null: () => "null",
  boolean: (cursor) => String(cursor.take(1)[0] === 1),
  int: (cursor) => String(cursor.long()),
  long: (cursor) => String(cursor.long()),
  float: (cursor) => real(cursor.take(4).readFloatLE(), javaFloat),
  double: (cursor) => real(cursor.take(8).readDoubleLE(), javaDouble),
  bytes: (cursor) => quoted(cursor.sized().toString("latin1")),
  string: (cursor) => quoted(cursor.sized().toString()),
};

/** `known` holds the primitives, and gathers the named types by their full names. */
function printerOf(schema: Schema, namespace: string, known: Map<string, Printer>): Printer {
  if (typeof schema === "string") {
    const found = known.get(`${namespace}.${schema}`) ?? known.get(schema);
    if (found === undefined) throw new RangeError(`its schema names the unknown type ${schema}`);
    return found;
  }
  if (Array.isArray(schema)) {
    const members = schema.map((member) => printerOf(member, namespace, known));
    const print = (cursor: Cursor): string => {
      const member = cursor.choose(members);
      return member.label === "null" ? "null" : `{${quoted(member.label)}:${member.print(cursor)}}`;
    };
    return { label: "union", print };
  }
  const { type } = schema;
  if (type === "array") {
    const item = printerOf(schema.items, namespace, known);
    return { label: type, print: (cursor) => `[${cursor.items(() => item.print(cursor)).join()}]` };
  }
  if (type === "map") {
    const value = printerOf(schema.values, namespace, known);
    const entry = (cursor: Cursor): string => `${PRIMITIVES.string(cursor)}:${value.print(cursor)}`;
    return { label: type, print: (cursor) => `{${cursor.items(() => entry(cursor)).join()}}` };
  }
  if (type !== "record" && type !== "error" && type !== "enum" && type !== "fixed")
    return printerOf(type, namespace, known);
  const space = schema.name.includes(".") ? "" : (schema.namespace ?? namespace);
  const label = space === "" ? schema.name : `${space}.${schema.name}`;
  const fields: (readonly [string, Printer])[] = [];
  const print = (cursor: Cursor): string => {
    if (type === "enum") return quoted(cursor.choose(schema.symbols));
    if (type === "fixed") return quoted(cursor.take(schema.size).toString("latin1"));
    return `{${fields.map(([name, field]) => `${name}:${field.print(cursor)}`).join()}}`;
  };
  // Known before its fields are, since they may refer to it.
  known.set(label, { label, print });
  const inner = label.slice(0, Math.max(label.lastIndexOf("."), 0));
  for (const field of schema.fields ?? [])
    fields.push([quoted(field.name), printerOf(field.type, inner, known)]);
  return { label, print };
}

async function blockDecoder(codec: string, name: string): Promise<(block: Buffer) => Uint8Array> {
  if (codec === "null") return (block) => block;
  if (codec === "deflate") return (block) => zlib.inflateRawSync(block, { maxOutputLength: MAX_BLOCK_BYTES });
  if (codec === "snappy") {
    const decode = await rawDecoder("snappy");
    return (block) => {
      const plain = decode(block.subarray(0, -4), MAX_BLOCK_BYTES);
      if (zlib.crc32(plain) !== block.readUInt32BE(block.length - 4))
        throw new RangeError("a checksum is wrong");
      return plain;
    };
  }
  const { decompressWhole } = await loadCodec(codec === "zstandard" ? "zstd" : codec, name);
  return (block) => decompressWhole(block, { name });
}

async function readHeader(
  file: InputFile,
): Promise<{ metadata: Map<string, string>; marker: Buffer; length: number }> {
  for (let size = 1 << 14; ; size *= 16) {
    const cursor = new Cursor(await file.bytes(0, size));
    try {
      cursor.take(MAGIC_BYTES);
      const metadata = new Map(cursor.items(() => [String(cursor.sized()), String(cursor.sized())] as const));
      return { metadata, marker: cursor.take(MARKER_BYTES), length: cursor.at };
    } catch {
      if (size >= Math.min(file.length, MAX_HEADER_BYTES)) throw new RangeError("its header has no end");
    }
  }
}

/** After its header the file has blocks: a count of records, a length, the records, and the header's marker. */
export async function* avroText(file: InputFile): AsyncGenerator<Uint8Array> {
  const { name } = file.source();
  const window = new ByteWindow(file.read(0, file.length), 0);
  try {
    const { metadata, marker, length } = await readHeader(file);
    const known = new Map(Object.entries(PRIMITIVES).map(([label, print]) => [label, { label, print }]));
    const record = printerOf(JSON.parse(metadata.get("avro.schema") ?? "") as Schema, "", known);
    const decode = await blockDecoder(metadata.get("avro.codec") ?? "null", name);
    for (let position = length; position < file.length; window.release(position)) {
      const head = new Cursor(await window.slice(position, position + 2 * LONGEST_NUMBER_BYTES));
      const [count, size] = [head.count(), head.count()];
      const end = position + head.at + size + MARKER_BYTES;
      if (count < 0 || size < 0 || end > file.length) throw new RangeError("it is cut short");
      const block = await window.slice(position + head.at, end);
      if (!block.subarray(size).equals(marker))
        throw new RangeError(`the block at byte ${position} lacks its marker`);
      const cursor = new Cursor(Buffer.from(decode(block.subarray(0, size))));
      for (let left = count; left > 0;) {
        let text = "";
        for (; left > 0 && text.length < OUTPUT_CHARACTERS; left--) text += `${record.print(cursor)}\n`;
        yield Buffer.from(text);
      }
      if (cursor.at < cursor.bytes.length)
        throw new RangeError(`the block at byte ${position} holds more than its records`);
      position = end;
    }
  } catch (error) {
    if (error instanceof SplitwrightError || (error as Error).name === "AbortError") throw error;
    throw damaged(name, "Avro", messageOf(error));
  } finally {
    await window.close();
  }
}
