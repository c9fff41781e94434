import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import type { Worker } from "node:worker_threads";
import type { Settings } from "../config/settings.js";
import { SplitwrightError } from "../support/errors.js";
import { compiledKernel } from "./wasm.js";

export const THREADS_KEY = "splitwright.threads";
/** The steps that threads share are bound by memory, and gain little from more. */
const MOST_BY_DEFAULT = 8;
const MOST_THREADS = 256;
/** An idle worker would keep alive the memories that it has seen. */
const IDLE_MS = 1000;

/** Below `leastRows` a thread costs more to start than it saves. Tests lower it, and read `sharedCalls`. */
export const threading = { leastRows: 2_000_000, sharedCalls: 0 };

/** One call of the kernel, which any thread can make if the columns lie in a shared memory. */
export interface Call {
  run(): unknown;
  readonly remote?: {
    readonly memory: WebAssembly.Memory;
    /** The address that `bind` is given first. */
    readonly binding?: number;
    readonly name: string;
    readonly args: readonly number[];
  };
}

/** How many threads, the caller's included, should share work on so many rows. */
export function threadsFor(rows: number, conf?: Settings): number {
  const threads = conf?.getInt(THREADS_KEY, 0) ?? 0;
  if (conf && (threads < 0 || threads > MOST_THREADS)) {
    throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(THREADS_KEY)}.`, {
      cure: `Write a number from 1 to ${MOST_THREADS}, or 0 for one on each core.`,
    });
  }
  return rows < threading.leastRows ? 1 : threads || Math.min(availableParallelism(), MOST_BY_DEFAULT);
}

/** The counters that the threads of one `runAll` share. */
const CLAIMED = 0;
const FINISHED = 1;
const FAILED = 2;

/** As text, so that it needs no file of its own in any of the package's builds. */
const WORKER_SOURCE = `
const { parentPort, workerData: kernel } = require("node:worker_threads");
parentPort.on("message", ({ calls, counters }) => {
  for (let index; (index = Atomics.add(counters, ${CLAIMED}, 1)) < calls.length; ) {
    try {
      const { memory, binding, name, args } = calls[index];
      const { exports } = new WebAssembly.Instance(kernel, { env: { memory } });
      if (binding !== undefined) exports.bind(binding);
      exports[name](...args);
    } catch {
      Atomics.store(counters, ${FAILED}, 1);
    }
    Atomics.add(counters, ${FINISHED}, 1);
    Atomics.notify(counters, ${FINISHED});
  }
});`;

const workers = new Set<Worker>();
let idleTimer: NodeJS.Timeout | undefined;
let canStartWorkers = true;

/**
 * Makes calls that write to different places, and returns when all are done. Each goes to whichever thread is free
 * first, so nothing waits for a worker that is still starting, or that the system would not start.
 */
export function runAll(calls: readonly Call[], threads: number): void {
  if (threads < 2 || calls.length < 2 || !calls.every(({ remote }) => remote)) {
    for (const call of calls) call.run();
    return;
  }
  const counters = new Int32Array(new SharedArrayBuffer(3 * Int32Array.BYTES_PER_ELEMENT));
  const message = { calls: calls.map(({ remote }) => remote), counters };
  for (const worker of startWorkers(Math.min(threads, calls.length) - 1)) worker.postMessage(message);
  let own = 0;
  for (let index; (index = Atomics.add(counters, CLAIMED, 1)) < calls.length; own++) calls[index].run();
  for (let finished; (finished = Atomics.load(counters, FINISHED)) < calls.length - own;)
    Atomics.wait(counters, FINISHED, finished);
  threading.sharedCalls += calls.length - own;
  if (counters[FAILED]) throw new Error("the kernel failed on a worker thread");
}

function startWorkers(count: number): Worker[] {
  const { Worker } = createRequire(import.meta.url)(
    "node:worker_threads",
  ) as typeof import("node:worker_threads");
  try {
    while (canStartWorkers && workers.size < count) {
      const worker = new Worker(WORKER_SOURCE, {
        eval: true,
        workerData: compiledKernel(),
        execArgv: [],
        env: {},
      });
      workers.add(worker.on("error", () => ((canStartWorkers = false), workers.delete(worker))));
      worker.unref();
    }
  } catch {
    canStartWorkers = false;
  }
  idleTimer ??= setTimeout(stopWorkers, IDLE_MS).unref();
  idleTimer.refresh();
  return [...workers].slice(0, count);
}

function stopWorkers(): void {
  for (const worker of workers) void worker.terminate();
  workers.clear();
}
