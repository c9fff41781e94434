// The file shell next to Hadoop's, whole process against whole process. Needs Java, Maven and Linux.
// `npm run bench:shell [-- --files 25000 --megabytes 1000 --rounds 3 --cluster CONF_DIR]`
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs, promisify } from "node:util";
import { sparkFileName } from "../src/bench/made-up-files.js";
import { formatCount } from "../src/core/support/format.js";
import { startCluster } from "../test/hadoop/support/cluster.js";
import { writeFiles } from "../test/hadoop/support/hdfs.js";
import { FS_SHELL, javaArguments } from "../test/hadoop/support/java.js";
import { Oracle } from "../test/hadoop/support/oracle.js";
import { CLI } from "../test/support/built.js";
import { describeMachine, printTable, race, verdict, withSpread } from "./measure.js";
import { peakOfCommand } from "./processes.js";

const { values } = parseArgs({
  options: {
    files: { type: "string", default: "25000" },
    megabytes: { type: "string", default: "1000" },
    rounds: { type: "string", default: "3" },
    cluster: { type: "string" },
  },
});
const [files, megabytes, usualRounds] = [values.files, values.megabytes, values.rounds].map(Number);
const PEAK_MIB = 200;
const home = `/tmp/bench-shell-${process.pid}`;
const local = mkdtempSync(join(tmpdir(), "splitwright-bench-"));
const cluster = values.cluster ? undefined : await startCluster({ jvmFlags: [], yarn: false });
const confDir = cluster?.confDir ?? String(values.cluster);
const env: NodeJS.ProcessEnv = { ...process.env, HADOOP_CONF_DIR: confDir };

async function output(command: string, args: string[]): Promise<string> {
  return (await promisify(execFile)(command, args, { env, maxBuffer: 2 ** 30 })).stdout;
}
const ours = (args: string[]): Promise<string> => output(process.execPath, [CLI, "fs", ...args]);
const theirs = (args: string[]): Promise<string> =>
  output("java", javaArguments(FS_SHELL, args, { confDir, jvmFlags: [] }));

async function compare(
  work: string,
  args: string[],
  target: number,
  rounds: number = usualRounds,
): Promise<string[]> {
  if ((await ours(args)) !== (await theirs(args))) throw new Error(`the output of ${work} differs`);
  const times = await race({ ours: () => ours(args), theirs: () => theirs(args) }, { rounds, warmUps: 0 });
  const ratio = times.theirs.median / times.ours.median;
  const peak = peakOfCommand(["fs", ...args], { HADOOP_CONF_DIR: confDir }) / 2 ** 20;
  const met = ratio >= target && peak <= PEAK_MIB;
  return [
    work,
    withSpread(times.ours),
    withSpread(times.theirs),
    `${ratio.toFixed(1)}x`,
    peak.toFixed(0),
    `${target}x, ${PEAK_MIB} MiB: ${verdict(met)}`,
  ];
}

try {
  const oracle = new Oracle({ confDir });
  const tree = Array.from({ length: files }, (_, at) => ({
    path: `${home}/tree/d${at % 250}/${sparkFileName(at, 0)}`,
    length: 0,
  }));
  await writeFiles(oracle, tree).finally(() => oracle.close());
  const megabyte = randomBytes(1e6);
  for (let left = megabytes; left > 0; left--) appendFileSync(join(local, "large"), megabyte);
  // Three replicas on one machine would time its disk.
  const once = ["-D", "dfs.replication=1"];
  // A run this short needs more rounds for a steady median.
  const smallListing = (note: string = ""): Promise<string[]> =>
    compare(
      `-ls of ${formatCount(files / 250)} files${note}`,
      ["-ls", `${home}/tree/d0`],
      8,
      7 * usualRounds,
    );
  const rows = [
    await smallListing(),
    await compare(`-ls -R of ${formatCount(files)} files`, ["-ls", "-R", `${home}/tree`], 4),
    await compare(
      `-put of ${formatCount(megabytes)} MB`,
      [...once, "-put", "-f", join(local, "large"), home],
      1,
    ),
    await compare(
      `-get of ${formatCount(megabytes)} MB`,
      ["-get", "-f", `${home}/large`, join(local, "back")],
      1,
    ),
  ];
  // With this variable, Node 20 parses every certificate that it trusts before it runs any program.
  if (env.NODE_EXTRA_CA_CERTS) {
    delete env.NODE_EXTRA_CA_CERTS;
    rows.splice(1, 0, await smallListing(", without NODE_EXTRA_CA_CERTS"));
  }
  await output("cmp", [join(local, "large"), join(local, "back")]);
  console.log(`${describeMachine()}\n`);
  printTable(["Work", "splitwright, ms", "FsShell, ms", "Ratio", "Our peak, MiB", "Target"], rows);
} finally {
  await ours(["-rm", "-r", "-f", "-skipTrash", home]);
  rmSync(local, { recursive: true });
  await cluster?.stop();
}
