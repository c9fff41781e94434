import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import type { Counters } from "../../../src/runner/runner.js";
import { filesIn } from "../../runner/local/jobs.js";
import { jsonLines, splitwright } from "../../support/cli.js";
import { runJava } from "./java.js";

/** A directory in which a file's tests run the same jobs on Hadoop's local runner and on ours. */
export class Workshop {
  readonly directory = realpathSync(mkdtempSync(join(tmpdir(), "splitwright-")));

  constructor(files: Record<string, string | Uint8Array>) {
    afterAll(() => rmSync(this.directory, { recursive: true }));
    for (const [name, data] of Object.entries(files)) {
      mkdirSync(dirname(join(this.directory, name)), { recursive: true });
      writeFileSync(join(this.directory, name), data, { mode: 0o755 });
    }
  }

  /** Command lines as LocalJobs.java takes them, all in one JVM. */
  async runOnHadoop(lines: string[][]): Promise<Counters[]> {
    const { directory } = this;
    const local = [
      `-Dhadoop.tmp.dir=${directory}/tmp`,
      `-Dmapreduce.jobtracker.staging.root.dir=${directory}/tmp`,
    ];
    const input = JSON.stringify(lines.map(([kind, ...args]) => [kind, ...local, ...args]));
    return jsonLines((await runJava("splitwright.LocalJobs", [], { cwd: directory, input })).stdout);
  }

  /** Returns the counters that the command printed. */
  runOurs(args: string[]): Counters {
    const { status, stderr } = splitwright(["run", ...args], { cwd: this.directory });
    if (status !== 0) throw new Error(stderr);
    const groups = Array.from(stderr.matchAll(/^\t(\S.*)\n((?:\t\t.*\n)+)/gm), ([, group, lines]) => {
      const counters = Array.from(lines.matchAll(/\t\t(.*)=(.*)/g), ([, name, value]) => [
        name,
        Number(value),
      ]);
      return [group, Object.fromEntries(counters)];
    });
    return Object.fromEntries(groups);
  }

  /** Byte for byte, without Hadoop's checksum files. */
  output(name: string): Record<string, string> {
    const files = Object.entries(filesIn(join(this.directory, name), "latin1"));
    return Object.fromEntries(files.filter(([path]) => !path.endsWith(".crc")));
  }
}

/** The counters that depend on the job alone, and not on the runner's files or memory. */
export function recordCounters(counters: Counters): Record<string, number> {
  const rows = Object.entries(counters).flatMap(([group, named]) =>
    Object.entries(named)
      .filter(
        ([name]) => !group.startsWith("org.apache.") || /_RECORDS$|_GROUPS$|^MAP_OUTPUT_BYTES$/.test(name),
      )
      .map(([name, value]) => [`${group} ${name}`, value] as const),
  );
  return Object.fromEntries(rows.filter(([, value]) => value !== 0));
}

export function defining(settings: Record<string, string | number>): string[] {
  return Object.entries(settings).flatMap(([key, value]) => ["-D", `${key}=${value}`]);
}

/** Each case's line for one side. Hadoop's local runner asks for one map whatever the job says, unlike its cluster. */
export function linesOf(cases: Record<string, string[]>): (index: number, side: string) => string[] {
  const lines = Object.values(cases);
  return (index, side) => ["-D", "mapreduce.job.maps=1", ...lines[index], "-output", side + index];
}
