import { createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Configuration } from "../../config/configuration.js";
import { listEntries } from "../../fs/contents.js";
import type { FileSystem } from "../../fs/file-system.js";
import type { Path } from "../../core/fs/path.js";
import { qualify } from "../../fs/qualify.js";
import type { Stores } from "../../fs/stores.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { readCacheList } from "../cache-list.js";
import { unpack } from "./archives.js";

/** As on YARN: any cache file can be run, and no task can change one under the others. */
const CACHE_FILE_MODE = 0o555;

/** Brings the job's cache files and archives into a local directory. Returns where each is, by its link's name. */
export async function localizeCache(
  conf: Configuration,
  stores: Stores,
  directory: string,
  signal: AbortSignal,
): Promise<Map<string, string>> {
  const links = new Map<string, string>();
  for (const kind of ["files", "archives"]) {
    for (const [index, { location, alias }] of readCacheList(conf, `mapreduce.job.cache.${kind}`).entries()) {
      const source = qualify(location, conf);
      // The wildcard of -libjars: Java's business alone.
      if (source.name === "*") continue;
      const name = alias || source.name;
      if (/^\.{1,2}$|\//.test(name)) {
        throw new SplitwrightError("BAD_PATH", `the cache alias "${name}" is not a plain file name.`, {
          cure: "Choose one.",
        });
      }
      const copy = join(directory, `${kind}-${index}`, source.name);
      const fileSystem = await stores.of(source);
      const isDirectory = (await fileSystem.status(source, signal))?.isDirectory ?? false;
      await download(fileSystem, source, isDirectory, copy, signal);
      const unpacks = kind === "archives" && !isDirectory;
      if (unpacks) await unpack(copy, `${copy}.d`, signal);
      links.set(name, unpacks ? `${copy}.d` : copy);
    }
  }
  return links;
}

async function download(
  fileSystem: FileSystem,
  source: Path,
  isDirectory: boolean,
  target: string,
  signal: AbortSignal,
): Promise<void> {
  await mkdir(isDirectory ? target : dirname(target), { recursive: true });
  if (!isDirectory) {
    return pipeline(
      fileSystem.read(source, { signal }),
      createWriteStream(target, { mode: CACHE_FILE_MODE }),
    );
  }
  for (const entry of await listEntries(fileSystem, source, signal)) {
    await download(fileSystem, entry.path, entry.isDirectory, join(target, entry.path.name), signal);
  }
}
