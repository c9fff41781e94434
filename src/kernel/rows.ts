import type { Column } from "./arena.js";
import type { InventoryColumns } from "./columns.js";
import { Interner } from "./interner.js";

const FIELDS = 19;

/** Lets a decoder in the kernel append files, blocks and replicas: the other half of assembly/rows.ts. */
export class KernelRows {
  /** From the bytes that name a node, as the decoder meets them, to that node. */
  readonly nodes: Interner;
  private readonly fields: Column<Uint32Array>;

  constructor(private readonly columns: InventoryColumns) {
    this.nodes = new Interner(columns.arena);
    this.fields = columns.arena.column(Uint32Array, FIELDS);
  }

  /** Calls `decode` with the address of a `Rows`, and keeps what it appended. It must not allocate. */
  append<T>(decode: (rows: number) => T): T {
    const { replicas, blockEnd, firstReplica, pathBytes, pathStart } = this.columns;
    const { fileLength, blockSize, firstBlock, fileFlags } = this.columns;
    const fields = this.fields.array;
    fields.set([
      fileLength.length,
      blockEnd.length,
      replicas.length,
      pathBytes.length,

      Math.min(
        pathStart.capacity - 1,
        fileLength.capacity,
        blockSize.capacity,
        firstBlock.capacity - 1,
        fileFlags.capacity,
      ),
      Math.min(blockEnd.capacity, firstReplica.capacity - 1),
      replicas.capacity,
      pathBytes.capacity,

      replicas.address,
      blockEnd.address,
      firstReplica.address,
      pathBytes.address,
      pathStart.address,
      fileLength.address,
      blockSize.address,
      firstBlock.address,
      fileFlags.address,

      this.nodes.table.address,
      this.nodes.keys.address,
    ]);
    const result = decode(this.fields.address);
    fileLength.length = blockSize.length = fileFlags.length = fields[0];
    pathStart.length = firstBlock.length = fields[0] + 1;
    blockEnd.length = fields[1];
    firstReplica.length = fields[1] + 1;
    replicas.length = fields[2];
    pathBytes.length = fields[3];
    return result;
  }

  release(): void {
    this.nodes.release();
    this.fields.release();
  }
}
