// Records test/fixtures/spark/partitions.jsonl from a real Spark, which runs locally on loopback:
//
//   npx tsx test/engines/spark/record.ts
//
// Each line has a case's files and settings, and Spark's partitions; a part is [file index, start, length].
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { seededRandom } from "../../../bench/datasets.js";
import { runPeer } from "../peers.js";

const MIB = 2 ** 20;
const FILES = "spark.sql.files.";
const HOSTS = ["localhost", "h1", "h2", "h3", "h4", "h5", "h6"];

const random = seededRandom(20240607);
const below = (count) => Math.floor(random() * count);
const pick = (choices) => choices[below(choices.length)];

function fileOf(name, length, blockSize = 128 * MIB) {
  const blocks = [];
  for (let offset = 0; offset < length; offset += blockSize) {
    const hosts = [...new Set([pick(HOSTS), pick(HOSTS), pick(HOSTS)])];
    blocks.push({ offset, length: Math.min(blockSize, length - offset), hosts });
  }
  return { path: `listed://nn/in/${name}`, length, blockSize, blocks };
}

const filesOf = (lengths) => lengths.map((length, index) => fileOf(`f${index}`, length));

function randomCase() {
  const unit = pick([1, 1024, MIB]);
  const files = Array.from({ length: 1 + below(16) }, (_, index) => {
    const suffix = pick(["", "", "", ".txt", ".gz", ".bz2", ".snappy", ".zst", ".deflate", ".lz4", ".GZ"]);
    const length = pick([0, 64 * unit, 1 + below(20 * unit), 1 + below(500 * unit)]);
    return fileOf(`f${index}${suffix}`, length, pick([100, 128]) * unit);
  });
  const suffix = pick({ 1: ["", "b"], 1024: ["k", "KB"], [MIB]: ["m", "MB", "mb"] }[unit]);
  const settings = {
    "spark.master": pick(["local", "local[2]", "local[7]", "local[16,2]"]),
    [`${FILES}maxPartitionBytes`]: `${pick([64, 128, 300, 1000])}${suffix}`,
    [`${FILES}openCostInBytes`]: `${pick([0, 1, 4, 50])}${suffix}`,
    [`${FILES}minPartitionNum`]: pick([undefined, undefined, undefined, "1", "20"]),
    [`${FILES}maxPartitionNum`]: pick([undefined, undefined, "1", "5"]),
    "spark.sql.leafNodeDefaultParallelism": pick([undefined, undefined, undefined, "11"]),
    "spark.default.parallelism": pick([undefined, undefined, "5"]),
  };
  return { files, settings };
}

const cases = [
  { files: filesOf([1000 * MIB]), settings: { "spark.master": "local[4]" } },
  { files: filesOf([129 * MIB, 128 * MIB, 0]), settings: { "spark.master": "local" } },
  { files: filesOf(Array(100).fill(10)), settings: { "spark.master": "local[2]" } },
  { files: filesOf([0, 0]), settings: { "spark.master": "local[2]" } },
  { files: filesOf([100 * MIB]), settings: { "spark.master": "local[64]" } },
  {
    files: [fileOf("huge", 2 ** 45 + 1, 2 ** 43)],
    settings: { "spark.master": "local[2]", [`${FILES}maxPartitionBytes`]: "3t" },
  },
  ...Array.from({ length: 44 }, randomCase),
];

const fixture = resolve("test/fixtures/spark/partitions.jsonl");
const work = mkdtempSync(join(tmpdir(), "spark-"));
try {
  writeFileSync(join(work, "cases.jsonl"), cases.map((input) => JSON.stringify(input)).join("\n"));
  await runPeer("spark", "RecordPartitions", ["cases.jsonl", fixture], { cwd: work });
} finally {
  rmSync(work, { recursive: true });
}
