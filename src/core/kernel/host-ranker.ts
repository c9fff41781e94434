import type { Blocks } from "./blocks.js";

/** The twin of assembly/rank-hosts.ts, which explains the steps. Lazy iteration uses it on both engines. */
export class HostRanker {
  /** After `rank`: the nodes, best first. */
  readonly nodes: Uint32Array;
  private readonly nodeBytes: Float64Array;
  private readonly nodeStamp: Uint32Array;
  private readonly rackBytes: Float64Array;
  private readonly rackStamp: Uint32Array;
  private readonly rackArrival: Uint32Array;

  constructor(private readonly nodeRack: Uint32Array) {
    // There are no more racks than nodes.
    const count = nodeRack.length;
    this.nodes = new Uint32Array(count);
    this.nodeBytes = new Float64Array(count);
    this.nodeStamp = new Uint32Array(count);
    this.rackBytes = new Float64Array(count);
    this.rackStamp = new Uint32Array(count);
    this.rackArrival = new Uint32Array(count);
  }

  rank(blocks: Blocks, block: number, start: number, end: number): number {
    const { nodes, nodeBytes, nodeStamp, rackBytes, rackStamp, rackArrival, nodeRack } = this;
    let count = 0;
    let wanted = 0;
    for (; start < end && block < blocks.count; block++) {
      const stop = Math.min(end, blocks.end(block));
      wanted = blocks.select(block);
      for (let index = 0; index < wanted; index++) {
        const node = blocks.node(index);
        const rack = nodeRack[node];
        if (rackStamp[rack] === 0) rackArrival[rack] = count;
        if (nodeStamp[node] === 0) nodes[count++] = node;
        if (nodeStamp[node] !== block + 1) nodeBytes[node] += stop - start;
        if (rackStamp[rack] !== block + 1) rackBytes[rack] += stop - start;
        nodeStamp[node] = rackStamp[rack] = block + 1;
      }
      start = stop;
    }

    const kept = Math.min(wanted, count);
    for (let index = 1; index < count && kept > 0; index++) {
      const node = nodes[index];
      let place = index;
      for (let ahead = Math.min(index, kept); ahead > 0 && this.outranks(node, nodes[ahead - 1]); ahead--) {
        nodes[place] = nodes[ahead - 1];
        place = ahead - 1;
      }
      nodes[place] = node;
    }

    for (let index = 0; index < count; index++) {
      const node = nodes[index];
      nodeBytes[node] = nodeStamp[node] = rackBytes[nodeRack[node]] = rackStamp[nodeRack[node]] = 0;
    }
    return kept;
  }

  private outranks(node: number, other: number): boolean {
    const { nodeBytes, rackBytes, rackArrival } = this;
    const rack = this.nodeRack[node];
    const otherRack = this.nodeRack[other];
    if (rack === otherRack) return nodeBytes[node] > nodeBytes[other];
    if (rackBytes[rack] === rackBytes[otherRack]) return rackArrival[rack] < rackArrival[otherRack];
    return rackBytes[rack] > rackBytes[otherRack];
  }
}
