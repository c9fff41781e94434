import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { parseGlob } from "../../src/core/fs/glob-pattern.js";
import { MemoryFileSystem, Path, planSplits, SplitwrightError } from "../../src/index.js";
import { addInputPath, addInputPaths, getInputPaths, setInputPaths } from "../../src/plan/input-paths.js";
import { scratch } from "../support/cli.js";
import { confWith, inventoryOf } from "../support/layouts.js";

const NAMES = [
  "a",
  "a b",
  "a!",
  "a1.txt",
  "a[1].txt",
  "b",
  "k=a,/f",
  "sub/x",
  "sub/_y",
  "t_10:00.txt",
  "z",
  "_dir/y",
  ".x",
];
const pathsOf = ({ inventory }) =>
  Array.from({ length: inventory.fileCount }, (_, file) => inventory.path(file));

function inMemory(names) {
  const fileSystem = new MemoryFileSystem("mem://test");
  for (const name of names) fileSystem.addFile(`/in/${name}`, "data");
  return { fileSystems: [fileSystem], conf: confWith({ "fs.defaultFS": "mem://test" }) };
}

describe.each([
  ["a file system", () => inMemory(NAMES)],
  [
    "a saved listing",
    () => ({
      inventory: inventoryOf(
        NAMES.map((name) => ({ path: `mem://test/in/${name}`, length: 4, blockSize: 9 })),
      ),
    }),
  ],
])("on %s", (_, source) => {
  const plan = (paths, options = {}) => planSplits({ ...source(), paths, ...options });
  const names = async (...args) =>
    pathsOf(await plan(...args)).map((path) => path.replace("mem://test/in/", ""));

  test.each([
    ["/in/a?", ["a!"]],
    ["/in/a*", ["a", "a!", "a b", "a[1].txt", "a1.txt"]],
    ["/in/[!a-t]", ["z"]],
    ["/in/[^a]", ["b", "z"]],
    ["/in/a[1].txt", ["a1.txt"]],
    ["/in/a\\[1\\].txt", ["a[1].txt"]],
    ["/in/{z,a,a}", ["a", "z"]],
    ["/in/{sub/x,a,a}", ["a", "a", "sub/x"]],
    ["/in/{z,{a,b}}", ["a", "b", "z"]],
    ["/in/z,/in/a,/in/z", ["z", "a", "z"]],
    ["/in/k=a\\,/f", ["k=a,/f"]],
    ["/in/*/y", ["_dir/y"]],
    ["/in/**/?", ["_dir/y", "k=a,/f", "sub/x"]],
    ["/in/t_*", ["t_10:00.txt"]],
    ["mem://test/in/./sub/../sub//", ["sub/x"]],
  ])("%s", async (pattern, expected) => expect(await names(pattern)).toEqual(expected));

  test("a Path keeps its commas", async () => expect(await names(new Path("/in/k=a,"))).toEqual(["k=a,/f"]));

  test("recursion reads each name once, without globbing it again, and lists what it skips", async () => {
    expect(await names("/in", { recursive: true })).toEqual(NAMES.filter((name) => !/(^|\/)[_.]/.test(name)));
    const { skipped } = await plan("/in", { recursive: true, filter: (path) => path.name !== "k=a," });
    expect(skipped.map(({ path, rule }) => `${path.slice(14)} ${rule}`).sort()).toEqual([
      ".x hidden",
      "_dir hidden",
      "k=a, filtered",
      "sub/_y hidden",
    ]);
  });

  test("a sub-directory is an error that names both cures", async () => {
    await expect(plan("/in")).rejects.toThrow(/Not a file: .*k=a,.*input\.dir\.recursive.*ignore\.subdirs/);
    const options = source();
    const conf = (options.conf ?? confWith()).set(
      "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs",
      true,
    );
    const { skipped } = await planSplits({ ...options, conf, paths: "/in" });
    expect(skipped).toContainEqual({ path: "mem://test/in/sub", rule: "subdirectory" });
  });

  test("every bad input is named at once", async () => {
    const error = await plan("/in/a,/in/nothing,/in/q*,/in/_dir").catch((caught) => caught);
    expect(error.message.split("\n")).toEqual([
      expect.stringMatching(/^Input path does not exist: .*\/in\/nothing/),
      expect.stringMatching(/^Input Pattern .*\/in\/q\* matches 0 files/),
      expect.stringMatching(/Hadoop hides .*_dir/),
    ]);
  });

  test.each([
    ["/in/[a", "Unclosed character class"],
    ["/in/{a", "Unclosed group"],
    ["/in/[z-a]", "range"],
    ["/in/a,", "empty"],
  ])("%s is refused", (pattern, cause) => expect(plan(pattern)).rejects.toThrow(cause));
});

test("with no paths, a saved listing is planned whole and in its order", async () => {
  const paths = ["/z/_hidden", "s3a://bucket/a", "relative/b"];
  const inventory = inventoryOf(paths.map((path) => ({ path, length: 1, blockSize: 9 })));
  expect(pathsOf(await planSplits({ inventory }))).toEqual(paths);
  expect(pathsOf(await planSplits({ inventory, paths: ["relative", "s3://bucket/"] }))).toEqual([
    paths[2],
    paths[1],
  ]);
  await expect(planSplits({ inventory, paths: "s3a://other/a" })).rejects.toThrow("in the saved listing");
});

test("a port that either side leaves out matches any, but the exact spelling wins", async () => {
  const paths = ["hdfs://nn:8020/a", "hdfs://other/a", "hdfs://other:9000/a"];
  const inventory = inventoryOf(paths.map((path) => ({ path, length: 1, blockSize: 9 })));
  const found = async (path) => pathsOf(await planSplits({ inventory, paths: path }));
  expect(await found("hdfs://NN/a")).toEqual([paths[0]]);
  expect(await found("hdfs://other/a")).toEqual([paths[1]]);
  expect(await found("hdfs://other:8020/a")).toEqual([paths[1]]);
  await expect(found("hdfs://nn:9000/a")).rejects.toThrow("such as hdfs://nn:8020/a");
});

test("a path without a scheme that the default file system lacks gets a pointer to the local one", async () => {
  await expect(planSplits({ ...inMemory([]), paths: "data" })).rejects.toThrow("--fs local");
  await expect(planSplits({ ...inMemory([]), paths: "mem://test/data" })).rejects.toThrow(/spelling\.$/);
});

test("progress is reported while one long directory is still being listed", async () => {
  const options = inMemory(["a", "b"]);
  const [fileSystem] = options.fileSystems;
  const list = fileSystem.list.bind(fileSystem);
  const onProgress = vi.fn();
  fileSystem.list = async function* (...args) {
    yield* list(...args);
    await vi.waitFor(
      () => expect(onProgress).toHaveBeenCalledWith({ step: "listing", done: 2, unit: "files" }),
      4000,
    );
  };
  expect((await planSplits({ ...options, paths: "/in", onProgress })).count).toBe(2);
});

test("the order is stable however the listings finish, and globs cost no call for each file", async () => {
  const names = Array.from({ length: 50 * 20 }, (_, n) => `d${10 + Math.floor(n / 20)}/f${10 + (n % 20)}`);
  const options = inMemory(names);
  const [fileSystem] = options.fileSystems;
  const list = fileSystem.list.bind(fileSystem);
  let calls = 0;
  fileSystem.list = async function* (...args) {
    await new Promise((resolve) => setTimeout(resolve, (++calls * 7) % 11));
    yield* list(...args);
  };
  for (const paths of ["/in/*", "/in/*/*"]) {
    calls = 0;
    expect(pathsOf(await planSplits({ ...options, paths }))).toEqual(
      names.map((name) => `mem://test/in/${name}`),
    );
    expect(calls).toBe(51);
  }
});

test.each(["/in", "/in/*/*"])(
  "a directory that vanishes while %s is listed is an error, not a smaller plan",
  async (paths) => {
    const options = inMemory(["a/1", "b/2"]);
    const [fileSystem] = options.fileSystems;
    const list = fileSystem.list.bind(fileSystem);
    fileSystem.list = (path, ...rest) => list(path.name === "b" ? path.child("gone") : path, ...rest);
    await expect(planSplits({ ...options, paths, recursive: true })).rejects.toThrow(
      "mem://test/in/b vanished",
    );
  },
);

test("an aborted plan rejects", () =>
  expect(planSplits({ ...inMemory(["a"]), paths: "/in", signal: AbortSignal.abort() })).rejects.toMatchObject(
    { name: "AbortError" },
  ));

test("input paths are stored as Hadoop stores them", () => {
  const conf = confWith({ "fs.defaultFS": "hdfs://nn:8020", "mapreduce.job.working.dir": "/w[1]" });
  setInputPaths(conf, "/old");
  setInputPaths(conf, "/p/{a,b},file:///c");
  addInputPath(conf, "/x,y");
  addInputPaths(conf, "rel,s3a://b/k");
  expect(conf.get("mapreduce.input.fileinputformat.inputdir")).toBe(
    String.raw`hdfs://nn:8020/p/{a\,b},file:/c,hdfs://nn:8020/x\,y,hdfs://nn:8020/w\\[1\\]/rel,s3a://b/k`,
  );
  expect(getInputPaths(conf).map((path) => path.pathname)).toEqual([
    "/p/{a,b}",
    "/c",
    "/x,y",
    "/w\\[1\\]/rel",
    "/k",
  ]);
});

describe("on the local disk", () => {
  test("files are sorted by name, lie on localhost, and an empty one gets an empty split", async () => {
    const directory = scratch({ b: "12345", a: "12345", e: "" });
    expect([...(await planSplits({ paths: directory }))]).toEqual([
      { path: `file:${directory}/a`, start: 0, length: 5, hosts: ["localhost"], cachedHosts: [] },
      { path: `file:${directory}/b`, start: 0, length: 5, hosts: ["localhost"], cachedHosts: [] },
      { path: `file:${directory}/e`, start: 0, length: 0, hosts: [], cachedHosts: [] },
    ]);
  });

  test.runIf(process.platform === "linux").each(["*/*", "*/f", "*"])(
    "%s does not pass over a directory whose name is not UTF-8",
    async (glob) => {
      const directory = scratch({ "city=Bonn/f": "1" });
      const latin1 = (name) => Buffer.concat([Buffer.from(directory), Buffer.from(name, "latin1")]);
      mkdirSync(latin1("/city=Köln"));
      writeFileSync(latin1("/city=Köln/f"), "2");
      await expect(planSplits({ paths: `${directory}/${glob}` })).rejects.toThrow(/city=K.*not valid UTF-8/);
    },
  );

  test("links are followed, but a loop or a broken link is an error", async () => {
    const directory = scratch({ "in/a/f": "1", "other/g": "2" });
    const plan = () => planSplits({ paths: `${directory}/in`, recursive: true });
    symlinkSync("../other", `${directory}/in/b`);
    symlinkSync("nowhere", `${directory}/in/_hidden`);
    expect((await plan()).count).toBe(2);
    symlinkSync("../in", `${directory}/other/back`);
    await expect(plan()).rejects.toMatchObject({
      code: "SYMLINK_LOOP",
      message: expect.stringContaining("in/b/back"),
    });
    mkdirSync(`${directory}/broken`);
    symlinkSync("nowhere", `${directory}/broken/link`);
    await expect(planSplits({ paths: `${directory}/broken` })).rejects.toThrow(
      /broken\/link: it is a symbolic link to nothing/,
    );
  });
});

describe("hostile globs", () => {
  test("any text either parses or is refused by name", () =>
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(..."ab/*?[]{},!^-\\().:é"), maxLength: 14 }), (glob) => {
        try {
          for (const name of parseGlob(glob, glob).flat())
            expect(typeof (name instanceof Function ? name("ab") : name)).toMatch(/boolean|string/);
        } catch (error) {
          expect(error).toBeInstanceOf(SplitwrightError);
        }
      }),
      { seed: 11, numRuns: 2000 },
    ));

  test("stars do not backtrack", () => {
    const [[matches]] = parseGlob(`${"*a".repeat(30)}*b`, "glob");
    expect(matches("a".repeat(250))).toBe(false);
  });

  test.each([
    ["{a/,b/}".repeat(40), "expand too far"],
    ["{".repeat(5000), "nest deeper"],
    ["a".repeat(2e6), "longer than"],
  ])("one past a limit is refused (%#)", (glob, cause) => expect(() => parseGlob(glob, glob)).toThrow(cause));
});
