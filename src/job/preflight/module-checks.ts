import type { Finding } from "../../advice/finding.js";
import { ClassKey, Key } from "../../config/keys.js";
import { jobError, jobWarning } from "../job-findings.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";

const LINE_FORMATS = ["TextInputFormat", "NLineInputFormat", "CombineTextInputFormat"];

/** Whether the runner can host the job's module as it is. */
export function checkModule(job: ResolvedJob): Finding[] {
  const { module, runner } = job;
  if (module === undefined) return [];
  if (!module.importsSplitwright || runner.traits.runsHere) return checkModuleClasses(job);
  const message = `${module.file} imports code from splitwright, which the cluster's workers may not have.`;
  const cure = 'Use "import type" alone in a job\'s module.';
  return [jobWarning("MODULE_IMPORTS_SPLITWRIGHT", message, cure), ...checkModuleClasses(job)];
}

/** Refuses the Java classes that a module's tasks would ignore or misread. */
function checkModuleClasses({ conf, module, runner }: ResolvedJob): Finding[] {
  const isLocal = !runner.traits.runsJava;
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
      (name) => !isLocal || name === "TextOutputFormat" || module?.shape?.discardsOutput === true,
      'Leave out -outputformat and -lazyOutput, and export an outputFormat, which may be "null".',
    ),
    ...refuseUnless(partitioner, (name) => name === "HashPartitioner", "Export a partition function."),
    ...[Key.sortComparatorClass, Key.groupingComparatorClass].flatMap((key) =>
      refuseUnless(
        key,
        () => false,
        "Keys sort and group by their bytes. Export a keyCodec that orders them.",
      ),
    ),
  ];
}
