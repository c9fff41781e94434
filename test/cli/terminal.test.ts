import { execFileSync } from "node:child_process";
import { afterEach, expect, test, vi } from "vitest";
import { printMessage, printReport } from "../../src/cli/terminal.js";
import { splitwright } from "../support/cli.js";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

test("bash completes commands, options and choices from their declarations", () => {
  const script = splitwright(["completion", "bash"]).stdout;
  const lines = [
    "su",
    "plan --pl",
    "plan --planner m",
    "survey x --by t",
    "completion z",
    "plan exam",
    "fs -mk",
    "run -cmde",
    "run -runner y",
  ];
  const asked = lines.map(
    (line) =>
      `COMP_WORDS=(splitwright ${line}); COMP_CWORD=${line.split(" ").length}; _splitwright; echo "\${COMPREPLY[*]}"`,
  );
  const offered = execFileSync("bash", [], { input: [script, ...asked].join("\n"), encoding: "utf8" });
  expect(offered.split("\n")).toEqual([
    "survey",
    "--planner",
    "mapred",
    "table",
    "zsh",
    "",
    "-mkdir",
    "-cmdenv",
    "yarn",
    "",
  ]);
});

test.each([
  [true, "", "\x1b[31merror\x1b[39m: no\n", "1 task\n\x1b[33mwarning TINY_TASKS\x1b[39m: a\n  error: b\n"],
  [true, "1", "error: no\n", "1 task\nwarning TINY_TASKS: a\n  error: b\n"],
  [false, "", "error: no\n", "1 task\nwarning TINY_TASKS: a\n  error: b\n"],
])("on a terminal (%s) with NO_COLOR=%j, labels are coloured or not", async (isTTY, noColor, ...expected) => {
  vi.stubEnv("NO_COLOR", noColor);
  vi.stubEnv("TERM", "xterm");
  const written = [];
  const write = (text, done) => (written.push(text), done?.());
  for (const name of ["stdout", "stderr"] as const)
    vi.spyOn(process, name, "get").mockReturnValue({ isTTY, write, listenerCount: () => 1 });
  printMessage("error", "no");
  await printReport("1 task\nwarning TINY_TASKS: a\n  error: b\n");
  expect(written).toEqual(expected);
});
