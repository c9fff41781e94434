import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { scratch, splitwright } from "../support/cli.js";

/** What is typed after the program's name, and what stands there after a TAB. */
const LINES = {
  su: "survey ",
  he: "help ",
  "--v": "--version ",
  "help sur": "help survey ",
  "plan --pl": "plan --planner ",
  "plan --planner m": "plan --planner mapred ",
  "plan --planner=m": "plan --planner=mapred ",
  "plan --planner f": "plan --planner file ",
  "survey data --by t": "survey data --by table ",
  "completion z": "completion zsh ",
  "run -cmde": "run -cmdenv ",
  "run -runner y": "run -runner yarn ",
  "fs -mk": "fs -mkdir ",
  "fs -ls da": "fs -ls data/",
  "plan data/": "plan data/day=1/",
  "plan data/day=1/p": "plan data/day=1/part-0 ",
  "plan --inventory my": "plan --inventory my\\ listing.txt ",
  "plan --inventory=fs": "plan --inventory=fsck.txt ",
  "plan --none": "plan --none",
};

/** The lines after a TAB in a real zsh, and all that it showed. */
function pressTab(setUp: string, typed: string[]) {
  const cwd = scratch({
    "functions/_splitwright": splitwright(["completion", "zsh"]).stdout,
    "data/day=1/part-0": "",
    "my listing.txt": "",
    "fsck.txt": "",
  });
  const lines = typed.map((line) => `splitwright ${line}`);
  const { error, status, stdout, stderr } = spawnSync(
    "zsh",
    ["-f", resolve("test/install/press-tab.zsh"), `autoload -Uz compinit; ${setUp}`, ...lines],
    { cwd, env: { ...process.env, HOME: cwd, TERM: "xterm" }, encoding: "utf8", timeout: 60_000 },
  );
  expect(error).toBeUndefined();
  expect(status, stderr).toBe(0);
  return {
    lines: stdout
      .replaceAll(/^splitwright /gm, "")
      .split("\n")
      .slice(0, -1),
    screen: stderr,
  };
}

const SOURCED = "compinit -u -D; source functions/_splitwright";

test.each([
  ["sourced", SOURCED],
  ["on fpath", "fpath+=($PWD/functions); compinit -u -D"],
])("zsh completes commands, options, values and files with the script %s", (_, setUp) => {
  const { lines, screen } = pressTab(setUp, Object.keys(LINES));
  expect(lines).toEqual(Object.values(LINES));
  expect(screen).not.toMatch(/_splitwright:\d+:/);
});

test("zsh lists commands and options with their descriptions", () => {
  const { screen } = pressTab(SOURCED, ["", "plan --", "plan --engine "]);
  expect(screen).toMatch(/kill +-- stop a submitted job/);
  expect(screen).toMatch(/--executor-cores +-- as in spark-submit: spark\.executor\.cores/);
  expect(screen).toMatch(/ts +wasm/);
});
