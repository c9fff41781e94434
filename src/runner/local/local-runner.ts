import { randomBytes, randomInt } from "node:crypto";
import { tmpdir } from "node:os";
import { localPath } from "../../fs/qualify.js";
import { accountName } from "../../support/account.js";
import { SplitwrightError } from "../../support/errors.js";
import type { Runner, RunnerContext } from "../runner.js";
import { checkLocalJob } from "./check.js";
import { startLocalJob } from "./local-job.js";
import { Reaper } from "./reaper.js";

/** Runs a staged job on this machine, with a worker process for each core. */
export function createLocalRunner(context: RunnerContext): Runner {
  const sharedRoot = context.conf.getTrimmed("mapreduce.jobtracker.staging.root.dir");
  let stagingReaper: Reaper | undefined;
  const releaseStaging = async (): Promise<void> => stagingReaper?.finish();
  return {
    name: "local",
    traits: { runsHere: true, runsJava: false, hasContainers: false },

    check: async (conf, kind) => checkLocalJob(conf, kind),

    async stagingRoot() {
      if (sharedRoot) return localPath(`${sharedRoot}/${accountName()}/.staging`);
      // The job's own, so that it can be removed. It lies directly in the temporary directory, where no other
      // user can move it.
      return localPath(`${tmpdir()}/splitwright-${randomBytes(8).toString("hex")}.staging`);
    },

    newJobId: async () => `job_local${randomInt(2 ** 31)}_0001`,

    guardStaging(directory) {
      if (!context.stores.supplied.some(({ root }) => root.scheme === "file"))
        stagingReaper = new Reaper([(sharedRoot ? directory : directory.parent).pathname]);
      return releaseStaging;
    },

    async configure() {},

    submit: (job) => startLocalJob(job, context, releaseStaging),

    async attach(id) {
      throw new SplitwrightError(
        "JOB_NOT_FOUND",
        `cannot reach ${id}: a local job lives in the process that runs it.`,
        { cure: "For a job on a cluster, use --runner yarn." },
      );
    },
  };
}
