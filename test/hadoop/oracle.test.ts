import { readdirSync, readFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { Oracle } from "./support/oracle.js";

const oracle = new Oracle();
afterAll(() => oracle.close());

const vectors = "test/fixtures/vectors";

test.each(readdirSync(vectors))("the oracle reproduces the recorded case %s", async (name) => {
  const read = (file: string) => readFileSync(`${vectors}/${name}/${file}`);
  const lines = read("inventory.jsonl").toString().trim().split("\n");
  const settings = JSON.parse(read("settings.json").toString());
  const plan = await oracle.plan({ files: lines.map((line) => JSON.parse(line)), settings });
  expect(plan.split.equals(read("job.split"))).toBe(true);
  expect(plan.metaInfo.equals(read("job.splitmetainfo"))).toBe(true);
  expect(await oracle.readSplits(`${vectors}/${name}`)).toHaveLength(plan.splits.length);
});

test("the stub file system has directories", async () => {
  const files = ["in/b", "in/_hidden", "in/sub/a", "other/c"].map((name) => ({
    path: `hdfs://nn/${name}`,
    length: 5,
  }));
  const settings = { "mapreduce.input.fileinputformat.input.dir.recursive": "true" };
  const { splits } = await oracle.plan({ files, paths: ["/i*"], settings });
  expect(splits.map((split) => split.path)).toEqual(["hdfs://nn/in/b", "hdfs://nn/in/sub/a"]);
  await expect(oracle.plan({ files, paths: ["/absent"] })).rejects.toThrow("Input path does not exist");
});

test("a step that throws does not end a Configuration case", async () => {
  const outcomes = await oracle.configure([
    ["set", "k", "1k"],
    ["getLong", "k", "0"],
    ["getLongBytes", "k", "0"],
  ]);
  expect(outcomes).toMatchObject([
    {},
    { error: { class: "java.lang.NumberFormatException" } },
    { value: "1024" },
  ]);
});
