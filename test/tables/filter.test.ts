import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { SplitwrightError } from "../../src/core/support/errors.js";
import { bindFilter } from "../../src/tables/filter/bind.js";
import {
  conditionText,
  holds,
  type Condition,
  type SchemaField,
} from "../../src/tables/filter/conditions.js";
import { parseFilter } from "../../src/tables/filter/parse.js";
import { parseTimestamp, timeZoneNamed } from "../../src/core/tables/filter/times.js";

const FIELDS: SchemaField[] = [
  { name: "i", type: { kind: "int" } },
  { name: "j", type: { kind: "long" } },
  { name: "tiny", type: { kind: "byte" } },
  { name: "f", type: { kind: "float" } },
  { name: "price", type: { kind: "decimal", precision: 5, scale: 2 } },
  { name: "s", type: { kind: "string" } },
  { name: "day", type: { kind: "date" } },
  { name: "ts", type: { kind: "timestamp" } },
  { name: "ok", type: { kind: "boolean" } },
  { name: "key", type: { kind: "long" }, isRequired: true },
  { name: "a b", type: { kind: "other" }, fields: [{ name: "City", type: { kind: "string" } }] },
];
const SEEDED = { seed: 21, numRuns: 400 };

const UTC = timeZoneNamed("UTC");
const bound = (text: string, zone = UTC) => bindFilter(parseFilter(text), FIELDS, zone).terms;

function shown(term: Condition): string {
  if ("terms" in term) return `${term.op}(${term.terms.map(shown).join(", ")})`;
  const values = "values" in term ? term.values : "value" in term ? [term.value] : [];
  return [term.column.name + (term.cast ? `::${term.cast.kind}` : ""), term.op, ...values].join(" ");
}

const written = (text: string, zone = UTC) =>
  bound(text, zone)
    .filter((term) => !("isImplied" in term))
    .map(shown)
    .join("; ");

describe("a filter", () => {
  it.each([
    ["WHERE I == 5;", "i = 5"],
    ["5 < i -- comment", "i > 5"],
    ["NOT (i > 5 OR s IS NULL)", "i <= 5; s is not null"],
    ["i not between -1 and +2", "or(i < -1, i > 2)"],
    ["j = 9007199254740993", "j = 9007199254740993"],
    ["i > 1.5", "i > 1"],
    ["i >= -1.5", "i > -2"],
    ["i = 1.5", "or()"],
    ["i <> 1.5", "i is not null"],
    ["i = '007'", "i = 7"],
    ["tiny < 1000", "tiny is not null"],
    ["tiny >= 127", "tiny = 127"],
    ["j > 1e3", "j::double > 1000"],
    ["f > 0.1", `f >= ${Math.fround(0.1)}`],
    ["price <= 1.005", "price < 101"],
    ["price < 100000", "price::decimal < 10000000"],
    ["s = 5", "s::long = 5"],
    [`s IN ('it''s', "a\\tb", 'it\\'s')`, "s in it's a\tb"],
    ["i IN (1, 1, 2.5)", "i = 1"],
    ["i NOT IN (1, NULL)", "or()"],
    ["i = NULL OR j <=> NULL", "j is null"],
    ["s IS DISTINCT FROM 'a'", "s not <=> a"],
    ["s LIKE 'eu%'", "s starts with eu"],
    ["s NOT LIKE 'eu'", "s <> eu"],
    ["s LIKE 'eu_%'", "s like eu_%"],
    ["day = '1970-1-3 10:00'", "day = 2"],
    ["day >= TIMESTAMP '1970-01-03 10:00:00'", "day > 2"],
    ["ts < DATE '1970-01-02'", "ts < 86400000000"],
    ["ts = '1970-01-01T01:00:00.5+01:00'", "ts = 500000"],
    ["CAST(ts AS DATE) = to_date('1970-01-01')", "ts >= 0; ts < 86400000000"],
    ["NOT ok", "ok <> true"],
    ["key IS NOT NULL AND 1 = 1", ""],
    ["`a b`.city = 'x'", "a b.City = x"],
    ["(i = 1 AND j = 2) OR (i = 1 AND j = 3)", "i = 1; or(j = 2, j = 3)"],
    ["i = 5 AND (i > 7 OR s = 'a')", "i = 5; s = a"],
  ])("%s is %s", (text, expected) => expect(written(text)).toBe(expected));

  it("implies that a compared column is not null", () => {
    expect(bound("i > 1 AND j IN (1, 2) AND key > 0").map(shown)).toEqual([
      "i > 1",
      "j in 1 2",
      "key > 0",
      "i is not null",
    ]);
  });

  it("keeps the user's words", () => {
    const texts = bound("i NOT IN (1, 2) AND NOT s IN ('a','b') AND (j between 1 and 2 or ok)").map(
      conditionText,
    );
    expect(texts).toEqual(["i NOT IN (1, 2)", "NOT (s IN ('a','b'))", "j between 1 and 2 OR ok"]);
  });

  it("reads times in the session's zone, across a change of the clocks", () => {
    const paris = timeZoneNamed("Europe/Paris");
    const inParis = (text: string) => new Date(Number(parseTimestamp(text, paris)) / 1000).toISOString();
    expect(inParis("2026-07-01 12:00:00")).toBe("2026-07-01T10:00:00.000Z");
    expect(inParis("2026-03-29 02:30:00")).toBe("2026-03-29T01:30:00.000Z");
    expect(inParis("2026-03-29 03:30:00")).toBe("2026-03-29T01:30:00.000Z");
    expect(inParis("2026-10-25 02:30:00")).toBe("2026-10-25T00:30:00.000Z");
    expect(written("ts < '1970-01-02'", paris)).toBe("ts < 82800000000");
    expect(timeZoneNamed("Mars/Olympus")).toBeUndefined();
  });

  it.each([
    [
      "i > 1 AND upper(s) = 'EU'",
      "calls the function upper, which is not modelled, at character 11 (upper(s)",
    ],
    ["i > 1\n  AND regoin = 'EU'", "names regoin, which is not a column, at line 2, character 7"],
    ["i + 1 > 2", "uses +, which is not modelled, at character 3"],
    ["day = 2026-01-31", "Put a date in quotes"],
    ["day = '31/01/2026'", "'31/01/2026', which is not of the type date, at character 7"],
    ["day = 20260131", "with a constant of the type int"],
    ["day = DATE '2026-02-30'", "has a date that is not valid"],
    ["day > current_date", "uses current_date"],
    ["s = EU", "If EU is text, put it in single quotes"],
    [`"s" = 'EU'`, "Spark takes double quotes for text"],
    ["s = ‘EU’", "straight quotes"],
    ["s = 'EU", "never closed, at character 5"],
    ["i > 1 && j > 2", "Write AND"],
    ["i >", "needs a column or a constant, at its end"],
    ["", "at its end"],
    ["cast(i AS string) = '1'", "has a cast to string"],
    ["(".repeat(100_000), "nests more than 100 deep"],
    ["i = 1 OR ".repeat(3000), "more than 2000 terms"],
  ])("refuses case %#", (text, message) => {
    expect(() => bound(text)).toThrow(message);
  });
});

describe("any filter", () => {
  type Row = Record<"i" | "j", number | null>;
  type Made = { sql: string; on: (row: Row) => boolean | null };
  const column = fc.constantFrom("i", "j");
  const number = fc.constantFrom(-1, 0, 0.5, 1, 2, 3_000_000_000, null);
  const COMPARE = {
    "=": (a, b) => a === b,
    "!=": (a, b) => a !== b,
    "<": (a, b) => a < b,
    "<=": (a, b) => a <= b,
    ">": (a, b) => a > b,
    ">=": (a, b) => a >= b,
  };
  const compare = (op, a, b) => (a === null || b === null ? null : COMPARE[op](a, b));
  const any = (results) => results.includes(true) || (results.includes(null) ? null : false);
  const not = (result) => (result === null ? null : !result);
  const all = (results) => not(any(results.map(not)));
  const { filter } = fc.letrec<{ filter: Made }>((tie) => ({
    filter: fc.oneof(
      { maxDepth: 5 },
      fc.tuple(column, fc.constantFrom(...Object.keys(COMPARE)), number).map(([c, op, n]) => ({
        sql: `${c}${op}${n}`,
        on: (row) => compare(op, row[c], n),
      })),
      fc.tuple(column, number).map(([c, n]) => ({ sql: `${n} <=> ${c}`, on: (row) => row[c] === n })),
      column.map((c) => ({ sql: `\`${c}\` is NOT null`, on: (row) => row[c] !== null })),
      fc.tuple(column, fc.array(number, { minLength: 1, maxLength: 3 })).map(([c, list]) => ({
        sql: `${c} IN(${list.map(String)})`,
        on: (row) => any(list.map((n) => compare("=", row[c], n))),
      })),
      fc.tuple(column, number, number).map(([c, low, high]) => ({
        sql: `${c} between ${low} and ${high}`,
        on: (row) => all([compare(">=", row[c], low), compare("<=", row[c], high)]),
      })),
      tie("filter").map((inner) => ({ sql: `NOT ${inner.sql}`, on: (row) => not(inner.on(row)) })),
      ...[1, 2].map(() =>
        fc
          .array(fc.array(tie("filter"), { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 })
          .map((ors) => ({
            sql: `(${ors.map((ands) => ands.map((term) => term.sql).join(" AND ")).join("\r\nor ")})`,
            on: (row) => any(ors.map((ands) => all(ands.map((term) => term.on(row))))),
          })),
      ),
    ),
  }));
  const values = [null, -1, 0, 1, 2];
  const rows = values.flatMap((i) => values.map((j) => ({ i, j })));

  it("passes the rows that SQL's three-valued logic passes, after every rewriting", () => {
    fc.assert(
      fc.property(filter, ({ sql, on }) => {
        const terms = bound(sql);
        const passed = rows.filter((row) => holds({ op: "and", terms }, ({ name }) => row[name], UTC));
        expect(passed).toEqual(rows.filter((row) => on(row) === true));
      }),
      SEEDED,
    );
  });

  it("keeps the characters of a string", () => {
    fc.assert(
      fc.property(fc.string({ unit: "binary" }), fc.string(), (a, b) => {
        expect(bound(`s = '${(a + b).replace(/['\\]/g, "\\$&")}'`)[0]).toMatchObject({ value: a + b });
      }),
      SEEDED,
    );
  });

  it("matches LIKE as a regular expression would", () => {
    const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
    fc.assert(
      fc.property(textOf("a", "b", "😀"), textOf("a", "😀", "%", "_"), (value, pattern) => {
        const expected = new RegExp(`^${pattern.replaceAll("%", ".*").replaceAll("_", ".")}$`, "u").test(
          value,
        );
        expect(holds({ op: "and", terms: bound(`s LIKE '${pattern}'`) }, () => value, UTC)).toBe(expected);
      }),
      SEEDED,
    );
  });

  it("is bound or refused with its place, however it is mangled", () => {
    const words =
      "i s day ts price ok `a b` . ( ) , = < <=> not and or in is null like between cast as date 1 1e999 -2.5 9y 'x' '2026' ' true".split(
        " ",
      );
    fc.assert(
      fc.property(
        fc.array(fc.constantFrom(...words), { maxLength: 6 }),
        fc.constantFrom("", "i =", "ts in (", "price <"),
        (chosen, start) => {
          try {
            bound(`${start} ${chosen.join(" ")}`);
          } catch (error) {
            expect(error).toBeInstanceOf(SplitwrightError);
            expect(error.message).toMatch(/at character \d+|at its end/);
          }
        },
      ),
      { ...SEEDED, numRuns: 2000 },
    );
  });
});
