import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MemoryFileSystem } from "../../../src/fs/memory/memory-file-system.js";
import { fileOf, LINES, planned } from "./support.js";

/** `mangle` turns a file's bytes into the chunks that a read gives. */
function plannedLines(contents, lines, { mangle, ...options } = {}) {
  const fileSystem = new MemoryFileSystem();
  for (const [name, data] of Object.entries(contents)) fileSystem.addFile(`/in/${name}`, data);
  if (mangle) {
    fileSystem.read = async function* (path) {
      yield* mangle(Buffer.from(contents[path.name]));
    };
  }
  const input = { paths: ["mem://test/in"], fileSystems: [fileSystem], ...options };
  return planned("nline", undefined, { [LINES]: lines }, input);
}

const ranges = (splits) => splits.map(({ start, length }) => [start, length]).sort((a, b) => a[0] - b[0]);

test.each(["wasm", "ts"])("%s groups lines however the bytes arrive", async (engine) => {
  const texts = fc.array(fc.constantFrom("\n", "\r", "\r\n", "a", "a longer word"), {
    maxLength: 80,
    size: "max",
  });
  const property = fc.asyncProperty(
    texts,
    fc.integer({ min: 1, max: 9 }),
    fc.integer({ min: 1, max: 70 }),
    async (tokens, perMap, chunkSize) => {
      const text = tokens.join("");
      const mangle = function* (bytes) {
        for (let at = 0; at < bytes.length; at += chunkSize) yield bytes.subarray(at, at + chunkSize);
      };
      const { splits } = await plannedLines({ f: text }, perMap, { engine, mangle });
      const lines = text.match(/[^\r\n]*(\r\n|\r|\n)|[^\r\n]+/g) ?? [];
      const expected = [];
      for (let line = 0, begin = 0; line < lines.length; line += perMap) {
        const { length } = lines.slice(line, line + perMap).join("");
        expected.push(begin === 0 ? [0, length - 1] : [begin - 1, length]);
        begin += length;
      }
      expect(ranges(splits).sort()).toEqual(expected.sort());
    },
  );
  await fc.assert(property, { seed: 9, numRuns: 200 });
});

test("equal splits keep the order of their files, which are read side by side", async () => {
  const names = Array.from({ length: 40 }, (_, index) => `f${100 + index}`);
  const { splits } = await plannedLines(Object.fromEntries(names.map((name) => [name, "ab\n"])), 1);
  expect(splits).toEqual(
    names.map((name) => ({ path: `mem://test/in/${name}`, start: 0, length: 2, hosts: [], cachedHosts: [] })),
  );
});

test("no lines per map gives a split for each file that is not empty", async () => {
  expect(ranges((await plannedLines({ a: "1\n2\n3\n", b: "" }, 0)).splits)).toEqual([[0, 5]]);
});

test("warns that Hadoop would read an empty first line twice", async () => {
  const { warnings } = await plannedLines({ a: "\nx\n", b: "\n", c: "\r\nx" }, 1);
  expect(warnings).toMatchObject([
    { code: "FIRST_LINE_DOUBLED", message: expect.stringContaining("1 file, such as mem://test/in/a") },
  ]);
});

test("refuses to cut a gzip file, and warns of one that stays whole", async () => {
  const contents = { "f.gz": gzipSync("a\nb\nc\n", { level: 0 }) };
  await expect(plannedLines(contents, 1)).rejects.toThrow("would cut mem://test/in/f.gz");
  expect((await plannedLines(contents, 100)).warnings).toMatchObject([{ code: "LINES_OF_COMPRESSED_DATA" }]);
});

test("a file that is shorter than listed is an error", async () => {
  const planning = plannedLines({ f: "a\nb\n" }, 1, { mangle: (bytes) => [bytes.subarray(0, 2)] });
  await expect(planning).rejects.toThrow("mem://test/in/f changed");
});

test("reports progress, and can be cancelled", async () => {
  const controller = new AbortController();
  const onProgress = ({ step }) => step === "counting lines" && controller.abort(new Error("enough"));
  const options = {
    onProgress,
    signal: controller.signal,
    mangle: (bytes) => [bytes.subarray(0, 2), bytes.subarray(2)],
  };
  await expect(plannedLines({ f: "a\nb\n" }, 1, options)).rejects.toThrow("enough");
});

test("cannot plan from a saved listing", async () => {
  await expect(planned("nline", [fileOf("f", 10)])).rejects.toMatchObject({ code: "NEEDS_DATA" });
});
