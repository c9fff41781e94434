import type { RowGroup, SchemaElement } from "hyparquet";
import { openParquet, type ParquetFile } from "../../compression/parquet-file.js";
import type { FileStatus } from "../../fs/file-system.js";
import type { Path } from "../../core/fs/path.js";
import { asBuffer } from "../../support/bytes.js";
import { messageOf, SplitwrightError } from "../../core/support/errors.js";
import { typeOfParquet } from "../filter/parquet-types.js";
import { floorDivide } from "../../core/tables/filter/times.js";
import { damagedTable, type TableStore } from "../table-store.js";
import type { Actions, DeletionVector } from "./commits.js";
import { readLeaves, type Leaf, type Stored } from "./parquet-leaves.js";
import { NOT_LIVE, type Replay } from "./replay.js";

/** A file up to this size is fetched at once, and a larger one column by column. */
const SMALL_BYTES = 4 << 20;
const VECTOR_FIELDS = ["storageType", "pathOrInlineDv", "offset", "sizeInBytes"] as const;
const MILLIS_PER_DAY = 86_400_000;
const NANOS_PER_DAY = 86_400_000_000_000n;
const JULIAN_DAY_OF_1970 = 2_440_588n;

const text = (stored: Stored): string => asBuffer(stored as Uint8Array).toString();
const unchanged = (stored: Stored): Uint8Array => stored as Uint8Array;

/** A checkpoint in Parquet, a part of one, or a sidecar. */
export class CheckpointFile {
  private constructor(
    readonly path: Path,
    private readonly file: ParquetFile,
  ) {}

  static open({ path, length }: FileStatus, store: TableStore): Promise<CheckpointFile> {
    return reading(path, async () => {
      const whole = length <= SMALL_BYTES ? await store.bytes(path) : undefined;
      const bytes = async (start: number, end: number): Promise<Uint8Array> =>
        whole?.subarray(start, end) ?? store.range(path, start, end);
      const file = await openParquet({ length, bytes });
      const rows = file.metadata.row_groups.reduce((sum, group) => sum + Number(group.num_rows), 0);
      if (rows !== Number(file.metadata.num_rows))
        throw new RangeError("its row groups do not add up to its rows");
      const names = file.schema.children.map((child) => child.element.name);
      if (!names.includes("add") && !names.includes("sidecar"))
        throw new RangeError("it has no column of files");
      return new CheckpointFile(path, file);
    });
  }

  /** The actions of one kind, in order. */
  all<Kind extends "protocol" | "metaData" | "sidecar">(kind: Kind): Promise<Actions[Kind][]> {
    return reading(this.path, async () => {
      const actions: object[] = [];
      for (const group of this.file.metadata.row_groups) {
        const rows = new Map<number, Record<string, unknown>>();
        for (const [name, shape] of Object.entries(SHAPES[kind])) {
          const leaves = await readLeaves(this.file, group, [kind, name]);
          const entries = leaves.map((leaf) => entriesOf(leaf, shape === "number" ? Number : text));
          entries[0]?.forEach(([row, value], at) => {
            const action = rows.get(row) ?? {};
            rows.set(row, action);
            if (shape === "list") ((action[name] ??= []) as unknown[]).push(value);
            else if (shape === "map")
              Object.assign((action[name] ??= {}) as object, { [value as string]: entries[1][at][1] });
            else action[name] = value;
          });
        }
        for (const action of rows.values()) actions.push(action);
      }
      return actions as Actions[Kind][];
    });
  }

  /** A checkpoint's removals are only reminders of files to delete. */
  async addFilesTo(replay: Replay): Promise<void> {
    for (const group of this.file.metadata.row_groups)
      await reading(this.path, () => this.addGroup(group, replay));
  }

  private async addGroup(group: RowGroup, replay: Replay): Promise<void> {
    const leaves = (...path: string[]): Promise<Leaf[]> => readLeaves(this.file, group, ["add", ...path]);
    const [[paths], [sizes], [times], [keys, values], ...vectorLeaves] = await Promise.all([
      ...["path", "size", "modificationTime", "partitionValues"].map((name) => leaves(name)),
      ...VECTOR_FIELDS.map((name) => leaves("deletionVector", name)),
    ]);
    if (paths === undefined && sizes === undefined) return;
    if (paths === undefined) throw new RangeError("its files have no paths");
    const rows = Number(group.num_rows);
    const [sizeOf, timeOf] = [sizes, times].map((leaf) => {
      const numbers = new Float64Array(rows).fill(NaN);
      leaf?.forEach(Number, (row, value) => (numbers[row] = value as number));
      return numbers;
    });
    const vectors = new Map<number, DeletionVector>();
    vectorLeaves.forEach(([leaf], field) =>
      leaf?.forEach<string | number>(field < 2 ? text : Number, (row, value) => {
        vectors.set(row, { ...vectors.get(row), [VECTOR_FIELDS[field]]: value } as DeletionVector);
      }),
    );
    const partitionOf = partitionsOf(keys, values, rows, replay);

    const fileOf = new Int32Array(rows).fill(NOT_LIVE);
    let unjudged = 0;
    replay.files.reserve(rows, paths.likelyBytes);
    paths.forEach(unchanged, (row, path) => {
      const size = sizeOf[row];
      if (!(Number.isSafeInteger(size) && size >= 0) || !path?.length)
        throw new RangeError("a file has no path or no size");
      const vector = vectors.size > 0 ? vectors.get(row) : undefined;
      fileOf[row] = replay.add(path, vector, size, timeOf[row], partitionOf[row], false);
      if (fileOf[row] !== NOT_LIVE) unjudged++;
    });
    if (unjudged === 0) return;

    await replay.pace.turn();
    const [json] = await leaves("stats");
    json?.forEach(unchanged, (row, stats) => {
      if (fileOf[row] === NOT_LIVE) return;
      replay.statistics.read(stats as Uint8Array);
      replay.judge(fileOf[row]);
      fileOf[row] = NOT_LIVE;
      unjudged--;
    });
    if (unjudged > 0) await judgeByStruct(fileOf, replay, (path) => leaves("stats_parsed", ...path));
  }
}

const SHAPES = {
  protocol: { minReaderVersion: "number", readerFeatures: "list" },
  metaData: { schemaString: "text", partitionColumns: "list", configuration: "map" },
  sidecar: { path: "text" },
} as const;

async function reading<T>(path: Path, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof SplitwrightError || (error as Error).name === "AbortError") throw error;
    const cure =
      "Copy or restore the file again. If the commits before it are all there, the table can be read without it.";
    throw damagedTable(path, `the checkpoint is damaged (${messageOf(error)})`, cure);
  }
}

function entriesOf(leaf: Leaf, convert: (stored: Stored) => unknown): [row: number, value: unknown][] {
  const entries: [number, unknown][] = [];
  leaf.forEach(convert, (row, value) => entries.push([row, value]));
  return entries;
}

/** By row: the number of its partition values. */
function partitionsOf(
  keys: Leaf | undefined,
  values: Leaf | undefined,
  rows: number,
  { partitions }: Replay,
): Int32Array {
  const partitionOf = new Int32Array(rows).fill(partitions.empty);
  const names: string[] = [];
  keys?.forEach(text, (_row, name) => names.push(name as string));
  let entry = 0;
  values?.forEach(
    text,
    (row, value) => (partitionOf[row] = partitions.with(partitionOf[row], names[entry++], value)),
  );
  if (entry !== names.length) throw new RangeError("its partition columns and their values do not pair up");
  return partitionOf;
}

/** For a table that keeps its statistics as columns of the checkpoint, and not as JSON. */
async function judgeByStruct(
  fileOf: Int32Array,
  replay: Replay,
  leaves: (path: readonly string[]) => Promise<Leaf[]>,
): Promise<void> {
  const { statistics } = replay;
  const columns: (string | undefined)[][] = [];
  for (const { path } of statistics.slots) {
    const [leaf] = await leaves(path);
    const column = new Array<string | undefined>(leaf ? fileOf.length : 0);
    leaf?.forEach(writerFor(leaf.element), (row, value) => (column[row] = value ?? undefined));
    columns.push(column);
  }
  fileOf.forEach((file, row) => {
    if (file === NOT_LIVE) return;
    statistics.clear();
    columns.forEach((column, slot) => column[row] !== undefined && statistics.setFromText(slot, column[row]));
    replay.judge(file);
  });
}

/** Spark turns such statistics into JSON, and reads that by the column's present type, which may be wider. */
function writerFor(element: SchemaElement): (stored: Stored) => string | null {
  const type = typeOfParquet(element);
  const iso = (millis: number): string | null => new Date(millis).toJSON();
  switch (type.kind) {
    case "string":
      return text;
    case "date":
      return (days) => iso(Number(days) * MILLIS_PER_DAY)?.split("T")[0] ?? null;
    case "decimal":
      return (stored) => {
        if (typeof stored !== "object") return `${stored}e${-type.scale}`;
        return `${BigInt.asIntN(8 * stored.length, BigInt(`0x0${asBuffer(stored).toString("hex")}`))}e${-type.scale}`;
      };
    case "timestamp":
    case "timestamp_ntz": {
      const logical = element.logical_type;
      const unit =
        logical?.type === "TIMESTAMP" ? logical.unit : (element.converted_type?.split("_")[1] ?? "NANOS");
      const perMilli = unit === "NANOS" ? 1_000_000n : unit === "MICROS" ? 1000n : 1n;
      const unitsIn = (stored: bigint): bigint =>
        element.type === "INT96"
          ? ((stored >> 64n) - JULIAN_DAY_OF_1970) * NANOS_PER_DAY + BigInt.asUintN(64, stored)
          : stored;
      return (stored) => iso(Number(floorDivide(unitsIn(stored as bigint), perMilli)));
    }
    default:
      return (stored) => (typeof stored === "object" ? text(stored) : String(stored));
  }
}
