import type { Command } from "commander";

export interface CommandModule {
  /** Adds the command's arguments, options, example and action. */
  define(command: Command): void;
}

/** Only the command that is asked for gets loaded. */
export const COMMANDS: Readonly<Record<string, { summary: string; load: () => Promise<CommandModule> }>> = {
  plan: {
    summary: "plan the input splits of files, directories and globs",
    load: () => import("./commands/plan.js"),
  },
  snapshot: {
    summary: "list the input once, for planning many times",
    load: () => import("./commands/snapshot.js"),
  },
  explain: {
    summary: "say why there are this many tasks, and what to change",
    load: () => import("./commands/explain.js"),
  },
  survey: {
    summary: "find the directories whose small files cost the most tasks",
    load: () => import("./commands/survey.js"),
  },
  tune: {
    summary: "find the settings that reach a task count or a split size",
    load: () => import("./commands/tune.js"),
  },
  verify: {
    summary: "read the data split by split and in one pass, and compare the records",
    load: () => import("./commands/verify.js"),
  },
  inspect: {
    summary: "read job.split and job.splitmetainfo back",
    load: () => import("./commands/inspect.js"),
  },
  fs: {
    summary: "list, read, copy and remove files, as Hadoop's file shell does",
    load: () => import("./commands/fs.js"),
  },
  conf: {
    summary: "show configuration values and where they come from",
    load: () => import("./commands/conf.js"),
  },
  check: {
    summary: "find what would stop a job, without running it",
    load: () => import("./commands/check.js"),
  },
  run: {
    summary: "check a job, submit it and wait for its end",
    load: () => import("./commands/run.js"),
  },
  jobs: {
    summary: "list the cluster's jobs",
    load: () => import("./commands/jobs.js"),
  },
  jar: {
    summary: "run a Hadoop Streaming job, as `hadoop jar` does",
    load: () => import("./commands/jar.js"),
  },
  version: {
    summary: "print the Hadoop release that is followed, as `hadoop version` does",
    load: () => import("./commands/version.js"),
  },
  status: {
    summary: "show the state, progress and counters of a submitted job",
    load: () => import("./commands/status.js"),
  },
  logs: {
    summary: "print the task logs of a submitted job",
    load: () => import("./commands/logs.js"),
  },
  kill: {
    summary: "stop a submitted job",
    load: () => import("./commands/kill.js"),
  },
};
