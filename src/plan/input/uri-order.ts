// Hadoop sorts what a glob matches by the paths' URIs, as Java compares strings. This gives that order from bytes.
import { asUri } from "../../core/fs/path.js";
import { textOf } from "../../core/support/utf8.js";

/** Shows `use` where the text of an entry lies. */
export type TextOf = (entry: number, use: (bytes: Uint8Array, start: number, end: number) => number) => void;

const SLASH = 0x2f;
const FEW = 24;
/** By byte: 1 for ASCII that a URI leaves as it is. */
const IS_PLAIN = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte < 0x80 && asUri(String.fromCharCode(byte)).length === 1),
);

/** Byte strings that compare as the URIs do. */
class Keys {
  bytes = new Uint8Array(1024);
  starts = new Uint32Array(4);
  count = 0;
  endsInSlash = false;

  readonly add = (text: Uint8Array, start: number, end: number): number => {
    let at = this.starts[this.count];
    // A byte becomes at most three.
    if (at + 3 * (end - start) + 1 > this.bytes.length) {
      const grown = new Uint8Array(2 * at + 3 * (end - start) + 1);
      grown.set(this.bytes);
      this.bytes = grown;
    }
    const { bytes } = this;
    while (start < end && IS_PLAIN[text[start]] === 1) bytes[at++] = text[start++];
    const rest = start < end ? asUri(textOf(text, start, end)) : "";
    for (let index = 0; index < rest.length; index++) {
      const unit = rest.charCodeAt(index);
      if (unit >= 0x80) {
        bytes[at++] = 0x80 | (unit >> 14);
        bytes[at++] = (unit >> 7) & 0x7f;
      }
      bytes[at++] = unit & 0x7f;
    }
    if (this.endsInSlash) bytes[at++] = SLASH;
    return (this.starts[++this.count] = at);
  };

  /** One more than the key's byte there, or 0 past its end. */
  digit(key: number, depth: number): number {
    const at = this.starts[key] + depth;
    return at < this.starts[key + 1] ? this.bytes[at] + 1 : 0;
  }

  isBefore(key: number, other: number, depth: number): boolean {
    for (; ; depth++) {
      const digit = this.digit(key, depth);
      const difference = digit - this.digit(other, depth);
      if (difference !== 0 || digit === 0) return difference < 0;
    }
  }
}

/** Sorts entries, and keeps its buffers from one directory to the next. */
export class UriOrder {
  private readonly keys = new Keys();

  constructor(private readonly textOf: TextOf) {}

  /** Sorts the entries from `from` on, equal ones in their old order. With `endsInSlash`, each text is followed by one. */
  sort(entries: number[], from: number, endsInSlash: boolean): void {
    const { keys } = this;
    const count = entries.length - from;
    keys.endsInSlash = endsInSlash;
    if (count < 2 || this.isSorted(entries, from)) return;
    if (keys.starts.length <= count) keys.starts = new Uint32Array(count + 1);
    keys.count = 0;
    for (let at = from; at < entries.length; at++) this.textOf(entries[at], keys.add);
    const order = sortedKeys(keys);
    for (let at = 0; at < count; at++) order[at] = entries[from + order[at]];
    for (let at = 0; at < count; at++) entries[from + at] = order[at];
  }

  /** Stores list in this order or nearly, and then no more than two keys are ever held. */
  private isSorted(entries: number[], from: number): boolean {
    const { keys } = this;
    for (let at = from + 1; at < entries.length; at++) {
      keys.count = 0;
      this.textOf(entries[at - 1], keys.add);
      this.textOf(entries[at], keys.add);
      if (keys.isBefore(1, 0, 0)) return false;
    }
    return true;
  }
}

/** A stable radix sort, from the first byte on. */
function sortedKeys(keys: Keys): Int32Array {
  const order = new Int32Array(keys.count);
  for (let key = 0; key < order.length; key++) order[key] = key;
  const [moved, digits, ends] = [new Int32Array(keys.count), new Uint8Array(keys.count), new Int32Array(256)];
  const ranges = [0, keys.count, 0];
  while (ranges.length > 0) {
    const depth = ranges.pop() as number;
    const to = ranges.pop() as number;
    const from = ranges.pop() as number;
    if (to - from <= FEW) {
      for (let next = from + 1; next < to; next++) {
        const key = order[next];
        let at = next;
        for (; at > from && keys.isBefore(key, order[at - 1], depth); at--) order[at] = order[at - 1];
        order[at] = key;
      }
      continue;
    }
    let least = 255;
    let most = 0;
    for (let at = from; at < to; at++) {
      const digit = (digits[at] = keys.digit(order[at], depth));
      ends[digit]++;
      least = Math.min(least, digit);
      most = Math.max(most, digit);
    }
    for (let digit = least, start = from; digit <= most; digit++) {
      const size = ends[digit];
      if (size > 1 && digit > 0) ranges.push(start, start + size, depth + 1);
      ends[digit] = start;
      start += size;
    }
    if (least < most) {
      for (let at = from; at < to; at++) moved[ends[digits[at]]++] = order[at];
      for (let at = from; at < to; at++) order[at] = moved[at];
    }
    ends.fill(0, least, most + 1);
  }
  return order;
}
