import type { RecordBatch } from "../records/line-splitter.js";

const QUOTE = 0x22;
const SEPARATORS = Buffer.from(",;\t|");

export function looksLikeCsv(path: string): boolean {
  return /\.[ct]sv(\.\w+)?$/i.test(path);
}

/** The offset of the first record that ends inside a quoted field, if one does. */
export function findOpenQuote({ data, count, starts, ends, offsets }: RecordBatch): number | undefined {
  for (let record = 0; record < count; record++) {
    if (endsInQuotes(data, starts[record], ends[record])) return offsets[record];
  }
  return undefined;
}

/** A quote opens a field only at its start, so the inches in `5" disk` do not. */
function endsInQuotes(data: Buffer, start: number, end: number): boolean {
  let quoted = false;
  for (let at = start; at < end; at++) {
    if (data[at] !== QUOTE) continue;
    if (!quoted) quoted = at === start || SEPARATORS.includes(data[at - 1]);
    else if (at + 1 < end && data[at + 1] === QUOTE) at++;
    else quoted = false;
  }
  return quoted;
}
