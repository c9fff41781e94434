import { mkdir, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { codeOf } from "./errors.js";

/** Hadoop's users write local files as `file:///x` too. As in its paths, nothing is percent-decoded. */
export function withoutFileScheme(file: string): string {
  return file.replace(/^file:(?:\/\/(?:localhost)?(?=\/)|(?=\/[^/]))/i, "");
}

/**
 * Makes a directory and its parents, and says whether it was missing. Node's own `recursive` spins for
 * ever where a parent exists but takes no entries, such as /proc or a deleted working directory.
 */
export async function makeDirectories(directory: string, mode?: number): Promise<boolean> {
  for (let parentMade = false; ; parentMade = true) {
    try {
      await mkdir(directory, { mode });
      return true;
    } catch (error) {
      if ((await stat(directory).catch(() => undefined))?.isDirectory()) return false;
      if (codeOf(error) !== "ENOENT" || parentMade || dirname(directory) === directory) throw error;
    }
    await makeDirectories(dirname(directory), mode);
  }
}
