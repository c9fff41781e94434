import type { Settings } from "../config/settings.js";
import type { Environment } from "../config/substitution.js";
import type { Inventory } from "../inventory/inventory.js";
import type { EngineName } from "../kernel/wasm.js";
import { SplitwrightError } from "../support/errors.js";
import type { Observer } from "../support/observer.js";
import type { Pruning } from "../tables/scanned-table.js";
import type { TableFormatName } from "../tables/scanned-table.js";
import type { UnitTable } from "../units/unit-table.js";
import type { BlockCut } from "./planners/block-cut.js";
import type { EngineSetting, Releases } from "./planners/engine-settings.js";
import type { HadoopApi, PlanOrigin, SkippedList, SplitPlan } from "./split-plan.js";

/** All that is particular to one planner. Code elsewhere asks this, and never tests a planner's name. */
export interface Planner {
  /** Whose plan this is. */
  readonly origin: string;
  /** What the engine calls the work on one split. */
  readonly taskNoun: string;
  /** Whose split classes it uses, unless the user chooses. */
  readonly api: HadoopApi;
  /** The input formats that can read its splits. Absent if it only predicts another engine, and runs no job. */
  readonly inputFormat?: InputFormatKind;

  /** The keys that change how it cuts. Keys for input selection, codecs and the host cap apply to all. */
  readonly keys: readonly string[];
  /** The key to turn first, for more or fewer tasks. */
  readonly sizeKey: string;
  /** The keys that `explain` shows even when they are unset. */
  readonly shownKeys: readonly string[];
  /** The engine's own defaults, for `explain` to show beside keys that are unset. */
  readonly defaults?: Readonly<Record<string, string>>;
  /** The engine's own files of settings, as the environment names them. The command reads those that exist. */
  siteFiles?(env: Environment): string[];
  /** What a task's size is counted in. */
  readonly sizedBy: "bytes" | "lines";
  /** Whether its engine prunes partitions by a query's filter. */
  readonly takesFilter?: boolean;
  /** Whether a task may read several pieces. */
  readonly packs?: boolean;

  /** The descriptor that takes this one's place under these settings or, once it is listed, for this input. */
  variant?(conf: Settings, inventory?: Inventory): Planner | undefined;
  /** For a planner that predicts an engine with releases and settings of its own. */
  readonly model?: EngineModel;
  /** For an engine that looks into files as it plans. */
  readonly inspection?: Inspection;
  /** By file: not 0 if it is cut whatever its suffix. By default, those that `units` shows to be table files. */
  splittable?(input: KnownInput): Uint8Array | undefined;

  /** For an engine whose readers share a file's units among its splits by a rule of their own. */
  unitsAsRead?(units: UnitTable): UnitTable;

  /** The first stage: which of the listed files are input. */
  select(conf: Settings): FileSelection;
  /** The other stages: it cuts the files, groups the pieces if it packs, and puts the tasks in order. */
  plan(request: PlanRequest): Promise<SplitPlan>;

  /** The number of splits that `plan` would give, where arithmetic can tell it. */
  count?(request: PlanRequest): number;

  /** `conf` is the configuration that the plan was made with. */
  sizing(plan: SplitPlan, conf: Settings): Sizing;
  /** The settings that make it aim at one size, whatever the block sizes and the other settings are. */
  settingsForSize(size: number, totalBytes: number, basis?: SizeBasis): Record<string, string>;
  readonly advice: PlannerAdvice;
}

export interface EngineModel {
  readonly releases: Releases;
  readonly settings: readonly EngineSetting[];
  /** The earlier releases, newest first, that are worth a plan of their own to compare its count. */
  releasesThatMayDiffer(request: PlanRequest): number[];
}

export type KnownInput = Pick<PlanRequest, "inventory" | "conf" | "footers" | "observer">;

export interface Inspection {
  /** Asked again once these are open, until it names no new file. */
  filesToOpen(input: KnownInput): Promise<number[]> | number[];
  /** The ORC columns to weigh, if not all. */
  columns?(conf: Settings): readonly string[] | undefined;
  /** Whether names may stand in if the files cannot be read. */
  readonly isOptional?: boolean;
}

/** What the settings for a size will be used on, where that is known. */
export type SizeBasis = Pick<PlanRequest, "conf" | "inventory" | "footers"> & { readonly api?: HadoopApi };

export interface InputFormatKind {
  /** Formats that cut alike can read each other's splits. */
  readonly cuts: "blocks" | "lines" | "packs";
  /** The simple name of the one that reads text. */
  readonly text: string;
}

export interface FileSelection {
  /** What becomes of a directory inside an input directory. */
  readonly subdirectories: "enter" | "skip" | "refuse";
  /** Asked about each name that starts with `_` or `.`; true if it is input after all. */
  readonly keeps?: (name: string) => boolean;
  /** Whether a directory that an input path matches is read even if its name is hidden. */
  readonly readsHiddenRoots?: boolean;
  /** The kind of table whose dead files `narrow` leaves out. */
  readonly findsLiveFilesOf?: TableFormatName;
  /** For an engine that decides what it reads, and in which order, only once it has seen everything. */
  narrow?(listed: SelectedInput, observer: Observer): Promise<SelectedInput>;
}

export interface SelectedInput {
  /** Files only, in the order in which the engine takes them. */
  readonly inventory: Inventory;
  /** @internal */
  readonly skipped: SkippedList;
  /** @internal How many of the `name=value` directories above a file are columns, if not all. */
  readonly partitionColumns?: number;
  /** @internal What a filter dropped from input that has no log. */
  readonly pruning?: Pruning;
  /** What the input paths matched, in order. Absent if a saved listing was taken whole. */
  readonly roots?: () => Iterable<InputRoot>;
  /** With `roots`: the absolute pathname of a path that a setting gives. */
  readonly pathnameOf?: (path: string) => string;
  /** @internal Set if the choice of files rests on an assumption, which a warning has named. */
  readonly isEstimate?: boolean;
}

export interface InputRoot {
  readonly path: string;
  readonly isFile: boolean;
}

export interface PlanRequest extends PlanOrigin {
  readonly conf: Settings;
  readonly engine: EngineName;
  readonly api: HadoopApi;
  /** @internal Absent when a saved listing stands in for the file system, as it always does in the core. */
  readonly reader?: DataReader;
  readonly isEstimate?: boolean;
  readonly observer: Observer;
}

/** @internal How planners look into files. They import nothing that reads, so that they run anywhere. */
export interface DataReader {
  /** Ends a split after each `lines` lines of every file. */
  cutAtLines(request: PlanRequest, lines: number): Promise<BlockCut>;
  /** Opens the files that `inspection` names, and adds what they show to `input.footers`. */
  readFooters(input: KnownInput, inspection: Inspection): Promise<UnitTable | undefined>;
}

/** How a planner arrives at the size of a split, with the user's numbers. */
export interface Sizing {
  readonly formula: readonly string[];
  /** The size aimed at for a file of this block size; Infinity if bytes play no part. */
  sizeFor(blockSize: number): number;
  /** What settles that size, such as "the block size". */
  decidedBy(blockSize: number): string;
  /** The size that a packing planner fills a task to. */
  readonly cap?: number;
  /** The bytes that a packed task of one large file really gets, where whole pieces cannot make up the cap. */
  filledTo?(blockSize: number): number;
}

/** Where the usual findings and cures do not suit a planner. The usual cure is to change to `balanced`. */
export interface PlannerAdvice {
  /** A task closes only once it has reached the cap, and by default there is no cap. */
  readonly overshootsCap?: boolean;
  /** Tasks that open many files are given fewer bytes on purpose, so neither count is meant to be even. */
  readonly evensOutCost?: boolean;
  /** A small change of size makes a small change in the number of tasks. */
  readonly hasFineSteps?: boolean;
  /** The setting under which no file is cut, whatever the size. */
  readonly wholeFileCause?: string;
  readonly byteSkewCure?: string;
  readonly fileSkewCure?: string;
  readonly localityCure?: string;
  /** What to add about compressed files whose suffix no codec of Hadoop's has. */
  readonly unknownCodecNote?: string;
  /** For when no size gives as few tasks as are wanted. */
  readonly fewerTasksCure?: string;
}

/** The error for a value that a planner cannot work with. `problem` follows the key and its value. */
export function badSetting(conf: Settings, key: string, problem: string, cure: string): SplitwrightError {
  return new SplitwrightError("BAD_CONF_VALUE", `${conf.describe(key)} ${problem}`, { cure });
}

/** The error for asking a planner that only predicts `engine` for its split files. */
export function planningOnly(planner: string, engine: string): SplitwrightError {
  return new SplitwrightError(
    "PLANNING_ONLY",
    `the ${planner} planner only shows what ${engine} would do, and ${engine} has no split files.`,
    { cure: "To write splits or run a job, choose the balanced or combine planner." },
  );
}
