import { FileFlag } from "../../columns.js";
import type { ScanProgress } from "../../line-decoder.js";
import { CLOSE_BRACKET, COLON, COMMA, CR, FAILED, isDigit, LF, literal, SLASH } from "./text-scanner.js";
import { SPACE, TextScanner, UNKNOWN_BLOCK_SIZE } from "./text-scanner.js";

const MAX_BLOCKS = 1e9;
const BLOCKS_OK = literal(" block(s):  OK");
const DIRECTORY = literal(" <dir>");
const NEXT_FIELD = literal(", ");
const REPLICATION = literal(", replicated: replication=");
const BYTES = literal(" bytes");
const STRIPE = literal("blk_-");
const STORAGE = literal("DatanodeInfoWithStorage[");
const AFTER_INDEX = literal(". ");
const LENGTH = literal(" len=");
const LIVE_REPLICAS = literal(" Live_repl=");
const REPLICAS = literal(" repl=");
const LIST_START = literal(" [");

/** The twin of assembly/listings/fsck.ts, which shows the lines. */
export class FsckScanner extends TextScanner {
  protected readLine(at: number, progress: ScanProgress): number {
    const first = this.text[at];
    if (first === SLASH) return progress.blocksDue === 0 ? this.readEntry(at, progress) : FAILED;
    if (isDigit(first)) return progress.blocksDue > 0 ? this.readBlock(at, progress) : FAILED;
    return this.afterLineEnd(at);
  }

  private before(start: number, end: number, word: Uint8Array): number {
    return end > start + word.length && this.after(end - word.length, word) !== FAILED
      ? end - word.length
      : FAILED;
  }

  private beforeDigits(end: number): number {
    if (end === FAILED) return FAILED;
    while (isDigit(this.text[end - 1])) end--;
    return this.readDigits(end) === FAILED ? FAILED : end;
  }

  private readEntry(start: number, progress: ScanProgress): number {
    const { text, writer } = this;
    const lineFeed = this.findEither(start, LF, LF);
    const end = text[lineFeed - 1] === CR ? lineFeed - 1 : lineFeed;
    let at = this.beforeDigits(this.before(start, end, BLOCKS_OK));
    if (at === FAILED) {
      if (!this.setTidyPath(start, this.before(start, end, DIRECTORY))) return FAILED;
      writer.endFile(0, 0, FileFlag.directory);
      return lineFeed + 1;
    }
    const blocks = this.digitsValue;
    at = this.before(start, at, NEXT_FIELD);
    const replication = this.before(start, this.beforeDigits(at), REPLICATION);
    at = this.beforeDigits(this.before(start, replication === FAILED ? at : replication, BYTES));
    if (at === FAILED || text[at - 1] !== SPACE || blocks > MAX_BLOCKS) return FAILED;
    const length = this.digitsValue;
    if ((blocks === 0 && length !== 0) || !this.setTidyPath(start, at - 1)) return FAILED;
    writer.endFile(length, UNKNOWN_BLOCK_SIZE, 0);
    progress.blocksDue = blocks | 0;
    return lineFeed + 1;
  }

  private readReplica(at: number): number {
    const { text } = this;
    const stripe = this.after(at, STRIPE);
    if (stripe !== FAILED) {
      for (at = stripe; isDigit(text[at]);) at++;
      if (at === stripe || text[at++] !== COLON) return FAILED;
    }
    const storage = this.after(at, STORAGE);
    if (storage !== FAILED) at = storage;
    let end = this.findEither(at, COMMA, CLOSE_BRACKET);
    const node = this.nodes.find(this.view, at, end - at);
    if (storage !== FAILED) {
      if (text[end] !== COMMA) return FAILED;
      end = this.findEither(end, CLOSE_BRACKET, CLOSE_BRACKET);
      if (text[end++] !== CLOSE_BRACKET) return FAILED;
    }
    if (node < 0) return FAILED;
    this.writer.columns.replicas.push(node);
    return end;
  }

  private readReplicas(at: number): number {
    for (const { text } = this; ;) {
      const end = this.readReplica(at);
      if (end === FAILED) return FAILED;
      if (text[end] === CLOSE_BRACKET) return end + 1;
      if (text[end] !== COMMA || text[end + 1] !== SPACE) return FAILED;
      at = end + 2;
    }
  }

  private readBlock(at: number, progress: ScanProgress): number {
    const { text, writer } = this;
    const { fileLength, firstBlock, blockEnd } = writer.columns;
    const file = fileLength.length - 1;
    const index = blockEnd.length - firstBlock.array[file];
    at = this.after(this.readDigits(at), AFTER_INDEX);
    if (at === FAILED || this.digitsValue !== index || text[at] === SPACE) return FAILED;

    at = this.readDigits(this.after(this.findEither(at, SPACE, SPACE), LENGTH));
    const end = this.digitsValue + (index === 0 ? 0 : blockEnd.array[blockEnd.length - 1]);
    const length = fileLength.array[file];
    if (progress.blocksDue === 1 ? end !== length : end > length) return FAILED;

    const live = this.after(at, LIVE_REPLICAS);
    at = this.readDigits(live !== FAILED ? live : this.after(at, REPLICAS));
    if (at === FAILED) return FAILED;
    if (text[at] === SPACE) {
      at = this.after(text[at + 1] === SPACE ? at + 1 : at, LIST_START);
      if (at !== FAILED) at = this.readReplicas(at);
    }
    at = this.afterLineEnd(at);
    if (at === FAILED) return FAILED;
    writer.endBlock(end);
    writer.extendLastFile();
    progress.blocksDue--;
    return at;
  }
}
