import type { Configuration } from "../../config/configuration.js";
import type { Inventory } from "../../core/inventory/inventory.js";
import type { SplitPlan } from "../../core/plan/split-plan.js";
import { formatBytes, formatCount, percent, plural } from "../../core/support/format.js";
import { analyse, type Analysis } from "../analysis.js";
import { TINY_TASK_BYTES } from "../cures.js";
import { explanationOf, type Explanation } from "../explain.js";
import {
  DIRECTORY_COLUMNS,
  groupRows,
  headline,
  plannerLine,
  settingRows,
  skippedRows,
} from "../explanation-text.js";
import { commonDirectory } from "../finding-text.js";
import { worthReading } from "../finding.js";
import { hotHosts, type HostLoad, type Locality } from "../locality.js";
import { SizeHistogram } from "../summary.js";
import { tableFactRows } from "../table-facts.js";
import { cellsOf } from "../text-table.js";
import { fileCuts } from "./file-cuts.js";
import { markup, Markup, share } from "./markup.js";
import { findingsSection, page, table, tiles, type ReportOptions } from "./page.js";

const MAX_SIZE_ROWS = 28;
const NAMED_HOSTS = 8;
const MAX_COLUMNS = 250;

interface Bar {
  readonly label: string;
  readonly value: number;
  readonly text: string;
  readonly alert: boolean;
}

function bars(rows: readonly Bar[]): Markup {
  const longest = Math.max(...rows.map(({ value }) => value));
  return markup`<table class="bars">${rows.map(
    ({ label, value, text, alert }) => markup`
<tr><th scope="row">${label}</th><td><div class="bar ${value === 0 ? "none" : alert && "alert"}" style="width:${share(value, longest)}"></div></td><td>${text}</td></tr>`,
  )}</table>`;
}

function sizeChart({ plan, rows: known }: Analysis, { findings }: Explanation): Markup {
  const hasTiny = findings.some(({ code }) => code === "TINY_TASKS");
  const rows = (known?.sizes ?? SizeHistogram.of(plan))
    .buckets(MAX_SIZE_ROWS, true)
    .map(({ low, high, splits }) => ({
      label: high === 1 ? "empty" : `${formatBytes(low)} to < ${formatBytes(high)}`,
      value: splits,
      text: formatCount(splits),
      alert: hasTiny && high <= TINY_TASK_BYTES,
    }));
  return markup`<p class="note">Tasks by the bytes that they read${known !== undefined && ", in whole row groups or stripes where those are known"}.${rows.some(({ alert }) => alert) && " Orange: too small to be worth starting."}</p>${bars(rows)}`;
}

function hostChart(locality: Locality): Markup {
  const { hosts } = locality;
  const hot = new Set(hotHosts(locality));
  const rows = hosts.slice(0, NAMED_HOSTS).map((load) => ({
    label: load.host,
    value: load.bytes,
    text: formatBytes(load.bytes),
    alert: hot.has(load),
  }));
  return markup`<p class="note">Each split is shared among the hosts that it names.${hot.size > 0 && " Orange: hot."}</p>
${bars(rows)}${hosts.length > NAMED_HOSTS && skyline(hosts, hot)}`;
}

/** Every host from heaviest to lightest; with too many to draw, evenly spaced ones. */
function skyline(hosts: readonly HostLoad[], hot: ReadonlySet<HostLoad>): Markup {
  const count = Math.min(hosts.length, MAX_COLUMNS);
  const tallest = hosts[0].bytes;
  const columns = Array.from({ length: count }, (_, column) => {
    const load = hosts[Math.round((column * (hosts.length - 1)) / (count - 1))];
    return markup`<rect class="${hot.has(load) && "alert"}" x="${share(column, count)}" width="${share(0.85, count)}" y="${share(tallest - load.bytes, tallest)}" height="${share(load.bytes, tallest)}"><title>${load.host}: ${formatBytes(load.bytes)}</title></rect>`;
  });
  const caption =
    `All ${plural(hosts.length, "host")}, heaviest first: median ${formatBytes(hosts[hosts.length >> 1].bytes)}, ` +
    `lightest ${formatBytes(hosts[hosts.length - 1].bytes)}`;
  return markup`<svg class="skyline" role="img" aria-label="${caption}">${columns}</svg><p class="note">${caption}</p>`;
}

function taskTable({ plan, tasks: { largest } }: Analysis): Markup | false {
  const hasRows = largest.some(({ rows }) => !Number.isNaN(rows));
  const lines = largest.map(({ file, start, files, bytes, rows }) => [
    plan.inventory.path(file),
    formatCount(start),
    formatCount(files),
    formatBytes(bytes),
    Number.isNaN(rows) ? "" : formatCount(rows),
  ]);
  const heading = ["Reads most from", "From byte", "Files", "Bytes", "Rows"];
  return table(
    [heading, ...lines].map((cells) => (hasRows ? cells : cells.slice(0, -1))),
    [1, 2, 3, 4],
  );
}

const SKIPPED_PER_RULE = 20;

/** A plan as one self-contained web page, with no script. Its size does not grow with the plan. */
export function htmlReport(plan: SplitPlan, conf: Configuration, options: ReportOptions = {}): string {
  return planReport(analyse(plan, conf), options);
}

export function planReport(
  analysis: Analysis,
  options: ReportOptions,
  explanation: Explanation = explanationOf(analysis),
): string {
  const { plan, locality } = analysis;
  const hasTasks = plan.count > 0;
  const body = markup`${hasTasks && tiles(keyFigures(explanation))}
${findingsSection(worthReading(explanation.findings))}
${
  hasTasks &&
  markup`<div class="pair">
<section id="sizes"><h2>Size distribution</h2>${sizeChart(analysis, explanation)}</section>
${locality.real && locality.hosts.length > 0 && markup`<section id="hosts"><h2>Load by host</h2>${hostChart(locality)}</section>`}
</div>`
}
${explanation.directories.length > 0 && markup`<section id="directories"><h2>Where compacting saves most tasks</h2>${table(...cellsOf(DIRECTORY_COLUMNS, explanation.directories))}</section>`}
${analysis.tasks.largest.length > 0 && markup`<section id="tasks"><h2>The largest tasks</h2>${taskTable(analysis)}</section>`}
${plan.inventory.totalBytes > 0 && markup`<section id="cuts"><h2>How the largest files are cut</h2>${fileCuts(analysis)}</section>`}
<section id="why"><h2>Why this many tasks</h2>
<pre>${explanation.formula.map((line) => [line, new Markup("\n")])}</pre>
${table([["Input", ""], ...tableFactRows(explanation, explanation.files)])}
${table(groupRows(explanation), [1, 2, 3])}
${table(settingRows(explanation))}
${table(skippedRows(plan.skippedList, SKIPPED_PER_RULE))}
</section>`;
  const input = options.input ?? inputOf(analysis.plan.inventory);
  return page(
    { heading: headline(explanation), note: plannerLine(explanation), body },
    { ...options, input },
  );
}

/** A name for input that the caller did not name. */
function inputOf(inventory: Inventory): string | undefined {
  if (inventory.fileCount === 0) return undefined;
  return commonDirectory([inventory.path(0), inventory.path(inventory.fileCount - 1)]) || inventory.path(0);
}

function keyFigures(explanation: Explanation): [string, string][] {
  const { splits, bytesPerTask, rowsPerTask: rows, filesPerTask, localShare, hosts } = explanation;
  const figures: [string, string][] = [
    ["Mean task", formatBytes(bytesPerTask.mean)],
    ["Largest task", formatBytes(bytesPerTask.largest)],
    ["Most files in a task", formatCount(filesPerTask.largest)],
  ];
  if (localShare !== null)
    figures.push(["Local bytes, at best", percent(localShare)], ["Hosts", formatCount(hosts)]);
  if (rows === null) return figures;
  const label = rows.tasks < splits ? "Empty tasks, at least" : "Empty tasks";
  return figures.toSpliced(2, 0, [label, formatCount(rows.emptyTasks)]);
}
