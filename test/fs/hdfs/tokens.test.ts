import { join } from "node:path";
import { expect, it } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { findToken } from "../../../src/fs/hdfs/users-token.js";
import { Path } from "../../../src/core/fs/path.js";
import { credentialsOf } from "../../../src/security/credentials.js";
import { urlStringOf } from "../../../src/security/tokens.js";
import { WireWriter } from "../../../src/support/data-streams.js";
import { scratch } from "../../support/cli.js";
import { failure } from "../../support/failure.js";

function credentials(tokens: [kind: string, service: string][]) {
  const writer = new WireWriter().bytes(Buffer.from("HDTS\0")).vlong(tokens.length);
  for (const [kind, service] of tokens)
    writer.text("alias").text("id").text("password").text(kind).text(service);
  return writer.vlong(0).finish();
}

function configured(settings: Record<string, string>, env = {}) {
  const conf = new Configuration({ confDir: "", env });
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}

async function find(contents: Uint8Array | string, name = "tokens") {
  const env = { HADOOP_TOKEN_FILE_LOCATION: join(scratch({ tokens: contents }), name) };
  const conf = configured({ "dfs.namenode.rpc-address.ns": "localhost:8020" }, env);
  return findToken(new Path("hdfs://ns/"), conf, credentialsOf(conf), {});
}

it.each(["ha-hdfs:ns", "ha-swebhdfs:ns", "localhost:8020", "127.0.0.1:9870"])(
  "picks the token for %s",
  async (service) => {
    const file = credentials([
      ["RM_DELEGATION_TOKEN", "localhost:8020"],
      ["HDFS_DELEGATION_TOKEN", "ha-hdfs:other"],
      ["HDFS_DELEGATION_TOKEN", service],
    ]);
    expect(await find(file)).toMatchObject({ kind: "HDFS_DELEGATION_TOKEN", service });
  },
);

it.each(["ha-hdfs:other", "127.0.0.1:9000", ""])("keeps the token for '%s' to itself", async (service) => {
  expect(await find(credentials([["HDFS_DELEGATION_TOKEN", service]]))).toBeUndefined();
});

it.each<[string, string, Record<string, string>, boolean]>([
  ["127.0.0.1:8020", "hdfs://localhost/", {}, true],
  ["127.0.0.1:8020", "swebhdfs://localhost:9871/", {}, true],
  ["127.0.0.1:8020", "hdfs://127.0.0.2:8020/", {}, false],
  ["127.0.0.1:8020", "hdfs://localhost:9000/", {}, false],
  ["127.0.0.1:8020", "webhdfs://localhost:14000/", {}, false],
  ["127.0.0.1:9000", "webhdfs://localhost/", { "fs.defaultFS": "hdfs://localhost:9000" }, true],
  ["", "webhdfs://localhost:14000/", { "splitwright.hdfs.delegation.service": "localhost:14000" }, true],
])("the setting's token for '%s' goes to %s under %j: %s", async (service, root, settings, isSent) => {
  const token = urlStringOf({ identifier: Buffer.of(), password: Buffer.of(), kind: "any", service });
  const conf = configured({ ...settings, "splitwright.hdfs.delegation.token": token });
  const warnings: string[] = [];
  const found = await findToken(new Path(root), conf, credentialsOf(conf), {
    onWarning: ({ code }) => warnings.push(code),
  });
  expect([found !== undefined, warnings]).toEqual([isSent, isSent ? [] : ["TOKEN_NOT_SENT"]]);
});

it("names a file that is missing, cut short or something else", async () => {
  const refused = failure("BAD_TOKEN", "HADOOP_TOKEN_FILE_LOCATION", "fetchdt");
  const whole = credentials([["HDFS_DELEGATION_TOKEN", "ha-hdfs:ns"]]);
  await expect(find(whole, "absent")).rejects.toMatchObject(refused);
  for (const bad of ["", "text\n", "HDTS\x01\x7f", whole.subarray(0, 20)])
    await expect(find(bad)).rejects.toMatchObject(refused);
});

it("refuses a setting that is no token, without showing it", async () => {
  const conf = new Configuration({ confDir: "" }).set("splitwright.hdfs.delegation.token", "hunter2");
  const error = await (async () => credentialsOf(conf))().catch((error) => error);
  expect(error).toMatchObject(failure("BAD_TOKEN", "splitwright.hdfs.delegation.token"));
  expect(error.message).not.toContain("hunter2");
});
