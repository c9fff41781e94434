import { InvalidArgumentError, type Command } from "commander";
import { isComplete, type JobState } from "../../runner/runner.js";
import { listJobs, type ListedJob } from "../../runner/yarn/job-list.js";
import { printable } from "../../core/support/format.js";
import { textOrJsonOption } from "../advice-output.js";
import { addConfOptions, addExamples, inSession, type ConfFlags } from "../options.js";
import { terminalJson, print, printStatus } from "../terminal.js";

const STATES: readonly JobState[] = ["PREP", "RUNNING", "SUCCEEDED", "FAILED", "KILLED"];

interface JobsFlags extends ConfFlags {
  readonly all?: boolean;
  readonly state?: JobState[];
  readonly user?: string;
  readonly queue?: string;
  readonly format: "text" | "json";
}

export function define(command: Command): void {
  addConfOptions(command)
    .option("--all", "jobs that have ended too")
    .option("--state <states>", `only jobs in these states: ${STATES.join(",")}`, parseStates)
    .option("--user <name>", "only this user's jobs")
    .option("--queue <name>", "only the jobs in this queue, or in those below it")
    .addOption(textOrJsonOption())
    .action((flags: JobsFlags) =>
      inSession(flags, async (session) => {
        const { user, queue, all, format } = flags;
        const states = flags.state ?? STATES.filter((state) => all || !isComplete(state));
        const jobs = await listJobs(session.conf, { states, user, queue }, session);
        if (format === "json") return print(`${terminalJson({ jobs }, 2)}\n`);
        if (jobs.length > 0) return print(asText(jobs));
        printStatus(
          all || flags.state
            ? "No such jobs."
            : "No such job waits or runs. --all adds those that have ended.",
        );
      }),
    );
  addExamples(command, "splitwright jobs", "splitwright jobs --state failed --user etl --format json");
}

function parseStates(text: string): JobState[] {
  return text.split(",").map((word) => {
    const state = STATES.find((known) => known === word.trim().toUpperCase());
    if (state === undefined) throw new InvalidArgumentError(`Choose from ${STATES.join(", ")}.`);
    return state;
  });
}

function asText(jobs: readonly ListedJob[]): string {
  const rows = [
    ["Job", "State", "Progress", "Submitted (UTC)", "Elapsed", "User", "Queue", "Name"],
    ...jobs.map(({ id, state, progress, submitted, elapsedSeconds, user, queue, name }) => [
      id,
      state,
      // YARN counts a job that has failed as wholly done.
      isComplete(state) ? "-" : `${Math.floor(progress * 100)}%`,
      submitted.slice(0, 19).replace("T", " "),
      clockTime(elapsedSeconds),
      ...[user, queue, name].map(printable),
    ]),
  ];
  const widths = rows[0].map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column].length), 0),
  );
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column])).join("  ");
  return rows.map((row) => `${line(row).trimEnd()}\n`).join("");
}

/** Such as 26:03:09. */
function clockTime(seconds: number): string {
  const rest = [Math.floor(seconds / 60) % 60, seconds % 60].map((part) => String(part).padStart(2, "0"));
  return [Math.floor(seconds / 3600), ...rest].join(":");
}
