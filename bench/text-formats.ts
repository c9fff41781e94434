// Printing a plan as text, and reading split files back, against writing the split files. Whole processes are timed.
//
//   npm run bench:text [-- --scale 0.1]     1 is a million splits in each shape

import { spawnSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { writeSnapshot } from "../src/inventory/snapshot-writer.js";
import { CLI } from "../test/support/built.js";
import { generate, scaled, shapeName, SHAPES } from "./datasets.js";
import { describeMachine, printTable, race, verdict, withSpread } from "./measure.js";

const { values } = parseArgs({
  options: { scale: { type: "string", default: "1" }, rounds: { type: "string", default: "5" } },
});
const TARGET = 1.5;
const directory = mkdtempSync(join(tmpdir(), "splitwright-bench-"));
const [snapshot, kept, written, printed] = ["snapshot", "kept", "written", "printed"].map((name) =>
  join(directory, name),
);

/** Runs the command with its output going to a file. */
function run(...args: string[]): void {
  const output = openSync(printed, "w");
  const env = { ...process.env, HADOOP_CONF_DIR: "", AWS_EC2_METADATA_DISABLED: "true" };
  const { status, stderr } = spawnSync(process.execPath, [CLI, ...args], {
    env,
    stdio: ["ignore", output, "pipe"],
  });
  closeSync(output);
  if (status !== 0) throw new Error(`${args.join(" ")} failed:\n${stderr}`);
}

const rows: string[][] = [];
try {
  for (const shape of SHAPES.slice(0, 2).map((shape) => scaled(shape, Number(values.scale)))) {
    await writeSnapshot(generate(shape), snapshot);
    const plan = (...args: string[]): void => run("plan", "--inventory", snapshot, ...args);
    plan("--write-splits", kept);
    const times = await race(
      {
        "plan --write-splits": () => plan("--write-splits", written),
        "plan --format jsonl": () => plan("--format", "jsonl"),
        "plan --format json": () => plan("--format", "json"),
        "plan --format csv": () => plan("--format", "csv"),
        inspect: () => run("inspect", kept),
        "inspect --format jsonl": () => run("inspect", kept, "--format", "jsonl"),
      },
      {
        rounds: Number(values.rounds),
        warmUps: 0,
        between: () => [written, printed].forEach((path) => rmSync(path, { recursive: true, force: true })),
      },
    );
    for (const [command, time] of Object.entries(times)) {
      const ratio = time.median / times["plan --write-splits"].median;
      const judged = command.startsWith("plan --format") ? `${TARGET}x: ${verdict(ratio <= TARGET)}` : "";
      rows.push([shapeName(shape), command, withSpread(time), `${ratio.toFixed(2)}x`, judged]);
    }
    rmSync(kept, { recursive: true });
  }
} finally {
  rmSync(directory, { recursive: true });
}

console.log(
  `${describeMachine()}. Milliseconds: median (min-max). Input is a snapshot, and output goes to a file.\n`,
);
printTable(["Shape", "Command", "Time", "Against --write-splits", "Target"], rows);
