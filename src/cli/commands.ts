import type { Command } from "commander";

export interface CommandModule {
  /** Adds the command's arguments, options, example and action. */
  define(command: Command): void;
}

/** Only the command that is asked for gets loaded. */
export const COMMANDS: ReadonlyMap<string, { summary: string; load(): Promise<CommandModule> }> = new Map(
  Object.entries({
    plan: {
      load: () => import("./commands/plan.js"),
      summary: "plan the input splits of files, directories and globs",
    },
    snapshot: {
      load: () => import("./commands/snapshot.js"),
      summary: "list the input once, for planning many times",
    },
    explain: {
      load: () => import("./commands/explain.js"),
      summary: "say why there are this many tasks, and what to change",
    },
    survey: {
      load: () => import("./commands/survey.js"),
      summary: "find the tables to compact, their owners and the statements",
    },
    tune: {
      load: () => import("./commands/tune.js"),
      summary: "find the settings that reach a task count or a split size",
    },
    verify: {
      load: () => import("./commands/verify.js"),
      summary: "read the data split by split and in one pass, and compare the records",
    },
    bench: {
      load: () => import("./commands/bench.js"),
      summary: "time the WebAssembly kernel beside the TypeScript engine",
    },
    inspect: {
      load: () => import("./commands/inspect.js"),
      summary: "read job.split and job.splitmetainfo back",
    },
    fs: {
      load: () => import("./commands/fs.js"),
      summary: "list, read, copy and remove files, as Hadoop's file shell does",
    },
    conf: {
      load: () => import("./commands/conf.js"),
      summary: "show configuration values and where they come from",
    },
    check: {
      load: () => import("./commands/check.js"),
      summary: "find what would stop a job, without running it",
    },
    run: { load: () => import("./commands/run.js"), summary: "check a job, submit it and wait for its end" },
    jobs: { load: () => import("./commands/jobs.js"), summary: "list the cluster's jobs" },
    jar: {
      load: () => import("./commands/jar.js"),
      summary: "run a Hadoop Streaming job, as `hadoop jar` does",
    },
    version: {
      load: () => import("./commands/version.js"),
      summary: "print the Hadoop release that is followed, as `hadoop version` does",
    },
    status: {
      load: () => import("./commands/status.js"),
      summary: "show the state, progress and counters of a submitted job",
    },
    logs: { load: () => import("./commands/logs.js"), summary: "print the task logs of a submitted job" },
    kill: { load: () => import("./commands/kill.js"), summary: "stop a submitted job" },
    completion: {
      load: () => import("./commands/completion.js"),
      summary: "print a script that completes commands in bash or zsh",
    },
  }),
);

/** The word of a command line that names its command, or the command whose help it asks for. */
export function commandNameIn(args: readonly string[]): string {
  return (args[0] === "help" ? args[1] : args[0]) ?? "";
}
