import { readFileSync } from "node:fs";
import { instantiateSync } from "@assemblyscript/loader";
import { packageFile } from "../support/package-file.js";
import type { Arena, EngineName } from "./arena.js";

export type { EngineName };

let compiled: WebAssembly.Module | undefined;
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
    instances.set(arena, instantiateSync(compiledKernel(), { env: { memory: arena.memory } }).exports);
  }
  return instances.get(arena) as Exports;
}
