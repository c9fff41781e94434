import { join } from "node:path";
import { PutBucketPolicyCommand } from "@aws-sdk/client-s3";
import { afterEach, describe, expect, test, vi } from "vitest";
import { scratch } from "../support/cli.js";
import { admin, at, bucketOf, list, open, read, server } from "./support/bucket.js";

const AWKWARD = [
  "a b",
  "a+b",
  "100%",
  "%41",
  "é😀",
  "<&>",
  "q?x=1#y",
  "t_10:00",
  "k=a,",
  "[1]",
  "tab\tx",
  "one\x01",
];
const bucket = await bucketOf({
  "in/": "",
  "in/a": "0123456789",
  "in/b/x": "x",
  "in/b_$folder$": "",
  "in/c": "",
  "in/empty/": "",
  "in-other": "x",
  ...Object.fromEntries(AWKWARD.map((name) => [`odd/${name}/${name}`, name])),
});

describe.each(["1", "2"])("listing, version %s", (version) => {
  const settings = { "fs.s3a.list.version": version };

  test("gives objects, then directories, and hides markers", async () => {
    const s3 = await open(bucket, settings);
    expect(await list(s3, "in")).toEqual(["in/a", "in/c", "in/b/", "in/empty/"]);
    expect(await list(s3, "")).toEqual(["in-other", "in/", "odd/"]);
    expect(await list(s3, "in/empty")).toEqual([]);
    expect(await list(s3, "in/a")).toEqual(["in/a"]);
    expect(await list(s3, "i")).toBeUndefined();
  });

  test("awkward names survive paging, listing and reading", async () => {
    const s3 = await open(bucket, { ...settings, "fs.s3a.paging.maximum": "1" });
    expect((await list(s3, "odd"))?.sort()).toEqual(AWKWARD.map((name) => `odd/${name}/`).sort());
    for (const name of AWKWARD) {
      expect(await list(s3, `odd/${name}`)).toEqual([`odd/${name}/${name}`]);
      expect(String(await read(s3, `odd/${name}/${name}`))).toBe(name);
    }
  });
});

test("a listing goes on past the server's cap of 1,000 keys", async () => {
  const keys = Array.from({ length: 1100 }, (_, index) => `many/${10_000 + index}`);
  const s3 = await open(await bucketOf(Object.fromEntries(keys.map((key) => [key, ""]))));
  expect(await list(s3, "many")).toEqual(keys);
});

test("status tells files, directories and nothing apart", async () => {
  const s3 = await open(bucket, { [`fs.s3a.bucket.${bucket}.block.size`]: "1k" });
  const file = await s3.status(at(s3, "in/a"));
  expect(file).toMatchObject({ isDirectory: false, length: 10, blockSize: 1024 });
  expect(file?.modificationTime).toBeGreaterThan(Date.now() - 3_600_000);
  for (const key of ["", "in", "in/b", "in/empty"])
    expect((await s3.status(at(s3, key)))?.isDirectory).toBe(true);
  expect(await s3.status(at(s3, "in/none"))).toBeUndefined();
});

test("ranges read as they do from a file", async () => {
  const s3 = await open(bucket);
  for (const [start, end] of [[], [3], [0, 1], [2, 5], [8, 99], [4, 4], [10], [20, 30]]) {
    expect(String(await read(s3, "in/a", start, end))).toBe("0123456789".slice(start, end));
  }
  expect(await read(s3, "in/c")).toHaveLength(0);
  expect(await read(s3, "in/c", 0, 5)).toHaveLength(0);
  await expect(read(s3, "in/none")).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("a missing bucket is named, and not taken for a missing path", async () => {
  const s3 = await open("no-such-bucket");
  const message = `s3a://no-such-bucket/in: 127.0.0.1:${server.port} has no such bucket`;
  await expect(list(s3, "in")).rejects.toThrow(message);
  await expect(s3.status(at(s3, "in"))).rejects.toThrow(message);
});

describe("credentials", () => {
  const noKeys = { "fs.s3a.access.key": "", "fs.s3a.secret.key": "" };
  afterEach(() => void vi.unstubAllEnvs());

  test.each([
    ["fs.s3a.secret.key", /the secret key is wrong/],
    ["fs.s3a.access.key", /does not know the access key/],
  ])("a wrong %s is named as the cause", async (key, message) => {
    await expect(list(await open(bucket, { [key]: "incorrect" }), "in")).rejects.toThrow(message);
  });

  test("come from the environment", async () => {
    vi.stubEnv("AWS_ACCESS_KEY_ID", server.accessKeyId);
    vi.stubEnv("AWS_SECRET_ACCESS_KEY", server.secretAccessKey);
    expect(await list(await open(bucket, noKeys), "in/b")).toEqual(["in/b/x"]);
  });

  test("come from a profile", async () => {
    const credentials = `[work]\naws_access_key_id=${server.accessKeyId}\naws_secret_access_key=${server.secretAccessKey}\n`;
    vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", join(scratch({ credentials }), "credentials"));
    vi.stubEnv("AWS_PROFILE", "work");
    expect(await list(await open(bucket, noKeys), "in/b")).toEqual(["in/b/x"]);
  });

  test("that are missing get a message that says where to put them", async () => {
    await expect(list(await open(bucket, noKeys), "in")).rejects.toThrow(
      /no AWS credentials.*fs.s3a.access.key/,
    );
  });

  test("are not needed for a public bucket", async () => {
    const anonymous = {
      "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider",
    };
    const Bucket = await bucketOf({ a: "open" });
    const s3 = await open(Bucket, anonymous);
    await expect(list(s3, "")).rejects.toMatchObject({ code: "PERMISSION_DENIED" });
    const Resource = [`arn:aws:s3:::${Bucket}`, `arn:aws:s3:::${Bucket}/*`];
    const Statement = [
      { Effect: "Allow", Principal: "*", Action: ["s3:ListBucket", "s3:GetObject"], Resource },
    ];
    await admin.send(
      new PutBucketPolicyCommand({ Bucket, Policy: JSON.stringify({ Version: "2012-10-17", Statement }) }),
    );
    expect(await list(s3, "")).toEqual(["a"]);
    expect(String(await read(s3, "a"))).toBe("open");
  });
});
