import type { Column } from "../arena.js";
import { findGroupStarts } from "../baseline/packing/lines.js";
import {
  BLOCK,
  BLOCK_LIMIT,
  COUNT,
  FILE,
  LENGTH,
  RUN_DOUBLES,
  RUN_WORDS,
  runWords,
  START,
  type Runs,
} from "../runs.js";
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
        window.array.set(bytes, 1);
        lines.array[0] = openLines;
        const found = space.call(
          "findGroupStarts",
          findGroupStarts,
          window,
          bytes.length,
          linesPerGroup,
          lines,
          starts,
        );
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

/**
 * Adds a hostless split for each group of a file, given where the groups end. A reader skips its first line
 * and reads through its end, so, as in Hadoop, every boundary moves back by a byte.
 */
export function appendGroups(runs: Runs, file: number, groupEnds: readonly Float64Array[]): void {
  const added = groupEnds.reduce((sum, ends) => sum + ends.length, 0) * RUN_DOUBLES;
  let run = runs.length / RUN_DOUBLES;
  runs.reserve(added);
  runs.length += added;
  const doubles = runs.array;
  const words = runWords(runs);
  let start = 0;
  for (const ends of groupEnds) {
    for (let group = 0; group < ends.length; group++, run++) {
      doubles[run * RUN_DOUBLES + START] = start;
      doubles[run * RUN_DOUBLES + LENGTH] = ends[group] - 1 - start;
      words[run * RUN_WORDS + FILE] = file;
      words[run * RUN_WORDS + COUNT] = 1;
      words[run * RUN_WORDS + BLOCK] = words[run * RUN_WORDS + BLOCK_LIMIT] = 0;
      start = ends[group] - 1;
    }
  }
}
