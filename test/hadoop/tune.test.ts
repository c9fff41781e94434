import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { tuneSplits } from "../../src/advice/tune.js";
import { Key } from "../../src/plan/keys.js";
import { confOf, file, inventoryOf, many, MIB, mixedFiles } from "../advice/support.js";
import { Oracle } from "./support/oracle.js";

const oracle = new Oracle();
const directory = mkdtempSync(join(tmpdir(), "tune-"));

afterAll(async () => {
  await oracle.close();
  rmSync(directory, { recursive: true });
});

test.each(["file", "mapred", "combine"] as const)(
  "settings tuned for %s give the same count on Hadoop",
  async (planner) => {
    for (let seed = 1; seed <= 6; seed++) {
      const files = mixedFiles(seed, 40);
      for (const target of [
        { maps: 1 },
        { maps: 90 },
        { maps: 700 },
        { maps: 4000 },
        { splitSize: 512 * MIB },
      ]) {
        const { settings, splits } = await tuneSplits(target, {
          planner,
          conf: confOf(),
          inventory: inventoryOf(files),
        });
        expect(
          (await oracle.plan({ files, settings, planner })).splits.length,
          JSON.stringify([seed, target]),
        ).toBe(splits);
        // At the block size, combine's count steps past 700.
        if (target.maps! >= (planner === "combine" ? 4000 : 700))
          expect(Math.abs(splits - target.maps!)).toBeLessThanOrEqual(0.02 * target.maps!);
      }
    }
  },
);

test("settings tuned for nline give the same count on Hadoop", async () => {
  const paths = [join(directory, "lines")];
  writeFileSync(paths[0], "line\n".repeat(5000));
  const { settings, splits } = await tuneSplits({ maps: 37 }, { planner: "nline", paths });
  expect([splits, (await oracle.plan({ paths, settings, planner: "nline" })).splits.length]).toEqual([
    37, 37,
  ]);
});

describe("what the findings say of Hadoop is so", () => {
  const tiny = many(100, (index) => file(`f${index}`, 10));
  test.each([
    ["file", [file("a", 1000)], { [Key.maxSize]: "100", [Key.maps]: "2" }, 10],
    ["mapred", [file("a", 1000)], { [Key.maxSize]: "100", [Key.maps]: "2" }, 2],
    ["mapred", [file("a.csv.gz", 5000), file("b.csv.gz", 4000)], { "mapred.map.tasks": "100" }, 2],
    ["combine", tiny, { [Key.maxSize]: "250" }, 4],
    ["combine", tiny, {}, 1],
    ["combine", [file("a", 96, 16)], { [Key.maxSize]: "40" }, 2],
  ] as const)("the split count of %s, case %#", async (planner, files, settings, count) => {
    expect((await oracle.plan({ files: [...files], settings, planner })).splits).toHaveLength(count);
  });

  test("a name with a colon fails under a wildcard, and when it is read from a local disk", async () => {
    const path = join(directory, "t_10:00.txt");
    writeFileSync(path, "a\n");
    await expect(oracle.plan({ paths: [join(directory, "*")] })).rejects.toThrow(
      "Relative path in absolute URI",
    );
    await expect(oracle.ask("ReadRecords", { path, ranges: [{ start: 0, length: 2 }] })).rejects.toThrow(
      "Relative path in absolute URI",
    );
  });
});
