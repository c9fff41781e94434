import type { Column } from "./arena.js";
import type { InventoryColumns } from "./columns.js";
import { KernelRows } from "./rows.js";
import { kernelOn } from "./wasm.js";

type DecoderName = "decodeFsck" | "decodeJsonLines";
type Decode = (rows: number, progress: number, at: number, end: number) => number;

/**
 * The kernel's fast path through a text listing. It appends regular lines to the columns, and stops, with
 * nothing of that line kept, at one that is odd, names a new node, or needs a column to grow.
 */
export class LineDecoder {
  /** How many lines the last `decode` took. */
  lines = 0;
  /** For fsck, read and updated by `decode`: how many block lines of the last file are still to come. */
  blocksDue = 0;

  private readonly rows: KernelRows;
  private readonly progress: Column<Int32Array>;
  private readonly text: Column<Uint8Array>;
  private readonly kernel: Decode;

  constructor(columns: InventoryColumns, name: DecoderName) {
    this.rows = new KernelRows(columns);
    this.progress = columns.arena.column(Int32Array, 2);
    this.text = columns.arena.column(Uint8Array);
    this.kernel = kernelOn<Record<DecoderName, Decode>>(columns.arena)[name];
  }

  /** Says which node the listing means by `key`. */
  learnNode(key: string, node: number): void {
    this.rows.nodes.add(Buffer.from(key), node);
  }

  load(wholeLines: Uint8Array): void {
    if (wholeLines.at(-1) !== 0x0a)
      throw new RangeError("the kernel's scans need a final line feed to stop at");
    this.text.length = 0;
    this.text.append(wholeLines);
  }

  /** Decodes the loaded text from offset `from`, and returns the offset at which it stopped. */
  decode(from: number): number {
    const { address, length } = this.text;
    const progress = this.progress.array;
    progress[1] = this.blocksDue;
    const stop = this.rows.append((rows) =>
      this.kernel(rows, this.progress.address, address + from, address + length),
    );
    this.lines = progress[0];
    this.blocksDue = progress[1];
    return (stop >>> 0) - address;
  }

  release(): void {
    this.rows.release();
    this.progress.release();
    this.text.release();
  }
}
