import fc from "fast-check";

/** Seeded and quick. `FUZZ=100` runs a hundred times as many cases, from a fresh seed. */
export function fuzzing(runs: number) {
  const factor = Number(process.env.FUZZ);
  return factor ? { numRuns: runs * factor } : { numRuns: runs, seed: 2026 };
}

const SCRAPS = [
  ...'\n\r \t,:."\\/[]{}()-019e\0é',
  "",
  "",
  ", ",
  "//",
  "/..",
  "99999999999999999",
  '"length":1,',
  '"hosts":[],',
];

/** The text with a few bytes replaced, added or removed, or with a piece of itself put in elsewhere. */
export function damaged(text: string): fc.Arbitrary<Buffer> {
  const whole = Buffer.from(text);
  const place = fc.noBias(fc.nat(whole.length));
  const scrap = fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom(...SCRAPS).map((scrap) => Buffer.from(scrap)) },
    fc.tuple(place, fc.nat(40)).map(([at, length]) => whole.subarray(at, at + length)),
    fc.uint8Array({ maxLength: 2 }),
  );
  const edit = fc.tuple(place, fc.constantFrom(0, 0, 1, 1, 2, 30), scrap);
  return fc
    .array(edit, { minLength: 1, maxLength: 2 })
    .map((edits) =>
      edits.reduce(
        (bytes, [at, cut, scrap]) => Buffer.concat([bytes.subarray(0, at), scrap, bytes.subarray(at + cut)]),
        whole,
      ),
    );
}
