import type { Finding } from "../../advice/finding.js";
import { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import { collectBytes, listEntries } from "../../fs/contents.js";
import type { Path } from "../../core/fs/path.js";
import { qualify } from "../../fs/qualify.js";
import type { Stores } from "../../fs/stores.js";
import { getInputPaths, qualifyPattern } from "../../plan/input-paths.js";
import { shortUserName } from "../../security/credentials.js";
import { codeOf } from "../../core/support/errors.js";
import { ifAvailable } from "./web-services.js";

const STAGING_KEY = "yarn.app.mapreduce.am.staging-dir";
const HISTORY_KEY = "mapreduce.jobhistory.intermediate-done-dir";
/** In job.xml: true if the output directory did not exist when the job was submitted. */
const NEW_OUTPUT_KEY = "splitwright.job.output.new";

/** The application master works this path out for itself, so no other will do. */
export function stagingRootOf(conf: Configuration, user: string): Path {
  return qualify(conf.getTrimmed(STAGING_KEY) || "/tmp/hadoop-yarn/staging", conf)
    .child(user)
    .child(".staging");
}

/** Sets the keys that say where the job's files lie, whatever the application master's own site files say. */
export async function configureStaging(conf: Configuration, stores: Stores): Promise<void> {
  keepHistoryInPlace(conf);
  conf.set(STAGING_KEY, String(stagingRootOf(conf, shortUserName(conf)).parent.parent));
  const output = outputOf(conf);
  const isAbsent = async (path: Path): Promise<boolean> => !(await (await stores.of(path)).status(path));
  // The output may lie on a store that only the cluster can reach.
  conf.set(NEW_OUTPUT_KEY, (output && (await ifAvailable(isAbsent(output)))) ?? false);
}

/**
 * The history's directory lies under the staging directory by default. A job that moved the one with the other
 * would be lost to the history server, which looks where the site files say.
 */
function keepHistoryInPlace(conf: Configuration): void {
  const site = new Configuration(conf).unset(STAGING_KEY);
  site.reloadConfiguration();
  if (site.get(STAGING_KEY) === conf.get(STAGING_KEY)) return;
  conf.set(HISTORY_KEY, site.getTrimmed(HISTORY_KEY) || `${site.get(STAGING_KEY)}/history/done_intermediate`);
}

/** So that a job that failed can be run again as it is. A directory that holds anything, or is older, stays. */
export async function removeEmptyOutput(conf: Configuration, stores: Stores): Promise<void> {
  const output = outputOf(conf);
  if (output === undefined || !conf.getBoolean(NEW_OUTPUT_KEY, false)) return;
  const fileSystem = await stores.of(output);
  if (!(await fileSystem.status(output))?.isDirectory) return;
  if ((await listEntries(fileSystem, output)).length === 0) await fileSystem.delete(output);
}

function outputOf(conf: Configuration): Path | undefined {
  const text = conf.getTrimmed(Key.outputDir);
  return text ? qualify(text, conf) : undefined;
}

/**
 * Does for an application master that was killed or crashed what it would have done itself: removes the
 * uncommitted output, if it ever started, and the job's directory.
 */
export async function cleanUpAfter(directory: Path, started: boolean, stores: Stores): Promise<void> {
  const staging = await stores.of(directory);
  const jobXml = directory.child("job.xml");
  if ((await staging.status(jobXml)) === undefined) return;
  const conf = Configuration.fromXml(await collectBytes(staging.read(jobXml)), String(jobXml));
  const uncommitted = outputOf(conf)?.child("_temporary");
  if (uncommitted && started) {
    await (await stores.of(uncommitted)).delete(uncommitted, { recursive: true });
    await removeEmptyOutput(conf, stores);
  }
  if (conf.getBoolean("mapreduce.task.files.preserve.failedtasks", false)) return;
  await staging.delete(directory, { recursive: true });
}

/** Whether the job can be staged. */
export async function checkStaging(
  conf: Configuration,
  stores: Stores,
  signal?: AbortSignal,
): Promise<Finding[]> {
  const user = shortUserName(conf);
  const root = stagingRootOf(conf, user);
  if (root.scheme === "file") return [];
  const fileSystem = await stores.of(root);
  const findings: Finding[] = [];
  const owner = (await fileSystem.status(root, signal))?.owner;
  if (owner && owner !== user) {
    findings.push({
      code: "STAGING_NOT_OURS",
      severity: "error",
      message: `the staging directory ${root} belongs to ${owner}, and must belong to ${user}.`,
      cure: `Have its owner changed, or choose another place with ${STAGING_KEY}.`,
    });
  }
  // Making a directory that exists changes nothing, and is refused only in safe mode.
  const target = await stores.targetOf(root);
  const store = target === root ? fileSystem : await stores.unmounted(target);
  await store.mkdirs(store.root).catch((error: unknown) => {
    if (codeOf(error) !== "SAFE_MODE") return;
    findings.push({
      code: "SAFE_MODE",
      severity: "error",
      message: `the NameNode of ${store.root} is in safe mode, so nothing can be staged.`,
      cure: "See `hdfs dfsadmin -safemode get`, and try again when it is off.",
    });
  });
  return findings;
}

/** A one-machine cluster, or a mount that every worker shares, does work with such paths. */
export function checkSharedPaths(conf: Configuration): Finding[] {
  const paths = [
    ...getInputPaths(conf).map((path) => qualifyPattern(path, conf)),
    outputOf(conf),
    stagingRootOf(conf, shortUserName(conf)),
  ];
  const local = paths.find((path) => path?.scheme === "file");
  if (local === undefined) return [];
  return [
    {
      code: "PATH_NOT_SHARED",
      severity: "warning",
      message: `${local} is on this machine, and each task will look for it on its own worker.`,
      cure: "Use HDFS paths, and point HADOOP_CONF_DIR at the cluster's site files.",
    },
  ];
}
