import { decodeUtf8, sameBytes } from "../../support/bytes.js";
import type { TimeZone } from "../../core/tables/filter/times.js";
import { isInteger, parseValue, type ColumnType, type Value } from "../filter/values.js";

// Literals, since the compiler folds only those.
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const COLON = 0x3a;
const MINUS = 0x2d;
const ZERO = 0x30;
const SPACE = 0x20;
const OPEN = 0x7b;
const CLOSE = 0x7d;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const LETTER_N = 0x6e;
const LETTER_Z = 0x5a;
/** A double holds any integer of this many digits. */
const EXACT_DIGITS = 15;
const MOST_CACHED_DATES = 1 << 16;

/** A member of the JSON that is wanted: an object with wanted members, or a value with its slot. */
interface Wanted {
  readonly key: Buffer;
  readonly members: Wanted[];
  slot: number;
}

export interface StatisticSlot {
  /** Such as `minValues`, `address`, `city`. */
  readonly path: readonly string[];
  readonly type: ColumnType;
}

/**
 * The statistics of one file at a time. It picks the few wanted values out of the bytes, since JSON.parse would build
 * every column's, and round those of 64 bits.
 */
export class Statistics {
  readonly slots: StatisticSlot[] = [];
  /** By slot. Undefined where the file has none. */
  readonly values: (Value | undefined)[] = [];
  private readonly root: Wanted = { key: Buffer.alloc(0), members: [], slot: -1 };
  private readonly dates = new Map<string, Value | undefined>();
  /** All of the memory that the JSON lies in, which many files share. */
  private bytes: Buffer = Buffer.alloc(0);
  private end = 0;
  /** Whether the last string that was passed has a backslash. */
  private hasEscape = false;
  private missing = 0;

  constructor(private readonly zone: TimeZone) {}

  /** Asks for a value, and gives its slot. */
  want(path: readonly string[], type: ColumnType): number {
    let wanted = this.root;
    for (const key of path.map((name) => Buffer.from(name))) {
      const { members } = wanted;
      wanted = members.find((member) => member.key.equals(key)) ?? { key, members: [], slot: -1 };
      if (!members.includes(wanted)) members.push(wanted);
    }
    if (wanted.slot < 0) wanted.slot = this.slots.push({ path, type }) - 1;
    return wanted.slot;
  }

  clear(): void {
    for (let slot = 0; slot < this.slots.length; slot++) this.values[slot] = undefined;
  }

  /** What is not JSON counts as no statistics, as it does in Spark. */
  read(json: Uint8Array): void {
    this.clear();
    if (json.buffer !== this.bytes.buffer) this.bytes = Buffer.from(json.buffer);
    this.end = json.byteOffset + json.length;
    this.missing = this.slots.length;
    if (this.object(this.afterSpace(json.byteOffset), this.root) < 0) this.clear();
  }

  setFromText(slot: number, text: string): void {
    const { type } = this.slots[slot];
    const isCached = type.kind === "date" && this.dates.size < MOST_CACHED_DATES;
    const value = (isCached ? this.dates.get(text) : undefined) ?? parseValue(text, type, this.zone);
    if (isCached) this.dates.set(text, value);
    this.values[slot] = value;
  }

  private afterSpace(at: number): number {
    const { bytes, end } = this;
    while (at < end && bytes[at] <= SPACE) at++;
    return at;
  }

  /** Reads the object at `at`, and gives its end, or -1 if it is none. It stops once all is found. */
  private object(at: number, { members }: Wanted): number {
    const { bytes } = this;
    if (at >= this.end || bytes[at] !== OPEN) return -1;
    at = this.afterSpace(at + 1);
    if (bytes[at] === CLOSE) return at + 1;
    while (bytes[at] === QUOTE) {
      const keyEnd = this.afterString(at);
      const member = this.memberNamed(members, at, keyEnd);
      at = this.afterSpace(keyEnd);
      if (bytes[at] !== COLON) return -1;
      const start = this.afterSpace(at + 1);
      const isWantedObject = member !== undefined && member.slot < 0 && bytes[start] === OPEN;
      at = isWantedObject ? this.object(start, member) : this.afterValue(start);
      if (at < 0 || at >= this.end) return -1;
      if (member !== undefined && member.slot >= 0) this.take(member.slot, start, at);
      if (this.missing === 0) return at;
      at = this.afterSpace(at);
      if (bytes[at] !== COMMA) return bytes[at] === CLOSE ? at + 1 : -1;
      at = this.afterSpace(at + 1);
    }
    return -1;
  }

  private memberNamed(members: readonly Wanted[], start: number, end: number): Wanted | undefined {
    const { bytes } = this;
    for (const member of members) {
      const { key } = member;
      if (key.length === end - start - 2 && sameBytes(key, 0, bytes, start + 1, key.length)) return member;
    }
    if (!this.hasEscape) return undefined;
    const name = this.text(start, end);
    return members.find(({ key }) => key.toString() === name);
  }

  private afterString(at: number): number {
    const { bytes, end } = this;
    this.hasEscape = false;
    for (at++; at < end && bytes[at] !== QUOTE; at++) {
      if (bytes[at] !== BACKSLASH) continue;
      this.hasEscape = true;
      at++;
    }
    return at + 1;
  }

  private afterValue(at: number): number {
    const { bytes, end } = this;
    for (let depth = 0; at < end;) {
      const byte = bytes[at];
      if (byte === QUOTE) at = this.afterString(at);
      else if (depth === 0 && (byte === COMMA || byte === CLOSE || byte <= SPACE)) break;
      else {
        if (byte === OPEN || byte === OPEN_LIST) depth++;
        else if (byte === CLOSE || byte === CLOSE_LIST) depth--;
        at++;
      }
    }
    return at;
  }

  private take(slot: number, start: number, end: number): void {
    const { bytes } = this;
    const { type } = this.slots[slot];
    this.missing--;
    if (bytes[start] === LETTER_N) return;
    if (end - start <= EXACT_DIGITS && isInteger(type)) {
      let value = 0;
      let at = bytes[start] === MINUS ? start + 1 : start;
      for (; at < end && (bytes[at] - ZERO) >>> 0 < 10; at++) value = 10 * value + bytes[at] - ZERO;
      if (at === end && end > start)
        return void (this.values[slot] = bytes[start] === MINUS ? -value : value);
    }
    const text = this.text(start, end);
    if (text === undefined) return;
    // Writers give milliseconds in UTC, which the runtime reads many times faster than the general parser.
    const isPlainTime = type.kind === "timestamp" && text.length === 24 && bytes[end - 2] === LETTER_Z;
    const micros = isPlainTime ? Date.parse(text) * 1000 : NaN;
    if (Number.isSafeInteger(micros)) this.values[slot] = micros;
    else this.setFromText(slot, text);
  }

  private text(start: number, end: number): string | undefined {
    const { bytes } = this;
    if (bytes[start] !== QUOTE) return decodeUtf8(bytes, start, end);
    if (!this.hasEscape) return decodeUtf8(bytes, start + 1, end - 1);
    try {
      return JSON.parse(decodeUtf8(bytes, start, end)) as string;
    } catch {
      return undefined;
    }
  }
}
