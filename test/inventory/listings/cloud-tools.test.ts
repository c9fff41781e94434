import { describe, expect, test } from "vitest";
import { planSplits } from "../../../src/plan/plan-splits.js";
import { scratch } from "../../support/cli.js";
import { filesOf } from "../image/saved-images.js";
import { confOf, fixture, noteCodes, outcomeOf, pathsOf, readListing, rowOf } from "../support.js";

const MIB = 2 ** 20;
const sizesOf = async (text: string, options = {}) =>
  filesOf(await readListing(text, options)).map(([path, length]) => `${path} ${length}`);

// These two were printed by awscli 1.46 and rclone, for one bucket on MinIO.
const S3API = fixture("s3api-list-objects-v2.json");
const RCLONE = fixture("rclone-lsjson.json");
const FILES = ["/t/d=1/_SUCCESS 0", "/t/d=1/a b+é.csv 1000", "/t/d=2/part-0 3000"];

const azEntry = (name: string, contentLength = 0, isDirectory = false) => ({
  contentLength,
  etag: "0x8D0",
  group: "$superuser",
  isDirectory,
  lastModified: "2026-01-02T03:04:05",
  name,
  owner: "etl",
  permissions: "rw-r-----",
});
const az = (...entries: object[]) => `${JSON.stringify(entries, null, 2)}\n`;
const AZ = az(
  azEntry("t", 0, true),
  azEntry("t/d=1/_SUCCESS"),
  azEntry("t/d=1/a b+é.csv", 1000),
  azEntry("t/d=2/part-0", 3000),
);

const gsRow = (size: string | number, key: string) =>
  `${`${size}`.padStart(10)}  2026-01-02T03:04:05Z  gs://b/${key}\n`;
const GSUTIL = `gs://b/t/:\n${gsRow(0, "t/")}\ngs://b/t/d/:\n${gsRow(7, "t/d/a b:")}${gsRow(12345678901, "t/d/c_$folder$")}TOTAL: 3 objects, 12345678908 bytes (11.5 GiB)\n`;

describe("JSON of common tools", () => {
  const entriesOf = (text: string) => JSON.parse(text).Contents ?? JSON.parse(text);

  test.each(Object.entries({ S3API, RCLONE, AZ }))(
    "%s is read as printed, and as jq leaves it",
    async (_, text) => {
      const entries = entriesOf(text);
      const forms = [
        text,
        JSON.stringify(JSON.parse(text)),
        JSON.stringify(entries, null, "\t"),
        entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""),
        `[me@edge ~]$ list\n2026/01/02 03:04:05 NOTICE: no config\n\`\`\`json\n${text}\`\`\`\n[me@edge ~]$ \n`,
      ];
      for (const form of forms) expect(await sizesOf(form)).toEqual(FILES);
    },
  );

  test("times and owners are kept", async () => {
    expect(filesOf(await readListing(AZ))[0].slice(3)).toEqual([Date.UTC(2026, 0, 2, 3, 4, 5), "etl"]);
    const times = [S3API, RCLONE].map(async (text) => (await readListing(text)).modificationTime(0));
    const printed = [entriesOf(S3API)[0].LastModified, entriesOf(RCLONE)[0].ModTime];
    expect(await Promise.all(times)).toEqual(printed.map((time) => Date.parse(time)));
  });

  test("pages that are joined are whole if the last one is", async () => {
    const page = (name: string, nextMarker: string | null) => az(azEntry(name, 1), { nextMarker });
    expect(await sizesOf(page("a", "more") + page("b", null))).toEqual(["/a 1", "/b 1"]);
    const s3Page = (Key: string, IsTruncated: boolean) =>
      JSON.stringify({ IsTruncated, Contents: [{ Key, Size: 1 }] });
    expect(await sizesOf(s3Page("a", true) + s3Page("b", false))).toEqual(["/a 1", "/b 1"]);
  });

  test("what may be missing is noted", async () => {
    expect(noteCodes(await readListing('{"RequestCharged": null, "Prefix": "zz"}'))).toContain(
      "LISTING_EMPTY",
    );
    expect(noteCodes(await readListing(az(azEntry("t/a", 0, true), azEntry("t/b"))))).toContain(
      "LISTING_NOT_RECURSIVE",
    );
    expect(noteCodes(await readListing(AZ))).toEqual(["NO_STORE"]);
  });

  test.each([
    ["a next token", S3API.replace('"Prefix": ""', '"NextToken": "x"'), /more entries follow.*--max-items/],
    ["a delimiter", '{"CommonPrefixes": [{"Prefix": "t/"}]}', /without --delimiter/],
    ["a next marker", az(azEntry("a"), { nextMarker: "x" }), /more entries follow.*--marker/],
    [
      "a full page of az",
      JSON.stringify(Array(5000).fill(azEntry("a"))),
      /5,000 entries.*--show-next-marker/,
    ],
    ["a cut", RCLONE.slice(0, -3), /cut short.*still open at line 7/],
    ["an error", RCLONE.replace("\n]", "\n2026/01/02 03:04:05 ERROR : denied\n]"), /line 8 says.*denied/],
    ["an unknown size", RCLONE.replace(":1000", ":-1"), /line 3: "Size" is '-1'/],
    ["a size past 2^53", RCLONE.replace(":1000", ":9007199254740993"), /line 3:.*past the limit/],
    ["no size", '[{"Key": "a"}]', /line 1:.*no usable "Size"/],
    ["damage", RCLONE.replace('":1000', '"=1000'), /line 3:.*is not JSON/],
    ["deep nesting", `[{"IsDir": ${"[".repeat(100)}`, /nested too deeply/],
  ])("%s is refused", (_, text, message) => expect(readListing(text)).rejects.toThrow(message));
});

describe("gsutil ls -l", () => {
  test("is read with its headings, its total and ETags", async () => {
    const files = ["gs://b/t/d/a b: 7", "gs://b/t/d/c_$folder$ 12345678901"];
    expect(await sizesOf(GSUTIL)).toEqual(files);
    expect(await sizesOf(GSUTIL.replace(/(Z {2}.*)/g, "$1  etag=CJ+3/A="))).toEqual(files);
    expect(noteCodes(await readListing(GSUTIL))).toEqual(["BLOCK_SIZE_ASSUMED"]);
    expect(noteCodes(await readListing(gsRow(1, "a")))).toContain("LISTING_MAY_BE_CUT");
  });

  test.each([
    [`${gsRow(1, "a")}${" ".repeat(33)}gs://b/d/\n`, /lacks the objects in gs:\/\/b\/d\/.* -r/],
    [GSUTIL.replace("3 objects", "4 objects"), /but it lists 3 objects/],
    [gsRow("2.9 MiB", "a"), /line 1: the size is '2.9 MiB'/],
    [gsRow(1, "a#1700000000000000  metageneration=1"), /without -a/],
    ["gs://b/a\n", /has no size.* -l/],
    [`${gsRow(1, "a")}AccessDeniedException: 403 no\n`, /line 2 says/],
  ])("%j is refused", (text, message) => expect(readListing(text)).rejects.toThrow(message));
});

describe("an object is planned as on its store", () => {
  const splitsOf = async (text: string, paths: string | undefined, settings = {}) => {
    const inventory = `${scratch({ listing: text })}/listing`;
    const plan = await planSplits({ inventory, paths, conf: confOf(settings) });
    return [`${plan.inventory.path(0)}`, plan.count, plan.inventory.blockCount, ...[...plan][0].hosts];
  };
  const size = 1024 * MIB;
  const report = `"bkt","t/a","${size}","2026-01-02T03:04:05.000Z"\n`;
  const s3Ls = `2026-01-02 03:04:05 ${size} t/a\n`;
  const rclone = JSON.stringify([{ Path: "t/a", Size: size, IsDir: false }]);
  const ls = (path: string) => `-rw-rw-rw-   1 etl etl ${size} 2026-01-02 03:04 ${path}\n`;
  const azure = "abfss://c@a.dfs.core.windows.net";

  test.each([
    [report, "s3a://bkt/t", {}, ["s3a://bkt/t/a", 32, 1, "localhost"]],
    [report, "s3://bkt/t", {}, ["s3://bkt/t/a", 16, 1, "localhost"]],
    [report, "s3://bkt/t", { "fs.s3n.block.size": "256m" }, ["s3://bkt/t/a", 4, 1, "localhost"]],
    [s3Ls, undefined, {}, ["/t/a", 32, 1, "localhost"]],
    [s3Ls, "/t", { "fs.defaultFS": "s3a://b" }, ["s3a://b/t/a", 32, 1, "localhost"]],
    [s3Ls, "s3://b/t", { "fs.defaultFS": "hdfs://nn" }, ["s3://b/t/a", 16, 1, "localhost"]],
    [gsRow(size, "t/a"), undefined, {}, ["gs://b/t/a", 16, 1, "localhost"]],
    [az(azEntry("t/a", size)), `${azure}/t`, {}, [`${azure}/t/a`, 4, 4, "localhost"]],
    [rclone, "gs://b/t", {}, ["gs://b/t/a", 16, 1, "localhost"]],
    [rclone, undefined, {}, ["/t/a", 8, 0]],
    [ls("s3a://b/t/a"), undefined, {}, ["s3a://b/t/a", 32, 1, "localhost"]],
    [ls("/t/a"), "hdfs://nn/t", { "fs.defaultFS": "s3a://b" }, ["/t/a", 8, 0]],
  ])("%j at %s under %j", async (text, paths, settings, expected) => {
    expect(await splitsOf(text, paths, settings)).toEqual(expected);
  });

  test("in the order of its client's listing", async () => {
    const keys = ["t/a/x", "t/b10", "t/b9", "t/c-1/x", "t/c/x", "t/\uff5e", "t/😀"];
    const inOrder = async (row: (key: string) => string) =>
      pathsOf(await readListing(keys.map(row).join("")))
        .map((path) => path.split("/t/")[1])
        .join(" ");
    expect(await inOrder((key) => s3Ls.replace("t/a", key))).toBe("b10 b9 \uff5e 😀 a/x c-1/x c/x");
    expect(await inOrder((key) => gsRow(1, key))).toBe("\uff5e a/x b9 c/x 😀 b10 c-1/x");
  });

  test("in JSON Lines too, beside files that have blocks", async () => {
    const blocks = [{ offset: 0, length: 5, hosts: ["h"], racks: ["/r"], cachedHosts: ["h"] }];
    const rows = [
      { path: "hdfs://nn/a", length: 5, blockSize: 8, blocks, owner: "etl" },
      { path: "s3a://b/a", length: 9, modificationTime: 7 },
      { path: "hdfs://nn/b", length: 1 },
    ];
    const inventory = await readListing(rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
    expect(rows.map(({ path }) => inventory.blockAt(rowOf(inventory, path), 0))).toMatchObject([
      blocks[0],
      { hosts: ["localhost"] },
      undefined,
    ]);
    const object = rowOf(inventory, "s3a://b/a");
    expect([inventory.owner(0), inventory.modificationTime(object), inventory.blockSize(object)]).toEqual([
      "etl",
      7,
      32 * MIB,
    ]);
    expect(inventory.notes[0].message).toMatch(/no block locations for 1 file/);
  });
});

test.each([
  ["2026-01-02 03:04:05    2.5 KiB t/a\n2026-01-02 03:04:05 1000 Bytes t/b\n", ["/t/a 2560", "/t/b 1000"]],
  ["-rw-r--r--   3 etl etl    1,5 M 2026-01-02 03:04 /t/a\n", [`/t/a ${1.5 * MIB}`]],
  [gsRow("2.25 KiB", "a") + gsRow("3 B", "b"), ["gs://b/a 2304", "gs://b/b 3"]],
])("rounded sizes are read for a survey, with a note: %j", async (text, files) => {
  const options = { acceptsRoundedSizes: true };
  expect(await sizesOf(text, options)).toEqual(files);
  expect(noteCodes(await readListing(text, options))).toContain("SIZES_ROUNDED");
});

const TEXTS = {
  S3API,
  RCLONE,
  AZ,
  GSUTIL,
  // An indent inside a name cannot be told from part of it.
  xml: fixture("../images/3.4.2/plain.xml").replace(/(<name>[^<\n]*)\n/g, "$1"),
  jsonLines: '{"path":"/a","length":1}\n{"path":"/b","length":2}\n',
  ...Object.fromEntries(
    [
      "hdfs-2.7-fsck.txt",
      "hdfs-3.4/fsck-details.txt",
      "hdfs-3.4/ls.txt",
      "hdfs-3.4/oiv.txt",
      "s3-ls.txt",
      "s3-inventory.csv",
    ].map((name) => [name, fixture(name)]),
  ),
};

test.each(Object.entries(TEXTS))("an indent changes nothing in %s", async (_, text) => {
  const expected = await outcomeOf(text);
  expect(expected).toHaveProperty("columns");
  for (const indent of ["    ", "\t", "\u00a0 "]) {
    const indented = text.replace(/^(?=.)/gm, indent);
    // A copy from a page often begins at the first letter.
    for (const copy of [indented, indented.trimStart()]) expect(await outcomeOf(copy)).toEqual(expected);
  }
});

test("a manifest is known below a comment or a fence", async () => {
  const manifest = JSON.stringify(
    { sourceBucket: "b", fileSchema: "Bucket, Key, Size", files: [{ key: "part.csv" }] },
    null,
    2,
  );
  const home = scratch({
    "part.csv": '"b","a","1"\n',
    "manifest.json": `// today's\n\`\`\`json\n${manifest}\n\`\`\`\n`,
  });
  expect(pathsOf((await planSplits({ inventory: `${home}/manifest.json` })).inventory)).toEqual([
    "s3a://b/a",
  ]);
});
