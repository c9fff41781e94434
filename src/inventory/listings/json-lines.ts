import { LineDecoder } from "../../core/kernel/line-decoder.js";
import { messageOf } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import { normalizePath } from "../../core/inventory/path-spelling.js";
import type { Source } from "../source.js";
import { settleBlocks, UNKNOWN_BLOCK_SIZE } from "./block-sizes.js";
import { parseLines, type LineParser } from "./line-parsing.js";
import { quoted, type Listing } from "./listing.js";
import { zonedTime } from "./times.js";

type JsonObject = Record<string, unknown>;

const FILE_KEYS = ["path", "length", "blockSize", "blocks", "modificationTime", "owner"];
const BLOCK_KEYS = ["offset", "length", "hosts", "cachedHosts", "racks"];
const SHAPE = 'Write each file as one object on one line, such as {"path":"/data/a","length":300}';

export async function read(source: Source, listing: Listing): Promise<void> {
  await parseLines(source, listing, new JsonLinesParser(listing));
  settleBlocks(listing);
  if (listing.inventory.fileCount > 0) return;
  listing.note(
    "LISTING_EMPTY",
    `${listing.name} lists no files. Check that the command that wrote it succeeded.`,
  );
}

/** Takes every line. The decoder in assembly/listings/json-lines.ts takes the usual ones first. */
class JsonLinesParser implements LineParser {
  readonly decoder: LineDecoder;
  private text = "";
  /** By host, or by host, line feed and rack: the keys that the kernel looks up. */
  private readonly nodes = new Map<string, number>();

  constructor(private readonly listing: Listing) {
    this.decoder = new LineDecoder(listing.inventory, "decodeJsonLines");
  }

  parse(line: string): void {
    const { listing } = this;
    if (!line.startsWith("{") && listing.isAside(line)) return;
    this.text = line;
    let value: unknown;
    try {
      value = JSON.parse(line);
    } catch (error) {
      const cause = printable(messageOf(error).replace(/, (?:\.\.\.)?".*/s, ""));
      throw listing.bad(`${quoted(line)} is not JSON (${cause})`, `${SHAPE}; jq -c does that.`);
    }
    if (!isObject(value))
      throw listing.bad(`${quoted(line)} is not an object`, `${SHAPE}; jq -c '.[]' unpacks an array.`);
    this.checkKeys(value, FILE_KEYS);

    const { path, blocks } = value;
    if (typeof path !== "string" || path === "" || /\p{Cs}/u.test(path)) {
      throw this.wrong('"path"', path, "the file's path as a string");
    }
    const length = this.size(value.length, '"length"');
    const blockSize =
      value.blockSize == null ? UNKNOWN_BLOCK_SIZE : this.size(value.blockSize, '"blockSize"');
    listing.inventory.addFile(normalizePath(path), length, blockSize);
    this.addTimeAndOwner(value);
    if (blocks == null) return;

    if (!Array.isArray(blocks)) throw this.wrong('"blocks"', blocks, "an array of blocks");
    let covered = 0;
    for (let index = 0; index < blocks.length; index++)
      covered = this.addBlock(blocks[index], index, covered, path);
    if (covered === length) return;
    throw blocks.length === 0
      ? listing.bad(
          `${printable(path)} has length ${length} but an empty block list`,
          'List its blocks, or leave "blocks" out.',
        )
      : listing.bad(
          `the blocks of ${printable(path)} end at ${covered}, but its length is ${length}`,
          "Make them cover the file exactly.",
        );
  }

  /** No plan depends on these keys, so a value that cannot be used is only noted. */
  private addTimeAndOwner({ modificationTime: time, owner }: JsonObject): void {
    if (time == null && owner == null) return;
    const { listing } = this;
    const modified =
      typeof time === "string" ? zonedTime(time) : Number.isSafeInteger(time) ? Number(time) : NaN;
    listing.inventory.describeLast(modified, isName(owner) ? owner : "");
    if ((time == null || !Number.isNaN(modified)) && (owner == null || isName(owner))) return;
    listing.note(
      "LISTING_KEY_IGNORED",
      `${listing.name} has a "modificationTime" or "owner" that cannot be used, first on line ${listing.line}. ` +
        'Give milliseconds since 1970 or a time such as "2026-01-02T03:04:05Z", and a name in quotes.',
    );
  }

  /** Returns the offset at which the block ends. */
  private addBlock(block: unknown, index: number, start: number, path: string): number {
    const { inventory } = this.listing;
    if (!isObject(block))
      throw this.wrong(`block ${index}`, block, 'an object with "offset", "length" and "hosts"');
    this.checkKeys(block, BLOCK_KEYS);
    const offset = this.size(block.offset, '"offset" of a block');
    const end = offset + this.size(block.length, '"length" of a block');
    if (offset !== start) {
      throw this.listing.bad(
        `block ${index} of ${printable(path)} has offset ${offset} where ${start} is due, ` +
          `which leaves ${offset > start ? "a gap" : "an overlap"}`,
        "List the blocks in order, end to end.",
      );
    }
    const hosts = this.names(block.hosts, '"hosts"');
    const cachedHosts = this.names(block.cachedHosts ?? [], '"cachedHosts"');
    const racks = this.names(block.racks ?? [], '"racks"');
    if (racks.length > 0 && racks.length !== hosts.length) {
      throw this.wrong(`"racks" of block ${index}`, racks, `one rack for each of its ${hosts.length} hosts`);
    }
    const cached = cachedHosts.length > 0 ? new Set(cachedHosts) : undefined;
    inventory.addBlock(end);
    for (let replica = 0; replica < hosts.length; replica++) {
      inventory.addReplica(this.nodeOf(hosts[replica], racks[replica]), cached?.has(hosts[replica]));
    }
    return end;
  }

  private nodeOf(host: string, rack: string | undefined): number {
    const key = rack === undefined ? host : `${host}\n${rack}`;
    let node = this.nodes.get(key);
    if (node === undefined) {
      this.nodes.set(key, (node = this.listing.inventory.nodes.intern(host, rack)));
      this.decoder.learnNode(key, node);
    }
    return node;
  }

  private names(value: unknown, what: string): string[] {
    if (Array.isArray(value) && value.every(isName)) return value;
    throw this.wrong(`${what} of a block`, value, "an array of names");
  }

  private size(value: unknown, what: string): number {
    if (typeof value === "number" && value > Number.MAX_SAFE_INTEGER) {
      // JSON.parse has rounded it.
      const written = this.text.match(/\d{16,}/g)?.find((digits) => Number(digits) === value);
      throw this.listing.pastLimit(written ?? String(value), what);
    }
    if (typeof value === "number" && Number.isInteger(value) && value >= 0) return Math.abs(value);
    throw this.wrong(what, value, "a whole number of bytes, not negative and without quotes");
  }

  private wrong(what: string, value: unknown, wanted: string): Error {
    return this.listing.bad(`${what} is ${describe(value)}`, `Give ${wanted}.`);
  }

  private checkKeys(object: JsonObject, known: readonly string[]): void {
    for (const key in object) {
      if (known.includes(key)) continue;
      const { listing } = this;
      listing.note(
        "LISTING_KEY_IGNORED",
        `${listing.name} has keys that mean nothing here, first ${quoted(key)} on line ${listing.line}. ` +
          `The known ones are ${known.join(", ")}.`,
      );
    }
  }
}

function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isName(value: unknown): value is string {
  return typeof value === "string" && /^[^\n\p{Cs}]+$/u.test(value);
}

function describe(value: unknown): string {
  if (value === undefined) return "missing";
  // Nested values are left out, since nesting can be deeper than the stack.
  const shallow = (key: string, inner: unknown): unknown =>
    (key !== "" || inner !== value) && typeof inner === "object" && inner !== null ? "…" : inner;
  return quoted(JSON.stringify(value, shallow));
}
