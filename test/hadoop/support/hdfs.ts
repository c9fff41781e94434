import type { Configuration } from "../../../src/config/configuration.js";
import type { FileSystem } from "../../../src/fs/file-system.js";
import { Path } from "../../../src/core/fs/path.js";
import { Stores } from "../../../src/fs/stores.js";
import type { Observer } from "../../../src/core/support/observer.js";
import type { FaultProxy } from "../../support/fault-proxy.js";
import { clusterConfDir, clusterSetting } from "./cluster.js";
import type { Oracle } from "./oracle.js";

export interface HdfsFile {
  path: string;
  length: number;
  /** 1024 by default. */
  blockSize?: number;
  /** An erasure-coding policy. */
  policy?: string;
  /** Bytes to add after closing: to the last block, and then in a block of their own. */
  append?: number;
  appendInNewBlock?: number;
  /** Left open until the oracle ends. */
  open?: boolean;
}

export async function writeFiles(oracle: Oracle, files: HdfsFile[]): Promise<void> {
  await oracle.ask("WriteFiles", { files });
}

/** Runs `use` on the file system of a path, and closes it. */
export async function withFileSystem<T>(
  path: string,
  conf: Configuration,
  use: (fileSystem: FileSystem, path: Path) => Promise<T>,
  observer?: Observer,
): Promise<T> {
  const stores = new Stores(conf, observer);
  try {
    return await use(await stores.of(new Path(path)), new Path(path));
  } finally {
    await stores.close();
  }
}

/** The methods that clients have called through a proxy. */
export function rpcCalls({ requests }: FaultProxy): string[] {
  return (
    Buffer.concat(requests)
      .toString("latin1")
      .match(/get(Listing|FileInfo|BlockLocations)/g) ?? []
  );
}

export interface NameNode {
  rpcPort: number;
  httpPort: number;
  /** One of its JMX beans. */
  bean(name: string): Promise<Record<string, number | string>>;
}

/** The active NameNode, then the standby. */
export async function nameNodes(confDir: string = clusterConfDir()): Promise<NameNode[]> {
  const nodes = ["nn1", "nn2"].map((id) => {
    const [rpcPort, httpPort] = ["rpc", "http"].map((kind) =>
      Number(clusterSetting(`dfs.namenode.${kind}-address.testcluster.${id}`, confDir).split(":")[1]),
    );
    const bean = async (name: string) =>
      (await (await fetch(`http://127.0.0.1:${httpPort}/jmx?qry=${name}`)).json()).beans[0];
    return { rpcPort, httpPort, bean };
  });
  const reply = await fetch(`http://127.0.0.1:${nodes[0].httpPort}/isActive`);
  await reply.text();
  return reply.ok ? nodes : nodes.reverse();
}
