import { createHook } from "node:async_hooks";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Path } from "../../src/core/fs/path.js";
import { Bucket } from "../../src/fs/s3/bucket.js";
import { readPage } from "../../src/fs/s3/listing-page.js";
import { s3Settings } from "../../src/fs/s3/s3-settings.js";
import { TreeLister } from "../../src/fs/s3/tree-lister.js";
import { SplitwrightError } from "../../src/core/support/errors.js";
import { confOf } from "../config/support.js";

// The short cuts of a listing against plain paging, on a bucket in memory. test/s3 has the real server.

const QUIRKS = [
  "none",
  "ignores start-after",
  "demands a delimiter",
  "sorts as a tree",
  "has short pages",
] as const;
const CALL = { action: "list" };
const inUtf8 = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));

const ROOT = new Path("s3a://b/");
const USUAL = await s3Settings(ROOT, confOf({}), {});

function bucketOf(
  keys: string[],
  pageSize: number,
  quirk: (typeof QUIRKS)[number] = "none",
  concurrency = 2,
) {
  const settings = { ...USUAL, pageSize, concurrency };
  const bucket = new Bucket(ROOT, settings, {});
  const counts = { requests: 0, entries: 0, running: 0, mostAtOnce: 0, inSeries: 0 };
  const listings = new Map<string, string[]>();
  bucket.page = async ({ prefix, size, from, after = "", isFlat }) => {
    counts.requests++;
    counts.mostAtOnce = Math.max(counts.mostAtOnce, ++counts.running);
    const earlier = counts.inSeries;
    // Several turns, so that requests which do not wait for each other overlap.
    for (let turn = 0; turn < 4; turn++) await setImmediate();
    counts.inSeries = Math.max(counts.inSeries, earlier + 1);
    counts.running--;
    if (isFlat && quirk === "demands a delimiter") throw new SplitwrightError("PERMISSION_DENIED", "no.");
    const entryOf = (key: string) => (!isFlat && key.slice(0, key.indexOf("/", prefix.length) + 1)) || key;
    const spelt = (key: string) => (quirk === "sorts as a tree" ? key.replaceAll("/", "\0") : key);
    const order = (a: string, b: string) => inUtf8(spelt(a), spelt(b));
    const all =
      listings.get(`${isFlat} ${prefix}`) ??
      [...new Set(keys.filter((key) => key.startsWith(prefix)).map(entryOf))].sort(order);
    listings.set(`${isFlat} ${prefix}`, all);
    const past = quirk === "ignores start-after" || from ? 0 : all.findIndex((key) => order(key, after) > 0);
    const start = from ? Number(from) : past < 0 ? all.length : past;
    // MinIO does this after a directory that has a marker.
    if (quirk === "has short pages" && from && all[start - 1].endsWith("/")) size--;
    const entries = all.slice(start, start + size);
    counts.entries += entries.length;
    const isPrefix = (key: string) => !isFlat && key !== prefix && key.endsWith("/");
    return {
      objects: entries
        .filter((key) => !isPrefix(key))
        .map((key) => ({ key, length: 1, modificationTime: 0 })),
      prefixes: entries.filter(isPrefix),
      next: start + size < all.length ? String(start + size) : undefined,
    };
  };

  // As the planner walks: a level at a time, and then depth first over what was listed.
  const walk = async (listLevel: (prefixes: string[]) => Promise<string[][]>) => {
    const listed = new Map<string, string[]>();
    const isBelow = (key: string, prefix: string) => key.endsWith("/") && key !== prefix;
    for (let level = [""]; level.length > 0;) {
      (await listLevel(level)).forEach((entries, index) => listed.set(level[index], entries));
      level = level.flatMap((prefix) => listed.get(prefix)!.filter((key) => isBelow(key, prefix)));
    }
    const keysIn = (prefix: string): string[] =>
      listed.get(prefix)!.flatMap((key) => (isBelow(key, prefix) ? keysIn(key) : [key]));
    return keysIn("");
  };
  const pageThrough = async (prefix: string) => {
    const entries = [];
    for await (const { objects, prefixes } of bucket.pages({ prefix, size: pageSize }, CALL)) {
      entries.push(...objects.map(({ key }) => key), ...prefixes);
    }
    return entries;
  };
  const plainly = () => walk((prefixes) => Promise.all(prefixes.map(pageThrough)));
  const quickly = () => {
    const lister = new TreeLister(bucket, settings);
    return walk((prefixes) => entriesOf(lister, prefixes));
  };
  return { bucket, settings, counts, plainly, quickly };
}

async function entriesOf(lister: TreeLister, prefixes: string[]) {
  const taken: string[] = [];
  const found: string[][] = [];
  await lister.list(prefixes, {
    callFor: () => CALL,
    takerFor: () => (key) => taken.push(key) - 1,
    onListed: (index, rows) => (found[index] = rows?.map((row) => taken[row]) as string[]),
  });
  return found;
}

const numbered = (count: number, keyOf: (number: string, index: number) => string) =>
  Array.from({ length: count }, (_, index) => keyOf(String(index).padStart(5, "0"), index));

test("any tree lists as it does page by page, also on a server with a quirk", async () => {
  const name = fc.oneof(
    fc.constantFrom("a", "a.", "a-b", "a.~~", "a0", "é", "😀", "\uff5e"),
    fc.nat(400).map(String),
    fc.nat(400).map((number) => `d${String(number).padStart(4, "0")}`),
  );
  const key = fc
    .tuple(fc.array(name, { minLength: 1, maxLength: 3 }), fc.constantFrom("", "", "", "/"))
    .map(([names, end]) => names.join("/") + end);
  const keys = fc.array(key, { maxLength: 200, size: "max" });
  await fc.assert(
    fc.asyncProperty(keys, fc.constantFrom(2, 3, 9, 50), fc.constantFrom(...QUIRKS), async (...bucket) => {
      const { plainly, quickly } = bucketOf(...bucket);
      expect(await quickly()).toEqual(await plainly());
    }),
    { seed: 13, numRuns: 80 },
  );
});

test.each([
  ["side by side", numbered(3000, (number) => `in/${number.slice(0, 4)}/${number}`)],
  ["nested", numbered(3000, (number) => `in/${[...number].join("/")}`)],
])("300 small directories %s take few requests, and are read about once", async (_, keys) => {
  const { counts, quickly } = bucketOf(keys, 1000);
  expect(await quickly()).toEqual(keys);
  expect(counts.requests).toBeLessThan(40);
  expect(counts.entries).toBeLessThan(keys.length * 2);
});

test.each([
  ["of uneven sizes", (index: number) => 1 + ((index * 7) % 30)],
  ["after a large one", (index: number) => (index === 0 ? 1500 : 10)],
  ["with a large one now and then", (index: number) => (index % 50 === 7 ? 700 : 10)],
  ["that shrink", (index: number) => (index < 40 ? 200 : 5)],
  ["that each fill a page", (index: number) => (index < 8 ? 1000 : 0)],
])("directories %s are read about once", async (_, sizeOf) => {
  const keys = numbered(400, String).flatMap((name, index) => numbered(sizeOf(index), (n) => `${name}/${n}`));
  const { counts, quickly } = bucketOf(keys, 1000);
  expect(await quickly()).toEqual(keys);
  expect(counts.requests).toBeLessThan(100);
  expect(counts.entries).toBeLessThan(keys.length * 2);
});

test.each([
  ["files between them", (name: string) => [`${name}/a`, ...numbered(30, (n) => `${name}_${n}`)]],
  ["EMR's markers", (name: string) => [`${name}/a`, `${name}_$folder$`]],
  [
    "a large one in twelve",
    (name: string) => numbered(Number(name) % 12 === 11 ? 400 : 2, (n) => `${name}/${n}`),
  ],
  ["larger ones later", (name: string) => numbered(Number(name) < 150 ? 1 : 100, (n) => `${name}/${n}`)],
])("directories with %s take few round trips", async (_, keysOf) => {
  const { counts, plainly, quickly } = bucketOf(numbered(300, String).flatMap(keysOf), 1000, "none", "64");
  const expected = await plainly();
  const { inSeries } = counts;
  expect(await quickly()).toEqual(expected);
  // Plainly, it is the parent's pages and then 300 directories at once.
  expect(counts.inSeries - inSeries).toBeLessThan(inSeries + 20);
});

test("calls that overlap, repeat a directory or name a missing one each get the plain answer", async () => {
  const keys = numbered(30, String).flatMap((name, index) =>
    numbered(1 + ((index * 7) % 12), (n) => `${name}/${n}`),
  );
  const asked = fc.array(
    fc.nat(32).map((number) => `${String(number).padStart(5, "0")}/`),
    { maxLength: 40, size: "max" },
  );
  await fc.assert(
    fc.asyncProperty(fc.array(asked, { maxLength: 3 }), fc.constantFrom(9, 50), async (calls, pageSize) => {
      const { bucket, settings } = bucketOf(keys, pageSize);
      const lister = new TreeLister(bucket, settings);
      await entriesOf(lister, [""]);
      const found = await Promise.all(calls.map((prefixes) => entriesOf(lister, prefixes)));
      const below = (prefix: string) =>
        prefix < "00030" ? keys.filter((key) => key.startsWith(prefix)) : undefined;
      expect(found).toEqual(calls.map((prefixes) => prefixes.map(below)));
    }),
    { seed: 13, numRuns: 60 },
  );
});

test("calls for alternate directories, as from several globs, share flat requests", async () => {
  const prefixes = numbered(300, (number) => `${number}/`);
  const { bucket, settings, counts } = bucketOf(
    prefixes.map((prefix) => `${prefix}x`),
    1000,
    "none",
    64,
  );
  const lister = new TreeLister(bucket, settings);
  await entriesOf(lister, [""]);
  const thirds = [0, 1, 2].map((third) => prefixes.filter((_, index) => index % 3 === third));
  const found = await Promise.all(thirds.map((third) => entriesOf(lister, third)));
  expect(found.flat(2)).toHaveLength(300);
  expect(counts.requests).toBeLessThan(12);
});

test("directories that come in flat pages cost no promise each", async () => {
  const { quickly } = bucketOf(
    numbered(5000, (number) => `${number}/part`),
    1000,
  );
  let promises = 0;
  const hook = createHook({ init: (_, type) => void (type === "PROMISE" && promises++) }).enable();
  const listed = await quickly().finally(() => hook.disable());
  expect(listed).toHaveLength(5000);
  expect(promises).toBeLessThan(1000);
});

const scrambled = (index: number) => (Math.imul(index + 1, 0x9e3779b1) >>> 0).toString(16).padStart(8, "0");

test.each([
  ["counters", numbered(6000, (number) => `part-${number}.gz`)],
  ["random names", numbered(6000, (_, index) => scrambled(index)).sort()],
  ["dates", numbered(6000, (_, index) => new Date(index * 3.6e6).toISOString())],
])("a large directory of %s is read in ranges at once, with little waste", async (_, keys) => {
  const { counts, quickly } = bucketOf(keys, 50);
  expect(await quickly()).toEqual(keys);
  expect(counts.mostAtOnce).toBeGreaterThan(4);
  expect(counts.entries).toBeLessThan(keys.length * 1.5);
});

test.each(QUIRKS)("a large directory keeps S3A's order, however it is mixed; quirk: %s", async (quirk) => {
  for (const isDirectory of [() => false, (n: number) => n > 150, (n: number) => n > 20 && n % 7 === 0]) {
    const keys = numbered(300, (number, index) => number + (isDirectory(index) ? "/x" : ""));
    const { plainly, quickly } = bucketOf(keys, 5, quirk);
    expect(await quickly()).toEqual(await plainly());
  }
});

test("a page of version 1 without a marker goes on from its last entry", () => {
  const page = (key: string) =>
    `<ListBucketResult><IsTruncated>true</IsTruncated><Contents><Key>${key}</Key><Size>1</Size></Contents><CommonPrefixes><Prefix>m/</Prefix></CommonPrefixes></ListBucketResult>`;
  expect(
    ["a", "z &amp; z"].map((key) => readPage(page(key), { prefix: "", size: 2 }, 1, "server").next),
  ).toEqual(["m/", "z & z"]);
});

test.each(["<![CDATA[a<ETag>b</ETag>]]>", "a&lt;ETag>b&lt;/ETag>"])(
  "a key keeps what looks like an element: %s",
  (key) => {
    const contents = `<Contents><Key>${key}</Key><ETag>&#34;e&#34;</ETag><Size>7</Size><StorageClass>S</StorageClass></Contents>`;
    const xml = `<ListBucketResult><IsTruncated>false</IsTruncated>${contents}</ListBucketResult>`;
    expect(readPage(xml, { prefix: "", size: 2 }, 2, "server").objects).toMatchObject([
      { key: "a<ETag>b</ETag>", length: 7, modificationTime: 0 },
    ]);
  },
);
