import { blockCount, blockList, blockListStart, blockSize, fileFlags, fileLength } from "../columns";
import { fileNames, fileNameStart, FLAG_DIRECTORY, modified, owner } from "../columns";
import { setF64, setU32, u32At } from "../memory";
import { copyBytes } from "../wire";
import { InodeRecord, NO_RANK } from "./inodes";

const MISSING = 1;
const REPEATED = 2;
const BAD_NAME = 3;
const NOT_A_DIRECTORY = 4;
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
  records: usize,
  length: usize,
  firstRank: u32,
  count: u32,
  places: usize,
  row: u32,
  nameAt: u32,
  nameLimit: u32,
  listAt: u32,
): i32 {
  memory.fill(places, 0xff, usize(count) * 4);
  let placed: u32 = 0;
  for (let at = records; at < records + length; placed++) {
    const record = changetype<InodeRecord>(at);
    setU32(places, record.rank - firstRank, u32(at - records));
    at = record.name() + record.nameLength;
  }
  for (let index: u32 = 0; index < count; index++) if (u32At(places, index) == NO_RANK) return MISSING;
  if (placed > count) return REPEATED;

  for (let index: u32 = 0; index < count; index++) {
    const record = changetype<InodeRecord>(records + u32At(places, index));
    const name = record.name();
    const nameSize = u32(record.nameLength);
    if (record.rank == 0) {
      if (nameSize > 0) return BAD_NAME;
      if (record.flags != FLAG_DIRECTORY) return NOT_A_DIRECTORY;
      continue;
    }
    if (!inline.always(isName(name, nameSize))) return BAD_NAME;
    // Another thread may be writing the names that follow this group's.
    if (nameAt + nameSize + 32 > nameLimit) memory.copy(fileNames + nameAt, name, nameSize);
    else inline.always(copyBytes(fileNames + nameAt, name, nameSize));
    if (record.listValues > 0)
      memory.copy(blockList + usize(listAt) * 8, record.list(), usize(record.listValues) * 8);
    setF64(fileLength, row, record.length);
    setF64(blockSize, row, record.blockSize);
    store<u8>(fileFlags + row, record.flags);
    setU32(blockCount, row, record.blocks);
    setF64(modified, row, record.modified);
    setU32(owner, row++, record.owner);
    setU32(fileNameStart, row, (nameAt += nameSize));
    if (blockListStart != 0) setU32(blockListStart, row, (listAt += record.listValues));
  }
  return 0;
}
