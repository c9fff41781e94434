// Walks Avro records where they lie. A million entries as objects would take gigabytes, and a plan needs few of
// their fields, so a walk only notes where each field starts. Whatever is wrong with the bytes is a RangeError.
import type { Type, types } from "avsc";
import { AvroCursor } from "../../records/avro-container.js";
import { writtenName } from "../../records/avro-schema.js";

/** How a value lies in the bytes. */
export const Shape = {
  /** An int, a long or an enum. */
  number: 0,
  /** A string or bytes, after its length. */
  sized: 1,
  /** Of a size that the schema gives. */
  fixed: 2,
  /** An array whose items are made of numbers alone. */
  numbers: 3,
  /** An array of pairs: a number and then bytes. */
  keyedBytes: 4,
  /** Any other array, or a map. */
  items: 5,
  union: 6,
} as const;

export type Shape = (typeof Shape)[keyof typeof Shape];

/** A field, or a field of a record within the record. */
export interface AvroSlot {
  /** With those of the records around it: `data_file.file_path`. */
  readonly name: string;
  readonly typeName: string;
  readonly shape: Shape;
  /** The byte that stands for null, where the field is optional; else -1. */
  readonly nullByte: number;
  /** The bytes of a `fixed`, or how many numbers make an item of `numbers`. */
  readonly size: number;
  /** The fields of an array's item, or of each branch of a union. */
  readonly inner: readonly AvroSlot[][];
  /** Where its value starts in the record that was last walked; -1 for null. */
  start: number;
}

/** Iceberg's schemas have about 50. Named types can nest without end. */
const MOST_SLOTS = 4000;
const MOST_DEPTH = 32;
const FIXED_SIZES: Readonly<Record<string, number>> = { boolean: 1, float: 4, double: 8 };

/** Stands for a field that the writer did not have. */
const ABSENT = newSlot("", "null", Shape.fixed);

function newSlot(name: string, typeName: string, shape: Shape, size = 0, inner: AvroSlot[][] = []): AvroSlot {
  return { name, typeName, shape, nullByte: -1, size, inner, start: -1 };
}

/** The fields of a record, in the order in which they are written. */
export function slotsOf(record: Type): AvroSlot[] {
  let budget = MOST_SLOTS;
  const flatten = (type: Type, name: string, depth: number): AvroSlot[] => {
    if (--budget < 0 || depth > MOST_DEPTH) throw new RangeError("its schema is not that of Iceberg");
    const { typeName } = type;
    const within = (inner: Type, innerName = ""): AvroSlot[] => flatten(inner, innerName, depth + 1);
    if (typeName === "null") return [];
    if (typeName === "record" || typeName === "error") {
      return (type as types.RecordType).fields.flatMap((field) =>
        within(field.type, `${name && `${name}.`}${writtenName(field.name)}`),
      );
    }
    if (typeName.startsWith("union")) {
      const branches = (type as types.WrappedUnionType).types.map((branch) => within(branch, name));
      const [only, ...more] = branches.flat();
      if (branches.length !== 2 || !only || more.length > 0 || only.name !== name)
        return [newSlot(name, "union", Shape.union, 0, branches)];
      return [{ ...only, nullByte: branches[0].length === 0 ? 0 : 2 }];
    }
    if (typeName === "array" || typeName === "map") {
      const item =
        typeName === "array"
          ? within((type as types.ArrayType).itemsType)
          : [newSlot("", "string", Shape.sized), ...within((type as types.MapType).valuesType as Type)];
      const shapes = item.map(({ shape, nullByte }) => (nullByte < 0 ? shape : -1));
      const isNumbers = shapes.every((shape) => shape === Shape.number);
      const isKeyed = shapes.join() === [Shape.number, Shape.sized].join();
      const shape = isNumbers ? Shape.numbers : isKeyed ? Shape.keyedBytes : Shape.items;
      return [newSlot(name, typeName, shape, item.length, [item])];
    }
    if (typeName === "string" || typeName === "bytes") return [newSlot(name, typeName, Shape.sized)];
    const size = typeName === "fixed" ? (type as types.FixedType).size : FIXED_SIZES[typeName];
    return [newSlot(name, typeName, size === undefined ? Shape.number : Shape.fixed, size)];
  };
  return flatten(record, "", 0);
}

/** The field with one of these names. If the writer had none, it is always null. */
export function optionalSlot(slots: readonly AvroSlot[], shape: Shape, ...names: string[]): AvroSlot {
  const slot = slots.find(({ name }) => names.includes(name)) ?? ABSENT;
  if (slot === ABSENT || slot.shape === shape) return slot;
  throw new RangeError(`its field ${slot.name} has a type that Iceberg does not give it`);
}

export function requiredSlot(slots: readonly AvroSlot[], shape: Shape, name: string): AvroSlot {
  const slot = optionalSlot(slots, shape, name);
  if (slot === ABSENT) throw new RangeError(`it has no field ${name}`);
  return slot;
}

/** Reads within one decompressed block. */
export class AvroBlockReader {
  bytes: Buffer = Buffer.alloc(0);
  /** Of `bytes`, for reading words. */
  view: DataView = new DataView(new ArrayBuffer(0));
  at = 0;

  /** Calls `visit` once each of a block's records has been walked. */
  eachRecord(bytes: Buffer, count: number, slots: readonly AvroSlot[], visit: () => void): void {
    if (count > bytes.length)
      throw new RangeError(`a block of ${bytes.length} bytes counts ${count} records`);
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let end = 0;
    while (count-- > 0) {
      this.at = end;
      this.walk(slots);
      end = this.at;
      visit();
    }
    if (end < bytes.length) throw new RangeError("a block holds more than its records");
  }

  /** Passes over one record, and sets the `start` of each slot. */
  walk(slots: readonly AvroSlot[]): void {
    const { bytes } = this;
    for (let index = 0; index < slots.length; index++) {
      const slot = slots[index];
      if (slot.nullByte >= 0 && bytes[this.at++] === slot.nullByte) {
        slot.start = -1;
        continue;
      }
      slot.start = this.at;
      if (slot.shape === Shape.number) this.skipNumbers(1);
      else if (slot.shape === Shape.sized) this.skipSized();
      else if (slot.shape === Shape.fixed) this.at += slot.size;
      else if (slot.shape === Shape.union) this.walk(slot.inner[this.number()] ?? noSuchBranch());
      else for (let count; (count = this.run()) > 0;) this.skipItems(slot, count);
    }
    if (this.at > bytes.length) throw new RangeError("a record is cut short");
  }

  /** Exact up to 2^52. */
  number(): number {
    const { bytes } = this;
    let byte = bytes[this.at++];
    if (byte < 0x80) return (byte >> 1) ^ -(byte & 1);
    const isNegative = byte & 1;
    let value = (byte & 0x7f) >> 1;
    for (let scale = 64; byte > 0x7f; scale *= 128) value += ((byte = bytes[this.at++]) & 0x7f) * scale;
    return isNegative ? -value - 1 : value;
  }

  /** How many items the next run of an array has; 0 at its end. A negative count is followed by the run's length. */
  run(): number {
    let count = this.number();
    if (count < 0) {
      count = -count;
      this.skipNumbers(1);
    }
    if (!(count <= this.bytes.length - this.at || count === 0))
      throw new RangeError(`an array counts ${count} items, which its block has no room for`);
    return count;
  }

  /** The slot's number, or `otherwise` for null. Like all that follow, it moves `at`. */
  numberIn(slot: AvroSlot, otherwise: number): number {
    if (slot.start < 0) return otherwise;
    this.at = slot.start;
    return this.number();
  }

  /** With all of its 64 bits. */
  integerIn(slot: AvroSlot): number | bigint {
    const value = this.numberIn(slot, 0);
    return Number.isSafeInteger(value) ? value : new AvroCursor(this.bytes.subarray(slot.start)).long();
  }

  /** Leaves `at` at the first of a string's bytes, and returns their end. */
  open(start: number): number {
    this.at = start;
    const length = this.number();
    return this.at + length;
  }

  textIn(slot: AvroSlot): string | undefined {
    if (slot.start < 0) return undefined;
    const end = this.open(slot.start);
    return this.bytes.toString("utf8", this.at, end);
  }

  /** Empties `into`, and fills it from an array of numbers. */
  numbersIn(slot: AvroSlot, into: number[]): number[] {
    let length = 0;
    if ((this.at = slot.start) >= 0)
      for (let count; (count = this.run() * slot.size) > 0;)
        while (count-- > 0) into[length++] = this.number();
    if (into.length !== length) into.length = length;
    return into;
  }

  /** In an array of pairs: where the value for a key starts, or -1. */
  find(slot: AvroSlot, key: number): number {
    if ((this.at = slot.start) < 0) return -1;
    for (let count; (count = this.run()) > 0;) {
      while (count-- > 0) {
        if (this.number() === key) return this.at;
        if (slot.shape === Shape.keyedBytes) this.skipSized();
        else this.skipNumbers(1);
      }
    }
    return -1;
  }

  private skipItems(slot: AvroSlot, count: number): void {
    if (slot.shape === Shape.numbers) return this.skipNumbers(count * slot.size);
    while (count-- > 0) {
      if (slot.shape === Shape.items) this.walk(slot.inner[0]);
      else {
        this.skipNumbers(1);
        this.skipSized();
      }
    }
  }

  private skipNumbers(count: number): void {
    const { bytes } = this;
    let { at } = this;
    for (const end = bytes.length; count > 0 && at < end;) count -= 1 - (bytes[at++] >> 7);
    this.at = at + count;
  }

  private skipSized(): void {
    const length = this.number();
    if (!(length >= 0 && length <= this.bytes.length - this.at))
      throw new RangeError(`a value has a length of ${length}, which its block has no room for`);
    this.at += length;
  }
}

function noSuchBranch(): never {
  throw new RangeError("a union has no such member");
}
