import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createInventory, planSplits, readInventory, writeSnapshot } from "../../src/index.js";
import { COLUMN_NAMES } from "../../src/core/kernel/schema.js";
import { readListing } from "../inventory/support.js";
import { scratch } from "../support/cli.js";
import { confWith, encoded, inventoryOf, MAX_SIZE } from "../support/layouts.js";

const bytesOf = (inventory) =>
  inventory
    .stretches()
    .flatMap(({ columns }) => COLUMN_NAMES.map((name) => columns[name].view().byteLength))
    .reduce((a, b) => a + b);

const jsonLinesOf = (files) =>
  files
    .map(({ path, blockSize, blocks }) => {
      let end = 0;
      const listed = blocks.map(({ length, hosts }) => ({ offset: (end += length) - length, length, hosts }));
      return `${JSON.stringify({ path, length: end, blockSize, blocks: listed })}\n`;
    })
    .join("");

/** Mostly regular, so that each way of being nearly regular turns up. */
const file = fc
  .record({
    stride: fc.constantFrom(10, 10, 30),
    replication: fc.nat(3),
    last: fc.constantFrom(1, 10, 25),
    oddities: fc.array(fc.constantFrom(0, 0, 0, 0, 0, 0, "length", "replicas"), { maxLength: 5 }),
    seed: fc.nat(6),
  })
  .map(({ stride, replication, last, oddities, seed }) => ({
    blockSize: 10,
    blocks: oddities.map((odd, block) => ({
      length: block === oddities.length - 1 ? last : odd === "length" ? 7 : stride,
      hosts: Array.from(
        { length: replication + +(odd === "replicas") },
        (_, at) => `h${(seed + block + at) % 7}`,
      ),
    })),
  }));
const files = fc
  .array(file, { minLength: 1, maxLength: 10 })
  .map((all) => all.map((one, at) => ({ ...one, path: `/${at}` })));

test("however a file's blocks are stored, each byte is found in the block that was given for it", () =>
  fc.assert(
    fc.asyncProperty(files, fc.constantFrom(3, 10, 17), async (files, size) => {
      // The first copy teaches the kernel's decoder the hosts.
      const twice = [...files, ...files];
      const blockAt = (path, offset) => {
        let end = 0;
        const block = files[path.slice(1)].blocks.find(({ length }) => (end += length) > offset);
        return block && { offset: end - block.length, ...block };
      };
      const conf = confWith({ [MAX_SIZE]: size });
      const plans = [];
      for (const inventory of [inventoryOf(twice, "ts"), await readListing(jsonLinesOf(twice))]) {
        twice.forEach(({ path }, row) => {
          for (let offset = 0; offset <= inventory.length(row); offset++) {
            const { cachedHosts: _, racks: __, ...found } = inventory.blockAt(row, offset) ?? {};
            expect(found).toEqual(blockAt(path, offset) ?? {});
          }
        });
        const plan = await planSplits({ inventory, conf });
        for (const { path, start, hosts } of plan) expect(hosts).toEqual(blockAt(path, start)?.hosts ?? []);
        plans.push([encoded(plan), bytesOf(inventory)]);
      }
      expect(plans[1]).toEqual(plans[0]);
    }),
    { seed: 20, numRuns: 40 },
  ));

test.each(["wasm", "ts"] as const)(
  "on %s, a further regular block with three replicas takes 6 bytes",
  async (engine) => {
    const sizeWith = async (count) => {
      const blocks = Array.from({ length: count }, () => ({ length: 8, hosts: ["a", "b", "c"] }));
      const odd = { path: "/odd", blockSize: 8, blocks: [{ length: 3, hosts: ["a"] }, blocks[0], blocks[0]] };
      const text = jsonLinesOf([
        odd,
        { path: "/a", blockSize: 8, blocks },
        { path: "/b", blockSize: 4, blocks },
      ]);
      return bytesOf(await readListing(text, { engine }));
    };
    expect((await sizeWith(1002)) - (await sizeWith(2))).toBe(2 * 1000 * 6);
  },
);

test("70,000 nodes survive a listing, a selection, a snapshot and both encoders", async () => {
  const count = 70_000;
  const hosts = Array.from({ length: count }, (_, node) => `h${node}`);
  const hostsOf = (file) => [hosts[file % count], hosts[(file % count) >> 1]];
  const rows = Array.from({ length: count + 500 }, (_, file) =>
    file < count ? file : 2 * count - 1 - (file - count),
  );
  const text = jsonLinesOf(
    rows.map((file) => ({ path: `/${file}`, blockSize: 9, blocks: [{ length: 5, hosts: hostsOf(file) }] })),
  );
  const listed = (await readListing(text)).select(Uint32Array.of(count + 499, 3, count - 1, 32_768));
  const snapshot = join(scratch(), "snapshot");
  await writeSnapshot(listed, snapshot);
  const chosen = [rows[count + 499], 3, count - 1, 32_768];
  const given = createInventory({
    paths: chosen.map((file) => `/${file}`),
    lengths: [5, 5, 5, 5],
    blockSize: 9,
    hosts,
    replicas: chosen.flatMap((file) => [file % count, (file % count) >> 1]),
  });
  for (const inventory of [listed, await readInventory(snapshot), given]) {
    const plan = await planSplits({ inventory });
    expect([...plan].map((split) => split.hosts)).toEqual(chosen.map(hostsOf));
    expect(encoded(plan).meta.toString("latin1").match(/h\d+/g)).toEqual(chosen.flatMap(hostsOf));
    expect(encoded(await planSplits({ inventory, engine: "ts" }))).toEqual(encoded(plan));
  }
});
