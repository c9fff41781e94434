import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { Key } from "../../src/core/config/keys.js";
import { Path } from "../../src/core/fs/path.js";
import { localPath } from "../../src/fs/qualify.js";
import { Stores } from "../../src/fs/stores.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { writeSplitFiles } from "../../src/plan/split-files.js";
import type { FileSplit } from "../../src/core/plan/split-plan.js";
import { SplitwrightError } from "../../src/core/support/errors.js";
import { scratch } from "../support/cli.js";
import { useSmallSegments, useUsualSegments } from "../support/segments.js";
import { HadoopError, Oracle, type HadoopSplit } from "./support/oracle.js";
import { randomPlan, type RandomPlan } from "./support/random-plans.js";

const CASES = Number(process.env.PLANNING_CASES ?? 2500);

const oracle = new Oracle();
afterAll(() => oracle.close());

/**
 * For an old-API split that spans blocks, the bytes that each host and each rack holds of it. Hadoop
 * breaks ties between them by identity hashes, so a tie leaves the order open.
 */
function sharesOf({ files, planner }: RandomPlan, { path, start, length }: FileSplit) {
  const hosts = new Map<string, { rack: string; bytes: number }>();
  const racks = new Map<string, number>();
  const blocks = files
    .find((file) => file.path === path)!
    .blocks!.map((block) => ({
      ...block,
      bytes: Math.min(start + length, block.offset + block.length) - Math.max(start, block.offset),
    }))
    .filter(({ bytes }) => bytes > 0);
  if (planner !== "mapred" || blocks.length < 2) return undefined;
  for (const { bytes, ...block } of blocks) {
    const own = block.hosts.map((_, replica) => block.racks?.[replica] ?? "");
    block.hosts.forEach((host, replica) =>
      hosts.set(host, { rack: own[replica], bytes: bytes + (hosts.get(host)?.bytes ?? 0) }),
    );
    for (const rack of new Set(own)) racks.set(rack, bytes + (racks.get(rack) ?? 0));
  }
  const racksTie = new Set(racks.values()).size < racks.size;
  /** What any order that Hadoop may choose has in common with any other. */
  return (chosen: readonly string[]) =>
    chosen.map((host, place) => {
      const { rack, bytes } = hosts.get(host)!;
      if (racksTie) return place === 0 ? racks.get(rack) : "any";
      const ties = [...hosts.values()].filter((other) => other.rack === rack && other.bytes === bytes);
      return ties.length > 1 ? `${rack} ${bytes}` : host;
    });
}

/**
 * Without paths the oracle takes every file that it is given. A whole listing stands for the directory that holds all of
 * it, beneath which Hadoop would pass over hidden names.
 */
function visibleFiles(files: RandomPlan["files"]) {
  let top = files[0].path.replace(/[^/]*$/, "");
  while (!files.every(({ path }) => path.startsWith(top))) top = top.replace(/[^/]*\/$/, "");
  return files.filter(({ path }) => !/(^|\/)[_.]/.test(path.slice(top.length)));
}

function outcomeOf<T>(work: Promise<T>, expected: new (...args: never[]) => Error) {
  return work.catch((error) => (error instanceof expected ? error : Promise.reject(error)));
}

async function compare(plan: RandomPlan, engine: "wasm" | "ts", threads: number, directory: string) {
  const conf = new Configuration({ confDir: "" });
  conf.set("splitwright.threads", String(threads));
  for (const [key, value] of Object.entries(plan.settings)) conf.set(key, value);
  const inventory = `${directory}/inventory.jsonl`;
  writeFileSync(inventory, plan.files.map((file) => JSON.stringify(file)).join("\n"));
  const paths = plan.paths?.map((path) => new Path(path));
  const files = paths ? plan.files : visibleFiles(plan.files);
  const [theirs, ours] = await Promise.all([
    outcomeOf(oracle.plan({ ...plan, files }), HadoopError),
    outcomeOf(planSplits({ conf, inventory, paths, planner: plan.planner, engine }), SplitwrightError),
  ]);
  if (theirs instanceof Error && theirs.message === "Index 0 out of bounds for length 0") {
    // The old API crashes on a split that ends in a block with no replica, and we plan it.
    expect(plan.files.some(({ blocks }) => blocks!.some(({ hosts }) => hosts.length === 0))).toBe(true);
    return "crashed";
  }
  if (theirs instanceof Error) {
    expect(ours instanceof Error, `Hadoop refuses: ${theirs.message}`).toBe(true);
    return "refused";
  }
  if (theirs.splits.some((split) => !plan.files.some(({ path }) => path === split.path))) {
    expect(ours instanceof Error && ours.message, "Hadoop plans a task on a directory").toContain(
      Key.recursive,
    );
    return "refused";
  }
  if (ours instanceof Error) throw ours;

  const splits = [...ours] as FileSplit[];
  const capped = theirs.splits.map((split) => {
    const hosts = split.hosts.slice(0, conf.getInt(Key.maxLocations, 15));
    return { ...split, hosts, cachedHosts: split.cachedHosts!.filter((host) => hosts.includes(host)) };
  });
  const determined = (split: HadoopSplit | FileSplit) => ({
    ...split,
    hosts: sharesOf(plan, split as FileSplit)?.(split.hosts) ?? split.hosts,
  });
  expect(splits.map(determined)).toEqual(capped.map(determined));

  const target = localPath(directory);
  await writeSplitFiles(ours, await new Stores(conf).of(target), target);
  expect(readFileSync(`${directory}/job.split`).equals(theirs.split), "job.split").toBe(true);
  const className = `org.apache.hadoop.${plan.planner === "file" ? "mapreduce.lib.input" : "mapred"}.FileSplit`;
  expect(await oracle.readSplits(directory)).toEqual(
    splits.map((split) => ({ ...split, cachedHosts: [], className, metaLength: split.length })),
  );
  if (splits.some((split, index) => `${split.hosts}` !== `${capped[index].hosts}`)) return "tied";
  expect(readFileSync(`${directory}/job.splitmetainfo`).equals(theirs.metaInfo), "job.splitmetainfo").toBe(
    true,
  );
  return splits.length === 0 ? "empty" : "identical";
}

test(`${CASES} random layouts, settings and globs are planned as Hadoop plans them`, async () => {
  const directory = scratch();
  const tally = { identical: 0, tied: 0, empty: 0, refused: 0, crashed: 0 };
  const disagreements: string[] = [];
  for (let seed = 0; seed < CASES; seed++) {
    const plan = randomPlan(seed);
    // One case in three has segments of a few files, which every other time several threads share.
    if (seed % 3 === 0) useSmallSegments(1 + (seed % 5));
    else useUsualSegments();
    try {
      tally[await compare(plan, seed % 4 === 0 ? "ts" : "wasm", seed % 2 === 0 ? 1 : 3, directory)]++;
    } catch (error) {
      disagreements.push(`seed ${seed}, ${JSON.stringify({ ...plan, files: undefined })}: ${error}`);
    }
  }
  console.info(tally);
  expect(disagreements.slice(0, 20)).toEqual([]);
  expect(tally.identical).toBeGreaterThanOrEqual(CASES * 0.4);
  expect(tally.refused).toBeGreaterThan(CASES / 20);
});
