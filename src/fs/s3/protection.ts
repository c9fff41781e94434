// The settings about identity and encryption, of S3A and of Amazon EMR's own client. Each is honoured or refused.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { PutObjectRequest } from "@aws-sdk/client-s3";
import { Configuration } from "../../config/configuration.js";
import { credentialSources, keySource, type CredentialSource } from "./credential-sources.js";
import type { S3Options } from "./s3-options.js";

export type Encryption = Pick<
  PutObjectRequest,
  "ServerSideEncryption" | "SSEKMSKeyId" | "SSEKMSEncryptionContext"
>;

export interface BucketProtection {
  readonly credentials: readonly CredentialSource[];
  readonly encryption: Encryption;
  readonly acl: PutObjectRequest["ACL"];
}

/** A key, the values under which it changes nothing here, and what it asks for otherwise. */
type Unsupported = readonly [key: string, harmless: RegExp, reason: string];

const UNSET = /^$/;
const OFF = /^(?:false)?$/i;
const USUAL_SIGNER = /^(?:(?:AWSS3V4|AWS4|AWS4UnsignedPayload|S3|QueryString)SignerType|S3V2Signer)?$/;
const OWN_SIGNER = "Requests cannot be signed by a Java class here";
const ONLY_SERVER_SIDE = "Only objects that the server decrypts by itself can be read and written";
const UNSET_IT = "Unset it, or plan from a saved listing with --inventory";

const S3A_UNSUPPORTED: readonly Unsupported[] = [
  ["proxy.host", UNSET, "S3 cannot be reached through a proxy"],
  ["accesspoint.arn", UNSET, "Use the access point's alias as the bucket's name"],
  ["accesspoint.required", OFF, "Access points are reached by their aliases"],
  ["signing-algorithm", USUAL_SIGNER, OWN_SIGNER],
  ["s3.signing-algorithm", USUAL_SIGNER, OWN_SIGNER],
  ["sts.signing-algorithm", USUAL_SIGNER, OWN_SIGNER],
  ["http.signer.enabled", OFF, OWN_SIGNER],
  ["s3.client.factory.impl", /^(?:org\.apache\.hadoop\.fs\.s3a\.DefaultS3ClientFactory)?$/, OWN_SIGNER],
  ["access.grants.enabled", OFF, "S3 Access Grants are not supported"],
  ["ext.raz.enabled", OFF, "Requests cannot be authorized by Ranger here"],
];

const EMR_UNSUPPORTED: readonly Unsupported[] = [
  ["fs.s3.cse.enabled", OFF, ONLY_SERVER_SIDE],
  ["fs.s3.customAWSCredentialsProvider", UNSET, "It names a Java class that cannot run here"],
  ["fs.s3.authorization.roleMapping", UNSET, "Roles cannot be chosen by EMR's mapping here"],
  ["fs.s3.s3AccessGrants.enabled", OFF, "S3 Access Grants are not supported"],
];

/** Without a token to carry other keys, S3A's own bindings sign with those of the usual providers. */
const OWN_BINDING = /^(?:org\.apache\.hadoop\.fs\.s3a\.auth\.delegation\.\w+TokenBinding)?$/;

const ALGORITHMS: ReadonlyMap<string, Encryption["ServerSideEncryption"]> = new Map([
  ["AES256", "AES256"],
  ["SSE-KMS", "aws:kms"],
  ["DSSE-KMS", "aws:kms:dsse"],
]);

const EMR_SCHEME = "s3";
const EMR_CONF_DIR = "/usr/share/aws/emr/emrfs/conf";

/** On `s3://`, adds the file in which EMR keeps its settings. */
export function withEmrSite(scheme: string, conf: Configuration): Configuration {
  if (scheme !== EMR_SCHEME) return conf;
  const file = [conf.env.HADOOP_CONF_DIR || [], EMR_CONF_DIR]
    .flat()
    .map((directory) => join(directory, "emrfs-site.xml"))
    .find((file) => existsSync(file));
  return file === undefined ? conf : new Configuration(conf).addResource(file);
}

/** Where both clients' settings say something, EMR's win on its own scheme, unless that is handed to S3A. */
export function protectionOf(scheme: string, options: S3Options): BucketProtection {
  const { conf } = options;
  const binding = conf.env.HADOOP_TOKEN_FILE_LOCATION ? UNSET : OWN_BINDING;
  const unsupported: Unsupported[] = [
    ...S3A_UNSUPPORTED.map(([option, ...rest]): Unsupported => [options.key(option), ...rest]),
    [options.key("delegation.token.binding"), binding, "The delegation tokens of S3A are not supported"],
    ...(scheme === EMR_SCHEME ? EMR_UNSUPPORTED : []),
  ];
  for (const [key, harmless, reason] of unsupported) {
    if (!harmless.test(conf.getTrimmed(key, ""))) throw options.refusal(key, `${reason}. ${UNSET_IT}`);
  }
  const s3a = { encryption: s3aEncryption(options), acl: options.text("acl.default") };
  const emr = scheme === EMR_SCHEME ? emrSettings(options) : undefined;
  const isS3a = conf.getTrimmed("fs.s3.impl", "").endsWith(".S3AFileSystem");
  const [first, second] = isS3a ? [s3a, emr] : [emr, s3a];
  return {
    credentials: emr?.keys && !isS3a ? [emr.keys] : credentialSources(options),
    encryption: first?.encryption ?? second?.encryption ?? {},
    // Both write BucketOwnerFullControl for bucket-owner-full-control.
    acl: (first?.acl ?? second?.acl)
      ?.replace(/(?<=[a-z])(?=[A-Z])/g, "-")
      .toLowerCase() as BucketProtection["acl"],
  };
}

function s3aEncryption(options: S3Options): Encryption | undefined {
  const algorithm = options.secret("encryption.algorithm", "server-side-encryption-algorithm");
  if (algorithm === undefined) return undefined;
  const ServerSideEncryption = ALGORITHMS.get(algorithm.value.toUpperCase());
  if (ServerSideEncryption === undefined) {
    const cure = /^(?:CSE-|SSE-C$)/i.test(algorithm.value)
      ? `${ONLY_SERVER_SIDE}. ${UNSET_IT}`
      : `Choose one of ${[...ALGORITHMS.keys()].join(", ")}`;
    throw options.refusal(algorithm.key, cure);
  }
  const key = options.secret("encryption.key", "server-side-encryption.key");
  if (ServerSideEncryption !== "AES256") {
    return { ServerSideEncryption, SSEKMSKeyId: key?.value, SSEKMSEncryptionContext: contextOf(options) };
  }
  if (key === undefined) return { ServerSideEncryption };
  throw options.refusal(algorithm.key, `It takes no key, so unset ${key.key}, or choose SSE-KMS`);
}

/** `project=x,owner=y` as S3 takes it. */
function contextOf(options: S3Options): string | undefined {
  const found = options.secret("encryption.context");
  if (found === undefined) return undefined;
  const pairs = found.value.split(/\s*[,\n]\s*/).flatMap((pair) => (pair ? [pair.split(/\s*=\s*/)] : []));
  if (pairs.some((pair) => pair.length !== 2 || pair.includes(""))) {
    throw options.refusal(found.key, "Write NAME=VALUE, with commas between several");
  }
  return Buffer.from(JSON.stringify(Object.fromEntries(pairs))).toString("base64");
}

function emrSettings(options: S3Options): { keys?: CredentialSource; encryption?: Encryption; acl?: string } {
  const { conf } = options;
  const names = ["fs.s3.awsAccessKeyId", "fs.s3.awsSecretAccessKey"];
  const SSEKMSKeyId = conf.getTrimmed("fs.s3.serverSideEncryption.kms.keyId") || undefined;
  return {
    keys: keySource(
      names,
      names.map((name) => options.lookUp(name)?.value),
    ),
    encryption: conf.getBoolean("fs.s3.enableServerSideEncryption", false)
      ? { ServerSideEncryption: SSEKMSKeyId ? "aws:kms" : "AES256", SSEKMSKeyId }
      : undefined,
    acl: conf.getTrimmed("fs.s3.canned.acl") || undefined,
  };
}
