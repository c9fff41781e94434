import { expect, test, vi } from "vitest";
import { Path } from "../../src/fs/path.js";
import { s3Settings } from "../../src/fs/s3/s3-settings.js";
import { Stores } from "../../src/fs/stores.js";
import { confOf } from "../config/support.js";

function settingsOf(options: Record<string, string>, env = {}, observer = {}) {
  const keys = Object.entries(options).map(([option, value]) => [`fs.s3a.${option}`, value]);
  return s3Settings(new Path("s3a://logs/"), confOf(Object.fromEntries(keys), { env }), observer);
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
])("endpoint and region of %j", (options, endpoint, region) => {
  const settings = settingsOf(options);
  expect([settings.endpoint?.href, settings.region]).toEqual([endpoint, region]);
});

const S3A = "org.apache.hadoop.fs.s3a";
const ENVIRONMENT = "software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider";

test.each([
  ["", ["conf"]],
  [`${ENVIRONMENT},${S3A}.SimpleAWSCredentialsProvider`, ["env"]],
  [`${S3A}.TemporaryAWSCredentialsProvider,${S3A}.auth.IAMInstanceCredentialsProvider`, ["role"]],
  [`com.amazonaws.auth.profile.ProfileCredentialsProvider,${ENVIRONMENT}`, ["profile", "env"]],
  [`com.amazonaws.auth.AnonymousAWSCredentials,${ENVIRONMENT}`, ["anonymous"]],
  ["com.amazonaws.auth.DefaultAWSCredentialsProviderChain", ["sdk"]],
  ["old.Name", ["env"]],
])("the providers %j give the sources %j", (providers, expected) => {
  const options = {
    "access.key": "conf",
    "secret.key": "s",
    "aws.credentials.provider": providers,
    "aws.credentials.provider.mapping": `old.Name = ${ENVIRONMENT}`,
  };
  const { credentials } = settingsOf(options, { AWS_ACCESS_KEY_ID: "env", AWS_SECRET_ACCESS_KEY: "s" });
  expect(credentials.map((it) => (it.kind === "keys" ? it.keys.accessKeyId : it.kind))).toEqual(expected);
});

test("a provider that needs Java draws a warning", () => {
  const onWarning = vi.fn();
  const { credentials } = settingsOf({ "aws.credentials.provider": "com.example.Vault" }, {}, { onWarning });
  expect(credentials).toEqual([{ kind: "sdk" }]);
  expect(onWarning.mock.calls).toMatchObject([[{ code: "S3_PROVIDER_IGNORED" }]]);
});

test.each([
  [{ "access.key": "id" }, /fs.s3a.access.key is set, but fs.s3a.secret.key is not/],
  [{ "block.size": "0" }, /fs.s3a.block.size="0".*no block size/],
  [{ endpoint: "ftp://store" }, /Write HOST/],
  [{ "bucket.logs.accesspoint.arn": "arn:aws:s3:eu-west-1:1:accesspoint/a" }, /alias/],
  [{ "proxy.host": "proxy" }, /through a proxy/],
  [{ "encryption.algorithm": "CSE-KMS" }, /decrypts by itself/],
])("%j is refused", (options, message) => expect(() => settingsOf(options)).toThrow(message));

test("keys inside a path are refused without being repeated", async () => {
  const opening = new Stores(confOf({})).of(new Path("s3a://ID:hunter2@bucket/in"));
  await expect(opening).rejects.toThrow(/^(?!.*hunter2).*s3a:\/\/BUCKET\/KEY/);
});
