import { once } from "node:events";
import { truncateSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { SplitwrightError } from "../../src/core/support/errors.js";
import { scratch } from "../support/cli.js";
import { confOf, FINAL, property, site } from "./support.js";

function load(xml: string | Uint8Array, others: Record<string, string> = {}) {
  return Object.fromEntries(confOf({}).addResource(join(scratch({ "a.xml": xml, ...others }), "a.xml")));
}

const CLEAN = `<?xml version="1.0"?>\n${site(property("k", "é\nv"))}\n`;

describe("reading", () => {
  test.each([
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["a BOM", `\ufeff${CLEAN}`],
    ["blank lines on top", `\n\n  ${CLEAN}`],
    ["no final newline", CLEAN.trim()],
    ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
    ["big-endian UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le").swap16()],
    ["a declared encoding", Buffer.from(CLEAN.replace("?>", ' encoding="ISO-8859-1"?>'), "latin1")],
  ])("%s changes nothing", (_, xml) => expect(load(xml)).toEqual({ k: "é\nv" }));

  test.each([
    [`\n${site(property("k", "a&b;"))}`, /a\.xml, line 3: the XML is broken \(undefined entity\)/],
    [site("<property><name>k</name>"), /line 3: .*Close/],
    [CLEAN.slice(0, 100), /broken/],
    [site(property("k", "a<b/>")), /<value> holds the element <b>/],
    ["", /it is empty/],
    ["k=v\n", /does not start as XML/],
    [Buffer.from(CLEAN, "latin1"), /cannot be read as UTF-8 text. Save it as UTF-8, or name its encoding/],
    ["<a>".repeat(100_000), /nest over 64 deep/],
  ])("bad file %# is refused with its place and cause", (xml, message) => {
    expect(() => load(xml)).toThrow(message);
  });

  test("a missing file, a directory and a huge file are refused", () => {
    const dir = scratch({ "huge.xml": "" });
    truncateSync(join(dir, "huge.xml"), 2 ** 33);
    expect(() => confOf({}).addResource(join(dir, "no.xml"))).toThrow(/no\.xml: no such file/);
    expect(() => confOf({}).addResource(dir)).toThrow(/directory/);
    expect(() => confOf({}).addResource(join(dir, "huge.xml"))).toThrow(/limit of 64 MiB/);
  });

  test("what Hadoop ignores in silence draws a warning", () => {
    const onWarning = vi.fn();
    const xml = site("<Property><name>k</name></Property>", "<property><value>v</value></property>");
    expect([...Configuration.fromXml(xml, "x", { loadDefaults: false, onWarning })]).toEqual([]);
    const messages = onWarning.mock.calls.map(([{ message }]) => message).join("\n");
    expect(messages).toMatch(/line 2: <Property> is ignored[^]*line 3: a <property> is ignored/);
  });

  test.each([
    [site(property("\u00a0dfs.blocksize", "1")), "dfs.blocksize holds the invisible U+00A0"],
    [site(property("dfs.blocksize\u200b", "1")), "dfs.blocksize holds the invisible U+200B"],
    ["spark.a\u00a0secret", "spark.a holds the invisible U+00A0"],
    ["\u00a0spark.a 1", "spark.a is ignored"],
  ])("a key that was pasted from a web page is pointed out: case %#", (text, warning) => {
    const onWarning = vi.fn();
    const conf = Configuration.fromXml(text, "x", { loadDefaults: false, onWarning });
    expect([conf.get("dfs.blocksize"), conf.get("spark.a")]).toEqual([undefined, undefined]);
    expect(onWarning.mock.calls).toMatchObject([[{ message: expect.stringContaining(warning) }]]);
  });

  test("damaged XML loads or gives one of our errors", () => {
    const xml = `<!DOCTYPE c [<!ENTITY e "x">]>${site(property("k", "&e;<![CDATA[v]]>", FINAL), '<xi:include href="b"/>')}`;
    const piece = fc.constantFrom(
      "",
      "<",
      ">",
      "&",
      '"',
      "\0",
      "<property>",
      "</value>",
      "<!ENTITY ",
      "<xi:fallback/>",
    );
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.nat(xml.length), fc.nat(30), piece), { maxLength: 4 }), (edits) => {
        const damaged = edits.reduce(
          (text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut),
          xml,
        );
        try {
          Configuration.fromXml(damaged);
        } catch (error) {
          expect(error).toBeInstanceOf(SplitwrightError);
        }
      }),
      { seed: 1, numRuns: 2000 },
    );
  });
});

describe("includes and entities", () => {
  test("an include is spliced in place, relative to the file that names it", () => {
    const xml = site(property("a", "1"), '<xi:include href="sub/b.xml"/>', property("b", "1"));
    const others = {
      "sub/b.xml": site(property("a", "2"), property("b", "2"), '<xi:include href="c.xml"/>'),
      "sub/c.xml": site(property("c", "3")),
    };
    expect(load(xml, others)).toEqual({ a: "2", b: "1", c: "3" });
  });

  test("a fallback serves only when the file is missing", () => {
    const xml = site(
      `<xi:include href="b.xml"><xi:fallback>${property("f", "1")}</xi:fallback></xi:include>`,
    );
    expect(load(xml)).toEqual({ f: "1" });
    expect(load(xml, { "b.xml": site(property("b", "1")) })).toEqual({ b: "1" });
    expect(() => load(site('<xi:include href="b.xml"/>'))).toThrow(/"b.xml" does not exist/);
  });

  test("includes can neither loop nor multiply", () => {
    expect(() => load(site('<xi:include href="a.xml"/>'))).toThrow(/makes a loop/);
    const twice = (level: number) => site(`<xi:include href="${level}.xml"/>`.repeat(2));
    const levels = Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`${at}.xml`, twice(at + 1)]));
    expect(() => load(twice(0), { ...levels, "40.xml": site() })).toThrow(/over 256 files/);
  });

  test("entities work, and none expands without bound", () => {
    const withEntities = (entities: string, value: string) =>
      `<!DOCTYPE c [${entities}]>${site(property("k", value))}`;
    expect(load(withEntities('<!ENTITY nn "host">', "&nn;:8020"))).toEqual({ k: "host:8020" });
    expect(load(withEntities('<!ENTITY a "x"><!ENTITY b "&a;&a;">', "&b;"))).toEqual({ k: "xx" });
    expect(() => load(withEntities('<!ENTITY a "&b;"><!ENTITY b "&a;">', "&b;"))).toThrow(/refers to itself/);
    const levels = Array.from({ length: 30 }, (_, at) => `<!ENTITY e${at} "&e${at + 1};&e${at + 1};">`);
    expect(() => load(withEntities(`${levels.join("")}<!ENTITY e30 "">`, "&e0;"))).toThrow(/expand too far/);
    const big = withEntities(`<!ENTITY a "${"x".repeat(100_000)}">`, "&a;".repeat(100_000));
    expect(() => load(big)).toThrow(/limit of 64 MiB/);
  });

  test("nothing is fetched", async () => {
    const connected = vi.fn((socket) => socket.destroy());
    const server = createServer(connected).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/b.xml`;
    expect(() => load(site(`<xi:include href="${url}"/>`))).toThrow(/Copy it to a local file/);
    const entity = `<!DOCTYPE c [<!ENTITY e SYSTEM "${url}">]>${site(property("k", "&e;"))}`;
    expect(() => load(entity)).toThrow(/Copy it to a local file/);
    expect(load(`<!DOCTYPE c SYSTEM "${url}">${site(property("k", "v"))}`)).toEqual({ k: "v" });
    await setTimeout(50);
    expect(connected).not.toHaveBeenCalled();
  });

  test("a staged job.xml cannot include a local file", () => {
    const file = join(scratch({ "b.xml": site() }), "b.xml");
    expect(() => Configuration.fromXml(site(`<xi:include href="${file}"/>`))).toThrow(/only a local file/);
    const entity = `<!DOCTYPE c [<!ENTITY e SYSTEM "${file}">]>${site("&e;")}`;
    expect(() => Configuration.fromXml(entity)).toThrow(/only a local file/);
  });
});

describe("serialised forms", () => {
  const unit = fc.oneof(
    fc.constantFrom(..."<>&\"'\r\n\t ]\x01\x85\u2028"),
    fc.string({ unit: "grapheme", maxLength: 1 }),
  );
  const settings = fc.dictionary(
    fc.stringMatching(/^k[a-z<&.]{0,5}$/),
    fc.string({ unit, minLength: 1 }).filter(Boolean),
  );

  test("any text comes back from job.xml and from the Writable form", () => {
    fc.assert(
      fc.property(settings, (values) => {
        const conf = confOf(values);
        expect([...Configuration.fromXml(conf.toXml(), "job.xml", { loadDefaults: false })]).toEqual([
          ...conf,
        ]);
        expect([...Configuration.fromWritable(conf.toWritable())]).toEqual([...conf]);
      }),
      { seed: 2, numRuns: 200 },
    );
  });

  test("job.xml has Hadoop's layout, and no built-in default", () => {
    expect(new Configuration({ confDir: "" }).set("k", "a<${b}").toXml()).toBe(
      '<?xml version="1.0" encoding="UTF-8" standalone="no"?><configuration>\n' +
        "<property><name>k</name><value>a&lt;${b}</value><final>false</final><source>programmatically</source></property>\n" +
        "</configuration>",
    );
  });

  test("a character that XML cannot carry is refused by key", () => {
    expect(() => confOf({ separator: "\0" }).toXml()).toThrow(/value of separator holds U\+0000/);
  });

  test("a damaged Writable is refused", () => {
    const bytes = confOf({ a: "1", b: "2" }).toWritable();
    for (let length = 0; length < bytes.length; length++) {
      expect(() => Configuration.fromWritable(bytes.subarray(0, length))).toThrow(/damaged at byte/);
    }
    fc.assert(
      fc.property(fc.nat(bytes.length - 1), fc.nat(255), (at, byte) => {
        try {
          Configuration.fromWritable(Uint8Array.from(bytes).fill(byte, at, at + 1));
        } catch (error) {
          expect(error).toBeInstanceOf(SplitwrightError);
        }
      }),
      { seed: 3, numRuns: 1000 },
    );
  });
});
