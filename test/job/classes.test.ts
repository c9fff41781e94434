import { readFileSync } from "node:fs";
import { crc32, deflateRawSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { readClassFile } from "../../src/job/java/class-file.js";
import { apiOfClass, ClassPath } from "../../src/job/java/class-path.js";
import { SplitwrightError } from "../../src/core/support/errors.js";
import { scratch } from "../support/cli.js";
import { jobIn, problems } from "./support.js";

vi.mock("../../src/runner/yarn/yarn-runner.js", () => import("./idle-cluster.js"));

const NAMES = ["Base", "Split", "OldSplit", "OldSum", "NeedsArgument", "NotStatic"];
const compiled = (name: string) => readFileSync(`test/fixtures/java/${name}.class`);
const classesUnder = (folder: string) =>
  Object.fromEntries(NAMES.map((name) => [`${folder}sample/Words$${name}.class`, compiled(name)]));

function zip(files: Record<string, Buffer>) {
  const shorts = (...values: number[]) => Buffer.from(Uint16Array.from(values).buffer);
  const ints = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  let entries = Buffer.alloc(0);
  let directory = Buffer.alloc(0);
  for (const [path, data] of Object.entries(files)) {
    const [name, packed] = [Buffer.from(path), deflateRawSync(data)];
    const header = [
      shorts(20, 0, 8, 0, 0),
      ints(crc32(data), packed.length, data.length),
      shorts(name.length, 0),
    ];
    directory = Buffer.concat([
      directory,
      ints(0x02014b50),
      shorts(20),
      ...header,
      shorts(0, 0, 0),
      ints(0, entries.length),
      name,
    ]);
    entries = Buffer.concat([entries, ints(0x04034b50), ...header, name, packed]);
  }
  const count = Object.keys(files).length;
  return Buffer.concat([
    entries,
    directory,
    ints(0x06054b50),
    shorts(0, 0, count, count),
    ints(directory.length, entries.length),
    shorts(0),
  ]);
}

const mutantsOf = (bytes: Buffer) =>
  fc
    .array(fc.tuple(fc.nat(bytes.length - 1), fc.constantFrom(0, 1, 7, 127, 128, 255)), {
      minLength: 1,
      maxLength: 4,
    })
    .map((edits) => {
      const mutant = Buffer.from(bytes);
      for (const [at, byte] of edits) mutant[at] = byte;
      return mutant;
    });

async function readOrRefuse(read: () => unknown) {
  try {
    await read();
  } catch (error) {
    expect(error).toBeInstanceOf(SplitwrightError);
  }
}

describe("class files", () => {
  test("what javac wrote is read", () => {
    expect(readClassFile(compiled("OldSplit"), "x")).toEqual({
      name: "sample.Words$OldSplit",
      supertypes: ["org.apache.hadoop.mapred.MapReduceBase", "org.apache.hadoop.mapred.Mapper"],
      isAbstract: false,
      hasDefaultConstructor: true,
      stageTypes: [
        "java.lang.Object",
        ...["Text", "Text", "IntWritable"].map((name) => `org.apache.hadoop.io.${name}`),
      ],
    });
    expect(readClassFile(compiled("Base"), "x")).toMatchObject({
      name: "sample.Words$Base",
      isAbstract: true,
    });
  });

  test("a file cut anywhere is refused by name", () => {
    const whole = compiled("Base");
    for (let length = 0; length < whole.length; length++) {
      expect(() => readClassFile(whole.subarray(0, length), "Base.class")).toThrow("Base.class is damaged");
    }
  });

  test("damaged ones are read or refused, and never crash", async () => {
    const damaged = fc.oneof(...NAMES.map((name) => mutantsOf(compiled(name))));
    const property = fc.asyncProperty(damaged, (bytes) => readOrRefuse(() => readClassFile(bytes, "x")));
    await fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 2000) });
  });

  test("nor do damaged jars", async () => {
    const property = fc.asyncProperty(
      mutantsOf(zip({ "sample/Words$Base.class": compiled("Base") })),
      (bytes) =>
        readOrRefuse(async () => {
          const classPath = new ClassPath();
          await classPath.add(bytes, "x.jar", true);
          await classPath.apiOf("sample.Words$Base");
        }),
    );
    await fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 4000) / 10 });
  });
});

describe("the classes that a job names", () => {
  const MAPPER = "mapreduce.job.map.class";
  const words = zip(classesUnder(""));

  async function check(settings: Record<string, string>, jars: { job?: Buffer; lib?: Buffer }) {
    const job = jobIn(jars, { ...settings, ...(jars.lib && { tmpjars: "lib" }) }).setRunner("yarn");
    if (jars.job) job.setJar("job");
    // These jobs declare no types, which has a test of its own.
    return (await problems(job)).filter((line) => !line.includes("TYPE_MISMATCH")).join("\n");
  }

  test.each([
    ["at the root of the jar", { job: words }],
    ["under classes/", { job: zip(classesUnder("classes/")) }],
    ["in a jar under lib/", { job: zip({ "lib/words.jar": words }) }],
    ["in -libjars", { job: zip({}), lib: words }],
  ])("are found %s", async (_, jars) => {
    expect(await check({ [MAPPER]: "sample.Words$Split" }, jars)).toBe("");
  });

  test.each([
    ["sample.Words$Absent", /^error CLASS_NOT_FOUND/],
    ["Split", /^error CLASS_NOT_FOUND.*Did you mean sample\.Words\$Split\?/],
    ["sample/Words$Split.class", /^error CLASS_NOT_FOUND.*Did you mean/],
    ["sample.Words$Base", /^error CLASS_NOT_CONSTRUCTIBLE.*is abstract/],
    ["sample.Words$NeedsArgument", /^error CLASS_NOT_CONSTRUCTIBLE.*no constructor without arguments/],
    ["sample.Words$NotStatic", /^error CLASS_NOT_CONSTRUCTIBLE.*must be static/],
    ["sample.Words$OldSplit", /^error API_MISMATCH.*--api mapred/],
    ["sample.Words$OldSum", /^error CLASS_WRONG_KIND.*is no Mapper/],
    ["org.apache.hadoop.hbase.mapreduce.TableMapper", /^warning CLASS_NOT_FOUND/],
    ["org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper", /^$/],
  ])("%s as a mapper", async (name, expected) => {
    expect(await check({ [MAPPER]: name }, { job: words })).toMatch(expected);
  });

  test("a slip in the name of one of Apache's classes is an error if its package is in the jar", async () => {
    const job = zip({ "org/apache/hadoop/examples/WordCount.class": compiled("Split") });
    expect(await check({ [MAPPER]: "org.apache.hadoop.examples.WordCount$Typo" }, { job })).toMatch(
      /^error CLASS_NOT_FOUND/,
    );
  });

  test("a job is told to declare the types that its mapper gives", async () => {
    const job = jobIn({ "words.jar": words })
      .setRunner("yarn")
      .setJar("words.jar")
      .setMapperClass("sample.Words$OldSplit");
    const [mismatch, ...others] = (await job.init()).filter(({ severity }) => severity !== "info");
    expect([mismatch.code, others]).toEqual(["TYPE_MISMATCH", []]);
    for (const [key, value] of Object.entries(mismatch.settings!)) job.getConfiguration().set(key, value);
    expect(await problems(job)).toEqual([]);
  });

  test("a jar with no mapper draws a warning that its main never runs", async () => {
    const job = jobIn({ "words.jar": words }).setRunner("yarn").setJar("words.jar");
    expect(await problems(job)).toEqual([
      expect.stringMatching(/^warning NO_MAPPER.*main method of words.jar/),
    ]);
  });

  test("may be on the cluster if the job has no jar", async () => {
    expect(await check({ [MAPPER]: "my.Mapper" }, {})).toMatch(/^warning CLASS_UNCHECKED/);
    expect(await check({ [MAPPER]: "my.Mapper" }, { lib: words })).toMatch(/^warning CLASS_NOT_FOUND/);
  });

  test.each([
    ["a text file", Buffer.from("<html>Not found</html>"), /cannot unpack file:.*job/],
    ["a cut jar", words.subarray(0, 900), /cannot unpack/],
    ["a class that unpacks past the limit", zip({ "a/B.class": Buffer.alloc(2 ** 24 + 1) }), /over 16 MiB/],
    ["a class that is none", zip({ "a/B.class": Buffer.from("class B {}") }), /not a class file/],
  ])("%s is refused", async (_, job, cause) => {
    const text = await check({ [MAPPER]: "a.B" }, { job });
    expect(text).toMatch(/^error JAR_UNREADABLE/);
    expect(text).toMatch(cause);
  });

  test("the API is found through the user's own superclasses, even in a cycle", async () => {
    const jar = `${scratch({ jar: zip({ ...classesUnder("") }), cycle: zip({ "sample/Words$Base.class": compiled("Split") }) })}`;
    expect(await apiOfClass(`${jar}/jar`, "sample.Words$Split")).toBe("mapreduce");
    expect(await apiOfClass(`${jar}/jar`, "sample.Words$OldSum")).toBe("mapred");
    expect(await apiOfClass(`${jar}/cycle`, "sample.Words$Base")).toBeUndefined();
  });
});
