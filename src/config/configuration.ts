import { existsSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { resolve } from "node:path";
import { accountName } from "../support/account.js";
import { withoutFileScheme } from "../support/local-files.js";
import type { Observer } from "../core/support/observer.js";
import { DEFAULTS } from "../core/config/defaults.js";
import { currentName } from "../core/config/deprecated-keys.js";
import type { Property } from "./property.js";
import { builtInDefaults, Settings, storedName } from "../core/config/settings.js";
import { overruledUnlessIn, SITE_FILES } from "../core/config/site-order.js";
import type { Environment } from "../core/config/substitution.js";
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

/** Hadoop's Configuration: defaults, then site files, then added resources, and `set` above them all. */
export class Configuration extends Settings {
  private readonly options: ConfigurationOptions;
  private resources: Resource[] = [];
  private finalKeys = new Set<string>();

  /** Given another Configuration, makes an independent copy of it. */
  constructor(from: Configuration | ConfigurationOptions = {}) {
    super(from);
    if (from instanceof Configuration) {
      this.options = from.options;
      this.resources = [...from.resources];
      this.finalKeys = new Set(from.finalKeys);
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
  override get env(): Environment {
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
    this.loaded = useDefaults ? builtInDefaults() : new Map();
    this.finalKeys = new Set();
    this.define(properties);
  }

  /** Whether a file has locked the key against later files. */
  override isFinal(key: string): boolean {
    return this.finalKeys.has(storedName(key));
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

  /** @internal */
  protected override systemProperty(name: string): string | undefined {
    switch (name) {
      case "user.name":
        return accountName();
      case "user.home":
        return homedir();
      case "user.dir":
        return process.cwd();
      case "java.io.tmpdir":
        return tmpdir();
      default:
        return undefined;
    }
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
    this.forgetKeys();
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
}
