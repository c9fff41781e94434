import { Configuration } from "../../config/configuration.js";
import { collectBytes } from "../../fs/contents.js";
import type { Path } from "../../fs/path.js";
import { qualify } from "../../fs/qualify.js";
import type { Stores } from "../../fs/stores.js";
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
