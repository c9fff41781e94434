import type { Worker } from "node:worker_threads";
import type { Call } from "../core/kernel/machine.js";

// A worker makes too little garbage ever to collect any, so it keeps alive every memory that it was sent. It is
// therefore ended when it has been idle for a while, or has seen much of inventories that are no longer in hand.
const IDLE_MS = 1000;
const MOST_KEPT_BYTES = 2 ** 28;

/** The counters that the threads of one `runAll` share. The results follow them. */
const CLAIMED = 0;
const FINISHED = 1;
const FAILED = 2;
const RESULTS = 3;

/** As text, so that it needs no file of its own in any of the package's builds. */
const WORKER_SOURCE = `
const { parentPort } = require("node:worker_threads");
parentPort.on("message", ({ calls, counters }) => {
  for (let index; (index = Atomics.add(counters, ${CLAIMED}, 1)) < calls.length; ) {
    try {
      const { kernel, memory, globals, name, args } = calls[index];
      const { exports } = new WebAssembly.Instance(kernel, { env: { memory } });
      for (const global in globals) exports[global].value = globals[global];
      counters[${RESULTS} + index] = exports[name](...args);
    } catch {
      Atomics.store(counters, ${FAILED}, 1);
    }
    Atomics.add(counters, ${FINISHED}, 1);
    Atomics.notify(counters, ${FINISHED});
  }
});`;

/** Worker threads that share calls of the kernel with the thread that makes them. */
export class WorkerPool {
  private readonly workers = new Set<Worker>();
  private idleTimer?: NodeJS.Timeout;
  private canStart = true;
  private subject?: object;
  private seen = new WeakSet<WebAssembly.Memory>();
  private seenBytes = 0;

  /**
   * Each call goes to whichever thread is free first, so nothing waits for a worker that is still starting, or that
   * the system would not start.
   */
  runAll(calls: readonly Call[], threads: number): ArrayLike<number> {
    const shared = calls.flatMap((call) => call.shared ?? []);
    if (threads < 2 || calls.length < 2 || shared.length < calls.length)
      return calls.map((call) => call.run());
    if (calls[0].subject !== this.subject && this.seenBytes > MOST_KEPT_BYTES) this.stop();
    this.subject = calls[0].subject;
    for (const { memory } of shared) {
      if (!this.seen.has(memory)) this.seenBytes += memory.buffer.byteLength;
      this.seen.add(memory);
    }

    const counters = new Int32Array(
      new SharedArrayBuffer((RESULTS + calls.length) * Int32Array.BYTES_PER_ELEMENT),
    );
    for (const worker of this.start(Math.min(threads, calls.length) - 1))
      worker.postMessage({ calls: shared, counters });
    let own = 0;
    for (let index; (index = Atomics.add(counters, CLAIMED, 1)) < calls.length; own++)
      counters[RESULTS + index] = calls[index].run();
    for (let finished; (finished = Atomics.load(counters, FINISHED)) < calls.length - own;)
      Atomics.wait(counters, FINISHED, finished);
    if (counters[FAILED]) throw new Error("the kernel failed on a worker thread");
    return counters.subarray(RESULTS);
  }

  start(count: number): Worker[] {
    if (count === 0) return [];
    const { workers } = this;
    const { Worker } = process.getBuiltinModule("node:worker_threads");
    try {
      while (this.canStart && workers.size < count) {
        const worker = new Worker(WORKER_SOURCE, {
          eval: true,
          execArgv: [],
          env: {},
        });
        workers.add(worker.on("error", () => ((this.canStart = false), workers.delete(worker))));
        worker.unref();
      }
    } catch {
      this.canStart = false;
    }
    this.idleTimer ??= setTimeout(() => this.stop(), IDLE_MS).unref();
    this.idleTimer.refresh();
    return [...workers].slice(0, count);
  }

  private stop(): void {
    for (const worker of this.workers) void worker.terminate();
    this.workers.clear();
    [this.subject, this.seen, this.seenBytes] = [undefined, new WeakSet(), 0];
  }
}
