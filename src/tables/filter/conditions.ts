import { SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import type { Comparison } from "./parse.js";
import type { TimeZone } from "../../core/tables/filter/times.js";
import { castValue, compareValues, typeName, type ColumnType, type Value } from "./values.js";

/** A column of a table's schema, or a field within one. */
export interface SchemaField {
  readonly name: string;
  readonly type: ColumnType;
  /** The fields of a struct, whose type is `other`. */
  readonly fields?: readonly SchemaField[];
  /** True if the schema forbids nulls. */
  readonly isRequired?: boolean;
  /** Iceberg's field id. */
  readonly id?: number;
  /** Its name in the log, where that is not `name`. */
  readonly storedName?: string;
}

/** A field that a filter names. Within one filter, each has one such object. */
export interface FilterColumn extends SchemaField {
  /** The whole name, such as `address.city`. */
  readonly name: string;
  /** The top-level column first, and this field last. */
  readonly path: readonly SchemaField[];
}

export type ValueOp = Comparison | "not <=>";
export type PatternOp = "starts with" | "not starts with" | "like" | "not like";

/** A test of one column against constants, which are never null. */
export type Test = {
  readonly column: FilterColumn;
  /**
   * The type that Spark casts the column to first, where it cannot move the cast to the constant. Such a test says
   * nothing about statistics. The constants have this type, and otherwise the column's.
   */
  readonly cast?: ColumnType;
  /** How the user wrote the term that this came from. */
  readonly text: string;
  /** True for an IS NOT NULL that Spark adds by itself. */
  readonly isImplied?: boolean;
} & (
  | { readonly op: ValueOp; readonly value: Value }
  | { readonly op: PatternOp; readonly value: string }
  | { readonly op: "in" | "not in"; readonly values: readonly Value[] }
  | { readonly op: "is null" | "is not null" }
);

/** An AND of no terms is true, and an OR of none is false. */
export interface Junction {
  readonly op: "and" | "or";
  readonly terms: readonly Condition[];
}

/** Every NOT has been moved into the tests, so a test whose result is null counts as false. */
export type Condition = Test | Junction;

export const ALWAYS: Junction = { op: "and", terms: [] };
export const NEVER: Junction = { op: "or", terms: [] };

/** A filter as Spark's optimiser hands it to a scan. */
export interface Filter {
  readonly text: string;
  /** All must hold. A filter that is always true has none, and one that never is has only `NEVER`. */
  readonly terms: readonly Condition[];
  readonly zone: TimeZone;
  /** Those that are compared with a constant which would be another in another zone. */
  readonly zonedColumns: ReadonlySet<FilterColumn>;
}

export function isJunction(condition: Condition): condition is Junction {
  return "terms" in condition;
}

export function testsOf(condition: Condition): Test[] {
  return isJunction(condition) ? condition.terms.flatMap(testsOf) : [condition];
}

/** The condition in the user's words. */
export function conditionText(condition: Condition): string {
  if (!isJunction(condition)) return condition.text;
  if (condition.terms.length === 0) return condition.op === "and" ? "TRUE" : "FALSE";
  const texts = condition.terms.map((term) => {
    const text = conditionText(term);
    return isJunction(term) && text !== testsOf(term)[0]?.text ? `(${text})` : text;
  });
  // The two halves of a BETWEEN have one text.
  return [...new Set(texts)].join(` ${condition.op.toUpperCase()} `);
}

/** Whether a row, or a partition, with these values meets the condition. */
export function holds(
  condition: Condition,
  valueOf: (column: FilterColumn) => Value | null,
  zone: TimeZone,
): boolean {
  if (isJunction(condition)) {
    const holdsFor = (term: Condition): boolean => holds(term, valueOf, zone);
    return condition.op === "and" ? condition.terms.every(holdsFor) : condition.terms.some(holdsFor);
  }
  const { column, cast, op } = condition;
  const stored = valueOf(column);
  if (stored === null) return op === "is null" || op === "not <=>";
  const value = cast ? castValue(stored, column.type, cast, zone) : stored;
  if (value !== undefined) return passes(condition, value);
  const problem = `the filter's term ${condition.text} reads the column ${column.name} as ${typeName(cast as ColumnType)}, and Spark fails on its value '${stored}'.`;
  throw new SplitwrightError("BAD_FILTER", printable(problem), {
    cure: "Compare the column with a string, in quotes.",
  });
}

function passes(test: Test, value: Value): boolean {
  switch (test.op) {
    case "is null":
    case "is not null":
      return test.op === "is not null";
    case "in":
    case "not in":
      return test.values.some((listed) => compareValues(value, listed) === 0) === (test.op === "in");
    case "starts with":
    case "not starts with":
      return (value as string).startsWith(test.value) === (test.op === "starts with");
    case "like":
    case "not like":
      return isLike(value as string, test.value) === (test.op === "like");
    default:
      return orderSatisfies(test.op, compareValues(value, test.value));
  }
}

/** Whether `a op b` holds, given the sign of `compareValues(a, b)`. */
export function orderSatisfies(op: ValueOp, order: number): boolean {
  if (op === "=" || op === "<=>") return order === 0;
  if (op === "<>" || op === "not <=>") return order !== 0;
  return order === 0 ? op.length === 2 : order < 0 === op.startsWith("<");
}

/** Goes back only to the last %, so that no pattern takes long. */
function isLike(text: string, pattern: string): boolean {
  const characters = [...text];
  const steps: string[] = pattern.match(/\\?[^]/gu) ?? [];
  let [step, lastWildcard, resumeAt] = [0, -1, 0];
  for (let at = 0; at < characters.length;) {
    if (steps[step] === "%") [lastWildcard, resumeAt] = [step++, at];
    else if (steps[step] === "_" || steps[step]?.replace(/^\\/, "") === characters[at])
      [step, at] = [step + 1, at + 1];
    else if (lastWildcard < 0) return false;
    else [step, at] = [lastWildcard + 1, ++resumeAt];
  }
  return steps.slice(step).every((rest) => rest === "%");
}

/** The strongest condition that follows from this one and has only the tests that `accepts` takes, if there is one. */
export function weakened(condition: Condition, accepts: (test: Test) => boolean): Condition | undefined {
  if (!isJunction(condition)) return accepts(condition) ? condition : undefined;
  const terms = condition.terms.map((term) => weakened(term, accepts)).filter((term) => term !== undefined);
  const isUsable = condition.op === "and" ? terms.length > 0 : terms.length === condition.terms.length;
  return isUsable ? { op: condition.op, terms } : undefined;
}
