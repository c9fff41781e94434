import type { Configuration } from "../config/configuration.js";
import { downgradeRefused, type Credentials } from "../security/credentials.js";
import { realmOfHost, ticketPrincipal } from "../security/gssapi.js";
import { ticketRefused } from "../security/kerberos-failures.js";
import { checkedServerPrincipal } from "../security/principals.js";
import { protectionsOf, type SaslSession, type SecurityLayer } from "../security/sasl.js";
import { TicketSession } from "../security/ticket-session.js";
import type { Token } from "../security/tokens.js";
import { codeOf, SplitwrightError } from "../core/support/errors.js";
import { MalformedProto } from "../support/protobuf.js";
import type { Address } from "./address.js";
import type { DecodedOf } from "./proto-schema.js";
import { kerberosRequired } from "./remote-errors.js";
import { SaslState, type SaslAuth, type SaslMessage } from "./rpc-messages.js";

// How a connection proves who we are. The exchange with a Kerberos ticket:
//
//   NEGOTIATE                        ->
//                                    <-  NEGOTIATE: the methods, and the server's name
//   INITIATE: the method, our ticket ->
//                                    <-  CHALLENGE: the server's proof
//   RESPONSE: empty                  ->
//                                    <-  CHALLENGE: the protections on offer
//   RESPONSE: the one chosen         ->
//                                    <-  SUCCESS
//
// With a token, the challenge comes with the methods, and INITIATE is answered by SUCCESS.

type Offer = DecodedOf<typeof SaslAuth>;
type Outgoing = Parameters<typeof SaslMessage.encodeDelimited>[0];

/** The connection, while it carries only SASL messages. */
export interface SaslChannel {
  readonly exchange: (message: Outgoing) => Promise<DecodedOf<typeof SaslMessage>>;
  /** For a message that has no reply. */
  readonly send: (message: Outgoing) => void;
}

export interface Identity {
  readonly conf: Configuration;
  readonly credentials: Credentials;
  /** A delegation token for this service. It wins over a ticket. */
  readonly token?: Token;
  /** The keys that may hold a server's Kerberos principal. */
  readonly principalKeys: readonly string[];
}

export interface Login {
  /** What the connection's context must say of the user. */
  readonly userInfo?: { readonly effectiveUser: string; readonly realUser?: string };
  readonly layer?: SecurityLayer;
  /** To dispose of when the connection ends. */
  readonly session?: SaslSession;
}

export function needsSasl({ credentials, token }: Identity): boolean {
  return credentials.kerberos || token !== undefined;
}

export async function logIn(
  server: Address,
  identity: Identity,
  { exchange, send }: SaslChannel,
): Promise<Login> {
  const { login, proxyUser, user, allowsSimple } = identity.credentials;
  const simple = { userInfo: { effectiveUser: user, realUser: proxyUser && login } };
  if (!needsSasl(identity)) return simple;

  const { state, auths } = await exchange({ state: SaslState.negotiate });
  const chosen = state === SaslState.success ? undefined : await chooseMethod(server, identity, auths);
  if (chosen === undefined) {
    if (!allowsSimple) throw downgradeRefused(server.name);
    if (state !== SaslState.success) {
      send({ state: SaslState.initiate, auths: [{ method: "SIMPLE", mechanism: "" }] });
    }
    return simple;
  }

  const [{ challenge, ...method }, session] = chosen;
  const byTicket = session instanceof TicketSession;
  try {
    let reply = await exchange({
      state: SaslState.initiate,
      token: await session.step(challenge),
      auths: [method],
    });
    while (reply.state === SaslState.challenge) {
      reply = await exchange({ state: SaslState.response, token: await session.step(reply.token) });
    }
    if (reply.state !== SaslState.success) throw new MalformedProto();
    // Any name here but the whole principal counts as impersonation, which a token may not do.
    const userInfo = byTicket && proxyUser ? { effectiveUser: proxyUser } : undefined;
    return { userInfo, layer: session.finish(reply.token), session };
  } catch (error) {
    session.dispose();
    // The server's exception is the same for a token and for a ticket.
    throw byTicket && codeOf(error) === "BAD_TOKEN"
      ? ticketRefused(server.name, "GSS initiate failed")
      : error;
  }
}

/** Undefined if the server has no use for our credentials, and would take our word. */
async function chooseMethod(
  server: Address,
  { conf, credentials, token, principalKeys }: Identity,
  offers: Offer[],
): Promise<[Offer, SaslSession] | undefined> {
  const offerOf = (method: string): Offer | undefined => offers.find((offer) => offer.method === method);
  const [byToken, byTicket] = [offerOf("TOKEN"), credentials.kerberos ? offerOf("KERBEROS") : undefined];
  const protections = protectionsOf(conf);

  if (token !== undefined && byToken !== undefined) {
    const { TokenSession } = await import("../security/token-session.js");
    const { mechanism, challenge, protocol, serverId } = byToken;
    if (
      mechanism === "DIGEST-MD5" &&
      protections.includes("authentication") &&
      TokenSession.canAnswer(challenge)
    ) {
      return [byToken, new TokenSession(server.name, `${protocol}/${serverId}`, token)];
    }
    if (byTicket === undefined || ticketPrincipal() === undefined) {
      throw new SplitwrightError(
        "RPC_PROTECTED",
        `RPC with ${server.name} must be signed or encrypted, which a delegation token cannot do here.`,
        { cure: "Run kinit." },
      );
    }
  }
  if (byTicket !== undefined) {
    const claim = { server, claimed: `${byTicket.protocol}/${byTicket.serverId}`, keys: principalKeys };
    const principal = await checkedServerPrincipal(claim, conf, realmOfHost);
    return [byTicket, new TicketSession(server.name, principal, protections)];
  }
  if (offerOf("SIMPLE") === undefined) throw kerberosRequired(server.name);
  return undefined;
}
