import { mkdir, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { codeOf } from "./errors.js";

/** Hadoop's users write local files as `file:///x` too. As in its paths, nothing is percent-decoded. */
export function withoutFileScheme(file: string): string {
  return file.replace(/^file:(?:\/\/(?:localhost)?(?=\/)|(?=\/[^/]))/i, "");
}

/** Whether two names lead to one existing file, through whatever links. */
export async function isSameFile(first: string, second: string): Promise<boolean> {
  const [a, b] = await Promise.all(
    [first, second].map((name) => stat(withoutFileScheme(name), { bigint: true }).catch(() => undefined)),
  );
  return a !== undefined && a.dev === b?.dev && a.ino === b.ino;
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
