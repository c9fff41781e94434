import { SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";

// The part of Spark's SQL that can prune files. Whatever else it meets, the parser refuses by name.

export type Comparison = "=" | "<>" | "<" | "<=" | ">" | ">=" | "<=>";

export interface ColumnReference {
  readonly kind: "column";
  /** A column, and then fields within it. */
  readonly names: readonly string[];
  /** Whether the text casts it to a date. */
  readonly asDate: boolean;
  /** Where it begins in the text. */
  readonly at: number;
}

export interface Literal {
  readonly kind: "null" | "boolean" | "number" | "string" | "date" | "timestamp" | "timestamp_ntz";
  /** Without quotes and escapes. A number keeps its sign and its suffix. */
  readonly text: string;
  readonly at: number;
}

export type FilterOperand = ColumnReference | Literal;

interface Written {
  readonly operand: FilterOperand;
  readonly text: string;
  /** Whether the text is that of the opposite test, such as NOT IN. The predicate then lies under a `not`. */
  readonly saysNot: boolean;
}

export type Predicate = Written &
  (
    | { readonly op: Comparison; readonly other: FilterOperand }
    | { readonly op: "in"; readonly list: readonly Literal[] }
    | { readonly op: "like"; readonly pattern: Literal }
    | { readonly op: "is null" | "is true" }
  );

export type Syntax =
  | { readonly op: "and" | "or"; readonly terms: readonly Syntax[] }
  | { readonly op: "not"; readonly term: Syntax }
  | Predicate;

/** A filter whose names are not yet known to be columns. */
export interface ParsedFilter {
  readonly text: string;
  readonly syntax: Syntax;
}

/** Throws BAD_FILTER, with the place, for what is not Spark's SQL or is not modelled. */
export function parseFilter(text: string): ParsedFilter {
  return { text, syntax: new Parser(text).whole() };
}

export function badFilter(text: string, at: number, problem: string, cure: string): SplitwrightError {
  const lines = text.slice(0, at).split("\n");
  const place = `${lines.length > 1 ? `line ${lines.length}, ` : ""}character ${(lines.at(-1) as string).length + 1}`;
  const rest = text.slice(at, at + 40).split(/[\r\n]/)[0];
  const where =
    at < text.length ? `at ${place} (${rest}${at + rest.length < text.length ? "…" : ""})` : "at its end";
  return new SplitwrightError("BAD_FILTER", printable(`the filter ${problem}, ${where}.`), {
    cure: printable(cure),
  });
}

const MAX_DEPTH = 100;
const MAX_TESTS = 2000;
const WHAT_IS_MODELLED =
  "Compare columns with constants, by =, <>, <, <=, >, >=, BETWEEN, IN, IS NULL or LIKE, and join the terms with AND, OR and NOT.";

interface Token {
  readonly kind: "word" | "name" | "string" | "number" | "symbol" | "end";
  readonly text: string;
  readonly at: number;
  readonly end: number;
}

const SPACE = /\s+|--.*|\/\*[^]*?\*\//y;
const PATTERNS: readonly (readonly [Token["kind"], RegExp])[] = [
  ["number", /(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?(?:bd|[lsydf])?(?![\p{L}\p{N}_])/iuy],
  ["word", /[\p{L}\p{N}_]+/uy],
  ["name", /`[^`]*(?:``[^`]*)*`/y],
  ["string", /'[^'\\]*(?:(?:\\[^]|'')[^'\\]*)*'|"[^"\\]*(?:(?:\\[^]|"")[^"\\]*)*"/y],
  ["symbol", /<=>|[<>=!]=|<>|&&|\|\||::|[^'"`]/uy],
];

const ESCAPES: Readonly<Record<string, string>> = {
  ...{ 0: "\0", b: "\b", n: "\n", r: "\r", t: "\t", Z: "\x1a" },
  // These keep their backslash for LIKE.
  ...{ "%": "\\%", _: "\\_" },
};

function unquoted(quoted: string): string {
  const quote = quoted[0];
  const body = quoted.slice(1, -1);
  if (quote === "`") return body.replaceAll("``", "`");
  return body.replace(
    /\\(u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[01][0-7]{2}|[^])|''|""/g,
    (all, code?: string) => {
      if (code === undefined) return all[0] === quote ? quote : all;
      if (code.length === 1) return ESCAPES[code] ?? code;
      return String.fromCodePoint(code.length === 3 ? parseInt(code, 8) : parseInt(code.slice(1), 16));
    },
  );
}

function tokensOf(text: string): Token[] {
  const tokens: Token[] = [];
  const endOf = (pattern: RegExp, at: number): number => {
    pattern.lastIndex = at;
    return pattern.test(text) ? pattern.lastIndex : at;
  };
  for (let at = 0, end; at < text.length; at = end) {
    end = endOf(SPACE, at);
    if (end > at) continue;
    const found = PATTERNS.find(([, pattern]) => endOf(pattern, at) > at);
    if (found === undefined)
      throw badFilter(text, at, "has a quote that is never closed", `Close it with ${text[at]}.`);
    const [kind, pattern] = found;
    end = endOf(pattern, at);
    const written = text.slice(at, end);
    tokens.push({ kind, text: kind === "string" || kind === "name" ? unquoted(written) : written, at, end });
  }
  return [...tokens, { kind: "end", text: "", at: text.length, end: text.length }];
}

const COMPARISONS = new Map<string, Comparison>([
  ...(["=", "<>", "<", "<=", ">", ">=", "<=>"] as const).map((op) => [op, op] as const),
  ["==", "="],
  ["!=", "<>"],
]);
const TYPED_LITERALS = new Map<string, Literal["kind"]>([
  ["date", "date"],
  ["timestamp", "timestamp"],
  ["timestamp_ltz", "timestamp"],
  ["timestamp_ntz", "timestamp_ntz"],
]);
const RESERVED = /^(and|or|not|in|is|like|between)$/i;
const UNMODELLED = /^(case|select|exists|interval|rlike|regexp|ilike|escape|collate|div|current_\w+)$/i;
const CURES: Readonly<Record<string, string>> = {
  "&&": "Write AND.",
  "||": "Write OR.",
  ...Object.fromEntries([..."‘’“”"].map((quote) => [quote, "Put text in straight quotes: 'text'."])),
};

class Parser {
  private readonly tokens: Token[];
  private position = 0;
  private depth = 0;
  private tests = 0;

  constructor(private readonly text: string) {
    this.tokens = tokensOf(text);
  }

  whole(): Syntax {
    // The keyword is often pasted with the condition.
    if (this.tokens[1]?.kind !== "symbol" || this.tokens[1].text === "(") this.take("where");
    const syntax = this.or();
    this.take(";");
    if (this.next.kind !== "end") throw this.unexpected("AND, OR or nothing more");
    return syntax;
  }

  private get next(): Token {
    return this.tokens[this.position];
  }

  /** Passes the next token if it is this keyword or symbol. */
  private take(word: string): boolean {
    const { kind, text } = this.next;
    const isThere = (kind === "word" || kind === "symbol") && text.toLowerCase() === word;
    if (isThere) this.position++;
    return isThere;
  }

  private expect(word: string): void {
    if (!this.take(word)) throw this.unexpected(word.toUpperCase());
  }

  private unexpected(wanted: string): SplitwrightError {
    const { kind, text, at } = this.next;
    if (
      (kind === "word" && UNMODELLED.test(text)) ||
      (kind === "symbol" && /^([-+*/%[&|^]|::)$/.test(text))
    ) {
      const cure =
        text === "-"
          ? "Put a date in quotes, as in '2026-01-31', and work out any sum yourself."
          : WHAT_IS_MODELLED;
      return badFilter(this.text, at, `uses ${text}, which is not modelled`, cure);
    }
    return badFilter(
      this.text,
      at,
      `needs ${wanted}`,
      (kind === "symbol" && CURES[text]) || WHAT_IS_MODELLED,
    );
  }

  private or(): Syntax {
    return this.chain("or", () => this.chain("and", () => this.not()));
  }

  private chain(op: "and" | "or", term: () => Syntax): Syntax {
    const terms = [term()];
    while (this.take(op)) terms.push(term());
    return terms.length === 1 ? terms[0] : { op, terms };
  }

  private nested<T>(parse: () => T): T {
    if (++this.depth > MAX_DEPTH)
      throw badFilter(this.text, this.next.at, `nests more than ${MAX_DEPTH} deep`, "Write it more flatly.");
    const parsed = parse();
    this.depth--;
    return parsed;
  }

  private not(): Syntax {
    if (this.take("not") || this.take("!")) return { op: "not", term: this.nested(() => this.not()) };
    const start = this.next.at;
    if (!this.take("(")) return this.predicate(this.operand(), start);
    const inner = this.nested(() => this.or());
    this.expect(")");
    return inner.op === "is true" ? this.predicate(inner.operand, start) : inner;
  }

  private predicate(operand: FilterOperand, start: number): Syntax {
    if (++this.tests > MAX_TESTS)
      throw badFilter(
        this.text,
        start,
        `has more than ${MAX_TESTS} terms`,
        "List the values of a column with IN.",
      );
    let isNegated = false;
    const written = (): Written => ({
      operand,
      saysNot: isNegated,
      text: this.text.slice(start, this.tokens[this.position - 1].end),
    });
    const comparison = this.next.kind === "symbol" ? COMPARISONS.get(this.next.text) : undefined;
    if (comparison !== undefined) {
      this.position++;
      return { op: comparison, other: this.operand(), ...written() };
    }
    const isIs = this.take("is");
    isNegated = this.take("not");
    const signed = (term: Syntax): Syntax => (isNegated ? { op: "not", term } : term);
    if (isIs) {
      if (this.take("null")) return signed({ op: "is null", ...written() });
      if (/^(true|false)$/i.test(this.next.text))
        return signed({ op: "<=>", other: this.operand(), ...written() });
      if (!this.take("distinct")) throw this.unexpected("NULL");
      this.expect("from");
      isNegated = !isNegated;
      return signed({ op: "<=>", other: this.operand(), ...written() });
    }
    if (this.take("like")) return signed({ op: "like", pattern: this.literal(), ...written() });
    if (this.take("in")) {
      this.expect("(");
      const list = [this.literal()];
      while (this.take(",")) list.push(this.literal());
      this.expect(")");
      return signed({ op: "in", list, ...written() });
    }
    if (this.take("between")) {
      const low = this.operand();
      this.expect("and");
      const high = this.operand();
      const terms: Syntax[] = [
        { op: ">=", other: low, ...written() },
        { op: "<=", other: high, ...written() },
      ];
      return signed({ op: "and", terms });
    }
    if (isNegated) throw this.unexpected("BETWEEN, IN or LIKE");
    return { op: "is true", ...written() };
  }

  private literal(): Literal {
    const operand = this.operand();
    if (operand.kind !== "column") return operand;
    throw badFilter(this.text, operand.at, "needs a constant", "Put text in single quotes.");
  }

  private operand(): FilterOperand {
    const { kind, text, at } = this.next;
    if (this.take("(")) {
      const inner = this.nested(() => this.operand());
      this.expect(")");
      return inner;
    }
    if (this.take("-") || this.take("+")) {
      if (this.next.kind !== "number") throw this.unexpected("a number");
      return { kind: "number", text: `${text}${this.tokens[this.position++].text}`, at };
    }
    if (kind === "symbol" || kind === "end" || (kind === "word" && RESERVED.test(text)))
      throw this.unexpected("a column or a constant");
    const word = kind === "word" ? text.toLowerCase() : "";
    const following = this.tokens[this.position + 1];
    const isCall = word !== "" && following.kind === "symbol" && following.text === "(";
    if (!isCall && /^(case|select|current_(date|timestamp|user))$/.test(word))
      throw this.unexpected("a column");
    this.position++;
    if (isCall) return this.nested(() => this.call(word, at));
    if (kind === "number" || kind === "string") return { kind, text, at };
    if (word === "null") return { kind: "null", text: word, at };
    if (word === "true" || word === "false") return { kind: "boolean", text: word, at };
    const typed = following.kind === "string" ? TYPED_LITERALS.get(word) : undefined;
    if (typed !== undefined) return { kind: typed, text: this.tokens[this.position++].text, at };
    const names = [text];
    while (this.take(".")) {
      if (this.next.kind !== "word" && this.next.kind !== "name")
        throw this.unexpected("the name of a field");
      names.push(this.tokens[this.position++].text);
    }
    return { kind: "column", names, asDate: false, at };
  }

  /** The only functions are casts: of a string to a date or a timestamp, and of a column to a date. */
  private call(name: string, at: number): FilterOperand {
    const refusal = (what: string): SplitwrightError =>
      badFilter(this.text, at, `${what}, which is not modelled`, `Leave that term out. ${WHAT_IS_MODELLED}`);
    let type = name.replace(/^to_/, "");
    if (name !== "cast" && !TYPED_LITERALS.has(type)) throw refusal(`calls the function ${name}`);
    this.expect("(");
    const argument = this.operand();
    if (name === "cast") {
      this.expect("as");
      if (this.next.kind !== "word") throw this.unexpected("a type");
      type = this.tokens[this.position++].text.toLowerCase();
    } else if (this.take(",")) throw refusal(`gives ${name} a format`);
    const kind = TYPED_LITERALS.get(type);
    const isModelled = argument.kind === "column" ? kind === "date" : argument.kind === "string";
    if (kind === undefined || !isModelled) throw refusal(`has a cast to ${type}`);
    this.expect(")");
    return argument.kind === "column" ? { ...argument, asDate: true } : { kind, text: argument.text, at };
  }
}
