// Each planner at a tenth of the size and at the whole, and the longest that it keeps the event loop waiting:
// `npm run bench:growth [-- --files 1000000] [--rounds 1]`.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import { sparkFileName } from "../src/bench/made-up-files.js";
import { InventoryBuilder } from "../src/core/inventory/builder.js";
import type { Inventory } from "../src/core/inventory/inventory.js";
import { planSplits } from "../src/plan/plan-splits.js";
import { generate, PLANNER_CASES } from "./datasets.js";
import { describeMachine, milliseconds, printTable, race, verdict } from "./measure.js";

/** A sort is not quite linear, and a tenth of the input sits better in the cache. */
const MOST_GROWTH = 15;
const MOST_STALL_MS = 250;

const { values } = parseArgs({
  options: { files: { type: "string", default: "5000000" }, rounds: { type: "string", default: "3" } },
});
const files = Number(values.files);

/** Small new files on six hosts, among a quarter as many large old ones on S3: the hosts wait through every round. */
function smallHosts(count: number): Inventory {
  const builder = new InventoryBuilder();
  for (let file = 0; file < count; file++) {
    const isOld = file % 5 === 4;
    const name = sparkFileName(file % 1000, Math.floor(file / 1000));
    builder.addFile(
      `${isOld ? "s3a://bucket" : "hdfs://nn:8020"}/events/${name}`,
      isOld ? 2 ** 30 : 10,
      2 ** 30,
    );
    if (isOld) continue;
    builder.addBlock(10);
    for (let replica = 0; replica < 3; replica++)
      builder.addReplica(builder.nodes.intern(`dn${(file + replica) % 6}`));
  }
  return builder.seal();
}

async function rowOf(name: string, options, [tenth, whole]: Inventory[]): Promise<string[]> {
  const plan = (inventory: Inventory) => async () => (await planSplits({ ...options, inventory })).release();
  await plan(tenth)();
  const delay = monitorEventLoopDelay({ resolution: 5 });
  delay.enable();
  const { small, large } = await race(
    { small: plan(tenth), large: plan(whole) },
    // The monitor sees a stall only when its timer next fires.
    { rounds: Number(values.rounds), warmUps: 0, between: () => setTimeout(15) },
  );
  delay.disable();
  const [growth, stall] = [large.median / small.median, delay.max / 1e6];
  return [
    name,
    ...[small.median, large.median].map(milliseconds),
    `${growth.toFixed(1)}x`,
    verdict(growth <= MOST_GROWTH),
    milliseconds(stall),
    verdict(stall <= MOST_STALL_MS),
  ];
}

const sizes = [Math.ceil(files / 10), files];
const rows: string[][] = [];
const warehouses = sizes.map((files) => generate({ files, blocks: 1 }));
for (const options of PLANNER_CASES) rows.push(await rowOf(options.planner, options, warehouses));
const tez = PLANNER_CASES.find(({ planner }) => planner === "tez");
rows.push(await rowOf("tez, small files on 6 hosts", tez, sizes.map(smallHosts)));

console.log(
  `${describeMachine()}. Planning one-block files from an inventory in memory. Median milliseconds.\n`,
);
const counts = sizes.map((count) => `${count.toLocaleString("en")} files`);
printTable(["Planner", ...counts, "Growth", `${MOST_GROWTH}x`, "Longest stall", `${MOST_STALL_MS} ms`], rows);
