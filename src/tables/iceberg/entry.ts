import type { Value } from "../filter/values.js";
import { optionalSlot, requiredSlot, Shape, type AvroBlockReader, type AvroSlot } from "./avro-records.js";
import type { Manifest } from "./manifests.js";
import type { ValueRanges } from "./predicates.js";
import { hasNaN, valueReader, type IcebergField, type ValueReader } from "./schema.js";
import type { Transform } from "./transforms.js";

const DELETED = 2;

/** The fields of `data_file` that not every writer has. */
const FILE_FIELDS = {
  content: ["content", Shape.number],
  format: ["file_format", Shape.sized],
  values: ["value_counts", Shape.numbers],
  nulls: ["null_value_counts", Shape.numbers],
  nans: ["nan_value_counts", Shape.numbers],
  lowers: ["lower_bounds", Shape.keyedBytes],
  uppers: ["upper_bounds", Shape.keyedBytes],
  offsets: ["split_offsets", Shape.numbers],
  equalityIds: ["equality_ids", Shape.numbers],
  dataFile: ["referenced_data_file", Shape.sized],
  vectorBytes: ["content_size_in_bytes", Shape.number],
} as const;

/** The entry that was last walked: a data file or a delete file. Its ranges are those of its columns, by id. */
export class ManifestEntry implements ValueRanges {
  rows = 0;
  length = 0;
  private readonly slots: Record<
    keyof typeof FILE_FIELDS | "status" | "sequence" | "path" | "rows" | "length",
    AvroSlot
  >;
  private readonly partitionSlots: readonly AvroSlot[];
  private readonly partitionReaders: readonly ValueReader[];
  private readonly partitionValues: (Value | null)[] = [];
  private readonly boundReaders = new Map<number, ValueReader>();

  constructor(
    slots: readonly AvroSlot[],
    readonly block: AvroBlockReader,
    readonly manifest: Manifest,
    transforms: readonly Transform[],
    private readonly fields: ReadonlyMap<number, IcebergField>,
  ) {
    const optional = Object.entries(FILE_FIELDS).map(([key, [name, shape]]) => [
      key,
      optionalSlot(slots, shape, `data_file.${name}`),
    ]);
    this.slots = {
      status: requiredSlot(slots, Shape.number, "status"),
      sequence: optionalSlot(slots, Shape.number, "sequence_number"),
      path: requiredSlot(slots, Shape.sized, "data_file.file_path"),
      rows: requiredSlot(slots, Shape.number, "data_file.record_count"),
      length: requiredSlot(slots, Shape.number, "data_file.file_size_in_bytes"),
      ...(Object.fromEntries(optional) as Record<keyof typeof FILE_FIELDS, AvroSlot>),
    };
    this.partitionSlots = slots.filter(({ name }) => name.startsWith("data_file.partition."));
    if (this.partitionSlots.length !== transforms.length)
      throw new RangeError(`its partitions do not have the fields of spec ${manifest.specId}`);
    this.partitionReaders = transforms.map(({ stored }) => valueReader(stored));
  }

  /** Reads what every entry is asked for. False if the file has been deleted from the table. */
  take(): boolean {
    const { block, slots } = this;
    const status = block.numberIn(slots.status, -1);
    this.rows = block.numberIn(slots.rows, -1);
    this.length = block.numberIn(slots.length, -1);
    if (status < 0 || status > DELETED) throw new RangeError(`an entry has the status ${status}`);
    if (!(this.length >= 0 && this.length < 2 ** 53 && slots.path.start >= 0))
      throw new RangeError(`an entry has no path, or a length of ${this.length}`);
    return status !== DELETED;
  }

  get sequence(): number {
    return this.block.numberIn(this.slots.sequence, this.manifest.sequence);
  }

  get path(): string {
    return this.block.textIn(this.slots.path) as string;
  }

  /** Leaves the block's `at` on the path's first byte, and returns its end. */
  openPath(): number {
    return this.block.open(this.slots.path.start);
  }

  splitOffsets(into: number[]): number[] {
    return this.block.numbersIn(this.slots.offsets, into);
  }

  /** The next call overwrites it. */
  partition(): readonly (Value | null)[] {
    const { block, partitionSlots, partitionValues } = this;
    for (let field = 0; field < partitionSlots.length; field++) {
      const slot = partitionSlots[field];
      if (slot.start < 0) partitionValues[field] = null;
      else if (slot.shape === Shape.number) partitionValues[field] = block.integerIn(slot);
      else {
        block.at = slot.start;
        const end = slot.shape === Shape.sized ? block.open(slot.start) : slot.start + slot.size;
        partitionValues[field] = this.partitionReaders[field](block.bytes, block.at, end);
      }
    }
    return partitionValues;
  }

  /** Of a delete file. `bytes` is what it weighs: a deletion vector shares its file with others. */
  deleteFacts(): {
    kind: "position" | "vector" | "equality";
    bytes: number;
    dataFile?: string;
    columns: number[];
  } {
    const { block, slots } = this;
    const isVector = block.textIn(slots.format)?.toUpperCase() === "PUFFIN";
    const bytes = isVector ? block.numberIn(slots.vectorBytes, -1) : this.length;
    if (!(bytes >= 0 && bytes < 2 ** 53)) throw new RangeError(`a deletion vector has a length of ${bytes}`);
    return {
      kind: block.numberIn(slots.content, 1) === 2 ? "equality" : isVector ? "vector" : "position",
      bytes,
      dataFile: block.textIn(slots.dataFile),
      columns: block.numbersIn(slots.equalityIds, []),
    };
  }

  mayHaveNull(field: number): boolean {
    return this.count(this.slots.nulls, field) !== 0;
  }

  hasOnlyNulls(field: number): boolean {
    const nulls = this.count(this.slots.nulls, field);
    return nulls === this.count(this.slots.values, field);
  }

  mayHaveNaN(field: number): boolean {
    return hasNaN(this.fields.get(field)?.stored) && this.count(this.slots.nans, field) !== 0;
  }

  hasOnlyNaNs(field: number): boolean {
    const nans = this.count(this.slots.nans, field);
    return nans >= 0 && nans === this.count(this.slots.values, field);
  }

  hasNoValues(field: number): boolean {
    return this.hasOnlyNulls(field) || this.hasOnlyNaNs(field);
  }

  lower(field: number): Value | undefined {
    return this.bound(this.slots.lowers, field);
  }

  upper(field: number): Value | undefined {
    return this.bound(this.slots.uppers, field);
  }

  /** NaN, which equals nothing, if the entry has none. */
  private count(slot: AvroSlot, field: number): number {
    return this.block.find(slot, field) < 0 ? NaN : this.block.number();
  }

  private bound(slot: AvroSlot, field: number): Value | undefined {
    const { block, boundReaders } = this;
    const start = block.find(slot, field);
    if (start < 0) return undefined;
    let read = boundReaders.get(field);
    if (read === undefined)
      boundReaders.set(field, (read = valueReader(this.fields.get(field)?.stored ?? "")));
    const end = block.open(start);
    return read(block.bytes, block.at, end);
  }
}
