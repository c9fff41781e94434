// Each step of a Streaming task is told the classes of its records once, and then gets them as plain bytes.

import type { Configuration } from "../../config/configuration.js";
import { LONG, TEXT, type Convert, type PairTypes } from "../../records/writables.js";
import { ByteBuilder } from "../../support/bytes.js";
import { SplitwrightError } from "../../core/support/errors.js";
import type { RecordSink } from "../sort/record-groups.js";

export type SinkFor = (types: PairTypes) => RecordSink;

type ClassNames = Readonly<Record<"key" | "value", string>>;

const CLASS_KEY_STEMS = { "map output": "mapreduce.map.output", output: "mapreduce.job.output" };

export type SinkPlace = keyof typeof CLASS_KEY_STEMS;

/** The classes that the job says it has in a place. Those of the output stand in for those of the map's. */
export function declaredClasses(conf: Configuration, place: SinkPlace): ClassNames {
  const fallback =
    place === "output" ? { key: LONG.className, value: TEXT.className } : declaredClasses(conf, "output");
  const stem = CLASS_KEY_STEMS[place];
  return {
    key: conf.getTrimmed(`${stem}.key.class`, fallback.key),
    value: conf.getTrimmed(`${stem}.value.class`, fallback.value),
  };
}

/** `sink`, unless the classes differ. Then, as on Hadoop, the first record fails the task. */
export function requiringClasses(
  types: PairTypes,
  wanted: ClassNames,
  place: SinkPlace,
  sink: RecordSink,
): RecordSink {
  const field = (["key", "value"] as const).find((name) => types[name].className !== wanted[name]);
  if (field === undefined) return sink;
  const { className } = types[field];
  return {
    write() {
      throw new SplitwrightError(
        "CLASS_MISMATCH",
        `a ${field} of the job's ${place} is ${className}, where ${wanted[field]} is declared.`,
        {
          cure: `Set ${CLASS_KEY_STEMS[place]}.${field}.class to it. Where a command or -io sets that key, change the step that writes it.`,
        },
      );
    },
  };
}

export function converting(convertKey: Convert, convertValue: Convert, sink: RecordSink): RecordSink {
  const record = new ByteBuilder();
  return {
    write(key, keyStart, keyEnd, value, valueStart, valueEnd) {
      record.length = 0;
      convertKey(key, keyStart, keyEnd, record);
      const between = record.length;
      convertValue(value, valueStart, valueEnd, record);
      sink.write(record.bytes, 0, between, record.bytes, between, record.length);
    },
  };
}

/** Takes a key and a value as strings. */
export function stringWriter(sink: RecordSink): (key: string, value: string) => void {
  const record = new ByteBuilder();
  return (key, value) => {
    record.length = 0;
    record.text(key);
    const between = record.length;
    record.text(value);
    sink.write(record.bytes, 0, between, record.bytes, between, record.length);
  };
}
