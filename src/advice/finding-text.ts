// Findings for a terminal: lines that wrap, and a long directory spelled once.
import { printable } from "../core/support/format.js";
import { optionsLine, type Finding } from "./finding.js";

const WIDTH = 100;
/** A shorter directory is easier to read in place than to look up. */
const LONG_DIRECTORY = 48;
const ELLIPSIS = "…/";

/** The directory that all the paths lie in, with its slash; empty if there is none. */
export function commonDirectory(paths: readonly string[]): string {
  const [first = "", ...others] = paths;
  let length = first.length;
  for (const path of others) {
    let same = 0;
    while (same < length && path[same] === first[same]) same++;
    length = same;
  }
  return first.slice(0, first.slice(0, length).lastIndexOf("/") + 1);
}

/** Abbreviates the directory that several paths share, if it is long. */
export class ShortPaths {
  private readonly directory: string;

  constructor(paths: readonly string[]) {
    const directory = commonDirectory(paths);
    this.directory = paths.length > 1 && directory.length >= LONG_DIRECTORY ? directory : "";
  }

  /** The line that says what the abbreviation stands for, if there is one. */
  get legend(): string[] {
    return this.directory ? [`${ELLIPSIS} stands for ${printable(this.directory)}`] : [];
  }

  readonly shorten = (text: string): string =>
    this.directory ? text.replaceAll(this.directory, ELLIPSIS) : text;
}

export function pathsOf(findings: readonly Finding[]): string[] {
  return findings.flatMap(({ paths = [] }) => paths);
}

/** Breaks at spaces, but never inside backticks or one of `whole`, so that commands and paths can be copied. */
export function wrapped(text: string, indent: string = "", whole: readonly string[] = []): string {
  // `printable` leaves no control character, so one can stand for the spaces that must not break.
  const bind = (words: string): string => words.replaceAll(" ", "\0");
  const bound = whole
    .filter((phrase) => phrase.includes(" "))
    .reduce((line, phrase) => line.replaceAll(printable(phrase), bind), printable(text))
    .replace(/`[^`]*`|\d [KMGTP]?i?B\b/g, bind);
  const [first, ...words] = bound.split(" ");
  const lines = [indent + first];
  for (const word of words) {
    if (lines[lines.length - 1].length + 1 + word.length <= WIDTH) lines[lines.length - 1] += ` ${word}`;
    else lines.push(`${indent || "    "}${word}`);
  }
  return lines.join("\n").replaceAll("\0", " ");
}

/** The findings in the order given, each line ending in a newline. A caller that passes `short` prints its legend. */
export function wrappedFindings(findings: readonly Finding[], short?: ShortPaths): string {
  const { shorten, legend } = short ?? new ShortPaths(pathsOf(findings));
  const lines = findings.flatMap((finding) => {
    const { code, severity, message, cure, paths = [] } = finding;
    const options = optionsLine(finding);
    const named = paths.slice(0, 3).map(shorten);
    return [
      wrapped(`${severity} ${code}: ${shorten(message)}`, "", named),
      wrapped(cure, "  ", paths.slice(0, 3)),
      ...(options ? [`  ${options}`] : []),
    ];
  });
  return [...(short ? [] : legend), ...lines].map((line) => `${line}\n`).join("");
}
