import { Key } from "../core/config/keys.js";
import { Path } from "../core/fs/path.js";
import type { Stores } from "../fs/stores.js";
import { listRanges } from "../core/kernel/cut.js";
import { LineGrouper, LineGroups } from "../core/kernel/line-groups.js";
import { Workspace } from "../core/kernel/workspace.js";
import { codecFor, configuredCodecs, type CodecInfo } from "../core/records/codec-suffixes.js";
import { InputFile } from "../records/split-data.js";
import type { WarningCode } from "../core/support/codes.js";
import { SplitwrightError } from "../core/support/errors.js";
import { formatCount, plural } from "../core/support/format.js";
import type { PlanRequest } from "../core/plan/planner.js";
import type { BlockCut } from "../core/plan/planners/block-cut.js";

const FILES_AT_ONCE = 16;
/** Each group of lines takes a row of its own in the kernel's memory. */
const MAX_GROUPS = 40_000_000;

/** Reads every file, and ends a split after each `lines` lines. */
export async function scanLines(request: PlanRequest, stores: Stores, lines: number): Promise<BlockCut> {
  const { inventory, engine } = request;
  const stretches = inventory.stretches(engine);
  const space = new Workspace(stretches[0]);
  try {
    const scan = new LineScan(request, stores, lines, space);
    const cuts: LineGroups[] = [];
    for (const { first, count } of stretches) {
      const groups = new LineGroups();
      for (let done = 0; done < count; done += FILES_AT_ONCE) {
        const files = Math.min(FILES_AT_ONCE, count - done);
        const ends = await scan.all(Array.from({ length: files }, (_, index) => first + done + index));
        ends.forEach((groupEnds, index) => groups.add(done + index, groupEnds));
      }
      cuts.push(groups);
    }
    scan.warn();
    const runs = stretches.map((stretch, index) => listRanges(stretch, cuts[index].ranges(), false));
    return { runs, count: scan.groups };
  } finally {
    space.close();
  }
}

class LineScan {
  groups = 0;
  private readonly grouper: LineGrouper;
  private readonly codecs: readonly CodecInfo[];
  private readonly totalBytes: number;
  private bytesRead = 0;
  private readonly failures: unknown[] = [];
  /** The rows of the files that deserve a warning. */
  private readonly compressed: number[] = [];
  private readonly blankFirstLine: number[] = [];

  constructor(
    private readonly request: PlanRequest,
    private readonly stores: Stores,
    private readonly lines: number,
    space: Workspace,
  ) {
    this.grouper = new LineGrouper(space, this.lines);
    this.codecs = configuredCodecs(request.conf, request.observer);
    this.totalBytes = request.inventory.totalBytes;
  }

  /** Where the groups of each file end. After a failure it waits for the other reads, which use the kernel. */
  async all(files: readonly number[]): Promise<Float64Array[][]> {
    const fail = (error: unknown): never[] => (this.failures.push(error), []);
    const ends = await Promise.all(files.map((file) => this.groupEnds(file).catch(fail)));
    if (this.failures.length > 0) throw this.failures[0];
    return ends;
  }

  warn(): void {
    const { inventory, observer } = this.request;
    const warnOf = (files: number[], code: WarningCode, text: string): void => {
      if (files.length === 0) return;
      const example = inventory.path(files.reduce((a, b) => Math.min(a, b)));
      observer.onWarning?.({
        code,
        message: `in ${plural(files.length, "file")}, such as ${example}, ${text}`,
      });
    };
    warnOf(
      this.compressed,
      "LINES_OF_COMPRESSED_DATA",
      "the line endings were counted in compressed bytes, as Hadoop does, so tasks will get other numbers of lines, and Hadoop's reader may lose most of them. Decompress them first.",
    );
    warnOf(
      this.blankFirstLine,
      "FIRST_LINE_DOUBLED",
      "the first line is empty, and Hadoop's own reader would read it twice. Remove that line before running on a cluster.",
    );
  }

  private async groupEnds(file: number): Promise<Float64Array[]> {
    const { inventory } = this.request;
    const length = inventory.length(file);
    if (length === 0) return [];
    const ends: Float64Array[] = [];
    if (this.lines !== Infinity) {
      const spelling = inventory.path(file);
      const codec = codecFor(spelling, this.codecs);
      if (codec !== undefined) this.compressed.push(file);
      for await (const starts of this.grouper.groupStarts(this.read(new Path(spelling), length))) {
        if (codec?.splittable === false) throw cannotCut(spelling, codec);
        if (starts[0] === 1) this.blankFirstLine.push(file);
        this.count(starts.length);
        ends.push(starts);
      }
    }
    this.count(1);
    return [...ends, Float64Array.of(length)];
  }

  private async *read(path: Path, length: number): AsyncGenerator<Uint8Array> {
    const { signal, onProgress } = this.request.observer;
    for await (const chunk of new InputFile(await this.stores.of(path), path, length, { signal }).read(
      0,
      length,
    )) {
      if (this.failures.length > 0) return;
      signal?.throwIfAborted();
      this.bytesRead += chunk.length;
      onProgress?.({ step: "counting lines", done: this.bytesRead, total: this.totalBytes, unit: "bytes" });
      yield chunk;
    }
  }

  private count(groups: number): void {
    this.groups += groups;
    if (this.groups <= MAX_GROUPS) return;
    throw new SplitwrightError(
      "TOO_MANY_SPLITS",
      `the plan would have more than ${formatCount(MAX_GROUPS)} splits.`,
      { cure: `Raise ${this.request.conf.describe(Key.linesPerMap)}.` },
    );
  }
}

function cannotCut(path: string, codec: CodecInfo): SplitwrightError {
  return new SplitwrightError(
    "CANNOT_SPLIT",
    `the nline planner would cut ${path}, but no task can start in the middle of ${codec.name} data; ` +
      "on Hadoop those tasks fail.",
    { cure: "Decompress the file, or choose another planner." },
  );
}
