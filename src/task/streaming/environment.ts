import type { Configuration } from "../../config/configuration.js";
import { DEPRECATED_KEYS } from "../../core/config/deprecated-keys.js";
import { environmentName, Key } from "../../core/config/keys.js";

/** Linux starts no program with a variable past 128 KiB, its name included. */
const MAX_VALUE_BYTES = 127 * 1024;

/** Every setting that Streaming exports, by its new and old names. */
function* exportedSettings(conf: Configuration): Generator<[key: string, value: string]> {
  const limit = conf.getInt(Key.streamJobConfTruncateLimit, -1);
  for (const key of [...Array.from(conf, ([name]) => name), ...DEPRECATED_KEYS.keys()]) {
    const value = conf.get(key)?.slice(0, limit < 0 ? undefined : limit);
    if (value !== undefined && key !== Key.hdfsDelegationToken) yield [key, value];
  }
}

/** The keys with which no command can start. */
export function overlongSettings(conf: Configuration): string[] {
  return [...exportedSettings(conf)].flatMap(([key, value]) =>
    Buffer.byteLength(value) > MAX_VALUE_BYTES && !DEPRECATED_KEYS.has(key) ? key : [],
  );
}

/** What a streaming command sees: our environment, the settings, then `-cmdenv`. */
export function commandEnvironment(conf: Configuration): NodeJS.ProcessEnv {
  const env = { ...process.env };
  for (const [key, value] of exportedSettings(conf)) env[environmentName(key)] = value;
  for (const entry of conf.get(Key.streamEnvironment, "").split(" ")) {
    const equals = entry.indexOf("=");
    if (equals > 0) env[entry.slice(0, equals)] = entry.slice(equals + 1);
  }
  return env;
}
