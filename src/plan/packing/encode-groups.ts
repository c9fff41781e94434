import type { Inventory } from "../../inventory/inventory.js";
import { copyText, writeInt64, writeVLong } from "../../kernel/baseline/wire.js";
import { WireBytes } from "../../support/wire-bytes.js";
import type { SplitFileChunk } from "../split-plan.js";
import { lengthOfGroup, type Groups } from "./groups.js";

// A CombineFileSplit in job.split is its class and length, and then three counted lists: the lengths, paths and starts
// of its parts. Its record in job.splitmetainfo is its hosts, its offset in job.split, and its length again.

const CHUNK_BYTES = 256 * 1024;
/** Room for the numbers around a text, and for what the writers scribble past their end. */
const MARGIN_BYTES = 48;

export interface EncodeOptions {
  readonly className: string;
  readonly maxHosts: number;
  /** Where in job.split the first record stands. */
  readonly firstOffset: number;
}

/** The records of job.split and job.splitmetainfo, without the files' headers. A record may span chunks. */
export function* encodeGroups(
  inventory: Inventory,
  groups: Groups,
  options: EncodeOptions,
): Generator<SplitFileChunk> {
  const encoder = new GroupEncoder(inventory, groups, options);
  while (encoder.done < groups.count) yield encoder.nextChunk();
}

class Chunk {
  view = new DataView(new ArrayBuffer(CHUNK_BYTES));
  size = 0;

  /** An empty chunk grows to take anything. */
  hasRoom(bytes: number): boolean {
    const needed = this.size + bytes + MARGIN_BYTES;
    if (needed <= this.view.byteLength) return true;
    if (this.size === 0) this.view = new DataView(new ArrayBuffer(needed));
    return this.size === 0;
  }

  take(): Uint8Array {
    const bytes = new Uint8Array(this.view.buffer, 0, this.size);
    this.size = 0;
    return bytes;
  }
}

class GroupEncoder {
  done = 0;
  /** Of the group in hand: 0 before its head, and then 1 more than the elements of its lists that are written. */
  private step = 0;
  /** Where in job.split the chunk starts. */
  private offset: number;
  private readonly split = new Chunk();
  private readonly meta = new Chunk();
  /** The class and each host as Hadoop Texts, end to end. */
  private readonly texts: DataView;
  private readonly textEnds: Uint32Array;
  private readonly maxHosts: number;

  constructor(
    private readonly inventory: Inventory,
    private readonly groups: Groups,
    { className, maxHosts, firstOffset }: EncodeOptions,
  ) {
    const writer = new WireBytes();
    this.textEnds = Uint32Array.from(
      [className, ...inventory.nodes.names],
      (text) => writer.text(text).length,
    );
    const { buffer, byteOffset, length } = writer.int64(0).finish();
    this.texts = new DataView(buffer, byteOffset, length);
    this.offset = firstOffset;
    this.maxHosts = maxHosts;
  }

  nextChunk(): SplitFileChunk {
    const { count, order } = this.groups;
    for (; this.done < count; this.done++, this.step = 0) {
      const group = order === undefined ? this.done : order[this.done];
      if (!((this.step > 0 || this.writeHead(group)) && this.writeLists(group))) break;
    }
    this.offset += this.split.size;
    return { split: this.split.take(), meta: this.meta.take(), done: this.done };
  }

  /** Returns false if there is no room for it, as does `writeLists`. */
  private writeHead(group: number): boolean {
    const { split, meta, texts, textEnds } = this;
    const { hosts } = this.groups;
    const hostCount = Math.min(hosts.locate(group), this.maxHosts);
    let hostBytes = 0;
    for (let index = 0; index < hostCount; index++) {
      hostBytes += textEnds[hosts.hostId(index) + 1] - textEnds[hosts.hostId(index)];
    }
    if (!split.hasRoom(textEnds[0]) || !meta.hasRoom(hostBytes)) return false;

    const length = lengthOfGroup(this.groups, group);
    let at = writeVLong(meta.view, meta.size, hostCount);
    for (let index = 0; index < hostCount; index++) {
      const host = hosts.hostId(index);
      at = copyText(meta.view, at, texts, textEnds[host], textEnds[host + 1] - textEnds[host]);
    }
    meta.size = writeVLong(meta.view, writeVLong(meta.view, at, this.offset + split.size), length);
    split.size = writeInt64(split.view, copyText(split.view, split.size, texts, 0, textEnds[0]), length);
    this.step = 1;
    return true;
  }

  private writeLists(group: number): boolean {
    const { inventory, split } = this;
    const { pieces, members } = this.groups;
    const first = members.first[group];
    const parts = members.first[group + 1] - first;
    let list = Math.floor((this.step - 1) / parts);
    for (let part = this.step - 1 - list * parts; list < 3; list++, part = 0) {
      const numbers = list === 0 ? pieces.length : pieces.start;
      for (; part < parts; part++) {
        const piece = members.items[first + part];
        const pathSize = list === 1 ? inventory.pathSize(pieces.file[piece]) : 0;
        if (!split.hasRoom(pathSize)) {
          this.step = 1 + list * parts + part;
          return false;
        }
        const { view } = split;
        if (part === 0) view.setInt32(split.size, parts);
        const at = part === 0 ? split.size + 4 : split.size;
        split.size =
          list === 1
            ? inventory.copyPath(pieces.file[piece], view, writeVLong(view, at, pathSize))
            : writeInt64(view, at, numbers[piece]);
      }
    }
    return true;
  }
}
