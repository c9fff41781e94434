// A job that would read other input than Hadoop's, or hand its tasks less than it was given, must not start.
import { markSuffixes } from "../../core/inventory/name-scans.js";
import type { Finding } from "../../advice/finding.js";
import { Key } from "../../core/config/keys.js";
import { configuredCodecs } from "../../core/records/codec-suffixes.js";
import type { RunnerContext } from "../../runner/runner.js";
import type { Warning } from "../../core/support/observer.js";
import { overlongSettings } from "../../task/streaming/environment.js";
import { jobError, jobWarning, someOf } from "../job-findings.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";

const FILTER_KEY = "mapreduce.input.pathFilter.class";
const SUFFIX = /.\.[a-z]\w*$/i;
const NO_CODECS_SUFFIX = /\.(?:txt|text|[cpt]sv|json|jsonl|ndjson|log|xml|html|md|seq|avro|parquet|orc)$/i;

export function checkLeftOut(job: ResolvedJob, { storeWarnings = [] }: RunnerContext): Finding[] {
  return [
    ...unnamedObjects(job, storeWarnings),
    ...pathFilter(job),
    ...unknownCodecs(job),
    ...longSettings(job),
  ];
}

/** An S3 key such as `d//x` has no path, so no task can be given it. */
function* unnamedObjects({ input }: ResolvedJob, storeWarnings: readonly Warning[]): Generator<Finding> {
  const omission = [...storeWarnings, ...(input?.listed.inventory.notes ?? [])].find(
    ({ code }) => code === "S3_KEY_SKIPPED" || code === "KEYS_OMITTED",
  );
  if (omission === undefined) return;
  const cure = "Rename those objects, or name input paths that do not hold them.";
  yield jobError("INPUT_UNREADABLE", `the job would miss some of its input: ${omission.message}`, cure);
}

function* pathFilter({ conf, input }: ResolvedJob): Generator<Finding> {
  if (input === undefined || !conf.getTrimmed(FILTER_KEY)) return;
  const message = `${conf.describe(FILTER_KEY)} is Java code that cannot run here, so the job would read the files that it leaves out.`;
  const cure = `Choose the files with globs, and clear the key with -D ${FILTER_KEY}=.`;
  yield jobError("PATH_FILTER_IGNORED", message, cure);
}

/** Only a codec's Java code knows its suffix, so any suffix that we do not know may be it. */
function* unknownCodecs({ conf, input, runner }: ResolvedJob): Generator<Finding> {
  const unknown: string[] = [];
  const codecs = configuredCodecs(conf, { onWarning: ({ message }) => unknown.push(message) });
  if (unknown.length === 0 || input === undefined) return;
  const { plan, listed } = input;
  const hasCodec = markSuffixes(
    listed.inventory,
    codecs.map(({ suffix }) => suffix),
  );
  const suspects: string[] = [];
  let count = 0;
  hasCodec.forEach((mark, file) => {
    const name = mark === 1 ? "" : listed.inventory.name(file);
    if (SUFFIX.test(name) && !NO_CODECS_SUFFIX.test(name) && count++ < 3)
      suspects.push(listed.inventory.path(file));
  });
  // Hadoop's own readers have the codec, and need only be given each file whole.
  const isReadWhole =
    runner.traits.runsJava && plan?.packed === false && plan.count <= plan.inventory.fileCount;
  const cure = `If no input file uses that codec, leave it out of ${Key.compressionCodecs} for this job.`;
  if (count === 0 || isReadWhole) return yield jobWarning("UNKNOWN_CODEC", unknown[0], cure);
  yield jobError(
    "UNKNOWN_CODEC",
    `${unknown[0]} The job would then misread any of these that is compressed: ${someOf(suspects, count)}.`,
    `${cure} Otherwise run on YARN, with ${Key.minSize} above the largest file.`,
  );
}

function* longSettings({ conf, commands, kind, runner }: ResolvedJob): Generator<Finding> {
  const startsCommands = commands.length > 0 || (kind === "module" && !runner.traits.runsHere);
  const keys = startsCommands ? overlongSettings(conf) : [];
  if (keys.length === 0) return;
  const message = `Streaming puts every setting into its commands' environment, and no program can start with one as long as ${someOf(keys)}.`;
  const cure =
    "Name many inputs by a glob, and ship other data as a file. If no command reads that setting, let it be cut.";
  yield jobError("SETTING_TOO_LONG", message, cure, { [Key.streamJobConfTruncateLimit]: "30000" });
}
