import type { Configuration } from "../../config/configuration.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { SplitPlan } from "../../plan/split-plan.js";
import { formatBytes, formatCount, percent } from "../../support/format.js";
import { analyse, type Analysis } from "../analysis.js";
import { explanationOf, type Explanation } from "../explain.js";
import {
  DIRECTORY_NUMBERS,
  directoryRows,
  groupRows,
  headline,
  plannerLine,
  settingRows,
  skippedRows,
} from "../explanation-text.js";
import { hostChart, sizeChart } from "./charts.js";
import { fileCuts } from "./file-cuts.js";
import { markup, Markup } from "./markup.js";
import { commonDirectory, findingsSection, page, table, tiles, type ReportOptions } from "./page.js";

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
  const body = markup`${tiles(keyFigures(explanation))}
${findingsSection(explanation.findings)}
<div class="pair">
<section id="sizes"><h2>Size distribution</h2>${sizeChart(analysis)}</section>
<section id="hosts"><h2>Load by host</h2>${hostChart(analysis.locality)}</section>
</div>
${explanation.directories.length > 0 && markup`<section id="directories"><h2>Where compacting saves most tasks</h2>${table(directoryRows(explanation.directories), DIRECTORY_NUMBERS)}</section>`}
<section id="cuts"><h2>How the largest files are cut</h2>${fileCuts(analysis)}</section>
<section id="why"><h2>Why this many tasks</h2>
<pre>${explanation.formula.map((line) => [line, new Markup("\n")])}</pre>
${table(groupRows(explanation), [1, 2, 3])}
${table(settingRows(explanation))}
${table(skippedRows(explanation, SKIPPED_PER_RULE))}
</section>`;
  const input = options.input ?? inputOf(analysis.plan.inventory);
  return page(headline(explanation), plannerLine(explanation), { ...options, input }, body);
}

/** A name for input that the caller did not name. */
export function inputOf(inventory: Inventory): string | undefined {
  if (inventory.fileCount === 0) return undefined;
  return commonDirectory(inventory.path(0), inventory.path(inventory.fileCount - 1)) || inventory.path(0);
}

function keyFigures(explanation: Explanation): [string, string][] {
  const { splits, bytesPerTask, rowsPerTask: rows, filesPerTask, localShare, hosts } = explanation;
  const figures: [string, string][] = [
    ["Mean task", formatBytes(bytesPerTask.mean)],
    ["Largest task", formatBytes(bytesPerTask.largest)],
    ["Most files in a task", formatCount(filesPerTask.largest)],
    ["Local bytes, at best", localShare === null ? "n/a" : percent(localShare)],
    ["Hosts", localShare === null ? "n/a" : formatCount(hosts)],
  ];
  if (rows === null) return figures;
  const label = rows.tasks < splits ? "Empty tasks, at least" : "Empty tasks";
  return figures.toSpliced(2, 0, [label, formatCount(rows.emptyTasks)]);
}
