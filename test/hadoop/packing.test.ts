import { afterAll, describe, expect, test } from "vitest";
import { seededRandom } from "../../bench/datasets.js";
import {
  encoded,
  fileOf,
  HOST_CAP,
  LINES,
  MAX,
  PER_NODE,
  PER_RACK,
  planned,
} from "../plan/planners/support.js";
import { scratch } from "../support/cli.js";
import { Oracle } from "./support/oracle.js";

const oracle = new Oracle();
afterAll(() => oracle.close());

async function expectHadoopsPlan(planner, { files, paths }, settings, api = "new") {
  const strings = Object.fromEntries(Object.entries(settings).map(([key, value]) => [key, String(value)]));
  const hadoop = await oracle.plan({ planner, files, paths, settings: strings, api });
  const cap = settings[HOST_CAP] ?? 15;
  for (const engine of ["wasm", "ts"]) {
    const options = { engine, paths, api: api === "old" ? "mapred" : "mapreduce" };
    const { plan, splits } = await planned(planner, files, settings, options);
    expect(splits).toMatchObject(
      hadoop.splits.map((split) => ({ ...split, hosts: split.hosts.slice(0, cap) })),
    );
    const { split, metaInfo } = encoded(plan);
    expect(split.equals(hadoop.split), "job.split").toBe(true);
    expect(metaInfo.equals(hadoop.metaInfo), "job.splitmetainfo").toBe(true);
  }
}

function dice(seed) {
  const random = seededRandom(Math.imul(seed + 1, 0x9e3779b1));
  const below = (count) => Math.floor(random() * count);
  return { below, pick: (choices) => choices[below(choices.length)] };
}

const seeds = (count) => Array.from({ length: count }, (_, seed) => seed);

/** "Aa" and "BB" have one hash code, and so have all strings of as many such pairs. */
const colliding = (index, pairs) =>
  Array.from({ length: pairs }, (_, bit) => ((index >> bit) & 1 ? "Aa" : "BB")).join("");

const NAMINGS = {
  plain: (index) => `dn${index}.example.com`,
  addresses: (index) => `10.0.${index >> 4}.${index & 15}`,
  "one hash code": (index) => colliding(index, 10),
  "a few hash codes": (index) => colliding(index >> 3, 7) + "aq!1AQé節"[index & 7],
  // Hash codes that are multiples of 64: crowded bins that come apart as the table grows.
  "crowded bins": (index) => String.fromCharCode(0x100 + index * 64),
};

describe("combine", () => {
  function randomCase(seed, nameOf, hostCounts) {
    const { below, pick } = dice(seed);
    const hostCount = pick(hostCounts);
    const rackCount = pick([0, 1, 3, 14, 40, hostCount]);
    const rackOf = (host) => (host % 11 === 10 ? "/default-rack" : `/${nameOf(host % rackCount)}`);
    const files = Array.from({ length: 1 + below(pick([5, 60, 2 * hostCount])) }, (_, index) => {
      const blockSize = pick([16, 64, 100]);
      const length = pick([0, below(20), below(400), blockSize * below(4)]);
      const file = fileOf(`in/f${index}${pick(["", "", "", ".gz", ".bz2"])}`, length, blockSize);
      for (const block of file.blocks) {
        const hosts = Array.from({ length: pick([0, 1, 2, 3, 3, 3, 5]) }, () => below(hostCount));
        block.hosts = hosts.map(nameOf);
        if (rackCount > 0) block.racks = hosts.map(rackOf);
      }
      return file;
    });
    const max = pick([0, 7, 40, 64, 250, 1000, 1 + below(5000)]);
    const perRack = pick([0, 0, 1, below(max || 300)]);
    const perNode = pick([0, 0, below(perRack || max || 300)]);
    const settings = {
      [MAX]: max,
      [PER_NODE]: perNode,
      [PER_RACK]: perRack,
      [HOST_CAP]: pick([2, 15, 5000, 5000]),
    };
    return [{ files }, settings, pick(["new", "old"])];
  }

  test.each(seeds(150))("a few hosts, seed %i", (seed) =>
    expectHadoopsPlan("combine", ...randomCase(seed, NAMINGS.plain, [1, 3, 8, 13, 25])),
  );

  describe.each(Object.entries(NAMINGS))("many hosts: %s", (_, nameOf) => {
    test.each(seeds(25))("seed %i", (seed) =>
      expectHadoopsPlan("combine", ...randomCase(1000 + seed, nameOf, [9, 12, 50, 100, 300, 800])),
    );
  });

  test("empty blocks, which Hadoop leaves to the rack pass once no bytes remain", async () => {
    const empty = (name) => ({
      ...fileOf(name, 0),
      blocks: [{ offset: 0, length: 0, hosts: ["h1"], racks: ["/r"] }],
    });
    const files = [fileOf("a", 10), empty("b"), empty("c"), fileOf("d", 10, 128, () => ["h2"])];
    for (const least of [0, -1])
      await expectHadoopsPlan("combine", { files }, { [MAX]: 10, [PER_NODE]: least });
  });

  test("one split that is larger than the encoder's buffers", async () => {
    const files = seeds(40_000).map((index) => fileOf(`in/a-rather-long-name-${index}`, 1 + (index % 7)));
    await expectHadoopsPlan("combine", { files }, {});
  });

  test("Hadoop leaves out the bytes that no listed block holds, and we do not", async () => {
    const files = [{ ...fileOf("f", 128), length: 300 }];
    expect((await oracle.plan({ planner: "combine", files })).splits).toMatchObject([{ length: 128 }]);
    expect((await planned("combine", files)).splits).toMatchObject([{ length: 300 }]);
  });

  test("the field cases", async () => {
    const tiny = seeds(100).map((index) => fileOf(`f${index}`, 10));
    await expectHadoopsPlan("combine", { files: tiny }, { [MAX]: 250 });
    await expectHadoopsPlan("combine", { files: tiny }, {});
    await expectHadoopsPlan("combine", { files: [fileOf("f", 96, 16)] }, { [MAX]: 40 });
  });

  test.each([
    { [MAX]: "10", [PER_NODE]: "11" },
    { [MAX]: "10", [PER_RACK]: "11" },
    { [PER_NODE]: "5", [PER_RACK]: "4" },
  ])("both refuse %o", async (settings) => {
    const files = [fileOf("f", 10)];
    await expect(oracle.plan({ planner: "combine", files, settings })).rejects.toThrow("cannot be larger");
    await expect(planned("combine", files, settings)).rejects.toThrow("is larger than");
  });
});

describe("nline", () => {
  test.each(seeds(80))("seed %i", async (seed) => {
    const { below, pick } = dice(seed);
    const tokens = pick([
      ["\n", "a", "bc"],
      ["\r\n", "word ", "é"],
      ["\n", "\r", "\r\n", "x"],
      ["\n", "y".repeat(700)],
    ]);
    const text = () => Array.from({ length: below(pick([3, 40, 600])) }, () => pick(tokens)).join("");
    const names = seeds(1 + below(20)).map((index) => `f${index}`);
    const directory = scratch(Object.fromEntries(names.map((name) => [name, text()])));
    const paths = names.map((name) => `file:${directory}/${name}`);
    await expectHadoopsPlan(
      "nline",
      { paths },
      { [LINES]: pick([1, 1, 2, 3, 17, 1000, 0, -1]) },
      pick(["new", "old"]),
    );
  });

  test("a CRLF on every boundary between buffers", async () => {
    const directory = scratch({ f: `a${"\r\n".repeat(1_200_000)}` });
    await expectHadoopsPlan("nline", { paths: [`file:${directory}/f`] }, { [LINES]: 4096 });
  });
});
