import { existsSync, statSync } from "node:fs";
import type { Path } from "../../fs/path.js";
import type { Stores } from "../../fs/stores.js";
import { curable } from "../findings.js";

/** Why the file's first byte cannot be read, if it cannot. */
export async function readProblem(
  path: Path,
  length: number,
  stores: Stores,
  signal?: AbortSignal,
): Promise<string | undefined> {
  try {
    const chunks = (await stores.of(path)).read(path, { end: Math.min(length, 1), signal });
    for await (const chunk of chunks) void chunk;
    return undefined;
  } catch (error) {
    return curable(error);
  }
}

/** Whether a file of this machine is there. Unlike `statSync` alone, it throws for no name at all. */
export function isFile(file: string): boolean {
  return existsSync(file) && statSync(file).isFile();
}
