import { AUTHENTICATION_KEY } from "../security/credentials.js";
import { TOKEN_CURE } from "../security/tokens.js";
import { codeOf, messageOf, SplitwrightError, type ErrorCode } from "../core/support/errors.js";
import { quoteServer } from "../core/support/format.js";
import { TransientError } from "../support/retry.js";

// These messages are clauses: Failover puts "cannot VERB PATH: " before them.

const FINAL_ERRORS: readonly [javaClass: RegExp, code: ErrorCode, cure: string][] = [
  [/^FileNotFound/, "NOT_FOUND", ""],
  [/^(FileAlreadyExists|AlreadyBeingCreated)/, "ALREADY_EXISTS", ""],
  [/^ParentNotDirectory/, "NOT_A_DIRECTORY", ""],
  [/^PathIsNotEmptyDirectory/, "NOT_EMPTY", ""],
  [/^SnapshotAccessControl/, "READ_ONLY", ""],
  [
    /^(AccessControl|Authorization|Security)/,
    "PERMISSION_DENIED",
    "Ask for access, or act as another user: with kinit under Kerberos, and otherwise with HADOOP_USER_NAME.",
  ],
  [/QuotaExceeded/, "QUOTA_EXCEEDED", "Free some space, or ask for a larger quota."],
  [/^InvalidPath/, "BAD_PATH", ""],
];

const WRONG_PASSWORD = "its password is wrong";

/** The one place where Java's exceptions become ours. Some arrive wrapped, so the text counts too. */
export function remoteError(server: string, javaClass: string, message: string): SplitwrightError {
  const name = simpleNameOf(javaClass);
  const said = quoteServer(message.replace(/^(?:[\w.$]+Exception(?:\([\w.$]+\))?: )+/, ""));
  const wraps = /^(Security|Retriable|Remote|IO|Sasl|InvalidToken)/.test(name);
  const is = (exception: string): boolean => name === exception || (wraps && message.includes(exception));

  if (is("StandbyException") || is("ObserverRetryOnActiveException")) {
    return new TransientError(
      "STANDBY",
      `${server} is a standby`,
      "Name the active NameNode, or the name service.",
    );
  }
  if (is("SafeModeException")) {
    const reason = `${server} reports safe mode: ${said}`;
    const cure = "See `hdfs dfsadmin -safemode get`, and try again when it is off.";
    const endsByItself = !/manually|Resources are low/.test(message);
    return endsByItself
      ? new TransientError("SAFE_MODE", reason, cure)
      : new SplitwrightError("SAFE_MODE", `${reason}.`, { cure });
  }
  if (name === "RetriableException")
    return new TransientError("SERVER_BUSY", `${server} is not ready: ${said}`);
  if (is("InvalidToken") || name === "SaslException") {
    const cause = /password doesn\S+ match/.test(message)
      ? WRONG_PASSWORD
      : /expired/.test(message)
        ? "it has expired"
        : "it is cancelled, expired or from another cluster";
    return new SplitwrightError("BAD_TOKEN", `${server} refused the delegation token: ${cause}.`, {
      cure: TOKEN_CURE,
    });
  }
  if (message.startsWith("SIMPLE authentication is not enabled")) return kerberosRequired(server);
  if (/is not allowed to impersonate|Unauthorized connection for super-user/.test(message)) {
    return new SplitwrightError("PERMISSION_DENIED", `${server} says: ${said}.`, {
      cure: "Unset HADOOP_PROXY_USER, or ask for the cluster's hadoop.proxyuser keys to allow it.",
    });
  }
  if (message.includes("(is not a directory)")) {
    return new SplitwrightError("NOT_A_DIRECTORY", `${server} says: ${said}.`);
  }
  const [, code, cure] = FINAL_ERRORS.find(([pattern]) => pattern.test(name)) ?? [];
  if (code !== undefined) return new SplitwrightError(code, `${server} says: ${said}.`, { cure });
  return new SplitwrightError("REMOTE_ERROR", `${server} says: ${said} (${quoteServer(name)}).`);
}

/** Only the server that issued a token says this of it. Any other does not know the token at all. */
export function isWrongPassword(error: unknown): boolean {
  return codeOf(error) === "BAD_TOKEN" && messageOf(error).includes(WRONG_PASSWORD);
}

/** "StandbyException" out of "org.apache.hadoop.ipc.StandbyException". */
export function simpleNameOf(javaClass: string): string {
  return javaClass.slice(Math.max(javaClass.lastIndexOf("."), javaClass.lastIndexOf("$")) + 1);
}

export function kerberosRequired(server: string): SplitwrightError {
  return new SplitwrightError(
    "KERBEROS_REQUIRED",
    `${server} demands Kerberos, and ${AUTHENTICATION_KEY} does not ask for it.`,
    {
      cure: `Name the cluster's site files in HADOOP_CONF_DIR, or set ${AUTHENTICATION_KEY}=kerberos. Then run kinit.`,
    },
  );
}

/** `expected` is the kind of server that should be there. */
export function badReply(server: string, what: string, expected: string = "NameNode"): TransientError {
  return new TransientError(
    "BAD_REPLY",
    `${server} sent ${what}`,
    `Check that the address is a ${expected}'s.`,
  );
}

/** Turns "nothing is there" into undefined. */
export function unlessAbsent<T>(result: Promise<T>): Promise<T | undefined> {
  return result.catch((error: unknown) => {
    if (codeOf(error) === "NOT_FOUND" || codeOf(error) === "NOT_A_DIRECTORY") return undefined;
    throw error;
  });
}
