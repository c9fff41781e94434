// S3 Inventory parts from ORC's own writer. With SPLITWRIGHT_RECORD=1, this renews the Node-only suite's fixtures.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readInventory } from "../../src/inventory/read-inventory.js";
import { packageFile } from "../../src/support/package-file.js";
import { filesOf } from "../inventory/image/saved-images.js";
import { currentObjects, RECORDED_STRIPES, reportStripes } from "../inventory/listings/report-rows.js";
import { askPeer } from "./peers.js";

const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
afterAll(() => rmSync(directory, { recursive: true }));

test("an ORC report gives the objects that were written, in each codec and encoding", async () => {
  const recorded = process.env.SPLITWRIGHT_RECORD ? packageFile("test/fixtures/listings") : directory;
  const parts = [
    ...["NONE", "ZLIB", "SNAPPY", "LZ4", "ZSTD"].map((codec, index) => ({
      path: join(directory, codec),
      codec,
      version: index === 2 ? "0.11" : "0.12",
      stripes: reportStripes(codec === "ZLIB" ? 9000 : 700, index + 2),
    })),
    { path: join(directory, "empty"), codec: "ZLIB", version: "0.12", stripes: [] },
    {
      path: join(recorded, "s3-inventory-zlib.orc"),
      codec: "ZLIB",
      version: "0.11",
      stripes: RECORDED_STRIPES,
    },
    {
      path: join(recorded, "s3-inventory-plain.orc"),
      codec: "NONE",
      version: "0.12",
      stripes: RECORDED_STRIPES,
    },
  ];
  await askPeer("formats", "InventoryReport", parts);
  for (const { path, stripes } of parts)
    expect(filesOf(await readInventory(path)).sort()).toEqual(currentObjects(stripes).sort());
});
