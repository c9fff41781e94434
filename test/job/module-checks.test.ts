import { describe, expect, test, vi } from "vitest";
import { MemoryFileSystem } from "../../src/fs/memory/memory-file-system.js";
import type { Job } from "../../src/job/job.js";
import { jobIn, problems } from "./support.js";

const like = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

vi.mock("../../src/runner/yarn/yarn-runner.js", () => import("./idle-cluster.js"));

describe("modules", () => {
  const map = "export function map() {}\n";
  const codec = (members: string) =>
    `${map}export const keyCodec = { encode: (v) => Buffer.from(String(v)), ${members} };`;
  const format = (body: string) =>
    `${map}export const inputFormat = { read: () => [], getSplits() { ${body} } };`;
  const range = (start: number, length: number) =>
    `{ path: "in/a", start: ${start}, length: ${length}, hosts: ["h"] }`;

  test.each<[string, string, RegExp[]]>([
    ["prints and keeps a timer", `console.log("x"); setInterval(() => {}, 9); ${map}`, []],
    ["is a class", "export default class { map() {} }", []],
    ["has a syntax error", "\nexport function map( {", [/^error MODULE_NOT_LOADED.*job\.ts:2:/]],
    [
      "imports what is not there",
      `import "no-such-package"; ${map}`,
      [/^error MODULE_NOT_LOADED.*no-such-package/],
    ],
    ["throws", `${map}throw new Error("boom");`, [/^error MODULE_NOT_LOADED.*boom, at .*job\.ts:2:/]],
    ["exits", `process.exit(3); ${map}`, [/^error MODULE_NOT_LOADED.*exit status 3/]],
    [
      "submits itself",
      `import { Job } from "splitwright"; await Job.getInstance().submit();`,
      [/^error MODULE_NOT_LOADED.*another file/],
    ],
    [
      "lacks map",
      "export const reduce = 1;",
      [/^error MODULE_EXPORT.*no map/, /^error MODULE_EXPORT.*reduce/],
    ],
    [
      "cannot be constructed",
      'export default class { constructor() { throw new Error("boom"); } }',
      [/^error MODULE_CONSTRUCTOR_THROWS.*boom/],
    ],
    [
      "yields its records",
      "export function* map() {} export async function* reduce() {}",
      [/^error MODULE_EXPORT.*map .*not a generator/, /^error MODULE_EXPORT.*reduce .*not a generator/],
    ],
    [
      "calls its reduce a reducer",
      `${map}export function reducer() {}`,
      [/^warning MODULE_EXPORT.*Name it reduce\./],
    ],
    ["exports both names", `${map}export function reducer() {} export const reduce = reducer;`, []],
    ["has a sound codec", codec("decode: (b) => Number(b), samples: [1.5]"), []],
    [
      "has a lossy codec",
      codec("decode: (b) => parseInt(b), samples: [1, 1.5]"),
      [/^error CODEC_ROUND_TRIP.*on 1\.5: it came back as 1\./],
    ],
    ["has sound splits", format(`return [${range(0, 3)}, ${range(3, 1)}];`), []],
    [
      "has a getSplits that throws",
      format('throw new Error("boom");'),
      [/^error CUSTOM_SPLITS_INVALID.*boom/],
    ],
    [
      "has a negative length",
      format("return [{ length: 1 }, { length: -1 }];"),
      [/^error CUSTOM_SPLITS_INVALID: split 1/],
    ],
    [
      "splits past the end",
      format(`return [${range(2, 3)}];`),
      [/^error CUSTOM_SPLITS_INVALID.*byte 5 of 4/],
    ],
    ["leaves bytes out", format(`return [${range(0, 3)}];`), [/^warning CUSTOM_SPLITS_COVERAGE/]],
    ["names no hosts", format("return [{ length: 1 }];"), [/^warning CUSTOM_SPLITS_NO_HOSTS/]],
  ])("one that %s", async (_name, source, expected) => {
    expect(await problems(jobIn({ "job.ts": source }).setModule("job.ts"))).toEqual(like(...expected));
  });

  test("CommonJS code may ask where it lies, and a module may declare those names itself", async () => {
    const job = jobIn({
      "dependency.cjs": 'exports.here = require("node:path").join(__dirname, __filename);',
      "job.ts": `import { here } from "./dependency.cjs";
        const __dirname = here.length;
        export function map() { return __dirname; }`,
    });
    expect(await problems(job.setModule("job.ts"))).toEqual([]);
  });

  test("one that imports our code draws a warning on YARN alone, and our types none", async () => {
    const job = jobIn({
      "code.ts": 'import { Configuration } from "splitwright"; export const map = () => new Configuration();',
      "types.ts": 'import { Context } from "splitwright"; export function map(context: Context) {}',
    });
    const warns = async () => (await job.init()).some(({ code }) => code === "MODULE_IMPORTS_SPLITWRIGHT");
    job.setModule("code.ts");
    expect(await warns()).toBe(false);
    job.setRunner("yarn");
    expect(await warns()).toBe(true);
    job.setModule("types.ts");
    expect(await warns()).toBe(false);
  });

  test.each<[string, (job: Job) => Job, number]>([
    ["SequenceFileInputFormat", (job) => job.setInputFormatClass("SequenceFileInputFormat"), 0],
    ["KeyValueTextInputFormat", (job) => job.setInputFormatClass("KeyValueTextInputFormat"), 1],
    ["SequenceFileOutputFormat", (job) => job.setOutputFormatClass("SequenceFileOutputFormat"), 0],
    ["KeyFieldBasedPartitioner", (job) => job.setPartitionerClass("KeyFieldBasedPartitioner"), 1],
    ["my.Order", (job) => job.setSortComparatorClass("my.Order"), 1],
  ])("%s is refused, where its tasks would ignore it", async (name, choose, refusalsOnYarn) => {
    const job = choose(jobIn({ "job.ts": "export function map() {}" }).setModule("job.ts"));
    expect(await problems(job)).toContainEqual(expect.stringMatching(`^error UNSUPPORTED_CLASS: .*${name}`));
    const onYarn = await problems(job.setRunner("yarn"));
    expect(onYarn.filter((line) => line.includes("UNSUPPORTED_CLASS"))).toHaveLength(refusalsOnYarn);
  });

  test("one that is not there", async () => {
    const job = jobIn();
    for (const file of ["gone.ts", "in", "in/a/x.ts"]) {
      expect(await problems(job.setModule(file))).toEqual(like(/^error MODULE_NOT_FOUND/));
    }
  });

  test("one that never finishes loading", async () => {
    const job = jobIn({ "job.js": "for (;;);" }, { "splitwright.job.module.load.timeout": 300 });
    expect(await problems(job.setModule("job.js"))).toEqual(like(/^error MODULE_NOT_LOADED.*within 300 ms/));
  });

  test("one that reads cache files and its environment while it loads", async () => {
    const store = new MemoryFileSystem();
    store.addFile("/far", "x");
    const source = `import fs from "node:fs"; fs.readFileSync(process.env.NAME); fs.readFileSync("far"); ${map}`;
    const job = jobIn(
      { "job.js": source },
      { tmpfiles: "in/a#near,mem://test/far" },
      { fileSystems: [store] },
    );
    expect(await problems(job.setModule("job.js").addTaskEnvironment("NAME=near"))).toEqual([]);
  });

  test("its own splits are held to the limits on maps", async () => {
    const limits = { "mapreduce.job.max.map": 1, "mapreduce.job.split.metainfo.maxsize": 11 };
    const job = jobIn({ "job.js": format(`return [${range(0, 3)}, ${range(3, 1)}];`) }, limits);
    expect(await problems(job.setModule("job.js"))).toEqual(
      like(/^error TOO_MANY_MAPS/, /^error METAINFO_TOO_LARGE/),
    );
  });
});
