// The balanced and combine planners beside Hadoop's combine:
// `npm run bench:packing [-- --scale 0.1] [--hadoop-seconds 90]`.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { Key } from "../src/core/config/keys.js";
import type { Inventory } from "../src/core/inventory/inventory.js";
import { spawnJava } from "../test/hadoop/support/java.js";
import { Oracle } from "../test/hadoop/support/oracle.js";
import { saveText } from "./files.js";
import { hasJava } from "./hadoop-planning.js";
import { describeMachine, milliseconds, printTable, race, timingOf, verdict, withSpread } from "./measure.js";
import { filesOf, layout, LAYOUTS, type LayoutName } from "./packing-layouts.js";
import { compareWithCombine, planAt, type Quality } from "./packing-quality.js";

const MIB = 2 ** 20;
const MAX_SIZE = 256 * MIB;
const HADOOP_ROUNDS = 4;

const { values } = parseArgs({
  options: { scale: { type: "string", default: "1" }, "hadoop-seconds": { type: "string", default: "90" } },
});
const scaled = (files: number): number => Math.ceil(files * Number(values.scale));
const count = (value: number): string => value.toLocaleString("en");

async function compareQuality(oracle?: Oracle): Promise<void> {
  const rows: string[][] = [];
  for (const name of Object.keys(LAYOUTS) as LayoutName[]) {
    for (const hosts of [100, 1000]) {
      const inventory = layout(name, scaled(10_000), hosts);
      const hadoopAt = async (size: number): Promise<unknown[]> => {
        const settings = { [Key.maxSize]: String(size) };
        const { splits } = await oracle!.plan({
          planner: "combine",
          files: [...filesOf(inventory)],
          settings,
        });
        // The scheduler sees only what job.splitmetainfo keeps.
        return splits.map((split) => ({ ...split, hosts: split.hosts.slice(0, 15) }));
      };
      const { balanced, combine } = await compareWithCombine(inventory, MAX_SIZE, oracle && hadoopAt);
      const both = (show: (quality: Quality) => string): string => `${show(balanced)} / ${show(combine)}`;
      rows.push([
        name,
        count(hosts),
        both(({ tasks }) => count(tasks)),
        both(({ unevenness }) => unevenness.toFixed(2)),
        both(({ localShare }) => `${(100 * localShare).toFixed(1)}%`),
        both(({ busiestHost }) => count(busiestHost)),
        verdict(balanced.unevenness <= 1.1),
        verdict(balanced.localShare >= combine.localShare),
      ]);
    }
  }
  const rival = oracle ? "Hadoop's combine" : "our combine (Java is missing)";
  console.log(`${count(scaled(10_000))} files; balanced at 256 MiB / ${rival} at the nearest task count.\n`);
  const measures = ["Tasks", "Costliest / mean", "Node-local", "Most tasks on a host"];
  printTable(["Layout", "Hosts", ...measures, "Within 10%", "As local"], rows);
}

/** The rounds that Hadoop finished in the time allowed, which starts once it has loaded the listing. */
async function timeHadoop(inventory: Inventory, seconds: number): Promise<{ ms: number; splits: number }[]> {
  const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
  function* lines(): Iterable<string> {
    for (const file of filesOf(inventory)) yield `${JSON.stringify(file)}\n`;
  }
  const args = [saveText(join(directory, "files.jsonl"), lines()), String(MAX_SIZE), String(HADOOP_ROUNDS)];
  const heap = Math.floor((totalmem() * 0.6) / MIB);
  const jvmFlags = [`-Xmx${heap}m`, `-Xms${Math.min(heap, 4096)}m`, "-XX:+UseParallelGC"];
  const child = spawnJava("splitwright.TimeCombine", args, { jvmFlags });
  const ended = Promise.all([once(child, "close"), text(child.stderr)]);
  const rounds = [];
  for await (const line of createInterface(child.stdout)) {
    const [ms, splits] = line.split(" ").map(Number);
    if (line === "loaded") setTimeout(() => child.kill("SIGKILL"), seconds * 1000).unref();
    else rounds.push({ ms, splits });
  }
  const [[status], stderr] = await ended;
  rmSync(directory, { recursive: true });
  if (status !== 0 && !child.killed) throw new Error(`Hadoop failed:\n${stderr}`);
  return rounds;
}

async function compareSpeed(withHadoop: boolean): Promise<void> {
  const inventory = layout("small files", scaled(1_000_000), 1000);
  const planners = ["combine", "balanced"] as const;
  const counts = { combine: 0, balanced: 0 };
  const timings = [];
  for (const planner of planners) {
    const pack = async () => (counts[planner] = (await planAt(inventory, planner, MAX_SIZE)).count);
    timings.push((await race({ pack }, { rounds: 5 })).pack);
  }

  const seconds = Number(values["hadoop-seconds"]);
  const rounds = withHadoop ? await timeHadoop(inventory, seconds) : [];
  if (rounds.some(({ splits }) => splits !== counts.combine)) throw new Error("Hadoop planned otherwise");
  const warm = rounds.slice(rounds.length > 1 ? 1 : 0).map(({ ms }) => ms);
  const hadoop = timingOf(warm.length > 0 ? warm : [seconds * 1000]);
  const bound = warm.length > 0 ? "" : "over ";
  const rows = timings.map((ours, index) => {
    const ratio = hadoop.median / ours.median;
    const hadoopCell = bound ? bound + milliseconds(hadoop.median) : withSpread(hadoop);
    const against = withHadoop
      ? [hadoopCell, `${bound}${ratio.toFixed(1)}x`, bound && ratio < 10 ? "unknown" : verdict(ratio >= 10)]
      : ["-", "-", "-"];
    return [planners[index], count(counts[planners[index]]), withSpread(ours), ...against];
  });
  console.log(
    `Packing and sorting ${count(inventory.fileCount)} small files on 1,000 hosts into 256 MiB, from a listing ` +
      "in memory: listing is in neither time. Median milliseconds (range); Hadoop's first round counts only if it is its only one.\n",
  );
  printTable(["Planner", "Tasks", "Ours", "Hadoop's combine", "Against Hadoop", "10x"], rows);
  if (withHadoop && rounds.length < HADOOP_ROUNDS) {
    console.log(
      `Hadoop was cut off after ${seconds} s, with ${rounds.length} of ${HADOOP_ROUNDS} rounds done.`,
    );
  }
}

console.log(`${describeMachine()}.\n`);
const oracle = hasJava() ? new Oracle() : undefined;
try {
  await compareQuality(oracle);
} finally {
  await oracle?.close();
}
await compareSpeed(oracle !== undefined);
