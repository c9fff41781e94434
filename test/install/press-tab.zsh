# Types each argument after the first into an interactive zsh, presses TAB, and prints the line that results.
# The first argument is a command that sets the completion up. What zsh lists meanwhile goes to standard error.
zmodload zsh/zpty
zpty shell zsh -f -i

# Waits for a line with the mark, which the terminal's echo of the commands below never holds.
await() {
  zpty -r shell screen '*<<*>>*' || exit 1
  print -ru2 -- $screen
  REPLY=${${screen##*<<}%%>>*}
}

zpty -w shell 'show() { printf "<%s>\n" "<$BUFFER>"; BUFFER= }; zle -N show; bindkey -e; bindkey "^T" show'
zpty -w shell 'PS1=; LISTMAX=1000; COLUMNS=200; LINES=200'
zpty -w shell "$1"'; printf "<%s>\n" "<ready>"'
await
for line in $argv[2,-1]; do
  zpty -w -n shell $line$'\t\C-t'
  await
  print -r -- $REPLY
done
zpty -d shell
