import { utf8 } from "../support/utf8.js";
import type { Column } from "./arena.js";
import { compactLastFile } from "./blocks.js";
import { fieldCount, LineCounts } from "./layouts.js";
import type { RowWriter } from "./row-writer.js";
import { KernelRows } from "./rows.js";

export type DecoderName = "decodeFsck" | "decodeJsonLines";

type Decoders = Record<DecoderName, (rows: number, progress: number, at: number, end: number) => number>;

/** The decoder's columns in the segment that it is at. */
interface Scratch {
  readonly rows: KernelRows;
  readonly progress: Column<Int32Array>;
  readonly text: Column<Uint8Array>;
}

/** Lines of any further owner go to the parser. */
const MOST_OWNERS = 2 ** 16;

/**
 * The fast path through a text listing. It appends regular lines to the columns, and stops, with nothing of that
 * line kept, at one that is odd, names a new node or owner, or needs a column to grow or a new segment. On the `ts`
 * engine it takes no line, and so leaves them all to the format's parser.
 */
export class LineDecoder {
  /** How many lines the last `decode` took. */
  lines = 0;
  /** For fsck, read and updated by `decode`: how many block lines of the last file are still to come. */
  blocksDue = 0;

  private readonly nodes: [key: Uint8Array, node: number][] = [];
  /** By id, less one. */
  private readonly owners: Uint8Array[] = [];
  private text: Uint8Array = utf8("\n");
  private scratch?: Scratch;

  constructor(
    private readonly builder: { readonly writer: RowWriter; readonly owners: readonly string[] },
    private readonly name: DecoderName,
  ) {}

  /** Says which node the listing means by `key`. */
  learnNode(key: string, node: number): void {
    this.nodes.push([utf8(key), node]);
    this.scratch?.rows.learnNode(utf8(key), node);
  }

  load(wholeLines: Uint8Array): void {
    if (wholeLines.at(-1) !== 0x0a) throw new RangeError("the scans need a final line feed to stop at");
    this.text = wholeLines;
    this.scratch?.text.resize(0).append(wholeLines);
  }

  /** Decodes the loaded text from offset `from`, and returns the offset at which it stopped. */
  decode(from: number): number {
    const { writer, owners } = this.builder;
    this.lines = 0;
    if (writer.columns.arena.engine === "ts") return from;
    const { rows, progress, text } =
      this.scratch?.rows.writer === writer ? this.scratch : this.moveTo(writer);
    for (let id = this.owners.length + 1; id < Math.min(owners.length, MOST_OWNERS); id++) {
      this.owners.push(utf8(owners[id]));
      rows.owners.add(this.owners[id - 1], id);
    }
    if (this.blocksDue === 0) compactLastFile(writer.columns);
    progress.array[LineCounts.blocksDue] = this.blocksDue;
    const stop = rows.append((kernel: Decoders, address) =>
      kernel[this.name](address, progress.address, text.address + from, text.address + text.length),
    );
    this.lines = progress.array[LineCounts.lines];
    this.blocksDue = progress.array[LineCounts.blocksDue];
    return (stop >>> 0) - text.address;
  }

  release(): void {
    for (const owned of Object.values(this.scratch ?? {}) as { release(): void }[]) owned.release();
    this.scratch = undefined;
  }

  private moveTo(writer: RowWriter): Scratch {
    this.release();
    const { arena } = writer.columns;
    const rows = new KernelRows(writer);
    for (const [key, node] of this.nodes) rows.learnNode(key, node);
    this.owners.forEach((key, index) => rows.owners.add(key, index + 1));
    const progress = arena.column(Int32Array, fieldCount(LineCounts));
    return (this.scratch = { rows, progress, text: arena.columnOf(Uint8Array, this.text) });
  }
}
