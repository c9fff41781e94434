// Opens the snapshots of versions 1 and 2. They list the end of every block, and hold replicas in 32 bits with the
// top one for a cached block. Version 1 has one segment, and whole paths in place of prefixes and names.
import { Arena, type Column } from "../core/kernel/arena.js";
import { appendBlock, appendReplica, compactLastFile } from "../core/kernel/blocks.js";
import type { RowWriter } from "../core/kernel/row-writer.js";
import { areSizes, areStarts } from "./snapshot-checks.js";
import type { Header, StoredColumn } from "./snapshot-format.js";

const CACHED = 2 ** 31;

type Counts = Record<
  "files" | "blocks" | "replicas" | "prefixes" | "prefixBytes" | "nameBytes" | "times" | "owners",
  number
>;

export function columnsOfVersion1(header: Header): StoredColumn[] {
  const { files, pathBytes } = header;
  return [
    ...sizeColumns(files),
    ["pathStart", files + 1, 4],
    ["pathBytes", pathBytes, 1],
    ...blockColumns(header),
  ];
}

/** Its metadata has these counts for each segment. */
export function columnsOfVersion2(counts: Counts): StoredColumn[] {
  const { files } = counts;
  return [
    ...sizeColumns(files),
    ["modified", counts.times, 8],
    ["owner", counts.owners, 4],
    ["prefixStart", counts.prefixes + 1, 4],
    ["prefixBytes", counts.prefixBytes, 1],
    ["filePrefix", files, 4],
    ["fileNameStart", files + 1, 4],
    ["fileNames", counts.nameBytes, 1],
    ...blockColumns(counts),
  ];
}

function sizeColumns(files: number): StoredColumn[] {
  return [
    ["fileFlags", files, 1],
    ["fileLength", files, 8],
    ["blockSize", files, 8],
  ];
}

function blockColumns({
  files,
  blocks,
  replicas,
}: Pick<Counts, "files" | "blocks" | "replicas">): StoredColumn[] {
  return [
    ["firstBlock", files + 1, 4],
    ["blockEnd", blocks, 8],
    ["firstReplica", blocks + 1, 4],
    ["replicas", replicas, 4],
  ];
}

/** The columns that today's schema lacks, or has in another form. */
export class FormerColumns {
  private readonly arena = new Arena("ts");
  readonly pathStart: Column<Uint32Array> = this.arena.column(Uint32Array);
  readonly pathBytes: Column<Uint8Array> = this.arena.column(Uint8Array);
  readonly firstBlock: Column<Uint32Array> = this.arena.column(Uint32Array);
  readonly blockEnd: Column<Float64Array> = this.arena.column(Float64Array);
  readonly firstReplica: Column<Uint32Array> = this.arena.column(Uint32Array);
  readonly replicas: Column<Uint32Array> = this.arena.column(Uint32Array);

  /** Appends what they hold to today's columns. Returns the name of one that cannot be right, if there is one. */
  moveTo(writer: RowWriter): string | undefined {
    const files = writer.columns.fileLength.length;
    if (!areStarts(this.firstBlock, files, this.blockEnd.length)) return "firstBlock";
    if (!areSizes(this.blockEnd)) return "blockEnd";
    if (!areStarts(this.firstReplica, this.blockEnd.length, this.replicas.length)) return "firstReplica";
    if (this.pathStart.length > 0 && !this.movePaths(writer, files)) return "pathStart";
    return this.moveBlocks(writer, files) ? undefined : "replicas";
  }

  private movePaths(writer: RowWriter, files: number): boolean {
    const starts = this.pathStart.view();
    if (!areStarts(this.pathStart, files, this.pathBytes.length)) return false;
    const { filePrefix, prefixStart, fileNameStart, fileNames } = writer.columns;
    for (let row = 0; row < files; row++) {
      if (starts[row] === starts[row + 1]) return false;
      writer.setPath(this.pathBytes.array, starts[row], starts[row + 1]);
      filePrefix.push(prefixStart.length - 2);
      fileNameStart.push(fileNames.length);
    }
    return true;
  }

  private moveBlocks({ columns }: RowWriter, files: number): boolean {
    const [firstBlock, firstReplica, replicas] = [
      this.firstBlock.array,
      this.firstReplica.array,
      this.replicas.array,
    ];
    const nodes = columns.nodes.hostOf.length;
    for (let row = 0; row < files; row++) {
      columns.blockCount.push(0);
      for (let block = firstBlock[row]; block < firstBlock[row + 1]; block++) {
        appendBlock(columns, this.blockEnd.array[block]);
        for (let replica = firstReplica[block]; replica < firstReplica[block + 1]; replica++) {
          const node = replicas[replica] & ~CACHED;
          if (node >= nodes) return false;
          appendReplica(columns, node, replicas[replica] >= CACHED);
        }
      }
      compactLastFile(columns);
    }
    return true;
  }
}
