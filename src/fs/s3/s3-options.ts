// Finds the value of an S3A option for one bucket, among the many names and places that it may have.
import type { Configuration } from "../../config/configuration.js";
import { SplitwrightError } from "../../core/support/errors.js";

/** Gives the value that Hadoop's credential stores hold for a key. */
export type StoredSecrets = (key: string) => string | undefined;

/** An option's value, and the key that gave it. */
export interface FoundOption {
  readonly key: string;
  readonly value: string;
}

export class S3Options {
  constructor(
    readonly bucket: string,
    readonly conf: Configuration,
    private readonly stored?: StoredSecrets,
  ) {}

  /** The full name of an option: the bucket's own key where that is set. */
  key(option: string): string {
    const own = `fs.s3a.bucket.${this.bucket}.${option}`;
    return this.conf.getRaw(own) === undefined ? `fs.s3a.${option}` : own;
  }

  /** Undefined if it is unset or empty. */
  text(option: string): string | undefined {
    return this.conf.getTrimmed(this.key(option)) || undefined;
  }

  /**
   * An option that a credential store may hold. `names` are its names, the newest first. Under any of them the bucket's
   * own value beats the site's, even an empty one, which switches the option off.
   */
  secret(...names: string[]): FoundOption | undefined {
    const own = `fs.s3a.bucket.${this.bucket}.`;
    for (const name of names) {
      const long = this.lookUp(`${own}fs.s3a.${name}`);
      const found = long?.value ? long : this.lookUp(own + name);
      if (found) return found.value ? found : undefined;
    }
    const [first, second] = names.map((name) => this.lookUp(`fs.s3a.${name}`)).filter((it) => it?.value);
    if (!first || !second || first.value === second.value) return first;
    // S3A takes whichever was read last.
    throw new SplitwrightError("BAD_CONF_VALUE", `${first.key} and its older name ${second.key} differ.`, {
      cure: "Unset one of them.",
    });
  }

  /** As Hadoop's `getPassword`: the credential stores come first. */
  lookUp(key: string): FoundOption | undefined {
    const { conf } = this;
    const mayBePlain = conf.getBoolean("hadoop.security.credential.clear-text-fallback", true);
    const value = this.stored?.(key)?.trim() ?? (mayBePlain ? conf.getTrimmed(key) : undefined);
    return value === undefined ? undefined : { key, value };
  }

  /** The error for a setting that cannot be honoured. */
  refusal(key: string, cure: string): SplitwrightError {
    const setting =
      this.stored?.(key) === undefined ? this.conf.describe(key) : `${key} (in a credential store)`;
    return new SplitwrightError("BAD_CONF_VALUE", `cannot use ${setting}.`, { cure: `${cure}.` });
  }

  /** An option that names a server, with or without a scheme. */
  url(option: string, usualScheme: string): URL | undefined {
    const text = this.text(option);
    if (text === undefined) return undefined;
    const full = text.includes("://") ? text : `${usualScheme}://${text}`;
    if (/^https?:\/\/[^@]+$/i.test(full) && URL.canParse(full)) return new URL(full);
    throw this.refusal(this.key(option), "Write HOST[:PORT], http://HOST[:PORT] or https://HOST[:PORT]");
  }
}
