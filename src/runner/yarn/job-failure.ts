import { maskText } from "../../core/config/secrets.js";
import { printable } from "../../core/support/format.js";
import type { ContainerLogs } from "./container-logs.js";
import type { JobReports } from "./job-reports.js";
import type { Container } from "./application.js";
import { ifAvailable } from "./web-services.js";

const TAIL_BYTES = 8192;
const TAIL_LINES = 20;
const HEAD_BYTES = 2 ** 18;
const NAMED_PARTS = 3;

/** Hadoop's own words, and what cures them. */
const HINTS: readonly [symptom: RegExp, hint: string][] = [
  [
    /Cannot run program "[^"]*node"/,
    "The workers have no Node on their PATH. Ship one with -archives, and name it in splitwright.yarn.node.",
  ],
  [
    /Class org\.apache\.hadoop\.streaming\.\S+ not found/,
    "The workers have no Hadoop Streaming jar. Name a local or HDFS copy in splitwright.streaming.jar.",
  ],
  [
    /ADD_OPENS: No such file/,
    "A NodeManager is older than Hadoop 3.4. Set mapreduce.jvm.add-opens-as-default=false.",
  ],
  [
    /Could not find or load main class org\.apache\.hadoop\.mapre/,
    "The workers do not find MapReduce's jars. Give HADOOP_MAPRED_HOME in yarn.app.mapreduce.am.env, mapreduce.map.env and mapreduce.reduce.env.",
  ],
];

/** Why a job failed: the cluster's verdict, then what the failing task, or else the application master, said. */
export async function explainFailure(
  verdict: string,
  reports: JobReports,
  logs: ContainerLogs,
  master: Container | undefined,
): Promise<string> {
  const taskId = /Task failed (task_\w+)/.exec(verdict)?.[1];
  const attempts = taskId === undefined ? [] : await ifAvailable(reports.attempts(taskId));
  const attempt = attempts?.findLast(({ state }) => state === "FAILED");
  const parts = [condensed(verdict)];
  if (attempt !== undefined) {
    parts.push(`${attempt.id}: ${condensed(attempt.diagnostics ?? "")}`);
    if (attempt.id.includes("_m_")) parts.push(inputIn(await logs.head(attempt, "syslog", HEAD_BYTES)));
    parts.push(ending(`${attempt.id} stderr`, await logs.tail(attempt, "stderr", TAIL_BYTES)));
  } else if (master !== undefined) {
    // What went wrong comes well before the master's last lines, which are about shutting down.
    const syslog = await logs.tail(master, "syslog", 16 * TAIL_BYTES);
    const trouble = syslog
      ?.split("\n")
      .filter((line) => / (ERROR|FATAL) |^\S*(Exception|Error)\b|^Caused by|Diagnostics report/.test(line));
    parts.push(ending("the application master's errors", [...new Set(trouble)].join("\n")));
  }
  const text = parts.filter(Boolean).join("\n");
  return [text, ...HINTS.filter(([symptom]) => symptom.test(text)).map(([, hint]) => hint)].join("\n");
}

/** A map task's log is the only record of its split that outlives the job. */
function inputIn(syslog: string = ""): string {
  const split = / Processing split: (.*)/.exec(syslog)?.[1];
  if (split === undefined) return "";
  const packed = /^Paths:(.*?)(?:InputFormatClass: .*| Locations:.*)?$/.exec(split)?.[1];
  const parts = packed?.split(/(?<=:\d+\+\d+),/) ?? [split];
  const more = parts.length > NAMED_PARTS ? ` and ${parts.length - NAMED_PARTS} more` : "";
  return `Its input was ${printable(parts.slice(0, NAMED_PARTS).join(", "))}${more}`;
}

/** Hadoop's diagnostics without their repeats, and with only the first of the user's own stack frames. */
export function condensed(text: string): string {
  const reports = maskText(text).split(/^\[[\d :.-]+\]/m);
  const lines = reports
    .filter((report, index) => !reports[index + 1]?.startsWith(report))
    .join("")
    .split("\n")
    .filter((line) => !/^\s*$|^\s+(?:at (?:org\.apache\.hadoop|javax?)\.|\.\.\. \d+ more)/.test(line));
  const isFrame = (line: string | undefined): boolean => /^\s+at /.test(line ?? "");
  return lines
    .filter((line, index) => !(isFrame(line) && isFrame(lines[index - 1])))
    .join("\n")
    .replaceAll("\t", "  ");
}

function ending(title: string, log: string | undefined): string {
  if (!log?.trim()) return "";
  const lines = log.trimEnd().split("\n").slice(-TAIL_LINES);
  return `The end of ${title}:\n${lines.map((line) => `  ${line.replaceAll("\t", "  ")}`).join("\n")}`;
}
