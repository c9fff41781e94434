import { readFileSync } from "node:fs";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Path } from "../../src/core/fs/path.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { packageFile } from "../../src/support/package-file.js";
import { jsonLines } from "../support/cli.js";
import { inventoryOf } from "../support/layouts.js";
import { shell } from "../support/shell.js";
import { SHARED_NAMES } from "./s3a-cases.js";
import { s3Conf, settingsFor } from "./support/bucket.js";
import { startKeyServer } from "./support/key-server.js";

const recorded = jsonLines(readFileSync(packageFile("test/fixtures/s3a/shared-names.jsonl"), "utf8"));
const answersWith = (field: string) => recorded.filter((answer) => field in answer);
const wordsOf = (line: string) => line.replaceAll("in", "s3a://bucket/in").split(" ");

const KEYS = SHARED_NAMES.keys;
const { port, close } = await startKeyServer(KEYS);
afterAll(close);

const objectAt = (path: string, length = 1) => ({
  path,
  length,
  blockSize: 1024,
  blocks: length > 0 ? [{ length, hosts: [] }] : [],
});

async function filesOf(input: string, saved?) {
  const conf = s3Conf({ ...settingsFor(port), "fs.viewfs.mounttable.v.link./in": "s3a://bucket/in" });
  const { inventory } = await planSplits({
    conf,
    paths: [new Path(input)],
    recursive: true,
    inventory: saved,
  });
  return Array.from({ length: inventory.fileCount }, (_, file) => inventory.path(file));
}

test.each(answersWith("files"))(
  "$input takes the object or the directory as S3A does",
  async ({ input, files }) => {
    expect(await filesOf(input)).toEqual(files);
    if (!input.startsWith("s3a:")) return;
    // A saved listing keeps its own order.
    const saved = inventoryOf(KEYS.map((key) => objectAt(`s3a://bucket/${key}`)));
    expect((await filesOf(input, saved)).sort()).toEqual(files.toSorted());
  },
);

test.each(answersWith("stdout"))(
  "the file shell's $line prints what Hadoop's does",
  async ({ line, stdout }) => {
    expect((await shell(wordsOf(line), s3Conf(settingsFor(port)))).stdout).toBe(stdout);
  },
);

test("a wildcard finds nothing in an object", async () => {
  await expect(filesOf("s3a://bucket/in/f/*")).rejects.toThrow("matches 0 files");
});

test("a saved listing gives the object for each of several paths, also after a wildcard", async () => {
  const keys = "p/a p/a/x p/b/x p/c p/c/x q/c q/c/x r/c/x".split(" ");
  const saved = inventoryOf(keys.map((key) => objectAt(`s3a://bucket/in/${key}`)));
  const paths = ["p/a", "p/b", "*/c"].map((pattern) => `s3a://bucket/in/${pattern}`);
  const { inventory } = await planSplits({ paths, inventory: saved });
  const files = Array.from({ length: inventory.fileCount }, (_, file) => inventory.path(file));
  expect(files).toEqual(["p/a", "p/b/x", "p/c", "q/c", "r/c/x"].map((key) => `s3a://bucket/in/${key}`));
});

test.each([
  ["an object", "s3a://bucket/in", 1, "", "The file is taken"],
  ["a directory's marker", "s3a://bucket/in", 0, "/x", "The directory is taken"],
  ["a mount point", "viewfs://v/in", 0, "/x", "The directory is taken"],
  ["a directory that is listed with its size", "/in", 4096, "/x", "The directory is taken"],
])("a saved listing says what it makes of %s", async (_, path, length, below, choice) => {
  const inventory = inventoryOf([objectAt(path, length), objectAt(`${path}/x`)]);
  const plan = async (paths: string) => {
    const warnings: string[] = [];
    const planned = await planSplits({
      paths,
      inventory,
      onWarning: ({ code, message }) => code === "FILE_AND_DIRECTORY" && warnings.push(message),
    });
    return [planned.inventory.fileCount, planned.inventory.path(0), warnings];
  };
  expect(await plan(path)).toEqual([1, path + below, [expect.stringContaining(`${path}. ${choice}`)]]);
  expect(await plan(`${path}/*`)).toEqual([1, `${path}/x`, []]);
});

test.each([["in/a/x"], ["in/a/"]])("a mount point stays the object beside the key %s", async (key) => {
  const other = await startKeyServer(["in/a", key]);
  onTestFinished(other.close);
  const conf = s3Conf({
    ...settingsFor(other.port),
    "fs.viewfs.mounttable.v.link./m/a": "s3a://bucket/in/a",
    "fs.viewfs.mount.links.as.symlinks": "false",
  });
  const { inventory } = await planSplits({ conf, paths: "viewfs://v/m" });
  expect([inventory.fileCount, inventory.path(0)]).toEqual([1, "viewfs://v/m/a"]);
  expect((await shell(["-rm", "viewfs://v/m/*"], conf)).status).toBe(1);
  expect([...other.keys]).toEqual(["in/a", key]);
});

test.each(answersWith("keys"))(
  "the file shell's $line leaves the keys that Hadoop's does",
  async (answer) => {
    const other = await startKeyServer(SHARED_NAMES.keysToChange);
    onTestFinished(other.close);
    const { status } = await shell(wordsOf(answer.line), s3Conf(settingsFor(other.port)));
    expect([status, [...other.keys].sort()]).toEqual([answer.status, answer.keys]);
  },
);

test("a path means the object although another input's listing has shown the directory", async () => {
  // The second pattern comes to in/c/d after two listings in series, and the first has shown it after one.
  const keys = ["in/c/d", "in/c/d/x"];
  const other = await startKeyServer(keys);
  const paths = ["s3a://bucket/in/c/*", "s3a://bucket/*/*/d"];
  const { inventory } = await planSplits({
    conf: s3Conf(settingsFor(other.port)),
    paths,
    recursive: true,
  }).finally(other.close);
  const files = Array.from({ length: inventory.fileCount }, (_, file) => inventory.path(file));
  expect(files).toEqual([...keys, keys[0]].map((key) => `s3a://bucket/${key}`));
});
