import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, realpathSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { runProgram } from "../../src/cli/program.js";
import { Configuration } from "../../src/config/configuration.js";
import { Path } from "../../src/core/fs/path.js";
import { Stores } from "../../src/fs/stores.js";
import type { RunnerContext, StagedJob } from "../../src/runner/runner.js";
import { clusterConfDir } from "./support/cluster.js";
import { packJar, streamingJar } from "./support/java.js";
import { Oracle } from "./support/oracle.js";

// Both clients stage on the real HDFS and stop short of submitting, so that their directories stay to be compared.
const staged = vi.hoisted(() => [] as string[]);
vi.mock("../../src/runner/yarn/yarn-runner.js", async (original) => {
  const real = await original<typeof import("../../src/runner/yarn/yarn-runner.js")>();
  const submit = async ({ id, directory }: StagedJob) => (staged.push(String(directory)), { id });
  return {
    createYarnRunner: (context: RunnerContext) => Object.assign(real.createYarnRunner(context), { submit }),
  };
});

interface Staged {
  entries: Record<string, string>;
  keys: Record<string, string>;
  timestamps: Record<string, string>;
  splits: string;
}

const root = `/tmp/submit-${randomUUID()}`;
const local = realpathSync(mkdtempSync(join(tmpdir(), "splitwright-")));
const conf = new Configuration({ confDir: clusterConfDir() });
const hdfsRoot = new Path(`${conf.get("fs.defaultFS")}${root}`);
const stores = new Stores(conf);
let oracle: Oracle;

beforeAll(async () => {
  vi.stubEnv("HADOOP_CONF_DIR", clusterConfDir());
  oracle = new Oracle({ confDir: clusterConfDir(), cwd: local });
  process.chdir(local);
  mkdirSync("tables/inner", { recursive: true });
  for (const name of ["m.sh", "r.sh", "tables/a", "tables/inner/b", "data.tgz"]) {
    writeFileSync(name, `#!/bin/sh\n# ${name}\ncat\n`);
  }
  for (const name of ["app.jar", "one.jar", "two.jar"]) packJar(join(local, name), "splitwright/StageOnly");
  const hdfs = await stores.of(hdfsRoot);
  const files = {
    "in/a": 700,
    "in/b,c": 90,
    "in/_hidden": 1,
    "more/d": 0,
    "shared/words": 3,
  };
  for (const [name, lines] of Object.entries(files)) {
    await hdfs.create(hdfsRoot.child(name), Buffer.from("one\ttwo\n".repeat(lines)));
  }
  const sequence = { path: join(local, "sequence"), key: "Text", value: "Text", records: 10_000 };
  await oracle.ask("WriteSequence", sequence);
  await hdfs.create(hdfsRoot.child("big/e"), readFileSync(sequence.path));
  await hdfs.create(hdfsRoot.child("shared/own.zip"), Buffer.from("zip"), { permission: 0o600 });
});

afterAll(async () => {
  await oracle.close();
  await (await stores.of(hdfsRoot)).delete(hdfsRoot, { recursive: true });
  await stores.close();
  process.chdir(tmpdir());
  rmSync(local, { recursive: true });
});

/** What tells two stagings of one job apart, or is no business of the cluster's. */
const NOT_COMPARED = [
  /^splitwright\./,
  /^tmp(files|jars|archives)$/,
  /^mapreduce\.(framework\.name|job\.submithostaddress|client\.genericoptionsparser\.used)$/,
];

async function read(directory: string) {
  const { entries, keys, timestamps, splits } = await oracle.ask<Staged>("ReadStaged", { directory });
  // A NodeManager refuses a file whose time differs from its record.
  expect(keys).toMatchObject(timestamps);
  const compared = Object.entries(keys)
    .filter(([key]) => !(key in timestamps) && !NOT_COMPARED.some((pattern) => pattern.test(key)))
    .map(([key, value]) => [
      key,
      value
        .replaceAll(`${hdfsRoot.scheme}://${hdfsRoot.authority}`, "")
        .replaceAll(new Path(directory).pathname, "JOB_DIR"),
    ]);
  return { entries, keys: Object.fromEntries(compared), splits };
}

async function compare(ours: string[], theirs: string[], java = false) {
  const common = [`-Dyarn.app.mapreduce.am.staging-dir=${root}/staging`, "-Dmapreduce.job.name=same"];
  const expected = await read(await oracle.ask("Stage", { args: [...common, ...theirs], java }));
  process.exitCode = 0;
  await runProgram(["run", ...common, `-Dsplitwright.streaming.jar=${streamingJar()}`, ...ours]);
  expect(process.exitCode).toBe(0);
  const actual = await read(staged.pop()!);

  // We also pin what the application master must not take from its own site files.
  const pinned = {
    "fs.defaultFS": "/",
    "mapreduce.job.reduces": "1",
    "mapreduce.jobhistory.intermediate-done-dir": "/tmp/hadoop-yarn/staging/history/done_intermediate",
  };
  expect(actual.keys).toEqual({ ...pinned, ...expected.keys });
  expect(actual.entries).toEqual(expected.entries);
  expect(actual.splits).toBe(expected.splits);
}

const paths = ["-input", `${root}/in`, "-output", `${root}/out`];
const lib = "org.apache.hadoop.mapred.lib.";

test.each<[string, string[]]>([
  ["identity", paths],
  [
    "commands",
    [...paths, "-mapper", "sh -c 'tr é~* \"$x\" | cat'", "-combiner", "uniq", "-reducer", "/usr/bin/wc -l"],
  ],
  ["no reducer", [...paths, "-mapper", "cat", "-reducer", "NONE", "-lazyOutput"]],
  [
    "several inputs",
    ["-input", `${root}/{in,more}`, `${root}/big`, "-input", `${root}/shared/w*`, "-output", "relative/out"],
  ],
  ["aggregate", [...paths, "-mapper", "cat", "-reducer", "aggregate", "-numReduceTasks", "3"]],
  [
    "classes",
    [
      "-Dmapreduce.map.output.key.class=org.apache.hadoop.io.LongWritable",
      ...paths,
      "-mapper",
      `${lib}IdentityMapper`,
      "-reducer",
      "cat",
      "-partitioner",
      `${lib}KeyFieldBasedPartitioner`,
    ],
  ],
  [
    "typed bytes",
    [
      ...paths,
      "-mapper",
      "cat",
      "-io",
      "typedbytes",
      "-outputformat",
      "org.apache.hadoop.mapred.SequenceFileOutputFormat",
    ],
  ],
  ["key only", [...paths, "-mapper", "cat", "-reducer", "cat", "-io", "keyonlytext"]],
  [
    "environment",
    [...paths, "-mapper", "cat", "-cmdenv", "A=1", "-cmdenv", "B=x=y", "-jobconf", "mapreduce.job.maps=7"],
  ],
  ["key and value lines", [...paths, "-inputformat", "KeyValueTextInputFormat", "-mapper", "cat"]],
  [
    "sequence files",
    [
      "-D",
      "mapreduce.job.maps=50",
      "-input",
      `${root}/big`,
      "-output",
      `${root}/out`,
      "-inputformat",
      "SequenceFileAsTextInputFormat",
      "-mapper",
      "cat",
    ],
  ],
  [
    "N lines",
    [
      "-D",
      "mapreduce.input.lineinputformat.linespermap=200",
      ...paths,
      "-inputformat",
      `${lib}NLineInputFormat`,
    ],
  ],
  ["combined files", [...paths, "-inputformat", `${lib}CombineTextInputFormat`]],
  ["-file", [...paths, "-mapper", "m.sh", "-reducer", "r.sh", "-file", "m.sh", "r.sh"]],
  [
    "the cache",
    [
      ...["-files", `m.sh#map,r.sh,tables,${hdfsRoot}/shared/words#w`, "-libjars", "one.jar,two.jar"],
      ...["-archives", `data.tgz#data,${hdfsRoot}/shared/own.zip`, ...paths, "-mapper", "map"],
    ],
  ],
  ["a jar with an alias", ["-libjars", "one.jar#first.jar,two.jar", ...paths]],
  [
    "the older cache options and a framework archive",
    [
      "-D",
      `mapreduce.application.framework.path=${hdfsRoot}/shared/own.zip#mr`,
      "-D",
      "mapreduce.application.classpath=$PWD/mr/*",
      ...paths,
      "-cacheFile",
      `${hdfsRoot}/shared/words#w`,
    ],
  ],
])("stages what StreamJob stages: %s", (_name, args) =>
  compare([...args, "-background"], [...args, "-background"]),
);

test("stages what Job.submit stages for Java classes", () => {
  const classes = "org.apache.hadoop.mapreduce.lib.";
  const generic = ["-libjars", "one.jar", "-D", "mapreduce.input.fileinputformat.split.maxsize=1000"];
  return compare(
    [
      ...[
        ...generic,
        ...paths,
        "--detach",
        "--jar",
        "app.jar",
        "--mapper-class",
        `${classes}map.TokenCounterMapper`,
      ],
      ...["-combiner", `${classes}reduce.IntSumReducer`, "--reducer-class", `${classes}reduce.IntSumReducer`],
      ...["--output-key-class", "Text", "--output-value-class", "IntWritable"],
    ],
    [...generic, "app.jar", `${root}/in`, `${root}/out`],
    true,
  );
});
