import type { Command } from "commander";
import { addAbortSignal } from "node:stream";
import { runFileShell, VERBS } from "../../shell/file-shell.js";
import type { Streams } from "../../shell/invocation.js";
import { addConfOptions, addExamples, inSession, type ConfFlags } from "../options.js";
import { print, printStatus } from "../terminal.js";

export function define(command: Command): void {
  const verbs = Array.from(VERBS, ([name, { usage, summary }]) => `  -${name} ${usage}\n      ${summary}`);
  addConfOptions(command)
    .usage("[options] -VERB [flags] [paths...]")
    .argument("[words...]")
    // From the verb on, the words are the shell's: its -h is not ours.
    .helpOption("--help")
    .allowUnknownOption()
    .passThroughOptions()
    .addHelpText("after", `\nVerbs:\n${verbs.join("\n")}`)
    .action((words: string[], flags: ConfFlags) =>
      inSession(flags, async (session) => {
        process.exitCode = await runFileShell(words, session.conf, standardStreams(session.signal), session);
      }),
    );
  addExamples(
    command,
    "splitwright fs -ls -h /data",
    "splitwright fs -put logs /data",
    "splitwright fs -cat 'out/part-*'",
  );
}

function standardStreams(signal?: AbortSignal): Streams {
  return {
    input: () => (signal ? addAbortSignal(signal, process.stdin) : process.stdin),
    write: print,
    note: printStatus,
    async confirm(question) {
      const { createInterface } = await import("node:readline");
      printStatus(`${question} (Y or N)`);
      for await (const line of createInterface({ input: process.stdin, signal }))
        return /^\s*y(es)?\s*$/i.test(line);
      return false;
    },
    isTerminal: process.stdout.isTTY,
  };
}
