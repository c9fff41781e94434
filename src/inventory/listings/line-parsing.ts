import { isUtf8 } from "node:buffer";
import type { LineDecoder } from "../../core/kernel/line-decoder.js";
import { formatBytes } from "../../core/support/format.js";
import { CHUNK_BYTES, type Source } from "../source.js";
import { quoted, type Listing } from "./listing.js";
import { withoutLeadingMarks } from "./noise.js";

export interface LineParser {
  /** Takes one line, without its line end. */
  parse(line: string): void;
  /** A fast path, which leaves to `parse` the lines that it does not take. */
  readonly decoder?: LineDecoder;
  /** While true, every line goes to `parse`. */
  readonly suspended?: boolean;
}

const LF = 0x0a;
/** A file of a million blocks, HDFS's old maximum, takes about half of this as one line of JSON. */
const MAX_LINE_BYTES = 256 * 2 ** 20;

export async function parseLines(source: Source, listing: Listing, parser: LineParser): Promise<void> {
  const { decoder } = parser;
  for await (const lines of wholeLines(source, listing)) {
    if (!isUtf8(lines)) throw notUtf8(lines, listing);
    if (decoder === undefined) parseText(lines.toString(), listing, parser);
    else decodeLines(lines, listing, parser, decoder);
  }
  decoder?.release();
}

function parseText(text: string, listing: Listing, parser: LineParser): void {
  for (let start = 0; start < text.length;) {
    const lineFeed = text.indexOf("\n", start);
    let end = lineFeed;
    while (end > start && text.charCodeAt(end - 1) === 0x0d) end--;
    listing.line++;
    parser.parse(withoutLeadingMarks(text.slice(start, end)));
    start = lineFeed + 1;
  }
}

function decodeLines(lines: Buffer, listing: Listing, parser: LineParser, decoder: LineDecoder): void {
  decoder.load(lines);
  // Where the kernel takes nothing time after time, ever more text goes straight to the parser.
  let strideBytes = 0;
  for (let at = 0; at < lines.length;) {
    if (!parser.suspended) {
      const stop = decoder.decode(at);
      listing.line += decoder.lines;
      if (stop === lines.length) return;
      strideBytes = stop - at > 2 ? 0 : strideBytes * 2 + 1;
      at = stop;
    }
    const end = lines.indexOf(LF, Math.min(at + strideBytes, lines.length - 1)) + 1;
    parseText(lines.toString("utf8", at, end), listing, parser);
    at = end;
  }
}

function notUtf8(lines: Buffer, listing: Listing): Error {
  const all = lines.toString().split("\n");
  const first = all.findIndex((line) => line.includes("\ufffd"));
  listing.line += first + 1;
  return listing.bad(`${quoted(all[first].trim())} is not UTF-8`, "Convert the file, with iconv -t UTF-8.");
}

/** Runs of lines that each end in a line feed. The next chunk is read while the caller works on this one. */
async function* wholeLines(source: Source, listing: Listing): AsyncGenerator<Buffer> {
  let [chunk, spare] = [Buffer.allocUnsafe(CHUNK_BYTES), Buffer.allocUnsafe(CHUNK_BYTES)];
  let unfinished: Buffer[] = [];
  let unfinishedBytes = 0;
  let reading = source.fill(chunk);
  for (let count; (count = await reading) > 0; [chunk, spare] = [spare, chunk]) {
    reading = count < CHUNK_BYTES ? Promise.resolve(0) : source.fill(spare);
    // Nobody awaits this read if a line before it is bad.
    reading.catch(() => {});
    const bytes = chunk.subarray(0, count);
    const first = bytes.indexOf(LF) + 1;
    const last = bytes.lastIndexOf(LF) + 1;
    if (first > 0) {
      yield Buffer.concat([...unfinished, bytes.subarray(0, first)]);
      if (last > first) yield bytes.subarray(first, last);
      unfinished = [];
      unfinishedBytes = 0;
    }
    unfinished.push(Buffer.from(bytes.subarray(last)));
    unfinishedBytes += count - last;
    if (unfinishedBytes > MAX_LINE_BYTES) {
      listing.line++;
      throw listing.bad(
        `the line is longer than the limit of ${formatBytes(MAX_LINE_BYTES)}`,
        "Put one file on each line.",
      );
    }
  }
  listing.endsInLineFeed = unfinishedBytes === 0;
  if (unfinishedBytes > 0) yield Buffer.concat([...unfinished, Buffer.of(LF)]);
}
