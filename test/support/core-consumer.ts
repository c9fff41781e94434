import { buildSync } from "esbuild";

/**
 * A program that uses the core, for any host. It leaves in `globalThis.outcome` a promise of each planner's splits, and
 * of how many instances of the kernel it saw made.
 */
export function coreConsumer(from: string): string {
  return `
import { createInventory, planSplits } from "${from}";

let instances = 0;
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct: (Instance, args) => (instances++, new Instance(...args)),
});

async function planAll() {
  const paths = Array.from({ length: 600 }, (_, file) => "hdfs://nn/d" + (file >> 8) + "/é" + file + (file % 9 ? "" : ".gz"));
  const lengths = paths.map((_, file) => (file * 7919) % 350);
  const blocks = lengths.reduce((sum, length) => sum + Math.ceil(length / 100), 0);
  const hosts = ["a", "b", "c", "d", "e"];
  const replicas = Array.from({ length: 2 * blocks }, (_, at) => (at * 3) % 5);
  const inventory = createInventory({ paths, lengths, blockSize: 100, hosts, replication: 2, replicas });
  const settings = {
    "mapreduce.input.fileinputformat.split.maxsize": 90,
    "spark.sql.files.maxPartitionBytes": 300,
    "spark.sql.files.openCostInBytes": 10,
    "spark.default.parallelism": 8,
    "tez.grouping.split-count": 50,
  };
  const plans = {};
  for (const planner of ["file", "mapred", "combine", "balanced", "spark", "tez"]) {
    const plan = await planSplits({ inventory, planner, settings });
    const onTwin = await planSplits({ inventory, planner, settings, engine: "ts" });
    plans[planner] = JSON.stringify([[...plan], plan.at(-1), [...plan.columns().hosts], [...onTwin.columns().start]]);
  }
  return { plans, usedKernel: instances > 0 };
}

globalThis.outcome = planAll();
`;
}

/** The consumer of `splitwright/core` as one script, by esbuild alone. `directory` is where the package is resolved from. */
export function bundledConsumer(directory: string, platform: "browser" | "node"): string {
  const stdin = { contents: coreConsumer("splitwright/core"), resolveDir: directory };
  const { outputFiles, warnings } = buildSync({
    stdin,
    bundle: true,
    platform,
    write: false,
    logLevel: "silent",
  });
  if (warnings.length > 0) throw new Error(warnings[0].text);
  return outputFiles[0].text;
}

export const PRINT_OUTCOME =
  "\nglobalThis.outcome.then((outcome) => console.log(JSON.stringify(outcome)));\n";
