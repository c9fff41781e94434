// The lists of the distributed cache, such as mapreduce.job.cache.files: URIs with commas between, each with an
// optional #alias. This file alone reads and writes their items.
import type { Configuration } from "../config/configuration.js";
import type { Path } from "../core/fs/path.js";

/** One item of a cache list. */
export interface CacheItem {
  /** The item without its alias, still escaped. */
  readonly uri: string;
  /** The same with its escapes decoded, as a Path takes it. */
  readonly location: string;
  /** What followed `#`, if anything did. */
  readonly alias?: string;
  /** Its name in a task's working directory. */
  readonly linkName: string;
}

/** The items under a key, in order. */
export function readCacheList(conf: Configuration, key: string): CacheItem[] {
  return conf.getTrimmedStrings(key).map(parseCacheUri);
}

export function parseCacheUri(text: string): CacheItem {
  const [, uri, fragment] = /^(.?[^#]*)(?:#(.*))?$/s.exec(text) as string[];
  const location = decode(uri);
  const alias = fragment ? decode(fragment) : undefined;
  const names = location.split("/").filter(Boolean);
  // For a directory that is named as `libjars/*`, a NodeManager links every file in it.
  const linkName = names.at(-1) === "*" ? names.slice(-2).join("/") : (alias ?? names.at(-1) ?? "");
  return { uri, location, alias, linkName };
}

/** A path as one item of a cache list, which Java's URI class reads back unchanged. */
export function cacheUri(path: Path, alias?: string): string {
  const encode = (text: string): string => encodeURI(text).replace(/[#?,$]/g, encodeURIComponent);
  return `${path.withPathname(encode(path.pathname))}${alias === undefined ? "" : `#${encode(alias)}`}`;
}

/** A "%" that starts no escape is taken as it stands, where Hadoop would refuse the URI. */
function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
