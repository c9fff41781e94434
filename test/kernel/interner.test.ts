import fc from "fast-check";
import { expect, test } from "vitest";
import { Arena } from "../../src/core/kernel/arena.js";
import { Interner } from "../../src/core/kernel/rows.js";
import { kernelOn } from "../../src/core/kernel/wasm.js";

test("it finds what a Map would, as it grows and whatever follows the key", () => {
  // Few distinct bytes, so that keys are often prefixes of each other.
  const keys = fc.array(fc.uint8Array({ max: 1, minLength: 1, maxLength: 20, size: "max" }), {
    maxLength: 300,
    size: "max",
  });
  const property = fc.property(keys, keys, fc.nat(255), (added, others, following) => {
    const arena = new Arena();
    const interner = new Interner(arena);
    const text = arena.column(Uint8Array, 32);
    const kernel = kernelOn<{ findInterned(...values: number[]): number }>(arena);
    added.forEach((key, value) => interner.add(key, value));
    const expected = new Map(added.map((key, value) => [key.join(), value]));
    const sought = [...added, ...others];
    const found = sought.map((key) => {
      text.array.fill(following).set(key);
      return kernel.findInterned(interner.table.address, interner.keys.address, text.address, key.length);
    });
    expect(found).toEqual(sought.map((key) => expected.get(key.join()) ?? -1));
  });
  fc.assert(property, { seed: 2026, numRuns: 40 });
});
