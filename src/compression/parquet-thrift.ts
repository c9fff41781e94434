// Parquet's footers and page headers are Thrift structs. hyparquet makes room for whatever count it reads in one, so
// each is walked here first.

/** About twice what the longest real footer has. */
const MAX_THRIFT_OBJECTS = 2 ** 23;
const MAX_THRIFT_DEPTH = 32;

/** The types of Thrift's compact protocol that Parquet uses. */
const [STOP, TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, STRUCT] = [
  0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12,
];

export type ThriftStruct = { readonly [field: `field_${number}`]: unknown };

/** Decodes the struct at the start of `bytes`, and says how long it is. Throws if it is damaged. */
export type ThriftDecoder = (bytes: Uint8Array) => { struct: ThriftStruct; length: number };

let thrift: Promise<ThriftDecoder> | undefined;

export function thriftDecoder(): Promise<ThriftDecoder> {
  return (thrift ??= import("hyparquet/src/thrift.js").then(({ deserializeTCompactProtocol }) => (bytes) => {
    const length = checkStruct(bytes);
    const view = new DataView(bytes.buffer, bytes.byteOffset, length);
    return { struct: deserializeTCompactProtocol({ view, offset: 0 }), length };
  }));
}

/** Walks a Thrift struct without building it, and gives its length. Throws unless all that it counts is there. */
export function checkStruct(bytes: Uint8Array): number {
  let at = 0;
  let objects = 0;
  const skip = (count: number): void => {
    if (!((at += count) <= bytes.length)) throw new RangeError("its metadata is cut short");
  };
  const byte = (): number => (skip(1), bytes[at - 1]);
  const varint = (): number => {
    for (let value = 0, weight = 1; weight < 2 ** 70; weight *= 128) {
      const digit = byte();
      value += (digit & 127) * weight;
      if (digit < 128) return value;
    }
    throw new RangeError("a number in its metadata has no end");
  };
  const count = (): number => {
    const value = varint();
    if (value > bytes.length - at)
      throw new RangeError(`its metadata counts ${value} items, and has no room for them`);
    return value;
  };
  const value = (type: number, depth: number): void => {
    if (type >= BINARY && (++objects > MAX_THRIFT_OBJECTS || depth > MAX_THRIFT_DEPTH))
      throw new RangeError("its metadata has too many parts");
    if (type === I16 || type === I32 || type === I64) varint();
    else if (type === BYTE) skip(1);
    else if (type === DOUBLE) skip(8);
    else if (type === BINARY) skip(count());
    else if (type === LIST) {
      const head = byte();
      const element = (head & 15) === TRUE || (head & 15) === FALSE ? BYTE : head & 15;
      for (let left = head >> 4 === 15 ? count() : head >> 4; left > 0; left--) value(element, depth + 1);
    } else if (type === STRUCT) {
      for (let head; ((head = byte()) & 15) !== STOP;) {
        if (head >> 4 === 0) varint();
        value(head & 15, depth + 1);
      }
    } else if (type !== TRUE && type !== FALSE) throw new RangeError("its metadata has an unknown type");
  };
  value(STRUCT, 0);
  return at;
}

/** A count or length from a file, once it is known to lie between 0 and `most`. */
export function inRange(value: unknown, most: number, what: string): number {
  const number = Number(value);
  if (Number.isInteger(number) && number >= 0 && number <= most) return number;
  throw new RangeError(`${what} is ${String(value)}, where at most ${most} can be right`);
}
