// Word count on the local runner and on Hadoop's, as whole processes with the same cores, splits and reducers.
//
//   npm run bench:wordcount [-- --megabytes 100] [--only text|distinct] [--no-hadoop]
//
// Memory is the largest sum of the resident sets of all of a run's processes, read from Linux's /proc.

import { spawn, type ChildProcess } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { formatBytes } from "../src/core/support/format.js";
import { packageFile } from "../src/support/package-file.js";
import { javaArguments } from "../test/hadoop/support/java.js";
import { CLI } from "../test/support/built.js";
import { seededRandom } from "./datasets.js";
import { describeMachine, printTable, verdict } from "./measure.js";

const { values: options } = parseArgs({
  options: {
    megabytes: { type: "string", default: "1000" },
    only: { type: "string" },
    "no-hadoop": { type: "boolean", default: false },
  },
});
const cores = availableParallelism();
const VOCABULARY = 200_000;
const HADOOP_HEAP_MEGABYTES = 2048 * cores;

/** Words of 2 to 11 letters, with Zipf's frequencies, as in prose. */
function textWords(): () => string {
  const random = seededRandom(1);
  const words = Array.from({ length: VOCABULARY }, (_, rank) => {
    const length = 2 + Math.floor(Math.log10(rank + 1) + random() * 5);
    return String.fromCharCode(...Array.from({ length }, () => 97 + Math.floor(random() * 26)));
  });
  return () => words[Math.floor(VOCABULARY ** random()) - 1];
}

/** Ten letters each: three at random, then a counter scattered by an odd multiplier, which never repeats. */
function distinctWords(): () => string {
  const random = seededRandom(2);
  const triples = Array.from({ length: 26 ** 3 }, (_, n) =>
    String.fromCharCode(97 + (n % 26), 97 + (Math.floor(n / 26) % 26), 97 + Math.floor(n / 676)),
  );
  let counter = 0;
  return () => {
    const n = Math.imul(counter++, 0x9e3779b1) >>> 0;
    const middle = Math.floor(n / 26 ** 3);
    const last = triples[Math.floor(middle / 26 ** 3)][0];
    return triples[Math.floor(random() * 26 ** 3)] + triples[n % 26 ** 3] + triples[middle % 26 ** 3] + last;
  };
}

function writeInput(file: string, nextWord: () => string): void {
  const descriptor = fs.openSync(file, "w");
  for (let left = Number(options.megabytes) * 1e6; left > 0;) {
    let block = "";
    for (let word = 1; word <= 12_000; word++) block += nextWord() + (word % 12 === 0 ? "\n" : " ");
    left -= fs.writeSync(descriptor, block, null, "latin1");
  }
  fs.closeSync(descriptor);
}

function residentBytes(pid: number): number {
  try {
    const own =
      Number(/VmRSS:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) * 1024;
    const children = fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
    return children.reduce((sum, child) => sum + residentBytes(Number(child)), own);
  } catch {
    return 0;
  }
}

async function measure(child: ChildProcess, output: string) {
  const started = performance.now();
  let memory = 0;
  const sampler = setInterval(() => (memory = Math.max(memory, residentBytes(child.pid!))), 50);
  const [log, [status]] = await Promise.all([text(child.stderr!), once(child, "close")]);
  const seconds = (performance.now() - started) / 1000;
  clearInterval(sampler);
  if (status !== 0) throw new Error(`the job failed:\n${log}`);
  const hash = createHash("sha1");
  for (const name of fs
    .readdirSync(output)
    .filter((name) => name.startsWith("part-"))
    .sort()) {
    hash.update(name);
    for await (const chunk of fs.createReadStream(join(output, name))) hash.update(chunk);
  }
  fs.rmSync(output, { recursive: true });
  return { seconds, memory, digest: hash.digest("hex") };
}

const directory = fs.mkdtempSync(join(tmpdir(), "splitwright-bench-"));
const [input, output] = [join(directory, "words.txt"), join(directory, "counts")];
const settings = [
  `mapreduce.job.reduces=${cores}`,
  `mapreduce.local.map.tasks.maximum=${cores}`,
  `mapreduce.local.reduce.tasks.maximum=${cores}`,
].flatMap((setting) => ["-D", setting]);

function runOurs(): ChildProcess {
  const job = ["--job", packageFile("examples/wordcount.ts"), "-input", input, "-output", output];
  return spawn(process.execPath, [CLI, "run", ...settings, ...job], {
    stdio: ["ignore", "ignore", "pipe"],
  });
}

/** TokenCounterMapper, and IntSumReducer as combiner and reducer. The reducers share one heap. */
function runHadoop(): ChildProcess {
  const jvmFlags = [`-Xmx${HADOOP_HEAP_MEGABYTES}m`, "-XX:+UseParallelGC"];
  const shuffleBytes = Math.floor((HADOOP_HEAP_MEGABYTES * 2 ** 20) / cores / 2);
  const own = [`mapreduce.reduce.memory.totalbytes=${shuffleBytes}`, `hadoop.tmp.dir=${directory}/hadoop`];
  const child = spawn("java", javaArguments("splitwright.LocalJobs", [], { jvmFlags }), {
    stdio: ["pipe", "ignore", "pipe"],
  });
  child.stdin.end(
    JSON.stringify([["words", ...settings, ...own.map((setting) => `-D${setting}`), input, output]]),
  );
  return child;
}

const rows: string[][] = [];
try {
  for (const [name, words] of Object.entries({ text: textWords, distinct: distinctWords })) {
    if (name !== (options.only ?? name)) continue;
    writeInput(input, words());
    const ours = await measure(runOurs(), output);
    const hadoop = options["no-hadoop"] ? undefined : await measure(runHadoop(), output);
    if (hadoop && hadoop.digest !== ours.digest)
      throw new Error(`the part files differ on the ${name} input`);
    const ratio = hadoop && hadoop.seconds / ours.seconds;
    rows.push([
      name,
      `${ours.seconds.toFixed(1)} s`,
      hadoop ? `${hadoop.seconds.toFixed(1)} s` : "not run",
      ratio ? `${ratio.toFixed(1)}x, ${verdict(ratio >= 2)}` : "",
      `${formatBytes(ours.memory)}, ${verdict(ours.memory > 0 && ours.memory <= 2 ** 30)}`,
      hadoop ? formatBytes(hadoop.memory) : "",
    ]);
  }
} finally {
  fs.rmSync(directory, { recursive: true });
}
console.log(`Word count over ${options.megabytes} MB with ${cores} reducers. ${describeMachine()}\n`);
printTable(
  ["Words", "splitwright", "Hadoop", "Speed (target 2x)", "Memory (target 1 GiB)", "Hadoop's memory"],
  rows,
);
