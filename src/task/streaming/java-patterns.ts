// Java's regular expressions, as far as JavaScript's mean the same. Anything else is refused, not guessed at.

import { messageOf, SplitwrightError } from "../../support/errors.js";

const SPACE = " \\t\\n\\x0b\\f\\r";
const OUTSIDE_A_CLASS = new Map([
  ["\\s", `[${SPACE}]`],
  ["\\S", `[^${SPACE}]`],
  [".", "[^\\n\\r\\x85\\u2028\\u2029]"],
  ["]", "\\]"],
  ["}", "\\}"],
]);

/** A pattern that finds every match. `setting` is what a refusal blames. */
export function javaPattern(source: string, setting: string): RegExp {
  let inClass = false;
  const translate = (token: string): string => {
    const differs = inClass ? ["[", "[^", "&&", "\\S", "\\v"] : ["\\v"];
    if (differs.includes(token) || /^\[\^?\]$/.test(token))
      throw new SyntaxError(`${token} means something else here`);
    // Java lets any punctuation be escaped.
    if (/^\\[ -~]$/.test(token) && !/[a-z\d]/i.test(token)) return `\\x${token.charCodeAt(1).toString(16)}`;
    const wasInClass = inClass;
    inClass = wasInClass ? token !== "]" : token.startsWith("[");
    return wasInClass ? (token === "\\s" ? SPACE : token) : (OUTSIDE_A_CLASS.get(token) ?? token);
  };
  try {
    return new RegExp(source.replace(/\\p\{\w+\}|\{\d+,?\d*\}|\[\^?\]?|\\.|&&|[.\]}]/gis, translate), "gu");
  } catch (error) {
    const cause = messageOf(error).split(": ").at(-1);
    throw new SplitwrightError(
      "UNSUPPORTED_OPTION",
      `the local runner cannot take ${setting} as a regular expression: ${cause}.`,
      {
        cure: "Mend it, write it without syntax that only Java has, or use --runner yarn.",
      },
    );
  }
}

/** Java's `String.split`, which drops empty fields at the end. */
export function javaSplit(text: string, pattern: RegExp): string[] {
  const fields: string[] = [];
  let start = 0;
  for (const { index, 0: match } of text.matchAll(pattern)) {
    if (index === 0 && match === "") continue;
    fields.push(text.slice(start, index));
    start = index + match.length;
  }
  if (start === 0) return [text];
  for (fields.push(text.slice(start)); fields.at(-1) === "";) fields.pop();
  return fields;
}
