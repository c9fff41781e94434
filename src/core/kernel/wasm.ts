import { instantiateSync } from "@assemblyscript/loader";
import kernelBase64 from "#compiled-kernel";
import type { Arena, EngineName } from "./arena.js";
import { machine } from "./machine.js";

export type { EngineName };

let compiled: WebAssembly.Module | undefined;
const instances = new WeakMap<Arena, unknown>();

/** @internal The build embeds the kernel as text, so that a bundler needs no plug-in and a page no second request. */
export function compiledKernel(): WebAssembly.Module {
  return (compiled ??= new WebAssembly.Module(machine.fromBase64(kernelBase64)));
}

/**
 * The compiled kernel, instantiated on the memory of a `wasm` arena. `Exports` declares the functions that the
 * caller uses. An unsigned result past 2^31 arrives negative: take it through `>>> 0`.
 */
export function kernelOn<Exports>(arena: Arena): Exports {
  if (!instances.has(arena))
    instances.set(arena, instantiateSync(compiledKernel(), { env: { memory: arena.memory } }).exports);
  return instances.get(arena) as Exports;
}
