import { existsSync, statSync } from "node:fs";
import type { Configuration } from "../config/configuration.js";
import { Key } from "../core/config/keys.js";
import { listEntries } from "../fs/contents.js";
import type { FileStatus } from "../fs/file-system.js";
import { Path } from "../core/fs/path.js";
import { localPath, qualify } from "../fs/qualify.js";
import type { Stores } from "../fs/stores.js";
import { readCacheList } from "../runner/cache-list.js";
import type { RunnerContext, RunnerTraits } from "../runner/runner.js";
import type { SplitwrightError } from "../core/support/errors.js";
import { curable } from "./job-findings.js";

/** The folder of the job directory that an entry is uploaded to. */
export type CacheFolder = "files" | "libjars" | "archives";

/** A file that tasks find in their working directory. */
export interface CacheEntry {
  readonly folder: CacheFolder;
  readonly path: Path;
  /** What followed `#`, if anything did. */
  readonly alias?: string;
  /** Whether to copy it when it lies on another file system than the job directory. */
  readonly uploads: boolean;
}

export function linkName({ alias, path }: CacheEntry): string {
  return alias ?? path.name;
}

/** Adds items to a list with commas between. */
export function appendToList(conf: Configuration, key: string, ...items: string[]): void {
  conf.set(key, [conf.getRaw(key), ...items].filter(Boolean).join(","));
}

/** A jar, or an item of -files, -archives or -libjars. Without a scheme it lies on this machine. */
export function shippedPath(text: string, conf: Configuration): Path {
  return new Path(text).scheme === "" ? localPath(text) : qualify(text, conf);
}

/** Everything that the job ships, in the order of Hadoop's cache records, each once. */
export async function cacheEntries(
  conf: Configuration,
  stores: Stores,
  { runsJava }: RunnerTraits,
): Promise<CacheEntry[]> {
  const listed = (key: string, folder: CacheFolder, locate: typeof shippedPath): CacheEntry[] =>
    readCacheList(conf, key).map(({ location, alias }) => {
      const path = locate(location, conf);
      const uploads = locate === shippedPath || (path.scheme === "file" && key !== Key.frameworkArchive);
      return { folder, path, alias, uploads };
    });
  const jars = await Promise.all(
    listed(Key.shippedJars, "libjars", shippedPath).map((entry) => expandWildcard(entry, stores)),
  );
  const entries = [
    ...listed(Key.cacheFiles, "files", qualify),
    ...listed(Key.shippedFiles, "files", shippedPath),
    ...jars.flat(),
    ...listed(Key.cacheArchives, "archives", qualify),
    // Hadoop's own jars, which are of no use without a JVM.
    ...(runsJava ? listed(Key.frameworkArchive, "archives", qualify) : []),
    ...listed(Key.shippedArchives, "archives", shippedPath),
  ];
  return [
    ...new Map(entries.map((entry) => [`${entry.folder} ${linkName(entry)} ${entry.path}`, entry])).values(),
  ];
}

/** `lib/*` stands for the jars in `lib`. If there are none it stays, to be reported as missing. */
async function expandWildcard(entry: CacheEntry, stores: Stores): Promise<CacheEntry[]> {
  if (entry.path.name !== "*") return [entry];
  const fileSystem = await stores.of(entry.path);
  if ((await fileSystem.status(entry.path.parent)) === undefined) return [entry];
  const jars = (await listEntries(fileSystem, entry.path.parent)).filter(({ path }) =>
    /\.jar$/i.test(path.name),
  );
  return jars.length === 0 ? [entry] : jars.map(({ path }) => ({ ...entry, path }));
}

/** The file at a path, or every file below it. */
export async function* filesUnder(path: Path, context: RunnerContext): AsyncGenerator<FileStatus> {
  const { signal } = context.observer;
  const fileSystem = await context.stores.of(path);
  const status = await fileSystem.status(path, signal);
  if (status === undefined) return;
  if (!status.isDirectory) return yield status;
  for (const child of await listEntries(fileSystem, path, signal)) yield* filesUnder(child.path, context);
}

/** Why the file's first byte cannot be read, if it cannot. */
export async function readProblem(
  path: Path,
  length: number,
  { stores, observer }: RunnerContext,
): Promise<SplitwrightError | undefined> {
  try {
    const chunks = (await stores.of(path)).read(path, { end: Math.min(length, 1), signal: observer.signal });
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
