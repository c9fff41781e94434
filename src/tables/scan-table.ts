import type { Configuration } from "../config/configuration.js";
import { readerOption } from "../core/config/reader-options.js";
import type { Path } from "../core/fs/path.js";
import { InventoryBuilder } from "../core/inventory/builder.js";
import type { Inventory } from "../core/inventory/inventory.js";
import type { EngineName } from "../core/kernel/wasm.js";
import { plural } from "../core/support/format.js";
import type { Observer } from "../core/support/observer.js";
import { TABLE_FORMATS } from "../core/tables/formats.js";
import { warnIfZoneAssumed } from "./filter/session-zone.js";
import type { LogReader, ScanRequest } from "./log-reader.js";
import { attachTable, type TableFormatName } from "../core/tables/scanned-table.js";
import type { TableFormat, TableLog } from "../core/tables/table-format.js";
import type { TableStore } from "./table-store.js";

/** For each format that has a `log`. */
const READERS: Partial<Record<TableFormatName, () => Promise<LogReader>>> = {
  delta: async () => (await import("./delta/scan-delta.js")).scanDelta,
  hudi: async () => (await import("./hudi/scan-hudi.js")).scanHudi,
  iceberg: async () => (await import("./iceberg/iceberg-scan.js")).scanIceberg,
  stream: async () => (await import("./stream/scan-stream.js")).scanStream,
};

/** A table on a live store, whose log can be read. */
export interface FoundTable {
  readonly format: TableFormat;
  readonly log: TableLog;
  readonly root: Path;
  /** The file of the log that was named in place of the directory. */
  readonly entry?: Path;
}

export interface ScanOptions extends Observer {
  readonly conf: Configuration;
  readonly where?: string;
  readonly engine?: EngineName;
  readonly onPartition?: ScanRequest["onPartition"];
}

/** The table whose directory, or whose entry file, this qualified path is. */
export async function tableAt(path: Path, store: TableStore): Promise<FoundTable | undefined> {
  const look = async (format: TableFormat): Promise<FoundTable | undefined> => {
    const { log } = format;
    if (log === undefined) return undefined;
    if (log.entryFile?.test(path.name) && (await store.status(path))?.isDirectory === false) {
      const root = path.parent.name === log.directory ? path.parent.parent : path.parent;
      return { format, log, root, entry: path };
    }
    const directory = path.child(log.directory);
    if (!(await store.status(directory))?.isDirectory) return undefined;
    return !log.proof || (await store.holds(directory, log.proof)) ? { format, log, root: path } : undefined;
  };
  return (await Promise.all(Object.values(TABLE_FORMATS).map(look))).find(Boolean);
}

/** The live files that the filter keeps, in Spark's order. `tableOf` tells the rest. */
export async function scanTable(
  { format, root, entry }: FoundTable,
  store: TableStore,
  options: ScanOptions,
): Promise<Inventory> {
  const { conf, where, engine, onPartition } = options;
  const files = new InventoryBuilder(engine);
  const option = (name: string): string | undefined => readerOption(conf, name);
  const read = await (READERS[format.name] as () => Promise<LogReader>)();
  let usesZone = false;
  const state = await read({
    root,
    entry,
    store,
    conf,
    option,
    where,
    files,
    onPartition,
    observer: options,
    onZoneUsed: () => (usesZone = true),
  });
  const doubt = usesZone && warnIfZoneAssumed(conf, options) ? { isEstimate: true } : {};
  const inventory = files.seal();
  attachTable(inventory, { format: format.name, path: root.toString(), ...state, ...doubt });
  options.onTrace?.(`${root} is ${format.kind}, with ${plural(inventory.fileCount, "file")} to read`);
  return inventory;
}
