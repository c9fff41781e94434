import { ByteBuilder, int32At } from "../bytes.js";
import type { Groups, RecordSink } from "../sort/records.js";
import type { KeyFields } from "./key-fields.js";

// Under a comparator, a record is stored with its sort key for a key, and its real key in front of its value.

export function withSortKeys(comparator: KeyFields | undefined, sink: RecordSink): RecordSink {
  if (comparator === undefined) return sink;
  const record = new ByteBuilder();
  return {
    write(key, keyStart, keyEnd, value, valueStart, valueEnd) {
      record.length = 0;
      comparator.writeSortKey(key, keyStart, keyEnd, record);
      const sortKeyEnd = record.length;
      record.int32(keyEnd - keyStart);
      record.append(key, keyStart, keyEnd);
      record.append(value, valueStart, valueEnd);
      sink.write(record.bytes, 0, sortKeyEnd, record.bytes, sortKeyEnd, record.length);
    },
  };
}

export function withRealKeys(comparator: KeyFields | undefined, groups: Groups): Groups {
  return comparator === undefined ? groups : new RealKeys(groups);
}

/** Keys that compare equal are one group, which goes by the first of them, as on Hadoop. */
class RealKeys implements Groups {
  private readonly keyCopy = new ByteBuilder();
  key = this.keyCopy.bytes;
  readonly keyStart = 0;
  keyEnd = 0;
  value = this.key;
  valueStart = 0;
  valueEnd = 0;
  private atFirst = false;

  constructor(private readonly stored: Groups) {}

  nextKey(): boolean {
    const { stored, keyCopy } = this;
    this.atFirst = false;
    if (!stored.nextKey() || !this.nextValue()) return false;
    keyCopy.length = 0;
    keyCopy.append(stored.value, stored.valueStart + 4, this.valueStart);
    this.key = keyCopy.bytes;
    this.keyEnd = keyCopy.length;
    return (this.atFirst = true);
  }

  nextValue(): boolean {
    const { stored } = this;
    if (!this.atFirst && !stored.nextValue()) return false;
    this.atFirst = false;
    this.value = stored.value;
    this.valueStart = stored.valueStart + 4 + int32At(stored.value, stored.valueStart);
    this.valueEnd = stored.valueEnd;
    return true;
  }
}
