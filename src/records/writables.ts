// Hadoop's own key and value classes. In a task a value is held as plain bytes: text and binary data without
// their length, and numbers and booleans as Java prints them. So most pass to a command or a line unchanged.

import { isUtf8 } from "node:buffer";
import { hashBytes, int32At, type ByteBuilder } from "../support/bytes.js";
import { SplitwrightError } from "../core/support/errors.js";
import { javaDouble, javaFloat } from "../core/support/java-text.js";
import { TypeCode, typedValueText } from "./typed-bytes.js";

/** Appends another form of `bytes[start, end)`. */
export type Convert = (bytes: Buffer, start: number, end: number, to: ByteBuilder) => void;

export interface Writable {
  readonly className: string;
  readonly kind: "text" | "bytes" | "integer" | "float" | "boolean" | "null";
  /** From the form that a SequenceFile holds. Throws a RangeError unless the bytes are one whole value. */
  readonly deserialize: Convert;
  readonly serialize: Convert;
  /** Java's `toString`, where that is not the form in which the value is held. */
  readonly toText?: Convert;
  readonly toTypedBytes: Convert;
  /** Java's `hashCode`. */
  readonly hash: (bytes: Buffer, start: number, end: number) => number;
}

/** The classes of a stream of records. */
export interface PairTypes {
  readonly key: Writable;
  readonly value: Writable;
}

const IO = "org.apache.hadoop.io.";
const scratch = Buffer.alloc(8);

export const copy: Convert = (bytes, start, end, to) => to.append(bytes, start, end);

/** As a Java string has the text: bytes that are not UTF-8 become U+FFFD. */
const wellFormed: Convert = (bytes, start, end, to) => {
  if (isUtf8(bytes.subarray(start, end))) to.append(bytes, start, end);
  else to.text(bytes.toString("utf8", start, end));
};

/** The converted bytes, after their length in four bytes. */
export function withLength(convert: Convert): Convert {
  return (bytes, start, end, to) => {
    to.int32(0);
    const first = to.length;
    convert(bytes, start, end, to);
    to.bytes.writeInt32BE(to.length - first, first - 4);
  };
}

function withCode(code: number, convert: Convert): Convert {
  return (bytes, start, end, to) => {
    to.byte(code);
    convert(bytes, start, end, to);
  };
}

/** Hadoop's variable-length integer. */
export function appendVLong(value: number | bigint, to: ByteBuilder): void {
  if (value >= -112 && value <= 127) return to.byte(Number(value));
  scratch.writeBigInt64BE(value < 0 ? ~BigInt(value) : BigInt(value));
  const first = scratch.findIndex((byte) => byte !== 0);
  to.byte((value < 0 ? 0x88 : 0x90) - (8 - first));
  to.append(scratch, first, 8);
}

/** How many bytes the variable-length integer has that begins with this one. */
export function vlongWidth(first: number): number {
  return first < 0x80 || first >= 0x90 ? 1 : 1 + (first < 0x88 ? 0x88 : 0x90) - first;
}

/** A bigint only if a number might not hold it. */
export function vlongAt(bytes: Buffer, at: number): number | bigint {
  const digits = vlongWidth(bytes[at]) - 1;
  if (digits === 0) return bytes.readInt8(at);
  const isNegative = bytes[at] < 0x88;
  if (digits <= 6)
    return isNegative ? -bytes.readUIntBE(at + 1, digits) - 1 : bytes.readUIntBE(at + 1, digits);
  const value = BigInt(`0x${bytes.toString("hex", at + 1, at + 1 + digits)}`);
  return BigInt.asIntN(64, isNegative ? ~value : value);
}

function expectLength(length: number, wanted: number | bigint): void {
  if (length !== wanted) throw new RangeError(`it has ${length} bytes where ${wanted} are due`);
}

export const TEXT: Writable = {
  className: `${IO}Text`,
  kind: "text",
  deserialize(bytes, start, end, to) {
    const first = start + vlongWidth(bytes[start]);
    expectLength(end - first, vlongAt(bytes, start));
    to.append(bytes, first, end);
  },
  serialize(bytes, start, end, to) {
    appendVLong(end - start, to);
    to.append(bytes, start, end);
  },
  toTypedBytes: withCode(TypeCode.string, withLength(wellFormed)),
  hash: (bytes, start, end) => hashBytes(bytes, start, end),
};

export const BYTES: Writable = {
  className: `${IO}BytesWritable`,
  kind: "bytes",
  deserialize(bytes, start, end, to) {
    expectLength(end - start, 4 + Math.max(int32At(bytes, start), 0));
    to.append(bytes, start + 4, end);
  },
  serialize: withLength(copy),
  toText: (bytes, start, end, to) => to.text(bytes.toString("hex", start, end).replace(/..(?!$)/g, "$& ")),
  toTypedBytes: withCode(TypeCode.bytes, withLength(copy)),
  hash: TEXT.hash,
};

export const TYPED_BYTES: Writable = {
  ...BYTES,
  className: "org.apache.hadoop.typedbytes.TypedBytesWritable",
  toText: (bytes, start, end, to) => to.text(typedValueText(bytes, start, end)),
  toTypedBytes: copy,
};

/** A class for which typed bytes have no code travels as its name and its serialized form. */
function asNamedWritable(className: string, serialize: Convert): Convert {
  return withCode(
    TypeCode.writable,
    withLength((bytes, start, end, to) => {
      to.int32(className.length);
      to.text(className);
      serialize(bytes, start, end, to);
    }),
  );
}

export const NULL: Writable = {
  className: `${IO}NullWritable`,
  kind: "null",
  deserialize: (_bytes, start, end) => expectLength(end - start, 0),
  serialize() {},
  toText: (_bytes, _start, _end, to) => to.text("(null)"),
  toTypedBytes: asNamedWritable(`${IO}NullWritable`, () => {}),
  hash: () => 0,
};

/** A class of `width` bytes. `parse` puts the value that a text names at the start of `scratch`. */
function fixed(
  name: string,
  kind: Writable["kind"],
  [width, code]: readonly [number, number?],
  print: (bytes: Buffer, at: number) => string,
  parse: (text: string) => void,
): Writable {
  const serialize: Convert = (bytes, start, end, to) => {
    parse(bytes.toString("latin1", start, end));
    to.append(scratch, 0, width);
  };
  return {
    className: IO + name,
    kind,
    deserialize(bytes, start, end, to) {
      expectLength(end - start, width);
      to.text(print(bytes, start));
    },
    serialize,
    toTypedBytes: code === undefined ? asNamedWritable(IO + name, serialize) : withCode(code, serialize),
    // The number's low 32 bits.
    hash(bytes, start, end) {
      parse(bytes.toString("latin1", start, end));
      if (kind === "boolean") return 1 - scratch[0];
      return width === 8 ? scratch.readInt32BE(4) : scratch.readIntBE(0, width);
    },
  };
}

function narrowInteger(name: string, width: number, code?: number): Writable {
  return fixed(
    name,
    "integer",
    [width, code],
    (bytes, at) => String(bytes.readIntBE(at, width)),
    (text) => scratch.writeIntBE(Number(text), 0, width),
  );
}

const INT = narrowInteger("IntWritable", 4, TypeCode.int);

export const LONG = fixed(
  "LongWritable",
  "integer",
  [8, TypeCode.long],
  (bytes, at) => String(bytes.readBigInt64BE(at)),
  (text) => scratch.writeBigInt64BE(BigInt(text)),
);

function variableLength(name: string, like: Writable): Writable {
  return {
    ...like,
    className: IO + name,
    deserialize(bytes, start, end, to) {
      expectLength(end - start, vlongWidth(bytes[start]));
      to.text(String(vlongAt(bytes, start)));
    },
    serialize: (bytes, start, end, to) => appendVLong(BigInt(bytes.toString("latin1", start, end)), to),
  };
}

const WRITABLES: readonly Writable[] = [
  TEXT,
  BYTES,
  TYPED_BYTES,
  NULL,
  LONG,
  INT,
  narrowInteger("ShortWritable", 2),
  narrowInteger("ByteWritable", 1, TypeCode.byte),
  variableLength("VLongWritable", LONG),
  variableLength("VIntWritable", INT),
  fixed(
    "DoubleWritable",
    "float",
    [8, TypeCode.double],
    (bytes, at) => javaDouble(bytes.readDoubleBE(at)),
    (text) => scratch.writeDoubleBE(Number(text)),
  ),
  fixed(
    "FloatWritable",
    "float",
    [4, TypeCode.float],
    (bytes, at) => javaFloat(bytes.readFloatBE(at)),
    (text) => scratch.writeFloatBE(Number(text)),
  ),
  fixed(
    "BooleanWritable",
    "boolean",
    [1, TypeCode.boolean],
    (bytes, at) => String(bytes[at] !== 0),
    (text) => (scratch[0] = Number(text === "true")),
  ),
];

export function findWritable(className: string): Writable | undefined {
  return WRITABLES.find((known) => known.className === className);
}

/** `user` is the file or setting that names the class. */
export function writableNamed(className: string, user: string): Writable {
  const found = findWritable(className);
  if (found !== undefined) return found;
  throw new SplitwrightError("UNSUPPORTED_CLASS", `${user} names ${className}, which only a JVM can read.`, {
    cure: "Run a job on YARN, or take the records as bytes with SequenceFileAsBinaryInputFormat.",
  });
}

/** What `toString` gives, as UTF-8. */
export function javaString(type: Writable): Convert {
  return type.toText ?? (type === TEXT ? wellFormed : copy);
}
