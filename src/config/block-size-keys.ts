import { SplitwrightError } from "../core/support/errors.js";
import type { Configuration } from "./configuration.js";
import { schemeOf } from "./store-traits.js";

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
  const { keys, defaultBytes, keepsBlocks = false } = blockSizeKeys(scheme, authority, conf);
  const key = keys.find((key) => conf?.isSetByUser(key));
  if (conf === undefined || key === undefined) {
    return { key: keys[keys.length - 1], isSet: false, bytes: defaultBytes, keepsBlocks };
  }
  // Ozone alone spells its sizes with a B, as in 256MB.
  const ozone = key.startsWith("ozone.") && /^(\d+)([KMG])B$/i.exec(conf.getTrimmed(key, "") ?? "");
  const bytes = ozone
    ? Number(ozone[1]) * 1024 ** ("KMG".indexOf(ozone[2].toUpperCase()) + 1)
    : conf.getLongBytes(key, defaultBytes);
  return { key, isSet: true, bytes: checkedBlockSize(conf, key, bytes), keepsBlocks };
}

export function checkedBlockSize(conf: Configuration, key: string, bytes: number): number {
  if (bytes > 0) return bytes;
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

export function blockSizeKeys(
  spelled: string,
  bucket: string,
  conf: Configuration | undefined,
): BlockSizeKeys {
  const scheme = spelled.toLowerCase();
  const { family, blockSizeKey, defaultBlockBytes: defaultBytes, keepsBlocks } = schemeOf(scheme);
  if (family !== "s3") return { keys: [blockSizeKey], defaultBytes, keepsBlocks };
  const s3a = schemeOf("s3a");
  const s3aKeys = [`fs.s3a.bucket.${bucket}.block.size`, s3a.blockSizeKey];
  // Outside Amazon EMR, s3 and s3n exist only where fs.s3.impl hands them to S3A. On EMR they are EMRFS
  // before release 7.10, and since then an S3A that falls back on EMRFS's key.
  const client = conf?.getTrimmed(`fs.${scheme}.impl`) ?? "";
  if (scheme === "s3a" || client.endsWith(".S3AFileSystem"))
    return { keys: s3aKeys, defaultBytes: s3a.defaultBlockBytes };
  return { keys: [...(client === "" ? s3aKeys : []), blockSizeKey], defaultBytes };
}
