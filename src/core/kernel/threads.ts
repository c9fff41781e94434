import type { Settings } from "../config/settings.js";
import { SplitwrightError } from "../support/errors.js";
import { machineCores } from "../support/platform.js";
import { LEAST_ROWS_FOR_THREADS } from "./limits.js";

export const THREADS_KEY = "splitwright.threads";
/** The steps that threads share are bound by memory, and gain little from more. */
const MOST_BY_DEFAULT = 8;
const MOST_THREADS = 256;

/** How many threads, the caller's included, should share work on so many rows. */
export function threadsFor(rows: number, conf?: Settings): number {
  const threads = conf?.getInt(THREADS_KEY, 0) ?? 0;
  if (conf && (threads < 0 || threads > MOST_THREADS)) {
    throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(THREADS_KEY)}.`, {
      cure: `Write a number from 1 to ${MOST_THREADS}, or 0 for one on each core.`,
    });
  }
  return rows < LEAST_ROWS_FOR_THREADS ? 1 : threads || Math.min(machineCores(), MOST_BY_DEFAULT);
}
