import type { Configuration } from "../config/configuration.js";
import type { FileSystem } from "../fs/file-system.js";
import { Path } from "../fs/path.js";
import { formatCount, plural } from "../support/format.js";
import type { Observer } from "../support/observer.js";
import { codecFor, configuredCodecs, type CodecInfo } from "./codec-suffixes.js";
import { splitData } from "./decompress.js";
import { leadIn } from "./delimiter.js";
import { LineSplitter, MAX_LINE_LENGTH_KEY, type LineFormat, type RecordBatch } from "./line-splitter.js";
import { foreignFormat } from "./signatures.js";
import { InputFile, inputChanged, SPLIT_END, type ReadWatcher } from "./split-data.js";

export const DELIMITER_KEY = "textinputformat.record.delimiter";

/** One decompressed block can hold 45 MB; batches stay small whatever the codec. */
const BATCH_BYTES = 1 << 20;

export interface RecordFormat extends LineFormat {
  readonly codecs: readonly CodecInfo[];
}

export interface RecordRange {
  /** Qualified. */
  readonly path: string;
  readonly start: number;
  readonly length: number;
  /** The file's length when it was planned. With it, a file that has grown is an error too. */
  readonly fileLength?: number;
}

export type ReadRecordsOptions = ReadWatcher & Pick<Observer, "onWarning">;

export function recordFormat(conf: Configuration): RecordFormat {
  const delimiter = conf.get(DELIMITER_KEY);
  return {
    delimiter: delimiter ? Buffer.from(delimiter) : undefined,
    maxLineLength: conf.getSize(MAX_LINE_LENGTH_KEY, 2 ** 31 - 1),
    codecs: configuredCodecs(conf),
  };
}

/** The line records that Hadoop gives to one range of a file, in batches that are never empty. */
export async function* readRecords(
  fileSystem: FileSystem,
  range: RecordRange,
  format: RecordFormat,
  options: ReadRecordsOptions = {},
): AsyncGenerator<RecordBatch> {
  const file = await openUnchanged(fileSystem, range, options);
  // An empty range owns nothing, but NLineInputFormat gives nothing else for a file of one byte.
  if (range.length === 0 && !(range.start === 0 && file.length === 1)) return;
  const data = await splitData(
    file,
    range.start,
    range.start + range.length,
    codecFor(range.path, format.codecs),
  );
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
        const message = `${range.path} looks like ${foreign}, and is read as lines of text all the same.`;
        options.onWarning?.({ code: "NOT_TEXT", message });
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
    options.onWarning?.({
      code: "LONG_RECORDS_SKIPPED",
      message: `skipped ${plural(splitter.skipped, "record")} of ${range.path} for reaching ${MAX_LINE_LENGTH_KEY}.`,
    });
  }
}

/** Fails unless the file still holds the range that was planned. */
export async function openUnchanged(
  fileSystem: FileSystem,
  { path: spelling, start, length, fileLength }: RecordRange,
  options: ReadRecordsOptions,
): Promise<InputFile> {
  const path = new Path(spelling);
  const status = await fileSystem.status(path, options.signal);
  if (status === undefined) throw inputChanged(path, "it is gone");
  if (status.isDirectory) throw inputChanged(path, "it is a directory");
  if (status.length < start + length || status.length !== (fileLength ?? status.length)) {
    const planned =
      fileLength === undefined ? `${formatCount(start + length)} or more` : formatCount(fileLength);
    throw inputChanged(path, `it has ${plural(status.length, "byte")}, not ${planned}`);
  }
  return new InputFile(fileSystem, path, status.length, options);
}
