import { machine } from "../kernel/machine.js";
import { messageOf, SplitwrightError } from "../support/errors.js";
import { textOf, utf8 } from "../support/utf8.js";
import { compileByteGlob, type BytesTest } from "./byte-glob.js";

/** Braces that hold a `/` multiply a pattern; real ones stay far below this. */
const MAX_EXPANSIONS = 100_000;
const MAX_PATTERN_LENGTH = 1_000_000;
const MAX_BRACE_DEPTH = 100;

/** One component of a glob: a plain name, or a test on names. */
export type NamePattern = string | Wildcard;

export interface Wildcard {
  (name: string): boolean;
  /** The same test, on UTF-8. */
  readonly matches: BytesTest;
  /** As it was written. */
  readonly text: string;
  /** What every name that matches starts with. */
  readonly head: string;
}

export function escapeGlob(text: string): string {
  return text.replace(/[\\*?[\]{}]/g, "\\$&");
}

/** The components of each pattern that a glob stands for. `place` is what an error blames. */
export function parseGlob(pathname: string, place: string): NamePattern[][] {
  const refuse = (cause: string): SplitwrightError =>
    new SplitwrightError(
      "BAD_GLOB",
      `Illegal file pattern ${place.length > 300 ? `${place.slice(0, 300)}...` : place}: ${cause}.`,
      { cure: "Put a backslash before any of *?[]{} that is part of a name." },
    );
  if (pathname.length > MAX_PATTERN_LENGTH)
    throw refuse(`it is longer than ${MAX_PATTERN_LENGTH} characters`);
  const compiled = new Map<string, NamePattern>();
  const compile = (component: string): NamePattern => {
    if (!compiled.has(component)) compiled.set(component, compileName(component, refuse));
    return compiled.get(component) as NamePattern;
  };
  return expandBraces(pathname, refuse).map((pattern) => pattern.split("/").filter(Boolean).map(compile));
}

type Refuse = (cause: string) => SplitwrightError;

/** Matching goes one component at a time, so alternatives that cross a `/` must become patterns of their own. */
function expandBraces(pathname: string, refuse: Refuse): string[] {
  const finished: string[] = [];
  const pending = [pathname];
  let work = 0;
  for (let pattern; (pattern = pending.pop()) !== undefined;) {
    const group = firstGroupWithSlash(pattern, refuse);
    if (group === undefined) {
      finished.push(pattern);
      continue;
    }
    work += pattern.length * group.length;
    if (finished.length + pending.length + group.length > MAX_EXPANSIONS || work > 50 * MAX_PATTERN_LENGTH) {
      throw refuse(`its braces expand too far (the limit is ${MAX_EXPANSIONS} patterns)`);
    }
    const before = pattern.slice(0, group[0]);
    const after = pattern.slice(group[group.length - 1] + 1);
    for (let index = group.length - 1; index > 0; index--) {
      pending.push(before + pattern.slice(group[index - 1] + 1, group[index]) + after);
    }
  }
  return finished;
}

/** The positions of the group's opening brace, of its own commas and of its closing brace. */
function firstGroupWithSlash(pattern: string, refuse: Refuse): number[] | undefined {
  let marks: number[] = [];
  let depth = 0;
  let hasSlash = false;
  for (let at = 0; at < pattern.length; at++) {
    const character = pattern[at];
    if (character === "\\") at++;
    else if (character === "/") hasSlash = true;
    else if (character === "," && depth === 1) marks.push(at);
    else if (character === "}" && depth > 0 && --depth === 0 && hasSlash) return [...marks, at];
    else if (character === "{" && depth++ === 0) [marks, hasSlash] = [[at], false];
    if (depth > MAX_BRACE_DEPTH) throw refuse(`its braces nest deeper than ${MAX_BRACE_DEPTH}`);
  }
  return undefined;
}

/** Hadoop hands a near-literal translation to RE2, whose corner cases thereby become the glob's. So do we. */
function compileName(component: string, refuse: Refuse): NamePattern {
  let braces = 0;
  let inSet = false;
  let wild = false;
  const translate = (token: string): string => {
    wild ||= "*?{[".includes(token[0]);
    switch (token) {
      case "\\":
        throw refuse("it ends in a backslash");
      case "*":
        return ".*";
      case "?":
        return ".";
      case "{":
        braces++;
        return "(?:";
      case ",":
        return braces > 0 ? "|" : token;
      case "}":
        if (braces === 0) return token;
        braces--;
        return ")";
      case "[":
      case "[!":
        if (inSet) throw refuse("Unclosed character class");
        inSet = true;
        return token.replace("!", "^");
      case "]":
        inSet = false;
        return token;
      case "^":
        return inSet ? token : "\\^";
      default:
        return token.startsWith("\\") ? token : `\\${token}`;
    }
  };
  const source = component.replace(/\\.?|\[!|[*?{,}[\]^.$()|+]/gs, translate);
  if (inSet) throw refuse("Unclosed character class");
  if (braces > 0) throw refuse("Unclosed group");
  if (!wild) return component.replace(/\\(.)/gs, "$1");
  const [head] = /^[\w=.-]*/.exec(component) as RegExpExecArray;
  const matches = compileByteGlob(component);
  if (matches) {
    const accepts = (name: string): boolean => {
      const bytes = utf8(name);
      return matches(bytes, 0, bytes.length);
    };
    return Object.assign(accepts, { matches, text: component, head });
  }
  if (machine.compileExpression === undefined)
    throw refuse("splitwright/core matches only *, ?, braces, and sets of letters and digits");
  try {
    const accepts = machine.compileExpression(source);
    const matches: BytesTest = (bytes, start, end) => accepts(textOf(bytes, start, end));
    return Object.assign(accepts, { matches, text: component, head });
  } catch (error) {
    throw refuse(messageOf(error).slice(0, 200));
  }
}
