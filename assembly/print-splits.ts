// Turns the records of job.split and job.splitmetainfo into lines of JSON or CSV. The files may be anyone's, so
// every read is checked. A split with text that needs quoting is left to TypeScript and its libraries.

/** Where the printing stands; src/core/kernel/split-printer.ts fills it in. Places are offsets into the buffers. */
@unmanaged
export class Printing {
  task!: f64;
  taskCount!: f64;
  /** Where in job.split the next record must stand. */
  offset!: f64;
  split!: f64;
  splitEnd!: f64;
  meta!: f64;
  metaEnd!: f64;
  out!: f64;
  outEnd!: f64;
  /** After NEEDS_ROOM or NEEDS_QUOTING: the sizes of the split in hand. */
  splitBytes!: f64;
  metaBytes!: f64;
  outBytes!: f64;
}

const LENGTHS = 0;
const CSV = 2;

// Why printing stopped.
const DONE = 0;
const NEEDS_SPLIT = 1;
const NEEDS_META = 2;
const NEEDS_ROOM = 3;
const NEEDS_QUOTING = 4;
const IRREGULAR = 5;

// The pieces of JSON, which the caller spells. Each has 32 bytes, the last of which is its length.
const BEFORE_SPLIT = 0;
const AFTER_SPLIT = 1;
const PATH = 2;
const START = 3;
const LENGTH = 4;
const HOSTS = 5;
const PARTS = 6;

const FIRST_INEXACT: u64 = 1 << 53;
const QUOTE: u8 = 0x22;
const COMMA: u8 = 0x2c;
/** Room for the numbers and punctuation of one part, or of one split. */
const FRAME_BYTES: u64 = 128;

/** Bits of 1 for the bytes of copied text that JSON or CSV would have to quote. */
let odd: i32 = 0;

function put(out: usize, pieces: usize, piece: usize): usize {
  v128.store(out, v128.load(pieces + piece * 32));
  v128.store(out, v128.load(pieces + piece * 32, 16), 16);
  return out + load<u8>(pieces + piece * 32, 31);
}

function putByte(out: usize, byte: u8): usize {
  store<u8>(out, byte);
  return out + 1;
}

/** The eight digits of a number below 10^8, one a byte and the highest first, by halving in parallel. */
function digitsOf(value: u64): u64 {
  const fours = (value / 10000) | ((value % 10000) << 32);
  const hundreds = ((fours * 10486) >> 20) & 0x0000007f0000007f;
  const twos = hundreds | ((fours - hundreds * 100) << 16);
  const tens = ((twos * 103) >> 10) & 0x000f000f000f000f;
  return tens | ((twos - tens * 10) << 8);
}

/** For numbers below 10^16. */
function putNumber(out: usize, value: u64): usize {
  const isLong = value >= 100000000;
  const head = inline.always(digitsOf(isLong ? value / 100000000 : value));
  const zeroBits = ctz(head | (1 << 56)) & 56;
  store<u64>(out, (head | 0x3030303030303030) >> zeroBits);
  out += 8 - usize(zeroBits >> 3);
  if (!isLong) return out;
  store<u64>(out, inline.always(digitsOf(value % 100000000)) | 0x3030303030303030);
  return out + 8;
}

function int64At(at: usize): u64 {
  const lanes = v128.load64_zero(at);
  return i64x2.extract_lane(i8x16.shuffle(lanes, lanes, 7, 6, 5, 4, 3, 2, 1, 0, 8, 8, 8, 8, 8, 8, 8, 8), 0);
}

function vlongSize(at: usize): usize {
  const first = u32(load<u8>(at));
  return first - 0x88 < 8 ? 0x91 - first : 1;
}

/** A negative number comes back as FIRST_INEXACT. */
function vlongAt(at: usize): u64 {
  const first = u32(load<u8>(at));
  if (first < 128) return first;
  return first - 0x88 < 8 ? inline.always(int64At(at + 1)) >> (8 * (first - 0x88)) : FIRST_INEXACT;
}

/** Where the Text at `at` ends; past `end` if it is not all there. */
function pastText(at: usize, end: usize): usize {
  if (at >= end) return end + 1;
  const size = inline.always(vlongAt(at));
  return size < u64(end - at) ? at + inline.always(vlongSize(at)) + usize(size) : end + 1;
}

/** Copies the Text at `at`, and notes in `odd` whether it needs quoting. */
function putText(out: usize, at: usize, isCsv: bool): usize {
  const size = usize(inline.always(vlongAt(at)));
  const text = at + inline.always(vlongSize(at));
  const special = i8x16.splat(isCsv ? COMMA : 0x5c);
  for (let done: usize = 0; done < size; done += 16) {
    const bytes = v128.load(text + done);
    v128.store(out + done, bytes);
    const marks = v128.or(
      v128.or(i8x16.eq(bytes, i8x16.splat(QUOTE)), i8x16.eq(bytes, special)),
      i8x16.lt_u(bytes, i8x16.splat(0x20)),
    );
    odd |= i8x16.bitmask(marks) & ((1 << min<i32>(16, i32(size - done))) - 1);
  }
  // A spreadsheet takes a cell for a formula by its first character, which is never one of these.
  const first = u32(load<u8>(text));
  if (isCsv && size > 0 && first - 0x2e >= 12 && (first | 0x20) - 0x61 >= 26) odd = 1;
  return out + size;
}

function putHosts(out: usize, at: usize, end: usize, isCsv: bool): usize {
  const start = out;
  while (at < end) {
    if (!isCsv) out = putByte(out, QUOTE);
    out = inline.always(putText(out, at, isCsv));
    if (!isCsv) out = putByte(out, QUOTE);
    out = putByte(out, isCsv ? 0x20 : COMMA);
    at = inline.always(pastText(at, end));
  }
  return out > start ? out - 1 : out;
}

function isSame(left: usize, right: usize, size: usize): bool {
  for (let done: usize = 0; done < size; done += 16) {
    const differing = i8x16.bitmask(i8x16.ne(v128.load(left + done), v128.load(right + done)));
    if (differing != 0) return done + ctz(differing) >= size;
  }
  return true;
}

/**
 * Prints splits until something is needed. Each must be of the class `className`, a Text. The format LENGTHS
 * writes each split's length as an f64, which checks the files at little cost.
 */
export function printRecords(
  printing: Printing,
  format: i32,
  isPacked: bool,
  className: usize,
  classBytes: usize,
  pieces: usize,
  splits: usize,
  metas: usize,
  output: usize,
): i32 {
  const isCsv = format == CSV;
  const splitEnd = splits + usize(printing.splitEnd);
  const metaEnd = metas + usize(printing.metaEnd);
  const outEnd = output + usize(printing.outEnd);
  const taskCount = i64(printing.taskCount);
  let split = splits + usize(printing.split);
  let meta = metas + usize(printing.meta);
  let out = output + usize(printing.out);
  let task = i64(printing.task);
  const splitToFile = i64(printing.offset) - i64(split);
  let outcome = DONE;

  for (; task < taskCount; task++) {
    outcome = NEEDS_META;
    const hosts = meta + inline.always(vlongSize(meta));
    let hostsEnd = hosts;
    for (let left = inline.always(vlongAt(meta)); left > 0 && hostsEnd <= metaEnd; left--) {
      hostsEnd = inline.always(pastText(hostsEnd, metaEnd));
    }
    if (hostsEnd >= metaEnd) break;
    const lengthField = hostsEnd + inline.always(vlongSize(hostsEnd));
    const nextMeta = lengthField + inline.always(vlongSize(lengthField));
    if (nextMeta > metaEnd) break;
    const length = inline.always(vlongAt(lengthField));

    // A FileSplit is a path, a start and a length. A CombineFileSplit is its length and three counted lists.
    outcome = NEEDS_SPLIT;
    const body = split + classBytes;
    if (body + 12 > splitEnd) break;
    const parts = isPacked ? bswap<u32>(load<u32>(body, 8)) : 1;
    if (u64(parts) * 16 > u64(splitEnd - body)) break;
    const paths = isPacked ? body + 16 + parts * 8 : body;
    let pathsEnd = paths;
    for (let left = parts; left > 0; left--) pathsEnd = inline.always(pastText(pathsEnd, splitEnd));
    const starts = isPacked ? pathsEnd + 4 : pathsEnd;
    const lengths = isPacked ? body + 12 : starts + 8;
    const nextSplit = isPacked ? starts + parts * 8 : starts + 16;
    if (nextSplit > splitEnd) break;

    outcome = IRREGULAR;
    if (!inline.always(isSame(split, className, classBytes))) break;
    if (inline.always(vlongAt(hostsEnd)) != u64(splitToFile + i64(split))) break;
    if (length >= FIRST_INEXACT || length != inline.always(int64At(isPacked ? body : lengths))) break;
    if (isPacked && (load<u32>(paths - 4) != load<u32>(body, 8) || load<u32>(pathsEnd) != load<u32>(body, 8)))
      break;
    let sizeBits: u64 = 0;
    for (let part: u32 = 0; part < parts; part++) {
      sizeBits |= inline.always(int64At(starts + part * 8)) | inline.always(int64At(lengths + part * 8));
    }
    if (sizeBits >= FIRST_INEXACT) break;

    const hostBytes = 3 * u64(hostsEnd - hosts);
    const needed =
      u64(nextSplit - split) + (FRAME_BYTES + (isCsv ? hostBytes : 0)) * parts + FRAME_BYTES + hostBytes;
    let at = out;
    odd = 0;
    outcome = NEEDS_ROOM;
    if (format == LENGTHS) {
      if (outEnd - out < 8) break;
      store<f64>(at, f64(i64(length)));
      at += 8;
    } else if (needed <= u64(outEnd - out)) {
      if (!isCsv) at = inline.always(put(at, pieces, BEFORE_SPLIT));
      if (!isCsv && isPacked) {
        at = inline.always(put(putNumber(at, length), pieces, HOSTS));
        at = inline.always(put(putHosts(at, hosts, hostsEnd, false), pieces, PARTS));
      }
      for (
        let part: u32 = 0, path = paths;
        part < parts;
        part++, path = inline.always(pastText(path, splitEnd))
      ) {
        const start = inline.always(int64At(starts + part * 8));
        const bytes = inline.always(int64At(lengths + part * 8));
        if (isCsv) {
          at = putByte(inline.always(putNumber(at, task)), COMMA);
          at = putByte(inline.always(putText(at, path, true)), COMMA);
          at = putByte(inline.always(putNumber(at, start)), COMMA);
          at = putByte(inline.always(putNumber(at, bytes)), COMMA);
          at = putByte(putByte(inline.always(putHosts(at, hosts, hostsEnd, true)), COMMA), 0x0a);
          continue;
        }
        if (part > 0) at = putByte(at, COMMA);
        at = inline.always(putText(inline.always(put(at, pieces, PATH)), path, false));
        at = inline.always(putNumber(inline.always(put(at, pieces, START)), start));
        at = inline.always(putNumber(inline.always(put(at, pieces, LENGTH)), bytes));
        if (isPacked) at = putByte(at, 0x7d);
        else at = inline.always(putHosts(inline.always(put(at, pieces, HOSTS)), hosts, hostsEnd, false));
      }
      if (!isCsv) at = inline.always(put(at, pieces, AFTER_SPLIT));
      if (odd != 0) outcome = NEEDS_QUOTING;
    } else odd = 1;
    if (odd != 0) {
      printing.splitBytes = nextSplit - split;
      printing.metaBytes = nextMeta - meta;
      printing.outBytes = f64(needed);
      break;
    }
    outcome = DONE;
    out = at;
    split = nextSplit;
    meta = nextMeta;
  }
  printing.task = f64(task);
  printing.offset = f64(splitToFile + i64(split));
  printing.split = split - splits;
  printing.meta = meta - metas;
  printing.out = out - output;
  return outcome;
}
