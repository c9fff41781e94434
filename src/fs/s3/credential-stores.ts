// The files that `hadoop credential create` writes, in which sites keep the keys and encryption settings of S3.
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { Configuration } from "../../config/configuration.js";
import { familyOfScheme } from "../../config/store-traits.js";
import { openKeyStore } from "../../security/jceks.js";
import { codeOf, SplitwrightError, systemCause } from "../../core/support/errors.js";
import type { Observer } from "../../core/support/observer.js";
import { collectBytes } from "../contents.js";
import { qualify } from "../qualify.js";
import { withFileSystem } from "../stores.js";
import type { S3Options, StoredSecrets } from "./s3-options.js";

const SITE_STORES = "hadoop.security.credential.provider.path";
const PASSWORD_FILE = "hadoop.security.credstore.java-keystore-provider.password-file";
/** `jceks://hdfs@nn:8020/keys.jceks` stands for `hdfs://nn:8020/keys.jceks`. */
const STORE_URI = /^(?:local)?jceks:\/\/([^/@]+)(?:@([^/]*))?(\/.*)$/i;
const MAX_STORE_BYTES = 16 * 2 ** 20;

/** Reads the stores that the settings name. The first that has a key gives its value. */
export async function readCredentialStores(options: S3Options, observer: Observer): Promise<StoredSecrets> {
  const stores: StoredSecrets[] = [];
  const keys = [options.key("security.credential.provider.path"), SITE_STORES];
  for (const key of keys) {
    for (const uri of options.conf.getTrimmedStrings(key)) {
      // A mount table may lead back to S3, which must not ask for this store again.
      const conf = keys.reduce((copy, name) => copy.unset(name), new Configuration(options.conf));
      // This one holds the secrets of a job's token file, and outside a job none.
      if (/^user:/i.test(uri) && !conf.env.HADOOP_TOKEN_FILE_LOCATION) continue;
      const [, scheme, authority = "", pathname] = STORE_URI.exec(uri) ?? [];
      if (!scheme) {
        throw options.refusal(key, "Only jceks:// and localjceks:// stores can be read. Name one of those");
      }
      // S3A passes over a store that it would itself be needed to read.
      if (familyOfScheme(scheme) === "s3") continue;
      const path = qualify(`${scheme}://${authority}${pathname}`, conf);
      const bytes = await withFileSystem(path, { ...observer, conf }, (store) =>
        collectBytes(store.read(path, { end: MAX_STORE_BYTES, signal: observer.signal })),
      ).catch((error: unknown) => {
        // To Hadoop, a store that does not exist is an empty one.
        if (codeOf(error) !== "NOT_FOUND") throw error;
      });
      if (bytes?.length) stores.push(openKeyStore(bytes, await passwordOf(conf), uri));
    }
  }
  return (key) => stores.reduce<string | undefined>((found, store) => found ?? store(key), undefined);
}

async function passwordOf(conf: Configuration): Promise<string> {
  const { HADOOP_CREDSTORE_PASSWORD: given, HADOOP_CONF_DIR: confDir = "" } = conf.env;
  const name = conf.getTrimmed(PASSWORD_FILE);
  if (given !== undefined || !name) return given ?? "none";
  // Hadoop looks on its class path, which starts with the directory of settings.
  const file = resolve(confDir, name);
  try {
    return (await readFile(file, "utf8")).trim();
  } catch (error) {
    throw new SplitwrightError(
      "NO_CREDENTIALS",
      `cannot read ${file}, which ${PASSWORD_FILE} names: ${systemCause(error)}.`,
      { cure: "Put it in HADOOP_CONF_DIR, or set HADOOP_CREDSTORE_PASSWORD." },
    );
  }
}
