import type { Column } from "./arena.js";
import { copyText, viewOf } from "./baseline/wire.js";
import type { Stretch } from "./columns.js";
import { Workspace } from "./workspace.js";

/** Few enough to stay in the processor's cache until they are taken. */
const BATCH_PATHS = 4096;

/** The paths of a batch that lie in one stretch. */
class StretchPaths {
  readonly space: Workspace;
  readonly rows: Column<Uint32Array>;
  readonly ends: Column<Uint32Array>;
  private readonly text: Column<Uint8Array>;
  view: DataView;
  count = 0;
  /** The next path to be taken, and where it starts. */
  next = 0;
  start = 0;

  constructor(stretch: Stretch) {
    // The kernel is given rows, so it needs no copy of the selection.
    this.space = new Workspace({ ...stretch, rows: undefined });
    this.rows = this.space.words(BATCH_PATHS);
    this.ends = this.space.words(BATCH_PATHS);
    this.text = this.space.bytes(BATCH_PATHS);
    this.view = viewOf(this.text.array);
  }

  join(): void {
    const { space, rows, count, ends, text } = this;
    while (count > 0 && space.kernel.joinPaths(rows, count, ends, text, text.length) < count)
      this.view = viewOf(text.resize(2 * text.length).array);
    this.count = this.next = this.start = 0;
  }
}

/** Hands out the paths of files that lie all over an inventory, as Hadoop Texts. The kernel fetches them in batches. */
export class PathQueue {
  private readonly byStretch: StretchPaths[];
  private readonly stretchOfPath = new Uint32Array(BATCH_PATHS);
  private files: Uint32Array = new Uint32Array(0);
  /** The next path of the batch, and how many it has. */
  private path = 0;
  private count = 0;

  constructor(private readonly stretches: readonly Stretch[]) {
    this.byStretch = stretches.map((stretch) => new StretchPaths(stretch));
  }

  /** Sets the files whose paths come next. Those before must all have been taken. */
  load(files: Uint32Array): void {
    this.files = files;
  }

  /** The bytes of the next path. */
  nextSize(): number {
    if (this.path === this.count) this.fetch();
    const { ends, next, start } = this.byStretch[this.stretchOfPath[this.path]];
    return ends.array[next] - start;
  }

  /** Copies the path that `nextSize` measured, and returns where it ends. It may scribble on the 8 bytes that follow. */
  take(out: DataView, at: number, size: number): number {
    const paths = this.byStretch[this.stretchOfPath[this.path++]];
    const { start } = paths;
    paths.next++;
    paths.start += size;
    return copyText(out, at, paths.view, start, size);
  }

  close(): void {
    for (const { space } of this.byStretch) space.close();
  }

  private fetch(): void {
    const { stretches, byStretch, stretchOfPath, files } = this;
    const count = (this.count = Math.min(BATCH_PATHS, files.length));
    this.files = files.subarray(count);
    this.path = 0;
    for (let path = 0; path < count; path++) {
      const file = files[path];
      let low = 0;
      for (let high = stretches.length - 1; low < high;) {
        const middle = (low + high + 1) >> 1;
        if (stretches[middle].first <= file) low = middle;
        else high = middle - 1;
      }
      const { first, rows } = stretches[low];
      const paths = byStretch[(stretchOfPath[path] = low)];
      paths.rows.array[paths.count++] = rows === undefined ? file - first : rows[file - first];
    }
    for (const paths of byStretch) paths.join();
  }
}
