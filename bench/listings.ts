// How fast saved listings and snapshots become columns.
//
//   npm run bench:listings [-- --scale 0.1]     1 is a million blocks in each shape

import { createHash } from "node:crypto";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import type { Inventory } from "../src/core/inventory/inventory.js";
import { readInventory } from "../src/inventory/read-inventory.js";
import { writeSnapshot } from "../src/inventory/snapshot-writer.js";
import { COLUMN_NAMES } from "../src/core/kernel/schema.js";
import { formatBytes } from "../src/core/support/format.js";
import { generate, jsonLinesOf, scaled, shapeName, SHAPES } from "./datasets.js";
import { plainRead, saveText } from "./files.js";
import { describeMachine, printTable, race, verdict, withSpread } from "./measure.js";
import { peakOfCommand } from "./processes.js";

const { values } = parseArgs({
  options: { scale: { type: "string", default: "1" }, rounds: { type: "string", default: "3" } },
});
const scale = Number(values.scale);
const timing = { rounds: Number(values.rounds), warmUps: 1 };
const directory = mkdtempSync(join(tmpdir(), "splitwright-bench-"));

/** The inventory as Hadoop 3's fsck -files -blocks -locations prints it. */
function* fsckOf(inventory: Inventory): Iterable<string> {
  const storages = inventory.nodes.addresses.map((_, node) => {
    const storage = `DS-${node.toString(16).padStart(8, "0")}-7142-4dc4-a4ba-f75a787f3c57`;
    return `DatanodeInfoWithStorage[10.12.${node >> 6}.${node & 63}:9866,${storage},DISK]`;
  });
  yield "FSCK started by hdfs (auth:SIMPLE) from /10.12.0.1 for path /data at Thu Jan 01 00:00:00 UTC 2026\n\n";
  for (let file = 0, id = 0; file < inventory.fileCount; file++) {
    const blocks = inventory.blocksOf(file);
    const path = inventory.path(file).replace("hdfs://nn:8020", "");
    yield `${path} ${inventory.length(file)} bytes, replicated: replication=3, ${blocks.count} block(s):  OK\n`;
    for (let block = 0; block < blocks.count; block++, id++) {
      const name = `BP-1075431206-10.12.0.1-1798219117157:blk_${2 ** 30 + id}_${1001 + id}`;
      const places = Array.from({ length: blocks.select(block) }, (_, at) => storages[blocks.node(at)]).join(
        ", ",
      );
      yield `${block}. ${name} len=${blocks.end(block) - blocks.end(block - 1)} Live_repl=3  [${places}]\n`;
    }
    yield "\n";
  }
  yield `Status: HEALTHY\n Total files:\t${inventory.fileCount}\n\nThe filesystem under path '/data' is HEALTHY\n`;
}

function digestOf(inventory: Inventory): string {
  const hash = createHash("sha1");
  for (const { columns } of inventory.stretches())
    for (const name of COLUMN_NAMES) hash.update(columns[name].view());
  return hash.digest("hex");
}

async function timeText(format: string, shape: string, file: string): Promise<string[]> {
  const wasm = () => readInventory(file, { engine: "wasm" });
  const ts = () => readInventory(file, { engine: "ts" });
  if (digestOf(await wasm()) !== digestOf(await ts()))
    throw new Error(`the engines disagree on ${format}, ${shape}`);
  // That comparison has warmed both up.
  const times = await race({ wasm, ts, read: () => plainRead(file, false) }, { ...timing, warmUps: 0 });
  const ratio = times.ts.median / times.wasm.median;
  const measured = [times.wasm, times.ts, times.read].map(withSpread);
  return [format, shape, formatBytes(statSync(file).size), ...measured, `${ratio.toFixed(1)}x`];
}

async function timeSnapshot(shape: string, inventory: Inventory): Promise<string[]> {
  const file = join(directory, "snapshot");
  const size = await writeSnapshot(inventory, file);
  if (digestOf(await readInventory(file)) !== digestOf(inventory))
    throw new Error(`the snapshot of ${shape} differs`);
  const { load, read } = await race({ load: () => readInventory(file), read: () => plainRead(file, true) });
  return [
    shape,
    formatBytes(size),
    withSpread(load),
    withSpread(read),
    `${(load.median / read.median).toFixed(1)}x`,
  ];
}

const listing = join(directory, "listing");
const text: string[][] = [];
const snapshots: string[][] = [];
let peak = 0;
try {
  for (const shape of SHAPES.slice(0, 2).map((shape) => scaled(shape, scale))) {
    const inventory = generate(shape);
    const name = shapeName(shape);
    text.push(await timeText("fsck", name, saveText(listing, fsckOf(inventory))));
    const jsonLines = saveText(listing, jsonLinesOf(inventory));
    text.push(await timeText("JSON Lines", name, jsonLines));
    if (shape.blocks === 1) {
      peak = peakOfCommand(["plan", "--inventory", jsonLines]);
      const described = function* (): Iterable<string> {
        let file = 0;
        for (const line of jsonLinesOf(inventory))
          yield `${line.slice(0, -2)},"modificationTime":${1.7e12 + file},"owner":"team${file++ % 40}"}\n`;
      };
      text.push(await timeText("JSON Lines, times and owners", name, saveText(listing, described())));
    }
    snapshots.push(await timeSnapshot(name, inventory));
  }
} finally {
  rmSync(directory, { recursive: true });
}

console.log(
  `${describeMachine()}. Milliseconds: median (min-max). Reading counts; files are in the page cache.\n`,
);
printTable(["Format", "Shape", "Size", "Kernel", "Parser alone", "Plain read", "Speed-up"], text);
printTable(["Snapshot", "Size", "Load", "Plain read", "Load / read"], snapshots);
console.log(
  `Peak of plan on the one-block files in JSON Lines: ${formatBytes(peak)}; 130 MiB: ${verdict(peak <= 130 * 2 ** 20)}.`,
);
