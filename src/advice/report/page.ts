// What the reports share: one page with no outside request, and its tiles, findings and tables.
import { createHash } from "node:crypto";
import { maskText } from "../../core/config/secrets.js";
import { pathsOf, ShortPaths } from "../finding-text.js";
import { optionsLine, type Finding } from "../finding.js";
import { markup, Markup } from "./markup.js";

/** What tells one night's report from another's. */
export interface ReportOptions {
  /** The input, as its reader would name it. By default the directory that holds the first and last files. */
  readonly input?: string;
  /** Now, by default. */
  readonly date?: Date;
}

const STYLE = new Markup(`
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --text: #1b2330; --muted: #566174; --line: #dfe3ea;
  --code: #f0f2f6; --bar: #2f6fd0; --block: #aeb7c6; --alert: #dd7a12; --unit: #2e9678; --error: #b9281f; --warning: #915200; --info: #2a62b8; }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151c; --card: #1a202a; --text: #e4e8ef; --muted: #9ba6b8; --line: #2e3745;
    --code: #232b38; --bar: #5b9bf5; --block: #566176; --alert: #f0a040; --unit: #4cc3a0; --error: #ff8a80; --warning: #f0b35c; --info: #86b4f8; }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 1120px; margin: 0 auto; padding: 28px 16px; display: grid; gap: 16px; grid-template-columns: minmax(0, 1fr); }
h1 { margin: 0; font-size: 26px; line-height: 1.25; }
h2 { margin: 0 0 8px; font-size: 17px; }
p { margin: 0; overflow-wrap: anywhere; }
code, pre { font: 13px/1.5 ui-monospace, Menlo, Consolas, monospace; overflow-wrap: anywhere; }
pre { margin: 8px 0 0; padding: 8px 12px; background: var(--code); border-radius: 6px; white-space: pre-wrap; }
section, .tiles div { background: var(--card); border: 1px solid var(--line); border-radius: 10px; padding: 16px 18px; min-width: 0; }
.note { color: var(--muted); font-size: 13px; }
.tiles { margin: 0; display: flex; flex-wrap: wrap; gap: 16px; }
.tiles div { flex: 1 1 160px; }
.tiles dt { color: var(--muted); font-size: 13px; }
.tiles dd { margin: 0; font-size: clamp(18px, 4vw, 24px); font-weight: 600; white-space: nowrap; }
.tiles .note { font-size: 13px; font-weight: 400; white-space: normal; }
.pair:empty { display: none; }
.pair { display: grid; gap: 16px; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); }
.finding { padding: 12px 0; border-top: 1px solid var(--line); }
.finding:last-child { padding-bottom: 0; }
.finding h3 { margin: 0 0 2px; font-size: 12px; letter-spacing: .03em; }
.finding.error h3 { color: var(--error); }
.finding.warning h3 { color: var(--warning); }
.finding.info h3 { color: var(--info); }
.finding .cure { color: var(--muted); }
.finding pre { user-select: all; }
.scroll { overflow-x: auto; margin-top: 14px; }
table { width: 100%; border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
:where(.scroll) :is(th, td) { padding: 5px 16px 5px 0; text-align: left; vertical-align: top; border-bottom: 1px solid var(--line); white-space: nowrap; }
.scroll th { color: var(--muted); font-weight: 500; }
#directories td:first-child, #tasks td:first-child { min-width: 170px; white-space: normal; overflow-wrap: anywhere; }
:where(.scroll) :is(th, td).number { text-align: right; }
.bars { margin-top: 10px; }
.bars th, .bars td { padding: 3px 0; white-space: nowrap; text-align: right; font-weight: 400; }
.bars th { max-width: 40vw; overflow: hidden; text-overflow: ellipsis; }
.bars td:nth-child(2) { width: 100%; padding: 3px 10px; }
.bar { height: 14px; min-width: 2px; border-radius: 2px; background: var(--bar); }
.bar.none { visibility: hidden; }
.bar.alert { background: var(--alert); }
svg { display: block; width: 100%; }
.skyline { height: 72px; margin: 12px 0 4px; border-bottom: 1px solid var(--line); }
figure { margin: 14px 0 0; }
.cuts { margin-top: 4px; }
.cuts rect { stroke: var(--card); stroke-width: 2; }
rect { fill: var(--bar); }
rect.block { fill: var(--block); }
rect.unit { fill: var(--unit); }
rect.idle { fill-opacity: .25; }
rect.alert { fill: var(--alert); }
rect:hover { opacity: .7; }
/* Where a table is too wide, each row becomes a card of its cells. */
@media (max-width: 860px) {
  .cards, .cards thead, .cards tbody { display: block; }
  .cards tbody tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(72px, 1fr)); gap: 2px 6px; padding: 8px 0; border-top: 1px solid var(--line); }
  .scroll .cards tbody tr { grid-template-columns: repeat(auto-fill, minmax(100px, 1fr)); }
  .cards tbody tr td { padding: 0; border: 0; text-align: left; white-space: normal; overflow-wrap: anywhere; }
  .cards td:first-child { grid-column: 1 / -1; }
  .cards td:empty, .scroll .cards thead { display: none; }
  .cards td:not(:first-child)::before { content: attr(data-title); display: block; color: var(--muted); font-size: 11px; }
}
`);

interface Content {
  /** These two say what was found. */
  readonly heading: string;
  readonly note: string;
  /** The sections. */
  readonly body: Markup;
  readonly style?: string;
  /** The only script that the browser will run. */
  readonly script?: string;
}

export function page({ heading, note, body, style = "", script }: Content, options: ReportOptions): string {
  const allowed = script && `; script-src 'sha256-${createHash("sha256").update(script).digest("base64")}'`;
  const input = maskText(options.input || "no input");
  const instant = (options.date ?? new Date()).toISOString();
  const date = `${instant.slice(0, 10)} ${instant.slice(11, 16)} UTC`;
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'${new Markup(allowed ?? "")}">
<title>${input}, ${date}: ${heading}</title>
<style>${STYLE}${new Markup(style)}</style>
</head>
<body>
<main>
<header><h1>${heading}</h1><p><span class="note">Input</span> <code>${input}</code></p><p class="note"><time datetime="${instant}">${date}</time> &middot; ${note}</p></header>
${body}
</main>${script !== undefined && new Markup(`\n<script>${script}</script>`)}
</body>
</html>
`.text;
}

export type Tile = readonly [label: string, value: string, note?: string];

export function tiles(figures: readonly Tile[]): Markup {
  return markup`<dl class="tiles">${figures.map(([label, value, note]) => markup`<div><dt>${label}</dt><dd>${value}</dd>${note !== undefined && markup`<dd class="note">${note}</dd>`}</div>`)}</dl>`;
}

/** Text in which backticks mark code. */
function prose(text: string): Markup {
  return markup`${text.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? markup`<code>${part}</code>` : part))}`;
}

export function findingsSection(findings: readonly Finding[]): Markup {
  const short = new ShortPaths(pathsOf(findings));
  const articles = findings.map((finding) => {
    const { code, severity, message, cure } = finding;
    const options = optionsLine(finding);
    return markup`
<article class="finding ${severity}"><h3>${severity.toUpperCase()} &middot; ${code}</h3><p>${prose(short.shorten(message))}</p><p class="cure">${prose(cure)}</p>${options !== "" && markup`<pre>${options}</pre>`}</article>`;
  });
  return markup`<section id="findings"><h2>Findings</h2>${short.legend.map((line) => markup`<p class="note">${line}</p>`)}${findings.length > 0 ? articles : markup`<p class="note">No findings.</p>`}</section>`;
}

/**
 * Nothing for a table that has only its heading. `numbers` are the columns to align on the right. Its rows become
 * cards on a phone if all but their first cells are short.
 */
export function table([heading, ...rows]: string[][], numbers: readonly number[] = []): Markup | false {
  const kind = (column: number): string | false => numbers.includes(column) && "number";
  const isShort = rows.every((row) => row.slice(1).every(({ length }) => length < 20));
  const lines = rows.map(
    (row) => markup`
<tr>${row.map((cell, column) => markup`<td class="${kind(column)}" data-title="${heading[column]}">${cell}</td>`)}</tr>`,
  );
  const titles = heading.map((cell, column) => markup`<th class="${kind(column)}">${cell}</th>`);
  return (
    rows.length > 0 &&
    markup`<div class="scroll"><table class="${isShort && "cards"}"><thead><tr>${titles}</tr></thead><tbody>${lines}</tbody></table></div>`
  );
}
