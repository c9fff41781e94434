import { SplitwrightError } from "../core/support/errors.js";
import { GssContext } from "./gssapi.js";
import {
  PROTECTION_KEY,
  PROTECTIONS,
  type Protection,
  type SaslSession,
  type SecurityLayer,
} from "./sasl.js";

/** The most that three bytes can declare. Hadoop's servers ignore it, and wrap each reply whole. */
const OUR_LARGEST_MESSAGE = 0xffffff;

/** SASL GSSAPI (RFC 4752): sets up a Kerberos context, and then agrees on a protection. */
export class TicketSession implements SaslSession {
  private readonly context: GssContext;
  private agreed?: { readonly protection: Protection; readonly largestMessage: number };

  constructor(
    private readonly server: string,
    principal: string,
    private readonly allowed: readonly Protection[],
  ) {
    this.context = new GssContext(principal, "kerberos");
  }

  async step(challenge: Buffer): Promise<Buffer> {
    if (!this.context.isEstablished) return this.context.step(challenge);
    // One byte of protections on offer, and three for the largest message that the server takes.
    const offer = this.context.unwrap(challenge, false);
    if (offer?.length !== 4) throw this.unproved();
    const offered = PROTECTIONS.filter((_, bit) => offer[0] & (1 << bit));
    const protection = this.allowed.find((wanted) => offered.includes(wanted));
    if (protection === undefined) {
      throw new SplitwrightError(
        "PROTECTION_MISMATCH",
        `${this.server} offers RPC with ${offered.join(" or ")}, and ${PROTECTION_KEY} allows only ${this.allowed.join(" or ")}.`,
        { cure: `Use the cluster's core-site.xml, or set ${PROTECTION_KEY}=${offered.at(-1)}.` },
      );
    }
    this.agreed = { protection, largestMessage: offer.readUIntBE(1, 3) };
    const choice = Buffer.of(1 << PROTECTIONS.indexOf(protection), 0, 0, 0);
    if (protection !== "authentication") choice.writeUIntBE(OUR_LARGEST_MESSAGE, 1, 3);
    return this.context.wrap(choice, false);
  }

  finish(): SecurityLayer | undefined {
    const { context, agreed } = this;
    if (agreed === undefined) throw this.unproved();
    if (agreed.protection === "authentication") return undefined;
    const sealed = agreed.protection === "privacy";
    const limit = context.wrapLimit(agreed.largestMessage, sealed);
    if (limit === 0) throw this.unproved();
    return {
      wrap: (bytes) =>
        Array.from({ length: Math.ceil(bytes.length / limit) }, (_, piece) =>
          context.wrap(bytes.subarray(piece * limit, (piece + 1) * limit), sealed),
        ),
      unwrap: (bytes) => context.unwrap(bytes, sealed),
    };
  }

  dispose(): void {
    this.context.dispose();
  }

  private unproved(): SplitwrightError {
    return new SplitwrightError("KERBEROS_FAILED", `${this.server} did not prove who it is.`, {
      cure: "Check the address.",
    });
  }
}
