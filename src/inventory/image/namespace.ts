import { Arena, type Column } from "../../kernel/arena.js";
import { DELIMITED, VARINT, type ProtoReader } from "../../support/protobuf.js";
import type { ImageFile } from "./image-file.js";

// An image's inodes come in no useful order, but its directory section lists each directory's children by name.
// Walking that from the root gives every live inode its rank: its place in a recursive listing.

const ROOT_ID = 16385;
const MAX_DEPTH = 0xffff;
const STEPS_BETWEEN_TURNS = 2 ** 16;

// Tags of fsimage.proto.
const ENTRY_PARENT = 1 * 8 + VARINT;
const ENTRY_CHILDREN = 2 * 8 + DELIMITED;
const ENTRY_REFERENCES = 3 * 8 + DELIMITED;
const REFERENCE_TARGET = 1 * 8 + VARINT;

/** Finds the index of an id in a column of them. */
class IdIndex {
  /** An index plus one; 0 is free. */
  private readonly slots: Uint32Array;

  constructor(
    private readonly ids: Float64Array,
    arena: Arena,
  ) {
    this.slots = arena.column(Uint32Array, 2 ** Math.ceil(Math.log2(1.3 * ids.length + 2))).zero().array;
  }

  /** False if the id at `index` is there already. */
  add(index: number): boolean {
    const slot = this.slotOf(this.ids[index]);
    if (this.slots[slot] !== 0) return false;
    this.slots[slot] = index + 1;
    return true;
  }

  /** -1 if the id is absent. */
  find(id: number): number {
    return this.slots[this.slotOf(id)] - 1;
  }

  private slotOf(id: number): number {
    const { slots, ids } = this;
    const mask = slots.length - 1;
    // The NameNode saves inodes by their ids' low bits, so first tries run through the slots in order.
    let slot = id & mask;
    while (slots[slot] !== 0 && ids[slots[slot] - 1] !== id) {
      slot = (slot + ((Math.imul(id ^ (id / 2 ** 32), 0x9e3779b1) >>> 2) | 1)) & mask;
    }
    return slot;
  }
}

/** The live inodes in listing order. The root has rank 0. */
export class Ranking {
  constructor(
    /** By rank. The root's children have depth 1. */
    readonly depths: Uint16Array,
    private readonly index: IdIndex,
  ) {}

  /** NO_RANK stands for an inode that only a snapshot still holds. */
  rankAll(ids: Float64Array, ranks: Uint32Array): void {
    // Stored in 32 bits, -1 is NO_RANK.
    for (let inode = 0; inode < ids.length; inode++) ranks[inode] = this.index.find(ids[inode]);
  }
}

/** The children of every directory that has any, by id. */
export class Namespace {
  private readonly arena = new Arena("ts");
  private readonly parents = this.arena.column(Float64Array);
  private readonly firstChild = this.arena.columnOf(Uint32Array, [0]);
  private readonly children = this.arena.column(Float64Array);
  /**
   * A child that was renamed under a snapshot is held through a reference, and saved after its siblings. This has
   * three places in `children` for each directory with both kinds: its first child, its first reference, its end.
   */
  private readonly mixed = this.arena.column(Uint32Array);

  private constructor(private readonly image: ImageFile) {}

  static async read(image: ImageFile, expectedInodes: number): Promise<Namespace> {
    const namespace = new Namespace(image);
    namespace.children.reserve(expectedInodes);
    const text = namespace.arena.column(Uint8Array);
    const targets = namespace.arena.column(Float64Array);
    await image.eachMessage("INODE_REFERENCE", text, (reference) => {
      let target = 0;
      while (reference.position < reference.end) {
        const tag = reference.tag();
        if (tag === REFERENCE_TARGET) target = reference.varint();
        else reference.skip(tag);
      }
      targets.push(target);
    });
    await image.eachMessage("INODE_DIR", text, (entry) => namespace.addDirectory(entry, targets));
    return namespace;
  }

  /** Whether `mergeReferences` has to come before `rank`. */
  get hasUnsortedChildren(): boolean {
    return this.mixed.length > 0;
  }

  /**
   * Puts referenced children in their places among their siblings, which takes their names. `readNames` must call
   * `found` with the name of each inode that `wanted` gives a number other than -1.
   */
  async mergeReferences(
    readNames: (
      wanted: (id: number) => number,
      found: (number: number, name: Uint8Array) => void,
    ) => Promise<void>,
  ): Promise<void> {
    const { arena } = this;
    const children = this.children.array;
    const mixed = this.mixed.view();
    const ids = arena.column(Float64Array);
    for (let at = 0; at < mixed.length; at += 3) ids.append(children.subarray(mixed[at], mixed[at + 2]));
    const index = new IdIndex(ids.view(), arena);
    for (let child = 0; child < ids.length; child++) index.add(child);

    const names = arena.column(Uint8Array);
    const starts = arena.column(Uint32Array, ids.length).zero().array;
    const ends = arena.column(Uint32Array, ids.length).zero().array;
    await readNames(
      (id) => index.find(id),
      (child, name) => {
        starts[child] = names.length;
        names.append(name);
        ends[child] = names.length;
      },
    );

    // The NameNode compares names as signed bytes, so those outside ASCII come first.
    const signed = new Int8Array(names.array.buffer, names.array.byteOffset, names.length);
    const isBefore = (left: number, right: number): boolean => {
      for (let a = starts[left], b = starts[right]; b < ends[right]; a++, b++) {
        if (a === ends[left]) return true;
        if (signed[a] !== signed[b]) return signed[a] < signed[b];
      }
      return false;
    };
    for (let at = 0, plain = 0; at < mixed.length; at += 3) {
      const plainEnd = plain + mixed[at + 1] - mixed[at];
      const end = plain + mixed[at + 2] - mixed[at];
      for (let out = mixed[at], referenced = plainEnd; out < mixed[at + 2]; out++) {
        const takesPlain = referenced === end || (plain < plainEnd && isBefore(plain, referenced));
        children[out] = ids.array[takesPlain ? plain++ : referenced++];
      }
      plain = end;
    }
  }

  /** Walks the tree depth first, a directory before its contents. */
  async rank(): Promise<Ranking> {
    const { arena, image } = this;
    const firstChild = this.firstChild.array;
    const children = this.children.array;
    const directories = new IdIndex(this.parents.view(), arena);
    for (let entry = 0; entry < this.parents.length; entry++) {
      if (!directories.add(entry))
        throw image.damaged(`it lists directory ${this.parents.array[entry]} twice`);
    }
    // One more than can be live, for the inode that is met a second time.
    const ids = arena.column(Float64Array, this.children.length + 2).array;
    const depths = new Uint16Array(ids.length);
    const index = new IdIndex(ids, arena);
    // By depth: the next child to visit, and where its siblings end.
    const next = new Uint32Array(MAX_DEPTH + 1);
    const end = new Uint32Array(MAX_DEPTH + 1);
    let count = 0;
    let depth = 0;

    const visit = (id: number): void => {
      ids[count] = id;
      depths[count] = depth;
      if (!index.add(count++)) throw image.damaged(`inode ${id} is in two directories`);
      const entry = directories.find(id);
      if (entry < 0) return;
      if (++depth > MAX_DEPTH) throw image.damaged(`its directories are more than ${MAX_DEPTH} deep`);
      next[depth] = firstChild[entry];
      end[depth] = firstChild[entry + 1];
    };
    const walkOn = (): void => {
      for (let step = 0; step < STEPS_BETWEEN_TURNS && depth > 0; step++) {
        if (next[depth] === end[depth]) depth--;
        else visit(children[next[depth]++]);
      }
    };
    for (visit(ROOT_ID); depth > 0; walkOn()) if (image.pace.due()) await image.pace.turn();
    return new Ranking(depths.subarray(0, count), index);
  }

  private addDirectory(entry: ProtoReader, targets: Column<Float64Array>): void {
    const { children } = this;
    const first = children.length;
    const entryEnd = entry.end;
    let parent = 0;
    let references = 0;
    while (entry.position < entryEnd) {
      const tag = entry.tag();
      if (tag === ENTRY_PARENT) parent = entry.varint();
      else if (tag === ENTRY_CHILDREN) {
        for (entry.end = entry.span(); entry.position < entry.end;) children.push(entry.varint());
      } else if (tag === ENTRY_REFERENCES) {
        for (entry.end = entry.span(); entry.position < entry.end; references++) {
          const reference = entry.varint();
          if (reference >= targets.length) throw this.image.damaged(`it lacks reference ${reference}`);
          children.push(targets.array[reference]);
        }
      } else entry.skip(tag);
      entry.end = entryEnd;
    }
    // The NameNode writes no entry for an empty directory.
    if (parent < ROOT_ID || children.length === first) throw this.image.malformed("INODE_DIR");
    const firstReference = children.length - references;
    if (references > 0 && firstReference > first) this.mixed.append([first, firstReference, children.length]);
    this.parents.push(parent);
    this.firstChild.push(children.length);
  }
}
