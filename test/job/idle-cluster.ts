import type { Runner } from "../../src/runner/runner.js";

/** Stands in for the YARN runner where a test asks only what the job's own checks say about a cluster. */
export function createYarnRunner() {
  const traits = { runsHere: false, runsJava: true, hasContainers: true };
  return { name: "yarn", traits, check: async () => [] } satisfies Partial<Runner>;
}
