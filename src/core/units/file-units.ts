// A unit is the least that a reader of a table format takes from a file: a Parquet row group, an ORC stripe, or
// what lies between two sync markers of an Avro file or a SequenceFile. Each has one deciding offset, and the
// split that holds that offset reads the whole unit, wherever the split itself ends.

/** Snapshots store a format by its place in this list, so new ones go at the end. */
export const FILE_FORMATS = ["parquet", "orc", "avro", "sequence"] as const;
export type FileFormat = (typeof FILE_FORMATS)[number];

/** What each format and its unit are called. */
export const FORMAT_WORDS: Readonly<Record<FileFormat, { readonly name: string; readonly unit: string }>> = {
  parquet: { name: "Parquet", unit: "row group" },
  orc: { name: "ORC", unit: "stripe" },
  avro: { name: "Avro", unit: "sync block" },
  sequence: { name: "SequenceFile", unit: "sync block" },
};

/** What Hive takes the values of one ORC column to fill in memory, in bytes. */
export interface ColumnWeight {
  /** In lower case. Absent for the columns that a transactional table adds, which every query reads. */
  readonly name?: string;
  readonly values: number;
  /** Its structs, lists, maps and unions, which only Hive 4 counts. */
  readonly containers: number;
}

/** The units of one file, as lists of equal length, in the order of their deciding offsets. */
export interface FileUnits {
  readonly format: FileFormat;
  readonly starts: ArrayLike<number>;
  readonly lengths: ArrayLike<number>;
  readonly rows: ArrayLike<number>;
  /** Where each unit's data begins: in Parquet, after the first column's dictionary. */
  readonly dataStarts: ArrayLike<number>;
  /** For an ORC file whose footer has statistics. */
  readonly columns?: readonly ColumnWeight[];
}

/** Parquet goes by the middle of a row group; the other formats by a unit's first byte. */
export function decidingOffset(format: FileFormat, start: number, length: number): number {
  return format === "parquet" ? start + Math.floor(length / 2) : start;
}

/** Collects the units of one file, and refuses those that the file cannot hold. */
export class UnitList implements FileUnits {
  readonly starts: number[] = [];
  readonly lengths: number[] = [];
  readonly rows: number[] = [];
  readonly dataStarts: number[] = [];

  constructor(
    readonly format: FileFormat,
    private readonly fileLength: number,
  ) {}

  add(start: number, length: number, rows: number, dataStart: number = start): void {
    if (!isCount(start) || !isCount(length) || !isCount(rows) || start + length > this.fileLength) {
      const { unit } = FORMAT_WORDS[this.format];
      throw damagedLayout(this.format, `${unit} ${this.starts.length + 1} does not fit in the file`);
    }
    this.starts.push(start);
    this.lengths.push(length);
    this.rows.push(rows);
    this.dataStarts.push(dataStart);
  }

  /** For formats whose footer may list the units in any order. */
  sorted(): FileUnits {
    const { format, starts, lengths, rows, dataStarts } = this;
    const offsetOf = (unit: number): number => decidingOffset(format, starts[unit], lengths[unit]);
    const order = [...starts.keys()].sort((a, b) => offsetOf(a) - offsetOf(b));
    const inOrder = (column: number[]): number[] => order.map((unit) => column[unit]);
    return {
      format,
      starts: inOrder(starts),
      lengths: inOrder(lengths),
      rows: inOrder(rows),
      dataStarts: inOrder(dataStarts),
    };
  }
}

function isCount(value: number): boolean {
  return Number.isSafeInteger(value) && value >= 0;
}

/** Why the units of a file are not known. Snapshots store these words. */
export const LAYOUT_FAULTS = ["damaged", "encrypted", "oversized", "unsupported", "unreadable"] as const;
export type LayoutFault = (typeof LAYOUT_FAULTS)[number];

/** Ends the reading of one file and of no other. It becomes a finding, so users never see it thrown. */
export class UnknownLayout extends Error {
  constructor(
    readonly format: FileFormat | undefined,
    readonly fault: LayoutFault,
    reason: string,
  ) {
    super(reason);
  }
}

export function damagedLayout(format: FileFormat, reason: string): UnknownLayout {
  return new UnknownLayout(format, "damaged", reason);
}

/** A footer or a header is decoded in memory, where it takes many times its size. */
export const MAX_FOOTER_BYTES = 32 * 2 ** 20;

/** How much of a file's start `fileFormatOf` looks at. */
export const HEAD_BYTES = 64;

const MAGIC_WORDS: readonly (readonly [string, FileFormat])[] = [
  ["PAR1", "parquet"],
  ["PARE", "parquet"],
  ["ORC", "orc"],
  ["Obj\x01", "avro"],
  ["SEQ", "sequence"],
];

/** The format that a file's first bytes announce. Text may begin with ORC or SEQ too, but has no control bytes. */
export function fileFormatOf(head: Uint8Array): FileFormat | undefined {
  const start = head.subarray(0, HEAD_BYTES);
  const text = String.fromCharCode(...start);
  const [word, format] = MAGIC_WORDS.find(([magic]) => text.startsWith(magic)) ?? [""];
  if (format === "sequence") return start[word.length] < 0x09 ? format : undefined;
  // Tabs and line ends are text, and so is the \x01 that separates Hive's columns.
  const isBinary = start.some((byte) => byte < 0x20 && ![0x01, 0x09, 0x0a, 0x0d].includes(byte));
  return format === "avro" || isBinary ? format : undefined;
}
