// From a program's arrays to `plan.columns()`, against plain JavaScript that makes and sorts an object for each split:
// `npm run bench:embed [-- --files 100000]`.
import { parseArgs } from "node:util";
import { sparkFileName } from "../src/bench/made-up-files.js";
import { packageFile } from "../src/support/package-file.js";
import { BLOCK_BYTES, seededRandom } from "./datasets.js";
import { describeMachine, printTable, race, verdict, withSpread } from "./measure.js";

// The built core, as a program would get it.
const { createInventory, planSplits } = await import(packageFile("dist/core/index.js"));

const { values } = parseArgs({ options: { files: { type: "string", default: "1000000" } } });
const count = Number(values.files);
const REPLICATION = 3;

const random = seededRandom(20);
const hosts = Array.from({ length: 1000 }, (_, host) => `dn${String(host).padStart(4, "0")}.example.com`);
const lengths = Float64Array.from({ length: count }, () => 1 + Math.floor(random() * BLOCK_BYTES));
const replicas = Uint16Array.from(
  { length: count * REPLICATION },
  (_, at) => 333 * (at % 3) + Math.floor(random() * 333),
);
const pathOf = (file: number): string => {
  const batch = Math.floor(file / 1000);
  return `hdfs://nn:8020/data/events/batch=${batch}/${sparkFileName(file % 1000, batch)}`;
};
// Through JSON, so that each is a flat string, as one that was read would be.
const strings: string[] = JSON.parse(
  JSON.stringify(Array.from({ length: count }, (_, file) => pathOf(file))),
);
const starts = new Int32Array(count + 1);
strings.forEach((path, file) => (starts[file + 1] = starts[file] + path.length));
const utf8 = { bytes: new TextEncoder().encode(strings.join("")), starts };

/** Hadoop's loop, with each split's hosts. */
function plain() {
  const splits = [];
  for (let file = 0, block = 0; file < count; file++) {
    for (let start = 0, left = lengths[file]; left > 0;) {
      const length = left / BLOCK_BYTES > 1.1 ? BLOCK_BYTES : left;
      const at = REPLICATION * (block + Math.floor(start / BLOCK_BYTES));
      const holders = [hosts[replicas[at]], hosts[replicas[at + 1]], hosts[replicas[at + 2]]];
      splits.push({ path: strings[file], start, length, hosts: holders });
      start += length;
      left -= length;
    }
    block += Math.ceil(lengths[file] / BLOCK_BYTES);
  }
  return splits.sort((a, b) => b.length - a.length);
}

async function ours(paths: unknown, readsHosts: boolean) {
  const columns = { paths, lengths, blockSize: BLOCK_BYTES, hosts, replication: REPLICATION, replicas };
  const planned = (await planSplits({ inventory: createInventory(columns) })).columns();
  return readsHosts ? { ...planned } : planned;
}

const { file, hosts: ids, hostNames } = await ours(utf8, true);
const differs = ({ path, hosts }, task) =>
  path !== strings[file[task]] || hosts[2] !== hostNames[ids[3 * task + 2]];
if (plain().some(differs)) throw new Error("the plans differ");

const { objects, ...timings } = await race({
  objects: plain,
  "paths as UTF-8": () => ours(utf8, false),
  "paths as UTF-8, and the hosts are read": () => ours(utf8, true),
  "paths as strings": () => ours(strings, false),
  "paths as strings, and the hosts are read": () => ours(strings, true),
});
console.log(
  `${describeMachine()}. ${count.toLocaleString("en")} one-block files. Median milliseconds (range).\n`,
);
printTable(
  ["Arrays to plan.columns()", "Ours", "Objects", "Ratio", "3x"],
  Object.entries(timings).map(([name, timing]) => {
    const ratio = objects.median / timing.median;
    return [name, withSpread(timing), withSpread(objects), `${ratio.toFixed(1)}x`, verdict(ratio >= 3)];
  }),
);
