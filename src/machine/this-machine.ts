// Loading this file hands the core this machine's threads and memory, and what Node does faster.
import { createRequire } from "node:module";
import { totalmem } from "node:os";
import type * as Re2 from "re2js";
import { useMachine } from "../core/kernel/machine.js";
import { asBuffer, copyInto } from "../support/bytes.js";
import { WorkerPool } from "./worker-pool.js";

/** Most of what the machine or container has, so that work is refused before it swaps. */
const USABLE_SHARE = 0.85;

const pool = new WorkerPool();
let limit: number | undefined;

useMachine({
  memory: () => ({
    used: process.memoryUsage.rss(),
    limit: (limit ??= USABLE_SHARE * Math.min(totalmem(), process.constrainedMemory() || Infinity)),
  }),
  copy: copyInto,
  search: (text, wanted, from) => asBuffer(text).indexOf(wanted, from),
  fromBase64: (text) => Buffer.from(text, "base64"),
  compileExpression: (source) => {
    const { RE2JS } = createRequire(import.meta.url)("re2js") as typeof Re2;
    const expression = RE2JS.compile(source, RE2JS.DOTALL);
    return (name) => expression.matches(name);
  },
  prepare: (threads) => void pool.start(threads - 1),
  runAll: (calls, threads) => pool.runAll(calls, threads),
});
