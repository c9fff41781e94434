import { seededRandom } from "../../../bench/datasets.js";

/** bucket, key, version_id, is_latest, is_delete_marker, size, last_modified_date, object_owner */
type Row = [string, string, string | null, boolean, boolean, number | null, number, string | null];

/** Stripes of an S3 Inventory report, whose sizes lead ORC's writer to each of its encodings. */
export function reportStripes(rows: number, seed: number): Row[][] {
  const random = seededRandom(seed);
  const below = (limit: number) => Math.floor(random() * limit);
  const sizes: ((row: number) => number)[] = [
    () => Math.floor(2 ** (45 * random())),
    (row) => (row % 47 === 46 ? 2 ** 40 + below(1000) : 5000 + below(200)),
    (row) => 2 ** 33 + 1000 * row + below(900),
    (row) => 2 ** 33 - 1000 * row - below(900),
    (row) => (row < rows / 2 ? 2 ** 36 - 7 * row : 2 ** (Math.floor(row / 6) % 50)),
  ];
  return sizes.map((size, stripe) =>
    Array.from({ length: rows }, (_, row) => {
      const isMarker = stripe === 0 && random() < 0.1;
      return [
        "lake",
        stripe === 1 ? `same/${below(4)}` : `日志/a b+%20${"x".repeat(below(9))}/${stripe}-${row}`,
        random() < 0.5 ? null : "v",
        stripe !== 2 || random() < 0.8,
        isMarker,
        isMarker ? null : size(row),
        // On both sides of 2015, from which ORC counts.
        1.3e12 + 1000 * below(4e8) + (stripe % 2) * below(1000),
        stripe === 3 || random() < 0.2 ? null : `owner${below(3)}`,
      ];
    }),
  );
}

/** The current objects, as `filesOf` lists them. */
export function currentObjects(stripes: Row[][]) {
  return stripes
    .flat()
    .filter(([, , , isLatest, isMarker]) => isLatest && !isMarker)
    .map(([bucket, key, , , , size, time, owner]) => [
      `s3a://${bucket}/${key}`,
      size,
      2 ** 25,
      time,
      owner ?? undefined,
    ]);
}

/** What test/fixtures/listings/s3-inventory-*.orc hold. */
export const RECORDED_STRIPES = reportStripes(60, 1);
