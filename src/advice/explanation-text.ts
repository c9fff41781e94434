import { PLANNERS } from "../plan/planners/planner-list.js";
import type { SkippedList } from "../plan/split-plan.js";
import { reservations } from "../plan/prediction.js";
import { formatBytes, formatCount, percent, plural, printable, times } from "../support/format.js";
import type { Explanation, Spread } from "./explain.js";
import { pathsOf, ShortPaths, wrappedFindings } from "./finding-text.js";
import { worthReading } from "./finding.js";
import { SKIP_REASONS, skippedEntries } from "./summary.js";
import type { Survey, SurveyedDirectory } from "./survey.js";

const SHOWN_PER_SKIP_RULE = 3;
const SHOWN_FINDINGS = 5;

/** What a survey shares with an explanation. */
export type Totals = Pick<Explanation, "planner" | "files" | "bytes" | "splits" | "findings" | "prediction">;

export function headline({ splits, files, bytes, planner, prediction }: Totals): string {
  return `${plural(splits, PLANNERS[planner].taskNoun)} for ${plural(files, "file")}, ${formatBytes(bytes)}${reservations(prediction)}`;
}

export function surveyHeadline({ listed }: Survey, totals: Totals): string {
  return `${headline(totals)}, in ${plural(listed.length, "directory", "directories")}`;
}

export function plannerLine({ planner, prediction }: Totals): string {
  return `planner: ${planner} (${(prediction ?? PLANNERS[planner]).origin})${prediction?.release ? `, as in ${prediction.release}` : ""}`;
}

/** Tables as rows of text, for the terminal and the report alike. */
export function groupRows({ groups, packed }: Explanation): string[][] {
  return [
    ["Rule", "Files", "Bytes", packed ? "Parts" : "Splits", "Largest"],
    ...groups.map(({ rule, files, bytes, pieces, largestFile }) => [
      rule,
      formatCount(files),
      formatBytes(bytes),
      formatCount(pieces),
      largestFile,
    ]),
  ];
}

/** The columns of `directoryRows` that are aligned on the right. */
export const DIRECTORY_NUMBERS = [1, 2, 3, 4, 5];

/** Columns that nothing is known for are left out. */
export function directoryRows(directories: readonly SurveyedDirectory[]): string[][] {
  const columns: [string, (directory: SurveyedDirectory) => string | null][] = [
    ["Directory", ({ path }) => path],
    ["Files", ({ files }) => formatCount(files)],
    ["Bytes", ({ bytes }) => formatBytes(bytes)],
    ["Median", ({ medianBytes }) => formatBytes(medianBytes)],
    ["Tasks", ({ tasks }) => formatCount(tasks)],
    ["If compacted", ({ tasksIfCompacted }) => formatCount(tasksIfCompacted)],
    ["Rows", ({ rows }) => (rows === null ? null : formatCount(rows))],
    ["Age", ({ modified }) => modified && ageOf(modified)],
    ["Owner", ({ owner }) => owner],
  ];
  const known = columns.filter(([, cell], at) => at === 0 || directories.some((row) => cell(row) !== null));
  return [
    known.map(([title]) => title),
    ...directories.map((row) => known.map(([, cell]) => cell(row) ?? "")),
  ];
}

function ageOf(modified: string): string {
  const hours = Math.max(0, Math.floor((Date.now() - Date.parse(modified)) / 3_600_000));
  return hours < 48 ? plural(hours, "hour") : plural(Math.floor(hours / 24), "day");
}

export function settingRows({ settings, planner }: Explanation): string[][] {
  return [
    ["Setting", "Value", `Read by ${planner}`, "Source"],
    ...settings.map(({ key, value, source, read }) => [
      key,
      value ?? "unset",
      read ? "yes" : "no",
      source ?? "",
    ]),
  ];
}

export function skippedRows(skipped: SkippedList, perRule: number): string[][] {
  const byRule = new Map(Object.keys(SKIP_REASONS).map((rule) => [rule, { named: [] as string[], rest: 0 }]));
  for (const { path, rule } of skippedEntries(skipped)) {
    const entries = byRule.get(rule) as { named: string[]; rest: number };
    if (entries.named.length < perRule) entries.named.push(path);
    else entries.rest++;
  }
  const rows = Object.entries(SKIP_REASONS).flatMap(([rule, reason]) => {
    const { named = [], rest = 0 } = byRule.get(rule) ?? {};
    return [...named, ...(rest > 0 ? [`and ${formatCount(rest)} more`] : [])].map((path) => [path, reason]);
  });
  return [["Skipped", "Why"], ...rows];
}

/** A bounded number of lines, whatever the size of the plan, unless `everything` is asked for. */
export function explanationText(
  explanation: Explanation,
  skipped: SkippedList,
  everything: boolean = false,
): string {
  const { groups, directories } = explanation;
  const findings = worthReading(explanation.findings);
  const shown = everything
    ? findings
    : findings.filter(({ severity }, at) => at < SHOWN_FINDINGS || severity === "error");
  const hidden = findings.slice(shown.length).map(({ code }) => code);
  const short = new ShortPaths([
    ...groups.map(({ largestFile }) => largestFile),
    ...directories.map(({ path }) => path),
    ...pathsOf(shown),
  ]);
  const shortened = (rows: string[][]): string[][] => rows.map((row) => row.map(short.shorten));
  const sections = [
    [headline(explanation), plannerLine(explanation), ...explanation.formula.map((line) => `  ${line}`)],
    short.legend,
    table(shortened(groupRows(explanation)), [1, 2, 3]),
    table(settingRows(explanation)),
    table(shortened(skippedRows(skipped, everything ? Infinity : SHOWN_PER_SKIP_RULE))),
    table(shortened(directoryRows(directories)), DIRECTORY_NUMBERS),
    explanation.splits > 0 ? balanceLines(explanation) : [],
  ];
  return (
    paragraphs(sections) +
    (findings.length > 0 ? wrappedFindings(shown, short) : "No findings.\n") +
    (hidden.length > 0 ? `and ${hidden.join(", ")}; --all shows them\n` : "")
  );
}

/** The `top` worst directories. Of the findings, it spells out those on directories and the errors. */
export function surveyText(survey: Survey, totals: Totals, top: number): string {
  const worst = [...survey.describe(survey.worst(top))];
  const rest = survey.listed.length - worst.length;
  const more =
    rest > 0 ? [`and ${plural(rest, "more directory", "more directories")}; --top shows more`] : [];
  const shown = totals.findings.filter(
    ({ code, severity }) => code === "SMALL_FILES" || code === "DEAD_FILES" || severity === "error",
  );
  const others = totals.findings.filter((finding) => !shown.includes(finding) && finding.severity !== "info");
  const saved = survey.tasksSaved;
  return (
    paragraphs([
      [surveyHeadline(survey, totals), plannerLine(totals)],
      [...table(directoryRows(worst), DIRECTORY_NUMBERS), ...more],
    ]) +
    `Compacting every directory would save about ${plural(saved, "task")}.\n${wrappedFindings(shown)}` +
    (others.length > 0
      ? `Also found: ${others.map(({ code }) => code).join(", ")}. Run \`splitwright explain\` for the details.\n`
      : "")
  );
}

function paragraphs(sections: readonly string[][]): string {
  return sections.map((lines) => (lines.length > 0 ? `${lines.join("\n")}\n\n` : "")).join("");
}

function balanceLines(explanation: Explanation): string[] {
  const { splits, bytesPerTask, rowsPerTask: rows, filesPerTask, localShare, hosts, hotHosts } = explanation;
  const spread = ({ mean, largest }: Spread, format: (value: number) => string): string =>
    `mean ${format(mean)}, largest ${format(largest)}${mean > 0 ? ` (skew ${times(largest / mean)})` : ""}`;
  const hot = hotHosts.slice(0, 3).map(({ host, bytes }) => `${printable(host)} (${formatBytes(bytes)})`);
  if (hotHosts.length > hot.length) hot.push(`and ${formatCount(hotHosts.length - hot.length)} more`);
  return [
    `Bytes per task  ${spread(bytesPerTask, formatBytes)}`,
    ...(rows === null
      ? []
      : [
          `Rows per task   ${spread(rows, (count) => formatCount(Math.round(count)))}; ${formatCount(rows.emptyTasks)} empty` +
            (rows.tasks < splits ? `, of the ${plural(rows.tasks, "task")} whose rows are known` : ""),
        ]),
    `Files per task  ${spread(filesPerTask, (count) => `${Number(count.toFixed(1))}`)}`,
    localShare === null
      ? "Locality        no real locality"
      : `Locality        ${percent(localShare)} local at best, on ${plural(hosts, "host")}; hot: ${hot.join(", ") || "none"}`,
  ];
}

/** Nothing for a table that has only its heading. */
function table(rows: string[][], rightAligned: number[] = []): string[] {
  if (rows.length === 1) return [];
  const cells = rows.map((row) => row.map(printable));
  const widths = cells[0].map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column].length), 0),
  );
  return cells.map((row) =>
    row
      .map((cell, column) =>
        rightAligned.includes(column) ? cell.padStart(widths[column]) : cell.padEnd(widths[column]),
      )
      .join("  ")
      .trimEnd(),
  );
}
