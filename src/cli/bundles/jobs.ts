import type { Loaders } from "../commands.js";

export { runProgram } from "../program.js";

export const loaders: Loaders = {
  check: () => import("../commands/check.js"),
  run: () => import("../commands/run.js"),
  jar: () => import("../commands/jar.js"),
  jobs: () => import("../commands/jobs.js"),
  status: () => import("../commands/status.js"),
  logs: () => import("../commands/logs.js"),
  kill: () => import("../commands/kill.js"),
};
