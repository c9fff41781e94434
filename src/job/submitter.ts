import { hostname, networkInterfaces } from "node:os";
import { withoutRepeats } from "../advice/plan-findings.js";
import { Configuration } from "../config/configuration.js";
import { Key } from "../core/config/keys.js";
import { traitsOf } from "../fs/contents.js";
import type { FileSystem } from "../fs/file-system.js";
import type { Path } from "../core/fs/path.js";
import { qualify } from "../fs/qualify.js";
import { SplitPlan } from "../core/plan/split-plan.js";
import { writeSplitFiles } from "../plan/split-files.js";
import { LAUNCHER_FILE, MODULE_FILE, type RunnerContext, type RunningJob } from "../runner/runner.js";
import { shortUserName } from "../security/credentials.js";
import { accountName } from "../support/account.js";
import { messageOf, SplitwrightError } from "../core/support/errors.js";
import { plural } from "../core/support/format.js";
import { traced } from "./job-findings.js";
import { bundle } from "./module/bundle.js";
import type { PlannedJob } from "./resolve/resolve-job.js";
import { DIRECTORY_MODE, FILE_MODE, Uploader } from "./uploads.js";

type StageableJob = Pick<PlannedJob, "kind" | "runner" | "splits" | "module">;

/** Stages a job that has passed its preflight, in the order of Hadoop's JobSubmitter, and starts it. */
export async function submitJob(job: StageableJob, context: RunnerContext): Promise<RunningJob> {
  const { conf, stores, observer } = context;
  const { runner, splits } = job;
  const step = <T>(name: string, work: () => Promise<T>): Promise<T> => traced(observer, name, work);

  const root = await runner.stagingRoot();
  const fileSystem = await stores.of(root);
  await step(`staging area ${root}`, () => secureStagingRoot(fileSystem, root, conf));
  await step("submit host", async () => recordSubmitHost(conf));
  const id = await step("job id", () => runner.newJobId());
  const directory = root.child(id);
  if (await fileSystem.status(directory, observer.signal)) {
    const cure = "Another job has the same id; submit again.";
    throw new SplitwrightError("ALREADY_EXISTS", `the job directory ${directory} already exists.`, { cure });
  }

  const release = runner.guardStaging?.(directory);
  try {
    conf.set(Key.workingDirectory, qualify(".", conf).toString());
    conf.set(Key.user, shortUserName(conf)).set(Key.jobDirectory, directory.toString());
    conf.set(
      "hadoop.http.filter.initializers",
      "org.apache.hadoop.yarn.server.webproxy.amfilter.AmFilterInitializer",
    );
    await runner.configure(conf, job.kind);
    await step(`upload to ${directory}`, async () => {
      await makeJobDirectory(fileSystem, directory, conf);
      await new Uploader(context, fileSystem, directory).uploadAll(await bundlesOf(job), runner.traits);
    });
    await step(`write ${plural(splits.count, "split")}`, async () => {
      const replication = conf.getInt(Key.stagingReplication, 10);
      const options = { ...withoutRepeats(observer), permission: FILE_MODE, replication };
      if (splits instanceof SplitPlan) await writeSplitFiles(splits, fileSystem, directory, options);
      else await splits.write(fileSystem, directory, options);
    });
    conf.set(Key.maps, splits.count);
    conf.set(`mapred.queue.${conf.get(Key.queue, "default")}.acl-administer-jobs`, "*");
    await step("write job.xml", () =>
      fileSystem.create(directory.child("job.xml"), Buffer.from(jobXml(conf)), {
        permission: FILE_MODE,
        signal: observer.signal,
      }),
    );
    return await step(`submit ${id}`, () => runner.submit({ id, directory, conf }));
  } catch (error) {
    await fileSystem.delete(directory, { recursive: true }).catch((cause: unknown) => {
      const message = `the job directory ${directory} is left behind: ${messageOf(cause)}`;
      observer.onWarning?.({ code: "STAGING_LEFT_BEHIND", message });
    });
    await release?.();
    throw error;
  }
}

/** Whoever can write in the staging area can run code as its user. */
async function secureStagingRoot(fileSystem: FileSystem, root: Path, conf: Configuration): Promise<void> {
  const status = await fileSystem.status(root);
  if (status === undefined) {
    // Other users and the history server share the directories above, so those get the usual mode.
    await fileSystem.mkdirs(root.parent);
    return fileSystem.mkdirs(root, DIRECTORY_MODE);
  }
  if (!traitsOf(fileSystem).permissions) return;
  const submitter = root.scheme === "file" ? accountName() : shortUserName(conf);
  if (status.owner !== "" && status.owner !== submitter) {
    throw new SplitwrightError(
      "STAGING_NOT_OURS",
      `the staging directory ${root} belongs to ${status.owner}, and must belong to ${submitter}.`,
      { cure: "Have its owner changed, or remove it." },
    );
  }
  if ((status.permission & 0o777) !== DIRECTORY_MODE) await fileSystem.setPermission(root, DIRECTORY_MODE);
}

/** Every node reads the job's few small files, which suits replicas and not stripes. */
async function makeJobDirectory(fileSystem: FileSystem, directory: Path, conf: Configuration): Promise<void> {
  await fileSystem.mkdirs(directory, DIRECTORY_MODE);
  if (conf.getBoolean("yarn.app.mapreduce.am.staging-dir.erasurecoding.enabled", false)) return;
  if ((await fileSystem.status(directory))?.isErasureCoded)
    await fileSystem.disableErasureCoding?.(directory);
}

/** A history server shows job.xml to others, and a killed client leaves it on disk. Local tasks get the token in memory. */
function jobXml(conf: Configuration): string {
  return new Configuration(conf).unset(Key.hdfsDelegationToken).unset(Key.credentialsBinary).toXml();
}

function recordSubmitHost(conf: Configuration): void {
  conf.set("mapreduce.job.submithostname", hostname());
  conf.set("mapreduce.job.submithostaddress", ownAddress());
}

/** From the network interfaces, since asking DNS for a laptop's own name can take seconds. */
function ownAddress(): string {
  const addresses = Object.values(networkInterfaces()).flat();
  return addresses.find((found) => found?.family === "IPv4" && !found.internal)?.address ?? "127.0.0.1";
}

async function bundlesOf({ module, runner }: StageableJob): Promise<Map<string, Uint8Array>> {
  const bundles = new Map<string, Uint8Array>();
  if (module?.code === undefined) return bundles;
  bundles.set(MODULE_FILE, module.code);
  if (runner.moduleLauncher !== undefined)
    bundles.set(LAUNCHER_FILE, (await bundle(runner.moduleLauncher)).code);
  return bundles;
}
