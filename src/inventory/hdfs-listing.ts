import baseline from "#baseline";
import { copyInto } from "../support/bytes.js";
import { MalformedProto } from "../support/protobuf.js";
import type { PageFacts } from "../core/kernel/baseline/hdfs-page.js";
import type { PlainInterner } from "../core/kernel/baseline/interner.js";
import { allowBlocks } from "../core/kernel/blocks.js";
import { Description, DESCRIPTION_DOUBLES, fieldCount, Page, wordsOf } from "../core/kernel/layouts.js";
import type { RowWriter } from "../core/kernel/row-writer.js";
import { KernelRows } from "../core/kernel/rows.js";

export interface DecodedPage {
  readonly hasMore: boolean;
  readonly lastName: Buffer;
  /** Which of the page's entries is a symbolic link, or -1. */
  readonly link: number;
}

/** Gives numbers to the names in a reply. */
export interface PageNames {
  /** The node that a DatanodeInfo describes, and the bytes of its DatanodeID. */
  nodeOf(info: Buffer): { readonly node: number; readonly id: Uint8Array };
  ownerId(name: string): number;
}

/** Real entries, blocks and replicas all take more than this, so one pass nearly always has room. */
const REPLY_BYTES_PER_ROW = 64;
const TEXT_BYTES_PER_ROW = 64;
const SLASH = 0x2f;

/** Appends a NameNode's DirectoryListings to one segment, and remembers its DataNodes from page to page. */
export class ListingDecoder {
  private readonly rows: KernelRows | undefined;
  private plainNodes?: PlainInterner;

  constructor(
    readonly writer: RowWriter,
    private readonly names: PageNames,
  ) {
    this.rows = writer.columns.arena.engine === "wasm" ? new KernelRows(writer) : undefined;
  }

  /** `directory` is the path that was listed. A damaged reply appends nothing, and throws. */
  decode(reply: Buffer, directory: Buffer): DecodedPage {
    const { writer, rows } = this;
    const prefix = directory.at(-1) === SLASH ? directory : Buffer.concat([directory, Buffer.of(SLASH)]);
    const firstRow = writer.columns.fileLength.length;
    const undo = writer.mark();
    try {
      for (let room = Math.ceil((reply.length + prefix.length) / REPLY_BYTES_PER_ROW); ; undo()) {
        const facts = rows
          ? runKernel(rows, reply, prefix, directory.length, room)
          : this.runTwin(reply, prefix, directory.length);
        if (facts === undefined) room *= 4;
        else if (facts.newNodes.length > 0) this.learn(reply, facts.newNodes);
        else {
          this.describe(reply, firstRow, facts.descriptions);
          const { hasMore, lastName, lastNameEnd, link } = facts;
          return { hasMore, lastName: Buffer.from(reply.subarray(lastName, lastNameEnd)), link };
        }
      }
    } catch (error) {
      undo();
      throw error;
    }
  }

  release(): void {
    this.rows?.release();
  }

  private runTwin(reply: Buffer, prefix: Buffer, pathBytes: number): PageFacts {
    const { PlainInterner, PlainPage } = baseline;
    const facts = new PlainPage(
      this.writer,
      (this.plainNodes ??= new PlainInterner()),
      reply,
      prefix,
      pathBytes,
    ).decode();
    if (facts === undefined) throw new MalformedProto();
    return facts;
  }

  /** The page is then decoded afresh, which ends after the first pages. */
  private learn(reply: Buffer, newNodes: readonly number[]): void {
    const learnt = new Set<string>();
    for (let at = 0; at < newNodes.length; at += 2) {
      const { node, id } = this.names.nodeOf(reply.subarray(newNodes[at], newNodes[at + 1]));
      const key = Buffer.from(id).toString("latin1");
      if (learnt.has(key)) continue;
      this.rows?.learnNode(id, node);
      this.plainNodes?.add(id, node);
      learnt.add(key);
    }
  }

  private describe(reply: Buffer, firstRow: number, descriptions: readonly number[]): void {
    let [known, knownEnd, owner] = [0, 0, 0];
    for (let at = 0, row = firstRow; at < descriptions.length; at += 3) {
      const start = descriptions[at + 1];
      const end = descriptions[at + 2];
      // Neighbours mostly have one owner, and then no string is made.
      let same = 0;
      if (end - start === knownEnd - known)
        while (start + same < end && reply[start + same] === reply[known + same]) same++;
      if (same !== end - start || same !== knownEnd - known) {
        [known, knownEnd, owner] = [start, end, this.names.ownerId(reply.toString("utf8", start, end))];
      }
      this.writer.setFact("modified", row, descriptions[at]);
      this.writer.setFact("owner", row++, owner);
    }
  }
}

/** Undefined if `room` rows of some kind were too few. */
function runKernel(
  rows: KernelRows,
  reply: Buffer,
  prefix: Buffer,
  pathBytes: number,
  room: number,
): PageFacts | undefined {
  const { arena, fileLength } = rows.writer.columns;
  allowBlocks(rows.writer.columns, fileLength.length);
  rows.reserve(room, 2 * room, room * TEXT_BYTES_PER_ROW);
  const input = arena.column(Uint8Array, reply.length + prefix.length);
  const state = arena.column(Uint32Array, fieldCount(Page)).zero();
  const described = arena.column(Float64Array, room * DESCRIPTION_DOUBLES);
  const newNodes = arena.column(Uint32Array, 2 * room);
  try {
    copyInto(input.array, 0, reply);
    copyInto(input.array, reply.length, prefix);
    const page = state.array;
    page[Page.start] = input.address;
    page[Page.end] = input.address + reply.length;
    page[Page.prefixEnd] = input.address + input.length;
    page[Page.pathEnd] = page[Page.end] + pathBytes;
    page[Page.descriptions] = described.address;
    page[Page.newNodes] = newNodes.address;
    page[Page.room] = room;
    const isSound = rows.append((kernel: { decodeListing(page: number): number }, address) => {
      page[Page.rows] = address;
      return kernel.decodeListing(state.address) !== 0;
    }, Infinity);
    if (page[Page.isFull]) return undefined;
    if (!isSound) throw new MalformedProto();

    const descriptions: number[] = [];
    const words = wordsOf(described.array);
    for (let at = 0; at < page[Page.entries] * DESCRIPTION_DOUBLES; at += DESCRIPTION_DOUBLES) {
      descriptions.push(
        described.array[at + Description.modified],
        words[2 * at + Description.owner],
        words[2 * at + Description.ownerEnd],
      );
    }
    return {
      hasMore: page[Page.hasMore] !== 0,
      lastName: page[Page.lastName],
      lastNameEnd: page[Page.lastNameEnd],
      link: page[Page.link] - 1,
      descriptions,
      newNodes: Array.from(newNodes.array.subarray(0, 2 * page[Page.newNodeCount])),
    };
  } finally {
    for (const column of [input, state, described, newNodes]) column.release();
  }
}
