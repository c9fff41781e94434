import {
  floorDivide,
  instantAt,
  MICROS_PER_DAY,
  parseDate,
  parseTimestamp,
  wallClockAt,
  type TimeZone,
} from "../../core/tables/filter/times.js";

export type IntegerKind = "byte" | "short" | "int" | "long";

/** The type of a column, by Spark's name. One of the kind `other` can only be tested for null. */
export type ColumnType =
  | { readonly kind: IntegerKind | "boolean" | "float" | "double" | "string" }
  | { readonly kind: "date" | "timestamp" | "timestamp_ntz" | "other" }
  | { readonly kind: "decimal"; readonly precision: number; readonly scale: number };

/**
 * An integer is a bigint, and so are a timestamp's microseconds since 1970 and a decimal's digits at its type's scale.
 * A float, a double and a date's days since 1970 are numbers. `compareValues` takes a number for a bigint too.
 */
export type Value = boolean | number | bigint | string;

export const INTEGER_BITS: Readonly<Record<IntegerKind, number>> = { byte: 8, short: 16, int: 32, long: 64 };

export function isInteger(type: ColumnType): type is { readonly kind: IntegerKind } {
  return type.kind in INTEGER_BITS;
}

export function scaleOf(type: ColumnType): number {
  return type.kind === "decimal" ? type.scale : 0;
}

export function typeName(type: ColumnType): string {
  return type.kind === "decimal" ? `decimal(${type.precision},${type.scale})` : type.kind;
}

/** Spark's order for two values of one type: strings by their UTF-8 bytes, and NaN above all numbers. */
export function compareValues(a: Value, b: Value): number {
  if (typeof a === "string") return compareText(a, b as string);
  if (a < b) return -1;
  return a > b ? 1 : Number(a !== a) - Number(b !== b);
}

function compareText(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  let at = 0;
  while (at < shared && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return at === shared ? a.length - b.length : (a.codePointAt(at) as number) - (b.codePointAt(at) as number);
}

/** A number's digits, and how many of them follow the point. */
export function parseDecimal(text: string): { digits: bigint; scale: number } | undefined {
  const match = /^([+-]?)(?=\.?\d)(\d{0,400})(?:\.(\d{0,400}))?(?:e([+-]?\d{1,3}))?$/i.exec(text);
  if (match === null) return undefined;
  const [, sign, whole, fraction = "", exponent = "0"] = match;
  return { digits: BigInt(`${sign}${whole}${fraction}`), scale: fraction.length - Number(exponent) };
}

/** Rounds halves away from zero. */
export function rescale(digits: bigint, from: number, to: number): bigint {
  if (to >= from) return digits * 10n ** BigInt(to - from);
  const unit = 10n ** BigInt(from - to);
  return (digits + (digits < 0n ? -unit : unit) / 2n) / unit;
}

function parseDouble(text: string): number | undefined {
  if (/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?[df]?$/i.test(text)) return parseFloat(text);
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  return /^nan$/i.test(text) ? NaN : undefined;
}

/** As Spark casts a string. Undefined if the text is no value of the type. */
export function parseValue(text: string, type: ColumnType, zone: TimeZone): Value | undefined {
  if (type.kind === "string" || type.kind === "other") return text;
  const trimmed = text.trim();
  switch (type.kind) {
    case "boolean":
      return /^(t|true|y|yes|1)$/i.test(trimmed) || (/^(f|false|n|no|0)$/i.test(trimmed) ? false : undefined);
    case "date":
      return parseDate(text);
    case "timestamp":
      return parseTimestamp(text, zone);
    case "timestamp_ntz":
      return parseTimestamp(text, undefined);
    case "double":
      return parseDouble(trimmed);
    case "float": {
      const double = parseDouble(trimmed);
      return double && Math.fround(double) !== double ? Math.fround(double) : double;
    }
    case "decimal": {
      const number = parseDecimal(trimmed);
      return number && rescale(number.digits, number.scale, type.scale);
    }
    default: {
      if (!/^[+-]?\d{1,400}$/.test(trimmed)) return undefined;
      const integer = BigInt(trimmed);
      return BigInt.asIntN(INTEGER_BITS[type.kind], integer) === integer ? integer : undefined;
    }
  }
}

/** The casts that a comparison calls for: from a string, to a wider number, and among dates and timestamps. */
export function castValue(value: Value, from: ColumnType, to: ColumnType, zone: TimeZone): Value | undefined {
  if (from.kind === "string") return parseValue(value as string, to, zone);
  if (to.kind === "decimal") return rescale(BigInt(value), scaleOf(from), to.scale);
  if (from.kind === to.kind || isInteger(to)) return value;
  if (to.kind === "double")
    return from.kind === "decimal" ? Number(`${value}e${-from.scale}`) : Number(value);
  const micros = from.kind === "date" ? BigInt(value) * MICROS_PER_DAY : BigInt(value);
  const wallClock = from.kind === "timestamp" ? wallClockAt(micros, zone) : micros;
  if (to.kind === "date") return Number(floorDivide(wallClock, MICROS_PER_DAY));
  return to.kind === "timestamp" ? instantAt(wallClock, zone) : wallClock;
}
