import { describe, expect, it } from "vitest";
import { failure } from "../support/failure.js";
import { ROOT, scanOf } from "./logs.js";

const field = (name, type, metadata = {}) => ({ name, type, nullable: true, metadata });
const FIELDS = [field("id", "long"), field("name", "string"), field("dt", "date")];
const protocol = (readerFeatures?) => ({
  protocol: { minReaderVersion: readerFeatures ? 3 : 1, readerFeatures },
});
const metaData = (configuration = {}, fields = FIELDS) => ({
  metaData: {
    schemaString: JSON.stringify({ type: "struct", fields }),
    partitionColumns: ["dt"],
    configuration,
  },
});
const add = (path, more = {}) => ({
  add: { path, size: 100, partitionValues: { dt: "2026-01-01" }, ...more },
});
const remove = (path, more = {}) => ({ remove: { path, ...more } });
const ids = (low, high) => ({
  stats: `{"numRecords":10,"minValues":{"name":"a\\"}","id":${low}},"maxValues":{"id":${high}},"nullCount":{"id":0}}`,
});
const vector = (offset) => ({
  deletionVector: { storageType: "u", pathOrInlineDv: "ab", offset, sizeInBytes: 34, cardinality: 3 },
});

const nameOf = (version) => `_delta_log/${String(version).padStart(20, "0")}.json`;
const lines = (actions) => actions.map((action) => `${JSON.stringify(action)}\n`).join("");
const logOf = (...commits) =>
  Object.fromEntries(commits.map((actions, version) => [nameOf(version), lines(actions)]));
const tableWith = (...actions) => logOf([protocol(), metaData(), ...actions]);

describe("a Delta log", () => {
  const log = logOf(
    [protocol(), metaData(), add("a"), add("b")],
    [remove("a"), add("c")],
    [add("a"), remove("c")],
  );

  it("is replayed up to the chosen version", async () => {
    expect(await scanOf(log)).toMatchObject({
      names: ["a", "b"],
      table: { version: "version 2", partitionedBy: ["dt"] },
    });
    expect((await scanOf(log, { settings: { VERSIONASOF: "1" } })).names).toEqual(["b", "c"]);
  });

  it("may have a byte order mark, CRLF, empty lines and unknown actions", async () => {
    const text = `\ufeff${lines([protocol(), metaData(), { cdc: { path: "x" } }, add("a")]).replaceAll("\n", "\r\n\r\n")}`;
    expect((await scanOf({ [nameOf(0)]: text, "_delta_log/0.crc": "" })).names).toEqual(["a"]);
  });

  it("knows a file by its path and its deletion vector", async () => {
    const swap = [add("a", { ...ids(1, 2), ...vector(9) }), remove("a", vector(1))];
    for (const commit of [swap, swap.toReversed()]) {
      const { names, table, plan } = await scanOf(
        logOf([protocol(["deletionVectors"]), metaData(), add("a", vector(1))], commit),
      );
      expect([names, table.deletes, plan.inventory.fileCount]).toEqual([["a"], { files: 1, bytes: 34 }, 1]);
    }
  });

  it("holds URIs, which may lead out of the table", async () => {
    const log = logOf(
      [
        protocol(),
        metaData(),
        ...["k=50%2525/a+b%20c", "gs://other/a%20b", "file:///x/y", "/abs"].map((path) => add(path)),
      ],
      [remove("file:/x/y")],
    );
    expect((await scanOf(log)).names).toEqual(["gs://other/a b", "k=50%25/a+b c", "mem://lake/abs"]);
  });

  it("keeps track of thousands of removals", async () => {
    const paths = Array.from({ length: 3000 }, (_, at) => `f${at}`);
    const log = logOf(
      [protocol(), metaData(), ...paths.map((path) => add(path))],
      paths.slice(1).map((path) => remove(path)),
    );
    expect((await scanOf(log)).names).toEqual(["f0"]);
  });

  it("passes over a checkpoint that was never finished", async () => {
    const stem = nameOf(1).replace(".json", ".checkpoint");
    const unfinished = { [`${stem}.parquet`]: "", [`${stem}.0000000001.0000000002.parquet`]: "junk" };
    expect((await scanOf({ ...log, ...unfinished })).names).toEqual(["a", "b"]);
  });

  it("finds a version by the times in its commits", async () => {
    const stamp = (day) => ({ commitInfo: { inCommitTimestamp: Date.UTC(2026, 0, day) } });
    const first = [stamp(1), protocol(), metaData({ "delta.enableInCommitTimestamps": "true" })];
    const log = logOf(first, [stamp(3), add("a")], [stamp(5), add("b")]);
    const at = (timestampAsOf) => scanOf(log, { settings: { timestampAsOf } });
    expect((await at("2026-01-04 23:59:59.999")).table).toMatchObject({
      version: "version 1",
      committed: Date.UTC(2026, 0, 3),
    });
    expect((await at("2026-01-05")).names).toEqual(["a", "b"]);
    for (const outside of ["2025-12-31", "2026-01-06"])
      await expect(at(outside)).rejects.toMatchObject(
        failure("NO_SUCH_VERSION", "2026-01-01T00:00:00.000Z to 2026-01-05"),
      );
  });

  const { [nameOf(1)]: _missing, ...gapped } = log;
  const checkpoint = (version, suffix) => nameOf(version).replace(".json", `.checkpoint.${suffix}`);
  it.each([
    [gapped, {}, failure("DAMAGED_TABLE", nameOf(1), "gap")],
    [{ [nameOf(7)]: log[nameOf(0)] }, {}, failure("DAMAGED_TABLE", nameOf(6), "gap")],
    [{ "_delta_log/_last_checkpoint": "{}" }, {}, failure("DAMAGED_TABLE", "holds no commit")],
    [
      { ...log, [nameOf(2)]: log[nameOf(2)].slice(0, -9) },
      {},
      failure("DAMAGED_TABLE", nameOf(2), "line 2 is cut short"),
    ],
    [
      { ...log, [checkpoint(2, "parquet")]: "PAR1 junk" },
      {},
      failure("DAMAGED_TABLE", "2.checkpoint.parquet", "damaged"),
    ],
    [
      { [checkpoint(2, "u.json")]: lines([protocol(), metaData(), { sidecar: { path: "s.parquet" } }]) },
      {},
      failure("DAMAGED_TABLE", "_sidecars/s.parquet", "does not exist"),
    ],
    [tableWith(add("a", { size: -1 })), {}, failure("DAMAGED_TABLE", "line 3", "size -1")],
    [{ ...log, [nameOf(2)]: "" }, {}, failure("DAMAGED_TABLE", nameOf(2), "empty")],
    [tableWith(add("50%")), {}, failure("DAMAGED_TABLE", "50%", "not a URI")],
    [logOf([protocol(), add("a")]), {}, failure("DAMAGED_TABLE", "metaData")],
    [logOf([protocol(), metaData({}, [])]), {}, failure("DAMAGED_TABLE", "partition column")],
    [tableWith(protocol(["timeCrystals"])), {}, failure("UNSUPPORTED_TABLE", nameOf(0), "timeCrystals")],
    [tableWith(protocol(["catalogManaged"])), {}, failure("UNSUPPORTED_TABLE", "catalog")],
    [tableWith({ protocol: { minReaderVersion: 4 } }), {}, failure("UNSUPPORTED_TABLE", "version 4")],
    [log, { versionAsOf: "3" }, failure("NO_SUCH_VERSION", "from 0 to 2")],
    [log, { versionAsOf: "main" }, failure("BAD_OPTION", "versionAsOf=main")],
    [log, { timestampAsOf: "yesterday" }, failure("BAD_OPTION", "yesterday")],
    [log, { readChangeFeed: "true" }, failure("UNSUPPORTED_OPTION", "change feed")],
  ])("gets one error in case %#", async (files, settings, expected) => {
    await expect(scanOf(files, { settings })).rejects.toMatchObject(expected);
  });
});

describe("a filter on a Delta table", () => {
  const log = logOf(
    [
      protocol(),
      metaData(),
      add("low", ids(1, 5)),
      add("middle", ids(10, 20)),
      add("high", ids("9007199254740993", "9007199254740993")),
      add("unknown"),
      add("garbled", { stats: '{"numRecords":10,"minValues":{"id":' }),
      add("later", { ...ids(1, 5), partitionValues: { dt: "2026-01-02" } }),
      add("undated", { ...ids(1, 5), partitionValues: { dt: null } }),
      add("dead", { partitionValues: { dt: "2026-01-02" } }),
    ],
    [remove("dead")],
  );
  const kept = async (where) =>
    (await scanOf(log, { where })).names.filter((name) => !/unknown|garbled/.test(name));

  it("prunes by partitions and then by statistics, and counts only live files", async () => {
    const { names, pruning } = await scanOf(log, {
      where: "dt < '2026-01-02' AND id BETWEEN 6 AND 30 AND id NOT IN (7, 8)",
    });
    expect(names).toEqual(["garbled", "middle", "unknown"]);
    expect(pruning).toMatchObject({ filesByPartition: 2, filesByStatistics: 2, bytes: 400 });
    expect(pruning.idleTerms).toEqual([
      { term: "id NOT IN (7, 8)", reason: "Delta does not test NOT IN against statistics" },
    ]);
  });

  it("keeps the digits of 64-bit bounds", async () => {
    expect(await kept("id > 9007199254740992")).toEqual(["high"]);
    expect(await kept("id = 9007199254740992")).toEqual([]);
  });

  it("tests IN as one range", async () => expect(await kept("id IN (6, 21)")).toEqual(["middle"]));

  it("prunes no file that lacks one of the statistics", async () => {
    const { names, pruning } = await scanOf(log, { where: "id < 0 AND name > 'a'" });
    expect([names.length, pruning.idleTerms[0].reason]).toEqual([
      7,
      "no file has all the statistics that the filter needs",
    ]);
  });

  it("reads partitions and statistics under their physical names", async () => {
    const physical = (name) => ({ "delta.columnMapping.physicalName": name });
    const fields = [field("renamed", "long", physical("id")), field("dt", "date", physical("col-1"))];
    const file = (path, low, day) => add(path, { ...ids(low, 9), partitionValues: { "col-1": day } });
    const log = logOf([
      protocol(["columnMapping"]),
      metaData({ "delta.columnMapping.mode": "name" }, fields),
      file("a", 1, "2026-01-01"),
      file("b", 5, "2026-01-01"),
      file("c", 1, "2026-01-02"),
    ]);
    expect((await scanOf(log, { where: "renamed < 3 AND dt = '2026-01-01'" })).names).toEqual(["a"]);
    await expect(scanOf(log, { where: "id < 3" })).rejects.toMatchObject(
      failure("BAD_FILTER", "names id", "renamed, dt"),
    );
  });

  it("is an estimate if a generated partition column could prune what statistics cannot", async () => {
    const dt = field("dt", "date", { "delta.generationExpression": "CAST(`ID` AS DATE)" });
    const isEstimate = async (where, ...files) => {
      const log = logOf([protocol(), metaData({}, [FIELDS[0], FIELDS[1], dt]), ...files]);
      return (await scanOf(log, { where })).plan.prediction.isEstimate;
    };
    expect(await isEstimate("id > 1", add("a", ids(1, 5)))).toBe(false);
    expect(await isEstimate("name > 'a'", add("a"))).toBe(false);
    expect(await isEstimate("id > 1", add("a"))).toBe(true);
  });

  it("gives each file's rows", async () => {
    const { inventory } = (await scanOf(tableWith(add("a", ids(1, 5))))).plan;
    expect(inventory.fact("rows", 0)).toBe(10);
  });

  it("implies the spark planner, and is refused by Hadoop's", async () => {
    expect((await scanOf(log, { where: "id < 0", planner: undefined })).plan.planner).toBe("spark");
    await expect(scanOf(log, { where: "id < 0", planner: "file", paths: [ROOT] })).rejects.toMatchObject(
      failure("BAD_OPTION", "--where"),
    );
  });
});
