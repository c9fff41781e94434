import { describe, expect, test } from "vitest";
import { withTitles } from "../../src/cli/hadoop-log.js";
import { scratch, splitwright } from "../support/cli.js";

const JOB = ["-input", "in", "-output", "out", "-mapper", "cat"];
const cli = (args: string[], files = { "in/a": "b\na\n" } as Record<string, string>) =>
  splitwright(args, { cwd: scratch(files) });

test("version begins as Hadoop's does", () => {
  expect(cli(["version"]).stdout).toMatch(/^Hadoop 3\.4\.2\n.*splitwright \d/);
});

describe("jar", () => {
  test("logs in Hadoop's layout, where a file's name cannot forge a record", () => {
    const name = "x\n2020-01-01 00:00:00,000 INFO mapreduce.Job: forged";
    const { status, stderr } = cli(["jar", "lib/hadoop-streaming-3.4.2.jar", ...JOB], {
      [`in/${name}`]: "b\na\n",
    });
    expect(status, stderr).toBe(0);
    const records = stderr.trimEnd().split(/\n(?!\t)/);
    for (const record of records)
      expect(record).toMatch(/^\d{4}-\d\d-\d\d [\d:]{8},\d{3} (?:INFO|WARN) \S+: /);
    expect(records.map((record) => record.slice(24))).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^WARN .*x\\u000a2020/),
        expect.stringMatching(/^INFO mapreduce.Job: Running job: job_local/),
        "INFO mapreduce.Job:  map 100% reduce 100%",
        expect.stringMatching(
          /^INFO mapreduce.Job: Counters: \d+\n.*\tMap-Reduce Framework\n.*\t\tMap input records=2\n/s,
        ),
        expect.stringMatching(/^INFO streaming.StreamJob: Output directory: \S+out$/),
      ]),
    );
    expect(stderr).not.toMatch(/^2020/m);
  });

  test.each([
    [["app.jar", "wordcount", "-x", "in", "out"], /main method of app.jar.*run --runner yarn --jar app.jar/],
    [["hadoop-streaming.jar", ...JOB, "-maper", "x"], /"-maper" is not an option/],
  ])("refuses %j", (args, message) => {
    expect(cli(["jar", ...args])).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  });

  test("gives Hadoop's counters their titles, and leaves a job's own alone", () => {
    const own = { BYTES_READ: 1 };
    const stores = { "org.apache.hadoop.mapreduce.FileSystemCounter": { HDFS_LARGE_READ_OPS: 2 } };
    expect(withTitles({ own, ...stores })).toEqual({
      own,
      "File System Counters": { "HDFS: Number of large read operations": 2 },
    });
  });
});

describe("run --format json", () => {
  const outcome = (...args: string[]) => {
    const { status, stdout } = cli(["run", "--format", "json", ...args]);
    return { status, ...JSON.parse(stdout) };
  };

  test("a job that succeeds", () => {
    expect(outcome(...JOB)).toMatchObject({
      status: 0,
      id: expect.stringMatching(/^job_local/),
      state: "SUCCEEDED",
      counters: { "org.apache.hadoop.mapreduce.TaskCounter": { MAP_INPUT_RECORDS: 2 } },
      output: expect.stringMatching(/^file:.*\/out$/),
    });
  });

  test("one that fails, and one that is not submitted", () => {
    expect(outcome(...JOB, "-input", "gone")).toMatchObject({
      status: 1,
      id: null,
      state: "NOT_SUBMITTED",
      findings: [{ code: "INPUT_MISSING" }],
    });
    expect(outcome("-D", "mapreduce.map.maxattempts=1", ...JOB.slice(0, -1), "false")).toMatchObject({
      status: 1,
      state: "FAILED",
      output: null,
      diagnostics: expect.stringContaining("false"),
    });
  });
});
