// Writes the layouts that sequence-reader.ts describes.

import { randomBytes } from "node:crypto";
import { ByteBuilder } from "../support/bytes.js";
import { WireWriter } from "../support/data-streams.js";
import { SEQUENCE_VERSION, SYNC_MARKER_BYTES, type SequenceHeader } from "./sequence-header.js";
import { SYNC_ESCAPE } from "./sequence-reader.js";
import { appendVLong } from "./writables.js";

/** Hadoop's distance between sync points, outside the block layout. */
const SYNC_INTERVAL_BYTES = 102_400;

export interface SequenceOptions extends Pick<
  SequenceHeader,
  "keyClass" | "valueClass" | "layout" | "codecClass"
> {
  /** Makes one whole stream. Not used in the plain layout. */
  readonly compress: (plain: Uint8Array) => Uint8Array;
  /** A block ends once its keys and values have this many bytes. */
  readonly blockBytes: number;
}

/** Appends a SequenceFile to `out`, which its owner may empty between calls. */
export class SequenceWriter {
  private readonly marker = randomBytes(SYNC_MARKER_BYTES);
  private sinceSync: number;
  private records = 0;
  /** The open block's key lengths, keys, value lengths and values. */
  private readonly block = Array.from({ length: 4 }, () => new ByteBuilder());

  constructor(
    private readonly out: ByteBuilder,
    private readonly options: SequenceOptions,
  ) {
    const { keyClass, valueClass, layout, codecClass } = options;
    const header = new WireWriter().bytes(Buffer.from("SEQ")).bytes(Uint8Array.of(SEQUENCE_VERSION));
    header.text(keyClass).text(valueClass);
    header.bytes(Uint8Array.of(Number(layout !== "plain"), Number(layout === "block")));
    if (layout !== "plain") header.text(codecClass!);
    const noMetadata = 0;
    out.append(header.int32(noMetadata).bytes(this.marker).finish());
    this.sinceSync = header.length;
  }

  /** Key and value are serialized. */
  write(
    key: Buffer,
    keyStart: number,
    keyEnd: number,
    value: Buffer,
    valueStart: number,
    valueEnd: number,
  ): void {
    const { out, options } = this;
    if (options.layout === "block") {
      const [keyLengths, keys, valueLengths, values] = this.block;
      appendVLong(keyEnd - keyStart, keyLengths);
      keys.append(key, keyStart, keyEnd);
      appendVLong(valueEnd - valueStart, valueLengths);
      values.append(value, valueStart, valueEnd);
      this.records++;
      if (keys.length + values.length >= options.blockBytes) this.endBlock();
      return;
    }
    const packed =
      options.layout === "record" ? options.compress(value.subarray(valueStart, valueEnd)) : undefined;
    const length = keyEnd - keyStart + (packed?.length ?? valueEnd - valueStart);
    if (this.sinceSync >= SYNC_INTERVAL_BYTES) this.sync();
    out.int32(length);
    out.int32(keyEnd - keyStart);
    out.append(key, keyStart, keyEnd);
    if (packed === undefined) out.append(value, valueStart, valueEnd);
    else out.append(packed);
    this.sinceSync += 8 + length;
  }

  /** Call it after the last record too. */
  endBlock(): void {
    if (this.records === 0) return;
    this.sync();
    appendVLong(this.records, this.out);
    for (const part of this.block) {
      const packed = this.options.compress(part.view());
      appendVLong(packed.length, this.out);
      this.out.append(packed);
      part.length = 0;
    }
    this.records = 0;
  }

  private sync(): void {
    this.out.int32(SYNC_ESCAPE);
    this.out.append(this.marker);
    this.sinceSync = 0;
  }
}
