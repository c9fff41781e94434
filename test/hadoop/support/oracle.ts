import { once } from "node:events";
import { createInterface } from "node:readline";
import { spawnJava, type JavaOptions } from "./java.js";

/** A line of our JSON Lines inventory. `racks` runs parallel to `hosts`. */
export interface StubFile {
  path: string;
  length: number;
  blockSize?: number;
  blocks?: { offset: number; length: number; hosts: string[]; racks?: string[]; cachedHosts?: string[] }[];
}

export interface PlanCase {
  /** Served by a stub file system. Without them, `paths` are real. */
  files?: StubFile[];
  /** One path or glob each. Without them, every one of `files` is planned, in order. */
  paths?: string[];
  settings?: Record<string, string>;
  planner?: "file" | "mapred" | "combine" | "nline";
  api?: "old" | "new";
}

export interface HadoopSplit {
  length: number;
  hosts: string[];
  path?: string;
  start?: number;
  cachedHosts?: string[];
  parts?: { path: string; start: number; length: number }[];
}

export interface HadoopPlan {
  /** In task order, with hosts as planned: only job.splitmetainfo caps them. */
  splits: HadoopSplit[];
  split: Buffer;
  metaInfo: Buffer;
}

/** Java's null arrives as an absent `value`. */
export interface Outcome<T> {
  value?: T;
  error?: { class: string; message: string };
}

export class HadoopError extends Error {
  constructor(
    readonly javaClass: string,
    message: string,
  ) {
    super(message);
  }
}

/** One JVM that says what Hadoop does. Calls may overlap; they are answered in order. */
export class Oracle {
  private readonly child;
  private readonly replies;
  private readonly closed;
  private stderr = "";

  constructor(options: JavaOptions = {}) {
    this.child = spawnJava("splitwright.Oracle", [], options);
    this.closed = once(this.child, "close");
    this.child.stderr.on("data", (chunk) => (this.stderr = (this.stderr + chunk).slice(-4000)));
    // The missing reply reports a dead JVM better than a broken pipe does.
    this.child.stdin.on("error", () => {});
    this.replies = createInterface({ input: this.child.stdout })[Symbol.asyncIterator]();
  }

  /** Runs the Oracle.Operation class named `op` with these fields. Hadoop's exception becomes a HadoopError. */
  async ask<T>(op: string, fields: object): Promise<T> {
    this.child.stdin.write(`${JSON.stringify({ ...fields, op })}\n`);
    const reply = await this.replies.next();
    if (reply.done) throw new Error(`the oracle ended:\n${this.stderr}`);
    const { value, error } = JSON.parse(reply.value) as Outcome<T>;
    if (error) throw new HadoopError(error.class, error.message);
    return value as T;
  }

  async plan(planCase: PlanCase): Promise<HadoopPlan> {
    const plan = await this.ask<{ splits: HadoopSplit[]; split: string; metaInfo: string }>("Plan", planCase);
    return {
      ...plan,
      split: Buffer.from(plan.split, "base64"),
      metaInfo: Buffer.from(plan.metaInfo, "base64"),
    };
  }

  /** Reads job.split and job.splitmetainfo from a local directory. */
  readSplits(
    directory: string,
    settings: Record<string, string> = {},
  ): Promise<(HadoopSplit & { className: string; metaLength: number })[]> {
    return this.ask("ReadSplits", { directory, settings });
  }

  /** One outcome for each step; Configure.java lists the steps. */
  configure(steps: string[][], defaults: boolean = false): Promise<Outcome<unknown>[]> {
    return this.ask("Configure", { steps, defaults });
  }

  async close(): Promise<void> {
    this.child.stdin.end();
    await this.closed;
  }
}
