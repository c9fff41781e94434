// Matches the usual globs against UTF-8, so that a name need not become a string.
import { utf8 } from "../support/utf8.js";

export type BytesTest = (bytes: Uint8Array, start: number, end: number) => boolean;

/** A step is a byte, STAR, or FIRST_SET plus the number of a set of characters. */
type Steps = readonly number[];

const STAR = -1;
const FIRST_SET = 256;
const MOST_ALTERNATIVES = 256;
/** An escaped mark, a set of letters and digits, or any one character. */
const TOKEN = /\\[!-/:-@[-`{-~]|\[[!^]?(?:[A-Za-z\d]-[A-Za-z\d]|\w)+\]|./gsu;
const RANGE = /(\w)(?:-(\w))?/g;

/** Undefined for a glob whose meaning is best left to a regular expression. It must be a well-formed one. */
export function compileByteGlob(component: string): BytesTest | undefined {
  /** By first byte of a character: 1 if the set has it. */
  const sets: Uint8Array[] = [];
  let alternatives: Steps[] = [[]];
  /** For each open brace: the alternatives before it, and those of its parts so far. */
  const braces: { before: Steps[]; done: Steps[] }[] = [];
  if (component.length > 1024) return undefined;
  for (const [token] of component.matchAll(TOKEN)) {
    const brace = braces.at(-1);
    if (token === "\\" || token === "[" || token === "]") return undefined;
    if (token === "{") braces.push({ before: alternatives, done: [] });
    else if (brace && (token === "," || token === "}")) {
      if (brace.done.push(...alternatives) > MOST_ALTERNATIVES) return undefined;
      alternatives = token === "," ? brace.before : brace.done;
      if (token === "}") braces.pop();
    } else {
      const isSet = token === "?" || token[0] === "[";
      if (isSet && [...token.matchAll(RANGE)].some(([, first, last = first]) => first > last))
        return undefined;
      const steps =
        token === "*"
          ? [STAR]
          : isSet
            ? [FIRST_SET + sets.push(setOf(token)) - 1]
            : utf8(token.replace(/^\\/, ""));
      alternatives = alternatives.map((before) => [...before, ...steps]);
    }
  }
  const compiled = alternatives.map((steps) => Int32Array.from(steps));
  return (bytes, start, end) => {
    for (let at = 0; at < compiled.length; at++)
      if (matches(compiled[at], sets, bytes, start, end)) return true;
    return false;
  };
}

function setOf(token: string): Uint8Array {
  const isNegated = token === "?" || /^\[[!^]/.test(token);
  const set = new Uint8Array(256).fill(Number(isNegated)).fill(0, 0x80, 0xc0);
  for (const [, first, last = first] of token.matchAll(RANGE))
    set.fill(Number(!isNegated), first.charCodeAt(0), last.charCodeAt(0) + 1);
  return set;
}

/** Only the latest star ever has to take more, which keeps the work to the steps times the bytes. */
function matches(steps: Int32Array, sets: Uint8Array[], bytes: Uint8Array, at: number, end: number): boolean {
  let step = 0;
  for (let afterStar = -1, resumeAt = 0; at < end;) {
    const wanted = step < steps.length ? steps[step] : -2;
    if (wanted === STAR) {
      if (++step === steps.length) return true;
      afterStar = step;
      resumeAt = at;
    } else if (wanted === bytes[at]) {
      step++;
      at++;
    } else if (wanted >= FIRST_SET && sets[wanted - FIRST_SET][bytes[at]] === 1) {
      step++;
      do at++;
      while (at < end && (bytes[at] & 0xc0) === 0x80);
    } else if (afterStar < 0) return false;
    else {
      step = afterStar;
      at = ++resumeAt;
    }
  }
  while (step < steps.length && steps[step] === STAR) step++;
  return step === steps.length;
}
