import type { Path } from "../../core/fs/path.js";
import { AvroCursor, openAvro } from "../../records/avro-container.js";
import { avroType } from "../../records/avro-schema.js";
import { RecordPrinter } from "../../records/avro-text.js";
import { messageOf } from "../../core/support/errors.js";
import { damagedTable, type TableStore } from "../table-store.js";

/** An action that has completed. Times are digits, `yyyyMMddHHmmssSSS`, and compare as text. */
export interface Instant {
  readonly begun: string;
  /** Before Hudi 1.0 it is not recorded, and equals `begun`. */
  readonly completed: string;
  readonly action: string;
  readonly path: Path;
  readonly modificationTime: number;
}

/** What planning reads of an instant's file. */
export interface InstantRecord {
  readonly partitionToWriteStats?: Readonly<Record<string, unknown>> | null;
  readonly partitionToReplaceFileIds?: Readonly<Record<string, readonly string[]>> | null;
  readonly extraMetadata?: { readonly schema?: string } | null;
  readonly earliestCommitToRetain?: string;
  /** Of a compaction's plan. */
  readonly operations?: {
    readonly array?: readonly Readonly<Record<"partitionPath" | "fileId", { string?: string } | null>>[];
  } | null;
}

export const RESTORE_CURE =
  "If the table is a copy, copy its .hoodie directory again, whole. Otherwise restore the file.";

const INSTANT = /^(\d+)(?:_(\d+))?\.([a-z]+)(\.requested|\.inflight)?$/;
const WRITES = /^(commit|deltacommit|replacecommit)$/;

/** The active timeline. What is older than all of it has been archived, and so did complete. */
export class Timeline {
  /** The completed writes, oldest first. */
  readonly commits: readonly Instant[];
  readonly lastClean: Instant | undefined;
  private readonly byTime: ReadonlyMap<string, Instant>;
  private readonly pendingCompactions: ReadonlyMap<string, Path>;
  private readonly start: string | undefined;

  private constructor(
    completed: readonly Instant[],
    compactions: readonly (readonly [begun: string, plan: Path])[],
    private readonly store: TableStore,
  ) {
    this.commits = completed.filter(({ action }) => WRITES.test(action));
    this.lastClean = completed.findLast(({ action }) => action === "clean");
    this.byTime = new Map(this.commits.map((commit) => [commit.begun, commit]));
    this.pendingCompactions = new Map(compactions.filter(([time]) => !this.byTime.has(time)));
    [this.start] = [...this.byTime.keys(), ...this.pendingCompactions.keys()].sort();
  }

  static async read(directory: Path, store: TableStore): Promise<Timeline> {
    const completed: Instant[] = [];
    const compactions: [string, Path][] = [];
    for (const { path, modificationTime } of await store.list(directory)) {
      const [, time, end, action, state] = INSTANT.exec(path.name) ?? [];
      if (time === undefined) continue;
      if (state === ".requested" && action === "compaction") compactions.push([time, path]);
      if (!state) completed.push({ begun: time, completed: end ?? time, action, path, modificationTime });
    }
    return new Timeline(
      completed.sort((a, b) => (a.begun < b.begun ? -1 : 1)),
      compactions,
      store,
    );
  }

  /** When the write that began at this time completed, if it did. */
  completionOf(time: string): string | undefined {
    const isArchived = this.start !== undefined && time < this.start;
    return this.byTime.get(time)?.completed ?? (isArchived ? time : undefined);
  }

  isPendingCompaction(time: string): boolean {
    return this.pendingCompactions.has(time);
  }

  /** By `partition/group`: when a pending compaction of it began, for those that began after this time. */
  async compactionsAfter(time: string): Promise<Map<string, string>> {
    const groups = new Map<string, string>();
    for (const [begun, path] of this.pendingCompactions) {
      const operations = begun > time ? (await this.record({ path })).operations?.array : undefined;
      for (const operation of Array.isArray(operations) ? operations : [])
        groups.set(`${operation.partitionPath?.string}/${operation.fileId?.string}`, begun);
    }
    return groups;
  }

  /** Its file is JSON or, from Hudi 1.0 and for a clean, Avro. */
  async record({ path }: { readonly path: Path }): Promise<InstantRecord> {
    const bytes = await this.store.bytes(path);
    try {
      if (bytes.length === 0) return {};
      const record: unknown =
        bytes[0] === "O".charCodeAt(0) ? await avroRecord(bytes, path) : JSON.parse(bytes.toString().trim());
      if (typeof record === "object" && record !== null) return record;
      throw new RangeError("it holds no record");
    } catch (error) {
      throw damagedTable(path, `the instant is damaged (${messageOf(error).slice(0, 100)})`, RESTORE_CURE);
    }
  }
}

async function avroRecord(whole: Buffer, path: Path): Promise<object | undefined> {
  async function* read(start: number, end: number): AsyncGenerator<Uint8Array> {
    yield whole.subarray(start, end);
  }
  const bytes = async (start: number, end: number): Promise<Buffer> => whole.subarray(start, end);
  const avro = await openAvro({ length: whole.length, read, bytes }, path.toString());
  const type = await avroType(avro.schema);
  for await (const block of avro.blocks()) {
    const record = JSON.parse(new RecordPrinter(new AvroCursor(block.bytes)).line(type)) as Record<
      string,
      { map?: unknown } | null
    >;
    // Avro's JSON wraps an optional value in an object that names its type.
    return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, value?.map ?? value]));
  }
  return undefined;
}
