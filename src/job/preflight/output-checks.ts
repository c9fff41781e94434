import { randomUUID } from "node:crypto";
import type { Finding } from "../../advice/finding.js";
import type { StoreTraits } from "../../config/store-traits.js";
import type { FileSystem } from "../../fs/file-system.js";
import type { Path } from "../../core/fs/path.js";
import type { RunnerContext } from "../../runner/runner.js";
import { codeOf } from "../../core/support/errors.js";
import { curable, jobError, jobWarning } from "../job-findings.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";

/** Checks that the output directory is absent, and possible to make. */
export async function checkOutput(
  { output, runner }: ResolvedJob,
  { stores, observer }: RunnerContext,
): Promise<Finding[]> {
  if (output === undefined) return [];
  const isLocal = runner.traits.runsHere;
  /** A cluster writes to an object store with its own keys, and to a program's store with its own client. */
  let isLeftToCluster = false;
  try {
    const unfit = unfitness(output, await stores.traitsAt(output));
    if (unfit && isLocal) return [unfit];
    isLeftToCluster = unfit !== undefined;
    const fileSystem = await stores.of(output);
    if (await fileSystem.status(output, observer.signal)) {
      const cure = "Name a new directory, or remove this one. A job never touches existing output.";
      return [jobError("OUTPUT_EXISTS", `Output directory ${output} already exists.`, cure)];
    }
    return isLeftToCluster ? [] : await tryWriting(fileSystem, output, observer.signal);
  } catch (error) {
    const { problem, cure } = curable(error);
    if (!isLocal && (isLeftToCluster || codeOf(error) === "UNKNOWN_SCHEME")) {
      const message = `cannot check ${output} from this machine: ${problem}`;
      return [
        jobWarning(
          "OUTPUT_UNCHECKED",
          message,
          "If the cluster can reach it, make sure that it does not exist.",
        ),
      ];
    }
    const message = `cannot make the output directory ${output}: ${problem}`;
    return [jobError("OUTPUT_NOT_WRITABLE", message, cure ?? "Choose a place where you may write.")];
  }
}

function unfitness(output: Path, { writable, atomicRename }: StoreTraits): Finding | undefined {
  if (!writable) {
    const message = `cannot make the output directory ${output}: its store is read-only.`;
    return jobError("OUTPUT_NOT_WRITABLE", message, "Choose a place where you may write.");
  }
  if (atomicRename) return undefined;
  return jobError(
    "OUTPUT_ON_S3",
    `cannot write to ${output}: committing output takes an atomic rename, which its store lacks.`,
    "Write to a local or HDFS directory, and copy it when the job has succeeded.",
  );
}

/** Only trying settles it: modes say nothing of groups, ACLs, quotas or read-only mounts. */
async function tryWriting(fileSystem: FileSystem, output: Path, signal?: AbortSignal): Promise<Finding[]> {
  let parent = output.parent;
  let status = await fileSystem.status(parent, signal);
  while (status === undefined && parent.pathname !== "/") {
    status = await fileSystem.status((parent = parent.parent), signal);
  }
  if (status?.isDirectory === false) {
    const message = `cannot make the output directory ${output}: ${parent} is a file.`;
    return [jobError("OUTPUT_NOT_WRITABLE", message, "Choose a path below a directory.")];
  }
  // The name is hidden from any job that reads the parent meanwhile.
  const probe = parent.child(`_splitwright-check-${randomUUID()}`);
  await fileSystem.create(probe, new Uint8Array());
  await fileSystem.delete(probe);
  return [];
}
