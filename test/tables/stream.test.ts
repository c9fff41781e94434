import { describe, expect, it } from "vitest";
import { failure } from "../support/failure.js";
import { scanOf } from "./logs.js";

const batch = (...paths: string[]) =>
  [
    "v1",
    ...paths.map((path) => JSON.stringify({ path: `s3a://elsewhere/out/${path}`, size: 10, action: "add" })),
  ].join("\r\n");

describe("the output of a stream", () => {
  const files = {
    "_spark_metadata/0": batch("k=1/expired"),
    "_spark_metadata/1.compact": batch("k=1/a", "k=a%20b/b"),
    "_spark_metadata/2": batch("k=1/c"),
    "_spark_metadata/.3.tmp": batch("k=1/dead"),
    "k=1/dead": 10,
  };

  it("has the files of the last compacted batch and of those after it, where the log now lies", async () => {
    expect(await scanOf(files)).toMatchObject({
      names: ["k=1/a", "k=1/c", "k=a b/b"],
      table: { version: "batch 2", partitionedBy: ["k"] },
    });
  });

  it("is pruned by its directories", async () => {
    expect(await scanOf(files, { where: "k LIKE 'a%'" })).toMatchObject({
      names: ["k=a b/b"],
      pruning: { filesByPartition: 2 },
      // This is what a snapshot keeps.
      table: { pruning: { filter: "k LIKE 'a%'" } },
    });
  });

  it.each([
    [{ "_spark_metadata/4": batch() }, failure("DAMAGED_TABLE", "_spark_metadata/3", "gap")],
    [
      { "_spark_metadata/2": batch("a").slice(0, -5) },
      failure("DAMAGED_TABLE", "_spark_metadata/2", "line 2"),
    ],
    [{ "_spark_metadata/2": "" }, failure("DAMAGED_TABLE", "v1")],
    [{ "_spark_metadata/2": "v2\n" }, failure("UNSUPPORTED_TABLE", "v2")],
  ])("gets one error in case %#", async (changes, expected) => {
    await expect(scanOf({ ...files, ...changes })).rejects.toMatchObject(expected);
  });
});
