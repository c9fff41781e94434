// What `hdfs oiv -p XML` prints: every inode by itself, and only then which directory holds which.
import { SaxesParser } from "saxes";
import { messageOf, SplitwrightError } from "../../core/support/errors.js";
import { formatCount, printable } from "../../core/support/format.js";
import { Pace } from "../../core/support/pace.js";
import { InventoryBuilder } from "../../core/inventory/builder.js";
import { FileFlag } from "../../core/inventory/inventory.js";
import type { Source } from "../source.js";
import { copyFile } from "./listed-stores.js";
import { quoted, type Listing } from "./listing.js";

const ROOT_ID = 16385;
const LINK = -1;
const RUN_AGAIN = "Run hdfs oiv -p XML again, or give the image itself.";

export async function read(source: Source, listing: Listing): Promise<void> {
  const image = new XmlImage(listing);
  await image.parse(source);
  await image.walk();
  listing.note(
    "NO_LOCATIONS",
    `${listing.name} is made from a NameNode image, which holds no block locations, so its splits name no hosts.`,
  );
}

class XmlImage {
  /** A row for each inode, under its bare name. `ids` and `flags` go by the same rows. */
  private readonly inodes = new InventoryBuilder("ts");
  private readonly ids: number[] = [];
  private readonly flags: number[] = [];
  /** The id that each reference leads to. */
  private readonly references: number[] = [];
  /** The ids in each directory, one directory after another. A reference stands there as `~` its place. */
  private readonly children: number[] = [];
  private readonly parents: number[] = [];
  private readonly childStarts: number[] = [0];

  /** The names of the open elements. */
  private readonly open: string[] = [];
  /** Of the inode, reference or directory in hand. */
  private readonly fields = new Map<string, string>();
  private blocks: number[] = [];
  private announced = NaN;
  private hasDirectories = false;

  constructor(private readonly listing: Listing) {}

  /** Stops after the directories. What follows is not needed, and holds secret keys. */
  async parse(source: Source): Promise<void> {
    const { listing } = this;
    const start = source.head.indexOf("<fsimage");
    const linesAbove = source.head.toString("latin1", 0, start).split("\n").length - 1;
    await source.fill(Buffer.alloc(start));
    const parser = new SaxesParser();
    let text = "";
    parser.on("opentag", ({ name }) => void (this.open.push(name), (text = "")));
    parser.on("text", (part) => (text += part));
    parser.on("closetag", ({ name }) => {
      listing.line = linesAbove + parser.line;
      this.open.pop();
      if (!this.hasDirectories) this.close(name, text);
      text = "";
    });
    const decoder = new TextDecoder("utf-8", { fatal: true });
    for await (const chunk of source.chunks()) {
      try {
        parser.write(decoder.decode(chunk, { stream: true }));
      } catch (error) {
        if (error instanceof SplitwrightError) throw error;
        if (this.hasDirectories) return;
        listing.line = linesAbove + parser.line;
        throw listing.bad(
          `the XML is damaged (${printable(messageOf(error).replace(/^[\d:]+ |\.$/g, ""))})`,
          RUN_AGAIN,
        );
      }
      if (this.hasDirectories) return;
    }
    throw listing.incomplete(`it ends at line ${listing.line}, before </INodeDirectorySection>`, RUN_AGAIN);
  }

  /** Appends the live files and directories, in the order of a recursive listing. */
  async walk(): Promise<void> {
    const { listing, inodes, flags } = this;
    const pace = new Pace(listing.options.signal);
    const [rowOf, directoryOf] = [this.ids, this.parents].map(finderIn);
    const isSeen = new Uint8Array(flags.length);
    const rowAt = (id: number): number => {
      const row = rowOf(id < 0 ? this.references[~id] : id);
      if (row >= 0 && isSeen[row]++ === 0) return row;
      const problem = row < 0 ? "has a directory that holds an unknown inode" : "has an inode in two places";
      throw new SplitwrightError("BAD_INVENTORY", `${listing.name} ${problem}.`, { cure: RUN_AGAIN });
    };
    // The NameNode orders names by their bytes, taken as signed.
    const signed = (row: number): Uint8Array => Buffer.from(inodes.name(row)).map((byte) => byte ^ 0x80);
    const waiting = [{ parent: "", rows: [rowAt(ROOT_ID)] }];
    while (waiting.length > 0) {
      const { parent, rows } = waiting[waiting.length - 1];
      const row = rows.pop();
      if (row === undefined) {
        waiting.pop();
        continue;
      }
      const path = parent + inodes.path(row);
      if (flags[row] === LINK) listing.noteLink(path);
      else if (path !== "/") copyFile(inodes, row, listing.inventory, path, flags[row]);
      const directory = flags[row] === FileFlag.directory ? directoryOf(this.ids[row]) : -1;
      if (directory >= 0) {
        const ids = this.children.slice(this.childStarts[directory], this.childStarts[directory + 1]);
        const inner = ids.map(rowAt);
        // References come last, and the others are in order.
        if (ids.some((id) => id < 0)) inner.sort((a, b) => Buffer.compare(signed(a), signed(b)));
        waiting.push({ parent: path === "/" ? "" : path, rows: inner.reverse() });
      }
      if (pace.due()) await pace.turn();
    }
  }

  private close(name: string, text: string): void {
    const { open, fields, listing } = this;
    const section = open[1];
    if (open.length === 1) {
      this.hasDirectories = name === "INodeDirectorySection";
      if (name !== "INodeSection" || !(this.ids.length < this.announced)) return;
      throw listing.incomplete(
        `it holds ${formatCount(this.ids.length)} of its ${formatCount(this.announced)} inodes`,
        RUN_AGAIN,
      );
    }
    if (open.length === 2) {
      if (section === "INodeSection" && name === "numInodes") this.announced = this.number(text, name);
      else if (section === "INodeSection" && name === "inode") this.addInode();
      else if (section === "INodeReferenceSection") this.references.push(this.field("referredId"));
      else if (section === "INodeDirectorySection") {
        this.parents.push(this.field("parent"));
        this.childStarts.push(this.children.length);
      }
      fields.clear();
      this.blocks = [];
    } else if (open.length === 3 && section === "INodeDirectorySection" && name !== "parent") {
      // Hadoop 2.7 has the second of each pair of names.
      if (name === "child" || name === "inode") this.children.push(this.number(text, name));
      else if (name === "refChild" || name === "inodereference-index")
        this.children.push(~this.number(text, name));
    } else if (open.length === 3)
      fields.set(name === "perferredBlockSize" ? "preferredBlockSize" : name, text);
    else if (name === "numBytes") this.blocks.push(this.number(text, name));
  }

  private addInode(): void {
    const { inodes, fields, blocks, listing } = this;
    const type = fields.get("type")?.trim();
    // The viewer writes a character that XML cannot hold, and the backslash, as \0007;.
    const name = fields
      .get("name")
      ?.replace(/\\([\da-f]{4});/gi, (_, code) => String.fromCharCode(parseInt(code, 16)));
    const id = this.field("id");
    if (name === undefined || name.includes("/") || (name === "") !== (id === ROOT_ID)) {
      throw listing.bad(`the inode ${id} has no usable name`, RUN_AGAIN);
    }
    if (type !== "FILE" && type !== "DIRECTORY" && type !== "SYMLINK") {
      throw listing.bad(`the inode ${id} has the unknown type ${quoted(type ?? "")}`, RUN_AGAIN);
    }
    const isStriped = fields.get("blockType")?.trim() === "STRIPED";
    const fileFlags =
      (isStriped ? FileFlag.erasureCoded : 0) | (fields.has("file-under-construction") ? FileFlag.open : 0);
    this.ids.push(id);
    this.flags.push(type === "FILE" ? fileFlags : type === "DIRECTORY" ? FileFlag.directory : LINK);
    const length = blocks.reduce((sum, bytes) => sum + bytes, 0);
    if (!Number.isSafeInteger(length)) throw listing.pastLimit(String(length), "the file's length");
    inodes.addFile(`/${name}`, length, type === "FILE" ? this.field("preferredBlockSize") : 0);
    let end = 0;
    for (const bytes of blocks) inodes.addBlock((end += bytes));
    inodes.describeLast(Number(fields.get("mtime") ?? NaN), fields.get("permission")?.trim().split(":")[0]);
  }

  private field(name: string): number {
    return this.number(this.fields.get(name) ?? "", name);
  }

  private number(text: string, name: string): number {
    const value = /^\s*\d+\s*$/.test(text) ? Number(text) : NaN;
    if (Number.isSafeInteger(value)) return value;
    throw this.listing.bad(
      `<${name}> is ${text ? quoted(text) : "missing"}, where a whole number is due`,
      RUN_AGAIN,
    );
  }
}

/** Finds an id's place in a list, or -1. A Map holds too few entries for a large namespace. */
function finderIn(ids: readonly number[]): (id: number) => number {
  const places = new Uint32Array(ids.length).map((_, place) => place).sort((a, b) => ids[a] - ids[b]);
  return (id) => {
    let low = 0;
    for (let high = places.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (ids[places[middle]] < id) low = middle + 1;
      else high = middle;
    }
    return low < places.length && ids[places[low]] === id ? places[low] : -1;
  };
}
