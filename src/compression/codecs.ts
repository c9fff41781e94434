import { SplitwrightError } from "../core/support/errors.js";
import type { CompressionCodec } from "./transcoding.js";

const HADOOP = "org.apache.hadoop.io.compress.";

/** Each library is loaded on first use. */
const LOADERS = {
  gzip: async () => (await import("./gzip-deflate.js")).GZIP,
  deflate: async () => (await import("./gzip-deflate.js")).DEFLATE,
  bzip2: async () => (await import("./bzip2.js")).loadBzip2(),
  snappy: async () => (await import("./block-framing.js")).loadFramed("snappy"),
  lz4: async () => (await import("./block-framing.js")).loadFramed("lz4"),
  zstd: async () => (await import("./zstd.js")).loadZstd(),
  passthrough: async () => ({ decompress: (chunks) => chunks, decompressWhole: (bytes) => bytes }),
} satisfies Record<string, () => Promise<CompressionCodec>>;

export type CompressionName = keyof typeof LOADERS;

const NAMES_BY_CLASS = new Map<string, CompressionName>([
  [`${HADOOP}GzipCodec`, "gzip"],
  [`${HADOOP}DefaultCodec`, "deflate"],
  [`${HADOOP}DeflateCodec`, "deflate"],
  [`${HADOOP}BZip2Codec`, "bzip2"],
  [`${HADOOP}SnappyCodec`, "snappy"],
  [`${HADOOP}Lz4Codec`, "lz4"],
  [`${HADOOP}ZStandardCodec`, "zstd"],
]);

/** Undefined unless the class is one of Hadoop's own codecs. */
export function codecNameOf(className: string): CompressionName | undefined {
  return NAMES_BY_CLASS.get(className);
}

/** `codec` is a name or a class. `file` is what the refusal of any other codec blames. */
export function loadCodec(codec: string, file: string): Promise<CompressionCodec> {
  const name = codecNameOf(codec) ?? codec;
  if (Object.hasOwn(LOADERS, name)) return LOADERS[name as CompressionName]();
  throw new SplitwrightError(
    "UNSUPPORTED_CODEC",
    `cannot read ${file}: ${codec} can be planned but not decompressed here.`,
    { cure: "Run the job on YARN, or compress the file with bzip2, gzip or zstd." },
  );
}
