import { withBestHosts } from "./best-hosts.js";
import { NONE, PIECE_DOUBLES, type PackedColumns } from "./layout.js";
import type { PackingRule } from "./pieces.js";
import type { Workspace } from "../workspace.js";

export interface SparkRule extends PackingRule {
  readonly splitSize: number;
  readonly openCost: number;
  readonly maxPartitions: number;
  readonly totalBytes: number;
  /** The id of "localhost", which Spark takes for no location at all. */
  readonly localhost?: number;
}

/** The partitions of Spark's file scan, in Spark's order. */
export async function packForSpark(space: Workspace, rule: SparkRule): Promise<PackedColumns> {
  const unsplittable = space.markUnsplittable(rule);
  const pieces = space.doubles(0);
  const cut = (onlyCount: boolean): number =>
    space.kernel.cutFiles(unsplittable.length, unsplittable, rule.splitSize, pieces, onlyCount);
  const count = cut(true);
  rule.admit(count);
  pieces.resize(count * PIECE_DOUBLES);
  cut(false);

  await space.pause();
  const parts = space.sortDescending(pieces, PIECE_DOUBLES);
  await space.pause();
  const firstPart = space.words(count + 1);
  const fill = (size: number): number =>
    space.kernel.fillPartitions(pieces, parts, count, size, rule.openCost, firstPart);
  let partitions = fill(rule.splitSize);
  if (partitions > rule.maxPartitions) {
    partitions = fill(Math.ceil((rule.totalBytes + count * rule.openCost) / rule.maxPartitions));
  }
  firstPart.length = partitions + 1;
  await space.pause();
  const choice = { homes: space.words(partitions, NONE), onlyTies: false, ignored: rule.localhost };
  return { ...withBestHosts(space, { pieces, parts, firstPart }, choice), order: space.counting(partitions) };
}
