import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deflateRawSync, gzipSync, inflateRawSync } from "node:zlib";
import { extract } from "tar";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { explainPlan } from "../../src/advice/explain.js";
import { Configuration } from "../../src/config/configuration.js";
import { SplitwrightError } from "../../src/core/support/errors.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { dice } from "../engines/listed-files.js";
import { scratch } from "../support/cli.js";
import { failure } from "../support/failure.js";

const CORES = { "spark.default.parallelism": 1, "spark.sql.session.timeZone": "UTC" };

async function planned(paths: string, settings = {}, where?: string) {
  const warnings = [];
  const conf = new Configuration().setAll({ ...CORES, ...settings });
  const plan = await planSplits({ paths, conf, where, onWarning: (warning) => warnings.push(warning) });
  return { plan, warnings, explanation: () => explainPlan(plan, conf) };
}

/** A copy of the example, and the means to damage it. */
function example() {
  const table = join(scratch(), "events");
  fs.cpSync("examples/events", table, { recursive: true });
  const file = (name: string) => join(table, "metadata", name);
  const named = (pattern: RegExp) => file(fs.readdirSync(file("")).find((name) => pattern.test(name)));
  const metadata = named(/metadata\.json$/);
  const edit = (from: string | RegExp, to: string, target = metadata) => {
    const text = fs.readFileSync(metadata, "utf8");
    expect(text).toMatch(from);
    fs.writeFileSync(target, text.replace(from, to));
  };
  return { table, file, metadata, edit, list: named(/^snap-/), manifest: named(/^(?!snap-).*\.avro$/) };
}

describe("tables that Spark wrote, in another place and without their data", () => {
  let folder: string;
  beforeAll(async () => {
    folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "splitwright-")));
    await extract({ file: "test/fixtures/spark/iceberg.tar.gz", cwd: folder });
  });
  afterAll(() => fs.rmSync(folder, { recursive: true }));

  test.each(["t0", "t1", "t2", "t3"])("%s has Spark's recorded partitions", async (name) => {
    const table = join(folder, name);
    const scans = JSON.parse(fs.readFileSync(`${table}.json`, "utf8"));
    expect(scans.length).toBeGreaterThan(15);
    for (const { where, settings, partitions } of scans) {
      const { plan } = await planned(table, settings, where);
      const ours = [...plan].map(({ parts }) =>
        parts.map(({ path, start, length }) => [path.replace(`file:${table}/`, ""), start, length]),
      );
      expect(ours, JSON.stringify({ where, settings })).toEqual(partitions);
    }
  });

  test("the options of older releases choose the same snapshots", async () => {
    const table = join(folder, "t0");
    const tableAt = async (settings) => (await planned(table, settings)).explanation().table;
    const early = await tableAt({ versionAsOf: "early" });
    const [id] = /\d{10,}/.exec(early.version);
    expect(early.version).toBe(`snapshot ${id} (tag early)`);
    expect(await tableAt({ tag: "early" })).toEqual(early);
    for (const settings of [{ "snapshot-id": id }, { "as-of-timestamp": Date.parse(early.committed) }])
      expect((await tableAt(settings)).version).toBe(`snapshot ${id}`);
    expect((await tableAt({})).version).not.toContain(id);
  });

  test("deletes are counted once, and weighed for each file that they apply to", async () => {
    const { deletes } = (await planned(join(folder, "t3"))).explanation().table;
    expect(deletes.files).toBeGreaterThan(0);
    expect(deletes.weight).toBeGreaterThan(deletes.bytes);
  });
});

describe("finding the current metadata", () => {
  const CATALOG_NAME = "7f0c2b1e-5d0a-4c57-9a55-0d6f1c1f3b9e.metadata.json";
  const EMPTIED = [/"current-snapshot-id"\s*:\s*\d+/, '"current-snapshot-id":-1'] as const;

  test("goes on past a stale hint, also into a compressed file", async () => {
    const { table, file, metadata, edit } = example();
    const version = Number(fs.readFileSync(file("version-hint.text"), "utf8"));
    fs.writeFileSync(file("version-hint.text"), `\uFEFF${version}\r\n`);
    fs.writeFileSync(file(`v${version + 1}.gz.metadata.json`), gzipSync(fs.readFileSync(metadata)));
    edit(...EMPTIED, file(`v${version + 2}.metadata.json`));
    const { plan, warnings, explanation } = await planned(table);
    expect([plan.count, warnings, explanation().table.version]).toEqual([0, [], "no snapshot"]);
    expect((await planned(file(`v${version + 1}.gz.metadata.json`))).plan.count).toBeGreaterThan(0);
  });

  test("without a hint takes the highest number, and says so", async () => {
    const { table, file, metadata, edit } = example();
    edit(...EMPTIED, file(`00009-${CATALOG_NAME}`));
    fs.renameSync(metadata, file(`00010-${CATALOG_NAME}`));
    fs.rmSync(file("version-hint.text"));
    const { plan, warnings } = await planned(table);
    expect(plan.count).toBe((await planned("examples/events")).plan.count);
    expect(warnings).toMatchObject([failure("METADATA_ASSUMED", `00010-${CATALOG_NAME}`)]);
    expect((await planned(file(`00010-${CATALOG_NAME}`))).warnings).toEqual([]);
  });

  test.each([
    ["00003-a", "00003-b"],
    ["00003-a", "v1"],
    ["00003-a", "00000-a", "00000-b"],
  ])("asks for the file where %s and %s leave doubt", async (...stems) => {
    const { table, file, metadata } = example();
    for (const stem of stems) fs.copyFileSync(metadata, file(`${stem}.metadata.json`));
    for (const old of [metadata, file("version-hint.text")]) fs.rmSync(old);
    await expect(planned(table)).rejects.toMatchObject(
      failure("AMBIGUOUS_TABLE", stems.at(-1), "metadata_location"),
    );
  });

  test("metadata that is kept apart leaves the data where it was written", async () => {
    const { table, file, metadata } = example();
    fs.renameSync(file(""), `${table}-log`);
    const { plan } = await planned(metadata.replace("/metadata/", "-log/"));
    expect(plan.inventory.path(0)).toMatch(/^viewfs:\/\/lake\/warehouse\/db\/events\/data\//);
  });
});

describe("refusals", () => {
  test.each([
    [{ versionAsOf: "12" }, failure("NO_SUCH_VERSION", 'versionAsOf="12"', "main")],
    [{ timestampAsOf: "2001-01-01" }, failure("NO_SUCH_VERSION", "The oldest")],
    [{ timestampAsOf: "yesterday" }, failure("BAD_CONF_VALUE", "is not a time")],
    [{ versionAsOf: "main", timestampAsOf: "2100" }, failure("BAD_CONF_VALUE", "Give one")],
    [{ "Split-Size": "128m" }, failure("BAD_CONF_VALUE", 'Split-Size="128m"', "134217728")],
    [{ lookback: 0 }, failure("BAD_CONF_VALUE", "1 or more")],
    [{ "start-snapshot-id": 1 }, failure("UNSUPPORTED_OPTION", "start-snapshot-id")],
  ])("of %o", async (settings, error) => {
    await expect(planned("examples/events", settings)).rejects.toMatchObject(error);
  });

  test("of a later format version", async () => {
    const { table, metadata, edit } = example();
    edit(/"format-version"\s*:\s*2/, '"format-version":4');
    await expect(planned(table)).rejects.toMatchObject(failure("UNSUPPORTED_TABLE", metadata, "version 4"));
  });

  test.each(["metadata", "list", "manifest"])(
    "of a table whose %s is missing, empty or cut short",
    async (part) => {
      const files = example();
      const bytes = fs.readFileSync(files[part]);
      const header = bytes.indexOf(bytes.subarray(-16)) + 16;
      for (const length of [0, 100, Math.min(header, bytes.length - 9), bytes.length - 20]) {
        fs.writeFileSync(files[part], bytes.subarray(0, length));
        await expect(planned(files.table), `${length}`).rejects.toMatchObject(
          failure("DAMAGED_TABLE", files[part]),
        );
      }
      fs.rmSync(files[part]);
      await expect(planned(files.table)).rejects.toMatchObject(
        failure("DAMAGED_TABLE", files[part].split("/").at(-1)),
      );
    },
  );

  /** A deflated Avro file, taken apart so that the records of its first block can be changed. */
  function opened(file: string) {
    const bytes = fs.readFileSync(file);
    const marker = bytes.subarray(-16);
    const header = bytes.subarray(0, bytes.indexOf(marker) + 16);
    const afterNumber = (at: number) => (bytes[at] > 0x7f ? afterNumber(at + 1) : at + 1);
    const count = bytes.subarray(header.length, afterNumber(header.length));
    const number = (left: number) => (left > 0x7f ? [(left & 0x7f) | 0x80, ...number(left >>> 7)] : [left]);
    const end = bytes.indexOf(marker, header.length);
    return {
      records: inflateRawSync(bytes.subarray(afterNumber(header.length + count.length), end)),
      write(records: Buffer) {
        const block = deflateRawSync(records);
        fs.writeFileSync(
          file,
          Buffer.concat([header, count, Buffer.from(number(2 * block.length)), block, bytes.subarray(end)]),
        );
      },
    };
  }

  test.each(["list", "manifest"])(
    "any damage to the records of a %s gives a plan or one error",
    async (part) => {
      const files = example();
      const { records, write } = opened(files[part]);
      const { below, pick } = dice(1);
      const count = async () =>
        (await planned(files.table, {}, "country >= 'DE' AND ts > '2026-03-02'")).plan.count;
      const whole = await count();
      write(records);
      expect(await count()).toBe(whole);
      const errors = [];
      for (let round = 0; round < 30; round++) {
        const damaged = Buffer.from(records);
        // Such a run reads as a huge length or count.
        damaged.set(
          pick([[0xfe, 0xff, 0xff, 0xff, 0xff, 0x7f], [0xff, 0xff, 0x7f], [below(256)]]),
          below(Math.min(400, records.length - 6)),
        );
        write(damaged);
        await count().catch((error) => errors.push(error));
      }
      expect(errors.length).toBeGreaterThan(3);
      expect(errors.filter((error) => !(error instanceof SplitwrightError))).toEqual([]);
    },
  );

  test("any value in place of a member of the metadata gives a plan or one error", async () => {
    const { table, metadata } = example();
    const text = fs.readFileSync(metadata, "utf8").replace(/(\d{16,})/g, "7");
    const source = JSON.parse(text.replace(/snap-7/g, /snap-\d+/.exec(fs.readFileSync(metadata, "utf8"))[0]));
    const members = (value) =>
      typeof value !== "object" || value === null
        ? []
        : Object.keys(value)
            .slice(0, 20)
            .flatMap((key) => [[value, key], ...members(value[key])]);
    const codes = new Set();
    const { pick } = dice(1);
    for (const [holder, key] of members(source)) {
      const kept = holder[key];
      holder[key] = pick([null, typeof kept === "string" ? 5 : "x"]);
      fs.writeFileSync(metadata, JSON.stringify(source));
      await planned(table, {}, "ts > '2026-03-14' AND id > 0").then(
        () => codes.add("planned"),
        (error) => codes.add(error instanceof SplitwrightError ? error.code : `${key}: ${error}`),
      );
      holder[key] = kept;
    }
    codes.delete("BAD_FILTER");
    expect([...codes].sort()).toEqual(["DAMAGED_TABLE", "planned"]);
  });
});

describe("what a filter pruned", () => {
  test("is told by partition and by statistics", async () => {
    const all = (await planned("examples/events")).plan.inventory.fileCount;
    const week = (await planned("examples/events", {}, "ts >= '2026-03-08'")).plan.inventory.fileCount;
    const { files, pruning } = (
      await planned("examples/events", {}, "ts >= '2026-03-08' AND country = 'DE'")
    ).explanation();
    expect(files).toBeLessThan(week);
    expect(pruning).toMatchObject({
      filesByPartition: all - week,
      filesByStatistics: week - files,
      idleTerms: [],
    });
  });

  test.each([
    ["amount > 100", "may hold a match"],
    ["country LIKE '%E'", "only if its pattern is a prefix"],
    ["country <> 'FR'", "nothing but the values"],
    [`id IN (${Array.from({ length: 201 }, (_, at) => -1 - at).join(", ")})`, "more than 200"],
  ])("%s is named as idle", async (term, reason) => {
    const { pruning } = (await planned("examples/events", {}, `ts < '2026-03-03' AND ${term}`)).explanation();
    expect(pruning.idleTerms).toEqual([{ term, reason: expect.stringContaining(reason) }]);
  });
});
