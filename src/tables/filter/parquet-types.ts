import type { SchemaElement, SchemaTree } from "hyparquet";
import type { SchemaField } from "./conditions.js";
import type { ColumnType } from "./values.js";

const PLAIN_TYPES: Readonly<Record<string, Exclude<ColumnType["kind"], "decimal">>> = {
  ...{
    BOOLEAN: "boolean",
    INT32: "int",
    INT64: "long",
    INT96: "timestamp",
    FLOAT: "float",
    DOUBLE: "double",
  },
  ...{ INT_8: "byte", INT_16: "short", INT_32: "int", INT_64: "long", UTF8: "string", STRING: "string" },
  ...{ DATE: "date", TIMESTAMP_MILLIS: "timestamp", TIMESTAMP_MICROS: "timestamp" },
} as const;

/** The type that Spark gives a Parquet column. */
export function typeOfParquet(element: SchemaElement): ColumnType {
  const { logical_type: logical, converted_type: converted, precision = 0, scale = 0 } = element;
  if (logical?.type === "DECIMAL")
    return { kind: "decimal", precision: logical.precision, scale: logical.scale };
  if (converted === "DECIMAL") return { kind: "decimal", precision, scale };
  if (logical?.type === "TIMESTAMP") return { kind: logical.isAdjustedToUTC ? "timestamp" : "timestamp_ntz" };
  return { kind: PLAIN_TYPES[converted ?? logical?.type ?? element.type ?? ""] ?? "other" };
}

export function fieldsOfParquet({ children }: SchemaTree): SchemaField[] {
  return children.map((child) => {
    const { name, converted_type: converted, logical_type: logical } = child.element;
    const isStruct = child.children.length > 0 && !converted && !logical;
    return {
      name,
      type: typeOfParquet(child.element),
      fields: isStruct ? fieldsOfParquet(child) : undefined,
    };
  });
}
