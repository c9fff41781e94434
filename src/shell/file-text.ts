import { loadCodec } from "../compression/codecs.js";
import type { Configuration } from "../config/configuration.js";
import { avroText } from "../records/avro-text.js";
import { codecFor, configuredCodecs } from "../core/records/codec-suffixes.js";
import { codecBufferBytes } from "../records/read-records.js";
import { isSequenceFile, readSequenceHeader, sequenceBatches } from "../records/sequence-reader.js";
import type { InputFile } from "../records/split-data.js";
import { javaString, writableNamed } from "../records/writables.js";
import { ByteBuilder } from "../support/bytes.js";

/**
 * A file as `hadoop fs -text` shows it. Its first bytes tell gzip, a SequenceFile and Avro; other codecs are
 * told by the suffix, and anything else is given as it is.
 */
export async function* fileText(file: InputFile, conf: Configuration): AsyncGenerator<Uint8Array> {
  const head = (await file.bytes(0, 4)).toString("latin1");
  if (head === "Obj\x01") return yield* avroText(file);
  if (head.startsWith("SEQ") && (await isSequenceFile(file))) return yield* sequenceText(file);
  const bySuffix = head.length < 2 ? undefined : codecFor(String(file.path), configuredCodecs(conf))?.name;
  const codec = head.startsWith("\x1f\x8b") ? "gzip" : bySuffix;
  if (codec === undefined) return yield* file.read(0, file.length);
  const source = file.source(codecBufferBytes(conf, codec));
  yield* (await loadCodec(codec, source.name)).decompress(file.read(0, file.length), source);
}

async function* sequenceText(file: InputFile): AsyncGenerator<Uint8Array> {
  const header = await readSequenceHeader(file);
  const [writeKey, writeValue] = [header.keyClass, header.valueClass].map((className) =>
    javaString(writableNamed(className, String(file.path))),
  );
  for await (const batch of sequenceBatches(file, header, { start: 0, end: file.length })) {
    const { data, count, keyStarts, starts, ends } = batch;
    const lines = new ByteBuilder(2 * batch.size);
    for (let at = 0; at < count; at++) {
      writeKey(data, keyStarts[at], starts[at], lines);
      lines.text("\t");
      writeValue(data, starts[at], ends[at], lines);
      lines.text("\n");
    }
    yield lines.view();
  }
}
