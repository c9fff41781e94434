import fc from "fast-check";
import { expect, test } from "vitest";
import { createInventory, planSplits } from "../../src/index.js";
import { useSmallSegments } from "../support/segments.js";
import { columnsOf, readListing } from "./support.js";

const HOSTS = ["a", "b", "é", "d"];
const name = fc.oneof(
  fc.stringMatching(/^[a-z0-9=_-]{1,40}$/),
  fc.constantFrom(".", "..", "", ".crc", "日志", "😀"),
);
const path = fc
  .tuple(fc.constantFrom("/", "/", "hdfs://nn/", "s3a://b/", "r/"), fc.array(name, { maxLength: 3 }))
  .map(([root, names]) => `${root}${[...names, "f"].join("/")}`);
const files = fc.array(fc.record({ path, length: fc.nat(50), blockSize: fc.constantFrom(7, 20) }), {
  maxLength: 30,
});

function arrowPaths(paths: string[]) {
  let end = 3;
  return {
    bytes: Buffer.from(`...${paths.join("")}`),
    starts: Int32Array.from([end, ...paths.map((path) => (end += Buffer.byteLength(path)))]),
  };
}

test("a program's columns give what the same files in JSON Lines give", () => {
  useSmallSegments(8);
  const options = fc.record({
    engine: fc.constantFrom("wasm", "ts"),
    isArrow: fc.boolean(),
    isIrregular: fc.boolean(),
    replication: fc.nat(3),
  });
  const property = fc.asyncProperty(
    files,
    options,
    async (files, { engine, isArrow, isIrregular, replication }) => {
      const [replicas, blockLengths, counts] = [[], [], []];
      const lines = files.map((file, row) => {
        const blocks = [];
        for (let offset = 0; offset < file.length; offset += blockLengths.at(-1)) {
          blockLengths.push(
            Math.min(file.length - offset, isIrregular ? 1 + (offset % 9) + (row % 3) : file.blockSize),
          );
          counts.push(isIrregular ? offset % 4 : replication);
          const held = Array.from({ length: counts.at(-1) }, (_, at) => (row + offset + at) % HOSTS.length);
          replicas.push(...held);
          const [hosts, racks] = [held.map((host) => HOSTS[host]), held.map((host) => `/r${host % 2}`)];
          blocks.push({ offset, length: blockLengths.at(-1), hosts, racks });
        }
        return JSON.stringify({ ...file, blocks, modificationTime: row, owner: `u${row % 2}` });
      });
      const paths = files.map(({ path }) => path);
      const inventory = createInventory({
        paths: isArrow ? arrowPaths(paths) : paths,
        lengths: isArrow
          ? BigInt64Array.from(files, ({ length }) => BigInt(length))
          : files.map(({ length }) => length),
        blockSize: files.map(({ blockSize }) => blockSize),
        hosts: HOSTS,
        racks: ["/r0", "/r1", "/r0", "/r1"],
        replicas: Uint8Array.from(replicas),
        ...(isIrregular ? { blockLengths, replication: counts } : { replication }),
        modificationTimes: [...files.keys()],
        owners: files.map((_, row) => `u${row % 2}`),
        engine,
      });
      if (files.length === 0) expect(inventory.fileCount).toBe(0);
      else expect(columnsOf(inventory)).toEqual(columnsOf(await readListing(`${lines.join("\n")}\n`)));
    },
  );
  return fc.assert(property, { seed: 20, numRuns: 80 });
});

test("thousands of paths cross the batches, and hidden names are planned like any other", async () => {
  const paths = Array.from(
    { length: 9000 },
    (_, file) => `/d/${file >> 6}/${file % 1000 ? "_" : "/é"}${file}`,
  );
  const inventory = createInventory({
    paths,
    lengths: paths.map((_, file) => 9000 - file),
    blockSize: 2 ** 20,
  });
  expect([...(await planSplits({ inventory }))].map(({ path }) => path)).toEqual(
    paths.map((path) => path.replace("//", "/")),
  );
});

const SOUND = {
  paths: ["/a", "/b"],
  lengths: [10, 25],
  blockSize: 10,
  hosts: ["x", "y"],
  replication: 1,
  replicas: [0, 1, 0, 1],
};

test("a BigInt does wherever a number does", () => {
  const given = { ...SOUND, lengths: [10, 25n], blockSize: 10n, replication: 1n };
  expect(columnsOf(createInventory(given))).toEqual(columnsOf(createInventory(SOUND)));
});

test("what is no set of columns, or no inventory, is refused as such", async () => {
  expect(() => createInventory([{ path: "/a", length: 1 }])).toThrow("Give an object of columns");
  await expect(planSplits({ inventory: SOUND })).rejects.toThrow("createInventory");
});

test.each([
  [{ lengths: [10] }, "lengths has 1 row for 2 paths, so row 1 is missing"],
  [{ lengths: [10, -1] }, "row 1 of lengths is -1"],
  [{ lengths: [0.5, 1] }, "row 0 of lengths is 0.5"],
  [{ lengths: [10, "25"] }, 'row 1 of lengths is "25"'],
  [{ lengths: BigInt64Array.of(1n, 2n ** 53n) }, "row 1 of lengths is 9007199254740992"],
  [{ lengths: [10n, null] }, "row 1 of lengths is null"],
  [{ lengths: [10n, "25"] }, 'row 1 of lengths is "25"'],
  [{ lengths: [10, 2 ** 40], replication: 0, replicas: [] }, "row 1 has 109,951,162,778 blocks"],
  [{ lengths: undefined }, "lengths is missing"],
  [{ blockSize: 0 }, "blockSize is 0"],
  [{ blockSize: [10, NaN] }, "row 1 of blockSize is NaN"],
  [{ paths: ["/a", ""] }, 'row 1 of paths is ""'],
  [{ paths: ["/a", "b/.."] }, 'row 1 of paths is "b/.."'],
  [{ paths: ["/a", 7] }, "row 1 of paths is 7"],
  [{ paths: ["/a\ud83d", "\ude00"] }, "row 0 of paths"],
  [{ paths: "/a" }, 'paths is "/a"'],
  [{ paths: { bytes: Buffer.from("/a/b"), starts: [0, 2, 5] } }, "row 1 of paths runs from byte 2 to 5 of 4"],
  [{ paths: { bytes: Buffer.from("/é/b"), starts: [0, 2, 5] } }, 'row 0 of paths is "not UTF-8"'],
  [{ replicas: [0, 1, 2, 1] }, "row 2 of replicas is 2"],
  [{ replicas: [0, 1, 0] }, "replicas has 3 rows, and 4 blocks with 1 each need 4, so row 3 is missing"],
  [{ replicas: null }, "replicas is null"],
  [{ replicas: undefined }, "hosts is given without replicas"],
  [{ hosts: ["x", ""] }, 'row 1 of hosts is ""'],
  [{ racks: ["/r"] }, "racks has 1 row for 2 hosts"],
  [{ blockLengths: [10, 20, 6] }, "the blocks of row 1 add up to 26 bytes"],
  [{ blockLengths: [10, 25, 1] }, "blockLengths[2] belongs to no file"],
  [{ modificationTimes: [0, Infinity] }, "row 1 of modificationTimes is Infinity"],
  [{ blocksize: 10 }, 'there is no column "blocksize"'],
])("%o is refused with its row", (change, message) => {
  expect(() => createInventory({ ...SOUND, ...change })).toThrow(
    expect.objectContaining({ code: "BAD_INVENTORY", message: expect.stringContaining(message) }),
  );
});
