// From an Iceberg table's metadata to its plan, against Iceberg's own planTasks. Whole processes are timed.
//
//   npm run bench:iceberg                      a million files; needs Java and Maven
//   npm run bench:iceberg -- --files 100000 --rounds 3

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { formatBytes, formatCount } from "../src/core/support/format.js";
import { packageFile } from "../src/support/package-file.js";
import { peerClassPath, runPeer } from "../test/engines/peers.js";
import { CLI } from "../test/support/built.js";
import { describeMachine, printTable, race, verdict, withSpread } from "./measure.js";
import { peakOfCommand, runNode } from "./processes.js";

const { values } = parseArgs({
  options: { files: { type: "string", default: "1000000" }, rounds: { type: "string", default: "5" } },
});
const MOST_BYTES = 450 * 2 ** 20;
const table = packageFile(`.cache/bench/iceberg-${values.files}`);
const iceberg = (...args: string[]): Promise<string> =>
  runPeer("tables", "TimeIceberg", args, { jvmFlags: [] });

peerClassPath("tables");
if (!existsSync(join(table, "metadata/v2.metadata.json"))) {
  rmSync(table, { recursive: true, force: true });
  await iceberg("write", table, values.files);
}

const rows: string[][] = [];
for (const least of [undefined, "900"]) {
  const where = least && `amount > ${least}`;
  // planTasks does not adapt the size to the scan, as Spark does.
  const command = ["plan", table, "-D", "split-size=134217728", ...(where ? ["--where", where] : [])];
  let [peak, theirs] = [0, 0];
  const times = await race(
    {
      ours: () => (peak = Math.max(peak, peakOfCommand(command))),
      theirs: async () => (theirs = Number(await iceberg("plan", table, ...(least ? [least] : [])))),
    },
    { rounds: Number(values.rounds), warmUps: 0 },
  );
  const ours = Number(/^Splits +([\d,]+)/m.exec(runNode([CLI, ...command]))?.[1].replaceAll(",", ""));
  // Iceberg's threads move its count a little.
  if (!(Math.abs(ours - theirs) <= theirs / 100))
    throw new Error(`we made ${ours} tasks, and Iceberg ${theirs}`);
  const ratio = times.theirs.median / times.ours.median;
  rows.push([
    where ?? "none",
    formatCount(ours),
    withSpread(times.ours),
    withSpread(times.theirs),
    `${ratio.toFixed(1)}x`,
    verdict(ratio >= 2),
    formatBytes(peak),
    verdict(peak <= MOST_BYTES),
  ]);
}

console.log(`${describeMachine()}. Milliseconds: median (min-max).`);
console.log(`${formatCount(Number(values.files))} files with statistics on 5 columns.\n`);
printTable(["Filter", "Tasks", "plan", "planTasks", "Ratio", "2x", "Peak", "450 MiB"], rows);
