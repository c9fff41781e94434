/** The number of splits at a size; Infinity where the size is too small to plan at all. */
export type CountAt = (size: number) => Promise<number>;

export interface Trial {
  readonly size: number;
  readonly splits: number;
}

/** Larger than any input, and a power of two. */
export const UNBOUNDED_SIZE = 2 ** 52;
export const TOLERANCE = 0.02;

/** Closer than this is not worth a less round size. */
const CLOSE_ENOUGH = 0.001;
/** How many sizes are tried on each side of a step: close together at first, and as far as twice or half. */
const PROBES = 16;

/**
 * Looks for the size that gives `target` splits, and returns every trial, nearest first. It halves ranges
 * between powers of two, so of the sizes that give one count, a round one comes first.
 */
export async function searchSizes(
  countAt: CountAt,
  target: number,
  guess: number,
  erratic: boolean,
): Promise<Trial[]> {
  const trials: Trial[] = [];
  const miss = ({ splits }: Trial): number => Math.abs(splits - target);
  const attempt = async (size: number): Promise<number> => {
    trials.push({ size, splits: await countAt(size) });
    return trials[trials.length - 1].splits;
  };

  let [tooSmall, largeEnough] = [0, UNBOUNDED_SIZE];
  while (largeEnough - tooSmall > 1) {
    const size =
      largeEnough > 2 * tooSmall
        ? Math.min(Math.max(2 ** Math.round(Math.log2(guess)), 2 * tooSmall, 1), largeEnough / 2)
        : (tooSmall + largeEnough) / 2;
    const splits = await attempt(size);
    if (Math.abs(splits - target) <= target * CLOSE_ENOUGH) break;
    if (splits > target) tooSmall = size;
    else largeEnough = size;
    guess = splits === Infinity ? size * 4 : (size * splits) / target;
  }

  // A packer's count can rise with the size here and there, so the target may lie beside the step just found.
  const missed = (): boolean => trials.every((trial) => miss(trial) > target * TOLERANCE);
  for (let probe = 1; erratic && probe <= PROBES && missed(); probe++) {
    const factor = 2 ** ((probe / PROBES) ** 2);
    await attempt(Math.ceil(largeEnough / factor));
    await attempt(Math.min(UNBOUNDED_SIZE, Math.ceil(largeEnough * factor)));
  }
  return trials.sort((a, b) => miss(a) - miss(b) || a.splits - b.splits);
}
