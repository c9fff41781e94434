import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { listEntries } from "../../src/fs/contents.js";
import {
  MemoryFileSystem,
  Path,
  planSplits,
  readSplits,
  SplitwrightError,
  writeSplits,
} from "../../src/index.js";
import { decodeSplitFiles } from "../../src/plan/read-split-files.js";
import { confWith, encoded, inventoryOf } from "../support/layouts.js";

const largePlan = () =>
  planSplits({ inventory: inventoryOf([{ path: "/big", length: 200_000, blockSize: 1 }]) });
const names = async (fileSystem, path) =>
  (await listEntries(fileSystem, new Path(path))).map((entry) => entry.path.name);

test("a plan of many chunks arrives whole, and replaces earlier files and their checksums", async () => {
  const fileSystem = new MemoryFileSystem();
  for (const name of ["job.split", ".job.split.crc", "job.xml"]) fileSystem.addFile(`/out/${name}`, "old");
  const plan = await largePlan();
  const sizes = await writeSplits(plan, "mem://test/out", { fileSystems: [fileSystem] });
  expect(sizes).toEqual({ splitBytes: encoded(plan).split.length, metaInfoBytes: encoded(plan).meta.length });
  expect(await names(fileSystem, "mem://test/out")).toEqual(["job.split", "job.splitmetainfo", "job.xml"]);
  const stored = [...(await readSplits("mem://test/out", { fileSystems: [fileSystem] }))];
  expect([stored.length, stored.every(({ split }, task) => split.start === task)]).toEqual([200_000, true]);
});

test("a write that fails leaves the earlier files as they were", async () => {
  const fileSystem = new MemoryFileSystem();
  fileSystem.addFile("/out/job.split", "old");
  const create = fileSystem.create.bind(fileSystem);
  fileSystem.create = async (path, data) => {
    if (path.name.includes("metainfo")) return create(path, data);
    for await (const chunk of data) {
      fileSystem.addFile(path, chunk);
      throw new SplitwrightError("DISK_FULL", "no space left");
    }
  };
  await expect(
    writeSplits(await largePlan(), "mem://test/out", { fileSystems: [fileSystem] }),
  ).rejects.toThrow("no space");
  expect(await names(fileSystem, "mem://test/out")).toEqual(["job.split"]);
  expect(fileSystem.readText("/out/job.split")).toBe("old");
});

test("an aborted write leaves nothing", async () => {
  const fileSystem = new MemoryFileSystem();
  const controller = new AbortController();
  const options = {
    fileSystems: [fileSystem],
    signal: controller.signal,
    onProgress: () => controller.abort(),
  };
  await expect(writeSplits(await largePlan(), "mem://test/out", options)).rejects.toMatchObject({
    name: "AbortError",
  });
  expect(await names(fileSystem, "mem://test/")).toEqual([]);
});

test("cut host lists draw one warning with a count", async () => {
  const inventory = inventoryOf([
    { path: "/a", blockSize: 5, blocks: [{ length: 10, hosts: ["a", "b", "c"] }] },
  ]);
  const plan = await planSplits({ inventory, conf: confWith({ "mapreduce.job.max.split.locations": 2 }) });
  const warnings = [];
  await writeSplits(plan, "mem://test/out", {
    fileSystems: [new MemoryFileSystem()],
    onWarning: (w) => warnings.push(w.message),
  });
  expect(warnings).toEqual([expect.stringContaining("2 splits were cut to 2")]);
});

const recorded = ["job.split", "job.splitmetainfo"].map((name) =>
  readFileSync(`test/fixtures/vectors/slop-edge/${name}`),
);
const decode = (files) => [...decodeSplitFiles(files[0], files[1], new Path("/dir"))];

test.each([0, 1])("file %i cut short anywhere, or extended, is refused", (which) => {
  for (let length = 0; length < recorded[which].length; length++) {
    expect(() => decode(recorded.with(which, recorded[which].subarray(0, length)))).toThrow(
      /\/dir\/job\.split.* is damaged/,
    );
  }
  expect(() => decode(recorded.with(which, Buffer.concat([recorded[which], Buffer.of(0)])))).toThrow(
    "is damaged",
  );
});

test("changed bytes give a clear error or as many splits as before", () => {
  const count = decode(recorded).length;
  fc.assert(
    fc.property(
      fc.nat(1),
      fc.array(fc.tuple(fc.nat(800), fc.nat(255)), { minLength: 1, maxLength: 3 }),
      (which, changes) => {
        const damaged = Buffer.from(recorded[which]);
        for (const [at, value] of changes) damaged[at] = value;
        try {
          expect(decode(recorded.with(which, damaged))).toHaveLength(count);
        } catch (error) {
          expect(error).toBeInstanceOf(SplitwrightError);
        }
      },
    ),
    { seed: 5, numRuns: 2000 },
  );
});
