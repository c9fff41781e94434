// Lists many directories of a bucket in few requests. A walk asks for thousands of small directories at once.
// Neighbours among them are fetched together by one flat request, which has no delimiter and so also brings all
// that lies below them. A directory that such a page cannot hold is listed by itself.
import { setImmediate } from "node:timers/promises";
import { codeOf } from "../../core/support/errors.js";
import type { Bucket, BucketCall } from "./bucket.js";
import { addPage, listDirectory, noContents, type Contents, type TakeEntry } from "./key-ranges.js";
import { isInOrder, type S3Object } from "./listing-page.js";
import type { S3Settings } from "./s3-settings.js";

/** The most keys that AWS, and nearly every other server, puts in a page. */
const LARGEST_PAGE = 1000;
/** Keys below a directory, at a depth of which nothing is known yet. */
const GUESSED_KEYS = 20;

/** Who asks for directories. An `index` is a place in the list that was asked for. */
export interface Asker {
  callFor(index: number): BucketCall;
  takerFor(index: number): TakeEntry;
  /** Gets the rows of a directory's entries in S3A's order; undefined if no key starts with its prefix. */
  onListed(index: number, rows: number[] | undefined): void;
}

interface Directory {
  readonly prefix: string;
  /** The next directory in its parent. */
  neighbour?: Directory;
  /** Asked for, and a new flat request may take it on. */
  isWaiting?: boolean;
  /** The flat request that may bring it. It never rejects. */
  claim?: Promise<unknown>;
  /** Every key below it. */
  keys?: S3Object[];
}

interface Question {
  readonly directory: Directory;
  readonly index: number;
}

/** Serves one walk, since the keys that it keeps go stale. */
export class TreeLister {
  private readonly known = new Map<string, Directory>([["", { prefix: "" }]]);
  /** By depth: the totals of the directories listed so far. */
  private readonly totals: ({ directories: number; objects: number; prefixes: number } | undefined)[] = [];
  private mayListFlat: boolean;

  constructor(
    private readonly bucket: Bucket,
    private readonly settings: S3Settings,
  ) {
    this.mayListFlat = bucket.isSorted;
  }

  async list(prefixes: readonly string[], asker: Asker): Promise<void> {
    const questions = prefixes.map((prefix, index) => {
      const directory = this.known.get(prefix) ?? { prefix };
      directory.isWaiting = true;
      return { directory, index };
    });
    // Each glob makes a call of its own. A turn of the event loop lets those for the neighbours come first.
    await setImmediate();
    await this.answer(questions, asker);
  }

  /** A few workers share the questions, so that there are promises for each request and none for each directory. */
  private async answer(questions: readonly Question[], asker: Asker): Promise<void> {
    let next = 0;
    const work = async (): Promise<void> => {
      for (;;) {
        while (next < questions.length && this.answerFromKeys(questions[next], asker)) next++;
        if (next === questions.length) return;
        const start = next++;
        const { directory, index } = questions[start];
        const request = directory.claim ?? this.fetchWithNeighbours(directory, asker.callFor(index));
        if (request) {
          while (questions[next]?.directory.claim === directory.claim) next++;
          const served = questions.slice(start, next);
          await request;
          await this.answer(served, asker);
        } else await this.listAlone(questions[start], asker);
      }
    };
    const workers: Promise<void>[] = [];
    while (next < questions.length && workers.length < this.settings.concurrency) workers.push(work());
    await Promise.all(workers);
  }

  /** Claims a directory and the waiting ones after it, as many as a page may hold. Undefined if that is only one. */
  private fetchWithNeighbours(first: Directory, call: BucketCall): Promise<void> | undefined {
    if (!first.isWaiting || !this.mayListFlat) return undefined;
    // No directory leads two requests, so asking again comes to an end.
    first.isWaiting = false;
    // The page must have room for one key more, which shows that the last directory is whole.
    const keysInEach = 1.1 * Math.max(1, this.keysBelow(depthOf(first)));
    const most = (Math.min(this.settings.pageSize, LARGEST_PAGE) - 1) / keysInEach;
    const run = [first];
    for (let next = first.neighbour; next?.isWaiting && run.length + 1 <= most; next = next.neighbour) {
      if (next.claim || next.keys) break;
      run.push(next);
    }
    if (run.length === 1) return undefined;
    const request = this.listFlat(run, Math.ceil(run.length * keysInEach) + 1, call).finally(() => {
      for (const directory of run) directory.claim = undefined;
    });
    const claim = request.catch(() => {});
    for (const directory of run) directory.claim = claim;
    return request.catch((error: unknown) => {
      // A bucket's policy may demand a delimiter, and an old server may know no start-after.
      if (codeOf(error) !== "PERMISSION_DENIED" && codeOf(error) !== "S3_ERROR") throw error;
      this.mayListFlat = false;
    });
  }

  /** Gives `keys` to each directory of the run that one page holds whole. */
  private async listFlat(run: Directory[], size: number, call: BucketCall): Promise<void> {
    const name = run[0].prefix.slice(0, -1);
    const parent = name.slice(0, name.lastIndexOf("/") + 1);
    // A full stop is the character before the slash, so this skips nearly all that sorts before the directory.
    const after = `${name}.~`;
    const { objects, next } = await this.bucket.page({ prefix: parent, size, after, isFlat: true }, call);
    this.mayListFlat &&= isInOrder(after, objects);
    if (!this.mayListFlat) return;
    const { below } = group(objects, parent);
    for (const directory of run) {
      const mayGoOn = next !== undefined && objects.at(-1)?.key.startsWith(directory.prefix);
      if (!mayGoOn) directory.keys = below.get(directory.prefix);
      // Where the page held not even the first, its neighbours are probably as large.
      directory.isWaiting &&= run[0].keys !== undefined;
    }
  }

  /** False if no flat request has brought the directory. Keys that came in one page, S3A too would see in one. */
  private answerFromKeys({ directory, index }: Question, asker: Asker): boolean {
    if (!directory.keys) return false;
    const { objects, below } = group(directory.keys, directory.prefix);
    directory.keys = undefined;
    directory.isWaiting = false;
    const contents = addPage(noContents(), { objects, prefixes: [...below.keys()] }, asker.takerFor(index));
    for (const child of this.learn(directory, contents)) child.keys = below.get(child.prefix);
    asker.onListed(index, contents.rows);
    return true;
  }

  private async listAlone({ directory, index }: Question, asker: Asker): Promise<void> {
    const { prefix } = directory;
    directory.isWaiting = false;
    const query = { prefix, size: this.settings.pageSize };
    const contents = await listDirectory(this.bucket, query, asker.callFor(index), asker.takerFor(index));
    const isThere = this.learn(directory, contents).length + contents.objectCount > 0 || prefix === "";
    asker.onListed(index, isThere ? contents.rows : undefined);
  }

  /** Counts a directory's entries, and gives the directories among them. */
  private learn(directory: Directory, { prefixes, objectCount }: Contents): Directory[] {
    const totals = (this.totals[depthOf(directory)] ??= { directories: 0, objects: 0, prefixes: 0 });
    totals.directories++;
    totals.objects += objectCount;
    totals.prefixes += prefixes.length;
    const children = prefixes.map((prefix): Directory => this.known.get(prefix) ?? { prefix });
    for (const [index, child] of children.entries()) {
      child.neighbour = children[index + 1];
      this.known.set(child.prefix, child);
    }
    return children;
  }

  /** An estimate for one directory. */
  private keysBelow(depth: number): number {
    const totals = this.totals[depth];
    if (totals === undefined) return GUESSED_KEYS;
    return (totals.objects + totals.prefixes * this.keysBelow(depth + 1)) / totals.directories;
  }
}

function depthOf({ prefix }: Directory): number {
  return prefix.split("/").length - 1;
}

/** Does to sorted keys what a delimiter does: `objects` lie directly under `prefix`, and the rest `below` longer prefixes. */
function group(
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
