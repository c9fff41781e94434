// Where the keys for S3 come from. As in S3A, fs.s3a.aws.credentials.provider lists sources by their Java classes,
// and the first that has keys wins. No other identity ever takes the place of one that cannot be had.
import type { fromTemporaryCredentials } from "@aws-sdk/credential-providers";
import { messageOf, SplitwrightError } from "../../core/support/errors.js";
import { quoteServer } from "../../core/support/format.js";
import { currentUser } from "../qualify.js";
import type { S3Options } from "./s3-options.js";

export interface AccessKeys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

interface AssumedRole {
  readonly kind: "assumedRole";
  readonly request: Parameters<typeof fromTemporaryCredentials>[0]["params"];
  readonly endpoint?: URL;
  readonly region?: string;
  /** Of the identity that asks for the role. */
  readonly sources: readonly CredentialSource[];
}

/** "sdk" is the AWS SDK's whole search. "machine" is the role of the container, or else of the instance. */
type PlainSource = "anonymous" | "sdk" | "webIdentity" | "container" | "instance" | "machine";

export type CredentialSource =
  | AssumedRole
  | { readonly kind: "keys"; readonly keys: AccessKeys }
  | { readonly kind: "profile"; readonly name?: string; readonly file?: string }
  | { readonly kind: "refused"; readonly error: SplitwrightError }
  | { readonly kind: PlainSource };

type Provider = PlainSource | "keys" | "session" | "environment" | "ownProfile" | "profile" | "assumedRole";

const USUAL: readonly Provider[] = ["keys", "environment", "sdk"];
const OWN_PACKAGE = /^(?:org\.apache\.hadoop\.fs\.s3a|com\.amazonaws|software\.amazon\.awssdk)\./;
const JAVA_CHAIN: readonly Provider[] = ["environment", "webIdentity", "profile", "machine"];

/** By the simple name of a class of S3A or of either AWS SDK for Java. */
const PROVIDERS: ReadonlyMap<string, readonly Provider[]> = new Map([
  ["SimpleAWSCredentialsProvider", ["keys"]],
  ["TemporaryAWSCredentialsProvider", ["session"]],
  ["AssumedRoleCredentialProvider", ["assumedRole"]],
  ["AnonymousAWSCredentialsProvider", ["anonymous"]],
  ["AnonymousAWSCredentials", ["anonymous"]],
  ["AnonymousCredentialsProvider", ["anonymous"]],
  ["EnvironmentVariableCredentialsProvider", ["environment"]],
  // There are no Java system properties here.
  ["SystemPropertyCredentialsProvider", []],
  ["SystemPropertiesCredentialsProvider", []],
  ["ProfileAWSCredentialsProvider", ["ownProfile"]],
  ["ProfileCredentialsProvider", ["profile"]],
  ["WebIdentityTokenFileCredentialsProvider", ["webIdentity"]],
  ["WebIdentityTokenCredentialsProvider", ["webIdentity"]],
  ["ContainerCredentialsProvider", ["container"]],
  ["InstanceProfileCredentialsProvider", ["instance"]],
  ["IAMInstanceCredentialsProvider", ["machine"]],
  ["EC2ContainerCredentialsProviderWrapper", ["machine"]],
  ["DefaultCredentialsProvider", JAVA_CHAIN],
  ["DefaultAWSCredentialsProviderChain", JAVA_CHAIN],
]);
const VARIABLES = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
const PROVIDER_LIST = "aws.credentials.provider";

/** In the order in which to try them. The list ends with the first that does not give way to another. */
export function credentialSources(
  options: S3Options,
  listOption: string = PROVIDER_LIST,
  usual: readonly Provider[] = USUAL,
): CredentialSource[] {
  const { conf } = options;
  const listKey = options.key(listOption);
  const renames = conf
    .getTrimmedStrings(options.key("aws.credentials.provider.mapping"))
    .map((pair) => pair.split(/\s*=\s*/));
  const named = conf.getTrimmedStrings(listKey).map((given) => {
    const name = renames.find(([from]) => from === given)?.[1] ?? given;
    return OWN_PACKAGE.test(name) ? PROVIDERS.get(name.slice(name.lastIndexOf(".") + 1)) : undefined;
  });
  const sources: CredentialSource[] = [];
  for (const provider of new Set(named.length > 0 ? named.flat() : usual)) {
    // A role cannot be what asks for itself.
    if (provider === undefined || (provider === "assumedRole" && listOption !== PROVIDER_LIST)) {
      const cure =
        "It names a Java class that cannot run here, and another identity will not be used in its place. " +
        "Set it to a provider that can, such as software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider";
      return [...sources, { kind: "refused", error: options.refusal(listKey, cure) }];
    }
    const source = sourceOf(provider, options);
    if (source !== undefined) sources.push(source);
    if (source?.kind === "keys" || source?.kind === "anonymous" || source?.kind === "assumedRole") break;
  }
  return sources;
}

function sourceOf(provider: Provider, options: S3Options): CredentialSource | undefined {
  const { env } = options.conf;
  switch (provider) {
    case "keys":
    case "session": {
      const parts = ["access.key", "secret.key", "session.token"];
      const source = keySource(
        parts.map((part) => options.key(part)),
        parts.map((part) => options.secret(part)?.value),
      );
      return provider === "keys" || source?.keys.sessionToken ? source : undefined;
    }
    case "environment":
      return keySource(
        VARIABLES,
        VARIABLES.map((name) => env[name]?.trim()),
      );
    case "profile":
      return { kind: "profile", name: env.AWS_PROFILE };
    case "ownProfile": {
      const name = options.text("auth.profile.name") ?? env.AWS_PROFILE;
      return { kind: "profile", name, file: options.text("auth.profile.file") };
    }
    case "assumedRole":
      return assumedRole(options);
    default:
      return { kind: provider };
  }
}

/** `names` says where the id, the secret and the session token in `values` come from. */
export function keySource(
  names: readonly string[],
  [accessKeyId, secretAccessKey, sessionToken]: readonly (string | undefined)[],
): Extract<CredentialSource, { kind: "keys" }> | undefined {
  if (accessKeyId && secretAccessKey) {
    return { kind: "keys", keys: { accessKeyId, secretAccessKey, sessionToken: sessionToken || undefined } };
  }
  if (!accessKeyId && !secretAccessKey) return undefined;
  const [present, missing] = accessKeyId ? names : [names[1], names[0]];
  throw new SplitwrightError("NO_CREDENTIALS", `${present} is set, but ${missing} is not.`, {
    cure: "Set both or neither.",
  });
}

function assumedRole(options: S3Options): AssumedRole {
  const RoleArn = options.text("assumed.role.arn");
  if (RoleArn === undefined) {
    throw options.refusal(options.key(PROVIDER_LIST), "Name the role in fs.s3a.assumed.role.arn");
  }
  const durationKey = options.key("assumed.role.session.duration");
  return {
    kind: "assumedRole",
    request: {
      RoleArn,
      RoleSessionName:
        options.text("assumed.role.session.name") ?? currentUser().replace(/[^a-z\d,.@-]/gi, "-"),
      DurationSeconds: options.conf.getTimeDuration(durationKey, 1800, "s"),
      ExternalId: options.text("assumed.role.external.id"),
      Policy: options.text("assumed.role.policy"),
    },
    endpoint: options.url("assumed.role.sts.endpoint", "https"),
    region: options.text("assumed.role.sts.endpoint.region"),
    sources: credentialSources(options, "assumed.role.credentials.provider", ["keys"]),
  };
}

/** Gives keys, and new ones when they are about to expire. */
export type KeyProvider = () => Promise<AccessKeys>;

/** How a token service is reached, where the source does not say. */
interface TokenService {
  readonly region: string;
  readonly timeoutMs: number;
}

/** The first source that has keys. Undefined means that requests go unsigned. */
export async function findKeys(
  sources: readonly CredentialSource[],
  service: TokenService,
  listOption: string = PROVIDER_LIST,
): Promise<KeyProvider | undefined> {
  const reasons: string[] = [];
  for (const source of sources) {
    if (source.kind === "anonymous") return undefined;
    if (source.kind === "refused") throw source.error;
    if (source.kind === "assumedRole") return assume(source, service);
    try {
      const provider = await providerOf(source, service.region);
      await provider();
      return provider;
    } catch (error) {
      reasons.push(quoteServer(messageOf(error)));
    }
  }
  const why = reasons.join("; ") || `none of the sources in fs.s3a.${listOption} has any`;
  throw new SplitwrightError("NO_CREDENTIALS", `no AWS credentials were found (${why}).`, {
    cure:
      `Set fs.s3a.access.key and fs.s3a.secret.key, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; if fs.s3a.${listOption} is set, it must list that source. ` +
      "For a public bucket, set it to org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider.",
  });
}

async function assume(role: AssumedRole, service: TokenService): Promise<KeyProvider> {
  const masterCredentials = await findKeys(role.sources, service, "assumed.role.credentials.provider");
  const refusal = (why: string): Error =>
    new SplitwrightError("NO_CREDENTIALS", `cannot assume the role ${role.request.RoleArn}: ${why}.`, {
      cure: "Check the fs.s3a.assumed.role.* keys, and that the role trusts your own identity.",
    });
  if (masterCredentials === undefined) throw refusal("that cannot be done anonymously");
  const provider = (await import("@aws-sdk/credential-providers")).fromTemporaryCredentials({
    masterCredentials,
    params: role.request,
    clientConfig: {
      endpoint: role.endpoint?.href,
      region: role.region ?? service.region,
      requestHandler: {
        requestTimeout: Math.min(service.timeoutMs, 2 ** 31 - 1),
        throwOnRequestTimeout: true,
      },
    },
  });
  const keys: KeyProvider = () =>
    provider().catch((error: unknown) => {
      throw refusal(quoteServer(messageOf(error)));
    });
  await keys();
  return keys;
}

async function providerOf(
  source: Exclude<CredentialSource, { kind: "refused" | "assumedRole" }>,
  region: string,
): Promise<KeyProvider> {
  if (source.kind === "keys") return async () => ({ ...source.keys });
  const sdk = await import("@aws-sdk/credential-providers");
  // A profile's role is assumed through the token service of this region.
  const options = { parentClientConfig: { region } };
  if (source.kind === "profile")
    return sdk.fromIni({ ...options, profile: source.name, filepath: source.file });
  if (source.kind === "sdk") return sdk.fromNodeProviderChain(options);
  if (source.kind === "webIdentity") return sdk.fromTokenFile(options);
  const { env } = process;
  const isInContainer = env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI || env.AWS_CONTAINER_CREDENTIALS_FULL_URI;
  if (isInContainer && source.kind !== "instance") return sdk.fromHttp();
  if (source.kind === "container") throw new Error("no container offers a role");
  if ((env.AWS_EC2_METADATA_DISABLED || "false") !== "false") {
    throw new Error("AWS_EC2_METADATA_DISABLED rules the instance's role out");
  }
  return sdk.fromInstanceMetadata();
}
