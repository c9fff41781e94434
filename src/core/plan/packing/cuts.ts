import { markSuffixes } from "../../inventory/name-scans.js";
import type { Inventory } from "../../inventory/inventory.js";
import { requireMemory } from "../../kernel/machine.js";
import { unsplittableSuffixes } from "../../records/codec-suffixes.js";
import { SplitwrightError } from "../../support/errors.js";
import { formatBytes, formatCount } from "../../support/format.js";
import { Pace } from "../../support/pace.js";
import type { PlanRequest } from "../planner.js";
import { splitLimit } from "../split-format.js";
import { NO_BLOCK, PiecesBuilder, type Pieces } from "./pieces.js";

// The cuts that need no more than a listing. Each counts by arithmetic before it takes much room, so an absurd plan is refused at once.

/** A piece, its place in a group, and a group of its own. Groupers that go by host take about twice this. */
const LEAST_BYTES_PER_PIECE = 28;

/** About so many pieces take so little room that it is quicker to cut them than to count them first. */
const UNCOUNTED_PIECES = 2 ** 21;

/** A size, and the setting to name if it gives too many pieces. */
export interface SizeSetting {
  readonly size: number;
  readonly key: string;
}

/** Throws unless so many pieces can be packed. */
export function admitPieces(
  { conf, inventory, planner }: PlanRequest,
  count: number,
  setting: SizeSetting,
): void {
  if (!Number.isSafeInteger(inventory.totalBytes)) {
    throw new SplitwrightError(
      "INPUT_TOO_LARGE",
      `the ${planner} planner packs less than 8 PiB at a time, and the input has ${formatBytes(inventory.totalBytes)}.`,
      { cure: "Plan fewer paths, or use the file planner." },
    );
  }
  const limit = splitLimit(Math.max(inventory.blockCount, inventory.fileCount));
  if (count > limit) {
    const cure =
      inventory.totalBytes / setting.size > count / 2
        ? `Raise ${conf.describe(setting.key)}.`
        : "The input has too many files or blocks: check its block size, or plan fewer paths.";
    throw new SplitwrightError(
      "TOO_MANY_SPLITS",
      `the input would be cut into ${formatCount(count)} parts, and the limit is ${formatCount(limit)}.`,
      { cure },
    );
  }
  requireMemory(count * LEAST_BYTES_PER_PIECE);
}

/** By file: 1 if its suffix names a codec that cannot be split, and its reader does not cut it anyway. */
export function unsplittableFiles({ conf, observer, inventory }: PlanRequest): Uint8Array {
  const suffixes = unsplittableSuffixes(conf, observer);
  if (!inventory.hasFact("splittable")) return markSuffixes(inventory, suffixes);
  const splittable = inventory.facts("splittable");
  if (!splittable.includes(0)) return new Uint8Array(inventory.fileCount);
  const marks = markSuffixes(inventory, suffixes);
  for (let file = 0; file < marks.length; file++) if (splittable[file] !== 0) marks[file] = 0;
  return marks;
}

/** Spark's cut: every `size` bytes, whatever the blocks are. An empty file gives no piece. */
export async function cutEvenly(
  request: PlanRequest,
  setting: SizeSetting,
  unsplittable: Uint8Array = unsplittableFiles(request),
): Promise<Pieces> {
  const { inventory } = request;
  const { size } = setting;
  const pace = new Pace(request.observer.signal);
  let count = 0;
  await pace.inSlices(inventory.fileCount, (from, to) => {
    let inSlice = 0;
    for (let file = from; file < to; file++) {
      const length = inventory.length(file);
      if (length > 0) inSlice += length <= size || unsplittable[file] !== 0 ? 1 : Math.ceil(length / size);
    }
    count += inSlice;
  });
  admitPieces(request, count, setting);

  const pieces = new PiecesBuilder(count);
  await pace.inSlices(inventory.fileCount, (from, to) => {
    for (let file = from; file < to; file++) {
      const length = inventory.length(file);
      const step = unsplittable[file] !== 0 ? length : size;
      for (let start = 0; start < length; start += step)
        pieces.add(file, start, Math.min(step, length - start));
    }
  });
  return pieces.finish();
}

export interface BlockRule {
  /** A longer block gives several pieces, the last two of equal length. Infinity for no limit. */
  readonly maxLength: number;
  /** As in Hadoop, blocks that are empty or pass the file's length are taken as they are listed. */
  readonly trustsBlocks: boolean;
  readonly unsplittable: Uint8Array;
}

/**
 * CombineFileInputFormat's cut: a piece for each block, and one for an unsplittable or empty file. Bytes that no block
 * covers count as hostless blocks of the file's block size.
 */
export async function cutIntoBlocks(
  request: PlanRequest,
  setting: SizeSetting,
  rule: BlockRule,
): Promise<Pieces> {
  const { inventory } = request;
  const pace = new Pace(request.observer.signal);
  const cut = async (expected: number, most: number): Promise<Pieces | undefined> => {
    const pieces = new PiecesBuilder(expected, { block: true });
    const cutter = new BlockCutter(inventory, rule, pieces, most);
    await pace.inSlices(inventory.fileCount, (from, to) => cutter.cutFiles(from, to));
    return cutter.isPastMost ? undefined : pieces.finish();
  };
  const expected = Math.max(inventory.blockCount, inventory.fileCount);
  const few = expected <= UNCOUNTED_PIECES ? await cut(expected, 2 * expected) : undefined;
  const counter = new BlockCutter(inventory, rule);
  if (few === undefined) await pace.inSlices(inventory.fileCount, (from, to) => counter.cutFiles(from, to));
  admitPieces(request, few?.count ?? counter.count, setting);
  return few ?? (await cut(counter.count, Infinity))!;
}

/** Without `pieces` it only counts. It gives up once it has more than `most` pieces. */
class BlockCutter {
  count = 0;

  constructor(
    private readonly inventory: Inventory,
    private readonly rule: BlockRule,
    private readonly pieces?: PiecesBuilder,
    private readonly most: number = Infinity,
  ) {}

  get isPastMost(): boolean {
    return this.pieces !== undefined && this.pieces.count > this.most;
  }

  cutFiles(from: number, to: number): void {
    const { inventory } = this;
    const { maxLength, trustsBlocks, unsplittable } = this.rule;
    if (this.isPastMost) return;
    for (let file = from; file < to; file++) {
      const blocks = inventory.blocksOf(file);
      const length = blocks.fileLength;
      const isOnePiece = blocks.count === 1 && length <= maxLength && blocks.end(0) === length;
      if (isOnePiece || unsplittable[file] !== 0 || (length === 0 && (blocks.count === 0 || !trustsBlocks))) {
        this.count++;
        this.pieces?.add(file, 0, length, length, blocks.count > 0 ? 0 : NO_BLOCK);
        continue;
      }
      let start = 0;
      for (let block = 0; block < blocks.count; block++) {
        const end = trustsBlocks ? blocks.end(block) : Math.min(blocks.end(block), length);
        if (trustsBlocks || end > start) this.cutBlock(file, start, end, block);
        start = end;
      }
      if (start < length) this.cutUnlocated(file, start, length, inventory.blockSize(file) || length);
    }
  }

  private cutBlock(file: number, start: number, end: number, block: number): void {
    const { pieces } = this;
    if (pieces === undefined) return void (this.count += this.piecesIn(end - start));
    const { maxLength } = this.rule;
    do {
      const left = end - start;
      const length = left <= maxLength ? left : left < 2 * maxLength ? Math.floor(left / 2) : maxLength;
      pieces.add(file, start, length, length, block);
      start += length;
    } while (start < end && !this.isPastMost);
  }

  private cutUnlocated(file: number, start: number, end: number, size: number): void {
    if (this.pieces === undefined) {
      const whole = Math.floor((end - start) / size);
      this.count += whole * this.piecesIn(size);
      start += whole * size;
    }
    for (; start < end && !this.isPastMost; start += size)
      this.cutBlock(file, start, Math.min(start + size, end), NO_BLOCK);
  }

  private piecesIn(length: number): number {
    return length <= this.rule.maxLength ? 1 : Math.ceil(length / this.rule.maxLength);
  }
}
