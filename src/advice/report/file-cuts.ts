import type { Inventory } from "../../inventory/inventory.js";
import { formatBytes, formatCount, plural } from "../../support/format.js";
import type { Analysis } from "../analysis.js";
import { ruleFor } from "../file-groups.js";
import { FileSet } from "../file-set.js";
import { markup, share, type Markup } from "./markup.js";

const FILES = 6;
/** Of a file with more blocks or pieces than this, only the start is drawn, so that each can still be seen. */
const MAX_BOXES = 96;

interface Box {
  readonly start: number;
  readonly length: number;
  readonly title: string;
  readonly kind: "block" | "piece" | "piece alert";
}

interface Drawing {
  /** How many bytes of the file are drawn. */
  readonly extent: number;
  readonly blocks: Box[];
  readonly pieces: Box[];
}

/** The largest files, each as a row of blocks above the row of splits that it was cut into. */
export function fileCuts(analysis: Analysis): Markup {
  const { plan, pieces } = analysis;
  const { inventory } = plan;
  const files = FileSet.where(inventory, (file) => inventory.length(file) > 0, FILES).largest;
  if (files.length === 0) return markup`<p class="note">No file has any bytes.</p>`;
  const drawings = new Map(files.map((file) => [file, drawBlocks(inventory, file, pieces[file])]));
  let task = 0;
  for (const split = plan.cursor(); split.next(); task++) {
    for (let part = 0; part < split.partCount; part++) {
      const drawing = drawings.get(split.partFile(part));
      const start = split.partStart(part);
      if (drawing === undefined || start >= drawing.extent || drawing.pieces.length >= 2 * MAX_BOXES)
        continue;
      const length = split.partLength(part);
      const spans = drawing.blocks.some((block) => block.start > start && block.start < start + length);
      const title = `task ${task}: ${formatBytes(length)} from byte ${formatCount(start)}`;
      drawing.pieces.push({ start, length, title, kind: spans ? "piece alert" : "piece" });
    }
  }
  const noun = plan.packed ? "part" : "split";
  return markup`<p class="note">Blocks in grey, above the ${noun}s cut from them. Orange ${noun}s span blocks. Point at a box for its hosts or its task.</p>${Array.from(
    drawings,
    ([file, { extent, blocks, pieces: boxes }]) => {
      const length = inventory.length(file);
      const facts = `${formatBytes(length)} in ${plural(pieces[file], noun)}${plan.packed && pieces[file] > 1 ? "" : `, ${ruleFor(analysis, file)}`}`;
      return markup`
<figure><figcaption><code>${inventory.path(file)}</code> <span class="note">${facts}${extent < length && `; the first ${formatBytes(extent)} shown`}</span></figcaption>
<svg class="cuts" role="img" aria-label="${facts}">${[...blocks, ...boxes].map((box) => rectangle(box, extent))}</svg></figure>`;
    },
  )}`;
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

function rectangle({ start, length, title, kind }: Box, extent: number): Markup {
  const width = share(Math.min(length, extent - start), extent);
  return markup`<rect class="${kind}" x="${share(start, extent)}" width="${width}" y="${kind === "block" ? 0 : 18}" height="18"><title>${title}</title></rect>`;
}
