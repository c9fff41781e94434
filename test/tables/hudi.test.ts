import { describe, expect, it } from "vitest";
import { failure } from "../support/failure.js";
import { ROOT, scanOf } from "./logs.js";

const time = (day: number) => `202601${String(day).padStart(2, "0")}000000000`;
const SCHEMA = {
  type: "record",
  fields: [
    { name: "id", type: "long" },
    { name: "n", type: ["null", "int"] },
  ],
};
const COMMIT = JSON.stringify({
  partitionToWriteStats: { "n=1": [] },
  extraMetadata: { schema: JSON.stringify(SCHEMA) },
});
const base = (group, day, partition = "n=1") => `${partition}/${group}_0-1-2_${time(day)}.parquet`;
const log = (group, day, version = 1) => `n=1/.${group}_${time(day)}.log.${version}_0-1-2`;

function tableOf(
  version: number,
  type: string,
  instants: Record<string, string>,
  files: Record<string, number>,
  more = "",
) {
  const timeline = version < 8 ? ".hoodie" : ".hoodie/timeline";
  return {
    ".hoodie/hoodie.properties": `hoodie.table.type=${type}\r\nhoodie.table.version=${version}\r\nhoodie.table.partition.fields=n\r\n${more}`,
    ...Object.fromEntries(Object.entries(instants).map(([name, text]) => [`${timeline}/${name}`, text])),
    ...Object.fromEntries(
      Object.keys(files).map((path) => [`${path.split("/")[0]}/.hoodie_partition_metadata`, ""]),
    ),
    ...files,
  };
}

describe("a Hudi table", () => {
  const instants = {
    [`${time(3)}.commit`]: COMMIT,
    [`${time(4)}.replacecommit`]: JSON.stringify({ partitionToReplaceFileIds: { "n=1": ["replaced"] } }),
    [`${time(5)}.inflight`]: "",
  };
  const written = [
    base("archived", 1),
    base("a", 2),
    base("a", 3),
    base("a", 5),
    base("replaced", 3),
    base("b", 4, "n=2"),
  ];
  const files = Object.fromEntries(written.map((path) => [path, 100]));
  const copyOnWrite = (more?: string) => tableOf(6, "COPY_ON_WRITE", instants, files, more);

  it("has the newest completed file of each group that was not replaced", async () => {
    expect((await scanOf(copyOnWrite())).names).toEqual([
      base("a", 3),
      base("archived", 1),
      base("b", 4, "n=2"),
    ]);
    const { names } = await scanOf(copyOnWrite(), { settings: { "as.of.instant": "2026-01-03" } });
    expect(names).toEqual([base("a", 3), base("archived", 1), base("replaced", 3)]);
  });

  it("gives a log to the base file that began before the log completed", async () => {
    const done = [
      [1, 1],
      [2, 2],
      [3, 5],
      [4, 4],
      [6, 6],
    ].map(([begun, ended]) => [`${time(begun)}_${time(ended)}.deltacommit`, COMMIT]);
    const files = {
      [base("a", 1)]: 500,
      [log("a", 2)]: 40,
      [log("a", 3)]: 100,
      [base("a", 4)]: 1000,
      [log("a", 7)]: 60,
      [log("b", 6)]: 200,
    };
    const table = tableOf(9, "MERGE_ON_READ", Object.fromEntries(done), files);
    expect(await scanOf(table)).toMatchObject({
      lengths: { [base("a", 4)]: 1035, [log("b", 6)]: 70 },
      table: { keepsFilesWhole: true, deletes: { files: 2, bytes: 300 } },
    });
    const optimised = await scanOf(table, { settings: { "hoodie.datasource.query.type": "read_optimized" } });
    expect(optimised.lengths).toEqual({ [base("a", 4)]: 1000 });
  });

  it("is pruned by its partitions, and is an estimate where its indexes could prune more", async () => {
    const indexed = copyOnWrite("hoodie.table.metadata.partitions=column_stats,files");
    const exact = await scanOf(indexed, { where: "n > 1" });
    expect([exact.names, exact.pruning.filesByPartition, exact.plan.prediction.isEstimate]).toEqual([
      [base("b", 4, "n=2")],
      2,
      false,
    ]);
    const { plan, warnings } = await scanOf(indexed, { where: "n > 1 AND id = 5" });
    expect([plan.prediction.isEstimate, warnings.map(({ code }) => code)]).toEqual([
      true,
      ["PRUNING_ESTIMATED"],
    ]);
  });

  it("is an estimate where a bucket index could prune more", async () => {
    const buckets = { [base("00000000-9c4e", 3)]: 100, [base("00000001-17b2", 3)]: 100 };
    const isEstimate = async (files, where, settings = {}) =>
      (await scanOf(tableOf(6, "COPY_ON_WRITE", instants, files), { where, settings })).plan.prediction
        .isEstimate;
    expect(await isEstimate(buckets, "id = 5")).toBe(true);
    expect(await isEstimate(buckets, "n = 1")).toBe(false);
    expect(await isEstimate(buckets, "id = 5", { "hoodie.bucket.index.query.pruning": "false" })).toBe(false);
    expect(await isEstimate({ ...buckets, ...files }, "id = 5")).toBe(false);
  });

  it("gives the live files of a partition whose directory has only a value for its name", async () => {
    const days = [base("a", 2, "2026-01-03"), base("a", 3, "2026-01-03"), base("b", 3, "2026-01-04")];
    const table = tableOf(6, "COPY_ON_WRITE", instants, Object.fromEntries(days.map((path) => [path, 100])));
    const { names, warnings } = await scanOf(table, { paths: [`${ROOT}/2026-01-03`] });
    expect([names, warnings]).toEqual([[days[1]], []]);
  });

  it.each([
    [
      tableOf(10, "COPY_ON_WRITE", instants, files),
      {},
      failure("UNSUPPORTED_TABLE", "hoodie.properties", "version 10"),
    ],
    [copyOnWrite("hoodie.bootstrap.base.path=/old"), {}, failure("UNSUPPORTED_TABLE", "bootstrapped")],
    [tableOf(6, "", instants, files), {}, failure("DAMAGED_TABLE", "hoodie.table.type")],
    [tableOf(9, "COPY_ON_WRITE", {}, files), {}, failure("DAMAGED_TABLE", "timeline is missing")],
    [
      tableOf(6, "COPY_ON_WRITE", { [`${time(3)}.commit`]: COMMIT }, {}),
      {},
      failure("DAMAGED_TABLE", "copy its partitions too"),
    ],
    [
      tableOf(6, "COPY_ON_WRITE", { [`${time(4)}.replacecommit`]: "Obj\x01junk" }, files),
      {},
      failure("DAMAGED_TABLE", ".replacecommit"),
    ],
    [copyOnWrite(), { versionAsOf: "1" }, failure("BAD_OPTION", "as.of.instant")],
    [
      copyOnWrite(),
      { "hoodie.datasource.query.type": "incremental" },
      failure("UNSUPPORTED_OPTION", "incremental"),
    ],
  ])("gets one error in case %#", async (files, settings, expected) => {
    await expect(scanOf(files, { settings })).rejects.toMatchObject(expected);
  });
});
