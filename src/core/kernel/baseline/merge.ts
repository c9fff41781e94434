import type { Stretch } from "../columns.js";
import { ALL_DONE, Encoding, Queue, QUEUE_DOUBLES, OUTPUT_FULL, wordsOf } from "../layouts.js";
import { viewOf, writeVLong } from "./wire.js";

// The twin of assembly/merge.ts, which explains the steps.

const VLONG_BYTES = 9;

function vlongSize(input: DataView, at: number): number {
  const first = input.getUint8(at);
  return first < 128 ? 1 : 1 + 0x90 - first;
}

function vlongAt(input: DataView, at: number): number {
  let value = input.getUint8(at);
  if (value < 128) return value;
  const end = at + 0x90 - value;
  for (value = 0; at < end;) value = value * 256 + input.getUint8(++at);
  return value;
}

function afterText(input: DataView, at: number): number {
  return at + vlongSize(input, at) + vlongAt(input, at);
}

/** Records hold numbers, whose bytes could spell a NaN, so they move as words. */
function copyRecord(out: DataView, at: number, input: DataView, from: number, count: number): number {
  for (let done = 0; done < count; done += 8) {
    out.setInt32(at + done, input.getInt32(from + done, true), true);
    out.setInt32(at + done + 4, input.getInt32(from + done + 4, true), true);
  }
  return at + count;
}

function readHead(queues: Float64Array, words: Uint32Array, queue: number, input: DataView): void {
  const record = words[2 * queue + Queue.split];
  const end = afterText(input, afterText(input, record)) + 16;
  words[2 * queue + Queue.recordSize] = end - record;
  queues[queue + Queue.length] = input.getInt32(end - 8) * 2 ** 32 + input.getUint32(end - 4);
}

/**
 * Moves records from the queues to both buffers, the longest split first. Returns the number of a queue that has run
 * dry, or OUTPUT_FULL, or ALL_DONE.
 */
export function mergeRecords(
  _: Stretch,
  state: Float64Array,
  queues: Float64Array,
  queueCount: number,
  inputBuffer: Uint8Array,
  splitBuffer: Uint8Array,
  metaBuffer: Uint8Array,
  capacity: number,
): number {
  const words = wordsOf(queues);
  const input = viewOf(inputBuffer);
  const splitOut = viewOf(splitBuffer);
  const metaOut = viewOf(metaBuffer);
  const queuesEnd = queueCount * QUEUE_DOUBLES;
  for (let queue = 0; queue < queuesEnd; queue += QUEUE_DOUBLES) {
    if (queues[queue + Queue.length] >= 0 && words[2 * queue + Queue.recordSize] === 0)
      readHead(queues, words, queue, input);
  }
  let split = state[Encoding.splitBytes] | 0;
  let meta = state[Encoding.metaBytes] | 0;
  const offset = state[Encoding.offset] - split;
  let done = 0;
  let outcome = OUTPUT_FULL;
  for (let best = 0, longest = -1; ;) {
    if (longest < 0 || queues[best + Queue.length] !== longest) {
      longest = -1;
      for (let queue = 0; queue < queuesEnd; queue += QUEUE_DOUBLES) {
        if (queues[queue + Queue.length] > longest) longest = queues[(best = queue) + Queue.length];
      }
    }
    if (longest < 0) {
      outcome = ALL_DONE;
      break;
    }
    const queue = 2 * best;
    const hosts = words[queue + Queue.meta];
    let hostsEnd = hosts + vlongSize(input, hosts);
    for (let left = vlongAt(input, hosts); left > 0; left--) hostsEnd = afterText(input, hostsEnd);
    const size = words[queue + Queue.recordSize];
    if (size > capacity - split || hostsEnd - hosts + 2 * VLONG_BYTES > capacity - meta) break;

    meta = copyRecord(metaOut, meta, input, hosts, hostsEnd - hosts);
    meta = writeVLong(metaOut, writeVLong(metaOut, meta, offset + split), longest);
    split = copyRecord(splitOut, split, input, words[queue + Queue.split], size);
    done++;
    const length = hostsEnd + vlongSize(input, hostsEnd);
    words[queue + Queue.meta] = length + vlongSize(input, length);
    if ((words[queue + Queue.split] += size) === words[queue + Queue.splitEnd]) {
      outcome = best / QUEUE_DOUBLES;
      break;
    }
    readHead(queues, words, best, input);
  }
  state[Encoding.offset] = offset + split;
  state[Encoding.done] += done;
  state[Encoding.splitBytes] = split;
  state[Encoding.metaBytes] = meta;
  return outcome;
}
