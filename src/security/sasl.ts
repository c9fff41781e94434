import type { Configuration } from "../config/configuration.js";
import { SplitwrightError } from "../core/support/errors.js";

export const PROTECTION_KEY = "hadoop.rpc.protection";

/** Weakest first, which is also the order of their bits in SASL. */
export const PROTECTIONS = ["authentication", "integrity", "privacy"] as const;
export type Protection = (typeof PROTECTIONS)[number];

/** The client's side of a SASL exchange, by a delegation token or by a Kerberos ticket. */
export interface SaslSession {
  /** Takes the server's message and gives our answer. */
  step(challenge: Buffer): Promise<Buffer>;
  /** Takes what came with the server's word of success. Throws unless the server has proved who it is. */
  finish(proof: Buffer): SecurityLayer | undefined;
  dispose(): void;
}

/** Signs or encrypts all that follows the exchange. */
export interface SecurityLayer {
  /** In pieces of a size that the server takes. */
  wrap(bytes: Buffer): Buffer[];
  /** Undefined for a message that is not as the server sent it. */
  unwrap(bytes: Buffer): Buffer | undefined;
}

/** The protections that the configuration allows, the most wanted first. */
export function protectionsOf(conf: Configuration, key: string = PROTECTION_KEY): Protection[] {
  const words = conf.getTrimmedStrings(key).map((word) => word.toLowerCase());
  if (words.every((word): word is Protection => PROTECTIONS.includes(word as Protection))) {
    return words.length > 0 ? words : ["authentication"];
  }
  throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(key)}.`, {
    cure: `Write one or more of ${PROTECTIONS.join(", ")}.`,
  });
}
