import type { Configuration } from "../../config/configuration.js";
import type { SplitPlan } from "../../plan/split-plan.js";
import { formatBytes, formatCount } from "../../support/format.js";
import { analyse } from "../analysis.js";
import { explanationOf, type Explanation } from "../explain.js";
import { groupRows, headline, plannerLine, settingRows, skippedRows } from "../explanation-text.js";
import { optionsLine, type Finding } from "../finding.js";
import { percent } from "../ratios.js";
import { hostChart, sizeChart } from "./charts.js";
import { fileCuts } from "./file-cuts.js";
import { markup, Markup } from "./markup.js";
import { STYLE } from "./style.js";

const SKIPPED_PER_RULE = 20;

/** One self-contained page, with no script. Its size does not grow with the plan. */
export function htmlReport(plan: SplitPlan, conf: Configuration): string {
  const analysis = analyse(plan, conf);
  const explanation = explanationOf(analysis);
  const { findings, formula } = explanation;
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>splitwright: ${headline(explanation)}</title>
<style>${STYLE}</style>
</head>
<body>
<main>
<header><h1>${headline(explanation)}</h1><p class="note">${plannerLine(explanation)}</p></header>
${tiles(explanation)}
<section id="findings"><h2>Findings</h2>${findings.length > 0 ? findings.map(finding) : markup`<p class="note">No findings.</p>`}</section>
<div class="pair">
<section id="sizes"><h2>Size distribution</h2>${sizeChart(plan)}</section>
<section id="hosts"><h2>Load by host</h2>${hostChart(analysis.locality)}</section>
</div>
<section id="cuts"><h2>How the largest files are cut</h2>${fileCuts(analysis)}</section>
<section id="why"><h2>Why this many tasks</h2>
<pre>${formula.map((line) => [line, new Markup("\n")])}</pre>
${table(groupRows(explanation), [1, 2, 3])}
${table(settingRows(explanation))}
${table(skippedRows(explanation, SKIPPED_PER_RULE))}
</section>
</main>
</body>
</html>
`.text;
}

function tiles({ bytesPerTask, filesPerTask, localShare, hosts }: Explanation): Markup {
  const figures = [
    ["Mean task", formatBytes(bytesPerTask.mean)],
    ["Largest task", formatBytes(bytesPerTask.largest)],
    ["Most files in a task", formatCount(filesPerTask.largest)],
    ["Local bytes, at best", localShare === null ? "n/a" : percent(localShare)],
    ["Hosts", localShare === null ? "n/a" : formatCount(hosts)],
  ];
  return markup`<dl class="tiles">${figures.map(([label, value]) => markup`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>`;
}

function finding(found: Finding): Markup {
  const { code, severity, message, cure } = found;
  const options = optionsLine(found);
  return markup`
<article class="finding ${severity}"><h3>${severity.toUpperCase()} · ${code}</h3><p>${message}</p><p class="cure">${cure}</p>${options !== "" && markup`<pre>${options}</pre>`}</article>`;
}

function table([heading, ...rows]: string[][], numbers: readonly number[] = []): Markup | false {
  const kind = (column: number): string | false => numbers.includes(column) && "number";
  return (
    rows.length > 0 &&
    markup`<div class="scroll"><table><tr>${heading.map((cell, column) => markup`<th class="${kind(column)}">${cell}</th>`)}</tr>${rows.map(
      (row) => markup`
<tr>${row.map((cell, column) => markup`<td class="${kind(column)}">${cell}</td>`)}</tr>`,
    )}</table></div>`
  );
}
