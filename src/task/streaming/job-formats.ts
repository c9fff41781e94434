// Hadoop's input and output formats, for a Streaming job on the local runner.

import type { Configuration } from "../../config/configuration.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import { codecFor } from "../../core/records/codec-suffixes.js";
import type { RecordBatch } from "../../records/line-splitter.js";
import type { PairBatch } from "../../records/pair-batch.js";
import { linesOf, recordFormat, type RecordRange } from "../../records/read-records.js";
import { AS_SERIALIZED, readSequenceHeader, sequenceBatches } from "../../records/sequence-reader.js";
import { SequenceWriter, type SequenceOptions } from "../../records/sequence-writer.js";
import {
  BYTES,
  copy,
  javaString,
  LONG,
  TEXT,
  writableNamed,
  type PairTypes,
} from "../../records/writables.js";
import { xmlBatches, xmlMarks } from "../../records/xml-records.js";
import { ByteBuilder } from "../../support/bytes.js";
import { SplitwrightError } from "../../core/support/errors.js";
import type { BufferedFile } from "../buffered-file.js";
import { readParts, type PartReader } from "../input.js";
import { loadCompressor, outputCodec, partName } from "../output-files.js";
import type { RecordSink } from "../sort/record-groups.js";
import type { Task } from "../task.js";
import { lineParser, lineWriter } from "./protocols.js";
import { classMeaning, type Meaning } from "./streaming-settings.js";
import { converting, declaredClasses, requiringClasses, type SinkFor } from "./typed-sinks.js";

const LINE_TYPES = { key: LONG, value: TEXT };
const TEXT_TYPES = { key: TEXT, value: TEXT };

/** What the input format reads. Streaming's own format stands for the reader that `-inputreader` names. */
export function inputKind(
  conf: Configuration,
): Exclude<Meaning<typeof ClassKey.mapred.inputFormat>, "byReader"> | "xml" {
  const format = classMeaning(conf, ClassKey.mapred.inputFormat);
  if (format !== "byReader") return format;
  const reader = classMeaning(conf, Key.streamRecordReaderClass);
  if (reader === "xml") xmlMarks(conf);
  return reader;
}

/** The classes of the input's records, if it is lines of text. */
export function lineTypes(conf: Configuration): PairTypes | undefined {
  const kind = inputKind(conf);
  return kind === "keyValue" ? TEXT_TYPES : kind === "text" || kind === "lines" ? LINE_TYPES : undefined;
}

/** Writes a map's input to a sink, and yields each batch once it is written. Without `wantsOffsets` a line's key is left empty. */
export async function* feedInput(
  task: Task,
  parts: readonly RecordRange[],
  sinkFor: SinkFor,
  wantsOffsets: boolean = true,
): AsyncGenerator<RecordBatch> {
  const { conf } = task;
  const kind = inputKind(conf);
  const format = recordFormat(conf);
  // Each file may have classes of its own.
  let consume: (batch: RecordBatch) => void;
  const read: PartReader = async function* (file, part, watcher) {
    const [start, end] = [part.start, part.start + part.length];
    if (kind === "xml") {
      if (codecFor(part.path, format.codecs) !== undefined) throw compressedXml(part.path);
      consume = pairsTo(sinkFor(TEXT_TYPES));
      yield* xmlBatches(file, start, end, xmlMarks(conf));
    } else if (kind === "keyValue") {
      const separator = conf.get("mapreduce.input.keyvaluelinerecordreader.key.value.separator", "\t");
      consume = lineParser(Buffer.of(separator.charCodeAt(0)), 1, sinkFor(TEXT_TYPES));
      yield* linesOf(file, part, format, watcher);
    } else if (
      kind === "text" ||
      kind === "lines" ||
      (kind === "auto" && String(await file.bytes(0, 3)) !== "SEQ")
    ) {
      consume = linesTo(sinkFor(LINE_TYPES), wantsOffsets);
      yield* linesOf(file, part, format, watcher);
    } else {
      const header = await readSequenceHeader(file);
      const range = { start, end, bufferBytes: format.bufferBytes };
      if (kind === "sequenceAsBinary") {
        consume = pairsTo(sinkFor({ key: BYTES, value: BYTES }));
        return yield* sequenceBatches(file, header, { ...range, decoder: AS_SERIALIZED });
      }
      const [key, value] = [header.keyClass, header.valueClass].map((name) => writableNamed(name, part.path));
      const asText = (): RecordSink => converting(javaString(key), javaString(value), sinkFor(TEXT_TYPES));
      consume = pairsTo(kind === "sequenceAsText" ? asText() : sinkFor({ key, value }));
      yield* sequenceBatches(file, header, range);
    }
  };
  for await (const batch of readParts(task, parts, read)) {
    consume!(batch);
    yield batch;
  }
}

function compressedXml(path: string): SplitwrightError {
  return new SplitwrightError(
    "UNSUPPORTED_CODEC",
    `StreamXmlRecordReader does not decompress, so Hadoop would miss the records of ${path} without an error.`,
    { cure: "Decompress the file first." },
  );
}

function pairsTo(sink: RecordSink): (batch: RecordBatch) => void {
  return (batch) => {
    const { data, count, keyStarts, starts, ends } = batch as PairBatch;
    for (let at = 0; at < count; at++)
      sink.write(data, keyStarts[at], starts[at], data, starts[at], ends[at]);
  };
}

function linesTo(sink: RecordSink, wantsOffsets: boolean): (batch: RecordBatch) => void {
  const offset = new ByteBuilder();
  return ({ data, count, starts, ends, offsets }) => {
    for (let at = 0; at < count; at++) {
      offset.length = 0;
      if (wantsOffsets) offset.text(String(offsets[at]));
      sink.write(offset.bytes, 0, offset.length, data, starts[at], ends[at]);
    }
  };
}

function outputKind(conf: Configuration): Meaning<typeof Key.lazyOutputFormat> {
  const format = classMeaning(conf, ClassKey.mapred.outputFormat);
  return format === "lazy" ? classMeaning(conf, Key.lazyOutputFormat) : format;
}

/** Undefined unless the job writes SequenceFiles. */
export function sequenceSettings(conf: Configuration): Omit<SequenceOptions, "compress"> | undefined {
  const kind = outputKind(conf);
  if (kind !== "sequence" && kind !== "sequenceAsBinary") return undefined;
  const typeKey = Key.compressType;
  const codecClass = outputCodec(conf)?.className;
  const type = codecClass === undefined ? "NONE" : conf.get(typeKey, "RECORD");
  const types = kind === "sequence" ? ["NONE", "RECORD", "BLOCK"] : ["NONE", "BLOCK"];
  if (!types.includes(type)) {
    throw new SplitwrightError("BAD_CONF_VALUE", `the output format cannot use ${conf.describe(typeKey)}.`, {
      cure: `Choose ${types.join(" or ")}, in capitals.`,
    });
  }
  const declared = declaredClasses(conf, "output");
  const named = (field: "key" | "value"): string =>
    kind === "sequence"
      ? declared[field]
      : conf.getTrimmed(`mapreduce.output.seqbinaryoutputformat.${field}.class`, declared[field]);
  return {
    keyClass: named("key"),
    valueClass: named("value"),
    layout: type === "NONE" ? "plain" : type === "RECORD" ? "record" : "block",
    codecClass,
    blockBytes: conf.getInt(Key.sequenceFileCompressBlockSize, 1_000_000),
  };
}

/** A task's part file. */
export interface JobOutput {
  readonly sinkFor: SinkFor;
  close(): void;
}

export async function openOutput(task: Task): Promise<JobOutput> {
  const { conf } = task;
  if (outputKind(conf) === "null") return { sinkFor: () => ({ write() {} }), close() {} };
  const sequence = sequenceSettings(conf);
  const codec = outputCodec(conf);
  const compressor = sequence && codec && (await loadCompressor(codec));
  const open = (): JobOutput => {
    const file = task.output.create(partName(task.partition), sequence ? undefined : codec);
    const { sinkFor, close } = sequence
      ? sequenceOutput(conf, file, { ...sequence, compress: (plain) => compressor!.compressWhole(plain) })
      : textOutput(conf, file);
    return { sinkFor: (types) => flushing(file, sinkFor(types)), close };
  };
  if (classMeaning(conf, ClassKey.mapred.outputFormat) !== "lazy") return open();
  let opened: JobOutput | undefined;
  return {
    sinkFor(types) {
      let sink: RecordSink | undefined;
      return { write: (...record) => (sink ??= (opened ??= open()).sinkFor(types)).write(...record) };
    },
    close: () => opened?.close(),
  };
}

function flushing(file: BufferedFile, sink: RecordSink): RecordSink {
  return {
    write(key, keyStart, keyEnd, value, valueStart, valueEnd) {
      sink.write(key, keyStart, keyEnd, value, valueStart, valueEnd);
      file.flushIfFull();
    },
  };
}

function textOutput(conf: Configuration, file: BufferedFile): JobOutput {
  const separator = Buffer.from(conf.get(Key.outputSeparator, "\t"));
  return {
    sinkFor(types) {
      const [key, value] = [types.key, types.value].map((type) =>
        type.kind === "null" ? undefined : (type.toText ?? copy),
      );
      return key || value ? lineWriter(file, key, separator, value) : { write() {} };
    },
    close() {},
  };
}

function sequenceOutput(conf: Configuration, file: BufferedFile, options: SequenceOptions): JobOutput {
  const writer = new SequenceWriter(file, options);
  return {
    sinkFor(types) {
      if (outputKind(conf) === "sequence") {
        const sink = converting(types.key.serialize, types.value.serialize, writer);
        return requiringClasses(types, declaredClasses(conf, "output"), "output", sink);
      }
      if (types.key.kind === "bytes" && types.value.kind === "bytes") return writer;
      throw new SplitwrightError(
        "CLASS_MISMATCH",
        "SequenceFileAsBinaryOutputFormat takes only BytesWritable.",
        {
          cure: "Use -io rawbytes, or SequenceFileOutputFormat.",
        },
      );
    },
    close: () => writer.endBlock(),
  };
}
