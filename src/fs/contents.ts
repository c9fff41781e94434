import { schemeOf, type StoreTraits } from "../config/store-traits.js";
import { InventoryBuilder } from "../core/inventory/builder.js";
import { FileFlag, type Inventory } from "../core/inventory/inventory.js";
import { codeOf, SplitwrightError } from "../core/support/errors.js";
import type {
  ByteSource,
  DirectoryEntry,
  FileBlock,
  FileStatus,
  FileSystem,
  ListOptions,
} from "./file-system.js";
import type { Path } from "../core/fs/path.js";

export function traitsOf(fileSystem: FileSystem): StoreTraits {
  return fileSystem.traits ?? schemeOf(fileSystem.root.scheme).traits;
}

export function nothingToList(path: Path): SplitwrightError {
  return new SplitwrightError("NOT_FOUND", `cannot list ${path}: it does not exist.`);
}

/** `how` is such as "was replaced". */
export function fileChanged(
  path: Path,
  how: string,
  cure: string = "Try again when it is at rest.",
): SplitwrightError {
  return new SplitwrightError("INPUT_CHANGED", `${path} ${how} while it was in use.`, { cure });
}

/** Refuses what `DeleteOptions.expected` refuses. A directory's time moves as its entries go. */
export function requireUnchanged(now: FileStatus, expected: FileStatus): void {
  const isSame =
    now.version === expected.version &&
    now.isDirectory === expected.isDirectory &&
    (now.isDirectory ||
      (now.length === expected.length && now.modificationTime === expected.modificationTime));
  if (!isSame) throw fileChanged(now.path, "changed", "It was not removed.");
}

/** A small directory's entries as objects. Input is listed into columns instead. */
export async function listEntries(
  fileSystem: FileSystem,
  path: Path,
  signal?: AbortSignal,
  locations?: boolean,
): Promise<DirectoryEntry[]> {
  const pages = [];
  for await (const page of fileSystem.list(path, { signal, locations })) pages.push(page);
  return pages.flat();
}

/** `FileSystem.listInto`, also for a store that has only `list`. */
export function appendListing(
  fileSystem: FileSystem,
  path: Path,
  inventory: InventoryBuilder,
  options: ListOptions = {},
): Promise<number[] | undefined> {
  return fileSystem.listInto?.(path, inventory, options) ?? appendPages(fileSystem, path, inventory, options);
}

/** What `listInto` does, by way of `list`. */
export async function appendPages(
  fileSystem: FileSystem,
  path: Path,
  inventory: InventoryBuilder,
  { signal, under }: ListOptions,
): Promise<number[] | undefined> {
  const shown = (entry: Path): Path =>
    !under ? entry : entry.pathname === path.pathname ? under : under.child(entry.name);
  const rows: number[] = [];
  try {
    for await (const page of fileSystem.list(path, { locations: true, signal })) {
      for (const entry of page) rows.push(appendEntry(inventory, shown(entry.path), entry));
    }
  } catch (error) {
    if (codeOf(error) === "NOT_FOUND" && rows.length === 0) return undefined;
    throw error;
  }
  return rows;
}

function appendEntry(inventory: InventoryBuilder, path: Path, entry: DirectoryEntry): number {
  const { length, blockSize } = entry;
  if (entry.isDirectory) return inventory.addFile(path.toString(), 0, 0, FileFlag.directory);
  const blocks = entry.blocks ?? [{ offset: 0, length, hosts: ["localhost"] }];
  const covered = blocks.reduce((end, block) => (block.offset === end ? end + block.length : NaN), 0);
  if (
    !Number.isSafeInteger(length) ||
    !Number.isSafeInteger(blockSize) ||
    blockSize < 0 ||
    covered !== length
  ) {
    throw new SplitwrightError(
      "BAD_REPLY",
      `the file system lists ${path} with a length of ${length} and a block size of ${blockSize}, or with blocks that do not fit.`,
      { cure: "Have its list() give whole numbers, and blocks that cover each file in order." },
    );
  }
  const row = inventory.addFile(path.toString(), length, blockSize);
  inventory.describeLast(
    entry.modificationTime > 0 && entry.modificationTime < Infinity ? entry.modificationTime : NaN,
    entry.owner,
  );
  for (const { offset, length, hosts, racks } of blocks) {
    if (length === 0) continue;
    inventory.addBlock(offset + length);
    hosts.forEach((host, index) => inventory.addReplica(inventory.nodes.intern(host, racks?.[index])));
  }
  return row;
}

/** Gives each file of `pages` its blocks, for a store that decodes those only into columns. */
export async function* withBlocks(
  fileSystem: FileSystem,
  path: Path,
  pages: AsyncIterable<readonly DirectoryEntry[]>,
  signal?: AbortSignal,
): AsyncGenerator<DirectoryEntry[]> {
  const inventory = new InventoryBuilder("ts");
  const rows = (await appendListing(fileSystem, path, inventory, { signal })) ?? [];
  const rowOf = new Map(rows.map((row) => [inventory.path(row), row]));
  for await (const page of pages) {
    yield page.map((entry) => {
      if (entry.isDirectory) return entry;
      const row = rowOf.get(entry.path.toString());
      if (row !== undefined)
        return { ...entry, length: inventory.length(row), blocks: blocksOf(inventory, row) };
      throw new SplitwrightError("INPUT_CHANGED", `${entry.path} appeared while ${path} was being listed.`, {
        cure: "List it again when it is at rest.",
      });
    });
  }
}

function blocksOf(inventory: Inventory, row: number): FileBlock[] {
  const blocks: FileBlock[] = [];
  for (let block, offset = 0; offset < inventory.length(row); offset = block.offset + block.length) {
    if ((block = inventory.blockAt(row, offset)) === undefined) break;
    blocks.push(block);
  }
  return blocks;
}

export function chunksOf(data: ByteSource): Iterable<Uint8Array> | AsyncIterable<Uint8Array> {
  return data instanceof Uint8Array ? [data] : data;
}

export async function collectBytes(data: ByteSource): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of chunksOf(data)) chunks.push(Buffer.from(chunk));
  return Buffer.concat(chunks);
}
