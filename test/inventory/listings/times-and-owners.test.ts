import { readFileSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { packageFile } from "../../../src/support/package-file.js";
import { fixture, noteCodes, readListing, rowOf } from "../support.js";

afterEach(() => void vi.unstubAllEnvs());

async function described(data: string | Uint8Array, path: string) {
  const inventory = await readListing(data);
  const time = inventory.modificationTime(rowOf(inventory, path));
  return [time === undefined ? time : new Date(time).toISOString(), inventory.owner(rowOf(inventory, path))];
}

test.for(["ls.txt", "ls-e.txt", "oiv.txt", "oiv-comma.txt"])(
  "%s gives the minute and the owner",
  async (name) => {
    vi.stubEnv("TZ", "UTC");
    const text = fixture(`hdfs-3.4/${name}`);
    const [, day, minute] = /(\d{4}-\d\d-\d\d) (\d\d:\d\d)/.exec(/^.*plain\/three.*$/m.exec(text)![0])!;
    expect(await described(text, "/data/plain/three")).toEqual([`${day}T${minute}:00.000Z`, "etl"]);
  },
);

test("a time without a zone is in this machine's, summer time included", async () => {
  vi.stubEnv("TZ", "Europe/Berlin");
  const text = "2026-01-02 03:04:05          7 winter\n2026-07-02 03:04:05          7 summer\n";
  expect(await described(text, "/winter")).toEqual(["2026-01-02T02:04:05.000Z", undefined]);
  expect(await described(text, "/summer")).toEqual(["2026-07-02T01:04:05.000Z", undefined]);
});

test("a group is not taken for a blank owner", async () => {
  const text = "-rw-rw-rw-   1      staff         10 2026-01-02 03:04 gs://b/a\n";
  expect((await described(text, "gs://b/a"))[1]).toBeUndefined();
});

test("S3 Inventory gives the time, and the owner if the report has that field", async () => {
  const path = "s3a://lake/logs/a b.txt";
  expect(await described(fixture("s3-inventory.csv"), path)).toEqual(["2026-01-02T00:00:00.000Z", undefined]);
  const headed = "Bucket,Key,Size,ObjectOwner\nlake,logs/a+b.txt,5,79a59df9\n";
  expect(await described(headed, path)).toEqual([undefined, "79a59df9"]);
  const parquet = readFileSync(packageFile("test/fixtures/listings/s3-inventory-gzip.parquet"));
  expect(await described(parquet, path)).toEqual(["2026-01-02T03:04:05.678Z", "79a59df9"]);
});

test("JSON Lines may give either for some files, and a value of no use is noted", async () => {
  const text =
    '{"path":"/a","length":1}\n{"path":"/b","length":1,"modificationTime":86400000,"owner":"etl"}\n' +
    '{"path":"/c","length":1,"modificationTime":"2026-01-02T03:04:05+01:00"}\n{"path":"/d","length":1}\n';
  expect(await Promise.all(["/a", "/b", "/c", "/d"].map((path) => described(text, path)))).toEqual([
    [undefined, undefined],
    ["1970-01-02T00:00:00.000Z", "etl"],
    ["2026-01-02T02:04:05.000Z", undefined],
    [undefined, undefined],
  ]);
  expect(noteCodes(await readListing(text))).not.toContain("LISTING_KEY_IGNORED");
  const odd = await readListing('{"path":"/a","length":1,"modificationTime":"01/02/2026"}\n');
  expect([odd.modificationTime(0), noteCodes(odd)[0]]).toEqual([undefined, "LISTING_KEY_IGNORED"]);
});
