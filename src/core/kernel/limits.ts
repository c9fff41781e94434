import type { ColumnName } from "./schema.js";

/**
 * A segment takes no further file once one of these columns has so many elements. At all of them together, it still
 * leaves half of its 4 GiB to plans.
 */
export const SEGMENT_LIMITS: Readonly<Partial<Record<ColumnName, number>> & { fileLength: number }> = {
  fileLength: 2 ** 22,
  prefixBytes: 2 ** 28,
  fileNames: 3 * 2 ** 27,
  replicas: 3 * 2 ** 25,
  blockList: 2 ** 24,
  splitOffsets: 2 ** 24,
};

/** For fewer rows, a thread costs more to start than it saves. */
export const LEAST_ROWS_FOR_THREADS: number = 1_000_000;
