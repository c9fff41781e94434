/* eslint-disable no-control-regex -- the marks of binary files are control characters */

/** How files begin that are not lines of UTF-8, with a character for each byte. The first match counts. */
const SIGNATURES: readonly (readonly [RegExp, string])[] = [
  [/^(?:\xff\xfe|\xfe\xff)/, "UTF-16 text"],
  [/^\x1f\x8b\x08/, "gzip data"],
  [/^BZh[1-9]1AY&SY/, "bzip2 data"],
  [/^\x28\xb5\x2f\xfd/, "zstd data"],
  [/^\xfd7zXZ/, "xz data"],
  [/^\x04\x22\x4d\x18/, "LZ4 data"],
  [/^\x89LZO/, "LZO data"],
  [/^PK\x03\x04/, "a zip archive"],
  [/^PAR(?:1\x15|E.*[\0\x02-\x08])/s, "a Parquet file"],
  // Text may begin with these letters too. U+0001 is left to it, as Hive's separator.
  [/^ORC.*[\0\x02-\x08]/s, "an ORC file"],
  [/^RCF\x01/, "an RCFile"],
  [/^Obj\x01/, "an Avro file"],
  [/^SEQ\x06/, "a SequenceFile"],
  [/^(?:[^\0]\0){4}|^(?:\0[^\0]){4}/, "UTF-16 text"],
  // Such as the length with which a block of Hadoop's Snappy or LZ4 begins.
  [/^\0[\0-\x04].*[^\0]/s, "binary data"],
];

/** What a file that begins so appears to be, if not text. Hadoop reads lines from it all the same, as we do. */
export function foreignFormat(head: Uint8Array): string | undefined {
  const text = String.fromCharCode(...head.subarray(0, 16));
  return SIGNATURES.find(([signature]) => signature.test(text))?.[1];
}
