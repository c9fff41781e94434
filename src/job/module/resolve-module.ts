import { basename } from "node:path";
import type { Finding } from "../../advice/finding.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import { type RunnerContext } from "../../runner/runner.js";
import { errorFinding, jobError } from "../job-findings.js";
import { isFile, type CacheEntry } from "../shipped-files.js";
import { bundle, type Bundle } from "./bundle.js";
import { inspectModule, type ModuleReport } from "./inspect-module.js";

/** A job's module, as far as it could be bundled and loaded. */
export interface ResolvedModule extends Partial<Bundle>, Omit<ModuleReport, "findings"> {
  readonly file: string;
}

/** Bundles and loads a job's module, and sets the keys that tell a runner what it holds. */
export async function resolveModule(
  file: string,
  cache: readonly CacheEntry[],
  context: RunnerContext,
  findings: Finding[],
): Promise<ResolvedModule> {
  const { conf } = context;
  conf.set(Key.module, file).setIfUnset(Key.jobName, basename(file));
  if (!isFile(file)) {
    const cure = "Give --job the path of a TypeScript or JavaScript file.";
    findings.push(jobError("MODULE_NOT_FOUND", `the module ${file} is not an existing file.`, cure));
    return { file };
  }
  let bundled: Bundle;
  try {
    bundled = await bundle(file);
  } catch (error) {
    const cure = "Mend the code, and install what it imports. Native add-ons cannot be bundled.";
    findings.push(errorFinding("MODULE_NOT_LOADED", error, cure));
    return { file };
  }

  const { shape, splits, findings: found } = await inspectModule(bundled.code, cache, context);
  findings.push(...found);
  if (shape !== undefined) {
    conf.set(Key.moduleCombines, shape.combines).set(Key.moduleReduces, shape.reduces);
    conf.set(Key.moduleParts, shape.parts.join(","));
    const shuffles = shape.reduces || shape.combines || shape.parts.includes("partitioner");
    if (!shuffles && !conf.isSetByUser(Key.reduces)) conf.set(Key.reduces, 0);
    if (shape.discardsOutput)
      conf.set(ClassKey.mapred.outputFormat, "org.apache.hadoop.mapred.lib.NullOutputFormat");
  }
  return { file, ...bundled, shape, splits };
}
