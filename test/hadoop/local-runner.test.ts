import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { collectBytes, listEntries } from "../../src/fs/contents.js";
import { qualify } from "../../src/fs/qualify.js";
import { Stores } from "../../src/fs/stores.js";
import { FileInputFormat, FileOutputFormat } from "../../src/job/file-formats.js";
import { Job } from "../../src/job/job.js";
import { bundle } from "../../src/job/module/bundle.js";
import type { Counters } from "../../src/runner/runner.js";
import { packageFile } from "../../src/support/package-file.js";
import { moduleSettings } from "../../src/runner/yarn/task-launch.js";
import { clusterConfDir } from "./support/cluster.js";
import { defining, recordCounters, Workshop } from "./support/local-jobs.js";

const word = fc.string({ unit: fc.constantFrom(..."abZ1é～😀"), minLength: 1, maxLength: 4 });
const prose = (seed: number, lines: number, ending: string) =>
  fc
    .sample(fc.array(word), { seed, numRuns: lines })
    .map((words) => words.join(" "))
    .join(ending);
const numbers = (arbitrary: fc.Arbitrary<number>) =>
  fc.sample(arbitrary, { seed: 5, numRuns: 300 }).join("\n");
const WORD_COUNT = readFileSync(packageFile("examples/wordcount.ts"), "utf8");
const counting = (codec: string) => `
  export const keyCodec = "${codec}";
  export { valueCodec, combine, reduce } from "./words.ts";
  export const map = (_, line, context) => context.write(Number(line), 1);`;

const shop = new Workshop({
  "words/a": prose(1, 900, "\n"),
  "words/b": `\ufeff${prose(2, 500, "\r\n")} ${"long".repeat(70)}`,
  "words/c.gz": gzipSync(prose(3, 200, "\r")),
  "words/empty": "",
  int: numbers(fc.integer()),
  long: numbers(fc.maxSafeInteger()),
  // Java spells whole numbers and very large ones differently.
  double: numbers(fc.integer({ min: -1e6, max: 1e6 }).map((n) => (10 * n + 3) / 10)),
  "words.ts": WORD_COUNT,
  "int.ts": counting("int"),
  "long.ts": counting("long"),
  "double.ts": counting("double"),
  "custom.ts": `
    export const partition = (key, _value, reducers) => key.length % reducers;
    export const setup = (context) => console.log("noise in", context.phase);
    export function map(offset, line, context) {
      context.count("mine", "lines");
      context.write(line.slice(0, 1) === "a" ? "two\\nlines\\t" : "k".repeat(line.length % 7), offset);
    }
    export function reduce(key, offsets, context) {
      context.write(key, [...offsets].sort());
      context.write(context.conf.get("my.setting"), null);
    }`,
});

/** Hadoop lists a directory in the system's order, but sorts what a glob matches. */
const inputOf = (kind: string) => (kind === "words" ? "words/*" : kind);
const SPLITS = { "mapreduce.input.fileinputformat.split.maxsize": 5000 };
const GZIP = {
  "mapreduce.output.fileoutputformat.compress": "true",
  "mapreduce.output.fileoutputformat.compress.codec": "org.apache.hadoop.io.compress.GzipCodec",
};

describe("a module gives the part files and counters of the same job in Java", () => {
  const CASES = [
    ["words", 1, {}],
    ["words", 4, { "mapreduce.fileoutputcommitter.algorithm.version": 1 }],
    ["words", 0, { "mapreduce.output.textoutputformat.separator": "::" }],
    ["words", 2, GZIP],
    ["int", 3, {}],
    ["long", 3, {}],
    ["double", 3, {}],
  ] as const;
  const flags = CASES.map(([, reducers, more]) =>
    defining({ ...SPLITS, "mapreduce.job.reduces": reducers, ...more }),
  );
  let counters: Counters[];

  beforeAll(async () => {
    counters = await shop.runOnHadoop(
      CASES.map(([kind], index) => [kind, ...flags[index], inputOf(kind), `hadoop${index}`]),
    );
  });

  const plain = (name: string) =>
    Object.entries(shop.output(name)).map(([file, data]) => [
      file,
      file.endsWith(".gz") ? gunzipSync(Buffer.from(data, "latin1")).toString() : data,
    ]);

  test.each(CASES.map(([kind, reducers], index) => ({ kind, reducers, index })))(
    "$kind with $reducers reducers",
    ({ kind, index }) => {
      const ours = shop.runOurs([
        ...flags[index],
        "--job",
        `${kind}.ts`,
        "-input",
        inputOf(kind),
        "-output",
        `ours${index}`,
      ]);
      expect(plain(`ours${index}`)).toEqual(plain(`hadoop${index}`));
      expect(recordCounters(ours)).toEqual(recordCounters(counters[index]));
      expect(Object.keys(recordCounters(ours)).length).toBeGreaterThanOrEqual(2);
    },
  );
});

describe("a module under Hadoop Streaming gives the records that it gives locally", () => {
  const CASES = [
    ["words", "words", 3],
    ["words", "words", 0],
    ["long", "long", 5],
    ["custom", "words", 3],
  ] as const;
  const settings = CASES.map(([, , reducers]) => ({
    "mapreduce.job.reduces": reducers,
    "my.setting": "a b",
  }));
  let counters: Counters[];

  beforeAll(async () => {
    const bundled = async (entry: string, name: string) => {
      writeFileSync(join(shop.directory, name), (await bundle(entry)).code);
      return name;
    };
    const launcher = await bundled(packageFile("dist/task/on-yarn/launcher.js"), "launcher.mjs");
    const lines = CASES.map(async ([job, input, reducers], index) => {
      const command = `${process.execPath} ${launcher} ${await bundled(join(shop.directory, `${job}.ts`), `${index}.mjs`)}`;
      return [
        "settings",
        ...defining({
          ...settings[index],
          ...moduleSettings(new Configuration().set("mapreduce.job.reduces", reducers), { command }),
          "mapreduce.input.fileinputformat.inputdir": input,
          "mapreduce.output.fileoutputformat.outputdir": `hosted${index}`,
        }),
      ];
    });
    counters = await shop.runOnHadoop(await Promise.all(lines));
  });

  test.each(CASES.map(([job, input, reducers], index) => ({ job, input, reducers, index })))(
    "$job with $reducers reducers",
    ({ job, input, index }) => {
      const ours = shop.runOurs([
        ...defining(settings[index]),
        "--job",
        `${job}.ts`,
        "-input",
        input,
        "-output",
        `local${index}`,
      ]);
      expect(Object.values(shop.output(`hosted${index}`))).toEqual(
        Object.values(shop.output(`local${index}`)),
      );
      expect(counters[index].mine).toEqual(ours.mine);
    },
  );
});

test.each([1, 2])("a local job reads and commits on HDFS with committer version %i", async (version) => {
  const confDir = clusterConfDir();
  const root = `/tmp/local-runner-${randomUUID()}`;
  const conf = new Configuration({ confDir })
    .set("mapreduce.job.reduces", 2)
    .set("mapreduce.fileoutputcommitter.algorithm.version", version);
  const stores = new Stores(conf);
  const hdfs = await stores.of(qualify(root, conf));
  onTestFinished(async () => {
    await hdfs.delete(qualify(root, conf), { recursive: true });
    await stores.close();
  });
  await hdfs.create(qualify(`${root}/in`, conf), Buffer.from("a b\nb\n".repeat(1000)));
  const jobs = [0, 1].map(() => {
    const job = Job.getInstance(conf).setRunner("local").setModule(join(shop.directory, "words.ts"));
    FileInputFormat.addInputPath(job, `${root}/in`);
    FileInputFormat.setMaxInputSplitSize(job, 1000);
    FileOutputFormat.setOutputPath(job, `${root}/out`);
    return job.waitForCompletion().catch((error) => /already exists/.exec(error.message)?.[0] ?? error);
  });
  expect((await Promise.all(jobs)).sort()).toEqual(["already exists", true]);
  const entries = await listEntries(hdfs, qualify(`${root}/out`, conf));
  const files = entries.map(async ({ path }) => [path.name, `${await collectBytes(hdfs.read(path))}`]);
  expect(Object.fromEntries(await Promise.all(files))).toEqual({
    _SUCCESS: "",
    "part-r-00000": "a\t1000\n",
    "part-r-00001": "b\t2000\n",
  });
});
