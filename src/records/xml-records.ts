// Hadoop Streaming's StreamXmlRecordReader. It parses no XML: a record is all from one mark through another.

import { dataWarning } from "../compression/transcoding.js";
import type { Configuration } from "../config/configuration.js";
import { ByteWindow } from "../support/byte-window.js";
import type { FindingCode } from "../core/support/codes.js";
import { SplitwrightError } from "../core/support/errors.js";
import { formatBytes } from "../core/support/format.js";
import { MAX_RECORD_BYTES } from "./line-splitter.js";
import { PairBatch } from "./pair-batch.js";
import type { InputFile } from "./split-data.js";
import { copy } from "./writables.js";

const READ_BYTES = 1 << 17;

export interface XmlMarks {
  readonly begin: Buffer;
  readonly end: Buffer;
}

export function xmlMarks(conf: Configuration): XmlMarks {
  const slowMatch = "stream.recordreader.slowmatch";
  if (conf.getBoolean(slowMatch, false)) {
    throw new SplitwrightError(
      "UNSUPPORTED_OPTION",
      `the local runner cannot use ${conf.describe(slowMatch)}.`,
      {
        cure: "Give begin and end as plain text and leave it out, or use --runner yarn.",
      },
    );
  }
  const [begin, end] = ["begin", "end"].map((name) => {
    const mark = conf.get(`stream.recordreader.${name}`);
    if (mark) return Buffer.from(mark);
    throw new SplitwrightError("BAD_CONF_VALUE", `the XML reader needs stream.recordreader.${name}.`, {
      cure: "Write, for example, -inputreader 'StreamXmlRecordReader,begin=<page>,end=</page>'.",
    });
  });
  return { begin, end };
}

/** The records whose first mark begins in `[start, end)`, each as a key with an empty value. */
export async function* xmlBatches(
  file: InputFile,
  start: number,
  end: number,
  marks: XmlMarks,
): AsyncGenerator<PairBatch> {
  const { name, onWarning } = file.source();
  const warned = new Set<string>();
  const warn = (code: FindingCode, problem: string, cure: string): void => {
    if (!warned.has(code)) onWarning?.(dataWarning(code, `${name} ${problem}`, cure));
    warned.add(code);
  };
  const batch = new PairBatch();
  const window = new ByteWindow(file.readOn(start, end), start);
  try {
    for (let base = start, wanted = READ_BYTES + marks.begin.length; base < end;) {
      window.release(base);
      const bytes = await window.slice(base, base + wanted);
      const isLast = base + bytes.length >= file.length;
      let [at, first] = [0, -1];
      for (batch.clear(); (first = bytes.indexOf(marks.begin, at)) >= 0 && base + first < end;) {
        const last = bytes.indexOf(marks.end, first);
        if (last < 0) break;
        if (
          followsOwnPrefix(bytes, at, first, marks.begin) ||
          followsOwnPrefix(bytes, first, last, marks.end)
        ) {
          const problem = `has a mark that directly follows a part of itself, in the record at byte ${base + first}. Hadoop can miss it, and lose or join records.`;
          warn("HADOOP_LOSES_RECORDS", problem, "Choose marks whose first character occurs only in tags.");
        }
        at = last + marks.end.length;
        if (bytes.subarray(first + 1, last).includes(marks.begin)) {
          const problem = `has the begin mark inside the record at byte ${base + first}. A split that starts in such a record reads a part of it again.`;
          warn(
            "NESTED_RECORDS",
            problem,
            "Choose an element that does not nest, or read each file in one split.",
          );
        }
        batch.addKey(base + first, copy, bytes, first, at);
        batch.addValue(copy, bytes, at, at);
      }
      if (batch.count > 0) yield batch;
      const isOpen = first >= 0 && base + first < end;
      if (isOpen && isLast) {
        const problem = `has no end mark for the record at byte ${base + first}, which is left out, as on Hadoop.`;
        warn("UNENDED_RECORD", problem, "Check the end mark, and whether the file is cut short.");
      }
      if (isLast) return;
      const done = first >= 0 ? first : Math.max(at, bytes.length - marks.begin.length);
      base += done;
      wanted = 2 * (bytes.length - done) + READ_BYTES;
      if (isOpen && wanted > 2 * MAX_RECORD_BYTES) {
        const problem = `${name} has a record of more than ${formatBytes(MAX_RECORD_BYTES)} at byte ${base}.`;
        throw new SplitwrightError("RECORD_TOO_LONG", problem, { cure: "Check the end mark." });
      }
    }
  } finally {
    await window.close();
  }
}

/** After a partial match Hadoop does not look at the failing byte again, so it misses `<a>` in `<<a>`. */
function followsOwnPrefix(bytes: Buffer, from: number, at: number, mark: Buffer): boolean {
  for (let length = 1; length < mark.length && at - length >= from; length++) {
    if (bytes[at - length] === mark[0] && mark.compare(bytes, at - length, at, 0, length) === 0) return true;
  }
  return false;
}
