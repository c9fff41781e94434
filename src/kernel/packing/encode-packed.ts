import { WireWriter } from "../../support/data-streams.js";
import type { Stretch } from "../columns.js";
import type { EncodedChunk, EncodeOptions } from "../encode-runs.js";
import { PackedState, type PackedColumns } from "./layout.js";
import { Workspace } from "../workspace.js";

const CHUNK_BYTES = 256 * 1024;

/** The records of job.split and job.splitmetainfo, without the files' headers. */
export function* encodePackedSplits(
  stretch: Stretch,
  packed: PackedColumns,
  { className, maxHosts, firstOffset }: EncodeOptions,
): Generator<Omit<EncodedChunk, "capped">> {
  const space = new Workspace(stretch);
  try {
    const order = space.borrow(packed.order);
    const plan = [
      space.borrow(packed.pieces),
      space.borrow(packed.parts),
      space.borrow(packed.firstPart),
      space.borrow(packed.splitLength),
      space.borrow(packed.splitPlace),
      space.borrow(packed.placeStart),
      space.borrow(packed.placeHosts),
      order,
    ] as const;
    const state = space.doubles(Object.keys(PackedState).length, 0);
    state.array[PackedState.offset] = firstOffset;
    const name = space.bytesOf(new WireWriter().text(className).finish());
    const split = space.bytes(CHUNK_BYTES);
    const meta = space.bytes(CHUNK_BYTES);
    while (state.array[PackedState.position] < order.length) {
      const output = [maxHosts, split, meta, split.length] as const;
      space.kernel.encodePacked(state, ...plan, order.length, name, name.length, ...output);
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
