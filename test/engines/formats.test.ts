// Files that each format's own writer made, cut by our planners, and read by that format's own record reader.
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { seededRandom } from "../../bench/datasets.js";
import { Configuration } from "../../src/config/configuration.js";
import { Key } from "../../src/core/config/keys.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import type { FileSplit } from "../../src/core/plan/split-plan.js";
import { decidingOffset } from "../../src/core/units/file-units.js";
import { askPeer } from "./peers.js";

const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
afterAll(() => rmSync(directory, { recursive: true }));

const random = seededRandom(14);
const unevenUnits = () => Array.from({ length: 5 }, () => 1 + Math.floor(2 ** (10 * random())));

const FILES = [
  { format: "parquet", codec: "SNAPPY", units: [400, 400, 400, 77] },
  { format: "parquet", codec: "GZIP", variant: "dictionary", units: [300, 300, 1] },
  { format: "parquet", codec: "UNCOMPRESSED", units: [2000] },
  // Its footer is longer than the first read of a tail.
  { format: "parquet", codec: "ZSTD", columns: 300, units: [3, 3, 3, 3] },
  { format: "parquet", codec: "SNAPPY", units: [] },
  ...["NONE", "ZLIB", "SNAPPY", "LZ4", "ZSTD"].map((codec) => ({
    format: "orc",
    codec,
    units: unevenUnits(),
  })),
  // Its footer has several compressed chunks.
  { format: "orc", codec: "ZSTD", columns: 400, units: [5, 9] },
  { format: "orc", codec: "ZLIB", units: [] },
  ...["null", "deflate"].map((codec) => ({ format: "avro", codec, units: [...unevenUnits(), 15_000] })),
  { format: "avro", codec: "null", units: [] },
  ...["NONE", "RECORD", "BLOCK"].map((variant) => ({
    format: "sequence",
    variant,
    units: [...unevenUnits(), 9000],
  })),
  { format: "sequence", variant: "NONE", units: [] },
  // As Hive names them, so that only the content can tell the format.
].map((file, index) => ({ ...file, path: join(directory, `${String(index).padStart(6, "0")}_0`) }));

const ENCRYPTED = ["footer", "column"].map((variant) => ({
  format: "parquet",
  codec: "SNAPPY",
  variant,
  units: [50, 50, 7],
  path: join(directory, variant),
}));

beforeAll(() => askPeer("formats", "Formats", [...FILES, ...ENCRYPTED]).then(() => {}));

function plan(path: string, splitSize: number) {
  const conf = new Configuration().set(Key.maxSize, splitSize);
  return planSplits({ conf, paths: path, rows: true });
}

test("every split has the rows that the format's own reader gives it", async () => {
  const cases = [];
  for (const { path, format, units } of FILES) {
    const { size } = statSync(path);
    const splits: { start: number; length: number; rows?: number | null }[] = [];
    for (const pieces of [1, 3, 11])
      splits.push(...((await plan(path, Math.ceil(size / pieces))) as Iterable<FileSplit>));
    const table = (await plan(path, size)).units!;
    const found = table.unitsOf(0)!;
    expect([found.format, table.rowsIn(0, 0, size)]).toEqual([format, units.reduce((a, b) => a + b, 0)]);
    // Splits that meet just at a deciding offset, and just after it.
    for (let unit = 0; unit < Math.min(3, found.starts.length); unit++) {
      const offset = decidingOffset(found.format, found.starts[unit], found.lengths[unit]);
      for (const cut of [offset, offset + 1]) {
        splits.push({ start: 0, length: cut, rows: table.rowsIn(0, 0, cut) });
        splits.push({ start: cut, length: size - cut, rows: table.rowsIn(0, cut, size - cut) });
      }
    }
    cases.push({ path, format, splits });
  }
  const questions = cases.map((each) => ({
    ...each,
    splits: each.splits.map(({ start, length }) => [start, length]),
  }));
  const answers = await askPeer("formats", "Formats", questions);
  expect(cases).toEqual(
    cases.map((each, file) => ({
      ...each,
      splits: each.splits.map((split, index) => ({ ...split, rows: answers[file][index] })),
    })),
  );
  expect(answers.flat().length).toBeGreaterThan(400);
});

test("an encrypted footer is named, and an encrypted first column hides no row group", async () => {
  const [footer, column] = await Promise.all(ENCRYPTED.map(({ path }) => plan(path, 2 ** 30)));
  expect(footer.units!.problems).toMatchObject([{ format: "parquet", fault: "encrypted" }]);
  expect([...footer][0].rows).toBeNull();
  expect([...column.units!.unitsOf(0)!.rows]).toEqual([50, 50, 7]);
});
