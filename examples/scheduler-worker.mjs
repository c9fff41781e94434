// A thread of scheduler.ts: counts the words of each split that it is sent.

import { parentPort, workerData } from "node:worker_threads";
import { Configuration, readRecords } from "splitwright";

const conf = new Configuration();
for (const [key, value] of workerData) conf.set(key, value);

parentPort.on("message", async (split) => {
  const counts = new Map();
  for await (const { bytes } of readRecords(split, { conf })) {
    for (const word of bytes.toString().match(/\S+/g) ?? []) counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  parentPort.postMessage(counts);
});
