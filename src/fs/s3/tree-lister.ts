// Lists many directories of a bucket in few requests. A walk asks for thousands of small directories at once.
// Neighbours among them are fetched together by one flat request, which has no delimiter and so also brings all
// that lies below them. What such a page misses is asked for again, and a large directory by itself.
import { posix } from "node:path";
import { limiter } from "../../support/concurrency.js";
import { codeOf } from "../../support/errors.js";
import { isHiddenName } from "../path.js";
import type { Bucket, Call } from "./bucket.js";
import { addPage, listDirectory, noContents, type TakeEntry } from "./key-ranges.js";
import { isInOrder, type S3Object } from "./listing-page.js";
import { PageSizer } from "./page-sizer.js";
import type { S3Settings } from "./s3-settings.js";

/** The most keys that AWS, and nearly every other server, puts in a page. */
const LARGEST_PAGE = 1000;
/** Everything else at its depth waits for a sample, so it is a short page. */
const SAMPLE_KEYS = 250;
/** More full pages than this at once would only wait to be parsed. It also bounds what is read ahead of the walk. */
const FULL_PAGES_AT_ONCE = 24;

/** Who asks for directories. An `index` is a place in the list that was asked for. */
export interface Asker {
  /** The subdirectories, but for hidden ones, will be asked for next. */
  readonly willDescend?: boolean;
  callFor(index: number): Call;
  takerFor(index: number): TakeEntry;
  /** Gets the rows of a directory's entries in S3A's order; undefined if no key starts with its prefix. */
  onListed(index: number, rows: number[] | undefined): void;
}

interface Question {
  readonly directory: Directory;
  readonly index: number;
}

class Directory {
  /** The next directory in its parent. */
  neighbour?: Directory;
  /** Asked for, and not yet part of any request. */
  isWaiting = false;
  /** The flat request that may bring it. It never rejects. */
  claim?: Promise<unknown>;
  /** Every key below it. */
  keys?: S3Object[];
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
  /** The first flat request here, while it is under way. It shows how many directories a page holds, and never rejects. */
  sample?: Promise<unknown>;
  isSampled: boolean;
}

/** Serves one walk, since what it has read ahead goes stale. */
export class TreeLister {
  private readonly known = new Map<string, Directory>([["", new Directory("")]]);
  /** By depth. */
  private readonly levels: Level[] = [];
  private readonly pageSize: number;
  private readonly limitFullPages = limiter(FULL_PAGES_AT_ONCE);
  private mayListFlat: boolean;
  private pagesAhead = 0;

  constructor(
    private readonly bucket: Bucket,
    private readonly settings: S3Settings,
  ) {
    this.pageSize = Math.min(settings.pageSize, LARGEST_PAGE);
    this.mayListFlat = bucket.isSorted;
  }

  /** Whether a listing has shown it, which saves asking if it is an object. */
  isDirectory(prefix: string): boolean {
    return this.known.has(prefix);
  }

  list(prefixes: readonly string[], asker: Asker): Promise<void> {
    const questions = prefixes.map((prefix, index) => {
      const directory = this.known.get(prefix) ?? new Directory(prefix);
      directory.isWaiting = true;
      return { directory, index };
    });
    return this.answer(questions, asker);
  }

  /** A few workers share the questions, so that there is a promise for each request and none for each directory. */
  private async answer(questions: readonly Question[], asker: Asker): Promise<void> {
    let next = 0;
    const work = async (): Promise<void> => {
      while (this.answerFromKeys(questions[next], asker)) next++;
      if (next === questions.length) return;
      const { directory, index } = questions[next];
      const { sample } = this.levelOf(directory.prefix);
      if (sample && !directory.claim) return void (await sample);
      const request = directory.claim ?? this.fetchWithNeighbours(directory, asker.callFor(index));
      if (!request) return this.listAlone(questions[next++], asker);
      const start = next;
      while (questions[next]?.directory.claim === directory.claim) next++;
      const served = questions.slice(start, next);
      await request;
      await this.answer(served, asker);
    };
    const loop = async (): Promise<void> => {
      while (next < questions.length) await work();
    };
    const workers: Promise<void>[] = [];
    while (next < questions.length && workers.length < this.settings.concurrency) workers.push(loop());
    await Promise.all(workers);
  }

  /** False if no flat request has brought the directory. Keys that came in one page, S3A too would see in one. */
  private answerFromKeys(question: Question | undefined, asker: Asker): boolean {
    if (!question?.directory.keys) return false;
    const { directory, index } = question;
    const { objects, below } = group(question.directory.keys, directory.prefix);
    directory.keys = undefined;
    directory.isWaiting = false;
    const contents = addPage(noContents(), { objects, prefixes: [...below.keys()] }, asker.takerFor(index));
    for (const child of this.link(contents.prefixes)) child.keys = below.get(child.prefix);
    asker.onListed(index, contents.rows);
    return true;
  }

  private async listAlone({ directory, index }: Question, asker: Asker): Promise<void> {
    const { prefix } = directory;
    const call = asker.callFor(index);
    directory.isWaiting = false;
    const { rows, prefixes, objectCount } = await listDirectory(
      this.bucket,
      prefix,
      this.settings.pageSize,
      call,
      asker.takerFor(index),
      (page) => {
        if (asker.willDescend) void this.readAhead(page.prefixes, call);
      },
    );
    if (prefixes.length === 0) this.levelOf(prefix).sizer.add(Math.min(objectCount, this.pageSize));
    this.link(prefixes);
    asker.onListed(index, prefix === "" || objectCount + prefixes.length > 0 ? rows : undefined);
  }

  /**
   * Begins on subdirectories while their parent's further pages come one by one. Only the start of a walk needs that:
   * later there is enough else to ask for. What fails here is asked for again, and reported, when the walk gets there.
   */
  private async readAhead(prefixes: readonly string[], call: Call): Promise<void> {
    if (this.pagesAhead >= FULL_PAGES_AT_ONCE) return;
    const directories = this.link(prefixes);
    for (const directory of directories)
      directory.isWaiting = !isHiddenName(posix.basename(directory.prefix));
    for (const directory of directories) {
      const { sample } = this.levelOf(directory.prefix);
      if (sample) await sample;
      if (!directory.isFree || this.pagesAhead >= FULL_PAGES_AT_ONCE) continue;
      if (this.fetchWithNeighbours(directory, call)?.catch(() => {})) this.pagesAhead++;
    }
  }

  /** Undefined unless a neighbour waits too, and both are likely to fit in a page. No directory leads two requests. */
  private fetchWithNeighbours(first: Directory, call: Call): Promise<void> | undefined {
    if (!first.isWaiting) return undefined;
    const level = this.levelOf(first.prefix);
    const { missedBy } = first;
    const run = [first];
    first.isWaiting = false;
    for (let next = first.neighbour; next?.isFree; next = next.neighbour) {
      // What one page missed is shared out among several, or each miss would cost another round trip.
      const fits = missedBy
        ? run.length < missedBy.held
        : level.sizer.pageFor(run.length + 1) <= this.pageSize;
      if (!fits || !this.mayListFlat) break;
      run.push(next);
    }
    if (run.length === 1) return undefined;
    const usual = level.isSampled ? level.sizer.pageFor(run.length) : Math.min(this.pageSize, SAMPLE_KEYS);
    const size = missedBy ? Math.ceil((missedBy.size * run.length) / missedBy.held) : usual;
    const request = this.claim(run, size, call);
    if (!level.isSampled) level.sample = first.claim?.then(() => (level.sample = undefined));
    level.isSampled = true;
    return request;
  }

  private async claim(run: Directory[], size: number, call: Call): Promise<void> {
    const list = (): Promise<void> => this.listFlat(run, size, call);
    const listing = (size > LARGEST_PAGE / 2 ? this.limitFullPages(list) : list()).finally(() => {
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

  /** Gives `keys` to each directory that one page holds whole, if it is of the run or waits beyond it. */
  private async listFlat(run: Directory[], size: number, call: Call): Promise<void> {
    const name = run[0].prefix.slice(0, -1);
    const parent = name.slice(0, name.lastIndexOf("/") + 1);
    // A full stop is the character before the slash, so this skips nearly all that sorts before the directory.
    const after = `${name}.~`;
    const { objects, next } = await this.bucket.page({ prefix: parent, size, after, isFlat: true }, call);
    this.mayListFlat &&= isInOrder(after, objects);
    if (!this.mayListFlat) return;
    const { below, objects: between } = group(objects, parent);
    // The parent's own objects take room in a page too.
    const extra = between.length / below.size;
    const { sizer, sample } = this.levelOf(run[0].prefix);
    for (const [prefix, keys] of below) {
      const directory = this.known.get(prefix);
      const mayGoOn = next !== undefined && keys.at(-1) === objects.at(-1);
      // One that is cut off although it had the page to itself may be of any size.
      if (!mayGoOn || directory === run[0]) sizer.add(mayGoOn ? this.pageSize : keys.length + extra);
      const isWanted = directory?.claim ? directory.claim === run[0].claim : directory?.isWaiting;
      if (directory && isWanted && !mayGoOn) directory.keys = keys;
    }
    // A sample is short on purpose, and says nothing that the sizer has not learnt from it.
    if (sample) return;
    const missedBy = { size, held: run.filter(({ keys }) => keys).length };
    for (const directory of run) if (!directory.keys) directory.missedBy = missedBy;
  }

  /** Gives the directories inside one parent. */
  private link(prefixes: readonly string[]): Directory[] {
    const children: Directory[] = [];
    for (const prefix of prefixes) {
      const child = this.known.get(prefix) ?? new Directory(prefix);
      this.known.set(prefix, child);
      if (children.length > 0) children[children.length - 1].neighbour = child;
      children.push(child);
    }
    return children;
  }

  private levelOf(prefix: string): Level {
    return (this.levels[prefix.split("/").length] ??= { sizer: new PageSizer(), isSampled: false });
  }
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
