import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FileFlag, type Inventory } from "../../../src/core/inventory/inventory.js";
import { readInventory } from "../../../src/inventory/read-inventory.js";
import { planSplits } from "../../../src/plan/plan-splits.js";
import { columnsOf, noteCodes, rowOf } from "../support.js";

/** The kinds of image that Images.java is asked for. From 3.5 on, compressed images have sub-sections too. */
export const IMAGE_KINDS: Record<string, string[]> = {
  "2.7.7": ["plain", "Default", "Gzip", "BZip2"],
  "3.4.2": ["plain", "sub-sections", "Default", "Gzip", "BZip2", "Snappy", "Lz4"],
  "3.5.0": ["Default", "Gzip", "BZip2", "Snappy"],
};

/** As Images.java lists them. */
export function filesOf(inventory: Inventory) {
  return Array.from({ length: inventory.fileCount }, (_, file) => file)
    .filter((file) => !inventory.hasFlag(file, FileFlag.directory))
    .map((file) => [
      inventory.path(file),
      inventory.length(file),
      inventory.blockSize(file),
      inventory.modificationTime(file),
      inventory.owner(file),
    ]);
}

/** Holds the images in a directory against what their NameNode answered while it ran. */
export function testSavedImages(release: string, directory: () => string) {
  const live = () => JSON.parse(readFileSync(join(directory(), "live.json"), "utf8"));
  const image = (kind: string) => join(directory(), `${kind}.fsimage`);

  test.for(IMAGE_KINDS[release])(
    `a %s image of Hadoop ${release} gives the live listing and plan`,
    async (kind) => {
      for (const engine of ["wasm", "ts"] as const) {
        const inventory = await readInventory(image(kind), { engine });
        expect(filesOf(inventory)).toEqual(live().listing);
        const plan = await planSplits({ inventory, engine, paths: "/data", recursive: true });
        expect([...plan].map((split) => Object.values(split).slice(0, 3))).toEqual(live().splits);
      }
    },
  );

  if (IMAGE_KINDS[release].includes("plain")) {
    test(`the XML that oiv of Hadoop ${release} prints gives what its image gives`, async () => {
      const [xml, plain] = await Promise.all(
        [join(directory(), "plain.xml"), image("plain")].map((it) => readInventory(it)),
      );
      expect(columnsOf(xml)).toEqual(columnsOf(plain));
      expect(noteCodes(xml).sort()).toEqual(noteCodes(plain));
    });
  }

  test(`an image of Hadoop ${release} shows exact blocks, open and striped files, and empty directories`, async () => {
    const inventory = await readInventory(image("Default"));
    const flagged = (flag: number) =>
      filesOf(inventory)
        .map(([path]) => path as string)
        .filter((path) => inventory.hasFlag(rowOf(inventory, path), flag));
    const block = (path: string, offset: number) => inventory.blockAt(rowOf(inventory, path), offset);

    expect(block("/data/appended/ragged", 1000)).toMatchObject({ offset: 1000, length: 4096, hosts: [] });
    expect(flagged(FileFlag.open)).toEqual(["/data/open/log", "/data/open/new", "/data/open/reopened"]);
    const striped = release.startsWith("2") ? [] : ["/data/striped/groups", "/data/striped/small"];
    expect(flagged(FileFlag.erasureCoded)).toEqual(striped);
    expect((await planSplits({ inventory, paths: "/data/plain/nothing" })).count).toBe(0);
    expect(noteCodes(inventory)).toEqual(["NO_LOCATIONS", "SYMLINKS_OMITTED"]);
  });
}
