// Typed bytes, the binary protocol of Hadoop Streaming: each value is a type code and then its bytes.

import { int32At } from "../support/bytes.js";
import { SplitwrightError } from "../core/support/errors.js";
import { javaDouble, javaFloat } from "../core/support/java-text.js";

export const TypeCode = {
  bytes: 0,
  byte: 1,
  boolean: 2,
  int: 3,
  long: 4,
  float: 5,
  double: 6,
  string: 7,
  vector: 8,
  list: 9,
  map: 10,
  /** The first of the codes that applications may use for bytes of their own. */
  writable: 50,
  endOfList: 255,
} as const;

const LAST_APPLICATION_CODE = 200;
/** By type code, how many bytes follow, for the types of one size. */
const WIDTHS: readonly (number | undefined)[] = [undefined, 1, 1, 4, 8, 4, 8];

/** Where the value at `at` ends, or -1 if it goes on past `end`. `name` is what an error blames. */
export function typedValueEnd(bytes: Buffer, at: number, end: number, name: string): number {
  // For each container that is open, how many values it still lacks. A list ends with a marker instead.
  const outer: number[] = [];
  for (let lacking = 1; ;) {
    if (at > end || (at === end && lacking > 0)) return -1;
    if (lacking === 0) {
      if (outer.length === 0) return at;
      lacking = outer.pop()!;
      continue;
    }
    const code = bytes[at++];
    if (code === TypeCode.endOfList && lacking === Infinity) lacking = 0;
    else if (code === TypeCode.list) {
      outer.push(lacking - 1);
      lacking = Infinity;
    } else if (WIDTHS[code] !== undefined) {
      at += WIDTHS[code];
      lacking--;
    } else {
      if (code > TypeCode.map && (code < TypeCode.writable || code > LAST_APPLICATION_CODE))
        throw notTypedBytes(name, `${code} is no type code`);
      if ((at += 4) > end) return -1;
      const count = int32At(bytes, at - 4);
      if (count < 0) throw notTypedBytes(name, `a length is negative (${count})`);
      lacking--;
      if (code === TypeCode.vector || code === TypeCode.map) {
        outer.push(lacking);
        lacking = code === TypeCode.map ? 2 * count : count;
      } else at += count;
    }
  }
}

function notTypedBytes(name: string, cause: string): SplitwrightError {
  return new SplitwrightError("BAD_RECORD", `${name} is not typed bytes: ${cause}.`, {
    cure: "Have it written as typed bytes, or choose the protocol that it is in with -io.",
  });
}

/** A value as Java shows it, and what a map sorts it by when it is a key. */
interface Shown {
  readonly text: string;
  readonly order: string | number | bigint;
}

/** What `TypedBytesWritable.toString` gives. */
export function typedValueText(bytes: Buffer, start: number, end: number): string {
  const name = "a TypedBytesWritable";
  if (typedValueEnd(bytes, start, end, name) < 0) throw notTypedBytes(name, "it is cut short");
  let at = start;
  const next = (): Shown => {
    const code = bytes[at++];
    const width = WIDTHS[code];
    if (width !== undefined) return scalar(code, bytes.subarray(at, (at += width)));
    const items: Shown[] = [];
    if (code === TypeCode.list) {
      while (bytes[at] !== TypeCode.endOfList) items.push(next());
      at++;
      return sequence(items);
    }
    const count = int32At(bytes, (at += 4) - 4);
    if (code === TypeCode.vector) return sequence(Array.from({ length: count }, next));
    if (code === TypeCode.map) return sortedMap(Array.from({ length: count }, () => [next(), next()]));
    return plain(bytes.toString(code === TypeCode.string ? "utf8" : "hex", at, (at += count)));
  };
  return next().text;
}

function plain(text: string): Shown {
  return { text, order: text };
}

function scalar(code: number, bytes: Buffer): Shown {
  if (code === TypeCode.boolean) return plain(String(bytes[0] !== 0));
  if (code === TypeCode.float) return { text: javaFloat(bytes.readFloatBE()), order: bytes.readFloatBE() };
  if (code === TypeCode.double)
    return { text: javaDouble(bytes.readDoubleBE()), order: bytes.readDoubleBE() };
  const order = code === TypeCode.long ? bytes.readBigInt64BE() : bytes.readIntBE(0, bytes.length);
  return { text: String(order), order };
}

function sequence(items: readonly Shown[]): Shown {
  return plain(`[${items.map(({ text }) => text).join(", ")}]`);
}

/** Of entries with one key, the last stays. */
function sortedMap(entries: readonly (readonly [Shown, Shown])[]): Shown {
  const distinct = [...new Map(entries.map((entry) => [entry[0].text, entry])).values()];
  distinct.sort(([a], [b]) => (a.order < b.order ? -1 : 1));
  return plain(`{${distinct.map(([key, value]) => `${key.text}=${value.text}`).join(", ")}}`);
}
