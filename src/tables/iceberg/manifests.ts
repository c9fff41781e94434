// A snapshot's list of manifests, and their entries.
import type { Path } from "../../core/fs/path.js";
import { openAvro, type AvroFile } from "../../records/avro-container.js";
import { avroType } from "../../records/avro-schema.js";
import { messageOf, SplitwrightError } from "../../core/support/errors.js";
import { formatCount } from "../../core/support/format.js";
import { Pace } from "../../core/support/pace.js";
import type { Value } from "../filter/values.js";
import { damagedTable, type TableStore } from "../table-store.js";
import {
  AvroBlockReader,
  optionalSlot,
  requiredSlot,
  Shape,
  slotsOf,
  type AvroSlot,
} from "./avro-records.js";
import { ManifestEntry } from "./entry.js";
import type { ValueRanges } from "./predicates.js";
import { hasNaN, valueReader, type IcebergField } from "./schema.js";
import type { Transform } from "./transforms.js";

export interface Manifest {
  /** As the list spells it. */
  readonly path: string;
  readonly length: number;
  readonly specId: number;
  readonly holdsDeletes: boolean;
  readonly sequence: number;
  /** How many of its entries are live; NaN if the list does not tell. */
  readonly liveFiles: number;
  /** For each field of its partitions. */
  readonly summaries?: readonly Summary[];
}

export interface Summary {
  readonly hasNull: boolean;
  readonly hasNaN?: boolean;
  readonly lower?: Buffer;
  readonly upper?: Buffer;
}

/** How far reading runs ahead of decoding, to hide a store's delay. */
const MANIFESTS_AHEAD = 32;
const BYTES_AHEAD = 32 * 2 ** 20;

export class ManifestReader {
  /** Most manifests of a table have one schema, and avsc takes milliseconds to read it. */
  private readonly slotsBySchema = new Map<string, AvroSlot[]>();
  private readonly pace: Pace;

  constructor(
    private readonly store: TableStore,
    /** Where a file that the metadata names is to be found. */
    private readonly locate: (path: string) => Path,
    private readonly fields: ReadonlyMap<number, IcebergField>,
  ) {
    this.pace = new Pace(store.signal);
  }

  async list(path: string): Promise<Manifest[]> {
    const manifests: Manifest[] = [];
    const file = this.locate(path);
    await this.eachRecord(file, await this.store.bytes(file), (slots, block) => {
      const number = (...names: string[]): AvroSlot => optionalSlot(slots, Shape.number, ...names);
      const location = requiredSlot(slots, Shape.sized, "manifest_path");
      const specId = requiredSlot(slots, Shape.number, "partition_spec_id");
      const [length, content, sequence] = ["manifest_length", "content", "sequence_number"].map((name) =>
        number(name),
      );
      const [added, existing] = ["added", "existing"].map((name) =>
        number(`${name}_files_count`, `${name}_data_files_count`),
      );
      const partitions = optionalSlot(slots, Shape.items, "partitions");
      return () =>
        manifests.push({
          path: block.textIn(location) ?? "",
          length: block.numberIn(length, 0),
          specId: block.numberIn(specId, 0),
          holdsDeletes: block.numberIn(content, 0) === 1,
          sequence: block.numberIn(sequence, 0),
          liveFiles: block.numberIn(added, NaN) + block.numberIn(existing, NaN),
          summaries: partitions.start < 0 ? undefined : summariesIn(block, partitions),
        });
    });
    return manifests;
  }

  /** For a snapshot that names its manifests itself. */
  async unlisted(path: string): Promise<Manifest> {
    const file = this.locate(path);
    const bytes = await this.store.bytes(file);
    const { metadata } = await blamed(file, () => open(file, bytes));
    const specId = Number(metadata.get("partition-spec-id") ?? 0);
    return { path, length: bytes.length, specId, holdsDeletes: false, sequence: 0, liveFiles: NaN };
  }

  /** Shows the live entries of each manifest, in order, to the function that `visitorOf` gives for it. */
  async eachEntry(
    manifests: readonly Manifest[],
    visitorOf: (manifest: Manifest) => {
      transforms: readonly Transform[];
      visit: (entry: ManifestEntry) => void;
    },
  ): Promise<void> {
    const reads: Promise<Buffer>[] = [];
    let [next, bytesAhead] = [0, 0];
    for (const manifest of manifests) {
      while (
        next < manifests.length &&
        (reads.length === 0 || (reads.length < MANIFESTS_AHEAD && bytesAhead < BYTES_AHEAD))
      ) {
        const read = this.store.bytes(this.locate(manifests[next].path));
        // Its failure is reported when its turn comes, unless an earlier one ends the scan.
        read.catch(() => {});
        reads.push(read);
        bytesAhead += manifests[next++].length;
      }
      bytesAhead -= manifest.length;
      const file = this.locate(manifest.path);
      const { transforms, visit } = visitorOf(manifest);
      let live = 0;
      await this.eachRecord(file, await (reads.shift() as Promise<Buffer>), (slots, block) => {
        const entry = new ManifestEntry(slots, block, manifest, transforms, this.fields);
        return () => {
          if (!entry.take()) return;
          live++;
          visit(entry);
        };
      });
      if (live < manifest.liveFiles) {
        const listed = formatCount(manifest.liveFiles);
        throw damagedTable(
          file,
          `it holds ${formatCount(live)} of the ${listed} live files that the Iceberg snapshot counts in it`,
        );
      }
    }
  }

  private eachRecord(
    file: Path,
    bytes: Buffer,
    visitorOf: (slots: readonly AvroSlot[], block: AvroBlockReader) => () => void,
  ): Promise<void> {
    return blamed(file, async () => {
      const avro = await open(file, bytes);
      const schema = avro.metadata.get("avro.schema") as string;
      const slots = this.slotsBySchema.get(schema) ?? slotsOf(await avroType(avro.schema));
      this.slotsBySchema.set(schema, slots);
      const block = new AvroBlockReader();
      const visit = visitorOf(slots, block);
      for await (const { count, bytes } of avro.blocks()) {
        block.eachRecord(bytes, count, slots, visit);
        if (this.pace.due()) await this.pace.turn();
      }
    });
  }
}

function open(file: Path, bytes: Buffer): Promise<AvroFile> {
  return openAvro(
    {
      length: bytes.length,
      bytes: async (start, end) => bytes.subarray(start, end),
      read: async function* (start, end) {
        yield bytes.subarray(start, end);
      },
    },
    file.toString(),
  );
}

/** Words whatever is wrong with the bytes as damage to the file. */
export async function blamed<T>(file: Path, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof SplitwrightError || /^(Abort|Timeout)Error$/.test((error as Error).name))
      throw error;
    throw damagedTable(file, `this file of the Iceberg table is damaged (${messageOf(error).slice(0, 200)})`);
  }
}

function summariesIn(block: AvroBlockReader, partitions: AvroSlot): Summary[] {
  const [slots] = partitions.inner;
  const flag = (name: string): boolean | undefined => {
    const { start } = optionalSlot(slots, Shape.fixed, name);
    return start < 0 ? undefined : block.bytes[start] === 1;
  };
  const bound = (name: string): Buffer | undefined => {
    const { start } = optionalSlot(slots, Shape.sized, name);
    if (start < 0) return undefined;
    const end = block.open(start);
    return block.bytes.subarray(block.at, end);
  };
  const summaries: Summary[] = [];
  block.at = partitions.start;
  for (let count; (count = block.run()) > 0;) {
    while (count-- > 0) {
      block.walk(slots);
      const end = block.at;
      summaries.push({
        hasNull: flag("contains_null") ?? true,
        hasNaN: flag("contains_nan"),
        lower: bound("lower_bound"),
        upper: bound("upper_bound"),
      });
      block.at = end;
    }
  }
  return summaries;
}

/** The ranges of a manifest's partition fields. */
export function summaryRanges(summaries: readonly Summary[], transforms: readonly Transform[]): ValueRanges {
  if (summaries.length < transforms.length)
    throw new RangeError("a manifest lacks the summary of a partition field");
  const value = (field: number, bytes?: Buffer): Value | undefined =>
    bytes && valueReader(transforms[field].stored)(bytes, 0, bytes.length);
  const hasNoValues = (field: number): boolean => summaries[field].lower === undefined;
  const mayHaveNaN = (field: number): boolean =>
    hasNaN(transforms[field].stored) && summaries[field].hasNaN !== false;
  return {
    hasNoValues,
    mayHaveNaN,
    mayHaveNull: (field) => summaries[field].hasNull,
    hasOnlyNulls: (field) => summaries[field].hasNull && hasNoValues(field) && !mayHaveNaN(field),
    hasOnlyNaNs: (field) =>
      summaries[field].hasNaN === true && !summaries[field].hasNull && hasNoValues(field),
    lower: (field) => value(field, summaries[field].lower),
    upper: (field) => value(field, summaries[field].upper),
  };
}
