import { fileNames, fileNameStart, filePrefix, prefixBytes, prefixStart, sizeAt } from "./columns";
import { setU32, u32At } from "./memory";
import { writeJoined } from "./wire";

/** The length of a path, as a vlong. */
const NUMBER_BYTES: usize = 5;
const LOOKAHEAD: u32 = 256;

/** Touches what some paths are made of, in loops so short that their cache misses overlap. `scratch` keeps the reads. */
function readAhead(rows: usize, from: u32, to: u32, scratch: usize): void {
  for (let path = from; path < to; path++) setU32(scratch, path, u32At(fileNameStart, u32At(rows, path)));
  for (let path = from; path < to; path++) {
    const name = fileNames + u32At(scratch, path);
    setU32(scratch, path, load<u8>(name) + load<u8>(name, 63) + u32At(filePrefix, u32At(rows, path)));
  }
}

export function joinPaths(rows: usize, count: u32, ends: usize, out: usize, capacity: usize): u32 {
  let at = out;
  for (let path: u32 = 0; path < count; path++) {
    if (path % LOOKAHEAD == 0) readAhead(rows, path, min(path + LOOKAHEAD, count), ends);
    const row = u32At(rows, path);
    const directory = u32At(filePrefix, row);
    const prefix = prefixBytes + u32At(prefixStart, directory);
    const prefixSize = inline.always(sizeAt(prefixStart, directory));
    const name = fileNames + u32At(fileNameStart, row);
    const nameSize = inline.always(sizeAt(fileNameStart, row));
    if (NUMBER_BYTES + prefixSize + nameSize > capacity - (at - out)) return path;
    at = inline.always(writeJoined(at, prefix, prefixSize, name, nameSize));
    setU32(ends, path, u32(at - out));
  }
  return count;
}
