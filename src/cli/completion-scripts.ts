// Scripts that complete commands, options and their choices. Anything else is completed as a file name.
import type { Command, Option } from "commander";
import { shellWord } from "../core/support/format.js";

const spellings = ({ short, long }: Option): string[] => [short, long].filter((flag) => flag !== undefined);
const words = (list: readonly string[]): string => list.map(shellWord).join(" ");
const shown = (command: Command): Option[] => command.createHelp().visibleOptions(command);

/** One branch of a `case` on "COMMAND PREVIOUS-WORD" for each place that takes one of a few words. */
function choiceBranches(commands: readonly Command[], offer: (choices: readonly string[]) => string): string {
  const branches = commands.flatMap((command) => {
    const places = [
      ...shown(command).map((option) => ({ after: spellings(option), choices: option.argChoices })),
      { after: [command.name()], choices: command.registeredArguments[0]?.argChoices },
    ];
    return places.flatMap(({ after, choices }) =>
      choices
        ? `    ${after.map((word) => shellWord(`${command.name()} ${word}`)).join(" | ")}) ${offer(choices)}; return ;;`
        : [],
    );
  });
  return branches.join("\n");
}

export function bashCompletion(commands: readonly Command[]): string {
  const offer = (list: readonly string[]): string =>
    `COMPREPLY=($(compgen -W ${shellWord(list.join(" "))} -- "$word"))`;
  const options = commands.map(
    (command) => `    ${command.name()}) ${offer(shown(command).flatMap(spellings))} ;;`,
  );
  return `_splitwright() {
  local word=\${COMP_WORDS[COMP_CWORD]} command=\${COMP_WORDS[1]}
  COMPREPLY=()
  if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
    ${offer([...commands.map((command) => command.name()), "help"])}
    return
  fi
  case "$command \${COMP_WORDS[COMP_CWORD - 1]}" in
${choiceBranches(commands, offer)}
  esac
  [[ $word == -* ]] || return 0
  case $command in
${options.join("\n")}
  esac
}
complete -o default -F _splitwright splitwright
`;
}

export function zshCompletion(commands: readonly Command[]): string {
  const options = commands.map((command) => {
    const described = shown(command).flatMap((option) =>
      spellings(option).map((flag) => `${flag}:${option.description}`),
    );
    return `    ${command.name()}) offered=(${words(described)}) ;;`;
  });
  return `#compdef splitwright
_splitwright() {
  local -a offered
  if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    offered=(${words(commands.map((command) => `${command.name()}:${command.summary()}`))})
    _describe command offered
    return
  fi
  case "$words[2] $words[CURRENT-1]" in
${choiceBranches(commands, (choices) => `compadd -- ${words(choices)}`)}
  esac
  [[ $words[CURRENT] == -* ]] || { _files; return }
  case $words[2] in
${options.join("\n")}
  esac
  _describe option offered
}
if [[ $funcstack[1] == _splitwright ]]; then _splitwright "$@"; else compdef _splitwright splitwright; fi
`;
}
