import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, it, onTestFinished, vi } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { Path } from "../../../src/core/fs/path.js";
import { Stores } from "../../../src/fs/stores.js";
import { jobTokens, renewerFor } from "../../../src/runner/yarn/job-tokens.js";
import { writeCredentials } from "../../../src/security/tokens.js";
import { WireWriter } from "../../../src/support/data-streams.js";
import { krb5Conf } from "../../hadoop/support/kdc.js";
import { scratch } from "../../support/cli.js";
import { failure } from "../../support/failure.js";
import { closedPort } from "../../support/fault-proxy.js";

// What a healthy cluster does not show. test/hadoop/kerberos.test.ts holds the tokens against Hadoop's.

const PRINCIPAL = "yarn.resourcemanager.principal";
const SECRETS = "mapreduce.job.credentials.json";

function configured(settings: Record<string, string>) {
  const conf = new Configuration({ confDir: "", env: {} });
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}

async function tokensFor(settings: Record<string, string>, directory: string = "file:///staging") {
  const conf = configured(settings);
  const stores = new Stores(conf);
  onTestFinished(() => stores.close());
  const warnings: object[] = [];
  const observer = { onWarning: (warning: object) => warnings.push(warning) };
  return { ...(await jobTokens(conf, new Path(directory), { conf, stores, observer })), warnings };
}

it("names the first ResourceManager as the renewer, but not for an excluded cluster", () => {
  const conf = configured({
    [PRINCIPAL]: "yarn/_HOST@CORP",
    "yarn.resourcemanager.ha.enabled": "true",
    "yarn.resourcemanager.ha.rm-ids": "a,b",
    "yarn.resourcemanager.hostname.a": "First",
    "yarn.resourcemanager.hostname.b": "second",
    "mapreduce.job.hdfs-servers.token-renewal.exclude": "far",
  });
  expect(renewerFor(new Path("hdfs://near/"), conf)).toBe("yarn/first@CORP");
  expect(renewerFor(new Path("hdfs://far:8020/"), conf)).toBe("");
  expect(() => renewerFor(new Path("hdfs://near/"), conf.unset(PRINCIPAL))).toThrow(PRINCIPAL);
});

it("reads a file of secrets as an editor on Windows saves it", async () => {
  const directory = scratch({ secrets: '\uFEFF{\r\n  "database": "hünter2"\r\n}\r\n' });
  const { secrets } = await tokensFor({ [SECRETS]: `${directory}/secrets` });
  expect([...secrets]).toEqual([["database", Buffer.from("hünter2")]]);
});

it.each([
  ['{"database": hunter2}', "it is not JSON"],
  ['["hunter2"]', "no object of strings"],
  ['{"database": {"password": "hunter2"}}', "no object of strings"],
])("refuses the secrets %s without showing them", async (secrets, words) => {
  const error = await tokensFor({ [SECRETS]: `${scratch({ secrets })}/secrets` }).catch((error) => error);
  expect(error).toMatchObject(failure("BAD_CONF_VALUE", SECRETS, words));
  expect(error.message).not.toContain("hunter2");
});

async function withoutTicket() {
  const config = `${scratch({ "krb5.conf": krb5Conf(await closedPort()) })}/krb5.conf`;
  vi.stubEnv("KRB5CCNAME", "MEMORY:").stubEnv("KRB5_CONFIG", config);
  onTestFinished(() => void vi.unstubAllEnvs());
}

it.each([
  ["fs.s3a.delegation.token.binding", "s3a://lake"],
  ["fs.s3a.bucket.lake.delegation.token.binding", "s3a://lake"],
  ["fs.azure.enable.delegation.token", "abfs://data@lake.test"],
])("refuses a job for which %s asks for a token, unless the user brings it", async (key, service) => {
  await withoutTicket();
  const settings = {
    "hadoop.security.authentication": "kerberos",
    "mapreduce.job.hdfs-servers": service,
    "fs.s3a.endpoint": "http://127.0.0.1:1",
    [key]: "true",
  };
  await expect(tokensFor(settings)).rejects.toMatchObject(failure("BAD_TOKEN", key, "fetchdt"));
  const withTokenFor = (service: string) => {
    const token = { identifier: Buffer.of(), password: Buffer.of(), kind: "cloud", service };
    const file = `${scratch({ tokens: writeCredentials(new Map([["own", token]]), new Map()) })}/tokens`;
    return tokensFor({ ...settings, "mapreduce.job.credentials.binary": file });
  };
  await expect(withTokenFor(`${service}-old`)).rejects.toMatchObject(failure("BAD_TOKEN", key));
  for (const own of [service, `${service}/`]) expect((await withTokenFor(own)).tokens.size).toBe(1);
});

it("warns of a token that it cannot cancel, without showing it", async () => {
  await withoutTicket();
  const fields = new WireWriter().text("who").text("password").text("WEBHDFS delegation").text("where");
  const urlString = fields.finish().toString("base64url");
  const server = createServer(({ url }, response) => {
    if (url!.includes("op=CANCEL")) response.writeHead(500).end(`cannot serve ${url}`);
    else response.end(JSON.stringify({ Token: { urlString } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());

  const { tokens, cancelUnused, warnings } = await tokensFor(
    {
      "hadoop.security.authentication": "kerberos",
      "dfs.client.ignore.namenode.default.kms.uri": "true",
      [PRINCIPAL]: "yarn",
    },
    `webhdfs://127.0.0.1:${(server.address() as AddressInfo).port}/staging`,
  );
  expect(tokens.size).toBe(1);
  await cancelUnused();
  expect(warnings).toEqual([{ code: "TOKEN_NOT_CANCELLED", message: expect.stringContaining("HTTP 500") }]);
  expect(JSON.stringify(warnings)).not.toContain(urlString);
});
