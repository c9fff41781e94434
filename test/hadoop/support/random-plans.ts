import { seededRandom } from "../../../bench/datasets.js";
import { Key } from "../../../src/core/config/keys.js";
import type { StubFile } from "./oracle.js";

const DIRECTORIES = ["a", "b", "dt=1", "dt=2", "é", "a b", "_tmp", ".git", "x,y"];
const STEMS = [
  "p0",
  "p1",
  "p10",
  "a!",
  "a c",
  "ü",
  "日",
  "😀",
  "～",
  "Z",
  "q[1]",
  "q1",
  "100%",
  "s*r",
  "c+d",
  "{x}",
  "#",
  "_log",
  ".crc",
];
const SUFFIXES = [
  "",
  "",
  "",
  ".txt",
  ".txt",
  ".gz",
  ".GZ",
  ".bz2",
  ".snappy",
  ".lz4",
  ".zst",
  ".deflate",
  ".lzo",
];
const GLOBS = [
  ...[
    "*",
    "*",
    "*",
    "*",
    "**",
    "?",
    "??",
    "*.txt",
    "*.gz",
    "p*",
    "p?*",
    "dt=*",
    "dt=[1-2]",
    "[a-b]*",
    "[!a]*",
    "[^p]*",
  ],
  ...[
    "{a,b}",
    "{b,a,a}",
    "{p*,*.txt}",
    "{a/*,b}",
    "{a,{b,é}}",
    "{,a}*",
    "a",
    "_tmp",
    "_*",
    ".*",
    "*\\[*",
    "q[1]*",
  ],
  ...["s\\*r*", "*\\{x\\}*", "* *", "*%*", "*+*", "[é日😀]*", "x,y", "..", "[a", "{a", "[b-a]", "a}", "[]"],
];

export interface RandomPlan {
  files: StubFile[];
  paths?: string[];
  settings: Record<string, string>;
  planner: "file" | "mapred";
}

/** HDFS lists a directory by its names' signed bytes. */
function inHdfsOrder(a: StubFile, b: StubFile) {
  const keyOf = ({ path }: StubFile) => Buffer.from(path).map((byte) => (byte === 0x2f ? 0 : byte ^ 0x80));
  return Buffer.compare(keyOf(a), keyOf(b));
}

/** A layout, settings and input paths; the same for the same seed. */
export function randomPlan(seed: number): RandomPlan {
  const random = seededRandom(Math.imul(seed + 1, 0x9e3779b1));
  const below = (limit: number) => Math.floor(random() * limit);
  const pick = <T>(items: readonly T[]) => items[below(items.length)];
  const several = <T>(most: number, make: () => T) => Array.from({ length: 1 + below(most) }, make);

  const unit = pick([10, 100, 4096, 2 ** 27, 2 ** 40 + 1]);
  const hostCount = pick([1, 3, 8, 30]);
  const rackCount = pick([0, 1, 3]);
  const isRagged = random() < 0.4;
  const replicas = pick([1, 1, 2, 3, 3, 20]);
  const fewest = random() < 0.15 ? 0 : 1;

  function blocksOf(length: number, blockSize: number) {
    const blocks = [];
    for (let offset = 0; offset < length; offset += blocks.at(-1)!.length) {
      const count = random() < 0.1 ? fewest + below(replicas) : replicas;
      const ids = [...new Set(Array.from({ length: count }, () => below(hostCount)))];
      const hosts = ids.map((id) => `dn${id}.example.com`);
      blocks.push({
        offset,
        length: Math.min(length - offset, isRagged ? 1 + below(blockSize) : blockSize),
        hosts,
        racks: rackCount > 0 ? ids.map((id) => `/rack${id % rackCount}`) : undefined,
        cachedHosts: hosts.filter(() => random() < 0.1),
      });
    }
    return blocks;
  }

  const depth = pick([0, 0, 1, 1, 2]);
  const isEven = random() < 0.6;
  const files = several(25, (): StubFile => {
    const directories = Array.from({ length: isEven ? depth : below(depth + 1) }, () => pick(DIRECTORIES));
    const blockSize = unit * pick([1, 1, 1, 2]);
    const slopEdge = blockSize * below(4) + Math.floor(blockSize * 1.1) + below(3) - 1;
    const length = pick([0, 1, blockSize * below(6), slopEdge, below(blockSize), below(blockSize * 12)]);
    const path = ["hdfs://nn:8020/in", ...directories, pick(STEMS) + pick(SUFFIXES)].join("/");
    return { path, length, blockSize, blocks: blocksOf(length, blockSize) };
  });

  const size = () => Math.ceil(unit * pick([0.3, 0.5, 1, 2, 2.5, 0.25 + 4 * random()]));
  const choices: [key: string, chance: number, value: unknown][] = [
    [pick([Key.maxSize, "mapred.max.split.size"]), 0.4, size()],
    [
      pick([Key.minSize, "mapred.min.split.size"]),
      0.3,
      pick([0, -1, size(), size(), `0x${size().toString(16)}`]),
    ],
    [pick([Key.maps, "mapred.map.tasks"]), 0.5, pick([0, 1, 3, 7, 20, 90])],
    [Key.recursive, 0.5, pick([true, true, "TRUE", false])],
    [Key.ignoreSubdirs, 0.4, true],
    [Key.maxLocations, 0.15, pick([0, 1, 2, 30])],
  ];
  const pattern = () =>
    [
      pick(["/in", "hdfs://nn:8020/in", "/i*"]),
      ...Array.from({ length: below(depth + 2) }, () => pick(random() < 0.4 ? ["*"] : GLOBS)),
    ].join("/");
  return {
    files: [...new Map(files.map((file) => [file.path, file])).values()].sort(inHdfsOrder),
    paths: random() < 0.2 ? undefined : several(pick([1, 1, 3]), pattern),
    settings: Object.fromEntries(
      choices.filter(([, chance]) => random() < chance).map(([key, , value]) => [key, String(value)]),
    ),
    planner: pick(["file", "mapred"] as const),
  };
}
