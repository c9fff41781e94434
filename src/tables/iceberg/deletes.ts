// Which delete files each data file is read with.
import type { Value } from "../filter/values.js";
import type { ManifestEntry } from "./entry.js";
import { compareStored, type IcebergField } from "./schema.js";

/** The column of a position delete file that holds the paths of data files. */
const PATH_COLUMN = 2147483546;

interface DeleteFile {
  /** It applies to the data files whose sequence number is not higher. */
  readonly upTo: number;
  readonly bytes: number;
  /** Those by which an equality delete matches rows. */
  readonly columns: readonly DeletedValues[];
  isUsed: boolean;
}

interface DeletedValues {
  readonly id: number;
  readonly isRequired: boolean;
  readonly mayHaveNull: boolean;
  readonly hasOnlyNulls: boolean;
  readonly lower?: Value;
  readonly upper?: Value;
}

const NO_COLUMNS: readonly DeletedValues[] = [];

export class DeleteIndex {
  /** The delete files that have applied to a data file so far, each counted once. */
  readonly used = { files: 0, bytes: 0 };
  /** Those of the data file that `match` was last given. */
  readonly matched = { files: 0, bytes: 0 };
  isEmpty = true;
  private readonly everywhere: DeleteFile[] = [];
  private readonly equalitiesByPartition = new Map<string, DeleteFile[]>();
  private readonly positionsByPartition = new Map<string, DeleteFile[]>();
  private readonly positionsByPath = new Map<string, DeleteFile[]>();
  private readonly vectorsByPath = new Map<string, DeleteFile[]>();

  constructor(private readonly fields: ReadonlyMap<number, IcebergField>) {}

  add(entry: ManifestEntry, isPartitioned: boolean): void {
    const { kind, bytes, dataFile, columns } = entry.deleteFacts();
    this.isEmpty = false;
    if (kind === "equality") {
      const file = { upTo: entry.sequence - 1, bytes, columns: this.valuesOf(entry, columns), isUsed: false };
      if (isPartitioned) append(this.equalitiesByPartition, partitionKey(entry), file);
      else this.everywhere.push(file);
      return;
    }
    const file = { upTo: entry.sequence, bytes, columns: NO_COLUMNS, isUsed: false };
    const path = dataFile ?? onlyPathIn(entry);
    if (kind === "vector" && (path === undefined || this.vectorsByPath.has(path)))
      throw new RangeError(`a deletion vector names no data file, or one that has another: ${path}`);
    if (path === undefined) append(this.positionsByPartition, partitionKey(entry), file);
    else append(kind === "vector" ? this.vectorsByPath : this.positionsByPath, path, file);
  }

  match(data: ManifestEntry): void {
    this.matched.files = this.matched.bytes = 0;
    const partition =
      this.equalitiesByPartition.size + this.positionsByPartition.size > 0 ? partitionKey(data) : "";
    const path = this.vectorsByPath.size + this.positionsByPath.size > 0 ? data.path : "";
    this.take(this.everywhere, data);
    this.take(this.equalitiesByPartition.get(partition), data);
    // A vector holds all of its file's deleted positions.
    const vector = this.vectorsByPath.get(path);
    this.take(vector ?? this.positionsByPath.get(path), data);
    if (vector === undefined) this.take(this.positionsByPartition.get(partition), data);
  }

  private take(files: readonly DeleteFile[] | undefined, data: ManifestEntry): void {
    if (files === undefined) return;
    const { sequence } = data;
    for (const file of files) {
      if (file.upTo < sequence || !file.columns.every((column) => mayOverlap(column, data))) continue;
      this.matched.files++;
      this.matched.bytes += file.bytes;
      if (file.isUsed) continue;
      file.isUsed = true;
      this.used.files++;
      this.used.bytes += file.bytes;
    }
  }

  private valuesOf(entry: ManifestEntry, ids: readonly number[]): DeletedValues[] {
    return ids.flatMap((id) => {
      const field = this.fields.get(id);
      if (field === undefined)
        throw new RangeError(`an equality delete names column ${id}, which no schema has`);
      if (field.stored === "") return [];
      const [mayHaveNull, hasOnlyNulls] = [entry.mayHaveNull(id), entry.hasOnlyNulls(id)];
      const isRequired = field.isRequired === true;
      return [{ id, isRequired, mayHaveNull, hasOnlyNulls, lower: entry.lower(id), upper: entry.upper(id) }];
    });
  }
}

function append(lists: Map<string, DeleteFile[]>, key: string, file: DeleteFile): void {
  const list = lists.get(key);
  if (list === undefined) lists.set(key, [file]);
  else list.push(file);
}

function partitionKey(entry: ManifestEntry): string {
  const values = entry.partition().map((value) => (value === null ? null : String(value)));
  return `${entry.manifest.specId}${JSON.stringify(values)}`;
}

function onlyPathIn(entry: ManifestEntry): string | undefined {
  const lower = entry.lower(PATH_COLUMN);
  const isOne = lower !== undefined && lower === entry.upper(PATH_COLUMN);
  return isOne ? Buffer.from(lower as string, "latin1").toString() : undefined;
}

function mayOverlap(deleted: DeletedValues, data: ManifestEntry): boolean {
  const { id } = deleted;
  if (!deleted.isRequired) {
    const mayHaveNull = data.mayHaveNull(id);
    if (mayHaveNull && deleted.mayHaveNull) return true;
    if ((!deleted.mayHaveNull && data.hasOnlyNulls(id)) || (!mayHaveNull && deleted.hasOnlyNulls))
      return false;
  }
  if (deleted.lower === undefined || deleted.upper === undefined) return true;
  const [lower, upper] = [data.lower(id), data.upper(id)];
  if (lower === undefined || upper === undefined) return true;
  return compareStored(lower, deleted.upper) <= 0 && compareStored(deleted.lower, upper) <= 0;
}
