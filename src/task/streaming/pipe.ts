import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { maskText } from "../../config/secrets.js";
import { LineSplitter, type RecordBatch } from "../../records/line-splitter.js";
import { SplitwrightError } from "../../support/errors.js";
import { BufferedFile } from "../buffered-file.js";
import type { Task } from "../task.js";
import { findProgram, splitCommand } from "./command.js";
import { commandEnvironment } from "./environment.js";

/**
 * Node connects a child by sockets, on which opening /dev/stdin or /dev/stderr fails, and scripts do open them.
 * So each stream passes through `cat`, which gives the command true pipes. The status is the last failure's.
 */
const WITH_PIPES = `exec 5>&1
status=0$({ { command -p cat 2>/dev/null |
  { (exec "$@" 2>&4 3>&- 4>&- 5>&-) || printf ' %s' $? >&3; } |
  { command -p cat >&5 || printf ' %s' $? >&3; }
} 4>&1 | command -p cat >&2; } 3>&1)
exit \${status##* }`;

const CHUNK_BYTES = 1 << 16;

export type LineConsumer = (lines: RecordBatch) => void;

/** One of a job's streaming commands, run in the current directory. */
export class Command {
  private readonly name: string;

  constructor(
    private readonly task: Task,
    role: "mapper" | "combiner" | "reducer",
    private readonly line: string,
  ) {
    this.name = `the ${role} \`${maskText(line)}\``;
  }

  /** Feeds the command, which may reuse its buffer for every chunk, while `consume` takes what it prints. */
  async run(input: Iterable<Uint8Array> | AsyncIterable<Uint8Array>, consume: LineConsumer): Promise<void> {
    const child = spawn("/bin/sh", this.shellArguments(), { env: commandEnvironment(this.task.conf) });
    let stoppedReading = false;
    // Each write hears of the failure too.
    child.stdin.on("error", () => {});
    const feed = async (): Promise<void> => {
      for await (const chunk of input) {
        stoppedReading ||= Boolean(
          await new Promise<unknown>((resolve) => child.stdin.write(chunk, resolve)),
        );
        if (stoppedReading) break;
      }
      child.stdin.end();
    };
    const [[status, signal]] = await Promise.all([
      once(child, "close"),
      feed(),
      this.readLines(child.stdout, consume),
      this.readLines(child.stderr, (lines) => this.readLog(lines)),
    ]);
    this.checkExit(status ?? signal);
    if (stoppedReading) {
      this.task.warn({
        code: "INPUT_NOT_READ",
        message: `${this.name} ended before it had read all its input. Hadoop would fail the task with a broken pipe.`,
      });
    }
  }

  /** The same through files, for a combiner: spills happen in the middle of a call that cannot wait. */
  runBlocking(feed: (input: BufferedFile) => void, consume: LineConsumer): void {
    const paths = ["in", "out", "err"].map((name) => join(this.task.scratch, `combiner.${name}`));
    const input = new BufferedFile(paths[0]);
    feed(input);
    input.close();
    const stdio = paths.map((path, index) => openSync(path, index === 0 ? "r" : "w+"));
    const { status, signal, error } = spawnSync("/bin/sh", this.shellArguments(), {
      env: commandEnvironment(this.task.conf),
      stdio,
    });
    if (error) throw error;
    this.readFileLines(stdio[2], (lines) => this.readLog(lines));
    this.checkExit(status ?? signal);
    this.readFileLines(stdio[1], consume);
    for (const descriptor of stdio) closeSync(descriptor);
    for (const path of paths) rmSync(path);
  }

  private shellArguments(): string[] {
    const [program, ...rest] = splitCommand(this.line);
    return ["-c", WITH_PIPES, "sh", findProgram(program, ["."]) ?? program, ...rest];
  }

  private async readLines(stream: Readable, consume: LineConsumer): Promise<void> {
    const splitter = new LineSplitter({ name: `the output of ${this.name}` });
    for await (const chunk of stream) {
      consume(splitter.push(chunk));
      this.task.reporter.progress();
    }
    consume(splitter.finish());
  }

  private readFileLines(descriptor: number, consume: LineConsumer): void {
    const splitter = new LineSplitter({ name: `the output of ${this.name}` });
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    for (let count; (count = readSync(descriptor, chunk, 0, chunk.length, splitter.position)) > 0;) {
      consume(splitter.push(chunk.subarray(0, count)));
      this.task.reporter.progress();
    }
    consume(splitter.finish());
  }

  /** Obeys `reporter:` lines, and passes the others on to the task's log. */
  private readLog({ data, count, starts, ends }: RecordBatch): void {
    const { conf, reporter } = this.task;
    const prefix = conf.get("stream.stderr.reporter.prefix", "reporter:");
    let log = "";
    for (let index = 0; index < count; index++) {
      const line = data.toString("utf8", starts[index], ends[index]);
      const order = line.startsWith(prefix) ? line.slice(prefix.length).trimEnd() : "";
      const counter = /^counter:\s*([^,]*),([^,]*),([+-]?\d{1,19}),*$/.exec(order);
      if (counter) reporter.count(counter[1], counter[2], Number(counter[3]));
      else if (order.startsWith("status:")) reporter.setStatus(order.slice("status:".length).trim());
      else log += `${order === "" ? "" : "Cannot parse reporter line: "}${line}\n`;
    }
    if (log !== "") process.stderr.write(log);
  }

  private checkExit(status: number | string | null): void {
    if (status === 0 || !this.task.conf.getBoolean("stream.non.zero.exit.is.failure", true)) return;
    throw new SplitwrightError("COMMAND_FAILED", `${this.name} failed with exit status ${status}.`);
  }
}
