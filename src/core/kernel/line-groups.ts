import { Arena, type Column } from "./arena.js";
import type { Ranges } from "./cut.js";
import { machine } from "./machine.js";
import type { Workspace } from "./workspace.js";

const WINDOW_BYTES = 64 * 1024;

/** Finds where groups of lines start. Several files may be under way at once. */
export class LineGrouper {
  private readonly window: Column<Uint8Array>;
  private readonly lines: Column<Uint32Array>;
  private readonly starts: Column<Uint32Array>;

  constructor(
    private readonly space: Workspace,
    private readonly linesPerGroup: number,
  ) {
    this.window = space.bytes(WINDOW_BYTES + 1);
    this.lines = space.words(1);
    this.starts = space.words(WINDOW_BYTES);
  }

  /** The offsets at which a file's groups start, after the first. */
  async *groupStarts(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Float64Array> {
    const { space, window, lines, starts, linesPerGroup } = this;
    let offset = 0;
    let lastByte = 0;
    let openLines = 0;
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length; at += WINDOW_BYTES) {
        const bytes = chunk.subarray(at, at + WINDOW_BYTES);
        window.array[0] = lastByte;
        machine.copy(window.array, 1, bytes);
        lines.array[0] = openLines;
        const found = space.kernel.findGroupStarts(window, bytes.length, linesPerGroup, lines, starts);
        const offsets = new Float64Array(starts.array.subarray(0, found));
        for (let group = 0; group < found; group++) offsets[group] += offset;
        openLines = lines.array[0];
        lastByte = bytes[bytes.length - 1];
        offset += bytes.length;
        if (found > 0) yield offsets;
      }
    }
  }
}

/** Collects a split for each group of lines. */
export class LineGroups {
  private readonly arena = new Arena("ts");
  private readonly files = this.arena.column(Uint32Array);
  private readonly starts = this.arena.column(Float64Array);
  private readonly lengths = this.arena.column(Float64Array);

  /** A reader skips its first line and reads through its end, so, as in Hadoop, every boundary moves back by a byte. */
  add(file: number, groupEnds: readonly Float64Array[]): void {
    let start = 0;
    for (const ends of groupEnds) {
      for (const end of ends) {
        this.files.push(file);
        this.starts.push(start);
        this.lengths.push(end - 1 - start);
        start = end - 1;
      }
    }
  }

  ranges(): Ranges {
    return { files: this.files.view(), starts: this.starts.view(), lengths: this.lengths.view() };
  }
}
