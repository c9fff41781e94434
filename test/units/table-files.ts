import { readFileSync } from "node:fs";
import { packageFile } from "../../src/support/package-file.js";
import { jsonLines } from "../support/cli.js";

/** test/engines/formats/record.ts makes these. */
export const tableFixture = (name: string) => readFileSync(packageFile(`test/fixtures/tables/${name}`));

export const RECORDED_ROWS = jsonLines(String(tableFixture("rows.jsonl")));

// Thrift's compact protocol: a field's header is the step from the field before it, and then its type.
const [I64, LIST, STRUCT] = [6, 9, 12];
const varint = (value: number): number[] =>
  value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))];
const header = (step: number, type: number) => step * 16 + type;
const structs = (items: number[][]) => [header(15, STRUCT), ...varint(items.length), ...items.flat()];

/** A Parquet file with nothing but zeros in its row groups, which are given as [bytes, rows]. */
export function hollowParquet(...groups: [bytes: number, rows: number][]) {
  let start = "PAR1".length;
  const encoded = groups.map(([bytes, rows]) => {
    const column = [header(3, STRUCT), header(9, I64), ...varint(2 * start), 0, 0];
    start += bytes;
    const sizes = [header(2, I64), ...varint(2 * rows), header(3, I64), ...varint(2 * bytes)];
    return [header(1, LIST), ...structs([column]), ...sizes, 0];
  });
  const footer = Buffer.from([header(4, LIST), ...structs(encoded), 0]);
  const file = Buffer.alloc(start + footer.length + 8);
  file.write("PAR1");
  file.set(footer, start);
  file.write("PAR1", file.writeUInt32LE(footer.length, start + footer.length));
  return file;
}
