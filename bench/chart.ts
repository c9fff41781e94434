import { milliseconds } from "./measure.js";
import type { CaseResult } from "./planning-case.js";

const LEFT = 130;
const PLOT_WIDTH = 540;
const BAR = 15;
const GROUP = 4 * BAR + 16;
const TOP = 62;

const SERIES: readonly [label: string, colour: string, time: (result: CaseResult) => number | undefined][] = [
  ["Hadoop 3.4.2, warm", "#8a8f98", ({ hadoop }) => hadoop?.warm.median],
  ["TypeScript", "#e69f00", ({ warm }) => warm.ts.median],
  ["WebAssembly", "#0072b2", ({ warm }) => warm.wasm.median],
  ["writing alone", "#009e73", ({ warm }) => warm.limit.median],
];

/** A bar chart of the warm times, on a linear scale. */
export function chart(results: readonly CaseResult[]): string {
  const longest = Math.max(...results.flatMap((result) => SERIES.map(([, , time]) => time(result) ?? 0)));
  const legend = SERIES.map(
    ([label, colour], index) =>
      `<rect x="${LEFT + index * 150}" y="35" width="11" height="11" fill="${colour}"/><text x="${LEFT + index * 150 + 16}" y="45">${label}</text>`,
  );
  const groups = results.flatMap((result, group) => [
    `<text x="${LEFT - 10}" y="${TOP + group * GROUP + 2 * BAR + 4}" text-anchor="end">${result.name}</text>`,
    ...SERIES.flatMap(([, colour, time], index) => {
      const value = time(result);
      if (value === undefined) return [];
      const width = Math.max(1, Math.round((value / longest) * PLOT_WIDTH));
      const y = TOP + group * GROUP + index * BAR;
      return `<rect x="${LEFT}" y="${y}" width="${width}" height="${BAR - 2}" fill="${colour}"/><text x="${LEFT + width + 5}" y="${y + 11}">${milliseconds(value)} ms</text>`;
    }),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="760" height="${TOP + results.length * GROUP}" font-family="sans-serif" font-size="12">`,
    '<rect width="100%" height="100%" fill="white"/>',
    `<text x="${LEFT}" y="22" font-size="14" font-weight="bold">Cut, sort and write a million blocks, without listing (files x blocks)</text>`,
    ...legend,
    ...groups,
    "</svg>\n",
  ].join("\n");
}
