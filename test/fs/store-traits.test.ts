import { expect, test } from "vitest";
import {
  explainPlan,
  FileInputFormat,
  FileOutputFormat,
  Job,
  MemoryFileSystem,
  planSplits,
} from "../../src/index.js";
import { scratch } from "../support/cli.js";
import { confWith } from "../support/layouts.js";

async function outputFindings(output: string, fileSystems = [], settings = {}) {
  const job = Job.getInstance(confWith(settings), { fileSystems });
  FileInputFormat.addInputPath(job, `${scratch({ in: "a\n" })}/in`);
  FileOutputFormat.setOutputPath(job, output);
  job.setMapperCommand("cat");
  return (await job.init()).map(({ code }) => code).filter((code) => code.startsWith("OUTPUT"));
}

test.each([
  ["mem://own", { writable: false, atomicRename: true }, ["OUTPUT_NOT_WRITABLE"]],
  ["mem://own", { writable: true, atomicRename: false }, ["OUTPUT_ON_S3"]],
  ["gs://own", { writable: true, atomicRename: true }, []],
  ["gs://own", undefined, ["OUTPUT_ON_S3"]],
  ["mem://own", undefined, []],
])("output on a program's own store %s with the traits %j gives %j", async (uri, traits, codes) => {
  const store = Object.assign(new MemoryFileSystem(uri), { traits });
  expect(await outputFindings(`${uri}/out`, [store])).toEqual(codes);
});

test("a mount table has the traits of the store that a path leads to", async () => {
  const mounts = {
    "fs.viewfs.mounttable.t.link./objects": "gs://bucket/data",
    "fs.viewfs.mounttable.t.link./disk": `file://${scratch()}`,
  };
  expect(await outputFindings("viewfs://t/objects/out", [], mounts)).toEqual(["OUTPUT_ON_S3"]);
  expect(await outputFindings("viewfs://t/disk/out", [], mounts)).toEqual([]);
});

test.each([
  ["gs://b", "fs.gs.block.size"],
  ["abfs://c@a", "fs.azure.block.size"],
  ["s3a://b", "fs.s3a.bucket.b.block.size"],
  ["hdfs://n", "dfs.blocksize"],
])("an explanation of a listing on %s has %s as the one block size that is read", async (root, key) => {
  const inventory = `${scratch({ "l.jsonl": `{"path":"${root}/in/f","length":9000000}\n` })}/l.jsonl`;
  const conf = confWith({ "dfs.blocksize": "2m", "fs.s3a.block.size": "2m", [key]: "1m" });
  const { settings } = explainPlan(await planSplits({ conf, inventory, paths: `${root}/in` }), conf);
  const read = settings.filter((setting) => setting.read && /block\.?size/.test(setting.key));
  expect(read).toMatchObject([{ key, value: "1m" }]);
});
