import fc from "fast-check";
import { expect, test } from "vitest";
import { packBalanced } from "../../../src/core/plan/packing/balanced-packer.js";
import { packAsCombine } from "../../../src/core/plan/packing/combine-packer.js";
import { descendingOrder } from "../../../src/core/plan/packing/descending-order.js";
import { JavaHashOrder, JavaHashSet } from "../../../src/core/plan/packing/java-hash-set.js";
import { PiecesBuilder } from "../../../src/core/plan/packing/pieces.js";
import { packAsSpark } from "../../../src/core/plan/packing/spark-packer.js";
import { groupAsTez } from "../../../src/core/plan/packing/tez-grouper.js";
import { Pace } from "../../../src/core/support/pace.js";
import { fileOf, inventoryOf } from "./support.js";

const TEZ = { byLength: true, byCount: false, nodeLocalOnly: false, rackReduction: 0.75, repeatable: true };

test("rows are sorted by descending key, and equals keep their order", () => {
  // Keys that share their leading bits meet in one bucket, and those far above 2^30 apart need two rounds there.
  const keys = fc
    .tuple(fc.constantFrom(0, 1000, 2 ** 27, 2 ** 52), fc.constantFrom(1, 50, 2 ** 19, 2 ** 44))
    .chain(([base, spread]) =>
      fc.array(fc.integer({ min: base, max: base + spread }), { maxLength: 400, size: "max" }),
    );
  return fc.assert(
    fc.asyncProperty(keys, async (keys) => {
      const order = await descendingOrder(Float64Array.from(keys), new Pace());
      expect([...order].join()).toBe([...keys.keys()].sort((a, b) => keys[b] - keys[a]).join());
    }),
    { seed: 20, numRuns: 150 },
  );
});

test("the quick order of a Java hash set is that of the full model, in crowded bins too", () => {
  // "Aa" and "BB" have one hash code.
  const colliding = Array.from({ length: 16 }, (_, bits) =>
    [1, 2, 4, 8].map((bit) => (bits & bit ? "Aa" : "BB")).join(""),
  );
  const names = [...colliding, ...Array.from({ length: 200 }, (_, host) => `dn${host * 7919}`)];
  const quick = new JavaHashOrder(names);
  fc.assert(
    fc.property(fc.shuffledSubarray([...names.keys()]), (ids) => {
      const set = new JavaHashSet(names);
      for (const id of ids) set.add(id);
      expect(quick.of(Uint32Array.from(ids)).join()).toBe(set.ids().join());
    }),
    { seed: 20, numRuns: 200 },
  );
});

test.each([
  ["combine", packAsCombine, { maxSize: 200, minSizePerNode: 0, minSizePerRack: 0 }],
  ["balanced", packBalanced, { maxSize: 200, fileCost: 0, unsplittable: new Uint8Array(1), admit() {} }],
  ["spark", packAsSpark, { splitSize: 200, openCost: 0, maxPartitions: Infinity }],
  ["tez", groupAsTez, { ...TEZ, wanted: 2 }],
])(
  "%s groups a cut that names no blocks, by the block that holds most of each piece",
  async (_, group, rule) => {
    const inventory = inventoryOf([fileOf("f", 440, 210, (block) => [`h${block}`])]);
    const cut = new PiecesBuilder(1);
    for (const start of [0, 100, 200, 300]) cut.add(0, start, 100);
    const { pieces, count, members, hosts } = await group(inventory, cut.finish(), rule, new Pace());
    const { starts, ends, items } = hosts.locate(Uint32Array.from({ length: count }, (_, task) => task));
    const tasks = Array.from({ length: count }, (_, task) => [
      Array.from(
        members.items.subarray(members.first[task], members.first[task + 1]),
        (piece) => pieces.start[piece],
      ),
      Array.from(items.subarray(starts[task], ends[task]), (host) => inventory.nodes.names[host]),
    ]);
    expect(tasks.sort()).toEqual([
      [[0, 100], ["h0"]],
      [[200, 300], ["h1"]],
    ]);
  },
);

test("Tez's grouper does not weigh a host's small files again in every round", async () => {
  const small = Array.from({ length: 400 }, (_, file) =>
    fileOf(`new/${file}`, 1, 128, () => [`h${file % 6}`]),
  );
  const large = Array.from({ length: 100 }, (_, file) => ({ path: `s3a://b/old/${file}`, length: 10_000 }));
  const inventory = inventoryOf([...small, ...large]);
  const cut = new PiecesBuilder(0);
  for (let file = 0; file < inventory.fileCount; file++) cut.add(file, 0, inventory.length(file));
  let reads = 0;
  const weight = new Proxy(cut.finish().length, { get: (lengths, key) => (reads++, lengths[key]) });
  const groups = await groupAsTez(
    inventory,
    { ...cut.finish(), weight },
    { ...TEZ, wanted: 100 },
    new Pace(),
  );
  expect(groups.count).toBe(101);
  expect(reads).toBeLessThan(10 * inventory.fileCount);
});

test("a packer hears an abort between its slices", async () => {
  const keys = new Float64Array(100_000).map((_, row) => row % 977);
  const pace = Object.assign(new Pace(AbortSignal.abort()), { due: () => true });
  await expect(descendingOrder(keys, pace)).rejects.toMatchObject({ name: "AbortError" });
});

test.each([
  [2 ** 32 - 1, 2 ** 32 - 1],
  [2 ** 32, 7],
  [7, 2 ** 32],
  [2 ** 52, 2 ** 40 + 1],
])("a piece from %d of %d bytes is kept exactly, and so are those around it", (start, length) => {
  const cut = new PiecesBuilder(2);
  for (const piece of [
    [1, 2],
    [start, length],
    [3, 4],
  ])
    cut.add(0, ...piece);
  const pieces = cut.finish();
  expect([[...pieces.start], [...pieces.length]]).toEqual([
    [1, start, 3],
    [2, length, 4],
  ]);
});
