import type { Loaders } from "../commands.js";

export { runProgram } from "../program.js";

export const loaders: Loaders = {
  fs: () => import("../commands/fs.js"),
  version: () => import("../commands/version.js"),
};
