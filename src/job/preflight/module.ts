import { basename } from "node:path";
import type { Finding } from "../../advice/finding.js";
import { RunnerKey, type RunnerContext } from "../../runner/runner.js";
import { TaskKey } from "../../task/keys.js";
import type { CacheEntry } from "../cache.js";
import { curable, jobError, jobWarning } from "../findings.js";
import { ClassKey, JobKey } from "../keys.js";
import { bundle, type Bundle } from "../module/bundle.js";
import { inspectModule, type ModuleReport } from "../module/inspect.js";
import { runnerNameOf } from "../runners.js";
import { isFile } from "./readable.js";

export interface CheckedModule extends ModuleReport {
  readonly code?: Uint8Array;
}

/** Bundles and loads a job's module, and sets the keys that tell a runner what it holds. */
export async function checkModule(
  file: string,
  cache: readonly CacheEntry[],
  context: RunnerContext,
): Promise<CheckedModule> {
  const { conf } = context;
  conf.set(RunnerKey.module, file).setIfUnset(JobKey.name, basename(file));
  if (!isFile(file)) {
    const cure = "Give --job the path of a TypeScript or JavaScript file.";
    return { findings: [jobError("MODULE_NOT_FOUND", `the module ${file} is not an existing file.`, cure)] };
  }
  let bundled: Bundle;
  try {
    bundled = await bundle(file);
  } catch (error) {
    const cure = "Mend the code, and install what it imports. Native add-ons cannot be bundled.";
    return { findings: [jobError("MODULE_NOT_LOADED", curable(error), cure)] };
  }

  const report = await inspectModule(bundled.code, cache, context);
  const findings: Finding[] = [...report.findings];
  if (bundled.importsSplitwright && runnerNameOf(conf) === "yarn") {
    const message = `${file} imports code from splitwright, which the cluster's workers may not have.`;
    findings.push(
      jobWarning("MODULE_IMPORTS_SPLITWRIGHT", message, 'Use "import type" alone in a job\'s module.'),
    );
  }
  const { shape } = report;
  if (shape !== undefined) {
    conf.set(RunnerKey.moduleCombines, shape.combines).set(RunnerKey.moduleReduces, shape.reduces);
    conf.set(RunnerKey.moduleParts, shape.parts.join(","));
    const shuffles = shape.reduces || shape.combines || shape.parts.includes("partitioner");
    if (!shuffles && !conf.isSetByUser(TaskKey.reduces)) conf.set(TaskKey.reduces, 0);
    if (shape.discardsOutput)
      conf.set(ClassKey.mapred.outputFormat, "org.apache.hadoop.mapred.lib.NullOutputFormat");
  }
  return { ...report, findings, code: bundled.code };
}
