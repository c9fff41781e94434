import { lstatSync, statSync, type PathLike, type Stats } from "node:fs";
import { codeOf, SplitwrightError, systemCause, type ErrorCode } from "../../core/support/errors.js";
import { nativeName } from "../../support/local-files.js";
import type { Path } from "../../core/fs/path.js";

// Paths as the operating system names them, and its errors as ours.

export function nameOf(path: Path): string {
  return nativeName(path.pathname);
}

/** Of what the path leads to, through any link. */
export function statOf(path: Path): Stats | undefined {
  try {
    return statSync(nameOf(path), { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw translate(error, "read", path);
  }
}

/** Of the entry itself, even if it is a link. */
export function entryStat(name: PathLike): Stats | undefined {
  try {
    return lstatSync(name, { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** As bytes, which also reach a name that is not UTF-8. */
export function nameBelow(directory: string | Buffer, name: Buffer): Buffer {
  return Buffer.concat([Buffer.from(directory), Buffer.from("/"), name]);
}

export function versionOf({ dev, ino }: Stats): string {
  return `${dev}:${ino}`;
}

export async function attempt<T>(verb: string, path: Path, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw translate(error, verb, path);
  }
}

const CODES: Record<string, ErrorCode> = {
  ENOENT: "NOT_FOUND",
  EEXIST: "ALREADY_EXISTS",
  ENOTEMPTY: "NOT_EMPTY",
  EACCES: "PERMISSION_DENIED",
  EPERM: "PERMISSION_DENIED",
  EROFS: "READ_ONLY",
  ENOSPC: "DISK_FULL",
  ELOOP: "SYMLINK_LOOP",
};

/** Errors that are not the operating system's, such as an abort, pass through. */
export function translate(error: unknown, verb: string, path: Path): unknown {
  if (!(error instanceof Error && "syscall" in error)) return error;
  const code = CODES[codeOf(error) ?? ""] ?? "IO_ERROR";
  return new SplitwrightError(code, `cannot ${verb} ${path}: ${systemCause(error)}.`, { cause: error });
}
