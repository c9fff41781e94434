import { readFileSync, writeFileSync } from "node:fs";
import { Command } from "commander";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { COMMANDS } from "../../src/cli/commands.js";
import { codesWith } from "../../src/core/support/codes.js";
import { jsonLines, scratch, splitwright } from "../support/cli.js";
import { MAX_SIZE } from "../support/layouts.js";

// released.json lists what users may rely on. `RECORD_SURFACE=1 npm test -- surface` adds to it, and never removes.
const RECORD = "test/surface/released.json";

function exportsAndMembers() {
  const { options } = ts.convertCompilerOptionsFromJson(
    JSON.parse(readFileSync("tsconfig.json", "utf8")).compilerOptions,
    ".",
  );
  const program = ts.createProgram(["src/index.ts", "src/core/index.ts"], {
    ...options,
    types: [],
    noLib: false,
    lib: ["lib.es2023.d.ts"],
  });
  const checker = program.getTypeChecker();
  const isPublic = ({ declarations: [node] = [] }) =>
    node !== undefined &&
    !node.getSourceFile().fileName.includes("node_modules") &&
    !(ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier) &&
    !ts.getJSDocTags(node).some((tag) => tag.tagName.text === "internal");
  const exportsOf = (file) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
  const ofCore = exportsOf("src/core/index.ts").map(({ name }) => `core: ${name}`);
  return exportsOf("src/index.ts")
    .flatMap((alias) => {
      const symbol = checker.getAliasedSymbol(alias);
      const members = [checker.getDeclaredTypeOfSymbol(symbol), checker.getTypeOfSymbol(symbol)].flatMap(
        (type) => type.getProperties(),
      );
      const names = members.filter(isPublic).map(({ name }) => name.replace(/^__@(\w+)@\d+$/, "[$1]"));
      return [alias.name, ...names.map((name) => `${alias.name}.${name}`)];
    })
    .concat(ofCore);
}

async function commandsAndFlags() {
  const names = [];
  for (const [name, { load }] of COMMANDS) {
    const command = new Command(name);
    (await load()).define(command);
    names.push(name);
    for (const { long, short, argChoices = [] } of command.options) {
      names.push(`${name} ${long ?? short}`, ...argChoices.map((choice) => `${name} ${long} ${choice}`));
    }
  }
  return names;
}

const errorCodes = () => codesWith("error");
const findingCodes = () => codesWith("severity");

/** One line for each member and its type. Keys that are data, such as setting and counter names, become `*`. */
function shapeOf(value, at) {
  if (Array.isArray(value)) return [`${at}: array`, ...value.flatMap((item) => shapeOf(item, `${at}[]`))];
  if (value === null || typeof value !== "object")
    return [`${at}: ${value === null ? "null" : typeof value}`];
  return Object.entries(value).flatMap(([key, member]) =>
    shapeOf(member, `${at}.${/^[a-z][A-Za-z0-9]*$/.test(key) ? key : "*"}`),
  );
}

/** `status` needs a cluster; its JSON is the exported JobStatus and Counters. */
function outputShapes() {
  const cwd = scratch({ "in/a.csv": '1,"a\nb"\n'.repeat(40), "in/b": "b\n", "in/_SUCCESS": "" });
  const run = (line) =>
    splitwright([...line.split(" "), "-D", `${MAX_SIZE}=100`, "-D", `hadoop.tmp.dir=${cwd}/tmp`], { cwd });
  const json = [
    "plan in --write-splits splits",
    "inspect splits",
    "explain in",
    "tune in --maps 4",
    "verify in",
    "conf",
    "conf fs.defaultFS",
    "check -input in -output in -mapper cat",
  ].flatMap((line) =>
    shapeOf(JSON.parse(run(`${line} --format json`).stdout), line.replace(/ (in|splits|-input)\b.*/, "")),
  );
  const lines = ["file", "combine"].flatMap((planner) =>
    jsonLines(run(`plan in --planner ${planner} --format jsonl`).stdout).flatMap((split) =>
      shapeOf(split, `jsonl of ${planner}`),
    ),
  );
  return [...json, ...lines, `csv: ${run("plan in --format csv").stdout.split("\n")[0]}`];
}

describe("the released surface", () => {
  test.each(Object.entries({ exportsAndMembers, commandsAndFlags, findingCodes, errorCodes, outputShapes }))(
    "%s",
    async (part, read) => {
      const current = new Set(await read());
      const record = JSON.parse(readFileSync(RECORD, "utf8"));
      if (process.env.RECORD_SURFACE) {
        record[part] = [...new Set([...(record[part] ?? []), ...current])].sort();
        writeFileSync(RECORD, `${JSON.stringify(record, null, 2)}\n`);
      }
      expect(
        record[part].filter((name) => !current.has(name)),
        "released, but gone",
      ).toEqual([]);
      expect(
        [...current].filter((name) => !record[part].includes(name)),
        "new, and not recorded yet",
      ).toEqual([]);
    },
  );
});

test.each([...COMMANDS.keys()])("%s --help has an example", (name) => {
  expect(splitwright([name, "--help"]).stdout).toMatch(new RegExp(`Examples?:\\n  splitwright ${name}`));
});
