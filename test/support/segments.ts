import { onTestFinished } from "vitest";
import { SEGMENT_LIMITS } from "../../src/kernel/columns.js";
import { threading } from "../../src/kernel/threads.js";

const USUAL = { limits: { ...SEGMENT_LIMITS }, leastRows: threading.leastRows };

/** Until the test ends, new inventories get segments of so many files, and the least input is enough for threads. */
export function useSmallSegments(files: number) {
  SEGMENT_LIMITS.files = files;
  threading.leastRows = 0;
  onTestFinished(useUsualSegments);
}

export function useUsualSegments() {
  Object.assign(SEGMENT_LIMITS, USUAL.limits);
  threading.leastRows = USUAL.leastRows;
}
