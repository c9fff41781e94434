import type { Configuration } from "../config/configuration.js";
import { Key } from "../core/config/keys.js";
import { listEntries } from "../fs/contents.js";
import type { FileSystem } from "../fs/file-system.js";
import type { Path } from "../core/fs/path.js";
import { limiter } from "../support/concurrency.js";
import { codeOf, SplitwrightError } from "../core/support/errors.js";

export function committerVersion(conf: Configuration): 1 | 2 {
  const version = conf.getInt(Key.committerVersion, 2);
  if (version === 1 || version === 2) return version;
  throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(Key.committerVersion)}.`, {
    cure: "Only 1 or 2 algorithm version is supported.",
  });
}

/** Hadoop's FileOutputCommitter. It also makes the output directory, and a job that fails leaves nothing of its own. */
export class FileOutputCommitter {
  private readonly version: 1 | 2;
  private readonly marksSuccess: boolean;
  private readonly pending: Path;
  private readonly committedTasks: Path[] = [];
  /** What the job has put in the output directory. Others may write there too. */
  private readonly published: Path[] = [];
  /** Two tasks may bring the same sub-directory. */
  private readonly oneAtATime = limiter(1);

  constructor(
    private readonly fileSystem: FileSystem,
    private readonly output: Path,
    conf: Configuration,
  ) {
    this.version = committerVersion(conf);
    this.marksSuccess = conf.getBoolean(Key.markSuccess, true);
    this.pending = output.child("_temporary").child("0");
  }

  /** The directory is made under another name and renamed, since only a rename can be won by just one job. */
  async setupJob(jobId: string): Promise<void> {
    const draft = this.output.parent.child(`_${jobId}`);
    try {
      await this.fileSystem.mkdirs(draft.child("_temporary").child("0").child("_temporary"));
      await this.fileSystem.rename(draft, this.output);
    } catch (error) {
      await this.fileSystem.delete(draft, { recursive: true }).catch(() => {});
      if (codeOf(error) !== "ALREADY_EXISTS") throw error;
      throw new SplitwrightError(
        "OUTPUT_EXISTS",
        `Output directory ${this.output} already exists: another job has just made it.`,
        { cure: "Choose another." },
      );
    }
  }

  workPath(attemptId: string): Path {
    return this.pending.child("_temporary").child(attemptId);
  }

  setupTask(attemptId: string): Promise<void> {
    return this.fileSystem.mkdirs(this.workPath(attemptId));
  }

  async commitTask(attemptId: string): Promise<void> {
    if (this.version === 2)
      return this.oneAtATime(() => this.moveInto(this.workPath(attemptId), this.output));
    const committed = this.pending.child(taskIdOf(attemptId));
    await this.fileSystem.rename(this.workPath(attemptId), committed);
    this.committedTasks.push(committed);
  }

  async abortTask(attemptId: string): Promise<void> {
    await this.fileSystem.delete(this.workPath(attemptId), { recursive: true });
  }

  /** Everything but the mark of success. */
  async commitJob(): Promise<void> {
    for (const task of this.committedTasks) await this.moveInto(task, this.output);
    await this.fileSystem.delete(this.pending.parent, { recursive: true });
  }

  async markSuccess(): Promise<void> {
    if (!this.marksSuccess) return;
    const mark = this.output.child("_SUCCESS");
    this.published.push(mark);
    await this.fileSystem.create(mark, new Uint8Array(), { overwrite: true });
  }

  abortJob(): Promise<void> {
    const { fileSystem, output } = this;
    return this.oneAtATime(async () => {
      for (const path of [this.pending.parent, ...this.published])
        await fileSystem.delete(path, { recursive: true });
      if ((await fileSystem.status(output)) && (await listEntries(fileSystem, output)).length === 0)
        await fileSystem.delete(output);
    });
  }

  private async moveInto(from: Path, to: Path): Promise<void> {
    for (const { path, isDirectory } of await listEntries(this.fileSystem, from)) {
      const target = to.child(path.name);
      if (isDirectory && (await this.fileSystem.status(target))?.isDirectory)
        await this.moveInto(path, target);
      else {
        await this.fileSystem.rename(path, target).catch((error: unknown) => {
          if (codeOf(error) !== "ALREADY_EXISTS") throw error;
          throw new SplitwrightError("OUTPUT_CLASH", `two tasks wrote ${target}.`, {
            cure: "Put the task's number in the name.",
          });
        });
        this.published.push(target);
      }
    }
  }
}

export function taskIdOf(attemptId: string): string {
  return attemptId.replace(/^attempt(.*)_\d+$/, "task$1");
}
