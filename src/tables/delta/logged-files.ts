import { ByteBuilder } from "../../support/bytes.js";
import { SplitwrightError } from "../../core/support/errors.js";

/** The numbers in a file's row. Its key is its path, and after that the id of its deletion vector. */
export const Cell = {
  keyStart: 0,
  pathEnd: 1,
  keyEnd: 2,
  size: 3,
  /** NaN where the log does not tell, as for `rows`. */
  modified: 4,
  rows: 5,
  vectorBytes: 6,
} as const;

type Cell = (typeof Cell)[keyof typeof Cell];

const ROW_CELLS = 8;
const MOST_KEY_BYTES = 2 ** 31;

/** The files that a log has named. They are read back in another order, so a file's numbers lie side by side. */
export class LoggedFiles {
  count = 0;
  readonly keys = new ByteBuilder();
  /** Spark's hash of the path. */
  hash = new Int32Array(0);
  /** Negative for a file that is not planned. */
  partition = new Int32Array(0);
  private cells = new Float64Array(0);

  get(file: number, cell: Cell): number {
    return this.cells[file * ROW_CELLS + cell];
  }

  set(file: number, cell: Cell, value: number): void {
    this.cells[file * ROW_CELLS + cell] = value;
  }

  /** Makes room for so many more files. */
  reserve(files: number, keyBytes: number): void {
    this.keys.reserve(Math.max(0, Math.min(keyBytes, MOST_KEY_BYTES - this.keys.length)));
    if (this.count + files <= this.hash.length) return;
    const capacity = this.count + Math.max(1024, files, this.count);
    const { hash, partition, cells } = this;
    (this.hash = new Int32Array(capacity)).set(hash);
    (this.partition = new Int32Array(capacity)).set(partition);
    (this.cells = new Float64Array(capacity * ROW_CELLS)).set(cells);
  }

  appendToKey(bytes: Uint8Array): void {
    const { keys } = this;
    if (keys.length + bytes.length > MOST_KEY_BYTES) {
      throw new SplitwrightError(
        "INPUT_TOO_LARGE",
        "the paths of this Delta table's files take more than 2 GiB.",
        {
          cure: "Plan some of its partitions, with --where.",
        },
      );
    }
    keys.reserve(bytes.length);
    keys.bytes.set(bytes, keys.length);
    keys.length += bytes.length;
  }
}
