// The two facts about this machine that change a plan. They are found without an import, so that the core plans as the
// package does in Node, and still runs in a browser.

const host = globalThis as {
  process?: { platform: string; getBuiltinModule?(name: "os"): { availableParallelism(): number } };
  navigator?: { hardwareConcurrency?: number };
};

/** How many threads can run at once. */
export function machineCores(): number {
  return (
    host.process?.getBuiltinModule?.("os").availableParallelism() ?? host.navigator?.hardwareConcurrency ?? 1
  );
}

export function isWindows(): boolean {
  return host.process?.platform === "win32";
}
