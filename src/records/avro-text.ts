// An Avro container file as Avro's own JSON encoder prints it, one record a line. avsc reads the schema. The values
// are turned straight into text, so a 64-bit number keeps its digits, and no count in the file is believed.

import type { Type, types } from "avsc";
import { damaged } from "../compression/transcoding.js";
import { messageOf, SplitwrightError } from "../core/support/errors.js";
import { javaDouble, javaFloat } from "../core/support/java-text.js";
import { AvroCursor, openAvro } from "./avro-container.js";
import { avroType, writtenName } from "./avro-schema.js";
import type { InputFile } from "./split-data.js";

const OUTPUT_CHARACTERS = 1 << 16;

/** Nulls and field names take no bytes, so a small block could hold a record of any length. */
const longestRecord = (blockBytes: number): number => 2 ** 23 + 256 * blockBytes;

function quoted(text: string): string {
  const hex = (unit: string): string => unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  // eslint-disable-next-line no-control-regex -- JSON must escape them
  const special = /["\\\x00-\x1f\ud800-\udfff]/g;
  return `"${text.replace(special, (unit) => ('"\\\b\t\n\f\r'.includes(unit) ? JSON.stringify(unit).slice(1, -1) : `\\u${hex(unit)}`))}"`;
}

function real(value: number, print: (value: number) => string): string {
  return Number.isFinite(value) ? print(value) : `"${value}"`;
}

const PRIMITIVES: Record<string, (cursor: AvroCursor) => string> = {
  null: () => "null",
  boolean: (cursor) => String(cursor.take(1)[0] === 1),
  int: (cursor) => String(cursor.long()),
  long: (cursor) => String(cursor.long()),
  float: (cursor) => real(cursor.take(4).readFloatLE(), javaFloat),
  double: (cursor) => real(cursor.take(8).readDoubleLE(), javaDouble),
  bytes: (cursor) => quoted(cursor.sized().toString("latin1")),
  string: (cursor) => quoted(cursor.sized().toString()),
};

function choose<Choice>(cursor: AvroCursor, choices: readonly Choice[]): Choice {
  const choice = choices[cursor.count()];
  if (choice === undefined) throw new RangeError("a union or enum has no such member");
  return choice;
}

export class RecordPrinter {
  private text = "";
  private readonly quotedNames = new Map<string, string>();

  constructor(private readonly cursor: AvroCursor) {}

  line(type: Type): string {
    this.text = "";
    this.value(type);
    return `${this.text}\n`;
  }

  private value(type: Type): void {
    const { cursor } = this;
    switch (type.typeName) {
      case "record":
      case "error":
        this.add("{");
        (type as types.RecordType).fields.forEach((field, index) => {
          this.add(`${index > 0 ? "," : ""}${this.name(field.name)}:`);
          this.value(field.type);
        });
        return this.add("}");
      case "array":
        this.add("[");
        cursor.eachItem((index) => {
          if (index > 0) this.add(",");
          this.value((type as types.ArrayType).itemsType);
        });
        return this.add("]");
      case "map":
        this.add("{");
        cursor.eachItem((index) => {
          this.add(`${index > 0 ? "," : ""}${PRIMITIVES.string(cursor)}:`);
          this.value((type as types.MapType).valuesType);
        });
        return this.add("}");
      case "union:wrapped": {
        const member = choose(cursor, (type as types.WrappedUnionType).types);
        if (member.typeName === "null") return this.add("null");
        this.add(`{${this.name(member.branchName!)}:`);
        this.value(member);
        return this.add("}");
      }
      case "enum":
        return this.add(this.name(choose(cursor, (type as types.EnumType).symbols)));
      case "fixed":
        return this.add(quoted(cursor.take((type as types.FixedType).size).toString("latin1")));
      default:
        return this.add(PRIMITIVES[type.typeName](cursor));
    }
  }

  private name(name: string): string {
    if (!this.quotedNames.has(name)) this.quotedNames.set(name, quoted(writtenName(name)));
    return this.quotedNames.get(name)!;
  }

  private add(text: string): void {
    if ((this.text += text).length > longestRecord(this.cursor.bytes.length))
      throw new RangeError("a record counts far more items than its block has bytes");
  }
}

export async function* avroText(file: InputFile): AsyncGenerator<Uint8Array> {
  const { name } = file.source();
  try {
    const avro = await openAvro(file, name);
    const record = await avroType(avro.schema);
    for await (const { count, bytes } of avro.blocks()) {
      const cursor = new AvroCursor(bytes);
      const printer = new RecordPrinter(cursor);
      for (let left = count; left > 0;) {
        let text = "";
        for (; left > 0 && text.length < OUTPUT_CHARACTERS; left--) text += printer.line(record);
        yield Buffer.from(text);
      }
      if (cursor.at < bytes.length) throw new RangeError("a block holds more than its records");
    }
  } catch (error) {
    if (error instanceof SplitwrightError || (error as Error).name === "AbortError") throw error;
    throw damaged(name, "Avro", messageOf(error));
  }
}
