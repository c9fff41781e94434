import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { DEFAULTS } from "../../src/core/config/defaults.js";
import { DEPRECATED_KEYS } from "../../src/core/config/deprecated-keys.js";
import { KEYS_WITH_DEFAULTS } from "../../src/core/config/site-order.js";
import { clampToSafe } from "../../src/core/config/values.js";
import { SplitwrightError } from "../../src/core/support/errors.js";
import { scratch } from "../support/cli.js";
import { confOf, FINAL, property, site } from "../config/support.js";
import { Oracle } from "./support/oracle.js";

const env = { SW_SET: "yes", SW_EMPTY: "", SW_REF: "${a}" };
const oracle = new Oracle({ env });
afterAll(() => oracle.close());

const WHOLE = ["getInt", "getLong", "getLongBytes", "getTimeDuration"] as const;
const REFUSED = { refused: true };

/** What each of the oracle's steps gives on our Configuration. */
function ours(steps: string[][]): unknown[] {
  let conf = confOf({}, { env });
  const run = ([method, key, value]: string[]): unknown => {
    const whole = WHOLE.find((name) => name === method);
    if (whole) return conf[whole](key, Number(value));
    const methods: Record<string, () => unknown> = {
      addResource: () => void conf.addResource(key),
      set: () => void conf.set(key, value),
      setIfUnset: () => void conf.setIfUnset(key, value),
      unset: () => void conf.unset(key),
      reload: () => conf.reloadConfiguration(),
      copy: () => void (conf = new Configuration(conf)),
      get: () => conf.get(key, value),
      getTrimmed: () => conf.getTrimmed(key),
      getDouble: () => conf.getFloat(key, Number(value)),
      getBoolean: () => conf.getBoolean(key, value === "true"),
      getStrings: () => conf.getStrings(key),
      sources: () => conf.getPropertySources(key),
      entries: () => Object.fromEntries(conf),
    };
    return methods[method]();
  };
  return steps.map((step) => {
    try {
      return run(step);
    } catch (error) {
      if (error instanceof SplitwrightError) return REFUSED;
      throw error;
    }
  });
}

async function expectAgreement(steps: string[][]) {
  const theirs = (await oracle.configure(steps)).map(({ value, error }, at) => {
    const [method] = steps[at];
    if (error) return REFUSED;
    if (WHOLE.some((name) => name === method)) return clampToSafe(BigInt(value as string));
    if (method === "getDouble") return Number(value);
    if (method === "sources")
      return ((value ?? []) as string[]).map((source) => source.replace(/^file:/, ""));
    return method === "getStrings" ? (value ?? []) : value;
  });
  const label = (outcomes: unknown[]) =>
    outcomes.map((outcome, at) => [steps[Math.max(at - 1, 0)], steps[at], outcome]);
  expect(label(ours(steps))).toEqual(label(theirs));
}

test("every built-in default is Hadoop's", async () => {
  const outcomes = await oracle.configure(
    Object.keys(DEFAULTS).map((key) => ["getRaw", key]),
    true,
  );
  expect(outcomes.map(({ value }) => value)).toEqual(Object.values(DEFAULTS));
});

test.each(["core-site.xml", "hadoop-site.xml", "mapred-site.xml"])(
  "keys in %s count where they count for Hadoop",
  async (file) => {
    const keys = [
      ...Object.values(KEYS_WITH_DEFAULTS).flatMap((list) => list.trim().split(/\s+/)),
      ...Object.keys(DEFAULTS),
      "mapreduce.input.fileinputformat.split.maxsize",
    ]
      // Hadoop's HDFS defaults come before or after mapred-site.xml, by the class that a program touches first.
      .filter((key) => file !== "mapred-site.xml" || !key.startsWith("dfs."));
    const confDir = scratch({ [file]: site(...keys.map((key) => property(key, "77"))) });
    const withSite = new Oracle({ confDir });
    onTestFinished(() => withSite.close());
    const theirs = await withSite.configure(
      keys.map((key) => ["getRaw", key]),
      true,
    );
    const conf = new Configuration({ confDir });
    const counted = keys.filter((_, at) => theirs[at].value === "77");
    expect(keys.filter((key) => conf.getRaw(key) === "77")).toEqual(counted);
    expect(counted.length).toBeGreaterThan(0);
    expect(counted.length).toBeLessThan(keys.length);
  },
);

test("every old name leads where Hadoop leads it", async () => {
  await expectAgreement([
    ...[...DEPRECATED_KEYS].flatMap(([old, current]) => [
      ["set", old, `value of ${old}`],
      ["get", current],
    ]),
    ["entries"],
  ]);
});

const include = (href: string, fallback = "") => `<xi:include href="${href}">${fallback}</xi:include>`;
const fallback = `<xi:fallback>${property("f", "fallback")}</xi:fallback>`;

test.each<[string, ...(string | Buffer)[]]>([
  ["later definitions", site(property("k", "1"), property("k", "2"))],
  ["trimming", site(property(" k\n", " v\n"), property("space", " "))],
  ["empty values", site(property("k", "1")), site(property("k", ""), "<property><name>j</name></property>")],
  [
    "final",
    site(property("k", "1", FINAL), property("j", "", FINAL)),
    site(property("k", "2"), property("j", "2")),
  ],
  [
    "not quite final",
    site(property("k", "1", "<final>TRUE</final>"), property("j", "1", "<final> true</final>")),
    site(property("k", "2"), property("j", "2")),
  ],
  [
    "attributes",
    site('<property name="k" value="1" final="true" source="s"/><property name="j" value=""/>'),
    site(property("k", "2")),
  ],
  ["markup in values", site(property("k", "<![CDATA[<a>]]>&amp;&#x1F600;<!-- c -->b\r\nc"))],
  ["entities", `<!DOCTYPE c [<!ENTITY e "text">]>${site(property("k", "a&e;b"))}`],
  [
    "nested entities",
    `<!DOCTYPE c [<!ENTITY a "x"><!ENTITY b "&a;-&a;">]>${site(property("k", "<![CDATA[&b;]]>&b;"))}`,
  ],
  [
    "an entity's file",
    `<!DOCTYPE c [<!ENTITY e SYSTEM "entity.xml">]>${site(property("k", "1"), "&e;", property("j", "1"))}`,
  ],
  [
    "UTF-16",
    Buffer.from(`\ufeff<?xml version="1.0" encoding="UTF-16"?>${site(property("k", "é😀"))}`, "utf16le"),
  ],
  [
    "Latin-1",
    Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${site(property("k", "é"))}`, "latin1"),
  ],
  [
    "other roots and nesting",
    `<x><configuration>${property("k", "1", "<description>d <b>e</b></description>")}</configuration></x>`,
  ],
  ["sources", site(property("k", "1", "<source>one</source><source>two</source>"))],
  ["old names", site(property("mapred.map.tasks", "5", FINAL)), site(property("mapreduce.job.maps", "6"))],
  ["includes", site(property("k", "1"), include("part.xml", fallback), property("j", "1"))],
  ["fallbacks", site(include("none.xml", fallback), property("k", "1"))],
])("resources: %s", async (_, ...documents) => {
  const names = documents.map((_, at) => `${at}.xml`);
  const dir = scratch({
    "entity.xml": property("k", "entity") + property("j", "entity"),
    "part.xml": site(property("k", "part"), property("j", "part")),
    ...Object.fromEntries(names.map((name, at) => [name, documents[at]])),
  });
  await expectAgreement([
    ...names.map((name) => ["addResource", join(dir, name)]),
    ["entries"],
    ["sources", "k"],
  ]);
});

test("random sequences of resources, settings, copies and reloads", async () => {
  const key = fc.constantFrom("a", "b", "c");
  const definition = fc.tuple(key, fc.constantFrom("", "1", "2", "${a}"), fc.constantFrom("", "", FINAL));
  const documents = fc.sample(fc.array(definition, { maxLength: 3 }), { seed: 1, numRuns: 30 });
  const files = documents.map((it, at) => [`${at}.xml`, site(...it.map((parts) => property(...parts)))]);
  const dir = scratch(Object.fromEntries(files));
  const step = fc.oneof(
    fc.constantFrom(...files.map(([name]) => ["addResource", join(dir, name)])),
    fc.tuple(fc.constantFrom("set", "setIfUnset"), key, fc.constantFrom("", "x", "${b}")),
    fc.tuple(fc.constant("unset"), key),
    fc.constantFrom(["reload"], ["copy"]),
  );
  for (const steps of fc.sample(fc.array(step, { minLength: 2 }), { seed: 2, numRuns: 300 })) {
    await expectAgreement(steps.flatMap((it) => [it, ["entries"]]));
  }
});

test("random substitutions", async () => {
  const name = fc.constantFrom(
    ..."abcd",
    "none",
    "env.SW_SET",
    "env.SW_EMPTY",
    "env.SW_NO",
    "env.SW_REF",
    "env.",
    "user.name",
  );
  const operator = fc.constantFrom("", "", "", "", ":-a", "-b", ":-", "-", ":", ":-x-y", "-:-");
  const reference = fc.tuple(name, operator).map((parts) => `\${${parts.join("")}}`);
  const piece = fc.oneof(
    reference,
    reference,
    name,
    fc.constantFrom("${", "}", "$", "{", " ", "\n", "$&", "${d}".repeat(9)),
  );
  const value = fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join(""));
  const cases = fc.sample(fc.tuple(value, value, value, name, value), { seed: 3, numRuns: 2000 });
  const steps = cases.flatMap((values) => [
    ...[..."abcd"].flatMap((key, at) => [["set", key, values[at]]]),
    ...[..."abc"].map((key) => ["get", key]),
    ["get", "none", values[4]],
  ]);
  await expectAgreement(steps);
  expect(ours(steps)).toContain(REFUSED);
});

test("typed getters on random spellings", async () => {
  const part = (...choices: string[]) => fc.constantFrom(...choices);
  const spelling = fc.tuple(
    part("", "", "", " ", "\t\n", "\u00a0"),
    part("", "", "", "-", "+", "0x", "-0X"),
    part(
      "",
      "0",
      "010",
      "7",
      "8",
      "128",
      "1.5",
      ".5",
      "1e3",
      "1,2",
      "2147483647",
      "2147483648",
      "9223372036854775807",
      "9223372036854775808",
      "True",
    ),
    part("", "", "", "", "k", "M", "g", "e", "mb", "ms", "us", "S", "h", "d", "f", " m", ",,a ", " "),
  );
  const getters = [...WHOLE, "getDouble"].map((getter) => [getter, "k", "3"]);
  const reads = [...getters, ["getBoolean", "k", "false"], ["getStrings", "k"], ["getTrimmed", "k"]];
  const texts = fc.sample(spelling, { seed: 4, numRuns: 2000 }).map((parts) => parts.join(""));
  for (const text of texts) await expectAgreement([["set", "k", text], ...reads]);
});

const AWKWARD = { a: "<&>]]>\"'", b: " \r\n\t\x85\u2028", c: "é😀", "d<": "${a}", "mapred.job.name": "old" };

test.each([AWKWARD, { ...AWKWARD, separator: "\x01" }])("Hadoop reads our job.xml (%#)", async (settings) => {
  const conf = confOf(settings);
  const [, entries] = await oracle.configure([["addXml", conf.toXml(), "job.xml"], ["entries"]]);
  const { "mapred.job.name": name, ...rest } = settings;
  expect(entries).toEqual({ value: { ...rest, "mapreduce.job.name": name } });
});

test("we read Hadoop's job.xml and Writable, defaults and all, and it reads our Writable", async () => {
  const sets = Object.entries(AWKWARD).map((pair) => ["set", ...pair]);
  const outcomes = await oracle.configure([...sets, ["entries"], ["writeXml"], ["write"]], true);
  const [entries, xml, writable] = outcomes.slice(-3).map(({ value }) => value) as [object, string, string];
  expect(Object.keys(entries).length).toBeGreaterThan(1000);

  const [, reread] = await oracle.configure([["addXml", xml, "job.xml"], ["entries"]]);
  expect(Object.fromEntries(Configuration.fromXml(xml, "job.xml", { loadDefaults: false }))).toEqual(
    reread.value,
  );

  const decoded = Configuration.fromWritable(Buffer.from(writable, "base64"));
  expect(Object.fromEntries(decoded)).toMatchObject(entries);
  const encoded = Buffer.from(decoded.toWritable()).toString("base64");
  const [, back, sources] = await oracle.configure([
    ["readFields", encoded],
    ["entries"],
    ["sources", "dfs.blocksize"],
  ]);
  expect(back.value).toEqual(Object.fromEntries(decoded));
  expect(sources.value).toEqual(["hdfs-default.xml"]);
});
