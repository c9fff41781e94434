import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import {
  failingFindings,
  findingsAsJson,
  findingsAsText,
  settingsLine,
  sortFindings,
  type Finding,
} from "../../src/advice/finding.js";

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
