// A filter as Iceberg holds it, and its three ways to test one: on a partition, on a manifest's summary of its
// partitions, and on a file's statistics.
import { isJunction, type Condition } from "../filter/conditions.js";
import type { Value } from "../filter/values.js";
import { compareStored, storedValue, type IcebergField } from "./schema.js";

export type Op =
  | "<"
  | "<="
  | ">"
  | ">="
  | "in"
  | "not in"
  | "starts with"
  | "not starts with"
  | "is null"
  | "is not null"
  | "is nan"
  | "is not nan";

/** An equality is `in` with one value. */
export interface FieldTest {
  readonly op: Op;
  /** A column's id or, once the test has been carried over to a partition, the place of one of its fields. */
  readonly field: number;
  readonly values: readonly Value[];
}

export type FieldPredicate =
  FieldTest | { readonly op: "and" | "or"; readonly terms: readonly FieldPredicate[] };

export const TRUE: FieldPredicate = { op: "and", terms: [] };

/** With more values than this, Iceberg does not hold an IN against bounds. */
export const MOST_LISTED = 200;

/** Undefined if Spark cannot hand the condition to Iceberg. A part that it cannot hand over spoils the whole. */
export function pushedDown(
  condition: Condition,
  fields: ReadonlyMap<number, IcebergField>,
): FieldPredicate | undefined {
  if (isJunction(condition)) {
    const terms = condition.terms.map((term) => pushedDown(term, fields));
    return terms.every((term) => term !== undefined) ? { op: condition.op, terms } : undefined;
  }
  const { op, column, cast } = condition;
  const { id: field, stored } = fields.get(column.id as number) as IcebergField;
  const given = "values" in condition ? condition.values : "value" in condition ? [condition.value] : [];
  const values = [...new Set(given)].map((value) => storedValue(value, stored));
  if (cast || op === "like" || op === "not like" || !values.every((value) => value !== undefined))
    return undefined;
  if (op.endsWith("starts with") && stored !== "string") return undefined;
  const isEqual = op === "=" || op === "<=>";
  const isUnequal = op === "<>" || op === "not <=>";
  if (values.some(Number.isNaN))
    return isEqual || isUnequal ? { op: isEqual ? "is nan" : "is not nan", field, values: [] } : undefined;
  // A set would make one value of 0 and -0.
  if (isEqual || isUnequal) {
    return { op: isEqual ? "in" : "not in", field, values: [storedValue(given[0], stored) as Value] };
  }
  if (op !== "not in" || column.path.every(({ isRequired }) => isRequired)) return { op, field, values };
  return {
    op: "and",
    terms: [
      { op: "is not null", field, values: [] },
      { op, field, values },
    ],
  };
}

export function testsIn(predicate: FieldPredicate): FieldTest[] {
  return "terms" in predicate ? predicate.terms.flatMap(testsIn) : [predicate];
}

/** Whether the predicate may hold, given which of its tests may. */
export function mayHold<Subject>(
  predicate: FieldPredicate,
  mayPass: (test: FieldTest, subject: Subject) => boolean,
  subject: Subject,
): boolean {
  if (!("terms" in predicate)) return mayPass(predicate, subject);
  const isAnd = predicate.op === "and";
  for (const term of predicate.terms) if (mayHold(term, mayPass, subject) !== isAnd) return !isAnd;
  return isAnd;
}

function isOrdered(op: Op, order: number): boolean {
  return order === 0 ? op.length === 2 : order < 0 === (op[0] === "<");
}

function isListed(value: Value, values: readonly Value[]): boolean {
  for (const listed of values) if (compareStored(value, listed) === 0) return true;
  return false;
}

/** For Iceberg, a null is less than every value, and unequal to it. */
export function partitionPasses(
  { op, field, values }: FieldTest,
  partition: readonly (Value | null)[],
): boolean {
  const value = partition[field];
  if (value === null) return op === "is null" || op === "is not nan" || op[0] === "<" || op.startsWith("not");
  switch (op) {
    case "is null":
    case "is not null":
      return op === "is not null";
    case "is nan":
    case "is not nan":
      return Number.isNaN(value) === (op === "is nan");
    case "in":
    case "not in":
      return isListed(value, values) === (op === "in");
    case "starts with":
    case "not starts with":
      return (value as string).startsWith(values[0] as string) === (op === "starts with");
    default:
      return isOrdered(op, compareStored(value, values[0]));
  }
}

/** What is known of the values of some fields: in one file, or among the partitions of one manifest. */
export interface ValueRanges {
  mayHaveNull(field: number): boolean;
  hasOnlyNulls(field: number): boolean;
  /** False for a type that has no NaN. */
  mayHaveNaN(field: number): boolean;
  hasOnlyNaNs(field: number): boolean;
  /** Whether there is nothing that a comparison could match. */
  hasNoValues(field: number): boolean;
  lower(field: number): Value | undefined;
  upper(field: number): Value | undefined;
}

export function rangeMayPass({ op, field, values }: FieldTest, ranges: ValueRanges): boolean {
  if (op === "is null") return ranges.mayHaveNull(field);
  if (op === "is not null") return !ranges.hasOnlyNulls(field);
  if (op === "is nan") return ranges.mayHaveNaN(field) && !ranges.hasOnlyNulls(field);
  if (op === "is not nan") return !ranges.hasOnlyNaNs(field);
  if (op === "not in" || op === "not starts with") {
    const [lower, upper] = [ranges.lower(field), ranges.upper(field)];
    if (lower === undefined || upper === undefined || ranges.mayHaveNull(field)) return true;
    if (op === "not in")
      return ranges.mayHaveNaN(field) || compareStored(lower, upper) !== 0 || !isListed(lower, values);
    return !(
      (lower as string).startsWith(values[0] as string) && (upper as string).startsWith(values[0] as string)
    );
  }
  if (ranges.hasNoValues(field)) return false;
  if (op === ">" || op === ">=") {
    const upper = ranges.upper(field);
    return upper === undefined || isOrdered(op, compareStored(upper, values[0]));
  }
  const bound = ranges.lower(field);
  const lower = Number.isNaN(bound) ? undefined : bound;
  if (op === "<" || op === "<=") return lower === undefined || isOrdered(op, compareStored(lower, values[0]));
  // Only a lone value is held against an upper bound that has no lower one beside it.
  if (values.length > MOST_LISTED || (lower === undefined && (op !== "in" || values.length > 1))) return true;
  const upper = ranges.upper(field);
  if (op === "starts with") {
    const prefix = values[0] as string;
    return (
      (lower as string).slice(0, prefix.length) <= prefix &&
      (upper === undefined || (upper as string) >= prefix)
    );
  }
  for (const value of values) {
    const isAbove = lower === undefined || compareStored(lower, value) <= 0;
    if (isAbove && (upper === undefined || compareStored(upper, value) >= 0)) return true;
  }
  return false;
}
