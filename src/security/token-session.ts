import { createHash, randomBytes } from "node:crypto";
import { SplitwrightError } from "../core/support/errors.js";
import type { SaslSession } from "./sasl.js";
import type { Token } from "./tokens.js";

/**
 * SASL DIGEST-MD5 (RFC 2831), with a delegation token for its name and password. It only authenticates:
 * the ciphers of its `privacy` are obsolete, and Node lacks most of them.
 */
export class TokenSession implements SaslSession {
  private serverProof?: string;

  /** `uri` is the protocol and the server id of the server's offer, with a slash between them. */
  constructor(
    private readonly server: string,
    private readonly uri: string,
    private readonly token: Token,
  ) {}

  /** False if the server insists on signed or encrypted calls. */
  static canAnswer(challenge: Buffer): boolean {
    return (directive(challenge, "qop") ?? "auth").split(",").includes("auth");
  }

  async step(challenge: Buffer): Promise<Buffer> {
    const { uri, token } = this;
    const [realm = "", nonce = ""] = [directive(challenge, "realm"), directive(challenge, "nonce")];
    const user = token.identifier.toString("base64");
    const cnonce = randomBytes(24).toString("base64");
    const secret = md5(md5(`${user}:${realm}:${token.password.toString("base64")}`), `:${nonce}:${cnonce}`);
    const proof = (method: string): string =>
      md5(
        `${secret.toString("hex")}:${nonce}:00000001:${cnonce}:auth:`,
        md5(`${method}:${uri}`).toString("hex"),
      ).toString("hex");
    this.serverProof = `rspauth=${proof("")}`;
    return Buffer.from(
      `charset=utf-8,username="${user}",realm="${realm}",nonce="${nonce}",nc=00000001,cnonce="${cnonce}",` +
        `digest-uri="${uri}",response=${proof("AUTHENTICATE")},qop=auth`,
    );
  }

  finish(proof: Buffer): undefined {
    if (proof.toString() === this.serverProof) return undefined;
    throw new SplitwrightError("BAD_TOKEN", `${this.server} did not prove that it issued the token.`, {
      cure: "Check the address.",
    });
  }

  dispose(): void {}
}

function directive(challenge: Buffer, name: string): string | undefined {
  return new RegExp(`(?:^|,)${name}="([^"]*)"`).exec(challenge.toString())?.[1];
}

function md5(...parts: (string | Buffer)[]): Buffer {
  return parts.reduce((hash, part) => hash.update(part), createHash("md5")).digest();
}
