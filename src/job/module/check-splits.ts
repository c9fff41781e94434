import { inspect } from "node:util";
import type { Finding } from "../../advice/finding.js";
import type { FilePart } from "../../core/plan/split-plan.js";
import { messageOf } from "../../core/support/errors.js";
import { formatCount, plural } from "../../core/support/format.js";
import type { AnyJobModule, InputSplit, StorageContext } from "../../task/job-module.js";
import { jobError, jobWarning, someOf } from "../job-findings.js";

export interface SplitReport {
  /** As tasks will get them, after a trip through JSON. Absent if they are unusable. */
  readonly splits?: readonly InputSplit[];
  readonly findings: Finding[];
}

/** Calls the `getSplits` of a module's input format, and checks what it returns. */
export async function checkSplits(job: AnyJobModule, context: StorageContext): Promise<SplitReport> {
  const refuse = (message: string, cure: string): SplitReport => ({
    findings: [jobError("CUSTOM_SPLITS_INVALID", message, cure)],
  });
  let splits: InputSplit[];
  try {
    splits = JSON.parse(JSON.stringify(await job.inputFormat?.getSplits?.(context)) ?? "null");
  } catch (error) {
    return refuse(
      `the input format's getSplits failed: ${messageOf(error)}`,
      "Have it return plain JSON data.",
    );
  }
  if (!Array.isArray(splits)) {
    return refuse(`getSplits returned ${show(splits)}.`, "Return an array of {length, hosts} objects.");
  }
  const bad = splits.findIndex((split) => !hasCount(split, "length") || !hasHostNames(split));
  if (bad >= 0) {
    return refuse(
      `split ${bad} from getSplits is ${show(splits[bad])}.`,
      "Give every split a length that is a whole number from 0 up, and hosts that are an array of names.",
    );
  }

  const findings = await checkRanges(splits.filter(isFileRange), context);
  const hostless = splits.filter(({ hosts, length }) => length > 0 && !hosts?.length).length;
  if (hostless > 0) {
    const message = `${formatCount(hostless)} of the ${plural(splits.length, "split")} from getSplits name no hosts.`;
    const cure = 'List the machines that hold each split\'s data; ["localhost"] says that any will do.';
    findings.push(jobWarning("CUSTOM_SPLITS_NO_HOSTS", message, cure));
  }
  if (splits.length === 0) {
    findings.push(jobWarning("INPUT_EMPTY", "getSplits returned no splits.", "Check what it reads."));
  }
  return { splits, findings };
}

/** Splits that say which bytes of which file they are can be held against those files. */
async function checkRanges(ranges: readonly FilePart[], context: StorageContext): Promise<Finding[]> {
  const files = new Map<string, { end: number; bytes: number }>();
  for (const { path, start, length } of ranges) {
    const { end, bytes } = files.get(path) ?? { end: 0, bytes: 0 };
    files.set(path, { end: Math.max(end, start + length), bytes: bytes + length });
  }
  const overrun: string[] = [];
  const miscounted: string[] = [];
  for (const [name, { end, bytes }] of files) {
    // "path" may mean something else to the format, such as a URL.
    const status = await context.resolve(name).then(
      ({ fileSystem, path }) => fileSystem.status(path),
      () => undefined,
    );
    if (status === undefined || status.isDirectory) continue;
    if (end > status.length) overrun.push(`${name} (up to byte ${end} of ${status.length})`);
    else if (bytes !== status.length) miscounted.push(`${name} (${bytes} bytes of ${status.length})`);
  }
  const findings: Finding[] = [];
  if (overrun.length > 0) {
    const message = `splits from getSplits reach past the end of ${someOf(overrun)}.`;
    findings.push(
      jobError("CUSTOM_SPLITS_INVALID", message, "Cut a file's last split to the bytes that remain."),
    );
  }
  if (miscounted.length > 0) {
    const message = `the lengths of the splits from getSplits do not add up for ${someOf(miscounted)}.`;
    const cure = "Unless that is meant, start each split where the one before it ends.";
    findings.push(jobWarning("CUSTOM_SPLITS_COVERAGE", message, cure));
  }
  return findings;
}

function hasCount(split: unknown, name: string): boolean {
  const value = typeof split === "object" ? (split as Record<string, unknown> | null)?.[name] : undefined;
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

function hasHostNames({ hosts = [] }: InputSplit): boolean {
  return Array.isArray(hosts) && hosts.every((host) => typeof host === "string");
}

function isFileRange(split: InputSplit): split is FilePart {
  return "path" in split && typeof split.path === "string" && split.path !== "" && hasCount(split, "start");
}

export function show(value: unknown): string {
  return inspect(value, { depth: 2, maxStringLength: 80, maxArrayLength: 8, breakLength: Infinity });
}
