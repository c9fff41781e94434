import { JSONParser, TokenType } from "@streamparser/json";
import { messageOf, SplitwrightError } from "../../core/support/errors.js";
import { formatCount, printable } from "../../core/support/format.js";
import type { Source } from "../source.js";
import { settleBlocks } from "./block-sizes.js";
import { isJsonLine, type JsonTool } from "./json-tools.js";
import { parseLines, type LineParser } from "./line-parsing.js";
import { quoted, type Listing } from "./listing.js";
import { addObject, noteUnnamedStore } from "./objects.js";
import { utcTime } from "./times.js";

/** No tool nests its output nearly so deep. */
const MAX_DEPTH = 64;

/**
 * Reads a tool's entries as they stream by: in its own envelope, in an array, or one after another as `jq` leaves them.
 * Several outputs may be joined.
 */
export async function readJsonListing(source: Source, listing: Listing, tool: JsonTool): Promise<void> {
  const parser = new JsonListingParser(listing, tool, source.head.toString());
  await parseLines(source, listing, parser);
  parser.finish();
  noteUnnamedStore(listing);
  settleBlocks(listing);
}

class JsonListingParser implements LineParser {
  private json?: JSONParser;
  private depth = 0;
  /** These two are of the latest output. */
  private entries = 0;
  private hasMore?: boolean;
  /** While all entries lie in one directory: its path, and a directory among them. */
  private level?: { readonly parent: string; directory?: string } | false;

  constructor(
    private readonly listing: Listing,
    private readonly tool: JsonTool,
    private readonly head: string,
  ) {}

  parse(line: string): void {
    const { listing, tool } = this;
    if (!isJsonLine(line)) {
      if (!/^(?:An error occurred|ERROR:|\S+ \S+ (?:ERROR :|Failed to ))/.test(line))
        return listing.skip(line, `${tool.name} output`);
      throw listing.incomplete(`line ${listing.line} says ${quoted(line)}`, "Cure that, and list again.");
    }
    listing.isPastHeader = true;
    try {
      (this.json ??= this.parserFor(line)).write(`${line}\n`);
    } catch (error) {
      if (error instanceof SplitwrightError) throw error;
      const cause = printable(messageOf(error).replace(/ (?:at (?:chunk )?position|in state) .*/s, ""));
      throw listing.bad(
        `${quoted(line)} is not JSON (${cause})`,
        `Give the output of ${tool.name} as it was printed.`,
      );
    }
  }

  finish(): void {
    const { listing, tool, level } = this;
    if (this.depth > 0) throw listing.incomplete(`its JSON is still open at line ${listing.line}`);
    if (this.hasMore) throw listing.incomplete("it says that more entries follow", tool.more?.cure);
    if (this.hasMore === undefined && this.entries === tool.pageSize) {
      throw listing.incomplete(
        `it has ${formatCount(this.entries)} entries, where ${tool.name} stops`,
        tool.more?.cure,
      );
    }
    if (listing.inventory.fileCount === 0) listing.note("LISTING_EMPTY", `${listing.name} lists no files.`);
    if (!level || level.directory === undefined) return;
    listing.note(
      "LISTING_NOT_RECURSIVE",
      `${listing.name} lists nothing in directories such as ${printable(level.directory)}. Unless they are empty, list recursively.`,
    );
  }

  private parserFor(firstLine: string): JSONParser {
    const { entries, prefixes, more, path } = this.tool;
    const isArray = firstLine.startsWith("[");
    const isEnvelope =
      !isArray && entries && (this.head.includes(`"${entries}"`) || !this.head.includes(`"${path}"`));
    const members = [`${entries}.*`, `${prefixes}.*`, ...(more?.marks ?? [])];
    const paths = isEnvelope ? members.map((member) => `$.${member}`) : [isArray ? "$.*" : "$"];
    const json = new JSONParser({ paths, keepStack: false, separator: "" });
    json.onToken = ({ token }) => {
      if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) this.depth--;
      if (token !== TokenType.LEFT_BRACE && token !== TokenType.LEFT_BRACKET) return;
      if (this.depth === 0 && (token === TokenType.LEFT_BRACKET) !== isArray)
        throw new Error("its shape changes");
      if (this.depth === 0) [this.entries, this.hasMore] = [0, undefined];
      if (++this.depth > MAX_DEPTH) throw new Error("it is nested too deeply");
    };
    json.onValue = ({ value, key, stack }) => {
      if (typeof key === "string" && more?.marks.includes(key)) this.hasMore ||= Boolean(value);
      else if (isEnvelope && stack.at(-1)?.key === prefixes) {
        throw this.listing.incomplete(
          `line ${this.listing.line} has a prefix whose objects are not listed`,
          "List again without --delimiter.",
        );
      } else this.addEntry(value);
    };
    return json;
  }

  private addEntry(value: unknown): void {
    const { listing, tool } = this;
    const entry = Object(value) as Record<string, unknown>;
    const mark = tool.more?.marks.find((name) => name in entry);
    if (mark !== undefined) return void (this.hasMore = Boolean(entry[mark]));
    const { [tool.path]: key, [tool.size]: size, [tool.time]: time } = entry;
    const isDirectory = tool.isDirectory !== undefined && /^true$/i.test(String(entry[tool.isDirectory]));
    if (typeof key !== "string" || /\p{Cs}/u.test(key)) throw this.lacking(tool.path);
    if (!isDirectory && typeof size !== "number" && typeof size !== "string") throw this.lacking(tool.size);
    const owner = tool.owner && entry[tool.owner];
    addObject(listing, "", {
      key: isDirectory ? `${key}/` : key,
      size: isDirectory ? 0 : listing.bytes(String(size), `"${tool.size}"`),
      modified: typeof time === "string" ? utcTime(time) : NaN,
      owner: typeof owner === "string" ? owner : undefined,
    });
    this.entries++;
    if (this.level === false) return;
    const parent = key.slice(0, key.lastIndexOf("/") + 1);
    this.level ??= { parent };
    if (this.level.parent !== parent) this.level = false;
    else if (isDirectory) this.level.directory ??= key;
  }

  private lacking(field: string): Error {
    const { listing, tool } = this;
    return listing.bad(
      `the entry that ends here has no usable "${field}"`,
      `Give the whole output of ${tool.name}.`,
    );
  }
}
