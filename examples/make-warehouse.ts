// Writes warehouse.jsonl.gz: the listing of a made-up warehouse on 24 hosts, with the faults that real ones have.
//
//   npx tsx examples/make-warehouse.ts

import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const [KIB, MIB, GIB] = [2 ** 10, 2 ** 20, 2 ** 30];
const BLOCK_BYTES = 512 * MIB;
const HOSTS = 24;

let seed = 2026;
/** A whole number from `low` up to `high`, the same on every run. */
function between(low: number, high: number): number {
  seed = (seed * 48271) % (2 ** 31 - 1);
  return low + Math.floor((seed / 2 ** 31) * (high - low));
}

const twoDigits = (number: number): string => String(number).padStart(2, "0");

function threeHosts(): string[] {
  const first = between(0, HOSTS);
  return [0, 8, 9].map((step) => `dn${twoDigits(1 + ((first + step) % HOSTS))}`);
}

const lines: string[] = [];
function addFile(path: string, length: number, hostsOfBlock: () => string[] = threeHosts): void {
  const blocks = [];
  for (let offset = 0; offset < length; offset += BLOCK_BYTES) {
    blocks.push({ offset, length: Math.min(BLOCK_BYTES, length - offset), hosts: hostsOfBlock() });
  }
  lines.push(`${JSON.stringify({ path: `/warehouse/${path}`, length, blockSize: BLOCK_BYTES, blocks })}\n`);
}

// Clicks arrive as a few small files an hour. A nightly job compacts them, but it has not run since the 24th.
for (let day = 1; day <= 28; day++) {
  const directory = `clicks/dt=2026-02-${twoDigits(day)}`;
  const [files, low, high] = day <= 24 ? [4, 4 * GIB, 7 * GIB] : [between(500, 1100), 20 * KIB, 3 * MIB];
  for (let file = 0; file < files; file++) {
    addFile(`${directory}/part-${String(file).padStart(5, "0")}.json`, between(low, high));
  }
}

// An export that was compressed as one file.
addFile("customers/full.csv.gz", between(41 * GIB, 42 * GIB));

// One day of orders was loaded again from a single machine, with one replica.
for (let day = 1; day <= 28; day++) {
  for (let file = 0; file < (day === 14 ? 20 : 6); file++) {
    const path = `orders/dt=2026-02-${twoDigits(day)}/0000${twoDigits(file)}_0`;
    addFile(path, between(8 * GIB, 12 * GIB), day === 14 ? () => ["dn07"] : threeHosts);
  }
}

writeFileSync(new URL("warehouse.jsonl.gz", import.meta.url), gzipSync(lines.join(""), { level: 9 }));
