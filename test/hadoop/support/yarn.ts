import { randomUUID } from "node:crypto";
import { afterAll } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { collectBytes, listEntries } from "../../../src/fs/contents.js";
import { Path } from "../../../src/core/fs/path.js";
import { Stores } from "../../../src/fs/stores.js";
import { splitwright } from "../../support/cli.js";
import { clusterConfDir } from "./cluster.js";

export function clusterConf(settings: Record<string, string | number> = {}) {
  const conf = new Configuration({ confDir: clusterConfDir() });
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}

/** Runs the built CLI as a user of the cluster would. */
export function onCluster(args: string[], env: Record<string, string> = {}) {
  return splitwright(args, { env: { HADOOP_CONF_DIR: clusterConfDir(), ...env } });
}

export function defines(settings: Record<string, string | number>) {
  return Object.entries(settings).flatMap(([key, value]) => ["-D", `${key}=${value}`]);
}

export function jobIdIn(output: string) {
  return /job_\d+_\d+/.exec(output)![0];
}

/** A fresh HDFS directory for one test file, removed after it. */
export async function workspace() {
  const stores = new Stores(clusterConf());
  const root = new Path(`hdfs://testcluster/tmp/yarn-test-${randomUUID()}`);
  const hdfs = await stores.of(root);
  afterAll(async () => {
    await hdfs.delete(root, { recursive: true });
    await stores.close();
  });
  const path = (name: string) => `${root}/${name}`;
  return {
    stores,
    hdfs,
    path,
    write: (name: string, text: string) => hdfs.create(new Path(path(name)), Buffer.from(text)),
    exists: async (full: string) => (await hdfs.status(new Path(full))) !== undefined,
    /** The text of each file in a directory, by name. */
    async read(name: string) {
      const files: Record<string, string> = {};
      for (const entry of await listEntries(hdfs, new Path(path(name)))) {
        files[entry.path.name] = (await collectBytes(hdfs.read(entry.path))).toString();
      }
      return files;
    },
  };
}
