import { randomInt } from "node:crypto";
import { tmpdir, userInfo } from "node:os";
import { localPath } from "../../fs/qualify.js";
import { SplitwrightError } from "../../support/errors.js";
import type { Runner, RunnerContext } from "../runner.js";
import { checkLocalJob } from "./check.js";
import { startLocalJob } from "./local-job.js";

/** Runs a staged job on this machine, with a worker process for each core. */
export function createLocalRunner(context: RunnerContext): Runner {
  return {
    name: "local",
    traits: { runsHere: true, runsJava: false, hasContainers: false },

    check: async (conf, kind) => checkLocalJob(conf, kind),

    async stagingRoot() {
      const { username } = userInfo();
      const root = context.conf.getTrimmed("mapreduce.jobtracker.staging.root.dir");
      // Directly under the shared directory, where no other user can move it.
      return localPath(root ? `${root}/${username}/.staging` : `${tmpdir()}/splitwright-${username}.staging`);
    },

    newJobId: async () => `job_local${randomInt(2 ** 31)}_0001`,

    async configure() {},

    submit: (job) => startLocalJob(job, context),

    async attach(id) {
      throw new SplitwrightError(
        "JOB_NOT_FOUND",
        `cannot reach ${id}: a local job lives in the process that runs it.`,
        { cure: "For a job on a cluster, use --runner yarn." },
      );
    },
  };
}
