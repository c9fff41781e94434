import { PLANNERS } from "../core/plan/planners/planner-list.js";
import type { SkippedList } from "../core/plan/split-plan.js";
import { reservations } from "../core/plan/prediction.js";
import { formatBytes, formatCount, percent, plural, printable, times } from "../core/support/format.js";
import type { SurveyedDirectory } from "./directory-figures.js";
import type { Explanation, Spread } from "./explain.js";
import { pathsOf, ShortPaths, wrappedFindings } from "./finding-text.js";
import { worthReading } from "./finding.js";
import { SKIP_REASONS, skippedEntries, summaryRow } from "./summary.js";
import { tableFactRows } from "./table-facts.js";
import { ageOf, columnLines, paragraphs, tableLines, type TextColumn } from "./text-table.js";

const SHOWN_PER_SKIP_RULE = 3;
const SHOWN_FINDINGS = { most: 5, least: 3 };
const SCREEN_LINES = 60;

/** What a survey shares with an explanation. */
type Totals = Pick<Explanation, "planner" | "files" | "bytes" | "splits" | "prediction">;

export function headline({ splits, files, bytes, planner, prediction }: Totals): string {
  return `${plural(splits, PLANNERS[planner].taskNoun)} for ${plural(files, "file")}, ${formatBytes(bytes)}${reservations(prediction)}`;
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

export const DIRECTORY_COLUMNS: readonly TextColumn<SurveyedDirectory>[] = [
  { title: "Directory", cell: ({ path }) => path },
  { title: "Files", isNumber: true, cell: ({ files }) => formatCount(files) },
  { title: "Bytes", isNumber: true, cell: ({ bytes }) => formatBytes(bytes) },
  { title: "Median", isNumber: true, cell: ({ medianBytes }) => formatBytes(medianBytes) },
  { title: "To rewrite", isNumber: true, cell: ({ bytesToRewrite }) => formatBytes(bytesToRewrite) },
  { title: "Tasks", isNumber: true, cell: ({ tasks }) => formatCount(tasks) },
  { title: "If compacted", isNumber: true, cell: ({ tasksIfCompacted }) => formatCount(tasksIfCompacted) },
  { title: "Rows", isNumber: true, cell: ({ rows }) => (rows === null ? null : formatCount(rows)) },
  { title: "Age", cell: ({ modified }) => modified && ageOf(modified) },
  { title: "Owner", cell: ({ owner }) => owner },
];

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
  for (let count = everything ? Infinity : SHOWN_FINDINGS.most; ; count--) {
    const text = textWith(explanation, skipped, count, everything ? Infinity : SHOWN_PER_SKIP_RULE);
    if (everything || count === SHOWN_FINDINGS.least || text.split("\n").length < SCREEN_LINES) return text;
  }
}

/** Errors are shown however many they are. */
function textWith(
  explanation: Explanation,
  skipped: SkippedList,
  findingCount: number,
  perRule: number,
): string {
  const { groups, directories } = explanation;
  const findings = worthReading(explanation.findings);
  const shown = findings.filter(({ severity }, at) => at < findingCount || severity === "error");
  const hidden = findings.slice(shown.length).map(({ code }) => code);
  const short = new ShortPaths([
    ...groups.map(({ largestFile }) => largestFile),
    ...directories.map(({ path }) => path),
    ...pathsOf(shown),
  ]);
  const shortened = (rows: string[][]): string[][] => rows.map((row) => row.map(short.shorten));
  const sections = [
    [headline(explanation), plannerLine(explanation), ...explanation.formula.map((line) => `  ${line}`)],
    tableFactRows(explanation, explanation.files).map(([label, text]) => summaryRow(label, text)),
    short.legend,
    tableLines(shortened(groupRows(explanation)), [1, 2, 3]),
    tableLines(settingRows(explanation)),
    tableLines(shortened(skippedRows(skipped, perRule))),
    columnLines(DIRECTORY_COLUMNS, directories, short.shorten),
    explanation.splits > 0 ? balanceLines(explanation) : [],
  ];
  return (
    paragraphs(sections) +
    (findings.length > 0 ? wrappedFindings(shown, short) : "No findings.\n") +
    (hidden.length > 0 ? `and ${hidden.join(", ")}; --all shows them\n` : "")
  );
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
