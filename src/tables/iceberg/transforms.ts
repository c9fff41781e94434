// A partition's fields are transforms of columns. This carries a test of a column over to them.
import { floorDivide, MICROS_PER_DAY } from "../../core/tables/filter/times.js";
import type { Value } from "../filter/values.js";
import type { PartitionField } from "./metadata.js";
import { TRUE, type FieldPredicate, type FieldTest } from "./predicates.js";
import { storedValue, uuidBytes, valueText, type IcebergField } from "./schema.js";

export interface Transform {
  /** Such as `identity`, `bucket` or `day`. */
  readonly name: string;
  /** The number of buckets, or the width. */
  readonly parameter: number;
  /** Absent if no schema has the column. */
  readonly source?: IcebergField;
  /** The type of the result, as Iceberg spells it. */
  readonly stored: string;
}

const TIME_UNITS = ["year", "month", "day", "hour"];
const MS_PER_DAY = 86_400_000;

export function transformOf(field: PartitionField, fields: ReadonlyMap<number, IcebergField>): Transform {
  const [, name = "unknown", parameter] =
    /^([a-z]+)(?:\[([1-9]\d*)\])?$/.exec(field.transform.toLowerCase()) ?? [];
  const source = fields.get(field["source-id"] ?? field["source-ids"]?.[0]);
  const stored = name === "bucket" || TIME_UNITS.includes(name) ? "int" : (source?.stored ?? "");
  return { name, parameter: Number(parameter), source, stored };
}

/** As Spark's SQL writes it: `bucket(16, id)`. */
export function transformText({ name, parameter, source }: Transform): string {
  const column = source?.name ?? "?";
  return name === "identity" ? column : `${name}(${parameter ? `${parameter}, ` : ""}${column})`;
}

/** A partition's values by their fields' texts, each as text that Spark casts to the field's type. */
export function partitionValues(
  partition: readonly (Value | null)[],
  transforms: readonly Transform[],
): Record<string, string | null> {
  const text = (value: Value | null, { stored }: Transform): string | null =>
    value === null ? null : valueText(value, stored);
  return Object.fromEntries(
    transforms.flatMap((transform, field) =>
      transform.name === "void" ? [] : [[transformText(transform), text(partition[field], transform)]],
    ),
  );
}

/** What must hold of a partition, for the predicate to hold of any row in it. */
export function projected(predicate: FieldPredicate, transforms: readonly Transform[]): FieldPredicate {
  if ("terms" in predicate) {
    const terms = predicate.terms.map((term) => projected(term, transforms));
    return predicate.op === "or" ? (terms.includes(TRUE) ? TRUE : { op: "or", terms }) : allOf(terms);
  }
  return allOf(
    transforms.map((transform, field) => {
      const test = transform.source?.id === predicate.field ? carriedOver(predicate, transform) : undefined;
      return test ? { op: test.op, field, values: test.values } : TRUE;
    }),
  );
}

export function allOf(predicates: readonly FieldPredicate[]): FieldPredicate {
  const terms = predicates.filter((term) => term !== TRUE);
  return terms.length > 1 ? { op: "and", terms } : (terms[0] ?? TRUE);
}

function carriedOver(
  test: FieldTest,
  { name, parameter, source }: Transform,
): Omit<FieldTest, "field"> | undefined {
  const { op, values } = test;
  const { stored } = source as IcebergField;
  const isTime = TIME_UNITS.includes(name);
  if (name === "identity") return test;
  if (!isTime && !(parameter && (name === "bucket" || name === "truncate"))) return undefined;
  if (values.length === 0) return test;
  const each = (apply: (value: Value) => Value): Value[] => [...new Set(values.map((value) => apply(value)))];
  if (name === "bucket")
    return op === "in"
      ? { op, values: each((value) => (hashOf(value, stored) & 0x7fffffff) % parameter) }
      : undefined;
  if (stored === "string") return truncatedText(test, parameter);

  const apply = (value: Value, step = 0n): Value => {
    const [whole, width] = [BigInt(value) + step, BigInt(parameter || 1)];
    return isTime
      ? unitsSince1970(whole, name, stored)
      : (storedValue(floorDivide(whole, width) * width, stored) as Value);
  };
  // Old writers rounded times before 1970 toward it, so Iceberg also reads the partition after.
  const next = (unit: Value): Value =>
    isTime && (unit as number) < 0 && !(stored === "date" && name === "day") ? (unit as number) + 1 : unit;
  if (op === "in") return { op, values: [...new Set(each(apply).flatMap((unit) => [unit, next(unit)]))] };
  if (op === "<" || op === "<=") return { op: "<=", values: [next(apply(values[0], op === "<" ? -1n : 0n))] };
  if (op === ">" || op === ">=") return { op: ">=", values: [apply(values[0], op === ">" ? 1n : 0n)] };
  return undefined;
}

function unitsSince1970(value: bigint, unit: string, stored: string): number {
  if (unit === "hour") return Number(floorDivide(value, MICROS_PER_DAY / 24n));
  const day = Number(stored === "date" ? value : floorDivide(value, MICROS_PER_DAY));
  if (unit === "day") return day;
  const date = new Date(day * MS_PER_DAY);
  const years = date.getUTCFullYear() - 1970;
  return unit === "year" ? years : 12 * years + date.getUTCMonth();
}

function truncatedText({ op, values }: FieldTest, width: number): Omit<FieldTest, "field"> | undefined {
  const texts = values.map((value) => Buffer.from(value as string, "latin1").toString());
  const cut = [
    ...new Set(texts.map((text) => storedValue([...text].slice(0, width).join(""), "string") as Value)),
  ];
  if (op.endsWith("starts with")) {
    if (texts[0].length < width) return { op, values };
    if (texts[0].length === width) return { op: op === "starts with" ? "in" : "not in", values };
  }
  if (op.startsWith("not")) return undefined;
  return { op: op === "<" ? "<=" : op === ">" ? ">=" : op, values: cut };
}

function hashOf(value: Value, stored: string): number {
  if (typeof value === "string") return murmur3(Buffer.from(value, "latin1"));
  const whole = BigInt(value);
  if (stored === "uuid") return murmur3(uuidBytes(whole));
  const isDecimal = stored.startsWith("decimal");
  let length = isDecimal ? 1 : 8;
  while (BigInt.asIntN(8 * length, whole) !== whole) length++;
  const bytes = Buffer.from(
    BigInt.asUintN(8 * length, whole)
      .toString(16)
      .padStart(2 * length, "0"),
    "hex",
  );
  return murmur3(isDecimal ? bytes : bytes.reverse());
}

/** The 32-bit variant for x86, with the seed 0. */
function murmur3(bytes: Buffer): number {
  const rotated = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits));
  let hash = 0;
  for (let at = 0; at < bytes.length; at += 4) {
    const width = Math.min(4, bytes.length - at);
    hash ^= Math.imul(rotated(Math.imul(bytes.readUIntLE(at, width), 0xcc9e2d51), 15), 0x1b873593);
    if (width === 4) hash = Math.imul(rotated(hash, 13), 5) + 0xe6546b64;
  }
  hash ^= bytes.length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}
