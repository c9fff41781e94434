import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../support/cli.js";
import { at, bucketOf, list, open, server, settingsFor } from "./support/bucket.js";
import { startMinio } from "./support/minio.js";

const bucket = await bucketOf({ a: "x" });
const S3A = "org.apache.hadoop.fs.s3a";
const withProviders = (providers: string, settings = {}) =>
  open(bucket, { "fs.s3a.aws.credentials.provider": providers, "fs.s3a.secret.key": "wrong", ...settings });

function setVariables(variables: Record<string, string>) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test("a listed profile signs, whatever keys the configuration and the environment hold", async () => {
  setVariables({ AWS_ACCESS_KEY_ID: "other", AWS_SECRET_ACCESS_KEY: "wrong" });
  const profile = (name: string, secret: string) =>
    `[${name}]\naws_access_key_id=${server.accessKeyId}\naws_secret_access_key=${secret}\n`;
  const home = scratch({ keys: profile("default", "wrong") + profile("work", server.secretAccessKey) });
  const as = (name: string) =>
    withProviders(`${S3A}.auth.ProfileAWSCredentialsProvider`, {
      "fs.s3a.auth.profile.file": `${home}/keys`,
      "fs.s3a.auth.profile.name": name,
    });
  expect(await list(await as("work"), "")).toEqual(["a"]);
  await expect(list(await as("default"), "")).rejects.toThrow(/secret key is wrong/);
  await expect(list(await as("absent"), "")).rejects.toMatchObject({ code: "NO_CREDENTIALS" });
});

test("a source without keys gives way to the next: a container's role, or no signature", async () => {
  const providers = `${S3A}.auth.IAMInstanceCredentialsProvider,com.amazonaws.auth.AnonymousAWSCredentials`;
  await expect(list(await withProviders(providers), "")).rejects.toThrow(/denied access/);

  const role = { AccessKeyId: server.accessKeyId, SecretAccessKey: server.secretAccessKey, Token: "" };
  const agent = createServer((_, reply) =>
    reply.end(JSON.stringify({ ...role, Expiration: "2999-01-01T00:00:00Z" })),
  );
  onTestFinished(() => void agent.close());
  await once(agent.listen(0, "127.0.0.1"), "listening");
  setVariables({
    AWS_CONTAINER_CREDENTIALS_FULL_URI: `http://127.0.0.1:${(agent.address() as AddressInfo).port}/`,
  });
  expect(await list(await withProviders(providers), "")).toEqual(["a"]);
});

const asRole = (settings: Record<string, string>) =>
  open(bucket, {
    "fs.s3a.aws.credentials.provider": `${S3A}.auth.AssumedRoleCredentialProvider,${S3A}.SimpleAWSCredentialsProvider`,
    "fs.s3a.assumed.role.arn": "arn:aws:iam::000000000000:role/reader",
    "fs.s3a.assumed.role.sts.endpoint": `http://127.0.0.1:${server.port}`,
    ...settings,
  });

test("an assumed role acts, under its policy, in place of the keys behind it", async () => {
  const Statement = [{ Effect: "Allow", Action: ["s3:Get*", "s3:List*"], Resource: ["arn:aws:s3:::*"] }];
  const s3 = await asRole({
    "fs.s3a.assumed.role.policy": JSON.stringify({ Version: "2012-10-17", Statement }),
  });
  await expect(s3.delete(at(s3, "a"))).rejects.toMatchObject({ code: "PERMISSION_DENIED" });
  expect(await list(s3, "")).toEqual(["a"]);
});

test("a role that is refused does not give way to the next provider", async () => {
  const s3 = await asRole({ "fs.s3a.assumed.role.policy": "not a policy" });
  await expect(list(s3, "")).rejects.toThrow(/cannot assume the role arn:aws:iam::0+:role\/reader/);
});

test("a provider that needs Java is refused once it is reached", async () => {
  const listed = async (providers: string) =>
    list(await open(bucket, { "fs.s3a.aws.credentials.provider": providers }), "");
  const simple = `${S3A}.SimpleAWSCredentialsProvider`;
  expect(await listed(`${simple},com.example.Vault`)).toEqual(["a"]);
  await expect(listed(`com.example.Vault,${simple}`)).rejects.toThrow(/com.example.Vault.*cannot run here/);
});

test("a bucket in another region is followed once, from a HEAD too, unless that is forbidden", async () => {
  const { server: far, stop } = await startMinio("eu-north-1");
  onTestFinished(stop);
  const endpoint = `http://127.0.0.1:${far.port}`;
  const client = new S3Client({
    endpoint,
    region: "eu-north-1",
    forcePathStyle: true,
    credentials: { ...far },
  });
  await client.send(new CreateBucketCommand({ Bucket: "far" }));
  const settings = { ...settingsFor(far.port), "fs.s3a.secret.key": far.secretAccessKey };

  const requested = vi.fn();
  subscribe("http.client.request.start", requested);
  onTestFinished(() => void unsubscribe("http.client.request.start", requested));
  const s3 = await open("far", settings);
  expect(await s3.status(at(s3, "absent"))).toBeUndefined();
  expect(await list(s3, "")).toEqual([]);
  // One refused, a HEAD and two listings.
  expect(requested).toHaveBeenCalledTimes(4);

  const bound = await open("far", { ...settings, "fs.s3a.cross.region.access.enabled": "false" });
  await expect(list(bound, "")).rejects.toMatchObject({ code: "WRONG_REGION" });
});
