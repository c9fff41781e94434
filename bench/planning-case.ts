import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Configuration } from "../src/config/configuration.js";
import type { Inventory } from "../src/core/inventory/inventory.js";
import { writeSnapshot } from "../src/inventory/snapshot-writer.js";
import type { EngineName } from "../src/core/kernel/wasm.js";
import { planSplits } from "../src/plan/plan-splits.js";
import { writeSplits } from "../src/plan/split-directory.js";
import { META_FILE, SPLIT_FILE } from "../src/core/plan/split-format.js";
import { digestOfFile, plainRead, plainWrite } from "./files.js";
import { timeHadoop, type HadoopResult } from "./hadoop-planning.js";
import { race, type Timing } from "./measure.js";
import { peakOfCommand } from "./processes.js";

export interface CaseResult {
  readonly name: string;
  readonly blocks: number;
  readonly splits: number;
  readonly outputBytes: number;
  /** Cut, sort and write, from columns in memory; `limit` only writes as many bytes. */
  readonly warm: Record<EngineName | "limit", Timing>;
  /** `plan --write-splits` from a snapshot; `limit` only reads the snapshot and writes as many bytes. */
  readonly process: Record<EngineName | "limit", Timing>;
  readonly peakBytes: Record<EngineName, number>;
  readonly hadoop?: HadoopResult;
}

export interface CaseOptions {
  readonly directory: string;
  readonly rounds: number;
  /** 0 leaves Hadoop out. */
  readonly hadoopRounds: number;
}

/** Has everyone plan one inventory, and checks that all wrote the same two files. */
export async function measureCase(
  name: string,
  inventory: Inventory,
  options: CaseOptions,
): Promise<CaseResult> {
  const conf = new Configuration({ confDir: "" });
  const output = join(options.directory, "splits");
  const snapshot = join(options.directory, "snapshot");
  const clear = (): void => rmSync(output, { recursive: true, force: true });
  const digests = new Set<string>();
  const recordOutput = async (): Promise<void> => {
    const both = await Promise.all([SPLIT_FILE, META_FILE].map((file) => digestOfFile(join(output, file))));
    if (digests.add(both.join()).size > 1) throw new Error(`the split files of ${name} differ`);
    clear();
  };

  let splits = 0;
  let sizes = { splitBytes: 0, metaInfoBytes: 0 };
  const inProcess = async (engine: EngineName): Promise<void> => {
    const plan = await planSplits({ inventory, conf, engine });
    splits = plan.count;
    sizes = await writeSplits(plan, output, { conf });
    plan.release();
  };
  const writeOnly = (): void => {
    mkdirSync(output);
    plainWrite(join(output, SPLIT_FILE), sizes.splitBytes);
    plainWrite(join(output, META_FILE), sizes.metaInfoBytes);
  };
  const peakBytes = { wasm: 0, ts: 0 };
  const asProcess = (engine: EngineName): void => {
    peakBytes[engine] = peakOfCommand([
      "plan",
      "--inventory",
      snapshot,
      "--engine",
      engine,
      "--write-splits",
      output,
    ]);
  };

  // The checked runs are the warm-up too.
  for (const engine of ["wasm", "ts"] as const) await inProcess(engine).then(recordOutput);
  const timing = { rounds: options.rounds, warmUps: 0, between: clear };
  const warm = await race(
    { wasm: () => inProcess("wasm"), ts: () => inProcess("ts"), limit: writeOnly },
    timing,
  );

  await writeSnapshot(inventory, snapshot);
  asProcess("wasm");
  await recordOutput();
  const limit = (): void => {
    plainRead(snapshot, true);
    writeOnly();
  };
  const whole = await race({ wasm: () => asProcess("wasm"), ts: () => asProcess("ts"), limit }, timing);
  rmSync(snapshot);

  const hadoop =
    options.hadoopRounds > 0 ? await timeHadoop(inventory, output, options.hadoopRounds) : undefined;
  if (hadoop) await recordOutput();
  const outputBytes = sizes.splitBytes + sizes.metaInfoBytes;
  return { name, blocks: inventory.blockCount, splits, outputBytes, warm, process: whole, peakBytes, hadoop };
}
