import { rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import type { Finding } from "../../src/advice/finding.js";
import type { Job } from "../../src/job/job.js";
import { jobIn, parts, problems } from "./support.js";

vi.mock("../../src/runner/yarn/yarn-runner.js", () => import("./idle-cluster.js"));

const LIB = "org.apache.hadoop.mapred.lib.";
const FIF = "mapreduce.input.fileinputformat.";

/** Enough small files for the advice to pack them. Each has a header, and one is empty. */
const NAMES = Array.from({ length: 36 }, (_, file) => `f${file}`);
const linesOf = (name: string) => (name === "f7" ? [] : ["name\tcount", `${name}\t1`, `${name}\t2`]);
const FILES = {
  ...Object.fromEntries(
    NAMES.map((name) => [
      `in/${name}`,
      linesOf(name)
        .map((line) => `${line}\n`)
        .join(""),
    ]),
  ),
  "in/a": "",
  "where.sh": '#!/bin/sh\nsed "s/.*/${mapreduce_map_input_file##*\\/}\\tseen/"\n',
  "where.mjs": "export const map = (offset, line, context) => context.write(context.inputFile, 1);",
};

/** Each mapper, and the records that it makes of one file. */
const MAPPERS: Record<string, (name: string) => string[]> = {
  cat: linesOf,
  "tail -n +2": (name) => linesOf(name).slice(1),
  "where.sh": (name) => linesOf(name).map(() => `${name}\tseen`),
};

function applyCure(job: Job, { planner, settings = {} }: Finding) {
  if (planner !== undefined) job.setPlanner(planner);
  for (const [key, value] of Object.entries(settings)) job.getConfiguration().set(key, value);
}

const anyJob = fc.record({
  mapper: fc.constantFrom(...Object.keys(MAPPERS)),
  format: fc.constantFrom(undefined, "TextInputFormat", "KeyValueTextInputFormat"),
  settings: fc.constantFrom<Record<string, string | number>>(
    {},
    { [`${FIF}split.maxsize`]: 4096 },
    { "split.minsize": 4096 },
    { "mapreduce.job.max.map": 5 },
    { "mapreduce.map.memory.mb": 500, "mapreduce.map.java.opts": "-Xmx1g" },
  ),
});

test("no cure fails the check, comes back, or changes the job's records", async () => {
  /** Running is slow, and jobs that differ in none of these read alike. */
  const ran = new Set<string>();
  const property = fc.asyncProperty(anyJob, async ({ mapper, format, settings }) => {
    const make = () => {
      const job = jobIn(FILES, settings).setMapperCommand(mapper).setNumReduceTasks(0);
      if (mapper === "where.sh") job.getConfiguration().set("tmpfiles", mapper);
      return format ? job.setInputFormatClass(format) : job;
    };
    const before = await make().init();
    const errorsOf = (findings: Finding[]) =>
      findings.filter(({ severity }) => severity === "error").map(({ code }) => code);
    for (const finding of before.filter(({ planner, settings }) => planner ?? settings)) {
      const job = make();
      applyCure(job, finding);
      // These two ask for the wrong key to be taken out as well.
      if (/^(?:MISSPELT|UNREAD)_/.test(finding.code))
        for (const key of Object.keys(settings))
          if (!finding.settings?.[key]) job.getConfiguration().unset(key);
      const after = await job.init();
      expect(after.map(({ code }) => code)).not.toContain(finding.code);
      expect(errorsOf(before)).toEqual(expect.arrayContaining(errorsOf(after)));
      const reading = `${mapper} ${finding.planner}`;
      if (errorsOf(after).length > 0 || ran.has(reading)) continue;
      ran.add(reading);
      expect(await job.waitForCompletion()).toBe(true);
      expect(parts().join("").split("\n").filter(Boolean).sort()).toEqual(
        NAMES.flatMap(MAPPERS[mapper]).sort(),
      );
      rmSync("out", { recursive: true });
    }
  });
  await fc.assert(property, {
    seed: 3,
    numRuns: Number(process.env.FUZZ_RUNS ?? 1500) / 100,
    endOnFailure: true,
  });
  expect(ran).toContain("cat balanced");
});

test.each([
  ["asks for its input file", (job: Job) => job.setMapperCommand("./where.sh")],
  ["for a header", (job: Job) => job.setMapperCommand("awk 'NR > 1'")],
  ["KeyValueTextInputFormat cannot", (job: Job) => job.setInputFormatClass("KeyValueTextInputFormat")],
  ["TextInputFormat cannot", (job: Job) => job.setMapperCommand(`${LIB}FieldSelectionMapReduce`)],
  ["If the mapper neither", (job: Job) => job.setRunner("yarn").setMapperCommand("only-on-workers")],
])("small files are not packed for a job that would notice: %s", async (reason, change) => {
  const findings = await change(jobIn(FILES)).init();
  expect(findings.find(({ code }) => code === "TINY_TASKS")?.cure).toContain(reason);
  expect(findings.filter(({ planner }) => planner !== undefined)).toEqual([]);
});

test.each([
  ["tail -n +2", "cat", "tail -n +2"],
  ["sh -c 'cut -f1 | /usr/bin/head -1'", "sort -u", "head"],
  ["wc -l", "NONE", "wc"],
  ["awk '{ n++ } END { print n }'", "cat", "awk"],
  ["sort -ru", undefined, "sort"],
  ["wc -l", "awk '{ n += $1 } END { print n }'", undefined],
  ["grep head", "NONE", undefined],
])(
  "another split size is offered only where it keeps the output: %s, then %s",
  async (mapper, reducer, word) => {
    const job = jobIn({ "in/a": "line\n".repeat(100) }, { "mapreduce.job.maps": 50 }).setMapperCommand(
      mapper,
    );
    if (reducer !== undefined) job.setReducerCommand(reducer);
    const tiny = (await job.init()).find(({ code }) => code === "TINY_TASKS");
    expect(tiny?.settings === undefined).toBe(word !== undefined);
    expect(tiny?.cure).toContain(word === undefined ? "Make the splits larger" : `(${word})`);
  },
);

test("a packed plan warns of code that asks for its input file, on both runners", async () => {
  for (const runner of ["local", "yarn"] as const) {
    const job = jobIn(FILES, { tmpfiles: "where.sh" }).setRunner(runner).setPlanner("balanced");
    expect(await problems(job.setMapperCommand("where.sh"))).toEqual([
      expect.stringMatching(/^warning PACKED_INPUT_FILE: where.sh .*mapreduce_map_input_file/),
    ]);
  }
  expect(await problems(jobIn(FILES).setPlanner("balanced").setModule("where.mjs"))).toEqual([
    expect.stringMatching(/^warning PACKED_INPUT_FILE: the module .*On YARN it is told the first/),
  ]);
  expect(await problems(jobIn(FILES).setPlanner("balanced").setMapperCommand("cat"))).toEqual([]);
});

test("a mapper that drops a header is warned of tasks that are not whole files", async () => {
  const job = jobIn().setMapperCommand("tail -n +2");
  expect(await problems(job)).toEqual([
    expect.stringMatching(/^warning HEADER_PER_TASK.* 2 tasks for 1 file/),
  ]);
  job.getConfiguration().set(`${FIF}split.minsize`, 1000);
  expect(await problems(job)).toEqual([]);
});
