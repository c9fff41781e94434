import type { Configuration } from "../config/configuration.js";
import type { FileStatus, FileSystem } from "../fs/file-system.js";
import { parseGlob, type NamePattern } from "../core/fs/glob-pattern.js";
import { compareNames, Path } from "../core/fs/path.js";
import { homeDirectory, localPath, qualify } from "../fs/qualify.js";
import type { Stores } from "../fs/stores.js";
import { codeOf, SplitwrightError } from "../core/support/errors.js";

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
  NOT_EMPTY: "Directory is not empty",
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

export function oddEntry({ shown, status }: Found, cure?: string): SplitwrightError {
  return new SplitwrightError("NOT_A_FILE", `\`${shown}': It is ${status.oddity}${cure ? "." : ""}`, {
    cure,
  });
}

/** The path of an entry whose name is not UTF-8 leads to nothing, or to another file. */
export function nameable(operand: Operand): Found {
  const entry = found(operand);
  if (entry.status.oddity === "not named in valid UTF-8") throw oddEntry(entry);
  return entry;
}

export function foundFile(operand: Operand): Found {
  if (operand.status?.isDirectory) throw complaint("NOT_A_FILE", operand.shown);
  return nameable(operand);
}

export function childOf({ shown, path, store }: Operand, name: string): Operand {
  const separator = shown.endsWith("/") ? "" : "/";
  return { shown: shown === "." ? name : shown + separator + name, path: path.child(name), store };
}

/** Hadoop keeps a local file's checksums in a file beside it, and hides that. */
export function isNamedAsChecksums({ scheme, name }: Path): boolean {
  return scheme.toLowerCase() === "file" && name.startsWith(".") && name.endsWith(".crc");
}

/**
 * Turns the words of a command line into operands. Without `onLeftOut`, links to nothing are passed over, as in
 * Hadoop. With it they are entries like any other, and it is told of whatever a store cannot list.
 */
export class Operands {
  constructor(
    private readonly conf: Configuration,
    readonly stores: Stores,
    private readonly signal?: AbortSignal,
    private readonly onLeftOut?: (problem: SplitwrightError) => void,
  ) {}

  /** The word as it stands, on the default file system unless it names another. */
  async literal(word: string): Promise<Operand> {
    return this.lookUp(await this.locate(word));
  }

  async local(word: string): Promise<Operand> {
    const path = word.startsWith("file:/") ? withinRoot(new Path(word), word) : localPath(word);
    const shown = word.startsWith("file:/") ? word.replace(/^file:(\/\/[^/]*)?/, "") : word;
    return this.lookUp({ shown, path, store: await this.stores.of(path) });
  }

  async lookUp(operand: Operand): Promise<Operand> {
    return { ...operand, status: await this.statusOf(operand.store, operand.path) };
  }

  statusAsIs(store: FileSystem, path: Path): Promise<FileStatus | undefined> {
    return store.statusAsIs?.(path, this.signal) ?? store.status(path, this.signal);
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
  async *pagesOf(directory: Operand, extent?: "with checksums"): AsyncGenerator<Found[]> {
    for await (const page of this.list(directory.store, directory.path, this.onLeftOut)) {
      // A file lists as itself.
      if (page.length === 1 && page[0].path.pathname === directory.path.pathname)
        throw complaint("NOT_A_DIRECTORY", directory.shown);
      yield page
        .filter(({ path }) => extent || !isNamedAsChecksums(path))
        .map((status) => ({ ...childOf(directory, status.path.name), status }));
    }
  }

  async entriesOf(directory: Operand, extent?: "with checksums"): Promise<Found[]> {
    const pages = [];
    for await (const page of this.pagesOf(directory, extent)) pages.push(page);
    return pages.flat();
  }

  async sortedEntriesOf(directory: Operand): Promise<Found[]> {
    return (await this.entriesOf(directory)).sort((a, b) => compareNames(a.path.name, b.path.name));
  }

  /** Throws unless a new file could go there. A word that ends in a slash names the directory itself. */
  async requireParent({ shown, path, store }: Operand): Promise<void> {
    const parent = /(^|\/)\.{0,2}$/.test(shown) ? path : path.parent;
    const status = await store.status(parent, this.signal);
    if (status?.isDirectory) return;
    if (status) {
      // On S3 a directory may have the name of an object.
      for await (const [entry] of this.list(store, parent))
        if (entry?.path.pathname !== parent.pathname) return;
      throw complaint("NOT_A_DIRECTORY", shown, `\`${parent}' is not a directory`);
    }
    throw complaint(
      "NOT_FOUND",
      shown,
      `${COMPLAINTS.NOT_FOUND}: \`${path.scheme}://${path.authority}${path.pathname}'`,
    );
  }

  private async statusOf(store: FileSystem, path: Path): Promise<FileStatus | undefined> {
    const status = await this.statusAsIs(store, path);
    return status && this.shows(status) ? status : undefined;
  }

  private async *list(
    store: FileSystem,
    path: Path,
    onLeftOut?: Operands["onLeftOut"],
  ): AsyncGenerator<FileStatus[]> {
    for await (const page of store.list(path, { signal: this.signal, asIs: true, onLeftOut }))
      yield page.filter((status) => this.shows(status));
  }

  private shows({ oddity }: FileStatus): boolean {
    return this.onLeftOut !== undefined || oddity !== "a symbolic link to nothing";
  }

  private async locate(word: string): Promise<Operand> {
    const typed = new Path(word);
    const path = typed.isAbsolute
      ? withinRoot(qualify(typed, this.conf), word)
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
    const status = await this.statusOf(store, path);
    if (wildAt < 0) return status ? [status] : [];
    if (!status || status.oddity) return [];
    const accepts = pattern[wildAt] as (name: string) => boolean;
    // What no path can name on S3 has one of these for a name.
    const onLeftOut = ["", ".", ".."].some(accepts) ? this.onLeftOut : undefined;
    const chosen: FileStatus[] = [];
    try {
      // A file lists as itself. It is listed all the same, since on S3 a directory may have its name.
      for await (const page of this.list(store, path, onLeftOut)) {
        for (const entry of page) {
          const isEntry = entry.path.pathname !== path.pathname && !isNamedAsChecksums(entry.path);
          if (isEntry && accepts(entry.path.name)) chosen.push(entry);
        }
      }
    } catch (error) {
      if (codeOf(error) !== "NOT_FOUND") throw error;
    }
    const rest = pattern.slice(wildAt + 1);
    if (rest.length === 0) return chosen;
    const searched = chosen
      .filter(({ isDirectory }) => isDirectory)
      .map((directory) => (directory.oddity ? [directory] : this.match(store, directory.path, rest)));
    return (await Promise.all(searched)).flat();
  }
}

function below(directory: Path, relative: string): Path {
  return withinRoot(
    directory.withPathname(new Path(`/./${directory.pathname}/${relative}`).pathname),
    relative,
  );
}

/** A ".." too many stays at the root of the local disk. Other stores have no such rule. */
function withinRoot(path: Path, word: string): Path {
  const pathname = path.pathname.replace(/^(\/\.\.(?=\/|$))+/, "") || "/";
  if (pathname === path.pathname) return path;
  if (path.scheme.toLowerCase() === "file") return path.withPathname(pathname);
  throw complaint("BAD_PATH", word, "Leads above the root directory");
}

function relativePath(from: string, to: string): string {
  const [up, down] = [from, to].map((pathname) => pathname.split("/").filter(Boolean));
  let shared = 0;
  while (shared < up.length && up[shared] === down[shared]) shared++;
  return [...up.slice(shared).fill(".."), ...down.slice(shared)].join("/") || ".";
}
