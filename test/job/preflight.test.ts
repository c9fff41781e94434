import { chmodSync, existsSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { MemoryFileSystem } from "../../src/fs/memory/memory-file-system.js";
import { FileInputFormat, FileOutputFormat } from "../../src/job/file-formats.js";
import { Job } from "../../src/job/job.js";
import { SplitwrightError } from "../../src/core/support/errors.js";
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
