import { plural } from "../../core/support/format.js";
import type { Source } from "../source.js";
import { settleBlocks } from "./block-sizes.js";
import { parseLines, type LineParser } from "./line-parsing.js";
import { quoted, type Listing } from "./listing.js";
import { checkUnquotedNames, noteLostCharacters } from "./name-checks.js";
import { addObject, noteUnnamedStore } from "./objects.js";
import { LocalTimes } from "./times.js";

const ROW = /^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d +(-?\d\S*)) (.*)$/s;
/** Sizes are aligned to end here. With --human-readable it is the unit that does. */
const SIZE_END_COLUMN = 30;
const TIME_LENGTH = "2026-01-02 03:04:05".length;

export async function read(source: Source, listing: Listing): Promise<void> {
  await parseLines(source, listing, new S3LsParser(listing));
  noteUnnamedStore(listing);
  settleBlocks(listing);
  noteLostCharacters(listing, "the aws command");
  checkUnquotedNames(listing);
}

class S3LsParser implements LineParser {
  private objects = 0;
  private readonly times = new LocalTimes();

  constructor(private readonly listing: Listing) {}

  parse(line: string): void {
    const match = ROW.exec(line);
    if (match === null) return this.parseOther(line);
    const [, head, size, rest] = match;
    const unit = head.length < SIZE_END_COLUMN ? /^(?:Bytes?|[KMGTPE]iB) /.exec(rest) : null;
    addObject(this.listing, "", {
      key: unit ? rest.slice(unit[0].length) : rest,
      size: this.listing.size(unit ? `${size} ${unit[0].trim()}` : size),
      modified: this.times.parse(head.slice(0, TIME_LENGTH)),
    });
    this.objects++;
  }

  private parseOther(line: string): void {
    const { listing } = this;
    const says = `line ${listing.line} says ${quoted(line)}`;
    const total = /^Total Objects: (\d+)/.exec(line);
    if (total) {
      if (this.objects < Number(total[1]))
        throw listing.incomplete(`${says}, but it lists ${plural(this.objects, "object")}`);
      this.objects = 0;
    } else if (/^PRE /.test(line)) {
      throw listing.incomplete(
        `${says}, a prefix whose objects are not listed`,
        "Add --recursive to aws s3 ls.",
      );
    } else if (/^(?:An error occurred|fatal error:)/.test(line))
      throw listing.incomplete(says, "Cure that, and list again.");
    else if (!/^Total Size: /.test(line)) listing.skip(line, "aws s3 ls output");
  }
}
