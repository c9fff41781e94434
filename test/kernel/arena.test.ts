import fc from "fast-check";
import { expect, test } from "vitest";
import { Arena } from "../../src/core/kernel/arena.js";

test("columns keep their contents through any run of growing, trimming and releasing", () => {
  const step = fc.tuple(
    fc.constantFrom("append", "append", "append", "trim", "renew"),
    fc.nat(3),
    fc.nat(40_000),
  );
  fc.assert(
    fc.property(fc.array(step, { maxLength: 20 }), (steps) => {
      const arena = new Arena();
      const types = [Uint8Array, Float64Array, Uint32Array, Float64Array];
      const columns = types.map((type) => arena.column(type, 0, () => 100_000));
      const model = types.map(() => []);
      for (const [action, index, count] of steps) {
        if (action === "trim") columns[index].trim();
        else if (action === "renew") {
          columns[index].release();
          [columns[index], model[index]] = [arena.column(types[index]), []];
        } else {
          for (let n = 0; n < count; n++)
            columns[index].push(model[index][model[index].push((n * 7 + count) % 251) - 1]);
        }
      }
      expect(columns.map((column) => column.view().join())).toEqual(model.map((values) => values.join()));
    }),
    { seed: 3, numRuns: 30 },
  );
});

test("a column past the limit is refused, and the arena stays usable", () => {
  const arena = new Arena();
  const kept = arena.columnOf(Uint32Array, [1, 2, 3]);
  expect(() => arena.column(Float64Array, 2 ** 29)).toThrow(/need at least 4 GiB of memory/);
  expect(() => kept.reserve(2 ** 31)).toThrow(expect.objectContaining({ code: "OUT_OF_MEMORY" }));
  kept.push(4);
  expect([...kept.view()]).toEqual([1, 2, 3, 4]);
});

test("only one plan stays in the arena, so planning again and again takes no more of it", () => {
  const arena = new Arena();
  const results = [];
  const sizes = new Set();
  for (let round = 0; round < 6; round++) {
    results.push(arena.columnOf(Float64Array, new Array(100_000).fill(round)));
    arena.keep(results, [results[round]]);
    if (round > 0) sizes.add(arena.memory.buffer.byteLength);
  }
  expect(sizes.size).toBe(1);
  expect(results.map((column) => column.array[99_999])).toEqual([0, 1, 2, 3, 4, 5]);
});

test("a view outlasts the growth of the memory", () => {
  const arena = new Arena();
  const { array } = arena.columnOf(Uint32Array, [1, 2, 3]);
  arena.column(Uint8Array, 2 ** 28);
  expect([...array]).toEqual([1, 2, 3]);
});
