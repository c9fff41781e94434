import { Encoding } from "./encode-runs";
import { copyBytes, writeVLong } from "./wire";

// Each segment encodes its own splits, longest first. This joins those records into one order. Segments are
// in listing order, so the earlier one wins a tie, as in Hadoop's stable sort.

/** The records that one segment has ready. Places are offsets into the buffer of all queues. */
@unmanaged
export class Queue {
  /** Of the next split; -1 once the segment has no more. */
  length!: f64;
  split!: u32;
  splitEnd!: u32;
  meta!: u32;
  /** The size of the next record of job.split; 0 while it and `length` are still to be read. */
  recordSize!: u32;
}

/** What `mergeRecords` returns when no queue has run dry. */
const OUTPUT_FULL: i32 = -1;
const ALL_DONE: i32 = -2;
const VLONG_BYTES: usize = 9;

function vlongSize(at: usize): usize {
  const first = <u32>load<u8>(at);
  return first < 128 ? 1 : 1 + 0x90 - first;
}

function vlongAt(at: usize): usize {
  let value: usize = load<u8>(at);
  if (value < 128) return value;
  const end = at + 0x90 - value;
  for (value = 0; at < end;) value = (value << 8) | load<u8>(++at);
  return value;
}

function afterText(at: usize): usize {
  const size = <usize>load<u8>(at);
  return size < 128 ? at + 1 + size : at + vlongSize(at) + vlongAt(at);
}

function readHead(queue: Queue, input: usize): void {
  const record = input + queue.split;
  const end = inline.always(afterText(inline.always(afterText(record)))) + 16;
  queue.recordSize = <u32>(end - record);
  queue.length = <f64>(<i64>bswap<u64>(load<u64>(end - 8)));
}

export function mergeRecords(
  state: Encoding,
  queues: usize,
  queueCount: u32,
  inputBuffer: usize,
  splitBuffer: usize,
  metaBuffer: usize,
  capacity: usize,
): i32 {
  const queuesEnd = queues + queueCount * offsetof<Queue>();
  for (let at = queues; at < queuesEnd; at += offsetof<Queue>()) {
    const queue = changetype<Queue>(at);
    if (queue.length >= 0 && queue.recordSize == 0) readHead(queue, inputBuffer);
  }
  let split = splitBuffer + <usize>state.splitBytes;
  let meta = metaBuffer + <usize>state.metaBytes;
  const splitToFile = <i64>state.offset - <i64>split;
  let done: u32 = 0;
  let outcome = OUTPUT_FULL;
  let best = queues;
  let longest: i64 = -1;
  while (true) {
    // A queue that goes on with the same length stays the best.
    if (longest < 0 || load<i64>(best) != longest) {
      longest = -1;
      // Doubles that are not negative compare as their bits do, and whole numbers can be chosen without a branch.
      for (let at = queues; at < queuesEnd; at += offsetof<Queue>()) {
        const length = load<i64>(at);
        best = select<usize>(at, best, length > longest);
        longest = max(length, longest);
      }
    }
    if (longest < 0) {
      outcome = ALL_DONE;
      break;
    }
    const queue = changetype<Queue>(best);
    const hosts = inputBuffer + queue.meta;
    let hostsEnd = hosts + inline.always(vlongSize(hosts));
    for (let left = inline.always(vlongAt(hosts)); left > 0; left--)
      hostsEnd = inline.always(afterText(hostsEnd));
    const size = <usize>queue.recordSize;
    if (
      size > splitBuffer + capacity - split ||
      hostsEnd - hosts + 2 * VLONG_BYTES > metaBuffer + capacity - meta
    )
      break;

    meta = inline.always(copyBytes(meta, hosts, hostsEnd - hosts));
    meta = inline.always(writeVLong(meta, splitToFile + <i64>split));
    const length = hostsEnd + inline.always(vlongSize(hostsEnd));
    const lengthSize = inline.always(vlongSize(length));
    v128.store(meta, v128.load(length));
    meta += lengthSize;
    const record = inputBuffer + queue.split;
    split = inline.always(copyBytes(split, record, size));
    done++;
    queue.meta = <u32>(length + lengthSize - inputBuffer);
    queue.split += <u32>size;
    if (queue.split == queue.splitEnd) {
      outcome = <i32>((best - queues) / offsetof<Queue>());
      break;
    }
    readHead(queue, inputBuffer);
  }
  state.offset = <f64>(splitToFile + <i64>split);
  state.done += done;
  state.splitBytes = split - splitBuffer;
  state.metaBytes = meta - metaBuffer;
  return outcome;
}
