import { createHash, randomBytes } from "node:crypto";
import type { Token } from "./tokens.js";

export interface DigestAnswer {
  readonly response: string;
  /** What a server that knows the token's password must send back. */
  readonly serverProof: string;
}

/**
 * Answers a SASL DIGEST-MD5 challenge (RFC 2831) with a delegation token, as Hadoop does.
 * Undefined if the server insists on signed or encrypted calls.
 */
export function answerChallenge(challenge: string, uri: string, token: Token): DigestAnswer | undefined {
  const directive = (name: string): string | undefined =>
    new RegExp(`(?:^|,)${name}="([^"]*)"`).exec(challenge)?.[1];
  if (!(directive("qop") ?? "auth").split(",").includes("auth")) return undefined;
  const [realm = "", nonce = ""] = [directive("realm"), directive("nonce")];
  const user = token.identifier.toString("base64");
  const cnonce = randomBytes(24).toString("base64");
  const secret = md5(md5(`${user}:${realm}:${token.password.toString("base64")}`), `:${nonce}:${cnonce}`);
  const proof = (method: string): string =>
    md5(
      `${secret.toString("hex")}:${nonce}:00000001:${cnonce}:auth:`,
      md5(`${method}:${uri}`).toString("hex"),
    ).toString("hex");
  return {
    response:
      `charset=utf-8,username="${user}",realm="${realm}",nonce="${nonce}",nc=00000001,cnonce="${cnonce}",` +
      `digest-uri="${uri}",response=${proof("AUTHENTICATE")},qop=auth`,
    serverProof: `rspauth=${proof("")}`,
  };
}

function md5(...parts: (string | Buffer)[]): Buffer {
  return parts.reduce((hash, part) => hash.update(part), createHash("md5")).digest();
}
