import { lstatSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { crc32, gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { InventoryBuilder } from "../../src/inventory/builder.js";
import { type Inventory } from "../../src/inventory/inventory.js";
import { HEADER_BYTES } from "../../src/inventory/snapshot-format.js";
import { writeSnapshot } from "../../src/inventory/snapshot-writer.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { SplitwrightError } from "../../src/support/errors.js";
import { packageFile } from "../../src/support/package-file.js";
import { jsonLines, scratch, splitwright } from "../support/cli.js";
import { fuzzing } from "./damage.js";
import { columnsOf, confOf, fixture, outcomeOf, readListing } from "./support.js";

const [VERSION_1, VERSION_2] = [1, 2].map((version) =>
  readFileSync(packageFile(`test/fixtures/snapshots/version-${version}.snapshot`)),
);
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
    inventory.startSegment();
  }
  inventory.addFile("s3a://bucket/b.gz", 2 ** 53 - 1, 2 ** 25);
  inventory.notes.push({ code: "NO_LOCATIONS", message: "b.gz has none." });
  return inventory;
}

const sample = (version = 2) => Object.assign(sampleBuilder(version).seal(), { attachments: ATTACHMENTS });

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

test.each([1, 2])("version %i is read", async (version) => {
  const inventory = await readListing([VERSION_1, VERSION_2][version - 1]);
  expect(columnsOf(inventory)).toEqual(columnsOf(sample(version)));
  expect(inventory.nodes.addresses).toEqual(["10.0.0.1:9866", "dn2"]);
  expect(inventory.notes).toEqual([
    { code: "NO_LOCATIONS", message: "when the snapshot was taken: b.gz has none." },
  ]);
  expect(inventory.attachments).toEqual(version > 1 ? ATTACHMENTS : {});
  expect([0, 1, 2].map((file) => [inventory.modificationTime(file), inventory.owner(file)].join())).toEqual([
    ",",
    version > 1 ? "1767225600000,etl" : ",",
    ",",
  ]);
});

test("version 2 is written", async () => {
  expect(await bytesOf(sample())).toEqual(VERSION_2);
  expect(await bytesOf(await readListing(VERSION_2))).toEqual(VERSION_2);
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
    large.addBlock(end);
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
  test.each([1, 2])(
    "in version %i a flipped bit, a cut and a longer tail are refused by name",
    async (version) => {
      const whole = [VERSION_1, VERSION_2][version - 1];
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
    const later = withChecksums(Buffer.from(VERSION_1.with(8, 3)));
    await expect(readListing(later)).rejects.toThrow(/format version 3 .* Upgrade/);
  });

  test("a header that claims more than memory holds is refused before reading", async () => {
    const huge = withChecksums(Buffer.from(VERSION_1).fill(0xff, 12, 24));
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
    ["firstBlock", 0, 1],
    ["firstBlock", 1, 7],
    ["blockEnd", 2, 199],
    ["blockEnd", 5, 599],
    ["blockEnd", 5, Infinity],
    ["firstReplica", 2, 1],
    ["firstReplica", 5, 13],
    ["replicas", 1, 2],
    ["replicas", 11, 2 ** 32 - 1],
  ] as const)("%s[%i] = %d is refused though its checksum is right", async (column, index, value) => {
    const inventory = sample();
    inventory.stretches()[0].columns[column].array[index] = value;
    const bytes = await bytesOf(inventory);
    for (const engine of ["wasm", "ts"] as const) {
      await expect(readListing(bytes, { engine })).rejects.toThrow(`its column ${column} is impossible`);
    }
  });

  test.each([1, 2])("a crafted version %i is refused or planned, alike by both engines", async (version) => {
    const whole = [VERSION_1, VERSION_2][version - 1];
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
  });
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
    expect(readFileSync(join(directory, "target"))).toEqual(VERSION_2);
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
