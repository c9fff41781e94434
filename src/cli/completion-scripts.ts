// Scripts that complete commands, options and their choices. Anything else is completed as a file name.
import type { Command, Option } from "commander";
import { shellWord } from "../core/support/format.js";
import { VERBS } from "../shell/file-shell.js";

const spellings = ({ short, long }: Option): string[] => [short, long].filter((flag) => flag !== undefined);
const words = (list: readonly string[]): string => list.map(shellWord).join(" ");
const shown = (command: Command): Option[] => command.createHelp().visibleOptions(command);

/** A word that can be completed, and what it does. */
type Offer = readonly [word: string, description: string];

/** What can follow the program's name. */
const firstWords = (commands: readonly Command[]): Offer[] => [
  ...commands.map((command): Offer => [command.name(), command.summary()]),
  ["help", "display help for a command"],
  ["--help", "display help"],
  ["--version", "print the version"],
];

/** A command's words that begin with a dash: its options, and the file shell's verbs. */
const dashedWords = (command: Command): Offer[] => [
  ...shown(command).flatMap((option) => spellings(option).map((flag): Offer => [flag, option.description])),
  ...Array.from(command.name() === "fs" ? VERBS : [], ([name, { summary }]): Offer => [`-${name}`, summary]),
];

/** One branch of a `case` on "COMMAND PREVIOUS-WORD" for each place that takes one of a few words. */
function choiceBranches(commands: readonly Command[], offer: (choices: readonly string[]) => string): string {
  const branches = commands.flatMap((command) => {
    const places = [
      ...shown(command).map((option) => ({
        after: [...spellings(option), ...(option.long ? [option.long.slice(1)] : [])],
        choices: option.argChoices,
      })),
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

// Both scripts take Hadoop's -input for --input, and offer that spelling once a letter follows a single dash.

export function bashCompletion(commands: readonly Command[]): string {
  const bare = (offers: readonly Offer[]): string[] => offers.map(([word]) => word);
  const offer = (list: readonly string[]): string =>
    `COMPREPLY=($(compgen -W ${shellWord(list.join(" "))} -- "$word"))`;
  const options = commands.map(
    (command) => `    ${command.name()}) offered=(${words(bare(dashedWords(command)))}) ;;`,
  );
  return `_splitwright() {
  local word=\${COMP_WORDS[COMP_CWORD]} command=\${COMP_WORDS[1]} offered=()
  COMPREPLY=()
  if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
    ${offer(bare(firstWords(commands)))}
    return
  fi
  case "$command \${COMP_WORDS[COMP_CWORD - 1]}" in
${choiceBranches(commands, offer)}
  esac
  [[ $word == -* ]] || return 0
  case $command in
${options.join("\n")}
  esac
  [[ $word == -[a-z]* ]] && offered=("\${offered[@]/#--/-}")
  COMPREPLY=($(compgen -W "\${offered[*]}" -- "$word"))
}
complete -o default -F _splitwright splitwright
`;
}

export function zshCompletion(commands: readonly Command[]): string {
  const described = (offers: readonly Offer[]): string => words(offers.map((offer) => offer.join(":")));
  const options = commands.map(
    (command) => `    ${command.name()}) offered=(${described(dashedWords(command))}) ;;`,
  );
  return `#compdef splitwright
_splitwright() {
  local -a offered
  local previous=$words[CURRENT-1]
  if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    offered=(${described(firstWords(commands))})
    _describe command offered
    return
  fi
  compset -P 1 '--[a-z-]##=' && previous=\${IPREFIX%=}
  case "$words[2] $previous" in
${choiceBranches(commands, (choices) => `compadd -- ${words(choices)}`)}
  esac
  [[ $PREFIX == -* ]] || { _files; return }
  case $words[2] in
${options.join("\n")}
  esac
  [[ $PREFIX == -[a-z]* ]] && offered=("\${offered[@]/#--/-}")
  _describe option offered
}
if [[ $funcstack[1] == _splitwright ]]; then _splitwright "$@"; else compdef _splitwright splitwright; fi
`;
}
