import { readFileSync, statSync } from "node:fs";
import { Key } from "../core/config/keys.js";
import { SplitwrightError, systemCause } from "../core/support/errors.js";
import { ProtoMessage, ProtoReader } from "../support/protobuf.js";
import { WireReader, WireWriter } from "../support/data-streams.js";

// Hadoop's delegation tokens, and the forms in which they are stored and sent.

export interface Token {
  readonly identifier: Buffer;
  readonly password: Buffer;
  readonly kind: string;
  /** The server or name service that it is for. */
  readonly service: string;
}

/** A token for a job to carry. */
export interface JobToken {
  readonly token: Token;
  /** Absent if the token is the user's own, which is never ours to cancel. */
  readonly cancel?: (signal: AbortSignal) => Promise<void>;
}

/** What a file of credentials holds, by alias. */
export interface TokenStorage {
  readonly tokens: ReadonlyMap<string, Token>;
  readonly secrets: ReadonlyMap<string, Uint8Array>;
}

export const HDFS_TOKEN_KIND = "HDFS_DELEGATION_TOKEN";
export const HDFS_TOKEN_KINDS = [HDFS_TOKEN_KIND, "WEBHDFS delegation", "SWEBHDFS delegation"];

export const TOKEN_CURE =
  "After kinit, run `hdfs fetchdt --renewer yarn FILE` and set HADOOP_TOKEN_FILE_LOCATION=FILE, " +
  `or put the urlString of WebHDFS's GETDELEGATIONTOKEN into ${Key.hdfsDelegationToken}.`;

const WRITABLE_MAGIC = "HDTS\x00";
const PROTOBUF_MAGIC = "HDTS\x01";
const MAX_FILE_BYTES = 2 ** 20;

/** The field numbers of CredentialsProto. Every command may read a token file, so it loads no library. */
const Stored = { tokens: 1, secrets: 2 } as const;
const StoredEntry = { alias: 1, token: 2, secret: 3 } as const;
const StoredToken = { identifier: 1, password: 2, kind: 3, service: 4 } as const;

export function urlStringOf(token: Token): string {
  return writeToken(new WireWriter(), token).finish().toString("base64url");
}

/** `source` is what an error blames; it never shows the text. */
export function tokenOfUrlString(text: string, source: string): Token {
  return parsed(source, () => readToken(new WireReader(Buffer.from(text, "base64url"), "")));
}

/** The user or principal that a delegation token stands for; undefined for a token of another layout. */
export function ownerOf({ identifier }: Token): string | undefined {
  try {
    const reader = new WireReader(identifier, "");
    return reader.vlong() === 0 ? reader.text() : undefined;
  } catch {
    return undefined;
  }
}

/** What Hadoop's `Credentials.writeTokenStorageToStream` writes. */
export function writeCredentials(tokens: TokenStorage["tokens"], secrets: TokenStorage["secrets"]): Buffer {
  const writer = new WireWriter().bytes(Buffer.from(WRITABLE_MAGIC)).vlong(tokens.size);
  for (const [alias, token] of tokens) writeToken(writer.text(alias), token);
  writer.vlong(secrets.size);
  for (const [alias, secret] of secrets) writer.text(alias).vlong(secret.length).bytes(secret);
  return writer.finish();
}

/** A file in either of Hadoop's two formats. `setting` is the key or variable that named it. */
export function readTokenFile(file: string, setting: string): TokenStorage {
  const source = `${file} (from ${setting})`;
  let bytes: Buffer;
  try {
    const stats = statSync(file);
    bytes = stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(file) : Buffer.alloc(0);
  } catch (error) {
    throw new SplitwrightError("BAD_TOKEN", `cannot read ${source}: ${systemCause(error)}.`, {
      cure: TOKEN_CURE,
    });
  }
  return parsed(source, () => {
    const reader = new WireReader(bytes, "");
    const magic = reader.bytes(WRITABLE_MAGIC.length).toString("latin1");
    if (magic === WRITABLE_MAGIC) return readWritable(reader);
    if (magic === PROTOBUF_MAGIC) return readProtobuf(new ProtoReader(bytes, magic.length).bytes());
    throw reader.damaged("its header is unknown");
  });
}

function readWritable(reader: WireReader): TokenStorage {
  const entries = <T>(read: () => T): Map<string, T> => {
    const map = new Map<string, T>();
    for (let count = reader.vlong(); count > 0; count--) map.set(reader.text(), read());
    return map;
  };
  return { tokens: entries(() => readToken(reader)), secrets: entries(() => reader.bytes(reader.vlong())) };
}

function readProtobuf(bytes: Uint8Array): TokenStorage {
  const entries = <T>(field: number, read: (entry: ProtoMessage) => T): Map<string, T> =>
    new Map(
      new ProtoMessage(bytes).messages(field).map((entry) => [entry.text(StoredEntry.alias), read(entry)]),
    );
  const tokens = entries(Stored.tokens, (entry) => {
    const token = entry.message(StoredEntry.token);
    return {
      identifier: token.bytes(StoredToken.identifier),
      password: token.bytes(StoredToken.password),
      kind: token.text(StoredToken.kind),
      service: token.text(StoredToken.service),
    };
  });
  return { tokens, secrets: entries(Stored.secrets, (entry) => entry.bytes(StoredEntry.secret)) };
}

function readToken(reader: WireReader): Token {
  const identifier = reader.bytes(reader.vlong());
  return { identifier, password: reader.bytes(reader.vlong()), kind: reader.text(), service: reader.text() };
}

function writeToken(writer: WireWriter, { identifier, password, kind, service }: Token): WireWriter {
  for (const bytes of [identifier, password]) writer.vlong(bytes.length).bytes(bytes);
  return writer.text(kind).text(service);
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
