import { readFileSync } from "node:fs";
import { loadCodec } from "../../src/compression/codecs.js";
import type { FileSystem } from "../../src/fs/file-system.js";
import { BUNDLED_CODECS } from "../../src/core/records/codec-suffixes.js";
import { batchesByContent, type RecordRange } from "../../src/records/read-records.js";

export interface Reading {
  name?: string;
  delimiter?: string;
  maxLineLength?: number;
  /** How many bytes the store hands over at a time. */
  chunkSize?: number;
  /** Gathers the codes of the reader's warnings. */
  warnings?: string[];
}

export const bytes = (text: string) => Buffer.from(text, "latin1");

export const fixture = (name: string) =>
  readFileSync(new URL(`../fixtures/records/${name}`, import.meta.url));

export const numberedLines = (count: number) =>
  Array.from({ length: count }, (_, index) => `line ${String(index + 1).padStart(9, "0")}`);

/** Short texts, each with a whole bzip2 stream that holds it. */
export const BZIP2_PIECES = String(fixture("bzip2-pieces.txt"))
  .split("\n")
  .filter(Boolean)
  .map((line) => line.split(" ").map((field) => Buffer.from(field, "base64")))
  .map(([text, stream]) => ({ text: text.toString("latin1"), stream }));

/** A store with one file under every name. */
export function storeOf(data: Buffer, chunkSize = 1 << 16): FileSystem {
  return {
    status: async () => ({ isDirectory: false, length: data.length }),
    async *read(_path, { start, end }) {
      for (; start < end; start += chunkSize) yield data.subarray(start, Math.min(end, start + chunkSize));
    },
  } as unknown as FileSystem;
}

/** `[offset, text]` for each record, with a character for each byte. */
export async function keyedRecords(data: Buffer, range: Partial<RecordRange>, reading: Reading = {}) {
  const { name = "f", delimiter, maxLineLength, chunkSize } = reading;
  const batches = batchesByContent(
    storeOf(data, chunkSize),
    { path: `file:/in/${name}`, start: 0, length: data.length, ...range },
    {
      codecs: BUNDLED_CODECS,
      delimiter: delimiter === undefined ? undefined : bytes(delimiter),
      maxLineLength,
    },
    { onWarning: ({ code }) => reading.warnings?.push(code) },
  );
  const records: [number, string][] = [];
  for await (const { data, count, starts, ends, offsets } of batches) {
    for (let at = 0; at < count; at++)
      records.push([offsets[at], data.toString("latin1", starts[at], ends[at])]);
  }
  return records;
}

export function rangesBetween(cuts: number[], length: number) {
  return [0, ...cuts].map((start, index) => ({ start, length: (cuts[index] ?? length) - start }));
}

export function cutsEvery(size: number, length: number) {
  return Array.from({ length: Math.ceil(length / size) - 1 }, (_, index) => (index + 1) * size);
}

/** The records of each split, when the file is cut at these offsets. */
export async function recordsBySplit(data: Buffer, cuts: number[], reading?: Reading) {
  const splits: string[][] = [];
  for (const range of rangesBetween(cuts, data.length)) {
    splits.push((await keyedRecords(data, range, reading)).map(([, text]) => text));
  }
  return splits;
}

export async function recordsOf(data: Buffer, reading?: Reading) {
  return (await recordsBySplit(data, [], reading))[0];
}

/** What one pass should give, by other means than the reader's. */
export function onePass(text: string, { delimiter, maxLineLength = Infinity }: Reading = {}) {
  const terminator = delimiter === undefined ? "\r\n|\r|\n" : delimiter.replace(/[+|]/g, "\\$&");
  const fields = text.replace(/^\xef\xbb\xbf/, "").split(new RegExp(`(${terminator})`));
  if (fields.at(-1) === "") fields.pop();
  return fields.filter(
    (field, at) => at % 2 === 0 && field.length + (fields[at + 1] ?? "").length < maxLineLength,
  );
}

const int32 = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");

/** One block in Hadoop's framing of Snappy and LZ4. */
export function framedBlock(plainLength: number, ...pieces: Uint8Array[]) {
  return Buffer.concat([int32(plainLength), ...pieces.flatMap((piece) => [int32(piece.length), piece])]);
}

export async function compressed(codec: string, plain: Uint8Array, bufferBytes?: number) {
  const compressor = await (await loadCodec(codec, "")).loadCompressor!(bufferBytes);
  return Buffer.from(compressor.compressWhole(plain));
}
