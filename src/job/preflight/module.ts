import { basename } from "node:path";
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { RunnerKey, type RunnerContext } from "../../runner/runner.js";
import { TaskKey } from "../../task/keys.js";
import type { CacheEntry } from "../cache.js";
import { curable, jobError, jobWarning } from "../findings.js";
import { ClassKey, JobKey, SharedClassKey } from "../keys.js";
import { bundle, type Bundle } from "../module/bundle.js";
import { inspectModule, type ModuleReport, type ModuleShape } from "../module/inspect.js";
import { runnerNameOf } from "../runners.js";
import { isFile } from "./readable.js";

const LINE_FORMATS = ["TextInputFormat", "NLineInputFormat", "CombineTextInputFormat"];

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

/** Refuses the Java classes that a module's tasks would ignore or misread. */
export function checkModuleClasses(conf: Configuration, shape: ModuleShape | undefined): Finding[] {
  const isLocal = runnerNameOf(conf) === "local";
  const { inputFormat, outputFormat, partitioner } = ClassKey.mapred;
  const refuseUnless = (key: string, suits: (className: string) => boolean, cure: string): Finding[] => {
    const className = conf.getTrimmed(key);
    if (!className || suits(className.replace(/^org\.apache\.hadoop\.mapred\.(?:lib\.)?/, ""))) return [];
    const message = `a module cannot use ${className}${isLocal ? " on the local runner" : ""}.`;
    return [jobError("UNSUPPORTED_CLASS", message, cure)];
  };
  return [
    ...refuseUnless(
      inputFormat,
      (name) => (isLocal ? LINE_FORMATS.includes(name) : name !== "KeyValueTextInputFormat"),
      "Its map takes an offset and a line. Cut the line there, or export an inputFormat.",
    ),
    ...refuseUnless(
      outputFormat,
      (name) => !isLocal || name === "TextOutputFormat" || shape?.discardsOutput === true,
      'Leave out -outputformat and -lazyOutput, and export an outputFormat, which may be "null".',
    ),
    ...refuseUnless(partitioner, (name) => name === "HashPartitioner", "Export a partition function."),
    ...[SharedClassKey.sortComparator, SharedClassKey.groupingComparator].flatMap((key) =>
      refuseUnless(
        key,
        () => false,
        "Keys sort and group by their bytes. Export a keyCodec that orders them.",
      ),
    ),
  ];
}
