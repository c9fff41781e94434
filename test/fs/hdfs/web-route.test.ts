import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { Path } from "../../../src/core/fs/path.js";
import type { NameNodeClient } from "../../../src/fs/hdfs/namenode-client.js";
import { WebRoute } from "../../../src/fs/hdfs/web-route.js";
import { tokenOfUrlString, writeCredentials } from "../../../src/security/tokens.js";
import { scratch } from "../../support/cli.js";
import { failure } from "../../support/failure.js";

// What goes to the web address of a mere hdfs://host:port, whose RPC side has answered.

const root = new Path("hdfs://127.0.0.1:1/");
const token = {
  identifier: Buffer.from("who"),
  password: Buffer.from("secret"),
  kind: "HDFS_DELEGATION_TOKEN",
  service: root.authority,
};
const ROOT_TIME = 1000;

type Reply = [status: number, body: object];

const rootChangedAt = (modificationTime: number): Reply => [
  200,
  { FileStatus: { pathSuffix: "", type: "DIRECTORY", length: 0, blockSize: 0, modificationTime } },
];
const invalidToken = (why: string): Reply => [
  403,
  {
    RemoteException: {
      exception: "SecurityException",
      message: `Failed to obtain user group information: org.apache.hadoop.security.token.SecretManager$InvalidToken: ${why}`,
    },
  },
];

/** The server gives `first` to the first request, and the root to any other. */
async function routeTo(first: Reply, rpc: Partial<NameNodeClient>, settings: Record<string, string> = {}) {
  const passwords: (string | undefined)[] = [];
  const server = createServer(({ url }, response) => {
    const shown = /delegation=([^&]*)/.exec(url!)?.[1];
    const [status, body] = passwords.length === 0 ? first : rootChangedAt(ROOT_TIME);
    passwords.push(shown && `${tokenOfUrlString(shown, "").password}`);
    response.writeHead(status).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const tokens = writeCredentials(new Map(rpc.usersToken && [["own", rpc.usersToken]]), new Map());
  const env = { HADOOP_TOKEN_FILE_LOCATION: join(scratch({ tokens }), "tokens") };
  const conf = new Configuration({ confDir: "", env });
  conf.set("dfs.namenode.http-address", `127.0.0.1:${(server.address() as AddressInfo).port}`);
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  const answers = {
    status: async () => ({ modificationTime: ROOT_TIME }),
    serverDefaults: async () => ({ keyProviderUri: "" }),
  };
  const route = new WebRoute(root, { ...answers, ...rpc } as NameNodeClient, conf, {});
  onTestFinished(() => route.close().finally(() => server.close()));
  return { use: async () => (await route.open()).status(root), passwords };
}

const ACCEPTED = { "splitwright.allow.plain.http": "true" };

it.each<[string, Reply, string]>([
  ["does not know it", invalidToken("Token for real user: , can't be found in cache"), "BAD_TOKEN"],
  ["takes no tokens", [401, {}], "BAD_TOKEN"],
  ["has another root", rootChangedAt(5), "WRONG_CLUSTER"],
])("keeps a token's password from a server that %s", async (_, reply, code) => {
  const settings = { ...ACCEPTED, "splitwright.hdfs.delegation.service": "gateway:14000" };
  const { use, passwords } = await routeTo(reply, { usersToken: token }, settings);
  await expect(use()).rejects.toMatchObject(failure(code));
  expect(passwords).toEqual([""]);
});

it.each<[string, Reply]>([
  ["issued it", invalidToken("token (token for who: sequenceNumber=1) is invalid, password doesn't match")],
  ["checks no tokens and has the same root", rootChangedAt(ROOT_TIME)],
])("gives a token's password to a server that %s", async (_, reply) => {
  const { use, passwords } = await routeTo(reply, { usersToken: token }, ACCEPTED);
  await use();
  expect(passwords).toEqual(["", "secret"]);
});

it("sends nothing over plain HTTP after a Kerberos login, even where nothing is encrypted", async () => {
  const { use, passwords } = await routeTo(rootChangedAt(ROOT_TIME), { isAuthenticated: true });
  await expect(use()).rejects.toMatchObject(
    failure("PLAIN_HTTP_REFUSED", "Kerberos login", "splitwright.allow.plain.http=true"),
  );
  expect(passwords).toEqual([]);
});

it.each([
  [true, ACCEPTED],
  [false, {}],
])("takes plain HTTP where a login was needed: %s, under %j", async (isAuthenticated, settings) => {
  const { use } = await routeTo(rootChangedAt(ROOT_TIME), { isAuthenticated }, settings);
  expect(await use()).toMatchObject({ isDirectory: true });
});
