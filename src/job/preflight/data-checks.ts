// Whether the job's input format can read what the input files hold.
import { countsLines } from "../../advice/cures.js";
import type { Finding } from "../../advice/finding.js";
import { findOpenQuote, looksLikeCsv } from "../../advice/quoted-lines.js";
import type { Inventory } from "../../core/inventory/inventory.js";
import { markSuffixes } from "../../core/inventory/name-scans.js";
import { unsplittableSuffixes } from "../../core/records/codec-suffixes.js";
import { LineSplitter } from "../../records/line-splitter.js";
import { recordFormat } from "../../records/read-records.js";
import { parseSequenceHeader, type SequenceHeader } from "../../records/sequence-header.js";
import { foreignFormat } from "../../records/signatures.js";
import { plural } from "../../core/support/format.js";
import { curable, failsOnHadoop, jobError, jobWarning, someOf } from "../job-findings.js";
import type { InputSample } from "../resolve/input-samples.js";
import type { JobInput } from "../resolve/job-input.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";

/** Checks the beginnings of the sampled files. */
export function checkData(job: ResolvedJob): Finding[] {
  const { input } = job;
  if (input?.reads === undefined) return [];
  if (input.reads === "sequence") return [...sequenceFindings(job, input)];
  return [
    ...undecodable(job, input),
    ...compressedLines(job, input),
    ...notText(input),
    ...quotes(job, input),
  ];
}

/** Undefined unless the sample is of a SequenceFile that we can read. */
export function sequenceHeaderOf({ head }: InputSample): SequenceHeader | undefined {
  try {
    return parseSequenceHeader(head);
  } catch (error) {
    curable(error);
    return undefined;
  }
}

function emptyFiles(inventory: Inventory): string[] {
  const paths: string[] = [];
  for (let file = 0; file < inventory.fileCount; file++)
    if (inventory.length(file) === 0) paths.push(inventory.path(file));
  return paths;
}

/** Whether a file on which Hadoop's reader fails will surely end this job. */
export function failedMapEndsJob({ conf, runner, input }: ResolvedJob): boolean {
  // A record reader of the user's own may take such a file.
  const usesStockReader = input?.reads !== undefined && input.reads !== "bytes";
  return (
    runner.traits.runsJava && usesStockReader && conf.getInt("mapreduce.map.failures.maxpercent", 0) <= 0
  );
}

function* undecodable({ runner }: ResolvedJob, { samples }: JobInput): Generator<Finding> {
  const failed = samples.flatMap(({ problem }) =>
    problem?.code === "DAMAGED_INPUT" || (problem?.code === "UNSUPPORTED_CODEC" && !runner.traits.runsJava)
      ? problem
      : [],
  );
  const warnings = samples.flatMap(({ warnings }) => warnings);
  for (const code of new Set(warnings.map(({ code }) => code))) {
    const [first, ...more] = warnings.filter((warning) => warning.code === code);
    yield jobWarning(code, first.problem + likewise(more.length + 1), first.cure);
  }
  if (failed.length === 0) return;
  const message = `${failed[0].problem} The task that reads it will fail.${likewise(failed.length)}`;
  yield jobWarning("UNREADABLE_RECORDS", message, failed[0].cure ?? "Mend the file, or leave it out.");
}

/** Such a split ends one byte before its file does, and a decoder's first read already passes that. */
function* compressedLines({ conf, runner }: ResolvedJob, { plan }: JobInput): Generator<Finding> {
  if (plan === undefined || !countsLines(plan)) return;
  const { inventory } = plan;
  const file = markSuffixes(inventory, unsplittableSuffixes(conf)).findIndex(
    (mark, at) => mark === 1 && inventory.length(at) > 0,
  );
  if (file < 0) return;
  const message = `with NLineInputFormat, Hadoop stops early in a compressed file such as ${inventory.path(file)}, often after one line, and reports success.`;
  yield failsOnHadoop(
    runner.traits,
    "HADOOP_LOSES_RECORDS",
    message,
    "Decompress the files, or use TextInputFormat.",
  );
}

function* notText({ samples, reads }: JobInput): Generator<Finding> {
  const foreign = samples.filter(
    (sample) => foreignFormat(sample.head) !== undefined && !(reads === "either" && sequenceHeaderOf(sample)),
  );
  if (foreign.length === 0) return;
  const [{ path, head }] = foreign;
  const message = `${path} looks like ${foreignFormat(head)}, and is read as lines of text all the same.${likewise(foreign.length)}`;
  const cure = sequenceHeaderOf(foreign[0])
    ? "Read it with -inputformat SequenceFileAsTextInputFormat."
    : "Convert text to UTF-8, give a compressed file its codec's suffix, or use an input format that knows the data.";
  yield { ...jobWarning("NOT_TEXT", message, cure), paths: foreign.map(({ path }) => path) };
}

function* quotes({ conf }: ResolvedJob, { samples, reads }: JobInput): Generator<Finding> {
  if (reads !== "lines") return;
  for (const { path, head } of samples.filter(({ path }) => looksLikeCsv(path))) {
    const offset = findOpenQuote(new LineSplitter({ ...recordFormat(conf), name: path }).push(head));
    if (offset === undefined) continue;
    const message = `a quoted field of ${path} spans lines, from the line at byte ${offset}. A line reader cuts that row in two, and a split may end between the halves.`;
    const cure = "Escape line breaks when writing, or use an input format that knows CSV.";
    return yield { ...jobWarning("QUOTED_NEWLINE", message, cure), paths: [path] };
  }
}

function* sequenceFindings(job: ResolvedJob, { listed, samples }: JobInput): Generator<Finding> {
  const cure = "Leave such files out with a glob, or name the input format that suits them.";
  const others = samples.filter(
    (sample) =>
      sample.problem === undefined &&
      (sample.isWholeFile && sample.head[3] === 6
        ? sequenceHeaderOf(sample) === undefined
        : sample.head.toString("latin1", 0, 3) !== "SEQ"),
  );
  if (others.length > 0) {
    const message = `the input format reads SequenceFiles, and these are none: ${someOf(others.map(({ path }) => path))}.`;
    const report = job.runner.traits.runsJava && !failedMapEndsJob(job) ? jobWarning : jobError;
    yield report("NOT_SEQUENCE_FILE", message, cure);
  }
  const empty = emptyFiles(listed.inventory);
  if (empty.length > 0) {
    const message = `Hadoop fails on a file of 0 bytes, which lacks a SequenceFile's header: ${someOf(empty)}.`;
    yield (failedMapEndsJob(job) ? jobError : jobWarning)("NOT_SEQUENCE_FILE", message, cure);
  }
}

function likewise(files: number): string {
  return files > 1 ? ` The same goes for ${plural(files - 1, "more file")} of those sampled.` : "";
}
