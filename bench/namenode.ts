// Planning against a live NameNode, next to Hadoop's own client. Needs Java, Maven and Linux.
// `npm run bench:namenode [-- --files 25000 --directories 1 --rounds 5 --cluster CONF_DIR --json FILE]`
// --protection privacy (or integrity, or authentication) times the whole processes under Kerberos, and needs MIT's KDC.
// --cluster reuses one that `npm run cluster` started, and leaves the files there for the next run.
import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs, promisify } from "node:util";
import { sparkFileName } from "../src/bench/made-up-files.js";
import { Configuration } from "../src/config/configuration.js";
import { Stores } from "../src/fs/stores.js";
import type { EngineName } from "../src/core/kernel/wasm.js";
import { listInput, planSplits } from "../src/plan/plan-splits.js";
import { PROTECTIONS, protectionsOf } from "../src/security/sasl.js";
import { formatCount, plural } from "../src/core/support/format.js";
import { kdcOf, startCluster } from "../test/hadoop/support/cluster.js";
import {
  nameNodes,
  rpcCalls,
  withFileSystem,
  writeFiles,
  type NameNode,
} from "../test/hadoop/support/hdfs.js";
import { javaArguments, LIGHT_JVM } from "../test/hadoop/support/java.js";
import { Oracle } from "../test/hadoop/support/oracle.js";
import { CLI } from "../test/support/built.js";
import { startFaultProxy } from "../test/support/fault-proxy.js";
import { describeMachine, printTable, race, verdict, withSpread } from "./measure.js";

const { values } = parseArgs({
  options: {
    files: { type: "string", default: "25000" },
    directories: { type: "string", default: "1" },
    rounds: { type: "string", default: "5" },
    cluster: { type: "string" },
    protection: { type: "string" },
    json: { type: "string" },
  },
});
const [files, directories, rounds] = [values.files, values.directories, values.rounds].map(Number);
const home = `hdfs://testcluster/tmp/bench-namenode-${files}-${directories}`;
const input = `${home}/d*`;
const run = promisify(execFile);
/** The unit of /proc's CPU times, and so how many listings it takes for a fair reading. */
const MICROSECONDS_PER_TICK = 10_000;
const FILES_PER_READING = 500_000;

async function populate(confDir: string, conf: Configuration, jvmFlags: string[] = []): Promise<void> {
  if (await withFileSystem(`${home}/_SUCCESS`, conf, (fs, path) => fs.status(path))) return;
  console.error(`writing ${plural(files, "file")} with three replicas each`);
  const oracle = new Oracle({ confDir, jvmFlags: [...LIGHT_JVM, ...jvmFlags] });
  try {
    const parts = Array.from({ length: files }, (_, index) => ({
      path: `${home}/d${index % directories}/${sparkFileName(index, 0)}`,
      length: 1 + (index % 500),
      blockSize: 128 * 2 ** 20,
    }));
    await writeFiles(oracle, parts);
    await writeFiles(oracle, [{ path: `${home}/_SUCCESS`, length: 0 }]);
  } finally {
    await oracle.close();
  }
}

async function wholeProcesses(confDir: string, jvmFlags: string[] = []) {
  const out = mkdtempSync(join(tmpdir(), "splitwright-bench-"));
  const [ours, theirs] = [join(out, "ours"), join(out, "theirs")];
  const env = { ...process.env, HADOOP_CONF_DIR: confDir };
  const java = javaArguments("splitwright.PlanDirectory", [input, `file:${theirs}`], {
    confDir,
    jvmFlags,
  });
  const node = [CLI, "plan", input, "--write-splits", `file:${ours}`];
  const tasks = { hadoop: () => run("java", java), splitwright: () => run(process.execPath, node, { env }) };
  const clear = () => [ours, theirs].forEach((path) => rmSync(path, { recursive: true, force: true }));
  try {
    await tasks.hadoop();
    await tasks.splitwright();
    for (const name of ["job.split", "job.splitmetainfo"]) {
      if (!readFileSync(join(ours, name)).equals(readFileSync(join(theirs, name))))
        throw new Error(`${name} differs`);
    }
    clear();
    return await race(tasks, { rounds, warmUps: 0, between: clear });
  } finally {
    rmSync(out, { recursive: true });
  }
}

/** Only the threads that serve RPC count: the JVM also collects garbage and holds the DataNodes. */
function rpcMicroseconds(pid: number): number {
  let ticks = 0;
  for (const thread of readdirSync(`/proc/${pid}/task`)) {
    try {
      const stat = readFileSync(`/proc/${pid}/task/${thread}/stat`, "utf8");
      const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      if (/\((IPC Server|Socket Reader)/.test(stat)) ticks += Number(fields[11]) + Number(fields[12]);
    } catch {
      // The thread has ended since it was listed.
    }
  }
  return ticks * MICROSECONDS_PER_TICK;
}

/** Microseconds of CPU for each file listed. The client's share is its whole process, sockets and collector too. */
async function cpuPerFile(nameNode: NameNode, conf: Configuration, engine: EngineName) {
  const pid = Number((await nameNode.bean("java.lang:type=Runtime")).Pid);
  const listings = Math.ceil(Math.min(FILES_PER_READING / files, 100));
  const stores = new Stores(conf);
  const [serverBefore, clientBefore] = [rpcMicroseconds(pid), process.cpuUsage()];
  for (let left = listings; left > 0; left--) {
    const { inventory } = await listInput({ conf, paths: input, engine }, stores);
    if (inventory.blockCount !== files)
      throw new Error(`listed ${inventory.blockCount} blocks, not ${files}`);
  }
  const { user, system } = process.cpuUsage(clientBefore);
  await stores.close();
  return {
    client: (user + system) / listings / files,
    nameNode: (rpcMicroseconds(pid) - serverBefore) / listings / files,
  };
}

/** Counted on the wire, for one listing. */
async function callsMade(nameNode: NameNode, conf: Configuration): Promise<number> {
  const proxy = await startFaultProxy(nameNode.rpcPort);
  await planSplits({ conf, paths: input.replace("testcluster", `127.0.0.1:${proxy.port}`) }).finally(
    proxy.close,
  );
  return rpcCalls(proxy).length;
}

function processRow(
  processes: Awaited<ReturnType<typeof wholeProcesses>>,
  work = "whole process, ms",
): string[] {
  const speedUp = processes.hadoop.median / processes.splitwright.median;
  return [
    work,
    withSpread(processes.splitwright),
    `Hadoop's client: ${withSpread(processes.hadoop)}`,
    `${speedUp.toFixed(1)}x faster`,
    `3x: ${verdict(speedUp >= 3)}`,
  ];
}

function report(figures: object, rows: string[][]): void {
  const input = `${plural(files, "one-block file")} in ${plural(directories, "directory", "directories")}`;
  console.log(`${describeMachine()}\n${input}; the split files are identical.\n`);
  printTable(["Work", "splitwright", "Against", "Ratio", "Target"], rows);
  const record = { machine: describeMachine(), files, directories, ...figures };
  if (values.json) writeFileSync(values.json, `${JSON.stringify(record, null, 2)}\n`);
}

async function withoutKerberos(confDir: string): Promise<void> {
  const conf = new Configuration({ confDir });
  await populate(confDir, conf);
  const [nameNode] = await nameNodes(confDir);
  // Warms the NameNode and both engines, whose compilers would otherwise be timed along with them.
  for (const engine of ["wasm", "ts"] as const) await cpuPerFile(nameNode, conf, engine);
  const cpu = { wasm: await cpuPerFile(nameNode, conf, "wasm"), ts: await cpuPerFile(nameNode, conf, "ts") };
  const processes = await wholeProcesses(confDir);
  const calls = await callsMade(nameNode, conf);

  const share = cpu.wasm.client / cpu.wasm.nameNode;
  report({ processes, cpu, calls }, [
    processRow(processes),
    [
      "CPU per file, µs",
      cpu.wasm.client.toFixed(1),
      `NameNode: ${cpu.wasm.nameNode.toFixed(1)}`,
      share.toFixed(2),
      `below 1: ${verdict(share < 1)}`,
    ],
    [
      "the same, --engine ts",
      cpu.ts.client.toFixed(1),
      `NameNode: ${cpu.wasm.nameNode.toFixed(1)}`,
      (cpu.ts.client / cpu.wasm.nameNode).toFixed(2),
      "",
    ],
    [
      "RPC calls",
      formatCount(calls),
      `files: ${formatCount(files)}`,
      (calls / files).toFixed(4),
      `none per file: ${verdict(calls < files / 100 + 2 * directories + 20)}`,
    ],
  ]);
}

async function underKerberos(clusterDir: string, protection: string): Promise<void> {
  const kdc = kdcOf(clusterDir);
  Object.assign(process.env, kdc.kinit("alice"));
  const jvmFlags = [`-Djava.security.krb5.conf=${kdc.config}`];
  await populate(clusterDir, new Configuration({ confDir: clusterDir }), jvmFlags);

  // The cluster offers every protection. Both clients read a copy of its site files that allows only one.
  const confDir = mkdtempSync(join(tmpdir(), "splitwright-bench-"));
  try {
    for (const name of readdirSync(clusterDir)) {
      const text = readFileSync(join(clusterDir, name), "utf8");
      writeFileSync(join(confDir, name), text.replace(PROTECTIONS.join(), protection));
    }
    const conf = new Configuration({ confDir });
    if (protectionsOf(conf).join() !== protection) throw new Error(`the clients would not use ${protection}`);
    // Warms the NameNode.
    for (let left = 5; left > 0; left--) await planSplits({ conf, paths: input });
    const processes = await wholeProcesses(confDir, jvmFlags);
    report({ protection, processes }, [processRow(processes, `whole process under ${protection}, ms`)]);
  } finally {
    rmSync(confDir, { recursive: true });
  }
}

const { protection } = values;
const secure = protection !== undefined;
const cluster = values.cluster ? undefined : await startCluster({ jvmFlags: [], yarn: false, secure });
try {
  const confDir = cluster?.confDir ?? String(values.cluster);
  await (secure ? underKerberos(confDir, protection) : withoutKerberos(confDir));
} finally {
  await cluster?.stop();
}
