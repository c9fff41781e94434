import { FileFlag } from "../../core/inventory/inventory.js";
import { DEFAULT_RACK } from "../../core/inventory/nodes.js";
import type { ContentSummary, FileStatus } from "../file-system.js";
import type { Path } from "../../core/fs/path.js";

// Readers of WebHDFS's JSON. Each gives undefined for a reply of the wrong shape.

export interface ReplyEntry extends Omit<FileStatus, "path"> {
  /** Empty when the path that was asked for is the entry itself. */
  readonly name: string;
  readonly isLink: boolean;
  readonly flags: number;
}

export interface ReplyPage {
  readonly entries: readonly ReplyEntry[];
  readonly hasMore: boolean;
}

export interface Replica {
  readonly host: string;
  readonly rack: string;
  readonly address: string;
  readonly cached: boolean;
}

export interface ReplyBlock {
  readonly offset: number;
  readonly length: number;
  readonly corrupt: boolean;
  readonly replicas: readonly Replica[];
}

export interface Locations {
  readonly blocks: readonly ReplyBlock[];
  readonly isOpen: boolean;
}

export function statusIn(json: unknown): ReplyEntry | undefined {
  return entryOf(at(json, "FileStatus"));
}

export function booleanIn(json: unknown): boolean | undefined {
  const value = at(json, "boolean");
  return typeof value === "boolean" ? value : undefined;
}

/** An entry as the FileSystem interface has it. */
export function statusAt(path: Path, entry: ReplyEntry): FileStatus {
  const { name: _name, isLink: _isLink, flags: _flags, ...status } = entry;
  return { path, ...status };
}

/** GETCONTENTSUMMARY. */
export function summaryIn(json: unknown): ContentSummary | undefined {
  const number = (key: string, absent: number = NaN): number =>
    Number(at(json, "ContentSummary", key) ?? absent);
  const totals = {
    directoryCount: number("directoryCount"),
    fileCount: number("fileCount"),
    length: number("length"),
    spaceConsumed: number("spaceConsumed"),
  };
  if (!Object.values(totals).every(isCount)) return undefined;
  const inSnapshots = {
    directoryCount: number("snapshotDirectoryCount", 0),
    fileCount: number("snapshotFileCount", 0),
    length: number("snapshotLength", 0),
    spaceConsumed: number("snapshotSpaceConsumed", 0),
  };
  return {
    ...totals,
    quota: number("quota", -1),
    spaceQuota: number("spaceQuota", -1),
    erasureCoding: textOf(at(json, "ContentSummary", "ecPolicy")),
    inSnapshots,
  };
}

/** GETTRASHROOT. */
export function pathIn(json: unknown): string | undefined {
  return textOf(at(json, "Path"));
}

/** GETSERVERDEFAULTS. */
export function trashMinutesIn(json: unknown): number | undefined {
  const minutes = at(json, "FsServerDefaults", "trashInterval");
  return typeof minutes === "number" ? minutes : undefined;
}

/** GETSERVERDEFAULTS. Empty if the cluster has no key provider. */
export function keyProviderIn(json: unknown): string {
  return textOf(at(json, "FsServerDefaults", "keyProviderUri")) ?? "";
}

/** GETXATTRS: those in the namespace `raw`, with their values as the server encodes them. */
export function rawAttributesIn(json: unknown): Map<string, string> | undefined {
  const attributes = each(at(json, "XAttrs"), (attribute): [string, string] | undefined => {
    const name = textOf(at(attribute, "name"));
    return name === undefined ? undefined : [name, textOf(at(attribute, "value")) ?? ""];
  });
  return attributes && new Map(attributes.filter(([name]) => name.startsWith("raw.")));
}

/** GETDELEGATIONTOKEN. Empty if the server has no security, and so gives none. */
export function tokenIn(json: unknown): string {
  return textOf(at(json, "Token", "urlString")) ?? "";
}

/** LISTSTATUS. */
export function wholeListingIn(json: unknown): ReplyPage | undefined {
  const entries = each(at(json, "FileStatuses", "FileStatus"), entryOf);
  if (entries === undefined || (entries.length > 1 && entries.some(({ name }) => name === "")))
    return undefined;
  return { entries, hasMore: false };
}

/** LISTSTATUS_BATCH. */
export function pageIn(json: unknown): ReplyPage | undefined {
  const page = wholeListingIn(at(json, "DirectoryListing", "partialListing"));
  const remaining = at(json, "DirectoryListing", "remainingEntries");
  return page && isCount(remaining) ? { ...page, hasMore: remaining > 0 } : undefined;
}

/** GETFILEBLOCKLOCATIONS, which does not say whether the file is open. */
export function blockLocationsIn(json: unknown): Locations | undefined {
  const blocks = each(at(json, "BlockLocations", "BlockLocation"), (block) => {
    const cachedHosts = each(at(block, "cachedHosts"), textOf);
    const replicas = each(at(block, "hosts"), (host, index) => {
      if (typeof host !== "string") return undefined;
      const topology = textOf(at(block, "topologyPaths", index)) ?? `${DEFAULT_RACK}/${host}`;
      const slash = topology.lastIndexOf("/");
      const cached = cachedHosts?.includes(host) ?? false;
      return {
        host,
        rack: topology.slice(0, slash) || DEFAULT_RACK,
        address: topology.slice(slash + 1),
        cached,
      };
    });
    return blockOf(at(block, "offset"), at(block, "length"), at(block, "corrupt"), replicas);
  });
  return locationsOf(blocks, false);
}

/** GET_BLOCK_LOCATIONS, the older operation. */
export function locatedBlocksIn(json: unknown): Locations | undefined {
  const addressOf = (node: unknown): string => `${at(node, "ipAddr")}:${at(node, "xferPort")}`;
  const blocks = each(at(json, "LocatedBlocks", "locatedBlocks"), (block) => {
    const cachedAt = each(at(block, "cachedLocations"), addressOf);
    const replicas = each(at(block, "locations"), (node) => {
      const host = textOf(at(node, "hostName"));
      const rack = textOf(at(node, "networkLocation")) || DEFAULT_RACK;
      const address = addressOf(node);
      return host === undefined ? undefined : { host, rack, address, cached: !!cachedAt?.includes(address) };
    });
    return blockOf(
      at(block, "startOffset"),
      at(block, "block", "numBytes"),
      at(block, "isCorrupt"),
      replicas,
    );
  });
  return locationsOf(blocks, at(json, "LocatedBlocks", "isUnderConstruction") === true);
}

function entryOf(json: unknown): ReplyEntry | undefined {
  const [name, type, length, blockSize] = ["pathSuffix", "type", "length", "blockSize"].map((key) =>
    at(json, key),
  );
  if (typeof name !== "string" || /\/|^\.\.?$/.test(name) || !isCount(length) || !isCount(blockSize))
    return undefined;
  if (type !== "FILE" && type !== "DIRECTORY" && type !== "SYMLINK") return undefined;
  const isDirectory = type === "DIRECTORY";
  return {
    name,
    isDirectory,
    isLink: type === "SYMLINK",
    length,
    blockSize,
    flags: isDirectory ? FileFlag.directory : at(json, "ecBit") === true ? FileFlag.erasureCoded : 0,
    modificationTime: Number(at(json, "modificationTime")),
    owner: textOf(at(json, "owner")) ?? "",
    // Old releases flag ACLs and encryption in the higher bits.
    permission: parseInt(String(at(json, "permission")), 8) & 0o1777,
    group: textOf(at(json, "group")),
    replication: Number(at(json, "replication") ?? 1),
    accessTime: Number(at(json, "accessTime") ?? 0),
    version: at(json, "fileId") ? String(at(json, "fileId")) : undefined,
    hasAcl: at(json, "aclBit") === true,
    isEncrypted: at(json, "encBit") === true,
    isErasureCoded: at(json, "ecBit") === true,
  };
}

function blockOf(
  offset: unknown,
  length: unknown,
  corrupt: unknown,
  replicas?: Replica[],
): ReplyBlock | undefined {
  if (!isCount(offset) || !isCount(length) || replicas === undefined) return undefined;
  return { offset, length, corrupt: corrupt === true || replicas.length === 0, replicas };
}

function locationsOf(blocks: ReplyBlock[] | undefined, isOpen: boolean): Locations | undefined {
  let end = 0;
  for (const { offset, length } of blocks ?? []) {
    if (offset !== end) return undefined;
    end += length;
  }
  return blocks && { blocks: blocks.filter(({ length }) => length > 0), isOpen };
}

function at(json: unknown, ...keys: (string | number)[]): unknown {
  return keys.reduce((value, key) => (value as Record<string, unknown> | null)?.[key], json);
}

function each<T>(json: unknown, read: (item: unknown, index: number) => T | undefined): T[] | undefined {
  const items = Array.isArray(json) ? json.map(read) : undefined;
  return items?.every((item) => item !== undefined) ? items : undefined;
}

function textOf(json: unknown): string | undefined {
  return typeof json === "string" ? json : undefined;
}

function isCount(json: unknown): json is number {
  return Number.isSafeInteger(json) && (json as number) >= 0;
}
