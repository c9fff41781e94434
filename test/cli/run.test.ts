import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { splitCommand } from "../../src/task/streaming/command.js";
import { parts, type Files } from "../job/support.js";
import { scratch, splitwright } from "../support/cli.js";

const LIB = "org.apache.hadoop.mapred.lib";

function cli(line: string, files: Files = {}) {
  const cwd = scratch({ "in/a": "b\na\n", ...files });
  return { ...splitwright(splitCommand(line), { cwd }), out: join(cwd, "out") };
}

function output(line: string, files?: Files) {
  const { status, stdout, stderr, out } = cli(`run ${line}`, files);
  expect({ status, stdout }, stderr).toEqual({ status: 0, stdout: "" });
  expect(existsSync(join(out, "_SUCCESS"))).toBe(true);
  return parts(out);
}

describe("lines written for Hadoop Streaming", () => {
  test("programs by their full paths", () => {
    expect(output("-input in -output out -mapper /bin/cat -reducer /usr/bin/wc")[0]).toMatch(
      /^ +2 +2 +6\t\n$/,
    );
  });

  test("a class as the mapper", () => {
    const line = `-input in -output out -inputformat org.apache.hadoop.mapred.KeyValueTextInputFormat -mapper ${LIB}.IdentityMapper -reducer uniq`;
    expect(output(line, { "in/a": "b\t2\na\t1\n" })).toEqual(["a\t1\nb\t2\n"]);
  });

  test("-file with a script that is not executable, -files with an alias, and -cmdenv", () => {
    const files = {
      "m.sh": '#!/bin/sh\ncat >/dev/null; echo "$(cat words.txt dict) $WHO"',
      "w/words.txt": "one ",
      d: "two",
    };
    const line =
      "-D mapreduce.job.maps=1 -files d#dict -input in -output out -mapper m.sh -file m.sh -file w/words.txt -cmdenv WHO=me -reducer NONE";
    expect(output(line, files)).toEqual(["one two me\t\n"]);
  });

  test("scripts that are not shipped, as Hadoop's local runner allows", () => {
    const files = { "m.sh": "cat", "my dir/r.sh": "tr a-z A-Z" };
    expect(output(`-input in -output out -mapper "sh m.sh" -reducer "sh 'my dir/r.sh'"`, files)).toEqual([
      "A\t\nB\t\n",
    ]);
  });

  test("key fields, with the partitioner and comparator for them", () => {
    const line = [
      "-D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator",
      "-D stream.map.output.field.separator=. -D stream.num.map.output.key.fields=2",
      "-D mapreduce.map.output.key.field.separator=. -D mapreduce.partition.keypartitioner.options=-k1,1",
      "-D mapreduce.partition.keycomparator.options=-k2,2nr -D mapreduce.job.reduces=2",
      `-input in -output out -mapper cat -reducer cat -partitioner ${LIB}.KeyFieldBasedPartitioner`,
    ];
    expect(output(line.join(" "), { "in/a": "1.9.x\n2.5.y\n1.10.z\n" })).toEqual([
      "2.5\ty\n",
      "1.10\tz\n1.9\tx\n",
    ]);
  });

  test("aggregate", () => {
    const line = "-input in -output out -mapper 'sed s/.*/LongValueSum:n\\t2/' -reducer aggregate";
    expect(output(line)).toEqual(["n\t4\n"]);
  });

  test("many words after one -input, and the oldest spellings", () => {
    const line =
      "-jt local -dfs file:/// -input in/a in/b -output out -mapper cat -jobconf mapred.reduce.tasks=0 -background";
    expect(output(line, { "in/b": "c\n" }).join("").split("\t\n").sort()).toEqual(["", "a", "b", "c"]);
  });

  test("compressed output", () => {
    const codec = "mapreduce.output.fileoutputformat.compress";
    const { out } = cli(
      `run -D ${codec}=true -D ${codec}.codec=org.apache.hadoop.io.compress.GzipCodec -input in -output out -mapper cat`,
    );
    expect(String(gunzipSync(readFileSync(join(out, "part-00000.gz"))))).toBe("a\t\nb\t\n");
  });

  test("NLineInputFormat passes offsets, as on Hadoop", () => {
    expect(output(`-input in -output out -mapper cat -inputformat ${LIB}.NLineInputFormat`)).toEqual([
      "0\tb\n2\ta\n",
    ]);
  });
});

test("--verbose traces the steps, the input paths and the task count", () => {
  const { stderr } = cli("run --verbose --job job.js -input in -output out", {
    "job.js": "export const map = () => {};",
  });
  expect(stderr).toMatch(
    /input paths: file:\S+\/in\n.*map tasks: 1\n.*check output: \d+ ms.*write job\.xml: \d+ ms.*Output directory/s,
  );
});

test.each([
  ["-mapdebug x", "-mapdebug is not supported"],
  ["-frobnicate", "'-frobnicate'"],
  ["-mapper python m.py", '"m.py" belongs to no option'],
  ["-mapper cat -mapper sort", "given twice"],
  ["-numReduceTasks -1", "whole number"],
  ["--jar a.jar -mapper cat", "takes a Java class"],
  ["--detach", "needs --runner yarn"],
  ["-D mapreduce.framework.name=classic", "--runner local or --runner yarn"],
])("%s is bad usage", (options, message) => {
  const { status, stderr, out } = cli(`run -input in -output out ${options}`);
  expect([status, stderr, existsSync(out)]).toEqual([2, expect.stringContaining(message), false]);
});

test("a failed preflight and a failed job both exit with 1", () => {
  expect(cli("run -input gone -output in")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error INPUT_MISSING.*error OUTPUT_EXISTS.*not submitted\.\n$/s),
  });
  expect(cli("run -D mapreduce.map.maxattempts=1 -input in -output out -mapper false")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("failed with state FAILED"),
  });
});

describe("check", () => {
  test("passes a sound job without running it", () => {
    const { status, stdout, out } = cli("check -input in -output out -mapper cat");
    expect([status, stdout, existsSync(out)]).toEqual([
      0,
      expect.stringContaining("can be submitted: 0 errors, 0 warnings."),
      false,
    ]);
  });

  test("prints JSON alone, whatever the module prints", () => {
    const { status, stdout } = cli("check --format json --job job.js in", {
      "job.js": "console.log(1); export const map = () => {};",
    });
    const { ok, findings } = JSON.parse(stdout);
    expect([status, ok]).toEqual([1, false]);
    expect(findings[0]).toMatchObject({
      code: "OUTPUT_UNSET",
      severity: "error",
      message: "Output directory not set.",
      cure: expect.any(String),
    });
  });

  test("plans from a saved listing, with no connection", () => {
    const files = {
      list: JSON.stringify({ path: "hdfs://nn.invalid/d/big", length: 2 ** 48, blockSize: 2 ** 27 }),
    };
    const line = "check --inventory list -input /d -output out -mapper cat";
    expect(cli(line, files)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("METAINFO_TOO_LARGE"),
    });
    expect(cli(`${line} -D mapreduce.job.split.metainfo.maxsize=-1`, files).status).toBe(0);
  });
});

test.each(["status", "logs", "kill"])("%s says why it cannot reach a local job", (command) => {
  expect(cli(`${command} job_local1_0001`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("local job"),
  });
});
