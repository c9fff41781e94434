import type { FileSystem } from "../fs/file-system.js";
import type { Path } from "../fs/path.js";
import { homeDirectory } from "../fs/qualify.js";
import { codeOf, SplitwrightError } from "../support/errors.js";
import { misuse, type Invocation, type Verb } from "./invocation.js";
import { newMode, parseMode } from "./modes.js";
import { complaint, dropChecksums, found, isFound, type Found } from "./operands.js";
import { totalsOf } from "./totals.js";

export const mkdir: Verb = {
  usage: "[-p] <path> ...",
  summary: "make directories",
  flags: ["p"],
  words: [1, Infinity],
  run: (call, words) =>
    call.forEach(words, async ({ shown, path, store, status }) => {
      if (status && !status.isDirectory) throw complaint("NOT_A_DIRECTORY", shown);
      if (status && !call.has("p")) throw complaint("ALREADY_EXISTS", shown);
      if (status) return;
      if (!call.has("p") && !(await store.status(path.parent)))
        throw complaint("NOT_FOUND", `${path.parent}`);
      await store.mkdirs(path, newMode(call.conf, "directory"));
    }),
};

export const touchz: Verb = {
  usage: "<path> ...",
  summary: "make empty files",
  flags: [],
  words: [1, Infinity],
  run: (call, words) =>
    call.forEach(words, async (operand) => {
      const { shown, path, store, status } = operand;
      if (status?.isDirectory) throw complaint("NOT_A_FILE", shown);
      if (status?.length) throw complaint("ALREADY_EXISTS", shown, "Not a zero-length file");
      if (!status) await call.operands.requireParent(operand);
      const { signal } = call.observer;
      await store.create(path, new Uint8Array(0), {
        overwrite: true,
        permission: newMode(call.conf, "file"),
        signal,
      });
    }),
};

export const chmod: Verb = {
  usage: "[-R] <MODE[,MODE]... | OCTALMODE> PATH...",
  summary: "change permissions",
  // A mode such as -x looks like a flag.
  flags: ["R", "*"],
  words: [2, Infinity],
  run(call, [mode, ...words]) {
    const change = parseMode(mode);
    if (!change) throw misuse(`chmod : mode '${mode}' does not match the expected pattern.`);
    return call.forEach(words, async (operand) =>
      call.descend(found(operand), async ({ store, path, status }) => {
        const permission = change(status.permission, status.isDirectory);
        if (permission !== (status.permission & 0o1777)) await store.setPermission(path, permission);
      }),
    );
  },
};

export const rm: Verb = {
  usage: "[-f] [-r|-R] [-skipTrash] [-safely] <src> ...",
  summary: "remove files and directories, into the trash where there is one",
  flags: ["f", "r", "R", "skipTrash", "safely"],
  words: [1, Infinity],
  async run(call, words) {
    const recursive = call.has("r") || call.has("R");
    const operands = [];
    for (const word of words) {
      const matches = call.operands.expand(word).catch((error: unknown) => {
        if (call.has("f") && codeOf(error) === "NOT_FOUND") return [];
        throw error;
      });
      operands.push((await call.attempt(() => matches)) ?? []);
    }
    for (const operand of operands.flat().filter((operand) => isFound(operand) || !call.has("f"))) {
      await call.attempt(async () => {
        const entry = found(operand);
        const { shown, path, store, status } = entry;
        if (status.isDirectory && !recursive) throw complaint("NOT_A_FILE", shown);
        if (path.pathname === "/")
          throw complaint("BAD_PATH", shown, "Refusing to remove the root directory");
        const isInTrash = !call.has("skipTrash") && (await moveToTrash(call, entry));
        if (!isInTrash) {
          if (call.has("safely") && !(await isConfirmed(call, entry))) return;
          if (!(await store.delete(path, { recursive }))) throw complaint("NOT_FOUND", shown);
          call.line(`Deleted ${shown}`);
        }
        await dropChecksums(entry);
      });
      await call.drain(1);
    }
  },
};

async function isConfirmed(call: Invocation, entry: Found): Promise<boolean> {
  const limit = call.conf.getLong("hadoop.shell.safely.delete.limit.num.files", 100);
  if (limit <= 0) return true;
  const { fileCount } = await totalsOf(call, entry);
  if (fileCount <= limit || (await call.streams.confirm(`Proceed deleting ${fileCount} files?`))) return true;
  call.streams.note("Delete aborted at user request.");
  return false;
}

/** False where there is no trash, and for what lies in it already. */
async function moveToTrash({ conf, operands, streams }: Invocation, entry: Found): Promise<boolean> {
  // Behind a mount table, the trash is that of the store which holds the file.
  const path = entry.store.resolve?.(entry.path, "change") ?? entry.path;
  const store = entry.store.resolve ? await operands.stores.unmounted(path) : entry.store;
  try {
    const clientMinutes = conf.getFloat("fs.trash.interval", 0);
    if (((await store.trashMinutes?.()) || clientMinutes) <= 0) return false;
    const root = (await store.trashRoot?.(path)) ?? homeDirectory(path, conf).child(".Trash");
    if (isWithin(path, root)) return false;
    if (isWithin(root, path)) {
      throw new SplitwrightError("BAD_PATH", `Cannot move "${path}" to the trash, as it contains the trash.`);
    }
    const directory = await trashDirectory(store, root.child("Current"), path.parent);
    let target = directory.child(path.name);
    while (await store.status(target)) target = directory.child(path.name + Date.now());
    await store.rename(path, target);
    streams.note(`Moved: '${path}' to trash at: ${target}`);
    return true;
  } catch (error) {
    if (!(error instanceof SplitwrightError)) throw error;
    throw new SplitwrightError(error.code, error.message, { cure: "Consider using -skipTrash option" });
  }
}

function isWithin(path: Path, directory: Path): boolean {
  return `${path.pathname}/`.startsWith(`${directory.pathname}/`);
}

/** Makes the directory that stands for `original` in the trash. A file in its way is passed by, with the time. */
async function trashDirectory(store: FileSystem, current: Path, original: Path): Promise<Path> {
  let directory = current;
  for (const name of original.pathname.split("/").filter(Boolean)) {
    const isInTheWay = (await store.status(directory.child(name)))?.isDirectory === false;
    directory = directory.child(isInTheWay ? name + Date.now() : name);
  }
  await store.mkdirs(directory, 0o700);
  return directory;
}
