import { readFileSync } from "node:fs";
import { instantiateSync } from "@assemblyscript/loader";
import { packageFile } from "../support/package-file.js";
import type { Arena } from "./arena.js";

/** `wasm` is the kernel; `ts` is its pure-TypeScript twin, on the same columns. */
export type EngineName = "wasm" | "ts";

let compiled: WebAssembly.Module | undefined;
const instances = new WeakMap<Arena, unknown>();

/**
 * The kernel, instantiated on an arena's memory. `Exports` declares the functions that the caller uses.
 * An unsigned result past 2^31 arrives negative: take it through `>>> 0`.
 */
export function kernelOn<Exports>(arena: Arena): Exports {
  if (!instances.has(arena)) {
    compiled ??= new WebAssembly.Module(readFileSync(packageFile("dist/kernel.wasm")));
    instances.set(arena, instantiateSync(compiled, { env: { memory: arena.memory } }).exports);
  }
  return instances.get(arena) as Exports;
}
