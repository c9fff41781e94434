import { PLANNERS } from "../plan/planners/planner-list.js";
import { formatBytes, formatCount, percent, plural, printable, times } from "../support/format.js";
import type { Explanation, Spread } from "./explain.js";
import { findingsAsText } from "./finding.js";
import { SKIP_REASONS } from "./summary.js";

const SHOWN_PER_SKIP_RULE = 3;
const SHOWN_FINDINGS = 5;

export function headline({ splits, files, bytes, planner }: Explanation): string {
  return `${plural(splits, PLANNERS[planner].taskNoun)} for ${plural(files, "file")}, ${formatBytes(bytes)}`;
}

export function plannerLine({ planner }: Explanation): string {
  return `planner: ${planner} (${PLANNERS[planner].origin})`;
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

export function skippedRows({ skipped }: Explanation, perRule: number): string[][] {
  const rows = Object.entries(SKIP_REASONS).flatMap(([rule, reason]) => {
    const entries = skipped.filter((entry) => entry.rule === rule);
    const rest = entries.length - perRule;
    const named = entries.slice(0, perRule).map(({ path }) => [path, reason]);
    return rest > 0 ? [...named, [`and ${formatCount(rest)} more`, reason]] : named;
  });
  return [["Skipped", "Why"], ...rows];
}

/** A bounded number of lines, whatever the size of the plan, unless `everything` is asked for. */
export function explanationText(explanation: Explanation, everything: boolean = false): string {
  const { findings } = explanation;
  const shown = everything
    ? findings
    : findings.filter(({ severity }, at) => at < SHOWN_FINDINGS || severity === "error");
  const hidden = findings.slice(shown.length).map(({ code }) => code);
  const sections = [
    [headline(explanation), plannerLine(explanation), ...explanation.formula.map((line) => `  ${line}`)],
    table(groupRows(explanation), [1, 2, 3]),
    table(settingRows(explanation)),
    table(skippedRows(explanation, everything ? Infinity : SHOWN_PER_SKIP_RULE)),
    explanation.splits > 0 ? balanceLines(explanation) : [],
  ];
  return (
    sections.map((lines) => (lines.length > 0 ? `${lines.join("\n")}\n\n` : "")).join("") +
    (findings.length > 0 ? findingsAsText(shown) : "No findings.\n") +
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
