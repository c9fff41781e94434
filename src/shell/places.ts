import { familyOfScheme, schemeOf } from "../config/store-traits.js";
import type { FileStatus, FileSystem } from "../fs/file-system.js";
import type { Path } from "../core/fs/path.js";
import type { Invocation } from "./invocation.js";
import { complaint, type Found, type Operand } from "./operands.js";

// Where a path really leads. Guards compare these, since one file has many spellings.

/** A path on the store that holds it, past any mount table. */
export interface Place {
  readonly store: FileSystem;
  readonly path: Path;
}

/** For a "change" it refuses a mount table's own paths. */
export async function placeOf(call: Invocation, { store, path }: Place, purpose?: "change"): Promise<Place> {
  if (!store.resolve) return { store, path };
  if (store.resolve(path, purpose) === path) return { store, path };
  const target = await call.operands.stores.targetOf(path);
  return { store: await call.operands.stores.unmounted(target), path: target };
}

/** Past every link too. */
export async function realPathOf({ store, path }: Place): Promise<Path> {
  return (await store.realPath?.(path)) ?? path;
}

/** Past the links above it. The entry itself may be a link. */
export async function realEntryOf({ store, path }: Place): Promise<Path> {
  return path.name === "" ? path : (await realPathOf({ store, path: path.parent })).child(path.name);
}

export function isWithin(path: Path, directory: Path): boolean {
  return directory.pathname === "/" || `${path.pathname}/`.startsWith(`${directory.pathname}/`);
}

/** One text for every spelling of a server's or a bucket's name. */
export function serverOf({ scheme, authority }: Path): string {
  const { client, defaultPort } = schemeOf(scheme);
  const port = defaultPort === undefined || /:\d+$/.test(authority) ? "" : `:${defaultPort}`;
  return `${familyOfScheme(scheme)}://${client === "local" ? "" : authority.toLowerCase()}${port}`;
}

/** Refuses to put a directory in itself. A "move" takes a link as it is, and a "copy" goes through it. */
export async function refuseNesting(
  call: Invocation,
  source: Found,
  target: Operand,
  purpose: "copy" | "move",
): Promise<void> {
  if (!source.status.isDirectory || (purpose === "move" && source.status.isLink)) return;
  const [from, to] = await Promise.all([placeOf(call, source), placeOf(call, target)]);
  const [outer, inner] = await Promise.all([realPathOf(from), realPathOf(to)]);
  const isOneServer = serverOf(outer) === serverOf(inner);
  const met = isOneServer ? isWithin(inner, outer) && outer : await aliasAbove(call, from, to);
  if (!met) return;
  if (met.pathname === inner.pathname) throw identical(source, to.path);
  throw complaint("BAD_PATH", `${source.shown}' to \`${target.shown}`, "is a subdirectory of itself");
}

export function identical(source: Operand, target: Path): Error {
  return complaint("BAD_PATH", `${source.shown}' to \`${target}`, "are identical");
}

/** One cluster answers to several names and schemes. A directory's inode and its time give it away. */
async function aliasAbove(
  call: Invocation,
  directory: Place,
  { store, path }: Place,
): Promise<Path | undefined> {
  if (![path, directory.path].every(({ scheme }) => schemeOf(scheme).keepsBlocks)) return undefined;
  const look = ({ store, path }: Place): Promise<FileStatus | undefined> => store.status(path, call.signal);
  const wanted = await look(directory);
  for (let above = path; wanted?.version !== undefined; above = above.parent) {
    const status = await look({ store, path: above });
    if (status?.version === wanted.version && status.modificationTime === wanted.modificationTime)
      return above;
    if (above.name === "") break;
  }
  return undefined;
}
