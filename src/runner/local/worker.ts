// The process in which tasks run, one after another. After a failure it is killed, so it cleans up nothing then.

import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import { Path } from "../../core/fs/path.js";
import { Stores } from "../../fs/stores.js";
import { codeOf, messageOf, SplitwrightError } from "../../core/support/errors.js";
import { taskIdOf } from "../../task/committer.js";
import { loadJobModule } from "../../task/load-module.js";
import { ModuleProgram, taskContext } from "../../task/module/module-program.js";
import { OutputFiles } from "../../task/output-files.js";
import { Reporter } from "../../task/reporter.js";
import { runMap, runReduce } from "../../task/run-task.js";
import { SortBuffer } from "../../task/sort/sort-buffer.js";
import { StreamingProgram } from "../../task/streaming/streaming-program.js";
import type { Task } from "../../task/task.js";
import type { Attempt, AttemptResult, FromWorker, ToWorker, Work, WorkerSetup } from "./messages.js";
import { RemoteFileSystem, StoreClient } from "./store-client.js";
import { namingLimit, trimLog } from "./supervision.js";

/** Node never unloads a module, so what one task's module holds stays until the process ends. */
const SPARE_MEMORY_BYTES = 200 << 20;

// Taken first, and hidden: some libraries talk to any parent that they find.
const sendToRunner = process.send!.bind(process);
process.send = undefined;
const send = (message: FromWorker): void => void sendToRunner(message, () => {});
const client = new StoreClient(send);

class Worker {
  /** The attempt that runs, or ran last. */
  task: Task | undefined;
  private readonly conf: Configuration;
  private readonly stores: Stores;
  private readonly reducers: number;
  private buffer: SortBuffer | undefined;

  constructor(private readonly setup: WorkerSetup) {
    this.conf = Configuration.fromXml(setup.jobXml);
    this.reducers = this.conf.getInt(Key.reduces, 1);
    const supplied = setup.suppliedRoots.map((root) => new RemoteFileSystem(new Path(root), client));
    this.stores = new Stores(this.conf, {}, supplied);
  }

  async run(attempt: Attempt): Promise<AttemptResult> {
    const scratch = join(this.setup.scratch, `${attempt.id}.${attempt.work.step}`);
    const task = this.newTask(attempt, scratch);
    this.task = task;
    task.reporter.progress();
    this.enterDirectory(join(scratch, "work"));
    const spills = await this.perform(task, attempt.work);
    process.chdir(this.setup.scratch);
    rmSync(scratch, { recursive: true, force: true });
    const wornOut =
      process.memoryUsage.rss() > this.setup.sortBytes + SPARE_MEMORY_BYTES ||
      process.getActiveResourcesInfo().includes("Timeout");
    return { counters: task.reporter.counters.rows(), spills, wornOut };
  }

  private async perform(task: Task, work: Work): Promise<string[]> {
    const { moduleFile, sortBytes, scratch } = this.setup;
    const job = moduleFile === undefined ? undefined : await loadJobModule(moduleFile);
    const committer = job?.committer;
    if (work.step !== "map" && work.step !== "reduce") {
      await committer?.[work.step]?.(taskContext(task));
      return [];
    }
    const program = job ? new ModuleProgram(job, task) : new StreamingProgram(task);
    let spills: string[] = [];
    await committer?.setupTask?.(taskContext(task));
    if (work.step === "reduce") await runReduce(task, program, work.spills);
    else {
      if (this.reducers > 0) this.buffer ??= new SortBuffer(sortBytes, this.reducers);
      spills = await runMap(task, program, work.input, this.buffer, scratch);
    }
    await task.output.close();
    await committer?.commitTask?.(taskContext(task));
    return spills;
  }

  private newTask({ id, phase, partition, workPath }: Attempt, scratch: string): Task {
    const { stores, reducers } = this;
    const conf = new Configuration(this.conf)
      .set("mapreduce.job.id", id.replace(/^attempt(.*)_[mr]_\d+_\d+$/, "job$1"))
      .set("mapreduce.job.local.dir", join(this.setup.scratch, "shared"))
      .set("mapreduce.task.id", taskIdOf(id))
      .set("mapreduce.task.ismap", phase === "map")
      .set(Key.attemptId, id)
      .set(Key.taskPartition, partition);
    if (workPath !== undefined) conf.set("mapreduce.task.output.dir", workPath);
    const reporter = new Reporter(this.setup.beatMilliseconds, ({ fraction, status }) =>
      send({ type: "beat", fraction: fraction(), status }),
    );
    return {
      phase,
      partition,
      attemptId: id,
      reducers,
      conf,
      stores,
      reporter,
      scratch,
      output: new OutputFiles(
        workPath === undefined ? undefined : new Path(workPath),
        stores,
        scratch,
        reporter,
      ),
      warn: (warning) => send({ type: "warning", warning }),
      log(text) {
        process.stderr.write(text);
        trimLog(process.stderr.fd);
      },
    };
  }

  private enterDirectory(directory: string): void {
    const { links } = this.setup;
    mkdirSync(directory, { recursive: true });
    process.chdir(directory);
    for (const [name, target] of links) symlinkSync(target, name);
    mkdirSync((process.env.TMPDIR = join(directory, "..", "tmp")));
  }
}

function fail(thrown: unknown): void {
  const error = namingLimit(thrown);
  if (!(error instanceof SplitwrightError)) console.error(error);
  const failure = { code: codeOf(error), message: messageOf(error) };
  send({ type: "failed", failure, lastRecord: worker?.task?.reporter.lastRecord });
}

let worker: Worker | undefined;
process.setSourceMapsEnabled(true);
process.on("uncaughtException", fail);
process.on("message", (message: ToWorker) => {
  if (message.type === "reply") client.receive(message);
  else if (message.type === "setup") worker = new Worker(message.setup);
  else worker!.run(message.attempt).then((result) => send({ type: "done", result }), fail);
});
