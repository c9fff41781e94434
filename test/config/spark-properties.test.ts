import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { inPlanSession } from "../../src/cli/plan-options.js";
import { Configuration } from "../../src/config/configuration.js";

const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
afterAll(() => rmSync(directory, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

function saved(content: string | Buffer, name = "spark-defaults.conf") {
  writeFileSync(join(directory, name), content);
  return join(directory, name);
}

const LINES = [
  "# spark.master local",
  "spark.master   yarn  ",
  "spark.a=1",
  "spark.b: x \\",
  "   y",
  "spark.hadoop.fs.c\t3",
];

test.each([
  ["LF", LINES.join("\n")],
  ["CRLF and a byte order mark", `\ufeff${LINES.join("\r\n")}\r\n`],
  ["UTF-16", Buffer.from(`\ufeff${LINES.join("\r\n")}`, "utf16le")],
])("a properties file saved with %s", (_, content) => {
  const conf = new Configuration().addResource(saved(content, "job.txt"));
  expect(["spark.master", "spark.a", "spark.b", "fs.c"].map((key) => conf.get(key))).toEqual([
    "yarn",
    "1",
    "x y",
    "3",
  ]);
});

test("keys that Spark ignores are named and left out, and an empty file is no error", () => {
  const warnings = [];
  const conf = new Configuration({ onWarning: (warning) => warnings.push(warning) });
  conf.addResource(saved("")).addResource(saved("fs.c 3\n"));
  expect([conf.get("fs.c"), warnings]).toMatchObject([undefined, [{ code: "IGNORED_PROPERTY" }]]);
});

test("the command reads SPARK_CONF_DIR for the spark planner alone, and --conf key=value beats it", async () => {
  saved("spark.a 1\nspark.b 1\n");
  vi.stubEnv("SPARK_CONF_DIR", directory);
  const values = (flags) =>
    inPlanSession(flags, async ({ conf }) => [conf.get("spark.a"), conf.get("spark.b")]);
  expect(await values({ planner: "spark", conf: ["spark.b=x=2"] })).toEqual(["1", "x=2"]);
  expect(await values({ planner: "file" })).toEqual([undefined, undefined]);
});
