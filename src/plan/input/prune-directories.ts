// A filter on input that has no log: only its `name=value` directories can drop files.
import { openParquet } from "../../compression/parquet-file.js";
import type { Configuration } from "../../config/configuration.js";
import { booleanOption } from "../../core/config/reader-options.js";
import { Path } from "../../core/fs/path.js";
import { NONE, readDirectories, type DirectoryTable } from "../../core/inventory/directories.js";
import type { Inventory } from "../../core/inventory/inventory.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import type { Observer } from "../../core/support/observer.js";
import { bindFilter } from "../../tables/filter/bind.js";
import { sessionTimeZone, warnIfZoneAssumed } from "../../tables/filter/session-zone.js";
import { testsOf, type Condition, type SchemaField, type Filter } from "../../tables/filter/conditions.js";
import { directoryValue, inferredType, unescapedName } from "../../tables/filter/directory-values.js";
import { fieldsOfParquet } from "../../tables/filter/parquet-types.js";
import { badFilter, parseFilter, type ColumnReference } from "../../tables/filter/parse.js";
import { Pruner } from "../../tables/filter/pruner.js";
import type { TimeZone } from "../../core/tables/filter/times.js";
import type { IdleTerm } from "../../core/tables/scanned-table.js";
import type { TableStore } from "../../tables/table-store.js";
import type { SelectedInput } from "../../core/plan/planner.js";

const INFERS_TYPES = "spark.sql.sources.partitionColumnTypeInference.enabled";

/** `store` is absent for a saved listing, whose files cannot be opened. */
export async function pruneDirectories(
  listed: SelectedInput,
  where: string,
  options: Observer & { readonly conf: Configuration },
  store: TableStore | undefined,
): Promise<SelectedInput> {
  const { inventory, partitionColumns = Infinity } = listed;
  const { conf } = options;
  if (inventory.fileCount === 0) return listed;
  const zone = sessionTimeZone(conf);
  const directories = await readDirectories(inventory, options.signal);
  const directoryOf = directories.ofFiles();
  const holdsFiles = new Uint8Array(directories.count);
  for (const directory of directoryOf) holdsFiles[directory] = 1;
  const leaves = Uint32Array.from(holdsFiles.keys()).filter((directory) => holdsFiles[directory]);

  const columns = new PartitionColumns(directories, leaves, partitionColumns);
  const infersTypes = conf.getBoolean(INFERS_TYPES, true);
  const partitionFields = [...columns.values].map(([name, values]): SchemaField => {
    return { name, type: infersTypes ? inferredType(values, zone) : { kind: "string" } };
  });
  const readSchema = async (): Promise<SchemaField[] | undefined> =>
    store && !booleanOption(conf, "mergeSchema") ? dataFields(inventory, store) : undefined;
  const { filter, unchecked } = await bound(where, partitionFields, readSchema, zone, options);

  const pruner = new Pruner(filter, ({ path }) => partitionFields.includes(path[0]));
  const isPruned = new Uint8Array(directories.count);
  for (const leaf of leaves) {
    const against = pruner.termsAgainst(({ name, type }) =>
      directoryValue(columns.valueAt(leaf, name), type, zone),
    );
    for (const term of against) pruner.credit(term);
    isPruned[leaf] = Number(against.length > 0);
  }
  const kept = new Uint32Array(inventory.fileCount)
    .map((_, file) => file)
    .filter((file) => !isPruned[directoryOf[file]]);
  const selected = inventory.select(kept);
  pruner.countDropped(
    "filesByPartition",
    inventory.fileCount - kept.length,
    inventory.totalBytes - selected.totalBytes,
  );
  const pruning = pruner.result((term: Condition) => {
    const { column } = testsOf(term).find((test) => !pruner.isPartition(test.column)) ?? testsOf(term)[0];
    return notPartition(column.name);
  });
  const isZoneAssumed = pruner.dependsOnZone && warnIfZoneAssumed(conf, options);
  return {
    ...listed,
    isEstimate: isZoneAssumed || listed.isEstimate,
    inventory: selected,
    pruning: { ...pruning, idleTerms: [...pruning.idleTerms, ...unchecked] },
  };
}

function notPartition(name: string): string {
  return `${name} is not a partition column, and a directory keeps no statistics`;
}

/** The `name=value` directories above the files, of which only the nearest `most` count. */
class PartitionColumns {
  /** By column, outermost first: its values as they are written. */
  readonly values = new Map<string, Set<string>>();

  constructor(
    private readonly directories: DirectoryTable,
    leaves: Uint32Array,
    private readonly most: number,
  ) {
    for (const leaf of leaves) {
      for (const [name, value] of this.above(leaf).reverse())
        this.values.set(name, (this.values.get(name) ?? new Set<string>()).add(value));
    }
  }

  valueAt(leaf: number, column: string): string {
    const value = this.above(leaf).find(([name]) => name === column)?.[1];
    if (value !== undefined) return value;
    const problem = `the filter tests ${column}, and ${this.directories.pathOf(leaf)} is in no partition by it.`;
    throw new SplitwrightError("BAD_PARTITIONS", printable(problem), {
      cure: "Name the directory of one table.",
    });
  }

  private above(leaf: number): [name: string, value: string][] {
    const { directories } = this;
    const found: [string, string][] = [];
    for (
      let at = leaf;
      directories.parent(at) !== NONE && found.length < this.most;
      at = directories.parent(at)
    ) {
      const name = directories.name(at);
      const equals = name.indexOf("=");
      if (equals > 0)
        found.push([unescapedName(name.slice(0, equals)).toLowerCase(), name.slice(equals + 1)]);
    }
    return found;
  }
}

/** Files are opened only if the filter names more than partition columns. */
async function bound(
  where: string,
  partitionFields: readonly SchemaField[],
  readSchema: () => Promise<SchemaField[] | undefined>,
  zone: TimeZone,
  observer: Observer,
): Promise<{ filter: Filter; unchecked: IdleTerm[] }> {
  const parsed = parseFilter(where);
  const others: (ColumnReference & { term: string })[] = [];
  let namesPartition = false;
  const filter = bindFilter(parsed, partitionFields, zone, (name, term) => {
    const isOther = !partitionFields.some((field) => field.name === name.names[0].toLowerCase());
    if (isOther) others.push({ ...name, term });
    else namesPartition = true;
    return isOther;
  });
  if (others.length === 0) return { filter, unchecked: [] };
  const schema = await readSchema();
  if (schema !== undefined) {
    const data = schema.filter(
      ({ name }) => !partitionFields.some((field) => field.name === name.toLowerCase()),
    );
    return { filter: bindFilter(parsed, [...partitionFields, ...data], zone), unchecked: [] };
  }
  const known = partitionFields.map((field) => field.name).join(", ");
  if (!namesPartition) {
    const cure = known
      ? `The partition columns are ${known}. No other column can drop a file here.`
      : "This input has none: Spark takes them from name=value directories beneath its path, and not with --recursive.";
    throw badFilter(
      where,
      others[0].at,
      `names ${others[0].names.join(".")}, which is not a partition column`,
      cure,
    );
  }
  const names = [...new Set(others.map(({ names }) => names.join(".")))].join(", ");
  const message = `the filter names ${names}, taken for columns inside the files, whose schema cannot be read here. Those terms drop no file. The partition columns are ${known}.`;
  observer.onWarning?.({ code: "COLUMN_ASSUMED", message: printable(message) });
  const reasons = new Map(others.map(({ term, names }) => [term, notPartition(names.join("."))]));
  return { filter, unchecked: [...reasons].map(([term, reason]) => ({ term, reason })) };
}

/** The columns of the first and the last file, if those are Parquet. */
async function dataFields(inventory: Inventory, store: TableStore): Promise<SchemaField[] | undefined> {
  const fields = new Map<string, SchemaField>();
  for (const file of new Set([0, inventory.fileCount - 1])) {
    const path = new Path(inventory.path(file));
    try {
      const bytes = (start: number, end: number): Promise<Uint8Array> => store.bytes(path, start, end);
      const { schema } = await openParquet({ length: inventory.length(file), bytes });
      for (const field of fieldsOfParquet(schema)) fields.set(field.name.toLowerCase(), field);
    } catch {
      // Planning needs only a listing, so a file that cannot be read is no reason to fail.
      store.signal?.throwIfAborted();
      return undefined;
    }
  }
  return [...fields.values()];
}
