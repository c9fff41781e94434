import { join } from "node:path";
import { createInterface } from "node:readline";
import { isDeepStrictEqual } from "node:util";
import { Command } from "commander";
import { expect, onTestFinished, test } from "vitest";
import { addJobOptions, jobOfFlags, type JobFlags } from "../../src/cli/job-options.js";
import { applySetting } from "../../src/cli/options.js";
import { Configuration } from "../../src/config/configuration.js";
import { PreflightError } from "../../src/job/job-findings.js";
import { SplitwrightError } from "../../src/core/support/errors.js";
import { LIGHT_JVM, spawnJava } from "./support/java.js";
import { Workshop } from "./support/local-jobs.js";
import { INPUT_FILES, INPUT_JOBS, streamingLines } from "./support/streaming-lines.js";

const JOBS = Number(process.env.STREAMING_JOBS ?? 300);
const SEED = Number(process.env.STREAMING_SEED ?? 12);

/** These say that the local runner lacks something that Hadoop has. */
const REFUSALS = /^UNSUPPORTED_|^INPUT_FORMAT_UNKNOWN$/;
/** These say that Hadoop will or may fail the job. A warning about anything else does not count. */
const FORECASTS = [
  ...["TYPE_MISMATCH", "BAD_SETTING", "CLASS_NOT_FOUND", "CLASS_UNCHECKED", "UNKNOWN_CODEC"],
  ...[
    "EMPTY_COMPRESSED_FILE",
    "NOT_SEQUENCE_FILE",
    "HADOOP_CANNOT_READ",
    "COLON_IN_NAME",
    "STRAY_BYTES",
    "TOO_MANY_COUNTERS",
    "COMBINER_CHANGES_CLASS",
  ],
];
/** On YARN these are errors, so they must not be said of a job that Hadoop runs. */
const CERTAINTIES = ["TYPE_MISMATCH", "BAD_SETTING", "EMPTY_COMPRESSED_FILE", "NOT_SEQUENCE_FILE"];

const shop = new Workshop(INPUT_FILES);

/** One JVM that answers questions in turn. */
function startHadoop() {
  const temporary = join(shop.directory, "tmp");
  const child = spawnJava("splitwright.TryStreaming", [], {
    cwd: shop.directory,
    jvmFlags: [...LIGHT_JVM, "-Xmx1g"],
  });
  let complaints = "";
  child.stderr.on("data", (text) => (complaints = (complaints + text).slice(-3000)));
  onTestFinished(() => void child.kill());
  const answers = (async function* () {
    for await (const line of createInterface({ input: child.stdout }))
      if (line.startsWith("answer ")) yield JSON.parse(line.slice("answer ".length));
      else complaints = `${complaints}\n${line}`.slice(-3000);
  })();
  const ask = async (words: string[]) => {
    child.stdin.write(`${JSON.stringify(words)}\n`);
    const { done, value } = await answers.next();
    if (done) throw new Error(`Hadoop's JVM ended at ${words.join(" ")}\n${complaints}`);
    return value;
  };
  const places = [`-Dhadoop.tmp.dir=${temporary}`, `-Dmapreduce.jobtracker.staging.root.dir=${temporary}`];
  return {
    /** Why the job failed, or null. */
    run: (line: string[], output: string): Promise<string | null> =>
      ask(["run", ...places, ...line, "-output", output]),
    read: (directory: string): Promise<Record<string, string>> => ask(["read", directory]),
  };
}

interface Ours {
  readonly state: "succeeded" | "failed" | "refused";
  /** The codes of the errors for which it was refused, or else of its warnings. */
  readonly codes: string[];
  readonly said: string;
  readonly records: number;
}

/** As `splitwright run` would, but in this process. */
async function runOurs(line: string[], output: string): Promise<Ours> {
  const command = addJobOptions(new Command()).exitOverride();
  const words = [...line, "-output", output].map((word) => word.replace(/^-(?=[a-z]\w+$)/, "--"));
  const flags = command.parse(words, { from: "user" }).opts<JobFlags>();
  const conf = new Configuration();
  for (const setting of flags.D ?? []) applySetting(conf, setting);
  const warnings: { code: string; message: string }[] = [];
  const summary = (found: typeof warnings) => ({
    codes: found.map(({ code }) => code),
    said: found.map(({ code, message }) => `${code}: ${message}`).join(" "),
  });
  try {
    const job = jobOfFlags([], flags, { conf, onWarning: (warning) => warnings.push(warning) });
    if (!(await job.waitForCompletion()))
      return {
        state: "failed",
        codes: summary(warnings).codes,
        said: (await job.getStatus()).diagnostics,
        records: 0,
      };
    const records =
      (await job.getCounters())["org.apache.hadoop.mapreduce.TaskCounter"]?.MAP_OUTPUT_RECORDS ?? 0;
    return { state: "succeeded", ...summary(warnings), records };
  } catch (error) {
    if (!(error instanceof SplitwrightError)) throw error;
    const errors =
      error instanceof PreflightError
        ? error.findings.filter(({ severity }) => severity === "error")
        : [error];
    return { state: "refused", ...summary(errors), records: 0 };
  }
}

/** Takes out what Hadoop leaves to chance: the order of maps of equal size, and that of one key's values. */
function settled(files: Record<string, string>, line: string[]) {
  const text = line.join(" ");
  if (/NONE|numReduceTasks 0/.test(text.replace("type=NONE", ""))) {
    // The files of a combined split come in the order in which the operating system lists them.
    const settle = (contents: string) =>
      text.includes("Combine") ? contents.split("\n").sort().join("\n") : contents;
    return { names: Object.keys(files).length, contents: Object.values(files).map(settle).sort() };
  }
  const keysAreFirstFields = !/separator|Inverse|XmlRecord/.test(text);
  return Object.entries(files).map(([name, contents]) => {
    const lines = contents.split("\n");
    return {
      name,
      keys: keysAreFirstFields && lines.map((line) => line.split("\t")[0]),
      lines: lines.sort(),
    };
  });
}

type Hadoop = ReturnType<typeof startHadoop>;

/** How one job's two runs compare. `failure` is Hadoop's. */
async function verdictOn(line: string[], index: number, failure: string | null, ours: Ours, hadoop: Hadoop) {
  const said = (codes: string[]) => ours.codes.some((code) => codes.includes(code));
  if (failure !== null) {
    if (ours.state !== "succeeded") return `Hadoop fails; we ${ours.state === "failed" ? "fail" : "refuse"}`;
    return said(FORECASTS) ? "Hadoop fails; we warn" : "FAULT: silent";
  }
  if (ours.state === "refused" && ours.codes.every((code) => REFUSALS.test(code)))
    return "Hadoop succeeds; we refuse by name";
  if (ours.state === "refused" && ours.codes.every((code) => code === "TYPE_MISMATCH")) {
    const written = Object.values(await hadoop.read(`hadoop${index}`)).join("");
    // A SequenceFile's header is no record.
    if (written.replace(/^\S+ \S+ (NONE|RECORD|BLOCK) .*\n/gm, "") === "")
      return "Hadoop meets no record of the wrong class; we refuse";
  }
  if (ours.state === "failed" && said(["UNREADABLE_RECORDS"]))
    return "Hadoop passes over damaged data; we refuse it";
  if (ours.state !== "succeeded") return `FAULT: ${ours.state}`;
  if (ours.records > 0 && said(CERTAINTIES)) return "FAULT: false alarm";
  const [theirs, own] = [await hadoop.read(`hadoop${index}`), await hadoop.read(`ours${index}`)];
  if (isDeepStrictEqual(theirs, own)) return "Hadoop succeeds; the same records in the same order";
  if (isDeepStrictEqual(settled(theirs, line), settled(own, line)))
    return "Hadoop succeeds; the same records, with ties in another order";
  if (said(["HADOOP_LOSES_RECORDS"])) return "Hadoop loses records; we read them, and warn";
  // The mapper is told the first file of a combined split, and the operating system decides which that is on Hadoop.
  if (said(["PACKED_INPUT_FILE"])) return "Hadoop's result depends on the order of a directory; we warn";
  return `FAULT: Hadoop wrote ${JSON.stringify(theirs).slice(0, 300)}, and we ${JSON.stringify(own).slice(0, 300)}`;
}

test(`${JOBS} Streaming jobs do here what they do on Hadoop's local runner, or we say why not`, async () => {
  const hadoop = startHadoop();
  for (const [name, line] of Object.entries(INPUT_JOBS))
    expect(await hadoop.run(line, name), name).toBeNull();
  const before = process.cwd();
  process.chdir(shop.directory);
  onTestFinished(() => process.chdir(before));

  const lines = streamingLines(JOBS, SEED);
  expect(lines).toHaveLength(JOBS);
  // Hadoop works through its jobs without waiting for ours.
  const failures = lines.map((line, index) => hadoop.run(line, `hadoop${index}`));
  const runs: Ours[] = [];
  for (const [index, line] of lines.entries()) runs.push(await runOurs(line, `ours${index}`));

  const verdicts: string[] = [];
  const faults: string[] = [];
  for (const [index, ours] of runs.entries()) {
    const failure = await failures[index];
    const verdict = await verdictOn(lines[index], index, failure, ours, hadoop);
    if (!verdict.startsWith("FAULT")) verdicts.push(verdict);
    else faults.push(`${lines[index].join(" ")}\n  ${verdict}\n  Hadoop: ${failure}\n  Ours: ${ours.said}`);
  }
  const count = (start: string) => verdicts.filter((verdict) => verdict.startsWith(start)).length;
  console.log(Object.fromEntries(verdicts.sort().map((verdict) => [verdict, count(verdict)])));
  if (faults.length > 0) expect.fail(faults.join("\n"));
  // Agreement means little unless both outcomes are common.
  expect(count("Hadoop succeeds; the same")).toBeGreaterThan(0.4 * JOBS);
  expect(count("Hadoop fails")).toBeGreaterThan(0.15 * JOBS);
}, 1_800_000);
