import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { maskText } from "../../core/config/secrets.js";
import { LineSplitter, type RecordBatch } from "../../records/line-splitter.js";
import { SplitwrightError } from "../../core/support/errors.js";
import type { Task } from "../task.js";
import { findProgram, splitCommand } from "./command.js";
import { commandEnvironment } from "./environment.js";
import type { OutputReader } from "./protocols.js";

/**
 * Node connects a child by sockets, on which opening /dev/stdin or /dev/stderr fails, and scripts do open them.
 * So each stream passes through `cat`, which gives the command true pipes. All four processes report their
 * status on descriptor 3, since a `cat` that dies looks to its neighbours like the end of the data.
 */
const WITH_PIPES = `exec 5>&1
{ { command -p cat 2>/dev/null; echo stdin $? >&3; } |
  { (exec "$@" 2>&4 3>&- 4>&- 5>&-); echo command $? >&3; } |
  { command -p cat >&5; echo stdout $? >&3; }
} 4>&1 | { command -p cat >&2; echo stderr $? >&3; }`;

/** The shell's status for a process that SIGPIPE ended: its reader had gone. */
const BROKEN_PIPE = 128 + 13;
/** Hadoop's buffer in front of a command. Input that fits it is dropped without an error. */
const HADOOP_BUFFER_BYTES = 128 * 1024;
const MAX_LOG_LINE_BYTES = 1 << 24;

/** One of a job's streaming commands, run in the current directory. */
export class Command {
  readonly name: string;

  constructor(
    private readonly task: Task,
    role: "mapper" | "combiner" | "reducer",
    private readonly line: string,
  ) {
    this.name = `the ${role} \`${maskText(line)}\``;
  }

  /**
   * Feeds the command while `reader` takes what it prints. The input may reuse its buffer for every chunk.
   * Nothing more is read from the command until `afterChunk` has resolved. False if the command ended so long
   * before its input did that Hadoop would have met a broken pipe.
   */
  async run(
    input: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
    reader: OutputReader,
    afterChunk?: () => Promise<void>,
  ): Promise<boolean> {
    const [program, ...rest] = splitCommand(this.line);
    const child = spawn(
      "/bin/sh",
      ["-c", WITH_PIPES, "sh", findProgram(program, ["."]) ?? program, ...rest],
      {
        env: commandEnvironment(this.task.conf),
        stdio: ["pipe", "pipe", "pipe", "pipe"],
      },
    );
    await once(child, "spawn");
    let offered = 0;
    let refused = false;
    // Each write hears of the failure too.
    child.stdin.on("error", () => {});
    const writeInput = async (): Promise<void> => {
      for await (const chunk of input) {
        offered += chunk.length;
        refused ||= Boolean(await new Promise<unknown>((resolve) => child.stdin.write(chunk, resolve)));
        if (refused && offered > HADOOP_BUFFER_BYTES) break;
      }
      child.stdin.end();
    };
    const readOutput = async (): Promise<void> => {
      for await (const chunk of child.stdout) {
        reader.push(chunk);
        this.task.reporter.progress();
        if (afterChunk) await afterChunk();
      }
    };
    const [reports] = await Promise.all([
      text(child.stdio[3] as Readable),
      once(child, "close"),
      writeInput(),
      readOutput(),
      this.readLog(child.stderr),
    ]);
    const statuses = new Map(
      Array.from(reports.matchAll(/(\w+) (\d+)/g), ([, name, status]) => [name, Number(status)]),
    );
    this.checkStatuses(statuses);
    reader.finish();
    return !(refused || statuses.get("stdin") === BROKEN_PIPE) || offered <= HADOOP_BUFFER_BYTES;
  }

  private checkStatuses(statuses: ReadonlyMap<string, number>): void {
    for (const part of ["stdin", "stdout", "stderr", "command"]) {
      const status = statuses.get(part);
      if (status === 0 || (part === "stdin" && status === BROKEN_PIPE)) continue;
      if (part !== "command" || status === undefined) {
        const process =
          part === "command" ? "the shell that runs" : `the process that carries the ${part} of`;
        const how = status === undefined ? "was killed or did not start" : `ended with status ${status}`;
        throw new SplitwrightError(
          "TASK_CRASHED",
          `${process} ${this.name} ${how}, so records may be missing.`,
          {
            cure: "See whether something kills processes on this machine, or whether ulimit -u is too low.",
          },
        );
      }
      if (this.task.conf.getBoolean("stream.non.zero.exit.is.failure", true))
        throw new SplitwrightError("COMMAND_FAILED", `${this.name} failed with exit status ${status}.`);
    }
  }

  private async readLog(stream: Readable): Promise<void> {
    const splitter = new LineSplitter({ name: `the log of ${this.name}`, maxLineLength: MAX_LOG_LINE_BYTES });
    for await (const chunk of stream) {
      this.takeLogLines(splitter.push(chunk));
      this.task.reporter.progress();
    }
    this.takeLogLines(splitter.finish());
  }

  /** Obeys `reporter:` lines, and passes the others on to the task's log. */
  private takeLogLines({ data, count, starts, ends }: RecordBatch): void {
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
    if (log !== "") this.task.log(log);
  }
}
