// Directories that look like plain files, and whose files some program keeps track of by name.
import { rootAndAbove } from "../../core/plan/input/whole-listing.js";
import { mayHideTables } from "../../core/plan/managed-tables.js";
import type { Warehouse } from "./warehouse.js";

const UUID = "[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}";

const ofTable = (format: string): string =>
  `Its files are named as those of ${format} table, whose log was not found. Only the table's engine may change them.`;
const ofProgram = (what: string): string => `Its files are ${what}, and must not be changed by hand.`;

/** By the end of a file's path: why the files of its table must stay as they are. */
const KEEPERS: readonly (readonly [RegExp, string])[] = [
  [
    /\/part-\d+-[\da-f-]{36}_\d{5}\.[^/]*$/,
    "Its files are buckets, which a rewrite of its directories would mix. Write it again through its catalog.",
  ],
  // Iceberg may keep its data far from its metadata.
  [new RegExp(`/\\d{5,}-\\d+-${UUID}(-\\d+)?-\\d{5}(-deletes)?\\.\\w+$`), ofTable("an Iceberg")],
  [/\/[\da-f-]{36}(-\d+)?_\d+-\d+-\d+_\d{14,17}\.\w+$/, ofTable("a Hudi")],
  [
    new RegExp(
      `/((data|changelog|index|manifest(-list)?)-${UUID}-\\d+(\\.\\w+)?|snapshot/snapshot-\\d+|schema/schema-\\d+)$`,
    ),
    ofProgram("those of a Paimon table"),
  ],
  [
    /\/((offsets|commits|sources\/\d+)\/\d+(\.compact)?|state\/\d+\/\d+\/(\w+\/)?\d+\.(delta|snapshot|changelog|zip)|chk-\d+\/[^/]+|[\da-f]{32}\/(shared|taskowned)\/[^/]+)$/,
    ofProgram("the checkpoint of a stream"),
  ],
  [/\/([\da-f]{32}\/[^/]+\/[\da-f]{32}[^/]*|(old)?WALs\/.+)$/, ofProgram("HBase's")],
  [
    /\/((eventlog_v2_)?(application_\d{13}_\d+|app-\d{14}-\d+)[^/]*(\/[^/]+)?|job_\d{13}_\d+[^/]*)$/,
    ofProgram("the logs of applications"),
  ],
  [
    /\.(jar|py|sh|xml|html|properties|jpe?g|png|gif|tiff?|pdf|zip|mp[34]|wav)$/i,
    "Each of its files is a whole of its own, which joining them would destroy.",
  ],
];

/** Why a directory with no log in sight must not be compacted, if the path of one of its files tells. */
export function keeperOf(path: string): string | undefined {
  return KEEPERS.find(([pattern]) => pattern.test(path))?.[1];
}

/** Spark and the other writers of Delta tables name their files so. */
const NAMED_BY_ENGINE = new RegExp(UUID);

/** Tells, by a table's directory and the name of one of its files, why a saved listing may not show its log. */
export function doubtsOf({
  inventory,
  directories,
}: Warehouse): (table: number, name: string) => string | undefined {
  const { source } = inventory;
  const roots = source.isListing ? rootAndAbove(source, directories) : [];
  const unlisted = new Set(Array.from(roots, (directory) => directories.parent(directory)));
  return (table, name) => {
    const isByEngine = NAMED_BY_ENGINE.test(name);
    if (mayHideTables(source) && (isByEngine || name.endsWith(".parquet")))
      return "The snapshot does not show whether it is a Delta or Hudi table, so it gets no statement.";
    return isByEngine && unlisted.has(table)
      ? "The listing lacks its own directory, where a Delta table has its log, so it gets no statement."
      : undefined;
  };
}
