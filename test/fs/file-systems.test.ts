import { describe, expect, test } from "vitest";
import { collectBytes, listEntries } from "../../src/fs/contents.js";
import { createLocalFileSystem } from "../../src/fs/local/local-file-system.js";
import { MemoryFileSystem, Path, planSplits } from "../../src/index.js";
import { scratch } from "../support/cli.js";
import { confWith } from "../support/layouts.js";

describe.each([
  ["local", () => [createLocalFileSystem(new Path("file:/"), confWith()), new Path(`file:${scratch()}`)]],
  ["in-memory", () => [new MemoryFileSystem(), new Path("mem://test/base")]],
])("the %s file system", (_, open) => {
  const code = (expected) => expect.objectContaining({ code: expected });

  test("writes, describes and reads ranges", async () => {
    const [fileSystem, base] = open();
    const file = base.child("a").child("b c");
    await fileSystem.create(file, [Buffer.from("0123"), Buffer.from("456789")], { permission: 0o600 });
    expect(await fileSystem.status(file)).toMatchObject({
      isDirectory: false,
      length: 10,
      permission: 0o600,
    });
    expect(String(await collectBytes(fileSystem.read(file, { start: 3, end: 6 })))).toBe("345");
    expect(await fileSystem.status(file.child("below"))).toBeUndefined();
    await expect(fileSystem.create(file, Buffer.from("x"))).rejects.toEqual(code("ALREADY_EXISTS"));
    await expect(collectBytes(fileSystem.read(base.child("no")))).rejects.toEqual(code("NOT_FOUND"));
  });

  test("never renames over anything, and deletes full directories only when told to", async () => {
    const [fileSystem, base] = open();
    const [full, empty, moved] = ["full", "empty", "moved"].map((name) => base.child(name));
    for (const name of ["x", "y"]) await fileSystem.create(full.child(name), Buffer.from(name));
    await fileSystem.mkdirs(empty);
    await expect(fileSystem.rename(full, empty)).rejects.toEqual(code("ALREADY_EXISTS"));
    await expect(fileSystem.rename(full.child("x"), full.child("y"))).rejects.toEqual(code("ALREADY_EXISTS"));
    await fileSystem.rename(full, moved);
    expect((await listEntries(fileSystem, moved)).map(({ path }) => path.name)).toEqual(["x", "y"]);
    await expect(fileSystem.delete(moved)).rejects.toThrow("not empty");
    expect([await fileSystem.delete(moved, { recursive: true }), await fileSystem.delete(moved)]).toEqual([
      true,
      false,
    ]);
  });
});

test("the in-memory file system places blocks on hosts in turn, or as told", async () => {
  const fileSystem = new MemoryFileSystem("mem://test", {
    blockSize: 4,
    hosts: ["a", "b", "c"],
    replication: 2,
  });
  fileSystem.addFile("/in/1", "123456789012");
  fileSystem.addFile("/in/2", "1234", { blockSize: 2, blockHosts: [["x"], ["y"]] });
  const plan = await planSplits({ paths: "mem://test/in", fileSystems: [fileSystem] });
  expect([...plan].map(({ hosts }) => hosts.join())).toEqual(["a,b", "b,c", "c,a", "x", "y"]);
});

test.each([
  ["file:///a//b/", "file:/a/b"],
  ["hdfs://nn:8020", "hdfs://nn:8020/"],
  ["hdfs://nn/a/./b/../c d%20?#", "hdfs://nn/a/c d%20?#"],
  ["../a/t_10:00", "../a/t_10:00"],
])("the path %s is spelled %s", (text, spelled) => expect(String(new Path(text))).toBe(spelled));

test("a store that a user implements is listed and planned, with its hosts", async () => {
  const root = new Path("mine://rack/");
  const common = { blockSize: 10, modificationTime: 0, owner: "", permission: 0o644 };
  const blocks = [
    { offset: 0, length: 10, hosts: ["a"] },
    { offset: 10, length: 5, hosts: ["b"] },
  ];
  const entries = [
    { ...common, path: root.child("in"), isDirectory: true, length: 0 },
    { ...common, path: root.child("in").child("one"), isDirectory: false, length: 15, blocks },
    { ...common, path: root.child("in").child("two"), isDirectory: false, length: 3 },
  ];
  const store = {
    root,
    status: async (path) => entries.find((entry) => `${entry.path}` === `${path}`),
    async *list(path) {
      for (const entry of entries)
        if (`${entry.path.parent}` === `${path}` || (!entry.isDirectory && `${entry.path}` === `${path}`))
          yield [entry];
    },
  };
  for (const paths of ["mine://rack/in", "mine://rack/i*/*"]) {
    expect([...(await planSplits({ paths, fileSystems: [store] }))]).toMatchObject([
      { path: "mine://rack/in/one", start: 0, length: 10, hosts: ["a"] },
      { path: "mine://rack/in/one", start: 10, length: 5, hosts: ["b"] },
      { path: "mine://rack/in/two", start: 0, length: 3, hosts: ["localhost"] },
    ]);
  }
});
