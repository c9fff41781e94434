import { SplitwrightError, type ErrorCode } from "../core/support/errors.js";
import { printable } from "../core/support/format.js";

/** What a GSSAPI call reports: the major status is the standard's, and the minor one Kerberos's own. */
export interface GssStatus {
  readonly major: number;
  readonly minor: number;
  /** The library's words for it. */
  readonly text: string;
}

const Major = { noCredential: 0x70000, credentialExpired: 0xb0000 } as const;

/** From MIT's krb5.h. */
const Minor = {
  clientUnknown: -1765328378,
  serverUnknown: -1765328377,
  wrongKey: -1765328360,
  ticketExpired: -1765328352,
  ticketNotYetValid: -1765328351,
  clockSkew: -1765328347,
  replySkew: -1765328236,
  realmUnknown: -1765328230,
  kdcUnreachable: -1765328228,
  kdcUnresolved: -1765328164,
} as const;

const LOGIN_CODES = [
  "CLOCK_SKEW",
  "KDC_UNREACHABLE",
  "KERBEROS_FAILED",
  "KERBEROS_REQUIRED",
  "KERBEROS_UNAVAILABLE",
  "TICKET_EXPIRED",
  "UNKNOWN_PRINCIPAL",
] as const satisfies ErrorCode[];

/** Whether a code says that the user could not log in, which makes every call to a cluster fail alike. */
export function isLoginFailure(code: string | undefined): code is (typeof LOGIN_CODES)[number] {
  return LOGIN_CODES.some((login) => login === code);
}

const CLOCK_CURE = "Set this machine's clock, for example with NTP, and run kinit again.";

/** Puts a failure to get or use a ticket for `server`, a principal, into words. */
export function kerberosFailure({ major, minor, text }: GssStatus, server: string): SplitwrightError {
  const said = printable(text.trim().replace(/\.$/, ""));
  const failure = (code: ErrorCode, problem: string, cure: string): SplitwrightError =>
    new SplitwrightError(code, `${problem} (${said}).`, { cure });

  switch (minor) {
    case Minor.clockSkew:
    case Minor.replySkew:
    case Minor.ticketNotYetValid:
      return failure("CLOCK_SKEW", "this machine's clock is too far from the KDC's", CLOCK_CURE);
    case Minor.serverUnknown:
      return failure(
        "UNKNOWN_PRINCIPAL",
        `the KDC does not know the server's principal ${printable(server)}`,
        "Name the server by the full host name that is in its principal, and check [domain_realm] in krb5.conf.",
      );
    case Minor.clientUnknown:
    case Minor.wrongKey:
      return failure(
        minor === Minor.wrongKey ? "KERBEROS_FAILED" : "UNKNOWN_PRINCIPAL",
        "the KDC does not accept your principal",
        "See whom `klist` or `klist -k KEYTAB` names, and ask for a current keytab.",
      );
    case Minor.realmUnknown:
    case Minor.kdcUnreachable:
    case Minor.kdcUnresolved:
      return failure(
        "KDC_UNREACHABLE",
        `no KDC answers, so there is no ticket for ${printable(server)}`,
        "Check the network or VPN, and the realm's kdc lines in krb5.conf (KRB5_CONFIG names another file).",
      );
  }
  if (minor === Minor.ticketExpired || major === Major.credentialExpired) {
    return failure("TICKET_EXPIRED", "your Kerberos ticket has expired", "Run kinit again.");
  }
  if (major === Major.noCredential) {
    return failure(
      "KERBEROS_REQUIRED",
      "you have no Kerberos ticket",
      "Run kinit, name a keytab in KRB5_CLIENT_KTNAME, or name a delegation token's file in HADOOP_TOKEN_FILE_LOCATION.",
    );
  }
  return failure(
    "KERBEROS_FAILED",
    `Kerberos failed with ${printable(server)}`,
    "Run again with KRB5_TRACE=/dev/stderr to see each step.",
  );
}

/** A server that refuses a ticket gives its reason over HTTP, and none over RPC. */
export function ticketRefused(server: string, reason: string): SplitwrightError {
  if (/clock skew|not yet valid/i.test(reason)) {
    return new SplitwrightError("CLOCK_SKEW", `this machine's clock is too far from that of ${server}.`, {
      cure: CLOCK_CURE,
    });
  }
  return new SplitwrightError("KERBEROS_FAILED", `${server} refused your Kerberos ticket (${reason}).`, {
    cure: "Check that this machine's clock is within five minutes of the server's, and run kinit again. The server's log has the reason.",
  });
}
