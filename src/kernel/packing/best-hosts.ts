import type { Column } from "../arena.js";
import { BEST_HOSTS, NONE, type PackedColumns } from "./layout.js";
import type { Workspace } from "../workspace.js";

export interface HostChoice {
  /** By split: the host that wins ties, or NONE. */
  readonly homes: Column<Uint32Array>;
  readonly onlyTies: boolean;
  readonly ignored?: number;
}

/** Completes splits that have only their parts: each gets its length, and the hosts that hold most of it. */
export function withBestHosts(
  space: Workspace,
  { pieces, parts, firstPart }: Pick<PackedColumns, "pieces" | "parts" | "firstPart">,
  { homes, onlyTies, ignored = NONE }: HostChoice,
): Omit<PackedColumns, "order"> {
  const splits = firstPart.length - 1;
  const names = space.columns.hostStart.length - 1;
  const splitLength = space.doubles(splits);
  const placeStart = space.words(splits + 1);
  const placeHosts = space.words(splits * BEST_HOSTS);
  const scratch = [space.doubles(names, 0), space.words(names, 0), space.words(names)] as const;
  const output = [splitLength, placeStart, placeHosts] as const;
  space.kernel.describeSplits(
    pieces,
    parts,
    firstPart,
    splits,
    homes,
    onlyTies,
    ignored,
    ...scratch,
    ...output,
  );
  placeHosts.length = placeStart.array[splits];
  return {
    pieces,
    parts,
    firstPart,
    splitLength,
    splitPlace: space.counting(splits),
    placeStart,
    placeHosts,
  };
}
