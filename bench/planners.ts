// Our grouping against Tez's own, and `tune` against `plan`: `npm run bench:planners [-- --scale 0.1]`.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Configuration } from "../src/config/configuration.js";
import { writeSnapshot } from "../src/index.js";
import type { Inventory } from "../src/core/inventory/inventory.js";
import { planSplits } from "../src/plan/plan-splits.js";
import type { PackedPlan } from "../src/core/plan/packed-plan.js";
import { groupAsTez, racksOfHosts } from "../src/core/plan/packing/tez-grouper.js";
import { Pace } from "../src/core/support/pace.js";
import { TezKey, tezSettings } from "../src/core/plan/planners/tez/tez-settings.js";
import { runPeer } from "../test/engines/peers.js";
import { CLI } from "../test/support/built.js";
import { generate, scaled, SHAPES } from "./datasets.js";
import { saveText } from "./files.js";
import { describeMachine, printTable, race, timingOf, verdict, withSpread } from "./measure.js";
import { runNode } from "./processes.js";

const TEZ_ROUNDS = 5;
const TEZ_WARM_UPS = 2;
const JVM_FLAGS = ["-Xms2g", "-Xmx2g", "-XX:+UseParallelGC"];

const { values } = parseArgs({
  options: { scale: { type: "string", default: "1" }, only: { type: "string" } },
});
const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
const count = (value: number): string => value.toLocaleString("en");

async function groupingRow(inventory: Inventory, wanted: number): Promise<string[]> {
  const conf = new Configuration({ confDir: "" }).set(TezKey.count, wanted);
  const plan = () => planSplits({ planner: "tez", conf, inventory });
  const { groups } = (await plan()) as PackedPlan;
  const splits = groups.pieces;
  const rule = { ...tezSettings(conf), wanted };
  const ours = await race({ group: () => groupAsTez(inventory, splits, rule, new Pace()), plan });

  function* lines(): Iterable<string> {
    const { names: hostNames, racks: rackNames } = inventory.nodes;
    const rackOfHost = racksOfHosts(inventory);
    for (let split = 0; split < splits.count; split++) {
      const hosts = splits.hosts.items.subarray(splits.hosts.first[split], splits.hosts.first[split + 1]);
      const places = Array.from(hosts, (host) => ` ${hostNames[host]} ${rackNames[rackOfHost[host]]}`);
      yield `${splits.length[split]}${places.join("")}\n`;
    }
  }
  const args = [saveText(join(directory, "splits"), lines()), `${wanted}`, `${TEZ_ROUNDS}`];
  const output = await runPeer("tez", "TimeGrouping", args, { jvmFlags: JVM_FLAGS });
  const rounds = output
    .trim()
    .split("\n")
    .map((line) => line.split(" ").map(Number));
  if (rounds.some(([, made]) => made !== groups.count)) throw new Error("Tez grouped otherwise");
  const tez = timingOf(rounds.slice(TEZ_WARM_UPS).map(([ms]) => ms));
  const ratio = tez.median / ours.group.median;
  return [
    count(groups.count),
    withSpread(tez),
    withSpread(ours.group),
    `${ratio.toFixed(1)}x`,
    verdict(ratio >= 10),
    withSpread(ours.plan),
  ];
}

async function tuningRow(snapshot: string, planner: string, maps: number): Promise<string[]> {
  const command =
    (...words: string[]) =>
    () =>
      runNode([CLI, ...words, "--inventory", snapshot, "--planner", planner]);
  const { plan, tune } = await race(
    { plan: command("plan"), tune: command("tune", "--maps", `${maps}`) },
    { rounds: 3, warmUps: 0 },
  );
  const ratio = tune.median / plan.median;
  return [
    planner,
    count(maps),
    withSpread(plan),
    withSpread(tune),
    `${ratio.toFixed(1)}x`,
    verdict(ratio <= 3),
  ];
}

console.log(`${describeMachine()}. Median milliseconds (range).\n`);
try {
  const inventory = generate(scaled(SHAPES[0], Number(values.scale)));
  const files = inventory.fileCount;
  if (values.only !== "tune") {
    console.log(
      `Grouping ${count(files)} splits that are in memory, with three replicas on 1,000 hosts. Listing is in neither time.\n`,
    );
    const rows = [];
    for (const each of [8, 200]) rows.push(await groupingRow(inventory, Math.ceil(files / each)));
    printTable(["Groups", "Tez's grouper", "Ours", "Against Tez", "10x", "Our cut, group and sort"], rows);
  }
  if (values.only !== "tez") {
    console.log(`Whole processes, on a snapshot of ${count(files)} one-block files.\n`);
    const snapshot = join(directory, "snapshot");
    await writeSnapshot(inventory, snapshot);
    const rows = [];
    for (const [planner, share] of [
      ["file", 1.5],
      ["mapred", 1.5],
      ["spark", 0.1],
      ["tez", 0.1],
      ["combine", 0.1],
      ["balanced", 0.1],
    ] as const) {
      rows.push(await tuningRow(snapshot, planner, Math.ceil(files * share)));
    }
    printTable(["Planner", "--maps", "plan", "tune", "Against plan", "3x"], rows);
  }
} finally {
  rmSync(directory, { recursive: true });
}
