import { expect, test } from "vitest";
import { FileFlag } from "../../../src/core/inventory/inventory.js";
import { jsonLines } from "../../support/cli.js";
import { columnsOf, confOf, cutsOf, noteCodes, readListing, rowOf } from "../support.js";

/** The checks on what test/hadoop/support/listings.ts records, whether fresh from a cluster or from a fixture. */
export function testRecordings(recording: (name: string) => string) {
  const hadoopCuts = (under: string) =>
    jsonLines(recording("splits.jsonl"))
      .filter(({ path }) => path.startsWith(under))
      .map(({ path, start, length }) => `${path}\t${start}\t${length}`)
      .sort();

  test.each(["fsck-locations", "fsck-racks", "fsck-details", "fsck-blocks", "oiv", "oiv-comma"])(
    "%s gives Hadoop's offsets and lengths unaided",
    async (name) => {
      const inventory = await readListing(recording(`${name}.txt`));
      expect(hadoopCuts("/data").length).toBeGreaterThan(40);
      expect(await cutsOf(inventory, "/data")).toEqual(hadoopCuts("/data"));
      expect(columnsOf(await readListing(recording(`${name}.txt`), { engine: "ts" }))).toEqual(
        columnsOf(inventory),
      );
    },
  );

  test.each(["ls", "ls-e", "fsck-files"])("%s gives them once told the block size", async (name) => {
    for (const [path, blockSize] of Object.entries({
      "/data/plain": "4k",
      "/data/open": "4k",
      "/data/striped": "1m",
    })) {
      const inventory = await readListing(recording(`${name}.txt`), {
        conf: confOf({ "dfs.blocksize": blockSize }),
      });
      expect(await cutsOf(inventory, path)).toEqual(hadoopCuts(path));
      expect(noteCodes(inventory).slice(0, 2)).toEqual(["NO_LOCATIONS", "BLOCK_SIZE_FROM_SETTING"]);
    }
  });

  test("fsck's flags, replicas and racks are kept", async () => {
    const inventory = await readListing(recording("fsck-racks.txt"));
    const flagsOf = (name: string) => inventory.flags()[rowOf(inventory, `/data/${name}`)];
    const blockOf = (name: string, offset: number) =>
      inventory.blockAt(rowOf(inventory, `/data/${name}`), offset)!;
    expect(
      [
        "plain/nothing",
        "plain/under-replicated",
        "striped/groups",
        "open/log",
        "lost/corrupt",
        "lost/missing",
      ].map(flagsOf),
    ).toEqual([
      FileFlag.directory,
      0,
      FileFlag.erasureCoded,
      FileFlag.open,
      FileFlag.corrupt,
      FileFlag.corrupt,
    ]);
    expect(blockOf("plain/under-replicated", 4096).racks.toSorted()).toEqual([
      "/rack0",
      "/rack0",
      "/rack1",
      "/rack1",
      "/rack1",
    ]);
    expect(blockOf("plain/ragged", 1000)).toMatchObject({ offset: 1000, length: 4096 });
    expect(blockOf("striped/groups", 0)).toMatchObject({
      length: 2 ** 21,
      hosts: Array(3).fill("127.0.0.1"),
    });
    expect(blockOf("open/log", 8999).hosts).toHaveLength(2);
    expect(blockOf("lost/missing", 4096).hosts).toEqual([]);
    expect(inventory.nodes.count).toBe(5);
  });

  test.each(["ls-e", "oiv-comma"])("%s marks erasure-coded files", async (name) => {
    const inventory = await readListing(recording(`${name}.txt`));
    const striped = (path: string) => inventory.hasFlag(rowOf(inventory, path), FileFlag.erasureCoded);
    expect(["/data/striped/small", "/data/plain/slop"].map(striped)).toEqual([true, false]);
  });

  test.each([
    ["fsck-closed-only", "OPEN_FILES_OMITTED", /leaves out 1 file still being written.*-openforwrite/],
    ["fsck-blocks", "NO_LOCATIONS", /Add -locations or -racks/],
    ["fsck-locations", "HOSTS_ARE_ADDRESSES", /by IP address/],
    ["ls", "BLOCK_SIZE_ASSUMED", /assumed 128 MiB. Set dfs.blocksize/],
    ["ls", "NAMES_END_IN_SPACE", /1 name, such as '\/data\/plain\/ padded '/],
    ["ls-shallow", "LISTING_NOT_RECURSIVE", /made without -R/],
  ])("%s says what it lacks", async (name, code, message) => {
    const { notes } = await readListing(recording(`${name}.txt`));
    expect(notes).toContainEqual({ code, message: expect.stringMatching(message) });
  });

  test.each([
    ["ls-h", /listing, line \d+: the size is '8.8 K', not an exact number.*without -h/],
    ["fsck-summary", /counts 16 files by line \d+, but lists 0. Run hdfs fsck PATH -files/],
  ])("%s is refused", async (name, message) => {
    await expect(readListing(recording(`${name}.txt`))).rejects.toThrow(message);
  });
}
