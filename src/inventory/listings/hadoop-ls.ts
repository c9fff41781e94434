import { plural, printable } from "../../core/support/format.js";
import { FileFlag } from "../../core/inventory/inventory.js";
import { normalizePath } from "../../core/inventory/path-spelling.js";
import type { Source } from "../source.js";
import { settleBlocks, UNKNOWN_BLOCK_SIZE } from "./block-sizes.js";
import { parseLines, type LineParser } from "./line-parsing.js";
import { quoted, type Listing } from "./listing.js";
import { checkUnquotedNames, noteLostCharacters } from "./name-checks.js";
import { LocalTimes } from "./times.js";

// Owners and groups may be blank or hold spaces, and -e adds a column, so the size is found from the date.
const ROW =
  /^([-dl])[-rwxsStT]{9}\+? +(?:\d+|-)( .*?)?( \S+(?: [KMGTPE])?) (\d{4}-\d\d-\d\d \d\d:\d\d) (.+)$/s;
const ERASURE_CODING_POLICY = / [A-Z-]+-\d+-\d+-\d+k /;

export async function read(source: Source, listing: Listing): Promise<void> {
  const parser = new LsParser(listing);
  await parseLines(source, listing, parser);
  parser.endDirectory();
  settleBlocks(listing);
  noteLostCharacters(listing, "Hadoop");
  checkUnquotedNames(listing);
}

class LsParser implements LineParser {
  /** Of those that the last "Found 3 items" announced. Only a listing made without -R has such lines. */
  private rowsDue = 0;
  private readonly times = new LocalTimes();

  constructor(private readonly listing: Listing) {}

  parse(line: string): void {
    const match = ROW.exec(line);
    if (match === null) return this.parseOther(line);
    const { listing } = this;
    const [, type, owners = "", size, time, path] = match;
    if (type === "l") listing.noteLink(path);
    else if (type === "d") this.addDirectory(path);
    else {
      const flags = ERASURE_CODING_POLICY.test(`${owners} `) ? FileFlag.erasureCoded : 0;
      listing.add(normalizePath(path), listing.size(size.slice(1)), UNKNOWN_BLOCK_SIZE, flags);
    }
    // A blank owner leaves a second space.
    if (type !== "l") listing.inventory.describeLast(this.times.parse(time), owners.split(" ", 2)[1]);
    this.rowsDue--;
  }

  endDirectory(): void {
    if (this.rowsDue <= 0) return;
    throw this.listing.incomplete(
      `by line ${this.listing.line} it lacks ${plural(this.rowsDue, "item")} that a "Found" line announced`,
    );
  }

  private addDirectory(path: string): void {
    const { listing } = this;
    listing.add(normalizePath(path), 0, 0, FileFlag.directory);
    if (this.rowsDue <= 0) return;
    listing.note(
      "LISTING_NOT_RECURSIVE",
      `${listing.name} was made without -R, so it lacks the files in directories such as ${printable(path)}.`,
    );
  }

  private parseOther(line: string): void {
    const { listing } = this;
    const found = /^Found (\d+) items/.exec(line);
    if (found) {
      this.endDirectory();
      this.rowsDue = Number(found[1]);
    } else if (/^-?lsr?: (?!DEPRECATED)/.test(line)) {
      throw listing.incomplete(`line ${listing.line} says ${quoted(line)}`, "Cure that, and list again.");
    } else if (!line.startsWith("lsr: ")) listing.skip(line, "hdfs dfs -ls output");
  }
}
