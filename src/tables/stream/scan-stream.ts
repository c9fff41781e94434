import type { Path } from "../../core/fs/path.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import { addLiveFile, type ScanRequest, type TableState } from "../log-reader.js";
import { damagedTable } from "../table-store.js";

const IGNORES_LOG = "spark.sql.streaming.fileStreamSink.ignoreMetadata";
const BATCH = /^(\d{1,15})(\.compact)?$/;
const READS_AT_ONCE = 16;
const NEWLINE = 10;

interface LoggedFile {
  readonly path: string;
  readonly size: number;
  readonly isDir?: boolean;
  readonly modificationTime?: number;
}

/** The files that a stream has committed, in the log's order. Spark then treats them as it does a listing. */
export async function scanStream({ root, store, conf, files }: ScanRequest): Promise<TableState> {
  const everyFile = `To plan every file there, committed or not, name '${root}/*'.`;
  if (conf.getBoolean(IGNORES_LOG, false))
    throw new SplitwrightError("UNSUPPORTED_OPTION", `${conf.describe(IGNORES_LOG)} is not modelled.`, {
      cure: everyFile,
    });
  const directory = root.child("_spark_metadata");
  const times = new Map<string, number>();
  let [latest, first] = [-1, 0];
  for (const { path, modificationTime } of await store.list(directory)) {
    const match = BATCH.exec(path.name);
    if (match === null) continue;
    times.set(path.name, modificationTime);
    latest = Math.max(latest, Number(match[1]));
    if (match[2]) first = Math.max(first, Number(match[1]));
  }
  const cure = `If the directory is a copy, copy its log again, whole. ${everyFile}`;
  const batches: Path[] = [];
  for (let batch = first; batch <= latest; batch++) {
    const name = times.has(`${batch}.compact`) ? `${batch}.compact` : `${batch}`;
    if (!times.has(name))
      throw damagedTable(directory.child(name), "the log has a gap: this batch is missing", cure);
    batches.push(directory.child(name));
  }

  const here = root.child("x").toString().slice(0, -2);
  const ownColumns = columnsOf(here);
  let columns = "";
  for (let from = 0; from < batches.length; from += READS_AT_ONCE) {
    const some = batches.slice(from, from + READS_AT_ONCE);
    for (const [index, bytes] of (await Promise.all(some.map((batch) => store.bytes(batch)))).entries()) {
      forEachFile(some[index], bytes, cure, ({ path, size, modificationTime = NaN }) => {
        // The log holds whole URIs. Only the partition and the name are taken, so a copy is planned where it lies.
        const slash = path.lastIndexOf("/");
        columns = columnsOf(path.slice(0, slash));
        if (`${columns}/`.startsWith(`${ownColumns}/`)) columns = columns.slice(ownColumns.length);
        addLiveFile(files, here + columns + path.slice(slash), size);
        files.describeLast(modificationTime);
      });
    }
  }
  return {
    version: latest < 0 ? "no batch" : `batch ${latest}`,
    committed: times.get(batches.at(-1)?.name ?? ""),
    partitionedBy: columns
      .split("/")
      .slice(1)
      .map((name) => name.split("=")[0]),
  };
}

/** The `name=value` directories at the end of a path, each after its slash. */
function columnsOf(directory: string): string {
  let start = directory.length;
  for (let slash; start > 0 && (slash = directory.lastIndexOf("/", start - 1)) >= 0; start = slash) {
    if (!directory.slice(slash, start).includes("=")) break;
  }
  return directory.slice(start);
}

function forEachFile(batch: Path, bytes: Buffer, cure: string, visit: (file: LoggedFile) => void): void {
  for (let start = 0, end, line = 1; start < bytes.length || line === 1; start = end, line++) {
    end = bytes.indexOf(NEWLINE, start) + 1 || bytes.length;
    const text = bytes.toString("utf8", start, end).trim();
    if (line === 1 && text !== "v1") {
      if (!/^v\d{1,9}$/.test(text)) throw damagedTable(batch, "it does not begin with the line v1", cure);
      const problem = `${batch} has version ${text} of a stream's log, and only v1 is modelled.`;
      throw new SplitwrightError("UNSUPPORTED_TABLE", printable(problem), { cure: "Upgrade splitwright." });
    }
    if (line === 1 || text === "") continue;
    const file = fileIn(text);
    if (file === undefined)
      throw damagedTable(batch, `line ${line} is cut short, or is not a file's URI and size in JSON`, cure);
    if (!file.isDir) visit(file);
  }
}

function fileIn(line: string): LoggedFile | undefined {
  try {
    const file = JSON.parse(line) as LoggedFile;
    const isValid = Number.isSafeInteger(file.size) && file.size >= 0 && file.path.includes("/");
    return isValid ? { ...file, path: decodeURIComponent(file.path) } : undefined;
  } catch {
    return undefined;
  }
}
