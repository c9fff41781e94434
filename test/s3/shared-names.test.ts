import { afterAll, expect, onTestFinished, test } from "vitest";
import { Path } from "../../src/fs/path.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { inventoryOf } from "../support/layouts.js";
import { shell } from "../support/shell.js";
import { s3Conf, settingsFor } from "./support/bucket.js";
import { startKeyServer } from "./support/key-server.js";

// a, b and c are each an object and a directory. The files are those of Hadoop 3.4.2, through S3A on this server.

const KEYS = "a a/x a/y b b/x c c/d/x c/d/y e/x f".split(" ").map((key) => `in/${key}`);
const { port, close } = await startKeyServer(KEYS);
afterAll(close);

const objectAt = (path: string, length = 1) => ({
  path,
  length,
  blockSize: 1024,
  blocks: length > 0 ? [{ length, hosts: [] }] : [],
});

async function filesOf(root: string, pattern: string, saved?) {
  const conf = s3Conf({ ...settingsFor(port), "fs.viewfs.mounttable.v.link./in": "s3a://bucket/in" });
  const paths = [new Path(`${root}/${pattern}`)];
  const { inventory } = await planSplits({ conf, paths, recursive: true, inventory: saved });
  return Array.from({ length: inventory.fileCount }, (_, file) =>
    inventory.path(file).replace(`${root}/in/`, ""),
  ).join(" ");
}

const ALSO_MOUNTED = [
  ["in", "a b c f a/x a/y b/x c/d/x c/d/y e/x"],
  ["in/a", "a"],
  ["in/a/x", "a/x"],
  ["in/*", "a a/x a/y b b/x c c/d/x c/d/y e/x f"],
  ["in/a/*", "a/x a/y"],
  ["in/*/x", "a/x b/x e/x"],
  ["in/*/d/*", "c/d/x c/d/y"],
  ["in/{a,b}", "a a/x a/y b b/x"],
];

const PATTERNS = [
  ...ALSO_MOUNTED,
  ["in/b/*", "b/x"],
  ["in/c/*", "c/d/x c/d/y"],
  ["in/*/*", "a/x a/y b/x c/d/x c/d/y e/x"],
];

test.each(PATTERNS)("%s takes the object or the directory as S3A does", async (pattern, files) => {
  expect(await filesOf("s3a://bucket", pattern)).toBe(files);
});

test.each(PATTERNS)("%s takes the same files from a saved listing", async (pattern, files) => {
  const saved = inventoryOf(KEYS.map((key) => objectAt(`s3a://bucket/${key}`)));
  const found = await filesOf("s3a://bucket", pattern, saved);
  // A saved listing keeps its own order.
  expect(found.split(" ").sort()).toEqual(files.split(" ").sort());
});

test.each(ALSO_MOUNTED)("%s does so through a mount table too", async (pattern, files) => {
  expect(await filesOf("viewfs://v", pattern)).toBe(files);
});

test.each([
  [["-ls", "-C", "-R"], "in", "a b c f a a/x a/y b b/x c c/d c/d/x c/d/y e e/x"],
  [["-ls", "-C"], "in/a", "a"],
  [["-ls", "-C"], "in/a/*", "a/x a/y"],
  [["-ls", "-C"], "in/f/*", ""],
  [["-ls", "-C"], "in/*/*", "a/x a/y b/x c/d/x c/d/y e/x"],
  [["-count"], "in", "6 10 10 s3a://bucket/in"],
])("the file shell's %j of %s prints what Hadoop's does", async (command, pattern, words) => {
  const { stdout } = await shell([...command, `s3a://bucket/${pattern}`], s3Conf(settingsFor(port)));
  expect(stdout.replaceAll("s3a://bucket/in/", "").trim().replace(/\s+/g, " ")).toBe(words);
});

test("a wildcard finds nothing in an object", async () => {
  await expect(filesOf("s3a://bucket", "in/f/*")).rejects.toThrow("matches 0 files");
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

test.each([
  ["-rm in/a/x", "a a/y e/z"],
  ["-rm in/a/*", "a a/ e/z"],
  ["-mv in/a/* in/e", "a a/ e/x e/y e/z"],
  ["-mkdir -p in/a/new", "a a/new/ a/x a/y e/z"],
])("the file shell's %s leaves the keys that Hadoop's does", async (line, keys) => {
  const other = await startKeyServer(["in/a", "in/a/x", "in/a/y", "in/e/z"]);
  onTestFinished(other.close);
  const args = line.replaceAll("in/", "s3a://bucket/in/").split(" ");
  const { status, stderr } = await shell(args, s3Conf(settingsFor(other.port)));
  expect([status, stderr]).toEqual([0, ""]);
  expect([...other.keys].sort().join(" ").replaceAll("in/", "")).toBe(keys);
});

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
