import { WireWriter } from "../../support/wire.js";
import { encodePacked } from "../baseline/packing/encode.js";
import type { InventoryColumns } from "../columns.js";
import type { EncodedChunk, EncodeOptions } from "../encode-runs.js";
import { PackedState, type PackedColumns } from "./layout.js";
import { Workspace } from "./workspace.js";

const CHUNK_BYTES = 256 * 1024;

/** The records of job.split and job.splitmetainfo, without the files' headers. */
export function* encodePackedSplits(
  columns: InventoryColumns,
  packed: PackedColumns,
  { className, maxHosts, firstOffset, engine }: EncodeOptions,
): Generator<Omit<EncodedChunk, "capped">> {
  const { pieces, parts, firstPart, splitLength, splitPlace, placeStart, placeHosts, order } = packed;
  const plan = [pieces, parts, firstPart, splitLength, splitPlace, placeStart, placeHosts, order] as const;
  const space = new Workspace(columns, engine);
  try {
    const state = space.doubles(Object.keys(PackedState).length, 0);
    state.array[PackedState.offset] = firstOffset;
    const text = new WireWriter().text(className).finish();
    const name = space.bytes(text.length);
    name.array.set(text);
    const split = space.bytes(CHUNK_BYTES);
    const meta = space.bytes(CHUNK_BYTES);
    while (state.array[PackedState.position] < order.length) {
      columns.arena.holdResults(plan);
      const output = [maxHosts, split, meta, split.length] as const;
      space.call("encodePacked", encodePacked, state, ...plan, order.length, name, name.length, ...output);
      const fields = state.array;
      if (fields[PackedState.splitBytes] === 0) {
        // One path, or one split's hosts, outgrow a buffer.
        split.resize(split.length * 2);
        meta.resize(meta.length * 2);
        continue;
      }
      yield {
        split: split.array.subarray(0, fields[PackedState.splitBytes]),
        meta: meta.array.subarray(0, fields[PackedState.metaBytes]),
        done: fields[PackedState.position],
      };
    }
  } finally {
    space.close();
  }
}
