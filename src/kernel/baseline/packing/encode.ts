import type { SelectedColumns } from "../../columns.js";
import {
  FILE,
  LENGTH,
  PackedState,
  PIECE_DOUBLES,
  PIECE_WORDS,
  pieceWords,
  START,
} from "../../packing/layout.js";
import { copyText, viewOf, writeInt64, writeVLong } from "../wire.js";

const NUMBER_BYTES = 32;

/** Writes CombineFileSplits and their meta records, until the splits end or a buffer is full. */
export function encodePacked(
  columns: SelectedColumns,
  state: Float64Array,
  pieces: Float64Array,
  parts: Uint32Array,
  firstPart: Uint32Array,
  splitLength: Float64Array,
  splitPlace: Uint32Array,
  placeStart: Uint32Array,
  placeHosts: Uint32Array,
  order: Uint32Array,
  splits: number,
  className: Uint8Array,
  classNameBytes: number,
  maxHosts: number,
  splitBuffer: Uint8Array,
  metaBuffer: Uint8Array,
  capacity: number,
): void {
  const words = pieceWords(pieces);
  const hostStart = columns.hostStart.array;
  const { rows } = columns;
  const filePrefix = columns.filePrefix.array;
  const prefixStart = columns.prefixStart.array;
  const nameStart = columns.fileNameStart.array;
  const hostNames = viewOf(columns.hostBytes.array);
  const prefixes = viewOf(columns.prefixBytes.array);
  const names = viewOf(columns.fileNames.array);
  const classView = viewOf(className);
  const outView = viewOf(splitBuffer);
  const metaView = viewOf(metaBuffer);
  const nameLength = (name: number): number => hostStart[name + 1] - hostStart[name];
  const writeCount = (at: number, count: number): number => (outView.setInt32(at, count), at + 4);
  const limit = capacity - NUMBER_BYTES;
  let out = 0;
  let meta = 0;
  let position = state[PackedState.position] | 0;
  let step = state[PackedState.step] | 0;
  for (; position < splits; position++, step = 0) {
    const split = order[position];
    const first = firstPart[split];
    const count = firstPart[split + 1] - first;
    if (step === 0) {
      const firstHost = placeStart[splitPlace[split]];
      const hosts = Math.min(placeStart[splitPlace[split] + 1] - firstHost, maxHosts);
      let hostBytes = 0;
      for (let at = firstHost; at < firstHost + hosts; at++) hostBytes += nameLength(placeHosts[at]);
      if (out + classNameBytes > limit || meta + hostBytes > limit) break;
      meta = writeVLong(metaView, meta, hosts);
      for (let at = firstHost; at < firstHost + hosts; at++) {
        const host = placeHosts[at];
        meta = copyText(metaView, meta, hostNames, hostStart[host], nameLength(host));
      }
      meta = writeVLong(metaView, meta, state[PackedState.offset] + out);
      meta = writeVLong(metaView, meta, splitLength[split]);
      out = writeInt64(outView, copyText(outView, out, classView, 0, classNameBytes), splitLength[split]);
      step = 1;
    }
    for (; step <= count && out <= limit; step++) {
      if (step === 1) out = writeCount(out, count);
      out = writeInt64(outView, out, pieces[parts[first + step - 1] * PIECE_DOUBLES + LENGTH]);
    }
    for (; step > count && step <= 2 * count; step++) {
      const file = words[parts[first + step - 1 - count] * PIECE_WORDS + FILE];
      const row = rows ? rows[file] : file;
      const prefix = prefixStart[filePrefix[row]];
      const prefixSize = prefixStart[filePrefix[row] + 1] - prefix;
      const nameSize = nameStart[row + 1] - nameStart[row];
      if (out + prefixSize + nameSize > limit) break;
      if (step === count + 1) out = writeCount(out, count);
      out = copyText(outView, writeVLong(outView, out, prefixSize + nameSize), prefixes, prefix, prefixSize);
      out = copyText(outView, out, names, nameStart[row], nameSize);
    }
    for (; step > 2 * count && step <= 3 * count && out <= limit; step++) {
      if (step === 2 * count + 1) out = writeCount(out, count);
      out = writeInt64(outView, out, pieces[parts[first + step - 1 - 2 * count] * PIECE_DOUBLES + START]);
    }
    if (step <= 3 * count) break;
  }
  state[PackedState.position] = position;
  state[PackedState.step] = step;
  state[PackedState.offset] += out;
  state[PackedState.splitBytes] = out;
  state[PackedState.metaBytes] = meta;
}
