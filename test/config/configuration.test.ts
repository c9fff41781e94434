import { writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { fuzzing } from "../inventory/damage.js";
import { scratch } from "../support/cli.js";
import { confOf, FINAL, property, site } from "./support.js";

const MAXSIZE = "mapreduce.input.fileinputformat.split.maxsize";

describe("layers", () => {
  test("site files beat defaults, resources beat those, and set beats all", () => {
    const dir = scratch({
      "core-site.xml": site(property("fs.default.name", "hdfs://nn"), property("a", "core")),
      "yarn-site.xml": site(property("a", "yarn"), property("b", "yarn"), property("c", "yarn")),
      "job.xml": site(property("b", "job"), property("c", "job")),
    });
    const conf = new Configuration({ env: { HADOOP_CONF_DIR: dir } }).set("c", 3, "from command line");
    conf.addResource(join(dir, "job.xml"));
    expect(["fs.defaultFS", "a", "b", "c"].map((key) => conf.get(key))).toEqual([
      "hdfs://nn",
      "yarn",
      "job",
      "3",
    ]);
    expect(conf.getPropertySources("a")).toEqual([join(dir, "yarn-site.xml")]);
    expect(conf.getPropertySources("c")).toEqual(["from command line"]);
    expect(["fs.defaultFS", "dfs.blocksize", "none"].map((key) => conf.isSetByUser(key))).toEqual([
      true,
      false,
      false,
    ]);
  });

  test("an empty HADOOP_CONF_DIR is unset, and one without site files is pointed out", () => {
    const onWarning = vi.fn();
    new Configuration({ env: { HADOOP_CONF_DIR: "" }, onWarning });
    expect(onWarning).not.toHaveBeenCalled();
    new Configuration({ env: { HADOOP_CONF_DIR: scratch({}) }, onWarning });
    expect(onWarning.mock.calls).toMatchObject([[{ code: "NO_SITE_FILES" }]]);
  });

  test("a final key holds against later resources, with a warning, but not against set", () => {
    const dir = scratch({ "1.xml": site(property("k", "1", FINAL)), "2.xml": site(property("k", "2")) });
    const onWarning = vi.fn();
    const conf = confOf({}, { onWarning }).addResource(join(dir, "1.xml")).addResource(join(dir, "2.xml"));
    expect([conf.get("k"), conf.isFinal("k")]).toEqual(["1", true]);
    expect(onWarning.mock.calls).toMatchObject([[{ code: "FINAL_KEY" }]]);
    expect(conf.set("k", "3").get("k")).toBe("3");
  });

  test("a copy is independent", () => {
    const original = confOf({ a: "1", b: "1" });
    const copy = new Configuration(original).set("a", "2");
    original.unset("b");
    expect([...original]).toEqual([["a", "1"]]);
    expect(Object.fromEntries(copy)).toEqual({ a: "2", b: "1" });
  });

  test("reloading reads files again, keeps what was set, and changes nothing when it fails", () => {
    const file = join(scratch({ "a.xml": site(property("a", "1"), property("gone", "1")) }), "a.xml");
    const conf = confOf({ b: "set" }).addResource(file);
    writeFileSync(file, site(property("a", "2"), property("b", "file")));
    conf.reloadConfiguration();
    expect(Object.fromEntries(conf)).toEqual({ a: "2", b: "set" });
    writeFileSync(file, "<configuration>");
    expect(() => conf.reloadConfiguration()).toThrow(/broken/);
    expect(conf.get("a")).toBe("2");
  });

  test("verbose loading tells of each file and old name", () => {
    const dir = scratch({ "core-site.xml": site(property("fs.default.name", "hdfs://nn")) });
    const lines: string[] = [];
    new Configuration({ confDir: dir, onTrace: (line) => lines.push(line) });
    expect(lines).toEqual([
      expect.stringContaining("core-site.xml"),
      expect.stringContaining("read as fs.defaultFS"),
    ]);
  });

  test("an old name and its new name are one key", () => {
    const conf = confOf({ "mapred.reduce.tasks": "3" });
    expect(conf.getInt("mapreduce.job.reduces", 1)).toBe(3);
    conf.set("mapreduce.job.reduces", 4);
    expect(Object.fromEntries(conf)).toEqual({ "mapred.reduce.tasks": "4", "mapreduce.job.reduces": "4" });
    expect([...conf.unset("mapred.reduce.tasks")]).toEqual([]);
  });

  test("names of Object's members are keys like any other", () => {
    const conf = confOf({ k: "${constructor}${env.toString}" });
    expect([conf.get("k"), conf.get("toString")]).toEqual(["${constructor}${env.toString}", undefined]);
  });
});

describe("substitution", () => {
  const env = { SET: "yes", EMPTY: "" };
  test.each([
    ["${${n}}", "A"],
    ["${env.SET}/${env.EMPTY:-d}/${env.EMPTY-d}/${env.NO-d}", "yes/d//d"],
    ["${a:-d}", "${a:-d}"],
    ["${a}/${missing}/${a}", "A/${missing}/${a}"],
    ["${a}${k}", "${a}${k}"],
    ["${dollars}", "$&$1"],
    ["${user.name}", userInfo().username],
    ["${a}".repeat(19), "A".repeat(19)],
  ])("%s", (raw, value) => {
    expect(confOf({ a: "A", n: "a", dollars: "$&$1", k: raw }, { env }).get("k")).toBe(value);
  });

  test("any values expand as far as they can, or are refused by name", () => {
    const scraps = [
      "${",
      "}",
      "$",
      "{",
      " ",
      "a",
      "b",
      "c",
      "${a}",
      "${b}",
      "${c}",
      "env.",
      "SET",
      ":-",
      "-",
      "$&",
    ];
    const text = fc.string({ unit: fc.constantFrom(...scraps), maxLength: 12 });
    const expands = fc.property(fc.record({ a: text, b: text, c: text }), (values) => {
      const conf = confOf(values, { env });
      let value;
      try {
        value = conf.get("a");
      } catch (error) {
        expect(error).toMatchObject({ code: "SUBSTITUTION_TOO_DEEP" });
        return;
      }
      // Only a value that refers to itself may still start with a variable that is set.
      const first = /\$\{([^}$ ]+)\}/.exec(value)?.[1];
      if (["a", "b", "c", "env.SET"].includes(first)) expect(value).toBe(values.a);
      expect(conf.getMasked("a")).toBe(value);
    });
    fc.assert(expands, fuzzing(1000));
  });

  test("twenty replacements, or a cycle, is an error that names the key", () => {
    const conf = confOf({ a: "A", many: "${a}".repeat(20), x: "${y}", y: "${x}" });
    expect(() => conf.get("many")).toThrow(/depth too large: 20.*many=/);
    expect(() => conf.get("x")).toThrow(/x="\$\{y\}" \(programmatically\)/);
  });
});

describe("typed getters", () => {
  test("read Hadoop's spellings", () => {
    const conf = confOf({
      hex: " -0X10\n",
      max: "9223372036854775807",
      size: "2G",
      time: "2M",
      real: "1.5e1f",
    });
    expect(conf.getInt("hex", 0)).toBe(-16);
    expect(conf.getLong("max", 0)).toBe(Number.MAX_SAFE_INTEGER);
    expect(conf.getLongBytes("size", 0)).toBe(2 ** 31);
    expect([conf.getTimeDuration("time", 0), conf.getTimeDuration("time", 0, "s")]).toEqual([120_000, 120]);
    expect(conf.getFloat("real", 0)).toBe(15);
    expect(conf.getLong("unset", 7)).toBe(7);
  });

  test.each([
    ["getInt", "2147483648"],
    ["getLong", "9223372036854775808"],
    ["getLong", "128m"],
    ["getLong", ""],
    ["getLongBytes", "8e"],
    ["getSize", "1.5g"],
    ["getSize", "128mb"],
    ["getFloat", "0,8"],
    ["getTimeDuration", "3 weeks"],
  ] as const)("%s refuses %j, naming key, value, source and cure", (getter, value) => {
    const conf = confOf({}).set("k", value, "my.xml");
    expect(() => conf[getter]("k", 0)).toThrow(`cannot use k="${value}" (my.xml). Write `);
  });

  test("a suffixed split size warns once, even across copies, and reaches job.xml as bytes", () => {
    const onWarning = vi.fn();
    const conf = confOf({ [MAXSIZE]: "${size}", size: "128m" }, { onWarning });
    expect(Configuration.fromXml(conf.toXml()).getRaw(MAXSIZE)).toBe("134217728");
    expect(new Configuration(conf).getSize(MAXSIZE, 0)).toBe(2 ** 27);
    expect(onWarning.mock.calls).toMatchObject([[{ code: "SIZE_SUFFIX" }]]);
  });

  test("a boolean that is neither true nor false gives the default and a warning", () => {
    const onWarning = vi.fn();
    const conf = confOf({ a: " TRUE ", b: "yes" }, { onWarning });
    expect([conf.getBoolean("a", false), conf.getBoolean("b", false)]).toEqual([true, false]);
    expect(onWarning.mock.calls).toMatchObject([[{ code: "BAD_BOOLEAN" }]]);
  });

  test("lists", () => {
    const conf = confOf({ k: "a, b,,c\n d" });
    expect(conf.getStrings("k")).toEqual(["a", " b", "c\n d"]);
    expect(conf.getTrimmedStrings("k")).toEqual(["a", "b", "c", "d"]);
  });
});
