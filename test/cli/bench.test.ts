import { expect, test } from "vitest";
import { splitwright } from "../support/cli.js";

const STEP_TIMES = Object.fromEntries(
  ["cut", "sort", "encode", "total"].map((step) => [step, expect.any(Number)]),
);
const json = (...args: string[]) => JSON.parse(splitwright([...args, "--format", "json"]).stdout);

test("times both engines on made-up files", () => {
  const result = json("bench", "--files", "300", "--blocks", "1", "--rounds", "2");
  const engines = { wasm: STEP_TIMES, ts: STEP_TIMES };
  expect(result).toEqual({ files: 300, blocks: 300, splits: 300, identical: true, rounds: 2, engines });
  const { cut, sort, encode, total } = result.engines.wasm;
  expect([total > 0, total]).toEqual([true, cut + sort + encode]);
});

test("times the very plan that `plan` makes of a NameNode's image", () => {
  const image = ["--inventory", "test/fixtures/images/3.4.2/plain.fsimage", "/", "--recursive"];
  const args = [...image, "--planner", "mapred", "-D", "mapreduce.job.maps=200"];
  const { files, count } = json("plan", ...args);
  const { stdout } = splitwright(["bench", ...args, "--rounds", "1"]);
  expect(stdout).toMatch(new RegExp(`^${files} files, \\d+ blocks, ${count} splits$`, "m"));
  expect(stdout).toContain("the same split files");
});

test("does not pass TypeScript's times off as WebAssembly's", () => {
  const env = { NODE_OPTIONS: "--jitless" };
  const result = splitwright(["bench", "--files", "3", "--rounds", "1"], { env });
  expect(result).toMatchObject({ stdout: "", stderr: expect.stringContaining("no WebAssembly memory") });
  expect(result.status).not.toBe(0);
});

test.each([
  [["--files", "1e3"], "whole number"],
  [["--files", "9", "examples/data"], "one or the other"],
  [["--files", "1000000000", "--blocks", "3"], "at most"],
  [["--planner", "spark"], "Time file or mapred"],
])("refuses %j", (args, cure) => {
  expect(splitwright(["bench", ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(cure) });
});
