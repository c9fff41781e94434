import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { SplitwrightError } from "../support/errors.js";
import { printable } from "../support/format.js";
import { withoutFileScheme } from "../support/local-files.js";
import type { Observer } from "../support/observer.js";
import { DEFAULTS, DEFAULTS_SOURCE, PLAIN_SIZE_KEYS } from "./defaults.js";
import { currentName } from "./deprecated-keys.js";
import type { Property } from "./property.js";
import { MASK, maskText, secretTest } from "./secrets.js";
import { overruledUnlessIn, SITE_FILES } from "./site-order.js";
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
import { decodeWritable, encodeWritable } from "./writable.js";
import { readResource, type Resource } from "./xml-reader.js";
import { writeXml } from "./xml-writer.js";

/** Loading is quiet unless `onTrace` is given, which hears of each file and each old key name in it. */
export interface ConfigurationOptions extends Pick<Observer, "onWarning" | "onTrace"> {
  /** False leaves out both the built-in defaults and the site files. */
  readonly loadDefaults?: boolean;
  /** Where the site files are, in place of HADOOP_CONF_DIR. The empty string means nowhere. */
  readonly confDir?: string;
  /** In place of `process.env`. */
  readonly env?: Environment;
}

interface Setting {
  readonly value: string;
  readonly sources: readonly string[];
}

const SIZE_CURE = "Write whole bytes, or a whole number followed by k, m, g, t, p or e, such as 128m";

/** Hadoop's Configuration: defaults, then site files, then added resources, and `set` above them all. */
export class Configuration implements Iterable<[string, string]> {
  private readonly options: ConfigurationOptions;
  private resources: Resource[] = [];
  private loaded = new Map<string, Setting>();
  private finalKeys = new Set<string>();
  private overlay = new Map<string, Setting>();
  /** Old names given to `set`, which Hadoop lists beside the new ones. */
  private oldNames = new Set<string>();
  /** These two are shared with copies, so that a job's copy neither repeats a warning nor forgets a size. */
  private warned = new Set<string>();
  private sizeKeys = new Set(PLAIN_SIZE_KEYS);
  /** Made from every key, so kept until one changes. */
  private isSecret?: (key: string) => boolean;

  /** Given another Configuration, makes an independent copy of it. */
  constructor(from: Configuration | ConfigurationOptions = {}) {
    if (from instanceof Configuration) {
      this.options = from.options;
      this.resources = [...from.resources];
      this.loaded = new Map(from.loaded);
      this.finalKeys = new Set(from.finalKeys);
      this.overlay = new Map(from.overlay);
      this.oldNames = new Set(from.oldNames);
      this.warned = from.warned;
      this.sizeKeys = from.sizeKeys;
    } else {
      this.options = from;
      this.reloadConfiguration();
    }
  }

  /** A staged job.xml over the built-in defaults. Site files are not read again: it holds their keys. */
  static fromXml(
    xml: string | Uint8Array,
    name = "job.xml",
    options: ConfigurationOptions = {},
  ): Configuration {
    return new Configuration({ confDir: "", ...options }).add({ name, xml });
  }

  /** Reads what `toWritable`, or Hadoop's `Configuration.write`, wrote. */
  static fromWritable(bytes: Uint8Array, options: ConfigurationOptions = {}): Configuration {
    const conf = new Configuration({ ...options, loadDefaults: false });
    for (const { key, value, sources } of decodeWritable(bytes)) {
      const name = currentName(key);
      if (name !== key) conf.oldNames.add(key);
      if (name === key || !conf.overlay.has(name)) conf.overlay.set(name, { value, sources });
    }
    return conf;
  }

  /** The environment that `${env.X}` reads. */
  get env(): Environment {
    return this.options.env ?? process.env;
  }

  /** Reads an XML file now. Its keys replace those of earlier resources, unless these are final. */
  addResource(file: string): this {
    return this.add({ name: resolve(withoutFileScheme(file)) });
  }

  /** Reads the site files and added resources again. What was `set` stays; a failure changes nothing. */
  reloadConfiguration(): void {
    const useDefaults = this.options.loadDefaults ?? true;
    const properties = [
      ...(useDefaults ? this.siteFiles() : []).flatMap((site) => this.readSite(site)),
      ...this.resources.flatMap((resource) => this.read(resource)),
    ];
    const sources = [DEFAULTS_SOURCE];
    const defaults = useDefaults ? Object.entries(DEFAULTS) : [];
    this.loaded = new Map(defaults.map(([key, value]) => [key, { value, sources }]));
    this.finalKeys = new Set();
    this.define(properties);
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
    this.isSecret = undefined;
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
    this.isSecret = undefined;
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

  /** Whether a file has locked the key against later files. */
  isFinal(key: string): boolean {
    return this.finalKeys.has(storedName(key));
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

  /** The text of job.xml. Built-in defaults stay out: they would override the cluster's own site files. */
  toXml(): string {
    const chosen = this.properties().filter(({ key }) => this.isSetByUser(key));
    return writeXml(chosen);
  }

  /** The bytes of Hadoop's `Configuration.write`. */
  toWritable(): Uint8Array {
    return encodeWritable(this.properties());
  }

  private properties(): Property[] {
    return Array.from(this, ([key, raw]) => {
      const isSize = this.sizeKeys.has(storedName(key));
      const bytes = isSize ? this.suffixedSize(storedName(key), this.getTrimmed(key, "")) : undefined;
      return {
        key,
        value: String(bytes ?? raw),
        final: this.isFinal(key),
        sources: this.getPropertySources(key),
      };
    });
  }

  private suffixedSize(key: string, text: string): bigint | undefined {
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
    return substitute(raw, { env: this.env, key: (name) => this.getRaw(name), onReplace });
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

  private siteFiles(): Resource[] {
    const directory = this.options.confDir ?? this.env.HADOOP_CONF_DIR;
    if (!directory) return [];
    const present = SITE_FILES.map((file) => resolve(directory, file)).filter((file) => existsSync(file));
    if (present.length === 0) {
      this.warn(
        "NO_SITE_FILES",
        `the configuration directory ${directory} has no site file, such as core-site.xml. Correct or unset HADOOP_CONF_DIR.`,
      );
    }
    return present.map((name) => ({ name }));
  }

  private add(resource: Resource): this {
    this.define(this.read(resource));
    this.resources.push(resource);
    return this;
  }

  private read(resource: Resource): Property[] {
    this.options.onTrace?.(`reading configuration from ${resource.name}`);
    return readResource(resource, (message) => this.warn("IGNORED_PROPERTY", message));
  }

  private readSite(site: Resource): Property[] {
    return this.read(site).filter(({ key, value, final }) => {
      const home = final ? undefined : overruledUnlessIn(currentName(key), site.name);
      if (home !== undefined && value !== undefined && value !== DEFAULTS[currentName(key)]) {
        const message = `${site.name}: ${key} has no effect in this file, as Hadoop reads its default afterwards. Move it to ${home}.`;
        this.warn("IGNORED_PROPERTY", message);
      }
      return home === undefined;
    });
  }

  private define(properties: readonly Property[]): void {
    this.isSecret = undefined;
    for (const { key, value, final, sources } of properties) {
      const name = currentName(key);
      const place = sources.at(-1);
      if (name !== key) this.options.onTrace?.(`${place}: ${key} is deprecated, and read as ${name}`);
      if (value !== undefined && !this.finalKeys.has(name)) this.loaded.set(name, { value, sources });
      else if (value !== undefined && value !== this.loaded.get(name)?.value) {
        this.warn(
          "FINAL_KEY",
          `${place}: ${key} is ignored, as it is already final. Only -D or set() overrides it.`,
        );
      }
      if (final) this.finalKeys.add(name);
    }
  }

  private warn(code: string, message: string): void {
    if (this.warned.has(message)) return;
    this.warned.add(message);
    this.options.onWarning?.({ code, message: printable(message) });
  }
}

function storedName(key: string): string {
  return currentName(javaTrim(key));
}
