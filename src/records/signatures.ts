/** How files begin that are not lines of UTF-8, with a character for each byte. */
const SIGNATURES: readonly (readonly [string, string])[] = [
  ["\xff\xfe", "UTF-16 text"],
  ["\xfe\xff", "UTF-16 text"],
  ["\x1f\x8b\x08", "gzip data"],
  ["BZh91AY&SY", "bzip2 data"],
  ["\x28\xb5\x2f\xfd", "zstd data"],
  ["\xfd7zXZ", "xz data"],
  ["PK\x03\x04", "a zip archive"],
  ["PAR1\x15", "a Parquet file"],
  ["Obj\x01", "an Avro file"],
  ["SEQ\x06", "a SequenceFile"],
];

/** What a file that begins so appears to be, if not text. Hadoop reads lines from it all the same, as we do. */
export function foreignFormat(head: Uint8Array): string | undefined {
  const text = String.fromCharCode(...head.subarray(0, 16));
  return SIGNATURES.find(([signature]) => text.startsWith(signature))?.[1];
}
