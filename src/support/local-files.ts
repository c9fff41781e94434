import { mkdir, stat } from "node:fs/promises";
import { dirname, posix, win32 } from "node:path";
import { codeOf } from "../core/support/errors.js";
import { isWindows } from "../core/support/platform.js";

/** Hadoop's users write local files as `file:///x` too. As in its paths, nothing is percent-decoded. */
export function withoutFileScheme(file: string): string {
  const pathname = file.replace(/^file:(?:\/\/(?:localhost)?(?=\/)|(?=\/[^/]))/i, "");
  return pathname === file ? file : nativeName(pathname);
}

/** A file on this machine as a path's pathname: absolute and, on Windows, spelled /C:/data as Hadoop does. */
export function pathnameOf(file: string): string {
  if (!isWindows()) return posix.resolve(process.cwd(), file);
  const absolute = win32.resolve(process.cwd(), file.replace(/^\/(?=[a-z]:)/i, ""));
  // Paths have no room for two leading slashes, so \\server\share is spelled as Windows's own long names do.
  return `/${absolute.replace(/^\\\\/, "UNC/").replaceAll("\\", "/")}`;
}

/** The reverse: what the operating system calls it. */
export function nativeName(pathname: string): string {
  if (!isWindows()) return pathname;
  return win32.normalize(pathname.replace(/^\/([a-z]:)(?:\/|$)/i, "$1/").replace(/^\/UNC\//, "//"));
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
