import type { Configuration } from "../config/configuration.js";
import type { Stores } from "../fs/stores.js";
import type { DataReader } from "./planner.js";

/** @internal Lets planners look into the files on `stores`. Each way of reading is loaded when it is first used. */
export function dataReader(stores: Stores, conf: Configuration): DataReader {
  return {
    async cutAtLines(request, lines) {
      const { scanLines } = await import("./line-scan.js");
      return scanLines(request, stores, lines);
    },
    async readFooters({ inventory, observer }, files, into) {
      const { readUnits } = await import("../units/read-units.js");
      await readUnits(inventory, stores, { ...observer, conf, files, into, walkBytes: 0 });
    },
  };
}
