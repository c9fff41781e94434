import { thriftDecoder, type ThriftStruct as Struct } from "../compression/parquet-thrift.js";
import { formatBytes } from "../core/support/format.js";
import type { ByteRanges } from "./byte-ranges.js";
import {
  damagedLayout,
  MAX_FOOTER_BYTES,
  UnitList,
  UnknownLayout,
  type FileUnits,
} from "../core/units/file-units.js";

// A Parquet file ends with its metadata, the metadata's length and a magic word. hyparquet's Thrift decoder is
// used directly: its full reader also converts every column's statistics, which costs time and can fail.

const MAGIC = "PAR1";
const ENCRYPTED_MAGIC = "PARE";
const TRAILER_BYTES = 8;

/** The numbers of the fields in parquet.thrift that place a row group. */
const FileMetaData = { rowGroups: "field_4" } as const;
const RowGroup = {
  columns: "field_1",
  rows: "field_3",
  fileOffset: "field_5",
  compressedSize: "field_6",
} as const;
const ColumnChunk = { metadata: "field_3" } as const;
const ColumnMetaData = {
  compressedSize: "field_7",
  dataPageOffset: "field_9",
  dictionaryPageOffset: "field_11",
} as const;

export function endsAsParquet(tail: Buffer): boolean {
  const magic = tail.toString("latin1", tail.length - MAGIC.length);
  return tail.length >= MAGIC.length + TRAILER_BYTES && (magic === MAGIC || magic === ENCRYPTED_MAGIC);
}

/** `tail` is the end of the file; more is read only if the footer is longer. */
export async function readRowGroups(file: ByteRanges, tail: Buffer): Promise<FileUnits> {
  if (!endsAsParquet(tail)) {
    throw damagedLayout("parquet", "it has no footer, so it was cut short or is still being written");
  }
  if (tail.toString("latin1", tail.length - MAGIC.length) === ENCRYPTED_MAGIC) {
    throw new UnknownLayout("parquet", "encrypted", "its footer is encrypted");
  }
  const footerBytes = tail.readUInt32LE(tail.length - TRAILER_BYTES);
  const footerStart = file.length - TRAILER_BYTES - footerBytes;
  if (footerStart < MAGIC.length) throw damagedLayout("parquet", "its footer would be longer than the file");
  if (footerBytes > MAX_FOOTER_BYTES) {
    throw new UnknownLayout("parquet", "oversized", `its footer has ${formatBytes(footerBytes)}`);
  }
  const tailStart = file.length - tail.length;
  const footer =
    footerStart >= tailStart
      ? tail.subarray(footerStart - tailStart)
      : Buffer.concat([await file.bytes(footerStart, tailStart), tail]);
  const decode = await thriftDecoder();
  try {
    const metadata = decode(footer.subarray(0, footerBytes)).struct;
    return placeRowGroups(metadata[FileMetaData.rowGroups] as Struct[], file.length);
  } catch (error) {
    // Damage may also decode, into fields of the wrong type.
    throw error instanceof UnknownLayout ? error : damagedLayout("parquet", "its footer cannot be decoded");
  }
}

/** Places each row group as Parquet's own reader does when it filters them by a split. */
function placeRowGroups(groups: readonly Struct[], fileLength: number): FileUnits {
  const units = new UnitList("parquet", fileLength);
  const columnsOf = (group: Struct): Struct[] =>
    (group[RowGroup.columns] as Struct[]).map((column) => column[ColumnChunk.metadata] as Struct);
  // An encrypted first column hides its offsets. Then the group's own serves, which old writers got wrong.
  const byFirstColumn = groups.length > 0 && columnsOf(groups[0])[0] !== undefined;
  let previousEnd = 0;
  groups.forEach((group, index) => {
    const columns = columnsOf(group);
    const start = byFirstColumn
      ? Math.min(
          Number(columns[0][ColumnMetaData.dataPageOffset]),
          Number(columns[0][ColumnMetaData.dictionaryPageOffset] ?? Infinity),
        )
      : index === 0
        ? MAGIC.length
        : Math.max(Number(group[RowGroup.fileOffset] ?? 0), previousEnd);
    const length = Number(
      group[RowGroup.compressedSize] ??
        columns.reduce((sum, column) => sum + Number(column[ColumnMetaData.compressedSize]), 0),
    );
    const dataStart = byFirstColumn ? Number(columns[0][ColumnMetaData.dataPageOffset]) : start;
    units.add(start, length, Number(group[RowGroup.rows]), dataStart);
    previousEnd = start + length;
  });
  return units.sorted();
}
