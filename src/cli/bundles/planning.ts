import type { Loaders } from "../commands.js";

export { runProgram } from "../program.js";

export const loaders: Loaders = {
  plan: () => import("../commands/plan.js"),
  snapshot: () => import("../commands/snapshot.js"),
  explain: () => import("../commands/explain.js"),
  survey: () => import("../commands/survey.js"),
  tune: () => import("../commands/tune.js"),
  verify: () => import("../commands/verify.js"),
  bench: () => import("../commands/bench.js"),
  conf: () => import("../commands/conf.js"),
  inspect: () => import("../commands/inspect.js"),
};
