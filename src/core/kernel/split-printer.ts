import { utf8 } from "../support/utf8.js";
import { Arena, type Column } from "./arena.js";
import { hasCachedReplica } from "./blocks.js";
import type { Stretch } from "./columns.js";
import { fieldCount, Printing, PrintOutcome } from "./layouts.js";
import { machine } from "./machine.js";
import { kernelOn } from "./wasm.js";

/** `lengths` is no text: it gives the length of each split as a double. `json` starts every line with a comma. */
export type PrintFormat = "lengths" | "json" | "jsonl" | "csv";

/** The records of job.split and job.splitmetainfo, all of one class, without the files' headers. */
export interface SplitRecords {
  /** As each record starts with it: a Hadoop Text. */
  readonly className: Uint8Array;
  readonly isPacked: boolean;
  readonly count: number;
  /** Where in job.split the first record stands. */
  readonly firstOffset: number;
  /** More bytes of the file that is wanted, and perhaps of the other. Undefined once it has ended. */
  more(wanted: "split" | "meta"): { readonly split?: Uint8Array; readonly meta?: Uint8Array } | undefined;
}

/** Formats one split that needs quoting, from its two records. */
export type Speller = (
  split: Uint8Array,
  meta: Uint8Array,
  task: number,
) => Iterable<{ readonly text: string }>;

export interface PrintedChunk {
  /** Valid until the next chunk. */
  readonly bytes: Uint8Array;
  /** How many splits have been printed so far. */
  readonly done: number;
}

const CHUNK_BYTES = 256 * 1024;
const MOST_CHUNK_BYTES = 2 ** 28;
const PIECE_BYTES = 32;
const FORMAT_NUMBERS: Readonly<Record<PrintFormat, number>> = { lengths: 0, json: 1, jsonl: 1, csv: 2 };

/** Prints split files as text in the kernel. Iterating a plan or stored splits is the TypeScript way to the same. */
export class SplitPrinter {
  private constructor(private readonly arena: Arena) {}

  /** Undefined where the system has no room for WebAssembly. */
  static create(): SplitPrinter | undefined {
    const arena = new Arena("wasm");
    return arena.engine === "wasm" ? new SplitPrinter(arena) : undefined;
  }

  /** Returns false, perhaps after some chunks, if the records are not what `records` says, or are damaged. */
  *print(records: SplitRecords, format: PrintFormat, spell: Speller): Generator<PrintedChunk, boolean> {
    const { arena } = this;
    const { printRecords } = kernelOn<{ printRecords(...args: number[]): number }>(arena);
    const printing = arena.column(Float64Array, fieldCount(Printing)).zero();
    const className = arena.columnOf(Uint8Array, records.className);
    const pieces = arena.columnOf(Uint8Array, jsonPieces(format, records.isPacked));
    const input = { split: arena.column(Uint8Array), meta: arena.column(Uint8Array) };
    const out = arena.column(Uint8Array, CHUNK_BYTES);
    const state = printing.array;
    state[Printing.taskCount] = records.count;
    state[Printing.offset] = records.firstOffset;

    function* flush(): Generator<PrintedChunk> {
      if (state[Printing.out] > 0)
        yield { bytes: out.array.subarray(0, state[Printing.out]), done: state[Printing.task] };
      state[Printing.out] = 0;
    }
    /** Doubles what is unread, so that a huge record is not parsed again for every chunk of it. */
    const refill = (wanted: "split" | "meta"): boolean => {
      const before = dropFront(input[wanted], state[Printing[wanted]]);
      state[Printing[wanted]] = 0;
      for (let next; input[wanted].length <= 2 * before && (next = records.more(wanted));) {
        for (const file of ["split", "meta"] as const) {
          if (next[file] === undefined) continue;
          dropFront(input[file], state[Printing[file]]);
          state[Printing[file]] = 0;
          input[file].append(next[file]);
        }
      }
      return input[wanted].length > before;
    };
    const take = (file: "split" | "meta", size: number): Uint8Array =>
      input[file].array.subarray(state[Printing[file]], (state[Printing[file]] += size));

    try {
      for (;;) {
        state[Printing.splitEnd] = input.split.length;
        state[Printing.metaEnd] = input.meta.length;
        state[Printing.outEnd] = out.length;
        const outcome = printRecords(
          printing.address,
          FORMAT_NUMBERS[format],
          Number(records.isPacked),
          className.address,
          className.length,
          pieces.address,
          input.split.address,
          input.meta.address,
          out.address,
        );
        if (outcome === PrintOutcome.done) break;
        if (outcome === PrintOutcome.irregular) return false;
        if (outcome === PrintOutcome.needsSplit || outcome === PrintOutcome.needsMeta) {
          if (!refill(outcome === PrintOutcome.needsSplit ? "split" : "meta")) return false;
        } else if (outcome === PrintOutcome.needsRoom && state[Printing.out] > 0) yield* flush();
        else if (outcome === PrintOutcome.needsRoom && state[Printing.outBytes] <= MOST_CHUNK_BYTES) {
          out.resize(state[Printing.outBytes]);
        } else {
          const split = take("split", state[Printing.splitBytes]);
          const spelt = spell(split, take("meta", state[Printing.metaBytes]), state[Printing.task]);
          for (const chunk of spelt) {
            const text = utf8(chunk.text);
            if (text.length > out.length - state[Printing.out]) yield* flush();
            if (text.length > out.length) out.resize(text.length);
            machine.copy(out.array, state[Printing.out], text);
            state[Printing.out] += text.length;
          }
          state[Printing.offset] += split.length;
          state[Printing.task]++;
        }
      }
      yield* flush();
      return (["split", "meta"] as const).every(
        (file) => state[Printing[file]] === input[file].length && !refill(file),
      );
    } finally {
      for (const column of [printing, className, pieces, input.split, input.meta, out]) column.release();
    }
  }
}

/** Split files do not say which hosts hold a block in memory, so such a plan cannot be printed from them. */
export function hasCachedReplicas(stretches: readonly Stretch[]): boolean {
  return stretches.some(({ columns }) => hasCachedReplica(columns));
}

/** Returns the new length. */
function dropFront(column: Column<Uint8Array>, bytes: number): number {
  if (bytes > 0) column.array.copyWithin(0, bytes, column.length);
  return (column.length -= bytes);
}

/** In the order that assembly/print-splits.ts numbers them. */
function jsonPieces(format: PrintFormat, isPacked: boolean): Uint8Array {
  const [before, after] = format === "json" ? [",\n", ""] : ["", "\n"];
  const texts = [
    before + (isPacked ? '{"length":' : ""),
    (isPacked ? "]}" : '],"cachedHosts":[]}') + after,
    '{"path":"',
    '","start":',
    ',"length":',
    ',"hosts":[',
    '],"parts":[',
  ];
  const pieces = new Uint8Array(texts.length * PIECE_BYTES);
  texts.forEach((text, piece) => {
    pieces.set(utf8(text), piece * PIECE_BYTES);
    pieces[(piece + 1) * PIECE_BYTES - 1] = text.length;
  });
  return pieces;
}
