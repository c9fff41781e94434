import { startCluster } from "./cluster.js";
import { classes } from "./java.js";

export default async function setup(): Promise<(() => Promise<void>) | undefined> {
  classes();
  if (process.env.SPLITWRIGHT_TEST_CLUSTER) return undefined;
  const cluster = await startCluster();
  process.env.SPLITWRIGHT_TEST_CLUSTER = cluster.confDir;
  return cluster.stop;
}
