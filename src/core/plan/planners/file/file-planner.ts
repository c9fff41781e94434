import { Key } from "../../../config/keys.js";
import type { Planner, PlanRequest } from "../../planner.js";
import {
  blockCutSizing,
  countAtBlocks,
  cutAtBlocks,
  fileBounds,
  longestFirst,
  type BlockCut,
} from "../block-cut.js";
import { hadoopSelection, withUsualKeys } from "../planner-parts.js";

const KEYS = [Key.minSize, Key.maxSize];

/** The new API's FileInputFormat. */
export const filePlanner: Planner = {
  origin: "Hadoop's FileInputFormat, new API",
  taskNoun: "map task",
  api: "mapreduce",
  inputFormat: { cuts: "blocks", text: "TextInputFormat" },
  keys: KEYS,
  sizeKey: Key.maxSize,
  shownKeys: withUsualKeys(KEYS),
  sizedBy: "bytes",
  select: hadoopSelection,
  plan: async (request) => longestFirst(request, await cut(request)),
  count: (request) => countAtBlocks(request, fileBounds(request.conf)),
  sizing: ({ inventory }, conf) => blockCutSizing(inventory, fileBounds(conf)),
  settingsForSize: (size) => ({ [Key.minSize]: `${size}`, [Key.maxSize]: `${size}` }),
  advice: {},
};

function cut(request: PlanRequest): Promise<BlockCut> {
  const { conf, observer } = request;
  const bounds = fileBounds(conf);
  const splits = cutAtBlocks(request, bounds, false);
  if (bounds.most <= 0 && bounds.least === 1) {
    const message = `${conf.describe(Key.maxSize)} does not mean "no limit": it gives one split for each byte. Unset it.`;
    observer.onWarning?.({ code: "MAX_SIZE_NOT_POSITIVE", message });
  }
  return splits;
}
