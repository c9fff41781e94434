import { listEntries } from "../fs/contents.js";
import type { FileStatus } from "../fs/file-system.js";
import type { Path } from "../core/fs/path.js";
import type { Stores } from "../fs/stores.js";
import { codeOf, SplitwrightError } from "../core/support/errors.js";

/** Reads the files of a table's log, on whichever store each lies. */
export class TableStore {
  constructor(
    readonly stores: Stores,
    readonly signal?: AbortSignal,
  ) {}

  /** Undefined if nothing is there. */
  async status(path: Path): Promise<FileStatus | undefined> {
    return (await this.stores.of(path)).status(path, this.signal);
  }

  /** Empty if nothing is there. */
  async list(directory: Path): Promise<FileStatus[]> {
    try {
      return await listEntries(await this.stores.of(directory), directory, this.signal);
    } catch (error) {
      if (codeOf(error) === "NOT_FOUND") return [];
      throw error;
    }
  }

  /** Whether an entry of the directory has such a name. It lists no further than it must. */
  async holds(directory: Path, name: RegExp): Promise<boolean> {
    const fileSystem = await this.stores.of(directory);
    for await (const page of fileSystem.list(directory, { signal: this.signal }))
      if (page.some(({ path }) => name.test(path.name))) return true;
    return false;
  }

  /** A large range of a file whose length is known, with one copy less than `bytes` makes. */
  async range(path: Path, start: number, end: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafeSlow(end - start);
    let length = 0;
    for await (const chunk of (await this.stores.of(path)).read(path, { start, end, signal: this.signal })) {
      bytes.set(chunk, length);
      length += chunk.length;
    }
    return bytes.subarray(0, length);
  }

  /** A file that the log names, or a range of it. That it is missing is damage to the table. */
  async bytes(path: Path, start?: number, end?: number): Promise<Buffer> {
    const fileSystem = await this.stores.of(path);
    try {
      const chunks = [];
      for await (const chunk of fileSystem.read(path, { start, end, signal: this.signal }))
        chunks.push(chunk);
      return Buffer.concat(chunks);
    } catch (error) {
      if (codeOf(error) !== "NOT_FOUND") throw error;
      throw damagedTable(path, "the table's log names it, but it does not exist");
    }
  }
}

/** `problem` has no full stop. */
export function damagedTable(
  file: Path | string,
  problem: string,
  cure: string = "If the table is a copy, copy its log again, whole. Otherwise restore the file, or plan another version with -D versionAsOf=VERSION.",
): SplitwrightError {
  return new SplitwrightError("DAMAGED_TABLE", `cannot read ${file}: ${problem}.`, { cure });
}
