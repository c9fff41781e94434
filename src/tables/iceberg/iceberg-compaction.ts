import type { Compaction } from "../compaction.js";
import {
  equalTo,
  fitsBackticks,
  partitionFilters,
  sqlName,
  sqlString,
  type PartitionValues,
} from "../sql.js";

/** By transform: the moment at which the partition of this number begins. */
const PERIODS: Readonly<Record<string, (number: number) => number>> = {
  year: (years) => Date.UTC(1970 + years),
  month: (months) => Date.UTC(1970, months),
  day: (days) => Date.UTC(1970, 0, 1 + days),
  hour: (hours) => Date.UTC(1970, 0, 1, hours),
};

/** A bucket or a truncation gives no condition. The filter is then wider, which does no harm: large files are left. */
function conditionsOn(field: string, value: string | null): string[] {
  const [, transform, column] = /^(year|month|day|hour|bucket|truncate|void)\((.*)\)$/s.exec(field) ?? [];
  if (transform === undefined) return equalTo(field, value);
  if (!(transform in PERIODS) || !fitsBackticks(column)) return [];
  if (value === null) return equalTo(column, null);
  const [from, to] = [0, 1].map((step) => new Date(PERIODS[transform](Number(value) + step)).toJSON());
  return from && to ? [`${sqlName(column)} >= '${from}'`, `${sqlName(column)} < '${to}'`] : [];
}

/** A directory names a transform by a suffix, and spells null as text, so only the other fields are known. */
function partitionAt(path: string): PartitionValues {
  const fields = path.split("/").flatMap((name) => [...new URLSearchParams(name.includes("=") ? name : "")]);
  const isTransform = (name: string): boolean =>
    /_(year|month|day|hour|null|(bucket|trunc)(_\d+)?)$/.test(name);
  return Object.fromEntries(fields.filter(([name, value]) => !isTransform(name) && value !== "null"));
}

export const icebergCompaction: Compaction = {
  fillsFiles: true,
  cleanUp: "CALL system.expire_snapshots",
  partitionAt,
  statements({ fileBytes, smallBytes, partitions }) {
    const options = {
      "target-file-size-bytes": fileBytes,
      "min-file-size-bytes": smallBytes,
      // By default, files well over the target are rewritten too.
      "max-file-size-bytes": 2 ** 50,
      "min-input-files": 2,
    };
    const pairs = Object.entries(options).map(([name, value]) => `'${name}', '${value}'`);
    const conditions = partitions.map((values) =>
      // A dot may part the names of a nested field, or belong to one name.
      Object.entries(values).flatMap(([field, value]) =>
        field.includes(".") ? [] : conditionsOn(field, value),
      ),
    );
    return partitionFilters(conditions).map((filter) => {
      const values = [
        "table => '<database>.<table>'",
        `options => map(${pairs.join(", ")})`,
        ...(filter ? [`where => ${sqlString(filter)}`] : []),
      ];
      return `CALL <catalog>.system.rewrite_data_files(\n  ${values.join(",\n  ")});`;
    });
  },
};
