// Finds and reads a table's metadata file, and chooses a snapshot in it.
import { gunzipSync } from "node:zlib";
import { optionKey } from "../../core/config/reader-options.js";
import type { Path } from "../../core/fs/path.js";
import { messageOf, SplitwrightError } from "../../core/support/errors.js";
import { plural } from "../../core/support/format.js";
import { sessionTimeZone, watched } from "../filter/session-zone.js";
import { parseTimestamp } from "../../core/tables/filter/times.js";
import type { ScanRequest } from "../log-reader.js";
import { damagedTable } from "../table-store.js";
import { VERSION_OPTIONS } from "../../core/tables/iceberg/iceberg-format.js";
import { fieldsOf, type IcebergField, type StructJson } from "./schema.js";

/** Ids have 64 bits, so they are kept as their digits. */
export interface Snapshot {
  readonly "snapshot-id": string;
  readonly "timestamp-ms": number;
  readonly "schema-id"?: number;
  readonly "manifest-list"?: string;
  /** In place of a list, from the earliest writers of version 1. */
  readonly manifests?: readonly string[];
  readonly summary?: Readonly<Record<string, string>>;
  readonly "key-id"?: string;
}

export interface PartitionField {
  readonly "source-id": number;
  readonly "source-ids"?: readonly number[];
  readonly transform: string;
}

interface MetadataJson {
  readonly "format-version": number;
  readonly location: string;
  readonly schema?: StructJson;
  readonly schemas?: readonly StructJson[];
  readonly "current-schema-id"?: number;
  readonly "partition-spec"?: readonly PartitionField[];
  readonly "partition-specs"?: readonly { "spec-id": number; fields: readonly PartitionField[] }[];
  readonly "default-spec-id"?: number;
  readonly properties?: Readonly<Record<string, string>>;
  readonly "current-snapshot-id"?: string | null;
  readonly snapshots?: readonly Snapshot[];
  readonly "snapshot-log"?: readonly Pick<Snapshot, "snapshot-id" | "timestamp-ms">[];
  readonly refs?: Readonly<Record<string, { "snapshot-id": string; type: "branch" | "tag" }>>;
}

export interface Metadata {
  readonly file: Path;
  readonly json: MetadataJson;
  /** By id, oldest first. */
  readonly schemas: ReadonlyMap<number, readonly IcebergField[]>;
  readonly currentSchema: readonly IcebergField[];
  readonly specs: ReadonlyMap<number, readonly PartitionField[]>;
}

const NEWEST_FORMAT_VERSION = 3;
/** No string can be much longer. */
const MOST_BYTES = 500 * 2 ** 20;
const HINT = "version-hint.text";
const SUFFIXES = [".metadata.json", ".gz.metadata.json", ".metadata.json.gz"];
const NUMBERED = /^(?:v(\d+)|(\d+)-.*?)(?:\.gz)?\.metadata\.json(?:\.gz)?$/;
const NAME_THE_FILE =
  "Give the current metadata file as the input. The table's catalog names it, as metadata_location.";

export async function readMetadata(request: ScanRequest): Promise<Metadata> {
  const directory = request.root.child("metadata");
  const file =
    request.entry ?? (await hintedFile(directory, request)) ?? (await newestFile(directory, request));
  const damaged = (problem: string): SplitwrightError =>
    damagedTable(
      file,
      problem,
      "Restore or copy this file of the Iceberg table again, or give an earlier metadata file as the input.",
    );
  if (((await request.store.status(file))?.length ?? 0) > MOST_BYTES)
    throw damaged("it is longer than 500 MiB");
  const bytes = await request.store.bytes(file);
  try {
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
    const text = new TextDecoder().decode(
      isGzip ? gunzipSync(bytes, { maxOutputLength: MOST_BYTES }) : bytes,
    );
    return checked(file, JSON.parse(text.replace(/(snapshot-id"\s*:\s*)(-?\d+)/g, '$1"$2"')) as MetadataJson);
  } catch (error) {
    if (error instanceof SplitwrightError) throw error;
    throw damaged(error instanceof TypeError ? "a part of it is not as Iceberg writes it" : messageOf(error));
  }
}

/** Throws a TypeError where a member has another type than Iceberg gives it. */
function checked(file: Path, json: MetadataJson): Metadata {
  const version = json["format-version"];
  if (!(Number.isInteger(version) && version >= 1)) throw new RangeError("it has no format-version");
  if (version > NEWEST_FORMAT_VERSION) {
    throw new SplitwrightError(
      "UNSUPPORTED_TABLE",
      `${file} has Iceberg's format version ${version}, and only 1 to ${NEWEST_FORMAT_VERSION} are modelled.`,
      { cure: "Ask Spark for its plan, or look for a later release of splitwright." },
    );
  }
  const schemaList = json.schemas ?? (json.schema ? [json.schema] : []);
  const schemas = new Map(schemaList.map((schema) => [schema["schema-id"] ?? 0, fieldsOf(schema)]));
  const currentSchema = schemas.get(json["current-schema-id"] ?? json.schema?.["schema-id"] ?? 0);
  if (currentSchema === undefined) throw new RangeError("it lacks its current schema");
  const specList = json["partition-specs"] ?? [{ "spec-id": 0, fields: json["partition-spec"] ?? [] }];
  const texts = [
    json.location,
    ...specList.flatMap(({ fields }) => fields.map(({ transform }) => transform)),
    ...Object.values(json.properties ?? {}),
    ...Object.values(json.refs ?? {}).map((ref) => ref["snapshot-id"]),
    ...(json["snapshot-log"] ?? []).map((entry) => entry["snapshot-id"]),
    ...(json.snapshots ?? []).flatMap((snapshot) => [
      snapshot["snapshot-id"],
      ...(snapshot.manifests ?? [snapshot["manifest-list"]]),
    ]),
  ];
  const times = [...(json.snapshots ?? []), ...(json["snapshot-log"] ?? [])].map(
    (each) => each["timestamp-ms"],
  );
  if (texts.some((text) => typeof text !== "string") || !times.every((time) => Math.abs(time) < 8e15))
    throw new TypeError();
  const specs = new Map(specList.map((spec) => [spec["spec-id"], spec.fields]));
  return { file, json, schemas, currentSchema, specs };
}

/** The hint is written after the commit, so later versions may exist. Like Iceberg, this passes over a garbled one. */
async function hintedFile(directory: Path, { store }: ScanRequest): Promise<Path | undefined> {
  const hint = directory.child(HINT);
  const status = await store.status(hint);
  if (!status || status.isDirectory || status.length > 1024) return undefined;
  const text = new TextDecoder().decode(await store.bytes(hint)).trim();
  const existing = async (stem: string): Promise<Path | undefined> => {
    const found = await Promise.all(SUFFIXES.map((suffix) => store.status(directory.child(stem + suffix))));
    const index = found.findIndex(Boolean);
    return index < 0 ? undefined : directory.child(stem + SUFFIXES[index]);
  };
  // Some tools write a catalog's name for the file.
  if (/^\d+-[\w-]+$/.test(text)) return existing(text);
  if (!/^\d{1,9}$/.test(text)) return undefined;
  let file = await existing(`v${Number(text)}`);
  if (file === undefined) {
    const problem = `it names version ${text} of the Iceberg table, and there is no v${text}.metadata.json`;
    throw damagedTable(hint, problem, NAME_THE_FILE);
  }
  for (let next, version = Number(text); (next = await existing(`v${++version}`));) file = next;
  return file;
}

async function newestFile(directory: Path, { store, observer }: ScanRequest): Promise<Path> {
  const files = (await store.list(directory))
    .flatMap(({ path: { name } }) => {
      const [, hadoops, catalogs] = NUMBERED.exec(name) ?? [];
      return (hadoops ?? catalogs)
        ? [{ name, number: Number(hadoops ?? catalogs), isHadoops: !catalogs }]
        : [];
    })
    .sort((a, b) => b.number - a.number || (a.name < b.name ? -1 : 1));
  if (files.length === 0)
    throw damagedTable(
      directory,
      "it is an Iceberg table's, but holds no numbered metadata file",
      NAME_THE_FILE,
    );
  const [newest] = files;
  // A table that was dropped and made again in one place counts from 0 twice, and the old one may have come further.
  const firsts = files.filter(({ number }) => number === 0);
  const rival = files
    .slice(1)
    .find(({ number, isHadoops }) => number === newest.number || isHadoops !== newest.isHadoops);
  const rivals = rival ? [newest, rival] : firsts.length > 1 ? firsts : undefined;
  if (rivals) {
    throw new SplitwrightError(
      "AMBIGUOUS_TABLE",
      `nothing names the current metadata file of the Iceberg table in ${directory}, and ${rivals[0].name} and ${rivals[1].name} are not of one history.`,
      { cure: NAME_THE_FILE },
    );
  }
  const file = directory.child(newest.name);
  observer.onWarning?.({
    code: "METADATA_ASSUMED",
    message: `nothing in the Iceberg table names its current metadata file, so the newest was taken: ${file}. If the table's catalog names another as metadata_location, give that file as the input.`,
  });
  return file;
}

export interface ChosenSnapshot {
  /** Absent if nothing has been committed. */
  readonly snapshot?: Snapshot;
  /** Such as "branch audit". */
  readonly ref?: string;
  /** What a filter's names mean. */
  readonly fields: readonly IcebergField[];
}

export function chooseSnapshot(metadata: Metadata, request: ScanRequest): ChosenSnapshot {
  const { file, json, schemas, currentSchema } = metadata;
  const { conf } = request;
  const [name, rival] = VERSION_OPTIONS.filter((option) => request.option(option) !== undefined);
  const described = (option: string): string => conf.describe(optionKey(conf, option));
  if (rival !== undefined) {
    throw new SplitwrightError(
      "BAD_CONF_VALUE",
      `${described(name)} and ${described(rival)} each choose a snapshot.`,
      {
        cure: "Give one of them.",
      },
    );
  }
  const snapshots = json.snapshots ?? [];
  const withId = (id: string | null | undefined): Snapshot | undefined =>
    snapshots.find((snapshot) => snapshot["snapshot-id"] === id);
  const current = json["current-snapshot-id"] ?? "-1";
  if (current !== "-1" && !withId(current))
    throw damagedTable(file, `it lacks its current snapshot, ${current}`);
  const value = name && (request.option(name) as string);
  const refs = new Map(Object.entries(json.refs ?? {}));
  const mayBeBranch = name === "versionAsOf" || name === "branch";
  if (name === undefined || (mayBeBranch && value === "main"))
    return { snapshot: withId(current), fields: currentSchema };

  const missing = (cure: string): SplitwrightError =>
    new SplitwrightError("NO_SUCH_VERSION", `${file} has no snapshot for ${described(name)}.`, { cure });
  const asOf = (snapshot: Snapshot): ChosenSnapshot => ({
    snapshot,
    fields: schemas.get(snapshot["schema-id"] ?? -1) ?? currentSchema,
  });
  if (/timestamp/.test(name)) {
    const log = (json["snapshot-log"] ?? []).filter((entry) => withId(entry["snapshot-id"]));
    const time = millisecondsOf(name, value, request);
    const snapshot = withId(log.findLast((entry) => entry["timestamp-ms"] <= time)?.["snapshot-id"]);
    if (snapshot) return asOf(snapshot);
    throw missing(
      log.length === 0
        ? "The table has no history."
        : `The oldest that it keeps is of ${new Date(log[0]["timestamp-ms"]).toISOString()}.`,
    );
  }
  const byId = name === "versionAsOf" || name === "snapshot-id" ? withId(value) : undefined;
  if (byId) return asOf(byId);
  const ref = name === "snapshot-id" ? undefined : refs.get(value);
  const snapshot = withId(ref?.["snapshot-id"]);
  if (ref && snapshot) {
    const named = `${ref.type} ${value}`;
    return ref.type === "tag"
      ? { ...asOf(snapshot), ref: named }
      : { snapshot, ref: named, fields: currentSchema };
  }
  const newest = snapshots.slice(-3).map((each) => each["snapshot-id"]);
  const names =
    refs.size > 0 ? `, and the branches and tags ${[...refs.keys()].slice(0, 20).join(", ")}` : "";
  throw missing(
    `It keeps ${plural(snapshots.length, "snapshot")}${newest.length > 0 ? `, such as ${newest.join(", ")}` : ""}${names}.`,
  );
}

function millisecondsOf(name: string, value: string, { conf, onZoneUsed }: ScanRequest): number {
  const isInMilliseconds = name === "as-of-timestamp";
  if (/^\d+$/.test(value)) return Number(value) * (isInMilliseconds ? 1 : 1000);
  const micros = isInMilliseconds
    ? undefined
    : parseTimestamp(value, watched(sessionTimeZone(conf), onZoneUsed));
  if (micros !== undefined) return Number(micros / 1000n);
  throw new SplitwrightError("BAD_CONF_VALUE", `${conf.describe(optionKey(conf, name))} is not a time.`, {
    cure: isInMilliseconds ? "Write milliseconds since 1970." : "Write one like '2026-01-31 14:30:00'.",
  });
}
