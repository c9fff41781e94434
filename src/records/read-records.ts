import { loadCodec } from "../compression/codecs.js";
import { bufferSizeKey, dataWarning } from "../compression/transcoding.js";
import type { Configuration } from "../config/configuration.js";
import { ClassKey, Key } from "../core/config/keys.js";
import type { FileSystem } from "../fs/file-system.js";
import { Path } from "../core/fs/path.js";
import { formatCount, plural } from "../core/support/format.js";
import { SplitwrightError } from "../core/support/errors.js";
import { codecFor, configuredCodecs, type CodecInfo } from "../core/records/codec-suffixes.js";
import { leadIn } from "./delimiter.js";
import { LineSplitter, MAX_LINE_LENGTH_KEY, type LineFormat, type RecordBatch } from "./line-splitter.js";
import { isSequenceFile, readSequenceHeader, sequenceBatches } from "./sequence-reader.js";
import { foreignFormat } from "./signatures.js";
import {
  InputFile,
  inputChanged,
  plainData,
  SPLIT_END,
  type ReadWatcher,
  type SplitData,
} from "./split-data.js";

export const DELIMITER_KEY = "textinputformat.record.delimiter";

/** One decompressed block can hold 45 MB; batches stay small whatever the codec. */
const BATCH_BYTES = 1 << 20;
/** Hadoop's readers of these codecs take a file of no bytes for one that is cut short. */
const NEVER_EMPTY = ["gzip", "deflate", "zstd"];

export interface RecordFormat extends LineFormat {
  readonly codecs: readonly CodecInfo[];
  /** The sizes of Hadoop's buffers for Snappy and LZ4, by codec, where the configuration sets them. */
  readonly bufferBytes?: Readonly<Record<string, number | undefined>>;
}

export interface RecordRange {
  /** Qualified. */
  readonly path: string;
  readonly start: number;
  readonly length: number;
  /** The file's length when it was planned. With it, a file that has grown is an error too. */
  readonly fileLength?: number;
}

/** Hadoop's readers for these formats never look at the delimiter's key. */
const ONLY_LINE_ENDS = /^org\.apache\.hadoop\.[\w.]+\.(?:KeyValueText|NLine|Stream)InputFormat$/;

/** Whether the job's input format ends records at line ends, whatever the delimiter is set to. */
export function ignoresDelimiter(conf: Configuration): boolean {
  const api = conf.getBoolean(Key.newMapApi, false) ? "mapreduce" : "mapred";
  return ONLY_LINE_ENDS.test(conf.getTrimmed(ClassKey[api].inputFormat, ""));
}

export function recordFormat(conf: Configuration): RecordFormat {
  const delimiter = ignoresDelimiter(conf) ? undefined : conf.get(DELIMITER_KEY);
  return {
    delimiter: delimiter ? Buffer.from(delimiter) : undefined,
    maxLineLength: conf.getSize(MAX_LINE_LENGTH_KEY, 2 ** 31 - 1),
    codecs: configuredCodecs(conf),
    bufferBytes: { snappy: codecBufferBytes(conf, "snappy"), lz4: codecBufferBytes(conf, "lz4") },
  };
}

export function codecBufferBytes(conf: Configuration, codec: string): number | undefined {
  return conf.getInt(bufferSizeKey(codec), 0) || undefined;
}

/** The records of one range of a file: lines, or those of a SequenceFile, as PairBatches. */
export async function* batchesByContent(
  fileSystem: FileSystem,
  range: RecordRange,
  format: RecordFormat,
  options: ReadWatcher,
): AsyncGenerator<RecordBatch> {
  const file = await openUnchanged(fileSystem, range, options);
  if (!(await isSequenceFile(file))) return yield* linesOf(file, range, format, options);
  const { start, length } = range;
  const { bufferBytes } = format;
  const header = await readSequenceHeader(file);
  yield* sequenceBatches(file, header, { start, end: start + length, bufferBytes });
}

/** The line records that Hadoop gives to one range of a file, in batches that are never empty. */
export async function* linesOf(
  file: InputFile,
  range: RecordRange,
  format: RecordFormat,
  options: ReadWatcher,
): AsyncGenerator<RecordBatch> {
  const codec = codecFor(range.path, format.codecs);
  if (file.length === 0 && codec !== undefined && NEVER_EMPTY.includes(codec.name)) {
    const problem = `${range.path} has no bytes, and Hadoop fails the task that reads such a ${codec.name} file.`;
    options.onWarning?.(dataWarning("HADOOP_CANNOT_READ", problem, "Remove the file."));
  }
  // An empty range owns nothing, but NLineInputFormat gives nothing else for a file of one byte.
  if (range.length === 0 && !(range.start === 0 && file.length === 1)) return;
  const data = await splitData(file, range, codec?.name, format);
  const lead = format.delimiter === undefined ? Buffer.alloc(0) : await leadIn(data, format.delimiter);
  const splitter = new LineSplitter({
    ...format,
    name: range.path,
    offset: data.offset - lead.length,
    ownedStart: data.offset === 0 ? undefined : data.offset,
    stripBom: data.offset === 0,
  });
  splitter.push(lead);
  for await (const chunk of data.forward()) {
    if (chunk === SPLIT_END) splitter.ownedEnd = splitter.position;
    else {
      const foreign = splitter.position === 0 && data.offset === 0 ? foreignFormat(chunk) : undefined;
      if (foreign !== undefined) {
        const problem = `${range.path} looks like ${foreign}, and is read as lines of text all the same.`;
        const cure =
          "Convert text to UTF-8, give a compressed file its codec's suffix, or use an input format that knows the data.";
        options.onWarning?.(dataWarning("NOT_TEXT", problem, cure));
      }
      for (let at = 0; at < chunk.length && !splitter.done; at += BATCH_BYTES) {
        options.signal?.throwIfAborted();
        const batch = splitter.push(chunk.subarray(at, at + BATCH_BYTES));
        if (batch.count > 0) yield batch;
      }
      if (splitter.done) break;
    }
  }
  const last = splitter.finish();
  if (last.count > 0) yield last;
  if (splitter.skipped > 0) {
    const problem = `skipped ${plural(splitter.skipped, "record")} of ${range.path} for reaching ${MAX_LINE_LENGTH_KEY}.`;
    options.onWarning?.(
      dataWarning("LONG_RECORDS_SKIPPED", problem, "Raise the limit, or remove the records."),
    );
  }
}

/** The text of a range of a file, and what surrounds it. */
export async function splitData(
  file: InputFile,
  { start, length }: RecordRange,
  codec: string | undefined,
  { bufferBytes }: RecordFormat,
): Promise<SplitData> {
  if (codec === undefined) return plainData(file, start, start + length);
  if (codec === "bzip2") return (await import("./bzip2-splits.js")).bzip2Data(file, start, start + length);
  const source = file.source(bufferBytes?.[codec]);
  const { decompress } = await loadCodec(codec, source.name);
  if (start === 0) return { offset: 0, forward: () => decompress(file.read(0, file.length), source) };
  throw new SplitwrightError(
    "UNSPLITTABLE_INPUT",
    `a split begins at byte ${start} of ${file.path}, but ${codec} data can only be read from its start.`,
    { cure: "Decompress the file, or use a planner that keeps it whole." },
  );
}

/** Fails unless the file still holds the range that was planned. */
export async function openUnchanged(
  fileSystem: FileSystem,
  { path: spelling, start, length, fileLength }: RecordRange,
  options: ReadWatcher,
): Promise<InputFile> {
  const path = new Path(spelling);
  const status = await fileSystem.status(path, options.signal);
  if (status === undefined) throw inputChanged(path, "it is gone");
  if (status.isDirectory) throw inputChanged(path, "it is a directory");
  // HDFS gives a snapshot's last block the length that it has in the live file, so a combined split may end past it.
  const needed = path.pathname.includes("/.snapshot/") ? start : start + length;
  if (status.length < needed || status.length !== (fileLength ?? status.length)) {
    const planned =
      fileLength === undefined ? `${formatCount(start + length)} or more` : formatCount(fileLength);
    throw inputChanged(path, `it has ${plural(status.length, "byte")}, not ${planned}`);
  }
  return new InputFile(fileSystem, path, status.length, options);
}
