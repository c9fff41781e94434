// How the keys of a Streaming job are sorted and shared among reducers.
//
// The sort knows only the order of bytes. Under any other order a key is stored as its sort key, itself and its
// length. So keys that compare equal stay apart, as they do in Hadoop's old API, and fall in byte order.

import type { Configuration } from "../../config/configuration.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import { javaString, LONG, TEXT, type Convert, type Writable } from "../../records/writables.js";
import { ByteBuilder, hashBytes, int32At } from "../../support/bytes.js";
import { SplitwrightError } from "../../core/support/errors.js";
import type { KeyGroups, RecordSink } from "../sort/record-groups.js";
import { invert, KeyFields, parseKeySpecs, writeNumber } from "./key-fields.js";
import { classMeaning } from "./streaming-settings.js";

export type KeyHash = (key: Buffer, start: number, end: number) => number;

/** What makes a key's sort key. Undefined if the key's own bytes will do. */
export function keyOrder(conf: Configuration, type: Writable): Convert | undefined {
  const comparator = classMeaning(conf, Key.sortComparatorClass);
  const natural = type.kind === "integer" ? writeNumber : type.kind === "float" ? writeFloat : undefined;
  if (comparator === "natural" || ignoresComparator(conf, type)) return natural;
  const wanted =
    comparator === "fields" ? TEXT.className : conf.getTrimmed(Key.sortComparatorClass, "").split("$")[0];
  if (wanted !== type.className && !(type.kind === "bytes" && wanted.endsWith("BytesWritable"))) {
    throw new SplitwrightError(
      "CLASS_MISMATCH",
      `${conf.describe(Key.sortComparatorClass)} sorts keys of ${wanted}, and the map's keys are ${type.className}.`,
      { cure: "Unset the key, or choose a comparator of that class." },
    );
  }
  if (comparator === "ofItsClass") return natural;
  if (comparator === "decreasing") return writeDecreasing;
  const key = "mapreduce.partition.keycomparator.options";
  const fields = conf.getTrimmed(key) ? keyFields(conf, conf.get(key, ""), key) : undefined;
  return fields && fields.writeSortKey.bind(fields);
}

/** Hadoop would take the bytes of a line's offset for text, and sort by what happens to be there. */
export function ignoresComparator(conf: Configuration, type: Writable): boolean {
  return type === LONG && classMeaning(conf, Key.sortComparatorClass) === "fields";
}

const writeDecreasing: Convert = (key, start, end, to) => {
  const mark = to.length;
  writeNumber(key, start, end, to);
  invert(to, mark);
};

/** Java's order, in which -0.0 comes before 0.0 and NaN last. */
const writeFloat: Convert = (key, start, end, to) => {
  const mark = to.length;
  to.reserve(8);
  to.length = to.bytes.writeDoubleBE(Number(key.toString("latin1", start, end)), mark);
  if (key[start] === 0x2d) invert(to, mark);
  else to.bytes[mark] |= 0x80;
};

/** What the partitioner makes of a key, before it takes the remainder. */
export function keyHash(conf: Configuration, type: Writable): KeyHash {
  const partitioner = classMeaning(conf, ClassKey.mapred.partitioner);
  if (partitioner === "hash") return type.hash;
  if (partitioner === "binary") return binaryHash(conf, type);
  const oldKey = "num.key.fields.for.partition";
  const key = conf.get(oldKey) === undefined ? "mapreduce.partition.keypartitioner.options" : oldKey;
  const count = key === oldKey ? conf.getInt(oldKey, 0) : undefined;
  const fields = keyFields(
    conf,
    count === undefined ? conf.get(key, "") : count > 0 ? `-k1,${count}` : "",
    key,
  );
  if (type.toText === undefined) return fields.hash.bind(fields);
  const text = new ByteBuilder();
  return (bytes, start, end) => {
    text.length = 0;
    javaString(type)(bytes, start, end, text);
    return fields.hash(text.bytes, 0, text.length);
  };
}

/** BinaryPartitioner hashes the bytes from one offset through another. A negative offset counts from the end. */
function binaryHash(conf: Configuration, type: Writable): KeyHash {
  if (type.kind !== "text" && type.kind !== "bytes") {
    throw new SplitwrightError("CLASS_MISMATCH", `BinaryPartitioner cannot take keys of ${type.className}.`, {
      cure: "Leave the partitioner out.",
    });
  }
  const left = conf.getInt(Key.binaryPartitionerLeftOffset, 0);
  const right = conf.getInt(Key.binaryPartitionerRightOffset, -1);
  return (key, start, end) => {
    const length = end - start;
    const [first, last] = [(left + length) % length, (right + length) % length];
    if (first >= 0 || last < first) return hashBytes(key, start + first, start + last + 1);
    throw new SplitwrightError("BAD_RECORD", `a key of ${length} bytes is too short for BinaryPartitioner.`, {
      cure: "Write longer keys, or use another partitioner.",
    });
  };
}

function keyFields(conf: Configuration, options: string, key: string): KeyFields {
  const separator = Buffer.from(conf.get("mapreduce.map.output.key.field.separator", "\t"));
  return new KeyFields(parseKeySpecs(options, conf.describe(key)), separator);
}

export function withSortKeys(order: Convert | undefined, sink: RecordSink): RecordSink {
  if (order === undefined) return sink;
  const stored = new ByteBuilder();
  return {
    write(key, keyStart, keyEnd, value, valueStart, valueEnd) {
      stored.length = 0;
      order(key, keyStart, keyEnd, stored);
      stored.append(key, keyStart, keyEnd);
      stored.int32(keyEnd - keyStart);
      sink.write(stored.bytes, 0, stored.length, value, valueStart, valueEnd);
    },
  };
}

export function withRealKeys(order: Convert | undefined, stored: KeyGroups): KeyGroups {
  if (order === undefined) return stored;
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
