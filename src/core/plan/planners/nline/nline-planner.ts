import type { Settings } from "../../../config/settings.js";
import { Key } from "../../../config/keys.js";
import { SplitwrightError } from "../../../support/errors.js";
import { formatCount } from "../../../support/format.js";
import type { Planner, PlanRequest, Sizing } from "../../planner.js";
import type { SplitPlan } from "../../split-plan.js";
import { longestFirst } from "../block-cut.js";
import { hadoopSelection, MAX_INT, withUsualKeys } from "../planner-parts.js";

/** Hadoop's NLineInputFormat, which reads all of its input to plan it. */
export const nlinePlanner: Planner = {
  origin: "Hadoop's NLineInputFormat",
  taskNoun: "map task",
  api: "mapreduce",
  inputFormat: { cuts: "lines", text: "NLineInputFormat" },
  keys: [Key.linesPerMap],
  sizeKey: Key.linesPerMap,
  shownKeys: withUsualKeys([Key.linesPerMap]),
  sizedBy: "lines",
  select: hadoopSelection,
  plan,
  sizing: (_plan, conf) => sizing(linesPerMap(conf)),
  settingsForSize: (lines) => ({ [Key.linesPerMap]: `${Math.min(MAX_INT, lines)}` }),
  advice: {},
};

/** Infinity where Hadoop would never end a group, which gives one split for each file. */
function linesPerMap(conf: Settings): number {
  const lines = conf.getInt(Key.linesPerMap, 1);
  return lines > 0 ? lines : Infinity;
}

async function plan(request: PlanRequest): Promise<SplitPlan> {
  if (request.reader === undefined) {
    throw new SplitwrightError(
      "NEEDS_DATA",
      "the nline planner counts lines, so it cannot plan from a saved listing.",
      { cure: "Give it paths, without --inventory." },
    );
  }
  return longestFirst(request, await request.reader.cutAtLines(request, linesPerMap(request.conf)));
}

function sizing(lines: number): Sizing {
  const formula = [
    lines === Infinity
      ? "linespermap is 0 or less, so each file is one split"
      : `splits of a file = ceil(lines / linespermap) = ceil(lines / ${formatCount(lines)})`,
  ];
  return { formula, sizeFor: () => Infinity, decidedBy: () => "linespermap" };
}
