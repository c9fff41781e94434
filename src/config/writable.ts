import { createRequire } from "node:module";
import { WireReader, WireWriter } from "../support/data-streams.js";
import type { Property } from "./property.js";

// Configuration.write and readFields of Hadoop. The form has no place for final flags.

/** A source is a file name or a few words; this stops a small stream from unpacking without bound. */
const MAX_SOURCE_BYTES = 8192;

/** On demand, to keep it out of every start. */
function zlib(): typeof import("node:zlib") {
  return createRequire(import.meta.url)("node:zlib");
}

export function encodeWritable(properties: readonly Property[]): Buffer {
  const { gzipSync } = zlib();
  const writer = new WireWriter().vlong(properties.length);
  for (const { key, value = "", sources } of properties) {
    writer.text(key).text(value);
    writer.int32(sources.length || -1);
    for (const source of sources) {
      const packed = gzipSync(source);
      writer.int32(packed.length).bytes(packed);
    }
  }
  return writer.finish();
}

export function decodeWritable(bytes: Uint8Array): Required<Property>[] {
  const { gunzipSync } = zlib();
  const reader = new WireReader(bytes, "the serialised configuration");
  const properties: Required<Property>[] = [];
  const count = reader.vlong();
  if (count < 0) throw reader.damaged(`the number of keys is negative (${count})`);
  while (properties.length < count) {
    const key = reader.text();
    const value = reader.text();
    const sources: string[] = [];
    for (let left = reader.int32(); left > 0; left--) {
      const packed = reader.bytes(reader.int32());
      try {
        sources.push(gunzipSync(packed, { maxOutputLength: MAX_SOURCE_BYTES }).toString());
      } catch {
        throw reader.damaged(`a source is not a gzip stream of at most ${MAX_SOURCE_BYTES} bytes`);
      }
    }
    properties.push({ key, value, final: false, sources });
  }
  if (reader.remaining > 0) throw reader.damaged("bytes follow the last key");
  return properties;
}
