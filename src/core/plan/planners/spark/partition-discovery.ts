import { booleanOption } from "../../../config/reader-options.js";
import type { Settings } from "../../../config/settings.js";
import { NONE, type DirectoryTable } from "../../../inventory/directories.js";
import { SplitwrightError } from "../../../support/errors.js";
import { SessionKey, SparkKey, SparkOption, sparkRelease } from "./spark-keys.js";

const TEMPORARY = "_temporary";
const READ_ALL =
  "or add --recursive (Spark's recursiveFileLookup) to read every file without partition columns.";

/**
 * Those of `holders`, the directories that hold data, that Spark takes for partitions. It reads `name=value`
 * directories upwards from each, as far as a base, and demands one table with one list of columns. `isBase` is by directory.
 */
export function partitionsAmong(
  holders: Uint32Array,
  table: DirectoryTable,
  isBase: Uint8Array,
  conf: Settings,
): { partitions: Uint32Array; columnCount: number } {
  const canAllowStrays = sparkRelease(conf) >= 4;
  const allowsStrays =
    canAllowStrays &&
    (booleanOption(conf, SparkOption.ignoreInvalidPartitions) ??
      conf.getBoolean(SparkKey.ignoreInvalidPartitions, false));
  const { columnsOf, tableOf, lists, obstacles } = readColumns(
    table,
    isBase,
    conf.getBoolean(SessionKey.caseSensitive, false),
  );
  const blank = holders.find((leaf) => obstacles[leaf] === BLANK_COLUMN);
  if (blank !== undefined) {
    throw new SplitwrightError(
      "BAD_PARTITIONS",
      `Spark refuses this input: in ${table.pathOf(blank)}, a partition column lacks its name or its value.`,
      { cure: `Rename the directory (a null is written __HIVE_DEFAULT_PARTITION__), ${READ_ALL}` },
    );
  }
  const leaves = holders.filter((leaf) => obstacles[leaf] !== IN_TEMPORARY);
  const partitions = leaves.filter((leaf) => columnsOf[leaf] !== 0);
  if (partitions.length === 0) return { partitions, columnCount: 0 };
  const [first] = partitions;
  const [one, path] = [table.pathOf(first), (directory: number): string => table.pathOf(directory)];

  const homeOf = (leaf: number): number => (columnsOf[leaf] === 0 ? leaf : tableOf[leaf]);
  const isElsewhere = (leaf: number): boolean =>
    homeOf(leaf) !== tableOf[first] &&
    path(homeOf(leaf)).toLowerCase() !== path(tableOf[first]).toLowerCase();
  const stray = allowsStrays ? undefined : leaves.find(isElsewhere);
  if (stray !== undefined) {
    throw new SplitwrightError(
      "BAD_PARTITIONS",
      `Spark refuses this input: ${one} is a partition of ${path(tableOf[first])}, and ${path(stray)} is not.`,
      {
        cure:
          `Name one table's directory, or give it with -D ${SparkOption.basePath}=DIRECTORY, ` +
          `${canAllowStrays ? `or on Spark 4 set ${SparkKey.ignoreInvalidPartitions}=true, ` : ""}${READ_ALL}`,
      },
    );
  }
  const odd = partitions.find((leaf) => columnsOf[leaf] !== columnsOf[first]);
  if (odd !== undefined) {
    throw new SplitwrightError(
      "BAD_PARTITIONS",
      `Spark refuses this input: ${one} has the partition columns ${lists[columnsOf[first]]}, and ${path(odd)} has ${lists[columnsOf[odd]]}.`,
      { cure: `Move the files that do not belong, ${READ_ALL}` },
    );
  }
  const columns = lists[columnsOf[first]].split(", ");
  if (new Set(columns).size < columns.length) {
    throw new SplitwrightError(
      "BAD_PARTITIONS",
      `Spark refuses this input: ${one} names a partition column twice.`,
      {
        cure: `Move the files up to one directory for each column, ${READ_ALL}`,
      },
    );
  }
  return { partitions, columnCount: columns.length };
}

interface Columns {
  /** By directory: its list of partition columns, as an index into `lists`. The first list is empty. */
  readonly columnsOf: Uint32Array;
  /** By directory that has columns: the directory above the first of them. */
  readonly tableOf: Uint32Array;
  readonly lists: readonly string[];
  /** By directory: what the way up from it meets first, or 0. */
  readonly obstacles: Uint8Array;
}

/** Such a directory is neither a partition nor a stray. */
const IN_TEMPORARY = 1;
const BLANK_COLUMN = 2;

function readColumns(table: DirectoryTable, isBase: Uint8Array, keepsCase: boolean): Columns {
  const columnsOf = new Uint32Array(table.count);
  const tableOf = new Uint32Array(table.count);
  const isColumn = new Uint8Array(table.count);
  const obstacles = new Uint8Array(table.count);
  const numbers = new Map([["", 0]]);
  const lists = [""];
  for (let directory = 0; directory < table.count; directory++) {
    const parent = table.parent(directory);
    const name = table.name(directory);
    if (name.toLowerCase() === TEMPORARY) obstacles[directory] = IN_TEMPORARY;
    if (parent === NONE || isBase[directory]) continue;
    const equals = name.indexOf("=");
    const continues = equals < 0 || isColumn[parent] === 1;
    if (equals === 0 || (equals > 0 && equals === name.length - 1)) obstacles[directory] = BLANK_COLUMN;
    else if (obstacles[parent] && (continues || table.name(parent).toLowerCase() === TEMPORARY))
      obstacles[directory] ||= obstacles[parent];
    columnsOf[directory] = continues ? columnsOf[parent] : 0;
    tableOf[directory] = continues ? tableOf[parent] : parent;
    if (equals < 0) continue;
    isColumn[directory] = 1;
    const column = name.slice(0, equals);
    const list = `${lists[columnsOf[directory]]}${continues ? ", " : ""}${keepsCase ? column : column.toLowerCase()}`;
    if (!numbers.has(list)) numbers.set(list, lists.push(list) - 1);
    columnsOf[directory] = numbers.get(list) as number;
  }
  return { columnsOf, tableOf, lists, obstacles };
}
