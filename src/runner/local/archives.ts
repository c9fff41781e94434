import { createWriteStream } from "node:fs";
import { link, mkdir, realpath, rename, symlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import type { Entry, Options, ZipFile } from "yauzl";
import { messageOf, SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";

/**
 * Unpacks a cache archive into a new directory, choosing by suffix as YARN does. Links are made last, so nothing
 * is ever written through one, and a name that climbs out of the directory is an error.
 */
export async function unpack(archive: string, directory: string, signal: AbortSignal): Promise<void> {
  const name = basename(archive);
  await mkdir(directory, { recursive: true });
  try {
    if (/\.(zip|jar)$/i.test(name)) await unzip(archive, directory, signal);
    else if (/\.(tar|tgz|tar\.gz)$/i.test(name)) await untar(archive, directory, signal);
    else await rename(archive, join(directory, name));
  } catch (error) {
    signal.throwIfAborted();
    throw new SplitwrightError("BAD_ARCHIVE", `cannot unpack ${name}: ${printable(messageOf(error))}.`, {
      cure: "Pack it again.",
    });
  }
}

function inside(directory: string, entryName: string): string {
  if (entryName.startsWith("/") || entryName.split("/").includes("..")) {
    throw new Error(`its entry ${entryName} lies outside the archive's directory`);
  }
  return join(directory, entryName);
}

/** As on Hadoop, a link in a zip file becomes a plain file. */
async function unzip(archive: string, directory: string, signal: AbortSignal): Promise<void> {
  const { open } = (await import("yauzl")).default;
  const zip = await promisify<string, Options, ZipFile>(open)(archive, { lazyEntries: true });
  const extract = async (entry: Entry): Promise<void> => {
    const target = inside(directory, entry.fileName);
    const isDirectory = entry.fileName.endsWith("/");
    await mkdir(isDirectory ? target : dirname(target), { recursive: true });
    if (isDirectory) return;
    const data = await promisify<Entry, Readable>(zip.openReadStream.bind(zip))(entry);
    await pipeline(data, createWriteStream(target, { mode: 0o755 }), { signal });
  };
  await new Promise((resolve, reject) => {
    zip.on("entry", (entry: Entry) => extract(entry).then(() => zip.readEntry(), reject));
    zip.on("end", resolve).on("error", reject).readEntry();
  }).finally(() => zip.close());
}

async function untar(archive: string, directory: string, signal: AbortSignal): Promise<void> {
  const { extract } = await import("tar");
  const links: { path: string; target: string; hard: boolean }[] = [];
  await extract({
    file: archive,
    cwd: directory,
    strict: true,
    preserveOwner: false,
    filter(path, entry) {
      if (!("linkpath" in entry && entry.linkpath)) return !signal.aborted;
      links.push({ path, target: entry.linkpath, hard: entry.type === "Link" });
      return false;
    },
  });
  const root = await realpath(directory);
  for (const { path } of links) await mkdir(dirname(inside(root, path)), { recursive: true });
  for (const { path, target } of links.filter(({ hard }) => hard))
    await link(inside(root, target), inside(root, path));
  // Every parent is a true directory by now, so no link is made through another.
  for (const { path, target } of links.filter(({ hard }) => !hard)) await symlink(target, inside(root, path));
}
