import type { Planner } from "../planner.js";

/** By name. Each is loaded on first use. */
export const PLANNERS = new Map<string, () => Promise<Planner>>([
  ["file", async () => (await import("./file.js")).planFile],
  ["mapred", async () => (await import("./file.js")).planMapred],
  ["nline", async () => (await import("./nline.js")).planNLine],
  ["combine", async () => (await import("./combine.js")).planCombine],
  ["spark", async () => (await import("./spark.js")).planSpark],
  ["balanced", async () => (await import("./balanced.js")).planBalanced],
]);
