import type { Finding } from "../../advice/finding.js";
import type { FileStatus } from "../../fs/file-system.js";
import type { RunnerContext } from "../../runner/runner.js";
import { formatBytes, plural } from "../../core/support/format.js";
import { failsOnHadoop, jobWarning } from "../job-findings.js";
import { aliasCure } from "../resolve/locate-shipped.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";
import { filesUnder, linkName } from "../shipped-files.js";

/** What YARN and MapReduce put into a container's working directory. */
const CONTAINER_NAMES = ["job.xml", "job.jar", "jobSubmitDir", "tmp"];
/** A NodeManager writes each link's name between double quotes in a shell script. */
const SHELL_CHARACTERS = /["$`\\]/;
const ARCHIVE_NAME = /\.(?:jar|zip|tar|tgz|tar\.gz)$/i;
const LIMIT = "mapreduce.job.cache.limit.";
const MIB = 2 ** 20;

/** Whether a cluster would take what the job ships, and give it to tasks as meant. */
export async function checkShipped(job: ResolvedJob, context: RunnerContext): Promise<Finding[]> {
  return [...nameFindings(job), ...(await limitFindings(job, context))];
}

function* nameFindings({ shipped, runner }: ResolvedJob): Generator<Finding> {
  for (const entry of shipped.usable) {
    const { path } = entry;
    const name = linkName(entry);
    if (CONTAINER_NAMES.includes(name)) {
      const message = `${path} and a file of the framework would both be "${name}" in a container's directory.`;
      yield failsOnHadoop(runner.traits, "CACHE_ALIAS_CLASH", message, aliasCure(path));
    } else if (SHELL_CHARACTERS.test(name)) {
      const message = `a NodeManager cannot link ${path} as "${name}": its shell would act on any of \\ " $ \`.`;
      yield failsOnHadoop(runner.traits, "CACHE_ALIAS_INVALID", message, aliasCure(path));
    }
    if (entry.folder === "archives" && !ARCHIVE_NAME.test(path.name)) {
      const message = `${path} will not be unpacked: only .zip, .jar, .tar, .tgz and .tar.gz are.`;
      yield jobWarning("CACHE_NOT_AN_ARCHIVE", message, "Rename it, or ship it with -files.");
    }
  }
}

/** A site's limits on the distributed cache are enforced by the client alone. */
async function limitFindings(
  { conf, shipped, runner }: ResolvedJob,
  context: RunnerContext,
): Promise<Finding[]> {
  const [maxCount, maxTotalMb, maxSingleMb] = [
    "max-resources",
    "max-resources-mb",
    "max-single-resource-mb",
  ].map((name) => conf.getLong(LIMIT + name, 0));
  if (maxCount <= 0 && maxTotalMb <= 0 && maxSingleMb <= 0) return [];
  const files: FileStatus[] = [];
  for (const path of [...shipped.usable.map(({ path }) => path), shipped.jars.jobJar ?? []].flat()) {
    for await (const file of filesUnder(path, context)) files.push(file);
  }
  const total = files.reduce((sum, { length }) => sum + length, 0);
  const tooLarge = files.find(({ length }) => length > maxSingleMb * MIB);
  const over = (name: string, what: string): Finding =>
    failsOnHadoop(
      runner.traits,
      "CACHE_LIMIT_EXCEEDED",
      `the job ships ${what}, which is more than ${conf.describe(LIMIT + name)} allows.`,
      "Ship less, or ask the cluster's administrators to raise the limit.",
    );
  return [
    maxCount > 0 && files.length > maxCount ? over("max-resources", plural(files.length, "file")) : [],
    maxTotalMb > 0 && total > maxTotalMb * MIB ? over("max-resources-mb", formatBytes(total)) : [],
    maxSingleMb > 0 && tooLarge
      ? over("max-single-resource-mb", `${formatBytes(tooLarge.length)} in ${tooLarge.path}`)
      : [],
  ].flat();
}
