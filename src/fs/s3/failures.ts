import { codeOf, messageOf, SplitwrightError, type ErrorCode } from "../../core/support/errors.js";
import { formatBytes, quoteServer } from "../../core/support/format.js";
import { networkError, TransientError } from "../../support/retry.js";

const CHECK_KEYS = "Check fs.s3a.access.key and fs.s3a.secret.key, or the AWS_* variables.";
const CHECK_REGION = "Set fs.s3a.endpoint.region to the bucket's region.";

/** By S3's name for the error: our code, the cause and the cure. */
const REFUSALS: ReadonlyMap<string, readonly [ErrorCode, string, string]> = new Map([
  ["NoSuchBucket", ["NO_SUCH_BUCKET", "has no such bucket", "Check its name and fs.s3a.endpoint."]],
  ["NoSuchKey", ["NOT_FOUND", "has no such object", "Check the path."]],
  ["NotFound", ["NOT_FOUND", "has no such object", "Check the path."]],
  ["InvalidAccessKeyId", ["PERMISSION_DENIED", "does not know the access key", CHECK_KEYS]],
  ["SignatureDoesNotMatch", ["PERMISSION_DENIED", "says that the secret key is wrong", CHECK_KEYS]],
  ["ExpiredToken", ["PERMISSION_DENIED", "says that the session token has expired", "Get a new one."]],
  ["PermanentRedirect", ["WRONG_REGION", "keeps the bucket in another region", CHECK_REGION]],
  ["AuthorizationHeaderMalformed", ["WRONG_REGION", "expects another region", CHECK_REGION]],
  ["InvalidObjectState", ["OBJECT_ARCHIVED", "has archived the object", "Restore it first."]],
  [
    "NotImplemented",
    [
      "S3_ERROR",
      "lacks a feature that the request needs",
      "Check the fs.s3a.encryption.* keys. For a server without conditional writes, set fs.s3a.create.conditional.enabled=false.",
    ],
  ],
]);

/** Worth another try. The SDK corrects its clock from the reply to a skewed request. */
const PASSING = ["RequestTimeout", "RequestTimeTooSkewed", "ConditionalRequestConflict", "OperationAborted"];

export function statusOf(error: unknown): number | undefined {
  return (error as { $metadata?: { httpStatusCode?: number } } | undefined)?.$metadata?.httpStatusCode;
}

/** S3A too takes every 503 for a request to slow down. */
export function isThrottled(error: unknown): boolean {
  return statusOf(error) === 503 || statusOf(error) === 429;
}

/** The bucket's region, if the server refused a request that may have been meant for another. */
export function regionNamedBy(error: unknown): string | undefined {
  if (![301, 307, 400].includes(statusOf(error) ?? 0)) return undefined;
  const { $response, Region } = error as {
    $response?: { headers?: Record<string, string> };
    Region?: string;
  };
  // It becomes part of a host name.
  return /^[a-z\d-]{1,63}$/i.exec($response?.headers?.["x-amz-bucket-region"] ?? Region ?? "")?.[0];
}

export function badS3Reply(server: string, what: string): TransientError {
  return new TransientError(
    "BAD_REPLY",
    `${server} sent ${what}`,
    "Check that fs.s3a.endpoint is an S3 service.",
  );
}

export function tooSlow(server: string, bytes: number, allowedMs: number): TransientError {
  return new TransientError(
    "TIMEOUT",
    `${server} did not store ${formatBytes(bytes)} within ${Math.round(allowedMs / 1000)} s`,
    "Check the network, or raise fs.s3a.connection.part.upload.timeout.",
  );
}

export function changedWhileRead(action: string, server: string, cause?: unknown): SplitwrightError {
  return new SplitwrightError(
    "INPUT_CHANGED",
    `cannot ${action}: ${server} says that the object changed while it was read.`,
    {
      cure: "Run again when it is at rest.",
      cause,
    },
  );
}

/** Puts an error of the SDK into our words. `action` completes "cannot ...". */
export function s3Failure(error: unknown, action: string, server: string): SplitwrightError {
  const { name } = error as Error;
  const status = statusOf(error);
  const refused = (code: ErrorCode, cause: string, cure: string): SplitwrightError =>
    new SplitwrightError(code, `cannot ${action}: ${cause}.`, { cure, cause: error });

  if (error instanceof SplitwrightError) return error;
  if (name === "CredentialsProviderError") {
    const cause = `the AWS credentials cannot be renewed (${quoteServer(messageOf(error))})`;
    return refused("NO_CREDENTIALS", cause, "Log in again.");
  }
  if (
    codeOf(error) === "ENOTFOUND" &&
    (error as { hostname?: string }).hostname?.endsWith(`.${server.split(":")[0]}`)
  ) {
    const cure = "Check fs.s3a.endpoint; most servers but AWS need fs.s3a.path.style.access=true.";
    return refused("UNKNOWN_HOST", `the bucket has no host name under ${server}`, cure);
  }
  if (codeOf(error) !== undefined) return networkError(error, server);
  if (status === undefined)
    return refused("S3_ERROR", quoteServer(messageOf(error)), "Check the fs.s3a.* keys.");

  if (status === 412) return changedWhileRead(action, server, error);
  // The reply to HEAD has no body to name the error.
  const known = REFUSALS.get(status === 301 ? "PermanentRedirect" : name);
  if (known) return refused(known[0], `${server} ${known[1]}`, known[2]);
  const answer = `${server} answered ${status} (${quoteServer(name)})`;
  if (status >= 500 || PASSING.includes(name)) {
    return new TransientError("SERVER_ERROR", answer, "Try again later, or raise fs.s3a.retry.limit.");
  }
  if (status === 401 || status === 403) {
    const cure = `${CHECK_KEYS} They need s3:ListBucket and s3:GetObject, and for changes s3:PutObject and s3:DeleteObject.`;
    return refused("PERMISSION_DENIED", `${server} denied access`, cure);
  }
  if (status < 300 || !("$fault" in (error as object)))
    return badS3Reply(server, `a reply that is not S3's (${status})`);
  return refused("S3_ERROR", `${answer}: ${quoteServer(messageOf(error))}`, "Check the fs.s3a.* keys.");
}
