import { readFile } from "node:fs/promises";
import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import type { FileSystem } from "../../fs/file-system.js";
import { Path } from "../../core/fs/path.js";
import { qualify } from "../../fs/qualify.js";
import type { Stores } from "../../fs/stores.js";
import { getInputPaths } from "../../plan/input-paths.js";
import { Kms } from "../../remote/kms.js";
import { credentialsOf } from "../../security/credentials.js";
import { withHost } from "../../security/principals.js";
import { readTokenFile, type JobToken, type Token, type TokenStorage } from "../../security/tokens.js";
import { codeOf, messageOf, SplitwrightError, systemCause } from "../../core/support/errors.js";
import { readCacheList } from "../cache-list.js";
import type { RunnerContext } from "../runner.js";
import { resourceManagerUrls } from "./yarn-addresses.js";

const JSON_KEY = "mapreduce.job.credentials.json";
const CANCEL_KEY = "mapreduce.job.complete.cancel.delegation.tokens";
const CANCEL_MS = 10_000;

/** The schemes of the stores that issue tokens, or that may stand in front of one that does. */
const HADOOP_SCHEMES = ["hdfs", "webhdfs", "swebhdfs", "viewfs"];

/** What a job's application master and tasks show in place of a Kerberos ticket. */
export interface JobTokens extends TokenStorage {
  /** Whether the ResourceManager is to cancel them when the job ends. It cancels all of them, or none. */
  readonly cancelWhenComplete: boolean;
  /** Cancels those that were fetched for the job, for when it did not start. Never rejects. */
  cancelUnused(): Promise<void>;
}

/**
 * The user's own tokens and secrets, and under Kerberos a new token from every file system and KMS that the job
 * touches and the user has none for. `directory` is where the job is staged.
 */
export async function jobTokens(
  conf: Configuration,
  directory: Path,
  context: RunnerContext,
): Promise<JobTokens> {
  const { stores, observer } = context;
  const credentials = credentialsOf(conf);
  const supplied = [credentials, ...(await suppliedToJob(conf))];
  const tokens = new Map(supplied.flatMap((storage) => [...storage.tokens]));
  const secrets = new Map(supplied.flatMap((storage) => [...storage.secrets]));
  const fetched = new Map<Token, NonNullable<JobToken["cancel"]>>();

  const cancelAll = async (unused: Token[]): Promise<void> => {
    const signal = AbortSignal.timeout(CANCEL_MS);
    const cancelOne = async (token: Token): Promise<void> => {
      const cancel = fetched.get(token);
      fetched.delete(token);
      await cancel?.(signal).catch((error: unknown) => {
        // The ResourceManager may have cancelled it first.
        if (codeOf(error) === "BAD_TOKEN") return;
        const message = `the delegation token for ${token.service} stays valid until it expires: ${messageOf(error)}`;
        observer.onWarning?.({ code: "TOKEN_NOT_CANCELLED", message });
      });
    };
    await Promise.all(unused.map(cancelOne));
  };
  const cancelUnused = (): Promise<void> => cancelAll([...fetched.keys()]);

  // Two spellings of a file system, or a job's own file of tokens, may bring a second token for one service.
  const add = async (issued: JobToken | undefined): Promise<void> => {
    if (issued === undefined) return;
    const { token, cancel } = issued;
    if (cancel !== undefined) fetched.set(token, cancel);
    const isSecond = [...tokens.values()].some(
      ({ kind, service }) => kind === token.kind && service === token.service,
    );
    if (isSecond) await cancelAll([token]);
    else tokens.set(token.service, token);
  };

  const paths = credentials.kerberos ? pathsOf(conf, directory) : [];
  for (const path of paths) requireCloudToken(path, conf, tokens);
  try {
    for (const store of await issuersOf(paths, stores)) {
      const renewer = renewerFor(store.root, conf);
      await add(await store.delegationToken?.(renewer, observer.signal));
      const provider = await keyProviderOf(store, conf, observer.signal);
      if (!provider?.startsWith("kms:")) continue;
      // Saves each task asking the NameNode.
      secrets.set(`dfs-kms-${store.root.scheme}://${store.root.authority}`, Buffer.from(provider));
      const kms = new Kms(provider, conf, observer);
      if (!(await kms.acceptsOneOf(tokens.values())))
        await add(await kms.delegationToken(renewer, observer.signal));
    }
  } catch (error) {
    await cancelUnused();
    throw error;
  }
  const own = [...tokens.values()].filter((token) => !fetched.has(token));
  const cancelWhenComplete = conf.getBoolean(CANCEL_KEY, true) && (fetched.size > 0 || own.length === 0);
  if (cancelWhenComplete && own.length > 0) {
    const message = `when the job ends, the ResourceManager cancels its tokens, and so your own for ${own[0].service} too, as it does for Hadoop's client. ${CANCEL_KEY}=false keeps them all valid.`;
    observer.onWarning?.({ code: "OWN_TOKEN_CANCELLED", message });
  }
  return { tokens, secrets, cancelWhenComplete, cancelUnused };
}

/** The ResourceManager renews a job's tokens while it runs. It passes over one whose renewer is empty. */
export function renewerFor({ authority }: Path, conf: Configuration): string {
  const excluded = conf.getTrimmedStrings("mapreduce.job.hdfs-servers.token-renewal.exclude");
  if (excluded.includes(authority.replace(/:\d+$/, ""))) return "";
  const principal = conf.getTrimmed(Key.resourceManagerPrincipal);
  if (principal) return withHost(principal, resourceManagerUrls(conf)[0].hostname);
  throw new SplitwrightError(
    "BAD_CONF_VALUE",
    `${Key.resourceManagerPrincipal} is not set, so the job's delegation tokens would have nobody to renew them.`,
    { cure: "Use the cluster's whole yarn-site.xml." },
  );
}

function pathsOf(conf: Configuration, directory: Path): Path[] {
  const named = [
    ...(conf.getTrimmed("mapreduce.job.hdfs-servers") ?? "/").split(","),
    conf.get(Key.outputDir),
    conf.get(Key.jar),
    ...["files", "archives"].flatMap((kind) =>
      readCacheList(conf, `mapreduce.job.cache.${kind}`).map(({ location }) => location),
    ),
  ];
  const paths = named.flatMap((text) => (text?.trim() ? new Path(text.trim()) : []));
  return [directory, ...[...paths, ...getInputPaths(conf)].map((path) => qualify(path, conf))];
}

/** Only Hadoop's own connectors can make these tokens. Without one, tasks would act under the workers' identity. */
function requireCloudToken(
  { scheme, authority }: Path,
  conf: Configuration,
  tokens: JobTokens["tokens"],
): void {
  const s3Keys = [`fs.s3a.bucket.${authority}.delegation.token.binding`, "fs.s3a.delegation.token.binding"];
  const azureKey = "fs.azure.enable.delegation.token";
  const key = /^s3a$/i.test(scheme)
    ? s3Keys.find((key) => conf.getTrimmed(key))
    : [azureKey].find((key) => /^abfss?$/i.test(scheme) && conf.getBoolean(key, false));
  const isItsOwn = ({ service }: Token): boolean => /\/\/([^/]*)/.exec(service)?.[1] === authority;
  if (key === undefined || [...tokens.values()].some(isItsOwn)) return;
  throw new SplitwrightError(
    "BAD_TOKEN",
    `${conf.describe(key)} says that the job needs a delegation token for ${scheme}://${authority}, which only Hadoop's own client can fetch.`,
    {
      cure: `Run \`hdfs fetchdt --webservice ${scheme}://${authority} FILE\`, and name the file in ${Key.credentialsBinary}.`,
    },
  );
}

/** A mount table counts with all its targets, as in Hadoop: the job's history and logs may go to any of them. */
async function issuersOf(paths: readonly Path[], stores: Stores): Promise<Set<FileSystem>> {
  const issuers = new Set<FileSystem>();
  const isHadoops = ({ scheme }: Path): boolean => HADOOP_SCHEMES.includes(scheme.toLowerCase());
  for (const path of paths.filter(isHadoops)) {
    const store = await stores.of(path);
    if (store.mountTargets === undefined) issuers.add(store);
    for (const target of store.mountTargets?.filter(isHadoops) ?? [])
      issuers.add(await stores.unmounted(target));
  }
  return issuers;
}

async function keyProviderOf(
  store: FileSystem,
  conf: Configuration,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const asksServer = !conf.getBoolean("dfs.client.ignore.namenode.default.kms.uri", false);
  const advertised = asksServer ? await store.keyProvider?.(signal) : undefined;
  return advertised ?? conf.getTrimmed("hadoop.security.key.provider.path");
}

/** From the two local files that a job's keys may name: Hadoop's own format, and a JSON object of secrets. */
async function suppliedToJob(conf: Configuration): Promise<TokenStorage[]> {
  const [binary, json] = [Key.credentialsBinary, JSON_KEY].map((key) => {
    const text = conf.getTrimmed(key);
    return text && new Path(text).pathname;
  });
  const supplied = binary ? [readTokenFile(binary, Key.credentialsBinary)] : [];
  return json ? [...supplied, { tokens: new Map(), secrets: await readSecrets(json) }] : supplied;
}

async function readSecrets(file: string): Promise<Map<string, Uint8Array>> {
  const refuse = (cause: string): never => {
    throw new SplitwrightError("BAD_CONF_VALUE", `cannot read ${file} (from ${JSON_KEY}): ${cause}.`, {
      cure: 'Name a local file such as {"alias": "secret"}.',
    });
  };
  const bytes = await readFile(file).catch((error: unknown) => refuse(systemCause(error)));
  let parsed: unknown;
  try {
    parsed = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    // The parser's own message would quote the secrets.
    refuse("it is not JSON");
  }
  const entries = parsed instanceof Object && !Array.isArray(parsed) ? Object.entries(parsed) : undefined;
  if (!entries?.every(([, secret]) => typeof secret === "string"))
    return refuse("it is no object of strings");
  return new Map(entries.map(([alias, secret]) => [alias, Buffer.from(secret)]));
}
