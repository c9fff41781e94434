import type { InventoryBuilder } from "../../core/inventory/builder.js";
import { FileFlag } from "../../core/inventory/inventory.js";
import { unlessAbsent } from "../../remote/remote-errors.js";
import { limiter, type Limiter } from "../../support/concurrency.js";
import { codeOf } from "../../core/support/errors.js";
import type { FileStatus, ListOptions } from "../file-system.js";
import { changedWhileListed, listPages, statusPages, symbolicLink, type ListedPage } from "../hdfs/paging.js";
import type { Path } from "../../core/fs/path.js";
import { blockLocationsIn, locatedBlocksIn, pageIn, statusAt, wholeListingIn } from "./replies.js";
import type { ReplyEntry, Locations, ReplyPage } from "./replies.js";
import type { Operation, WebHdfsClient } from "./webhdfs-client.js";

type Variant<T> = readonly [op: string, parse: (json: unknown) => T | undefined];

const OLDER_LOCATIONS = "GET_BLOCK_LOCATIONS";

/** Lists over HTTP, where no operation gives a directory with its locations: each file costs a call. */
export class WebHdfsLister {
  private readonly unsupported = new Set<string>();
  /** Without it, a wide tree would queue a call for every one of its files at once. */
  private readonly pagesInTurn: Limiter;

  constructor(private readonly client: WebHdfsClient) {
    this.pagesInTurn = limiter(client.service.concurrency);
  }

  listInto(path: Path, inventory: InventoryBuilder, options: ListOptions): Promise<number[] | undefined> {
    return listPages(path, this.client.service, (cursor) =>
      this.pagesInTurn(() => this.listPage(path, cursor, inventory, options)),
    );
  }

  list(path: Path, signal?: AbortSignal): AsyncIterable<readonly FileStatus[]> {
    return statusPages(path, this.client.service, async (cursor) => {
      const page = await this.pageAfter(path, cursor, signal);
      if (page === undefined) return undefined;
      const rows = page.entries.map((entry) =>
        statusAt(entry.name === "" ? path : path.child(entry.name), entry),
      );
      return { rows, hasMore: page.hasMore, lastName: Buffer.from(page.entries.at(-1)?.name ?? "") };
    });
  }

  private pageAfter(path: Path, cursor: Buffer, signal?: AbortSignal): Promise<ReplyPage | undefined> {
    const request = { path, parameters: { startAfter: cursor.toString() || undefined } };
    return this.askEither(`list ${path}`, request, signal, [
      ["LISTSTATUS_BATCH", pageIn],
      ["LISTSTATUS", wholeListingIn],
    ]);
  }

  private async listPage(
    path: Path,
    cursor: Buffer,
    inventory: InventoryBuilder,
    options: ListOptions,
  ): Promise<ListedPage | undefined> {
    const { signal, needsLocations = () => true } = options;
    const page = await this.pageAfter(path, cursor, signal);
    if (page === undefined) return undefined;
    const { entries, hasMore } = page;
    const paths = entries.map(({ name }) => (name === "" ? path : path.child(name)));
    const located = await Promise.all(
      entries.map((entry, index) =>
        entry.name === "" || needsLocations(entry.name)
          ? this.locate(paths[index], entry, signal)
          : undefined,
      ),
    );
    const { under = path } = options;
    const rows = entries.map((entry, index) =>
      addRow(inventory, entry.name === "" ? under : under.child(entry.name), entry, located[index]),
    );
    return { rows, hasMore, lastName: Buffer.from(entries.at(-1)?.name ?? "") };
  }

  private async locate(
    path: Path,
    { isLink, length, blockSize }: ReplyEntry,
    signal?: AbortSignal,
  ): Promise<Locations | undefined> {
    if (isLink) throw symbolicLink(path.toString());
    if (length === 0) return undefined;
    if (this.unsupported.has(OLDER_LOCATIONS)) return unlocated(length, blockSize);
    const request = { path, parameters: { offset: 0, length } };
    const locations = await this.askEither(`locate the blocks of ${path}`, request, signal, [
      ["GETFILEBLOCKLOCATIONS", blockLocationsIn],
      [OLDER_LOCATIONS, locatedBlocksIn],
    ]).catch((error: unknown) => {
      if (codeOf(error) !== "UNSUPPORTED") throw error;
      this.giveUpLocations();
      return unlocated(length, blockSize);
    });
    const last = locations?.blocks.at(-1);
    if (last !== undefined && last.offset + last.length >= length) return locations;
    throw changedWhileListed(path, this.client.service.active.name, locations ? "shrank" : "vanished");
  }

  /** HttpFS before Hadoop 3.4 knows neither operation. */
  private giveUpLocations(): void {
    if (this.unsupported.has(OLDER_LOCATIONS)) return;
    this.unsupported.add(OLDER_LOCATIONS);
    const { active, observer } = this.client.service;
    const message = `${active.name} does not tell where blocks are, so the splits have no hosts. Name the NameNode, with hdfs://, to get them.`;
    observer.onWarning?.({ code: "LOCATIONS_UNAVAILABLE", message });
  }

  /** Old NameNodes, Routers and gateways know only the second operation. */
  private async askEither<T>(
    action: string,
    request: Omit<Operation, "op">,
    signal: AbortSignal | undefined,
    [newer, older]: readonly [Variant<T>, Variant<T>],
  ): Promise<T | undefined> {
    const ask = ([op, parse]: Variant<T>): Promise<T | undefined> =>
      unlessAbsent(this.client.ask(action, { ...request, op }, signal, parse));
    if (this.unsupported.has(newer[0])) return ask(older);
    return ask(newer).catch((error: unknown) => {
      if (codeOf(error) !== "UNSUPPORTED") throw error;
      this.unsupported.add(newer[0]);
      return ask(older);
    });
  }
}

function unlocated(length: number, blockSize: number): Locations {
  const size = blockSize || length;
  const blocks = Array.from({ length: Math.ceil(length / size) }, (_, index) => {
    const offset = index * size;
    return { offset, length: Math.min(size, length - offset), corrupt: false, replicas: [] };
  });
  return { blocks, isOpen: false };
}

function addRow(inventory: InventoryBuilder, path: Path, entry: ReplyEntry, locations?: Locations): number {
  const blocks = locations?.blocks ?? [];
  const open = locations?.isOpen ? FileFlag.open : 0;
  const corrupt = blocks.some((block) => block.corrupt) ? FileFlag.corrupt : 0;
  const row = inventory.addFile(path.toString(), entry.length, entry.blockSize, entry.flags | open | corrupt);
  inventory.describeLast(entry.modificationTime, entry.owner);
  for (const { offset, length, replicas } of blocks) {
    inventory.addBlock(offset + length);
    for (const { host, rack, address, cached } of replicas) {
      inventory.addReplica(inventory.nodes.intern(host, rack, address), cached);
    }
  }
  return row;
}
