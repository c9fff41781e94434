import fs, { type Stats } from "node:fs";
import { pipeline } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";
import { codeOf, SplitwrightError } from "../../core/support/errors.js";
import { fileChanged } from "../contents.js";
import { draftBeside } from "../drafts.js";
import type { RenameOptions } from "../file-system.js";
import type { Path } from "../../core/fs/path.js";
import { entryStat, nameBelow, nameOf, versionOf } from "./system-calls.js";

// Renaming and removing. A link is moved or removed itself, and never followed. The calls are synchronous, so that
// nothing of this process comes between a check and the change that relies on it.

type Name = string | Buffer;

/** So many entries are changed between two turns of the event loop, in which a signal can arrive. */
const ENTRIES_PER_TURN = 32;

function pacer(signal?: AbortSignal): () => Promise<void> {
  let count = 0;
  return async () => {
    if (++count % ENTRIES_PER_TURN === 0) await setImmediate();
    signal?.throwIfAborted();
  };
}

function namesIn(directory: Name): Buffer[] {
  return fs.readdirSync(directory, { encoding: "buffer" });
}

export async function removeTree(top: Name, signal?: AbortSignal): Promise<void> {
  const pace = pacer(signal);
  async function remove(name: Name): Promise<void> {
    await pace();
    try {
      if (!fs.lstatSync(name).isDirectory()) return fs.unlinkSync(name);
      for (const entry of namesIn(name)) await remove(nameBelow(name, entry));
      fs.rmdirSync(name);
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
    }
  }
  await remove(top);
}

export async function move(from: Path, to: Path, { overwrite, signal }: RenameOptions): Promise<void> {
  signal?.throwIfAborted();
  if (overwrite) {
    requireReplaceable(to);
    return fs.renameSync(nameOf(from), nameOf(to));
  }
  try {
    renameToFreeName(nameOf(from), nameOf(to));
  } catch (error) {
    if (codeOf(error) !== "EXDEV") throw error;
    await moveAcrossDevices(from, to, signal);
  }
}

/** A rename would put a plain file in the place of a pipe, of a device, or of a link such as /dev/stdout. */
export function requireReplaceable(path: Path): void {
  const name = nameOf(path);
  const entry = entryStat(name);
  if (entry === undefined || entry.isFile() || entry.isDirectory()) return;
  if (entry.isSymbolicLink() && !/^(\/proc\/self\/|\/dev\/)?fd\/\d+$/.test(fs.readlinkSync(name))) {
    if (!fs.existsSync(name) || fs.statSync(name).isFile()) return;
  }
  throw new SplitwrightError("NOT_A_FILE", `cannot replace ${path}: it is not a regular file.`, {
    cure: "To write into a pipe or a device, redirect the output of `fs -cat`.",
  });
}

/** rename(2) replaces its target, so the name is claimed first, by a call that fails if it is taken. */
function renameToFreeName(from: string, to: string): void {
  const source = fs.lstatSync(from);
  const isLinked = source.isFile() && tryHardLink(from, to);
  if (source.isDirectory()) fs.mkdirSync(to);
  else if (!isLinked) fs.closeSync(fs.openSync(to, "wx"));
  try {
    if (!isLinked) fs.renameSync(from, to);
    else if (versionOf(fs.lstatSync(from)) === versionOf(fs.lstatSync(to))) fs.unlinkSync(from);
  } catch (error) {
    // If the source has gone meanwhile, the link is its only name.
    if (isLinked && codeOf(error) === "ENOENT") return;
    (source.isDirectory() ? fs.rmdirSync : fs.unlinkSync)(to);
    throw error;
  }
}

/** Unlike an empty file, a hard link claims the name with the whole contents. Some mounts have none. */
function tryHardLink(from: string, to: string): boolean {
  try {
    fs.linkSync(from, to);
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST" || codeOf(error) === "EXDEV") throw error;
    return false;
  }
}

/** Copies all to a draft and renames that. Only then does it remove the originals, but for any that have changed. */
async function moveAcrossDevices(from: Path, to: Path, signal?: AbortSignal): Promise<void> {
  const pace = pacer(signal);
  /** A directory comes after its entries. */
  const copied: [name: Name, stats: Stats][] = [];
  async function copy(source: Name, target: Name): Promise<void> {
    await pace();
    const stats = fs.lstatSync(source);
    if (stats.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source, "buffer"), target);
    else if (stats.isDirectory()) {
      fs.mkdirSync(target, 0o700);
      for (const name of namesIn(source)) await copy(nameBelow(source, name), nameBelow(target, name));
    } else if (stats.isFile()) {
      const output = fs.createWriteStream("", { fd: fs.openSync(target, "wx", 0o600), flush: true });
      await pipeline(fs.createReadStream(source), output, { signal });
    } else {
      const problem = `cannot move ${from} to another disk: ${source} is a pipe, socket or device.`;
      throw new SplitwrightError("NOT_A_FILE", problem, { cure: "Remove it first." });
    }
    copyAttributes(stats, target);
    copied.push([source, stats]);
  }

  const draft = nameOf(draftBeside(to));
  try {
    await copy(nameOf(from), draft);
    renameToFreeName(draft, nameOf(to));
  } catch (error) {
    await removeTree(draft).catch(() => {});
    throw error;
  }
  for (const [name, stats] of copied) {
    await pace();
    const now = entryStat(name);
    if (now === undefined || versionOf(now) !== versionOf(stats)) continue;
    if (!now.isDirectory()) {
      if (now.mtimeMs === stats.mtimeMs && now.size === stats.size) fs.unlinkSync(name);
    } else if (namesIn(name).length === 0) fs.rmdirSync(name);
  }
  if (entryStat(nameOf(from)))
    throw fileChanged(from, "changed", `What is new is still there, and the rest is at ${to}.`);
}

function copyAttributes(stats: Stats, target: Name): void {
  let mode = stats.mode & 0o7777;
  try {
    fs.lchownSync(target, stats.uid, stats.gid);
  } catch {
    // Only root may give a file away, and a program must not come to run as whoever moved it.
    mode &= 0o1777;
  }
  if (!stats.isSymbolicLink()) fs.chmodSync(target, mode);
  fs.lutimesSync(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}
