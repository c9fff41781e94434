import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { tuneSplits } from "../../src/advice/tune.js";
import { Key } from "../../src/core/config/keys.js";
import { confOf, file, inventoryOf, many, MIB, mixedFiles } from "../advice/support.js";
import { Oracle } from "./support/oracle.js";

const oracle = new Oracle();
const directory = mkdtempSync(join(tmpdir(), "tune-"));

afterAll(async () => {
  await oracle.close();
  rmSync(directory, { recursive: true });
});

describe.each(["file", "mapred", "combine"] as const)("%s", (planner) => {
  const hadoopCount = async (files, settings) =>
    (await oracle.plan({ files, settings, planner })).splits.length;
  const tuned = (files, target) =>
    tuneSplits(target, { planner, conf: confOf(), inventory: inventoryOf(files) });

  test("a count that Hadoop can give is met within 2%, by Hadoop's own count", async () => {
    for (let seed = 1; seed <= 6; seed++) {
      const files = mixedFiles(seed, 40);
      for (const size of [7e6, 45e6, 300e6, 2e9]) {
        const maps = await hadoopCount(files, {
          [Key.minSize]: `${size}`,
          [Key.maxSize]: `${size}`,
          [Key.maps]: "100000",
        });
        const { settings, splits } = await tuned(files, { maps });
        expect(await hadoopCount(files, settings), `seed ${seed}, size ${size}`).toBe(splits);
        expect(Math.abs(splits - maps)).toBeLessThanOrEqual(0.02 * maps);
      }
    }
  });

  test.each([{ maps: 1 }, { maps: 700 }, { splitSize: 512 * MIB }])(
    "the settings for %j give the same count on Hadoop",
    async (target) => {
      const files = mixedFiles(7, 40);
      const { settings, splits } = await tuned(files, target);
      expect(await hadoopCount(files, settings)).toBe(splits);
    },
  );
});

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
