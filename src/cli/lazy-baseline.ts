// Stands for #baseline in the command's bundle, so that only a run on the ts engine has to load that.
import { createRequire } from "node:module";

let loaded: Record<string, unknown> | undefined;

export default new Proxy(
  {},
  { get: (_, name: string) => (loaded ??= createRequire(import.meta.url)("./baseline.cjs"))[name] },
);
