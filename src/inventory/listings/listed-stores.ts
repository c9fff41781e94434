// Which store a listed path is on, and what Hadoop's client for that store would say of the file.
import { blockSizeRule } from "../../config/block-size-keys.js";
import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import { familyOfScheme, schemeOf } from "../../config/store-traits.js";
import type { InventoryBuilder } from "../../core/inventory/builder.js";
import { parsePath, spellPath, type PathParts } from "../../core/inventory/path-spelling.js";
import { ENTRY_ORDERS, type EntryOrder } from "./store-order.js";

export type StoreName = Pick<PathParts, "scheme" | "authority">;

/** A store that does not tell where its data lies, and whose client makes up a host. */
interface MadeUpHost {
  /** The path of the store's root, as a live plan would spell them. */
  readonly root: string;
  readonly host: string;
  /** Without it, a file is one block. */
  readonly blockBytes?: number;
  readonly order?: EntryOrder;
}

/** Hadoop's clients make an object for each block, and would fail long before this many. */
const MAX_MADE_UP_BLOCKS = 2 ** 20;

export class ListedStores {
  /** The store of a path without a scheme. Its authority is empty if nothing names it. */
  readonly usual: StoreName;
  /** By the path of a store's root: how its client orders the rows that `add` has taken. */
  readonly orders = new Map<string, EntryOrder>();
  /** The one store that the input paths name, if they do. */
  private readonly asked?: StoreName;
  /** By the scheme and authority that the listing spells. */
  private readonly hosts = new Map<string, MadeUpHost | undefined>();
  private last: { readonly root: string; readonly bytes: Uint8Array; readonly host?: MadeUpHost };

  /** `scheme` stands for the kind of store that the listing's format is of, where it is of only one. */
  constructor(
    private readonly conf: Configuration | undefined,
    inputs: readonly StoreName[],
    scheme?: string,
  ) {
    const shared = (part: keyof StoreName): string =>
      inputs.every((input) => input[part] === inputs[0][part]) ? (inputs[0]?.[part] ?? "") : "";
    const asked = { scheme: shared("scheme").toLowerCase(), authority: shared("authority") };
    const home = parsePath(`${conf?.getTrimmed(Key.defaultFileSystem) ?? ""}/`);
    // A machine whose default store is its own disk is not where the listing was made.
    const fits = (store: StoreName): boolean =>
      scheme ? kindOf(store.scheme) === kindOf(scheme) : !/^(?:file)?$/.test(store.scheme);
    this.asked = asked.scheme ? asked : undefined;
    this.usual = [asked, home].find(fits) ?? { scheme: scheme ?? "hdfs", authority: "" };
    this.last = this.storeAt("/");
  }

  /**
   * Appends a row as the live store would show it. On a store without hosts of its own, that is under the store's whole
   * name, and with the blocks that its client makes up.
   */
  add(inventory: InventoryBuilder, path: string, length: number, blockSize: number, flags?: number): void {
    if (!path.startsWith(this.last.root)) this.last = this.storeAt(path);
    const { root, host } = this.last;
    if (host === undefined) return void inventory.addFile(path, length, blockSize, flags);
    if (host.order) this.orders.set(host.root, host.order);
    const spelled = root !== host.root && path.startsWith(root) ? host.root + path.slice(root.length) : path;
    inventory.addFile(spelled, length, blockSize < 0 ? (host.blockBytes ?? blockSize) : blockSize, flags);
    const node = inventory.nodes.intern(host.host);
    const step = Math.max(host.blockBytes ?? length, Math.ceil(length / MAX_MADE_UP_BLOCKS));
    for (let start = 0; start < length; start += step) {
      inventory.addBlock(Math.min(length, start + step));
      inventory.addReplica(node);
    }
  }

  /** Whether `add` would have given this file blocks. */
  makesUpHost(inventory: InventoryBuilder, file: number): boolean {
    if (!inventory.pathStartsWith(file, this.last.bytes)) this.last = this.storeAt(inventory.path(file));
    return this.last.host !== undefined;
  }

  private storeAt(path: string): typeof this.last {
    const { scheme, authority } = parsePath(path);
    const root = spellPath({ scheme, authority, pathname: "/" });
    if (!this.hosts.has(root)) this.hosts.set(root, this.madeUpHost({ scheme, authority }));
    return { root, bytes: Buffer.from(root), host: this.hosts.get(root) };
  }

  private madeUpHost(listed: StoreName): MadeUpHost | undefined {
    const { asked, conf } = this;
    const store = listed.scheme === "" ? this.usual : listed;
    const { madeUpBlocks } = schemeOf(store.scheme);
    if (madeUpBlocks === undefined) return undefined;
    // s3a and s3 name the same objects, but differ in their block size.
    const scheme =
      asked && familyOfScheme(asked.scheme) === familyOfScheme(store.scheme) ? asked.scheme : store.scheme;
    const isNamed = listed.scheme !== "" || store.authority !== "";
    const root = spellPath(isNamed ? { ...store, scheme, pathname: "/" } : { ...listed, pathname: "/" });
    if (madeUpBlocks === "one")
      return { root, host: "localhost", order: ENTRY_ORDERS.get(familyOfScheme(scheme)) };
    const host = conf?.getTrimmed("fs.azure.block.location.impersonatedhost") || "localhost";
    return { root, host, blockBytes: blockSizeRule(scheme, store.authority, conf).bytes };
  }
}

/** Azure's schemes are not one family, since their hosts differ, but one tool lists them all. */
function kindOf(scheme: string): string {
  return /^(?:abfs|wasb)s?$/i.test(scheme) ? "azure" : familyOfScheme(scheme);
}

/** Appends one of `from`'s files to another inventory, under `path`, with its blocks, time and owner. */
export function copyFile(
  from: InventoryBuilder,
  file: number,
  to: InventoryBuilder,
  path: string,
  flags: number,
): void {
  to.addFile(path, from.length(file), from.blockSize(file), flags);
  for (let block = from.blockAt(file, 0); block; block = from.blockAt(file, block.offset + block.length)) {
    const { offset, length, hosts, racks, cachedHosts } = block;
    to.addBlock(offset + length);
    hosts.forEach((host, at) => to.addReplica(to.nodes.intern(host, racks[at]), cachedHosts.includes(host)));
  }
  to.describeLast(from.modificationTime(file) ?? NaN, from.owner(file));
}
