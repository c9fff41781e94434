import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Path } from "../../src/core/fs/path.js";
import { s3Settings } from "../../src/fs/s3/s3-settings.js";
import { Stores } from "../../src/fs/stores.js";
import { packageFile } from "../../src/support/package-file.js";
import { confOf } from "../config/support.js";
import { scratch } from "../support/cli.js";

/** A name without "fs." or "hadoop." is an option of S3A. */
function settingsOf(options: Record<string, string>, env = {}, root = "s3a://logs/") {
  const keys = Object.entries(options).map(([name, value]) => [
    name.replace(/^(?!fs\.|hadoop\.)/, "fs.s3a."),
    value,
  ]);
  return s3Settings(new Path(root), confOf(Object.fromEntries(keys), { env }), {});
}

test.each([
  [{}, undefined, "us-east-1"],
  [{ endpoint: "https://s3.amazonaws.com" }, undefined, "us-east-1"],
  [{ endpoint: "s3.amazonaws.com", "endpoint.region": "eu-west-2" }, undefined, "eu-west-2"],
  [
    { endpoint: "s3.us-gov-west-1.amazonaws.com" },
    "https://s3.us-gov-west-1.amazonaws.com/",
    "us-gov-west-1",
  ],
  [{ endpoint: "s3-eu-west-1.amazonaws.com" }, "https://s3-eu-west-1.amazonaws.com/", "eu-west-1"],
  [{ endpoint: "store:9000", "connection.ssl.enabled": "false" }, "http://store:9000/", "us-east-1"],
  [{ endpoint: "a", "bucket.logs.endpoint": "b", "bucket.other.endpoint": "c" }, "https://b/", "us-east-1"],
])("endpoint and region of %j", async (options, endpoint, region) => {
  const settings = await settingsOf(options);
  expect([settings.endpoint?.href, settings.region]).toEqual([endpoint, region]);
});

const S3A = "org.apache.hadoop.fs.s3a";
const ENVIRONMENT = "software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider";

test.each([
  ["", ["conf"]],
  [`${ENVIRONMENT},${S3A}.SimpleAWSCredentialsProvider`, ["env"]],
  [`${S3A}.TemporaryAWSCredentialsProvider,${S3A}.auth.IAMInstanceCredentialsProvider`, ["machine"]],
  [`com.amazonaws.auth.profile.ProfileCredentialsProvider,${ENVIRONMENT}`, ["profile", "env"]],
  [`com.amazonaws.auth.AnonymousAWSCredentials,${ENVIRONMENT}`, ["anonymous"]],
  ["com.amazonaws.auth.DefaultAWSCredentialsProviderChain", ["env"]],
  ["com.amazonaws.auth.WebIdentityTokenCredentialsProvider", ["webIdentity"]],
  ["software.amazon.awssdk.auth.credentials.ProcessCredentialsProvider", ["refused"]],
  [`com.example.SimpleAWSCredentialsProvider,${ENVIRONMENT}`, ["refused"]],
  ["old.Name", ["env"]],
])("the providers %j give the sources %j", async (providers, expected) => {
  const options = {
    "access.key": "conf",
    "secret.key": "s",
    "aws.credentials.provider": providers,
    "aws.credentials.provider.mapping": `old.Name = ${ENVIRONMENT}`,
  };
  const { credentials } = await settingsOf(options, { AWS_ACCESS_KEY_ID: "env", AWS_SECRET_ACCESS_KEY: "s" });
  expect(credentials.map((it) => (it.kind === "keys" ? it.keys.accessKeyId : it.kind))).toEqual(expected);
});

test("a role is asked for as S3A asks for it", async () => {
  const { credentials } = await settingsOf({
    "aws.credentials.provider": `${S3A}.auth.AssumedRoleCredentialProvider`,
    "bucket.logs.assumed.role.arn": "arn",
    "assumed.role.session.name": "etl",
    "assumed.role.session.duration": "1h",
    "assumed.role.external.id": "id",
    "access.key": "own",
    "secret.key": "s",
  });
  expect(credentials).toMatchObject([
    {
      request: { RoleArn: "arn", RoleSessionName: "etl", DurationSeconds: 3600, ExternalId: "id" },
      sources: [{ keys: { accessKeyId: "own" } }],
    },
  ]);
});

test("an encryption context goes with a KMS key", async () => {
  const { encryption } = await settingsOf({
    "encryption.algorithm": "DSSE-KMS",
    "encryption.context": "a=1, b = 2",
  });
  expect(encryption).toEqual({
    ServerSideEncryption: "aws:kms:dsse",
    SSEKMSEncryptionContext: btoa('{"a":"1","b":"2"}'),
  });
});

test("EMR's settings count on its scheme, also from its own file", async () => {
  const property = ([name, value]: string[]) =>
    `<property><name>fs.s3.${name}</name><value>${value}</value></property>`;
  const properties = [
    ["enableServerSideEncryption", "true"],
    ["serverSideEncryption.kms.keyId", "payroll"],
    ["canned.acl", "BucketOwnerFullControl"],
    ["awsAccessKeyId", "emr"],
    ["awsSecretAccessKey", "s"],
  ];
  const site = `<configuration>${properties.map(property).join("")}</configuration>`;
  const env = { HADOOP_CONF_DIR: scratch({ "emrfs-site.xml": site }) };
  expect(await settingsOf({}, env, "s3://logs/")).toMatchObject({
    encryption: { ServerSideEncryption: "aws:kms", SSEKMSKeyId: "payroll" },
    acl: "bucket-owner-full-control",
    credentials: [{ keys: { accessKeyId: "emr" } }],
  });
  expect((await settingsOf({}, env, "s3a://logs/")).encryption).toEqual({});
});

test.each([
  "cse.enabled",
  "customAWSCredentialsProvider",
  "authorization.roleMapping",
  "s3AccessGrants.enabled",
])("EMR's fs.s3.%s is refused", (option) =>
  expect(settingsOf({ [`fs.s3.${option}`]: "true" }, {}, "s3://logs/")).rejects.toThrow(option),
);

// Made by `hadoop credential create` under the password "open sesame". It holds fs.s3a.bucket.logs.access.key.
const STORE = packageFile("test/fixtures/s3a/keys.jceks");

test("a credential store beats the settings, and takes its password from a file too", async () => {
  const options = {
    "hadoop.security.credential.provider.path": `user:///,jceks://s3a@logs/own.jceks,jceks://file${STORE}`,
    "hadoop.security.credstore.java-keystore-provider.password-file": "password",
    "bucket.logs.access.key": "plain",
    "secret.key": "s",
  };
  const { credentials } = await settingsOf(options, {
    HADOOP_CONF_DIR: scratch({ password: "open sesame\n" }),
  });
  expect(credentials).toMatchObject([{ keys: { accessKeyId: "stored", secretAccessKey: "s" } }]);
});

test.each([
  ["another password", readFileSync(STORE), /has another password.*HADOOP_CREDSTORE_PASSWORD/],
  ["text", "fs.s3a.access.key=a-secret-that-is-long", /is no JCEKS file/],
])("a credential store with %s is refused", async (_, store, message) => {
  const path = `localjceks://file${scratch({ store })}/store`;
  await expect(settingsOf({ "security.credential.provider.path": path })).rejects.toThrow(message);
});

test.each([
  [{ "access.key": "id" }, /fs.s3a.access.key is set, but fs.s3a.secret.key is not/],
  [{ "block.size": "0" }, /fs.s3a.block.size="0".*no block size/],
  [{ endpoint: "ftp://store" }, /Write HOST/],
  [{ "bucket.logs.accesspoint.arn": "arn:aws:s3:eu-west-1:1:accesspoint/a" }, /alias/],
  [{ "proxy.host": "proxy" }, /through a proxy/],
  [{ "encryption.algorithm": "CSE-KMS" }, /decrypts by itself/],
  [{ "bucket.logs.fs.s3a.server-side-encryption-algorithm": "SSE-C" }, /decrypts by itself/],
  [{ "encryption.algorithm": "AES256", "server-side-encryption-algorithm": "SSE-KMS" }, /older name/],
  [{ "aws.credentials.provider": `${S3A}.auth.AssumedRoleCredentialProvider` }, /Name the role/],
  [{ "signing-algorithm": "RazSigner" }, /signed by a Java class/],
  [{ "delegation.token.binding": "com.example.BrokerTokenBinding" }, /delegation tokens/],
  [{ "security.credential.provider.path": "bcfks://file/keys" }, /Only jceks/],
])("%j is refused", (options, message) => expect(settingsOf(options)).rejects.toThrow(message));

test("keys inside a path are refused without being repeated", async () => {
  const opening = new Stores(confOf({})).of(new Path("s3a://ID:hunter2@bucket/in"));
  await expect(opening).rejects.toThrow(/^(?!.*hunter2).*s3a:\/\/BUCKET\/KEY/);
});
