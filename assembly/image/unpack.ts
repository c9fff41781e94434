import { f64At, setF64, setU32, u32At } from "../memory";
import { FLAG_DIRECTORY } from "../rows";
import { copyBytes } from "../wire";
import { InodeRecord } from "./inodes";

/** How far a depth-first walk over records has come. */
@unmanaged
export class ImageWalk {
  /** The next record, as an index into `places` and `depths`. */
  next!: u32;
  /** The greatest depth that it can have: one below the last record if that was a directory, else the same. */
  open!: u32;
  links!: u32;
}

const BAD_NAME: i32 = -1;
const NOT_A_DIRECTORY: i32 = -2;
const PATH_TOO_LONG: i32 = -3;
const SLASH: u8 = 0x2f;
const DOT: u8 = 0x2e;

/** Not empty, `.` or `..`, without a slash, and not starting in the middle of a character. */
function isName(name: usize, size: usize): bool {
  const first = load<u8>(name);
  if (size == 0 || (first & 0xc0) == 0x80) return false;
  if (size <= 2 && first == DOT && load<u8>(name + size - 1) == DOT) return false;
  for (let done: usize = 0; done < size; done += 16) {
    const slashes = i8x16.bitmask(i8x16.eq(v128.load(name + done), i8x16.splat(SLASH)));
    if (slashes != 0) return done + ctz(slashes) >= size;
  }
  return true;
}

export function unpackRecords(
  walk: ImageWalk,
  records: usize,
  places: usize,
  depths: usize,
  limit: u32,
  path: usize,
  pathEnds: usize,
  pathCapacity: u32,
  prefixBytes: usize,
  prefixStart: usize,
  filePrefix: usize,
  fileNames: usize,
  fileNameStart: usize,
  fileLength: usize,
  blockSize: usize,
  fileFlags: usize,
  firstBlock: usize,
  blockEnd: usize,
  modified: usize,
  owner: usize,
): i32 {
  let files: u32 = 0;
  let blocks: u32 = 0;
  let nameBytes: u32 = 0;
  let prefixes: u32 = 0;
  let prefixDepth: u32 = 0;
  let next = walk.next;
  let open = walk.open;
  for (; next < limit; next++) {
    const record = changetype<InodeRecord>(records + u32At(places, next));
    const depth = u32At(depths, next);
    const isDirectory = (record.flags & FLAG_DIRECTORY) != 0;
    if (depth > open || (depth == 0 && !isDirectory)) return NOT_A_DIRECTORY;
    const prefixSize = u32At(pathEnds, depth);
    // Neighbours of one depth have one parent.
    if (depth != prefixDepth) {
      const start = u32At(prefixStart, prefixes);
      if (prefixSize > pathCapacity - start) break;
      inline.always(copyBytes(prefixBytes + start, path, prefixSize));
      setU32(prefixStart, ++prefixes, start + prefixSize);
      prefixDepth = depth;
    }
    open = depth + u32(isDirectory);
    if (depth == 0) continue;
    const name = record.name();
    const nameSize = u32(record.nameLength);
    if (!inline.always(isName(name, nameSize))) return BAD_NAME;
    if (record.isLink) {
      walk.links++;
      continue;
    }
    if (isDirectory) {
      if (nameSize >= pathCapacity - prefixSize) return PATH_TOO_LONG;
      store<u8>(copyBytes(path + prefixSize, name, nameSize), SLASH);
      setU32(pathEnds, depth + 1, prefixSize + nameSize + 1);
    }

    const blockCount = record.blocks;
    inline.always(copyBytes(fileNames + nameBytes, name, nameSize));
    inline.always(copyBytes(blockEnd + usize(blocks) * 8, record.blockEnds(), usize(blockCount) * 8));
    setU32(filePrefix, files, prefixes - 1);
    setF64(fileLength, files, blockCount == 0 ? 0 : f64At(record.blockEnds(), blockCount - 1));
    setF64(blockSize, files, record.blockSize);
    store<u8>(fileFlags + files, record.flags);
    setF64(modified, files, record.modified);
    setU32(owner, files++, record.owner);
    setU32(fileNameStart, files, (nameBytes += nameSize));
    setU32(firstBlock, files, (blocks += blockCount));
  }
  walk.next = next;
  walk.open = open;
  return files;
}
