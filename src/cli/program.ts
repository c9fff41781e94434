import { Command, CommanderError } from "commander";
import { maskText } from "../core/config/secrets.js";
import { codeOf, messageOf, SplitwrightError } from "../core/support/errors.js";
import { packageVersion } from "../support/package-file.js";
import { commandNameIn, COMMANDS } from "./commands.js";
import { acceptSharedOptions, addExamples } from "./options.js";
import { hasPrinted, interruptedStatus, terminalJson, print, printMessage } from "./terminal.js";

const BAD_USAGE_OR_INPUT = 2;

/** Runs one command line and sets the exit status. A command sets status 1 itself. */
export async function runProgram(args: readonly string[]): Promise<void> {
  const program = new Command("splitwright")
    .description(
      "Plan and explain the input splits of Hadoop, Spark and Hive, and check and run MapReduce jobs, without a JVM.",
    )
    .option("-V, --version", "print the version")
    .on("option:version", printVersion)
    .enablePositionalOptions()
    .configureOutput({
      writeOut: printHelp,
      outputError: (text) => printMessage("error", maskText(text.replace(/^error: /, "").trimEnd())),
    })
    .exitOverride();
  addExamples(program, "splitwright plan examples/data", "splitwright help plan");

  const name = commandNameIn(args);
  let chosen: Command | undefined;
  let spelled = args;
  try {
    for (const [commandName, { summary, load }] of COMMANDS) {
      // The others matter only to the list of commands, and to the guess at a misspelt one.
      if (commandName !== name && COMMANDS.has(name)) continue;
      const command = program.command(commandName).summary(summary).description(summary);
      if (commandName !== name) continue;
      (await load()).define((chosen = command));
      acceptSharedOptions(command);
    }
    spelled = withDoubleDashes(args, chosen ?? program);
    await program.parseAsync(spelled, { from: "user" });
  } catch (error) {
    process.exitCode = report(error);
    if (process.exitCode !== BAD_USAGE_OR_INPUT || chosen === undefined) return;
    if (error instanceof CommanderError && asksForJson(spelled, chosen))
      await printAsJson(new SplitwrightError("BAD_OPTION", maskText(error.message.replace(/^error: /, ""))));
    else if (chosen.opts().format === "json") await printAsJson(error);
  }
}

/** Commander does not wait for its writes, so a failed one is reported from here. */
function printHelp(text: string): void {
  print(text).catch((error: unknown) => (process.exitCode = report(error)));
}

/** Commander stops at the first bad option, and may not have reached this one. */
function asksForJson(args: readonly string[], command: Command): boolean {
  const isAsked = (arg: string, at: number): boolean =>
    arg === "--format=json" || (arg === "--format" && args[at + 1] === "json");
  return command.options.some(({ long }) => long === "--format") && args.some(isAsked);
}

/** A script that asked for JSON gets the error's code as data, unless a result has begun. */
async function printAsJson(error: unknown): Promise<void> {
  if (hasPrinted() || !(error instanceof SplitwrightError)) return;
  const { code, problem: message, cure = null } = error;
  // The error is on standard error already, and matters more than a failure to repeat it.
  await print(`${terminalJson({ error: { code, message, cure } }, 2)}\n`).catch(() => {});
}

function printVersion(): never {
  const version = packageVersion();
  console.log(version);
  throw new CommanderError(0, "commander.version", version);
}

/** Hadoop writes `-conf` where we write `--conf`. Values are left alone, whatever they start with. */
function withDoubleDashes(args: readonly string[], command: Command): string[] {
  const result = [...args];
  for (let index = 0; index < result.length && result[index] !== "--"; index++) {
    const arg = result[index];
    const option = command.options.find(({ short, long }) => [short, long, long?.slice(1)].includes(arg));
    if (arg === "-help") result[index] = "--help";
    if (option === undefined) continue;
    result[index] = option.long ?? arg;
    if (option.required) index++;
  }
  return result;
}

function report(error: unknown): number | string | undefined {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : BAD_USAGE_OR_INPUT;
  // The reader, such as `head`, has seen enough.
  if (codeOf(error) === "EPIPE") return process.exitCode ?? undefined;
  const interrupted = interruptedStatus();
  if (interrupted !== undefined) return interrupted;
  if (error instanceof SplitwrightError) printMessage("error", error.message);
  else {
    const detail = process.env.SPLITWRIGHT_DEBUG && error instanceof Error ? error.stack : undefined;
    printMessage(
      "error",
      maskText(detail ?? `${messageOf(error)} (SPLITWRIGHT_DEBUG=1 shows where this came from)`),
    );
  }
  return BAD_USAGE_OR_INPUT;
}
