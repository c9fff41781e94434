// How records travel to and from a command: the four protocols that `-io` names.

import type { Configuration } from "../../config/configuration.js";
import { LineSplitter, type RecordBatch } from "../../records/line-splitter.js";
import { typedValueEnd } from "../../records/typed-bytes.js";
import {
  BYTES,
  copy,
  NULL,
  TEXT,
  TYPED_BYTES,
  withLength,
  type Convert,
  type PairTypes,
  type Writable,
} from "../../records/writables.js";
import { ByteBuilder, int32At, sameBytes } from "../../support/bytes.js";
import { SplitwrightError } from "../../core/support/errors.js";
import type { RecordSink } from "../sort/record-groups.js";

/** A combiner uses the reducer's settings, as on Hadoop. */
export type Stage = "map" | "reduce";

/** Takes what a command prints. */
export interface OutputReader {
  push(chunk: Uint8Array): void;
  finish(): void;
}

const OUTPUT_TYPES = {
  text: { key: TEXT, value: TEXT },
  keyonlytext: { key: TEXT, value: NULL },
  rawbytes: { key: BYTES, value: BYTES },
  typedbytes: { key: TYPED_BYTES, value: TYPED_BYTES },
} satisfies Record<string, PairTypes>;

export type Protocol = keyof typeof OUTPUT_TYPES;

export function protocolOf(conf: Configuration, stage: Stage, end: "input" | "output"): Protocol {
  const key = `stream.${stage}.${end}`;
  const name = conf.getTrimmed(key, "text").toLowerCase();
  if (Object.hasOwn(OUTPUT_TYPES, name)) return name as Protocol;
  throw new SplitwrightError("UNSUPPORTED_IO", `the local runner does not speak ${conf.describe(key)}.`, {
    cure: `Use one of ${Object.keys(OUTPUT_TYPES).join(", ")}.`,
  });
}

export function commandOutputTypes(conf: Configuration, stage: Stage): PairTypes {
  return OUTPUT_TYPES[protocolOf(conf, stage, "output")];
}

/** Appends each record to `to` as the command expects it. Only the text protocol can leave the key out. */
export function inputWriter(
  conf: Configuration,
  stage: Stage,
  types: PairTypes,
  to: ByteBuilder,
  ignoresKey: boolean = false,
): RecordSink {
  const protocol = protocolOf(conf, stage, "input");
  if (protocol === "typedbytes" || protocol === "rawbytes") {
    const [writeKey, writeValue] = [types.key, types.value].map((type) =>
      protocol === "typedbytes"
        ? type.toTypedBytes
        : withLength(type.kind === "bytes" ? copy : type.serialize),
    );
    return {
      write(key, keyStart, keyEnd, value, valueStart, valueEnd) {
        writeKey(key, keyStart, keyEnd, to);
        writeValue(value, valueStart, valueEnd, to);
      },
    };
  }
  // Unlike in a job's output, binary data goes to a command as it is.
  const asText = (type: Writable): Convert => (type.kind === "bytes" ? copy : (type.toText ?? copy));
  const separator = Buffer.from(conf.get(`stream.${stage}.input.field.separator`, "\t"));
  if (protocol === "keyonlytext") return lineWriter(to, asText(types.key), separator, undefined);
  return lineWriter(to, ignoresKey ? undefined : asText(types.key), separator, asText(types.value));
}

/** Writes each record as a line. A key or value without a converter is left out, and the separator with it. */
export function lineWriter(
  to: ByteBuilder,
  writeKey: Convert | undefined,
  separator: Buffer,
  writeValue: Convert | undefined,
): RecordSink {
  return {
    write(key, keyStart, keyEnd, value, valueStart, valueEnd) {
      writeKey?.(key, keyStart, keyEnd, to);
      if (writeKey && writeValue) to.append(separator);
      writeValue?.(value, valueStart, valueEnd, to);
      to.byte(0x0a);
    },
  };
}

/** `name` is what errors blame. */
export function outputReader(
  conf: Configuration,
  stage: Stage,
  sink: RecordSink,
  name: string,
): OutputReader {
  const protocol = protocolOf(conf, stage, "output");
  if (protocol === "typedbytes") return binaryReader(sink, name, 0, typedValueEnd);
  if (protocol === "rawbytes") return binaryReader(sink, name, 4, rawFieldEnd);
  const separator = Buffer.from(conf.get(`stream.${stage}.output.field.separator`, "\t"));
  const keyFields = conf.getInt(`stream.num.${stage}.output.key.fields`, 1);
  const consume = protocol === "text" ? lineParser(separator, keyFields, sink) : wholeLines(sink);
  const splitter = new LineSplitter({ name });
  return { push: (chunk) => consume(splitter.push(chunk)), finish: () => consume(splitter.finish()) };
}

/** Where the separator first stands in `bytes[from, end)`, or -1. */
export function findSeparator(bytes: Buffer, from: number, end: number, separator: Buffer): number {
  const first = separator[0];
  for (const last = end - separator.length; from <= last; from++) {
    if (bytes[from] === first && sameBytes(bytes, from + 1, separator, 1, separator.length - 1)) return from;
  }
  return -1;
}

/** Cuts each line into key and value. A line with too few separators is all key. */
export function lineParser(
  separator: Buffer,
  keyFields: number,
  sink: RecordSink,
): (lines: RecordBatch) => void {
  return ({ data, count, starts, ends }) => {
    for (let index = 0; index < count; index++) {
      const end = ends[index];
      let cut = findSeparator(data, starts[index], end, separator);
      for (let field = 1; field < keyFields && cut >= 0; field++) {
        cut = findSeparator(data, cut + separator.length, end, separator);
      }
      if (cut < 0) sink.write(data, starts[index], end, data, end, end);
      else sink.write(data, starts[index], cut, data, cut + separator.length, end);
    }
  };
}

function wholeLines(sink: RecordSink): (lines: RecordBatch) => void {
  return ({ data, count, starts, ends }) => {
    for (let index = 0; index < count; index++) sink.write(data, starts[index], ends[index], data, 0, 0);
  };
}

/** A raw field is its length in four bytes, and then its bytes. */
function rawFieldEnd(bytes: Buffer, at: number, end: number, name: string): number {
  if (at + 4 > end) return -1;
  const length = int32At(bytes, at);
  if (length >= 0) return at + 4 + length <= end ? at + 4 + length : -1;
  throw new SplitwrightError("BAD_RECORD", `${name} is not raw bytes: a length is negative (${length}).`, {
    cure: "Write each key and each value after its length, in four bytes with the highest first.",
  });
}

/** Keys and values follow each other. The first `headBytes` of each are not part of it. */
function binaryReader(
  sink: RecordSink,
  name: string,
  headBytes: number,
  endOf: typeof rawFieldEnd,
): OutputReader {
  const held = new ByteBuilder();
  let retryLength = 0;
  const drain = (): void => {
    const { bytes, length } = held;
    let at = 0;
    for (let keyEnd, end; (keyEnd = endOf(bytes, at, length, name)) >= 0; at = end) {
      if ((end = endOf(bytes, keyEnd, length, name)) < 0) break;
      sink.write(bytes, at + headBytes, keyEnd, bytes, keyEnd + headBytes, end);
    }
    held.length = bytes.copy(bytes, 0, at, length);
    // So that a long record is not scanned again for every chunk.
    retryLength = 2 * held.length;
  };
  return {
    push(chunk) {
      held.append(chunk);
      if (held.length >= retryLength) drain();
    },
    finish() {
      drain();
      if (held.length === 0) return;
      throw new SplitwrightError("BAD_RECORD", `${name} ends in the middle of a record.`, {
        cure: "Write a whole value after each key, and nothing but records, in the protocol that -io names.",
      });
    },
  };
}
