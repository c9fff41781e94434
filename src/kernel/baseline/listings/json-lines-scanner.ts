import { CACHED } from "../../columns.js";
import { CLOSE_BRACKET, COLON, COMMA, FAILED, LF, literal, OPEN_BRACKET } from "./text-scanner.js";
import { SPACE, TextScanner, UNKNOWN_BLOCK_SIZE } from "./text-scanner.js";

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const ABSENT = -1;
const MAX_NAMES = 32;
const MAX_NAME_BYTES = 255;

const PATH = literal('"path"');
const LENGTH = literal('"length"');
const BLOCK_SIZE = literal('"blockSize"');
const BLOCKS = literal('"blocks"');
const OFFSET = literal('"offset"');
const HOSTS = literal('"hosts"');
const RACKS = literal('"racks"');
const CACHED_HOSTS = literal('"cachedHosts"');

/** Where the strings of one array start and end. */
class Names {
  /** -1 until the block has had this key. */
  count = -1;
  readonly starts = new Int32Array(MAX_NAMES);
  readonly ends = new Int32Array(MAX_NAMES);
}

/** The twin of assembly/listings/json-lines.ts. */
export class JsonLinesScanner extends TextScanner {
  private readonly hosts = new Names();
  private readonly racks = new Names();
  private readonly cachedHosts = new Names();
  /** Where a host, a line feed and a rack are joined to look up their node. */
  private readonly key = new DataView(new ArrayBuffer(2 * MAX_NAME_BYTES + 1));
  /** Where the blocks read so far end. */
  private covered = 0.5;

  protected readLine(at: number): number {
    let hasPath = false;
    let length = ABSENT;
    let blockSize = UNKNOWN_BLOCK_SIZE;
    let end = FAILED;
    let value: number;
    this.covered = ABSENT;
    for (at = this.afterMark(at, OPEN_BRACE); at !== FAILED; at = this.afterMark(end, COMMA)) {
      if (!hasPath && (value = this.valueAfter(at, PATH)) !== FAILED) {
        end = this.readString(value);
        hasPath = end !== FAILED && this.setTidyPath(value + 1, end - 1);
        if (!hasPath) return FAILED;
      } else if (length === ABSENT && (value = this.valueAfter(at, LENGTH)) !== FAILED) {
        end = this.readNumber(value);
        length = this.digitsValue;
      } else if (blockSize < 0 && (value = this.valueAfter(at, BLOCK_SIZE)) !== FAILED) {
        end = this.readNumber(value);
        blockSize = this.digitsValue;
      } else end = this.covered === ABSENT ? this.readBlocks(this.valueAfter(at, BLOCKS)) : FAILED;
    }
    end = this.afterLineEnd(this.afterMark(end, CLOSE_BRACE));
    const isCovered = this.covered === ABSENT || this.covered === length;
    if (end === FAILED || !hasPath || length === ABSENT || !isCovered) return FAILED;
    this.writer.endFile(length, blockSize, 0);
    return end;
  }

  private readBlocks(at: number): number {
    this.covered = 0;
    at = this.afterMark(at, OPEN_BRACKET);
    if (at !== FAILED && this.text[at] === CLOSE_BRACKET) return at + 1;
    let end = FAILED;
    for (; at !== FAILED; at = this.afterMark(end, COMMA)) end = this.readBlock(at);
    return this.afterMark(end, CLOSE_BRACKET);
  }

  private readBlock(at: number): number {
    const { hosts, racks, cachedHosts } = this;
    hosts.count = racks.count = cachedHosts.count = -1;
    let offset = ABSENT;
    let length = ABSENT;
    let end = FAILED;
    let value: number;
    for (at = this.afterMark(at, OPEN_BRACE); at !== FAILED; at = this.afterMark(end, COMMA)) {
      if (offset === ABSENT && (value = this.valueAfter(at, OFFSET)) !== FAILED) {
        end = this.readNumber(value);
        offset = this.digitsValue;
      } else if (length === ABSENT && (value = this.valueAfter(at, LENGTH)) !== FAILED) {
        end = this.readNumber(value);
        length = this.digitsValue;
      } else if ((value = this.valueAfter(at, HOSTS)) !== FAILED) end = this.readNames(value, hosts);
      else if ((value = this.valueAfter(at, RACKS)) !== FAILED) end = this.readNames(value, racks);
      else end = this.readNames(this.valueAfter(at, CACHED_HOSTS), cachedHosts);
    }
    end = this.afterMark(end, CLOSE_BRACE);
    if (end === FAILED || offset !== this.covered || length === ABSENT || !this.addReplicas()) return FAILED;
    this.writer.endBlock((this.covered += length));
    return end;
  }

  private addReplicas(): boolean {
    const { hosts, racks } = this;
    if (hosts.count < 0 || (racks.count > 0 && racks.count !== hosts.count)) return false;
    for (let index = 0; index < hosts.count; index++) {
      const start = hosts.starts[index];
      const length = hosts.ends[index] - start;
      const node = racks.count > 0 ? this.nodeInRack(index) : this.nodes.find(this.view, start, length);
      if (node < 0) return false;
      this.writer.columns.replicas.push(this.isCached(start, length) ? node + CACHED : node);
    }
    return true;
  }

  private nodeInRack(index: number): number {
    const { text, key, hosts, racks } = this;
    let length = 0;
    for (let at = hosts.starts[index]; at < hosts.ends[index]; at++) key.setUint8(length++, text[at]);
    key.setUint8(length++, LF);
    for (let at = racks.starts[index]; at < racks.ends[index]; at++) key.setUint8(length++, text[at]);
    return this.nodes.find(key, 0, length);
  }

  private isCached(start: number, length: number): boolean {
    const { text, cachedHosts } = this;
    for (let index = 0; index < cachedHosts.count; index++) {
      const other = cachedHosts.starts[index];
      if (cachedHosts.ends[index] - other !== length) continue;
      let same = 0;
      while (same < length && text[start + same] === text[other + same]) same++;
      if (same === length) return true;
    }
    return false;
  }

  private readNames(at: number, names: Names): number {
    at = this.afterMark(at, OPEN_BRACKET);
    if (at === FAILED || names.count >= 0) return FAILED;
    names.count = 0;
    if (this.text[at] === CLOSE_BRACKET) return at + 1;
    for (;;) {
      const end = this.readString(at);
      if (end === FAILED || end - at > MAX_NAME_BYTES || names.count === MAX_NAMES) return FAILED;
      names.starts[names.count] = at + 1;
      names.ends[names.count++] = end - 1;
      at = this.afterMark(end, COMMA);
      if (at === FAILED) return this.afterMark(end, CLOSE_BRACKET);
    }
  }

  /** The position after `mark` and the spaces around it. */
  private afterMark(at: number, mark: number): number {
    if (at === FAILED) return FAILED;
    const { text } = this;
    while (text[at] === SPACE) at++;
    if (text[at++] !== mark) return FAILED;
    while (text[at] === SPACE) at++;
    return at;
  }

  private valueAfter(at: number, quotedKey: Uint8Array): number {
    return this.afterMark(this.after(at, quotedKey), COLON);
  }

  /** The position after the closing quote of a string that is not empty. */
  private readString(at: number): number {
    const { text } = this;
    if (text[at++] !== QUOTE || text[at] === QUOTE) return FAILED;
    for (let byte = text[at]; byte !== QUOTE; byte = text[++at])
      if (byte === BACKSLASH || byte < SPACE) return FAILED;
    return at + 1;
  }

  private readNumber(at: number): number {
    const end = this.readDigits(at);
    // JSON has no leading zeros.
    return this.text[at] === 0x30 && end !== at + 1 ? FAILED : end;
  }
}
