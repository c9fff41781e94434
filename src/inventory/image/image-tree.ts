import type { RowWriter } from "../../core/kernel/row-writer.js";
import { FileFlag } from "../../core/kernel/schema.js";
import { DirectoryTable, NONE } from "../../core/inventory/directory-table.js";

const PATH_BYTES = 2 ** 20;
const SLASH = 0x2f;

/** Follows the depth-first order of an image's rows, to give them their prefixes and to keep their directories. */
export class ImageTree {
  readonly directories: DirectoryTable;
  links = 0;
  /** How many rows have been seen. */
  private files = 0;
  /** The greatest depth that the next row can have: one below the last if that was a directory, else the same. */
  private open = 1;
  /** The path of the directory that the walk is in. For each depth: the length of its prefix, and its parent. */
  private readonly path = new Uint8Array(PATH_BYTES);
  private readonly pathEnds = new Uint32Array(2 ** 16 + 1);
  private readonly parents = new Int32Array(2 ** 16 + 1);

  /** `depths` goes by rank, and so starts with the root, which has no row. */
  constructor(private readonly depths: Uint16Array) {
    this.directories = new DirectoryTable(depths.length - 1);
    this.path[0] = SLASH;
    this.pathEnds[1] = 1;
    if (depths.length > 1) this.parents[1] = this.directories.add(NONE, this.path, 0, 0);
  }

  /** Takes the segment's rows from `row` on. */
  addRows(writer: RowWriter, row: number): "notADirectory" | "pathTooLong" | undefined {
    const { depths, path, pathEnds, parents, directories } = this;
    const { columns } = writer;
    const flags = columns.fileFlags.array;
    const filePrefix = columns.filePrefix.array;
    const names = columns.fileNames.array;
    const nameStart = columns.fileNameStart.array;
    const limit = columns.fileLength.length;
    const firstFile = this.files - row;
    this.files = firstFile + limit;
    while (row < limit) {
      const depth = depths[firstFile + row + 1];
      if (depth > this.open) return "notADirectory";
      const prefix = writer.setPrefix(path, 0, pathEnds[depth]);
      const from = row;
      for (
        ;
        row < limit && depths[firstFile + row + 1] === depth && !(flags[row] & FileFlag.directory);
        row++
      ) {
        filePrefix[row] = prefix;
        if (flags[row] & FileFlag.link) this.links++;
      }
      if (row > from) {
        directories.entries.add(parents[depth], firstFile + from, firstFile + row);
        this.open = depth;
        continue;
      }
      let end = pathEnds[depth];
      if (nameStart[row + 1] - nameStart[row] >= PATH_BYTES - end) return "pathTooLong";
      for (let at = nameStart[row]; at < nameStart[row + 1]; at++) path[end++] = names[at];
      path[end] = SLASH;
      pathEnds[(this.open = depth + 1)] = end + 1;
      parents[depth + 1] = directories.add(parents[depth], path, pathEnds[depth], end);
      filePrefix[row++] = prefix;
    }
    return undefined;
  }
}
