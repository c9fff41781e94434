import type { Schema, Type } from "avsc";

/** A file's schema as avsc reads it. The names in it are escaped, and `writtenName` gives them back. */
export async function avroType(schema: unknown): Promise<Type> {
  const { default: avsc } = await import("avsc");
  return avsc.Type.forSchema(acceptable(schema) as Schema, { wrapUnions: true });
}

/** Java reads names that avsc refuses, such as "größe". avsc is shown each other character as _ and its code. */
const escaped = (name: string): string =>
  name.replace(/[^a-z]/gi, (unit) => `_${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
export const writtenName = (name: string): string =>
  name.replace(/_(....)/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)));

/** A schema with its names escaped, and without the defaults and aliases, which Java does not check either. */
function acceptable(schema: unknown): unknown {
  if (typeof schema === "string") return schema.split(".").map(escaped).join(".");
  if (Array.isArray(schema)) return schema.map(acceptable);
  if (typeof schema !== "object" || schema === null) return schema;
  const { type, name, namespace, items, values, size, symbols, fields } = schema as {
    [key: string]: unknown;
    symbols?: string[];
    fields?: { name: string; type: unknown }[];
  };
  const isNamed = symbols !== undefined || fields !== undefined || type === "fixed";
  if (!isNamed && items === undefined && values === undefined) return acceptable(type);
  return {
    type,
    size,
    ...(isNamed && { name: acceptable(name), namespace: acceptable(namespace) ?? undefined }),
    items: acceptable(items),
    values: acceptable(values),
    symbols: symbols?.map(escaped),
    fields: fields?.map((field) => ({ name: escaped(field.name), type: acceptable(field.type) })),
  };
}
