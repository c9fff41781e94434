import { BufferedFile } from "../buffered-file.js";
import { sameBytes, type ByteBuilder } from "../../support/bytes.js";
import type { RecordSink } from "../sort/records.js";
import type { LineConsumer } from "./pipe.js";

/** How the lines that pass to or from a command divide into key and value. */
export interface LineLayout {
  readonly separator: Buffer;
  readonly keyFields: number;
}

/** Where the separator first stands in `bytes[from, end)`, or -1. */
export function findSeparator(bytes: Buffer, from: number, end: number, separator: Buffer): number {
  const first = separator[0];
  for (const last = end - separator.length; from <= last; from++) {
    if (bytes[from] === first && sameBytes(bytes, from + 1, separator, 1, separator.length - 1)) return from;
  }
  return -1;
}

/** A line with too few separators is all key. */
export function lineParser({ separator, keyFields }: LineLayout, sink: RecordSink): LineConsumer {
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

/** Writes each record as a line, with the separator even before an empty value. */
export function lineWriter(to: ByteBuilder, separator: Buffer): RecordSink {
  const file = to instanceof BufferedFile ? to : undefined;
  return {
    write(key, keyStart, keyEnd, value, valueStart, valueEnd) {
      to.append(key, keyStart, keyEnd);
      to.append(separator);
      to.append(value, valueStart, valueEnd);
      to.byte(0x0a);
      file?.flushIfFull();
    },
  };
}
