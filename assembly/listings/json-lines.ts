// Decodes the usual lines of a JSON Lines inventory: known keys in any order, plain whole numbers, strings
// without escapes, times in UTC, and hosts and owners seen before. src/inventory/listings/json-lines.ts takes the rest.

import { modified } from "../columns";
import { Rows } from "../rows";
import {
  after,
  afterLineEnd,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  digitsValue,
  FAILED,
  findEitherOrControl,
  OPEN_BRACKET,
  LineCounts,
  readDigits,
  SPACE,
  UNKNOWN_BLOCK_SIZE,
} from "./scan";
import { readUtcTime, timeValue } from "./time";

const QUOTE: u8 = 0x22;
const BACKSLASH: u8 = 0x5c;
const OPEN_BRACE: u8 = 0x7b;
const CLOSE_BRACE: u8 = 0x7d;
const ABSENT: f64 = -1;

const MAX_NAMES = 32;
const MAX_NAME_BYTES: usize = 255;

/** The strings of one array. The addresses of each one's start and end follow `count`. */
@unmanaged
class Names {
  /** -1 until the block has had this key. */
  count!: i32;

  @inline
  start(index: i32): usize {
    return load<usize>(changetype<usize>(this) + index * 8, 4);
  }

  @inline
  length(index: i32): usize {
    return load<usize>(changetype<usize>(this) + index * 8, 8) - this.start(index);
  }

  @inline
  push(start: usize, end: usize): void {
    const entry = changetype<usize>(this) + this.count++ * 8;
    store<usize>(entry, start, 4);
    store<usize>(entry, end, 8);
  }
}

const HOSTS = memory.data(4 + MAX_NAMES * 8, 4);
const RACKS = memory.data(4 + MAX_NAMES * 8, 4);
const CACHED_HOSTS = memory.data(4 + MAX_NAMES * 8, 4);
/** Where a host, a line feed and a rack are joined to look up their node. */
const NODE_KEY = memory.data(2 * i32(MAX_NAME_BYTES) + 16);

/** Where the blocks read so far end. */
let covered: f64 = 0;

function skipSpaces(at: usize): usize {
  while (load<u8>(at) == SPACE) at++;
  return at;
}

/** The address after `mark` and the spaces around it. */
function afterMark(at: usize, mark: u8): usize {
  if (at == FAILED) return FAILED;
  at = inline.always(skipSpaces(at));
  return load<u8>(at) == mark ? inline.always(skipSpaces(at + 1)) : FAILED;
}

/** The address of the value, if `quotedKey` stands at `at`. */
function valueOf(at: usize, quotedKey: string): usize {
  return inline.always(afterMark(inline.always(after(at, quotedKey)), COLON));
}

/** The address after the closing quote of a string that is not empty. */
function readString(at: usize): usize {
  if (load<u8>(at++) != QUOTE || load<u8>(at) == QUOTE) return FAILED;
  at = inline.always(findEitherOrControl(at, QUOTE, BACKSLASH));
  return load<u8>(at) == QUOTE ? at + 1 : FAILED;
}

function readNumber(at: usize): usize {
  const end = inline.always(readDigits(at));
  // JSON has no leading zeros.
  return load<u8>(at) == 0x30 && end != at + 1 ? FAILED : end;
}

function readNames(at: usize, names: Names): usize {
  at = inline.always(afterMark(at, OPEN_BRACKET));
  if (at == FAILED || names.count >= 0) return FAILED;
  names.count = 0;
  if (load<u8>(at) == CLOSE_BRACKET) return at + 1;
  while (true) {
    const end = inline.always(readString(at));
    if (end == FAILED || end - at > MAX_NAME_BYTES || names.count == MAX_NAMES) return FAILED;
    names.push(at + 1, end - 1);
    at = inline.always(afterMark(end, COMMA));
    if (at == FAILED) return inline.always(afterMark(end, CLOSE_BRACKET));
  }
}

function includes(names: Names, at: usize, length: usize): bool {
  for (let index = 0; index < names.count; index++) {
    if (names.length(index) == length && memory.compare(names.start(index), at, length) == 0) return true;
  }
  return false;
}

function addReplicas(rows: Rows, hosts: Names, racks: Names, cachedHosts: Names): bool {
  if (hosts.count < 0 || (racks.count > 0 && racks.count != hosts.count)) return false;
  for (let index = 0; index < hosts.count; index++) {
    let key = hosts.start(index);
    let length = hosts.length(index);
    const cached = cachedHosts.count > 0 && includes(cachedHosts, key, length);
    if (racks.count > 0) {
      memory.copy(NODE_KEY, key, length);
      store<u8>(NODE_KEY + length, 0x0a);
      memory.copy(NODE_KEY + length + 1, racks.start(index), racks.length(index));
      key = NODE_KEY;
      length += 1 + racks.length(index);
    }
    const node = rows.findNode(key, length);
    if (node < 0 || !rows.addReplica(node, cached)) return false;
  }
  return true;
}

function readBlock(rows: Rows, at: usize): usize {
  const hosts = changetype<Names>(HOSTS);
  const racks = changetype<Names>(RACKS);
  const cachedHosts = changetype<Names>(CACHED_HOSTS);
  hosts.count = racks.count = cachedHosts.count = -1;
  let offset = ABSENT;
  let length = ABSENT;
  let end = FAILED;
  let value: usize;
  for (at = afterMark(at, OPEN_BRACE); at != FAILED; at = inline.always(afterMark(end, COMMA))) {
    if (offset == ABSENT && (value = inline.always(valueOf(at, '"offset"'))) != FAILED) {
      end = readNumber(value);
      offset = digitsValue;
    } else if (length == ABSENT && (value = inline.always(valueOf(at, '"length"'))) != FAILED) {
      end = readNumber(value);
      length = digitsValue;
    } else if ((value = inline.always(valueOf(at, '"hosts"'))) != FAILED) end = readNames(value, hosts);
    else if ((value = valueOf(at, '"racks"')) != FAILED) end = readNames(value, racks);
    else end = readNames(valueOf(at, '"cachedHosts"'), cachedHosts);
  }
  end = afterMark(end, CLOSE_BRACE);
  if (end == FAILED || offset != covered || length == ABSENT) return FAILED;
  covered += length;
  return addReplicas(rows, hosts, racks, cachedHosts) && rows.endBlock(rows.files, covered) ? end : FAILED;
}

function readBlocks(rows: Rows, at: usize): usize {
  covered = 0;
  at = afterMark(at, OPEN_BRACKET);
  if (at != FAILED && load<u8>(at) == CLOSE_BRACKET) return at + 1;
  let end = FAILED;
  for (; at != FAILED; at = afterMark(end, COMMA)) end = readBlock(rows, at);
  return afterMark(end, CLOSE_BRACKET);
}

/** The start of the next line, or FAILED. */
function readFile(rows: Rows, at: usize): usize {
  let hasPath = false;
  let length = ABSENT;
  let blockSize = UNKNOWN_BLOCK_SIZE;
  let time: f64 = NaN;
  let ownerId = 0;
  let end = FAILED;
  let value: usize;
  covered = ABSENT;
  for (at = afterMark(at, OPEN_BRACE); at != FAILED; at = inline.always(afterMark(end, COMMA))) {
    if (!hasPath && (value = inline.always(valueOf(at, '"path"'))) != FAILED) {
      end = readString(value);
      hasPath = end != FAILED && rows.setTidyPath(value + 1, end - value - 2);
      if (!hasPath) return FAILED;
    } else if (length == ABSENT && (value = inline.always(valueOf(at, '"length"'))) != FAILED) {
      end = readNumber(value);
      length = digitsValue;
    } else if (blockSize < 0 && (value = inline.always(valueOf(at, '"blockSize"'))) != FAILED) {
      end = readNumber(value);
      blockSize = digitsValue;
    } else if (covered == ABSENT && (value = inline.always(valueOf(at, '"blocks"'))) != FAILED) {
      end = readBlocks(rows, value);
    } else if (isNaN(time) && (value = inline.always(valueOf(at, '"modificationTime"'))) != FAILED) {
      const isText = load<u8>(value) == QUOTE;
      end = isText ? inline.always(after(readUtcTime(value + 1), '"')) : readNumber(value);
      time = isText ? timeValue : digitsValue;
      if (modified == 0) return FAILED;
    } else if (ownerId == 0 && (value = inline.always(valueOf(at, '"owner"'))) != FAILED) {
      end = readString(value);
      if (end == FAILED || (ownerId = rows.findOwner(value + 1, end - value - 2)) < 0) return FAILED;
    } else return FAILED;
  }
  end = afterLineEnd(afterMark(end, CLOSE_BRACE));
  if (end == FAILED || !hasPath || length == ABSENT || (covered != ABSENT && covered != length))
    return FAILED;
  if (!rows.endFile(length, blockSize, 0)) return FAILED;
  rows.describeLastFile(time, ownerId);
  return end;
}

/** Decodes lines from `at` on, and returns the address of the first that it leaves, or `end`. */
export function decodeJsonLines(rowsAt: usize, progressAt: usize, at: usize, end: usize): usize {
  const rows = changetype<Rows>(rowsAt);
  let lines = 0;
  for (; at < end; lines++) {
    const counts = rows.counts();
    const next = readFile(rows, at);
    if (next == FAILED) {
      rows.restore(counts);
      break;
    }
    at = next;
  }
  changetype<LineCounts>(progressAt).lines = lines;
  return at;
}
