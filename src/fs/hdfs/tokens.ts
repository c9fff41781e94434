import { lookup } from "node:dns/promises";
import { readFile, stat } from "node:fs/promises";
import type { Configuration } from "../../config/configuration.js";
import { SplitwrightError, systemCause } from "../../support/errors.js";
import { ProtoMessage, ProtoReader } from "../../support/protobuf.js";
import { WireReader, WireWriter } from "../../support/wire.js";
import type { Address } from "./addresses.js";

export interface Token {
  readonly identifier: Buffer;
  readonly password: Buffer;
  readonly kind: string;
  readonly service: string;
}

const TOKEN_KEY = "splitwright.hdfs.delegation.token";
const HDFS_KINDS = ["HDFS_DELEGATION_TOKEN", "WEBHDFS delegation", "SWEBHDFS delegation"];
const MAX_FILE_BYTES = 2 ** 20;

export const TOKEN_CURE =
  "After kinit, run `hdfs fetchdt --renewer yarn FILE` and set HADOOP_TOKEN_FILE_LOCATION=FILE, " +
  `or put the urlString of WebHDFS's GETDELEGATIONTOKEN into ${TOKEN_KEY}.`;

/** The delegation token for a cluster, if one was given. Those in a file go only to the service they name. */
export async function findToken(
  authority: string,
  servers: readonly Address[],
  conf: Configuration,
): Promise<Token | undefined> {
  const setting = conf.getTrimmed(TOKEN_KEY);
  if (setting)
    return parsed(TOKEN_KEY, () => readToken(new WireReader(Buffer.from(setting, "base64url"), "")));
  const files = conf.env.HADOOP_TOKEN_FILE_LOCATION?.split(",").map((file) => file.trim()) ?? [];
  const all = (await Promise.all(files.filter(Boolean).map(readTokenFile))).flat();
  const tokens = all.filter(({ kind }) => HDFS_KINDS.includes(kind));
  const names = [authority, ...servers.map(({ name }) => name)];
  const named = tokens.find(({ service }) => names.includes(service.replace(/^ha-s?(?:web)?hdfs:/, "")));
  if (named !== undefined || tokens.length === 0) return named;
  // Hadoop names a service by IP address, and with the port through which the token was fetched.
  const resolved = await Promise.all(servers.map(({ host }) => lookup(host, { all: true }).catch(() => [])));
  const hosts = [...servers.map(({ host }) => host), ...resolved.flat().map(({ address }) => address)];
  return tokens.find(({ service }) => hosts.includes(service.replace(/:\d+$/, "")));
}

export function urlStringOf({ identifier, password, kind, service }: Token): string {
  const writer = new WireWriter();
  for (const bytes of [identifier, password]) writer.vlong(bytes.length).bytes(bytes);
  return writer.text(kind).text(service).finish().toString("base64url");
}

async function readTokenFile(file: string): Promise<Token[]> {
  const source = `${file} (from HADOOP_TOKEN_FILE_LOCATION)`;
  let bytes: Buffer;
  try {
    const stats = await stat(file);
    bytes = stats.isFile() && stats.size <= MAX_FILE_BYTES ? await readFile(file) : Buffer.alloc(0);
  } catch (error) {
    throw new SplitwrightError("BAD_TOKEN", `cannot read ${source}: ${systemCause(error)}.`, {
      cure: TOKEN_CURE,
    });
  }
  return parsed(source, () => readCredentials(bytes));
}

/** Hadoop's Credentials, in either of its two formats. */
function readCredentials(bytes: Buffer): Token[] {
  const reader = new WireReader(bytes, "");
  const magic = reader.bytes(5).toString("latin1");
  if (magic === "HDTS\x01") {
    const entries = new ProtoMessage(new ProtoReader(bytes, magic.length).bytes()).messages(1);
    return entries
      .map((entry) => entry.message(2))
      .map((token) => ({
        identifier: token.bytes(1),
        password: token.bytes(2),
        kind: token.text(3),
        service: token.text(4),
      }));
  }
  if (magic !== "HDTS\x00") throw reader.damaged("its header is unknown");
  const tokens: Token[] = [];
  for (let count = reader.vlong(); count > 0; count--) {
    reader.text(); // An alias.
    tokens.push(readToken(reader));
  }
  return tokens;
}

function readToken(reader: WireReader): Token {
  const identifier = reader.bytes(reader.vlong());
  return { identifier, password: reader.bytes(reader.vlong()), kind: reader.text(), service: reader.text() };
}

function parsed<T>(source: string, parse: () => T): T {
  try {
    return parse();
  } catch {
    throw new SplitwrightError("BAD_TOKEN", `${source} is cut short, or holds no Hadoop token.`, {
      cure: TOKEN_CURE,
    });
  }
}
