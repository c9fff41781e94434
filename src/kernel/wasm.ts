import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type * as Loader from "@assemblyscript/loader";
import { packageFile } from "../support/package-file.js";
import type { Arena, EngineName } from "./arena.js";
import type * as Baseline from "./baseline/baseline.js";

export type { EngineName };

let compiled: WebAssembly.Module | undefined;
let bundled: typeof Baseline | undefined;
const instances = new WeakMap<Arena, unknown>();

export function compiledKernel(): WebAssembly.Module {
  return (compiled ??= new WebAssembly.Module(readFileSync(packageFile("dist/kernel.wasm"))));
}

/**
 * The compiled kernel, instantiated on the memory of a `wasm` arena. `Exports` declares the functions that the
 * caller uses. An unsigned result past 2^31 arrives negative: take it through `>>> 0`.
 */
export function kernelOn<Exports>(arena: Arena): Exports {
  if (!instances.has(arena)) {
    const { instantiateSync } = createRequire(import.meta.url)("@assemblyscript/loader") as typeof Loader;
    instances.set(arena, instantiateSync(compiledKernel(), { env: { memory: arena.memory } }).exports);
  }
  return instances.get(arena) as Exports;
}

/** The `ts` engine. Nothing outside its folder imports it, so that every caller runs the same bundle. */
export function baseline(): typeof Baseline {
  return (bundled ??= createRequire(import.meta.url)(packageFile("dist/baseline.cjs")) as typeof Baseline);
}
