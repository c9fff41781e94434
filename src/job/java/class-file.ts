import { WireReader } from "../../support/data-streams.js";

/** What the preflight needs to know of a Java class. Names are spelled with dots. */
export interface ClassFile {
  readonly name: string;
  /** The superclass and the interfaces. */
  readonly supertypes: readonly string[];
  /** True of interfaces too. */
  readonly isAbstract: boolean;
  /** Of any visibility: Hadoop calls private constructors too. */
  readonly hasDefaultConstructor: boolean;
  /** The four type arguments of the Mapper or Reducer that it directly extends, if it is just one of the two. */
  readonly stageTypes?: readonly string[];
}

const MAGIC = 0xcafebabe | 0;
const ABSTRACT = 0x0400;
/** In a generic signature, an argument is a class (`Lname;`) or a type variable (`Tname;`). */
const STAGE_SIGNATURE = /Lorg\/apache\/hadoop\/mapred(?:uce)?\/(?:Mapper|Reducer)<((?:[LT][^;<]+;){4})>;/g;
const UTF8 = 1;
const CLASS = 7;
/** The size of each other kind of constant, by tag. Those of eight bytes take two slots. */
const CONSTANT_BYTES: Readonly<Record<number, number | undefined>> = {
  3: 4,
  4: 4,
  5: 8,
  6: 8,
  8: 2,
  9: 4,
  10: 4,
  11: 4,
  12: 4,
  15: 3,
  16: 2,
  17: 4,
  18: 4,
  19: 2,
  20: 2,
};

/** Chapter 4 of the JVM specification. `source` is what an error blames. */
export function readClassFile(bytes: Uint8Array, source: string): ClassFile {
  const reader = new WireReader(bytes, source);
  const uint16 = (): number => reader.bytes(2).readUInt16BE();
  const table = <T>(readItem: () => T): T[] => Array.from({ length: uint16() }, readItem);

  if (reader.int32() !== MAGIC) throw reader.damaged("it is not a class file");
  reader.int32(); // The version.
  const texts = new Map<number, string>();
  const classes = new Map<number, number>();
  for (let slot = 1, slots = uint16(); slot < slots; slot++) {
    const tag = reader.bytes(1)[0];
    const size = CONSTANT_BYTES[tag];
    if (tag === UTF8) texts.set(slot, reader.bytes(uint16()).toString());
    else if (tag === CLASS) classes.set(slot, uint16());
    else if (size === undefined) throw reader.damaged(`a constant has the unknown tag ${tag}`);
    else if (reader.bytes(size).length === 8) slot++;
  }

  const text = (slot: number): string => {
    const found = texts.get(slot);
    if (found === undefined) throw reader.damaged("a name is missing from the constant pool");
    return found;
  };
  const className = (slot: number): string => text(classes.get(slot) ?? 0);
  const skipAttributes = (): unknown => table(() => (uint16(), reader.bytes(reader.int32()).length));
  const isDefaultConstructor = (): boolean => {
    const [, name, descriptor] = [uint16(), text(uint16()), text(uint16()), skipAttributes()];
    return name === "<init>" && descriptor === "()V";
  };

  const [flags, self, parent] = [uint16(), uint16(), uint16()];
  const supertypes = new Set([parent, ...table(uint16)].filter((slot) => slot !== 0).map(className));
  table(isDefaultConstructor); // The fields, which are laid out as methods are.
  const hasDefaultConstructor = table(isDefaultConstructor).includes(true);
  const attributes = table(() => ({ name: text(uint16()), body: reader.bytes(reader.int32()) }));
  const signature = attributes.find(({ name, body }) => name === "Signature" && body.length === 2)?.body;
  const stages = [...(signature ? text(signature.readUInt16BE()) : "").matchAll(STAGE_SIGNATURE)];
  if (reader.remaining > 0) throw reader.damaged("bytes follow its end");
  const dotted = (name: string): string => name.replaceAll("/", ".");
  return {
    name: dotted(className(self)),
    supertypes: [...supertypes].slice(0, 256).map(dotted),
    isAbstract: (flags & ABSTRACT) !== 0,
    hasDefaultConstructor,
    stageTypes:
      stages.length === 1 ? stages[0][1].split(";", 4).map((type) => dotted(type.slice(1))) : undefined,
  };
}
