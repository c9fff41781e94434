import fc from "fast-check";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Path } from "../../src/core/fs/path.js";
import { InventoryBuilder } from "../../src/core/inventory/builder.js";
import { directoriesOf, NONE, readDirectories } from "../../src/core/inventory/directories.js";
import { FileFlag } from "../../src/core/inventory/inventory.js";
import { Pace } from "../../src/core/support/pace.js";
import { planSplits, readInventory, writeSnapshot } from "../../src/index.js";
import { scratch } from "../support/cli.js";
import { inventoryOf } from "../support/layouts.js";
import { useSmallSegments } from "../support/segments.js";
import { treeOf } from "./support.js";

// Roots and names that begin with each other.
const roots = fc.constantFrom("", "/", "//h/", "file:/", "file://h/", "hdfs://nn/", "hdfs://nn:1/");
const names = fc.array(fc.constantFrom("a", "ab", "b", "h", "é"), { minLength: 1, maxLength: 4 });
const entries = fc.array(fc.tuple(roots, names, fc.boolean()), { maxLength: 40, size: "max" });

function rooted(text: string) {
  const path = new Path(text);
  return path.isAbsolute ? path : path.withPathname(`/${path.pathname}`);
}

test("the table has each directory once, parents first, and knows the one of each file", () => {
  useSmallSegments(7);
  const property = fc.asyncProperty(entries, async (rows) => {
    const builder = new InventoryBuilder("ts");
    const expected = new Set<string>();
    for (const [root, names, isDirectory] of rows) {
      const path = rooted(root + names.join("/"));
      builder.addFile(root + names.join("/"), 0, 0, isDirectory ? FileFlag.directory : 0);
      for (let above = isDirectory ? path : path.parent; !expected.has(`${above}`); above = above.parent)
        expected.add(`${above}`);
    }
    const inventory = builder.seal();
    const table = await readDirectories(inventory);
    const directories = Array.from({ length: table.count }, (_, directory) => directory);
    expect(directories.map((directory) => table.pathOf(directory)).sort()).toEqual([...expected].sort());
    for (const directory of directories.filter((directory) => table.parent(directory) !== NONE)) {
      expect(table.parent(directory)).toBeLessThan(directory);
      expect(table.child(table.parent(directory), Buffer.from(table.name(directory)))).toBe(directory);
    }
    table.ofFiles().forEach((directory, file) => {
      if (!rows[file][2]) expect(table.pathOf(directory)).toBe(`${rooted(inventory.path(file)).parent}`);
    });
  });
  return fc.assert(property, { seed: 4, numRuns: 200 });
});

test("a selection and a snapshot have the directories that their paths spell, without reading those", () => {
  useSmallSegments(7);
  const file = join(scratch(), "snapshot");
  const property = fc.asyncProperty(entries, fc.array(fc.nat(), { maxLength: 5 }), async (rows, picks) => {
    const builder = new InventoryBuilder("ts");
    for (const [root, names, isDirectory] of rows)
      builder.addFile(root + names.join("/"), 0, 0, isDirectory ? FileFlag.directory : 0);
    const written = builder.seal();
    await writeSnapshot(written, file);
    const source = await readInventory(file, { engine: "ts" });
    expect(treeOf(source.directories)).toEqual(treeOf(directoriesOf(written)));
    const files = [...rows.keys()].filter((row) => !rows[row][2]);
    const chosen = Uint32Array.from(
      files.length > 0 ? picks.slice(0, 4) : [],
      (pick) => files[pick % files.length],
    );
    const expected = treeOf(directoriesOf(source.select(chosen).detached()));
    for (const { columns } of source.stretches()) columns.prefixBytes.array.fill(0x78);
    expect(treeOf(directoriesOf(source.select(chosen)))).toEqual(expected);
  });
  return fc.assert(property, { seed: 4, numRuns: 60 });
});

test("selections of one inventory can find their directories at the same time", async () => {
  useSmallSegments(2);
  const due = vi.spyOn(Pace.prototype, "due").mockReturnValue(true);
  onTestFinished(() => due.mockRestore());
  const source = inventoryOf([..."abcdef"].map((name) => ({ path: `/in/${name}`, blockSize: 1 })));
  directoriesOf(source);
  const selections = [Uint32Array.of(0, 2, 4), Uint32Array.of(1, 3, 5)].map((files) => source.select(files));
  const tables = await Promise.all(selections.map((selection) => readDirectories(selection)));
  expect(tables.map(treeOf)).toEqual(
    selections.map((selection) => treeOf(directoriesOf(selection.detached()))),
  );
});

test("many globs give what each gives alone, and read each name once", async () => {
  const paths = ["a", "a b", "a!", "a-b", "b"].flatMap((directory) =>
    ["p2", "p10", "p1", "q"].map((name) => `/d/${directory}/${name}`),
  );
  const inventory = inventoryOf(paths.map((path) => ({ path, blockSize: 1 })));
  const filesOf = async (globs: string[]) => {
    const chosen = (await planSplits({ inventory, paths: globs })).inventory;
    return Array.from({ length: chosen.fileCount }, (_, file) => chosen.path(file));
  };
  const globs = [
    "/d/*/p?",
    "/d/a*",
    "/d/a*/q",
    "/d/b/p1",
    "/d/b/p*",
    "/d/b/*1*",
    "/d/{b/q,a/p1}",
    "/d/b",
    "/d/*/p?",
  ];
  expect(await filesOf(globs)).toEqual((await Promise.all(globs.map((glob) => filesOf([glob])))).flat());
  // As whole URIs, in which a slash comes after "!", "%20" and "-".
  expect(await filesOf(["/d/a*/q"])).toEqual(["/d/a!/q", "/d/a b/q", "/d/a-b/q", "/d/a/q"]);

  let reads = 0;
  const { withName } = inventory;
  inventory.withName = (file, use) => (reads++, withName.call(inventory, file, use));
  inventory.name = undefined;
  await filesOf(["/d/b/p1?", "/d/b/q*", "/d/b/?2"]);
  expect(reads).toBe(4);
});
