import type { Settings } from "../../../config/settings.js";
import { Key } from "../../../config/keys.js";
import { formatCount } from "../../../support/format.js";
import type { Planner, PlanRequest, Sizing } from "../../planner.js";
import type { SplitPlan } from "../../split-plan.js";
import {
  blockCutSizing,
  countAtBlocks,
  cutAtBlocks,
  longestFirst,
  mapredBounds,
  type BlockCut,
} from "../block-cut.js";
import { hadoopSelection, sizeText, tasksOfSize, withUsualKeys } from "../planner-parts.js";

const KEYS = [Key.minSize, Key.maps];

/** The old API's FileInputFormat, which Hadoop Streaming uses. */
export const mapredPlanner: Planner = {
  origin: "Hadoop's FileInputFormat, old API",
  taskNoun: "map task",
  api: "mapred",
  inputFormat: { cuts: "blocks", text: "TextInputFormat" },
  keys: KEYS,
  sizeKey: Key.maps,
  shownKeys: withUsualKeys(KEYS),
  sizedBy: "bytes",
  select: hadoopSelection,
  plan: async (request) => longestFirst(request, await cut(request)),
  count: (request) => countAtBlocks(request, mapredBounds(request.conf, request.inventory)),
  sizing,
  // Enough maps to bring the goal down to the size; minsize then holds it there.
  settingsForSize: (size, totalBytes) => ({
    [Key.minSize]: `${size}`,
    [Key.maps]: tasksOfSize(size, totalBytes),
  }),
  advice: {},
};

function cut(request: PlanRequest): Promise<BlockCut> {
  const { conf, inventory, observer } = request;
  if (conf.isSetByUser(Key.maxSize)) {
    const message = `the mapred planner never reads ${Key.maxSize}. It aims at ${Key.maps} tasks, so set that for smaller splits.`;
    observer.onWarning?.({ code: "KEY_NOT_READ", message });
  }
  return cutAtBlocks(request, mapredBounds(conf, inventory), true);
}

function sizing({ inventory }: SplitPlan, conf: Settings): Sizing {
  const maps = formatCount(conf.getInt(Key.maps, 2) || 1);
  const bounds = mapredBounds(conf, inventory);
  const goal = `goal = total / job.maps = ${sizeText(inventory.totalBytes)} / ${maps} = ${sizeText(bounds.most)}`;
  return blockCutSizing(inventory, bounds, [goal]);
}
