import { Configuration } from "../config/configuration.js";
import { Path } from "../core/fs/path.js";
import { localPath, qualify } from "../fs/qualify.js";
import { withFileSystem } from "../fs/stores.js";
import type { Observer } from "../core/support/observer.js";
import type { PlanOptions } from "./plan-splits.js";
import { readSplitFiles, type StoredSplits } from "./read-split-files.js";
import { writeSplitFiles, type SplitFileSizes } from "./split-files.js";
import { META_FILE, SPLIT_FILE } from "../core/plan/split-format.js";
import type { SplitPlan } from "../core/plan/split-plan.js";

/** How `writeSplits` and `readSplits` reach the directory of the split files. */
export type DirectoryOptions = Observer & Pick<PlanOptions, "conf" | "fileSystems">;

/** Writes job.split and job.splitmetainfo. A directory without a scheme is on this machine. */
export async function writeSplits(
  plan: SplitPlan,
  directory: string | Path,
  options: DirectoryOptions = {},
): Promise<SplitFileSizes> {
  const { conf = new Configuration() } = options;
  const path = locate(directory, conf);
  return withFileSystem(path, { ...options, conf }, (fileSystem) =>
    writeSplitFiles(plan, fileSystem, path, options),
  );
}

/** Reads job.split and job.splitmetainfo, ours or Hadoop's. A directory without a scheme is on this machine. */
export async function readSplits(
  directory: string | Path,
  options: DirectoryOptions = {},
): Promise<StoredSplits> {
  const { conf = new Configuration() } = options;
  const path = locate(directory, conf);
  return withFileSystem(path, { ...options, conf }, async (fileSystem) => {
    const namesOneOfThem =
      [SPLIT_FILE, META_FILE].includes(path.name) &&
      !(await fileSystem.status(path, options.signal))?.isDirectory;
    return readSplitFiles(fileSystem, namesOneOfThem ? path.parent : path, options.signal);
  });
}

function locate(directory: string | Path, conf: Configuration): Path {
  const path = new Path(directory);
  return path.scheme === "" ? localPath(path.pathname) : qualify(path, conf);
}
