// The options of Spark's reader are given as keys. Unlike other keys, they match in any letter case.
import { SplitwrightError } from "../support/errors.js";
import type { Settings } from "./settings.js";

/** The key that gives an option, as the user spelled it, for `conf.describe`; `name` if it is not given. */
export function optionKey(conf: Settings, name: string): string {
  const [key = name, ...others] = conf.spellingsOf(name);
  const rival = others.find((other) => conf.get(other) !== conf.get(key));
  if (rival === undefined) return key;
  throw new SplitwrightError(
    "BAD_CONF_VALUE",
    `${conf.describe(key)} and ${conf.describe(rival)} are one option of Spark's reader.`,
    { cure: "Give it once." },
  );
}

export function readerOption(conf: Settings, name: string): string | undefined {
  return conf.getTrimmed(optionKey(conf, name));
}

/** Spark refuses anything but true and false, where Hadoop would take its default. */
export function booleanOption(conf: Settings, name: string): boolean | undefined {
  const text = readerOption(conf, name)?.toLowerCase();
  if (text === undefined) return undefined;
  if (text === "true" || text === "false") return text === "true";
  throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(optionKey(conf, name))}.`, {
    cure: "Write true or false.",
  });
}
