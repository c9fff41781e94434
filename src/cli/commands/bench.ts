import { InvalidArgumentError, type Command } from "commander";
import { MadeUpFiles } from "../../bench/made-up-files.js";
import { describeMachine, milliseconds } from "../../bench/race.js";
import { ENGINES, STEPS, timeEngines, type EngineTimes } from "../../bench/time-engines.js";
import { Stores } from "../../fs/stores.js";
import type { Inventory } from "../../core/inventory/inventory.js";
import { THREADS_KEY } from "../../core/kernel/threads.js";
import { listInput, type ListedInput } from "../../plan/plan-splits.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { formatCount, plural } from "../../core/support/format.js";
import { Pace } from "../../core/support/pace.js";
import { textOrJsonOption } from "../advice-output.js";
import { addExamples, type Session } from "../options.js";
import { addPlannerOptions, inPlanSession, planOptions, type PlanFlags } from "../plan-options.js";
import { terminalJson, print } from "../terminal.js";

interface Flags extends PlanFlags {
  readonly files?: number;
  readonly blocks?: number;
  readonly rounds?: number;
  readonly format: "text" | "json";
}

const USUAL_FILES = 100_000;
const USUAL_BLOCKS = 10;
/** Hadoop counts splits in an int. */
const MOST_BLOCKS = 2 ** 31 - 1;
/** As many as a NameNode allows in one file. */
const MOST_BLOCKS_IN_FILE = 2 ** 20;

export function define(command: Command): void {
  addPlannerOptions(command)
    .argument("[paths...]", "files, directories and globs; commas separate them too")
    .option(
      "--files <n>",
      `make up this many files (default: ${USUAL_FILES}, if there is no other input)`,
      count,
    )
    .option("--blocks <n>", `the blocks in each made-up file (default: ${USUAL_BLOCKS})`, count)
    .option("--rounds <n>", "how often to time each step (default: as fits in a few seconds)", count)
    .addOption(textOrJsonOption())
    .action(bench);
  addExamples(
    command,
    "splitwright bench --files 1000000 --blocks 1",
    "splitwright bench --inventory fsimage_0000000000000042 /warehouse --recursive --format json",
  );
}

function count(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number of 1 or more, in digits alone.");
}

function badOption(problem: string, cure: string): SplitwrightError {
  return new SplitwrightError("BAD_OPTION", problem, { cure });
}

function bench(paths: string[], flags: Flags): Promise<void> {
  return inPlanSession(flags, async (session) => {
    const { planner = "file", rounds } = flags;
    if (planner !== "file" && planner !== "mapred")
      throw badOption(`the ${planner} planner is the same code on both engines.`, "Time file or mapred.");
    if (flags.engine !== undefined) throw badOption("bench times both engines.", "Leave --engine out.");

    const listed = await inputOf(paths, { ...flags, planner }, session);
    const times = await timeEngines(listed, { ...session, planner, rounds });
    const threads = session.conf.isSetByUser(THREADS_KEY)
      ? `with ${session.conf.describe(THREADS_KEY)}`
      : "on one thread";
    await print(
      flags.format === "json" ? asJson(listed.inventory, times) : asText(listed.inventory, times, threads),
    );
    if (!times.identical) process.exitCode = 1;
  });
}

async function inputOf(paths: string[], flags: Flags, session: Session): Promise<ListedInput> {
  const options = planOptions(paths, flags, session);
  const isGiven = paths.length > 0 || flags.input !== undefined || flags.inventory !== undefined;
  if (isGiven && (flags.files ?? flags.blocks) !== undefined)
    throw badOption(
      "--files and --blocks make up input, and there is other input too.",
      "Give one or the other.",
    );
  const inventory = isGiven ? options.inventory : await madeUp(flags, session);
  const stores = new Stores(session.conf, session);
  return listInput({ ...options, inventory }, stores).finally(() => stores.close());
}

async function madeUp(
  { files = USUAL_FILES, blocks = USUAL_BLOCKS }: Flags,
  session: Session,
): Promise<Inventory> {
  if (blocks > MOST_BLOCKS_IN_FILE || files * blocks > MOST_BLOCKS) {
    throw badOption(
      `cannot make up ${plural(files, "file")} of ${plural(blocks, "block")}.`,
      `Ask for at most ${formatCount(MOST_BLOCKS_IN_FILE)} blocks in a file, and ${formatCount(MOST_BLOCKS)} in all.`,
    );
  }
  const warehouse = new MadeUpFiles();
  const pace = new Pace(session.signal);
  for (let file = 0; file < files; file++) {
    warehouse.add(blocks);
    if (!pace.dueAfter(blocks)) continue;
    session.onProgress?.({ step: "making up input", done: file, total: files, unit: "files" });
    await pace.turn();
  }
  return warehouse.builder.seal();
}

function asJson(
  { fileCount, blockCount }: Inventory,
  { splits, identical, rounds, engines }: EngineTimes,
): string {
  const medians = ENGINES.map((engine) => [
    engine,
    Object.fromEntries(Object.entries(engines[engine]).map(([step, { median }]) => [step, median])),
  ]);
  const result = {
    files: fileCount,
    blocks: blockCount,
    splits,
    identical,
    rounds,
    engines: Object.fromEntries(medians),
  };
  return `${terminalJson(result, 2)}\n`;
}

function asText({ fileCount, blockCount }: Inventory, times: EngineTimes, threads: string): string {
  const { wasm, ts } = times.engines;
  const row = (label: string, ...cells: string[]): string =>
    label.padEnd(8) + cells.map((cell) => cell.padStart(13)).join("");
  return [
    `${plural(fileCount, "file")}, ${plural(blockCount, "block")}, ${plural(times.splits, "split")}`,
    describeMachine(),
    "",
    row("", "WebAssembly", "TypeScript", "Ratio"),
    ...[...STEPS, "total" as const].map((step) => {
      const [ours, twin] = [wasm[step].median, ts[step].median];
      return row(
        step,
        `${milliseconds(ours)} ms`,
        `${milliseconds(twin)} ms`,
        `${(twin / ours).toFixed(1)}x`,
      );
    }),
    "",
    `Medians of ${plural(times.rounds, "round")}, ${threads}. Listing the input and writing the files are not timed.`,
    times.identical
      ? "Both engines gave the same split files, byte for byte."
      : "The engines gave different split files. That is a fault in splitwright; please report it.",
    "",
  ].join("\n");
}
