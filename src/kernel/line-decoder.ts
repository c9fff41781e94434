import type { Column } from "./arena.js";
import { fieldCount, Progress } from "./layouts.js";
import type { RowWriter } from "./row-writer.js";
import { KernelRows } from "./rows.js";
import { baseline, kernelOn } from "./wasm.js";

export type DecoderName = "decodeFsck" | "decodeJsonLines";

export type ScanProgress = Pick<LineDecoder, "lines" | "blocksDue">;

/** A decoder at work on one segment. */
export interface SegmentScanner {
  readonly writer: RowWriter;
  learnNode(key: Uint8Array, node: number): void;
  load(wholeLines: Uint8Array): void;
  /** Returns the offset at which it stopped. */
  decode(from: number, progress: ScanProgress): number;
  release(): void;
}

/**
 * The fast path through a text listing. It appends regular lines to the columns, and stops, with nothing of that
 * line kept, at one that is odd, names a new node, or needs a column to grow or a new segment.
 */
export class LineDecoder {
  /** How many lines the last `decode` took. */
  lines = 0;
  /** For fsck, read and updated by `decode`: how many block lines of the last file are still to come. */
  blocksDue = 0;

  private readonly nodes: [key: Uint8Array, node: number][] = [];
  private text: Uint8Array = Buffer.from("\n");
  private scanner?: SegmentScanner;

  constructor(
    private readonly builder: { readonly writer: RowWriter },
    private readonly name: DecoderName,
  ) {}

  /** Says which node the listing means by `key`. */
  learnNode(key: string, node: number): void {
    this.nodes.push([Buffer.from(key), node]);
    this.scanner?.learnNode(Buffer.from(key), node);
  }

  load(wholeLines: Uint8Array): void {
    if (wholeLines.at(-1) !== 0x0a) throw new RangeError("the scans need a final line feed to stop at");
    this.text = wholeLines;
    this.scanner?.load(wholeLines);
  }

  /** Decodes the loaded text from offset `from`, and returns the offset at which it stopped. */
  decode(from: number): number {
    const { writer } = this.builder;
    if (this.scanner?.writer !== writer) {
      this.release();
      this.scanner = scannerFor(writer, this.name);
      for (const [key, node] of this.nodes) this.scanner.learnNode(key, node);
      this.scanner.load(this.text);
    }
    return this.scanner.decode(from, this);
  }

  release(): void {
    this.scanner?.release();
    this.scanner = undefined;
  }
}

function scannerFor(writer: RowWriter, name: DecoderName): SegmentScanner {
  if (writer.columns.arena.engine === "wasm") return new KernelScanner(writer, name);
  const { FsckScanner, JsonLinesScanner } = baseline();
  return name === "decodeFsck" ? new FsckScanner(writer) : new JsonLinesScanner(writer);
}

type Decode = (rows: number, progress: number, at: number, end: number) => number;

class KernelScanner implements SegmentScanner {
  private readonly rows: KernelRows;
  private readonly progress: Column<Int32Array>;
  private readonly text: Column<Uint8Array>;
  private readonly kernel: Decode;

  constructor(
    readonly writer: RowWriter,
    name: DecoderName,
  ) {
    const { arena } = writer.columns;
    this.rows = new KernelRows(writer);
    this.progress = arena.column(Int32Array, fieldCount(Progress));
    this.text = arena.column(Uint8Array);
    this.kernel = kernelOn<Record<DecoderName, Decode>>(arena)[name];
  }

  learnNode(key: Uint8Array, node: number): void {
    this.rows.nodes.add(key, node);
  }

  load(wholeLines: Uint8Array): void {
    this.text.length = 0;
    this.text.append(wholeLines);
  }

  decode(from: number, progress: ScanProgress): number {
    const { address, length } = this.text;
    const fields = this.progress.array;
    fields[Progress.blocksDue] = progress.blocksDue;
    const stop = this.rows.append((rows) =>
      this.kernel(rows, this.progress.address, address + from, address + length),
    );
    progress.lines = fields[Progress.lines];
    progress.blocksDue = fields[Progress.blocksDue];
    return (stop >>> 0) - address;
  }

  release(): void {
    this.rows.release();
    this.progress.release();
    this.text.release();
  }
}
