import { pathToFileURL } from "node:url";
import type { BuildFailure, Message, Plugin } from "esbuild";
import { SplitwrightError } from "../../core/support/errors.js";
import { packageFile } from "../../support/package-file.js";
import { someOf } from "../job-findings.js";

export interface Bundle {
  readonly code: Uint8Array;
  /** Whether the code needs this package at run time, which only this machine is sure to have. */
  readonly importsSplitwright: boolean;
}

/** CommonJS code expects `require`, `__filename` and `__dirname`, and an ES module has none of them. */
const BANNER =
  'import { createRequire as splitwrightRequire } from "node:module"; ' +
  "const require = splitwrightRequire(import.meta.url);";
const COMMONJS_PATHS = { __filename: "import.meta.filename", __dirname: "import.meta.dirname" };

/** One ES module that holds a TypeScript or JavaScript file and all that it imports, as a jar would. */
export async function bundle(entry: string): Promise<Bundle> {
  const { build } = await import("esbuild");
  let importsSplitwright = false;
  // The package loads a .wasm file and a native program from beside itself, so it cannot be bundled.
  const keepSplitwrightOutside: Plugin = {
    name: "keep-splitwright-outside",
    setup: (plugin) =>
      plugin.onResolve({ filter: /^splitwright$/ }, () => {
        importsSplitwright = true;
        return { path: pathToFileURL(packageFile("dist/index.js")).href, external: true, sideEffects: false };
      }),
  };
  try {
    const { outputFiles } = await build({
      entryPoints: [entry],
      absWorkingDir: process.cwd(),
      bundle: true,
      write: false,
      format: "esm",
      platform: "node",
      target: "node20",
      sourcemap: "inline",
      sourcesContent: false,
      banner: { js: BANNER },
      define: COMMONJS_PATHS,
      logLevel: "silent",
      plugins: [keepSplitwrightOutside],
    });
    return { code: outputFiles[0].contents, importsSplitwright };
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (errors === undefined) throw error;
    throw new SplitwrightError("BAD_MODULE", `cannot bundle ${entry}: ${someOf(errors.map(describe))}.`);
  }
}

function describe({ location, text }: Message): string {
  return location === null ? text : `${location.file}:${location.line}:${location.column + 1}: ${text}`;
}
