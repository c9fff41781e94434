import { randomUUID } from "node:crypto";
import { open, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { makeDirectories, withoutFileScheme } from "./local-files.js";

/** The file that writing to `file` would replace, past any link. Refuses what a rename must not replace. */
export async function replacementTarget(name: string): Promise<string> {
  const file = withoutFileScheme(name);
  if (file === "" || file === "-" || /^[a-z][a-z0-9+.-]*:\/\//i.test(file)) {
    throw new Error("that is not a path on this machine");
  }
  const existing = await stat(file).catch(() => undefined);
  if (existing === undefined) return file;
  if (!existing.isFile())
    throw new Error(`it is ${existing.isDirectory() ? "a directory" : "not a regular file"}`);
  return realpath(file);
}

/** Writes a local file under another name first, so that a failure leaves an earlier one as it was. */
export async function replaceFile(file: string, data: string | Iterable<Uint8Array>): Promise<void> {
  const target = await replacementTarget(file);
  // Hidden, so that a plan of the same directory never takes it for input.
  const draft = join(dirname(target), `.splitwright-${randomUUID()}.tmp`);
  try {
    await makeDirectories(dirname(target));
    // A file that was kept private stays so.
    const mode = (await stat(target).catch(() => undefined))?.mode;
    const handle = await open(draft, "wx", mode && mode & 0o777);
    try {
      if (mode !== undefined) await handle.chmod(mode & 0o777);
      await writeFile(handle, data);
      await handle.sync();
    } finally {
      await handle.close();
    }
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw error;
  }
}
