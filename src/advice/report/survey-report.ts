import { formatBytes, formatCount, percent, plural } from "../../support/format.js";
import {
  DIRECTORY_NUMBERS,
  directoryRows,
  plannerLine,
  surveyHeadline,
  type Totals,
} from "../explanation-text.js";
import type { Survey, SurveyedDirectory } from "../survey.js";
import { markup, share, type Markup } from "./markup.js";
import { commonDirectory } from "../finding-text.js";
import { findingsSection, page, table, tiles, type ReportOptions } from "./page.js";

const MAX_ROWS = 1000;
const MAX_CELLS = 300;
/** The picture's usual width against its height, by which cells are kept near square. */
const ASPECT = 2.5;

/** Median file sizes, smallest first: each band's upper limit and its name. CSS colours them by their index. */
const BANDS: readonly (readonly [number, string])[] = [
  [2 ** 20, "under 1 MiB"],
  [8 * 2 ** 20, "1 to 8 MiB"],
  [64 * 2 ** 20, "8 to 64 MiB"],
  [Infinity, "64 MiB or more"],
];

/** A rectangle in shares of the picture. */
interface Area {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** A survey as one self-contained web page, with the `top` worst directories in its table. */
export function surveyReport(survey: Survey, totals: Totals, top: number, options: ReportOptions): string {
  const worst = [...survey.describe(survey.worst(Math.min(top, MAX_ROWS)))];
  const rest = survey.listed.length - worst.length;
  const rows = directoryRows(worst);
  const body = markup`${tiles([
    ["Directories", formatCount(survey.listed.length)],
    ["Files", formatCount(totals.files)],
    ["Mean file", formatBytes(totals.bytes / (totals.files || 1))],
    ["Tasks", formatCount(totals.splits)],
    ["Saved by compacting", formatCount(survey.tasksSaved)],
  ])}
<section id="map"><h2>Where the small files are</h2>${picture(survey, totals.files)}</section>
${findingsSection(totals.findings)}
<section id="directories"><h2>Directories, the most tasks saved first</h2>${table(rows, DIRECTORY_NUMBERS)}${
    rest > 0 && markup`<p class="note">and ${plural(rest, "more directory", "more directories")}</p>`
  }</section>`;
  return page(surveyHeadline(survey, totals), plannerLine(totals), options, body);
}

/** A treemap: each directory's area is its number of files, and its colour their median size. */
function picture(survey: Survey, allFiles: number): Markup {
  const cells = [...survey.describe(survey.fullest(MAX_CELLS))].sort((a, b) => (a.path < b.path ? -1 : 1));
  if (cells.length === 0) return markup`<p class="note">There are no files.</p>`;
  const shared = commonDirectory(cells.map(({ path }) => path));
  const boxes = layOut(cells, { x: 0, y: 0, width: 1, height: 1 }).map(([directory, area]) => {
    const { path, files, medianBytes, tasks, tasksIfCompacted } = directory;
    const band = BANDS.findIndex(([limit]) => medianBytes < limit);
    const facts = `${plural(files, "file")}, median ${formatBytes(medianBytes)}`;
    const place = `left:${share(area.x, 1)};top:${share(area.y, 1)};width:${share(area.width, 1)};height:${share(area.height, 1)}`;
    return markup`
<div class="band${band}" style="${place}" title="${path}: ${facts}; ${plural(tasks, "task")}, or ${formatCount(tasksIfCompacted)} if compacted"><p><b>${path.slice(shared.length) || path}</b>${facts}</p></div>`;
  });
  const omitted =
    cells.length < survey.listed.length &&
    ` It shows the ${cells.length} directories with most files, which hold ${percent(filesIn(cells) / allFiles)} of them; --depth joins directories.`;
  return markup`<p class="note">A directory's area is its number of files, and neighbours by path lie together.${omitted}</p>
<div class="treemap" role="img" aria-label="Directories by their number of files and median file size">${boxes}</div>
<p class="note legend">Median file size: ${BANDS.map(([, name], band) => markup`<span><i class="band${band}"></i>${name}</span>`)}</p>`;
}

function filesIn(directories: readonly SurveyedDirectory[]): number {
  return directories.reduce((sum, { files }) => sum + files, 0);
}

/** Halves the list by files and the area across its longer side, again and again, which keeps the list's order. */
function layOut(directories: readonly SurveyedDirectory[], area: Area): [SurveyedDirectory, Area][] {
  if (directories.length === 1) return [[directories[0], area]];
  const total = filesIn(directories);
  let [count, files] = [1, directories[0].files];
  while (count < directories.length - 1 && files + directories[count].files / 2 < total / 2) {
    files += directories[count++].files;
  }
  const [place, side] =
    area.width * ASPECT > area.height ? (["x", "width"] as const) : (["y", "height"] as const);
  const first = (area[side] * files) / total;
  return [
    ...layOut(directories.slice(0, count), { ...area, [side]: first }),
    ...layOut(directories.slice(count), {
      ...area,
      [place]: area[place] + first,
      [side]: area[side] - first,
    }),
  ];
}
