import { readFileSync } from "node:fs";
import { join } from "node:path";
import { create } from "tar";
import { describe, expect, test } from "vitest";
import { createLocalRunner } from "../../../src/runner/local/local-runner.js";
import { packageFile } from "../../../src/support/package-file.js";
import { scratch, splitwright } from "../../support/cli.js";
import { defineJob, filesIn, runJob } from "./jobs.js";

const MAP_ONLY = { "mapreduce.job.reduces": 0 };

test("the two word count examples agree", () => {
  const directory = scratch();
  const run = (name: string, ...job: string[]) => {
    const output = join(directory, name);
    const { status } = splitwright(["run", ...job, "-input", "examples/data", "-output", output], {
      cwd: packageFile("."),
    });
    expect(status).toBe(0);
    return Object.values(filesIn(output)).join("");
  };
  const scripts = ["-files", "examples/streaming/words.sh,examples/streaming/sum.sh"];
  const counts = run("module", "--job", "examples/wordcount.ts");
  expect(counts).toMatch(/^split\t\d+$/m);
  expect(
    run("commands", ...scripts, "-mapper", "words.sh", "-combiner", "sum.sh", "-reducer", "sum.sh"),
  ).toBe(counts);
});

test.each([
  ["TextInputFormat", 2, false],
  ["KeyValueTextInputFormat", 3, true],
  ["NLineInputFormat", 3, true],
])("%s takes the record delimiter as Hadoop's does", (format, records, warns) => {
  const cwd = scratch({ in: "a;b\nc\nd" });
  const settings = ["-D", "textinputformat.record.delimiter=;", "-D", "mapreduce.job.maps=1"];
  const job = ["-inputformat", format, "-mapper", "cat", "-input", "in", "-output", "out"];
  const { stdout, stderr } = splitwright(["run", ...settings, ...job, "--format", "json"], { cwd });
  expect(JSON.parse(stdout).counters["org.apache.hadoop.mapreduce.TaskCounter"].MAP_INPUT_RECORDS).toBe(
    records,
  );
  expect(stderr.includes("this input format does not read it")).toBe(warns);
});

test("a job without reducers does not read the size of the sort buffer", async () => {
  const settings = { ...MAP_ONLY, "mapreduce.task.io.sort.mb": "1m" };
  const { directory } = await runJob({ files: { in: "a\n" }, mapper: "cat", settings });
  expect(filesIn(join(directory, "out"))["part-00000"]).toBe("a\t\n");
});

describe("a streaming command", () => {
  test("gets and gives bytes untouched", async () => {
    const { directory } = await runJob({
      files: { in: Buffer.from("\xff\tb\tc\r\n\x80\n", "latin1") },
      mapper: "cat",
      reducer: "cat",
    });
    expect(filesIn(join(directory, "out"), "latin1")["part-00000"]).toBe("\x80\t\n\xff\tb\tc\n");
  });

  test("sees its task in the environment, can open /dev/stdin and /dev/stderr, and reports", async () => {
    const traced: string[] = [];
    const { output, counters, directory } = await runJob({
      files: {
        in: "a\n",
        "m.sh": `cat /dev/stdin
          echo "$map_input_file $mapreduce_task_partition $my_key $EXTRA"
          echo reporter:counter:g,n,2 > /dev/stderr; echo reporter:counter:g,n,-5 >&2; echo noise >&2
          echo side > "\${mapreduce_task_output_dir#file:}/side.txt"`,
      },
      settings: {
        ...MAP_ONLY,
        "my.key": "${other}",
        other: "v",
        "stream.addenvironment": "EXTRA=a=b",
        tmpfiles: "$DIR/m.sh",
      },
      mapper: "m.sh",
      onTrace: (line) => traced.push(line),
    });
    expect(output).toEqual({
      _SUCCESS: "",
      "part-00000": `a\t\nfile:${directory}/in 0 v a=b\t\n`,
      "side.txt": "side\n",
    });
    expect(counters.g).toEqual({ n: -3 });
    expect(traced.filter((line) => line.startsWith("attempt_"))).toEqual([
      expect.stringMatching(/_m_000000_0: noise$/),
    ]);
  });

  test("finds cache files, directories and archives under their aliases", async () => {
    const { job, directory, finish } = defineJob({
      files: { in: "", "a b.txt": "file\n", "lib/x": "folder\n", "packed/y": "archive\n" },
      settings: MAP_ONLY,
      mapper: "cat words lib/x tools/packed/y",
    });
    await create({ file: join(directory, "t.tgz"), gzip: true, cwd: directory }, ["packed"]);
    job
      .addCacheFile(`${directory}/a b.txt#words`)
      .addCacheFile(`${directory}/lib`)
      .addCacheArchive(`${directory}/t.tgz#tools`);
    expect(await finish()).toMatchObject({
      output: { "part-00000": "file\t\nfolder\t\narchive\t\n" },
      leftovers: [],
    });
  });

  test.each([
    [{}, "FAILED"],
    [{ "stream.minRecWrittenToEnableSkip_": 2 }, "FAILED"],
    [{ "stream.minRecWrittenToEnableSkip_": 1 }, "SUCCEEDED"],
  ])("that stops reading early under %j has %s, as on Hadoop", async (settings, state) => {
    const result = await runJob({
      files: { in: "line\n".repeat(400_000) },
      settings: { ...MAP_ONLY, ...settings },
      mapper: "head -n 1",
    });
    expect(result.state).toBe(state);
    expect(result.output?.["part-00000"]).toBe(state === "FAILED" ? undefined : "line\t\n");
  });

  test("may exit with any status when the job says so", async () => {
    const settings = { ...MAP_ONLY, "stream.non.zero.exit.is.failure": "false" };
    expect(await runJob({ files: { in: "a\n" }, settings, mapper: "grep b" })).toMatchObject({
      state: "SUCCEEDED",
    });
  });

  test("combines each of many spills", async () => {
    const sum = `sh ${packageFile("examples/streaming/sum.sh")}`;
    const lines = Array.from({ length: 90_000 }, (_, n) => `${n % 30_000}\t${Math.floor(n / 30_000)}\n`);
    const { directory, tasks } = await runJob({
      files: { in: lines.join("") },
      settings: { "mapreduce.task.io.sort.mb": 1 },
      mapper: "cat",
      combiner: sum,
      reducer: sum,
    });
    const totals = readFileSync(join(directory, "out/part-00000"), "utf8").match(/^\d+\t3$/gm);
    expect(new Set(totals).size).toBe(30_000);
    expect(tasks).toMatchObject({ COMBINE_INPUT_RECORDS: 90_000, REDUCE_OUTPUT_RECORDS: 30_000 });
  });
});

test("the preflight names all that the local runner cannot do", async () => {
  const { job } = defineJob({
    files: { in: "a\n" },
    mapper: "cat",
    settings: {
      "mapred.partitioner.class": "com.example.Mine",
      "stream.map.output": "protobuf",
      "mapreduce.fileoutputcommitter.algorithm.version": 3,
      "mapreduce.output.fileoutputformat.compress": "true",
      "mapreduce.output.fileoutputformat.compress.codec": "org.apache.hadoop.io.compress.ZStandardCodec",
    },
  });
  const conf = job.getConfiguration();
  const findings = await createLocalRunner({ conf }).check(conf, "streaming");
  expect(findings.map(({ code }) => code).sort()).toEqual([
    "BAD_CONF_VALUE",
    "UNSUPPORTED_CLASS",
    "UNSUPPORTED_CODEC",
    "UNSUPPORTED_IO",
  ]);
  expect(findings.find(({ code }) => code === "UNSUPPORTED_CLASS")).toMatchObject({
    message: expect.stringContaining("com.example.Mine"),
    cure: expect.stringMatching(/^Use --runner yarn/),
  });
});

test("a job planned from a listing without schemes reads from the default file system", async () => {
  const { job, directory, finish } = defineJob({
    files: { in: "a\n", "listing.jsonl": '{"path":"$DIR/in","length":2}\n' },
    mapper: "cat",
  });
  job.setInventory(join(directory, "listing.jsonl"));
  expect((await finish()).output).toEqual({ _SUCCESS: "", "part-00000": "a\t\n" });
});
