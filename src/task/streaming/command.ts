import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

/** Splits a command as Hadoop Streaming does: at spaces and quotes, with no escapes and no shell. */
export function splitCommand(line: string): string[] {
  const words = line.matchAll(/'([^']*)'?|"([^"]*)"?|([^ '"]+)/g);
  return Array.from(words, ([, single, double, bare]) => single ?? double ?? bare).filter(Boolean);
}

/** The executable file that a program's name stands for, in the first of `directories` or PATH that has it. */
export function findProgram(name: string, directories: readonly string[]): string | undefined {
  return [...directories, ...(process.env.PATH ?? "").split(delimiter).filter(Boolean)]
    .map((directory) => resolve(directory, name))
    .find(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
