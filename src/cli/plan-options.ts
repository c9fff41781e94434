// The options of the commands that plan. They stand apart so that the other commands need not load the planners.
import { Option, type Command } from "commander";
import type { EngineName } from "../kernel/wasm.js";
import type { PlanOptions } from "../plan/plan-splits.js";
import { PLANNER_NAMES, plannerNamed, PLANNERS } from "../plan/planners/planner-list.js";
import type { HadoopApi, PlannerName } from "../plan/split-plan.js";
import { SplitwrightError } from "../support/errors.js";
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
}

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

/** The input options and those that choose a planner. */
export function addPlanOptions(command: Command): Command {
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

function plannerOf({ planner, where }: PlanFlags): PlannerName | undefined {
  return planner ?? (where === undefined ? undefined : "spark");
}

/** A session whose configuration also holds the site files of the planner's own engine. */
export function inPlanSession<T>(flags: PlanFlags, work: (session: Session) => Promise<T>): Promise<T> {
  return inSession(flags, work, plannerNamed(plannerOf(flags))?.siteFiles);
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
