// Fits a survey of any size into the data of its page: the worst tables first, until the room is used.
import { gzipSync } from "node:zlib";
import { plural, printable } from "../../core/support/format.js";
import { commonDirectory } from "../finding-text.js";
import { best, indexesWhere } from "../selection.js";
import { isSure, type RankedTable, type Survey } from "../survey/survey.js";
import type { PageData, PageTable, Part } from "./survey-list.js";

// In bytes of the page, which stays under 3 MB.
const ROOM = { tables: 1_200_000, statements: 700_000, partitions: 700_000 };
/** Of the statements of the first table. Each later one has room for fewer, down to the least. */
const SQL_CHARACTERS = { most: 20_000, least: 2500 };
const MOST_NAME_CHARACTERS = 300;
/** The first few tables show many partitions, and each later one fewer. */
const PARTITIONS = { most: 400, least: 4, shared: 2000 };

/** JSON that cannot end the element that holds it. */
export function inertJson(value: unknown): string {
  return JSON.stringify(value).replaceAll("<", "\\u003c");
}

export function shownName(name: string): string {
  const half = MOST_NAME_CHARACTERS / 2;
  const shown = printable(name);
  return shown.length > MOST_NAME_CHARACTERS ? `${shown.slice(0, half)}…${shown.slice(-half)}` : shown;
}

/** `statements` are those that `data` holds. */
export function pageData(survey: Survey, top: number): { data: PageData; statements: string[] } {
  const room = { ...ROOM };
  const fits = (part: keyof typeof ROOM, value: unknown): boolean =>
    room[part] > 0 && (room[part] -= Buffer.byteLength(inertJson(value))) > 0;
  const { directories } = survey.parts.warehouse;
  // No table takes fewer bytes than this.
  const candidates = survey.ranked.slice(0, Math.min(top, ROOM.tables / 50));
  const root = commonDirectory(candidates.map(({ table }) => directories.pathOf(table.directory)));
  const partitionsOf = partitionFinder(survey, candidates);
  const tables: PageTable[] = [];
  const statements: string[] = [];
  for (const ranked of candidates) {
    const row = pageTable(survey, ranked, root);
    if (!fits("tables", { ...row, sql: statements.length })) break;
    const characters = Math.max(SQL_CHARACTERS.least, SQL_CHARACTERS.most / (1 + statements.length / 50));
    const most = Math.min(
      PARTITIONS.most,
      PARTITIONS.least + Math.floor(PARTITIONS.shared / (tables.length + 1)),
    );
    const partitions = room.partitions > 0 ? partitionsOf(ranked, most) : undefined;
    tables.push({
      ...row,
      sql: ranked.isWorthCompacting
        ? statements.push(firstStatements(survey, ranked, characters)) - 1
        : undefined,
      partitions: partitions && fits("partitions", { partitions }) ? partitions : undefined,
    });
  }
  const rest = survey.ranked
    .slice(tables.length)
    .map(({ table }): Part => ["", table.files, table.smallFiles, table.bytes]);
  const others = rest.length > 0 ? together(rest, "more table") : undefined;
  for (; ; statements.length = Math.floor(0.7 * statements.length)) {
    const packed = gzipSync(JSON.stringify(statements)).toString("base64");
    if (packed.length <= ROOM.statements)
      return { data: { root: shownName(root), tables, others, statements: packed }, statements };
  }
}

export function pageTable(survey: Survey, ranked: RankedTable, root: string): PageTable {
  const {
    path,
    format,
    owner,
    files,
    smallFiles,
    bytes,
    deadBytes,
    note,
    tasks,
    tasksIfCompacted,
    bytesToRewrite,
  } = survey.describe(ranked);
  const isPromised = ranked.isWorthCompacting && bytesToRewrite > 0;
  return {
    name: shownName((path.startsWith(root) && path.slice(root.length)) || path),
    format: format === "plain" ? undefined : format,
    owner: owner === null ? undefined : shownName(owner),
    files,
    small: smallFiles,
    bytes,
    growth: survey.growthOf(ranked) ?? undefined,
    dead: deadBytes || undefined,
    tasks: isSure(ranked) ? tasks : undefined,
    saved: isPromised ? Math.max(0, tasks - tasksIfCompacted) : undefined,
    rewrite: isPromised ? bytesToRewrite : undefined,
    note: note === null ? undefined : shownName(note),
  };
}

/** Whole statements, as many as fit. Empty if none does. */
function firstStatements(survey: Survey, ranked: RankedTable, most: number): string {
  let sql = "";
  for (const piece of survey.statements(ranked)) {
    if (sql.length + piece.length <= most) sql += piece;
    else if (!/^(CREATE|OPTIMIZE|CALL|ALTER) /m.test(sql)) return "";
    else return `${sql}-- These are only the first. \`splitwright survey --format sql\` prints them all.\n`;
  }
  return sql;
}

function together(parts: readonly Part[], noun: string): Part {
  const sum = (at: 1 | 2 | 3): number => parts.reduce((total, part) => total + part[at], 0);
  return [plural(parts.length, noun), sum(1), sum(2), sum(3)];
}

/** Gives the `most` fullest directories of one of `tables`, and one part for the others; none if it has only its own. */
function partitionFinder(
  { parts: { warehouse, figures } }: Survey,
  tables: readonly RankedTable[],
): (table: RankedTable, most: number) => Part[] | undefined {
  const { files, smallFiles, bytes } = figures;
  const directoriesOf = new Map(tables.map(({ table }) => [table.directory, [] as number[]]));
  for (const directory of indexesWhere(files.length, (at) => files[at] > 0)) {
    directoriesOf.get(warehouse.tableOf[directory])?.push(directory);
  }
  return ({ table }, most) => {
    const all = directoriesOf.get(table.directory) ?? [];
    if (all.every((directory) => directory === table.directory)) return undefined;
    const fullest = new Set(best(Uint32Array.from(all), most, (a, b) => files[b] - files[a] || a - b));
    const part = (at: number, name: string): Part => [name, files[at], smallFiles[at], bytes[at]];
    const rest = all.filter((directory) => !fullest.has(directory)).map((directory) => part(directory, ""));
    return [
      ...Array.from(fullest, (directory) =>
        part(directory, shownName(warehouse.pathInTable(directory) || ".")),
      ),
      ...(rest.length > 0 ? [together(rest, "more partition")] : []),
    ];
  };
}
