import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { packageFile } from "../../src/support/package-file.js";
import { WireReader, WireWriter } from "../../src/support/data-streams.js";
import { hashBytes, partitionOfHash } from "../../src/support/bytes.js";
import { scratch } from "../support/cli.js";

// test/hadoop/local-runner.test.ts runs the launcher under the real Hadoop Streaming.

const JOB = `
  export const partition = (key) => key.length;
  export function map(offset, line, context) { console.log("noise"); context.count("a,b", "lines"); context.write(line, offset); }
  export const reduce = (key, offsets, context) => context.write(key.slice(0, 2).replace("!", "\\r"), [...offsets]);`;

function launch(phase: string, fields: Uint8Array[], cut = 0) {
  const framed = fields
    .reduce((writer, field) => writer.int32(field.length).bytes(field), new WireWriter())
    .finish();
  return spawnSync(process.execPath, [packageFile("dist/task/on-yarn/launcher.js"), "job.mjs", phase], {
    cwd: scratch({ "job.mjs": JOB }),
    input: framed.subarray(0, framed.length - cut),
    env: { mapreduce_job_reduces: "200001" },
  });
}

const lines = (...texts: string[]) =>
  texts.flatMap((text, index) => [
    new WireWriter().int64(2 ** 33 + index).finish(),
    new WireWriter().text(text).finish(),
  ]);

function fieldsOf(bytes: Uint8Array) {
  const fields: Buffer[] = [];
  for (const reader = new WireReader(bytes, "output"); reader.remaining > 0;)
    fields.push(reader.bytes(reader.int32()));
  return fields;
}

test("records pass from map to reduce, each under a prefix that hashes to its partition", () => {
  const mapped = launch("map", lines("a", "a", "é".repeat(100_000)));
  expect(`${mapped.stderr}`).toMatch(/^noise$[^]*^reporter:counter:a;b,lines,3$/m);
  const fields = fieldsOf(mapped.stdout);
  const keys = fields.filter((_, index) => index % 2 === 0);
  expect(keys.map((key) => partitionOfHash(hashBytes(key, 0, 4), 200_001))).toEqual([1, 1, 100_000]);
  expect(`${launch("reduce", fields).stdout}`).toBe("a\t[8589934592,8589934593]\néé\t[8589934594]\n");
});

test("input that breaks off fails the task", () => {
  const { status, stderr } = launch("map", lines("abc"), 1);
  expect([status, `${stderr}`]).toEqual([1, expect.stringContaining("ends inside a record")]);
});

test("a carriage return in the output fails the task", () => {
  const { status, stderr } = launch("reduce", fieldsOf(launch("map", lines("!")).stdout));
  expect([status, `${stderr}`]).toEqual([1, expect.stringContaining("carriage return")]);
});
