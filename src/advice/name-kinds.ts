import type { Configuration } from "../config/configuration.js";
import { suffixIndex } from "../core/inventory/name-scans.js";
import type { Inventory } from "../core/inventory/inventory.js";
import { codecFor, configuredCodecs, type CodecInfo } from "../core/records/codec-suffixes.js";
import type { FileFormat } from "../core/units/file-units.js";
import { TABLE_SUFFIXES } from "../core/units/table-names.js";
import { FileSet } from "./file-set.js";

/** What the end of a file's name says of it. */
export interface NameKind {
  readonly codec?: CodecInfo;
  readonly format?: FileFormat;
  /** The name says compressed, and no configured codec has the suffix. */
  readonly lacksCodec?: boolean;
  /** Programs use such a name until they have written the file. */
  readonly isInFlight?: boolean;
  readonly isLzoIndex?: boolean;
  /** Such text has a record on each line, and no header. */
  readonly isLines?: boolean;
}

const COMPRESSED = [".7z", ".br", ".bzip2", ".gzip", ".lzo", ".lzo_deflate", ".tgz", ".xz", ".zip", ".zstd"];
const IN_FLIGHT = ["._copying_", ".tmp", ".inprogress", ".in-progress", ".pending", ".partial", ".filepart"];
const LZO_INDEX = ".lzo.index";
const LINES = [".jsonl", ".ndjson", ".json", ".txt", ".log"];

/** The number of the kind of a name that says nothing. */
export const NO_KIND = 0;

/** The kind of every file's name, from one pass over the names. */
export class NameKinds {
  private readonly kinds: readonly NameKind[];
  private readonly kindOf: Uint8Array;
  /** By kind: how many files have it. */
  private readonly counts: Uint32Array;

  constructor(
    private readonly inventory: Inventory,
    conf: Configuration,
  ) {
    const codecs = configuredCodecs(conf);
    const lines = LINES.flatMap((suffix) => [suffix, `${suffix}.gz`, `${suffix}.bz2`]);
    const suffixes = [
      ...codecs.map(({ suffix }) => suffix),
      ...TABLE_SUFFIXES.keys(),
      ...COMPRESSED,
      ...IN_FLIGHT,
      LZO_INDEX,
      ...lines,
    ];
    this.kinds = ["", ...suffixes].map((suffix) => {
      const codec = codecFor(`name${suffix}`, codecs);
      return {
        codec,
        format: TABLE_SUFFIXES.get(suffix),
        lacksCodec: codec === undefined && COMPRESSED.includes(suffix),
        isInFlight: IN_FLIGHT.includes(suffix),
        isLzoIndex: suffix === LZO_INDEX,
        isLines: lines.includes(suffix),
      };
    });
    const kindOf = (this.kindOf = suffixIndex(inventory, suffixes));
    const counts = (this.counts = new Uint32Array(this.kinds.length));
    for (let file = 0; file < kindOf.length; file++) counts[kindOf[file]]++;
  }

  of(file: number): NameKind {
    return this.kinds[this.kindOf[file]];
  }

  /** Files with one number end in one suffix. */
  numberOf(file: number): number {
    return this.kindOf[file];
  }

  numbered(kind: number): NameKind {
    return this.kinds[kind];
  }

  /** How many files have a name of such a kind. */
  count(isWanted: (kind: NameKind) => unknown): number {
    return this.kinds.reduce((sum, kind, index) => (isWanted(kind) ? sum + this.counts[index] : sum), 0);
  }

  /** The files with a name of such a kind that pass `test`. It costs nothing if no name is of that kind. */
  files(isWanted: (kind: NameKind) => unknown, test: (file: number) => boolean = () => true): FileSet {
    const files = new FileSet(this.inventory);
    if (this.count(isWanted) === 0) return files;
    const { kindOf } = this;
    const wanted = Uint8Array.from(this.kinds, (kind) => (isWanted(kind) ? 1 : 0));
    for (let file = 0; file < kindOf.length; file++) if (wanted[kindOf[file]] && test(file)) files.add(file);
    return files;
  }
}
