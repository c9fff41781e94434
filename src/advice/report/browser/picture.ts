// The treemap, which goes from the warehouse down to tables and partitions.
import { hierarchy, treemap, treemapSquarify } from "d3-hierarchy";
import { formatBytes, formatCount, percent, plural } from "../../../core/support/format.js";
import type { PageData, PageTable, Part } from "../survey-list.js";
import { adviceOn, element, findElement } from "./elements.js";

interface Box {
  name: string;
  files: number;
  small: number;
  bytes: number;
  inside: Box[];
  table?: PageTable;
}

/** In square pixels: room for a name and a count. */
const LEAST_AREA = 6400;
const GAP = 2;
const MOST_BOXES = 36;
/** So many boxes are enlarged to fit their names. More are gathered into boxes that open. */
const FEW = 8;
/** Beside a box that takes more of the picture, the others would be strips. */
const LARGEST_SHARE = 0.75;
/** Names are wide, so boxes aim to be this much wider than high. */
const WIDENING = 2;
/** By the share of a box's files that are small: each band's upper limit and its name. */
const BANDS: readonly (readonly [number, string])[] = [
  [0.1, "under 10%"],
  [0.5, "10 to 50%"],
  [0.9, "50 to 90%"],
  [Infinity, "90% or more"],
];

function boxOf([name, files, small, bytes]: Part): Box {
  return { name, files, small, bytes, inside: [] };
}

function around(name: string, inside: Box[]): Box {
  const sum = (key: "files" | "small" | "bytes"): number =>
    inside.reduce((total, box) => total + box[key], 0);
  return { name, files: sum("files"), small: sum("small"), bytes: sum("bytes"), inside };
}

/** The boxes of tables whose names agree up to `from`. A directory with one thing in it gets no box of its own. */
function nest(tables: readonly PageTable[], from: number): Box[] {
  const byDirectory = new Map<string, PageTable[]>();
  for (const table of tables) {
    const [directory] = /^\/*[^/]*\/?/.exec(table.name.slice(from)) as string[];
    if (!byDirectory.get(directory)?.push(table)) byDirectory.set(directory, [table]);
  }
  return Array.from(byDirectory).flatMap(([directory, within]) => {
    if (within.length > 1 && directory.endsWith("/")) {
      const inside = nest(within, from + directory.length);
      return inside.length > 1
        ? around(directory, inside)
        : { ...inside[0], name: directory + inside[0].name };
    }
    return within.map((table) => {
      const { name, files, small, bytes, partitions = [] } = table;
      return { name: name.slice(from), files, small, bytes, table, inside: partitions.map(boxOf) };
    });
  });
}

/** The boxes to draw for these, fullest first, where one needs `least` files to be seen by itself. */
function gathered(boxes: readonly Box[], least: number): Box[] {
  const sorted = boxes.toSorted((a, b) => b.files - a.files);
  const drawn = sorted.filter(({ files }) => files >= least);
  if (sorted.length - drawn.length <= FEW) return sorted;
  let [members, files]: [Box[], number] = [[], 0];
  for (let at = drawn.length; at < sorted.length; at++) {
    members.push(sorted[at]);
    if ((files += sorted[at].files) < least && at < sorted.length - 1) continue;
    drawn.push(
      members.length > 1
        ? around(`${members[0].name} and ${formatCount(members.length - 1)} more`, members)
        : members[0],
    );
    [members, files] = [[], 0];
  }
  return drawn;
}

export function startPicture({ root, tables, others }: PageData, statements: readonly string[]): void {
  const canvas = findElement("#treemap");
  const trail = [around(root || "All", [...nest(tables, 0), ...(others ? [boxOf(others)] : [])])];

  const goTo = (level: number, box?: Box): void => {
    trail.splice(level + 1, Infinity, ...(box ? [box] : []));
    draw();
    (canvas.querySelector("button") ?? canvas).focus({ preventScroll: true });
  };
  const draw = (): void => {
    const open = trail[trail.length - 1];
    findElement("#trail").replaceChildren(
      ...trail.flatMap(({ name }, level) => [
        level > 0 ? " › " : "",
        element("button", { onclick: () => goTo(level), disabled: level === trail.length - 1 }, name),
      ]),
    );
    const table = trail.findLast((box) => box.table)?.table;
    findElement("#chosen").replaceChildren(...(table ? adviceOn(table, statements) : []));
    const boxes = open.inside.length > 0 ? open.inside : [{ ...open, table: undefined }];
    canvas.style.height = boxes.length > 1 ? "" : "120px";
    canvas.replaceChildren(...laidOut(boxes, canvas, (box) => goTo(trail.length - 1, box)));
  };

  findElement("#map").hidden = false;
  findElement("#legend").append(
    "Files that are small:",
    ...BANDS.flatMap(([, name], band) => [
      " ",
      element("span", {}, element("i", { className: `band${band}` }), name),
    ]),
  );
  canvas.tabIndex = -1;
  canvas.onkeydown = ({ key }) => {
    if (key === "Escape" && trail.length > 1) goTo(trail.length - 2);
  };
  let width = canvas.clientWidth;
  addEventListener("resize", () => width !== (width = canvas.clientWidth) && draw());
  draw();
}

function laidOut(
  boxes: readonly Box[],
  { clientWidth, clientHeight }: HTMLElement,
  onOpen: (box: Box) => void,
): HTMLElement[] {
  const all = around("", [...boxes]).files;
  const least = Math.max(1e-9, all * Math.max(1 / MOST_BOXES, LEAST_AREA / (clientWidth * clientHeight)));
  const drawn = gathered(boxes, least);
  const weights = drawn.map(({ files }) => Math.max(files, least));
  const rest = weights.slice(1).reduce((sum, weight) => sum + weight, 0);
  if (rest > 0) weights[0] = Math.min(weights[0], (rest * LARGEST_SHARE) / (1 - LARGEST_SHARE));
  // The tree has one level: each leaf is an index into `drawn`, and the root is -1.
  const tree = hierarchy(-1, (index) => (index < 0 ? [...drawn.keys()] : null)).sum(
    (index) => weights[index] ?? 0,
  );
  const layOut = treemap<number>()
    .tile(treemapSquarify.ratio(1))
    .size([clientWidth / WIDENING, clientHeight]);
  return layOut(tree)
    .leaves()
    .map(({ data: index, x0, y0, x1, y1 }) => {
      const box = drawn[index];
      const [width, height] = [WIDENING * (x1 - x0) - GAP, y1 - y0 - GAP];
      const smallShare = box.small / (box.files || 1);
      const facts = [plural(box.files, "file"), `${percent(smallShare)} small, ${formatBytes(box.bytes)}`];
      const properties = {
        className: `band${BANDS.findIndex(([limit]) => smallShare < limit)}`,
        title: `${box.name}: ${facts.join(", ")}`,
      };
      const hasRoom = width * height > 2 * LEAST_AREA;
      const label = [
        element("b", {}, box.name),
        ...facts.slice(0, hasRoom ? 2 : 1).map((fact) => element("span", {}, fact)),
      ];
      const cell =
        box.inside.length > 0 || box.table
          ? element("button", { ...properties, onclick: () => onOpen(box) }, ...label)
          : element("div", properties, ...label);
      Object.assign(cell.style, {
        left: `${WIDENING * x0}px`,
        top: `${y0}px`,
        width: `${width}px`,
        height: `${height}px`,
      });
      return cell;
    });
}
