import { join } from "node:path";
import { expect, test } from "vitest";
import { readInventory } from "../../../src/inventory/read-inventory.js";
import { writeSnapshot } from "../../../src/inventory/snapshot-writer.js";
import { planSplits } from "../../../src/plan/plan-splits.js";
import { scratch } from "../../support/cli.js";
import { pathsOf, readListing } from "../support.js";

/** A path that ends in a slash is a directory. */
const ls = (...paths: string[]) =>
  readListing(
    paths
      .map((path) => `${path.endsWith("/") ? "d" : "-"}rw-r--r--   3 etl etl 9 2026-01-01 00:00 ${path}\n`)
      .join(""),
  );

test("without a path, hidden files and directories are left out and reported", async () => {
  const inventory = await ls("/out/b", "/out/_SUCCESS", "/out/d/_temporary/0/x", "/out/d/a", "/out/.a.crc");
  const plan = await planSplits({ inventory });
  expect(pathsOf(plan.inventory)).toEqual(["/out/b", "/out/d/a"]);
  expect(plan.skipped.slice().map(({ path, rule }) => `${rule} ${path}`)).toEqual([
    "hidden /out/d/_temporary",
    "hidden /out/_SUCCESS",
    "hidden /out/.a.crc",
  ]);
});

test.each([
  ["a hidden name above the root", ["/t/.snapshot/s1/a", "/t/.snapshot/s1/d/b", "/t/.snapshot/s1/_c"], 2],
  ["a hidden root", ["/u/.Trash/Current/", "/u/.Trash/Current/a"], 1],
  ["a root that holds only a hidden directory", ["/out/_temporary/", "/out/_temporary/a"], 0],
  ["relative paths", ["_temporary/a", "d/a"], 1],
  ["a root on each store", ["hdfs://a/_x/1", "hdfs://b/y/2", "hdfs://b/y/_z/3"], 2],
])("%s", async (_, paths, files) => {
  expect((await planSplits({ inventory: await ls(...paths) })).inventory.fileCount).toBe(files);
});

test("Spark keeps the hidden names that it keeps live", async () => {
  const inventory = await ls("/t/_c=1/a", "/t/_c=2/a", "/t/_SUCCESS");
  expect(pathsOf((await planSplits({ inventory, planner: "spark" })).inventory)).toHaveLength(2);
});

test("a snapshot of chosen input is planned whole", async () => {
  const chosen = await planSplits({
    inventory: await ls("/t/_a/1", "/t/b/2", "/t/_3"),
    paths: "/t/_a/*,/t/b",
  });
  const file = join(scratch(), "snapshot");
  await writeSnapshot(chosen.inventory, file);
  for (const inventory of [chosen.inventory, await readInventory(file)]) {
    expect(pathsOf((await planSplits({ inventory })).inventory)).toEqual(["/t/_a/1", "/t/b/2"]);
  }
});
