import type { Finding } from "../../advice/finding.js";
import { Configuration } from "../../config/configuration.js";
import { collectBytes } from "../../fs/contents.js";
import type { Path } from "../../fs/path.js";
import { currentUser, qualify } from "../../fs/qualify.js";
import type { Stores } from "../../fs/stores.js";
import { getInputPaths, qualifyPattern } from "../../plan/input-paths.js";
import { codeOf, messageOf } from "../../support/errors.js";
import { TaskKey } from "../../task/keys.js";

export const STAGING_KEY = "yarn.app.mapreduce.am.staging-dir";

/** The application master works this path out for itself, so no other will do. */
export function stagingRootOf(conf: Configuration, user: string): Path {
  return qualify(conf.getTrimmed(STAGING_KEY) || "/tmp/hadoop-yarn/staging", conf)
    .child(user)
    .child(".staging");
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
  const output = conf.getTrimmed(TaskKey.outputDir);
  if (output && started) {
    const uncommitted = qualify(output, conf).child("_temporary");
    await (await stores.of(uncommitted)).delete(uncommitted, { recursive: true });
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
  const user = currentUser();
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
  await fileSystem.mkdirs(fileSystem.root).catch((error: unknown) => {
    if (codeOf(error) !== "SAFE_MODE") return;
    const cause = messageOf(error).replace(/^cannot .*?: /, "");
    findings.push({
      code: "SAFE_MODE",
      severity: "error",
      message: cause,
      cure: "Nothing can be staged until then.",
    });
  });
  return findings;
}

/** A one-machine cluster, or a mount that every worker shares, does work with such paths. */
export function checkSharedPaths(conf: Configuration): Finding[] {
  const output = conf.getTrimmed(TaskKey.outputDir);
  const paths = [
    ...getInputPaths(conf).map((path) => qualifyPattern(path, conf)),
    ...(output ? [qualify(output, conf)] : []),
    stagingRootOf(conf, currentUser()),
  ];
  const local = paths.find(({ scheme }) => scheme === "file");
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
