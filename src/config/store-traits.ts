import { Key } from "../core/config/keys.js";

/** What sets one kind of store apart from another. */
export interface StoreTraits {
  /** Whether `create`, `mkdirs`, `rename` and `delete` work. */
  readonly writable: boolean;
  /** Whether a directory is renamed in one step. Committing a job's output needs it. */
  readonly atomicRename: boolean;
  /** Whether the store keeps permissions and owners. An object store only pretends to. */
  readonly permissions: boolean;
}

/** All that goes by a path's scheme, and so is known of a saved listing's paths too. */
export interface Scheme {
  /** Which of our clients opens it. Without one, it can be planned only from a listing or a program's own store. */
  readonly client?: "local" | "hdfs" | "webhdfs" | "s3" | "viewfs";
  /** Schemes of one family name the same files. */
  readonly family?: string;
  readonly traits: StoreTraits;
  readonly defaultPort?: number;
  /** The key by which Hadoop's client comes by a file's block size, and that key's default. */
  readonly blockSizeKey: string;
  readonly defaultBlockBytes: number;
  /** Without it, blocks are only a figure for planning, and a file's one location says nothing of their size. */
  readonly keepsBlocks?: boolean;
  /** Where the store tells no hosts, its client reports a file on "localhost": as one block, or as one for each block size. */
  readonly madeUpBlocks?: "one" | "several";
}

const MIB = 2 ** 20;
const FILE_SYSTEM: StoreTraits = { writable: true, atomicRename: true, permissions: true };
const OBJECT_STORE: StoreTraits = { writable: true, atomicRename: false, permissions: false };

function sized(blockSizeKey: string, mebibytes: number, traits: StoreTraits = FILE_SYSTEM): Scheme {
  return { traits, blockSizeKey, defaultBlockBytes: mebibytes * MIB };
}

const HDFS: Scheme = { ...sized(Key.hdfsBlockSize, 128), keepsBlocks: true };
const OZONE: Scheme = { ...sized("ozone.scm.block.size", 256), keepsBlocks: true };
const EMRFS: Scheme = { ...sized("fs.s3n.block.size", 64, OBJECT_STORE), family: "s3", madeUpBlocks: "one" };
const ABFS: Scheme = { ...sized("fs.azure.block.size", 256), madeUpBlocks: "several" };
const WASB: Scheme = { ...sized("fs.azure.block.size", 512), madeUpBlocks: "several" };

const SCHEMES: ReadonlyMap<string, Scheme> = new Map<string, Scheme>([
  ["file", { ...sized(Key.localBlockSize, 32), client: "local", madeUpBlocks: "one" }],
  ["s3a", { ...sized(Key.s3BlockSize, 32, OBJECT_STORE), family: "s3", client: "s3", madeUpBlocks: "one" }],
  ["s3", { ...EMRFS, client: "s3" }],
  ["s3n", EMRFS],
  ["hdfs", { ...HDFS, client: "hdfs", defaultPort: 8020 }],
  ["webhdfs", { ...HDFS, client: "webhdfs", defaultPort: 9870 }],
  ["swebhdfs", { ...HDFS, client: "webhdfs", defaultPort: 9871 }],
  ["viewfs", { ...HDFS, client: "viewfs" }],
  ["abfs", ABFS],
  ["abfss", ABFS],
  ["wasb", WASB],
  ["wasbs", WASB],
  ["gs", { ...sized("fs.gs.block.size", 64, OBJECT_STORE), madeUpBlocks: "one" }],
  ["ofs", OZONE],
  ["o3fs", OZONE],
]);

export function schemeOf(scheme: string): Scheme {
  const name = scheme.toLowerCase();
  // Most connectors name their key so. The default is that of Hadoop's FileSystem class.
  return SCHEMES.get(name) ?? sized(`fs.${name}.block.size`, 32);
}

export function knownSchemes(): [name: string, scheme: Scheme][] {
  return [...SCHEMES];
}

/** One name for all the schemes that reach the same store, such as s3, s3a and s3n. */
export function familyOfScheme(scheme: string): string {
  return SCHEMES.get(scheme.toLowerCase())?.family ?? scheme.toLowerCase();
}
