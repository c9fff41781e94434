import type { Configuration } from "../config/configuration.js";
import type { Stores } from "../fs/stores.js";
import { SplitwrightError } from "../core/support/errors.js";
import { UnitTable } from "../core/units/unit-table.js";
import type { DataReader, Inspection, KnownInput } from "../core/plan/planner.js";

/** @internal Lets planners look into the files on `stores`. Each way of reading is loaded when it is first used. */
export function dataReader(stores: Stores, conf: Configuration): DataReader {
  return {
    async cutAtLines(request, lines) {
      const { scanLines } = await import("./line-scan.js");
      return scanLines(request, stores, lines);
    },
    readFooters: (input, inspection) => readFooters(input, inspection, stores, conf),
  };
}

/** How long a plan waits for a look that it can do without. */
const OPTIONAL_SECONDS = 10;

async function readFooters(
  input: KnownInput,
  inspection: Inspection,
  stores: Stores,
  conf: Configuration,
): Promise<UnitTable | undefined> {
  const { inventory, observer } = input;
  const columns = inspection.columns?.(input.conf);
  let footers = input.footers?.weighedColumns?.join() === columns?.join() ? input.footers : undefined;
  const deadline = inspection.isOptional ? AbortSignal.timeout(OPTIONAL_SECONDS * 1000) : undefined;
  const signal = AbortSignal.any([observer.signal ?? [], deadline ?? []].flat());
  try {
    for (;;) {
      const wanted = await inspection.filesToOpen({ ...input, footers });
      const files = wanted.filter((file) => !footers?.isOpened(file));
      if (files.length === 0) return footers;
      const { readUnits } = await import("../units/read-units.js");
      footers ??= new UnitTable(inventory.fileCount, true, columns);
      await readUnits(inventory, stores, { ...observer, conf, signal, files, into: footers, walkBytes: 0 });
    }
  } catch (error) {
    observer.signal?.throwIfAborted();
    if (deadline === undefined || !(deadline.aborted || error instanceof SplitwrightError)) throw error;
    observer.onTrace?.("a file could not be opened, so its name stands for its format");
    return footers;
  }
}
