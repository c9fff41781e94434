import { closeSync, openSync, writeSync } from "node:fs";
import { codeOf, SplitwrightError, systemCause } from "../core/support/errors.js";
import { ByteBuilder } from "../support/bytes.js";

const FLUSH_BYTES = 1 << 17;

/** Writes a local file without awaiting, so that a task's `write` can be an ordinary call. */
export class BufferedFile extends ByteBuilder {
  private readonly descriptor: number;
  private flushed = 0;

  /** A path must be new; a descriptor must block. */
  constructor(private readonly target: string | number) {
    super(FLUSH_BYTES + 4096);
    this.descriptor = typeof target === "number" ? target : this.attempt(() => openSync(target, "wx"));
  }

  get position(): number {
    return this.flushed + this.length;
  }

  /** Call it after each record. */
  flushIfFull(): void {
    if (this.length >= FLUSH_BYTES) this.flush();
  }

  close(): void {
    this.flush();
    this.attempt(() => closeSync(this.descriptor));
  }

  protected flush(): void {
    this.attempt(() => {
      for (let done = 0; done < this.length;)
        done += writeSync(this.descriptor, this.bytes, done, this.length - done);
    });
    this.flushed += this.length;
    this.length = 0;
  }

  private attempt<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      const isFull = ["ENOSPC", "EDQUOT", "EFBIG"].includes(codeOf(error) ?? "");
      throw new SplitwrightError(
        isFull ? "DISK_FULL" : "IO_ERROR",
        `cannot write ${this.target}: ${systemCause(error)}.`,
        {
          cause: error,
          cure: isFull
            ? "Free some space, or move the output or mapreduce.cluster.local.dir to a larger disk."
            : undefined,
        },
      );
    }
  }
}
