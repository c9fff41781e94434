import { randomBytes, randomInt } from "node:crypto";
import { tmpdir } from "node:os";
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import { localPath } from "../../fs/qualify.js";
import { accountName } from "../../support/account.js";
import type { FindingCode } from "../../core/support/codes.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { committerVersion } from "../../task/committer.js";
import { outputCodec } from "../../task/output-files.js";
import { streamingChecks } from "../../task/streaming/streaming-program.js";
import type { JobKind, Runner, RunnerContext } from "../runner.js";
import { startLocalJob } from "./local-job.js";
import { Reaper } from "./reaper.js";
import { localSettings } from "./local-settings.js";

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

/** Reads each setting as the tasks will, so that what they would refuse is found before they start. */
function checkLocalJob(conf: Configuration, kind: JobKind): Finding[] {
  const checks = [
    refuseWindows,
    localSettings,
    committerVersion,
    outputCodec,
    ...(kind === "streaming" ? streamingChecks(conf, conf.getInt(Key.reduces, 1)) : []),
  ];
  const findings = new Map<string, Finding>();
  for (const check of checks) {
    try {
      check(conf);
    } catch (error) {
      if (!(error instanceof SplitwrightError)) throw error;
      findings.set(error.message, asFinding(error));
    }
  }
  return [...findings.values()];
}

function refuseWindows(): void {
  if (process.platform !== "win32") return;
  throw new SplitwrightError(
    "UNSUPPORTED_PLATFORM",
    "the local runner needs /bin/sh and process groups, which Windows lacks.",
    {
      cure: "Run splitwright inside WSL, or use --runner yarn.",
    },
  );
}

/** The errors that reading a setting can give are listed as findings too. */
function asFinding({ code, problem, cure = "" }: SplitwrightError): Finding {
  return { code: code as FindingCode, severity: "error", message: problem, cure };
}
