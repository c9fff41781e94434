import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as core from "../../src/core/index.js";
import { planSplits } from "../../src/index.js";
import { CODES } from "../../src/core/support/codes.js";
import { packageFile } from "../../src/support/package-file.js";
import { bundledConsumer } from "../support/core-consumer.js";
import { inventoryOf, layouts, MAX_SIZE } from "../support/layouts.js";

const filesNamed = (...paths: string[]) =>
  core.createInventory({ paths, lengths: paths.map(() => 5), blockSize: 8 });

async function outcome(plan: typeof planSplits, options) {
  const warnings = [];
  const result = await plan({ ...options, onWarning: (warning) => warnings.push(warning) }).then(
    (made) => [[...made], made.skipped],
    (error) => error.message,
  );
  return JSON.stringify([result, warnings]);
}

test("the core gives the plans, warnings and errors of the package", () =>
  fc.assert(
    fc.asyncProperty(
      layouts,
      fc.constantFrom("file", "mapred", "nline", "combine", "balanced", "spark", "tez"),
      fc.subarray(
        ["/in/_SUCCESS", "/in/_metadata", "/in/a._COPYING_", "/t/_delta_log/0.json", "/h/base_0000001/0"],
        { maxLength: 2 },
      ),
      async ({ files, settings }, planner, odd) => {
        const inventory = inventoryOf([...files, ...odd.map((path) => ({ path, blockSize: 8, length: 5 }))]);
        const sizes = { [MAX_SIZE]: 2 ** 44, "spark.sql.files.maxPartitionBytes": 2 ** 44 };
        const options = { inventory, planner, settings: { ...sizes, ...settings } };
        expect(await outcome(core.planSplits, options)).toBe(await outcome(planSplits, options));
      },
    ),
    { seed: 20, numRuns: 70 },
  ));

test("bundled for a browser, it plans on WebAssembly with nothing of Node's", async () => {
  const script = bundledConsumer(packageFile("."), "browser");
  expect(script).not.toMatch(/["']node:|\bBuffer\./);
  expect(script).not.toContain(CODES.errors.NO_SUCH_BUCKET.error);
  const host = { atob, performance, setTimeout, TextDecoder, TextEncoder, SharedArrayBuffer: undefined };
  const { plans, usedKernel } = await runInNewContext(`${script}; outcome`, host);
  expect([Object.keys(plans).length, usedKernel]).toEqual([6, true]);
});

test.each([
  [{ paths: "/a" }, 'the option "paths"'],
  [{ conf: {} }, 'the option "conf"'],
  [{ settings: { "mapred.input.dir": "/a" } }, "mapreduce.input.fileinputformat.inputdir"],
  [{ inventory: "listing.txt" }, "createInventory"],
])("it refuses %o, and does not plan other files than were meant", async (options, blame) => {
  await expect(core.planSplits({ inventory: filesNamed("/a", "/b"), ...options })).rejects.toThrow(blame);
});
