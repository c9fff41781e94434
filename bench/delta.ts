// A Delta table of a million files with statistics: our whole plan, against delta-rs only listing the files.
// Whole processes are timed. Needs Python 3; the libraries and the table are kept in .cache/.
//
//   npm run bench:delta [-- --files N --rounds N]

import { execFileSync } from "node:child_process";
import { existsSync, renameSync, rmSync } from "node:fs";
import { parseArgs } from "node:util";
import { formatBytes, formatCount } from "../src/core/support/format.js";
import { packageFile } from "../src/support/package-file.js";
import { describeMachine, printTable, race, verdict, withSpread } from "./measure.js";
import { peakOfCommand, runNode } from "./processes.js";

const { values } = parseArgs({
  options: { files: { type: "string", default: "1000000" }, rounds: { type: "string", default: "3" } },
});
const files = Number(values.files);
const environment = packageFile(".cache/delta-rs");
const table = packageFile(`.cache/delta-${files}`);
const MOST_BYTES = 800 * 2 ** 20;

const python = (...args: string[]): string =>
  execFileSync(`${environment}/bin/python`, args, {
    encoding: "utf8",
    env: { ...process.env, AWS_EC2_METADATA_DISABLED: "true" },
  });

if (!existsSync(environment)) execFileSync("python3", ["-m", "venv", environment]);
python(
  "-m",
  "pip",
  "install",
  "-q",
  "--disable-pip-version-check",
  "-r",
  packageFile("bench/delta-rs/requirements.txt"),
);
if (!existsSync(table)) {
  rmSync(`${table}.draft`, { recursive: true, force: true });
  python(packageFile("bench/delta-rs/write_table.py"), `${table}.draft`, `${files}`);
  renameSync(`${table}.draft`, table);
}

const LIST = `
import resource, sys
from deltalake import DeltaTable
print(len(DeltaTable(sys.argv[1]).file_uris()), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)`;

const plan = ["plan", table, "-D", "spark.default.parallelism=200"];
const summary = runNode([packageFile("dist/splitwright.cjs"), ...plan]);
if (!summary.includes(formatCount(files))) throw new Error(`the plan has not ${files} files:\n${summary}`);

const FILTERS = {
  "no filter": [],
  "by partition": ["--where", "shard < 100"],
  "by statistics": ["--where", "ts >= '2026-12-01' AND items > 10"],
};
const peaks: Record<string, number> = {};
const times = await race(
  {
    ...Object.fromEntries(
      Object.entries(FILTERS).map(([name, flags]) => [
        name,
        () => (peaks[name] = peakOfCommand([...plan, ...flags])),
      ]),
    ),
    "delta-rs": () => {
      const [listed, peak] = python("-c", LIST, table).split(" ").map(Number);
      if (listed !== files) throw new Error(`delta-rs listed ${listed} files`);
      peaks["delta-rs"] = peak;
    },
  } as Record<string, () => unknown>,
  { rounds: Number(values.rounds), warmUps: 1 },
);

const speedUp = (name: string): number => times["delta-rs"].median / times[name].median;
console.log(`${formatCount(files)} files, on ${describeMachine()}\n`);
printTable(
  ["Process", "Time", "Peak memory", "Against delta-rs"],
  Object.keys(times).map((name) => [
    name === "delta-rs" ? "delta-rs, listing only" : `plan, ${name}`,
    withSpread(times[name]),
    formatBytes(peaks[name]),
    `${speedUp(name).toFixed(2)}x`,
  ]),
);
console.log(`Faster than delta-rs: ${verdict(speedUp("no filter") > 1)}`);
console.log(
  `Within ${formatBytes(MOST_BYTES)}: ${verdict(Object.keys(FILTERS).every((name) => peaks[name] <= MOST_BYTES))}`,
);
