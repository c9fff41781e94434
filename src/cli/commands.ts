import type { Command } from "commander";

export interface CommandModule {
  /** Adds the command's arguments, options, example and action. */
  define(command: Command): void;
}

/** By command. Only the one that is asked for gets loaded. */
export type Loaders = Readonly<Record<string, () => Promise<CommandModule>>>;

/** `bundle` names the file in bundles/ that loads the command. */
export const COMMANDS: ReadonlyMap<string, { summary: string; bundle: "files" | "planning" | "jobs" }> =
  new Map(
    Object.entries({
      plan: { bundle: "planning", summary: "plan the input splits of files, directories and globs" },
      snapshot: { bundle: "planning", summary: "list the input once, for planning many times" },
      explain: { bundle: "planning", summary: "say why there are this many tasks, and what to change" },
      survey: { bundle: "planning", summary: "find the tables to compact, their owners and the statements" },
      tune: { bundle: "planning", summary: "find the settings that reach a task count or a split size" },
      verify: {
        bundle: "planning",
        summary: "read the data split by split and in one pass, and compare the records",
      },
      bench: { bundle: "planning", summary: "time the WebAssembly kernel beside the TypeScript engine" },
      inspect: { bundle: "planning", summary: "read job.split and job.splitmetainfo back" },
      fs: { bundle: "files", summary: "list, read, copy and remove files, as Hadoop's file shell does" },
      conf: { bundle: "planning", summary: "show configuration values and where they come from" },
      check: { bundle: "jobs", summary: "find what would stop a job, without running it" },
      run: { bundle: "jobs", summary: "check a job, submit it and wait for its end" },
      jobs: { bundle: "jobs", summary: "list the cluster's jobs" },
      jar: { bundle: "jobs", summary: "run a Hadoop Streaming job, as `hadoop jar` does" },
      version: {
        bundle: "files",
        summary: "print the Hadoop release that is followed, as `hadoop version` does",
      },
      status: { bundle: "jobs", summary: "show the state, progress and counters of a submitted job" },
      logs: { bundle: "jobs", summary: "print the task logs of a submitted job" },
      kill: { bundle: "jobs", summary: "stop a submitted job" },
    } as const),
  );

/** The word of a command line that names its command, or the command whose help it asks for. */
export function commandNameIn(args: readonly string[]): string {
  return (args[0] === "help" ? args[1] : args[0]) ?? "";
}
