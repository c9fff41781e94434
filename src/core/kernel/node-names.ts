import { WireBytes } from "../support/wire-bytes.js";
import type { NodeTable } from "./columns.js";
import { fieldCount, NodeEntry } from "./layouts.js";

/** The names of all nodes, ready to be copied into job.splitmetainfo. */
export interface EncodedNodes {
  /** Hadoop Texts, each padded to whole words of 8 bytes. */
  readonly names: Uint8Array;
  /** A NodeEntry for each node. */
  readonly entries: Uint32Array;
  readonly longest: number;
}

const known = new WeakMap<NodeTable, EncodedNodes>();

/** As a Hadoop Text: the length, and then UTF-8. */
export function encodedText(text: string): Uint8Array {
  return new WireBytes().text(text).finish();
}

/** For the nodes of a sealed inventory. */
export function encodedNodes(nodes: NodeTable): EncodedNodes {
  let encoded = known.get(nodes);
  if (encoded) return encoded;
  const texts = nodes.names.map(encodedText);
  let end = 0;
  const starts = texts.map(({ length }) => (end += (length + 7) & ~7) - ((length + 7) & ~7));
  const names = new Uint8Array(end);
  texts.forEach((text, name) => names.set(text, starts[name]));
  const entries = new Uint32Array(nodes.hostOf.length * fieldCount(NodeEntry));
  nodes.hostOf.forEach((host, node) => {
    const address = nodes.addressOf[node];
    entries.set(
      [starts[host], texts[host].length, starts[address], texts[address].length],
      node * fieldCount(NodeEntry),
    );
  });
  const longest = texts.reduce((most, { length }) => Math.max(most, length), 0);
  known.set(nodes, (encoded = { names, entries, longest }));
  return encoded;
}
