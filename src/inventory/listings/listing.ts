import type { Configuration } from "../../config/configuration.js";
import type { EngineName } from "../../core/kernel/wasm.js";
import type { WarningCode } from "../../core/support/codes.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import type { Observer } from "../../core/support/observer.js";
import { InventoryBuilder } from "../../core/inventory/builder.js";
import type { Inventory } from "../../core/inventory/inventory.js";
import { ListedStores, type StoreName } from "./listed-stores.js";
import { NoiseFilter } from "./noise.js";
import { inStoreOrder } from "./store-order.js";

/** How `readInventory` reads a saved listing. */
export interface InventoryOptions extends Observer {
  /** Supplies the block size where the listing has none, and in `fs.defaultFS` the store where it names none. */
  readonly conf?: Configuration;
  /** `ts` does without WebAssembly; the result is the same. */
  readonly engine?: EngineName;
  /** @internal The input paths that will be planned. They name the store before `fs.defaultFS` does. */
  readonly inputs?: readonly StoreName[];
  /** @internal Takes sizes such as 2.9 MiB, which are enough for a survey. */
  readonly acceptsRoundedSizes?: boolean;
}

/** Shows that a line is a damaged row of some format, and no title. */
const PART_OF_ROW =
  /[-r][-w][-xsS][-r][-w][-xtT]\+?\s+[\d-]+\s+\w|\d:\d\d\s(?:\w+:)?\/|:\d\d(?=[ \d]{11}) +\d+ |\dZ\s+\w+:\/\/|\t\d+\t|\d\sbytes,\s| len=\d|"[,;]"|":|^\s*[[{]\s*(?:["{\d]|$)/;

const ROUNDED_SIZE = /^(\d+(?:[.,]\d\d?)?) ?(?:([KMGTPE])(?:iB)?|B|Bytes?)$/;

/** Some of a listing's text, made safe and short enough for a message. */
export function quoted(text: string): string {
  return `'${printable(text.length > 100 ? `${text.slice(0, 100)}…` : text)}'`;
}

/** One text listing being read: the inventory so far, and the place that errors blame. */
export class Listing {
  inventory: InventoryBuilder;
  readonly stores: ListedStores;
  /** The line in hand, counting from 1. */
  line = 0;
  endsInLineFeed = true;
  /** A title can only stand above the header. */
  isPastHeader = false;
  private readonly noise = new NoiseFilter();

  /** `scheme` stands for the kind of store that the format is of, where it is of only one. */
  constructor(
    public name: string,
    readonly options: InventoryOptions,
    scheme?: string,
  ) {
    this.inventory = new InventoryBuilder(options.engine);
    this.stores = new ListedStores(options.conf, options.inputs ?? [], scheme);
  }

  /** Appends a row of a format that shows no blocks. */
  add(path: string, length: number, blockSize: number, flags?: number): void {
    this.stores.add(this.inventory, path, length, blockSize, flags);
  }

  /** Nothing may be added afterwards. */
  finish(): Promise<Inventory> {
    return inStoreOrder(this.inventory.seal(), this.stores.orders, this.options.signal);
  }

  /** `problem` says what is wrong with the line in hand. */
  bad(problem: string, cure: string): SplitwrightError {
    return new SplitwrightError("BAD_INVENTORY", `${this.name}, line ${this.line}: ${problem}.`, { cure });
  }

  incomplete(
    evidence: string,
    cure: string = "Export it again, and let the command finish.",
  ): SplitwrightError {
    return new SplitwrightError(
      "INCOMPLETE_INVENTORY",
      `${this.name} is cut short or incomplete: ${evidence}.`,
      { cure },
    );
  }

  /** Keeps the first note of each code. */
  note(code: WarningCode, message: string): void {
    const { notes } = this.inventory;
    if (!notes.some((note) => note.code === code)) notes.push({ code, message });
  }

  noteLink(path: string): void {
    this.note(
      "SYMLINKS_OMITTED",
      `left out the symbolic links in ${this.name}, such as ${printable(path)}. List their targets instead.`,
    );
  }

  /** Reads a column that must hold an exact number of bytes. */
  bytes(text: string, what: string): number {
    if (!/^\d+$/.test(text)) {
      throw this.bad(
        `${what} is ${quoted(text)}, not an exact number of bytes`,
        "Export the listing again with plain sizes, without -h or --human-readable, and do not save it from a spreadsheet.",
      );
    }
    const bytes = Number(text);
    if (!Number.isSafeInteger(bytes)) throw this.pastLimit(text, what);
    return bytes;
  }

  /** Reads a size that the tool may have rounded, as in 2.9 MiB or 2.9 M. */
  size(text: string): number {
    const [, amount, unit] = (this.options.acceptsRoundedSizes && ROUNDED_SIZE.exec(text)) || [];
    if (amount === undefined) return this.bytes(text, "the size");
    this.note(
      "SIZES_ROUNDED",
      `${this.name} has rounded sizes, such as ${text}, so bytes and tasks are estimates.`,
    );
    const bytes = Math.round(
      Number(amount.replace(",", ".")) * 1024 ** (unit ? "KMGTPE".indexOf(unit) + 1 : 0),
    );
    if (!Number.isSafeInteger(bytes)) throw this.pastLimit(text, "the size");
    return bytes;
  }

  pastLimit(text: string, what: string): SplitwrightError {
    return this.bad(
      `${what} is ${quoted(text)}, past the limit of 2^53 - 1 bytes`,
      "Correct it or leave the file out.",
    );
  }

  /** Passes over a line that is not a row if it is noise, or a title above the data; refuses any other. */
  skip(line: string, format: string): void {
    if (this.isAside(line)) return;
    throw this.bad(
      `${quoted(line)} is not a line of ${format}`,
      "Remove it, or export the listing again. A name that holds a line break cannot be read from this format.",
    );
  }

  /** Whether the line in hand is noise, or a title above the data. A title is noted. */
  isAside(line: string): boolean {
    if (this.noise.isNoise(line, this.line)) return true;
    if (this.isPastHeader || this.inventory.fileCount > 0 || PART_OF_ROW.test(line)) return false;
    this.note(
      "LISTING_LINES_SKIPPED",
      `skipped text above the data of ${this.name}, from line ${this.line}: ${quoted(line)}.`,
    );
    return true;
  }
}
