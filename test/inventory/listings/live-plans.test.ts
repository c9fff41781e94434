// One tree is planned live and from each kind of saved listing, under each planner.
import fc from "fast-check";
import { expect, test } from "vitest";
import { Path } from "../../../src/core/fs/path.js";
import { writeSnapshot } from "../../../src/inventory/snapshot-writer.js";
import { planSplits } from "../../../src/plan/plan-splits.js";
import { codeOf, SplitwrightError } from "../../../src/core/support/errors.js";
import { startKeyServer } from "../../s3/support/key-server.js";
import { scratch } from "../../support/cli.js";
import { confOf } from "../support.js";
import * as print from "./printed-trees.js";
import type { TreeFile } from "./printed-trees.js";

const MIB = 2 ** 20;
const HDFS_BLOCK = 128 * MIB;
const RUNS = 2 * Number(process.env.FUZZ ?? 1);
const AZURE = "abfss://c@a.dfs.core.windows.net";

const PLANNERS = [
  ["file", {}],
  ["mapred", { "mapreduce.job.maps": 7 }],
  ["combine", { "mapreduce.input.fileinputformat.split.maxsize": 300 * MIB }],
  ["balanced", {}],
  ["spark", { "spark.default.parallelism": 6 }],
  ["tez", { "splitwright.tez.slots": 5 }],
  ["tez", { "splitwright.tez.slots": 5, "hive.execution.engine": "tez" }],
] as const;

const directory = fc.constantFrom("d", "d-1", "d=1", "d=2", "e", "é", "_temporary", ".hive-staging", "_c=1");
const name = fc.oneof(
  fc.constantFrom("a b", "d.csv", "big.gz", "z", "_SUCCESS", ".a.crc"),
  fc.nat(9).map((n) => `part-${n}`),
);
const treeFile = fc
  .record({
    directories: fc.array(directory, { maxLength: 2 }),
    name,
    length: fc.oneof(
      fc.constant(0),
      fc.nat(40 * MIB),
      fc.nat(700).map((n) => n * MIB),
    ),
    node: fc.nat(5),
  })
  .map(({ directories, name, length, node }): TreeFile => {
    const blocks = Array.from({ length: Math.ceil(length / HDFS_BLOCK) }, (_, index) => {
      const nodes = [(node + index) % 6, (node + index + 3) % 6];
      return {
        offset: index * HDFS_BLOCK,
        length: Math.min(HDFS_BLOCK, length - index * HDFS_BLOCK),
        hosts: nodes.map((it) => `10.0.0.${it}`),
        racks: nodes.map((it) => `/r${it % 2}`),
      };
    });
    return { key: ["t", ...directories, name].join("/"), length, blockSize: HDFS_BLOCK, blocks };
  });
/** A file at the top makes /t the root of every listing. */
const TOP: TreeFile = { key: "t/top", length: 0, blockSize: HDFS_BLOCK, blocks: [] };
const trees = fc
  .uniqueArray(treeFile, { selector: ({ key }) => key, minLength: 8, maxLength: 30 })
  .map((files) => [...files, TOP]);

/** A store that lists the tree, and describes each file as `describe` says. */
function storeOf(root: string, files: TreeFile[], describe: (file: TreeFile) => object) {
  const entries = print.entriesOf(files).map(({ key, file }) => ({
    path: new Path(`${root}/${key}`),
    isDirectory: !file,
    ...{ length: file?.length ?? 0, blockSize: 0, modificationTime: 1, owner: "", permission: 0 },
    ...(file && describe(file)),
  }));
  const status = async (path: Path) => entries.find((entry) => `${entry.path}` === `${path}`);
  async function* list(path: Path) {
    const found = await status(path);
    if (!found) throw new SplitwrightError("NOT_FOUND", `${path} does not exist.`);
    yield found.isDirectory ? entries.filter((entry) => `${entry.path.parent}` === `${path}`) : [found];
  }
  if (root.startsWith("gs:")) {
    // Google's connector lists shorter names first.
    const spelled = ({ path, isDirectory }) => `${path}${isDirectory ? "/" : ""}`;
    entries.sort((a, b) => spelled(a).length - spelled(b).length || (spelled(a) < spelled(b) ? -1 : 1));
  }
  async function* read(_: Path, { start, end }) {
    yield Buffer.alloc(end - start, "text\n");
  }
  return { root: new Path(`${root}/`), status, list, read, close: async () => {} };
}

function onLocalhost(length: number, blockSize: number) {
  const offsets = Array.from({ length: Math.ceil(length / blockSize) }, (_, index) => index * blockSize);
  return offsets.map((offset) => ({
    offset,
    length: Math.min(blockSize, length - offset),
    hosts: ["localhost"],
  }));
}

interface Store {
  readonly root: string;
  /** Gives what `planSplits` needs to reach the tree. */
  open(files: TreeFile[]): Promise<{ fileSystems?: object[]; settings?: object; close?(): void }>;
  readonly listings: Record<string, (files: TreeFile[]) => string>;
  /** The planners whose count rests only on what the listings hold. All by default. */
  readonly planners?: readonly string[];
}

const supplied = (root: string, describe: (file: TreeFile) => object) => ({
  root,
  open: async (files: TreeFile[]) => ({ fileSystems: [storeOf(root, files, describe)] }),
});
const hdfs = supplied("hdfs://nn", ({ blockSize, blocks }) => ({ blockSize, blocks }));
const onS3 = (scheme: string): Store => ({
  root: `${scheme}://bucket`,
  async open(files) {
    const { port, close } = await startKeyServer(
      files.map(({ key }) => key),
      (key) => files.find((file) => file.key === key)?.length,
    );
    const options = {
      endpoint: `http://127.0.0.1:${port}`,
      "path.style.access": true,
      "access.key": "a",
      "secret.key": "s",
    };
    return {
      settings: Object.fromEntries(Object.entries(options).map(([key, value]) => [`fs.s3a.${key}`, value])),
      close,
    };
  },
  listings: {
    "aws s3 ls": print.s3Ls,
    s3api: print.s3api,
    "S3 Inventory": print.s3Inventory,
    rclone: print.rclone,
    ls: (files) => print.ls(files, "s3a://bucket"),
    "JSON Lines": (files) => print.jsonLines(files, "s3a://bucket", false),
  },
});

const STORES: Record<string, Store> = {
  HDFS: {
    ...hdfs,
    listings: { fsck: print.fsck, "JSON Lines": (files) => print.jsonLines(files, "hdfs://nn", true) },
  },
  "HDFS, from listings without hosts": {
    ...hdfs,
    listings: { ls: print.ls, oiv: print.oivDelimited, "oiv XML": print.oivXml },
    planners: ["file", "mapred", "spark"],
  },
  S3A: onS3("s3a"),
  "S3 on EMR": onS3("s3"),
  "Google Cloud Storage": {
    ...supplied("gs://bucket", () => ({ blockSize: 64 * MIB })),
    listings: { gsutil: print.gsutil, rclone: print.rclone },
  },
  Azure: {
    ...supplied(AZURE, ({ length }) => ({ blockSize: 256 * MIB, blocks: onLocalhost(length, 256 * MIB) })),
    listings: { az: print.az },
  },
};

test.each(Object.entries(STORES))(
  "%s",
  { timeout: 60_000 * RUNS },
  async (_, { root, open, listings, planners }) => {
    let tasks = 0;
    const property = fc.asyncProperty(trees, async (files) => {
      const home = scratch(
        Object.fromEntries(Object.entries(listings).map(([name, print]) => [name, print(files)])),
      );
      const { fileSystems, settings, close } = await open(files);
      try {
        for (const [planner, own] of PLANNERS.filter(([name]) => planners?.includes(name) ?? true)) {
          const conf = () => confOf({ "fs.defaultFS": root, ...settings, ...own });
          const plan = (options: object) =>
            planSplits({ conf: conf(), planner, recursive: true, ...options });
          const live = await plan({ paths: `${root}/t`, fileSystems });
          tasks += live.count;
          await writeSnapshot(live.inventory, `${home}/snapshot`);
          for (const name of [...Object.keys(listings), "snapshot"]) {
            // Without a path, nothing says that s3a:// in a listing stands for s3://.
            const needsPath = root.startsWith("s3:") && /^(?:ls|JSON Lines)$/.test(name);
            for (const paths of needsPath ? [`${root}/t`] : [`${root}/t`, undefined]) {
              const count = await plan({ paths, inventory: `${home}/${name}` }).then(
                ({ count }) => count,
                codeOf,
              );
              expect(count, `${planner} from ${name} at ${paths}`).toBe(live.count);
            }
          }
        }
      } finally {
        close?.();
      }
    });
    await fc.assert(property, { seed: 23, numRuns: RUNS, endOnFailure: true });
    expect(tasks).toBeGreaterThan(20 * RUNS);
  },
);
