import { Key } from "../../core/config/keys.js";
import { Stores } from "../../fs/stores.js";
import { NONE } from "../../core/inventory/directories.js";
import type { Inventory } from "../../core/inventory/inventory.js";
import { checkFilter } from "../../plan/input/filtered-input.js";
import { chosenPlanner, withConfiguration, type PlanOptions } from "../../plan/plan-splits.js";
import { DEFAULT_PLANNER } from "../../core/plan/planners/planner-list.js";
import { releaseAssumed } from "../../core/plan/prediction.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { plural } from "../../core/support/format.js";
import { UnitTable } from "../../core/units/unit-table.js";
import { DirectoryFigures } from "../directory-figures.js";
import { NameKinds } from "../name-kinds.js";
import { withoutRepeats } from "../plan-findings.js";
import { smallBelow, USUAL_FILE_BYTES } from "../small-files.js";
import { EarlierListing } from "./earlier-listing.js";
import { surveyFindings } from "./survey-findings.js";
import { Survey } from "./survey.js";
import { TableTally } from "./table-tally.js";
import { Warehouse, type ListingOptions } from "./warehouse.js";

/** What to survey. The options of a plan apply to each table. */
export interface SurveyOptions extends PlanOptions {
  /** The size of file that a compaction aims at; 128 MiB by default. Files under a quarter of it are small. */
  readonly fileSize?: number;
  /** An earlier listing to compare with: anything that `inventory` takes. */
  readonly since?: Inventory | string;
  /** Keeps to the tables of this owner. */
  readonly owner?: string;
  /** Partitions with a file that was modified after this time are not compacted. */
  readonly settledBy?: Date;
  /** For the survey's `directories`: those deeper than this below an input path are added up. */
  readonly depth?: number;
}

/** Finds the tables under the input paths, and plans each as it is and as its compaction would leave it. */
export async function surveyTables(given: SurveyOptions = {}): Promise<Survey> {
  const { planner = given.where === undefined ? undefined : "spark" } = given;
  const options = withoutRepeats({ ...withConfiguration(given), planner, acceptsRoundedSizes: true }, [
    "KEY_NOT_READ",
    "HOSTS_CAPPED",
  ]);
  const { conf, fileSize = USUAL_FILE_BYTES, depth = Infinity, since, owner } = options;
  const recursive = checkOptions(options, fileSize);
  await checkFilter(options, planner ?? DEFAULT_PLANNER);
  const stores = new Stores(conf, options, options.fileSystems);
  try {
    const warehouse = await Warehouse.list({ ...options, recursive }, stores);
    const { inventory, directories } = warehouse;
    checkListing(inventory, options);
    if (planner === "spark" || [...warehouse.formats.values()].some(({ log }) => log)) options.onTable?.();
    let units = options.rows === false ? undefined : UnitTable.keptWith(inventory);
    if (options.rows)
      units ??= await (await import("../../units/read-units.js")).readUnits(inventory, stores, options);

    const directoryOf = new Int32Array(inventory.fileCount).fill(NONE);
    const listed = { inventory, directories, directoryOf, units };
    const figures = new DirectoryFigures(listed, smallBelow(fileSize), warehouse.rowsAtDepth(depth));
    const rule = {
      fileBytes: fileSize,
      smallBelow: figures.smallBelow,
      settledBy: options.settledBy?.getTime(),
      names: new NameKinds(inventory, conf),
    };
    const tally = new TableTally(warehouse, figures, rule, options, stores);
    await tally.run();
    options.onTrace?.(`${plural(tally.tables.length, "table")} planned`);

    const kept = new Set(owner === undefined ? [] : tally.tables.map(({ directory }) => directory));
    const isWanted = (table: number): boolean => owner === undefined || kept.has(table);
    const earlier =
      since === undefined
        ? undefined
        : await EarlierListing.read(since, warehouse, depth, isWanted, { ...options, recursive }, stores);
    const parts = { warehouse, figures, rule, tally, earlier, planner: options.planner, owner };
    const survey = new Survey(parts, await surveyFindings(parts, options));
    const { splits } = survey.totals;
    for (const releases of tally.planner.moreTasksOn.keys()) {
      const others = survey.onOtherReleases(releases, splits);
      if (others.length > 0) options.onWarning?.(releaseAssumed(releases, conf, splits, others));
    }
    return survey;
  } finally {
    await stores.close();
  }
}

/** Returns whether to enter directories, or undefined to leave that to the planner. */
function checkOptions(options: SurveyOptions & ListingOptions, fileSize: number): boolean | undefined {
  const { sizedBy, inputFormat } = chosenPlanner(options);
  const refuse = (problem: string, cure: string): never => {
    throw new SplitwrightError("BAD_OPTION", problem, { cure });
  };
  if (sizedBy !== "bytes") {
    refuse(
      `the ${options.planner} planner counts ${sizedBy}, and a survey goes by bytes.`,
      "Choose another planner.",
    );
  }
  if (!Number.isSafeInteger(fileSize) || fileSize < 1024) {
    refuse(`cannot compact into files of ${plural(fileSize, "byte")}.`, "Give a size such as 128m.");
  }
  if (Number.isNaN(options.settledBy?.getTime())) refuse("settledBy is no time.", "Give a valid Date.");
  if (options.since === "-" && options.inventory === "-") {
    refuse("standard input cannot hold both listings.", "Name a file for one of them.");
  }
  // A survey is of directories, so it enters them unasked. Other engines than Hadoop would take them for one table.
  if (inputFormat === undefined) return true;
  const isChosen = [Key.recursive, Key.ignoreSubdirs].some((key) => options.conf.isSetByUser(key));
  return options.recursive ?? (isChosen ? undefined : true);
}

/** An option that the listing cannot serve would otherwise leave out everything, or nothing, in silence. */
function checkListing(inventory: Inventory, { owner, settledBy }: SurveyOptions): void {
  if (inventory.fileCount === 0) return;
  if (owner !== undefined && !inventory.owners.slice(1).includes(owner)) {
    const known = inventory.owners.slice(1, 11);
    throw new SplitwrightError("BAD_OPTION", `no file of the listing is owned by "${owner}".`, {
      cure:
        known.length > 0
          ? `Its owners include ${known.join(", ")}.`
          : "It names no owners: use a listing that does, such as a NameNode's image.",
    });
  }
  if (settledBy !== undefined && inventory.modificationTime(0) === undefined) {
    throw new SplitwrightError("BAD_OPTION", "the listing does not tell when its files were modified.", {
      cure: "Leave out --older-than, or use a listing that has times, such as a NameNode's image.",
    });
  }
}
