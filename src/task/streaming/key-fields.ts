import { SplitwrightError } from "../../core/support/errors.js";
import { hashBytes, type ByteBuilder } from "../../support/bytes.js";
import { findSeparator } from "./protocols.js";

/** One `-k` option. Fields and characters count from 1; 0 stands for the end. */
export interface KeySpec {
  readonly field: number;
  readonly character: number;
  readonly endField: number;
  readonly endCharacter: number;
  readonly numeric: boolean;
  readonly reverse: boolean;
}

const KEY_SPEC = /^([1-9]\d*)(?:\.([1-9]\d*))?[nr]*(?:,(\d+)(?:\.(\d+))?[nr]*)?$/;
const MISSING = -1;

const isFlag = (word: string): boolean => ["-n", "-r", "-nr"].includes(word);
const isKey = (word: string): boolean => /^-k./s.test(word);
const wordsOf = (options: string): string[] => options.match(/-k\s+\S+|\S+/g) ?? [];

/** The words that Hadoop passes over in silence, such as -K1,2 and -rn. */
export function skippedKeyOptions(options: string): string[] {
  return wordsOf(options).filter((word) => !isFlag(word) && !isKey(word));
}

/** The options of KeyFieldBasedComparator and KeyFieldBasedPartitioner. `setting` is what an error blames. */
export function parseKeySpecs(options: string, setting: string): KeySpec[] {
  const words = wordsOf(options);
  const globalFlags = words.filter(isFlag).join("");
  const keys = words.filter(isKey);
  return (keys.length === 0 && words.length > 0 ? ["-k1"] : keys).map((word) => {
    const match = KEY_SPEC.exec(word.slice(2).trim());
    if (match === null) {
      throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${setting}.`, {
        cure: "Write -n, -r, -nr or -kF[.C][nr][,F[.C][nr]], such as -k2,2nr.",
      });
    }
    const [, field, character = 1, endField = 0, endCharacter = 0] = match;
    const flags = /[nr]/.test(word) ? word : globalFlags;
    return {
      field: Number(field),
      character: Number(character),
      endField: Number(endField),
      endCharacter: Number(endCharacter),
      numeric: flags.includes("n"),
      reverse: flags.includes("r"),
    };
  });
}

/** Finds the parts of a key that `-k` options select. */
export class KeyFields {
  /** Offsets within the key, by field. */
  private readonly starts: number[] = [];
  private readonly ends: number[] = [];
  private fields = 0;

  constructor(
    private readonly specs: readonly KeySpec[],
    private readonly separator: Buffer,
  ) {}

  /** What KeyFieldBasedPartitioner hashes to. It works on the key as a Java string. */
  hash(key: Buffer, start: number, end: number): number {
    let bits = 0;
    for (let at = start; at < end; at++) bits |= key[at];
    if (bits > 0x7f) {
      const text = key.toString("utf8", start, end);
      if (this.specs.length === 0) return stringHash(text);
      key = Buffer.from(text);
      [start, end] = [0, key.length];
    }
    if (this.specs.length === 0) return hashBytes(key, start, end, 0);
    this.locate(key, start, end);
    let hash = 0;
    for (const spec of this.specs) {
      const from = this.startOf(spec, end - start);
      if (from !== MISSING) hash = hashBytes(key, start + from, start + this.endOf(spec, end - start), hash);
    }
    return hash;
  }

  /** Appends bytes whose plain order is KeyFieldBasedComparator's, so that one sort serves for every order. */
  writeSortKey(key: Buffer, start: number, end: number, to: ByteBuilder): void {
    this.locate(key, start, end);
    for (const spec of this.specs) {
      const mark = to.length;
      const from = this.startOf(spec, end - start);
      to.byte(from === MISSING ? 0 : 1);
      if (from !== MISSING) {
        const write = spec.numeric ? writeNumber : writeText;
        write(key, start + from, start + this.endOf(spec, end - start), to);
      }
      if (spec.reverse) invert(to, mark);
    }
  }

  /** Hadoop steps one byte past a separator, however long, which moves later fields. Partitions depend on it. */
  private locate(key: Buffer, start: number, end: number): void {
    this.fields = 0;
    for (let position = 0, found = 0; found >= 0; start = found + 1) {
      found = findSeparator(key, start, end, this.separator);
      this.starts[this.fields] = position;
      position += (found < 0 ? end : found) - start;
      this.ends[this.fields++] = position;
      position += this.separator.length;
    }
  }

  private startOf({ field, character }: KeySpec, length: number): number {
    const offset = field > this.fields ? length : this.starts[field - 1] + character - 1;
    return offset < length ? offset : MISSING;
  }

  private endOf({ endField, endCharacter }: KeySpec, length: number): number {
    if (endField === 0 || endField > this.fields) return length;
    return Math.min(
      endCharacter === 0 ? this.ends[endField - 1] : this.starts[endField - 1] + endCharacter,
      length,
    );
  }
}

function stringHash(text: string): number {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 31) + text.charCodeAt(index)) | 0;
  return hash;
}

/** Ends in two zeros, which sort before any more text. */
function writeText(key: Buffer, start: number, end: number, to: ByteBuilder): void {
  for (let at = start; at < end; at++) {
    to.byte(key[at]);
    if (key[at] === 0) to.byte(1);
  }
  to.byte(0);
  to.byte(0);
}

/** The sign, how many whole digits, all significant digits, then the character that ended the number. */
export function writeNumber(key: Buffer, start: number, end: number, to: ByteBuilder): void {
  const negative = start < end && key[start] === 0x2d;
  let whole = negative ? start + 1 : start;
  while (whole < end && key[whole] === 0x30) whole++;
  const point = skipDigits(key, whole, end);
  const hasPoint = point < end && key[point] === 0x2e;
  let last = hasPoint ? skipDigits(key, point + 1, end) : point;
  while (last > point && key[last - 1] <= 0x30) last--;
  const belowZero = negative && last > whole;
  to.byte(belowZero ? 0 : 1);
  const mark = to.length;
  to.int32(point - whole);
  to.append(key, whole, last);
  to.byte(0);
  to.byte(hasPoint || point >= end ? 0 : key[point]);
  if (belowZero) invert(to, mark);
}

function skipDigits(key: Buffer, at: number, end: number): number {
  while (at < end && key[at] >= 0x30 && key[at] <= 0x39) at++;
  return at;
}

export function invert({ bytes, length }: ByteBuilder, from: number): void {
  for (let at = from; at < length; at++) bytes[at] ^= 0xff;
}
