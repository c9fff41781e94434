import { isUtf8 } from "node:buffer";
import { Arena, requireMemory } from "../../kernel/arena.js";
import { ImageRecords, type RecordProblem } from "../../kernel/image-records.js";
import { formatCount, plural } from "../../support/format.js";
import { MalformedProto, ProtoMessage, ProtoReader } from "../../support/protobuf.js";
import { InventoryBuilder } from "../builder.js";
import type { Inventory } from "../inventory.js";
import type { InventoryOptions } from "../listings/listing.js";
import type { Source } from "../source.js";
import { ImageFile, nextMessage } from "./image-file.js";
import { Namespace } from "./namespace.js";

// Field numbers of fsimage.proto.
const InodeHeader = { inodes: 2 } as const;
const StringHeader = { entries: 1, maskBits: 2 } as const;
const StringEntry = { id: 1, text: 2 } as const;

/** What reading takes for each inode, at the least. */
const BYTES_PER_INODE = 64;

const PROBLEMS: Readonly<Record<RecordProblem, string>> = {
  missing: "a directory names an inode that the image lacks",
  repeated: "two inodes have one id",
  badName: "it holds a name that HDFS does not allow",
  notADirectory: "an inode that has children is not a directory",
  pathTooLong: "a path is longer than 1 MiB",
};

/** Reads the live files and directories of a NameNode's image, in the order of a recursive listing. */
export async function readImage(source: Source, options: InventoryOptions): Promise<Inventory> {
  const image = await ImageFile.open(source, options);
  const builder = new InventoryBuilder(options.engine);
  const owners = await Owners.read(image, builder);
  const records = new ImageRecords(builder.engine);
  const depths = await sortInodes(image, records);
  options.onTrace?.(`${plural(depths.length, "live inode")} decoded`);

  for (const batch of records.unpack(depths)) {
    if (typeof batch === "string") throw image.damaged(PROBLEMS[batch]);
    if (!isUtf8(batch.fileNames.subarray(0, batch.fileNameStart[batch.count])))
      throw image.damaged(PROBLEMS.badName);
    owners.renumber(batch.owner, batch.count);
    builder.addBatch(batch);
    if (!image.pace.due()) continue;
    options.onProgress?.({
      step: "ordering the files",
      done: builder.fileCount,
      total: depths.length,
      unit: "files",
    });
    await image.pace.turn();
  }

  const { name } = source;
  builder.notes.push({
    code: "NO_LOCATIONS",
    message: `${name} is a NameNode image, which holds no block locations, so its splits name no hosts.`,
  });
  if (records.links > 0) {
    const message = `left out ${plural(records.links, "symbolic link")} in ${name}. Name their targets instead.`;
    builder.notes.push({ code: "SYMLINKS_OMITTED", message });
  }
  return builder.seal();
}

/** Sets every live inode aside in `records`, and returns their depths by rank. The tables of ids end with this call. */
async function sortInodes(image: ImageFile, records: ImageRecords): Promise<Uint16Array> {
  const announced = (await image.firstMessage("INODE", records.text)).number(InodeHeader.inodes);
  // A damaged count must not pass for a lack of memory.
  const expected = Math.min(announced, image.sizeOf("INODE"));
  requireMemory(expected * BYTES_PER_INODE);

  const eachBatch = async (visit: () => void): Promise<void> => {
    let inodes = 0;
    let isPastHeader = false;
    await image.scan("INODE", records.text, () => {
      if (!isPastHeader) {
        const reader = new ProtoReader(records.text.view());
        isPastHeader = nextMessage(reader);
        return isPastHeader ? reader.end : 0;
      }
      const used = records.decode();
      if (used < 0) throw new MalformedProto();
      inodes += records.ids.length;
      if (used > 0) visit();
      return used;
    });
    if (inodes === announced) return;
    throw image.damaged(`it holds ${formatCount(inodes)} inodes, and announces ${formatCount(announced)}`);
  };

  const namespace = await Namespace.read(image, expected);
  if (namespace.hasUnsortedChildren) {
    await namespace.mergeReferences((wanted, found) =>
      eachBatch(() => {
        const { ids } = records;
        for (let inode = 0; inode < ids.length; inode++) {
          const number = wanted(ids[inode]);
          if (number >= 0) found(number, records.nameOf(inode));
        }
      }),
    );
  }
  const ranking = await namespace.rank();
  records.expect(ranking.depths.length);
  await eachBatch(() => records.setAside((ids, ranks) => ranking.rankAll(ids, ranks)));
  return ranking.depths;
}

/** Turns the numbers of the image's string table into the inventory's own. */
class Owners {
  private readonly names = new Map<number, string>();
  private readonly ids = new Map<number, number>();

  private constructor(
    private readonly image: ImageFile,
    private readonly builder: InventoryBuilder,
  ) {}

  static async read(image: ImageFile, builder: InventoryBuilder): Promise<Owners> {
    const owners = new Owners(image, builder);
    let header: ProtoMessage | undefined;
    let entries = 0;
    await image.eachMessage("STRING_TABLE", new Arena("ts").column(Uint8Array), ({ data, position, end }) => {
      const message = new ProtoMessage(data.subarray(position, end));
      if (header === undefined) return void (header = message);
      entries++;
      // Newer images number users, groups and attributes apart. The top bits give the kind, and users are 1.
      const maskBits = header.number(StringHeader.maskBits);
      const firstUser = maskBits === 0 ? 0 : 2 ** (32 - maskBits);
      owners.names.set((message.number(StringEntry.id) >>> 0) - firstUser, message.text(StringEntry.text));
    });
    if (entries !== header?.number(StringHeader.entries)) throw image.malformed("STRING_TABLE");
    return owners;
  }

  renumber(owner: Uint32Array, count: number): void {
    for (let row = 0, last = -1, id = 0; row < count; row++) {
      if (owner[row] !== last) id = this.ids.get((last = owner[row])) ?? this.learn(last);
      owner[row] = id;
    }
  }

  private learn(number: number): number {
    // The NameNode gives the number 0 to no name at all.
    const name = this.names.get(number) ?? (number === 0 ? "" : undefined);
    if (name === undefined) throw this.image.damaged(`its string table lacks owner ${number}`);
    const id = this.builder.ownerId(name);
    this.ids.set(number, id);
    return id;
  }
}
