import type { FileSystem } from "../fs/file-system.js";
import type { Path } from "../core/fs/path.js";
import type { FilePart } from "../core/plan/split-plan.js";

/** A value, or a promise of it. */
export type Awaitable<T> = T | Promise<T>;

/** Turns keys or values into the bytes that travel from map to reduce. Keys sort and hash by those bytes. */
export interface Codec<T> {
  /** Equal values must give equal bytes. */
  encode(value: T): Uint8Array;
  /** The bytes are the codec's to keep. */
  decode(bytes: Uint8Array): T;
  /** Values that the preflight sends through `encode` and `decode`, expecting them back. */
  readonly samples?: readonly T[];
}

export type CodecName = "text" | "bytes" | "int" | "long" | "double" | "json";

/** The built-in codecs that can carry a `T`. */
export type CodecNameFor<T> =
  | "json"
  | (T extends string ? "text" : T extends number ? "int" | "long" | "double" : never)
  | (T extends Uint8Array ? "bytes" : never);

/** The job's configuration, as its tasks see it. */
export interface JobSettings {
  /** Undefined if the key is not set. */
  get(key: string): string | undefined;
}

/** What a task knows of itself, and how it reports. */
export interface TaskContext {
  readonly conf: JobSettings;
  readonly phase: "map" | "reduce";
  /** The task's number within its phase, as in the name of its part file. */
  readonly partition: number;
  readonly attemptId: string;
  /** The file that a map task is reading. */
  readonly inputFile: string | undefined;
  /** Adds to a counter; 1 by default. */
  count(group: string, name: string, amount?: number): void;
  /** Sets the line that is shown beside the task. */
  setStatus(status: string): void;
  /** Holds off `mapreduce.task.timeout` during long work that reads and writes nothing. */
  progress(): void;
}

/** What `map`, `combine` and `reduce` get. */
export interface Context<Key, Value> extends TaskContext {
  /** Emits one record. */
  write(key: Key, value: Value): void;
}

/** What formats and committers get. They run on the local runner only. */
export interface StorageContext {
  readonly conf: JobSettings;
  /** Qualifies a path, and gives it with the file system that holds it. */
  resolve(path: string): Promise<{ readonly fileSystem: FileSystem; readonly path: Path }>;
}

/** Travels to its task as JSON, with whatever else the format puts in it. */
export interface InputSplit {
  readonly length: number;
  readonly hosts?: readonly string[];
}

/** A module's own way to cut its input and read records from it. */
export interface InputFormat<Key, Value, Split extends InputSplit = FilePart> {
  /** Without it the job's planner cuts the input paths, and `read` gets each `{path, start, length}`. */
  getSplits?(context: StorageContext): Awaitable<readonly Split[]>;
  /** The split's records, as pairs of a key and a value. */
  read(
    split: Split,
    context: TaskContext & StorageContext,
  ): Iterable<readonly [Key, Value]> | AsyncIterable<readonly [Key, Value]>;
}

/** One file of a task's output. */
export interface OutputFile {
  /** Appends; a string is written as UTF-8. */
  write(data: string | Uint8Array): void;
}

/** What an output format gets. */
export interface OutputContext extends TaskContext, StorageContext {
  /** Such as `part-r-00003`. */
  readonly partName: string;
  /** Makes a file that appears under the output directory when the task commits. The task closes it. */
  createFile(relativePath: string): OutputFile;
}

/** Takes one task's output. */
export interface RecordWriter<Key, Value> {
  /** Called for each record. */
  write(key: Key, value: Value): void;
  /** Called after the last record. */
  close?(): Awaitable<void>;
}

/** A module's own way to write its output. */
export interface OutputFormat<Key, Value> {
  /** Called once in each task that writes output. */
  open(context: OutputContext): Awaitable<RecordWriter<Key, Value>>;
}

/** Commits what a job writes outside its output directory. Each step may run in a different process. */
export interface OutputCommitter {
  /** Runs once, before the first task. */
  setupJob?(context: StorageContext): Awaitable<void>;
  /** Runs at the start of each attempt. */
  setupTask?(context: TaskContext & StorageContext): Awaitable<void>;
  /** Runs when an attempt has succeeded. */
  commitTask?(context: TaskContext & StorageContext): Awaitable<void>;
  /** Runs when an attempt has failed. */
  abortTask?(context: TaskContext & StorageContext): Awaitable<void>;
  /** Runs before `_SUCCESS` is written. If it throws, the job fails. */
  commitJob?(context: StorageContext): Awaitable<void>;
  /** Runs when the job has failed or was killed. */
  abortJob?(context: StorageContext): Awaitable<void>;
}

/**
 * What a job's module exports, by name or as its default export. `Key` and `Value` travel from map to reduce.
 * Without an input format, `map` gets each line's byte offset and the line.
 */
export interface JobModule<Key = string, Value = unknown, InKey = number, InValue = string> {
  /** "text" by default. */
  readonly keyCodec?: CodecNameFor<Key> | Codec<Key>;
  /** "json" by default. */
  readonly valueCodec?: CodecNameFor<Value> | Codec<Value>;
  /** How lines reach `map`: as strings by default, or as untouched bytes. */
  readonly lines?: "text" | "bytes";

  /** Once in every task, before its first record. */
  setup?(context: Context<unknown, unknown>): Awaitable<void>;
  /** Called for each input record. */
  map(key: InKey, value: InValue, context: Context<Key, Value>): Awaitable<void>;
  /** May run any number of times on a key's values. It must keep the key, and cannot be async. */
  combine?(key: Key, values: Iterable<Value>, context: Context<Key, Value>): void;
  /** `values` can be walked once. Without `reduce`, the sorted records are the output. */
  reduce?(key: Key, values: Iterable<Value>, context: Context<unknown, unknown>): Awaitable<void>;
  /** Once in every task, after its last record. */
  cleanup?(context: Context<unknown, unknown>): Awaitable<void>;

  /** Chooses a reducer, from 0 to `reducers - 1`. */
  partition?(key: Key, value: Value, reducers: number): number;
  readonly inputFormat?: InputFormat<InKey, InValue, InputSplit>;
  /** "text" by default. */
  readonly outputFormat?: "text" | "null" | OutputFormat<unknown, unknown>;
  readonly committer?: OutputCommitter;
}

/** A module whose types are not known here. */
export type AnyJobModule = JobModule<unknown, unknown, unknown, unknown>;
