import {
  ALWAYS,
  NEVER,
  orderSatisfies,
  type FilterColumn,
  type Condition,
  type ValueOp,
} from "./conditions.js";
import { isNotNull, joined } from "./simplify.js";
import { floorDivide, type TimeZone } from "../../core/tables/filter/times.js";
import {
  castValue,
  compareValues,
  INTEGER_BITS,
  isInteger,
  rescale,
  scaleOf,
  type ColumnType,
  type Value,
} from "./values.js";

// Spark compares two types by casting both to a third, as its ANSI mode chooses. It then moves the column's cast over to
// the constant where it can, and only such a comparison can use statistics.

const TIMES = ["date", "timestamp_ntz", "timestamp"];
const INTEGER_DIGITS = { byte: 3, short: 5, int: 10, long: 20 };
const MAX_PRECISION = 38;

function isExact(type: ColumnType): boolean {
  return isInteger(type) || type.kind === "decimal";
}

function isNumber(type: ColumnType): boolean {
  return isExact(type) || type.kind === "float" || type.kind === "double";
}

function wholeDigits(type: ColumnType): number {
  return type.kind === "decimal"
    ? type.precision - type.scale
    : isInteger(type)
      ? INTEGER_DIGITS[type.kind]
      : 0;
}

/** The type in which Spark compares these two, if it can. */
export function commonType(a: ColumnType, b: ColumnType): ColumnType | undefined {
  if (a.kind === "other" || b.kind === "other") return undefined;
  if (a.kind === b.kind && a.kind !== "decimal") return a;
  if (a.kind === "string" || b.kind === "string") {
    const other = a.kind === "string" ? b : a;
    return isInteger(other) ? { kind: "long" } : isNumber(other) ? { kind: "double" } : other;
  }
  if (isInteger(a) && isInteger(b)) return INTEGER_BITS[a.kind] > INTEGER_BITS[b.kind] ? a : b;
  if (isExact(a) && isExact(b)) {
    const whole = Math.max(wholeDigits(a), wholeDigits(b));
    const scale = Math.min(Math.max(scaleOf(a), scaleOf(b)), MAX_PRECISION - whole);
    return { kind: "decimal", precision: whole + scale, scale };
  }
  if (isNumber(a) && isNumber(b)) return { kind: "double" };
  if (!TIMES.includes(a.kind) || !TIMES.includes(b.kind)) return undefined;
  return TIMES.indexOf(a.kind) > TIMES.indexOf(b.kind) ? a : b;
}

/** A column, as one term of a filter reads it. */
export interface Reading {
  readonly column: FilterColumn;
  /** The type in which it is compared. */
  readonly type: ColumnType;
  readonly text: string;
  readonly zone: TimeZone;
}

function needsCast({ column, type }: Reading): boolean {
  const own = column.type;
  return own.kind !== type.kind || scaleOf(own) !== scaleOf(type) || wholeDigits(own) !== wholeDigits(type);
}

/** The constant in the column's own type, and whether that is less (-1) or more (1). Undefined if the cast must stay. */
function inOwnType({ column, type, zone }: Reading, value: Value): { own: Value; error: number } | undefined {
  const ownType = column.type;
  let own: Value | undefined;
  if (ownType.kind === "float") own = Math.fround(value as number);
  else if (TIMES.includes(ownType.kind)) own = castValue(value, type, ownType, zone);
  else if (isInteger(ownType) && (isExact(type) || ownType.kind !== "long")) {
    const limit = 1n << BigInt(INTEGER_BITS[ownType.kind] - 1);
    if (typeof value === "bigint") own = floorDivide(value, 10n ** BigInt(scaleOf(type)));
    else
      own = Number.isFinite(value)
        ? BigInt(Math.floor(value as number))
        : (value as number) < 0
          ? -limit
          : limit;
    own = own >= limit ? limit - 1n : own < -limit ? -limit : own;
  } else if (ownType.kind === "decimal" && type.kind === "decimal" && type.scale >= ownType.scale) {
    own = rescale(value as bigint, type.scale, ownType.scale);
    if ((own < 0n ? -own : own) >= 10n ** BigInt(ownType.precision)) return undefined;
  }
  if (own === undefined) return undefined;
  return { own, error: Math.sign(compareValues(castValue(own, ownType, type, zone) as Value, value)) };
}

/** `column op value`, where the value has the type of the reading. */
export function compared(reading: Reading, op: ValueOp, value: Value): Condition {
  const { column, type, text } = reading;
  // Spark reads `flag = FALSE` as `NOT flag`, which is `flag <> TRUE` to a scan.
  if (value === false && column.type.kind === "boolean" && (op === "=" || op === "<>"))
    return { op: op === "=" ? "<>" : "=", column, value: true, text };
  if (!needsCast(reading)) return { op, column, value, text };
  if (type.kind === "date" && column.type.kind !== "string" && !op.endsWith("<=>"))
    return withinDays(reading, op, value as number);
  const moved = type.kind === "date" ? undefined : inOwnType(reading, value);
  if (moved === undefined || (column.type.kind === "timestamp_ntz" && moved.error !== 0))
    return { op, column, cast: type, value, text };

  const { own, error } = moved;
  const everyValue = (isMet: boolean): Condition => (isMet ? isNotNull(column, text) : NEVER);
  if (op.endsWith("<=>") && error !== 0) return op === "<=>" ? NEVER : ALWAYS;
  if (op === "=" || op === "<>" || op.endsWith("<=>"))
    return error === 0 ? { op, column, value: own, text } : everyValue(op === "<>");
  const edge = edgeOf(column.type, own);
  if (edge !== 0 && error !== edge) {
    // The constant is the last value of the column's type, or lies beyond it.
    const [atEdge, within] = [orderSatisfies(op, error), orderSatisfies(op, -edge)];
    return atEdge === within ? everyValue(within) : { op: atEdge ? "=" : "<>", column, value: own, text };
  }
  const isBelow = op.startsWith("<");
  const rounded = error < 0 ? (isBelow ? "<=" : ">") : isBelow ? "<" : ">=";
  return { op: error === 0 ? op : rounded, column, value: own, text };
}

/** 1 for the greatest value of an integer type, -1 for the least, and otherwise 0. */
function edgeOf(type: ColumnType, value: Value): number {
  if (!isInteger(type)) return 0;
  const limit = 1n << BigInt(INTEGER_BITS[type.kind] - 1);
  return value === limit - 1n ? 1 : value === -limit ? -1 : 0;
}

/** A comparison of a timestamp's date is a range of timestamps. */
function withinDays({ column, type, text, zone }: Reading, op: ValueOp, day: number): Condition {
  const bound = (op: "<" | ">=", day: number): Condition => {
    return { op, column, value: castValue(day, type, column.type, zone) as Value, text };
  };
  if (op === "=") return joined("and", [bound(">=", day), bound("<", day + 1)]);
  if (op === "<>") return joined("or", [bound("<", day), bound(">=", day + 1)]);
  return bound(op.startsWith("<") ? "<" : ">=", op === "<=" || op === ">" ? day + 1 : day);
}

/** `column IN (values)`, or NOT IN. A null in the list keeps Spark from making an equality of one value. */
export function listed(
  reading: Reading,
  op: "in" | "not in",
  given: readonly Value[],
  hasNull: boolean,
): Condition {
  const { column, type, text } = reading;
  if (hasNull && op === "not in") return NEVER;
  let values = [...new Set(given)];
  const asEquality = op === "in" ? "=" : "<>";
  if (values.length === 1 && !hasNull) return compared(reading, asEquality, values[0]);
  if (values.length > 0 && needsCast(reading)) {
    const moved = values.map((value) => inOwnType(reading, value));
    const staysCast = !isNumber(type) || inOwnType(reading, type.kind === "double" ? 0 : 0n) === undefined;
    if (staysCast) return { op, column, cast: type, values, text };
    values = moved.flatMap((value) => (value?.error === 0 ? value.own : []));
    if (values.length === 1 && !hasNull) return { op: asEquality, column, value: values[0], text };
  }
  if (values.length === 0) return op === "in" ? NEVER : isNotNull(column, text);
  return { op, column, values, text };
}
