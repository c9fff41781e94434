// Lists many directories of a bucket in few requests. A walk asks for thousands of small directories at once, and
// flat pages bring most of them. What such a page misses is asked for again, and a large directory by itself.
import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { isHiddenName } from "../path.js";
import type { Bucket, Call } from "./bucket.js";
import { Directory, FlatPages, FULL_PAGES_AT_ONCE, group } from "./flat-pages.js";
import { addPage, listDirectory, noContents, type TakeEntry } from "./key-ranges.js";
import type { Page, S3Object } from "./listing-page.js";
import type { S3Settings } from "./s3-settings.js";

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

/** Serves one walk, since what it has read ahead goes stale. */
export class TreeLister {
  private readonly known = new Map<string, Directory>([["", new Directory("")]]);
  private readonly flatPages: FlatPages;
  private pagesAhead = 0;
  private hasBegun = false;
  private earlyPage?: { readonly prefix: string; readonly page: Promise<Page> };

  constructor(
    private readonly bucket: Bucket,
    private readonly settings: S3Settings,
  ) {
    this.flatPages = new FlatPages(bucket, settings.pageSize, this.known);
  }

  /**
   * The object that a key names, if any. The first path of a recursive walk is probably a directory, so its first page
   * is asked for meanwhile; `list` reports if that fails.
   */
  async objectAt(key: string, call: Call, willDescend?: boolean): Promise<S3Object | undefined> {
    const prefix = `${key}/`;
    const head = this.bucket.head(key, call);
    if (!willDescend || this.hasBegun) return head;
    this.hasBegun = true;
    const needless = new AbortController();
    const signal = AbortSignal.any([needless.signal, ...(call.signal ? [call.signal] : [])]);
    const page = this.firstPage(prefix, { ...call, signal });
    page.catch(() => {});
    const object = await head;
    if (object) needless.abort();
    else this.earlyPage = { prefix, page };
    return object;
  }

  async list(prefixes: readonly string[], asker: Asker): Promise<void> {
    const questions = prefixes.map((prefix, index) => {
      const directory = this.known.get(prefix) ?? new Directory(prefix);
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
        const { directory, index } = questions[next];
        const sample = this.flatPages.sampleFor(directory);
        if (sample && !directory.claim) {
          await sample;
          continue;
        }
        const request =
          directory.claim ?? this.flatPages.fetch(directory, asker.callFor(index), asker.willDescend);
        const start = next++;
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

  /** False if no flat request has brought the directory. Keys that came in one page, S3A too would see in one. */
  private answerFromKeys({ directory, index }: Question, asker: Asker): boolean {
    if (!directory.keys) return false;
    const { objects, below } = group(directory.keys, directory.prefix);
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
    const first = await this.firstPage(prefix, call);
    if (first.next !== undefined && asker.willDescend) void this.readAhead(first.prefixes, call);
    const { bucket, settings } = this;
    const contents = await listDirectory(
      bucket,
      prefix,
      settings.pageSize,
      call,
      asker.takerFor(index),
      first,
    );
    const { rows, prefixes, objectCount } = contents;
    if (prefixes.length === 0) this.flatPages.noteSize(directory, objectCount);
    this.link(prefixes);
    asker.onListed(index, prefix === "" || objectCount + prefixes.length > 0 ? rows : undefined);
  }

  private firstPage(prefix: string, call: Call): Promise<Page> {
    if (this.earlyPage?.prefix === prefix) return this.earlyPage.page;
    return this.bucket.page({ prefix, size: this.settings.pageSize }, call);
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
      const sample = this.flatPages.sampleFor(directory);
      if (sample) await sample;
      if (!directory.isFree || this.pagesAhead >= FULL_PAGES_AT_ONCE) continue;
      if (this.flatPages.fetch(directory, call, true)?.catch(() => {})) this.pagesAhead++;
    }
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
}
