import type { WarningCode } from "../support/codes.js";
import { SplitwrightError } from "../support/errors.js";
import { printable } from "../support/format.js";
import type { Observer } from "../support/observer.js";
import { DEFAULTS, DEFAULTS_SOURCE, PLAIN_SIZE_KEYS } from "./defaults.js";
import { currentName } from "./deprecated-keys.js";
import { MASK, maskText, secretTest } from "./secrets.js";
import { type Environment, MAX_REPLACEMENTS, substitute } from "./substitution.js";
import {
  clampToSafe,
  javaTrim,
  parseBytes,
  parseDuration,
  parseInteger,
  parseReal,
  type TimeUnit,
} from "./values.js";

/** Values by key, as a program writes them. A key whose value is undefined is not set. */
export type SettingValues = Readonly<Record<string, string | number | boolean | undefined>>;

interface Setting {
  readonly value: string;
  readonly sources: readonly string[];
}

const SIZE_CURE = "Write whole bytes, or a whole number followed by k, m, g, t, p or e, such as 128m";

/** Keys and values, read by Hadoop's rules. A Configuration adds the files and the environment. */
export class Settings implements Iterable<[string, string]> {
  /** @internal The defaults, and what files have set. */
  protected loaded: Map<string, Setting>;
  /** @internal */
  readonly onWarning: Observer["onWarning"];
  /** @internal */
  protected overlay = new Map<string, Setting>();
  /** @internal Old names given to `set`, which Hadoop lists beside the new ones. */
  protected oldNames = new Set<string>();
  /** @internal These two are shared with copies, so that a job's copy neither repeats a warning nor forgets a size. */
  protected sizeKeys = new Set(PLAIN_SIZE_KEYS);
  private warned = new Set<string>();
  /** These two are made from every key, so they are kept until one changes. */
  private isSecret?: (key: string) => boolean;
  private spellings?: Map<string, string[]>;

  /** Given other Settings, makes an independent copy of them. Otherwise it holds the built-in defaults. */
  constructor(from: Settings | Pick<Observer, "onWarning"> = {}) {
    const isCopy = from instanceof Settings;
    this.onWarning = from.onWarning;
    this.loaded = isCopy ? new Map(from.loaded) : builtInDefaults();
    if (!isCopy) return;
    this.overlay = new Map(from.overlay);
    this.oldNames = new Set(from.oldNames);
    this.warned = from.warned;
    this.sizeKeys = from.sizeKeys;
  }

  /** The environment that `${env.X}` reads. */
  get env(): Environment {
    return {};
  }

  /** @internal A copy of its own class. */
  copy(): this {
    return new (this.constructor as new (from: this) => this)(this);
  }

  /** @internal */
  setAll(values: SettingValues): this {
    // A Map or a nested object would set nothing, and so give the default plan without a word.
    const cure =
      'Write { "mapreduce.job.maps": 10 }, with a string, a number or a boolean for each whole key.';
    if (Object.prototype.toString.call(values) !== "[object Object]" || Symbol.iterator in values)
      throw new SplitwrightError("BAD_CONF_VALUE", "`settings` is not a plain object.", { cure });
    for (const [key, value] of Object.entries(values)) {
      if (typeof value === "object" || typeof value === "function")
        throw new SplitwrightError("BAD_CONF_VALUE", `cannot set "${printable(key)}".`, { cure });
      if (value !== undefined) this.set(key, value, "settings");
    }
    return this;
  }

  /** Beats every resource, even a later or final one. `source` is what `getPropertySources` will say. */
  set(key: string, value: string | number | boolean, source: string = "programmatically"): this {
    const given = javaTrim(key);
    if (given === "" || value === undefined || value === null) {
      throw new SplitwrightError("BAD_CONF_VALUE", `cannot set "${printable(key)}".`, {
        cure: "Give a key and a value.",
      });
    }
    const name = currentName(given);
    const sources = [source];
    if (name !== given) {
      this.oldNames.add(given);
      sources.push(`because ${given} is deprecated`);
      this.warn("DEPRECATED_KEY", `${given} is deprecated. Use ${name} instead.`);
    }
    this.overlay.set(name, { value: String(value), sources });
    this.forgetKeys();
    return this;
  }

  /** A built-in default counts as set, as in Hadoop. */
  setIfUnset(key: string, value: string | number | boolean, source?: string): this {
    return this.get(key) === undefined ? this.set(key, value, source) : this;
  }

  /** A value from a resource comes back on `reloadConfiguration`. */
  unset(key: string): this {
    this.overlay.delete(storedName(key));
    this.loaded.delete(storedName(key));
    this.forgetKeys();
    return this;
  }

  /** The value with `${...}` left as written. */
  getRaw(key: string): string | undefined {
    return this.find(key)?.value;
  }

  /** The value with its variables expanded, or undefined if the key is not set. */
  get(key: string): string | undefined;
  /** The same, with a value for a key that is not set. */
  get(key: string, defaultValue: string): string;
  /** The same, with a default that may itself be missing. */
  get(key: string, defaultValue?: string): string | undefined;
  get(key: string, defaultValue?: string): string | undefined {
    const raw = this.getRaw(key) ?? defaultValue;
    return raw === undefined ? undefined : this.expand(key, raw);
  }

  /** As `get`, without the white space around the value. */
  getTrimmed(key: string): string | undefined;
  /** The same, with a value for a key that is not set. */
  getTrimmed(key: string, defaultValue: string): string;
  /** The same, with a default that may itself be missing. */
  getTrimmed(key: string, defaultValue?: string): string | undefined;
  getTrimmed(key: string, defaultValue?: string): string | undefined {
    const value = this.get(key);
    return value === undefined ? defaultValue : javaTrim(value);
  }

  /** The value as it may be shown: expanded if it can be, with secrets masked however they got in. */
  getMasked(key: string): string | undefined {
    const raw = this.getRaw(key);
    if (raw === undefined) return undefined;
    this.isSecret ??= secretTest({
      composedKeys: [...this.loaded, ...this.overlay].flatMap(([name, { value }]) =>
        value.includes("${") ? name : [],
      ),
      patterns:
        this.getRaw("hadoop.security.sensitive-config-keys")
          ?.split(/[,\s]+/)
          .filter(Boolean) ?? [],
      partsOf: (name) => {
        const parts: string[] = [];
        this.substitute(this.getRaw(name) ?? "", (part) => parts.push(part));
        return parts;
      },
    });
    return raw !== "" && this.isSecret(storedName(key)) ? MASK : maskText(this.substitute(raw) ?? raw);
  }

  /** A 32-bit whole number, decimal or hexadecimal. Any other value is an error. */
  getInt(key: string, defaultValue: number): number {
    const cure = "Write a whole number from -2147483648 to 2147483647";
    return this.getWhole(key, (text) => parseInteger(text, 32), cure) ?? defaultValue;
  }

  /** Accepts all of Java's range; what lies past 2^53 comes back as `Number.MAX_SAFE_INTEGER`. */
  getLong(key: string, defaultValue: number): number {
    const cure = "Write a whole number below 2^63, in digits alone";
    return this.getWhole(key, (text) => parseInteger(text, 64), cure) ?? defaultValue;
  }

  /** Bytes, with an optional binary suffix such as 128m. */
  getLongBytes(key: string, defaultValue: number): number {
    return this.getWhole(key, parseBytes, SIZE_CURE) ?? defaultValue;
  }

  /** For a size that Hadoop reads with `getLong`: a suffix draws a warning, and `toXml` writes plain bytes. */
  getSize(key: string, defaultValue: number): number {
    this.sizeKeys.add(storedName(key));
    const parse = (text: string): bigint | undefined =>
      parseInteger(text, 64) ?? this.suffixedSize(key, text);
    return this.getWhole(key, parse, SIZE_CURE) ?? defaultValue;
  }

  /** In `unit`, which is also the unit of `defaultValue` and of a value without a suffix. */
  getTimeDuration(key: string, defaultValue: number, unit: TimeUnit = "ms"): number {
    const cure = "Write a whole number followed by ns, us, ms, s, m, h or d, such as 30s";
    return this.getWhole(key, (text) => parseDuration(text, unit), cure) ?? defaultValue;
  }

  /** A number that may have a fraction. Any other value is an error. */
  getFloat(key: string, defaultValue: number): number {
    return this.getParsed(key, parseReal, "Write a number with a decimal point, such as 0.8") ?? defaultValue;
  }

  /** Anything but true or false gives the default, as in Hadoop, and a warning. */
  getBoolean(key: string, defaultValue: boolean): boolean {
    const text = this.getTrimmed(key)?.toLowerCase();
    if (text === "true" || text === "false") return text === "true";
    if (text) {
      this.warn("BAD_BOOLEAN", `${this.describe(key)} is taken as ${defaultValue}. Write true or false.`);
    }
    return defaultValue;
  }

  /** The non-empty items between commas, spaces kept. */
  getStrings(key: string, defaultValue: readonly string[] = []): string[] {
    return this.get(key)?.split(",").filter(Boolean) ?? [...defaultValue];
  }

  /** The non-empty items between commas or line ends, trimmed. */
  getTrimmedStrings(key: string, defaultValue: readonly string[] = []): string[] {
    return this.get(key)?.split(/[,\n]/).map(javaTrim).filter(Boolean) ?? [...defaultValue];
  }

  /** Where the value came from, oldest first; empty for a key that is not set. */
  getPropertySources(key: string): string[] {
    return [...(this.find(key)?.sources ?? [])];
  }

  /** Whether the value comes from anywhere but the built-in defaults. */
  isSetByUser(key: string): boolean {
    const setting = this.find(key);
    return setting !== undefined && setting.sources.at(-1) !== DEFAULTS_SOURCE;
  }

  /** `key="value" (source)` with secrets masked, for messages that blame a setting. */
  describe(key: string): string {
    const value = this.getMasked(key);
    if (value === undefined) return `${key} (not set)`;
    const shown = value.length > 200 ? `${value.slice(0, 200)}...` : value;
    return printable(`${key}="${shown}" (${this.getPropertySources(key).join(", ") || "source unknown"})`);
  }

  /** Every key in order of name, with its value unexpanded, as in Hadoop. */
  *[Symbol.iterator](): IterableIterator<[string, string]> {
    for (const key of [
      ...new Set([...this.loaded.keys(), ...this.overlay.keys(), ...this.oldNames]),
    ].sort()) {
      const value = this.getRaw(key);
      if (value !== undefined) yield [key, value];
    }
  }

  /** Whether a file has locked the key against later files. */
  isFinal(_key: string): boolean {
    return false;
  }

  /** @internal The keys that are set and differ from this one in letter case at most. */
  spellingsOf(key: string): readonly string[] {
    if (this.spellings === undefined) {
      const spellings = (this.spellings = new Map<string, string[]>());
      for (const [name] of this)
        spellings.set(name.toLowerCase(), [...(spellings.get(name.toLowerCase()) ?? []), name]);
    }
    return this.spellings.get(key.toLowerCase()) ?? [];
  }

  /** @internal */
  protected forgetKeys(): void {
    this.isSecret = this.spellings = undefined;
  }

  /** @internal Stands in for the JVM's system properties, which variables may name. */
  protected systemProperty(_name: string): string | undefined {
    return undefined;
  }

  /** @internal */
  protected suffixedSize(key: string, text: string): bigint | undefined {
    const bytes = parseInteger(text, 64) === undefined ? parseBytes(text) : undefined;
    if (bytes !== undefined) {
      this.warn(
        "SIZE_SUFFIX",
        `${key}=${text} is taken as ${bytes} bytes. Hadoop itself needs the plain number.`,
      );
    }
    return bytes;
  }

  private getWhole(
    key: string,
    parse: (text: string) => bigint | undefined,
    cure: string,
  ): number | undefined {
    const value = this.getParsed(key, parse, cure);
    return value === undefined ? undefined : clampToSafe(value);
  }

  private getParsed<T>(key: string, parse: (text: string) => T | undefined, cure: string): T | undefined {
    const text = this.getTrimmed(key);
    if (text === undefined) return undefined;
    const value = parse(text);
    if (value !== undefined) return value;
    const advice = text.includes("${")
      ? "Define the variable in it; ${env.NAME} reads the environment"
      : cure;
    throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${this.describe(key)}.`, { cure: `${advice}.` });
  }

  private substitute(raw: string, onReplace?: (name: string) => void): string | undefined {
    const key = (name: string): string | undefined => this.getRaw(name);
    return substitute(raw, { env: this.env, systemProperty: this.systemProperty, key, onReplace });
  }

  private expand(key: string, raw: string): string {
    const value = this.substitute(raw);
    if (value !== undefined) return value;
    throw new SplitwrightError(
      "SUBSTITUTION_TOO_DEEP",
      `Variable substitution depth too large: ${MAX_REPLACEMENTS} replacements do not finish ${this.describe(key)}.`,
      { cure: "Break the cycle of keys, or use fewer variables." },
    );
  }

  private find(key: string): Setting | undefined {
    const name = storedName(key);
    return this.overlay.get(name) ?? this.loaded.get(name);
  }

  /** @internal */
  protected warn(code: WarningCode, message: string): void {
    if (this.warned.has(message)) return;
    this.warned.add(message);
    this.onWarning?.({ code, message: printable(message) });
  }
}

/** @internal */
export function builtInDefaults(): Map<string, Setting> {
  const sources = [DEFAULTS_SOURCE];
  return new Map(Object.entries(DEFAULTS).map(([key, value]) => [key, { value, sources }]));
}

/** @internal */
export function storedName(key: string): string {
  return currentName(javaTrim(key));
}
