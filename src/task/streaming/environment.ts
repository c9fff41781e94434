import type { Configuration } from "../../config/configuration.js";
import { DEPRECATED_KEYS } from "../../config/deprecated-keys.js";
import { environmentName, Key } from "../../config/keys.js";

/** Linux starts no program with a longer variable, and a job's list of inputs can be longer. */
const MAX_VARIABLE_BYTES = 127 * 1024;

/** What a streaming command sees: our environment, every setting by its new and old names, then `-cmdenv`. */
export function commandEnvironment(conf: Configuration): NodeJS.ProcessEnv {
  const env = { ...process.env };
  const limit = conf.getInt(Key.streamJobConfTruncateLimit, -1);
  for (const key of [...Array.from(conf, ([name]) => name), ...DEPRECATED_KEYS.keys()]) {
    if (key === Key.hdfsDelegationToken) continue;
    const value = conf.get(key)?.slice(0, limit < 0 ? undefined : limit);
    if (value !== undefined && Buffer.byteLength(value) <= MAX_VARIABLE_BYTES)
      env[environmentName(key)] = value;
  }
  for (const entry of conf.get(Key.streamEnvironment, "").split(" ")) {
    const equals = entry.indexOf("=");
    if (equals > 0) env[entry.slice(0, equals)] = entry.slice(equals + 1);
  }
  return env;
}
