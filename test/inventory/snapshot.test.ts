import { lstatSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { crc32, gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { InventoryBuilder } from "../../src/core/inventory/builder.js";
import { directoriesOf } from "../../src/core/inventory/directories.js";
import { type Inventory } from "../../src/core/inventory/inventory.js";
import { HEADER_BYTES } from "../../src/inventory/snapshot-format.js";
import { writeSnapshot } from "../../src/inventory/snapshot-writer.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { SplitwrightError } from "../../src/core/support/errors.js";
import { packageFile } from "../../src/support/package-file.js";
import { jsonLines, scratch, splitwright } from "../support/cli.js";
import { fuzzing } from "./damage.js";
import { columnsOf, confOf, fixture, outcomeOf, readListing } from "./support.js";

const VERSIONS = [1, 2, 3];
const savedAs = (version: number) =>
  readFileSync(packageFile(`test/fixtures/snapshots/version-${version}.snapshot`));
const ATTACHMENTS = { extra: Uint8Array.of(1, 2, 3) };

/** What the fixture of that version holds, still open for more. */
function sampleBuilder(version: number) {
  const inventory = new InventoryBuilder();
  const nodes = [inventory.nodes.intern("dn1", "/r1", "10.0.0.1:9866"), inventory.nodes.intern("dn2")];
  inventory.addFile("hdfs://nn/日志", 0, 0, 1);
  inventory.addFile("hdfs://nn/日志/a", 600, 100, 2);
  for (let end = 100; end <= 600; end += 100) {
    inventory.addBlock(end);
    for (const node of nodes) inventory.addReplica(node, end === 100 && node === 1);
  }
  if (version > 1) {
    inventory.describeLast(1_767_225_600_000, "etl");
  }
  if (version > 2) {
    inventory.addFile("hdfs://nn/日志/ragged", 9, 100);
    for (const end of [2, 3, 9]) inventory.addBlock(end);
    inventory.addReplica(nodes[0]);
    inventory.setFact("rows", 7);
    inventory.setList("splitOffsets", [4, 6]);
  }
  if (version > 1) inventory.startSegment();
  inventory.addFile("s3a://bucket/b.gz", 2 ** 53 - 1, 2 ** 25);
  inventory.notes.push({ code: "NO_LOCATIONS", message: "b.gz has none." });
  return inventory;
}

const sample = (version = 3) => Object.assign(sampleBuilder(version).seal(), { attachments: ATTACHMENTS });

async function bytesOf(inventory: Inventory) {
  const file = join(scratch(), "snapshot");
  const size = await writeSnapshot(inventory, file);
  expect(lstatSync(file).size).toBe(size);
  return readFileSync(file);
}

function withChecksums(bytes: Buffer) {
  bytes.writeUInt32LE(crc32(bytes.subarray(0, HEADER_BYTES - 4)), HEADER_BYTES - 4);
  bytes.writeUInt32LE(crc32(bytes.subarray(HEADER_BYTES, -4)), bytes.length - 4);
  return bytes;
}

test.each(VERSIONS)("version %i is read", async (version) => {
  const inventory = await readListing(savedAs(version));
  expect(columnsOf(inventory)).toEqual(columnsOf(sample(version)));
  expect(inventory.nodes.addresses).toEqual(["10.0.0.1:9866", "dn2"]);
  expect(inventory.notes).toEqual([
    { code: "NO_LOCATIONS", message: "when the snapshot was taken: b.gz has none." },
  ]);
  const unseen = version < 3 && { unseenLogs: new Uint8Array(0) };
  expect(inventory.attachments).toEqual({ ...(version > 1 && ATTACHMENTS), ...unseen });
  expect([0, 1, 2].map((file) => [inventory.modificationTime(file), inventory.owner(file)].join())).toEqual([
    ",",
    version > 1 ? "1767225600000,etl" : ",",
    ",",
  ]);
  expect([inventory.fact("rows", 2), ...inventory.list("splitOffsets", 2)]).toEqual(
    version > 2 ? [7, 4, 6] : [NaN],
  );
});

test("facts that were added after sealing follow a selection into a snapshot", async () => {
  const known = sample().withFacts({ deleteBytes: Float64Array.of(0, 10, 20, 30) });
  const loaded = await readListing(await bytesOf(known.select(Uint32Array.of(3, 2, 1))));
  expect([...loaded.facts("deleteBytes"), ...loaded.facts("rows")]).toEqual([30, 20, 10, NaN, 7, NaN]);
  expect([0, 1, 2].map((file) => [...loaded.list("splitOffsets", file)])).toEqual([[], [4, 6], []]);
});

test("version 3 is written", async () => {
  expect(await bytesOf(sample())).toEqual(savedAs(3));
  expect(await bytesOf(await readListing(savedAs(3)))).toEqual(savedAs(3));
});

test("a selection is saved without a trace of the files that it leaves out", async () => {
  const selection = sample(1).select(Uint32Array.of(2, 0, 2));
  const bytes = await bytesOf(selection);
  expect(columnsOf(await readListing(bytes))).toEqual(columnsOf(selection));
  expect(bytes.includes("日志/")).toBe(false);
});

test("an empty inventory, and one of many slices, come back the same, gzipped too", async () => {
  const large = sampleBuilder(1);
  large.addFile("/large", 600_000, 1);
  for (let end = 1; end <= 600_000; end++) {
    large.addBlock(end === 9 ? 8 : end);
    large.addReplica(end % 2);
  }
  for (const inventory of [new InventoryBuilder().seal(), large.seal()]) {
    const bytes = await bytesOf(inventory);
    expect((await bytesOf(await readListing(bytes))).equals(bytes)).toBe(true);
    const loaded = await readListing(gzipSync(bytes, { level: 1 }));
    expect((await bytesOf(loaded)).equals(bytes)).toBe(true);
    expect(loaded.blockCount).toBe(inventory.blockCount);
  }
});

describe("damage", () => {
  test.each(VERSIONS)(
    "in version %i a flipped bit, a cut and a longer tail are refused by name",
    async (version) => {
      const whole = savedAs(version);
      const copies = [Buffer.concat([whole, Buffer.of(0)])];
      for (let at = 0; at < whole.length; at += at < HEADER_BYTES ? 1 : 3) {
        copies.push(Buffer.from(whole.with(at, whole[at] ^ (1 << (at % 8)))));
        if (at % 5 === 0) copies.push(whole.subarray(0, at));
      }
      // Gzip hides the size, as a pipe does.
      copies.push(gzipSync(copies[0]), gzipSync(whole.subarray(0, -1)));
      for (const copy of copies)
        expect((await outcomeOf(copy, { engine: "ts" })).refused).toMatch(
          /listing is (damaged|not a listing|empty)/,
        );
    },
  );

  test("a later version asks for an upgrade", async () => {
    const later = withChecksums(Buffer.from(savedAs(1).with(8, 4)));
    await expect(readListing(later)).rejects.toThrow(/format version 4 .* Upgrade/);
  });

  test("a header that claims more than memory holds is refused before reading", async () => {
    const huge = withChecksums(Buffer.from(savedAs(1)).fill(0xff, 12, 24));
    await expect(readListing(huge)).rejects.toThrow(/cut short/);
    await expect(readListing(gzipSync(huge))).rejects.toMatchObject({ code: "OUT_OF_MEMORY" });
  });

  test.each([
    ["fileLength", 1, -1],
    ["fileLength", 1, NaN],
    ["fileLength", 0, -0],
    ["fileLength", 0, 2 ** 53],
    ["blockSize", 1, 0.5],
    ["modified", 1, Infinity],
    ["owner", 1, 2],
    ["prefixStart", 2, 999],
    ["prefixBytes", 0, 0xff],
    ["prefixBytes", 9, 0x41],
    ["filePrefix", 1, 2],
    ["fileNameStart", 0, 1],
    ["fileNames", 0, 0xff],
    ["blockCount", 1, 12, "blockList"],
    ["blockCount", 1, 5, "blockList"],
    ["blockCount", 2, 2, "blockList"],
    ["blockSize", 1, 0, "blockList"],
    ["blockList", 2, 1],
    ["blockList", 3, 2],
    ["blockList", 4, 8],
    ["blockList", 4, Infinity],
    ["blockListStart", 3, 7],
    ["replicaStart", 1, 13],
    ["replicaStart", 1, 6, "blockList"],
    ["replicas", 1, 4],
    ["splitOffsets", 0, -1],
  ])("%s[%i] = %d is refused though its checksum is right", async (column, index, value, blamed = column) => {
    const inventory = sample();
    directoriesOf(inventory);
    inventory.stretches()[0].columns[column].array[index] = value;
    const bytes = await bytesOf(inventory);
    for (const engine of ["wasm", "ts"] as const) {
      await expect(readListing(bytes, { engine })).rejects.toThrow(`its column ${blamed} is impossible`);
    }
  });

  test.each([
    ["starts", 0, ~0],
    ["starts", 0, ~9],
    ["starts", 1, 3],
    ["ends", 1, 9],
  ])("a directory's link with %s[%i] = %i is refused", async (column, index, value) => {
    const inventory = sample();
    directoriesOf(inventory).entries[column].array[index] = value;
    await expect(readListing(await bytesOf(inventory))).rejects.toThrow("its directories are impossible");
  });

  test("a column that only a later release knows asks for an upgrade", async () => {
    const later = Buffer.from(savedAs(3).toString("latin1").replace('"rows"', '"next"'), "latin1");
    await expect(readListing(withChecksums(later))).rejects.toThrow(/has a column "next" .* Upgrade/);
  });

  test("a column that is named twice is refused", async () => {
    const twice = Buffer.from(savedAs(3).toString("latin1").replace('"blockSize"', '"fileFlags"'), "latin1");
    await expect(readListing(withChecksums(twice))).rejects.toThrow(
      "its list of nodes and notes is malformed",
    );
  });

  test.each(VERSIONS)(
    "a crafted version %i is refused or planned, alike by both engines",
    async (version) => {
      const whole = savedAs(version);
      const edit = fc.tuple(
        fc.noBias(fc.integer({ min: 8, max: whole.length - 5 })),
        fc.oneof(fc.nat(8), fc.nat(255)),
      );
      const conf = confOf({ "mapreduce.job.maps": 7 });
      const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 2 }), async (edits) => {
        const bytes = Buffer.from(whole);
        for (const [at, byte] of edits) bytes[at] = byte;
        const outcomes = [];
        for (const engine of ["wasm", "ts"] as const) {
          try {
            const inventory = await readListing(withChecksums(bytes), { engine });
            const plan = await planSplits({
              inventory,
              engine,
              conf,
              planner: "mapred",
              paths: "/",
              recursive: true,
            });
            outcomes.push(plan.count > 1000 ? plan.count : [...plan]);
          } catch (error) {
            if (!(error instanceof SplitwrightError)) throw error;
            outcomes.push(error.message);
          }
        }
        expect(outcomes[0]).toEqual(outcomes[1]);
      });
      await fc.assert(property, fuzzing(80));
    },
  );
});

describe("writing", () => {
  test("an aborted write leaves the old file, and nothing else", async () => {
    const directory = scratch({ snapshot: "old" });
    const controller = new AbortController();
    const observer = { signal: controller.signal, onProgress: () => controller.abort() };
    await expect(writeSnapshot(sample(), join(directory, "snapshot"), observer)).rejects.toMatchObject({
      name: "AbortError",
    });
    expect(readdirSync(directory)).toEqual(["snapshot"]);
    expect(readFileSync(join(directory, "snapshot"), "utf8")).toBe("old");
  });

  test("a link is followed; a directory, a URI and a path through a file are refused", async () => {
    const directory = scratch({ target: "old" });
    symlinkSync("target", join(directory, "link"));
    await writeSnapshot(sample(), join(directory, "link"));
    expect(readFileSync(join(directory, "target"))).toEqual(savedAs(3));
    for (const file of [directory, "hdfs://nn/snapshot", join(directory, "target/inside")]) {
      await expect(writeSnapshot(sample(), file)).rejects.toMatchObject({ code: "CANNOT_WRITE_SNAPSHOT" });
    }
  });
});

describe("the snapshot command", () => {
  test("later plans equal direct ones, with paths and without, after the input has gone", () => {
    const cwd = scratch({
      "in/a": "x".repeat(250),
      "in/_SUCCESS": "",
      "in/sub/b": "yy",
      "in/sub/c.txt": "z",
    });
    const plan = (...args: string[]) => {
      const { stdout, stderr } = splitwright(
        ["plan", "--format", "jsonl", "--recursive", "-D", "mapred.max.split.size=100", ...args],
        { cwd },
      );
      expect(stdout, stderr).not.toBe("");
      return jsonLines(stdout);
    };
    const [all, some] = [plan("in"), plan("in/*/*.txt")];
    const taken = splitwright(["snapshot", "in", "--recursive", "--out", "out/s"], { cwd });
    expect(taken.stdout).toMatch(/^Saved out\/s .*: 3 files, 3 blocks, 253 B; 1 entry skipped\n$/);
    rmSync(join(cwd, "in"), { recursive: true });
    expect(plan("--inventory", "out/s")).toEqual(all);
    expect(plan("--inventory", "out/s", "in/*/*.txt")).toEqual(some);
  });

  test("a listing on standard input becomes a snapshot that standard input can carry", () => {
    const cwd = scratch();
    const input = gzipSync(fixture("hdfs-2.7-fsck.txt"));
    expect(splitwright(["snapshot", "--inventory", "-", "--out", "s"], { cwd, input }).stderr).toMatch(
      /by IP address/,
    );
    const args = ["plan", "--inventory", "-", "/logs", "--recursive", "--format", "jsonl"];
    const splits = jsonLines(splitwright(args, { input: readFileSync(join(cwd, "s")) }).stdout);
    expect(splits).toHaveLength(15);
    expect(splits).toEqual(jsonLines(splitwright(args, { input }).stdout));
  });

  test("a failed listing writes nothing", () => {
    const cwd = scratch();
    expect(splitwright(["snapshot", "absent", "--out", "s"], { cwd }).status).toBe(2);
    expect(readdirSync(cwd)).toEqual([]);
  });
});
