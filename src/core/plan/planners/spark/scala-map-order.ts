import { asUri } from "../../../fs/path.js";
import { type DirectoryTable, NONE } from "../../../inventory/directories.js";
import { inHashMapOrder } from "../../../support/scala-hash-map.js";

// Spark takes a table's partition directories in the order of a Scala map whose keys are their paths. That order
// decides which partition gets which of several parts of one length.

/** Scala keeps a map of up to this many keys as a list. */
const SMALL_MAP = 4;

/**
 * The map has `directories`, in the order of Spark's listing, and is then filtered down to those that `isKept` marks.
 * It gives those, in its order.
 */
export function inScalaMapOrder(
  directories: Uint32Array,
  isKept: Uint8Array,
  table: DirectoryTable,
  isScala212: boolean,
): Uint32Array {
  const kept = directories.filter((directory) => isKept[directory]);
  if (isScala212 && directories.length <= SMALL_MAP) return kept;
  const hashes = uriHashes(table);
  if (directories.length <= SMALL_MAP) {
    // The list is filled from a hash table of 16 chains, each of them sorted.
    const spread = (directory: number): number => hashes[directory] ^ (hashes[directory] >>> 16);
    return kept.toSorted((a, b) => (spread(a) & 15) - (spread(b) & 15) || spread(a) - spread(b));
  }
  return inHashMapOrder(kept, hashes, isScala212);
}

/** Java's hash code of a string, or of one that continues the string whose code is `hash`. */
export function javaHash(text: string, hash: number = 0): number {
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash;
}

/** By directory: the hash code of its java.net.URI. */
function uriHashes(table: DirectoryTable): Int32Array {
  const hashes = new Int32Array(table.count);
  const ofPathname = new Int32Array(table.count);
  const rootOf = new Uint32Array(table.count);
  const finishers = new Map(table.roots.map((root) => [root, hashUnder(table.pathOf(root))]));
  for (let directory = 0; directory < table.count; directory++) {
    const parent = table.parent(directory);
    const isRoot = parent === NONE;
    rootOf[directory] = isRoot ? directory : rootOf[parent];
    const hash = javaHash(`/${asUri(table.name(directory))}`, isRoot ? 0 : ofPathname[parent]);
    if (!isRoot) ofPathname[directory] = hash;
    hashes[directory] = finishers.get(rootOf[directory])?.(hash) ?? 0;
  }
  return hashes;
}

/** Joins the hash of a pathname with the scheme and the authority of `root`. */
function hashUnder(root: string): (ofPathname: number) => number {
  const [, scheme = "", authority = ""] = /^(?:([^:/]+):)?(?:\/\/([^/]*))?/.exec(root) ?? [];
  const [, user, host, port = "-1"] = /^(?:([^@]*)@)?([a-z\d.-]+)(?::(\d+))?$/i.exec(authority) ?? [];
  const joined = (hash: number, part: string | undefined): number =>
    part ? (Math.imul(hash, 127) + javaHash(part)) | 0 : hash;
  const ofScheme = javaHash(scheme.toLowerCase());
  return (ofPathname) => {
    const hash = (Math.imul(ofScheme, 127) + ofPathname) | 0;
    if (host === undefined) return joined(hash, authority);
    return (javaHash(host.toLowerCase(), joined(hash, user)) + 1949 * Number(port)) | 0;
  };
}
