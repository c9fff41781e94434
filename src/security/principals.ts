import type { Configuration } from "../config/configuration.js";
import { SplitwrightError } from "../core/support/errors.js";
import { printable } from "../core/support/format.js";

// Kerberos principals, which are spelled name@REALM or service/host@REALM.

const RULES_KEY = "hadoop.security.auth_to_local";
const PRINCIPAL = /^([^/@]+)(?:\/([^/@]+))?(?:@([^/@]+))?$/;
const RULE = /\s*(?:DEFAULT|RULE:\[(\d+):([^\]]*)](?:\(([^)]*)\))?(?:s\/([^/]*)\/([^/]*)\/(g)?)?)\/?(L)?/y;

/** What Hadoop uses when the key is not set and Kerberos is off: the first part, whatever the realm. */
const SIMPLE_RULES = "RULE:[1:$1] RULE:[2:$1]";

/**
 * Applies `hadoop.security.auth_to_local`, as Hadoop's KerberosName does. `defaultRealm` is absent where Kerberos
 * is off. Where the realm is not known, the rule DEFAULT takes any.
 */
export function shortNameOf(
  principal: string,
  conf: Configuration,
  defaultRealm?: () => string | undefined,
): string {
  const [, name, host, realm] = PRINCIPAL.exec(principal) ?? [];
  if (name === undefined || (host === undefined && realm === undefined)) return principal;
  const parts = host === undefined ? [realm ?? "", name] : [realm ?? "", name, host];
  const rules = conf.getTrimmed(RULES_KEY) || (defaultRealm ? "DEFAULT" : SIMPLE_RULES);
  const isStrict = conf.getTrimmed(`${RULES_KEY}.mechanism`, "hadoop").toLowerCase() !== "mit";

  for (let at = 0; at < rules.length; at = RULE.lastIndex) {
    RULE.lastIndex = at;
    const rule = RULE.exec(rules);
    if (rule === null) throw badRule(rules.slice(at));
    const isDefault = rule[1] === undefined;
    const result = isDefault
      ? (defaultRealm?.() ?? realm) === realm
        ? name
        : undefined
      : applyRule(rule, parts);
    if (result === undefined) continue;
    if (isStrict && /[/@]/.test(result)) break;
    return rule[7] ? result.toLowerCase() : result;
  }
  if (!isStrict) return principal;
  throw new SplitwrightError(
    "NO_SHORT_NAME",
    `no rule in ${RULES_KEY} turns ${printable(principal)} into a user name.`,
    { cure: "Use the cluster's own core-site.xml, or log in as a principal of the cluster's realm." },
  );
}

/** `parts` are the realm and then the principal's one or two parts, which a rule calls $0, $1 and $2. */
function applyRule(rule: RegExpExecArray, parts: string[]): string | undefined {
  const [text, count, format, test, from, to, everywhere] = rule;
  if (Number(count) !== parts.length - 1) return undefined;
  const formatted = format.replace(/\$(\d+)/g, (_, index) => {
    if (Number(index) >= parts.length) throw badRule(text);
    return parts[index];
  });
  if (test !== undefined && !javaPattern(`^(?:${test})$`, "", text).test(formatted)) return undefined;
  if (from === undefined) return formatted;
  const replacement = to.replace(/\\(.)|\$0/g, (_, escaped) => escaped?.replace("$", "$$$$") ?? "$&");
  return formatted.replace(javaPattern(from, everywhere ?? "", text), replacement);
}

/** Cloudera's tools write realms between \Q and \E, which JavaScript lacks, as it lacks (?i). */
function javaPattern(source: string, flags: string, rule: string): RegExp {
  const plain = source.replace(/\\Q(.*?)\\E/g, (_, quoted: string) => quoted.replace(/\W/g, "\\$&"));
  try {
    return new RegExp(plain.replace("(?i)", ""), plain.includes("(?i)") ? `${flags}i` : flags);
  } catch {
    throw badRule(rule);
  }
}

function badRule(text: string): SplitwrightError {
  const rule = printable(text.trim().split("\n")[0]);
  return new SplitwrightError("BAD_CONF_VALUE", `cannot read the rule "${rule}" in ${RULES_KEY}.`, {
    cure: "Write DEFAULT, or a rule such as RULE:[1:$1@$0](.*@EXAMPLE.COM)s/@.*//.",
  });
}

/** Fills in `_HOST`, which counts only as the whole middle part of three. */
export function withHost(principal: string, host: string): string {
  return principal.replace(/^([^/@]+)\/_HOST@/, (_, service) => `${service}/${host.toLowerCase()}@`);
}

/** The name that a host's address resolves back to, which is what Hadoop puts in place of `_HOST`. */
async function canonicalHost(host: string): Promise<string> {
  const { lookup, lookupService } = await import("node:dns/promises");
  try {
    const { address } = await lookup(host, { verbatim: false });
    return (await lookupService(address, 0)).hostname.toLowerCase();
  } catch {
    return host.toLowerCase();
  }
}

/** The server that we dialled, and the name by which it wants its ticket. */
export interface ServerClaim {
  readonly server: { readonly host: string; readonly name: string };
  /** Such as "hdfs/nn1.example.com": a server names no realm. */
  readonly claimed: string;
  /** The keys that may hold its principal. The first one's `.pattern` outranks them. */
  readonly keys: readonly string[];
}

/**
 * The whole principal to get a ticket for. Anyone with a keytab can prove some name, so the name must be one that
 * the configuration expects.
 */
export async function checkedServerPrincipal(
  { server, claimed, keys }: ServerClaim,
  conf: Configuration,
  realmOf: (host: string) => string,
): Promise<string> {
  const claimedHost = claimed.slice(claimed.indexOf("/") + 1);
  const inOwnRealm = (): string => `${claimed}@${realmOf(claimedHost)}`;
  const patternKey = `${keys[0]}.pattern`;
  const pattern = conf.getTrimmed(patternKey);
  const configured = keys.flatMap((key) => conf.getTrimmed(key) || []);
  // With nothing configured, the server must at least be the host that was asked for.
  const expected = configured.length > 0 ? configured : [`${claimed.split("/")[0]}/_HOST@`];
  const matchAt = (host: string): string | undefined =>
    expected.map((name) => withHost(name, host)).find((name) => name.split("@")[0] === claimed);
  const match = matchAt(server.host) ?? matchAt(await canonicalHost(server.host));
  const principal = match?.split("@")[1] ? match : inOwnRealm();
  if (pattern ? matchesGlob(pattern, principal) : match !== undefined) return principal;

  const expectation = pattern
    ? conf.describe(patternKey)
    : expected.map((name) => withHost(name, server.host).replace(/@$/, "")).join(" or ");
  throw new SplitwrightError(
    "WRONG_SERVER_PRINCIPAL",
    `${server.name} calls itself ${printable(principal)}, where ${expectation} is expected.`,
    { cure: `Check the address. If the server is right, mend ${keys[0]}, or allow it in ${patternKey}.` },
  );
}

function matchesGlob(glob: string, text: string): boolean {
  const wild: Record<string, string> = { "*": ".*", "?": ".", "{": "(?:", "}": ")", ",": "|", "[!": "[^" };
  const source = glob.replace(/\\.|\[!|[*?{},.$()|+]/g, (token) => wild[token] ?? `\\${token.at(-1)}`);
  try {
    return new RegExp(`^(?:${source})$`).test(text);
  } catch {
    return false;
  }
}
