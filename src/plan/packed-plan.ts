import { Key } from "../config/keys.js";
import { PackedCursor } from "../kernel/packing/packed-cursor.js";
import { encodePackedSplits } from "../kernel/packing/encode-packed.js";
import { keepPacked, type PackedColumns } from "../kernel/packing/layout.js";
import type { PackingRule } from "../kernel/packing/pieces.js";
import { Workspace } from "../kernel/workspace.js";
import type { EngineName } from "../kernel/wasm.js";
import { unsplittableSuffixes } from "../records/codec-suffixes.js";
import { SplitwrightError } from "../support/errors.js";
import { formatBytes, formatCount, plural } from "../support/format.js";
import { Pace } from "../support/pace.js";
import type { PlanRequest } from "./planner.js";
import { COMBINE_SPLIT_CLASS, MAX_PARTS, metaHeader, SPLIT_HEADER } from "./split-format.js";
import { SplitPlan, type SplitCursor, type SplitFileChunk } from "./split-plan.js";

/** A plan of CombineFileSplits, held in columns (see src/kernel/packing/layout.ts). */
export class PackedPlan extends SplitPlan {
  readonly packed = true;
  readonly count: number;
  readonly release: () => void;
  private readonly engine: EngineName;
  private readonly className: string;

  /** Takes over what `pack` gave. */
  constructor(
    request: PlanRequest,
    private readonly packs: PackedColumns,
  ) {
    super(request);
    const { engine, observer } = request;
    this.release = keepPacked(this.packs);
    this.count = this.packs.order.length;
    this.engine = engine;
    this.className = COMBINE_SPLIT_CLASS[request.api];

    let capped = 0;
    for (const cursor = this.cursor(); cursor.next();) if (cursor.locate() > this.maxHosts) capped++;
    if (capped > 0) {
      const message = `the host lists of ${plural(capped, "split")} were cut to ${this.maxHosts}. Raise ${Key.maxLocations} to keep them whole.`;
      observer.onWarning?.({ code: "HOSTS_CAPPED", message });
    }
  }

  cursor(): SplitCursor {
    return new PackedCursor(this.packs);
  }

  encode(): Iterable<SplitFileChunk> {
    return this.records();
  }

  override *records(): Iterable<SplitFileChunk> {
    const { className, maxHosts, engine } = this;
    yield { split: SPLIT_HEADER, meta: metaHeader(this.count), done: 0 };
    const options = { className, maxHosts, firstOffset: SPLIT_HEADER.length };
    yield* encodePackedSplits(this.inventory.whole(engine), this.packs, options);
  }
}

/** Runs a packer, which needs all the files in one segment. */
export function pack(
  request: PlanRequest,
  packer: (space: Workspace) => Promise<PackedColumns>,
): Promise<PackedColumns> {
  const { inventory, engine, observer } = request;
  if (!Number.isSafeInteger(inventory.totalBytes)) {
    throw new SplitwrightError(
      "INPUT_TOO_LARGE",
      `the ${request.planner} planner packs less than 8 PiB at a time, and the input has ` +
        `${formatBytes(inventory.totalBytes)}.`,
      { cure: "Plan fewer paths, or use the file planner." },
    );
  }
  return Workspace.runPaced(inventory.whole(engine), new Pace(observer.signal), packer);
}

/** `sizeKey` is the setting that decides how finely files are cut, and `size` its value. */
export function packingRule(
  { conf, observer, inventory, splittable }: PlanRequest,
  sizeKey: string,
  size: number,
): PackingRule {
  const admit = (parts: number): void => {
    if (parts <= MAX_PARTS) return;
    const cure =
      inventory.totalBytes / size > parts / 2
        ? `Raise ${conf.describe(sizeKey)}.`
        : "The input has too many files or blocks: check its block size, or plan fewer paths.";
    throw new SplitwrightError(
      "TOO_MANY_SPLITS",
      `the input would be cut into ${formatCount(parts)} parts, and the limit is ${formatCount(MAX_PARTS)}.`,
      { cure },
    );
  };
  return { unsplittableSuffixes: unsplittableSuffixes(conf, observer), splittable, admit };
}
