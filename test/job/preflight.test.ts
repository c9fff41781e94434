import { chmodSync, existsSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { MemoryFileSystem } from "../../src/fs/memory/memory-file-system.js";
import { FileInputFormat, FileOutputFormat } from "../../src/job/file-formats.js";
import { Job } from "../../src/job/job.js";
import { SplitwrightError } from "../../src/support/errors.js";
import { jobIn, problems } from "./support.js";

const like = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
const FIF = "mapreduce.input.fileinputformat.";

vi.mock("../../src/runner/yarn/yarn-runner.js", () => import("./idle-cluster.js"));

test("a sound job has no problems, and checking it changes neither the job nor the disk", async () => {
  const job = jobIn().setMapperCommand("cat").setReducerCommand("wc -l");
  const keys = [...job.getConfiguration()];
  expect(await problems(job)).toEqual([]);
  expect([...job.getConfiguration()]).toEqual(keys);
  expect(readdirSync(".", { recursive: true })).toEqual(["in", "in/a"]);
});

test("reports everything at once, errors first, each with a cure", async () => {
  const job = jobIn(
    { "out/x": "" },
    { tmpfiles: "gone", "mapreduce.map.memory.mb": "lots" },
  ).setMapperCommand("nope");
  FileInputFormat.addInputPaths(job, "missing,in/a,no*");
  const findings = await job.init();
  expect(findings.map(({ code }) => code)).toEqual([
    ...["CACHE_FILE_MISSING", "INPUT_MISSING", "INPUT_MISSING", "COMMAND_NOT_FOUND", "OUTPUT_EXISTS"],
    ...["BAD_SETTING", "INPUT_REPEATED"],
  ]);
  for (const { cure } of findings) expect(cure).not.toBe("");
});

describe("input and output", () => {
  test("unset", async () => {
    expect(await problems(Job.getInstance())).toEqual(like(/^error OUTPUT_UNSET/, /^error INPUT_UNSET/));
  });

  test("one empty input among others, and an input of hidden files only", async () => {
    const job = jobIn({ "hidden/_SUCCESS": "x", "zero/z": "" });
    FileInputFormat.addInputPaths(job, "zero");
    expect(await problems(job)).toEqual(like(/^warning INPUT_EMPTY: there is no data in \S+\/zero\./));
    FileInputFormat.setInputPaths(job, "hidden");
    expect(await problems(job)).toEqual(like(/^warning INPUT_EMPTY.*1 entry skipped/));
  });

  test("a file that braces reach twice", async () => {
    const job = jobIn();
    FileInputFormat.setInputPaths(job, "{in/a,in/a*}");
    expect(await problems(job)).toEqual(like(/^warning INPUT_REPEATED.*in\/a more than once/));
  });

  test("a sub-directory without recursion", async () => {
    const job = jobIn({ "in/sub/b": "x" });
    expect(await problems(job)).toEqual(like(/^error INPUT_UNREADABLE.*input\.dir\.recursive/));
    FileInputFormat.setInputDirRecursive(job, true);
    expect(await problems(job)).toEqual([]);
  });

  test("a store that denies reading and writing", async () => {
    const store = new MemoryFileSystem();
    store.addFile("/in/a", "x\n");
    store.read = store.create = (path) => {
      throw new SplitwrightError("PERMISSION_DENIED", `no access to ${path}.`);
    };
    const job = jobIn({}, { tmpfiles: "mem://test/in/a" }, { fileSystems: [store] });
    FileInputFormat.setInputPaths(job, "mem://test/in");
    FileOutputFormat.setOutputPath(job, "mem://test/deep/out");
    expect(await problems(job)).toEqual(
      like(
        /^error CACHE_FILE_UNREADABLE/,
        /^error OUTPUT_NOT_WRITABLE/,
        /^error INPUT_UNREADABLE: no access to mem:\/\/test\/in\/a/,
      ),
    );
  });

  test("output below a file, and below directories yet to be made", async () => {
    const job = jobIn();
    FileOutputFormat.setOutputPath(job, "in/a/x/out");
    expect(await problems(job)).toEqual(like(/^error OUTPUT_NOT_WRITABLE.*in\/a is a file/));
    FileOutputFormat.setOutputPath(job, "new/er/out");
    expect(await problems(job)).toEqual([]);
    expect(existsSync("new")).toBe(false);
  });

  test("output on a store that only the cluster knows is a warning on YARN, and an error here", async () => {
    const job = jobIn().setMapperCommand("cat");
    FileOutputFormat.setOutputPath(job, "abfs://container/out");
    const ofOutput = async () => (await problems(job)).filter((line) => line.includes("OUTPUT_"));
    expect(await ofOutput()).toEqual(like(/^error OUTPUT_NOT_WRITABLE/));
    job.setRunner("yarn");
    expect(await ofOutput()).toEqual(like(/^warning OUTPUT_UNCHECKED: cannot check abfs:..container.out/));
  });

  test("null output needs no directory", async () => {
    const job = jobIn().setOutputFormatClass("NullOutputFormat");
    job.getConfiguration().unset("mapreduce.output.fileoutputformat.outputdir");
    expect(await problems(job)).toEqual([]);
  });
});

describe("the plan", () => {
  test("too many maps", async () => {
    expect(await problems(jobIn({}, { "mapreduce.job.max.map": 1 }))).toEqual(like(/^error TOO_MANY_MAPS/));
  });

  test("job.splitmetainfo past its limit, which -1 lifts", async () => {
    const key = "mapreduce.job.split.metainfo.maxsize";
    expect(await problems(jobIn({}, { [key]: 20 }))).toEqual(like(/^error METAINFO_TOO_LARGE.* 36 bytes/));
    expect(await problems(jobIn({}, { [key]: -1 }))).toEqual([]);
  });

  test("settings that the planner refuses", async () => {
    const job = jobIn({}, { [`${FIF}split.maxsize`]: 5, [`${FIF}split.minsize.per.node`]: 9 }).setPlanner(
      "combine",
    );
    expect(await problems(job)).toEqual(like(/^error PLAN_FAILED.*per\.node/));
  });

  test.each([
    ["com.example.LzoInputFormat", undefined, /^error INPUT_FORMAT_UNKNOWN.*LzoInputFormat/],
    ["com.example.TextInputFormat", undefined, /^error INPUT_FORMAT_UNKNOWN/],
    ["com.example.Format", "file", /^warning INPUT_FORMAT_ASSUMED/],
    [
      "org.apache.hadoop.mapreduce.lib.input.TextInputFormat",
      undefined,
      /^error API_MISMATCH.*mapred\.TextInputFormat/,
    ],
    ["NLineInputFormat", "combine", /^error PLANNER_MISMATCH/],
    ["TextInputFormat", "spark", /^error PLANNER_MISMATCH.*Spark/],
  ] as const)("the format %s with the planner %s", async (format, planner, finding) => {
    const job = jobIn().setInputFormatClass(format);
    if (planner) job.setPlanner(planner);
    expect(await problems(job)).toContainEqual(expect.stringMatching(finding));
  });
});

describe("streaming commands", () => {
  const scripts = {
    "ok.sh": "#!/bin/sh\ncat\n",
    "dos.sh": "#!/bin/sh\r\ncat\r\n",
    "bom.sh": "\ufeff#!/bin/sh\ncat\n",
    "odd.py": "#!/usr/bin/env no-such-python\n",
    "bin/tool.sh": "#!/bin/sh\ncat\n",
    "mapper.R": "#!/bin/sh\ncat\n",
    "bare.py": "import sys\n",
    "late.py": "\n#!/usr/bin/env python3\n",
    "bare.sh": "cat\n",
  };

  test.each<[string, string, RegExp[]]>([
    ["ok.sh", "ok.sh", []],
    ["./ok.sh -x", "ok.sh", []],
    ["renamed", "ok.sh#renamed", []],
    ["bin/tool.sh", "bin", []],
    ["mapper.R", "mapper.R", []],
    ["tr '|' ';'", "", []],
    ["sh -c 'a | b'", "", []],
    ["", "", [/^error COMMAND_NOT_FOUND: the mapper is empty/]],
    ["nope -x", "", [/^error COMMAND_NOT_FOUND: the mapper runs nope,/]],
    ["/no/such", "", [/^error COMMAND_NOT_FOUND/]],
    ["bin/other.sh", "bin", [/^error COMMAND_NOT_FOUND/]],
    ["elsewhere/ok.sh", "ok.sh", [/^error COMMAND_NOT_FOUND.*Write ok\.sh alone/]],
    ["dos.sh", "dos.sh", [/^error COMMAND_NOT_RUNNABLE.*Windows line ends/]],
    ["bom.sh", "bom.sh", [/^error COMMAND_NOT_RUNNABLE.*byte order mark/]],
    ["odd.py", "odd.py", [/^error COMMAND_NOT_RUNNABLE.*no-such-python/]],
    ["bare.py", "bare.py", [/^error COMMAND_NOT_RUNNABLE.*does not start with a #! line/]],
    ["late.py", "late.py", [/^error COMMAND_NOT_RUNNABLE.*does not start with a #! line/]],
    ["bare.sh", "bare.sh", []],
    ["cat | sort", "", [/^warning COMMAND_NEEDS_SHELL/]],
    ["./ok.sh", "", [/^warning COMMAND_NOT_SHIPPED.*Add -files \.\/ok\.sh\.$/]],
    ["sh bin/tool.sh", "", [/^warning COMMAND_NOT_SHIPPED.*call it tool\.sh/]],
    ["sh typo.sh", "", [/^warning COMMAND_NOT_SHIPPED.*typo\.sh/]],
  ])("-mapper %j -files %j", async (command, tmpfiles, expected) => {
    expect(await problems(jobIn(scripts, { tmpfiles }).setMapperCommand(command))).toEqual(like(...expected));
  });

  test("a cure that names a file can be pasted", async () => {
    const job = jobIn({ "my job;x,y.sh": scripts["ok.sh"] }).setMapperCommand("'./my job;x,y.sh'");
    expect(await problems(job)).toEqual(like(/Add -files '\.\/my job;x%2Cy\.sh'\.$/));
  });

  test("a program that -file ships may be called by its path, and one of -files may not", async () => {
    for (const path of [() => "bin/tool.sh", () => resolve("bin/tool.sh")]) {
      const job = jobIn(scripts).setRunner("yarn").setMapperCommand(`${path()} -x`);
      expect(await problems(job.addPackagedFile(path()))).toEqual([]);
    }
    const job = jobIn(scripts, { tmpfiles: "ok.sh" }).setRunner("yarn").setMapperCommand(resolve("ok.sh"));
    expect(await problems(job)).toEqual(like(/^warning COMMAND_NOT_SHIPPED.*Write ok\.sh alone/));
  });

  test("an interpreter may come with the job, by a relative #! line or the job's own PATH", async () => {
    const files = { ...scripts, "near.py": "#!env/bin/python\n" };
    const job = jobIn(files, { tmpfiles: "near.py,odd.py" }).setMapperCommand("near.py");
    expect(await problems(job)).toEqual([]);
    job.setReducerCommand("odd.py").addTaskEnvironment("PATH=env/bin:/usr/bin");
    expect(await problems(job)).toEqual([]);
  });

  test("a program given by its full path must be executable", async () => {
    const job = jobIn(scripts).setMapperCommand("cat").setReducerCommand(resolve("ok.sh"));
    expect(await problems(job)).toEqual(like(/^error COMMAND_NOT_RUNNABLE: the reducer/));
    chmodSync("ok.sh", 0o755);
    expect(await problems(job)).toEqual([]);
  });

  test("a variable with a space is pointed out without its value", async () => {
    const found = await problems(jobIn().addTaskEnvironment("PASSWORD=open sesame"));
    expect(found).toEqual(like(/^warning ENVIRONMENT_CUT/));
    expect(found[0]).not.toContain("sesame");
  });
});

test.each<[Record<string, string>, RegExp[]]>([
  [{ tmpfiles: "a/x,a/x, 100%.txt,two%20words" }, []],
  [{ tmpfiles: "a/x#one,b/x#two", tmpjars: "a/*" }, []],
  [{ tmpfiles: "a/x,b/x" }, [/^error CACHE_ALIAS_CLASH.*b\/x and \S+a\/x/]],
  [{ tmpfiles: "a/x#z", tmparchives: "a/l.jar#z" }, [/^error CACHE_ALIAS_CLASH/]],
  [{ tmpfiles: "a/x#job.xml" }, [/^warning CACHE_ALIAS_CLASH.*framework/]],
  [{ tmpfiles: "a/x#../up,b/x#$(id)" }, [/^error CACHE_ALIAS_INVALID/, /^warning CACHE_ALIAS_INVALID/]],
  [{ tmparchives: "a/x" }, [/^warning CACHE_NOT_AN_ARCHIVE/]],
  [{ tmpjars: "b/*" }, [/^error CACHE_FILE_MISSING/]],
  [
    { "mapreduce.job.cache.files": "gone" },
    [/^error CACHE_FILE_MISSING: File file:\S+\/gone does not exist/],
  ],
  [{ "mapreduce.application.framework.path": "gone.tgz#mr" }, []],
  [{ tmpfiles: "a,b", "mapreduce.job.cache.limit.max-resources": "3" }, []],
  [
    { tmpfiles: "a,b", "mapreduce.job.cache.limit.max-resources": "2" },
    [/^warning CACHE_LIMIT_EXCEEDED.*3 files/],
  ],
  [{ "mapreduce.map.java.opts": "-Xmx4g -Xmx800m", "mapreduce.map.memory.mb": "1024" }, []],
  [{ "mapreduce.map.java.opts": "-Xmx4g" }, []],
  [
    { "mapred.child.java.opts": "-Xmx2G", "mapreduce.reduce.memory.mb": "1024" },
    [/^warning HEAP_EXCEEDS_CONTAINER.*2048 MB/],
  ],
  [{ "yarn.app.mapreduce.am.resource.mb": "512" }, [/^warning HEAP_EXCEEDS_CONTAINER/]],
  [{ a: "${b}", b: "${a}" }, [/^error BAD_SETTING: Variable substitution/]],
  [{ "stream.map.streamprocessor": "%zz" }, [/^error BAD_SETTING.*not URL-encoded/]],
  [{ "mapreduce.output.fileoutputformat.outputdir": "s3a://bucket/out" }, [/^error OUTPUT_ON_S3/]],
  [{ "mapreduce.job.reduces": "-1" }, [/^error BAD_SETTING.*is negative/]],
  [{ "mapreduce.job.dir": "/home" }, [/^warning JOB_DIR_IGNORED/]],
  [{ "mapreduce.job.inputformat.class": "a.B" }, [/^error API_MISMATCH.*inputformat/]],
])("settings %j", async (settings, expected) => {
  const files = { "a/x": "", "b/x": "", "a/l.jar": "", "100%.txt": "", "two words": "" };
  expect(await problems(jobIn(files, settings))).toEqual(like(...expected));
});

test.each<[Record<string, string | number>, RegExp[]]>([
  [{ "mapreduce.task.io.sort.mb": 900 }, [/^error SORT_BUFFER_EXCEEDS_HEAP/]],
  [{ "mapreduce.task.io.sort.mb": 900, "mapreduce.map.memory.mb": 2048 }, []],
  [
    { "mapreduce.map.java.opts": "-Xmx3g", "mapreduce.map.memory.mb": 2000 },
    [/^error HEAP_EXCEEDS_CONTAINER/],
  ],
  [{ "mapreduce.application.framework.path": "gone.tgz#mr" }, [/^error CACHE_FILE_MISSING/]],
  [{ tmpfiles: "big#tmp" }, [/^error CACHE_ALIAS_CLASH/]],
  [{ tmpfiles: "big#$(id)" }, [/^error CACHE_ALIAS_INVALID/]],
  [{ tmpfiles: "big", "mapreduce.job.cache.limit.max-resources-mb": 2 }, []],
  [{ tmpfiles: "big", "mapreduce.job.cache.limit.max-resources-mb": 1 }, [/^error CACHE_LIMIT_EXCEEDED/]],
  [{ tmpfiles: "big", "mapreduce.job.cache.limit.max-single-resource-mb": 1 }, [/^error CACHE_LIMIT.*big/]],
])("%j is an error on a cluster alone", async (settings, expected) => {
  const job = jobIn({ big: Buffer.alloc(2 ** 20 + 1) }, settings).setMapperCommand("cat");
  expect((await problems(job)).filter((line) => line.startsWith("error"))).toEqual([]);
  expect(await problems(job.setRunner("yarn"))).toEqual(like(...expected));
});

test("Java classes need YARN, and do not mix with commands", async () => {
  const job = jobIn().setMapperClass("a.Mapper");
  expect(await problems(job)).toEqual(like(/^error JAVA_NEEDS_YARN/));
  expect(await problems(job.setReducerCommand("cat"))).toContainEqual(
    expect.stringMatching(/^error JOB_KIND_CONFLICT/),
  );
});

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
