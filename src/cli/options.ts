import { existsSync } from "node:fs";
import { Option, type Command } from "commander";
import { Configuration } from "../config/configuration.js";
import { Key, RECURSIVE_OPTION } from "../core/config/keys.js";
import { keysSetBy } from "../config/spark-properties.js";
import { SplitwrightError } from "../core/support/errors.js";
import type { Observer } from "../core/support/observer.js";
import { observed, printMessage } from "./terminal.js";

export interface ConfFlags {
  readonly D?: readonly string[];
  readonly conf?: readonly string[];
  readonly fs?: string;
  readonly recursive?: boolean;
  readonly verbose?: boolean;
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

/**
 * Builds the configuration that the flags describe, and runs the command's work under the terminal's eye.
 * `siteFiles` are read after Hadoop's, where they exist.
 */
export function inSession<T>(
  flags: ConfFlags,
  work: (session: Session) => Promise<T>,
  siteFiles?: (env: Configuration["env"]) => readonly string[],
): Promise<T> {
  return observed(flags.verbose ?? false, (observer) => {
    const conf = new Configuration(observer);
    addSiteFiles(conf, siteFiles?.(conf.env) ?? []);
    for (const given of flags.conf ?? []) addConf(conf, given);
    if (flags.fs !== undefined) conf.set(Key.defaultFileSystem, flags.fs, "from -fs command line option");
    if (flags.recursive) conf.set(Key.recursive, true, RECURSIVE_OPTION);
    for (const setting of flags.D ?? []) applySetting(conf, setting);
    return work({ ...observer, conf });
  });
}

/** Adds those that exist. The files that `--conf` gave before them still win. */
export function addSiteFiles(
  conf: Configuration,
  files: readonly string[],
  given: readonly string[] = [],
): void {
  const existing = files.filter((file) => existsSync(file));
  if (existing.length === 0) return;
  for (const file of [...existing, ...given.filter((each) => !SPARK_SETTING.test(each))])
    conf.addResource(file);
}

const SPARK_SETTING = /^(spark\.[^=/]+)=(.*)$/s;

/** `--conf` names a file, as in Hadoop, or gives one setting, as in spark-submit. */
function addConf(conf: Configuration, given: string): void {
  const [, sparkKey, value] = SPARK_SETTING.exec(given) ?? [];
  const [, otherKey] = /^([\w.-]+)=[^/]*$/.exec(given) ?? [];
  if (sparkKey === undefined && otherKey !== undefined && !existsSync(given)) {
    throw new SplitwrightError(
      "CONF_UNREADABLE",
      `--conf takes a file or a key that begins with "spark.", and ${otherKey} is neither.`,
      {
        cure: `Give it as -D ${otherKey}=VALUE.`,
      },
    );
  }
  if (sparkKey === undefined) conf.addResource(given);
  else for (const key of keysSetBy(sparkKey)) conf.set(key, value, COMMAND_LINE);
}

/** Sets one `key=value` from the command line. */
export function applySetting(conf: Configuration, setting: string): void {
  const equals = setting.indexOf("=");
  if (equals <= 0) {
    const shown = equals === 0 ? "=..." : setting;
    throw new SplitwrightError("BAD_OPTION", `-D ${shown} is not a setting.`, {
      cure: `Write -D key=value, with no spaces around "=".`,
    });
  }
  conf.set(setting.slice(0, equals), setting.slice(equals + 1), COMMAND_LINE);
}
