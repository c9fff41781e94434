import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { generate } from "../../bench/datasets.js";
import { explainPlan } from "../../src/advice/explain.js";
import { planFindings } from "../../src/advice/plan-findings.js";
import { Configuration } from "../../src/config/configuration.js";
import { Key } from "../../src/core/config/keys.js";
import { FileFlag } from "../../src/core/inventory/inventory.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { metaInfoBytes } from "../../src/plan/split-files.js";
import { partsOf } from "../../src/core/plan/split-plan.js";
import { scratch } from "../support/cli.js";
import { byCode, confOf, file, inventoryOf, many, MIB, mixedFiles, planned } from "./support.js";

const spreadOut = (block: number) => [`h${block % 10}`];

test("a sound plan has no findings", async () => {
  for (const planner of ["file", "mapred", "balanced"] as const) {
    expect(
      (
        await planned(
          many(10, (index) => file(`f${index}`, 1280 * MIB, 128 * MIB, spreadOut)),
          {},
          planner,
        )
      ).found,
    ).toEqual({});
  }
});

test.each([
  ["spark", {}, true],
  ["combine", {}, true],
  ["combine", { [Key.ignoreSubdirs]: "true" }, false],
  ["spark", { recursiveFileLookup: "true" }, false],
] as const)(
  "directories that %s leaves out under %j are a finding: %s",
  async (planner, settings, isFound) => {
    const conf = confOf(settings);
    const plan = await planSplits({ conf, planner, paths: scratch({ "2026/12/01/a": "x" }) });
    expect(byCode(planFindings(plan, conf)).SUBDIRECTORY_SKIPPED?.severity).toBe(
      isFound ? "warning" : undefined,
    );
  },
);

describe("settings", () => {
  const files = [file("a", 1000)];
  const settings = { [Key.maxSize]: 100, [Key.maps]: 2 };

  test("the old API never reads maxsize, and the key that it does read is named", async () => {
    const { plan, found } = await planned(files, settings, "mapred");
    expect(plan.count).toBe(2);
    expect(found.UNREAD_SETTING.message).toMatch(
      /never reads mapreduce.input.fileinputformat.split.maxsize.*goes by mapreduce.job.maps/,
    );
    expect(
      (await planned(files, { ...settings, ...found.UNREAD_SETTING.settings }, "mapred")).plan.count,
    ).toBe(10);
  });

  test.each([
    "mapreduce.input.fileinputformat.split.maxSize",
    "mapreduce.input.fileinputformat.split.max.size",
    "mapred.input.fileinputformat.split.maxsize",
    "mapreduce.fileinputformat.split.maxsize",
    "split.maxsize",
    "mapreduce.input.fileinputformat.split.maxsise",
    "mapreduce.input.fileinputformat.split.maxszie",
  ])("%s is pointed out as a slip, until the right key is set", async (key) => {
    const { plan, found } = await planned(files, { [key]: 100 });
    expect([plan.count, found.MISSPELT_SETTING.settings]).toEqual([1, { [Key.maxSize]: "100" }]);
    const cured = await planned(files, { [key]: 100, ...found.MISSPELT_SETTING.settings });
    expect([cured.plan.count, cured.found.MISSPELT_SETTING]).toEqual([10, undefined]);
  });

  test.each([
    ["examples/data", "spark.sql.files.maxPartitionByte", ["spark.sql.files.maxPartitionBytes"]],
    ["examples/events", "split-sise", ["split-size"]],
    ["examples/events", "Split-Size", []],
    ["examples/data", "formats", []],
  ])("under spark on %s, %s is a slip for %j", async (paths, key, meant) => {
    const conf = confOf({ [key]: 171442176 });
    const found = byCode(planFindings(await planSplits({ conf, paths, planner: "spark" }), conf));
    expect(Object.keys(found.MISSPELT_SETTING?.settings ?? {})).toEqual(meant);
  });

  test("Spark's file of settings, passed by hand, leads to its planner", async () => {
    const directory = scratch({ "spark-defaults.conf": "spark.executor.cores 4\n" });
    const conf = confOf().addResource(join(directory, "spark-defaults.conf"));
    const plan = await planSplits({ conf, inventory: inventoryOf(files) });
    expect(byCode(planFindings(plan, conf)).UNREAD_SETTING.cure).toContain("--planner spark");
  });

  test("an old name, or another program's key, is no slip", async () => {
    const others = {
      "mapred.max.split.size": 100,
      "mapred.input.dir.recursive": true,
      "tez.split.minsize": 1,
    };
    expect((await planned(files, others)).found.MISSPELT_SETTING).toBeUndefined();
  });

  test("a key of another engine is sent to the planner that reads it", async () => {
    const { found } = await planned(files, { "hive.exec.orc.split.strategy": "ETL" });
    expect(found.UNREAD_SETTING.cure).toContain("--planner tez");
  });

  test("the new API never reads job.maps", async () => {
    const { plan, found } = await planned(files, settings);
    expect(plan.count).toBe(10);
    expect((await planned(files, found.UNREAD_SETTING.settings)).plan.count).toBe(2);
  });

  test("an unread key with a value that is no number is still only a warning", async () => {
    expect((await planned(files, { [Key.maps]: "many" })).found.UNREAD_SETTING.settings).toBeUndefined();
  });

  test("a key from a site file is not blamed on the job", async () => {
    const xml = `<configuration><property><name>${Key.maps}</name><value>9</value></property></configuration>`;
    const conf = new Configuration({ confDir: scratch({ "mapred-site.xml": xml }) });
    const plan = await planSplits({ conf, inventory: inventoryOf(files) });
    expect(planFindings(plan, conf)).toEqual([]);
    expect(explainPlan(plan, conf).settings).toContainEqual({
      key: Key.maps,
      value: "9",
      source: expect.stringContaining("mapred-site.xml"),
      read: false,
    });
  });

  test.each([
    ["file", { [Key.maxSize]: 500 }, "the block size", 2],
    ["file", { [Key.maxSize]: 50, [Key.minSize]: 100 }, "minsize", 20],
    ["mapred", { [Key.maps]: 4 }, "the block size", 4],
  ] as const)("%s with %j is overruled by %s", async (planner, settings, by, cured) => {
    const files = [file("a", 1000, 100)];
    const { OVERRULED_SETTING } = (await planned(files, settings, planner)).found;
    expect(OVERRULED_SETTING.message).toContain(`but ${by} makes them 100 B`);
    const after = await planned(files, { ...settings, ...OVERRULED_SETTING.settings }, planner);
    expect(after.plan.count).toBe(cured);
    expect(after.found.OVERRULED_SETTING).toBeUndefined();
  });

  test.each([
    ["++", true],
    ["xxy", true],
    ["\n\n", true],
    ["+=", false],
    ["\r\n", false],
    ["|", false],
  ])("the delimiter %j confuses Hadoop: %s", async (delimiter, confuses) => {
    const { found } = await planned(files, { "textinputformat.record.delimiter": delimiter });
    expect("AMBIGUOUS_DELIMITER" in found).toBe(confuses);
  });
});

describe("files", () => {
  test.each(["file", "mapred"] as const)(
    "two gzip files give two splits by %s, and the codec is the reason",
    async (planner) => {
      const { plan, found } = await planned(
        [file("a.csv.gz", 5000), file("b.csv.gz", 4000)],
        { "mapred.map.tasks": 100 },
        planner,
      );
      expect(plan.count).toBe(2);
      expect(found.UNSPLITTABLE_FILES).toMatchObject({
        severity: "warning",
        message: expect.stringMatching(/^gzip cannot be split.*a\.csv\.gz.*b\.csv\.gz/),
        cure: expect.stringContaining("bzip2"),
      });
    },
  );

  test("a giant gzip file is blamed on its codec and not on skew; small ones are no trouble", async () => {
    const small = many(20, (index) => file(`f${index}.gz`, 64 * MIB));
    expect(Object.keys((await planned([...small, file("big.gz", 9000 * MIB)])).found)).toEqual([
      "UNSPLITTABLE_FILES",
    ]);
    expect((await planned(small)).found).toEqual({});
    const packed = await planned(
      [...small, file("odd", MIB), file("big.gz", 9000 * MIB)],
      { [Key.maxSize]: 128 * MIB },
      "combine",
    );
    expect(packed.found.BYTE_SKEW).toBeUndefined();
  });

  test("a suffix that no codec has is pointed out, until a codec is configured for it", async () => {
    expect((await planned([file("a.LZO", 9)])).found.UNKNOWN_COMPRESSION.message).toContain("a.LZO");
    const codecs = { "io.compression.codecs": "com.hadoop.compression.lzo.LzopCodec" };
    expect((await planned([file("a.LZO", 9)], codecs)).found).toEqual({});
  });

  test("Spark's users are told of the suffixes that it decodes by itself", async () => {
    const { found } = await planned([file("a.csv.zstd", 9)], {}, "spark");
    expect(found.UNKNOWN_COMPRESSION.cure).toContain("Spark 4.1");
  });

  test("LZO files are told of indexes, and their indexes are not taken for data in silence", async () => {
    expect((await planned([file("a.lzo_deflate", 9)])).found.UNKNOWN_COMPRESSION).toBeDefined();
    const codecs = { "io.compression.codecs": "com.hadoop.compression.lzo.LzopCodec" };
    const { found } = await planned([file("a.lzo", 900 * MIB), file("a.lzo.index", 99)], codecs);
    expect(found.UNSPLITTABLE_FILES.cure).toContain("LzoTextInputFormat");
    expect(found.LZO_INDEXES.paths).toEqual(["hdfs://nn:8020/in/a.lzo.index"]);
  });

  test.each(["file", "balanced"] as const)(
    "%s names the empty files that Hadoop fails on",
    async (planner) => {
      const files = [
        ...["a.GZ", "b.deflate", "c.bz2", "d.snappy", "e"].map((name) => file(name, 0)),
        file("f.gz", 9),
      ];
      expect((await planned(files, {}, planner)).found.EMPTY_COMPRESSED_FILE).toMatchObject({
        figures: { files: 2, bytes: 0 },
        paths: [files[0].path, files[1].path],
      });
    },
  );

  test("files that are named as unfinished are pointed out", async () => {
    const files = [file("a.log._COPYING_", 9), file("b.tmp", 5), file("tmp", 9), file("c.tmp/d", 9)];
    expect((await planned(files)).found.FILES_IN_FLIGHT.paths).toEqual([files[0].path, files[1].path]);
  });

  test("flags and notes of the listing become findings", async () => {
    const flags = [FileFlag.corrupt, FileFlag.open, FileFlag.erasureCoded];
    const { plan, conf } = await planned(flags.map((flags) => ({ ...file(`f${flags}`, 9), flags })));
    plan.inventory.notes.push({ code: "ANY", message: "a size was assumed." });
    const findings = planFindings(plan, conf);
    expect(findings.map(({ code }) => code)).toEqual([
      "MISSING_BLOCKS",
      "OPEN_FILES",
      "ERASURE_CODED",
      "LISTING_NOTE",
    ]);
    expect(findings[0].message).toContain("/in/f8");
  });

  test("of several odd names, the one that Hadoop fails on is pointed out", async () => {
    const { found } = await planned(
      ["k=a,/f", "t_10:00.txt", "a[1].txt", "a1.txt"].map((name) => file(name, 9)),
    );
    expect(found.COLON_IN_NAME.message).toMatch(/: hdfs:\/\/nn:8020\/in\/t_10:00.txt \(9 B\)\.$/);
  });

  test("skipped entries are listed with their rules, and an empty file has a split", async () => {
    const root = scratch({ "in/_d.csv": "x", "in/.x": "x", "in/_SUCCESS": "", "in/e": "", "in/sub/b": "b" });
    const conf = confOf({ [Key.ignoreSubdirs]: "true" });
    const { skipped, groups, findings } = explainPlan(
      await planSplits({ conf, paths: join(root, "in") }),
      conf,
    );
    expect(skipped.map(({ path, rule }) => `${path.split("/").at(-1)} ${rule}`).sort()).toEqual([
      ".x hidden",
      "_SUCCESS hidden",
      "_d.csv hidden",
      "sub subdirectory",
    ]);
    expect(groups).toMatchObject([{ rule: "empty", files: 1, pieces: 1 }]);
    expect(findings.map(({ code }) => code)).toEqual(["EMPTY_FILES", "HIDDEN_INPUT"]);
    expect(findings[1].message).toContain("and 1 more entry");
  });
});

describe("tasks", () => {
  const tinyFiles = many(100, (index) => file(`f${index}`, 10));

  test("100 tiny files: plain, combined with a cap, and combined without", async () => {
    const plain = await planned(tinyFiles);
    const capped = await planned(tinyFiles, { [Key.maxSize]: 250 }, "combine");
    const uncapped = await planned(tinyFiles, {}, "combine");
    expect([plain, capped, uncapped].map(({ plan, found }) => [plan.count, ...Object.keys(found)])).toEqual([
      [100, "TINY_TASKS"],
      [4],
      [1, "LOW_LOCALITY", "NO_SIZE_CAP"],
    ]);
    expect(plain.found.TINY_TASKS.planner).toBe("balanced");
  });

  test("tiny files beside a large one are cured by packing", async () => {
    const { found } = await planned([...tinyFiles, file("large", 200 * 128 * MIB)]);
    expect(found.TINY_TASKS.planner).toBe("balanced");
  });

  test("tiny splits of a large file are cured by a size", async () => {
    const files = [file("a", 256 * MIB)];
    const { found } = await planned(files, { [Key.maxSize]: MIB });
    expect((await planned(files, found.TINY_TASKS.settings)).plan.count).toBe(2);
  });

  test("the overshoot of a combined split is explained", async () => {
    const { plan, found } = await planned([file("a", 96, 16)], { [Key.maxSize]: 40 }, "combine");
    expect([...plan].map(({ length }) => length)).toEqual([48, 48]);
    expect(found.COMBINE_OVERSHOOT.message).toMatch(/40 B.*2 splits.*48 B/);
  });

  test("skew is reported in files as well as bytes", async () => {
    const files = [
      ...many(3, (index) => file(`big${index}`, 100)),
      ...many(100, (index) => file(`f${index}`, 1)),
    ];
    const { plan, conf, found } = await planned(files, { [Key.maxSize]: 100 }, "combine");
    expect(explainPlan(plan, conf)).toMatchObject({
      bytesPerTask: { mean: 100, largest: 100 },
      filesPerTask: { mean: 25.75, largest: 100 },
    });
    expect(Object.keys(found)).toEqual(["FILE_SKEW"]);
  });

  test("one long task among short ones is skew in bytes", async () => {
    const files = [file("big", 1024 * MIB, 1024 * MIB), ...many(9, (index) => file(`f${index}`, 16 * MIB))];
    expect((await planned(files)).found.BYTE_SKEW).toMatchObject({
      severity: "warning",
      message: expect.stringContaining("/in/big"),
    });
  });
});

describe("limits", () => {
  const files = [file("a", 1000, 1)];

  test("job.splitmetainfo past its limit fails with the exact size; the cure and -1 pass", async () => {
    let size = 0;
    for (const { meta } of (await planned(files)).plan.encode()) size += meta.length;
    const { METAINFO_TOO_LARGE } = (await planned(files, { [Key.maxMetaInfoSize]: size - 1 })).found;
    expect(METAINFO_TOO_LARGE).toMatchObject({
      severity: "error",
      message: expect.stringContaining(`${size} bytes`),
    });
    expect(METAINFO_TOO_LARGE.settings).toEqual({ [Key.maxMetaInfoSize]: "-1" });
    for (const limit of [size, -1]) {
      expect(
        (await planned(files, { [Key.maxMetaInfoSize]: limit })).found.METAINFO_TOO_LARGE,
      ).toBeUndefined();
    }
  });

  test("the size of a large plan's job.splitmetainfo is estimated only far from the limit, and is called so", async () => {
    const plan = await planSplits({ conf: confOf(), inventory: generate({ files: 20, blocks: 10_001 }) });
    const size = metaInfoBytes(plan);
    const foundAt = (limit: number) => byCode(planFindings(plan, confOf({ [Key.maxMetaInfoSize]: limit })));
    expect(foundAt(size - 1).METAINFO_TOO_LARGE.message).toContain(`be ${size} bytes`);
    expect(foundAt(size).METAINFO_TOO_LARGE).toBeUndefined();
    const { message, figures } = foundAt(1000).METAINFO_TOO_LARGE;
    expect(message).toContain("be about");
    expect(figures!.bytes / size).toBeCloseTo(1, 1);
  });

  test("too many maps", async () => {
    expect((await planned(files, { [Key.maxMaps]: 999 })).found.TOO_MANY_MAPS.severity).toBe("error");
    expect((await planned(files, { [Key.maxMaps]: 1000 })).found.TOO_MANY_MAPS).toBeUndefined();
  });

  test("host lists that are cut give one warning with a count", async () => {
    const wide = [file("a", 300, 100, (block) => many(block === 0 ? 3 : 20, (host) => `h${host}`))];
    const { found } = await planned(wide);
    expect(found.HOSTS_CAPPED.message).toContain("2 splits is cut to 15");
    expect((await planned(wide, found.HOSTS_CAPPED.settings)).found.HOSTS_CAPPED).toBeUndefined();
  });
});

describe("locality", () => {
  test.each(["file", "mapred"] as const)(
    "a split over two hosts is half local by %s, and the cure makes it all local",
    async (planner) => {
      const files = [file("a", 200, 100, spreadOut)];
      const { plan, found } = await planned(files, { [Key.minSize]: 200 }, planner);
      expect(plan.count).toBe(1);
      expect(found.LOW_LOCALITY.message).toContain("50% local");
      const cured = await planned(files, found.LOW_LOCALITY.settings, planner);
      expect(explainPlan(cured.plan, cured.conf).localShare).toBe(1);
    },
  );

  test("localhost alone is no real locality", async () => {
    const { plan, conf, found } = await planned([file("a", 200, 100, () => ["localhost"])]);
    expect(found.NO_LOCALITY.message).toContain("no real locality");
    expect(explainPlan(plan, conf).localShare).toBeNull();
  });

  test("a host that holds most blocks is hot", async () => {
    const { found } = await planned([
      file("a", 6400 * MIB, 128 * MIB, (block) => (block < 40 ? ["edge"] : spreadOut(block))),
    ]);
    expect(found.HOT_HOSTS.message).toContain("edge is asked for 80% of the bytes");
  });

  test("the local share is what the best host of each split holds", async () => {
    const planners = fc.constantFrom("file", "mapred", "combine", "balanced");
    const property = fc.asyncProperty(
      fc.integer({ min: 1, max: 1e6 }),
      planners,
      fc.integer({ min: 40, max: 900 }),
      async (seed, planner, size) => {
        const files = mixedFiles(seed, 8);
        const { plan, conf } = await planned(
          files,
          { [Key.minSize]: size * MIB, [Key.maxSize]: size * MIB },
          planner,
        );
        const heldBy = (host: string, { path, start, length }) =>
          files
            .find((file) => file.path === path)!
            .blocks.filter(({ hosts }) => hosts.includes(host))
            .reduce(
              (sum, block) =>
                sum +
                Math.max(
                  0,
                  Math.min(start + length, block.offset + block.length) - Math.max(start, block.offset),
                ),
              0,
            );
        let local = 0;
        for (const split of plan) {
          local += Math.max(
            0,
            ...split.hosts.map((host) => partsOf(split).reduce((sum, part) => sum + heldBy(host, part), 0)),
          );
        }
        expect(explainPlan(plan, conf).localShare ?? 0).toBe(local / plan.inventory.totalBytes);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});
