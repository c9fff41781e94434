import type { Settings } from "../config/settings.js";
import { Key } from "../config/keys.js";
import type { Observer } from "../support/observer.js";

export interface CodecInfo {
  readonly name: string;
  /** Lower case; Hadoop matches it in any case. */
  readonly suffix: string;
  readonly className: string;
  readonly splittable: boolean;
}

function codec(name: string, suffix: string, className: string, splittable: boolean = false): CodecInfo {
  return { name, suffix, className, splittable };
}

const HADOOP = "org.apache.hadoop.io.compress.";

export const BUNDLED_CODECS: readonly CodecInfo[] = [
  codec("gzip", ".gz", `${HADOOP}GzipCodec`),
  codec("deflate", ".deflate", `${HADOOP}DefaultCodec`),
  codec("deflate", ".deflate", `${HADOOP}DeflateCodec`),
  codec("bzip2", ".bz2", `${HADOOP}BZip2Codec`, true),
  codec("lz4", ".lz4", `${HADOOP}Lz4Codec`),
  codec("snappy", ".snappy", `${HADOOP}SnappyCodec`),
  codec("zstd", ".zst", `${HADOOP}ZStandardCodec`),
];

/** A suffix is decided by Java code that we cannot run, so only these additions are understood. */
const OPTIONAL_CODECS: readonly CodecInfo[] = [
  codec("lzo", ".lzo_deflate", "com.hadoop.compression.lzo.LzoCodec"),
  codec("lzop", ".lzo", "com.hadoop.compression.lzo.LzopCodec"),
  codec("brotli", ".br", `${HADOOP}BrotliCodec`),
  codec("xz", ".xz", "io.sensesecure.hadoop.xz.XZCodec", true),
  codec("splittable gzip", ".gz", "nl.basjes.hadoop.io.compress.SplittableGzipCodec", true),
];

/** Hadoop's way to read files as they are, whatever their suffix says. It cannot split them. */
function passthroughCodec(conf: Settings): CodecInfo {
  const suffix = conf.getTrimmed("io.compress.passthrough.extension", ".passthrough");
  return codec("passthrough", suffix.startsWith(".") ? suffix : `.${suffix}`, `${HADOOP}PassthroughCodec`);
}

/** One codec for each suffix: Hadoop's own, replaced or joined by those in `io.compression.codecs`. */
export function configuredCodecs(conf: Settings, observer: Observer = {}): CodecInfo[] {
  const bySuffix = new Map(BUNDLED_CODECS.map((known) => [known.suffix, known]));
  for (const className of (conf.get(Key.compressionCodecs) ?? "").split(/[\s,]+/).filter(Boolean)) {
    const understood = [...BUNDLED_CODECS, ...OPTIONAL_CODECS, passthroughCodec(conf)];
    const added = understood.find((known) => known.className === className);
    if (added !== undefined) bySuffix.set(added.suffix, added);
    else {
      observer.onWarning?.({
        code: "UNKNOWN_CODEC",
        message: `io.compression.codecs names ${className}, whose file suffix is not known here; its files are planned as plain text.`,
      });
    }
  }
  return [...bySuffix.values()];
}

/** The codec that a path's suffix selects. A name that is nothing but the suffix selects none, as in Hadoop. */
export function codecFor(path: string, codecs: readonly CodecInfo[]): CodecInfo | undefined {
  const name = path.slice(path.lastIndexOf("/") + 1).toLowerCase();
  return codecs.find(({ suffix }) => name.length > suffix.length && name.endsWith(suffix));
}

export function unsplittableSuffixes(conf: Settings, observer?: Observer): string[] {
  return configuredCodecs(conf, observer)
    .filter(({ splittable }) => !splittable)
    .map(({ suffix }) => suffix);
}
