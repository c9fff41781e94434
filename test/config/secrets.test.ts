import { expect, test } from "vitest";
import { MASK, maskText } from "../../src/core/config/secrets.js";
import { confOf } from "./support.js";

test.each([
  "fs.s3a.secret.key",
  "fs.s3a.bucket.logs.access.key",
  "fs.s3a.session.token",
  "fs.s3a.server-side-encryption.key",
  "fs.s3n.awsSecretAccessKey",
  "fs.azure.account.key.store.blob.core.windows.net",
  "fs.azure.account.oauth2.client.secret.store.dfs.core.windows.net",
  "fs.gs.auth.service.account.private.key",
  "ssl.server.keystore.password",
  "ssl.keystore.pass",
  "hadoop.zk.auth",
  "yarn.app.mapreduce.am.env.AWS_SECRET_ACCESS_KEY",
])("%s is a secret", (key) => expect(confOf({ [key]: "x" }).getMasked(key)).toBe(MASK));

test.each([
  "mapreduce.job.output.key.class",
  "fs.s3a.aws.credentials.provider",
  "stream.map.input.ignoreKey",
])("%s is not", (key) => expect(confOf({ [key]: "x" }).getMasked(key)).toBe("x"));

test.each([
  ["s3a://ID:se/cr+et@bucket/a", `s3a://ID:${MASK}@bucket/a`],
  ["jdbc:mysql://db/x?user=u&password=p&ssl=1", `jdbc:mysql://db/x?user=u&password=${MASK}&ssl=1`],
  ["http://nn/webhdfs/v1/?op=OPEN&delegation=abc", `http://nn/webhdfs/v1/?op=OPEN&delegation=${MASK}`],
  ["A=1,AWS_SECRET_ACCESS_KEY=x/y,B=2", `A=1,AWS_SECRET_ACCESS_KEY=${MASK},B=2`],
  ["OPTS=-Ddb.password='a b' -Xmx1g", `OPTS=-Ddb.password=${MASK} -Xmx1g`],
  ["load.py --password hunter2 --user me", `load.py --password ${MASK} --user me`],
  ["load.py --api-key 'a b' --token=c", `load.py --api-key ${MASK} --token=${MASK}`],
  ['{"user": "me", "password": "a b"}', `{"user": "me", "password": ${MASK}}`],
  ["psql --no-password --host db", "psql --no-password --host db"],
  ["load.py --password-file pw.txt", "load.py --password-file pw.txt"],
  ["hdfs://nn:8020/user/a@b", "hdfs://nn:8020/user/a@b"],
  ["hdfs://nn:8020,user@EXAMPLE.COM", "hdfs://nn:8020,user@EXAMPLE.COM"],
])("maskText(%s)", (text, masked) => expect(maskText(text)).toBe(masked));

test("a secret stays masked however it is reached", () => {
  const conf = confOf(
    {
      "db.password": "hunter2",
      name: "db.password",
      direct: "x${db.password}",
      nested: "${direct}",
      computed: "${${name}}",
      fromEnv: "${env.API_TOKEN:-none}",
      url: "${base}/path",
      base: "https://me:hunter2@host",
      // Shown alone, a part of a secret would give it away too.
      "other.password": "${part}",
      part: "hunter2",
    },
    { env: { API_TOKEN: "hunter2" } },
  );
  for (const [key] of conf) expect(conf.describe(key)).not.toContain("hunter2");
  expect(conf.getMasked("url")).toBe(`https://me:${MASK}@host/path`);
  expect(() => conf.getInt("nested", 0)).toThrow(`nested="${MASK}"`);
});

test("a site's own list of sensitive keys is honoured", () => {
  const conf = confOf({
    "hadoop.security.sensitive-config-keys": "[broken, ^corp\\..*pin$",
    "corp.door.pin": "1234",
  });
  expect(conf.getMasked("corp.door.pin")).toBe(MASK);
});
