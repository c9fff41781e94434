import { ByteBuilder, int32At } from "../../support/bytes.js";
import type { Groups, RecordSink } from "../sort/records.js";
import type { KeyFields } from "./key-fields.js";

// Under a comparator a key is stored as its sort key, itself and its length. So keys that compare equal stay
// apart, as they do in Hadoop's old API, and fall in byte order.

export function withSortKeys(comparator: KeyFields | undefined, sink: RecordSink): RecordSink {
  if (comparator === undefined) return sink;
  const stored = new ByteBuilder();
  return {
    write(key, keyStart, keyEnd, value, valueStart, valueEnd) {
      stored.length = 0;
      comparator.writeSortKey(key, keyStart, keyEnd, stored);
      stored.append(key, keyStart, keyEnd);
      stored.int32(keyEnd - keyStart);
      sink.write(stored.bytes, 0, stored.length, value, valueStart, valueEnd);
    },
  };
}

export function withRealKeys(comparator: KeyFields | undefined, stored: Groups): Groups {
  if (comparator === undefined) return stored;
  const groups = {
    key: stored.key,
    keyStart: 0,
    keyEnd: 0,
    value: stored.value,
    valueStart: 0,
    valueEnd: 0,
    nextKey() {
      if (!stored.nextKey()) return false;
      groups.key = stored.key;
      groups.keyEnd = stored.keyEnd - 4;
      groups.keyStart = groups.keyEnd - int32At(stored.key, groups.keyEnd);
      return true;
    },
    nextValue() {
      if (!stored.nextValue()) return false;
      groups.value = stored.value;
      groups.valueStart = stored.valueStart;
      groups.valueEnd = stored.valueEnd;
      return true;
    },
  };
  return groups;
}
