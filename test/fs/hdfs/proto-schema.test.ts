import fc from "fast-check";
import { expect, test } from "vitest";
import { message } from "../../../src/remote/proto-schema.js";
import { encodeProto, MalformedProto } from "../../../src/support/protobuf.js";

const Part = message({ name: [1, "string", "required"], data: [2, "bytes"] });
const Whole = message({
  size: [1, "uint64"],
  offset: [2, "int64"],
  parts: [3, Part, "repeated"],
  head: [4, Part],
});

test("a message is written as field numbers alone would write it, zeros too", () => {
  const bytes = Whole.encode({ size: 2 ** 52 + 1, offset: 0, parts: [{ name: "é" }, { name: "" }] });
  expect(Buffer.from(bytes)).toEqual(encodeProto({ 1: 2 ** 52 + 1, 2: 0, 3: [{ 1: "é" }, { 1: "" }] }));
});

test("64-bit numbers come back exact up to 2^53, with their sign", () => {
  const property = fc.property(fc.maxSafeNat(), fc.maxSafeInteger(), (size, offset) => {
    expect(Whole.decode(Whole.encode({ size, offset }))).toEqual({
      size,
      offset,
      parts: [],
      head: undefined,
    });
  });
  fc.assert(property, { seed: 1 });
});

test("a message that is first used after others finds its parts, and misses a required field", () => {
  const Later = message({ part: [1, message({ inner: [1, Part] })] });
  const { part } = Later.decode(encodeProto({ 1: { 1: { 1: "a" } }, 9: "unknown" }));
  expect(part).toEqual({ inner: { name: "a", data: Buffer.alloc(0) } });
  expect(() => Later.decode(encodeProto({ 1: { 1: { 2: "no name" } } }))).toThrow(MalformedProto);
});
