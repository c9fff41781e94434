import type { Configuration } from "../config/configuration.js";
import { listEntries } from "../fs/contents.js";
import type { FileStatus, FileSystem } from "../fs/file-system.js";
import { parseGlob, type NamePattern } from "../fs/glob-pattern.js";
import { compareNames, Path } from "../fs/path.js";
import { homeDirectory, localPath, qualify } from "../fs/qualify.js";
import type { Stores } from "../fs/stores.js";
import { codeOf, SplitwrightError } from "../support/errors.js";

/** A path on the command line, or one found below it. */
export interface Operand {
  /** How output and messages spell it: as relative or as absolute as it was typed. */
  readonly shown: string;
  readonly path: Path;
  readonly store: FileSystem;
  /** Absent if nothing is there. */
  readonly status?: FileStatus;
}

export type Found = Operand & { readonly status: FileStatus };

const COMPLAINTS = {
  NOT_FOUND: "No such file or directory",
  ALREADY_EXISTS: "File exists",
  NOT_A_FILE: "Is a directory",
  NOT_A_DIRECTORY: "Is not a directory",
  BAD_PATH: "Invalid argument",
} as const;

/** In the words of Hadoop's shell, which scripts match on. */
export function complaint(
  code: keyof typeof COMPLAINTS,
  shown: string,
  words: string = COMPLAINTS[code],
): SplitwrightError {
  return new SplitwrightError(code, `\`${shown}': ${words}`);
}

export function isFound(operand: Operand): operand is Found {
  return operand.status !== undefined;
}

export function found(operand: Operand): Found {
  if (isFound(operand)) return operand;
  throw complaint("NOT_FOUND", operand.shown);
}

export function foundFile(operand: Operand): Found {
  if (operand.status?.isDirectory) throw complaint("NOT_A_FILE", operand.shown);
  return found(operand);
}

export function childOf({ shown, path, store }: Operand, name: string): Operand {
  const separator = shown.endsWith("/") ? "" : "/";
  return { shown: shown === "." ? name : shown + separator + name, path: path.child(name), store };
}

/** Hadoop keeps a local file's checksums in a file beside it, and hides that. */
function isChecksumFile({ scheme, name }: Path): boolean {
  return scheme === "file" && name.startsWith(".") && name.endsWith(".crc");
}

/** Hadoop would refuse to read a local file by the checksums of the one that it replaced. */
export async function dropChecksums({ path, store }: Operand): Promise<void> {
  if (path.scheme === "file") await store.delete(path.parent.child(`.${path.name}.crc`)).catch(() => {});
}

/** Turns the words of a command line into operands. */
export class Operands {
  constructor(
    private readonly conf: Configuration,
    readonly stores: Stores,
    private readonly signal?: AbortSignal,
  ) {}

  /** The word as it stands, on the default file system unless it names another. */
  async literal(word: string): Promise<Operand> {
    return this.lookUp(await this.locate(word));
  }

  async local(word: string): Promise<Operand> {
    const path = word.startsWith("file:/") ? new Path(word) : localPath(word);
    const shown = word.startsWith("file:/") ? word.replace(/^file:(\/\/[^/]*)?/, "") : word;
    return this.lookUp({ shown, path, store: await this.stores.of(path) });
  }

  async lookUp(operand: Operand): Promise<Operand> {
    return { ...operand, status: await operand.store.status(operand.path, this.signal) };
  }

  /** What a glob matches, by name. A word without wildcards stands for itself, even if nothing is there. */
  async expand(word: string): Promise<Operand[]> {
    const { path, store } = await this.locate(word);
    const typed = new Path(word);
    const directory = this.workingDirectory(path);
    // The working directory's own name is no glob.
    const patterns = parseGlob(typed.pathname, word);
    const start = typed.isAbsolute ? path.withPathname("/") : directory;
    const statuses = await Promise.all(patterns.map((pattern) => this.match(store, start, pattern)));
    const matches = statuses.flat().map((status): Operand => {
      const { scheme, authority, pathname } = status.path;
      const shown = typed.scheme
        ? `${scheme}://${typed.authority && authority}${pathname}`
        : typed.isAbsolute
          ? pathname
          : relativePath(directory.pathname, pathname);
      return { shown, path: status.path, store, status };
    });
    if (matches.length > 0) return matches.sort((a, b) => compareNames(a.path.pathname, b.path.pathname));
    const isPlain = patterns.length === 1 && patterns[0].every((name) => typeof name === "string");
    if (!isPlain) throw complaint("NOT_FOUND", word);
    return [await this.locate(word.replace(/\\(.)/gs, "$1"))];
  }

  /** A directory's entries in the store's order, a page at a time. */
  async *pagesOf(directory: Operand): AsyncGenerator<Found[]> {
    for await (const page of directory.store.list(directory.path, { signal: this.signal })) {
      yield page
        .filter(({ path }) => !isChecksumFile(path))
        .map((status) => ({ ...childOf(directory, status.path.name), status }));
    }
  }

  async entriesOf(directory: Operand): Promise<Found[]> {
    const pages = [];
    for await (const page of this.pagesOf(directory)) pages.push(page);
    return pages.flat();
  }

  async sortedEntriesOf(directory: Operand): Promise<Found[]> {
    return (await this.entriesOf(directory)).sort((a, b) => compareNames(a.path.name, b.path.name));
  }

  /** Throws unless a new file could go there. A word that ends in a slash names the directory itself. */
  async requireParent({ shown, path, store }: Operand): Promise<void> {
    const parent = /(^|\/)\.{0,2}$/.test(shown) ? path : path.parent;
    if (await store.status(parent, this.signal)) return;
    throw complaint(
      "NOT_FOUND",
      shown,
      `${COMPLAINTS.NOT_FOUND}: \`${path.scheme}://${path.authority}${path.pathname}'`,
    );
  }

  private async locate(word: string): Promise<Operand> {
    const typed = new Path(word);
    const path = typed.isAbsolute
      ? qualify(typed, this.conf)
      : below(this.workingDirectory(qualify("/", this.conf)), typed.pathname);
    return { shown: word, path, store: await this.stores.of(path) };
  }

  /** Unlike a job, the shell pays no heed to `mapreduce.job.working.dir`. */
  private workingDirectory(on: Path): Path {
    return on.scheme === "file" ? localPath(".") : homeDirectory(on, this.conf);
  }

  private async match(
    store: FileSystem,
    start: Path,
    pattern: readonly NamePattern[],
  ): Promise<FileStatus[]> {
    const wildAt = pattern.findIndex((name) => typeof name !== "string");
    const path = below(start, pattern.slice(0, wildAt < 0 ? undefined : wildAt).join("/"));
    const status = await store.status(path, this.signal);
    if (wildAt < 0) return status ? [status] : [];
    if (!status) return [];
    const accepts = pattern[wildAt] as (name: string) => boolean;
    const entries = await listEntries(store, path, this.signal).catch((error: unknown) => {
      if (codeOf(error) === "NOT_FOUND") return [];
      throw error;
    });
    // A file lists as itself. It is listed all the same, since on S3 a directory may have its name.
    const chosen = entries.filter(
      ({ path: entry }) => entry.pathname !== path.pathname && accepts(entry.name) && !isChecksumFile(entry),
    );
    const rest = pattern.slice(wildAt + 1);
    if (rest.length === 0) return chosen;
    const directories = chosen.filter(({ isDirectory }) => isDirectory);
    return (await Promise.all(directories.map(({ path }) => this.match(store, path, rest)))).flat();
  }
}

function below(directory: Path, relative: string): Path {
  return directory.withPathname(new Path(`/./${directory.pathname}/${relative}`).pathname);
}

function relativePath(from: string, to: string): string {
  const [up, down] = [from, to].map((pathname) => pathname.split("/").filter(Boolean));
  let shared = 0;
  while (shared < up.length && up[shared] === down[shared]) shared++;
  return [...up.slice(shared).fill(".."), ...down.slice(shared)].join("/") || ".";
}
