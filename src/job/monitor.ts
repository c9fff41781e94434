import { setTimeout } from "node:timers/promises";
import type { Configuration } from "../config/configuration.js";
import { isComplete, type Counters, type JobStatus, type RunningJob } from "../runner/runner.js";
import { messageOf } from "../core/support/errors.js";
import { indented, printable } from "../core/support/format.js";
import type { Observer } from "../core/support/observer.js";

/** How a job ended. The counters are there only if they were printed. */
export type Outcome = Pick<JobStatus, "state" | "diagnostics"> & { readonly counters?: Counters };

interface FollowOptions extends Observer {
  readonly print?: (text: string) => void;
  readonly countersText?: typeof countersText;
}

/** Waits for the job's end. With `print`, it reports each change and then the counters. */
export async function follow(job: RunningJob, conf: Configuration, options: FollowOptions): Promise<Outcome> {
  const { print, countersText: asText = countersText } = options;
  const intervalMs = print
    ? conf.getInt("mapreduce.client.progressmonitor.pollinterval", 1000)
    : conf.getInt("mapreduce.client.completion.pollinterval", 5000);
  const { state, diagnostics } = await poll(job, Math.max(intervalMs, 10), options);
  if (print === undefined) return { state, diagnostics };
  // The job's outcome stands even if its counters have gone with the history server.
  const counters = await job.counters().catch((error) => void print(`No counters: ${messageOf(error)}`));
  if (counters !== undefined) print(asText(counters));
  return { state, diagnostics, counters };
}

async function poll(
  job: RunningJob,
  intervalMs: number,
  { signal, onProgress, print }: FollowOptions,
): Promise<JobStatus> {
  const printed = new Map<string, string>();
  const printIfNew = (topic: string, text: string): void => {
    if (text !== "" && printed.get(topic) !== text) print?.(text);
    printed.set(topic, text);
  };
  print?.(`Running job: ${job.id}`);
  for (;;) {
    const status = await job.status();
    const { maps, reduces, state, trackingUrl, diagnostics } = status;
    printIfNew("url", trackingUrl ? `The url to track the job: ${trackingUrl}` : "");
    // While a job is failing, Hadoop counts the reducers that it kills as done.
    const isFailing =
      state === "FAILED" ||
      state === "KILLED" ||
      (reduces.progress === 1 && maps.progress < 1 && reduces.total > 0);
    if (state !== "PREP" && !isFailing)
      printIfNew(
        "progress",
        ` map ${progressPercent(maps.progress)} reduce ${progressPercent(reduces.progress)}`,
      );
    const [done, total] = [maps.completed + reduces.completed, maps.total + reduces.total];
    onProgress?.({ step: "running", done, total, unit: "tasks" });
    if (isComplete(state)) {
      print?.(state === "SUCCEEDED" ? `Job ${job.id} completed successfully` : failureText(status));
      return status;
    }
    printIfNew("diagnostics", indented(diagnostics));
    await pause(intervalMs, job.ended, signal);
  }
}

async function pause(ms: number, ended: Promise<void> | undefined, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  const over = new AbortController();
  const timer = setTimeout(ms, undefined, {
    signal: AbortSignal.any([over.signal, ...(signal ? [signal] : [])]),
  });
  try {
    await Promise.race([timer, ...(ended ? [ended] : [])]);
  } finally {
    over.abort();
  }
}

export function progressPercent(fraction: number): string {
  return `${Math.floor(fraction * 100)}%`;
}

function failureText({ id, state, diagnostics }: JobStatus): string {
  return `Job ${id} failed with state ${state}${diagnostics && ` due to: ${indented(diagnostics.trimEnd())}`}`;
}

export function countersText(counters: Counters): string {
  const groups = Object.entries(counters);
  const lines = groups.flatMap(([group, values]) => [
    `\t${group}`,
    ...Object.entries(values).map(([name, value]) => `\t\t${name}=${value}`),
  ]);
  return [`Counters: ${lines.length - groups.length}`, ...lines].join("\n");
}

/** Text from a task or a server, with every control character but line ends and tabs spelled out. */
export function printableLines(text: string): string {
  return text.replace(/[^\n\t]+/g, printable);
}
