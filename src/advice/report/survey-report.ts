import { readFileSync } from "node:fs";
import { formatBytes, formatCount, percent, plural, signed } from "../../core/support/format.js";
import { packageFile } from "../../support/package-file.js";
import { plannersLine } from "../survey/survey-text.js";
import type { Survey } from "../survey/survey.js";
import { markup, Markup, share } from "./markup.js";
import { findingsSection, page, tiles, type ReportOptions, type Tile } from "./page.js";
import { inertJson, pageData, pageTable, shownName } from "./survey-data.js";
import { cellText, listColumns, ROWS_SHOWN, type PageData, type PageTable } from "./survey-list.js";

const LEADERS = 10;
const NAMED_CHANGES = 5;
const STYLE = `
.leaders { margin: 6px 0 0; padding: 0; list-style: none; }
.leaders li { padding: 7px 0; border-top: 1px solid var(--line); }
.leader { display: block; }
.leader > span { display: flex; flex-wrap: wrap; justify-content: space-between; column-gap: 14px; overflow-wrap: anywhere; }
.leader b { font-weight: 600; }
.leader .bar { height: 4px; margin-top: 4px; }
summary.leader { cursor: pointer; }
summary.leader b { color: var(--info); }
.sql { max-height: 320px; overflow: auto; font-size: 12px; user-select: all; }
button, input { font: inherit; color: inherit; }
button { padding: 0; border: 0; background: none; text-align: inherit; cursor: pointer; }
:focus-visible { outline: 3px solid var(--text); outline-offset: -1px; z-index: 1; }
.action, input { margin-top: 8px; padding: 6px 14px; border: 1px solid var(--block); border-radius: 6px; background: var(--card); }
input { width: min(100%, 360px); margin-right: 12px; }
#trail { margin-top: 8px; overflow-wrap: anywhere; }
#trail button { padding: 4px 0; color: var(--info); text-decoration: underline; }
#trail button:disabled { color: inherit; font-weight: 600; text-decoration: none; cursor: default; }
#treemap { position: relative; height: 460px; margin: 6px 0 10px; }
#treemap > * { position: absolute; display: flex; flex-direction: column; padding: 4px 6px; overflow: hidden; border-radius: 3px; font-size: 12px; line-height: 1.3; }
#treemap button:hover { filter: brightness(1.08); }
#treemap b { max-width: 100%; overflow-wrap: anywhere; }
.band0 { background: #c9daf1; color: #14202f; }
.band1 { background: #fbe3b9; color: #14202f; }
.band2 { background: #f3ab6a; color: #14202f; }
.band3 { background: #b4471d; color: #fff; }
.legend span { margin-left: 14px; white-space: nowrap; }
.legend i { display: inline-block; width: 11px; height: 11px; margin-right: 5px; border-radius: 2px; }
#list table { margin-top: 10px; }
#list th, :where(#list) td { padding: 6px 0 6px 14px; text-align: left; vertical-align: top; border-bottom: 1px solid var(--line); overflow-wrap: anywhere; }
#list th { color: var(--muted); font-weight: 500; white-space: nowrap; }
#list :is(th, td):first-child { padding-left: 0; }
#list th.number, :where(#list) .number { text-align: right; white-space: nowrap; }
#list td:first-child > button { color: var(--info); }
#list [aria-sort] { color: var(--text); font-weight: 600; }
[aria-sort="ascending"] button::after { content: " ▲"; }
[aria-sort="descending"] button::after { content: " ▼"; }
@media (max-width: 860px) {
  #list thead tr { display: flex; flex-wrap: wrap; gap: 6px; padding-bottom: 10px; }
  #list th { padding: 0; border: 0; }
  #list th:not(:has(button)) { display: none; }
  #list th button { padding: 5px 10px; border: 1px solid var(--line); border-radius: 14px; }
}
`;

/** A survey as one self-contained web page, which stays under 3 MB. `top` limits the tables in its list. */
export function surveyReport(
  survey: Survey,
  options: ReportOptions & { readonly top?: number } = {},
): string {
  const { data, statements } = pageData(survey, options.top ?? Infinity);
  const body = markup`${tiles(keyFigures(survey))}
<div class="pair">${firstTables(survey, data, statements)}${firstOwners(survey)}</div>
${changes(survey, data)}
${data.tables.length > 0 && markup`${picture()}${list(data, survey.totals.tableCount)}`}
${survey.findings.length > 0 && findingsSection(survey.findings)}
<script type="application/json" id="data">${new Markup(inertJson(data))}</script>`;
  const script =
    data.tables.length > 0 ? readFileSync(packageFile("dist/survey-page.js"), "utf8") : undefined;
  const input = options.input ?? data.root;
  return page(
    { heading: heading(survey), note: plannersLine(survey), body, style: STYLE, script },
    { ...options, input },
  );
}

function heading({
  totals: { tablesToCompact, tableCount, tasksSaved, splits, files, bytes },
}: Survey): string {
  if (tasksSaved <= 0)
    return `${plural(files, "file")}, ${formatBytes(bytes)}, in ${plural(tableCount, "table")}`;
  return `Compacting ${plural(tablesToCompact, "table")} would save ${formatCount(tasksSaved)} of ${plural(splits, "task")}`;
}

function keyFigures({ totals, growth, parts }: Survey): Tile[] {
  const { files, bytes, smallFiles, tableCount, splits, tasksSaved, bytesToRewrite, deadBytes, fileSize } =
    totals;
  const estimated = totals.prediction?.isEstimate ? ", estimated" : "";
  const all: (Tile | false)[] = [
    ["Files", formatCount(files), `${formatBytes(bytes)} in ${plural(tableCount, "table")}`],
    growth !== null && [
      "Change in files",
      signed(growth),
      `from ${formatCount(totals.filesBefore ?? 0)} in the earlier listing`,
    ],
    [
      "Small files",
      formatCount(smallFiles),
      `${percent(smallFiles / (files || 1))} are under ${formatBytes(parts.rule.smallBelow)}`,
    ],
    [
      `Tasks to save${estimated}`,
      formatCount(tasksSaved),
      `of ${formatCount(splits)}, to read each table once`,
    ],
    bytesToRewrite > 0 && [
      "To rewrite",
      formatBytes(bytesToRewrite),
      `into files of ${formatBytes(fileSize)}`,
    ],
    deadBytes > 0 && ["Dead files", formatBytes(deadBytes), "that no current version reads"],
  ];
  return all.filter((tile) => tile !== false);
}

interface Leader {
  readonly name: string;
  readonly about: string;
  readonly figure: string;
  readonly aside: string;
  /** The length of its bar. */
  readonly value: number;
  readonly sql?: string;
}

/** Nothing where there are none. */
function leaders(id: string, title: string, note: string, rows: readonly Leader[]): Markup | false {
  const longest = Math.max(...rows.map(({ value }) => value));
  const items = rows.map(({ name, about, figure, aside, value, sql }) => {
    const line = markup`<span><b>${name}</b> <span>${figure}</span></span><span class="note"><span>${about}</span> <span>${aside}</span></span><span class="bar" style="width:${share(value, longest)}"></span>`;
    if (!sql) return markup`<li><div class="leader">${line}</div></li>`;
    const lines = sql.split("\n").map((text) => [text, new Markup("\n")]);
    return markup`<li><details><summary class="leader">${line}</summary><pre class="sql">${lines}</pre></details></li>`;
  });
  return (
    rows.length > 0 &&
    markup`<section id="${id}"><h2>${title}</h2><p class="note">${note}</p><ol class="leaders">${items}</ol></section>`
  );
}

function aboutTable({ owner, format, small }: PageTable): string {
  return [owner, format, plural(small, "small file")].filter(Boolean).join(" · ");
}

function firstTables(survey: Survey, { tables }: PageData, statements: readonly string[]): Markup | false {
  const rows = tables.filter(({ sql }) => sql !== undefined).slice(0, LEADERS);
  return leaders(
    "tables",
    "Tables to start with",
    `What saves most for least comes first.${survey.totals.tablesToCompact > 0 ? " Open one for its statements." : ""}`,
    rows.map((table) => ({
      name: table.name,
      about: aboutTable(table),
      figure: table.saved === undefined ? "saving unknown" : `saves ${plural(table.saved, "task")}`,
      aside: table.rewrite === undefined ? "" : `rewrites ${formatBytes(table.rewrite)}`,
      value: table.saved ?? 0,
      sql: statements[table.sql as number],
    })),
  );
}

function firstOwners(survey: Survey): Markup | false {
  const rows = survey.owners().filter(({ owner, smallFiles }) => owner !== null && smallFiles > 0);
  return leaders(
    "owners",
    "Owners to start with",
    "By the small files that they own.",
    rows.slice(0, LEADERS).map(({ owner, smallFiles, tablesToCompact, tasksSaved, bytesToRewrite }) => ({
      name: shownName(owner ?? ""),
      about: `${plural(tablesToCompact, "table")}, to ${tasksSaved < 0 ? "add" : "save"} ${plural(Math.abs(tasksSaved), "task")}`,
      figure: plural(smallFiles, "small file"),
      aside: bytesToRewrite > 0 ? `rewrites ${formatBytes(bytesToRewrite)}` : "",
      value: smallFiles,
    })),
  );
}

function changes(survey: Survey, { root }: PageData): Markup | false {
  const card = (id: string, title: string, sign: 1 | -1): Markup | false => {
    const changed = survey.mostChanged(sign);
    const rows = changed.slice(0, NAMED_CHANGES).map(({ table: ranked, growth }) => {
      const table = pageTable(survey, ranked, root);
      const aside = `${formatCount(table.files - growth)} before, ${formatCount(table.files)} now`;
      return {
        name: table.name,
        about: aboutTable(table),
        figure: `${signed(growth)} files`,
        aside,
        value: sign * growth,
      };
    });
    return leaders(
      id,
      title,
      `${plural(changed.length, "table")}, with ${sign > 0 ? "more" : "fewer"} files than before.`,
      rows,
    );
  };
  const cards = [card("grown", "What grew", 1), card("mended", "What shrank", -1)];
  return cards.some(Boolean) && markup`<div class="pair">${cards}</div>`;
}

/** The script draws it, and only then shows it. */
function picture(): Markup {
  return markup`<section id="map" hidden><h2>Where the files are</h2>
<p class="note">A box's area follows its number of files, but is never too small for its name. Open a box to go down to tables and partitions.</p>
<nav id="trail" aria-label="Levels of the picture"></nav><div id="treemap"></div><p class="note legend" id="legend"></p><div id="chosen"></div></section>`;
}

/** The first rows, which the script replaces. */
function list(data: PageData, tableCount: number): Markup {
  const columns = listColumns(data);
  const rows = data.tables.slice(0, ROWS_SHOWN).map(
    (table) => markup`
<tr>${columns.map((column) => markup`<td class="${column.format !== undefined && "number"}" data-title="${column.title}">${cellText(table, column)}</td>`)}</tr>`,
  );
  const omitted =
    data.others !== undefined &&
    ` The page holds the worst ${formatCount(data.tables.length)} of ${formatCount(tableCount)}.`;
  return markup`<section id="list"><h2>All tables</h2><p class="note">Below <code>${data.root}</code>.${omitted}</p>
<input type="search" aria-label="Search tables, owners and formats" placeholder="Search tables, owners and formats" hidden><span class="note" id="count" role="status">The first ${rows.length} of ${plural(data.tables.length, "table")}</span>
<table class="cards"><thead><tr>${columns.map(({ title, format }) => markup`<th class="${format !== undefined && "number"}" scope="col">${title}</th>`)}</tr></thead><tbody>${rows}</tbody></table>
<button class="action" id="more" hidden>Show more</button></section>`;
}
