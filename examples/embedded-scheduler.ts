// A scheduler that embeds the core. It knows its files as arrays, plans them, and places each task on the least busy
// host that holds its data. No object is made for a file or a split. Run it with `npx tsx examples/embedded-scheduler.ts`.

import { createInventory, planSplits } from "splitwright/core";

// What a catalogue would know: 10,000 files of up to four blocks, each block on three of 20 hosts.
const blockSize = 128 * 2 ** 20;
const hosts = Array.from({ length: 20 }, (_, host) => `worker${host}`);
const paths = Array.from({ length: 10_000 }, (_, file) => `hdfs://namenode/events/part-${file}`);
const lengths = Float64Array.from(paths, (_, file) => 1 + ((file * 2_654_435_761) % (4 * blockSize)));
const blocks = lengths.reduce((sum, length) => sum + Math.ceil(length / blockSize), 0);
const replicas = Uint16Array.from({ length: 3 * blocks }, (_, at) => (7 * at) % hosts.length);

const inventory = createInventory({ paths, lengths, blockSize, hosts, replication: 3, replicas });
const plan = await planSplits({ inventory });
const columns = plan.columns();

// Splits come longest first, so taking them in turn leaves the hosts nearly even.
const load = new Float64Array(columns.hostNames.length);
const hostOfTask = new Uint32Array(plan.count);
for (let task = 0; task < plan.count; task++) {
  let best = columns.hosts[columns.firstHost[task]];
  for (let at = columns.firstHost[task]; at < columns.firstHost[task + 1]; at++) {
    if (load[columns.hosts[at]] < load[best]) best = columns.hosts[at];
  }
  hostOfTask[task] = best;
  load[best] += columns.length[task];
}

const mean = inventory.totalBytes / hosts.length;
console.log(
  `${plan.count} tasks; the busiest host has ${(Math.max(...load) / mean).toFixed(2)} times the mean.`,
);
// A worker is sent its split as plain data.
console.log(`The first goes to ${columns.hostNames[hostOfTask[0]]}:`, JSON.stringify(plan.at(0)));
