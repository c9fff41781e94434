import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Configuration } from "../../config/configuration.js";
import { Path } from "../../fs/path.js";
import { localPath, qualify } from "../../fs/qualify.js";

export const STREAMING_JAR_KEY = "splitwright.streaming.jar";

const TOOLS = "share/hadoop/tools/lib";
const INSTALL_DIRECTORIES = [
  `/opt/hadoop/${TOOLS}`,
  `/usr/local/hadoop/${TOOLS}`,
  "/usr/lib/hadoop-mapreduce",
  "/usr/lib/hadoop",
  "/opt/cloudera/parcels/CDH/lib/hadoop-mapreduce",
  "/usr/hdp/current/hadoop-mapreduce-client",
];

/** Where the workers' own copy is in Apache's layout. Packaged distributions have it on the class path already. */
export const WORKER_TOOLS = `$HADOOP_COMMON_HOME/${TOOLS}/*`;

/** The jar named by the setting, or else one of a Hadoop installed on this machine. */
export async function findStreamingJar(conf: Configuration): Promise<Path | undefined> {
  const named = conf.getTrimmed(STREAMING_JAR_KEY);
  if (named) return new Path(named).scheme ? qualify(named, conf) : localPath(named);
  const homes = [conf.env.HADOOP_MAPRED_HOME, conf.env.HADOOP_HOME].flatMap((home) =>
    home ? [join(home, TOOLS), home] : [],
  );
  for (const directory of [...homes, ...INSTALL_DIRECTORIES]) {
    const names = await readdir(directory).catch(() => []);
    const jar = names
      .sort()
      .find((name) => /^hadoop-streaming(?!.*-(?:sources|tests|javadoc)\b).*\.jar$/.test(name));
    if (jar !== undefined) return localPath(join(directory, jar));
  }
  return undefined;
}
