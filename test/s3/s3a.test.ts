// Against Hadoop 3.4.2's own S3A, on MinIO. `npm run test:s3 -- s3a --update` records its answers again.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  GetObjectCommand,
  GetObjectTaggingCommand,
  HeadObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
} from "@aws-sdk/client-s3";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { packageFile } from "../../src/support/package-file.js";
import { askPeer } from "../engines/peers.js";
import { shell } from "../support/shell.js";
import { CASES, OBJECTS, SHARED_NAMES } from "./s3a-cases.js";
import { admin, bucketOf, s3Conf, settingsFor } from "./support/bucket.js";
import { startKeyServer } from "./support/key-server.js";
import { KMS_KEY } from "./support/minio.js";

const questions: object[] = [];
let answers: Awaited<ReturnType<typeof askPeer>>;

/** One JVM answers all the questions, once they have been gathered. */
function ask(kind: string, args: readonly string[], settings = {}, port?: number) {
  const all = {
    ...settingsFor(port),
    "fs.s3a.endpoint.region": "us-east-1",
    "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    "fs.s3a.retry.throttle.interval": "1ms",
    ...settings,
  };
  const index = questions.push({ ask: kind, args, settings: all }) - 1;
  return () => answers[index];
}

const recording = (name: string) => packageFile(`test/fixtures/s3a/${name}.jsonl`);
const jsonLinesOf = (values: unknown[]) => values.map((value) => `${JSON.stringify(value)}\n`).join("");

/** All that can be learned of each object in a bucket. */
async function contentsOf(Bucket: string) {
  const { Contents = [] } = await admin.send(new ListObjectsV2Command({ Bucket }));
  const described = Contents.map(async ({ Key }) => {
    const head = await admin.send(new HeadObjectCommand({ Bucket, Key }));
    const { TagSet = [] } = await admin.send(new GetObjectTaggingCommand({ Bucket, Key }));
    const { Body } = await admin.send(new GetObjectCommand({ Bucket, Key }));
    const tags = Object.fromEntries(TagSet.map(({ Key, Value }) => [Key, Value]));
    const end = Buffer.from(await Body!.transformToByteArray()).toString(
      "hex",
      Math.max(0, head.ContentLength! - 8),
    );
    const kept = /^(?:Content[LTED]|CacheControl|Metadata|StorageClass|ServerSide|SSE)/;
    return [
      Key,
      { ...Object.fromEntries(Object.entries(head).filter(([name]) => kept.test(name))), tags, end },
    ];
  });
  return Object.fromEntries(await Promise.all(described));
}

describe("recorded plans", async () => {
  const bucket = await bucketOf(OBJECTS);
  for (const [name, { paths, settings, planner }] of Object.entries(CASES)) {
    const splits = ask(
      planner,
      paths.map((path) => `s3a://${bucket}/${path}`),
      settings,
    );
    test(name, () =>
      expect(jsonLinesOf(splits()).replaceAll(bucket, "recorded")).toMatchFileSnapshot(recording(name)),
    );
  }
});

describe("recorded answers on an object that has a directory's name", async () => {
  const { keys, patterns, mounted, listings, keysToChange, changes } = SHARED_NAMES;
  const servers = await Promise.all(
    [keys, ...changes.map(() => keysToChange)].map((it) => startKeyServer(it)),
  );
  afterAll(() => servers.forEach(({ close }) => close()));
  const settings = { ...CASES.tree.settings, "fs.viewfs.mounttable.v.link./in": "s3a://bucket/in" };
  const words = (line: string) => line.replaceAll("in", "s3a://bucket/in").split(" ");
  const inputs = [...patterns.map((it) => `s3a://bucket/${it}`), ...mounted.map((it) => `viewfs://v/${it}`)];
  const files = inputs.map((input) => ask("files", [input], settings, servers[0].port));
  const printed = listings.map((line) => ask("fs", words(line), {}, servers[0].port));
  const changed = changes.map((line, at) => ask("fs", words(line), {}, servers[at + 1].port));

  test("files, listings and changes", () =>
    expect(
      jsonLinesOf([
        ...inputs.map((input, at) => ({ input, files: files[at]() })),
        ...listings.map((line, at) => ({ line, stdout: printed[at]().stdout })),
        ...changes.map((line, at) => ({
          line,
          status: changed[at]().status,
          keys: [...servers[at + 1].keys].sort(),
        })),
      ]),
    ).toMatchFileSnapshot(recording("shared-names")));
});

const KMS = { ServerSideEncryption: "aws:kms", SSEKMSKeyId: KMS_KEY } as const;
const IN_PARTS = { "fs.s3a.multipart.threshold": "6M", "fs.s3a.multipart.size": "5M" };

describe.each([
  ["no settings", {}],
  [
    "other encryption and another class",
    { "fs.s3a.encryption.algorithm": "AES256", "fs.s3a.create.storage.class": "standard" },
  ],
  ["SSE-KMS", { "fs.s3a.encryption.algorithm": "SSE-KMS", "fs.s3a.encryption.key": KMS_KEY }],
])("under %s", async (_, given) => {
  const settings = { ...IN_PARTS, ...given };
  const described = {
    Metadata: { "x-amz-key-v2": "wrapped", colour: "dark red" },
    ContentType: "text/csv",
    ContentEncoding: "gzip",
    ContentDisposition: "inline",
    CacheControl: "no-store",
    StorageClass: "REDUCED_REDUNDANCY",
    Tagging: "team=pay%20roll&a%2Fb=c%2Bd",
  } as const;
  const bodies = { empty: Buffer.alloc(0), small: randomBytes(100), large: randomBytes(7 * 2 ** 20) };
  const kinds = { plain: {}, aes: { ServerSideEncryption: "AES256" }, kms: KMS } as const;
  const [theirs, ours] = await Promise.all(
    [0, 1].map(async () => {
      const Bucket = await bucketOf({});
      const marker = { Key: "d/nothing/", Body: bodies.empty, ContentType: "application/x-directory" };
      await admin.send(new PutObjectCommand({ Bucket, ...marker }));
      for (const [size, Body] of Object.entries(bodies)) {
        for (const [kind, encryption] of Object.entries(kinds)) {
          const Key = `d/${kind}/${size} é+`;
          await admin.send(new PutObjectCommand({ Bucket, Key, Body, ...described, ...encryption }));
        }
      }
      return Bucket;
    }),
  );
  const move = (bucket: string) => ["-mv", `s3a://${bucket}/d`, `s3a://${bucket}/moved`];
  const answer = ask("fs", move(theirs), settings);

  test("a move keeps what S3A's keeps", async () => {
    const before = await contentsOf(ours);
    expect([answer().status, await shell(move(ours), s3Conf(settings))]).toMatchObject([0, { status: 0 }]);
    const after = await contentsOf(ours);
    // S3A loses the tags of an object that it copies in parts.
    const withoutTags = (contents: object) =>
      Object.entries(contents).map(([key, it]) => [key, { ...it, tags: {} }]);
    expect(withoutTags(after)).toEqual(withoutTags(await contentsOf(theirs)));
    expect(Object.keys(after)).toHaveLength(10);
    for (const size of Object.keys(bodies))
      expect(after[`moved/kms/${size} é+`]).toEqual(before[`d/kms/${size} é+`]);
  });
});

describe("a new file", async () => {
  const home = mkdtempSync(join(tmpdir(), "splitwright-"));
  afterAll(() => rmSync(home, { recursive: true }));
  writeFileSync(join(home, "file"), "text");
  const store = `jceks://file${home}/keys.jceks`;
  const stored = {
    "fs.s3a.secret.key": settingsFor()["fs.s3a.secret.key"],
    "fs.s3a.encryption.algorithm": "AES256",
  };
  for (const [key, value] of Object.entries(stored))
    ask("credential", ["create", key, "-value", value, "-provider", store]);

  const cases: Record<string, Record<string, string>> = {
    "the bucket's older names beside the site's newer ones": {
      "fs.s3a.encryption.algorithm": "AES256",
      "fs.s3a.bucket.B.server-side-encryption-algorithm": "SSE-KMS",
      "fs.s3a.bucket.B.server-side-encryption.key": KMS_KEY,
    },
    "the bucket's long names": {
      "fs.s3a.secret.key": "wrong",
      "fs.s3a.bucket.B.fs.s3a.secret.key": stored["fs.s3a.secret.key"],
      "fs.s3a.bucket.B.fs.s3a.encryption.algorithm": "AES256",
    },
    "a bucket that switches the site's encryption off": {
      "fs.s3a.encryption.algorithm": "AES256",
      "fs.s3a.bucket.B.encryption.algorithm": "",
    },
    "the site's older name, in lower case": { "fs.s3a.server-side-encryption-algorithm": "aes256" },
    "a class and an encoding": {
      "fs.s3a.create.storage.class": "reduced_redundancy",
      "fs.s3a.object.content.encoding": "gzip",
    },
    "the site's credential store": {
      "fs.s3a.secret.key": "wrong",
      "hadoop.security.credential.provider.path": store,
    },
    "the bucket's credential store, after one that is missing": {
      "fs.s3a.secret.key": "wrong",
      "fs.s3a.bucket.B.security.credential.provider.path": `jceks://file${home}/none.jceks,local${store}`,
    },
    "an unknown algorithm": { "fs.s3a.encryption.algorithm": "ROT13" },
    "AES256 with a key": { "fs.s3a.encryption.algorithm": "AES256", "fs.s3a.encryption.key": KMS_KEY },
  };
  for (const [name, given] of Object.entries(cases)) {
    const [theirs, ours] = [await bucketOf({}), await bucketOf({})];
    const settingsOf = (bucket: string) => JSON.parse(JSON.stringify(given).replaceAll(".B.", `.${bucket}.`));
    const put = (bucket: string) => ["-put", `${home}/file`, `s3a://${bucket}/file`];
    const answer = ask("fs", put(theirs), settingsOf(theirs));
    test(`is stored or refused as by S3A under ${name}`, async () => {
      const { status } = await shell(put(ours), s3Conf(settingsOf(ours)));
      expect([status === 0, await contentsOf(ours)]).toEqual([
        answer().status === 0,
        await contentsOf(theirs),
      ]);
      expect(status === 0).toBe(!/unknown|with a key/.test(name));
    });
  }
});

beforeAll(async () => {
  answers = await askPeer("s3a", "S3aPeer", questions);
});
