import { plural, printable } from "../../core/support/format.js";
import type { Source } from "../source.js";
import { settleBlocks } from "./block-sizes.js";
import { parseLines, type LineParser } from "./line-parsing.js";
import { quoted, type Listing } from "./listing.js";
import { checkUnquotedNames } from "./name-checks.js";
import { addObject } from "./objects.js";
import { zonedTime } from "./times.js";

/** With -e, the ETag follows the name. */
const ROW =
  /^(\S+(?: ?[KMGTPE]?i?B)?)\s+(\d{4}-\d\d-\d\dT\S+)\s+((?:gs|s3):\/\/[^/\s]+)\/(.*?)(?: {2}etag=\S+)?$/s;
/** With a colon it is the heading above a directory's objects. */
const DIRECTORY = /^((?:gs|s3):\/\/.*\/)(:)?\s*$/s;

/** Reads what `gsutil ls -l` and `gcloud storage ls -l` print. */
export async function read(source: Source, listing: Listing): Promise<void> {
  const parser = new GsutilParser(listing);
  await parseLines(source, listing, parser);
  parser.finish();
  settleBlocks(listing);
  checkUnquotedNames(listing);
}

class GsutilParser implements LineParser {
  /** Since the last total. */
  private objects = 0;
  /** The directories that were named, and have had no heading yet. */
  private readonly unlisted = new Set<string>();

  constructor(private readonly listing: Listing) {}

  parse(line: string): void {
    const { listing } = this;
    const match = ROW.exec(line);
    if (match === null) return this.parseOther(line);
    const [, size, time, root, key] = match;
    if (/#\d+ {2}metageneration=\S+$/.test(key)) {
      throw listing.bad(`${quoted(line)} is one of an object's versions`, "List again without -a.");
    }
    addObject(listing, root, { key, size: listing.size(size), modified: zonedTime(time) });
    this.objects++;
  }

  finish(): void {
    const { listing } = this;
    for (const directory of this.unlisted) {
      throw listing.incomplete(`it lacks the objects in ${printable(directory)}`, "List again with -r.");
    }
    if (this.objects === 0) return;
    listing.note(
      "LISTING_MAY_BE_CUT",
      `${listing.name} does not end in its TOTAL line, so it may be cut short.`,
    );
  }

  private parseOther(line: string): void {
    const { listing } = this;
    const says = `line ${listing.line} says ${quoted(line)}`;
    const [, directory, colon] = DIRECTORY.exec(line) ?? [];
    const total = /^TOTAL: (\d+) objects?,/.exec(line);
    if (colon) this.unlisted.delete(directory);
    else if (directory) this.unlisted.add(directory);
    else if (total) {
      if (this.objects < Number(total[1]))
        throw listing.incomplete(`${says}, but it lists ${plural(this.objects, "object")}`);
      this.objects = 0;
    } else if (/^(?:\w+Exception|ERROR): /.test(line))
      throw listing.incomplete(says, "Cure that, and list again.");
    else if (/^(?:gs|s3):\/\//.test(line))
      throw listing.bad(`${quoted(line)} has no size`, "List again with -l.");
    else listing.skip(line, "gsutil ls -l output");
  }
}
