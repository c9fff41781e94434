import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { FileFlag } from "../../../src/core/inventory/inventory.js";
import { readInventory } from "../../../src/inventory/read-inventory.js";
import { scratch } from "../../support/cli.js";
import { fuzzing } from "../damage.js";
import { filesOf } from "../image/saved-images.js";
import { confOf, fixture, noteCodes, pathsOf, readListing } from "../support.js";
import { currentObjects, RECORDED_STRIPES } from "./report-rows.js";

const MIB = 2 ** 20;

describe("aws s3 ls", () => {
  const row = (size: string, key: string) => `2026-01-01 00:00:00 ${size.padStart(10)} ${key}\n`;

  test("keys become paths as S3A shows them", async () => {
    const keys = ["a b", " c", "dir/", "old_$folder$", "x//y", "Bytes of it"];
    const inventory = await readListing(
      keys.map((key) => row("10", key)).join("") + row("123456789012", "big"),
    );
    expect(pathsOf(inventory)).toEqual(["/ c", "/Bytes of it", "/a b", "/big", "/dir"]);
    expect(inventory.hasFlag(4, FileFlag.directory)).toBe(true);
    expect(inventory.length(3)).toBe(123456789012);
    expect(noteCodes(inventory)).toEqual(["KEYS_OMITTED", "NO_BUCKET", "BLOCK_SIZE_ASSUMED"]);
  });

  test.each([
    [{}, 32 * MIB],
    [{ "dfs.blocksize": "2m" }, 32 * MIB],
    [{ "fs.defaultFS": "s3a://b", "fs.s3a.bucket.b.block.size": "2m" }, 2 * MIB],
    [{ "dfs.blocksize": "2m", "fs.s3a.block.size": "3M" }, 3 * MIB],
  ])("with %o the block size is %i", async (settings, size) => {
    expect((await readListing(row("1", "a"), { conf: confOf(settings) })).blockSize(0)).toBe(size);
  });

  test("names that the locale mangled are pointed out", async () => {
    expect(noteCodes(await readListing(row("1", "???.txt")))).toContain("NAMES_MAY_BE_GARBLED");
  });

  test.each([
    [row("10 Bytes", "a"), /line 1: the size is '10 Bytes'.*--human-readable/],
    [row("2.9 MiB", "a"), /line 1: the size is '2.9 MiB'/],
    [`${" ".repeat(27)}PRE logs/\n${row("1", "a")}`, /Add --recursive/],
    [`${row("1", "a")}\nTotal Objects: 2\n   Total Size: 2\n`, /'Total Objects: 2', but it lists 1 object/],
    [
      `${row("1", "a")}\nAn error occurred (ExpiredToken) when calling`,
      /incomplete: line 3 says 'An error occurred/,
    ],
  ])("%j is refused", async (text, message) => {
    await expect(readListing(text)).rejects.toThrow(message);
  });
});

describe("S3 Inventory", () => {
  const manifest = (fileSchema: string, parts: string[], fileFormat = "CSV") =>
    JSON.stringify(
      {
        sourceBucket: "lake",
        fileFormat,
        fileSchema,
        files: parts.map((part) => ({ key: `inv/lake/all/data/${part}` })),
      },
      null,
      2,
    );
  const report = (files: Record<string, string | Uint8Array>) =>
    readInventory(join(scratch(files), "2026-01-01T01-00Z/manifest.json"));

  test("a manifest brings in all its parts, by its schema", async () => {
    const inventory = await report({
      "2026-01-01T01-00Z/manifest.json": manifest("Bucket, Key, ETag, Size", [
        "1.csv.gz",
        "2.csv.gz",
        "3.csv.gz",
      ]),
      "data/1.csv.gz": gzipSync('"lake","a+b%2Bc","7","10"\n'),
      "data/2.csv.gz": gzipSync(""),
      "2026-01-01T01-00Z/3.csv": '"lake","%E6%97%A5/d","7","20"\n',
    });
    expect(pathsOf(inventory)).toEqual(["s3a://lake/a b+c", "s3a://lake/日/d"]);
    expect([...inventory.lengths()]).toEqual([10, 20]);
    expect(noteCodes(inventory)).toEqual(["BLOCK_SIZE_ASSUMED"]);
  });

  test.each([
    [manifest("Bucket, Key, Size", ["1.csv.gz", "2.csv.gz"]), /incomplete: its part '2.csv.gz' is not in/],
    [manifest("Bucket, Key, ETag", ["1.csv.gz"]), /1.csv.gz, line 1: the report has no size column/],
    [manifest("Bucket, Key, Size", ["1.csv.gz"], "Avro"), /is for 'Avro' files/],
    [manifest("Bucket, Key, Size", ["1.csv.gz"]).slice(0, -9), /manifest.* is damaged or cut short/],
    ['{"sourceBucket":"lake","files":[null]}', /lacks "fileSchema"/],
  ])("bad manifest %# is refused", async (text, message) => {
    const files = { "2026-01-01T01-00Z/manifest.json": text, "data/1.csv.gz": gzipSync('"lake","a","1"\n') };
    await expect(report(files)).rejects.toThrow(message);
  });

  describe("a part is held against the manifest", () => {
    const part = gzipSync('"lake","a","1"\n');
    const MD5checksum = createHash("md5").update(part).digest("hex");
    const files = [{ key: "data/1.csv.gz", size: part.length, MD5checksum }];
    const withPart = (name: string, data: string | Uint8Array) =>
      report({
        "2026-01-01T01-00Z/manifest.json": JSON.stringify({ fileSchema: "Bucket, Key, Size", files }),
        [`data/${name}`]: data,
      });

    test("as S3 wrote it, or unpacked, it is read", async () => {
      expect(pathsOf(await withPart("1.csv.gz", part))).toEqual(["s3a://lake/a"]);
      expect(pathsOf(await withPart("1.csv", '"lake","a","1"\n'))).toEqual(["s3a://lake/a"]);
    });

    test.each([
      ["1.csv.gz", "", /1.csv.gz has 0 bytes, where S3 wrote \d+ bytes/],
      ["1.csv", "", /1.csv has 0 bytes/],
      ["1.csv.gz", gzipSync(""), /has 20 bytes, where S3 wrote/],
      ["1.csv.gz", gzipSync('"lake","b","1"\n'), /does not have the MD5 checksum/],
    ])("part %# is refused", async (name, data, message) => {
      await expect(withPart(name, data)).rejects.toThrow(message);
    });
  });

  describe("in Parquet", () => {
    const part = readFileSync("test/fixtures/listings/s3-inventory.parquet");

    test("current objects are read, and their keys are not decoded", async () => {
      const inventory = await report({
        "2026-01-01T01-00Z/manifest.json": manifest("message s3.inventory {}", ["1.parquet"], "Parquet"),
        "data/1.parquet": part,
      });
      expect(pathsOf(inventory)).toEqual(
        ["logs/a b+c%20.txt", "logs/empty", "logs/日志.gz", "logs"].map((key) => `s3a://lake/${key}`),
      );
      expect([0, 2, 1].map((file) => inventory.length(file))).toEqual([70_000_000, 2 ** 40, 0]);
      expect(pathsOf(await readListing(part))).toEqual(pathsOf(inventory));
    });

    test.each([
      [part.subarray(0, -9), /Parquet file that cannot be read/],
      [gzipSync(part), /cannot be read from a pipe or gzipped/],
      [Buffer.from(part.toString("latin1").replaceAll("size", "sise"), "latin1"), /without the column size/],
    ])("part %# is refused", async (data, message) => {
      await expect(readListing(data)).rejects.toThrow(message);
    });
  });

  describe("in ORC", () => {
    const partOf = (kind: string) => readFileSync(`test/fixtures/listings/s3-inventory-${kind}.orc`);

    test.each(["plain", "zlib"])(
      "a %s part gives the current objects, with times and owners",
      async (kind) => {
        const inventory = await report({
          "2026-01-01T01-00Z/manifest.json": manifest("struct<bucket:string,key:string>", ["1.orc"], "ORC"),
          "data/1.orc": partOf(kind),
        });
        expect(filesOf(inventory).sort()).toEqual(currentObjects(RECORDED_STRIPES).sort());
      },
    );

    test.each([
      [partOf("zlib").subarray(0, -9), /ORC file that cannot be read/],
      [readFileSync("test/fixtures/tables/zlib.orc"), /ORC file without the column bucket/],
    ])("part %# is refused", async (data, message) => {
      await expect(readListing(data)).rejects.toThrow(message);
    });

    test("a damaged part is read or refused by name", { timeout: 600_000 }, async () => {
      const whole = partOf("plain");
      const edit = fc.tuple(fc.noBias(fc.integer({ min: 3, max: whole.length - 1 })), fc.nat(255));
      await fc.assert(
        fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 8 }), async (edits) => {
          const bytes = Buffer.from(whole);
          for (const [at, value] of edits) bytes[at] = value;
          await readListing(bytes).catch((error) => expect(error.code).toBe("BAD_INVENTORY"));
        }),
        fuzzing(30),
      );
    });

    test("a title that starts with ORC is no ORC file", async () => {
      expect(pathsOf(await readListing('ORC tables\n"lake","a","1"\n'))).toEqual(["s3a://lake/a"]);
    });
  });

  test("a bucket may be named like a line of the log", async () => {
    expect(pathsOf(await readListing('"log4j-archive","a","1"\n'))).toEqual(["s3a://log4j-archive/a"]);
  });

  test("a versioned part gives current objects only", async () => {
    const inventory = await readListing(fixture("s3-inventory.csv"));
    expect(pathsOf(inventory)).toEqual([
      "s3a://lake/logs/a b.txt",
      "s3a://lake/logs",
      "s3a://lake/logs/日志.gz",
    ]);
    expect(inventory.length(0)).toBe(70_000_000);
    expect(noteCodes(inventory)).toContain("INVENTORY_PART");
  });

  test("a part saved again without quotes is the same", async () => {
    const part = fixture("s3-inventory.csv");
    expect(pathsOf(await readListing(part.replaceAll('"', "")))).toEqual(pathsOf(await readListing(part)));
  });

  test("a header row names the columns", async () => {
    const inventory = await readListing("bucket;key;is_latest;size\nlake;a;TRUE;5\nlake;a;FALSE;4\n;;;\n");
    expect([...inventory.lengths()]).toEqual([5]);
  });

  test("a query's result may have a title, spaces, and its columns in any order", async () => {
    const inventory = await readListing(
      '"My report","","",""\nsize, last_modified_date, key, bucket\n5, 2026-01-02 03:00:00+0100, key, bucket\n',
    );
    expect(filesOf(inventory)).toEqual([
      ["s3a://bucket/key", 5, 32 * MIB, Date.UTC(2026, 0, 2, 2), undefined],
    ]);
  });

  test.each([
    ["bucket,key,size\nl@ke,a,1\nlake,b,2\n", /line 2: 'l@ke,a,1' is not a line of/],
    ["bucket,key,is_latest,size\nlake,a,0,1\n", /line 2: '0' is neither true nor false/],
    ["bucket,key,size\nlake,a b+c,1\n", /line 2: the key 'a b\+c' is not URL-encoded/],
    ['"lake","a","1"\n"lake","b","2', /line 2: the CSV is damaged or cut short/],
    ['"lake","a","1","x"\n"lake","b","2"', /line 2: .* has 3 fields where 4 are due/],
    ['"lake","a","1"\n"lake","b"', /line 2: '"lake","b"' is not a line of/],
    ['"lake","100%","1"\n', /line 1: the key '100%' is not URL-encoded/],
  ])("%j is refused", async (text, message) => {
    await expect(readListing(text)).rejects.toThrow(message);
  });
});
