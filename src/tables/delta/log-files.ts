import type { FileStatus } from "../../fs/file-system.js";
import type { Path } from "../../core/fs/path.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { damagedTable } from "../table-store.js";

/** The files that make up one version of a table. */
export interface LogSegment {
  readonly version: number;
  /** The parts of the newest whole checkpoint that is not after the version. */
  readonly checkpoint: readonly FileStatus[];
  /** The commits since that checkpoint, the newest first. */
  readonly commits: readonly FileStatus[];
}

const COMMIT = /^(\d{20})\.json$/;
const CHECKPOINT =
  /^(\d{20})\.checkpoint(?:\.parquet|\.(\d{10})\.(\d{10})\.parquet|\.[^.]+\.(?:json|parquet))$/;

/** What `_delta_log` holds. Compacted commits only repeat others, and `_last_checkpoint` is only a hint. */
export class LogFiles {
  readonly commits = new Map<number, FileStatus>();
  readonly latest: number = -1;
  private readonly checkpoints = new Map<number, FileStatus[]>();

  constructor(
    readonly directory: Path,
    entries: readonly FileStatus[],
  ) {
    const partsByWhole = new Map<string, FileStatus[]>();
    for (const entry of entries) {
      const match = COMMIT.exec(entry.path.name) ?? CHECKPOINT.exec(entry.path.name);
      if (match === null || entry.isDirectory) continue;
      const version = Number(match[1]);
      this.latest = Math.max(this.latest, version);
      if (match.length === 2) this.commits.set(version, entry);
      // A writer that failed leaves an empty checkpoint, or only some of its parts.
      else if (entry.length === 0) continue;
      else if (match[3] === undefined) this.checkpoints.set(version, [entry]);
      else {
        const whole = `${version}/${match[3]}`;
        const parts = partsByWhole.get(whole) ?? [];
        partsByWhole.set(whole, parts);
        if (parts.push(entry) === Number(match[3])) this.checkpoints.set(version, parts);
      }
    }
    if (this.latest < 0) {
      const cure =
        "If the table is a copy, copy its log again, whole. If it is no Delta table, remove that directory.";
      throw damagedTable(directory, "it holds no commit", cure);
    }
  }

  /** The first version that can still be rebuilt. */
  get earliest(): number {
    return this.commits.has(0) ? 0 : [...this.checkpoints.keys()].reduce((a, b) => Math.min(a, b), Infinity);
  }

  segmentAt(version: number): LogSegment {
    if (version > this.latest || (version < this.earliest && this.earliest <= this.latest))
      throw this.noSuchVersion(`version ${version}`, `a version from ${this.earliest} to ${this.latest}`);
    const commits: FileStatus[] = [];
    let at = version;
    for (; at >= 0 && !this.checkpoints.has(at); at--) commits.push(this.commitAt(at, version));
    return { version, checkpoint: this.checkpoints.get(at) ?? [], commits };
  }

  commitAt(version: number, neededBy: number): FileStatus {
    const commit = this.commits.get(version);
    if (commit !== undefined) return commit;
    const path = this.directory.child(`${String(version).padStart(20, "0")}.json`);
    throw damagedTable(path, `the log has a gap: this commit is missing, and version ${neededBy} needs it`);
  }

  noSuchVersion(what: string, choice: string): SplitwrightError {
    return new SplitwrightError(
      "NO_SUCH_VERSION",
      `the Delta table ${this.directory.parent} has no ${what}.`,
      {
        cure: `Choose ${choice}.`,
      },
    );
  }
}
