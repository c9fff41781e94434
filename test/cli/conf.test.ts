import { join } from "node:path";
import { expect, test } from "vitest";
import { FINAL, property, site } from "../config/support.js";
import { scratch, splitwright } from "../support/cli.js";

function conf(...args: string[]) {
  const directory = scratch({
    "core-site.xml": site(
      property("host", "nn", FINAL),
      property("fs.default.name", "hdfs://${host}:${env.PORT:-8020}"),
    ),
    "job.xml": site(property("fs.s3a.secret.key", "hunter2"), property("copy", "${fs.s3a.secret.key}")),
    "broken.xml": "<configuration>\n<property>",
  });
  return {
    directory,
    ...splitwright(["conf", ...args], { cwd: directory, env: { HADOOP_CONF_DIR: directory, PORT: "" } }),
  };
}

test("a key's resolved value is printed alone", () => {
  expect(conf("fs.defaultFS")).toMatchObject({ status: 0, stdout: "hdfs://nn:8020\n", stderr: "" });
  expect(conf("-D", "host=a\tb", "fs.default.name").stdout).toBe("hdfs://a\tb:8020\n");
});

test("every key is listed with its source, as text that cannot steer a terminal", () => {
  const { directory, stdout } = conf("-Dk=\x1b[2J\nx");
  expect(stdout).toContain(`host=nn\t# ${join(directory, "core-site.xml")}, final\n`);
  expect(stdout).toContain("k=\\u001b[2J\\u000ax\t# from command line\n");
  expect(stdout).toContain("mapreduce.job.maps=2\t# built-in default\n");
});

test("JSON has the same facts", () => {
  const row = { key: "k", value: "nn", sources: ["from command line"], final: false };
  expect(JSON.parse(conf("--format", "json", "-Dk=${host}").stdout).properties).toContainEqual(row);
  expect(JSON.parse(conf("--format", "json", "-Dk=${host}", "k").stdout)).toEqual(row);
});

test("secrets are masked unless asked for", () => {
  const { stdout } = conf("-conf", "job.xml");
  expect(stdout).toContain("copy=<redacted>");
  expect(stdout).not.toContain("hunter2");
  expect(conf("--conf", "job.xml", "copy").stdout).toBe("<redacted>\n");
  expect(conf("--conf", "job.xml", "copy", "--show-secrets").stdout).toBe("hunter2\n");
});

test("a cycle fails its own key, and is only a warning in the list", () => {
  const cycle = ["-Da=${b}", "-Db=${a}"];
  expect(conf(...cycle, "a")).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining("too large: 20"),
  });
  expect(conf(...cycle)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("a=${b}"),
    stderr: expect.stringContaining("warning"),
  });
});

test.each([
  [["no.such.key"], /no.such.key is not set/],
  [["--conf", "none.xml"], /none.xml: no such file/],
  [["--conf", "broken.xml"], /broken.xml, line 2/],
])("%j is one error", (args, message) => {
  const { status, stdout, stderr } = conf(...args);
  expect([status, stdout, stderr.trim().split("\n")]).toEqual([2, "", [expect.stringMatching(message)]]);
});
