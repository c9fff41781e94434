import type { SplitwrightError } from "../../core/support/errors.js";
import { commonType, compared, listed, type Reading } from "./coercion.js";
import {
  ALWAYS,
  NEVER,
  orderSatisfies,
  type FilterColumn,
  type Condition,
  type SchemaField,
  type Filter,
  type ValueOp,
} from "./conditions.js";
import {
  badFilter,
  type ColumnReference,
  type Literal,
  type ParsedFilter,
  type Predicate,
  type Syntax,
} from "./parse.js";
import { isNotNull, joined, OPPOSITES, optimisedTerms } from "./simplify.js";
import { watched } from "./session-zone.js";
import type { TimeZone } from "../../core/tables/filter/times.js";
import {
  castValue,
  compareValues,
  parseDecimal,
  parseValue,
  rescale,
  typeName,
  type ColumnType,
  type Value,
} from "./values.js";

/** Says whether to take a term on this column for true, since the column's type cannot be known. */
export type Waiver = (name: ColumnReference, term: string) => boolean;

/** Finds the filter's columns among `fields`, gives its constants their types, and rewrites it as Spark does. */
export function bindFilter(
  parsed: ParsedFilter,
  fields: readonly SchemaField[],
  zone: TimeZone,
  waives?: Waiver,
): Filter {
  const binder = new Binder(parsed.text, fields, zone, waives);
  const terms = optimisedTerms(binder.bind(parsed.syntax, false), zone);
  return { text: parsed.text, terms, zone, zonedColumns: binder.zonedColumns };
}

interface Constant {
  readonly type: ColumnType;
  readonly value: Value;
}

const SUFFIXES = { y: "byte", s: "short", l: "long", f: "float", d: "double" } as const;
const MIRRORED: Partial<Record<ValueOp, ValueOp>> = { "<": ">", "<=": ">=", ">": "<", ">=": "<=" };
const EXAMPLES: Partial<Record<ColumnType["kind"], string>> = {
  date: "a date such as '2026-01-31'",
  timestamp: "a time such as '2026-01-31 14:30:00'",
  timestamp_ntz: "a time such as '2026-01-31 14:30:00'",
  boolean: "TRUE or FALSE",
  string: "text in single quotes",
  other: "nothing: such a column can only be tested with IS NULL",
};

class Binder {
  readonly zonedColumns = new Set<FilterColumn>();
  private readonly columns = new Map<SchemaField, FilterColumn>();
  private readonly zone: TimeZone;
  /** The column of the term that is being bound. */
  private current?: FilterColumn;

  constructor(
    private readonly text: string,
    private readonly fields: readonly SchemaField[],
    zone: TimeZone,
    private readonly waives?: Waiver,
  ) {
    this.zone = watched(zone, () => this.current && this.zonedColumns.add(this.current));
  }

  bind(syntax: Syntax, isNegated: boolean): Condition {
    if (syntax.op === "not") return this.bind(syntax.term, !isNegated);
    if (!("terms" in syntax)) return this.predicate(syntax, isNegated);
    const terms = syntax.terms.map((term) => this.bind(term, isNegated));
    return joined((syntax.op === "and") === isNegated ? "or" : "and", terms);
  }

  private predicate(predicate: Predicate, isNegated: boolean): Condition {
    const { operand } = predicate;
    const text = isNegated === predicate.saysNot ? predicate.text : `NOT (${predicate.text})`;
    const names = [operand, "other" in predicate ? predicate.other : undefined].filter(
      (one) => one?.kind === "column",
    );
    if (names.length === 1 && this.waives?.(names[0], text)) return ALWAYS;
    if ("other" in predicate) {
      const { other } = predicate;
      const op = isNegated ? OPPOSITES[predicate.op] : predicate.op;
      if (operand.kind !== "column" && other.kind !== "column") return this.ofConstants(operand, op, other);
      if (operand.kind !== "column")
        return this.comparison(other as ColumnReference, MIRRORED[op] ?? op, operand, text);
      if (other.kind !== "column") return this.comparison(operand, op, other, text);
      const cure = `Compare a column with a constant. If ${other.names.join(".")} is text, put it in single quotes.`;
      throw badFilter(this.text, other.at, "compares two columns, which is not modelled", cure);
    }
    if (operand.kind !== "column") {
      if (predicate.op !== "is true" || (operand.kind !== "boolean" && operand.kind !== "null"))
        throw this.needsColumn(operand);
      return operand.text === String(!isNegated) ? ALWAYS : NEVER;
    }
    if (predicate.op === "in") {
      const literals = predicate.list.filter((literal) => literal.kind !== "null");
      const { reading, values } = this.coerced(operand, literals, text);
      return listed(reading, isNegated ? "not in" : "in", values, literals.length < predicate.list.length);
    }
    if (predicate.op === "like") return this.like(operand, predicate.pattern, isNegated, text);
    if (predicate.op === "is null") return this.nullTest(operand, isNegated, text);
    const { name, type } = this.column(operand);
    if (type.kind !== "boolean")
      throw badFilter(
        this.text,
        operand.at,
        `does not compare ${name} with anything`,
        `Write a test, such as ${name} IS NOT NULL.`,
      );
    return this.comparison(
      operand,
      isNegated ? "<>" : "=",
      { kind: "boolean", text: "true", at: operand.at },
      text,
    );
  }

  private nullTest(name: ColumnReference, isNegated: boolean, text: string): Condition {
    const column = this.column(name);
    const notNull = isNotNull(column, text);
    if (name.asDate && column.type.kind !== "date" && notNull !== ALWAYS)
      return { op: isNegated ? "is not null" : "is null", column, cast: { kind: "date" }, text };
    return isNegated ? notNull : notNull === ALWAYS ? NEVER : { op: "is null", column, text };
  }

  private comparison(name: ColumnReference, op: ValueOp, literal: Literal, text: string): Condition {
    if (literal.kind === "null") {
      const nullTest = this.nullTest(name, op !== "<=>", text);
      return op.endsWith("<=>") ? nullTest : NEVER;
    }
    const { reading, values } = this.coerced(name, [literal], text);
    return compared(reading, op, values[0]);
  }

  /** Only numbers, as in 1 = 1. Two strings are most often a column's name in the wrong quotes. */
  private ofConstants(left: Literal, op: ValueOp, right: Literal): Condition {
    if (left.kind !== "number" || right.kind !== "number") throw this.needsColumn(left);
    const constants = [this.constant(left), this.constant(right)];
    const common = commonType(constants[0].type, constants[1].type) as ColumnType;
    const [a, b] = constants.map(({ type, value }) => castValue(value, type, common, this.zone) as Value);
    return orderSatisfies(op, compareValues(a, b)) ? ALWAYS : NEVER;
  }

  private needsColumn({ at }: Literal): SplitwrightError {
    const cure = "Write a column's name bare or in `backticks`: Spark takes double quotes for text.";
    return badFilter(this.text, at, "tests a constant in place of a column", cure);
  }

  private like(name: ColumnReference, pattern: Literal, isNegated: boolean, text: string): Condition {
    const column = this.column(name);
    if (pattern.kind === "null") return NEVER;
    if (column.type.kind !== "string" || name.asDate || pattern.kind !== "string") {
      const problem = `uses LIKE on ${column.name}, of the type ${typeName(column.type)}, or without a string`;
      throw badFilter(
        this.text,
        name.at,
        problem,
        "LIKE is modelled for strings. Write a range with BETWEEN.",
      );
    }
    if (pattern.text.replace(/\\[%_\\]/g, "").includes("\\"))
      throw badFilter(
        this.text,
        pattern.at,
        "has a stray backslash in a pattern",
        "Put one only before %, _ or another.",
      );
    const [, prefix, wildcard, suffix] = /^([^%_\\]*)(?:(%+)([^%_\\]*))?$/.exec(pattern.text) ?? [];
    if (prefix !== undefined && !wildcard) return { op: isNegated ? "<>" : "=", column, value: prefix, text };
    if (prefix && !suffix)
      return { op: isNegated ? "not starts with" : "starts with", column, value: prefix, text };
    const whole: Condition = { op: isNegated ? "not like" : "like", column, value: pattern.text, text };
    return prefix && !isNegated
      ? joined("and", [{ op: "starts with", column, value: prefix, text }, whole])
      : whole;
  }

  /** The type in which a column is compared with some constants, and their values in it. */
  private coerced(
    name: ColumnReference,
    literals: readonly Literal[],
    text: string,
  ): { reading: Reading; values: Value[] } {
    const column = this.column(name);
    const own: ColumnType = name.asDate ? { kind: "date" } : column.type;
    const cure = `Compare ${column.name} with ${EXAMPLES[own.kind] ?? "a number, without quotes"}.`;
    const constants = literals.map((literal) => this.constant(literal));
    const type = constants.reduce((soFar, constant, index) => {
      const common = commonType(soFar, constant.type);
      if (common !== undefined && (!name.asDate || common.kind === "date")) return common;
      const problem = `compares ${column.name}, of the type ${typeName(own)}, with a constant of the type ${constant.type.kind}`;
      throw badFilter(this.text, literals[index].at, problem, cure);
    }, own);
    const values = constants.map((constant, index) => {
      const value = castValue(constant.value, constant.type, type, this.zone);
      if (value !== undefined) return value;
      const problem = `compares ${column.name} with '${constant.value}', which is not of the type ${typeName(own)}`;
      throw badFilter(this.text, literals[index].at, problem, cure);
    });
    return { reading: { column, type, text, zone: this.zone }, values };
  }

  private constant({ kind, text, at }: Literal): Constant {
    const constant = kind === "number" ? numberIn(text, this.zone) : this.typed(text, { kind } as ColumnType);
    if (constant !== undefined) return constant;
    const cure =
      kind === "number"
        ? "Write a number that fits its type, of at most 38 digits."
        : `Write ${EXAMPLES[kind as "date"]}.`;
    throw badFilter(this.text, at, `has a ${kind} that is not valid`, cure);
  }

  private typed(text: string, type: ColumnType): Constant | undefined {
    const value = parseValue(text, type, this.zone);
    return value === undefined ? undefined : { type, value };
  }

  private column({ names, asDate, at }: ColumnReference): FilterColumn {
    const path: SchemaField[] = [];
    for (const name of names) {
      const parent = path.at(-1);
      const among = parent === undefined ? this.fields : (parent.fields ?? []);
      const field =
        among.find((field) => field.name === name) ??
        among.find((field) => field.name.toLowerCase() === name.toLowerCase());
      if (field === undefined) {
        const known =
          among
            .slice(0, 30)
            .map((field) => field.name)
            .join(", ") + (among.length > 30 ? ", …" : "");
        const cure = parent
          ? `The column ${parent.name} has ${known ? `the fields ${known}` : "no fields"}.`
          : `The columns are ${known}.`;
        throw badFilter(this.text, at, `names ${names.join(".")}, which is not a column`, cure);
      }
      path.push(field);
    }
    const field = path.at(-1) as SchemaField;
    const name = path.map((field) => field.name).join(".");
    if (asDate && !/^(date|timestamp|string)/.test(field.type.kind)) {
      const problem = `takes the date of ${name}, of the type ${typeName(field.type)}`;
      throw badFilter(this.text, at, problem, "Compare the column itself.");
    }
    const column = this.columns.get(field) ?? { ...field, name, path };
    this.columns.set(field, column);
    return (this.current = column);
  }
}

/** A number has the type that its suffix names, or else the first of int, long and decimal that holds it. */
function numberIn(text: string, zone: TimeZone): Constant | undefined {
  const [, digits, suffix] = /^(.*?)(bd|[lsydf])?$/.exec(text.toLowerCase()) as string[];
  const named = suffix === "bd" ? [] : suffix ? [SUFFIXES[suffix as keyof typeof SUFFIXES]] : undefined;
  for (const kind of named ?? (digits.includes("e") ? (["double"] as const) : (["int", "long"] as const))) {
    const value = parseValue(digits, { kind }, zone);
    if (value !== undefined) return { type: { kind }, value };
  }
  const decimal = named?.length ? undefined : parseDecimal(digits);
  if (decimal === undefined) return undefined;
  const scale = Math.max(decimal.scale, 0);
  const value = rescale(decimal.digits, decimal.scale, scale);
  const precision = Math.max(String(value).replace("-", "").length, scale);
  return precision > 38 ? undefined : { type: { kind: "decimal", precision, scale }, value };
}
