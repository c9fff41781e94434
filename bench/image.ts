// From a NameNode's image to a plan, against HFSA and Hadoop's own viewer. Whole processes are timed.
//
//   npm run bench:image                        2 million files; needs Java and Maven. --oiv adds the viewer
//   npm run bench:image -- --large 100000000   one run on that many files; needs 14 GB of disk
//   npm run bench:image -- --large 60000000 --planner spark,tez    the same, with other planners; --short-names for 18 bytes

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { formatBytes, formatCount } from "../src/core/support/format.js";
import { packageFile } from "../src/support/package-file.js";
import { cached, javaArguments, OIV, resolveJars, tool } from "../test/hadoop/support/java.js";
import { PLANNER_CASES } from "./datasets.js";
import { describeMachine, printTable, race, verdict, withSpread } from "./measure.js";
import { peakOfCommand, runNode } from "./processes.js";
import { NAMINGS, writeWarehouseImage } from "./warehouse-image.js";

const { values } = parseArgs({
  options: {
    files: { type: "string", default: "2000000" },
    large: { type: "string" },
    planner: { type: "string", default: "file" },
    "short-names": { type: "boolean" },
    oiv: { type: "boolean" },
    rounds: { type: "string", default: "5" },
  },
});
const rounds = Number(values.rounds);
const directory = mkdtempSync(join(tmpdir(), "splitwright-bench-"));
const image = join(directory, "fsimage");

/** Plans the image and, if the planner has split files, encodes them, whose bytes it only counts. */
const planAndEncode = (name: string): string => `
  const { planSplits } = await import(${JSON.stringify(pathToFileURL(packageFile("dist/index.js")))});
  const choice = ${JSON.stringify(PLANNER_CASES.find(({ planner }) => planner === name))};
  const plan = await planSplits({ inventory: process.argv[1], paths: "/warehouse", recursive: true, ...choice });
  let encoded = 0;
  if (plan.descriptor.inputFormat) for (const { split, meta } of plan.encode()) encoded += split.length + meta.length;
  console.log(plan.inventory.fileCount, plan.count, encoded);`;

function hfsaClassPath(): string {
  const sources = ["pom.xml", "VisitImage.java"].map((name) => packageFile(`bench/hfsa/${name}`));
  const classes = cached("hfsa", sources, (target) => {
    tool("javac", [
      "-proc:none",
      "-cp",
      resolveJars(sources[0], target).join(delimiter),
      "-d",
      target,
      sources[1],
    ]);
  });
  return classes + delimiter + readFileSync(join(classes, "classpath.txt"), "utf8");
}

function java(args: string[]): string {
  return execFileSync("java", args, {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "pipe"],
    maxBuffer: 2 ** 28,
  });
}

function expectText(who: string, text: string, part: string): void {
  if (!text.includes(part)) throw new Error(`${who} did not find "${part}":\n${text}`);
}

async function compare(): Promise<void> {
  const { files, bytes } = writeWarehouseImage(image, Number(values.files));
  const plan = (engine: string): number =>
    peakOfCommand(["plan", "--inventory", image, "/warehouse", "--recursive", "--engine", engine]);
  const classPath = hfsaClassPath();
  const text = join(directory, "oiv.txt");
  const viewer = (): string[] =>
    javaArguments(OIV, ["-p", "Delimited", "-i", image, "-o", text], { jvmFlags: [] });
  const summary = (inventory: string): string =>
    runNode([
      packageFile("dist/splitwright.cjs"),
      "plan",
      "--inventory",
      inventory,
      "/warehouse",
      "--recursive",
    ]);

  const peaks = { wasm: 0, ts: 0 };
  const times = await race(
    {
      wasm: () => (peaks.wasm = plan("wasm")),
      ts: () => (peaks.ts = plan("ts")),
      hfsa: () => expectText("HFSA", java(["-cp", classPath, "VisitImage", image]), `${files} ${bytes}`),
    },
    { rounds, warmUps: 1 },
  );
  const oiv = values.oiv && (await race({ oiv: () => java(viewer()) }, { rounds: 1, warmUps: 0 })).oiv;
  for (const inventory of oiv ? [image, text] : [image])
    expectText("splitwright", summary(inventory), formatCount(files));

  const row = (
    name: string,
    { median, ...rest }: typeof times.wasm,
    peak?: number,
    target?: number,
  ): string[] => {
    const ratio = median / times.wasm.median;
    const judged = target ? `${target}x: ${verdict(ratio >= target)}` : "";
    return [
      name,
      withSpread({ median, ...rest }),
      peak ? formatBytes(peak) : "",
      `${ratio.toFixed(1)}x`,
      judged,
    ];
  };
  console.log(`${formatCount(files)} files in an image of ${formatBytes(statSync(image).size)}.\n`);
  printTable(
    ["Process", "Time", "Peak", "Against ours", "Target"],
    [
      row("plan", times.wasm, peaks.wasm),
      row("plan --engine ts", times.ts, peaks.ts),
      row("HFSA, load and visit", times.hfsa, undefined, 4),
      ...(oiv ? [row("hdfs oiv -p Delimited, one round", oiv)] : []),
    ],
  );
}

async function scale(wanted: number): Promise<void> {
  const nameOf = values["short-names"] ? NAMINGS.short : NAMINGS.spark;
  const { files } = writeWarehouseImage(image, wanted, nameOf);
  const reporter = packageFile("bench/report-peak.cjs");
  const rows: string[][] = [];
  for (const planner of values.planner.split(",")) {
    let printed = "";
    const run = (): string =>
      (printed = runNode([
        "--require",
        reporter,
        "--input-type=module",
        "-e",
        planAndEncode(planner),
        image,
      ]));
    const { time } = await race({ time: run }, { rounds: 1, warmUps: 0 });
    const [planned, splits, encoded, peak] = printed.trim().split(/\s+/).map(Number);
    if (planned !== files) throw new Error(`planned ${planned} of ${files} files`);
    const perFile = [peak / files, peak / files - nameOf(0).length].map((bytes) => bytes.toFixed(0));
    rows.push([
      planner,
      formatCount(splits),
      formatBytes(encoded),
      withSpread(time),
      formatBytes(peak),
      ...perFile,
    ]);
  }
  console.log(`${formatCount(files)} files in an image of ${formatBytes(statSync(image).size)}.\n`);
  printTable(["Planner", "Splits", "Encoded", "Time", "Peak", "Bytes a file", "Beyond its name"], rows);
}

console.log(`${describeMachine()}. Milliseconds: median (min-max). The image is in the page cache.\n`);
try {
  await (values.large ? scale(Number(values.large)) : compare());
} finally {
  rmSync(directory, { recursive: true });
}
