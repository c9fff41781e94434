import type { Configuration } from "../config/configuration.js";
import { qualify } from "../fs/qualify.js";
import type { Stores } from "../fs/stores.js";
import type { StorageContext } from "./job-module.js";

export function storageContext(conf: Configuration, stores: Stores): StorageContext {
  return {
    conf,
    async resolve(text) {
      const path = qualify(text, conf);
      return { fileSystem: await stores.of(path), path };
    },
  };
}
