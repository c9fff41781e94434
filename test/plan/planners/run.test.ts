import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { defineJob } from "../../runner/local/jobs.js";
import { LINES, MAX } from "./support.js";

const numbered = (name, count) => Array.from({ length: count }, (_, line) => `${name}-${line}`);

const PLAIN = {
  "in/long": [numbered("long", 900), "\n"],
  "in/crlf": [numbered("crlf", 400), "\r\n"],
  "in/wide": [["w".repeat(5000), "after"], "\n"],
  "in/one-byte": [["x"], "\n"],
  "in/blank-first": [["", "second"], "\n"],
  "in/empty": [[], "\n"],
};
const SMALL = Object.fromEntries(numbered("in/small", 12).map((name) => [name, [numbered(name, 3), "\n"]]));
const GZIPPED = { "in/packed.gz": [numbered("packed", 2000), "\n"] };

test.each([
  ["combine", { ...PLAIN, ...SMALL, ...GZIPPED }, { [MAX]: 2500 }],
  ["balanced", { ...PLAIN, ...SMALL, ...GZIPPED }, { [MAX]: 2500 }],
  ["nline", PLAIN, { [LINES]: 250 }],
  ["nline", { a: PLAIN["in/blank-first"], b: PLAIN["in/one-byte"] }, { [LINES]: 1 }],
])("a local job on a %s plan reads every record once", async (planner, inputs, settings) => {
  const files = Object.entries(inputs).map(([name, [lines, ending]]) => {
    const text = lines.join(ending);
    return [name.startsWith("in/") ? name : `in/${name}`, name.endsWith(".gz") ? gzipSync(text) : text];
  });
  const { job, finish } = defineJob({
    files: Object.fromEntries(files),
    mapper: "sed s/^/:/",
    settings: { ...settings, "mapreduce.job.reduces": 0 },
  });
  job.setPlanner(planner);
  const { diagnostics, output } = await finish();
  expect(diagnostics).toBe("");
  const parts = Object.entries(output).filter(([name]) => name.startsWith("part-"));
  expect(parts.length).toBeGreaterThan(2);
  const read = parts.flatMap(([, text]) => text.split("\n").slice(0, -1));
  const written = Object.values(inputs).flatMap(([lines]) => lines.map((line) => `:${line}\t`));
  expect(read.sort()).toEqual(written.sort());
});
