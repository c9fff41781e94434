// Lists many directories of a bucket in few requests. A walk asks for thousands of small directories at once.
// Neighbours among them are fetched together by one flat request, which has no delimiter and so also brings all
// that lies below them. A directory that such a page does not hold whole is listed by itself.
import { setImmediate } from "node:timers/promises";
import { limiter, type Limiter } from "../../support/concurrency.js";
import { codeOf } from "../../support/errors.js";
import type { Bucket, Call } from "./bucket.js";
import { addPage, listDirectory, noContents, type Contents, type TakeEntry } from "./key-ranges.js";
import { isAscending, type S3Object } from "./listing-page.js";
import type { S3Settings } from "./s3-settings.js";

/** The most keys that AWS, and nearly every other server, puts in a page. */
const LARGEST_PAGE = 1000;
/** Keys below a directory, at a depth of which nothing is known yet. */
const GUESSED_KEYS = 16;

interface Directory {
  readonly prefix: string;
  /** The next directory in its parent. */
  neighbour?: Directory;
  /** Asked for, and not yet part of any request. */
  isWaiting?: boolean;
  /** The flat request that may bring it. It never rejects. */
  claim?: Promise<unknown>;
  /** Every key below it. */
  keys?: S3Object[];
}

/** Serves one walk, since what it has read ahead goes stale. */
export class TreeLister {
  private readonly known = new Map<string, Directory>([["", { prefix: "" }]]);
  /** By depth: the totals of the directories listed so far. */
  private readonly seen: ({ directories: number; objects: number; prefixes: number } | undefined)[] = [];
  private readonly limit: Limiter;
  private mayListFlat: boolean;

  constructor(
    private readonly bucket: Bucket,
    private readonly settings: S3Settings,
  ) {
    this.limit = limiter(settings.concurrency);
    this.mayListFlat = bucket.isSorted;
  }

  /** Whether a listing has shown it, which saves asking if it is an object. */
  isDirectory(prefix: string): boolean {
    return this.known.has(prefix);
  }

  /** The rows of a directory's entries in S3A's order; undefined if no key starts with `prefix`. */
  async list(prefix: string, call: Call, take: TakeEntry): Promise<number[] | undefined> {
    const directory = this.known.get(prefix) ?? { prefix };
    let contents: Contents | undefined;
    while (contents === undefined) {
      directory.isWaiting = directory.claim === undefined;
      // Without a claim, a turn of the event loop lets the walk ask for the neighbours first.
      await (directory.claim ?? (directory.keys ? undefined : setImmediate()));
      contents = directory.keys
        ? this.fromKeys(directory, directory.keys, take)
        : await this.limit(() => this.fetch(directory, call, take));
    }
    return prefix === "" || contents.objectCount + contents.prefixes.length > 0 ? contents.rows : undefined;
  }

  /** Undefined where a flat request brings the directory, or may. */
  private async fetch(directory: Directory, call: Call, take: TakeEntry): Promise<Contents | undefined> {
    if (directory.claim || directory.keys) return undefined;
    directory.isWaiting = false;
    const depth = depthOf(directory.prefix);
    if (this.mayListFlat && this.seen[depth]) {
      // The page must have room for one key more, which shows that the last directory is whole.
      const keysInEach = 1.1 * Math.max(1, this.keysBelow(depth));
      const most = Math.floor((Math.min(this.settings.pageSize, LARGEST_PAGE) - 1) / keysInEach);
      const run = [directory];
      for (let next = directory.neighbour; next?.isWaiting && run.length < most; next = next.neighbour) {
        if (next.claim || next.keys) break;
        run.push(next);
      }
      if (run.length > 1) await this.claim(run, Math.ceil(run.length * keysInEach) + 1, call);
      if (directory.keys) return undefined;
    }
    const contents = await listDirectory(this.bucket, directory.prefix, this.settings.pageSize, call, take);
    this.learn(directory, contents);
    return contents;
  }

  private async claim(run: Directory[], size: number, call: Call): Promise<void> {
    const listing = this.listFlat(run, size, call).finally(() => {
      for (const directory of run) directory.claim = undefined;
    });
    const claim = listing.catch(() => {});
    for (const directory of run) directory.claim = claim;
    try {
      await listing;
    } catch (error) {
      // A bucket's policy may demand a delimiter, and an old server may know no start-after.
      if (codeOf(error) !== "PERMISSION_DENIED" && codeOf(error) !== "S3_ERROR") throw error;
      this.mayListFlat = false;
    }
  }

  /** Gives `keys` to each directory of the run that one page holds whole. */
  private async listFlat(run: Directory[], size: number, call: Call): Promise<void> {
    const name = run[0].prefix.slice(0, -1);
    const parent = name.slice(0, name.lastIndexOf("/") + 1);
    // A full stop is the character before the slash, so this skips nearly all that sorts before the directory.
    const after = `${name}.~`;
    const { objects, next } = await this.bucket.page({ prefix: parent, size, after, isFlat: true }, call);
    this.mayListFlat &&= isAscending([after, ...objects.map(({ key }) => key)]);
    if (!this.mayListFlat) return;
    const { below } = group(objects, parent);
    for (const directory of run) {
      const mayGoOn = next !== undefined && objects.at(-1)?.key.startsWith(directory.prefix);
      if (!mayGoOn) directory.keys = below.get(directory.prefix);
    }
  }

  /** The keys came in one page, so S3A too would see the directory in one. */
  private fromKeys(directory: Directory, keys: S3Object[], take: TakeEntry): Contents {
    directory.keys = undefined;
    directory.isWaiting = false;
    const { objects, below } = group(keys, directory.prefix);
    const page = { objects, prefixes: [...below.keys()] };
    const contents = addPage(noContents(), page, take);
    for (const child of this.learn(directory, contents)) child.keys = below.get(child.prefix);
    return contents;
  }

  /** Gives the directories inside. */
  private learn({ prefix }: Directory, { prefixes, objectCount }: Contents): Directory[] {
    const totals = (this.seen[depthOf(prefix)] ??= { directories: 0, objects: 0, prefixes: 0 });
    totals.directories++;
    totals.objects += objectCount;
    totals.prefixes += prefixes.length;
    const children = prefixes.map((inner) => this.known.get(inner) ?? { prefix: inner });
    for (const [index, child] of children.entries()) {
      this.known.set(child.prefix, Object.assign(child, { neighbour: children[index + 1] }));
    }
    return children;
  }

  /** An estimate for one directory. */
  private keysBelow(depth: number): number {
    const totals = this.seen[depth];
    if (totals === undefined) return GUESSED_KEYS;
    return (totals.objects + totals.prefixes * this.keysBelow(depth + 1)) / totals.directories;
  }
}

function depthOf(prefix: string): number {
  return prefix.split("/").length - 1;
}

/** Does what a delimiter does: `objects` lie directly under `prefix`, and the rest `below` longer prefixes. */
function group(
  keys: readonly S3Object[],
  prefix: string,
): { objects: S3Object[]; below: Map<string, S3Object[]> } {
  const objects: S3Object[] = [];
  const below = new Map<string, S3Object[]>();
  for (const object of keys) {
    const inner = object.key.slice(0, object.key.indexOf("/", prefix.length) + 1);
    if (inner === "") objects.push(object);
    else if (!below.get(inner)?.push(object)) below.set(inner, [object]);
  }
  return { objects, below };
}
