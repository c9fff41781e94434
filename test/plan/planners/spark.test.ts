import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { describe, expect, test } from "vitest";
import { sparkSettings } from "../../../src/core/plan/planners/spark/spark-settings.js";
import { confOf, encoded, fileOf, inventoryOf, planned } from "./support.js";

const MIB = 2 ** 20;
const MAX_BYTES = "spark.sql.files.maxPartitionBytes";

const recorded = readFileSync("test/fixtures/spark/partitions.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** Spark credits a whole part to the hosts of the block that holds most of it. */
function bytesOn(host, parts, files) {
  return parts.reduce((sum, [file, start, length]) => {
    const overlap = (block) =>
      Math.min(block.offset + block.length, start + length) - Math.max(block.offset, start);
    const block = files[file].blocks.reduce((best, next) => (overlap(next) > overlap(best) ? next : best));
    return sum + (block.hosts.includes(host) ? length : 0);
  }, 0);
}

describe.each(["wasm", "ts"])("on %s", (engine) => {
  test.each(recorded)(
    "recorded case %# gives Spark's partitions",
    async ({ files, settings, partitions }) => {
      const { splits } = await planned("spark", files, settings, { engine });
      expect(splits.map(({ parts }) => parts)).toEqual(
        partitions.map(({ parts }) =>
          parts.map(([file, start, length]) => ({ path: files[file].path, start, length })),
        ),
      );
      // Hosts that hold equally much may come in another order.
      const held = (hosts, index) => hosts.map((host) => bytesOn(host, partitions[index].parts, files));
      expect(splits.map(({ hosts }, index) => held(hosts, index))).toEqual(
        partitions.map(({ hosts }, index) => held(hosts, index)),
      );
      expect(splits.flatMap(({ hosts }) => hosts)).not.toContain("localhost");
    },
  );
});

test.each([
  [{ "spark.master": "yarn", "spark.executor.instances": 10, "spark.executor.cores": 4 }, 40],
  [{ "spark.executor.instances": 1 }, 2],
  [{ "spark.master": "spark://m:7077", "spark.cores.max": 400, "spark.executor.instances": 3 }, 400],
  [{ "spark.cores.max": 10, "spark.executor.cores": 4 }, 8],
  [{ "spark.master": "yarn", "spark.executor.cores": 4 }, 8],
  [{ "spark.master": "yarn", "spark.dynamicAllocation.enabled": true, "spark.executor.instances": 0 }, 2],
  [
    {
      "spark.dynamicAllocation.enabled": true,
      "spark.executor.instances": 3,
      "spark.dynamicAllocation.minExecutors": 5,
    },
    5,
  ],
  [{ "spark.master": "local[*]" }, availableParallelism()],
])("%o gives %i cores", (settings, cores) => {
  expect(sparkSettings(confOf(settings), inventoryOf([])).cores).toBe(cores);
});

const GIB = 2 ** 30;

test.each([
  ["this machine's cores decide the size", 10 * MIB, {}, "stood in. Give"],
  ["more cores would lower the size", 1024 * GIB, {}, "holds for up to 8,192 cores"],
  [
    "a standalone master decides",
    GIB,
    { "spark.master": "spark://m:1", "spark.executor.instances": 3 },
    "stood in",
  ],
  [
    "executors come and go",
    GIB,
    { "spark.executor.instances": 3, "spark.dynamicAllocation.enabled": true },
    "3 is a guess",
  ],
])("warns of assumed cores where %s", async (_, length, settings, words) => {
  const { warnings } = await planned("spark", [{ path: "hdfs://nn/f", length }], settings);
  expect(warnings).toEqual([{ code: "CORES_ASSUMED", message: expect.stringContaining(words) }]);
});

test.each([
  [10 * MIB, { [MAX_BYTES]: "1m" }],
  [10 * MIB, { "spark.default.parallelism": 8 }],
  [MIB, {}],
])("no number of cores changes the plan of %i bytes under %o", async (length, settings) => {
  expect((await planned("spark", [{ path: "hdfs://nn/f", length }], settings)).warnings).toEqual([]);
});

test("has no split files", async () => {
  const { plan } = await planned("spark", [fileOf("f", 10)]);
  expect(() => encoded(plan)).toThrow("Spark has no split files");
});

test.each([
  [MAX_BYTES, "0"],
  [MAX_BYTES, "1.5g"],
  [MAX_BYTES, "-1"],
  [MAX_BYTES, "1"],
  ["spark.sql.files.maxPartitionNum", "0"],
  ["spark.default.parallelism", "many"],
])("refuses %s=%s by name", async (key, value) => {
  const files = [{ path: "hdfs://nn/huge", length: 2 ** 50 }];
  await expect(planned("spark", files, { [key]: value })).rejects.toThrow(`${key}="${value}"`);
});
