import type { Analysis } from "./analysis.js";
import { FileSet } from "./file-set.js";

/** The files whose splits one rule decided. */
export interface FileGroup {
  readonly rule: string;
  readonly files: number;
  readonly bytes: number;
  /** Splits, or parts of splits for a planner that packs. */
  readonly pieces: number;
  readonly largestFile: string;
}

/** Most pieces first. */
export function fileGroups(analysis: Analysis): FileGroup[] {
  const { inventory } = analysis.plan;
  const groups = new Map<string, { files: FileSet; pieces: number }>();
  for (let file = 0, count = inventory.fileCount; file < count; file++) {
    const rule = ruleFor(analysis, file);
    let group = groups.get(rule);
    if (group === undefined) groups.set(rule, (group = { files: new FileSet(inventory, 1), pieces: 0 }));
    group.files.add(file);
    group.pieces += analysis.pieces[file];
  }
  return Array.from(groups, ([rule, { files, pieces }]) => ({
    rule,
    files: files.count,
    bytes: files.bytes,
    pieces,
    largestFile: inventory.path(files.largest[0]),
  })).sort((a, b) => b.pieces - a.pieces);
}

export function ruleFor({ plan, pieces, sizing, wholeFileCodec }: Analysis, file: number): string {
  const length = plan.inventory.length(file);
  const blockSize = plan.inventory.blockSize(file);
  if (length === 0) return "empty";
  if (pieces[file] > 1) return plan.packed ? "packed in parts" : `cut by ${sizing.decidedBy(blockSize)}`;
  const codec = wholeFileCodec(file);
  if (codec !== undefined) return `whole: ${codec.name} cannot be split`;
  if (plan.packed) return "packed whole";
  return length > sizing.sizeFor(blockSize) ? "whole: within 10% of a split" : "whole: fits in one split";
}
