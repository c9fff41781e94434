import type { Inventory } from "../../core/inventory/inventory.js";
import { formatBytes, formatCount, plural } from "../../core/support/format.js";
import { FORMAT_WORDS, type FileUnits } from "../../core/units/file-units.js";
import type { Analysis } from "../analysis.js";
import { ruleFinder } from "../explain.js";
import { FileSet } from "../file-set.js";
import { markup, share, type Markup } from "./markup.js";

const FILES = 6;
/** Of a file with more blocks or pieces than this, only the start is drawn, so that each can still be seen. */
const MAX_BOXES = 96;
const ROW_HEIGHT = 18;

interface Box {
  readonly start: number;
  readonly length: number;
  readonly title: string;
  /** Its CSS classes. */
  readonly kind: string;
}

interface Drawing {
  /** How many bytes of the file are drawn. */
  readonly extent: number;
  readonly blocks: Box[];
  readonly pieces: Box[];
}

/** The largest files, each as a row of blocks, a row of the splits cut from it, and a row of its units if known. */
export function fileCuts(analysis: Analysis): Markup {
  const { plan, pieces, lengths, units } = analysis;
  const { inventory } = plan;
  // Beside a large file, a small one that is not cut shows nothing.
  const files = FileSet.largestOf(inventory, FILES).filter(
    (file, _, [largest]) => pieces[file] > 1 || lengths[file] >= lengths[largest] / 10,
  );
  const drawings = new Map(files.map((file) => [file, drawBlocks(inventory, file, pieces[file])]));
  drawPieces(analysis, drawings);
  const noun = plan.packed ? "part" : "split";
  const ruleFor = ruleFinder(analysis);
  const figures = Array.from(drawings, ([file, { extent, blocks, pieces: boxes }]) => {
    const layout = units?.unitsOf(file);
    const facts = [
      `${formatBytes(lengths[file])} in ${plural(pieces[file], noun)}`,
      !(plan.packed && pieces[file] > 1) && ruleFor(file),
      layout && plural(layout.starts.length, FORMAT_WORDS[layout.format].unit),
    ]
      .filter(Boolean)
      .join(", ");
    const rows = layout ? [blocks, boxes, drawUnits(layout, extent)] : [blocks, boxes];
    return markup`
<figure><figcaption><code>${inventory.path(file)}</code> <span class="note">${facts}${extent < lengths[file] && `; the first ${formatBytes(extent)} shown`}</span></figcaption>
<svg class="cuts" height="${rows.length * ROW_HEIGHT}" role="img" aria-label="${facts}">${rows.map((row, index) => row.map((box) => rectangle(box, index, extent)))}</svg></figure>`;
  });
  const ofUnits =
    files.some((file) => units?.isKnown(file)) &&
    ` Below them in green are row groups, stripes or sync blocks; each goes whole to one ${noun}, and pale ${noun}s get none.`;
  return markup`<p class="note">Blocks in grey, above the ${noun}s cut from them. Orange ${noun}s span blocks.${ofUnits} Point at a box for its hosts or its task.</p>${figures}`;
}

function drawBlocks(inventory: Inventory, file: number, pieces: number): Drawing {
  const length = inventory.length(file);
  const boxes = Math.max(pieces, length / (inventory.blockSize(file) || length));
  const limit = boxes > MAX_BOXES ? Math.ceil((length / boxes) * (MAX_BOXES / 2)) : length;
  const blocks: Box[] = [];
  let start = 0;
  while (start < limit && blocks.length < MAX_BOXES) {
    const listed = inventory.blockAt(file, start);
    const size = Math.min(listed?.length ?? (inventory.blockSize(file) || length), length - start);
    const title = `block ${blocks.length}: ${formatBytes(size)}${listed?.hosts.length ? ` on ${listed.hosts.slice(0, 16).join(", ")}` : ""}`;
    blocks.push({ start, length: size, title, kind: "block" });
    start += size;
  }
  return { extent: Math.min(start, limit), blocks, pieces: [] };
}

/** Walks the plan in task order, for the tasks' numbers, until its pieces cover the drawn bytes of each file. */
function drawPieces({ plan, pieces, units }: Analysis, drawings: ReadonlyMap<number, Drawing>): void {
  const isDrawn = new Uint8Array(pieces.length);
  let bytesLeft = 0;
  for (const [file, { extent }] of drawings) {
    isDrawn[file] = 1;
    bytesLeft += extent;
  }
  for (let split = plan.cursor(), task = 0; bytesLeft > 0 && split.next(); task++) {
    for (let part = 0; part < split.partCount; part++) {
      const file = split.partFile(part);
      if (!isDrawn[file]) continue;
      const drawing = drawings.get(file) as Drawing;
      const start = split.partStart(part);
      if (start >= drawing.extent) continue;
      const length = split.partLength(part);
      bytesLeft -= Math.min(length, drawing.extent - start);
      if (drawing.pieces.length >= 2 * MAX_BOXES) continue;
      const owned = units?.ownedBy(file, start, length);
      const reads = owned ? `; reads ${plural(owned.rows, "row")} in ${formatBytes(owned.bytes)}` : "";
      const title = `task ${task}: ${formatBytes(length)} from byte ${formatCount(start)}${reads}`;
      const spans = drawing.blocks.some((block) => block.start > start && block.start < start + length);
      const kind = `piece${spans ? " alert" : ""}${owned?.rows === 0 ? " idle" : ""}`;
      drawing.pieces.push({ start, length, title, kind });
    }
  }
}

/** Units that are too narrow to see are joined with those that follow. */
function drawUnits({ format, starts, lengths, rows }: FileUnits, extent: number): Box[] {
  const { unit } = FORMAT_WORDS[format];
  const boxes: Box[] = [];
  for (let next = 0; next < starts.length && starts[next] < extent && boxes.length < 3 * MAX_BOXES;) {
    const first = next;
    let [length, count] = [0, 0];
    do {
      length = starts[next] + lengths[next] - starts[first];
      count += rows[next++];
    } while (next < starts.length && length + lengths[next] < extent / MAX_BOXES);
    const which = next - first > 1 ? `${unit}s ${first} to ${next - 1}` : `${unit} ${first}`;
    const title = `${which}: ${plural(count, "row")} in ${formatBytes(length)}`;
    boxes.push({ start: starts[first], length: Math.max(0, length), title, kind: "unit" });
  }
  return boxes;
}

function rectangle({ start, length, title, kind }: Box, row: number, extent: number): Markup {
  const width = share(Math.min(length, extent - start), extent);
  return markup`<rect class="${kind}" x="${share(start, extent)}" width="${width}" y="${row * ROW_HEIGHT}" height="${ROW_HEIGHT}"><title>${title}</title></rect>`;
}
