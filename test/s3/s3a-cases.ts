// test/fixtures/s3a/CASE.jsonl holds the splits that Hadoop 3.4.2 planned for each case, through S3A on MinIO.
// s3a.test.ts records them.

/** Many objects have one size, so that the order of the listing decides the order of the splits. */
export const OBJECTS: Record<string, string> = {
  ...Object.fromEntries(
    [
      "a-b",
      "a.txt",
      "a/x",
      "a/y/z",
      "a0",
      "b/1",
      "b/2",
      "c",
      "d e",
      "d+e",
      "é",
      "z/1",
      "_SUCCESS",
      ".x",
      "_tmp/1",
    ].map((key) => [`in/${key}`, "123456789\n"]),
  ),
  "in/": "",
  "in/b/": "",
  "in/b_$folder$": "",
  "in/empty/": "",
  "in/nothing": "",
  "in/big": "123456789\n".repeat(350),
  "in/big.gz": "x".repeat(3500),
};

const RECURSIVE = { "mapreduce.input.fileinputformat.input.dir.recursive": "true" };
const SMALL_BLOCKS = { ...RECURSIVE, "fs.s3a.block.size": "1k" };

export const CASES = {
  tree: { paths: ["in"], settings: RECURSIVE, planner: "file" },
  "small-pages": { paths: ["in"], settings: { ...RECURSIVE, "fs.s3a.paging.maximum": "3" }, planner: "file" },
  "version-1": { paths: ["in"], settings: { ...RECURSIVE, "fs.s3a.list.version": "1" }, planner: "file" },
  "small-blocks": { paths: ["in"], settings: SMALL_BLOCKS, planner: "file" },
  "old-api": { paths: ["in"], settings: SMALL_BLOCKS, planner: "mapred" },
  globs: { paths: ["in/{z,b}/*", "in/a?*", "in/c", "in/empty"], settings: {}, planner: "file" },
  combined: {
    paths: ["in"],
    settings: { ...SMALL_BLOCKS, "mapreduce.input.fileinputformat.split.maxsize": "1500" },
    planner: "combine",
  },
} as const;

/** a, b and c are each an object and a directory. test/fixtures/s3a/shared-names.jsonl holds Hadoop's answers. */
export const SHARED_NAMES = {
  keys: "a a/x a/y b b/x c c/d/x c/d/y e/x f".split(" ").map((key) => `in/${key}`),
  patterns: "in in/a in/a/x in/* in/a/* in/*/x in/*/d/* in/{a,b} in/b/* in/c/* in/*/*".split(" "),
  /** Those that are also tried through a mount table. */
  mounted: "in in/a in/a/x in/* in/a/* in/*/x in/*/d/* in/{a,b}".split(" "),
  listings: ["-ls -C -R in", "-ls -C in/a", "-ls -C in/a/*", "-ls -C in/f/*", "-ls -C in/*/*", "-count in"],
  keysToChange: ["in/a", "in/a/x", "in/a/y", "in/e/z"],
  changes: ["-rm in/a/x", "-rm in/a/*", "-mv in/a/* in/e", "-mkdir -p in/a/new", "-mv in/a/x in/e/z/x"],
};
