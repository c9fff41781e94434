import type { Configuration } from "../config/configuration.js";
import type { Sizing } from "../plan/planner.js";
import { PLANNERS } from "../plan/planners/planner-list.js";
import type { PlannerName, SplitPlan } from "../plan/split-plan.js";
import type { Finding } from "./finding.js";

export { blockSizes } from "../plan/planners/planner-parts.js";
export type { Sizing };

export function sizingOf(plan: SplitPlan, conf: Configuration): Sizing {
  return PLANNERS[plan.planner].sizing(plan, conf);
}

/** Whether the plan's tasks are sized in lines, so that their bytes say nothing about their work. */
export function countsLines({ planner }: SplitPlan): boolean {
  return PLANNERS[planner].sizedBy === "lines";
}

/** The cure that is a change to the balanced planner. */
export function balancedAt(size: number, cure: string): Pick<Finding, "cure" | "planner" | "settings"> {
  return { cure, planner: "balanced", settings: settingsForSize("balanced", size, 0) };
}

/** The settings that make a planner aim at one size, which is in lines for a planner that counts those. */
export function settingsForSize(
  planner: PlannerName,
  size: number,
  totalBytes: number,
): Record<string, string> {
  return PLANNERS[planner].settingsForSize(size, totalBytes);
}
