// Tables that real Spark wrote, with its partitions of some scans. test/engines/tables/recording.ts saves them.
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll, expect, test } from "vitest";
import { SplitwrightError } from "../../src/core/support/errors.js";
import { dice } from "../engines/listed-files.js";
import { inAnyOrder, ourPartitions } from "../engines/tables/scans.js";
import { failure } from "../support/failure.js";

const FIXTURES = new URL("../fixtures/table-logs/", import.meta.url);
const NAMES = readdirSync(FIXTURES).map((name) => name.replace(".json.gz", ""));
const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
afterAll(() => rmSync(directory, { recursive: true }));

function unpack(name: string) {
  const root = mkdtempSync(join(directory, name));
  const json = gunzipSync(readFileSync(new URL(`${name}.json.gz`, FIXTURES))).toString();
  const { files, scans } = JSON.parse(json.replaceAll("/warehouse/table", root));
  for (const { path, length, modified, base64 = "" } of files) {
    const file = join(root, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, base64, "base64");
    if (length !== undefined) truncateSync(file, length);
    else utimesSync(file, (modified + 0.1) / 1000, (modified + 0.1) / 1000);
  }
  return { root, files, scans };
}

test.each(NAMES)("a copy of %s has Spark's partitions", async (name) => {
  const { root, scans } = unpack(name);
  expect(scans.length).toBeGreaterThan(5);
  // Only Delta's order of equal parts does not depend on where the table lies.
  const form = name.startsWith("delta") ? (partitions) => partitions : inAnyOrder;
  for (const { partitions, ...scan } of scans)
    expect(form(await ourPartitions({ paths: [root], ...scan })), JSON.stringify(scan)).toEqual(
      form(partitions),
    );
});

test.each(["delta-vectors", "delta-structs", "delta-parts"])(
  "damage to a checkpoint of %s is named, or changes nothing",
  async (name) => {
    const { root, files } = unpack(name);
    const { below, pick } = dice(1);
    const scan = { paths: [root], where: "id > 9007199254740990" };
    const parquets = files.map(({ path }) => path).filter((path) => path.endsWith(".parquet"));
    const newest = parquets
      .map((path) => /\d{20}/.exec(path)[0])
      .sort()
      .at(-1);
    let refusals = 0;
    for (let count = 0; count < 40; count++) {
      const file = join(root, pick(parquets.filter((path) => path.includes(newest))));
      const whole = readFileSync(file);
      const damaged = Buffer.from(count % 8 === 0 ? whole.subarray(0, 1 + below(whole.length - 1)) : whole);
      const at = below(damaged.length);
      writeFileSync(file, damaged.fill(0xff, at, Math.min(at + 60, damaged.length)));
      const outcome = await ourPartitions(scan).catch((error) => error);
      writeFileSync(file, whole);
      if (outcome instanceof Error) {
        expect(outcome).toBeInstanceOf(SplitwrightError);
        expect(outcome.code).toBe("DAMAGED_TABLE");
        expect(outcome.message).toContain(file);
        refusals++;
      } else expect(outcome).toEqual(await ourPartitions(scan));
    }
    expect(refusals).toBeGreaterThan(10);
  },
);

test("a checkpoint in parts that has lost its protocol is blamed as a whole", async () => {
  const { root, files } = unpack("delta-parts");
  const parts = files.map(({ path }) => path).filter((path) => /checkpoint\.\d{10}\.\d{10}/.test(path));
  for (const part of parts) {
    const bytes = readFileSync(join(root, part), "latin1");
    writeFileSync(join(root, part), bytes.replaceAll("protocol", "protoc0l"), "latin1");
  }
  await expect(ourPartitions({ paths: [root] })).rejects.toMatchObject(
    failure("DAMAGED_TABLE", ...parts.map((part) => basename(part))),
  );
});
