import { afterAll, expect, test } from "vitest";
import { Path } from "../../src/fs/path.js";
import { InventoryBuilder } from "../../src/inventory/builder.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { shell } from "../support/shell.js";
import { s3Conf, settingsFor } from "./support/bucket.js";
import { startKeyServer } from "./support/key-server.js";

// a, b and c are each an object and a directory. The files are those of Hadoop 3.4.2, through S3A on this server.

const KEYS = "a a/x a/y b b/x c c/d/x c/d/y e/x f".split(" ").map((key) => `in/${key}`);
const { port, close } = await startKeyServer(KEYS);
afterAll(close);

async function filesOf(root: string, pattern: string, saved?: InventoryBuilder) {
  const conf = s3Conf({ ...settingsFor(port), "fs.viewfs.mounttable.v.link./in": "s3a://bucket/in" });
  const paths = [new Path(`${root}/${pattern}`)];
  const { inventory } = await planSplits({ conf, paths, recursive: true, inventory: saved?.seal() });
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
  const saved = new InventoryBuilder();
  for (const key of KEYS) saved.addFile(`s3a://bucket/${key}`, 0, 1024);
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
  const saved = new InventoryBuilder();
  for (const key of "p/a p/a/x p/b/x p/c p/c/x q/c q/c/x r/c/x".split(" "))
    saved.addFile(`s3a://bucket/in/${key}`, 0, 1024);
  const paths = ["p/a", "p/b", "*/c"].map((pattern) => `s3a://bucket/in/${pattern}`);
  const { inventory } = await planSplits({ paths, inventory: saved.seal() });
  const files = Array.from({ length: inventory.fileCount }, (_, file) => inventory.path(file));
  expect(files).toEqual(["p/a", "p/b/x", "p/c", "q/c", "r/c/x"].map((key) => `s3a://bucket/in/${key}`));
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
