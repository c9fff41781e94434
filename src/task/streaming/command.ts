/** Splits a command as Hadoop Streaming does: at spaces and quotes, with no escapes and no shell. */
export function splitCommand(line: string): string[] {
  const words = line.matchAll(/'([^']*)'?|"([^"]*)"?|([^ '"]+)/g);
  return Array.from(words, ([, single, double, bare]) => single ?? double ?? bare).filter(Boolean);
}
