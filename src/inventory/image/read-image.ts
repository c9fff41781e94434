import { isUtf8 } from "node:buffer";
import { Arena } from "../../core/kernel/arena.js";
import {
  InodeSorter,
  PART_BYTES,
  unpackGroups,
  type RecordGroup,
  type RecordProblem,
} from "../../core/kernel/image-records.js";
import { SEGMENT_LIMITS } from "../../core/kernel/limits.js";
import { machine, requireMemory } from "../../core/kernel/machine.js";
import { threadsFor } from "../../core/kernel/threads.js";
import type { EngineName } from "../../core/kernel/wasm.js";
import { formatCount, plural } from "../../core/support/format.js";
import { MalformedProto, ProtoMessage, ProtoReader } from "../../support/protobuf.js";
import { InventoryBuilder } from "../../core/inventory/builder.js";
import { FileFlag, type Inventory } from "../../core/inventory/inventory.js";
import type { InventoryOptions } from "../listings/listing.js";
import type { Source } from "../source.js";
import { ImageFile, nextMessage } from "./image-file.js";
import { ImageTree } from "./image-tree.js";
import { Namespace } from "./namespace.js";

// Field numbers of fsimage.proto.
const InodeHeader = { inodes: 2 } as const;
const StringHeader = { entries: 1, maskBits: 2 } as const;
const StringEntry = { id: 1, text: 2 } as const;

/** What reading takes for each inode, at the least. */
const BYTES_PER_INODE = 64;
/** Decoding an inode costs about as much as planning so many files. */
const ROWS_PER_INODE = 5;
/** More than one, so that a thread that is slow leaves some of its share to the others. */
const CALLS_PER_THREAD = 4;
/** Of a large image, a thread is given no further group once it has this much to unpack. */
const UNPACKED_BYTES_PER_THREAD = 2 ** 21;

const PROBLEMS: Readonly<Record<RecordProblem | "pathTooLong", string>> = {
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
  const announced = (await image.firstMessage("INODE", new Arena("ts").column(Uint8Array))).number(
    InodeHeader.inodes,
  );
  // A damaged count must not pass for a lack of memory.
  const expected = Math.min(announced, image.sizeOf("INODE"));
  requireMemory(expected * BYTES_PER_INODE);
  const threads = threadsFor(expected * ROWS_PER_INODE, options.conf);
  if (builder.engine === "wasm") machine.prepare(threads);
  const { depths, groups } = await sortInodes(image, builder.engine, threads, announced, expected);
  options.onTrace?.(`${plural(depths.length, "live inode")} decoded`);

  const tree = new ImageTree(depths);
  while (groups.length > 0) {
    const { columns } = builder.makeRoom();
    const [firstRow, firstByte] = [columns.fileLength.length, columns.fileNames.length];
    const problem =
      unpackGroups(columns, nextGroups(groups, firstRow, threads), threads) ??
      (isUtf8(columns.fileNames.view().subarray(firstByte))
        ? tree.addRows(builder.writer, firstRow)
        : "badName");
    if (problem) throw image.damaged(PROBLEMS[problem]);
    owners.renumber(columns.owner.view().subarray(firstRow));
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
  const inventory = builder.seal();
  if (tree.links === 0) return Object.assign(inventory, { directories: tree.directories });
  const message = `left out ${plural(tree.links, "symbolic link")} in ${name}. Name their targets instead.`;
  inventory.notes.push({ code: "SYMLINKS_OMITTED", message });
  const kept = Uint32Array.from(inventory.flags().keys()).filter(
    (file) => !inventory.hasFlag(file, FileFlag.link),
  );
  return inventory.select(kept).detached();
}

/** Takes the groups that are unpacked together into a segment that has so many rows. */
function nextGroups(groups: RecordGroup[], rows: number, threads: number): RecordGroup[] {
  let count = 0;
  for (let bytes = 0; count < groups.length && rows < SEGMENT_LIMITS.fileLength; count++) {
    if (count % threads === 0 && bytes >= threads * UNPACKED_BYTES_PER_THREAD) break;
    rows += groups[count].rows;
    bytes += groups[count].bytes;
  }
  return groups.splice(0, count);
}

/** Gives the records of every live inode in groups, and their depths by rank. The tables of ids end with this call. */
async function sortInodes(
  image: ImageFile,
  engine: EngineName,
  threads: number,
  announced: number,
  expected: number,
): Promise<{ depths: Uint16Array; groups: RecordGroup[] }> {
  const decodeAll = async (sorter: InodeSorter): Promise<RecordGroup[]> => {
    let isPastHeader = false;
    const take = (): number => {
      if (!isPastHeader) {
        const reader = new ProtoReader(sorter.text.view());
        isPastHeader = nextMessage(reader);
        return isPastHeader ? reader.end : 0;
      }
      const used = sorter.decode();
      if (used < 0) throw new MalformedProto();
      return used;
    };
    await image.scan("INODE", sorter.text, take, threads * CALLS_PER_THREAD * PART_BYTES);
    if (sorter.inodes === announced) return sorter.groups;
    throw image.damaged(
      `it holds ${formatCount(sorter.inodes)} inodes, and announces ${formatCount(announced)}`,
    );
  };

  const namespace = await Namespace.read(image, expected);
  if (namespace.hasUnsortedChildren) {
    await namespace.mergeReferences(async (ids, found) => {
      const sorter = new InodeSorter(engine, ids.length, threads);
      for (const id of ids)
        if (!sorter.index.add(id)) throw image.damaged(`inode ${id} is in two directories`);
      for (const group of await decodeAll(sorter)) group.forEachName(sorter.text, found);
    });
  }
  const sorter = new InodeSorter(engine, namespace.mostIds, threads);
  const depths = await namespace.rank(sorter.index);
  return { depths, groups: await decodeAll(sorter) };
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

  renumber(owner: Uint32Array): void {
    for (let row = 0, last = -1, id = 0; row < owner.length; row++) {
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
