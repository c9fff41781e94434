import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import type { InputFormatKind } from "../../plan/planner.js";
import { PLANNER_NAMES, plannerNamed, PLANNERS } from "../../plan/planners/planner-list.js";
import type { HadoopApi, PlannerName } from "../../plan/split-plan.js";
import type { JobKind } from "../../runner/runner.js";
import type { JobDefinition } from "../definition.js";
import { jobError, jobWarning } from "../job-findings.js";
import { ClassKey } from "../job-keys.js";

interface KnownFormat {
  /** How the format cuts its input. */
  readonly cuts: InputFormatKind["cuts"];
  /** Its package under org.apache.hadoop.mapred; the new API keeps all in mapreduce.lib.input. */
  readonly oldPackage: "" | "lib.";
  readonly minSplitBytes?: number;
}

/** A SequenceFile's sync interval: a shorter split might hold no record boundary. */
const SEQUENCE_FILE: KnownFormat = { cuts: "blocks", oldPackage: "", minSplitBytes: 102_400 };

const FORMATS = new Map<string, KnownFormat>([
  ["TextInputFormat", { cuts: "blocks", oldPackage: "" }],
  ["KeyValueTextInputFormat", { cuts: "blocks", oldPackage: "" }],
  ["NLineInputFormat", { cuts: "lines", oldPackage: "lib." }],
  ["CombineTextInputFormat", { cuts: "packs", oldPackage: "lib." }],
  ["SequenceFileInputFormat", SEQUENCE_FILE],
  ["SequenceFileAsTextInputFormat", SEQUENCE_FILE],
  ["SequenceFileAsBinaryInputFormat", SEQUENCE_FILE],
  ["CombineSequenceFileInputFormat", { cuts: "packs", oldPackage: "lib." }],
]);

/** How a job reads its input. */
export interface Planning {
  /** Absent if the job's splits cannot be planned; the findings say why. */
  readonly planner?: PlannerName;
  /** The planners under which the job's mapper gets the same records as it does now. */
  readonly alternatives?: readonly PlannerName[];
  readonly minSplitBytes?: number;
  readonly findings: Finding[];
}

/** Sets the input format's key, and picks the planner that cuts as that format would. */
export function configureInputFormat(
  conf: Configuration,
  definition: JobDefinition,
  kind: JobKind,
  api: HadoopApi,
): Planning {
  const key = ClassKey[api].inputFormat;
  const asked = definition.planner;
  const descriptor = plannerNamed(asked);
  if (descriptor !== undefined && descriptor.inputFormat === undefined) {
    const message = `the ${asked} planner only predicts ${descriptor.origin}, and no MapReduce job can run on its plan.`;
    return { findings: [jobError("PLANNER_MISMATCH", message, "Use --planner combine or balanced.")] };
  }

  let given = definition.classes.inputFormat ?? conf.getTrimmed(key) ?? "TextInputFormat";
  const followsPlanner = given === "TextInputFormat" || given === fullName("TextInputFormat", api);
  if (followsPlanner) {
    given = descriptor?.inputFormat?.text ?? "TextInputFormat";
    // Streaming drops the offset key for TextInputFormat alone, and a change of planner must not change the lines.
    if (given !== "TextInputFormat" && kind === "streaming")
      conf.setIfUnset("stream.map.input.ignoreKey", true);
  }
  const simpleName = given.slice(given.lastIndexOf(".") + 1);
  const format = FORMATS.get(simpleName);
  const nameIn = (of: HadoopApi): string => fullName(simpleName, of);
  const className = format !== undefined && given === simpleName ? nameIn(api) : given;
  conf.set(key, className);

  if (format !== undefined && className === nameIn(api === "mapred" ? "mapreduce" : "mapred")) {
    const message = `${className} belongs to the other of Hadoop's two APIs; this job uses the ${api} API.`;
    return { findings: [jobError("API_MISMATCH", message, `Use ${nameIn(api)}.`)] };
  }
  if (format === undefined || className !== nameIn(api)) return unknownFormat(className, asked);

  const readable = PLANNER_NAMES.filter((name) => PLANNERS[name].inputFormat?.cuts === format.cuts);
  // A module is hosted by classes of the old API, but is planned as a job of the new one would be.
  const ofJobsApi = kind === "module" ? undefined : readable.find((name) => PLANNERS[name].api === api);
  const planner = asked ?? ofJobsApi ?? readable[0];
  if (readable.includes(planner)) {
    const alternatives = followsPlanner
      ? PLANNER_NAMES.filter((name) => PLANNERS[name].inputFormat)
      : readable;
    return { planner, alternatives, minSplitBytes: format.minSplitBytes, findings: [] };
  }
  const message = `the splits of the ${planner} planner do not suit ${simpleName}.`;
  const cure = `Leave out one of the two, or use --planner ${readable.join(" or ")}.`;
  return { findings: [jobError("PLANNER_MISMATCH", message, cure)] };
}

function fullName(simpleName: string, api: HadoopApi): string {
  const folder = api === "mapred" ? `mapred.${FORMATS.get(simpleName)?.oldPackage}` : "mapreduce.lib.input.";
  return `org.apache.hadoop.${folder}${simpleName}`;
}

function unknownFormat(className: string, planner: PlannerName | undefined): Planning {
  if (planner === undefined) {
    const message = `cannot plan for the input format ${className}: only its Java code knows how it cuts files.`;
    const cure = `Use one of ${[...FORMATS.keys()].join(", ")}. If yours cuts exactly as a planner does, name that with --planner.`;
    return { findings: [jobError("INPUT_FORMAT_UNKNOWN", message, cure)] };
  }
  const message = `${className} will read the splits of the ${planner} planner; its own getSplits and isSplitable never run.`;
  const cure = "Make sure that it can start reading at any byte of a file, or records are lost or doubled.";
  return { planner, findings: [jobWarning("INPUT_FORMAT_ASSUMED", message, cure)] };
}
