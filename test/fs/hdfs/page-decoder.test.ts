import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { PageDecoder } from "../../../src/fs/hdfs/namenode-client.js";
import { InventoryBuilder } from "../../../src/core/inventory/builder.js";
import { FileFlag } from "../../../src/core/inventory/inventory.js";
import type { EngineName } from "../../../src/core/kernel/wasm.js";
import { MalformedProto } from "../../../src/support/protobuf.js";
import { encodeProto } from "../../support/protobuf-writer.js";
import { columnsOf } from "../../inventory/support.js";
import { listing, type EntrySpec } from "./replies.js";

/** FUZZ_RUNS=200000 makes a longer search. */
const runs = Number(process.env.FUZZ_RUNS ?? 1000);
const CANARY: EntrySpec[] = [{ name: "before", blocks: [{ length: 7, nodes: [1, 2] }] }];

function decodeAll(engine: EngineName, pages: Buffer[], directory = "hdfs://nn/d") {
  const inventory = new InventoryBuilder(engine);
  const decoder = new PageDecoder(inventory);
  const results = pages.map((page) => {
    try {
      return decoder.decode(page, Buffer.from(directory));
    } catch (error) {
      if (error instanceof MalformedProto) return "damaged";
      throw error;
    }
  });
  return { inventory: inventory.seal(), results };
}

/** Nodes are spelled out: a refused page may teach the two engines different ones, and shift the ids. */
function outcome(engine: EngineName, pages: Buffer[], directory?: string) {
  const { inventory, results } = decodeAll(engine, pages, directory);
  return JSON.stringify([results, columnsOf(inventory)]);
}

describe.each(["wasm", "ts"] as const)("on %s", (engine) => {
  it("decodes files, blocks, replicas and flags", () => {
    const blocks = [
      { length: 2 ** 40, nodes: [1, 3], cached: [false, true] },
      { length: 5, nodes: [2] },
      { length: 0, nodes: [4] },
    ];
    const page = listing(
      [
        { name: "é", blocks, open: true },
        { name: "sub", type: 1, striped: true },
        { name: "lost", blocks: [{ length: 1, nodes: [] }], striped: true },
      ],
      9,
    );
    const { inventory, results } = decodeAll(engine, [page], "hdfs://nn/");
    expect(results).toEqual([{ hasMore: true, lastName: Buffer.from("lost"), link: -1 }]);
    expect([0, 1, 2].map((row) => inventory.path(row))).toEqual([
      "hdfs://nn/é",
      "hdfs://nn/sub",
      "hdfs://nn/lost",
    ]);
    expect([...inventory.flags()]).toEqual([
      FileFlag.open,
      FileFlag.directory,
      FileFlag.erasureCoded | FileFlag.corrupt,
    ]);
    expect([inventory.length(0), inventory.blockSize(0), inventory.blockCount]).toEqual([
      2 ** 40 + 5,
      128,
      3,
    ]);
    expect(inventory.blockAt(0, 0)).toEqual({
      offset: 0,
      length: 2 ** 40,
      hosts: ["host1", "host3"],
      cachedHosts: ["host3"],
      racks: ["/rack1", "/default-rack"],
    });
    expect(inventory.blockAt(0, 2 ** 40)).toMatchObject({ length: 5, hosts: ["host2"] });
    expect(inventory.nodes.addresses[0]).toBe("10.0.0.1:9866");
  });

  it.each([
    ["a name with a slash", listing([{ name: "a/b" }])],
    ["a name that climbs", listing([{ name: ".." }])],
    ["a nameless entry among others", listing([{ name: "" }, { name: "a" }])],
    ["a length past 2^53", listing([{ name: "a", length: 2 ** 53 }])],
    ["an unknown type", listing([{ name: "a", type: 4 }])],
    [
      "a gap between blocks",
      encodeProto({ 1: { 1: 2, 2: "a", 3: 9, 12: { 2: { 1: { 4: 4 }, 2: 5 } } }, 2: 0 }),
    ],
  ])("refuses %s", (_, page) => {
    const { inventory, results } = decodeAll(engine, [page]);
    expect([results, inventory.fileCount]).toEqual([["damaged"], 0]);
  });

  it("refuses a page that is cut short anywhere", () => {
    const page = listing([...CANARY, { name: "b" }]);
    const cuts = Array.from(page, (_, length) => page.subarray(0, length));
    expect(new Set(decodeAll(engine, cuts).results)).toEqual(new Set(["damaged"]));
  });
});

describe("the kernel and its twin agree", () => {
  const block = fc.record({
    length: fc.oneof(fc.nat(300), fc.integer({ min: 0, max: 2 ** 48 })),
    nodes: fc.array(fc.nat(40), { maxLength: 4 }),
    cached: fc.array(fc.boolean(), { maxLength: 5 }),
    corrupt: fc.boolean(),
  });
  const entry = fc.record({
    name: fc.string({ unit: "binary", minLength: 1, maxLength: 6 }),
    type: fc.constantFrom(1, 2, 2, 2, 3),
    blocks: fc.array(block, { maxLength: 3 }),
    open: fc.boolean(),
    striped: fc.boolean(),
  });
  const page = fc
    .tuple(fc.array(entry, { maxLength: 4 }), fc.nat(2))
    .map(([entries, left]) => listing(entries, left));
  const agree = (pages: Buffer[], directory?: string) => {
    expect(outcome("wasm", pages, directory)).toBe(outcome("ts", pages, directory));
  };

  it("on sound pages", () => {
    fc.assert(
      fc.property(fc.array(page, { maxLength: 4 }), (pages) => agree(pages)),
      { seed: 1, numRuns: Math.ceil(runs / 5) },
    );
  });

  it("on damaged pages, which leave their neighbours alone", () => {
    const edit = fc.tuple(
      fc.nat(),
      fc.nat(2),
      fc.array(fc.oneof(fc.nat(255), fc.nat(40), fc.constant(255)), { maxLength: 11, size: "xsmall" }),
    );
    const damaged = fc.tuple(page, fc.array(edit, { minLength: 1, maxLength: 2 })).map(([sound, edits]) => {
      const bytes = [...sound];
      for (const [at, mode, inserted] of edits)
        bytes.splice(at % bytes.length, mode ? inserted.length : 1, ...inserted);
      return Buffer.from(bytes);
    });
    const property = fc.property(damaged, (page) => agree([listing(CANARY), page, listing(CANARY)]));
    fc.assert(property, { seed: 2, numRuns: runs });
  }, 0);

  it("where rows, paths and new nodes outgrow the room that was guessed", () => {
    const terse = encodeProto({
      1: Array.from({ length: 5000 }, (_, index) => ({ 1: 2, 2: `${index}`, 3: 0 })),
      2: 0,
    });
    const blocks = Array.from({ length: 3000 }, (_, node) => ({ length: 1, nodes: [node, node + 1] }));
    const pages = [terse, listing([{ name: "wide", blocks }]), terse];
    agree(pages, `hdfs://nn/${"x".repeat(300)}`);
    expect(decodeAll("wasm", pages).inventory).toMatchObject({ fileCount: 10_001, blockCount: 3000 });
  });
});
