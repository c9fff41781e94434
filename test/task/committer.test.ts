import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { localPath } from "../../src/fs/qualify.js";
import { getFileSystem } from "../../src/fs/stores.js";
import { FileOutputCommitter } from "../../src/task/committer.js";
import { scratch } from "../support/cli.js";
import { confWith } from "../support/layouts.js";

function write(file: string) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, "");
}

test.each([
  [[], []],
  [["note"], ["out", "out/note"]],
  [["shared/theirs"], ["out", "out/shared", "out/shared/theirs"]],
])("a job that is aborted removes only what it wrote, beside %j", async (others, left) => {
  const [top, conf] = [scratch(), confWith({})];
  const output = localPath(`${top}/out`);
  const committer = new FileOutputCommitter(await getFileSystem(output, conf), output, conf);
  await committer.setupJob("job_1");
  for (const name of others) write(`${top}/out/${name}`);
  for (const name of ["part-0", "shared/part-0"]) write(`${committer.workPath("done").pathname}/${name}`);
  await committer.commitTask("done");
  write(`${committer.workPath("running").pathname}/part-1`);
  await committer.markSuccess();
  await committer.abortJob();
  expect(readdirSync(top, { recursive: true }).sort()).toEqual(left);
});
