// Hive weighs an ORC file by what its values would take in a JVM, which it works out from the footer's statistics.
import { DELIMITED, MalformedProto, ProtoReader, VARINT } from "../support/protobuf.js";
import type { ColumnWeight } from "../core/units/file-units.js";

/** The numbers of the fields in orc_proto.proto. */
const Type = { kind: 1, subtypes: 2, fieldNames: 3 } as const;
const ColumnStatistics = { values: 1, strings: 4, binaries: 8 } as const;
const StringStatistics = { sum: 3 } as const;
const BinaryStatistics = { sum: 1 } as const;

/** The kinds of type, by their numbers. */
const KINDS =
  `boolean byte short int long float double string binary timestamp list map struct union decimal date
  varchar char instant`.split(/\s+/);

/** What Hive counts for one value. A string's characters come on top. */
const VALUE_BYTES: Readonly<Record<string, number>> = {
  ...{ boolean: 4, byte: 4, short: 4, int: 4, float: 4, long: 8, double: 8 },
  ...{ timestamp: 40, instant: 40, date: 56, decimal: 112, string: 84, varchar: 84, char: 84 },
};
const STRINGS = ["string", "varchar", "char"];
const CONTAINERS = ["list", "map", "struct", "union"];
const CONTAINER_BYTES = 4;

/** A transactional table's files wrap each row in these fields. */
const TRANSACTIONAL_FIELDS = "operation,originaltransaction,bucket,rowid,currenttransaction,row";

/** `types` and `statistics` are the footer's messages, one for each node of the schema, parents first. */
export function columnWeights(
  types: readonly Uint8Array[],
  statistics: readonly Uint8Array[],
): ColumnWeight[] | undefined {
  if (types.length === 0 || statistics.length < types.length) return undefined;
  /** The fields of a struct whose descendants end at `end`, each with its own range of nodes. */
  const fieldsOf = (struct: number, end: number): { name: string; from: number; to: number }[] => {
    const { subtypes, names } = readStruct(types[struct]);
    return subtypes.map((from, at) => {
      const to = subtypes[at + 1] ?? end;
      if (from <= struct || to <= from || to > end) throw new MalformedProto();
      return { name: names[at]?.toLowerCase() ?? "", from, to };
    });
  };
  const weigh = (name: string | undefined, from: number, to: number): ColumnWeight => {
    let [values, containers] = [0, 0];
    for (let node = from; node < to; node++) {
      const kind = KINDS[numberIn(types[node], Type.kind)];
      const count = numberIn(statistics[node], ColumnStatistics.values);
      if (CONTAINERS.includes(kind)) containers += count * CONTAINER_BYTES;
      else values += valueBytes(kind, count, statistics[node]);
    }
    return { name, values, containers };
  };
  const fields = fieldsOf(0, types.length);
  const row = fields.map(({ name }) => name).join() === TRANSACTIONAL_FIELDS ? fields.at(-1) : undefined;
  const columns = (row ? fieldsOf(row.from, row.to) : fields).map(({ name, from, to }) =>
    weigh(name, from, to),
  );
  return row ? [weigh(undefined, 1, row.from), ...columns] : columns;
}

function valueBytes(kind: string, count: number, statistics: Uint8Array): number {
  // A sum is a signed number, which is stored doubled.
  const sumOf = (part: number, sum: number): number => numberIn(messageIn(statistics, part), sum) / 2;
  if (kind === "binary") return sumOf(ColumnStatistics.binaries, BinaryStatistics.sum);
  if (!STRINGS.includes(kind)) return count * (VALUE_BYTES[kind] ?? 0);
  const strings = count || 1;
  return (
    strings *
    (VALUE_BYTES[kind] + Math.floor(sumOf(ColumnStatistics.strings, StringStatistics.sum) / strings))
  );
}

function readStruct(type: Uint8Array): { subtypes: number[]; names: string[] } {
  const subtypes: number[] = [];
  const names: string[] = [];
  for (const reader = new ProtoReader(type); reader.position < reader.end;) {
    const tag = reader.tag();
    if (tag === Type.fieldNames * 8 + DELIMITED) names.push(new TextDecoder().decode(reader.bytes()));
    else if (tag === Type.subtypes * 8 + VARINT) subtypes.push(reader.varint());
    else if (tag !== Type.subtypes * 8 + DELIMITED) reader.skip(tag);
    else for (const end = reader.span(); reader.position < end;) subtypes.push(reader.varint());
  }
  return { subtypes, names };
}

/** A reader that stands at the value of the first field with this tag. */
function seek(message: Uint8Array, wanted: number): ProtoReader | undefined {
  for (const reader = new ProtoReader(message); reader.position < reader.end;) {
    const tag = reader.tag();
    if (tag === wanted) return reader;
    reader.skip(tag);
  }
  return undefined;
}

/** A whole-number field, which is 0 if it is absent. */
export function numberIn(message: Uint8Array, field: number): number {
  return seek(message, field * 8 + VARINT)?.varint() ?? 0;
}

function messageIn(message: Uint8Array, field: number): Uint8Array {
  return seek(message, field * 8 + DELIMITED)?.bytes() ?? new Uint8Array(0);
}
