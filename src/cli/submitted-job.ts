import type { Command } from "commander";
import { Job } from "../job/job.js";
import { addConfOptions, choiceOption, inSession, type ConfFlags } from "./options.js";
import { printStatus } from "./terminal.js";

/** Defines a command that acts on a submitted job. */
export function actOnJob<Flags>(command: Command, act: (job: Job, flags: Flags) => Promise<void>): Command {
  return addConfOptions(command.argument("<id>", "a job id, or the id of its YARN application"))
    .addOption(choiceOption("--runner <name>", "not needed: the id tells", ["local", "yarn"]).hideHelp())
    .action((id: string, flags: Flags & ConfFlags) =>
      inSession(flags, async (session) =>
        act(await Job.attach(id, session.conf, { ...session, print: printStatus }), flags),
      ),
    );
}
