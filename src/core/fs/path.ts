import { parsePath, spellPath, type PathParts } from "../inventory/path-spelling.js";
import { SplitwrightError } from "../support/errors.js";
import { isWindows } from "../support/platform.js";

/** On Windows, C:\data and \\server\share are local, and a backslash outside any other store is a slash. */
function fromWindows(text: string): string {
  if (!isWindows() || /^(?!file:)[a-z][\w+.-]+:\//i.test(text)) return text;
  const slashed = text.replace(/^\\\\/, "UNC/").replaceAll("\\", "/");
  return /^(?:[a-z]:[\\/]|\\\\)/i.test(text) ? `file:/${slashed}` : slashed;
}

/** A file or directory on some file system, spelled as Hadoop spells it. Nothing in it is percent-encoded. */
export class Path {
  /** Empty when the path has none; likewise `authority`. */
  readonly scheme: string;
  readonly authority: string;
  readonly pathname: string;

  constructor(path: string | PathParts) {
    if (path === "") {
      throw new SplitwrightError("BAD_PATH", "a path is empty.", {
        cure: "Look for an unset variable or a stray comma; a comma in a name is written \\, in a list of paths.",
      });
    }
    const parts = typeof path === "string" ? parsePath(fromWindows(path)) : path;
    this.scheme = parts.scheme;
    this.authority = parts.authority;
    this.pathname = parts.pathname || (parts.authority ? "/" : "");
  }

  get isAbsolute(): boolean {
    return this.pathname.startsWith("/");
  }

  /** The last component; empty for the root. */
  get name(): string {
    return this.pathname.slice(this.pathname.lastIndexOf("/") + 1);
  }

  /** The root is its own parent. */
  get parent(): Path {
    const slash = this.pathname.lastIndexOf("/");
    return this.withPathname(this.pathname.slice(0, slash === 0 ? 1 : Math.max(slash, 0)));
  }

  /** The name is taken literally, so it may hold `:` or glob characters. */
  child(name: string): Path {
    const separator = this.pathname === "" || this.pathname === "/" ? "" : "/";
    return this.withPathname(this.pathname + separator + name);
  }

  /** Another path on the same store. */
  withPathname(pathname: string): Path {
    return new Path({ scheme: this.scheme, authority: this.authority, pathname });
  }

  /** The path as Hadoop prints it, such as `hdfs://namenode/data` or `file:/data`. */
  toString(): string {
    return spellPath(this);
  }

  /** In JSON, a path is its text. */
  toJSON(): string {
    return this.toString();
  }
}

/** Hadoop leaves out of its input any name that starts with `_` or `.`. */
export function isHiddenName(name: string): boolean {
  return name.startsWith("_") || name.startsWith(".");
}

/** By UTF-16 code unit, as Java compares strings. No locale has a say. */
export function compareNames(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** What java.net.URI escapes in a path: it keeps letters outside ASCII, but not spaces or controls. */
const ESCAPED = /["#%<>?[\\\]^`{|}\p{Cc}\p{Z}]/gu;

/** A path as Hadoop compares and hashes it, so that `a!` comes before `a b`. */
export function asUri(path: string): string {
  return path.search(ESCAPED) < 0 ? path : path.replace(ESCAPED, encodeURIComponent);
}
