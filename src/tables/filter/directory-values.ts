import type { TimeZone } from "../../core/tables/filter/times.js";
import { parseDecimal, parseValue, type ColumnType, type Value } from "./values.js";

// The values in `name=value` directories, as Spark reads them without a catalog.

const NULL_VALUE = "__HIVE_DEFAULT_PARTITION__";
const TIMESTAMP = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d)?$/;
const DATE = /^\d{4}-\d\d-\d\d$/;

/** Each %XX is one character, whatever its code. */
export function unescapedName(name: string): string {
  return name.replace(/%([\da-f]{2})/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
}

export function directoryValue(written: string, type: ColumnType, zone: TimeZone): Value | null {
  return written === NULL_VALUE ? null : (parseValue(unescapedName(written), type, zone) ?? null);
}

function kindOf(written: string, zone: TimeZone): ColumnType["kind"] {
  const fits = (kind: "int" | "long" | "double" | "timestamp" | "date", text = written): boolean =>
    parseValue(text, { kind }, zone) !== undefined;
  if (/^[+-]?\d+$/.test(written) && fits("long")) return fits("int") ? "int" : "long";
  const decimal = parseDecimal(written);
  if (decimal && decimal.scale <= 0 && String(decimal.digits).replace("-", "").length - decimal.scale <= 38)
    return "decimal";
  if (/^[+-]?(NaN|Infinity|[\d.].*)$/.test(written.trim()) && fits("double")) return "double";
  const text = unescapedName(written);
  if (TIMESTAMP.test(text) && fits("timestamp", text)) return "timestamp";
  return DATE.test(written) && fits("date") ? "date" : "string";
}

/** From the narrowest to the widest. A column whose values are not all of one family is a string. */
const FAMILIES = [
  ["int", "long", "decimal"],
  ["int", "double"],
  ["date", "timestamp"],
] as const;

export function inferredType(values: Iterable<string>, zone: TimeZone): ColumnType {
  const kinds = new Set<string>();
  for (const written of values) if (written !== NULL_VALUE) kinds.add(kindOf(written, zone));
  const family = FAMILIES.find((members) => members.filter((kind) => kinds.has(kind)).length === kinds.size);
  const kind = family?.findLast((kind) => kinds.has(kind)) ?? "string";
  return kind === "decimal" ? { kind, precision: 38, scale: 0 } : { kind };
}
