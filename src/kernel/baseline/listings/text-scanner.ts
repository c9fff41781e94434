import type { ScanProgress, SegmentScanner } from "../../line-decoder.js";
import type { RowWriter } from "../../row-writer.js";
import { PlainInterner } from "../interner.js";

// The twin of assembly/listings/scan.ts. The text ends in a line feed, and no scan passes one.

export const LF = 0x0a;
export const CR = 0x0d;
export const SPACE = 0x20;
export const COMMA = 0x2c;
const DOT = 0x2e;
export const SLASH = 0x2f;
export const COLON = 0x3a;
export const OPEN_BRACKET = 0x5b;
export const CLOSE_BRACKET = 0x5d;
export const FAILED = -1;
export const UNKNOWN_BLOCK_SIZE = -1;
const MAX_DIGITS = 15;

export function isDigit(byte: number): boolean {
  return byte >= 0x30 && byte <= 0x39;
}

function isLowerCase(byte: number): boolean {
  return byte >= 0x61 && byte <= 0x7a;
}

export function literal(text: string): Uint8Array {
  return Uint8Array.from(text, (letter) => letter.charCodeAt(0));
}

export abstract class TextScanner implements SegmentScanner {
  protected readonly nodes = new PlainInterner();
  protected text: Uint8Array = new Uint8Array(0);
  protected view: DataView = new DataView(this.text.buffer);
  /** The value of the digits that `readDigits` last passed. */
  protected digitsValue = 0.5;

  constructor(readonly writer: RowWriter) {}

  /** The start of the next line, or FAILED. */
  protected abstract readLine(at: number, progress: ScanProgress): number;

  learnNode(key: Uint8Array, node: number): void {
    this.nodes.add(key, node);
  }

  load({ buffer, byteOffset, length }: Uint8Array): void {
    this.text = new Uint8Array(buffer, byteOffset, length);
    this.view = new DataView(buffer, byteOffset, length);
  }

  decode(at: number, progress: ScanProgress): number {
    const { writer } = this;
    const { fileLength, blockEnd, replicas, fileNames } = writer.columns;
    const mostFiles = writer.filesAllowed();
    let lines = 0;
    for (; at < this.text.length && (fileLength.length < mostFiles || progress.blocksDue > 0); lines++) {
      const files = fileLength.length;
      const blocks = blockEnd.length;
      const replicaCount = replicas.length;
      const nameBytes = fileNames.length;
      const next = this.readLine(at, progress);
      if (next === FAILED) {
        writer.restore(files, blocks, replicaCount, nameBytes);
        break;
      }
      at = next;
    }
    progress.lines = lines;
    return at;
  }

  release(): void {
    this.load(new Uint8Array(0));
  }

  /** The first `one`, `other` or line feed from `at` on. */
  protected findEither(at: number, one: number, other: number): number {
    const { text } = this;
    for (let byte = text[at]; byte !== one && byte !== other && byte !== LF;) byte = text[++at];
    return at;
  }

  protected readDigits(at: number): number {
    if (at === FAILED) return FAILED;
    const { text } = this;
    const start = at;
    let value = 0;
    for (; isDigit(text[at]); at++) value = value * 10 + (text[at] & 15);
    this.digitsValue = value;
    return at > start && at - start <= MAX_DIGITS ? at : FAILED;
  }

  /** The position after `word` if it stands at `at`. Failure carries through a chain of calls. */
  protected after(at: number, word: Uint8Array): number {
    if (at === FAILED) return FAILED;
    const { text } = this;
    for (let index = 0; index < word.length; index++) if (text[at + index] !== word[index]) return FAILED;
    return at + word.length;
  }

  protected afterLineEnd(at: number): number {
    if (at === FAILED) return FAILED;
    if (this.text[at] === CR) at++;
    return this.text[at] === LF ? at + 1 : FAILED;
  }

  /** Sets the path of the next file, if it is one that `normalizePath` would leave alone. */
  protected setTidyPath(start: number, end: number): boolean {
    const { text } = this;
    if (end <= start || text[end - 1] === SLASH) return false;
    let at = start;
    if (isLowerCase(text[at])) {
      while (isLowerCase(text[at]) || isDigit(text[at])) at++;
      if (text[at++] !== COLON) return false;
      if (text[at] === SLASH && text[at + 1] === SLASH) at++;
    }
    if (at >= end || text[at] !== SLASH) return false;
    let name = at;
    for (; at < end; at++) {
      if (text[at] !== SLASH) continue;
      name = at + 1;
      if (text[name] === SLASH) return false;
      if (text[name] === DOT && (at + 2 >= end || text[at + 2] === SLASH || text[at + 2] === DOT))
        return false;
    }
    this.writer.setPrefix(text, start, name);
    this.writer.setName(text, name, end);
    return true;
  }
}
