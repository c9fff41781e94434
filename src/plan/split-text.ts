import { isUtf8 } from "node:buffer";
import { hasCachedReplicas, SplitPrinter, type SplitRecords } from "../core/kernel/split-printer.js";
import { printable } from "../core/support/format.js";
import { WireReader } from "../support/data-streams.js";
import { decodeSplit, type StoredSplits } from "./read-split-files.js";
import {
  COMBINE_SPLIT_CLASS,
  FILE_SPLIT_CLASS,
  SPLIT_FILE,
  SPLIT_HEADER,
} from "../core/plan/split-format.js";
import { PackedPlan } from "../core/plan/packed-plan.js";
import { longestList } from "../core/plan/packing/lists.js";
import { MANY_PARTS, type SplitPlan, type StreamedSplit } from "../core/plan/split-plan.js";

// Splits as JSON, JSON Lines and CSV. The kernel prints them from the bytes of the split files; what those do not
// hold, and text that needs quoting, goes through objects. Both ways give the same bytes.

export type TextFormat = "json" | "jsonl" | "csv";

/** A split of a class that only its own Java code can read. */
export interface OpaqueSplit {
  readonly className: string;
  readonly length: number;
  readonly hosts: readonly string[];
}

export interface TextOptions {
  readonly format: TextFormat;
  /** What JSON has before `splits`. */
  readonly head: object;
  /** For a terminal: spells out the characters that it would obey. */
  readonly escapesControls?: boolean;
  /** False keeps WebAssembly out of it. */
  readonly usesKernel?: boolean;
}

export interface TextChunk {
  /** Valid until the next chunk. */
  readonly text: string | Uint8Array;
  /** How many splits have been printed so far. */
  readonly done: number;
}

type AnySplit = StreamedSplit | OpaqueSplit;
/** Formats consecutive splits, a little at a time, since one split's text may be too long for a string. */
type Spell = (
  splits: Iterable<AnySplit>,
  firstTask: number,
) => Iterable<TextChunk & { readonly text: string }>;

const CSV_HEADER = "task,path,start,length,hosts,cachedHosts\n";
const BATCH_ROWS = 500;
const BATCH_CHARACTERS = 64 * 1024;
/** The kernel holds a whole split at once, both as a record and as text. */
const MOST_RECORD_BYTES = 2 ** 27;
const SLICE_BYTES = 256 * 1024;

/** A plan's splits as text, in task order. */
export function planText(plan: SplitPlan, options: TextOptions): AsyncGenerator<TextChunk> {
  const isInFiles = (): boolean =>
    !plan.units && (plan.packed ? !hasHugeSplit(plan) : !hasCachedReplicas(plan.inventory.stretches()));
  const usesKernel =
    options.usesKernel !== false && !options.escapesControls && plan.count > 0 && isInFiles();
  return textOf(plan.streamed(), usesKernel ? () => recordsOfPlan(plan) : undefined, options);
}

function hasHugeSplit(plan: SplitPlan): boolean {
  if (plan instanceof PackedPlan && longestList(plan.groups.members) <= MANY_PARTS) return false;
  for (const cursor = plan.cursor(); cursor.next();) {
    if (cursor.partCount <= MANY_PARTS) continue;
    for (let part = 0, bytes = 0; part < cursor.partCount; part++) {
      if ((bytes += plan.inventory.pathSize(cursor.partFile(part))) > MOST_RECORD_BYTES) return true;
    }
  }
  return false;
}

/** Split files that have been checked from end to end. */
export class CheckedSplits {
  readonly classes = new Set<string>();
  private isRegular = false;

  /** Throws if the files are damaged. `visit` gets the length of each split; `restart` says to forget those so far. */
  constructor(
    private readonly stored: StoredSplits,
    visit: (length: number) => void,
    restart: () => void,
  ) {
    const records = recordsOfFiles(stored);
    const printer = records && SplitPrinter.create();
    if (records && printer) {
      const chunks = printer.print(records, "lengths", () => []);
      let next = chunks.next();
      for (; !next.done; next = chunks.next()) {
        const { buffer, byteOffset, length } = next.value.bytes;
        const lengths = new Float64Array(buffer, byteOffset, length / 8);
        for (let split = 0; split < lengths.length; split++) visit(lengths[split]);
      }
      this.isRegular = next.value;
      if (this.isRegular) {
        this.classes.add(new WireReader(records.className, SPLIT_FILE).text());
        return;
      }
      restart();
    }
    // Other classes are read, and damage is put into words, only here.
    for (const { length, className } of stored) {
      visit(length);
      this.classes.add(className);
    }
  }

  async *text(options: TextOptions): AsyncGenerator<TextChunk> {
    const { stored } = this;
    function* splits(): Iterable<AnySplit> {
      for (const { split, className, length, hosts } of stored) yield split ?? { className, length, hosts };
    }
    const usesKernel = this.isRegular && options.usesKernel !== false && !options.escapesControls;
    for await (const chunk of textOf(
      splits(),
      usesKernel ? () => recordsOfFiles(stored) : undefined,
      options,
    )) {
      const { text, done } = chunk;
      // The kernel copies names as they are, and another program may have written any bytes.
      yield typeof text === "string" || isUtf8(text) ? chunk : { text: Buffer.from(text).toString(), done };
    }
  }
}

async function* textOf(
  splits: Iterable<AnySplit>,
  openRecords: (() => SplitRecords | undefined) | undefined,
  options: TextOptions,
): AsyncGenerator<TextChunk> {
  const { format, head } = options;
  const spell = await spellerOf(options);
  if (format === "csv") yield { text: CSV_HEADER, done: 0 };
  if (format === "json") {
    const text = JSON.stringify(head);
    yield { text: `${(options.escapesControls ? printable(text) : text).slice(0, -1)},"splits":[`, done: 0 };
  }
  const printer = openRecords && SplitPrinter.create();
  const records = printer && openRecords();
  let done = 0;
  // In JSON, each split starts with a comma.
  let dropsComma = format === "json";
  for (const chunk of printer && records ? fromRecords(printer, records, format, spell) : spell(splits, 0)) {
    const { text } = chunk;
    yield dropsComma
      ? { ...chunk, text: typeof text === "string" ? text.slice(1) : text.subarray(1) }
      : chunk;
    dropsComma = false;
    done = chunk.done;
  }
  if (format === "json") yield { text: "\n]}\n", done };
}

function* fromRecords(
  printer: SplitPrinter,
  records: SplitRecords,
  format: TextFormat,
  spell: Spell,
): Iterable<TextChunk> {
  const chunks = printer.print(records, format, (split, meta, task) =>
    spell([decodeSplit(split, meta)], task),
  );
  try {
    let next = chunks.next();
    for (; !next.done; next = chunks.next()) yield { text: next.value.bytes, done: next.value.done };
    if (!next.value) throw new RangeError("the kernel refused split records that were known to be whole");
  } finally {
    chunks.return(false);
  }
}

async function spellerOf({ format, escapesControls }: TextOptions): Promise<Spell> {
  const safe = escapesControls ? printable : (text: string): string => text;
  if (format === "csv") return csvSpeller(safe);
  const [before, after] = format === "json" ? [",\n", ""] : ["", "\n"];
  return function* (splits, done) {
    let text = "";
    const take = (): { text: string; done: number } => {
      const chunk = { text, done };
      text = "";
      return chunk;
    };
    for (const split of splits) {
      if (!("parts" in split) || (Array.isArray(split.parts) && split.parts.length <= MANY_PARTS)) {
        text += before + safe(JSON.stringify(split)) + after;
      } else {
        const frame = safe(JSON.stringify({ ...split, parts: [] }));
        const inside = frame.lastIndexOf("]");
        let lead = before + frame.slice(0, inside);
        for (const part of split.parts) {
          text += lead + safe(JSON.stringify(part));
          lead = ",";
          if (text.length >= BATCH_CHARACTERS) yield take();
        }
        text += frame.slice(inside) + after;
      }
      done++;
      if (text.length >= BATCH_CHARACTERS) yield take();
    }
    if (text !== "") yield take();
  };
}

async function csvSpeller(safe: (text: string) => string): Promise<Spell> {
  const { stringify } = await import("csv-stringify/sync");
  return function* (splits, done) {
    const rows: unknown[][] = [];
    // A cell that a spreadsheet would take for a formula gets a quote in front.
    const take = (): string => stringify(rows.splice(0), { escape_formulas: true });
    for (const split of splits) {
      const hosts = safe(split.hosts.join(" "));
      const cached = "cachedHosts" in split ? safe(split.cachedHosts.join(" ")) : "";
      const parts =
        "parts" in split ? split.parts : ["path" in split ? split : { ...split, path: "", start: "" }];
      for (const { path, start, length } of parts) {
        if (rows.length === BATCH_ROWS) yield { text: take(), done };
        rows.push([done, safe(path), start, length, hosts, cached]);
      }
      done++;
    }
    if (rows.length > 0) yield { text: take(), done };
  };
}

function recordsOfPlan(plan: SplitPlan): SplitRecords | undefined {
  const chunks = plan.records()[Symbol.iterator]();
  // The first chunk holds the files' headers.
  chunks.next();
  let next = chunks.next();
  let isTaken = false;
  return describe(next.value.split, plan.count, () => {
    if (isTaken) next = chunks.next();
    isTaken = true;
    return next.done ? undefined : next.value;
  });
}

function recordsOfFiles({ count, records }: StoredSplits): SplitRecords | undefined {
  const rest = { ...records };
  return describe(rest.split, count, (wanted) => {
    const slice = rest[wanted].subarray(0, SLICE_BYTES);
    rest[wanted] = rest[wanted].subarray(SLICE_BYTES);
    return slice.length > 0 ? { [wanted]: slice } : undefined;
  });
}

/** Undefined unless `first`, the start of the first record, names a class that the kernel knows. */
function describe(first: Uint8Array, count: number, more: SplitRecords["more"]): SplitRecords | undefined {
  const className = Buffer.from(first.subarray(0, first[0] + 1));
  const name = className.toString("latin1", 1);
  const isPacked = Object.values(COMBINE_SPLIT_CLASS).includes(name);
  if (!isPacked && !Object.values(FILE_SPLIT_CLASS).includes(name)) return undefined;
  return { className, isPacked, count, firstOffset: SPLIT_HEADER.length, more };
}
