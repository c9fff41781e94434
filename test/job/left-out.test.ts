import { expect, test } from "vitest";
import { jobIn, parts, problems } from "./support.js";

const CODECS = { "io.compression.codecs": "my.Codec" };
const LONG = { "my.list": "x".repeat(140_000) };

test.each<[string, Record<string, string>, Record<string, string>, RegExp]>([
  ["a path filter", {}, { "mapreduce.input.pathFilter.class": "my.NoSkip" }, /^error PATH_FILTER_IGNORED/],
  ["a file that may be an unknown codec's", { "in/b.my": "b\n" }, CODECS, /^error UNKNOWN_CODEC.*in\/b\.my/],
  ["an unknown codec beside plain files", { "in/b.csv": "b\n" }, CODECS, /^warning UNKNOWN_CODEC/],
  ["a setting too long for a variable", {}, LONG, /^error SETTING_TOO_LONG.*my\.list/],
  ["encrypted spills", {}, { "mapreduce.job.encrypted-intermediate-data": "true" }, /^error SETTING_NOT_HON/],
  [
    "key options that Hadoop skips",
    {},
    { "mapreduce.partition.keycomparator.options": "-K1,2 -k 2 -rn -k" },
    /^warning KEY_OPTION_IGNORED.*: -K1,2 -rn -k\./,
  ],
])("%s is one finding, and no loose warning", async (_, files, settings, finding) => {
  const loose: object[] = [];
  const job = jobIn(files, settings, { onWarning: (warning) => loose.push(warning) }).setMapperCommand("cat");
  expect([await problems(job), loose]).toEqual([[expect.stringMatching(finding)], []]);
});

test("a saved listing that left objects out stops the job", async () => {
  const listing = ["d/a", "d//b"].map((key) => `"bucket","${key}","5","2026-01-02T00:00:00.000Z"\n`).join("");
  const job = jobIn({ "report.csv": listing }, { "mapreduce.input.fileinputformat.inputdir": "" });
  job.setMapperCommand("cat").setInventory("report.csv");
  expect(await problems(job)).toContainEqual(expect.stringMatching(/^error INPUT_UNREADABLE.*d\/\/b/));
});

test.each([
  [{ "my.list": "x".repeat(120_000) }, 120_000],
  [{ ...LONG, "stream.jobconf.truncate.limit": 30_000 }, 30_000],
])("a setting reaches a command whole, unless the job lets it be cut (%#)", async (settings, length) => {
  const job = jobIn({}, { ...settings, "mapreduce.job.maps": 1 }).setMapperCommand(
    "sh -c 'echo ${#my_list}'",
  );
  expect(await job.waitForCompletion()).toBe(true);
  expect(parts()).toEqual([`${length}\t\n`]);
});
