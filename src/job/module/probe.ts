// The process in which the preflight loads a job's module, so that a module that hangs, exits or prints
// cannot do so to the caller.
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import type { Finding } from "../../advice/finding.js";
import { Configuration } from "../../config/configuration.js";
import { Stores } from "../../fs/stores.js";
import type { FindingCode } from "../../core/support/codes.js";
import { messageOf } from "../../core/support/errors.js";
import type { AnyJobModule } from "../../task/job-module.js";
import { exportProblems, jobOfExports } from "../../task/load-module.js";
import { storageContext } from "../../task/storage-context.js";
import { jobError, jobWarning } from "../job-findings.js";
import { checkSplits, show } from "./check-splits.js";
import type { ModuleReport, ModuleShape, ProbeMessage, ProbeRequest } from "./inspect-module.js";

const LOAD_CURE = "Mend it there. Work that needs a task belongs in setup().";
const HADOOP_NAMES = [
  ["reducer", "reduce"],
  ["combiner", "combine"],
  ["partitioner", "partition"],
] as const;

process.on("disconnect", () => process.exit());
process.once("message", (request: ProbeRequest) => {
  const send = (message: ProbeMessage): unknown => process.send?.(message);
  process.on("uncaughtException", (error) => send(threw("MODULE_NOT_LOADED", "after it had loaded", error)));
  void probe(request, () => send("loaded")).then(send);
});

async function probe({ file, splitting }: ProbeRequest, onLoaded: () => void): Promise<ModuleReport> {
  let exports: Record<string, unknown>;
  let job: AnyJobModule;
  try {
    exports = await import(pathToFileURL(file).href);
  } catch (error) {
    return threw("MODULE_NOT_LOADED", "while it was loading", error);
  }
  try {
    job = jobOfExports(exports);
  } catch (error) {
    return threw("MODULE_CONSTRUCTOR_THROWS", "in the constructor of its class", error);
  }
  const problems = exportProblems(job);
  if (problems.length > 0) {
    const cure = "Export each by name, or as a member of the default export.";
    return { findings: problems.map((problem) => jobError("MODULE_EXPORT", problem, cure)) };
  }

  const shape = shapeOf(job);
  const findings = [...misnamedExports(job), ...roundTrip(job, "keyCodec"), ...roundTrip(job, "valueCodec")];
  onLoaded();
  if (!shape.makesSplits || splitting === undefined) return { shape, findings };
  process.chdir(splitting.directory);
  const conf = Configuration.fromXml(splitting.xml);
  const report = await checkSplits(job, storageContext(conf, new Stores(conf)));
  return { shape, splits: report.splits, findings: [...findings, ...report.findings] };
}

function shapeOf(job: AnyJobModule): ModuleShape {
  const parts = {
    inputFormat: job.inputFormat,
    partitioner: job.partition,
    outputFormat: typeof job.outputFormat === "object",
    committer: job.committer,
  };
  return {
    combines: job.combine !== undefined,
    reduces: job.reduce !== undefined,
    parts: Object.entries(parts).flatMap(([name, supplied]) => (supplied ? [name] : [])),
    makesSplits: job.inputFormat?.getSplits !== undefined,
    discardsOutput: job.outputFormat === "null",
  };
}

function misnamedExports(job: AnyJobModule): Finding[] {
  return HADOOP_NAMES.filter(([given, meant]) => given in job && job[meant] === undefined).map(
    ([given, meant]) =>
      jobWarning("MODULE_EXPORT", `the module exports ${given}, which is never called.`, `Name it ${meant}.`),
  );
}

function roundTrip(job: AnyJobModule, name: "keyCodec" | "valueCodec"): Finding[] {
  const codec = job[name];
  if (typeof codec !== "object") return [];
  if (!Array.isArray(codec.samples) || codec.samples.length === 0) {
    const message = `the module's ${name} has no samples, so its round trip is unchecked.`;
    return [
      { code: "CODEC_UNCHECKED", severity: "info", message, cure: "List a few typical values in `samples`." },
    ];
  }
  const fault = (sample: unknown): string | undefined => {
    try {
      const bytes: unknown = codec.encode(sample);
      if (!(bytes instanceof Uint8Array)) return `encode returned ${show(bytes)}, which is no Uint8Array`;
      const back = codec.decode(Buffer.from(bytes));
      return isDeepStrictEqual(back, sample) ? undefined : `it came back as ${show(back)}`;
    } catch (error) {
      return `it threw ${describe(error)}`;
    }
  };
  for (const sample of codec.samples) {
    const cause = fault(sample);
    if (cause === undefined) continue;
    const message = `the module's ${name} fails its round trip on ${show(sample)}: ${cause}.`;
    return [jobError("CODEC_ROUND_TRIP", message, "Make decode(encode(value)) equal the value.")];
  }
  return [];
}

function threw(code: FindingCode, when: string, error: unknown): ModuleReport {
  return { findings: [jobError(code, `the module threw ${when}: ${describe(error)}.`, LOAD_CURE)] };
}

/** The message, and the first place in the user's own code. */
function describe(error: unknown): string {
  const frames = error instanceof Error ? (error.stack?.split("\n") ?? []) : [];
  const frame = frames.find(
    (line) => /^\s+at /.test(line) && !line.includes("node:") && !line.includes(import.meta.url),
  );
  return messageOf(error) + (frame === undefined ? "" : `, ${frame.trim()}`);
}
