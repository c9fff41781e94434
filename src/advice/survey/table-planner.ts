// Plans each table twice: as it is, and as its compaction would leave it.
import { Key } from "../../core/config/keys.js";
import type { Stores } from "../../fs/stores.js";
import type { Inventory } from "../../core/inventory/inventory.js";
import { dataReader } from "../../plan/data-reader.js";
import { chosenPlanner, inspected, planFor, planRequest } from "../../core/plan/plan-request.js";
import type { DataReader } from "../../core/plan/planner.js";
import type { Releases } from "../../core/plan/planners/engine-settings.js";
import { countsOnOtherReleases, type Prediction } from "../../core/plan/prediction.js";
import { SkippedEntries } from "../../core/plan/skipped-entries.js";
import type { PlannerName } from "../../core/plan/split-plan.js";
import { SplitwrightError } from "../../core/support/errors.js";
import type { Warning } from "../../core/support/observer.js";
import { tableOf } from "../../core/tables/scanned-table.js";
import { UnitTable } from "../../core/units/unit-table.js";
import { TaskCounts, type DirectoryFigures } from "../directory-figures.js";
import { CompactedLayout, type CompactionRule, type Rewrite } from "./rewrites.js";
import type { TableFiles } from "./table-files.js";
import type { ListingOptions, Warehouse } from "./warehouse.js";

export interface TableToPlan {
  readonly files: Pick<TableFiles, "inventory" | "directoryOf" | "listedAs">;
  readonly lengths: Float64Array;
  readonly partitionOf: Int32Array;
  readonly rewrites: ReadonlyMap<number, Rewrite>;
  readonly fillsFiles: boolean;
  readonly path: () => string;
  /** Is told why the planner refuses this table. */
  readonly onRefusal: (problem: string) => void;
}

/** Tables share one compacted layout, since each has a fixed cost, until they have this many files between them. */
const FILES_PER_BATCH = 2 ** 17;
/** These are wrong for every table, and so end the survey. */
const SETTING_ERRORS = ["BAD_CONF_VALUE", "BAD_OPTION", "OUT_OF_MEMORY"];
/** The size of a new ORC file's stripes, as its writers have it by default. */
const STRIPE_BYTES = 64 * 2 ** 20;
const NOTHING_SKIPPED = new SkippedEntries(() => "");

export class TablePlanner {
  /** Of the planners that were used. */
  readonly predictions = new Map<PlannerName, Prediction | undefined>();
  /** By engine, and then by another of its releases: how many more tasks that would make. */
  readonly moreTasksOn = new Map<Releases, Map<string, number>>();
  private waiting: TableToPlan[] = [];
  private waitingFiles = 0;
  /** Of the tables that no compaction would change. */
  private readonly unchanged: TaskCounts;
  private readonly warned = new Set<string>();
  private readonly reader?: DataReader;
  /** Whether a file's splits owe nothing to the other files, so that one plan serves many tables. */
  private readonly cutsFilesApart: boolean;

  constructor(
    private readonly warehouse: Warehouse,
    private readonly figures: DirectoryFigures,
    private readonly rule: CompactionRule,
    private readonly options: ListingOptions,
    stores: Stores,
  ) {
    const { packs, keys } = chosenPlanner(options);
    this.unchanged = new TaskCounts(figures.rowOf);
    this.cutsFilesApart = !packs && !keys.includes(Key.maps);
    this.reader = options.inventory === undefined ? dataReader(stores, options.conf) : undefined;
  }

  /** The figures are complete only after `finish`. */
  async add(table: TableToPlan): Promise<void> {
    if (table.files.inventory.source !== this.warehouse.inventory.source) return this.planBatch([table]);
    this.waiting.push(table);
    if ((this.waitingFiles += table.lengths.length + 1) >= FILES_PER_BATCH) await this.flush();
  }

  async finish(): Promise<void> {
    await this.flush();
    for (const counts of [this.figures.now, this.figures.compacted]) counts.addCounts(this.unchanged);
  }

  private async flush(): Promise<void> {
    const tables = this.waiting;
    [this.waiting, this.waitingFiles] = [[], 0];
    if (tables.length > 0) await this.planBatch(tables);
  }

  private async planBatch(batch: readonly TableToPlan[]): Promise<void> {
    const isLogged = tableOf(batch[0].files.inventory) !== undefined;
    const tables = this.cutsFilesApart && !isLogged && batch.length > 1 ? [this.joined(batch)] : batch;
    // Only Spark is modelled as a reader of logs.
    const planner = isLogged ? "spark" : (this.options.planner ?? "file");
    const layout = new CompactedLayout(
      batch[0].files.inventory,
      batch.reduce((sum, { lengths }) => sum + lengths.length, 0),
      this.rule,
    );
    const bounds = [0];
    for (const { files, lengths, partitionOf, rewrites, fillsFiles } of tables) {
      if (rewrites.size > 0)
        layout.add(files, lengths, partitionOf, rewrites, fillsFiles, this.figures.bytesToRewrite);
      bounds.push(layout.fileCount);
    }
    const compacted = layout.finish();
    const rows = new Uint32Array(layout.fileCount);
    for (let row = 0; row < rows.length; row++) rows[row] = row;
    for (const [index, table] of tables.entries()) {
      const [from, to] = [bounds[index], bounds[index + 1]];
      const after = {
        inventory: compacted.inventory.select(rows.subarray(from, to)),
        directoryOf: compacted.directoryOf.subarray(from, to),
        origins: compacted.origins.subarray(from, to),
      };
      await this.planBoth(table, to > from ? after : undefined, planner).catch((error: unknown) => {
        this.options.signal?.throwIfAborted();
        if (!(error instanceof SplitwrightError) || SETTING_ERRORS.includes(error.code)) throw error;
        table.onRefusal(error.problem);
      });
    }
  }

  private async planBoth(
    { files, path }: TableToPlan,
    after: ReturnType<CompactedLayout["finish"]> | undefined,
    planner: PlannerName,
  ): Promise<void> {
    const { conf, signal, api, onWarning } = this.options;
    const { now, compacted, listed } = this.figures;
    // Thousands of tables would each say the same.
    const warnOnce = ({ code, message }: Warning): void => {
      if (!this.warned.has(code)) onWarning?.({ code, message: `in planning ${path()}: ${message}` });
      this.warned.add(code);
    };
    const options = { conf, signal, planner, api, isTrial: true, onWarning: warnOnce };
    const { inventory, listedAs, directoryOf } = files;
    const units = listed.units && layoutsOf(inventory, listedAs, listed.units, false);
    const input = await inspected({ inventory, skipped: NOTHING_SKIPPED, units }, options, this.reader);
    const plan = await planFor(input, options);
    if (after !== undefined) {
      const [unitsAfter, footers] = [units, input.footers].map(
        (known) => known && layoutsOf(after.inventory, after.origins, known, true),
      );
      const later = { inventory: after.inventory, skipped: NOTHING_SKIPPED, units: unitsAfter, footers };
      compacted.add(await planFor(later, { ...options, onWarning: undefined }), after.directoryOf);
    }
    (after === undefined ? this.unchanged : now).add(plan, directoryOf);
    plan.release();
    const releases = plan.descriptor.model?.releases;
    if (releases) {
      const more = this.moreTasksOn.get(releases) ?? new Map<string, number>();
      this.moreTasksOn.set(releases, more);
      const others = await countsOnOtherReleases(planRequest(input, options), (conf) =>
        planFor(input, { ...options, conf, onWarning: undefined }, this.reader),
      );
      for (const { release, splits } of others)
        more.set(release, (more.get(release) ?? 0) + splits - plan.count);
    }
    if (!this.predictions.get(planner)?.isEstimate) this.predictions.set(planner, plan.prediction);
  }

  /** The tables as one. Their partitions are directories, and so differ already. */
  private joined(tables: readonly TableToPlan[]): TableToPlan {
    const count = tables.reduce((sum, { lengths }) => sum + lengths.length, 0);
    const [listedAs, directoryOf, partitionOf] = [0, 1, 2].map(() => new Int32Array(count));
    const lengths = new Float64Array(count);
    const rewrites = new Map<number, Rewrite>();
    let first = 0;
    for (const table of tables) {
      listedAs.set(table.files.listedAs, first);
      directoryOf.set(table.files.directoryOf, first);
      partitionOf.set(table.partitionOf, first);
      lengths.set(table.lengths, first);
      for (const [partition, rewrite] of table.rewrites) {
        rewrites.set(partition, { ...rewrite, model: first + rewrite.model });
      }
      first += table.lengths.length;
    }
    const inventory = this.warehouse.inventory.select(new Uint32Array(listedAs.buffer));
    return {
      ...tables[0],
      files: { inventory, listedAs, directoryOf },
      lengths,
      partitionOf,
      rewrites,
      onRefusal: (problem) => tables.forEach(({ onRefusal }) => onRefusal(problem)),
    };
  }
}

/**
 * The layouts of `files`, each of which is the file of `known` that `origins` names. With `hasNewFiles`, `~model`
 * stands for a new file in that one's format.
 */
function layoutsOf(files: Inventory, origins: Int32Array, known: UnitTable, hasNewFiles: boolean): UnitTable {
  const layouts = new UnitTable(files.fileCount, known.isSample);
  origins.forEach((origin, file) => {
    const model = origin < 0 && hasNewFiles ? ~origin : origin;
    if (model < 0 || !known.isOpened(model)) return;
    const format = known.formatOf(model);
    if (origin >= 0 || format === undefined) return layouts.set(file, known.unitsOf(model) ?? format);
    const length = files.length(file);
    const starts = Array.from({ length: Math.ceil(length / STRIPE_BYTES) }, (_, at) => at * STRIPE_BYTES);
    const lengths = starts.map((start) => Math.min(STRIPE_BYTES, length - start));
    layouts.set(file, { format, starts, dataStarts: starts, lengths, rows: lengths });
  });
  return layouts;
}
