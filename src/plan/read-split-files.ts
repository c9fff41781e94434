import type { FileSystem } from "../fs/file-system.js";
import type { Path } from "../core/fs/path.js";
import { SplitwrightError } from "../core/support/errors.js";
import { formatBytes } from "../core/support/format.js";
import { WireReader } from "../support/data-streams.js";
import {
  COMBINE_SPLIT_CLASS,
  FILE_SPLIT_CLASS,
  META_FILE,
  META_SIGNATURE,
  SPLIT_FILE,
  SPLIT_HEADER,
} from "../core/plan/split-format.js";
import type { FilePart, Split } from "../core/plan/split-plan.js";

/** A split as it was read from job.split and job.splitmetainfo. */
export interface StoredSplit {
  readonly className: string;
  /** Where its record starts in job.split. */
  readonly offset: number;
  readonly length: number;
  readonly hosts: readonly string[];
  /** What the class's own `write` produced. */
  readonly body: Uint8Array;
  /** Present for FileSplits and CombineFileSplits. Cached hosts are never stored. */
  readonly split?: Split;
}

/** Iterating decodes the splits in task order, and throws where either file is damaged. */
export interface StoredSplits extends Iterable<StoredSplit> {
  readonly count: number;
  readonly splitBytes: number;
  readonly metaInfoBytes: number;
  /** @internal Both files, without their headers. */
  readonly records: { readonly split: Uint8Array; readonly meta: Uint8Array };
}

const MAX_FILE_BYTES = 2 ** 32 - 1;

/** Reads job.split and job.splitmetainfo, ours or Hadoop's. */
export async function readSplitFiles(
  fileSystem: FileSystem,
  directory: Path,
  signal?: AbortSignal,
): Promise<StoredSplits> {
  const load = async (name: string): Promise<Uint8Array> => {
    const path = directory.child(name);
    const status = await fileSystem.status(path, signal);
    if (status === undefined) {
      const cure = `Name the directory that holds ${SPLIT_FILE} and ${META_FILE}.`;
      throw new SplitwrightError("NOT_FOUND", `cannot read ${path}: it does not exist.`, { cure });
    }
    if (status.length > MAX_FILE_BYTES) {
      const message = `cannot read ${path}: it has ${formatBytes(status.length)}, and the limit is 4 GiB.`;
      throw new SplitwrightError("FILE_TOO_LARGE", message);
    }
    const bytes = new Uint8Array(status.length);
    let filled = 0;
    for await (const chunk of fileSystem.read(path, { end: status.length, signal })) {
      bytes.set(chunk, filled);
      filled += chunk.length;
    }
    return bytes.subarray(0, filled);
  };
  return decodeSplitFiles(await load(SPLIT_FILE), await load(META_FILE), directory);
}

export function decodeSplitFiles(splitFile: Uint8Array, metaFile: Uint8Array, directory: Path): StoredSplits {
  const open = (bytes: Uint8Array, name: string, header: Uint8Array): WireReader => {
    const reader = new WireReader(bytes, directory.child(name).toString());
    if (Buffer.compare(bytes.subarray(0, header.length), header) !== 0) {
      throw reader.damaged(`it does not start as a version 1 ${name} does`);
    }
    reader.position = header.length;
    return reader;
  };
  const start = (): { records: WireReader; meta: WireReader; count: number } => {
    const records = open(splitFile, SPLIT_FILE, SPLIT_HEADER);
    const meta = open(metaFile, META_FILE, META_SIGNATURE);
    return { records, meta, count: checkedCount(meta, meta.vlong()) };
  };
  const first = start();
  return {
    count: first.count,
    records: {
      split: splitFile.subarray(first.records.position),
      meta: metaFile.subarray(first.meta.position),
    },
    splitBytes: splitFile.length,
    metaInfoBytes: metaFile.length,
    *[Symbol.iterator](): Iterator<StoredSplit> {
      const { records, meta, count } = start();
      let next = count > 0 ? readMeta(meta) : undefined;
      for (let task = 1; next !== undefined; task++) {
        const current = next;
        next = task < count ? readMeta(meta) : undefined;
        yield readRecord(records, current, next?.offset ?? splitFile.length);
      }
      for (const reader of [meta, records]) {
        if (reader.remaining > 0) throw reader.damaged("bytes follow its last split");
      }
    },
  };
}

/** One FileSplit or CombineFileSplit, from its record in each file. */
export function decodeSplit(record: Uint8Array, meta: Uint8Array): Split {
  const entry = { ...readMeta(new WireReader(meta, META_FILE)), offset: 0 };
  return readRecord(new WireReader(record, SPLIT_FILE), entry, record.length).split as Split;
}

type MetaEntry = Pick<StoredSplit, "hosts" | "offset" | "length">;

function readMeta(meta: WireReader): MetaEntry {
  const hosts = repeat(meta, meta.vlong(), () => meta.text());
  return { hosts, offset: meta.vlong(), length: meta.vlong() };
}

function readRecord(records: WireReader, { hosts, offset, length }: MetaEntry, end: number): StoredSplit {
  const mismatch = (): SplitwrightError => records.damaged(`it does not match ${META_FILE}`);
  if (offset !== records.position) throw mismatch();
  const className = records.text();
  const bodyStart = records.position;
  const body = records.bytes(end - bodyStart);
  records.position = bodyStart;
  let split: Split | undefined;
  if (className === FILE_SPLIT_CLASS.mapreduce || className === FILE_SPLIT_CLASS.mapred) {
    split = { path: records.text(), start: size(records), length: size(records), hosts, cachedHosts: [] };
  } else if (className === COMBINE_SPLIT_CLASS.mapreduce || className === COMBINE_SPLIT_CLASS.mapred) {
    split = { length: size(records), hosts, parts: readParts(records) };
  } else records.position = end;
  if (records.position !== end || (split && split.length !== length)) throw mismatch();
  return { className, offset, length, hosts, body, split };
}

function readParts(records: WireReader): FilePart[] {
  const lengths = repeat(records, records.int32(), () => size(records));
  const paths = repeat(records, records.int32(), () => records.text());
  const starts = repeat(records, records.int32(), () => size(records));
  if (paths.length !== lengths.length || starts.length !== lengths.length) {
    throw records.damaged("a combined split's lists differ in length");
  }
  return paths.map((path, part) => ({ path, start: starts[part], length: lengths[part] }));
}

function size(reader: WireReader): number {
  const value = reader.int64();
  if (value < 0) throw reader.damaged(`a size is negative (${value})`);
  return value;
}

/** Every item takes at least a byte, so a damaged count cannot make us allocate. */
function checkedCount(reader: WireReader, count: number): number {
  if (count < 0 || count > reader.remaining) throw reader.damaged(`it is too short for a count of ${count}`);
  return count;
}

function repeat<T>(reader: WireReader, count: number, read: () => T): T[] {
  const items: T[] = [];
  for (let left = checkedCount(reader, count); left > 0; left--) items.push(read());
  return items;
}
