import { inspect } from "node:util";
import { SplitwrightError } from "../core/support/errors.js";
import { decodeUtf8, hashBytes, int32At, type ByteBuilder } from "../support/bytes.js";
import type { Codec, CodecName } from "./job-module.js";

/** What a module exports as a key or value codec, as tasks use it: in place, with no buffer made for a record. */
export interface Serializer<T = unknown> {
  write(value: T, to: ByteBuilder): void;
  read(bytes: Buffer, start: number, end: number): T;
  /** `hashCode` of the matching Writable, so that keys reach the same reducer as on Hadoop. */
  hash(bytes: Buffer, start: number, end: number): number;
  /** The size of the matching Writable, which Hadoop's byte counters add up. */
  writableSize(length: number): number;
}

const SIGN = 1 << 31;
const TWO_32 = 2 ** 32;
const doubleBits = new DataView(new ArrayBuffer(8));

export function textSize(length: number): number {
  return length + (length < 128 ? 1 : 1 + ((39 - Math.clz32(length)) >> 3));
}

function refuse(codec: CodecName, value: unknown, wanted: string): never {
  const shown = inspect(value, { depth: 0, maxStringLength: 60, maxArrayLength: 5 });
  throw new SplitwrightError("BAD_RECORD", `the "${codec}" codec takes ${wanted}, not ${shown}.`, {
    cure: "Convert it, or export another keyCodec or valueCodec.",
  });
}

/** Undefined where JSON has no form for the value, or would keep nothing of a collection or a promise in it. */
export function jsonText(value: unknown): string | undefined {
  if (typeof value === "bigint") return undefined;
  const text = JSON.stringify(value);
  return text?.includes("{}") && lostPart(value) ? undefined : text;
}

/** The first collection or promise in a value, or the value itself, that JSON would write as `{}`. */
export function lostPart(value: unknown): object | undefined {
  let lost: object | undefined;
  JSON.stringify(value, (_, part: unknown) => {
    if (typeof part !== "object" || part === null || Array.isArray(part)) return part;
    if ((part instanceof Promise || Symbol.iterator in part) && JSON.stringify(part) === "{}") lost ??= part;
    return part;
  });
  return lost;
}

// Numbers are big-endian with the sign bit flipped, so that byte order is numeric order.
export const BUILT_IN_SERIALIZERS: Readonly<Record<CodecName, Serializer>> = {
  text: {
    write: (value, to) => to.text(typeof value === "string" ? value : refuse("text", value, "a string")),
    read: decodeUtf8,
    hash: hashBytes,
    writableSize: textSize,
  },
  bytes: {
    write: (value, to) => to.append(value instanceof Uint8Array ? value : refuse("bytes", value, "bytes")),
    read: (bytes, start, end) => Buffer.from(bytes.subarray(start, end)),
    hash: hashBytes,
    writableSize: (length) => length + 4,
  },
  int: {
    write(value, to) {
      if (typeof value !== "number" || (value | 0) !== value) refuse("int", value, "a 32-bit integer");
      to.int32(value ^ SIGN);
    },
    read: (bytes, start) => int32At(bytes, start) ^ SIGN,
    hash: (bytes, start) => int32At(bytes, start) ^ SIGN,
    writableSize: () => 4,
  },
  long: {
    write(value, to) {
      if (typeof value !== "number" || !Number.isSafeInteger(value)) refuse("long", value, "a safe integer");
      to.int32(Math.floor(value / TWO_32) ^ SIGN);
      to.int32(value | 0);
    },
    read: (bytes, start) => (int32At(bytes, start) ^ SIGN) * TWO_32 + (int32At(bytes, start + 4) >>> 0),
    hash: (bytes, start) => int32At(bytes, start + 4),
    writableSize: () => 8,
  },
  double: {
    write(value, to) {
      if (typeof value !== "number") refuse("double", value, "a number");
      doubleBits.setFloat64(0, Number.isNaN(value) ? NaN : value);
      const negative = doubleBits.getInt32(0) >> 31;
      to.int32(doubleBits.getInt32(0) ^ (negative | SIGN));
      to.int32(doubleBits.getInt32(4) ^ negative);
    },
    read(bytes, start) {
      const negative = ~int32At(bytes, start) >> 31;
      doubleBits.setInt32(0, int32At(bytes, start) ^ (negative | SIGN));
      doubleBits.setInt32(4, int32At(bytes, start + 4) ^ negative);
      return doubleBits.getFloat64(0);
    },
    hash: (bytes, start) => int32At(bytes, start + 4) ^ (~int32At(bytes, start) >> 31),
    writableSize: () => 8,
  },
  json: {
    write(value, to) {
      if (typeof value !== "number") to.text(jsonText(value) ?? refuse("json", value, "JSON data"));
      else to.text(Number.isFinite(value) ? String(value) : refuse("json", value, "finite numbers"));
    },
    read(bytes, start, end) {
      const digit = bytes[start] - 0x30;
      return end - start === 1 ? digit : JSON.parse(decodeUtf8(bytes, start, end));
    },
    hash: hashBytes,
    writableSize: textSize,
  },
};

export function serializerOf(codec: CodecName | Codec<unknown>): Serializer {
  if (typeof codec === "string") return BUILT_IN_SERIALIZERS[codec];
  const { bytes: raw } = BUILT_IN_SERIALIZERS;
  return {
    ...raw,
    write(value, to) {
      const bytes: unknown = codec.encode(value);
      if (bytes instanceof Uint8Array) return to.append(bytes);
      throw new SplitwrightError("BAD_RECORD", `a codec's encode returned ${typeof bytes}.`, {
        cure: "Return a Uint8Array.",
      });
    },
    read: (bytes, start, end) => codec.decode(raw.read(bytes, start, end) as Buffer),
  };
}
