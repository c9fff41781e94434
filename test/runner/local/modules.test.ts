import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, inflateSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { MemoryFileSystem } from "../../../src/fs/memory/memory-file-system.js";
import { packageFile } from "../../../src/support/package-file.js";
import { defineJob, filesIn, runJob } from "./jobs.js";

const WORD_COUNT = readFileSync(packageFile("examples/wordcount.ts"), "utf8");
const COPY = "export const map = (_, line, context) => context.write(line, null);";

describe("a module", () => {
  test.each([1, 2])(
    "counts words under committer version %i, and leaves nothing else behind",
    async (version) => {
      const result = await runJob({
        files: { "job.ts": WORD_COUNT, "in/a": "b a\n😀 ～ a\n", "in/b": "a", "in/empty": "" },
        settings: { "mapreduce.fileoutputcommitter.algorithm.version": version },
      });
      expect(result).toMatchObject({ state: "SUCCEEDED", leftovers: [] });
      expect(result.output).toEqual({ _SUCCESS: "", "part-r-00000": "a\t3\nb\t1\n～\t1\n😀\t1\n" });
      expect(result.tasks).toMatchObject({
        MAP_OUTPUT_RECORDS: 6,
        COMBINE_OUTPUT_RECORDS: 5,
        REDUCE_INPUT_GROUPS: 4,
      });
    },
  );

  test("gives the same counts through many spills and merge passes", async () => {
    const words = Array.from({ length: 120_000 }, (_, n) => `w${(n * 7919) % 60_000}`);
    const { output, tasks } = await runJob({
      files: { "job.ts": WORD_COUNT, in: words.join("\n") },
      settings: { "mapreduce.task.io.sort.mb": 1, "mapreduce.task.io.sort.factor": 2 },
    });
    const expected = [...new Set(words)].sort().map((word) => `${word}\t2\n`);
    expect(output!["part-r-00000"] === expected.join("")).toBe(true);
    expect(tasks.COMBINE_OUTPUT_RECORDS).toBe(120_000);
  });

  test("starts afresh in each task, and may be async, count, and write from setup and cleanup", async () => {
    const { output, counters } = await runJob({
      files: {
        "in/a": "xx\ny\n",
        "in/b": "z\n",
        "job.ts": `
          let lines = 0;
          export async function setup({ write, conf, phase, partition }) { write(conf.get("greeting"), phase + partition); }
          export async function map(offset, line, context) {
            await new Promise(setImmediate);
            lines++;
            context.count("mine", "lines");
            context.write(context.inputFile.split("/").pop(), { offset, line });
          }
          export const cleanup = (context) => context.write(null, lines);`,
      },
      settings: { greeting: "hello", "mapreduce.local.map.tasks.maximum": 1 },
    });
    expect(output).toEqual({
      _SUCCESS: "",
      "part-m-00000": 'hello\tmap0\na\t{"offset":0,"line":"xx"}\na\t{"offset":3,"line":"y"}\n2\n',
      "part-m-00001": 'hello\tmap1\nb\t{"offset":0,"line":"z"}\n1\n',
    });
    expect(counters.mine).toEqual({ lines: 3 });
  });

  test("passes invalid UTF-8 through as bytes, and cuts at a custom delimiter", async () => {
    const { directory } = await runJob({
      files: {
        in: Buffer.from("\xff\n\xfe;;\x80;;", "latin1"),
        "job.ts": `export const lines = "bytes", keyCodec = "bytes"; ${COPY}`,
      },
      settings: { "textinputformat.record.delimiter": ";;", "mapreduce.job.reduces": 1 },
    });
    expect(filesIn(join(directory, "out"), "latin1")["part-r-00000"]).toBe("\x80\n\xff\n\xfe\n");
  });

  test("can bring its own codec and partitioner", async () => {
    const { output } = await runJob({
      files: {
        in: "1\n4\n2\n3\n4\n",
        "job.ts": `export default {
          keyCodec: { encode: (key) => Uint8Array.of(255 - key.n), decode: (bytes) => ({ n: 255 - bytes[0] }), samples: [{ n: 1 }] },
          partition: (key, _value, reducers) => key.n % reducers,
          map: (offset, line, context) => context.write({ n: Number(line) }, offset),
          reduce: (key, offsets, context) => context.write(key.n, [...offsets]),
        };`,
      },
      settings: { "mapreduce.job.reduces": 2 },
    });
    expect(output).toMatchObject({
      "part-r-00000": "4\t[2,8]\n2\t[4]\n",
      "part-r-00001": "3\t[6]\n1\t[0]\n",
    });
  });

  test("can bring its own input format, output format and committer", async () => {
    const { output, directory } = await runJob({
      input: "",
      settings: { "mapreduce.local.map.tasks.maximum": 1, "mapreduce.map.maxattempts": 2 },
      files: {
        "job.ts": `
          import { appendFileSync, existsSync } from "node:fs";
          const note = (step) => (context) => appendFileSync("$DIR/steps", step + (context.attemptId ?? "").slice(-4) + " ");
          export const inputFormat = {
            getSplits: () => [{ length: 1, from: 5, hosts: ["h"] }, { length: 2, from: 0, hosts: ["h"] }],
            *read({ from, length }) { for (let n = from; n < from + length; n++) yield [n, n * n]; },
          };
          export function map(n, square, context) {
            if (context.attemptId.endsWith("1_0")) throw new Error("once");
            context.write(n, square);
          }
          export const outputFormat = {
            open(context) {
              const file = context.createFile("squares/" + context.partName + ".csv");
              return { write: (n, square) => file.write(n + "," + square + "\\n"), close: () => file.write("end") };
            },
          };
          export const committer = {
            setupJob: () => note("setupJob")({}),
            setupTask: note("setupTask"), commitTask: note("commitTask"), abortTask: note("abortTask"),
            commitJob: () => note("commitJob:" + existsSync("$DIR/out/squares") + ":" + existsSync("$DIR/out/_SUCCESS"))({}),
          };`,
      },
    });
    expect(output).toEqual({
      _SUCCESS: "",
      "squares/part-m-00000.csv": "0,0\n1,1\nend",
      "squares/part-m-00001.csv": "5,25\nend",
    });
    expect(readFileSync(join(directory, "steps"), "utf8")).toBe(
      "setupJob setupTask00_0 commitTask00_0 setupTask01_0 abortTask01_0 setupTask01_1 commitTask01_1 commitJob:true:false ",
    );
  });

  test("may write a key's values whole, as a JSON array", async () => {
    const source = `export const map = (offset, line, c) => c.write(line, offset);
      export const reduce = (key, values, c) => c.write(key, values);`;
    const { output } = await runJob({ files: { in: "a\nb\na\n", "job.ts": source } });
    expect(output?.["part-r-00000"]).toBe("a\t[0,4]\nb\t[2]\n");
  });

  test("with null output needs no output directory", async () => {
    const result = await runJob({
      output: "",
      files: { in: "a\n", "job.ts": `export const outputFormat = "null"; ${COPY}` },
    });
    expect(result).toMatchObject({ state: "SUCCEEDED", output: undefined, tasks: { MAP_OUTPUT_RECORDS: 1 } });
  });

  test.each([
    ["GzipCodec", ".gz", gunzipSync],
    ["DefaultCodec", ".deflate", inflateSync],
  ])("writes with %s", async (codec, suffix, decompress) => {
    const { directory } = await runJob({
      files: { in: "a\nb\n", "job.ts": COPY },
      settings: {
        "mapreduce.output.fileoutputformat.compress": "true",
        "mapreduce.output.fileoutputformat.compress.codec": `org.apache.hadoop.io.compress.${codec}`,
      },
    });
    expect(`${decompress(readFileSync(join(directory, `out/part-m-00000${suffix}`)))}`).toBe("a\nb\n");
  });

  test.each(["file", "combine", "balanced", "nline"] as const)(
    "reads each line of a supplied file system once by %s",
    async (planner) => {
      const memory = new MemoryFileSystem("mem://test", { blockSize: 16 });
      memory.addFile("/in/a", "one two\nthree four five\r\none\n".repeat(2));
      memory.addFile("/in/b", "x");
      memory.addFile("/in/c", "\ntwo");
      const { job, finish } = defineJob({
        files: { "job.ts": WORD_COUNT },
        fileSystems: [memory],
        input: "mem://test/in",
        output: "mem://test/out",
        settings: { "mapreduce.input.fileinputformat.split.maxsize": 24 },
      });
      job.setPlanner(planner);
      expect(await finish()).toMatchObject({ diagnostics: "", tasks: { MAP_INPUT_RECORDS: 9 } });
      expect(memory.readText("/out/part-r-00000")).toBe("five\t2\nfour\t2\none\t4\nthree\t2\ntwo\t3\nx\t1\n");
    },
  );

  test("reads planned ranges its own way, through the file system that it is given", async () => {
    const memory = new MemoryFileSystem("mem://test", { blockSize: 4 });
    memory.addFile("/in", "abcdefg");
    await runJob({
      fileSystems: [memory],
      input: "mem://test/in",
      output: "mem://test/out",
      settings: { "mapreduce.job.reduces": 1 },
      files: {
        "job.ts": `${COPY}
          export const inputFormat = {
            async *read(split, context) {
              const { fileSystem, path } = await context.resolve(split.path);
              const range = { start: split.start, end: split.start + split.length };
              for await (const chunk of fileSystem.read(path, range)) yield [null, Buffer.from(chunk).toString()];
            },
          };`,
      },
    });
    expect(memory.readText("/out/part-r-00000")).toBe("abcd\nefg\n");
  });

  test.each([
    ["export const map = (_, line, c) => c.write(1, 1);", 'the "text" codec takes a string, not 1'],
    ["export const map = (_, line, c) => c.write(line, new Set([1]));", "takes JSON data, not Set(1)"],
    [
      "export const map = (_, line, c) => c.write(line, { a: new Map([[1, 2]]) });",
      "takes JSON data, not { a: [Map] }",
    ],
    [`${COPY} export const reduce = (key, _, c) => c.write(key, [new Set([1])]);`, "wrote a Set"],
    ["export const map = (_, line, c) => c.write(line, 1n);", "takes JSON data, not 1n"],
    [`${COPY} export const reduce = (key, _, c) => c.write(key, (async () => 1)());`, "wrote a Promise"],
    [`${COPY} export const reduce = (key, values, c) => c.write(key, values.length);`, "have no length"],
    [
      "export function map(_, line, { write }) { setTimeout(() => write(line, 1), 50); }",
      "after its task had ended",
    ],
    [
      `import { stat } from "node:fs/promises"; ${COPY}
        export const reduce = (key, _, c) => ["."].forEach(async (name) => c.write(key, await stat(name)));`,
      "after its task had ended",
    ],
    [`${COPY} export const partition = () => 2;`, "partition returned 2"],
    [`${COPY} export const combine = (key, _, c) => c.write(key + "!", 1);`, "must keep the key"],
    [
      `${COPY} export const outputFormat = { open: (c) => c.createFile("../x") };`,
      'cannot create the output file "../x"',
    ],
    [`${COPY} export const outputFormat = { open: (c) => c.createFile("same") };`, "two tasks wrote"],
  ])("fails clearly on %s", async (source, message) => {
    const result = await runJob({
      files: { in: "a\n", "job.ts": source },
      settings: { "mapreduce.job.reduces": 2 },
    });
    expect(result).toMatchObject({
      state: "FAILED",
      output: undefined,
      diagnostics: expect.stringContaining(message),
    });
  });
});
