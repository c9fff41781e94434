// Round figures for ranking findings against each other. They are typical of YARN, and measure no cluster.

export const TASK_START_SECONDS = 2;
export const FILE_OPEN_SECONDS = 0.02;

/** Below this, starting a task takes longer than reading its input. */
export const TINY_TASK_BYTES = 8 * 2 ** 20;

/** A good size for a task when nothing suggests another. */
export const USUAL_TASK_BYTES = 128 * 2 ** 20;

export function readingSeconds(bytes: number): number {
  return bytes / (50 * 2 ** 20);
}
