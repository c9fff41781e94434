import type { Column, EngineName } from "./arena.js";
import { emptyStretch, isInUse, pad, padStarts, type Segment } from "./columns.js";
import { IdIndex } from "./id-index.js";
import { fieldCount, GroupPart, InodeRecord, INODE_RECORD_BYTES, UnpackOutcome } from "./layouts.js";
import { SEGMENT_LIMITS } from "./limits.js";
import { countMemory, machine, type Call } from "./machine.js";
import { FIELDS } from "./schema.js";
import { Workspace } from "./workspace.js";

// Sorts the inodes of a NameNode image into listing order, in two passes that threads share, and that each stay in the
// processor's cache. As the image streams by, each inode is written as a short record beside those of neighbouring
// ranks. Then each such group is written to the columns in order, and its memory is given back as the inventory grows.

export type RecordProblem = Exclude<keyof typeof UnpackOutcome, "done">;

/** What a thread decodes at a time. */
export const PART_BYTES = 2 ** 19;
const MOST_GROWTH = 8;
const GROUP_GAP_BYTES = 40;
/** The scratch for unpacking a group stays with each segment, so groups should be small beside one. */
const MOST_GROUPS = 1024;
const GROUPS_IN_CACHE = 256;
const MOST_GROUP_RANKS = 2 ** 16;
const LEAST_GROUP_RANKS = 2 ** 13;
const PAGE_BYTES = 2 ** 20;
/** A larger index of ids would leave a WebAssembly memory no room for decoding. */
const MOST_INDEX_BYTES = 3 * 2 ** 30;
const PART_WORDS = fieldCount(GroupPart);

/** Its memory goes back to the system when it is resized to nothing, without waiting for the collector. */
const ResizableBuffer = ArrayBuffer as unknown as new (
  bytes: number,
  options: { maxByteLength: number },
) => ArrayBuffer & { resize(bytes: number): void };

/** The records of neighbouring ranks, held outside the kernel's 4 GiB. */
export class RecordGroup {
  bytes = 0;
  nameBytes = 0;
  listValues = 0;
  private readonly pages: InstanceType<typeof ResizableBuffer>[] = [];
  private last = new Uint8Array(0);

  constructor(
    readonly firstRank: number,
    readonly ranks: number,
  ) {}

  /** The root has the first rank, and no row. */
  get rows(): number {
    return this.firstRank === 0 ? this.ranks - 1 : this.ranks;
  }

  add(records: Uint8Array, parts: Uint32Array, part: number): void {
    this.nameBytes += parts[part + GroupPart.nameBytes];
    this.listValues += parts[part + GroupPart.listValues];
    for (let start = parts[part + GroupPart.start], end = parts[part + GroupPart.end]; start < end;) {
      const at = this.bytes % PAGE_BYTES;
      if (at === 0) {
        countMemory(PAGE_BYTES);
        this.pages.push(new ResizableBuffer(PAGE_BYTES, { maxByteLength: PAGE_BYTES }));
        this.last = new Uint8Array(this.pages[this.pages.length - 1], 0, PAGE_BYTES);
      }
      const size = Math.min(end - start, PAGE_BYTES - at);
      machine.copy(this.last, at, records.subarray(start, (start += size)));
      this.bytes += size;
    }
  }

  moveTo(column: Column<Uint8Array>): Column<Uint8Array> {
    column.resize(0).reserve(this.bytes);
    for (const page of this.pages.splice(0)) {
      column.append(new Uint8Array(page, 0, Math.min(PAGE_BYTES, this.bytes - column.length)));
      page.resize(0);
    }
    return column;
  }

  /** Shows `visit` each record's rank and name, and gives the records up. */
  forEachName(scratch: Column<Uint8Array>, visit: (rank: number, name: Uint8Array) => void): void {
    const bytes = this.moveTo(scratch).view();
    const view = new DataView(bytes.buffer, bytes.byteOffset);
    for (let at = 0, end; at < bytes.length; at = end) {
      const name = at + INODE_RECORD_BYTES + 8 * view.getUint32(at + InodeRecord.listValues, true);
      end = name + view.getUint16(at + InodeRecord.nameLength, true);
      visit(view.getUint32(at + InodeRecord.rank, true), bytes.subarray(name, end));
    }
  }
}

/** The first pass. It keeps the inodes whose ids are in `index`, and an id's number there is its rank. */
export class InodeSorter {
  readonly index: IdIndex;
  /** For the caller to fill with messages of the INODE section. */
  readonly text: Column<Uint8Array>;
  /** How many messages have been decoded. */
  inodes = 0;
  private readonly space: Workspace;
  private readonly buffers: [
    drafts: Column<Uint8Array>,
    parts: Column<Uint32Array>,
    records: Column<Uint8Array>,
  ][] = [];
  private shift = 0;
  private made?: RecordGroup[];

  constructor(
    engine: EngineName,
    mostIds: number,
    private readonly threads: number,
  ) {
    this.space = new Workspace(emptyStretch(IdIndex.bytesFor(mostIds) > MOST_INDEX_BYTES ? "ts" : engine));
    this.index = new IdIndex(this.space.columns.arena, mostIds);
    this.text = this.space.bytes(0);
  }

  /** In the order of their ranks. No id may be added to the index afterwards. */
  get groups(): RecordGroup[] {
    if (this.made) return this.made;
    const ranks = this.index.ids.length;
    const least = Math.floor(Math.log2(Math.min(LEAST_GROUP_RANKS, SEGMENT_LIMITS.fileLength)));
    const wanted = Math.max(ranks / MOST_GROUPS, Math.min(ranks / GROUPS_IN_CACHE, MOST_GROUP_RANKS));
    this.shift = Math.max(least, Math.ceil(Math.log2(wanted)));
    const size = 2 ** this.shift;
    return (this.made = Array.from(
      { length: Math.ceil(ranks / size) },
      (_, group) => new RecordGroup(group * size, Math.min(size, ranks - group * size)),
    ));
  }

  /** Decodes the whole messages in `text`, and returns their size; -1 if one is damaged. */
  decode(): number {
    const { space, text, index, groups, buffers, shift } = this;
    const calls: Call[] = [];
    let end = 0;
    for (let from; (from = end) < text.length;) {
      end = space.kernel.endOfMessages(text, from, Math.min(from + PART_BYTES, text.length), text.length);
      if (end === from) break;
      const own = (buffers[calls.length] ??= [
        space.bytes(0),
        space.words(groups.length * PART_WORDS),
        space.bytes(0),
      ]);
      const room = MOST_GROWTH * Math.max(end - from, Math.min(text.length, 1.25 * PART_BYTES));
      own[0].resize(0).reserve(room);
      own[2].resize(0).reserve(room + GROUP_GAP_BYTES * groups.length);
      const ranking = [index.slots, index.slots.length, index.ids, shift, groups.length] as const;
      calls.push(space.calls.decodeInodes(text, from, end, ...ranking, ...own));
    }
    const counts = machine.runAll(calls, this.threads);
    for (let call = 0; call < calls.length; call++) {
      if (counts[call] < 0) return -1;
      this.inodes += counts[call];
      const [, parts, records] = buffers[call];
      groups.forEach((group, number) => group.add(records.array, parts.array, number * PART_WORDS));
    }
    return end;
  }
}

/**
 * The second pass: appends a row for each record of these groups, but leaves `filePrefix` to be filled in. `owner` then
 * holds numbers of the image's string table.
 */
export function unpackGroups(
  columns: Segment,
  groups: readonly RecordGroup[],
  threads: number,
): RecordProblem | undefined {
  const { fileLength, fileNames, blockList } = columns;
  let [row, nameAt, listAt] = [fileLength.length, fileNames.length, blockList.length];
  const sum = (count: "rows" | "nameBytes" | "listValues"): number =>
    groups.reduce((total, group) => total + group[count], 0);
  if (sum("listValues") > 0) padStarts(columns.blockListStart, row);
  for (const field of FIELDS) {
    const isWritten = field.name === "modified" || field.name === "owner" || isInUse(columns, field);
    if (field.per || !isWritten) continue;
    pad(columns, field, row);
    columns[field.starts ?? field.name].extend(sum("rows"));
  }
  fileNames.extend(sum("nameBytes"));
  blockList.extend(sum("listValues"));

  const space = new Workspace({ columns, first: 0, count: 0 });
  try {
    const calls = groups.map((group) => {
      const records = [group.moveTo(space.bytes(0)), group.bytes, group.firstRank, group.ranks] as const;
      const target = [row, nameAt, (nameAt += group.nameBytes), listAt] as const;
      [row, listAt] = [row + group.rows, listAt + group.listValues];
      return space.calls.unpackRecords(...records, space.words(group.ranks), ...target);
    });
    const outcome = Array.from(machine.runAll(calls, threads)).find(
      (outcome) => outcome !== UnpackOutcome.done,
    );
    return outcome === undefined ? undefined : (Object.keys(UnpackOutcome)[outcome] as RecordProblem);
  } finally {
    space.close();
  }
}
