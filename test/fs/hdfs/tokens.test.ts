import { join } from "node:path";
import { expect, it } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { findToken } from "../../../src/fs/hdfs/name-service.js";
import { credentialsOf } from "../../../src/security/credentials.js";
import { WireWriter } from "../../../src/support/data-streams.js";
import { scratch } from "../../support/cli.js";
import { failure } from "../../support/failure.js";

const servers = [{ host: "localhost", port: 8020, name: "localhost:8020" }];

function credentials(tokens: [kind: string, service: string][]) {
  const writer = new WireWriter().bytes(Buffer.from("HDTS\0")).vlong(tokens.length);
  for (const [kind, service] of tokens)
    writer.text("alias").text("id").text("password").text(kind).text(service);
  return writer.vlong(0).finish();
}

async function find(contents: Uint8Array | string, name = "tokens") {
  const env = { HADOOP_TOKEN_FILE_LOCATION: join(scratch({ tokens: contents }), name) };
  return findToken("ns", servers, credentialsOf(new Configuration({ confDir: "", env })));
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

it("keeps another cluster's token to itself", async () => {
  expect(await find(credentials([["HDFS_DELEGATION_TOKEN", "ha-hdfs:other"]]))).toBeUndefined();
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
