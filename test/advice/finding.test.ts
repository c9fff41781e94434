import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  failingFindings,
  findingsAsJson,
  findingsAsText,
  settingsLine,
  sortFindings,
  type Finding,
} from "../../src/advice/finding.js";
import { FINDING_CODES } from "../../src/advice/finding-codes.js";
import { packageFile } from "../../src/support/package-file.js";

const finding = (fields: Partial<Finding>): Finding => ({
  code: "C",
  severity: "warning",
  message: "m.",
  cure: "Cure.",
  ...fields,
});

test("findings are ordered by severity, then by cost", () => {
  const findings = [
    finding({ code: "INFO", severity: "info", cost: 1e9 }),
    finding({ code: "CHEAP" }),
    finding({ code: "DEAR", cost: 5 }),
    finding({ code: "ERROR", severity: "error" }),
  ];
  expect(sortFindings(findings).map(({ code }) => code)).toEqual(["ERROR", "DEAR", "CHEAP", "INFO"]);
});

test.each([
  [["error"], ["E"]],
  [["warning"], ["E", "W"]],
  [["info"], ["E", "W", "I"]],
  [["I"], ["I"]],
  [
    ["error", "I", "OTHER"],
    ["E", "I"],
  ],
  [[], []],
])("failing on %j stops at %j", (terms, codes) => {
  const findings = (["error", "warning", "info"] as const).map((severity) =>
    finding({ severity, code: severity[0].toUpperCase() }),
  );
  expect(failingFindings(findings, terms).map(({ code }) => code)).toEqual(codes);
});

test("a name in a finding cannot steer the terminal or forge a line", () => {
  const text = findingsAsText([finding({ message: "a\nerror X: \x1b[2J", settings: { k: "1" } })]);
  expect(text).toBe("warning C: a\\u000aerror X: \\u001b[2J\n  Cure.\n  -D k=1\n");
});

test("a line of settings comes through a shell unchanged", () => {
  const line = settingsLine({ plain: "-1", odd: "it's $HOME *" });
  expect(String(execFileSync("sh", ["-c", `printf '[%s]' ${line}`]))).toBe(
    "[-D][plain=-1][-D][odd=it's $HOME *]",
  );
});

test("JSON has every field", () => {
  expect(findingsAsJson([finding({})])).toEqual([
    { ...finding({}), settings: {}, planner: null, cost: 0, figures: {}, paths: [] },
  ]);
});

test("docs/findings.md lists every code that the source gives to a finding, and none that it lacks", () => {
  const source = packageFile("src");
  const code = readdirSync(source, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts") && !name.endsWith("finding-codes.ts"))
    .map((name) => readFileSync(join(source, name), "utf8"))
    .join("\n");
  const codesIn = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), (match) => match[1]);
  const rows = codesIn(readFileSync(packageFile("docs/findings.md"), "utf8"), /^\| (`[^|]+)/gm);
  const documented = codesIn(rows.join(), /`(\w+)`/g);
  const given = [
    ...codesIn(code, /code: "([A-Z_\d]+)",\s+(?:\/\/.*\s+)?severity/g),
    ...codesIn(code, /\b(?:jobError|jobWarning|report|threw)\(\s*"([A-Z_\d]+)"/g),
  ];
  expect(given).toEqual(expect.arrayContaining(["TINY_TASKS", "OUTPUT_EXISTS", "QUEUE_UNKNOWN"]));
  expect(given.filter((name) => !documented.includes(name))).toEqual([]);
  expect(documented.filter((name) => !code.includes(`"${name}"`))).toEqual([]);
  expect(FINDING_CODES).toEqual([...new Set(documented)].sort());
});
