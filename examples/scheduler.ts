// A scheduler of your own: plans the input, hands each split to the next free worker thread, and adds up
// their word counts. Run it with `npx tsx examples/scheduler.ts [path] [threads]`.

import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { Configuration, planSplits } from "splitwright";

const [paths = "examples/data", threads = availableParallelism()] = process.argv.slice(2);

// The example's files are tiny. For real data, leave the size of a split as it is.
const conf = new Configuration().set("mapreduce.input.fileinputformat.split.maxsize", 100);
const plan = await planSplits({ conf, paths });

// The threads share one iterator. Splits come longest first, so that no long one is left for the end.
const splits = plan[Symbol.iterator]();
const totals = new Map<string, number>();

async function runThread() {
  const worker = new Worker(new URL("scheduler-worker.mjs", import.meta.url), { workerData: [...conf] });
  try {
    for (let next; !(next = splits.next()).done;) {
      worker.postMessage(next.value);
      const [counts] = (await once(worker, "message")) as [Map<string, number>];
      for (const [word, count] of counts) totals.set(word, (totals.get(word) ?? 0) + count);
    }
  } finally {
    await worker.terminate();
  }
}

await Promise.all(Array.from({ length: Number(threads) }, runThread));
for (const word of [...totals.keys()].sort()) console.log(`${word}\t${totals.get(word)}`);
