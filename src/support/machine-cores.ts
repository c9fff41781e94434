/** How many threads can run at once. It imports nothing, since it serves a browser as well as Node. */
export function machineCores(): number {
  const { process: node, navigator } = globalThis as {
    process?: { getBuiltinModule?(name: "os"): { availableParallelism(): number } };
    navigator?: { hardwareConcurrency?: number };
  };
  return node?.getBuiltinModule?.("os").availableParallelism() ?? navigator?.hardwareConcurrency ?? 1;
}
