import fs from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { clusterConfDir } from "./cluster.js";
import { Oracle } from "./oracle.js";

const BLOCKS = ["-files", "-blocks"];
const RECURSIVE = { "mapreduce.input.fileinputformat.input.dir.recursive": "true" };

/**
 * Makes a tree on the cluster, and returns what Hadoop's tools print for it and the splits that Hadoop plans on
 * it, by file name. The tree's directory is spelled /data in all of them, and its owner hdfs.
 */
export async function recordListings(): Promise<Record<string, string>> {
  const confDir = clusterConfDir();
  const scratch = fs.mkdtempSync(join(tmpdir(), "splitwright-listings-"));
  const root = `/tmp/listings-${scratch.slice(-6)}`;
  const oracle = new Oracle({ confDir });
  const run = (tool: string, ...args: string[]) => oracle.ask<string>("Listings$Run", { tool, args });
  const user = new RegExp(`(?<=[ \\t,])${userInfo().username}(?=[ \\t,])`, "g");
  const neutral = (text: string) => text.replaceAll(root, "/data").replace(user, "hdfs");
  const image = join(scratch, "fsimage");

  // An image holds the whole cluster, and the rest of it is not ours to judge.
  const oiv = async (...args: string[]) =>
    (await run("oiv", "-p", "Delimited", "-i", image, ...args))
      .split(/^/m)
      .filter((line, index) => index === 0 || line.includes(root))
      .join("");

  try {
    await oracle.ask("Listings$MakeTree", { root, dataDir: join(fs.realpathSync(confDir), "../data") });
    await oracle.ask("Listings$FetchImage", { file: image });
    const plan = await oracle.plan({ paths: [root], settings: RECURSIVE });
    const recordings = {
      "fsck-locations.txt": await run("fsck", root, ...BLOCKS, "-locations", "-openforwrite"),
      "fsck-racks.txt": await run("fsck", root, ...BLOCKS, "-racks", "-openforwrite"),
      "fsck-details.txt": await run("fsck", root, ...BLOCKS, "-replicaDetails", "-openforwrite"),
      "fsck-closed-only.txt": await run("fsck", root, ...BLOCKS, "-locations"),
      "fsck-blocks.txt": await run("fsck", root, ...BLOCKS, "-openforwrite"),
      "fsck-files.txt": await run("fsck", root, "-files", "-openforwrite"),
      "fsck-summary.txt": await run("fsck", root),
      "ls.txt": await run("dfs", "-ls", "-R", root),
      "ls-e.txt": await run("dfs", "-ls", "-R", "-e", root),
      "ls-h.txt": await run("dfs", "-ls", "-R", "-h", root),
      "ls-shallow.txt": await run("dfs", "-ls", `${root}/plain`),
      "oiv.txt": await oiv(),
      "oiv-comma.txt": await oiv("-delimiter", ",", "-sp", "-ec"),
      "splits.jsonl": plan.splits
        .map(
          ({ path, start, length }) =>
            `${JSON.stringify({ path: path!.replace(/^hdfs:\/\/[^/]*/, ""), start, length })}\n`,
        )
        .join(""),
    };
    return Object.fromEntries(Object.entries(recordings).map(([name, text]) => [name, neutral(text)]));
  } finally {
    await run("dfs", "-rm", "-r", "-skipTrash", root).finally(() => oracle.close());
    fs.rmSync(scratch, { recursive: true });
  }
}
