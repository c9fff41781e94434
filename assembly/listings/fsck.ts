// Decodes the regular lines of an fsck report: directories, healthy replicated files, and blocks on nodes seen
// before. src/inventory/listings/fsck.ts takes the rest and words every error.

import { blockEnd, openBlocks } from "../blocks";
import { fileLength, FLAG_DIRECTORY } from "../columns";
import { f64At } from "../memory";
import { Rows } from "../rows";
import {
  after,
  afterLineEnd,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  CR,
  digitsValue,
  FAILED,
  find,
  findEither,
  isDigit,
  lengthOf,
  LF,
  LineCounts,
  readDigits,
  SLASH,
  SPACE,
  UNKNOWN_BLOCK_SIZE,
} from "./scan";

const MAX_BLOCKS: f64 = 1e9;

// Paths are not escaped, so a file's line is read from the right. The line starts with a slash, so a
// scan to the left over digits cannot leave it.

function before(start: usize, end: usize, literal: string): usize {
  const length = usize(lengthOf(literal));
  return end > start + length && inline.always(after(end - length, literal)) != FAILED
    ? end - length
    : FAILED;
}

/** Where the digits that end at `end` begin. Their value is left in `digitsValue`. */
function beforeDigits(end: usize): usize {
  if (end == FAILED) return FAILED;
  while (isDigit(load<u8>(end - 1))) end--;
  return readDigits(end) == FAILED ? FAILED : end;
}

function addEntry(rows: Rows, path: usize, end: usize, length: f64, blockSize: f64, flags: u8): bool {
  return rows.setTidyPath(path, end - path) && rows.endFile(length, blockSize, flags);
}

/** `/d <dir>` or `/d/f 10 bytes, replicated: replication=3, 1 block(s):  OK` */
function readEntry(rows: Rows, progress: LineCounts, start: usize): usize {
  const lineFeed = find(start, LF);
  const end = load<u8>(lineFeed - 1) == CR ? lineFeed - 1 : lineFeed;
  let at = beforeDigits(inline.always(before(start, end, " block(s):  OK")));
  if (at == FAILED) {
    return addEntry(rows, start, before(start, end, " <dir>"), 0, 0, FLAG_DIRECTORY) ? lineFeed + 1 : FAILED;
  }
  const blocks = digitsValue;
  at = inline.always(before(start, at, ", "));
  const replication = inline.always(before(start, beforeDigits(at), ", replicated: replication="));
  at = beforeDigits(inline.always(before(start, replication == FAILED ? at : replication, " bytes")));
  if (at == FAILED || load<u8>(at - 1) != SPACE || blocks > MAX_BLOCKS) return FAILED;
  const length = digitsValue;
  if (blocks == 0 && length != 0) return FAILED;
  if (!addEntry(rows, start, at - 1, length, UNKNOWN_BLOCK_SIZE, 0)) return FAILED;
  progress.blocksDue = i32(blocks);
  return lineFeed + 1;
}

/** `DatanodeInfoWithStorage[10.0.0.1:9866,DS-1,DISK]` or `/rack/10.0.0.1:9866`, after `blk_-1:` if striped. */
function readReplica(rows: Rows, at: usize): usize {
  const stripe = inline.always(after(at, "blk_-"));
  if (stripe != FAILED) {
    at = stripe;
    while (isDigit(load<u8>(at))) at++;
    if (at == stripe || load<u8>(at++) != COLON) return FAILED;
  }
  const storage = inline.always(after(at, "DatanodeInfoWithStorage["));
  if (storage != FAILED) at = storage;
  let end = inline.always(findEither(at, COMMA, CLOSE_BRACKET));
  const node = rows.findNode(at, end - at);
  if (storage != FAILED) {
    if (load<u8>(end) != COMMA) return FAILED;
    end = inline.always(find(end, CLOSE_BRACKET));
    if (load<u8>(end++) != CLOSE_BRACKET) return FAILED;
  }
  return node >= 0 && rows.addReplica(node, false) ? end : FAILED;
}

function readReplicas(rows: Rows, at: usize): usize {
  while (true) {
    const end = inline.always(readReplica(rows, at));
    if (end == FAILED) return FAILED;
    if (load<u8>(end) == CLOSE_BRACKET) return end + 1;
    if (load<u8>(end) != COMMA || load<u8>(end, 1) != SPACE) return FAILED;
    at = end + 2;
  }
}

/** `0. BP-1:blk_1_1 len=10 Live_repl=3  [replica, replica, replica]` */
function readBlock(rows: Rows, progress: LineCounts, at: usize): usize {
  const file = rows.files - 1;
  const index = inline.always(openBlocks(file));
  at = inline.always(after(readDigits(at), ". "));
  if (at == FAILED || digitsValue != f64(index) || load<u8>(at) == SPACE) return FAILED;

  at = readDigits(inline.always(after(inline.always(find(at, SPACE)), " len=")));
  const end = digitsValue + (index == 0 ? 0 : blockEnd(index - 1));
  const length = f64At(fileLength, file);
  if (progress.blocksDue == 1 ? end != length : end > length) return FAILED;

  const live = inline.always(after(at, " Live_repl="));
  at = readDigits(live != FAILED ? live : after(at, " repl="));
  if (at == FAILED) return FAILED;
  if (load<u8>(at) == SPACE) {
    at = inline.always(after(load<u8>(at, 1) == SPACE ? at + 1 : at, " ["));
    if (at != FAILED) at = readReplicas(rows, at);
  }
  at = afterLineEnd(at);
  if (at == FAILED || !rows.endBlock(file, end)) return FAILED;
  rows.extendLastFile(--progress.blocksDue == 0);
  return at;
}

/** Decodes lines from `at` on, and returns the address of the first that it leaves, or `end`. */
export function decodeFsck(rowsAt: usize, progressAt: usize, at: usize, end: usize): usize {
  const rows = changetype<Rows>(rowsAt);
  const progress = changetype<LineCounts>(progressAt);
  let lines = 0;
  for (; at < end; lines++) {
    const counts = rows.counts();
    const first = load<u8>(at);
    let next = FAILED;
    if (first == SLASH) {
      if (progress.blocksDue == 0) next = readEntry(rows, progress, at);
    } else if (isDigit(first)) {
      if (progress.blocksDue > 0) next = readBlock(rows, progress, at);
    } else next = afterLineEnd(at);
    if (next == FAILED) {
      rows.restore(counts);
      break;
    }
    at = next;
  }
  progress.lines = lines;
  return at;
}
