import { FileFlag, type Inventory } from "../../inventory/inventory.js";
import type { DecodedPage, KnownNodes } from "../../kernel/hdfs-listing.js";
import { MalformedProto, ProtoMessage } from "../../support/protobuf.js";

// The TypeScript twin of assembly/hdfs/listing.ts.

export const FileType = { directory: 1, file: 2, link: 3 } as const;

interface Block {
  readonly end: number;
  readonly corrupt: boolean;
  readonly nodes: readonly number[];
  readonly cached: Uint8Array;
}

export function decodeListingPlainly(
  inventory: Inventory,
  bytes: Buffer,
  directory: Buffer,
  known: Pick<KnownNodes, "nodeOf">,
): DecodedPage {
  const listing = new ProtoMessage(bytes);
  const hasMore = countOf(listing.number(2, -1)) > 0;
  const entries = listing.messages(1).map((entry, _, all) => {
    const [type, name] = [entry.number(1), entry.bytes(2)];
    check(type >= FileType.directory && type <= FileType.link);
    check(!/\/|^\.\.?$/.test(name.toString("latin1")) && (name.length > 0 || all.length === 1));
    const sizes = [countOf(entry.number(3, -1)), countOf(entry.number(11))] as const;
    if (type === FileType.directory) return { type, name, sizes, flags: FileFlag.directory, blocks: [] };
    const locations = entry.message(12);
    const blocks = blocksOf(locations, known);
    const flags =
      (entry.has(17) ? FileFlag.erasureCoded : 0) |
      (locations.number(3) ? FileFlag.open : 0) |
      (blocks.some(({ corrupt }) => corrupt) ? FileFlag.corrupt : 0);
    return { type, name, sizes, flags, blocks };
  });

  const prefix = directory.at(-1) === 0x2f ? directory : Buffer.concat([directory, Buffer.from("/")]);
  let link = -1;
  for (const { type, name, sizes, flags, blocks } of entries) {
    inventory.columns.pathBytes.append(name.length > 0 ? prefix : directory);
    inventory.columns.pathBytes.append(name);
    const row = inventory.addFileWithPendingPath(...sizes, flags);
    if (type === FileType.link) link = row;
    for (const { end, nodes, cached } of blocks) {
      inventory.addBlock(end);
      nodes.forEach((node, index) => inventory.addReplica(node, cached[index] > 0));
    }
  }
  return { hasMore, lastName: Buffer.from(entries.at(-1)?.name ?? []), link };
}

function blocksOf(locations: ProtoMessage, known: Pick<KnownNodes, "nodeOf">): Block[] {
  let end = 0;
  return locations.messages(2).flatMap((block) => {
    check(block.number(2, -1) === end);
    const length = block.message(1).number(4);
    const nodes = block.repeated(3).map((info) => known.nodeOf(info));
    end = countOf(end + length);
    return length > 0
      ? { end, corrupt: block.number(4) > 0 || nodes.length === 0, nodes, cached: block.bytes(6) }
      : [];
  });
}

function countOf(value: number): number {
  check(Number.isSafeInteger(value) && value >= 0);
  return value;
}

function check(condition: boolean): void {
  if (!condition) throw new MalformedProto();
}
