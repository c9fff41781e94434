// The options of the commands that plan. They stand apart so that the other commands need not load the planners.
import { Option, type Command } from "commander";
import type { EngineName } from "../core/kernel/wasm.js";
import type { PlanOptions } from "../plan/plan-splits.js";
import { PLANNER_NAMES, plannerNamed, PLANNERS } from "../core/plan/planners/planner-list.js";
import { CoreKey } from "../core/plan/planners/spark/spark-keys.js";
import type { HadoopApi, PlannerName } from "../core/plan/split-plan.js";
import { SplitwrightError } from "../core/support/errors.js";
import { isSameFile } from "../support/local-files.js";
import {
  addConfOptions,
  addSiteFiles,
  choiceOption,
  collect,
  inSession,
  type ConfFlags,
  type Session,
} from "./options.js";

export interface InputFlags extends ConfFlags {
  readonly input?: readonly string[];
  readonly inventory?: string;
}

export interface PlanFlags extends InputFlags {
  readonly planner?: PlannerName;
  readonly api?: HadoopApi;
  readonly engine?: EngineName;
  readonly rows?: boolean;
  readonly where?: string;
  readonly master?: string;
  readonly numExecutors?: string;
  readonly executorCores?: string;
  readonly totalExecutorCores?: string;
}

/** The options of spark-submit that give a job its cores, each with the key that it stands for. */
const SUBMIT_OPTIONS = [
  { flag: "master", usage: "--master <url>", key: CoreKey.master },
  { flag: "numExecutors", usage: "--num-executors <n>", key: CoreKey.executors },
  { flag: "executorCores", usage: "--executor-cores <n>", key: CoreKey.executorCores },
  { flag: "totalExecutorCores", usage: "--total-executor-cores <n>", key: CoreKey.maxCores },
] as const;

/** Keeping the last, as other options do, would plan part of the input in silence. */
function oneInventory(file: string, earlier?: string): string {
  if (earlier === undefined) return file;
  throw new SplitwrightError("BAD_OPTION", `--inventory is given twice, as ${earlier} and ${file}.`, {
    cure: "Give one; text listings of one format can be joined with cat and piped to --inventory -.",
  });
}

/** The conf options and those that choose input. Commands add `[paths...]` themselves. */
function addInputOptions(command: Command): Command {
  return addConfOptions(command)
    .option("--input <path>", "an input file, directory or glob", collect)
    .option("--inventory <file>", "plan from a saved listing or snapshot; - is standard input", oneInventory)
    .option("--recursive", "read sub-directories too");
}

/** The options of a command that can predict another engine too. */
export function addPlanOptions(command: Command): Command {
  return addSubmitOptions(addPlannerOptions(command));
}

export function addSubmitOptions(command: Command): Command {
  for (const { usage, key } of SUBMIT_OPTIONS) command.option(usage, `as in spark-submit: ${key}`);
  return command;
}

/** The input options and those that choose a planner. */
export function addPlannerOptions(command: Command): Command {
  return addInputOptions(command)
    .addOption(choiceOption("--planner <name>", "how to split", PLANNER_NAMES))
    .addOption(
      choiceOption("--api <name>", "the Hadoop API that will read the splits", ["mapreduce", "mapred"]),
    )
    .addOption(
      choiceOption("--engine <name>", "the WebAssembly kernel, or its TypeScript twin", ["wasm", "ts"]),
    );
}

/** Each further filter must hold too. */
export function whereOption(): Option {
  return new Option("--where <sql>", "leave out the files that Spark would prune by this filter").argParser(
    (filter: string, earlier?: string) =>
      earlier === undefined ? filter : `(${earlier}\n) AND (${filter}\n)`,
  );
}

export function rowsOption(): Option {
  return new Option("--rows", "read the layout of every Parquet, ORC, Avro and SequenceFile, and count rows");
}

/** Options that only Spark has choose its planner. */
function plannerOf(flags: PlanFlags): PlannerName | undefined {
  const isSparks = flags.where !== undefined || SUBMIT_OPTIONS.some(({ flag }) => flags[flag] !== undefined);
  return flags.planner ?? (isSparks ? "spark" : undefined);
}

/** A session whose configuration also holds the site files of the planner's own engine. */
export function inPlanSession<T>(flags: PlanFlags, work: (session: Session) => Promise<T>): Promise<T> {
  const planner = plannerNamed(plannerOf(flags));
  const completed = (session: Session): Promise<T> => {
    const { conf } = session;
    // As in spark-submit, they beat --conf.
    for (const { flag, usage, key } of SUBMIT_OPTIONS)
      if (flags[flag] !== undefined) conf.set(key, flags[flag], `from ${usage.split(" ")[0]}`);
    const siteFiles = planner?.variant?.(conf)?.siteFiles;
    if (siteFiles !== planner?.siteFiles) addSiteFiles(conf, siteFiles?.(conf.env) ?? [], flags.conf);
    return work(session);
  };
  return inSession(flags, completed, planner?.siteFiles);
}

/** Refuses an output file that is the listing or a configuration file of the same command. */
export async function refuseToOverwrite(option: string, output: string, flags: InputFlags): Promise<void> {
  for (const input of [flags.inventory ?? [], flags.conf ?? []].flat()) {
    if (!(await isSameFile(input, output))) continue;
    throw new SplitwrightError(
      "BAD_OPTION",
      `${option} ${output} would replace ${input}, which this command reads.`,
      { cure: "Name another file." },
    );
  }
}

export function planOptions(
  paths: readonly string[],
  flags: PlanFlags,
  session: Session,
): PlanOptions & Session {
  const { inventory, api, engine, rows, where } = flags;
  const planner = plannerOf(flags);
  return {
    ...session,
    paths: [...(flags.input ?? []), ...paths],
    inventory,
    planner,
    api,
    engine,
    rows,
    where,
    onTable: () => {
      const { conf } = session;
      if (planner === undefined) addSiteFiles(conf, PLANNERS.spark.siteFiles?.(conf.env) ?? [], flags.conf);
    },
  };
}
