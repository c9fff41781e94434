// Loading this file hands the core this machine's threads and memory.
import { availableParallelism, totalmem } from "node:os";
import { useMachine } from "../kernel/machine.js";
import { copyInto } from "../support/bytes.js";
import { WorkerPool } from "./worker-pool.js";

/** Most of what the machine or container has, so that work is refused before it swaps. */
const USABLE_SHARE = 0.85;

const pool = new WorkerPool();
let limit: number | undefined;

useMachine({
  cores: availableParallelism,
  memory: () => ({
    used: process.memoryUsage.rss(),
    limit: (limit ??= USABLE_SHARE * Math.min(totalmem(), process.constrainedMemory() || Infinity)),
  }),
  copy: copyInto,
  prepare: (threads) => void pool.start(threads - 1),
  runAll: (calls, threads) => pool.runAll(calls, threads),
});
