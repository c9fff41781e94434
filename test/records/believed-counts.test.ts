import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { parquetReadObjects } from "hyparquet";
import { describe, expect, test } from "vitest";
import { openParquet } from "../../src/compression/parquet-file.js";
import { thriftDecoder } from "../../src/compression/parquet-thrift.js";
import { Path } from "../../src/core/fs/path.js";
import { avroText } from "../../src/records/avro-text.js";
import { InputFile } from "../../src/records/split-data.js";
import { storeOf } from "./support.js";

const varint = (value: number): number[] =>
  value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];
const zigzag = (value: number) => varint(2 * value);

describe("Parquet", () => {
  const report = readFileSync("test/fixtures/listings/s3-inventory.parquet");
  const open = (data: Buffer) =>
    openParquet({ length: data.length, bytes: async (start, end) => data.subarray(start, end) });
  const rows = async (data: Buffer) => parquetReadObjects((await open(data)).options);
  const NESTED_LISTS = [0x49, ...Array.from({ length: 20 }, () => [0xf9, ...varint(30_000_000)]).flat(), 0];

  test("a list that counts more elements than its footer has bytes is refused", async () => {
    const decode = await thriftDecoder();
    expect(() => decode(Buffer.from(NESTED_LISTS))).toThrow("counts 30000000 items");
    const file = Buffer.from([...Buffer.from("PAR1"), ...NESTED_LISTS, NESTED_LISTS.length, 0, 0, 0]);
    await expect(open(Buffer.concat([file, Buffer.from("PAR1")]))).rejects.toThrow("counts 30000000 items");
  });

  test.each([
    ["a list", NESTED_LISTS, "counts 30000000 items"],
    [
      "a count of values",
      [0x15, 0, 0x15, 2, 0x15, 2, 0x2c, 0x15, ...zigzag(30_000_000), 0, 0],
      "a page's count of values is 30000000",
    ],
    [
      "a dictionary",
      [0x15, 4, 0x15, 2, 0x15, 2, 0x4c, 0x15, ...zigzag(30_000_000), 0, 0],
      "a dictionary's count of values is 30000000",
    ],
    ["a length", [0x15, 0, 0x15, 2, 0x15, ...zigzag(30_000_000), 0], "a page's length is 30000000"],
  ])("%s in a page's header is checked", async (_, header, message) => {
    const data = Buffer.from(report);
    data.set(header, "PAR1".length);
    await expect(rows(data)).rejects.toThrow(message);
  });

  test("a large number anywhere in a file gives an error, or no more rows than there were", async () => {
    const { length } = await rows(report);
    expect(length).toBeGreaterThan(0);
    const errors = new Set<string>();
    for (let at = 0; at < report.length - 5; at++) {
      const data = Buffer.from(report);
      data.set(zigzag(2 ** 29), at);
      const read = await rows(data).catch((error) => (errors.add(error.message.replace(/ is .*/, "")), []));
      expect(read.length).toBeLessThanOrEqual(length);
    }
    expect(errors).toContain("the length of a run");
  });
});

describe("Avro", () => {
  const sized = (bytes: ArrayLike<number>) => [...zigzag(bytes.length), ...Array.from(bytes)];
  function shown(schema: unknown, record: number[]) {
    const marker = Array(16).fill(7);
    const header = [
      2,
      ...sized(Buffer.from("avro.schema")),
      ...sized(Buffer.from(JSON.stringify(schema))),
      0,
    ];
    const data = Buffer.from([
      ...Buffer.from("Obj\x01"),
      ...header,
      ...marker,
      2,
      ...sized(record),
      ...marker,
    ]);
    return text(avroText(new InputFile(storeOf(data), new Path("file:/a.avro"), data.length, {})));
  }

  test("the runs of an array are bounded together", async () => {
    const runs = Array.from({ length: 200 }, () => zigzag(2 ** 20)).flat();
    await expect(shown({ type: "array", items: "null" }, [...runs, 0])).rejects.toThrow("far more items");
  });

  test("names and defaults that only Java accepts are printed as they are", async () => {
    const kind = { type: "enum", name: "a-b.Art_1", symbols: ["ä", "b.c"] };
    const fields = [
      { name: "größe", type: ["null", kind], default: 3 },
      { name: "_x.y", type: { type: "a-b.Art_1" } },
    ];
    expect(await shown({ type: "record", name: "1st", fields }, [2, 0, 2])).toBe(
      '{"größe":{"a-b.Art_1":"ä"},"_x.y":"b.c"}\n',
    );
  });
});
