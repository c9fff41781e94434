// Iceberg's types, and the bytes that stand for their values.
import type { SchemaField } from "../filter/conditions.js";
import { floorDivide } from "../../core/tables/filter/times.js";
import type { ColumnType, Value } from "../filter/values.js";

export interface StructJson {
  readonly "schema-id"?: number;
  readonly fields: readonly FieldJson[];
}

interface FieldJson {
  readonly id: number;
  readonly name: string;
  readonly required?: boolean;
  readonly type: string | Partial<StructJson>;
}

/** A column, or a field within one, as a filter sees it. */
export interface IcebergField extends SchemaField {
  readonly id: number;
  /** As Iceberg spells a primitive type, such as `timestamptz` or `decimal(9,2)`; else empty. */
  readonly stored: string;
  readonly fields?: readonly IcebergField[];
}

const SAME_NAMES = ["boolean", "int", "long", "float", "double", "date", "string"];

function sparkType(stored: string): ColumnType {
  const [, precision, scale] = /^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(stored) ?? [];
  if (precision) return { kind: "decimal", precision: Number(precision), scale: Number(scale) };
  if (stored === "timestamp") return { kind: "timestamp_ntz" };
  if (stored === "timestamptz") return { kind: "timestamp" };
  if (stored === "uuid") return { kind: "string" };
  return { kind: SAME_NAMES.includes(stored) ? stored : "other" } as ColumnType;
}

export function fieldsOf({ fields }: StructJson): IcebergField[] {
  return fields.map(({ id, name, required, type }) => {
    if (typeof name !== "string" || !Number.isInteger(id))
      throw new RangeError("a column lacks its name or id");
    const stored = typeof type === "string" ? type : "";
    const inner = typeof type !== "string" && type.fields ? fieldsOf(type as StructJson) : undefined;
    return { id, name, isRequired: required, stored, type: sparkType(stored), fields: inner };
  });
}

/** Every field by its id, under its whole name. A later field replaces an earlier one. */
export function indexFields(
  fields: readonly IcebergField[],
  into = new Map<number, IcebergField>(),
  prefix = "",
): Map<number, IcebergField> {
  for (const field of fields) {
    into.set(field.id, { ...field, name: prefix + field.name });
    indexFields(field.fields ?? [], into, `${prefix}${field.name}.`);
  }
  return into;
}

/** Reads a bound. An integer is a number where that is exact, and other bytes are a string that sorts as they do. */
export type ValueReader = (bytes: Buffer, start: number, end: number) => Value;

/** By their length, since a column that has been widened keeps its old bounds. */
const readInteger: ValueReader = (bytes, start, end) => {
  if (end - start === 4) return bytes.readInt32LE(start);
  if (end - start !== 8) throw new RangeError(`the bound of a number has ${end - start} bytes`);
  const value = bytes.readInt32LE(start + 4) * 2 ** 32 + bytes.readUInt32LE(start);
  return Number.isSafeInteger(value) ? value : bytes.readBigInt64LE(start);
};

const readReal: ValueReader = (bytes, start, end) =>
  end - start === 4 ? bytes.readFloatLE(start) : bytes.readDoubleLE(start);

const readDecimal: ValueReader = (bytes, start, end) => {
  if (end - start > 64) throw new RangeError(`a decimal has ${end - start} bytes`);
  if (end - start <= 6) return bytes.readIntBE(start, end - start);
  const value = BigInt.asIntN(8 * (end - start), BigInt(`0x${bytes.toString("hex", start, end)}`));
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
};

export function hasNaN(stored: string | undefined): boolean {
  return stored === "float" || stored === "double";
}

export function valueReader(stored: string): ValueReader {
  if (/^(int|long|date|time.*)$/.test(stored)) return readInteger;
  if (hasNaN(stored)) return readReal;
  if (stored.startsWith("decimal")) return readDecimal;
  if (stored === "boolean") return (bytes, start) => bytes[start] !== 0;
  if (stored === "uuid") return (bytes, start, end) => uuidKey(bytes.toString("hex", start, end));
  return (bytes, start, end) => bytes.toString("latin1", start, end);
}

/** Java compares a UUID as two signed numbers. */
function uuidKey(hex: string): bigint {
  const half = (at: number): bigint => BigInt(`0x${hex.slice(at, at + 16).padEnd(16, "0")}`) ^ (1n << 63n);
  return (half(0) << 64n) | half(16);
}

export function uuidBytes(key: bigint): Buffer {
  return Buffer.from((key ^ (1n << 127n) ^ (1n << 63n)).toString(16).padStart(32, "0"), "hex");
}

/** A filter's constant in the form that `valueReader` gives. Undefined if Iceberg cannot convert it. */
export function storedValue(value: Value, stored: string): Value | undefined {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (typeof value !== "string") return value;
  if (stored !== "uuid") return Buffer.from(value).toString("latin1");
  return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(value)
    ? uuidKey(value.replaceAll("-", ""))
    : undefined;
}

/** As Spark casts it to a string, with times in UTC. */
export function valueText(value: Value, stored: string): string {
  const type = sparkType(stored);
  if (stored === "uuid")
    return uuidBytes(value as bigint)
      .toString("hex")
      .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  if (typeof value === "string") return Buffer.from(value, "latin1").toString();
  if (type.kind === "date") return new Date((value as number) * 86_400_000).toISOString().split("T")[0];
  if (type.kind === "timestamp" || type.kind === "timestamp_ntz") {
    const seconds = floorDivide(BigInt(value), 1_000_000n);
    const fraction = String(BigInt(value) - seconds * 1_000_000n).padStart(6, "0");
    const clock = new Date(Number(seconds) * 1000).toISOString().slice(0, -5).replace("T", " ");
    return `${clock}.${fraction}${type.kind === "timestamp" ? "Z" : ""}`;
  }
  if (type.kind !== "decimal" || type.scale === 0) return String(value);
  const digits = String(value)
    .replace("-", "")
    .padStart(type.scale + 1, "0");
  return `${(value as number) < 0 ? "-" : ""}${digits.slice(0, -type.scale)}.${digits.slice(-type.scale)}`;
}

/** Java's order, in which -0 comes before 0, and NaN last. */
export function compareStored(a: Value, b: Value): number {
  if (a < b) return -1;
  if (a > b) return 1;
  if (a === 0 && b === 0) return Number(Object.is(b, -0)) - Number(Object.is(a, -0));
  return Number(a !== a) - Number(b !== b);
}
