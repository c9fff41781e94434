import { formatBytes, formatCount, plural, signed } from "../../core/support/format.js";
import { DIRECTORY_COLUMNS, headline, plannerLine } from "../explanation-text.js";
import { pathsOf, ShortPaths, wrapped, wrappedFindings } from "../finding-text.js";
import { ageOf, columnLines, paragraphs, type TextColumn } from "../text-table.js";
import {
  isSure,
  type EarlierFigures,
  type Survey,
  type SurveyedOwner,
  type SurveyedTable,
} from "./survey.js";

/** What a row of a survey stands for. */
export type SurveyView = "directory" | "table" | "owner";

const NAMED_CHANGES = 3;

const FORMAT: TextColumn<Pick<SurveyedTable, "format">> = {
  title: "Format",
  cell: ({ format }) => (format === "plain" ? null : format),
};
const BEFORE: TextColumn<EarlierFigures> = {
  title: "Files before",
  isNumber: true,
  cell: ({ filesBefore }) => (filesBefore === undefined ? null : formatCount(filesBefore)),
};

const TABLE_COLUMNS: readonly TextColumn<SurveyedTable & { readonly isSure: boolean }>[] = [
  { title: "Table", cell: ({ path }) => path },
  FORMAT,
  { title: "Files", isNumber: true, cell: ({ files }) => formatCount(files) },
  BEFORE,
  { title: "Small", isNumber: true, cell: ({ smallFiles }) => formatCount(smallFiles) },
  { title: "Bytes", isNumber: true, cell: ({ bytes }) => formatBytes(bytes) },
  { title: "Dead", isNumber: true, cell: ({ deadBytes }) => (deadBytes ? formatBytes(deadBytes) : null) },
  {
    title: "Deletes",
    isNumber: true,
    cell: ({ deleteFiles }) => (deleteFiles ? formatCount(deleteFiles) : null),
  },
  {
    title: "To rewrite",
    isNumber: true,
    cell: (row) => (row.isSure ? formatBytes(row.bytesToRewrite) : "?"),
  },
  {
    title: "Files after",
    isNumber: true,
    cell: (row) => (row.isSure ? formatCount(row.filesIfCompacted) : "?"),
  },
  { title: "Tasks", isNumber: true, cell: (row) => (row.isSure ? formatCount(row.tasks) : "?") },
  {
    title: "If compacted",
    isNumber: true,
    cell: (row) => (row.isSure ? formatCount(row.tasksIfCompacted) : "?"),
  },
  { title: "Age", cell: ({ modified }) => modified && ageOf(modified) },
  { title: "Owner", cell: ({ owner }) => owner },
];

const OWNER_COLUMNS: readonly TextColumn<SurveyedOwner>[] = [
  { title: "Owner", cell: ({ owner }) => owner ?? "(unknown)" },
  { title: "Files", isNumber: true, cell: ({ files }) => formatCount(files) },
  BEFORE,
  { title: "Small", isNumber: true, cell: ({ smallFiles }) => formatCount(smallFiles) },
  { title: "Bytes", isNumber: true, cell: ({ bytes }) => formatBytes(bytes) },
  { title: "Tables to compact", isNumber: true, cell: ({ tablesToCompact }) => formatCount(tablesToCompact) },
  { title: "To rewrite", isNumber: true, cell: ({ bytesToRewrite }) => formatBytes(bytesToRewrite) },
  { title: "Tasks saved", isNumber: true, cell: ({ tasksSaved }) => formatCount(tasksSaved) },
];

/** The planner's line, and Spark's beside it where that planned the tables with logs. */
export function plannersLine(survey: Survey): string {
  const { totals, parts } = survey;
  const isMixed = totals.planner !== "spark" && parts.tally.planner.predictions.has("spark");
  return `${plannerLine(totals)}${isMixed ? ", and spark for tables with a log" : ""}`;
}

/** The `top` worst rows, what compacting would save, what has changed, and the findings. */
export function surveyText(survey: Survey, view: SurveyView, top: number): string {
  const { totals } = survey;
  const { findings } = survey;
  const tables = survey.ranked
    .slice(0, view === "table" ? top : 0)
    .map((each) => ({ ...survey.describe(each), isSure: isSure(each) }));
  const directories = view === "directory" ? [...survey.directories(top)] : [];
  const owners = view === "owner" ? survey.owners() : [];
  const short = new ShortPaths([
    ...[...tables, ...directories].map(({ path }) => path),
    ...pathsOf(findings),
  ]);
  const [name, ...figures] = DIRECTORY_COLUMNS;
  const { lines, count, noun } = {
    directory: () => ({
      lines: columnLines<(typeof directories)[number]>(
        [name, FORMAT, figures[0], BEFORE, ...figures.slice(1)],
        directories,
        short.shorten,
      ),
      count: totals.directoryCount,
      noun: ["directory", "directories"],
    }),
    table: () => ({
      lines: columnLines(TABLE_COLUMNS, tables, short.shorten),
      count: totals.tableCount,
      noun: ["table", "tables"],
    }),
    owner: () => ({
      lines: columnLines(OWNER_COLUMNS, owners.slice(0, top)),
      count: owners.length,
      noun: ["owner", "owners"],
    }),
  }[view]();
  const [one, many] = noun;
  const where = view === "directory" ? plural(count, one, many) : plural(totals.tableCount, "table");
  const notes = survey.ranked
    .slice(0, tables.length)
    .flatMap((each, at) =>
      isSure(each) && tables[at].note
        ? [wrapped(`${short.shorten(tables[at].path)}: ${tables[at].note}`)]
        : [],
    );
  return (
    paragraphs([
      [`${headline(totals)}, in ${where}`, plannersLine(survey)],
      short.legend,
      [
        ...lines,
        ...(count > top
          ? [`and ${plural(count - top, `more ${one}`, `more ${many}`)}; --top shows more`]
          : []),
      ],
      notes,
      changeLines(survey).map((line) => wrapped(short.shorten(line))),
      [...savingLines(survey), ...managedLines(survey)],
    ]) + wrappedFindings(findings, short)
  ).replace(/\n\n$/, "\n");
}

function savingLines({ totals, parts }: Survey): string[] {
  const { tablesToCompact, tasksSaved, bytesToRewrite, fileSize } = totals;
  const sizes = `files under ${formatBytes(parts.rule.smallBelow)} into files of up to ${formatBytes(fileSize)}`;
  if (tablesToCompact === 0) return [`Joining ${sizes} would save about 0 tasks.`];
  const gain =
    tasksSaved > 0
      ? `save about ${plural(tasksSaved, "task")}`
      : `leave fewer files but ${tasksSaved < 0 ? `about ${plural(-tasksSaved, "more task")}` : "no fewer tasks"}`;
  const saving = `would ${gain}, and rewrite ${formatBytes(bytesToRewrite)}`;
  return [
    bytesToRewrite > 0
      ? `Compacting ${plural(tablesToCompact, "table")} ${saving}.`
      : `${plural(tablesToCompact, "table")} may be worth compacting, but no saving can be promised.`,
    `--format sql prints the statements, which join ${sizes}.`,
  ];
}

function managedLines({ ranked }: Survey): string[] {
  const managed = ranked.flatMap(({ table }) => table.format ?? []);
  if (managed.length === 0) return [];
  const kinds = [...new Set(managed)].map(({ kind }) => kind).join(" or ");
  return [
    wrapped(
      `Only its own engine may change the files of ${kinds}, of which there ${managed.length > 1 ? "are" : "is"} ${formatCount(managed.length)}.`,
    ),
  ];
}

function changeLines(survey: Survey): string[] {
  const { growth } = survey;
  if (growth === null) return [];
  const named = (verb: string, sign: 1 | -1): string => {
    const changed = survey.mostChanged(sign);
    const most = changed
      .slice(0, NAMED_CHANGES)
      .map((each) => `${survey.describe(each.table).path} (${signed(each.growth)})`);
    return `${plural(changed.length, "table")} ${verb}${most.length > 0 ? `: ${most.join(", ")}` : ""}${changed.length > most.length ? " and others" : ""}.`;
  };
  const unknown = survey.ranked.filter((table) => survey.growthOf(table) === null).length;
  return [
    `Since the earlier listing: ${signed(growth)} files.`,
    named("grew", 1),
    named("shrank", -1),
    ...(unknown > 0
      ? [`${plural(unknown, "table")} with dead files cannot be compared, since a listing counts those too.`]
      : []),
  ];
}
