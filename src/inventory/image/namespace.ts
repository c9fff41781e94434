import { Arena, type Column } from "../../core/kernel/arena.js";
import { IdIndex } from "../../core/kernel/id-index.js";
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

  /** The most inodes that can be live, and one more for an inode that is met a second time. */
  get mostIds(): number {
    return this.children.length + 2;
  }

  /** Whether `mergeReferences` has to come before `rank`. */
  get hasUnsortedChildren(): boolean {
    return this.mixed.length > 0;
  }

  /**
   * Puts referenced children in their places among their siblings, which takes their names. `readNames` must call
   * `found` with the name of each of these inodes, and its place among them.
   */
  async mergeReferences(
    readNames: (ids: Float64Array, found: (number: number, name: Uint8Array) => void) => Promise<void>,
  ): Promise<void> {
    const { arena } = this;
    const children = this.children.array;
    const mixed = this.mixed.view();
    const ids = arena.column(Float64Array);
    for (let at = 0; at < mixed.length; at += 3) ids.append(children.subarray(mixed[at], mixed[at + 2]));

    const names = arena.column(Uint8Array);
    const starts = arena.column(Uint32Array, ids.length).zero().array;
    const ends = arena.column(Uint32Array, ids.length).zero().array;
    await readNames(ids.view(), (child, name) => {
      starts[child] = names.length;
      names.append(name);
      ends[child] = names.length;
    });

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

  /**
   * Adds the live inodes to `index` in listing order: depth first, a directory before its contents. Returns their depths,
   * of which the root's is 0.
   */
  async rank(index: IdIndex): Promise<Uint16Array> {
    const { arena, image } = this;
    const firstChild = this.firstChild.array;
    const children = this.children.array;
    const directories = new IdIndex(arena, this.parents.length);
    for (let entry = 0; entry < this.parents.length; entry++) {
      if (!directories.add(this.parents.array[entry]))
        throw image.damaged(`it lists directory ${this.parents.array[entry]} twice`);
    }
    const depths = new Uint16Array(this.mostIds);
    // By depth: the next child to visit, and where its siblings end.
    const next = new Uint32Array(MAX_DEPTH + 1);
    const end = new Uint32Array(MAX_DEPTH + 1);
    let count = 0;
    let depth = 0;

    const visit = (id: number): void => {
      depths[count++] = depth;
      if (!index.add(id)) throw image.damaged(`inode ${id} is in two directories`);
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
    return depths.subarray(0, count);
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
