// Each planner's whole process against that of an earlier commit, on a million one-block files:
// `npm run bench:release [-- --against COMMIT] [--files 100000] [--rounds 1] [--only spark]`.
// The first run builds that commit and the input in .cache/.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { packageFile } from "../src/support/package-file.js";
import { CLI } from "../test/support/built.js";
import { generate, jsonLinesOf, PLANNER_CASES } from "./datasets.js";
import { saveText } from "./files.js";
import { describeMachine, printTable, race, verdict, withSpread } from "./measure.js";
import { runNode } from "./processes.js";

/** Runs differ by about this much. */
const NOISE = 1.05;

const { values } = parseArgs({
  options: {
    against: { type: "string", default: "d9714c8" },
    files: { type: "string", default: "1000000" },
    rounds: { type: "string", default: "3" },
    only: { type: "string" },
  },
});
const home = packageFile(`.cache/release-${values.against}`);
const earlier = join(home, "dist/splitwright.cjs");
if (!existsSync(earlier)) {
  mkdirSync(home, { recursive: true });
  const run = (command: string, ...args: string[]) =>
    execFileSync(command, args, { cwd: home, stdio: ["ignore", 2, 2] });
  run("git", "-C", packageFile("."), "archive", "--output", join(home, "source.tar"), values.against);
  run("tar", "-xf", "source.tar");
  run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund");
  for (const script of ["build:kernel", "build:js"]) run("npm", "run", "--silent", script);
}

// Each version reads a snapshot of its own format.
const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
const snapshots = { before: join(home, `${values.files}.snapshot`), now: join(directory, "snapshot") };
if (!existsSync(snapshots.before)) {
  const listing = saveText(
    join(directory, "listing.jsonl"),
    jsonLinesOf(generate({ files: Number(values.files), blocks: 1 })),
  );
  runNode([earlier, "snapshot", "--inventory", listing, "--out", snapshots.before]);
}
runNode([CLI, "snapshot", "--inventory", snapshots.before, "--out", snapshots.now]);

const rows: string[][] = [];
const output = join(directory, "splits");
try {
  for (const { planner, settings } of PLANNER_CASES.filter(
    ({ planner }) => planner === (values.only ?? planner),
  )) {
    const given = Object.entries(settings).flatMap(([key, value]) => ["-D", `${key}=${value}`]);
    const whole = ["spark", "tez"].includes(planner) ? ["--format", "jsonl"] : ["--write-splits", output];
    for (const flags of [[], whole]) {
      const plan = (command: string, snapshot: string) => () =>
        runNode(
          [command, "plan", "--inventory", snapshot, "--planner", planner, ...given, ...flags],
          {},
          "ignore",
        );
      const { before, now } = await race(
        { before: plan(earlier, snapshots.before), now: plan(CLI, snapshots.now) },
        {
          rounds: Number(values.rounds),
          warmUps: 0,
          between: () => rmSync(output, { recursive: true, force: true }),
        },
      );
      const ratio = now.median / before.median;
      const what = flags === whole ? whole.join(" ").replace(output, "DIR") : "the summary";
      rows.push([
        planner,
        what,
        withSpread(before),
        withSpread(now),
        `${ratio.toFixed(2)}x`,
        verdict(ratio <= NOISE),
      ]);
    }
  }
} finally {
  rmSync(directory, { recursive: true });
}
console.log(
  `${describeMachine()}. From a snapshot of ${Number(values.files).toLocaleString("en")} files. Median milliseconds (range).\n`,
);
printTable(["Planner", "Output", values.against, "Now", "Now / then", "No slower"], rows);
