// What Hadoop would fail on, or pass over. test/hadoop/streaming-differential.test.ts holds these against Hadoop.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import type { Job } from "../../src/job/job.js";
import { jobIn, problems, type Files } from "./support.js";

vi.mock("../../src/runner/yarn/yarn-runner.js", () => import("./idle-cluster.js"));

const LIB = "org.apache.hadoop.mapred.lib.";
const table = (name: string) => readFileSync(new URL(`../fixtures/tables/${name}`, import.meta.url));
const like = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
const piped = (files: Files = {}, settings = {}) => jobIn(files, settings).setMapperCommand("cat");

/** It stops a job on YARN, and only warns of one that runs here. */
async function expectFailsOnHadoop(job: Job, finding: string) {
  expect(await problems(job)).toEqual(like(new RegExp(`^warning ${finding}.*local runner is not affected`)));
  expect(await problems(job.setRunner("yarn"))).toEqual(like(new RegExp(`^error ${finding}`)));
}

describe("the data", () => {
  test("a gzip file of no bytes, packed or not, unless failed maps are tolerated", async () => {
    const files = { "in/h1.gz": "", "in/h2.bz2": "" };
    expect(await problems(piped(files))).toEqual(like(/^warning EMPTY_COMPRESSED_FILE: .*h1.gz/));
    const packed = piped(files).setPlanner("balanced").setRunner("yarn");
    expect(await problems(packed)).toEqual(like(/^error EMPTY_COMPRESSED_FILE/));
    const tolerant = piped(files, { "mapreduce.map.failures.maxpercent": 50 }).setRunner("yarn");
    expect(await problems(tolerant)).toEqual(like(/^warning EMPTY_COMPRESSED_FILE/));
  });

  test.each([
    ["rows.csv", '1,ok\n7,"up\n8,down"\n', /^warning QUOTED_NEWLINE: .*rows.csv .* byte 5\./],
    ["rows.csv.gz", gzipSync('7,"up\n8,down"\n'), /^warning QUOTED_NEWLINE/],
    ["table", table("one-group.parquet"), /^warning NOT_TEXT: .*table looks like a Parquet file/],
    ["table", table("none.orc"), /^warning NOT_TEXT: .*table looks like an ORC file/],
    ["table", table("zstd.orc"), /^warning NOT_TEXT: .*table looks like an ORC file/],
    ["table", table("encrypted.parquet"), /^warning NOT_TEXT: .*table looks like a Parquet file/],
    ["unmarked", Buffer.from("a,b,c\n", "utf16le"), /^warning NOT_TEXT: .*looks like UTF-16 text/],
    ["pairs", table("plain.seq"), /^warning NOT_TEXT: .*-inputformat SequenceFileAsTextInputFormat/],
    ["plain.gz", "not gzip at all\n", /^warning UNREADABLE_RECORDS: .*plain.gz/],
  ])("the beginning of %s", async (name, data, finding) => {
    expect(await problems(piped({ [`in/${name}`]: data }))).toEqual(like(finding));
  });

  test("NLineInputFormat on a gzip file, of which Hadoop reads one line", () =>
    expectFailsOnHadoop(
      piped(
        { "in/b.gz": gzipSync("1\n2\n") },
        { "mapreduce.input.lineinputformat.linespermap": 9 },
      ).setInputFormatClass("NLineInputFormat"),
      "HADOOP_LOSES_RECORDS: .*b.gz",
    ));

  test("one file of another suffix is sampled among many", async () => {
    const many = Object.fromEntries(Array.from({ length: 200 }, (_, file) => [`in/${file}.txt`, "x\n"]));
    const job = piped({ ...many, "in/77.avro": table("deflate.avro") }).setPlanner("balanced");
    expect(await problems(job)).toContainEqual(expect.stringMatching(/^warning NOT_TEXT: .*77.avro/));
  });

  const sequences = (files: Files) =>
    piped({ "in/a": table("plain.seq"), ...files })
      .setRunner("yarn")
      .setInputFormatClass("SequenceFileInputFormat");

  test("a SequenceFile format over text, or over an empty file", async () => {
    expect(await problems(sequences({ "in/b": "text\n", "in/c": "" }))).toEqual(
      like(/^error NOT_SEQUENCE_FILE: .*in\/b\./, /^error NOT_SEQUENCE_FILE: .*0 bytes.*in\/c\./),
    );
  });

  test("a SequenceFile is cut whatever its suffix, and a sub-directory is a MapFile", async () => {
    const large = Buffer.concat([table("plain.seq"), Buffer.alloc(300_000)]);
    const traces: string[] = [];
    const files = {
      "in/a": table("plain.seq"),
      "in/b.snappy": large,
      "in/m[1]/data": table("plain.seq"),
      "in/m[1]/index": "",
    };
    const job = jobIn(files, { "mapreduce.job.maps": 4 }, { onTrace: (line) => traces.push(line) });
    job.setRunner("yarn").setMapperCommand("cat").setInputFormatClass("SequenceFileAsTextInputFormat");
    expect((await problems(job)).filter((line) => line.startsWith("error"))).toEqual([]);
    expect(traces).toContain("map tasks: 5");
  });
});

describe("classes and settings", () => {
  test.each([
    ["mapreduce.task.io.sort.mb", "2048"],
    ["mapreduce.task.io.sort.factor", "many"],
    ["stream.num.map.output.key.fields", "two"],
  ])("%s=%s is one error for a local job", async (key, value) => {
    expect(await problems(piped({}, { [key]: value }))).toEqual(like(new RegExp(`^error .*${key}=`)));
  });

  test.each<[string, (job: Job) => Job]>([
    ["the mapper gives LongWritable keys", (job) => job.setReducerCommand("wc -l")],
    ["the mapper gives Text keys", (job) => job.setInputFormatClass("KeyValueTextInputFormat")],
  ])("%s, and the cure declares them", async (message, change) => {
    const job = change(jobIn());
    for (const runner of ["local", "yarn"] as const)
      expect(await problems(job.setRunner(runner))).toEqual(
        like(new RegExp(`^error TYPE_MISMATCH: ${message}`)),
      );
    const [{ settings = {} }] = await job.init();
    for (const [key, value] of Object.entries(settings)) job.getConfiguration().set(key, value);
    expect(await problems(job)).toEqual([]);
  });

  test.each([
    [`${LIB}LongSumReducer`, /^error TYPE_MISMATCH: LongSumReducer takes LongWritable values/],
    [`${LIB}IdentityMapper`, /^error CLASS_WRONG_KIND: .* is no reducer/],
    [`${LIB}SumReducer`, /^warning CLASS_NOT_FOUND: .*LongSumReducer/],
  ])("%s after a command", async (reducer, finding) => {
    expect(await problems(piped().setRunner("yarn").setReducerCommand(reducer))).toEqual(like(finding));
  });

  test.each([
    [{ "mapreduce.map.sort.spill.percent": 80 }, "BAD_SETTING"],
    [{ "mapreduce.reduce.shuffle.memory.limit.percent": 0.9 }, "BAD_SETTING"],
    [{ "mapreduce.map.memory.mb": 2000, "mapreduce.map.java.opts": "-Xmx3g" }, "HEAP_EXCEEDS_CONTAINER"],
    [
      { "mapreduce.map.output.compress": true, "mapreduce.map.output.compress.codec": "snappy" },
      "CLASS_NOT_FOUND",
    ],
    [{ tmpfiles: "in/a#x,in/a#y", "mapreduce.job.cache.limit.max-resources": 1 }, "CACHE_LIMIT_EXCEEDED"],
  ])("%j", (settings, code) => expectFailsOnHadoop(piped({}, settings), code));

  test("a key that only a cluster honours is named for a local job alone", async () => {
    const job = piped({}, { "mapreduce.map.env": "A=1", "mapreduce.map.skip.maxrecords": 0 });
    expect(await problems(job)).toEqual(like(/^warning SETTING_NOT_HONOURED: mapreduce.map.env.*-cmdenv/));
    expect(await problems(job.setRunner("yarn"))).toEqual([]);
  });

  test("more counters than Hadoop allows, which only running can tell", async () => {
    const codes: string[] = [];
    const job = jobIn(
      {},
      { "mapreduce.job.maps": 1, "mapreduce.job.reduces": 0 },
      { onWarning: ({ code }) => codes.push(code) },
    );
    job.setMapperCommand("sh -c 'cat; seq -f reporter:counter:mine,n%g,1 113 >&2'");
    expect([await job.waitForCompletion(), codes]).toEqual([true, ["TOO_MANY_COUNTERS"]]);
  });

  test("a Python script that imports another shipped file", async () => {
    const files = { "m.py": "#!/bin/sh\nimport common\n", "common.py": "" };
    const job = jobIn(files, { tmpfiles: "m.py,common.py" }).setMapperCommand("m.py");
    expect(await problems(job)).toEqual(like(/^warning IMPORT_NOT_FOUND.*PYTHONPATH/));
    expect(await problems(job.addTaskEnvironment("PYTHONPATH=."))).toEqual([]);
  });

  test.each([
    ["StreamXmlRecordReader,begin=<a x=1>,end=</a>", undefined, []],
    ["StreamXmlRecordReader,begin=<a>", undefined, [/^error BAD_SETTING.* no end/]],
    ["StreamXmlRecord,begin=a,end=b", undefined, [/^error CLASS_NOT_FOUND/]],
    ["StreamXmlRecordReader,begin=a,end=b", "TextInputFormat", [/^warning INPUT_READER_IGNORED/]],
  ])("-inputreader %s with the format %s", async (reader, format, findings) => {
    const job = piped().setRunner("yarn").setInputReader(reader);
    if (format) job.setInputFormatClass(format);
    expect(await problems(job)).toEqual(like(...findings));
  });
});

test.each(["relative", "absolute"])(
  "a program that -file ships by its %s path is called by its name",
  async (form) => {
    const job = jobIn({ "scripts/m.sh": "#!/bin/sh\ncat\n" }).setRunner("yarn");
    const script = form === "relative" ? "scripts/m.sh" : `${process.cwd()}/scripts/m.sh`;
    job.addPackagedFile(script).setMapperCommand(`${script} -v`);
    expect(await problems(job)).toEqual([]);
  },
);
