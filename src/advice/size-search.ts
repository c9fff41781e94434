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

/** A packer's count is taken once it is this close, since each trial is a whole plan. */
const CLOSE_FOR_A_PACKER = 0.005;
const STEPS = 4;

/**
 * A packer's count is mostly near `a + b / size`, so a few plans, each corrected by those before it, find the target.
 * Undefined if they do not.
 */
export async function aimBySteps(
  countAt: CountAt,
  target: number,
  guess: number,
): Promise<Trial | undefined> {
  const leeway = Math.max(0.5 / target, CLOSE_FOR_A_PACKER / 4);
  let earlier: Trial | undefined;
  for (let step = 0; step < STEPS && guess >= 1 && guess < UNBOUNDED_SIZE; step++) {
    const size = roundestBetween(guess, guess * (1 + leeway));
    if (size === earlier?.size) break;
    const trial = { size, splits: await countAt(size) };
    if (Math.abs(trial.splits - target) <= target * CLOSE_FOR_A_PACKER) return trial;
    const slope = earlier ? (trial.splits - earlier.splits) / (1 / size - 1 / earlier.size) : 0;
    guess = slope > 0 ? 1 / (1 / size + (target - trial.splits) / slope) : (size * trial.splits) / target;
    earlier = trial;
  }
  return undefined;
}

/** The multiple of the highest power of two from `low` to `high`, or else the next whole number. */
function roundestBetween(low: number, high: number): number {
  let unit = 2 ** Math.ceil(Math.log2(high));
  while (unit > 1 && Math.ceil(low / unit) * unit > high) unit /= 2;
  return Math.ceil(low / unit) * unit;
}
