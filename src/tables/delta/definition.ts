import type { Path } from "../../core/fs/path.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import type { SchemaField } from "../filter/conditions.js";
import type { ColumnType } from "../filter/values.js";
import { damagedTable } from "../table-store.js";
import type { MetaData, DeltaProtocol } from "./commits.js";

const NEWEST_READER = 3;
/** Those that are modelled, and those that change only how a data file is read. */
const KNOWN_FEATURES =
  /^(columnMapping|deletionVectors|v2Checkpoint|timestampNtz|vacuumProtocolCheck|(typeWidening|variantType|variantShredding)(-preview)?)$/;

export function checkProtocol({ minReaderVersion, readerFeatures }: DeltaProtocol, file: Path): void {
  if (!Number.isInteger(minReaderVersion) || (readerFeatures && !Array.isArray(readerFeatures)))
    throw damagedTable(file, "its protocol has no reader version, or no list of features");
  const feature = readerFeatures?.find((name) => !KNOWN_FEATURES.test(name));
  if (minReaderVersion <= NEWEST_READER && feature === undefined) return;
  const need =
    feature === undefined ? `version ${minReaderVersion} of Delta's protocol` : `the feature ${feature}`;
  const cure = /^catalog(Managed|Owned)/.test(feature ?? "")
    ? "Only its catalog knows which commits count. Plan a shallow clone of it, made at a path."
    : "Plan a version from before it came, with -D versionAsOf=VERSION, or upgrade splitwright.";
  const problem = `${file} says that a reader of this table needs ${need}, which is not modelled.`;
  throw new SplitwrightError("UNSUPPORTED_TABLE", printable(problem), { cure });
}

export interface DeltaField extends SchemaField {
  readonly storedName: string;
  readonly fields?: readonly DeltaField[];
  /** False for a struct, an array or a map. */
  readonly isAtomic: boolean;
  /** The SQL that a generated column is computed by. */
  readonly generatedBy?: string;
}

/** A table's columns and properties at one version. */
export interface Definition {
  readonly fields: readonly DeltaField[];
  readonly partitionFields: readonly DeltaField[];
  /** The fields whose statistics Delta reads. */
  readonly indexed: ReadonlySet<SchemaField>;
  readonly properties: Readonly<Record<string, string | null>>;
}

interface LoggedField {
  readonly name: string;
  readonly type: string | { readonly fields?: readonly LoggedField[] };
  readonly nullable?: boolean;
  readonly metadata?: Readonly<Record<string, string>>;
}

export function definitionOf(metaData: MetaData, file: Path): Definition {
  const properties = metaData.configuration ?? {};
  try {
    const isMapped = (properties["delta.columnMapping.mode"] ?? "none").toLowerCase() !== "none";
    const schema = JSON.parse(metaData.schemaString) as { fields: LoggedField[] };
    const fields = schema.fields.map((field) => fieldOf(field, isMapped));
    const partitionFields = (metaData.partitionColumns ?? []).map((name) => {
      const field = fields.find((field) => field.name.toLowerCase() === name.toLowerCase());
      if (field === undefined) throw new RangeError(`no column ${name}`);
      return field;
    });
    const dataFields = fields.filter((field) => !partitionFields.includes(field));
    return { fields, partitionFields, indexed: indexedFields(dataFields, properties), properties };
  } catch {
    throw damagedTable(file, "its schema is not valid, or lacks a partition column");
  }
}

const PLAIN_KINDS = /^(boolean|byte|short|long|float|double|string|date|timestamp|timestamp_ntz)$/;

function fieldOf({ name, type, nullable, metadata }: LoggedField, isMapped: boolean): DeltaField {
  if (typeof name !== "string") throw new TypeError("a field has no name");
  const isAtomic = typeof type === "string";
  // Spark pads a CHAR and folds a collated string before it compares them, which is not modelled.
  const hasOwnOrder = metadata?.__COLLATIONS || metadata?.__CHAR_VARCHAR_TYPE_STRING?.startsWith("char");
  return {
    name,
    type: isAtomic && !hasOwnOrder ? typeNamed(type) : { kind: "other" },
    fields: isAtomic ? undefined : type.fields?.map((field) => fieldOf(field, isMapped)),
    isAtomic,
    isRequired: nullable === false,
    storedName: (isMapped && metadata?.["delta.columnMapping.physicalName"]) || name,
    generatedBy: metadata?.["delta.generationExpression"],
  };
}

function typeNamed(name: string): ColumnType {
  const decimal = /^decimal\((\d\d?), ?(\d\d?)\)$/.exec(name);
  if (decimal) return { kind: "decimal", precision: Number(decimal[1]), scale: Number(decimal[2]) };
  return { kind: name === "integer" ? "int" : PLAIN_KINDS.test(name) ? name : "other" } as ColumnType;
}

function indexedFields(
  fields: readonly DeltaField[],
  properties: Definition["properties"],
): Set<SchemaField> {
  const leavesOf = (field: DeltaField): DeltaField[] => field.fields?.flatMap(leavesOf) ?? [field];
  const named = properties["delta.dataSkippingStatsColumns"];
  if (typeof named !== "string") {
    const count = Number(properties["delta.dataSkippingNumIndexedCols"] ?? 32);
    return new Set(fields.flatMap(leavesOf).slice(0, count < 0 ? Infinity : count));
  }
  const paths = named.match(/(?:`[^`]*`|[^,`])+/g) ?? [];
  return new Set(
    paths.flatMap((path) => {
      let among: readonly DeltaField[] = fields;
      let field: DeltaField | undefined;
      for (const part of path.match(/(?:`[^`]*`)+|[^.`\s]+/g) ?? []) {
        const name = part.replace(/^`|`$/g, "").replaceAll("``", "`").toLowerCase();
        field = among.find((field) => field.name.toLowerCase() === name);
        among = field?.fields ?? [];
      }
      return field ? leavesOf(field) : [];
    }),
  );
}
