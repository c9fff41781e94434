import fs from "node:fs";
import { open } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { directoriesOf } from "../../../src/core/inventory/directories.js";
import { readInventory, type InventoryOptions } from "../../../src/inventory/read-inventory.js";
import { SplitwrightError } from "../../../src/core/support/errors.js";
import { packageFile } from "../../../src/support/package-file.js";
import { ProtoMessage, ProtoReader } from "../../../src/support/protobuf.js";
import { failure } from "../../support/failure.js";
import { OWNERS, ROOT_ID, writeImage } from "../../support/image-writer.js";
import type { DirectoryEntry, ImageContent, Inode } from "../../support/image-writer.js";
import { countSharedCalls, useSmallSegments } from "../../support/segments.js";
import { fuzzing } from "../damage.js";
import { columnsOf, confOf, treeOf } from "../support.js";
import { filesOf, IMAGE_KINDS, testSavedImages } from "./saved-images.js";

const scratch = fs.mkdtempSync(join(tmpdir(), "splitwright-"));
const file = join(scratch, "fsimage_42");
const saved = (name: string) => packageFile(`test/fixtures/images/${name}.fsimage`);
const ENGINES = ["wasm", "ts"] as const;

afterAll(() => fs.rmSync(scratch, { recursive: true }));
afterEach(() => void vi.restoreAllMocks());

function read(bytes: Uint8Array, options?: InventoryOptions) {
  // Some file systems wait for the disk when a file is overwritten.
  fs.rmSync(file, { force: true });
  fs.writeFileSync(file, bytes);
  return readInventory(file, options);
}

for (const release of Object.keys(IMAGE_KINDS)) {
  testSavedImages(release, () => packageFile(`test/fixtures/images/${release}`));
}

test("no byte of the section with the secret keys is read", async () => {
  const bytes = fs.readFileSync(saved("3.4.2/plain"));
  const summary = new ProtoReader(bytes.subarray(-4 - bytes.readUInt32BE(bytes.length - 4))).bytes();
  const secrets = new ProtoMessage(summary)
    .messages(4)
    .find((section) => section.text(1) === "SECRET_MANAGER")!;
  const [start, end] = [secrets.number(3), secrets.number(3) + secrets.number(2)];
  expect(end - start).toBeGreaterThan(30);

  const handle = await open(saved("3.4.2/plain"));
  const reads = vi.spyOn(Object.getPrototypeOf(handle), "read");
  await handle.close();
  await readInventory(saved("3.4.2/plain"));
  let next = 0;
  const ranges = (reads.mock.calls as [Uint8Array, number, number, number | null][]).map(
    ([, , length, position]) =>
      position === null ? [next, (next += length)] : [position, position + length],
  );
  expect(ranges.length).toBeGreaterThan(4);
  expect(ranges.filter(([from, to]) => from < end && to > start)).toEqual([]);
});

interface Node {
  name: string;
  isReferenced: boolean;
  content: number[] | { children: Node[] };
}

const names = fc.string({ unit: fc.constantFrom(..."ab-é日"), minLength: 1, maxLength: 3 });
const blockLengths = fc.array(fc.constantFrom(0, 1, 127, 128, 2 ** 28, 2 ** 35 + 1, 2 ** 49), {
  maxLength: 9,
});

function children(depth: number): fc.Arbitrary<Node[]> {
  const content =
    depth === 0 ? blockLengths : fc.oneof(blockLengths, fc.record({ children: children(depth - 1) }));
  return fc.uniqueArray(fc.record({ name: names, isReferenced: fc.boolean(), content }), {
    selector: ({ name }) => name,
    maxLength: 6,
  });
}

/** An image of the tree, with an inode that no directory holds, and the files in the NameNode's order. */
function imageOf(tree: Node[], idStep: number) {
  const inodes: Inode[] = [
    { id: ROOT_ID, name: "" },
    { id: ROOT_ID + idStep, name: "deleted", blocks: [1] },
  ];
  const directories: DirectoryEntry[] = [];
  const references: number[] = [];
  const files: unknown[] = [];
  const signed = (name: string) => Buffer.from(name).map((byte) => byte ^ 0x80);
  const add = (parent: number, path: string, nodes: Node[]) => {
    const entry = { parent, children: [] as number[], references: [] as number[] };
    if (nodes.length > 0) directories.unshift(entry);
    for (const { name, isReferenced, content } of nodes.toSorted((a, b) =>
      Buffer.compare(signed(a.name), signed(b.name)),
    )) {
      const id = ROOT_ID + inodes.length * idStep;
      const blocks = Array.isArray(content) ? content : undefined;
      const [modified, owner] = [inodes.length, 1 + (inodes.length % 3)];
      inodes.push({ id, name, blocks, modified, owner });
      if (isReferenced) entry.references.push(references.push(id) - 1);
      else entry.children.push(id);
      if (Array.isArray(content)) {
        files.push([
          `${path}/${name}`,
          content.reduce((a, b) => a + b, 0),
          2 ** 27,
          modified,
          OWNERS[owner - 1],
        ]);
      } else add(id, `${path}/${name}`, content.children);
    }
  };
  add(ROOT_ID, "", tree);
  inodes.sort((a, b) => (a.id % 7) - (b.id % 7));
  return { content: { inodeCount: inodes.length, inodes, directories, references }, files };
}

test("any tree comes back in listing order, over many groups and segments", async () => {
  useSmallSegments(7);
  await fc.assert(
    fc.asyncProperty(children(3), fc.constantFrom(1, 1024, 2 ** 32), async (tree, idStep) => {
      const { content, files } = imageOf(tree, idStep);
      writeImage(file, content);
      for (const engine of ENGINES) {
        const inventory = await readInventory(file, { engine });
        expect(filesOf(inventory)).toEqual(files);
        expect(treeOf(inventory.directories)).toEqual(treeOf(directoriesOf(inventory.detached())));
      }
    }),
    fuzzing(20),
  );
});

test("threads share both passes, and the columns stay the same", async () => {
  const ids = Array.from({ length: 20_000 }, (_, at) => ROOT_ID + 1 + at);
  const inodes = ids.map((id) => ({
    id,
    name: `${id}`.padEnd(20 + (id % 90), "n"),
    blocks: id % 5 ? [id] : [9, id, 9],
  }));
  const children = ids.toSorted((a, b) => ((a * 7919) % 20_011) - ((b * 7919) % 20_011));
  const directories = [{ parent: ROOT_ID, children }];
  writeImage(file, {
    inodeCount: ids.length + 1,
    inodes: [...inodes, { id: ROOT_ID, name: "" }],
    directories,
  });
  const expected = JSON.stringify(columnsOf(await readInventory(file, { engine: "ts" })));
  useSmallSegments(16_500);
  const shared = countSharedCalls();
  // A worker that is still starting leaves everything to this thread.
  while (!(shared.decodeInodes && shared.unpackRecords)) {
    const before = shared.all;
    const inventory = await readInventory(file, { conf: confOf({ "splitwright.threads": 3 }) });
    if (shared.all > before) expect(JSON.stringify(columnsOf(inventory)) === expected).toBe(true);
  }
});

test("messages that are longer than a read are joined, and an abort is heard between reads", async () => {
  const blocks = Array<number>(500_000).fill(1000);
  const inodes = [
    { id: ROOT_ID, name: "" },
    { id: 20000, name: "a", blocks },
    { id: 20001, name: "b", blocks: [5] },
  ];
  writeImage(file, { inodeCount: 3, inodes, directories: [{ parent: ROOT_ID, children: [20000, 20001] }] });
  for (const engine of ENGINES) {
    const inventory = await readInventory(file, { engine });
    expect([inventory.blockCount, inventory.length(0), inventory.length(1)]).toEqual([
      500_001, 500_000_000, 5,
    ]);
  }
  const controller = new AbortController();
  const onProgress = ({ done }: { done: number }) =>
    void (done > 2 ** 20 && controller.abort(new Error("enough")));
  await expect(readInventory(file, { signal: controller.signal, onProgress })).rejects.toThrow("enough");
});

const root = { id: ROOT_ID, name: "" };
const leaf = (name: Inode["name"], blocks = [1]) => ({ id: 20000, name, blocks });
const under = (parent: number, ...children: number[]) => ({ parent, children });

test.for<[string, Partial<ImageContent>]>([
  ["announces 3", { inodeCount: 3 }],
  ["an inode that the image lacks", { directories: [under(ROOT_ID, 20000, 20001)] }],
  ["two inodes have one id", { inodeCount: 3, inodes: [root, leaf("a"), leaf("b")] }],
  ["inode 16385 is in two directories", { directories: [under(ROOT_ID, 20000), under(20000, ROOT_ID)] }],
  ["directory 16385 twice", { directories: [under(ROOT_ID, 20000), under(ROOT_ID, 20000)] }],
  ["lacks reference 0", { directories: [{ parent: ROOT_ID, children: [], references: [0] }] }],
  ["HDFS does not allow", { inodes: [root, leaf("a/b")] }],
  ["HDFS does not allow", { inodes: [root, leaf("..")] }],
  ["HDFS does not allow", { inodes: [root, leaf(Uint8Array.of(0x61, 0xff))] }],
  ["INODE section is malformed", { inodes: [root, leaf("a", [2 ** 52, 2 ** 52])] }],
  ["lacks owner 9", { inodes: [root, { ...leaf("a"), owner: 9 }] }],
  ["cannot be decompressed", { codec: "org.apache.hadoop.io.compress.GzipCodec" }],
  [
    "has children is not a directory",
    {
      inodeCount: 3,
      inodes: [root, leaf("a"), { id: 20001, name: "b" }],
      directories: [under(ROOT_ID, 20000), under(20000, 20001)],
    },
  ],
])("refuses an image with the words '%s'", async ([words, change]) => {
  writeImage(file, {
    inodeCount: 2,
    inodes: [root, leaf("a")],
    directories: [under(ROOT_ID, 20000)],
    ...change,
  });
  for (const engine of ENGINES) {
    await expect(readInventory(file, { engine })).rejects.toMatchObject(
      failure("DAMAGED_IMAGE", file, words),
    );
  }
});

test("names a codec that it lacks, and an image that was gzipped as a whole", async () => {
  writeImage(file, {
    inodeCount: 1,
    inodes: [root],
    directories: [],
    codec: "com.hadoop.compression.lzo.LzoCodec",
  });
  await expect(readInventory(file)).rejects.toMatchObject(failure("UNSUPPORTED_CODEC", "LzoCodec", "oiv"));
  await expect(read(gzipSync(fs.readFileSync(saved("3.4.2/plain"))))).rejects.toMatchObject(
    failure("BAD_INVENTORY", "NameNode image", "plain file"),
  );
});

test("an image that is cut anywhere is refused", async () => {
  const whole = fs.readFileSync(saved("3.4.2/sub-sections"));
  for (let length = 8; length < whole.length; length += length < 14 || length > whole.length - 64 ? 1 : 61) {
    await expect(read(whole.subarray(0, length))).rejects.toMatchObject(
      failure("DAMAGED_IMAGE", "cut short"),
    );
  }
});

test.for([
  ["3.4.2/sub-sections", 150],
  ["3.5.0/Default", 20],
] as const)(
  "damage to %s is refused by name or read, alike on both engines",
  { timeout: 600_000 },
  async ([name, runs]) => {
    const whole = fs.readFileSync(saved(name));
    const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 0x7f, 0x80, 0xff));
    const edit = fc.tuple(fc.noBias(fc.nat(whole.length - 1)), byte, fc.constantFrom(1, 1, 1, 2, 12));
    const outcome = (bytes: Buffer, engine: "wasm" | "ts") =>
      read(bytes, { engine }).then(filesOf, (error) => {
        expect(error).toBeInstanceOf(SplitwrightError);
        expect(["DAMAGED_IMAGE", "BAD_INVENTORY", "UNSUPPORTED_CODEC"]).toContain(error.code);
        return error.message;
      });
    await fc.assert(
      fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 2 }), async (edits) => {
        const bytes = Buffer.from(whole);
        for (const [at, value, count] of edits) bytes.fill(value, at, Math.min(bytes.length, at + count));
        expect(await outcome(bytes, "wasm")).toEqual(await outcome(bytes, "ts"));
      }),
      fuzzing(runs),
    );
  },
);
