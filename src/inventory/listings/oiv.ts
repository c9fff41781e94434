import { FileFlag } from "../../core/inventory/inventory.js";
import { normalizePath } from "../../core/inventory/path-spelling.js";
import type { Source } from "../source.js";
import { settleBlocks } from "./block-sizes.js";
import { parseLines, type LineParser } from "./line-parsing.js";
import { quoted, type Listing } from "./listing.js";
import { LocalTimes } from "./times.js";

/** What the viewer wrote before it had a header. */
const USUAL_COLUMNS = (
  "Path Replication ModificationTime AccessTime PreferredBlockSize BlocksCount FileSize " +
  "NSQUOTA DSQUOTA Permission UserName GroupName"
)
  .toLowerCase()
  .split(" ");

const HEADER = /^"?Path"? ?([^"]{1,8}?) ?"?Replication/i;
/** Without a header, the delimiter shows between a row's two times. */
const TIMES = /\d:\d\d(\D{1,8})\d{4}-\d\d-\d\d \d\d:\d\d\1\d+\1\d+\1\d+\1/;

export async function read(source: Source, listing: Listing): Promise<void> {
  await parseLines(source, listing, new OivParser(listing));
  if (listing.inventory.fileCount === 0) throw listing.incomplete("it has a header but no rows");
  settleBlocks(listing);
}

/** This is not CSV: a path is quoted for a comma whatever the delimiter, and is not for a tab. */
class OivParser implements LineParser {
  private delimiter?: string;
  private columns = USUAL_COLUMNS;
  private readonly times = new LocalTimes();

  constructor(private readonly listing: Listing) {}

  parse(line: string): void {
    const { listing, columns } = this;
    if (!line.startsWith("/") && !line.startsWith('"/')) return this.parseOther(line);
    const delimiter = (this.delimiter ??= TIMES.exec(line)?.[1] ?? "\t");
    const fields = line.split(delimiter);
    const extra = fields.length - columns.length;
    if (extra < 0) {
      throw listing.bad(
        `${quoted(line)} has ${fields.length} of ${columns.length} columns, so the listing is damaged or cut short`,
        "Run hdfs oiv -p Delimited again.",
      );
    }
    const field = (name: string): string => unquote(fields[extra + columns.indexOf(name)].trim());
    const path = normalizePath(unquote(extra === 0 ? fields[0] : fields.slice(0, extra + 1).join(delimiter)));
    const permission = field("permission");
    if (!/^[-d]?[-rwxsStT]{9}\+?$/.test(permission)) {
      throw listing.bad(
        `the permission is ${quoted(permission)}, so the columns have slipped`,
        "Run hdfs oiv again with its default delimiter.",
      );
    }
    const blockSize = listing.bytes(field("preferredblocksize"), "PreferredBlockSize");
    const length = listing.bytes(field("filesize"), "FileSize");
    if (blockSize > 0 || length > 0) {
      const striped = columns.includes("erasurecodingpolicy") && /\d+k$/.test(field("erasurecodingpolicy"));
      listing.inventory.addFile(path, length, blockSize, striped ? FileFlag.erasureCoded : 0);
    } else if (/^-[^+]{9}/.test(permission)) return listing.noteLink(path);
    else listing.inventory.addFile(path, 0, 0, FileFlag.directory);
    const optional = (name: string): string => (columns.includes(name) ? field(name) : "");
    listing.inventory.describeLast(this.times.parse(optional("modificationtime")), optional("username"));
  }

  private parseOther(line: string): void {
    // A spreadsheet saves an empty row as its separators.
    if (/^[,;|\s]*$/.test(line)) return;
    const header = HEADER.exec(line);
    if (header === null) return this.listing.skip(line, "hdfs oiv -p Delimited output");
    this.listing.isPastHeader = true;
    this.delimiter = header[1];
    this.columns = line.split(this.delimiter).map((name) => unquote(name.trim()).toLowerCase());
    for (const name of ["PreferredBlockSize", "FileSize", "Permission"]) {
      if (this.columns.includes(name.toLowerCase())) continue;
      throw this.listing.bad(
        `the header has no column ${name}`,
        "Give the whole output of hdfs oiv -p Delimited.",
      );
    }
  }
}

function unquote(field: string): string {
  if (!field.startsWith('"') || !field.endsWith('"')) return field;
  return field.slice(1, -1).replaceAll('""', '"').replaceAll("%x0D%x0A", "\r\n").replaceAll("%x0A", "\n");
}
