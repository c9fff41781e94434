import { SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import { bindFilter } from "../filter/bind.js";
import { sessionTimeZone } from "../filter/session-zone.js";
import { testsOf, type FilterColumn, type Condition, type SchemaField } from "../filter/conditions.js";
import { directoryValue } from "../filter/directory-values.js";
import { parseFilter } from "../filter/parse.js";
import { Pruner } from "../filter/pruner.js";
import type { ColumnType, Value } from "../filter/values.js";
import type { ScanRequest } from "../log-reader.js";
import type { Pruning } from "../../core/tables/scanned-table.js";
import { damagedTable } from "../table-store.js";
import { RESTORE_CURE, type Timeline } from "./timeline.js";

/** What hoodie.properties holds. */
export type Properties = Readonly<Record<string, string | undefined>>;

/** The kind of index is a writer's option, which the table need not record. But a bucket's files begin with its number. */
const BUCKET_FILE = /^\.?000\d{5}-/;

/** A filter on a Hudi table, which is applied to the names of its partitions. */
export class HudiPruning {
  /** Whether the ids of the file groups are all as a bucket index makes them. Undefined before the first. */
  private hasBucketIds?: boolean;
  private last?: { partition: string; against: readonly Condition[] };

  private constructor(
    private readonly pruner: Pruner,
    private readonly columns: readonly string[],
    /** How else Hudi may prune this table. */
    private readonly otherMeans: string | undefined,
    private readonly mayUseBuckets: boolean,
  ) {}

  static async of(
    where: string,
    columns: readonly string[],
    properties: Properties,
    timeline: Timeline,
    request: ScanRequest,
  ): Promise<HudiPruning> {
    const filter = bindFilter(
      parseFilter(where),
      await readFields(properties, timeline, request),
      sessionTimeZone(request.conf),
    );
    const generator = `${properties["hoodie.table.keygenerator.class"]} ${properties["hoodie.table.keygenerator.type"]}`;
    const isTransformed =
      /timestamp/i.test(generator) ||
      /:timestamp/i.test(properties["hoodie.table.partition.fields"] ?? "") ||
      (/custom/i.test(generator) && !properties["hoodie.table.partition.fields"]?.includes(":"));
    const isOff = (name: string): boolean => /^false$/i.test(request.option(name) ?? "");
    const skipsData = !isOff("hoodie.enable.data.skipping");
    const hasIndex =
      /_stats|_index|bloom/.test(properties["hoodie.table.metadata.partitions"] ?? "") &&
      skipsData &&
      !isOff("hoodie.metadata.enable");
    const otherMeans = isTransformed
      ? "Hudi names this table's partitions after a transformed time"
      : hasIndex
        ? "Hudi also prunes by the indexes in this table's metadata table"
        : undefined;
    const pruner = new Pruner(filter, ({ name }) => !isTransformed && columns.includes(name));
    if (pruner.dependsOnZone) request.onZoneUsed();
    return new HudiPruning(
      pruner,
      columns,
      otherMeans,
      skipsData && !isOff("hoodie.bucket.index.query.pruning"),
    );
  }

  /** Counts the file slice if it is dropped. */
  drops(partition: string, name: string, bytes: number): boolean {
    if (this.hasBucketIds !== false) this.hasBucketIds = BUCKET_FILE.test(name);
    if (this.last?.partition !== partition)
      this.last = {
        partition,
        against: this.pruner.termsAgainst((column) => this.valueIn(partition, column)),
      };
    for (const term of this.last.against) this.pruner.credit(term);
    if (this.last.against.length > 0) this.pruner.countDropped("filesByPartition", 1, bytes);
    return this.last.against.length > 0;
  }

  /** Why Spark may prune more than this. */
  doubt(): string | undefined {
    const { filter, isPartition } = this.pruner;
    return filter.terms.flatMap(testsOf).every(({ column }) => isPartition(column))
      ? undefined
      : this.unmodelled();
  }

  result(): Pruning {
    const means = this.unmodelled();
    return this.pruner.result(() =>
      means ? `${means}, which is not modelled` : "it needs more than partition columns",
    );
  }

  private unmodelled(): string | undefined {
    const isBucketed = this.mayUseBuckets && this.hasBucketIds;
    return this.otherMeans ?? (isBucketed ? "Hudi can also prune by this table's bucket index" : undefined);
  }

  private valueIn(partition: string, { name, type }: FilterColumn): Value | null {
    const written = partitionValues(partition, this.columns)?.[this.columns.indexOf(name)];
    // Hudi can write a date as three directories.
    const text = type.kind === "date" ? written?.replaceAll("/", "-") : written;
    const value = text === undefined ? null : directoryValue(text, type, this.pruner.filter.zone);
    if (value !== null || /^(__HIVE_DEFAULT_PARTITION__|default)$/.test(written ?? "")) return value;
    throw new SplitwrightError(
      "UNSUPPORTED_TABLE",
      printable(`cannot tell the value of ${name} in the Hudi partition ${partition}.`),
      {
        cure: "Leave that column out of the filter, and choose the partitions with a glob.",
      },
    );
  }
}

/** By the newest commit that records a schema, or else as the table was created. */
async function readFields(
  properties: Properties,
  timeline: Timeline,
  { root }: ScanRequest,
): Promise<SchemaField[]> {
  let [file, schema] = [
    root.child(".hoodie").child("hoodie.properties"),
    properties["hoodie.table.create.schema"],
  ];
  for (const commit of timeline.commits.toReversed()) {
    const recorded = (await timeline.record(commit)).extraMetadata?.schema;
    if (!recorded || recorded === '"null"') continue;
    [file, schema] = [commit.path, recorded];
    break;
  }
  try {
    return fieldsOfSchema(schema ?? "");
  } catch {
    throw damagedTable(
      file,
      "it holds no valid schema, which the filter needs",
      `Leave out --where. ${RESTORE_CURE}`,
    );
  }
}

/** The values as they are written, with or without `name=`. A lone column's value may hold slashes. */
function partitionValues(partition: string, columns: readonly string[]): string[] | undefined {
  const parts = columns.length === 1 ? [partition] : partition.split("/");
  if (parts.length !== columns.length) return undefined;
  return parts.map((part, at) =>
    part.startsWith(`${columns[at]}=`) ? part.slice(columns[at].length + 1) : part,
  );
}

type AvroSchema = string | readonly AvroSchema[] | AvroObject;

interface AvroObject {
  readonly type: string;
  readonly logicalType?: string;
  readonly precision?: number;
  readonly scale?: number;
  readonly fields?: readonly { readonly name: string; readonly type: AvroSchema }[];
}

const META_COLUMNS = ["commit_time", "commit_seqno", "record_key", "partition_path", "file_name"];

/** Throws a plain Error if the text is no Avro schema of a record. */
function fieldsOfSchema(text: string): SchemaField[] {
  const { fields } = fieldOf("", JSON.parse(text) as AvroSchema);
  if (fields === undefined) throw new TypeError("it is not a record");
  const added = META_COLUMNS.map((name): SchemaField => ({
    name: `_hoodie_${name}`,
    type: { kind: "string" },
  }));
  return [...fields, ...added.filter(({ name }) => !fields.some((field) => field.name === name))];
}

function fieldOf(name: string, schema: AvroSchema): SchemaField {
  if (Array.isArray(schema)) {
    const branches = (schema as AvroSchema[]).filter((branch) => branch !== "null");
    return branches.length === 1 ? fieldOf(name, branches[0]) : { name, type: { kind: "other" } };
  }
  const {
    type,
    logicalType = "",
    precision = 0,
    scale = 0,
    fields,
  } = (typeof schema === "string" ? { type: schema } : schema) as AvroObject;
  if (logicalType === "decimal") return { name, type: { kind: "decimal", precision, scale } };
  const logical = { date: "date", timestamp: "timestamp", local: "timestamp_ntz" }[logicalType.split("-")[0]];
  const kind = logical ?? (/^(boolean|int|long|float|double|string)$/.test(type) ? type : "other");
  return {
    name,
    type: { kind } as ColumnType,
    fields: fields?.map((field) => fieldOf(field.name, field.type)),
  };
}
