const REMEMBERED = 128;

/**
 * Guesses how many keys to ask for, from the sizes of the directories listed last. Too few costs another request and
 * too many costs keys read twice, so the largest tenth, which would swell every page, is left out.
 */
export class PageSizer {
  private readonly sizes: number[] = [];
  private added = 0;
  private estimate?: { mean: number; variance: number } = { mean: 1, variance: 0 };

  /** Counts a directory with this many keys below it. */
  add(keys: number): void {
    this.sizes[this.added++ % REMEMBERED] = Math.max(1, keys);
    this.estimate = undefined;
  }

  /** The most directories that a page of this size probably holds. */
  directoriesIn(size: number): number {
    let directories = 0;
    while (this.pageFor(directories + 1) <= size) directories++;
    return directories;
  }

  /** A page of this size probably holds so many directories, and one key more to show that the last is whole. */
  pageFor(directories: number): number {
    if (this.estimate === undefined) {
      const usual = this.sizes.toSorted((a, b) => a - b).slice(0, Math.round(this.sizes.length * 0.9));
      const mean = meanOf(usual);
      this.estimate = { mean, variance: meanOf(usual.map((size) => (size - mean) ** 2)) };
    }
    const { mean, variance } = this.estimate;
    return Math.ceil(directories * mean + Math.sqrt(directories * variance)) + 1;
  }
}

function meanOf(numbers: readonly number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
}
