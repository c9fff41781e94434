import { Argument, Command } from "commander";
import { COMMANDS } from "../commands.js";
import { bashCompletion, zshCompletion } from "../completion-scripts.js";
import { addExamples } from "../options.js";
import { print } from "../terminal.js";

const SCRIPTS = { bash: bashCompletion, zsh: zshCompletion };

export function define(command: Command): void {
  command
    .addArgument(new Argument("<shell>", "the shell that the script is for").choices(Object.keys(SCRIPTS)))
    .action(async (shell: keyof typeof SCRIPTS) => {
      const commands: Command[] = [];
      for (const [name, { summary, load }] of COMMANDS) {
        commands.push(new Command(name).summary(summary));
        (await load()).define(commands[commands.length - 1]);
      }
      await print(SCRIPTS[shell](commands));
    });
  addExamples(
    command,
    "splitwright completion bash > ~/.local/share/bash-completion/completions/splitwright",
  );
}
