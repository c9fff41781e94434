// The result of a survey, by table, by owner and by directory.
import { NONE } from "../../core/inventory/directories.js";
import type { Releases } from "../../core/plan/planners/engine-settings.js";
import { PLANNERS } from "../../core/plan/planners/planner-list.js";
import { thatDiffer, type Prediction } from "../../core/plan/prediction.js";
import type { PlannerName } from "../../core/plan/split-plan.js";
import { plural } from "../../core/support/format.js";
import type { TableFormatName } from "../../core/tables/scanned-table.js";
import { DirectoryRows, type DirectoryFigures, type SurveyedDirectory } from "../directory-figures.js";
import type { Finding } from "../finding.js";
import { CROWD, merit } from "../small-files.js";
import type { Amount, EarlierListing } from "./earlier-listing.js";
import type { CompactionRule } from "./rewrites.js";
import { scriptFor, statementsFor } from "./statements.js";
import type { Table, TableTally } from "./table-tally.js";
import type { Warehouse } from "./warehouse.js";

/** What a row held in the earlier listing: 0 if it is new. Only in a survey with `since`. */
export interface EarlierFigures {
  readonly filesBefore?: number;
  readonly bytesBefore?: number;
}

/** A table, planned as a read of its own. Where its log was read, only its live files count. */
export interface SurveyedTable extends EarlierFigures {
  readonly path: string;
  readonly format: TableFormatName | "plain";
  readonly files: number;
  readonly bytes: number;
  /** The files under a quarter of the size that a compaction aims at. */
  readonly smallFiles: number;
  readonly filesIfCompacted: number;
  readonly tasks: number;
  readonly tasksIfCompacted: number;
  readonly bytesToRewrite: number;
  /** The bytes of the files that its log no longer names. Null where that is not known; likewise `deleteFiles`. */
  readonly deadBytes: number | null;
  /** The delete files, deletion vectors or log files that its files are read with. */
  readonly deleteFiles: number | null;
  /** When its newest file was modified, in ISO 8601. Null if the listing does not tell; likewise `owner`. */
  readonly modified: string | null;
  /** Who owns most of its small files or, if it has none, most of its files. */
  readonly owner: string | null;
  /** Why its figures are not sure, or some of its small files are left alone. */
  readonly note: string | null;
}

/** The files of one owner, in whichever tables they lie. */
export interface SurveyedOwner extends EarlierFigures {
  /** Null for the files whose owner the listing does not tell. */
  readonly owner: string | null;
  readonly files: number;
  readonly bytes: number;
  readonly smallFiles: number;
  /** The tables that have this `owner` and are worth compacting, and what that would save and rewrite. */
  readonly tablesToCompact: number;
  readonly tasksSaved: number;
  readonly bytesToRewrite: number;
}

/** A survey's figures for all its tables together. */
export interface SurveyTotals extends EarlierFigures {
  readonly planner: PlannerName;
  /** Only where a table was planned as Spark, Tez or Hive would. */
  readonly prediction?: Prediction;
  readonly files: number;
  readonly bytes: number;
  /** The tasks that it takes to read each table once. */
  readonly splits: number;
  readonly directoryCount: number;
  readonly tableCount: number;
  readonly smallFiles: number;
  readonly deadBytes: number;
  /** The size of file that a compaction aims at. */
  readonly fileSize: number;
  /** The tables that are worth compacting, and what that would save and rewrite. The saving can be negative. */
  readonly tablesToCompact: number;
  readonly tasksSaved: number;
  readonly bytesToRewrite: number;
}

/** @internal */
export interface SurveyParts {
  readonly warehouse: Warehouse;
  readonly figures: DirectoryFigures;
  readonly rule: CompactionRule;
  readonly tally: TableTally;
  readonly earlier?: EarlierListing;
  readonly planner?: PlannerName;
  readonly owner?: string;
}

/** @internal A table with the figures of its directories. */
export interface RankedTable {
  readonly table: Table;
  readonly filesIfCompacted: number;
  readonly tasks: number;
  readonly tasksIfCompacted: number;
  readonly bytesToRewrite: number;
  /** Whether it saves a task, or else the opening of a crowd of files. */
  readonly isWorthCompacting: boolean;
}

/** @internal Whether the table's tasks are those of its live files. */
export function isSure({ table }: RankedTable): boolean {
  return (table.unread ?? table.refusal) === undefined;
}

/** Rows come worst first: what saves most tasks for the fewest bytes rewritten. `top` takes only so many. */
export class Survey {
  readonly totals: SurveyTotals;
  readonly findings: readonly Finding[];
  /** @internal */
  readonly ranked: readonly RankedTable[];
  /** @internal */
  readonly parts: SurveyParts;
  private readonly rows: DirectoryRows;

  /** @internal */
  constructor(parts: SurveyParts, findings: readonly Finding[]) {
    const { figures, rule, tally, earlier } = (this.parts = parts);
    this.findings = findings;
    this.rows = new DirectoryRows(figures);
    const ranked = (this.ranked = rank(parts));
    const sum = (of: (each: RankedTable) => number): number =>
      ranked.reduce((total, each) => total + of(each), 0);
    const { predictions } = tally.planner;
    const planner = predictions.size === 1 ? [...predictions.keys()][0] : (parts.planner ?? "file");
    const splits = sum(({ tasks }) => tasks);
    const ofEngines = [...predictions.values()].filter((prediction) => prediction !== undefined);
    const hasDoubt = parts.warehouse.listed.isEstimate === true || !ranked.every(isSure);
    this.totals = {
      planner,
      prediction:
        ofEngines.length === 0
          ? undefined
          : {
              ...(predictions.get(planner) ?? { origin: PLANNERS[planner].origin, release: null }),
              isEstimate: hasDoubt || ofEngines.some(({ isEstimate }) => isEstimate),
              otherReleases: [...tally.planner.moreTasksOn.keys()].flatMap((releases) =>
                this.onOtherReleases(releases, splits),
              ),
            },
      files: sum(({ table }) => table.files),
      bytes: sum(({ table }) => table.bytes),
      splits,
      directoryCount: this.rows.all.length,
      tableCount: ranked.length,
      smallFiles: sum(({ table }) => table.smallFiles),
      deadBytes: sum(({ table }) => table.dead?.bytes ?? 0),
      fileSize: rule.fileBytes,
      ...gainsOf(ranked),
      ...(earlier && before(earlier.total)),
    };
  }

  /** @internal The releases of one engine that would not make `splits` tasks in all. */
  onOtherReleases(releases: Releases, splits: number): Prediction["otherReleases"] {
    const more = [...(this.parts.tally.planner.moreTasksOn.get(releases) ?? [])];
    more.sort(([a], [b]) => b.localeCompare(a));
    return thatDiffer(
      more.map(([release, tasks]) => ({ release, splits: splits + tasks })),
      splits,
    );
  }

  /** The `top` tables with the most to gain, best first. */
  *tables(top: number = Infinity): Generator<SurveyedTable> {
    for (const each of this.ranked.slice(0, top)) yield this.describe(each);
  }

  /** The one with most small files comes first. */
  owners(top: number = Infinity): SurveyedOwner[] {
    const { warehouse, tally, earlier, owner: only } = this.parts;
    const tablesOf = new Map<string | null, RankedTable[]>();
    for (const each of this.ranked) {
      if (!tablesOf.get(each.table.owner)?.push(each)) tablesOf.set(each.table.owner, [each]);
    }
    return warehouse.inventory.owners
      .map((name, id) => ({
        owner: name || null,
        files: tally.ownedFiles[id],
        bytes: tally.ownedBytes[id],
        smallFiles: tally.ownedSmallFiles[id],
        ...gainsOf(tablesOf.get(name || null) ?? []),
        ...(earlier && before(earlier.owners.get(name || null))),
      }))
      .filter(({ owner, files }) => files > 0 && (only === undefined || owner === only))
      .sort((a, b) => b.smallFiles - a.smallFiles || b.files - a.files)
      .slice(0, top);
  }

  /** The directories, worst first, or the first `top` of them. */
  *directories(
    top: number = Infinity,
  ): Generator<SurveyedDirectory & EarlierFigures & Pick<SurveyedTable, "format">> {
    const { warehouse, earlier } = this.parts;
    const chosen = this.rows.worst(top);
    let at = 0;
    for (const directory of this.rows.describe(chosen)) {
      const row = chosen[at++];
      yield {
        ...directory,
        format: warehouse.formats.get(warehouse.tableOf[row])?.name ?? "plain",
        ...(earlier && before({ files: earlier.rowFiles[row], bytes: earlier.rowBytes[row] })),
      };
    }
  }

  /** The statements that would compact the tables, in pieces that end in a newline. Nothing here runs them. */
  sql(top: number = Infinity): Iterable<string> {
    return scriptFor(this, this.ranked.filter(({ isWorthCompacting }) => isWorthCompacting).slice(0, top));
  }

  /** @internal */
  statements(each: RankedTable): Iterable<string> {
    return each.isWorthCompacting ? statementsFor(this, each) : [];
  }

  /** @internal */
  describe({ table, filesIfCompacted, tasks, tasksIfCompacted, bytesToRewrite }: RankedTable): SurveyedTable {
    const { warehouse, earlier } = this.parts;
    const { directory, format, files, bytes, smallFiles, dead, scanned, newest, owner } = table;
    return {
      path: warehouse.directories.pathOf(directory),
      format: format?.name ?? "plain",
      files,
      bytes,
      smallFiles,
      filesIfCompacted,
      tasks,
      tasksIfCompacted,
      bytesToRewrite,
      deadBytes: format ? (dead?.bytes ?? null) : 0,
      deleteFiles: format && !scanned ? null : (scanned?.deletes?.files ?? 0),
      modified: newest === -Infinity ? null : new Date(newest).toJSON(),
      owner,
      note: noteOn(table),
      ...(earlier && before(earlier.tables.get(directory))),
    };
  }

  /**
   * @internal How many more files a table has than it had. Null where it has dead files, since a listing does not
   * tell how many of the earlier ones were live.
   */
  growthOf({ table }: RankedTable): number | null {
    const { earlier } = this.parts;
    return earlier && !table.dead?.files
      ? table.files - (earlier.tables.get(table.directory)?.files ?? 0)
      : null;
  }

  /** @internal The tables that gained files, or with a `sign` of -1 those that lost some; most first. */
  mostChanged(sign: 1 | -1): { table: RankedTable; growth: number }[] {
    return this.ranked
      .map((table) => ({ table, growth: this.growthOf(table) ?? 0 }))
      .filter(({ growth }) => sign * growth > 0)
      .sort((a, b) => sign * (b.growth - a.growth));
  }

  /** @internal How many more files there are, dead ones too, as the earlier listing counts those. */
  get growth(): number | null {
    const { files, filesBefore } = this.totals;
    const dead = this.ranked.reduce((sum, { table }) => sum + (table.dead?.files ?? 0), 0);
    return filesBefore === undefined ? null : files + dead - filesBefore;
  }
}

function before(amount: Amount | undefined): EarlierFigures {
  return { filesBefore: amount?.files ?? 0, bytesBefore: amount?.bytes ?? 0 };
}

function gainsOf(
  tables: readonly RankedTable[],
): Pick<SurveyTotals, "tablesToCompact" | "tasksSaved" | "bytesToRewrite"> {
  const gains = { tablesToCompact: 0, tasksSaved: 0, bytesToRewrite: 0 };
  for (const { isWorthCompacting, tasks, tasksIfCompacted, bytesToRewrite } of tables) {
    if (!isWorthCompacting) continue;
    gains.tablesToCompact++;
    gains.tasksSaved += tasks - tasksIfCompacted;
    gains.bytesToRewrite += bytesToRewrite;
  }
  return gains;
}

function rank({ warehouse: { tableOf }, figures, tally }: SurveyParts): RankedTable[] {
  const [now, compacted, rewritten] = [
    figures.now.shares,
    figures.compacted.shares,
    figures.bytesToRewrite,
  ].map((column) => {
    const sums = new Float64Array(tableOf.length);
    for (let directory = 0; directory < sums.length; directory++) {
      if (tableOf[directory] !== NONE) sums[tableOf[directory]] += column[directory];
    }
    return sums;
  });
  const tables = tally.tables.map((table) => {
    const { directory, rewrites, refusal } = table;
    const [tasks, tasksIfCompacted] = [Math.round(now[directory]), Math.round(compacted[directory])];
    const fewerFiles = rewrites.reduce((sum, { files, newFiles }) => sum + files - newFiles, 0);
    const isWorthCompacting = refusal === undefined && (tasksIfCompacted < tasks || fewerFiles >= CROWD - 1);
    const bytesToRewrite = rewritten[directory];
    return {
      table,
      filesIfCompacted: table.files - (bytesToRewrite > 0 ? fewerFiles : 0),
      tasks,
      tasksIfCompacted,
      bytesToRewrite,
      isWorthCompacting,
      merit: merit(tasks - tasksIfCompacted, bytesToRewrite),
    };
  });
  return tables.sort(
    (a, b) => b.merit - a.merit || b.table.smallFiles - a.table.smallFiles || b.table.files - a.table.files,
  );
}

function noteOn({ format, unread, refusal, hindrance, doubt, busy }: Table): string | null {
  const notes = [
    unread && `Its log was not read: ${unread} Its figures may count dead files, and no saving is promised.`,
    format?.name === "hive" &&
      "Only Hive's metastore knows which of its files are live, so no saving is promised.",
    refusal && `It was not planned, so its tasks are not counted: ${refusal}`,
    hindrance,
    doubt,
    busy > 0 && `Left alone, as still being written: ${plural(busy, "partition")}.`,
  ];
  return notes.filter(Boolean).join(" ") || null;
}
