import { onTestFinished, vi } from "vitest";
import * as limits from "../../src/core/kernel/limits.js";
import { machine, useMachine } from "../../src/core/kernel/machine.js";

const USUAL = limits.SEGMENT_LIMITS;
let spies = [];

/** Until the test ends, new inventories get segments of so many files, and the least input is enough for threads. */
export function useSmallSegments(files: number) {
  spies = [
    vi.spyOn(limits, "SEGMENT_LIMITS", "get").mockReturnValue({ ...USUAL, fileLength: files }),
    vi.spyOn(limits, "LEAST_ROWS_FOR_THREADS", "get").mockReturnValue(0),
  ];
  onTestFinished(useUsualSegments);
}

export function useUsualSegments() {
  for (const spy of spies.splice(0)) spy.mockRestore();
}

/** Until the test ends, the core sees a machine that differs from this one in these ways. */
export function changeMachine(changes) {
  const usual = machine;
  useMachine({ ...usual, ...changes });
  onTestFinished(() => useMachine(usual));
}

/** Until the test ends, counts the calls of the kernel that other threads made, by name. */
export function countSharedCalls() {
  const counts = { all: 0 };
  const { runAll } = machine;
  changeMachine({
    runAll(calls, threads) {
      const left = new Set(calls);
      const watched = calls.map((call) => ({ ...call, run: () => (left.delete(call), call.run()) }));
      const results = runAll(watched, threads);
      for (const { shared } of left) counts[shared.name] = (counts[shared.name] ?? 0) + 1;
      counts.all += left.size;
      return results;
    },
  });
  return counts;
}
