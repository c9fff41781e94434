// Lists one directory of a bucket. Each page names the next, so pages come one at a time. A large directory is
// therefore cut into ranges of keys, which are read at once.
import { precedes } from "../../core/support/utf8.js";
import type { Bucket, BucketCall, PageQuery, Position } from "./bucket.js";
import { isInOrder, type ObjectPage, type S3Object } from "./listing-page.js";

/** Turns an object, or without one a directory's prefix, into a row. Undefined leaves it out. */
export type TakeEntry = (key: string, object?: S3Object) => number | undefined;

/** What lies directly in a directory. */
export interface Contents {
  /** Objects come before directories within each page, as in S3A. That order breaks ties between splits. */
  readonly rows: number[];
  /** These two count the entries that were left out too. */
  readonly prefixes: string[];
  objectCount: number;
}

const MAX_RANGES = 16;
/** Each range reads up to a page past its end, so a much shorter one would mostly be waste. */
const PAGES_IN_RANGE = 8;
const ALPHABETS = [
  "0123456789",
  "0123456789abcdef",
  "0123456789ABCDEF",
  "0123456789abcdefghijklmnopqrstuvwxyz",
  "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
];

export async function listDirectory(
  bucket: Bucket,
  query: PageQuery,
  call: BucketCall,
  take: TakeEntry,
): Promise<Contents> {
  const first = await bucket.page(query, call);
  const contents = addPage(noContents(), first, take);
  if (first.next === undefined) return contents;
  const rest = bucket.isSorted && (await new RangeReader(bucket, query, call, take).readAfter(first));
  if (rest) return joined([contents, ...rest]);
  for await (const page of bucket.pages({ ...query, from: first.next }, call)) addPage(contents, page, take);
  return contents;
}

export function noContents(): Contents {
  return { rows: [], prefixes: [], objectCount: 0 };
}

function joined(parts: readonly Contents[]): Contents {
  return {
    rows: parts.flatMap(({ rows }) => rows),
    prefixes: parts.flatMap(({ prefixes }) => prefixes),
    objectCount: parts.reduce((sum, { objectCount }) => sum + objectCount, 0),
  };
}

export function addPage(contents: Contents, { objects, prefixes }: ObjectPage, take: TakeEntry): Contents {
  const add = (row: number | undefined): unknown => row === undefined || contents.rows.push(row);
  for (const object of objects) add(take(object.key, object));
  for (const prefix of prefixes) add(take(prefix));
  contents.prefixes.push(...prefixes);
  contents.objectCount += objects.length;
  return contents;
}

interface Range {
  readonly contents: Contents;
  /** Every key that is still to come sorts after this one. */
  after: string;
  /** The last key that may belong to it; none for the final range. */
  until?: string;
  following?: Range;
  /** The first key that the server gave, and the first that it gave past `until`. */
  first?: string;
  beyond?: string;
}

class RangeReader {
  private running = 0;
  private keptPages = 0;
  private wastedPages = 0;
  private lastObject = "";
  private firstDirectory?: string;
  private isSound = true;

  constructor(
    private readonly bucket: Bucket,
    private readonly query: PageQuery,
    private readonly call: BucketCall,
    private readonly take: TakeEntry,
  ) {}

  /**
   * The rest of the directory, range by range. Undefined where only plain paging gives S3A's order: if an object
   * sorts after a directory, which comes first depends on where the server ends its pages. Undefined too if the
   * ranges do not join up, as when the server sorts in a way of its own.
   */
  async readAfter(firstPage: ObjectPage): Promise<Contents[] | undefined> {
    const start: Range = { contents: noContents(), after: "" };
    const keys = this.keysOf(firstPage, start);
    if (!this.isSound) return undefined;
    await this.read(start, { from: firstPage.next }, keys);
    const parts: Contents[] = [];
    for (let range: Range | undefined = start; range; range = range.following) {
      if (!this.isSound || range.beyond !== range.following?.first) return undefined;
      parts.push(range.contents);
    }
    return parts;
  }

  /** `earlier` are the keys of the page before `start`, if it has been read. */
  private async read(range: Range, start: Position, earlier: string[] = []): Promise<void> {
    this.running++;
    const offshoots = this.split(range, earlier);
    try {
      for await (const page of this.bucket.pages({ ...this.query, ...start }, this.call)) {
        const keys = this.keysOf(page, range);
        if (this.isSound) this.keep(range, page, keys);
        if (!this.isSound || range.beyond !== undefined) break;
        if (page.next !== undefined) offshoots.push(...this.split(range, keys));
      }
    } catch (error) {
      this.isSound = false;
      throw error;
    } finally {
      this.running--;
    }
    await Promise.all(offshoots);
  }

  /** Hands parts of what is left of a range to new readers. */
  private split(range: Range, keys: string[]): Promise<void>[] {
    if (this.wastedPages > PAGES_IN_RANGE + this.keptPages / 2) return [];
    const cuts = guessCuts(keys, this.query.prefix, range.until, MAX_RANGES - this.running);
    return cuts.reverse().map((after) => {
      const rest: Range = { contents: noContents(), after, until: range.until, following: range.following };
      Object.assign(range, { until: after, following: rest });
      const reading = this.read(rest, { after });
      // It is awaited only when `range` is done.
      reading.catch(() => {});
      return reading;
    });
  }

  /** The keys of a page's entries in order, after a check that the server sent them so. */
  private keysOf({ objects, prefixes }: ObjectPage, range: Range): string[] {
    this.isSound &&= isInOrder(range.after, objects) && isInOrder(range.after, prefixes);
    const keys = [...objects.map(({ key }) => key), ...prefixes].sort((a, b) => (precedes(a, b) ? -1 : 1));
    range.after = keys.at(-1) ?? range.after;
    return keys;
  }

  private keep(range: Range, page: ObjectPage, keys: string[]): void {
    const belongs = (key: string): boolean => range.until === undefined || !precedes(range.until, key);
    const objects = page.objects.filter(({ key }) => belongs(key));
    const prefixes = page.prefixes.filter(belongs);
    const kept = objects.length + prefixes.length;
    range.first ??= keys[0];
    range.beyond = keys[kept];
    this.keptPages += kept / (keys.length || 1);
    this.wastedPages += (keys.length - kept) / (keys.length || 1);

    const [object, directory] = [objects.at(-1)?.key, prefixes.at(0)];
    if (object && precedes(this.lastObject, object)) this.lastObject = object;
    if (directory && !(this.firstDirectory && precedes(this.firstDirectory, directory))) {
      this.firstDirectory = directory;
    }
    if (this.firstDirectory && precedes(this.firstDirectory, this.lastObject)) this.isSound = false;
    else addPage(range.contents, { objects, prefixes }, this.take);
  }
}

/**
 * Up to `most` ascending keys at which to cut what follows a page. Names mostly count up, as in part-00999, or are
 * random. So they are read as numbers, and the page's width in those gives the places 8, 16, 32… pages ahead.
 * A wrong guess costs a request, and never changes the result.
 */
function guessCuts(keys: string[], prefix: string, until: string | undefined, most: number): string[] {
  if (keys.length < 2 || most < 1) return [];
  const [first, last] = [keys[0], keys[keys.length - 1]];
  let shared = prefix.length;
  while (shared < last.length && first[shared] === last[shared]) shared++;
  const seen = new Set(keys.flatMap((key) => key.slice(shared, shared + 2).match(/[a-z\d]/gi) ?? []));
  const alphabet = ALPHABETS.find((letters) =>
    [...seen].every((letter) => letters.includes(letter)),
  ) as string;
  const base = BigInt(alphabet.length);
  const places: number[] = [];
  for (let place = prefix.length; place < Math.min(last.length, shared + 3); place++) {
    if (alphabet.includes(last[place])) places.push(place);
  }
  const numberOf = (key: string): bigint =>
    places.reduce((sum, place) => sum * base + BigInt(Math.max(0, alphabet.indexOf(key[place]))), 0n);
  const width = numberOf(last) - numberOf(first);
  if (width <= 0n) return [];

  const pagesAhead = (pages: number): string | undefined => {
    const letters = last.slice(0, places[places.length - 1] + 1).split("");
    let rest = numberOf(last) + width * BigInt(pages);
    for (const place of places.toReversed()) {
      letters[place] = alphabet[Number(rest % base)];
      rest /= base;
    }
    const key = letters.join("");
    return rest === 0n && (until === undefined || precedes(key, until)) ? key : undefined;
  };
  const cuts: string[] = [];
  for (let pages = PAGES_IN_RANGE; cuts.length < Math.min(most, 5); pages *= 2) {
    if (pagesAhead(pages + PAGES_IN_RANGE / 2) === undefined) break;
    cuts.push(pagesAhead(pages) as string);
  }
  return cuts;
}
