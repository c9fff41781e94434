import { LineDecoder } from "../../core/kernel/line-decoder.js";
import { plural, printable } from "../../core/support/format.js";
import type { InventoryBuilder } from "../../core/inventory/builder.js";
import { FileFlag } from "../../core/inventory/inventory.js";
import { normalizePath } from "../../core/inventory/path-spelling.js";
import type { Source } from "../source.js";
import { settleBlocks, UNKNOWN_BLOCK_SIZE } from "./block-sizes.js";
import { parseLines, type LineParser } from "./line-parsing.js";
import { quoted, type Listing } from "./listing.js";
import { noteLostCharacters } from "./name-checks.js";

const FORMAT = "an hdfs fsck report";
const RUN_AGAIN = "Run hdfs fsck PATH -files -blocks -locations again, and keep all that it prints.";

// Paths are not escaped, so the greedy path leaves the rightmost match to the rest.
const FILE =
  /^(\/.*) (\d+) bytes, (?:replicated: replication=\d+, |erasure-coded: policy=[^ ]*?-(\d+)-\d+-\d+k, )?(\d+) block\(s\)(:|, OPENFORWRITE:)/s;
// Hadoop 2 describes an open file's last block in braces after its name.
const BLOCK =
  /^(\d+)\. (?:[^ {]+(\{.*\})|[^ ]+) len=(\d+)( MISSING!)?(?: (?:Live_|Expected_)?repl=\d+)? *(?:$|\[)/;
const REPLICA =
  /(?:blk_-?\d+:)?(?:DatanodeInfoWithStorage\[([^,\]]+),[^\]]*\]|([^,\](]+))((?:\([^)]*\))*)(?:, |\] *$)/y;
const NODE = /^(?:(\/[^(]*)\/)?(([^\s/:(]+)(?::\d+)?)$/;
const VERDICT =
  /^(?:\/.*: +)?(?:OK *$|Under replicated |Replica placement policy |(MISSING|CORRUPT) (?:\d+ blocks|blockpool))|^Under Construction Block:|^\.+$/s;
const FAILURE =
  /^(?:Fsck on path '.*' FAILED|Path '.*' does not exist|FSCK ended |Exception in thread |Permission denied)/;

export async function read(source: Source, listing: Listing): Promise<void> {
  const parser = new FsckParser(listing);
  await parseLines(source, listing, parser);
  parser.finish();
  settleBlocks(listing, { granularity: 512 });
}

/** Reads one report, or several joined. The decoder takes the regular lines first. */
class FsckParser implements LineParser {
  readonly decoder: LineDecoder;
  private readonly inventory: InventoryBuilder;
  /** By `ip:port` or `/rack/ip:port`. */
  private readonly nodes = new Map<string, number>();
  private part: "banner" | "entries" | "summary" | "done" = "banner";
  /** A Router joins the reports of all its NameNodes, between a first and a last line of its own. */
  private router?: { ended: boolean; foundPath: boolean };
  private reportStart = 0;
  private filesCounted = 0;
  private firstShortFile?: string;
  /** An open file's length and blocks are counted at different moments, so they need not agree. */
  private inOpenFile = false;

  constructor(private readonly listing: Listing) {
    this.inventory = listing.inventory;
    this.decoder = new LineDecoder(this.inventory, "decodeFsck");
  }

  get suspended(): boolean {
    return this.part !== "entries" || this.inOpenFile;
  }

  parse(line: string): void {
    if (line === "") return;
    if (line[0] === "/" ? this.parseEntry(line.trimEnd()) : this.parseBlock(line)) return;
    if (this.parseRouterLine(line)) return;
    if (line.startsWith("FSCK started")) this.startReport();
    else if (/^The filesystem under path '.*' is (?:HEALTHY|CORRUPT)/s.test(line)) {
      this.endFile();
      this.part = "done";
      if (this.router) this.router.foundPath = true;
    } else if (this.part === "summary") this.parseSummary(line);
    else if (FAILURE.test(line))
      throw this.listing.incomplete(`line ${this.listing.line} says ${quoted(line)}`, RUN_AGAIN);
    else if (/^\.*Status: (?:HEALTHY|CORRUPT)/.test(line)) {
      this.endFile();
      this.part = "summary";
    } else if (this.part === "entries") this.parseVerdict(line);
  }

  finish(): void {
    const { listing, inventory } = this;
    if (this.router && !this.router.ended) {
      throw listing.incomplete(`it ends at line ${listing.line}, before "Federated FSCK ended"`, RUN_AGAIN);
    }
    if (this.part !== "done") {
      throw listing.incomplete(
        `it ends at line ${listing.line}, before "The filesystem under path ... is HEALTHY"`,
        RUN_AGAIN,
      );
    }
    if (inventory.nodes.count > 0) {
      listing.note(
        "HOSTS_ARE_ADDRESSES",
        `${listing.name} names DataNodes by IP address, not by host name, and so will the splits.`,
      );
    } else if (inventory.blockCount > 0) {
      listing.note(
        "NO_LOCATIONS",
        `${listing.name} names no DataNodes, so the splits name no hosts. Add -locations or -racks to fsck.`,
      );
    }
    noteLostCharacters(listing, "Hadoop");
  }

  private parseRouterLine(line: string): boolean {
    const { listing, router } = this;
    const failure = (cure: string): Error =>
      listing.incomplete(`line ${listing.line} says ${quoted(line)}`, cure);
    if (line.startsWith("Cannot query "))
      throw failure("Run fsck again once the Router can reach that NameNode.");
    if (line.startsWith("Federated FSCK started")) {
      if (router?.ended === false) throw failure(RUN_AGAIN);
      this.router = { ended: false, foundPath: false };
      listing.note(
        "PATHS_OF_NAMESPACES",
        `${listing.name} comes from a Router, which prints each NameNode's own paths, not those of its mount table.`,
      );
    } else if (router === undefined) return false;
    else if (router.ended) {
      // The Router's own failures follow its last line.
      if (line.startsWith("Fsck ")) throw failure(RUN_AGAIN);
      return false;
    } else if (/^Checking \S+ at /.test(line)) {
      this.startReport();
      this.part = "banner";
    } else if (/^Path '.*' does not exist/s.test(line) && this.inventory.fileCount === this.reportStart) {
      // Most paths lie in one namespace, and the others say this.
      this.part = "done";
    } else if (line.startsWith("Federated FSCK ended")) {
      if (!router.foundPath) throw listing.incomplete("no NameNode has the path", "Check its spelling.");
      router.ended = true;
    } else return false;
    return true;
  }

  private startReport(): void {
    if (this.part === "entries" || this.part === "summary") {
      throw this.listing.incomplete(
        `another report starts at line ${this.listing.line}, before the last one ended`,
        RUN_AGAIN,
      );
    }
    this.part = "entries";
    this.reportStart = this.inventory.fileCount;
    this.filesCounted = 0;
  }

  private startEntry(): void {
    if (this.part !== "entries") this.startReport();
    this.endFile();
  }

  private parseEntry(line: string): boolean {
    const { listing, inventory } = this;
    if (line.endsWith(" <dir>")) {
      this.startEntry();
      inventory.addFile(normalizePath(line.slice(0, -" <dir>".length)), 0, 0, FileFlag.directory);
      return true;
    }
    if (line.endsWith(" <symlink>")) {
      this.startEntry();
      listing.noteLink(line.slice(0, -" <symlink>".length));
      return true;
    }
    const match = FILE.exec(line);
    if (match === null) return false;
    this.startEntry();
    const [head, path, length, dataUnits, blocks, mark] = match;
    this.inOpenFile = mark !== ":";
    const flags = (dataUnits ? FileFlag.erasureCoded : 0) | (this.inOpenFile ? FileFlag.open : 0);
    const blockSize = UNKNOWN_BLOCK_SIZE * (Number(dataUnits) || 1);
    inventory.addFile(normalizePath(path), listing.bytes(length, "the length"), blockSize, flags);
    this.decoder.blocksDue = Math.min(Number(blocks), 2 ** 31 - 1);
    const lacksBlocks = !this.inOpenFile && line.includes(" MISSING ", head.length);
    if (lacksBlocks || line.includes(" CORRUPT ", head.length)) this.markCorrupt();
    if (blocks === "0" && length !== "0" && !this.inOpenFile) throw this.uncovered(0);
    return true;
  }

  private parseBlock(line: string): boolean {
    const match = BLOCK.exec(line);
    if (match === null) return false;
    const { listing, inventory, decoder } = this;
    if (decoder.blocksDue === 0 && !this.inOpenFile) {
      throw listing.bad(`${quoted(line)} is a block that no file above it has`, RUN_AGAIN);
    }
    const listed = this.blocksListed();
    if (Number(match[1]) !== listed) {
      throw listing.bad(
        `block ${listed} of ${this.lastPath()} is due here, not block ${match[1]}`,
        RUN_AGAIN,
      );
    }
    const length = inventory.length(inventory.fileCount - 1);
    const end =
      inventory.blockEnd(inventory.fileCount - 1, listed - 1) + listing.bytes(match[3], "the length");
    if (decoder.blocksDue > 0) decoder.blocksDue--;
    if (!this.inOpenFile && (decoder.blocksDue === 0 ? end !== length : end > length))
      throw this.uncovered(end);
    inventory.addBlock(Math.min(end, length));
    // Hadoop 2 calls a block missing while it is being written.
    if (match[4] && !match[2]) this.markCorrupt();
    if (match[0].endsWith("[")) this.parseReplicas(line, match[0].length);
    return true;
  }

  /** Keeps the replicas that a NameNode would offer a client: the corrupt ones only if there is no other. */
  private parseReplicas(line: string, at: number): void {
    if (line[at] === "]") return;
    const corrupt: number[] = [];
    let others = 0;
    do {
      REPLICA.lastIndex = at;
      const match = REPLICA.exec(line);
      if (match === null) throw this.badReplica(line.slice(at));
      const node = this.nodeOf(match[1] ?? match[2]);
      if (match[3].endsWith("(CORRUPT)")) corrupt.push(node);
      else {
        if (!match[3].endsWith("(IN MAINTENANCE)")) this.inventory.addReplica(node);
        others++;
      }
      at = REPLICA.lastIndex;
    } while (at < line.length || line.endsWith(", "));
    if (others === 0) for (const node of corrupt) this.inventory.addReplica(node);
  }

  private nodeOf(key: string): number {
    let node = this.nodes.get(key);
    if (node === undefined) {
      const [, rack, address, host] = NODE.exec(key) ?? [];
      if (host === undefined) throw this.badReplica(key);
      this.nodes.set(key, (node = this.inventory.nodes.intern(host, rack, address)));
      this.decoder.learnNode(key, node);
    }
    return node;
  }

  private parseVerdict(line: string): void {
    const match = VERDICT.exec(line);
    if (match === null) this.listing.skip(line, FORMAT);
    else if (match[1] === "MISSING" && this.inOpenFile) return;
    else if (match[1] && this.inventory.fileCount > 0) this.markCorrupt();
  }

  private parseSummary(line: string): void {
    const match = /^Total files:\s*(\d+)(?: \(Files currently being written: (\d+)\))?/.exec(line);
    if (match === null) return;
    const { listing, inventory } = this;
    let files = 0;
    for (let row = this.reportStart; row < inventory.fileCount; row++) {
      if (!inventory.hasFlag(row, FileFlag.directory)) files++;
    }
    // Hadoop 3 has one total for replicated files and one for erasure-coded ones.
    this.filesCounted += Number(match[1]);
    if (files < this.filesCounted) {
      throw listing.incomplete(
        `it counts ${plural(this.filesCounted, "file")} by line ${listing.line}, but lists ${files}`,
        RUN_AGAIN,
      );
    }
    if (match[2] === undefined) return;
    listing.note(
      "OPEN_FILES_OMITTED",
      `${listing.name} leaves out ${plural(Number(match[2]), "file")} still being written, which Hadoop would plan. ` +
        "Add -openforwrite to fsck to include them.",
    );
  }

  private endFile(): void {
    const { listing, inventory, decoder } = this;
    // A report made without -blocks has no block lines at all.
    if (decoder.blocksDue > 0)
      this.firstShortFile ??= `${this.lastPath()} lacks ${plural(decoder.blocksDue, "block line")} before line ${listing.line}`;
    if (this.firstShortFile && inventory.blockCount > 0)
      throw listing.incomplete(this.firstShortFile, RUN_AGAIN);
    if (this.inOpenFile && this.blocksListed() > 0) {
      inventory.moveLastBlockEnd(inventory.length(inventory.fileCount - 1));
    }
    decoder.blocksDue = 0;
    this.inOpenFile = false;
  }

  private blocksListed(): number {
    const { inventory } = this;
    return inventory.blockCountOf(inventory.fileCount - 1);
  }

  private lastPath(): string {
    return printable(this.inventory.path(this.inventory.fileCount - 1));
  }

  private markCorrupt(): void {
    this.inventory.flagLast(FileFlag.corrupt);
  }

  private uncovered(end: number): Error {
    const length = this.inventory.length(this.inventory.fileCount - 1);
    return this.listing.bad(
      `the blocks of ${this.lastPath()} add up to ${end} bytes, but its length is ${length}`,
      RUN_AGAIN,
    );
  }

  private badReplica(text: string): Error {
    return this.listing.bad(`the list of DataNodes is damaged or cut short at ${quoted(text)}`, RUN_AGAIN);
  }
}
