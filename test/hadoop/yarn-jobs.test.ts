import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { jsonLines, scratch } from "../support/cli.js";
import { clusterConfDir } from "./support/cluster.js";
import { packJar } from "./support/java.js";
import { Oracle } from "./support/oracle.js";
import { defines, jobIdIn, onCluster, workspace } from "./support/yarn.js";

const space = await workspace();
const oracle = new Oracle({ confDir: clusterConfDir() });
afterAll(() => oracle.close());

const WORDS = ["split", "block", "é", "日志", "a+b", "rack", "Zebra", "😀"];
const linesOf = (file: number, count: number) =>
  Array.from(
    { length: count },
    (_, line) => `${file}-${line} ${WORDS[line % 8]} ${WORDS[(line * line + file) % 8]}`,
  );
const lines = [linesOf(0, 400), linesOf(1, 60)];
await space.write("in/large 100%.txt", `${lines[0].join("\n")}\n`);
await space.write("in/small é+.txt", lines[1].join("\r\n"));
const input = ["-input", space.path("in")];

function succeed(args: string[]) {
  const { status, stdout, stderr } = onCluster(args);
  expect(status, stderr).toBe(0);
  return { stdout, stderr };
}

/** Runs on YARN, and checks that the cluster ran the maps that `plan` gives for the same options. */
function runOnYarn(output: string, planning: string[], job: string[]) {
  const planned = jsonLines(succeed(["plan", "--format", "jsonl", ...planning]).stdout);
  expect(planned.length).toBeGreaterThan(1);
  const { stderr } = succeed(["run", "-output", space.path(output), ...planning, ...job]);
  const status = JSON.parse(succeed(["status", jobIdIn(stderr), "--format", "json"]).stdout);
  expect(status).toMatchObject({ state: "SUCCEEDED", maps: { total: planned.length } });
  expect(status.counters["org.apache.hadoop.mapreduce.JobCounter"].TOTAL_LAUNCHED_MAPS).toBe(planned.length);
  return status;
}

async function expectSameAsLocal(output: string, planning: string[], job: string[]) {
  const status = runOnYarn(output, planning, job);
  succeed(["run", "--runner", "local", "-output", space.path(`${output}-local`), ...planning, ...job]);
  const files = await space.read(output);
  const local = Object.entries(await space.read(`${output}-local`));
  // Streaming cannot give a module's parts the -m- or -r- that they have locally.
  expect(files).toEqual(Object.fromEntries(local.map(([name, text]) => [name.replace(/-[mr]-/, "-"), text])));
  return { status, text: Object.values(files).join("") };
}

function archiveOf(files: Record<string, string>) {
  const directory = scratch(files);
  for (const name of Object.keys(files)) chmodSync(`${directory}/${name}`, 0o755);
  execFileSync("tar", ["-czf", "packed.tgz", ...Object.keys(files)], { cwd: directory });
  return `${directory}/packed.tgz`;
}

test("streaming commands, with -files and -archives", async () => {
  const tools = archiveOf({
    "bin/words": '#!/bin/sh\ngrep -v -f "stop words" | tr " " "\\n" | sed "s/$/$MARK\\t1/"\n',
  });
  const stop = `${scratch({ "a b%é.txt": "Zebra\n" })}/${encodeURI("a b%é.txt")}`;
  const { text } = await expectSameAsLocal(
    "streaming",
    [...input, "--planner", "mapred"],
    [
      ...["-archives", `${tools}#tools`, "-files", `${stop}#stop%20words,examples/streaming/sum.sh`],
      ...["-mapper", "tools/bin/words", "-combiner", "sum.sh", "-reducer", "sum.sh"],
      ...["-cmdenv", "MARK=!", "-numReduceTasks", "2", "--name", `<"&'> $(exit 1)`],
    ],
  );
  expect(text).toMatch(/^日志!\t\d+$/m);
  expect(text).not.toContain("Zebra");
});

test("a module, on the Node of the workers' PATH", async () => {
  const planning = [...input, ...defines({ "mapreduce.input.fileinputformat.split.maxsize": 4096 })];
  const { text } = await expectSameAsLocal("module", planning, [
    "--job",
    "examples/wordcount.ts",
    "-numReduceTasks",
    "2",
  ]);
  const count = lines
    .flat()
    .flatMap((line) => line.split(" "))
    .filter((word) => word === "😀").length;
  expect(text).toContain(`😀\t${count}\n`);
});

test("a module with its own partitioner and number keys, on an nline plan", async () => {
  const source = `
    export const keyCodec = "int";
    export const map = (_, line, context) => context.write(15 - Buffer.byteLength(line), line);
    export const partition = (key) => (key < 0 ? 0 : 1);
    export const reduce = (key, lines, context) => context.write(key, [...lines].length);`;
  const planning = [
    ...input,
    "--planner",
    "nline",
    ...defines({ "mapreduce.input.lineinputformat.linespermap": 300 }),
  ];
  const job = ["--job", `${scratch({ "lengths.mjs": source })}/lengths.mjs`, "-numReduceTasks", "2"];
  const { text } = await expectSameAsLocal("nline", planning, job);
  const rows = text
    .trim()
    .split("\n")
    .map((row) => row.split("\t").map(Number));
  expect(rows).toEqual(rows.toSorted(([a], [b]) => a - b));
  expect(rows.reduce((sum, [, count]) => sum + count, 0)).toBe(lines.flat().length);
});

const HADOOP = "org.apache.hadoop";
const TYPES = {
  "mapreduce.job.output.key.class": `${HADOOP}.io.Text`,
  "mapreduce.job.output.value.class": `${HADOOP}.io.IntWritable`,
};
const SUM = `${HADOOP}.mapreduce.lib.reduce.IntSumReducer`;

test.each([
  { name: "jar-new-api", planner: "file", mapper: "sample.Words$Split", reducer: SUM },
  { name: "jar-old-api", planner: "mapred", mapper: "sample.Words$OldSplit", reducer: "sample.Words$OldSum" },
  {
    name: "on-the-cluster",
    planner: "file",
    mapper: `${HADOOP}.mapreduce.lib.map.TokenCounterMapper`,
    reducer: SUM,
  },
])("Java classes: $name", async ({ name, planner, mapper, reducer }) => {
  const directory = scratch();
  const jars = mapper.startsWith(HADOOP)
    ? []
    : [
        "--jar",
        packJar(`${directory}/words.jar`, "sample/Words"),
        "-libjars",
        packJar(`${directory}/tokens.jar`, "sample/Tokens"),
      ];
  runOnYarn(
    name,
    [...input, "--planner", planner],
    [...jars, ...defines(TYPES), "--mapper-class", mapper, "--reducer-class", reducer],
  );

  const classes =
    planner === "file"
      ? { "mapreduce.job.map.class": mapper, "mapreduce.job.reduce.class": reducer }
      : { "mapred.mapper.class": mapper, "mapred.reducer.class": reducer };
  const settings = {
    ...TYPES,
    ...classes,
    "mapreduce.framework.name": "local",
    "mapreduce.input.fileinputformat.inputdir": space.path("in"),
    "mapreduce.output.fileoutputformat.outputdir": space.path(`${name}-hadoop`),
  };
  expect(await oracle.ask("RunJob", { settings })).toBe(true);
  expect(await space.read(name)).toEqual(await space.read(`${name}-hadoop`));
});

async function packedInput(name: string, planner: string) {
  const records = [
    linesOf(0, 500),
    ...Array.from({ length: 12 }, (_, file) => linesOf(file + 1, 2 * file + 1)),
  ];
  for (const [file, own] of records.entries()) await space.write(`${name}/${file}`, own.join("\n"));
  const settings = defines({ "mapreduce.input.fileinputformat.split.maxsize": 4000 });
  return {
    records: records.flat().sort(),
    planning: ["-input", space.path(name), "--planner", planner, ...settings],
  };
}

const recordsIn = (text: string) => text.split(/\t?\n/).filter(Boolean).sort();

test("a combine plan reads every record once, with the workers' own Streaming jar", async () => {
  const { records, planning } = await packedInput("combine-in", "combine");
  const job = ["-mapper", "cat", "-reducer", "NONE", ...defines({ "splitwright.streaming.jar": " " })];
  expect(recordsIn((await expectSameAsLocal("combine", planning, job)).text)).toEqual(records);
});

test("a balanced plan reads every record once, in a module on a shipped Node", async () => {
  const { records, planning } = await packedInput("balanced-in", "balanced");
  const module = `${scratch({ "copy.mjs": "export const map = (_, line, context) => context.write(line, null);" })}/copy.mjs`;
  const node = archiveOf({
    "bin/node": `#!/bin/sh\necho reporter:counter:node,shipped,1 >&2\nexec ${process.execPath} "$@"\n`,
  });
  const job = [
    "--job",
    module,
    "-archives",
    `${node}#runtime`,
    ...defines({ "splitwright.yarn.node": "runtime/bin/node" }),
  ];
  const { status, text } = await expectSameAsLocal("balanced", planning, job);
  expect(recordsIn(text)).toEqual(records);
  expect(status.counters.node.shipped).toBe(status.maps.total);
});
