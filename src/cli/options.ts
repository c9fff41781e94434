import { existsSync } from "node:fs";
import { Option, type Command } from "commander";
import { Configuration } from "../config/configuration.js";
import { Key } from "../config/keys.js";
import { keysSetBy } from "../config/spark-properties.js";
import type { EngineName } from "../kernel/wasm.js";
import type { PlanOptions } from "../plan/plan-splits.js";
import { PLANNER_NAMES, plannerNamed } from "../plan/planners/planner-list.js";
import type { HadoopApi, PlannerName } from "../plan/split-plan.js";
import { SplitwrightError } from "../support/errors.js";
import { isSameFile } from "../support/local-files.js";
import type { Observer } from "../support/observer.js";
import { observed, printMessage } from "./terminal.js";

export interface ConfFlags {
  readonly D?: readonly string[];
  readonly conf?: readonly string[];
  readonly fs?: string;
  readonly verbose?: boolean;
}

export interface InputFlags extends ConfFlags {
  readonly input?: readonly string[];
  readonly inventory?: string;
  readonly recursive?: boolean;
}

export interface PlanFlags extends InputFlags {
  readonly planner?: PlannerName;
  readonly api?: HadoopApi;
  readonly engine?: EngineName;
  readonly rows?: boolean;
}

export interface Session extends Observer {
  readonly conf: Configuration;
}

const COMMAND_LINE = "from command line";

/** For an option that may be given many times. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** An option with fixed choices, which may be typed in any case. */
export function choiceOption(flags: string, description: string, choices: readonly string[]): Option {
  const option = new Option(flags, description).choices(choices);
  const check = option.parseArg as (value: string, previous: unknown) => string;
  return option.argParser((value, previous) => check(value.toLowerCase(), previous));
}

export function addExamples(command: Command, ...lines: readonly string[]): Command {
  return command.addHelpText(
    "after",
    `\nExample${lines.length > 1 ? "s" : ""}:\n${lines.map((line) => `  ${line}`).join("\n")}`,
  );
}

export function addConfOptions(command: Command): Command {
  return command
    .option("-D <key=value>", "set a configuration key; beats every file", collect)
    .option("--conf <file>", "add a Hadoop XML file, a spark-defaults.conf, or one spark.key=value", collect)
    .option("--fs <uri>", "the default file system (fs.defaultFS)")
    .option("--verbose", "trace each step on standard error");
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

export function rowsOption(): Option {
  return new Option("--rows", "read the layout of every Parquet, ORC, Avro and SequenceFile, and count rows");
}

/** Every command takes these, so that a script can pass one set of options to all of them. */
const SHARED_OPTIONS = [
  "--inventory <file>",
  "--planner <name>",
  "--engine <name>",
  "--files <list>",
  "--libjars <list>",
  "--archives <list>",
];

/** Adds the shared options that a command has no use for. */
export function acceptSharedOptions(command: Command): void {
  for (const option of [...SHARED_OPTIONS, "--recursive"].map((flags) => new Option(flags))) {
    if (command.options.some(({ long }) => long === option.long)) continue;
    command.addOption(option.hideHelp());
    // This one sets a key, which `conf` shows.
    if (option.long === "--recursive") continue;
    command.on(`option:${option.name()}`, () =>
      printMessage("warning", `${option.long} has no effect on ${command.name()}.`),
    );
  }
}

/** Builds the configuration that the flags describe, and runs the command's work under the terminal's eye. */
export function inSession<T>(flags: PlanFlags, work: (session: Session) => Promise<T>): Promise<T> {
  return observed(flags.verbose ?? false, (observer) => {
    const conf = new Configuration(observer);
    const siteFiles = plannerNamed(flags.planner)?.siteFiles?.(conf.env) ?? [];
    for (const file of siteFiles.filter((name) => existsSync(name))) conf.addResource(file);
    for (const given of flags.conf ?? []) addConf(conf, given);
    if (flags.fs !== undefined) conf.set(Key.defaultFileSystem, flags.fs, "from -fs command line option");
    if (flags.recursive) conf.set(Key.recursive, true, COMMAND_LINE);
    for (const setting of flags.D ?? []) define(conf, setting);
    return work({ ...observer, conf });
  });
}

/** `--conf` names a file, as in Hadoop, or gives one setting, as in spark-submit. */
function addConf(conf: Configuration, given: string): void {
  const [, sparkKey, value] = /^(spark\.[^=/]+)=(.*)$/s.exec(given) ?? [];
  if (sparkKey === undefined) conf.addResource(given);
  else for (const key of keysSetBy(sparkKey)) conf.set(key, value, COMMAND_LINE);
}

/** Sets one `key=value` from the command line. */
export function define(conf: Configuration, setting: string): void {
  const equals = setting.indexOf("=");
  if (equals <= 0) {
    const shown = equals === 0 ? "=..." : setting;
    throw new SplitwrightError("BAD_OPTION", `-D ${shown} is not a setting.`, {
      cure: `Write -D key=value, with no spaces around "=".`,
    });
  }
  conf.set(setting.slice(0, equals), setting.slice(equals + 1), COMMAND_LINE);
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
  const { inventory, planner, api, engine, rows } = flags;
  return { ...session, paths: [...(flags.input ?? []), ...paths], inventory, planner, api, engine, rows };
}
