import type { InventoryColumns } from "./columns.js";
import { kernelOn } from "./wasm.js";

interface Bindings {
  bindFiles(bytes: number, starts: number, lengths: number, sizes: number, blocks: number): void;
  bindBlocks(ends: number, starts: number, nodes: number): void;
  bindNodes(hosts: number, addresses: number, racks: number, bytes: number, starts: number): void;
}

/** The kernel, told where the inventory's columns are now. Allocate first, then bind, then call. */
export function boundKernel<Exports>(columns: InventoryColumns): Exports {
  const kernel = kernelOn<Exports & Bindings>(columns.arena);
  kernel.bindFiles(
    columns.pathBytes.address,
    columns.pathStart.address,
    columns.fileLength.address,
    columns.blockSize.address,
    columns.firstBlock.address,
  );
  kernel.bindBlocks(columns.blockEnd.address, columns.firstReplica.address, columns.replicas.address);
  kernel.bindNodes(
    columns.nodeHost.address,
    columns.nodeAddress.address,
    columns.nodeRack.address,
    columns.nameBytes.address,
    columns.nameStart.address,
  );
  return kernel;
}
