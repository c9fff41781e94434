import { describe, expect, test } from "vitest";
import { blockSizesOf, confOf, noteCodes, pathsOf, readListing } from "../support.js";

const GOOD = '{"path":"/good","length":1,"blocks":[{"offset":0,"length":1,"hosts":["h"]}]}\n';
const blocks = (...spans: [number, number][]) =>
  spans.map(([offset, length]) => ({ offset, length, hosts: ["h"] }));
const lines = (...files: object[]) => files.map((file) => `${JSON.stringify(file)}\n`).join("");

describe.each(["wasm", "ts"] as const)("on %s", (engine) => {
  test("hosts, racks and cached hosts are kept by block", async () => {
    const first = { offset: 0, length: 200, hosts: ["a", "b"], racks: ["/r1", "/r2"], cachedHosts: ["b"] };
    const file = {
      path: "/f",
      length: 300,
      blockSize: 200,
      blocks: [first, { offset: 200, length: 100, hosts: ["a"] }],
    };
    const inventory = await readListing(lines(file, file), { engine });
    for (const row of [0, 1]) {
      expect(inventory.blockAt(row, 199)).toEqual(first);
      expect(inventory.blockAt(row, 200)).toEqual({
        ...file.blocks[1],
        racks: ["/default-rack"],
        cachedHosts: [],
      });
    }
    expect(inventory.notes).toEqual([]);
  });

  test("paths are spelled as Hadoop spells them", async () => {
    const paths = ["/a", "hdfs://nn//a/./b/../c/", "file:///x", "/a/.b", "/a/..", "/é\n"];
    const inventory = await readListing(lines(...paths.map((path) => ({ path, length: 0 }))), { engine });
    expect(pathsOf(inventory)).toEqual(["/a", "hdfs://nn/a/c", "file:/x", "/a/.b", "/", "/é\n"]);
  });

  test("a missing block size comes from the blocks, the setting, or an assumption", async () => {
    const text = lines(
      { path: "/given", length: 0, blockSize: 7 },
      { path: "/several", length: 250, blocks: blocks([0, 50], [50, 200]) },
      { path: "/one", length: 900, blocks: blocks([0, 900]) },
      { path: "/none", length: 900, blocks: null },
    );
    const inferred = await readListing(text, { engine });
    expect(blockSizesOf(inferred)).toEqual([7, 200, 900, 200]);
    expect(noteCodes(inferred)).toEqual(["NO_LOCATIONS", "BLOCK_SIZE_FROM_BLOCKS", "BLOCK_SIZE_ASSUMED"]);
    const set = await readListing(text, { engine, conf: confOf({ "dfs.blocksize": "1k" }) });
    expect(blockSizesOf(set)).toEqual([7, 200, 1024, 1024]);
    await expect(readListing(text, { conf: confOf({ "dfs.blocksize": 0 }) })).rejects.toThrow(
      /dfs.blocksize="0".* is no block size/,
    );
  });

  test("a misspelt key is pointed out", async () => {
    const { notes } = await readListing(`${GOOD}{"path":"/a","length":0,"blocksize":5}`, { engine });
    expect(notes[0].message).toMatch(/first 'blocksize' on line 2/);
  });

  test("lines longer than a chunk are read, and lines are counted across chunks", async () => {
    const long = {
      path: "/long",
      length: 40_000,
      blocks: blocks(...Array.from({ length: 40_000 }, (_, at): [number, number] => [at, 1])),
    };
    const text = GOOD.repeat(20_000) + lines(long, long) + GOOD;
    const inventory = await readListing(text, { engine });
    expect([inventory.fileCount, inventory.blockCount, inventory.totalBytes]).toEqual([
      20_003, 100_001, 100_001,
    ]);
    await expect(readListing(`${text}{`, { engine })).rejects.toThrow("line 20004:");
  });

  test.each([
    [
      { length: 9, blocks: blocks([0, 4], [5, 4]) },
      /block 1 of \/a has offset 5 where 4 is due, which leaves a gap/,
    ],
    [{ length: 9, blocks: blocks([0, 5], [4, 5]) }, /which leaves an overlap/],
    [{ length: 9, blocks: blocks([0, 5]) }, /end at 5, but its length is 9/],
    [{ length: 4, blocks: blocks([0, 5]) }, /end at 5, but its length is 4/],
    [{ length: 9, blocks: [] }, /\/a has length 9 but an empty block list/],
    [{ length: -1 }, /"length" is '-1'. Give a whole number/],
    [{ length: 1.5 }, /"length" is '1.5'/],
    [{ length: "9" }, /"length" is '"9"'/],
    [{}, /"length" is missing/],
    [{ length: 0, blockSize: -1 }, /"blockSize" is '-1'/],
    [{ length: 0, blocks: blocks([0, -1]) }, /"length" of a block is '-1'/],
    [{ length: 0, path: "" }, /"path" is '""'/],
    [{ length: 1, blocks: [{ offset: 0, length: 1, hosts: "h" }] }, /"hosts" of a block is '"h"'/],
    [
      { length: 1, blocks: [{ offset: 0, length: 1, hosts: ["h"], racks: ["/a", "/b"] }] },
      /one rack for each/,
    ],
    ['{"path":"/a","length":9007199254740993}', /"length" is '9007199254740993', past the limit of 2\^53/],
    ['{"path":"/a","length":1e999}', /past the limit/],
    ['{"path":"/a","len', /'{"path":"\/a","len' is not JSON/],
    ["[1]", /is not an object/],
    ['{"path":"\\ud800","length":0}', /"path" is/],
    [`{"path":${"[".repeat(50_000)}${"]".repeat(50_000)}}`, /"path" is '\["…"\]'/],
  ])("bad line %# is refused by number", async (file, message) => {
    const line = typeof file === "string" ? file : JSON.stringify({ path: "/a", ...file });
    const reading = readListing(`${GOOD}${GOOD}\n${line}\n${GOOD}`, { engine });
    await expect(reading).rejects.toThrow(message);
    await expect(reading).rejects.toThrow(/^listing, line 4: /);
  });

  test("a broken first line does not pass for a title", async () => {
    await expect(readListing(GOOD.slice(3) + GOOD, { engine })).rejects.toThrow("line 1:");
  });
});
