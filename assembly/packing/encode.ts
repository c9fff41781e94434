import { fileNames, fileNameStart, filePrefix, hostBytes, hostStart } from "../inventory";
import { prefixBytes, prefixStart, rowOf, sizeAt } from "../inventory";
import { u32At } from "../memory";
import { copyBytes, writeInt32, writeInt64, writeJoined, writeVLong } from "../wire";
import { F64s, Pieces, U32s } from "./columns";

/** An encoding under way. */
@unmanaged
export class PackedEncoding {
  /** How many splits are done. */
  position: f64;
  /** One split can outgrow any buffer, so it goes in steps: its head, then each length, path and offset. */
  step: f64;
  /** The size of job.split so far. */
  offset: f64;
  /** What the last call wrote. */
  splitBytes: f64;
  metaBytes: f64;
}

/** More than the numbers that one step writes to either buffer. */
const NUMBER_BYTES: usize = 32;

export function encodePacked(
  state: PackedEncoding,
  pieces: Pieces,
  parts: U32s,
  firstPart: U32s,
  splitLength: F64s,
  splitPlace: U32s,
  placeStart: U32s,
  placeHosts: U32s,
  order: U32s,
  splits: u32,
  className: usize,
  classNameBytes: u32,
  maxHosts: u32,
  splitBuffer: usize,
  metaBuffer: usize,
  capacity: usize,
): void {
  const outLimit = splitBuffer + capacity - NUMBER_BYTES;
  const metaLimit = metaBuffer + capacity - NUMBER_BYTES;
  let out = splitBuffer;
  let meta = metaBuffer;
  let position = <u32>state.position;
  let step = <u32>state.step;
  for (; position < splits; position++, step = 0) {
    const split = order[position];
    const first = firstPart[split];
    const count = firstPart[split + 1] - first;
    if (step == 0) {
      const firstHost = placeStart[splitPlace[split]];
      const hosts = min(placeStart[splitPlace[split] + 1] - firstHost, maxHosts);
      let listBytes: usize = 0;
      for (let at = firstHost; at < firstHost + hosts; at++) listBytes += sizeAt(hostStart, placeHosts[at]);
      if (out + classNameBytes > outLimit || meta + listBytes > metaLimit) break;
      meta = writeVLong(meta, hosts);
      for (let at = firstHost; at < firstHost + hosts; at++) {
        meta = copyBytes(
          meta,
          hostBytes + u32At(hostStart, placeHosts[at]),
          sizeAt(hostStart, placeHosts[at]),
        );
      }
      meta = writeVLong(meta, <u64>state.offset + (out - splitBuffer));
      meta = writeVLong(meta, <u64>splitLength[split]);
      out = writeInt64(copyBytes(out, className, classNameBytes), <u64>splitLength[split]);
      step = 1;
    }
    for (; step <= count && out <= outLimit; step++) {
      if (step == 1) out = writeInt32(out, count);
      out = writeInt64(out, <u64>pieces[parts[first + step - 1]].length);
    }
    for (; step > count && step <= 2 * count; step++) {
      const row = rowOf(pieces[parts[first + step - 1 - count]].file);
      const prefix = u32At(filePrefix, row);
      const prefixSize = sizeAt(prefixStart, prefix);
      const nameSize = sizeAt(fileNameStart, row);
      if (out + prefixSize + nameSize > outLimit) break;
      if (step == count + 1) out = writeInt32(out, count);
      const name = fileNames + u32At(fileNameStart, row);
      out = writeJoined(out, prefixBytes + u32At(prefixStart, prefix), prefixSize, name, nameSize);
    }
    for (; step > 2 * count && step <= 3 * count && out <= outLimit; step++) {
      if (step == 2 * count + 1) out = writeInt32(out, count);
      out = writeInt64(out, <u64>pieces[parts[first + step - 1 - 2 * count]].start);
    }
    if (step <= 3 * count) break;
  }
  state.position = position;
  state.step = step;
  state.offset += <f64>(out - splitBuffer);
  state.splitBytes = <f64>(out - splitBuffer);
  state.metaBytes = <f64>(meta - metaBuffer);
}
