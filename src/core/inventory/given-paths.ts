import type { Column } from "../kernel/arena.js";
import type { RowWriter } from "../kernel/row-writer.js";
import { KernelRows } from "../kernel/rows.js";
import { kernelOn } from "../kernel/wasm.js";
import { utf8 } from "../support/utf8.js";
import { badColumn, badRow, shown, wholeNumbers, type Numbers } from "./given-columns.js";
import { normalizePath } from "./path-spelling.js";

/** Paths as Arrow keeps them: path `i` is the UTF-8 from `starts[i]` up to `starts[i + 1]`. */
export interface Utf8Paths {
  readonly bytes: Uint8Array;
  readonly starts: Numbers;
}

interface Decoder {
  decodePaths(rows: number, text: number, starts: number, from: number, to: number): number;
  isAscii(text: number, length: number): number;
}

const BATCH_PATHS = 4096;
/** Few enough for their joined text to be no large object, which V8 would map and unmap each time. */
const JOINED_PATHS = 512;
const WANTED = "a path that is not empty, in well-formed Unicode";
const encoder = new TextEncoder();
const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** The paths that a program hands over, in either form. */
export class PathColumn {
  readonly count: number;
  private readonly strings?: readonly string[];
  private readonly bytes: Uint8Array = new Uint8Array(0);
  private readonly starts: ArrayLike<number> = [];
  private scratch = new Uint8Array(0);

  constructor(given: readonly string[] | Utf8Paths) {
    if (Array.isArray(given)) {
      this.count = (this.strings = given).length;
      return;
    }
    const { bytes, starts } = (given ?? {}) as Utf8Paths;
    if (!ArrayBuffer.isView(bytes) || bytes.BYTES_PER_ELEMENT !== 1)
      throw badColumn(`paths is ${shown(given)}`, "Give an array of strings, or { bytes, starts }.");
    this.bytes = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
    this.starts = wholeNumbers("paths.starts", starts, undefined, "", 0);
    this.count = Math.max(0, this.starts.length - 1);
    for (let row = 1; row <= this.count; row++) {
      if (this.starts[row] <= this.starts[row - 1] || this.starts[row] > bytes.length) {
        throw badColumn(
          `row ${row - 1} of paths runs from byte ${this.starts[row - 1]} to ${this.starts[row]} of ${bytes.length}`,
          "Make starts rise, and end within bytes. It has one more element than there are paths.",
        );
      }
    }
  }

  /** As Hadoop would spell it. */
  tidyPath(row: number): string {
    const path = this.strings ? this.strings[row] : this.decoded(row, row + 1);
    const tidy = typeof path === "string" && !/\p{Cs}/u.test(path) && normalizePath(path);
    if (!tidy) throw badRow("paths", row, this.strings ? path : (path ?? "not UTF-8"), WANTED);
    return tidy;
  }

  /** Appends an empty file for each path from `from` on, up to `to` or until the segment is full, and says where it stopped. */
  appendTo(writer: RowWriter, from: number, to: number): number {
    const { arena } = writer.columns;
    const rows = arena.engine === "wasm" ? new KernelRows(writer) : undefined;
    const [text, starts] = [arena.column(Uint8Array), arena.column(Uint32Array, BATCH_PATHS + 1)];
    while (from < to && !writer.isFull) {
      const count = Math.min(BATCH_PATHS, to - from);
      const isLoaded = rows !== undefined && this.load(from, count, text, starts.array);
      if (isLoaded) rows.reserve(count, 0, text.length);
      // Where the kernel takes nothing time after time, ever more paths are left to TypeScript.
      for (let done = 0, stride = 1; done < count;) {
        if (isLoaded) {
          const before = done;
          const decode = (kernel: Decoder, at: number): number =>
            kernel.decodePaths(at, text.address, starts.address, before, count);
          done = rows.append(decode, writer.columns.fileLength.length + count);
          stride = done > before ? 1 : 2 * stride;
        }
        for (const end = Math.min(count, done + stride); done < end; done++) {
          const path = utf8(this.tidyPath(from + done));
          writer.setPath(path, 0, path.length);
          writer.endFile(0, 0, 0);
        }
      }
      from += count;
    }
    for (const owned of [rows, text, starts]) owned?.release();
    return from;
  }

  /** Puts the UTF-8 of some paths in `text`, and where each starts in `starts`. False if one of them may be unsound. */
  private load(from: number, count: number, text: Column<Uint8Array>, starts: Uint32Array): boolean {
    const { strings } = this;
    if (strings === undefined) {
      const first = this.starts[from];
      for (let row = 0; row <= count; row++) starts[row] = this.starts[from + row] - first;
      const bytes = this.bytes.subarray(first, first + starts[count]);
      text.resize(0).append(bytes);
      if (kernelOn<Decoder>(text.arena).isAscii(text.address, text.length)) return true;
      for (let row = 0; row < count; row++) if ((bytes[starts[row]] & 0xc0) === 0x80) return false;
      return this.decoded(from, from + count) !== undefined;
    }
    starts[0] = 0;
    for (let row = 0; row < count; row++) {
      if (typeof strings[from + row] !== "string") return false;
      starts[row + 1] = starts[row] + strings[from + row].length;
    }
    if (3 * starts[count] > this.scratch.length) this.scratch = new Uint8Array(4 * starts[count]);
    const { scratch } = this;
    // One call for all is several times quicker than one for each, and for ASCII the places are known already.
    let written = 0;
    for (let row = from; row < from + count; row += JOINED_PATHS) {
      const joined = strings.slice(row, Math.min(from + count, row + JOINED_PATHS)).join("");
      written += encoder.encodeInto(joined, scratch.subarray(written)).written;
    }
    if (written !== starts[count]) {
      for (let row = 0; row < count; row++) {
        if (/\p{Cs}/u.test(strings[from + row])) return false;
        starts[row + 1] =
          starts[row] + encoder.encodeInto(strings[from + row], scratch.subarray(starts[row])).written;
      }
    }
    text.resize(0).append(scratch.subarray(0, starts[count]));
    return true;
  }

  private decoded(from: number, to: number): string | undefined {
    try {
      return strictDecoder.decode(this.bytes.slice(this.starts[from], this.starts[to]));
    } catch {
      return undefined;
    }
  }
}
