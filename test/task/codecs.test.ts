import fc from "fast-check";
import { expect, test } from "vitest";
import { ByteBuilder } from "../../src/support/bytes.js";
import { BUILT_IN_SERIALIZERS, textSize } from "../../src/task/serializers.js";
import type { CodecName } from "../../src/task/job-module.js";
import { WireWriter } from "../../src/support/data-streams.js";

function encode(name: CodecName, value: unknown) {
  const builder = new ByteBuilder(1);
  BUILT_IN_SERIALIZERS[name].write(value, builder);
  return builder.view();
}

const numbers = { int: fc.integer(), long: fc.maxSafeInteger(), double: fc.double({ noNaN: true }) };
const values: Record<CodecName, fc.Arbitrary<unknown>> = {
  ...numbers,
  text: fc.oneof(fc.string({ maxLength: 70, size: "max" }), fc.string({ unit: "binary" })),
  bytes: fc.uint8Array({ maxLength: 70, size: "max" }).map((bytes) => Buffer.from(bytes)),
  json: fc.oneof(fc.nat(11), fc.json()).map((value) => JSON.parse(`${value}`)),
};

test.each(Object.keys(values) as CodecName[])("the %s codec gives back what it was given", (name) => {
  fc.assert(
    fc.property(values[name], (value) => {
      const bytes = Buffer.concat([Buffer.of(9), encode(name, value), Buffer.of(9)]);
      expect(BUILT_IN_SERIALIZERS[name].read(bytes, 1, bytes.length - 1)).toEqual(value);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each(["int", "long", "double"] as const)("%s keys sort as numbers", (name) => {
  fc.assert(
    fc.property(numbers[name], numbers[name], (a, b) => {
      if (a !== b) expect(encode(name, a).compare(encode(name, b))).toBe(a < b ? -1 : 1);
    }),
    { seed: 2, numRuns: 300 },
  );
});

test.each([
  ["text", 5],
  ["int", 2 ** 31],
  ["int", 1.5],
  ["long", "7"],
  ["bytes", "x"],
  ["json", undefined],
  ["json", NaN],
] as const)("the %s codec refuses %s", (name, value) => {
  expect(() => encode(name, value)).toThrow(`the "${name}" codec takes`);
});

test("a Text's size includes its length", () => {
  for (const length of [0, 127, 128, 255, 256, 65_535, 65_536]) {
    expect(textSize(length)).toBe(new WireWriter().text("x".repeat(length)).length);
  }
});
