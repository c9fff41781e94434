import { SplitwrightError } from "../support/errors.js";
import type { Configuration } from "./configuration.js";
import { Key } from "./keys.js";

const MIB = 2 ** 20;

/** How Hadoop's client for one store comes by the block size of a file. */
export interface BlockSizeRule {
  /** The key that is in force or, if none is set, the one to set. */
  readonly key: string;
  readonly isSet: boolean;
  /** The key's value, or the store's default. */
  readonly bytes: number;
  /** False where blocks are only a figure for planning, and a file's one location says nothing of their size. */
  readonly keepsBlocks: boolean;
}

/** `scheme` is that of a path, such as "s3a", and `authority` its bucket or host. */
export function blockSizeRule(scheme: string, authority: string, conf?: Configuration): BlockSizeRule {
  const { keys, defaultBytes, keepsBlocks = false } = keysOf(scheme.toLowerCase(), authority, conf);
  const key = keys.find((key) => conf?.isSetByUser(key));
  if (conf === undefined || key === undefined) {
    return { key: keys[keys.length - 1], isSet: false, bytes: defaultBytes, keepsBlocks };
  }
  // Ozone alone spells its sizes with a B, as in 256MB.
  const ozone = key.startsWith("ozone.") && /^(\d+)([KMG])B$/i.exec(conf.getTrimmed(key, "") ?? "");
  const bytes = ozone
    ? Number(ozone[1]) * 1024 ** ("KMG".indexOf(ozone[2].toUpperCase()) + 1)
    : conf.getLongBytes(key, defaultBytes);
  if (bytes > 0) return { key, isSet: true, bytes, keepsBlocks };
  throw new SplitwrightError("BAD_BLOCK_SIZE", `${conf.describe(key)} is no block size.`, {
    cure: "Set a positive one, such as 128m.",
  });
}

interface BlockSizeKeys {
  /** The strongest comes first. */
  readonly keys: readonly string[];
  readonly defaultBytes: number;
  readonly keepsBlocks?: boolean;
}

function keysOf(scheme: string, bucket: string, conf: Configuration | undefined): BlockSizeKeys {
  const s3a = [`fs.s3a.bucket.${bucket}.block.size`, Key.s3BlockSize];
  switch (scheme) {
    case "hdfs":
    case "webhdfs":
    case "swebhdfs":
    case "viewfs":
      return { keys: [Key.hdfsBlockSize], defaultBytes: 128 * MIB, keepsBlocks: true };
    case "s3a":
      return { keys: s3a, defaultBytes: 32 * MIB };
    case "s3":
    case "s3n": {
      // Outside Amazon EMR these schemes exist only where fs.s3.impl hands them to S3A. On EMR they are EMRFS
      // before release 7.10, and since then an S3A that falls back on EMRFS's key.
      const client = conf?.getTrimmed(`fs.${scheme}.impl`) ?? "";
      if (client.endsWith(".S3AFileSystem")) return { keys: s3a, defaultBytes: 32 * MIB };
      return { keys: [...(client === "" ? s3a : []), "fs.s3n.block.size"], defaultBytes: 64 * MIB };
    }
    case "abfs":
    case "abfss":
      return { keys: ["fs.azure.block.size"], defaultBytes: 256 * MIB };
    case "wasb":
    case "wasbs":
      return { keys: ["fs.azure.block.size"], defaultBytes: 512 * MIB };
    case "gs":
      return { keys: ["fs.gs.block.size"], defaultBytes: 64 * MIB };
    case "ofs":
    case "o3fs":
      return { keys: ["ozone.scm.block.size"], defaultBytes: 256 * MIB, keepsBlocks: true };
    case "file":
      return { keys: [Key.localBlockSize], defaultBytes: 32 * MIB };
    default:
      // Most connectors name their key so. The default is that of Hadoop's FileSystem class.
      return { keys: [`fs.${scheme}.block.size`], defaultBytes: 32 * MIB };
  }
}
