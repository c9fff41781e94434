import { WireWriter } from "../support/wire.js";
import * as baseline from "./baseline/encode-runs.js";
import { HostRanker } from "./baseline/rank-hosts.js";
import { boundKernel } from "./bind.js";
import type { InventoryColumns } from "./columns.js";
import { State, type RunEncoding, type SortedRuns } from "./encoding.js";
import { RunGatherer } from "./gather.js";
import type { EngineName } from "./wasm.js";

interface EncodeKernel {
  bindRanking(nodes: number, racks: number, list: number): void;
  encodeRuns(...addressesAndCounts: number[]): void;
}

/** Small enough for both buffers to stay in the processor's cache. */
const CHUNK_BYTES = 256 * 1024;
const SHARE_BYTES = 16;

export interface EncodeOptions {
  readonly className: string;
  readonly maxHosts: number;
  /** Where in job.split the first record will stand. */
  readonly firstOffset: number;
  readonly engine: EngineName;
}

export interface EncodedChunk {
  /** Views of the arena, valid until the next chunk or allocation. */
  readonly split: Uint8Array;
  readonly meta: Uint8Array;
  readonly done: number;
  /** How many splits so far lost hosts to the cap. */
  readonly capped: number;
}

/** The records of job.split and job.splitmetainfo, without the files' headers. */
export function* encodeRuns(
  columns: InventoryColumns,
  sorted: SortedRuns,
  { className, maxHosts, firstOffset, engine }: EncodeOptions,
): Generator<EncodedChunk> {
  const { arena } = columns;
  const nodes = columns.nodeRack.length;
  const ranking = arena.column(Uint8Array, nodes * (2 * SHARE_BYTES + 4));
  const batch = new RunGatherer(columns, sorted, engine);
  const encoding: RunEncoding = {
    ...sorted,
    batch,
    maxHosts,
    longestName: longestName(columns),
    state: arena.column(Float64Array, Object.keys(State).length),
    className: arena.columnOf(Uint8Array, new WireWriter().text(className).finish()),
    split: arena.column(Uint8Array, CHUNK_BYTES),
    meta: arena.column(Uint8Array, CHUNK_BYTES),
  };
  const { runs, order, state, split, meta } = encoding;
  ranking.array.fill(0);
  state.array.fill(0)[State.offset] = firstOffset;
  const ranker = new HostRanker(columns);

  const encodeInKernel = (): void => {
    const kernel = boundKernel<EncodeKernel>(columns);
    const shares = nodes * SHARE_BYTES;
    kernel.bindRanking(ranking.address, ranking.address + shares, ranking.address + 2 * shares);
    kernel.encodeRuns(
      state.address,
      order.address,
      batch.end,
      batch.tileShift,
      batch.tiles.address,
      batch.bytes.address,
      encoding.className.address,
      encoding.className.length,
      +sorted.ranked,
      maxHosts,
      encoding.longestName,
      split.address,
      meta.address,
      split.length,
    );
  };

  try {
    while (state.array[State.position] < order.length) {
      arena.holdResults([runs, order]);
      if (state.array[State.position] === batch.end) batch.next();
      if (engine === "wasm") encodeInKernel();
      else baseline.encodeRuns(columns, encoding, ranker);
      const fields = state.array;
      if (fields[State.splitBytes] === 0) {
        // One split's path or hosts outgrow a buffer.
        split.resize(split.length * 2);
        meta.resize(meta.length * 2);
        continue;
      }
      yield {
        split: split.array.subarray(0, fields[State.splitBytes]),
        meta: meta.array.subarray(0, fields[State.metaBytes]),
        done: fields[State.done],
        capped: fields[State.capped],
      };
    }
  } finally {
    for (const column of [meta, split, encoding.className, state, batch, ranking]) column.release();
  }
}

function longestName(columns: InventoryColumns): number {
  const starts = columns.nameStart.view();
  let longest = 0;
  for (let name = 1; name < starts.length; name++)
    longest = Math.max(longest, starts[name] - starts[name - 1]);
  return longest;
}
