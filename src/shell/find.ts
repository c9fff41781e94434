import { parseGlob } from "../core/fs/glob-pattern.js";
import { SplitwrightError } from "../core/support/errors.js";
import { misuse, type Invocation, type Verb } from "./invocation.js";
import { found, type Found } from "./operands.js";

/** A test or an action. False ends the expression for this entry. */
type Term = (entry: Found) => boolean;

export const find: Verb = {
  usage: "<path> ... <expression> ...",
  summary: "list all below the paths that passes -name and -iname, as -print or -print0 says",
  flags: ["L", "H", "*"],
  implies: "R",
  words: [1, Infinity],
  run(call, words) {
    const first = words.findIndex((word) => word.startsWith("-"));
    const paths = first < 0 ? words : words.slice(0, first);
    const terms = parseExpression(call, words.slice(paths.length));
    return call.forEach(paths.length > 0 ? paths : ["."], (operand) =>
      call.descend(found(operand), async (entry) => void terms.every((term) => term(entry))),
    );
  },
};

/** Hadoop's only operator is "and". Parentheses are refused, since it silently drops what stands in them. */
function parseExpression(call: Invocation, words: string[]): Term[] {
  const printer = (ending: string): Term => {
    return ({ shown }) => {
      call.line(shown, ending);
      return true;
    };
  };
  const terms: Term[] = [];
  let prints = false;
  for (let word; (word = words.shift()) !== undefined;) {
    if (word === "-print" || word === "-print0") {
      terms.push(printer(word === "-print" ? "\n" : "\0"));
      prints = true;
    } else if (word === "-name" || word === "-iname") {
      const pattern = words.shift();
      if (pattern === undefined) throw misuse(`${word} needs a pattern`);
      terms.push(nameTest(pattern, word === "-iname"));
    } else if (word !== "-a" && word !== "-and") {
      throw new SplitwrightError("UNSUPPORTED_OPTION", `Unexpected argument: ${word}`);
    }
  }
  return prints ? terms : [...terms, printer("\n")];
}

function nameTest(pattern: string, ignoresCase: boolean): Term {
  const fold = (text: string): string => (ignoresCase ? text.toLowerCase() : text);
  // No name holds a slash.
  const choices = /^\/|\/$/.test(pattern) ? [] : parseGlob(fold(pattern), pattern);
  const names = choices.filter((components) => components.length === 1).flat();
  return ({ path }) =>
    names.some((name) => (typeof name === "string" ? name === fold(path.name) : name(fold(path.name))));
}
