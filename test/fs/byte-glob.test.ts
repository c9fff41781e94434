import fc from "fast-check";
import { expect, test } from "vitest";
import { compileByteGlob } from "../../src/core/fs/byte-glob.js";
import { parseGlob } from "../../src/core/fs/glob-pattern.js";
import { asUri, compareNames } from "../../src/core/fs/path.js";
import "../../src/machine/this-machine.js";
import { UriOrder } from "../../src/plan/input/uri-order.js";

const LETTERS = ["a", "b", "7", "-", "é", "😀", "*", ","];
const name = fc.array(fc.constantFrom(...LETTERS), { maxLength: 5 }).map((letters) => letters.join(""));
const piece = fc.constantFrom(
  "a",
  "b",
  "7",
  "é",
  "-",
  ",",
  "*",
  "*",
  "?",
  "\\*",
  "[ab]",
  "[!a]",
  "[^0-9b]",
  "{a,}",
  "{é*,{b,7?}}",
);
const glob = fc
  .array(piece, { maxLength: 5 })
  .map((pieces) => `${pieces.join("")}*`.slice(0, pieces.length % 2 ? undefined : -1));

test("matching bytes agrees with the regular expression that Hadoop makes of a glob", () => {
  const property = fc.property(glob, fc.array(name, { minLength: 30, maxLength: 30 }), (glob, names) => {
    // An alternative that no name here has, and that only the regular expression knows.
    const [[expression]] = parseGlob(`{\\s,}${glob}`, glob);
    const matches = compileByteGlob(glob);
    const padded = names.map((name) => Buffer.from(`a${name}a`));
    expect(padded.map((bytes) => matches(bytes, 1, bytes.length - 1))).toEqual(
      names.map((name) => expression(name)),
    );
  });
  expect(compileByteGlob("{\\s,}a")).toBeUndefined();
  fc.assert(property, { seed: 20, numRuns: 300 });
});

test("names are sorted from their bytes as their URIs are from their text", () => {
  const letter = fc.constantFrom(
    "a",
    "b",
    "!",
    " ",
    "%",
    "-",
    "~",
    "\u007f",
    "\u0080",
    "é",
    "\u2003",
    "\uffee",
    "😀",
  );
  const names = fc.array(
    fc.array(letter, { maxLength: 3 }).map((letters) => letters.join("")),
    { maxLength: 300, size: "max" },
  );
  const property = fc.property(names, fc.boolean(), (names, endsInSlash) => {
    const keys = names.map((name) => asUri(endsInSlash ? `${name}/` : name));
    const entries = [-1, ...names.keys()];
    const order = new UriOrder((entry, use) =>
      use(Buffer.from(names[entry]), 0, Buffer.byteLength(names[entry])),
    );
    order.sort(entries, 1, endsInSlash);
    expect(entries).toEqual([-1, ...[...names.keys()].sort((a, b) => compareNames(keys[a], keys[b]))]);
  });
  fc.assert(property, { seed: 20, numRuns: 60 });
});
