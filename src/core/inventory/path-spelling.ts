/** A path, taken apart as a URI is. */
export interface PathParts {
  /** Empty when the path has none; likewise `authority`. */
  readonly scheme: string;
  readonly authority: string;
  readonly pathname: string;
}

const SCHEME_AND_AUTHORITY = /^(?:([A-Za-z][A-Za-z0-9+.-]*):(?=\/))?(?:\/\/([^/]+)|\/\/(?=\/))?/;
const UNTIDY = /\/\/|(?:^|\/)\.\.?(?:\/|$)|.\/$/s;

/** Reads a path as Hadoop's Path does: nothing is percent-decoded; `//`, `.`, `..` and a last `/` go. */
export function parsePath(text: string): PathParts {
  const [prefix, scheme = "", authority = ""] = SCHEME_AND_AUTHORITY.exec(text) ?? [""];
  return { scheme, authority, pathname: tidy(text.slice(prefix.length)) };
}

export function spellPath({ scheme, authority, pathname }: PathParts): string {
  return `${scheme && `${scheme}:`}${authority && `//${authority}`}${pathname}`;
}

const PLAINLY_TIDY = /^(?:[A-Za-z][A-Za-z0-9+.-]*:\/\/[^/]+)?(?:\/[^/.][^/]*)+$/;

/** The spelling that Hadoop would write into a split. */
export function normalizePath(text: string): string {
  return PLAINLY_TIDY.test(text) ? text : spellPath(parsePath(text));
}

function tidy(pathname: string): string {
  if (!UNTIDY.test(pathname)) return pathname;
  const kept: string[] = [];
  for (const name of pathname.split("/")) {
    if (name === ".." && kept.length > 0 && kept.at(-1) !== "..") kept.pop();
    else if (name !== "" && name !== ".") kept.push(name);
  }
  return (pathname.startsWith("/") ? "/" : "") + kept.join("/");
}
