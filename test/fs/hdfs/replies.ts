import { encodeProto, type ProtoFields } from "../../support/protobuf-writer.js";

// Builds the messages of a getListing reply.

export interface BlockSpec {
  length: number;
  nodes: number[];
  cached?: boolean[];
  corrupt?: boolean;
}

export interface EntrySpec {
  name: string;
  type?: number;
  blocks?: BlockSpec[];
  length?: number;
  open?: boolean;
  striped?: boolean;
}

/** Field 4 stands for the statistics that change from one reply to the next. */
const nodeInfo = (node: number, salt: number): ProtoFields => ({
  1: { 1: `10.0.0.${node}`, 2: `host${node}`, 3: `uuid-${node}`, 4: 9866 },
  4: salt,
  8: node % 3 ? `/rack${node % 3}` : undefined,
});

export function entry({ name, type = 2, blocks = [], length, open, striped }: EntrySpec): ProtoFields {
  let end = 0;
  const located = blocks.map((block) => ({
    1: { 1: "pool", 2: 2 ** 63, 4: block.length },
    2: (end += block.length) - block.length,
    3: block.nodes.map((node) => nodeInfo(node, end)),
    4: Number(block.corrupt ?? false),
    6: Uint8Array.from(block.cached ?? [], Number),
  }));
  const locations = type === 2 ? { 1: end, 2: located, 3: Number(open ?? false) } : undefined;
  return {
    1: type,
    2: name,
    3: length ?? end,
    5: "owner",
    11: 128,
    12: locations,
    17: striped ? { 1: "RS" } : undefined,
  };
}

export function listing(entries: EntrySpec[], remaining: number = 0): Buffer {
  return encodeProto({ 1: entries.map(entry), 2: remaining });
}
