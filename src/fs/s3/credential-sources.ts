// Where the keys for S3 come from. As in S3A, fs.s3a.aws.credentials.provider lists sources by their Java classes,
// and the first that has keys wins.
import type { Configuration } from "../../config/configuration.js";
import { messageOf, SplitwrightError } from "../../support/errors.js";
import type { Observer } from "../../support/observer.js";
import { quoteServer } from "../../support/format.js";

export interface AccessKeys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

/** "sdk" is the AWS SDK's whole search, and "role" only its last step: the role of the container or instance. */
export type CredentialSource =
  | { readonly kind: "keys"; readonly keys: AccessKeys }
  | { readonly kind: "profile"; readonly name?: string; readonly file?: string }
  | { readonly kind: "anonymous" | "role" | "sdk" };

/** Gives the full name of an S3A option: the bucket's own key where that is set. */
export type KeyOf = (option: string) => string;

type Provider = "keys" | "session" | "environment" | "ownProfile" | "profile" | "anonymous" | "role" | "sdk";

const USUAL: readonly Provider[] = ["keys", "environment", "sdk"];
const SDK_PACKAGE = String.raw`^(?:com\.amazonaws|software\.amazon\.awssdk)\.`;
const PROVIDERS: readonly [javaClass: RegExp, provider: Provider][] = [
  [/\.SimpleAWSCredentialsProvider$/, "keys"],
  [/\.TemporaryAWSCredentialsProvider$/, "session"],
  [/\.Anonymous(?:AWS)?Credentials(?:Provider)?$/, "anonymous"],
  [/\.ProfileAWSCredentialsProvider$/, "ownProfile"],
  [/\.IAMInstanceCredentialsProvider$/, "role"],
  [new RegExp(`${SDK_PACKAGE}.*\\.EnvironmentVariableCredentialsProvider$`), "environment"],
  [new RegExp(`${SDK_PACKAGE}.*\\.ProfileCredentialsProvider$`), "profile"],
  [new RegExp(`${SDK_PACKAGE}.*\\.(?:InstanceProfile|(?:EC2)?Container)CredentialsProvider`), "role"],
  [new RegExp(SDK_PACKAGE), "sdk"],
];
const VARIABLES = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];

/** In the order in which to try them. The list ends with the first that cannot fail. */
export function credentialSources(conf: Configuration, key: KeyOf, observer: Observer): CredentialSource[] {
  const ownKeys = (): AccessKeys | undefined =>
    accessKeys(["access.key", "secret.key", "session.token"].map(key), (name) => conf.getTrimmed(name));
  const sourceOf = (provider: Provider): CredentialSource | undefined => {
    if (provider === "anonymous" || provider === "role" || provider === "sdk") return { kind: provider };
    if (provider === "profile") return { kind: "profile", name: conf.env.AWS_PROFILE };
    if (provider === "ownProfile") {
      const [name, file] = ["name", "file"].map(
        (part) => conf.getTrimmed(key(`auth.profile.${part}`)) || undefined,
      );
      return { kind: "profile", name: name ?? conf.env.AWS_PROFILE, file };
    }
    const keys =
      provider === "environment" ? accessKeys(VARIABLES, (name) => conf.env[name]?.trim()) : ownKeys();
    return keys && (provider !== "session" || keys.sessionToken) ? { kind: "keys", keys } : undefined;
  };
  const sources: CredentialSource[] = [];
  for (const provider of new Set(providersOf(conf, key, observer))) {
    const source = sourceOf(provider);
    if (source !== undefined) sources.push(source);
    if (source?.kind === "keys" || source?.kind === "anonymous") break;
  }
  return sources;
}

function providersOf(conf: Configuration, key: KeyOf, observer: Observer): readonly Provider[] {
  const listKey = key("aws.credentials.provider");
  const renames = conf
    .getTrimmedStrings(key("aws.credentials.provider.mapping"))
    .map((pair) => pair.split(/\s*=\s*/));
  const named = conf.getTrimmedStrings(listKey).map((given) => {
    const name = renames.find(([from]) => from === given)?.[1] ?? given;
    return PROVIDERS.find(([pattern]) => pattern.test(name))?.[1];
  });
  if (named.length === 0) return USUAL;
  if (named.includes(undefined)) {
    observer.onWarning?.({
      code: "S3_PROVIDER_IGNORED",
      message: `${conf.describe(listKey)} names a Java class that cannot run here, so the usual credentials take its place. To assume a role, name a profile with role_arn in AWS_PROFILE.`,
    });
  }
  return named.flatMap((provider) => provider ?? USUAL);
}

function accessKeys(names: string[], read: (name: string) => string | undefined): AccessKeys | undefined {
  const [accessKeyId, secretAccessKey, sessionToken] = names.map((name) => read(name) || undefined);
  if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey, sessionToken };
  if (!accessKeyId && !secretAccessKey) return undefined;
  const [present, missing] = accessKeyId ? names : [names[1], names[0]];
  throw new SplitwrightError("NO_CREDENTIALS", `${present} is set, but ${missing} is not.`, {
    cure: "Set both or neither.",
  });
}

/** Gives keys, and new ones when they are about to expire. */
export type KeyProvider = () => Promise<AccessKeys>;

/** The first source that has keys. Undefined means that requests go unsigned. */
export async function findKeys(
  sources: readonly CredentialSource[],
  region: string,
): Promise<KeyProvider | undefined> {
  const reasons: string[] = [];
  for (const source of sources) {
    if (source.kind === "anonymous") return undefined;
    try {
      const provider = await providerOf(source, region);
      await provider();
      return provider;
    } catch (error) {
      reasons.push(quoteServer(messageOf(error)));
    }
  }
  const why = reasons.join("; ") || "none of the sources in fs.s3a.aws.credentials.provider has any";
  throw new SplitwrightError("NO_CREDENTIALS", `no AWS credentials were found (${why}).`, {
    cure:
      "Set fs.s3a.access.key and fs.s3a.secret.key, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; if fs.s3a.aws.credentials.provider is set, it must list that source. " +
      "For a public bucket, set it to org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider.",
  });
}

async function providerOf(source: CredentialSource, region: string): Promise<KeyProvider> {
  if (source.kind === "keys") return async () => ({ ...source.keys });
  // A role is assumed through the token service of this region.
  const options = { parentClientConfig: { region } };
  if (source.kind === "profile") {
    const { fromIni } = await import("@aws-sdk/credential-provider-ini");
    return fromIni({ ...options, profile: source.name, filepath: source.file });
  }
  if (source.kind === "sdk")
    return (await import("@aws-sdk/credential-provider-node")).defaultProvider(options);
  const { env } = process;
  if (env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI || env.AWS_CONTAINER_CREDENTIALS_FULL_URI) {
    return (await import("@aws-sdk/credential-provider-http")).fromHttp();
  }
  if ((env.AWS_EC2_METADATA_DISABLED || "false") !== "false") {
    throw new Error("AWS_EC2_METADATA_DISABLED rules the instance's role out");
  }
  return (await import("@smithy/credential-provider-imds")).fromInstanceMetadata();
}
