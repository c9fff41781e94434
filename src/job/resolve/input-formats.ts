import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import type { InputFormatKind } from "../../core/plan/planner.js";
import { PLANNER_NAMES, plannerNamed, PLANNERS } from "../../core/plan/planners/planner-list.js";
import type { HadoopApi, PlannerName } from "../../core/plan/split-plan.js";
import type { JobKind } from "../../runner/runner.js";
import type { JobDefinition } from "../definition.js";
import { jobError, jobWarning } from "../job-findings.js";

interface KnownFormat {
  /** How the format cuts its input. */
  readonly cuts: InputFormatKind["cuts"];
  /** What it expects files to hold. A record reader named by -inputreader gets their bytes as they are. */
  readonly reads: "lines" | "sequence" | "either" | "bytes";
  /** Its package for the old API, after `org.apache.hadoop.`. The new API keeps all in mapreduce.lib.input. */
  readonly oldPackage: string;
}

const SEQUENCE_FILE: KnownFormat = { cuts: "blocks", reads: "sequence", oldPackage: "mapred" };

const FORMATS = new Map<string, KnownFormat>([
  ["TextInputFormat", { cuts: "blocks", reads: "lines", oldPackage: "mapred" }],
  ["KeyValueTextInputFormat", { cuts: "blocks", reads: "lines", oldPackage: "mapred" }],
  ["NLineInputFormat", { cuts: "lines", reads: "lines", oldPackage: "mapred.lib" }],
  ["CombineTextInputFormat", { cuts: "packs", reads: "lines", oldPackage: "mapred.lib" }],
  ["SequenceFileInputFormat", SEQUENCE_FILE],
  ["SequenceFileAsTextInputFormat", SEQUENCE_FILE],
  ["SequenceFileAsBinaryInputFormat", SEQUENCE_FILE],
  ["CombineSequenceFileInputFormat", { cuts: "packs", reads: "sequence", oldPackage: "mapred.lib" }],
  ["AutoInputFormat", { cuts: "blocks", reads: "either", oldPackage: "streaming" }],
  ["StreamInputFormat", { cuts: "blocks", reads: "bytes", oldPackage: "streaming" }],
]);

const READER = "stream.recordreader.";
/** Given one of these beside -inputreader, Streaming uses the reader. Any other format wins over it. */
const YIELDS_TO_READER =
  /^(?:org\.apache\.hadoop\.(?:mapred|streaming)\.)?(?:KeyValueText|SequenceFile|Stream)InputFormat$/;

/** How a job reads its input. */
export interface Planning {
  /** Absent if the job's splits cannot be planned; the findings say why. */
  readonly planner?: PlannerName;
  /** The planners under which the job's mapper gets the same records as it does now. */
  readonly alternatives?: readonly PlannerName[];
  /** Absent if the format is not one of Hadoop's that we know. */
  readonly reads?: KnownFormat["reads"];
  /** Files are cut whatever their suffix, not below the sync interval, and a sub-directory is a MapFile. */
  readonly cutsAsSequenceFile?: boolean;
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

  const { inputReader, classes } = definition;
  const usesReader =
    inputReader !== undefined && YIELDS_TO_READER.test(classes.inputFormat ?? "StreamInputFormat");
  let given = usesReader
    ? "StreamInputFormat"
    : (classes.inputFormat ?? conf.getTrimmed(key) ?? "TextInputFormat");
  // This mapper counts the offset as a field under any format but TextInputFormat itself.
  const selectsFields = /\.FieldSelectionMap(?:Reduce|per)$/.test(conf.getTrimmed(ClassKey[api].mapper, ""));
  const followsPlanner =
    !selectsFields && (given === "TextInputFormat" || given === fullName("TextInputFormat", api));
  if (followsPlanner) {
    given = descriptor?.inputFormat?.text ?? "TextInputFormat";
    // Streaming drops the offset key for TextInputFormat alone, and a change of planner must not change the lines.
    if (given !== "TextInputFormat" && kind === "streaming")
      conf.setIfUnset(Key.streamMapInputIgnoreKey, true);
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
    const readsLines =
      format.reads === "bytes" && conf.get(`${READER}class`, "LineRecordReader").includes("LineRecordReader");
    const reads = readsLines ? "lines" : format.reads;
    return { planner, alternatives, reads, cutsAsSequenceFile: format === SEQUENCE_FILE, findings: [] };
  }
  const message = `the splits of the ${planner} planner do not suit ${simpleName}.`;
  const cure = `Leave out one of the two, or use --planner ${readable.join(" or ")}.`;
  return { findings: [jobError("PLANNER_MISMATCH", message, cure)] };
}

/** Sets the keys of Streaming's `-inputreader CLASS,name=value,…`. */
export function configureInputReader(
  conf: Configuration,
  { inputReader, classes }: JobDefinition,
): Finding[] {
  if (inputReader === undefined) return [];
  const [name, ...properties] = inputReader.split(",");
  conf.set(`${READER}class`, name.includes(".") ? name : `org.apache.hadoop.streaming.${name}`);
  for (const property of properties.filter(Boolean)) {
    const [key, ...value] = property.split("=");
    conf.set(READER + key, value.join("="));
  }
  if (classes.inputFormat !== undefined && !YIELDS_TO_READER.test(classes.inputFormat)) {
    const message = `-inputreader has no effect beside -inputformat ${classes.inputFormat}, as on Hadoop.`;
    return [jobWarning("INPUT_READER_IGNORED", message, "Leave out one of the two.")];
  }
  const cure = 'For XML, write -inputreader "StreamXmlRecordReader,begin=<page>,end=</page>".';
  if (!name.endsWith("StreamXmlRecordReader")) {
    const message = `Hadoop Streaming has no record reader ${name}.`;
    return name.includes(".") ? [] : [jobError("CLASS_NOT_FOUND", message, cure)];
  }
  const missing = ["begin", "end"].filter((mark) => !conf.get(READER + mark));
  if (missing.length === 0) return [];
  return [jobError("BAD_SETTING", `StreamXmlRecordReader is given no ${missing.join(" and no ")}.`, cure)];
}

function fullName(simpleName: string, api: HadoopApi): string {
  const folder = api === "mapred" ? FORMATS.get(simpleName)?.oldPackage : "mapreduce.lib.input";
  return `org.apache.hadoop.${folder}.${simpleName}`;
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
