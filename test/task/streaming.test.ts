import { expect, test } from "vitest";
import { ByteBuilder } from "../../src/support/bytes.js";
import { splitCommand } from "../../src/task/streaming/command.js";
import { KeyFields, parseKeySpecs } from "../../src/task/streaming/key-fields.js";

test.each([
  ["cat", ["cat"]],
  ["  cut  -f 1 ", ["cut", "-f", "1"]],
  [`sh -c 'echo "a b" | wc'`, ["sh", "-c", 'echo "a b" | wc']],
  [`awk -F"," ''`, ["awk", "-F", ","]],
  ["a\\ b 'open", ["a\\", "b", "open"]],
])("the command %s is split as Hadoop splits it", (line, words) => {
  expect(splitCommand(line)).toEqual(words);
});

function sortKey(options: string, key: string) {
  const builder = new ByteBuilder();
  const bytes = Buffer.from(key);
  new KeyFields(parseKeySpecs(options, "options"), Buffer.from(",")).writeSortKey(
    bytes,
    0,
    bytes.length,
    builder,
  );
  return builder.view();
}

test.each([
  ["-n", ["-100", "-9.5", "-9", "-0.25", "0", "0.05", "0.5", "007", "10", "10.01", "123456789012345678901"]],
  ["-r", ["b", "ab", "a\0", "a", ""]],
  ["-k2,2nr -k1,1", ["a,10", "a,9", "ab,9", "b,9", "c"]],
  ["-k 1.2,1.3", ["z", "za", "yab", "xb"]],
  ["-r -k1,1 -k2,2n", ["b,2", "b,11", "a,1"]],
])("%s orders its keys", (options, keys) => {
  expect(keys.toReversed().sort((a, b) => sortKey(options, a).compare(sortKey(options, b)))).toEqual(keys);
});

test("numbers that differ only in spelling are one key", () => {
  expect(sortKey("-n", "-0.0")).toEqual(sortKey("-n", "0"));
  expect(sortKey("-n", "01.50")).toEqual(sortKey("-n", "1.5"));
});

test.each(["-k0", "-kx", "-k1,2z"])("the key option %s is refused", (options) => {
  expect(() => parseKeySpecs(options, "the setting")).toThrow("cannot use the setting");
});
