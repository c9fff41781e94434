// Fetches neighbouring directories together, by one flat request. That has no delimiter, and so also brings all that
// lies below them. How many it takes on, and how large a page it asks for, follows from the directories seen so far.
import { limiter } from "../../support/concurrency.js";
import { codeOf } from "../../support/errors.js";
import type { Bucket, Call } from "./bucket.js";
import { isInOrder, type S3Object } from "./listing-page.js";
import { PageSizer } from "./page-sizer.js";

/** The most keys that AWS, and nearly every other server, puts in a page. */
const LARGEST_PAGE = 1000;
/** Everything else at its depth waits for a sample, so it is a short page. */
const SAMPLE_KEYS = 250;
/** More full pages than this at once would only wait to be parsed. */
export const FULL_PAGES_AT_ONCE = 24;

export class Directory {
  /** The next directory in its parent. */
  neighbour?: Directory;
  /** Asked for, and has not yet led a request. */
  isWaiting = false;
  /** The flat request that may bring it. It never rejects. */
  claim?: Promise<unknown>;
  /** Every key below it. */
  keys?: S3Object[];
  /** A flat page has ended inside it, so it may be large. */
  wasCutOff = false;
  /** A flat page that was to bring it and fell short: its size, and how many directories it held. */
  missedBy?: { readonly size: number; readonly held: number };

  constructor(readonly prefix: string) {}

  /** Whether a new flat request may take it on. */
  get isFree(): boolean {
    return this.isWaiting && !this.claim && !this.keys;
  }
}

/** The directories at one depth. */
interface Level {
  readonly sizer: PageSizer;
  isSampled: boolean;
  /** The first flat request here, while it is under way. It never rejects. */
  sample?: Promise<unknown>;
}

export class FlatPages {
  /** By depth. */
  private readonly levels: Level[] = [];
  private readonly pageSize: number;
  private readonly limitFullPages = limiter(FULL_PAGES_AT_ONCE);
  private isUsable: boolean;

  /** `known` holds the directories that listings have shown, by prefix. */
  constructor(
    private readonly bucket: Bucket,
    pageSize: number,
    private readonly known: ReadonlyMap<string, Directory>,
  ) {
    this.pageSize = Math.min(pageSize, LARGEST_PAGE);
    this.isUsable = bucket.isSorted;
  }

  /** What to wait for before `fetch`, until it is known how many directories a page holds at this depth. */
  sampleFor(directory: Directory): Promise<unknown> | undefined {
    return this.levelOf(directory).sample;
  }

  /** Learns from a directory that was listed by itself, and has no subdirectories. */
  noteSize(directory: Directory, keys: number): void {
    this.levelOf(directory).sizer.add(Math.min(keys, this.pageSize));
  }

  /**
   * Claims a directory and the free ones after it, and gives `keys` to those that the page holds whole. Undefined
   * where a flat request is unlikely to pay. No directory leads two of them, so asking again comes to an end.
   */
  fetch(first: Directory, call: Call, willDescend?: boolean): Promise<void> | undefined {
    if (!first.isWaiting || !this.isUsable) return undefined;
    first.isWaiting = false;
    const level = this.levelOf(first);
    const { missedBy } = first;
    // What one page missed is shared out among several, or each miss would cost another round trip.
    const most = missedBy ? missedBy.held : level.sizer.directoriesIn(this.pageSize);
    const run = [first];
    for (let next = first.neighbour; next?.isFree && run.length < most; next = next.neighbour) run.push(next);
    if (run.length === 1) {
      // Where directories are small, a flat request saves even a lone one the round trips for its subdirectories.
      const isSmall = level.isSampled && most > 1 && !missedBy && !first.wasCutOff;
      if (!isSmall || !willDescend || !this.known.has(first.prefix)) return undefined;
      return this.claim(run, this.listFlat(run, level.sizer.pageFor(2), call));
    }
    const usual = level.isSampled ? level.sizer.pageFor(run.length) : Math.min(this.pageSize, SAMPLE_KEYS);
    const size = missedBy ? Math.ceil((missedBy.size * run.length) / missedBy.held) : usual;
    const read = (): Promise<void> => this.listFlat(run, size, call);
    const request = this.claim(run, size > LARGEST_PAGE / 2 ? this.limitFullPages(read) : read());
    if (!level.isSampled) level.sample = first.claim?.then(() => (level.sample = undefined));
    level.isSampled = true;
    return request;
  }

  private async claim(run: Directory[], reading: Promise<void>): Promise<void> {
    const released = reading.finally(() => {
      for (const directory of run) directory.claim = undefined;
    });
    const claim = released.catch(() => {});
    for (const directory of run) directory.claim = claim;
    try {
      await released;
    } catch (error) {
      // A bucket's policy may demand a delimiter, and an old server may know no start-after.
      if (codeOf(error) !== "PERMISSION_DENIED" && codeOf(error) !== "S3_ERROR") throw error;
      this.isUsable = false;
    }
  }

  /** Gives `keys` to each directory that one page holds whole, if it is of the run or waits beyond it. */
  private async listFlat(run: Directory[], size: number, call: Call): Promise<void> {
    const name = run[0].prefix.slice(0, -1);
    const parent = name.slice(0, name.lastIndexOf("/") + 1);
    // A full stop is the character before the slash, so this skips nearly all that sorts before the directory.
    const after = `${name}.~`;
    const range = run.length === 1 ? { prefix: run[0].prefix } : { prefix: parent, after };
    const { objects, next } = await this.bucket.page({ ...range, size, isFlat: true }, call);
    this.isUsable &&= isInOrder(after, objects);
    if (!this.isUsable) return;
    const { below, objects: between } = group(objects, parent);
    // The parent's own objects take room in a page too.
    const extra = between.length / below.size;
    const { sizer, sample } = this.levelOf(run[0]);
    for (const [prefix, keys] of below) {
      const directory = this.known.get(prefix);
      const mayGoOn = next !== undefined && keys.at(-1) === objects.at(-1);
      // One that is cut off although it had the page to itself may be of any size.
      if (!mayGoOn || directory === run[0]) sizer.add(mayGoOn ? this.pageSize : keys.length + extra);
      const isWanted = directory?.claim ? directory.claim === run[0].claim : directory?.isWaiting;
      if (directory && mayGoOn) directory.wasCutOff = true;
      else if (directory && isWanted) directory.keys = keys;
    }
    // A sample is short on purpose, and says nothing that the sizer has not learnt from it.
    if (sample) return;
    const missedBy = { size, held: run.filter(({ keys }) => keys).length };
    for (const directory of run) if (!directory.keys) directory.missedBy = missedBy;
  }

  private levelOf({ prefix }: Directory): Level {
    return (this.levels[prefix.split("/").length] ??= { sizer: new PageSizer(), isSampled: false });
  }
}

/** Does to sorted keys what a delimiter does: `objects` lie directly under `prefix`, and the rest `below` longer prefixes. */
export function group(
  keys: readonly S3Object[],
  prefix: string,
): { objects: S3Object[]; below: Map<string, S3Object[]> } {
  const objects: S3Object[] = [];
  const below = new Map<string, S3Object[]>();
  for (let start = 0, end = 1; start < keys.length; start = end++) {
    const { key } = keys[start];
    const inner = key.slice(0, key.indexOf("/", prefix.length) + 1);
    if (inner === "") objects.push(keys[start]);
    else {
      while (end < keys.length && keys[end].key.startsWith(inner)) end++;
      below.set(inner, keys.slice(start, end));
    }
  }
  return { objects, below };
}
