import { numberList } from "../inventory/directories.js";
import type { SkippedEntry, SkippedList } from "./split-plan.js";

const RULES: readonly SkippedEntry["rule"][] = [
  "hidden",
  "filtered",
  "subdirectory",
  "copying",
  "outside",
  "transactional",
  "empty",
];

/** Holds numbers, and spells a path only when it is asked for: there may be a `_SUCCESS` in every directory. */
export class SkippedEntries implements SkippedList {
  private readonly entries = numberList();
  private readonly rules = numberList();

  /** An entry is a file's number, or a negative one for a directory. */
  constructor(private readonly pathOf: (entry: number) => string) {}

  get length(): number {
    return this.entries.length;
  }

  add(entry: number, rule: SkippedEntry["rule"]): void {
    this.entries.push(entry);
    this.rules.push(RULES.indexOf(rule));
  }

  slice(start: number = 0, end: number = this.length): SkippedEntry[] {
    return Array.from(this.entries.view().subarray(start, end), (entry, index) => ({
      path: this.pathOf(entry),
      rule: RULES[this.rules.array[start + index]],
    }));
  }

  firstWith(rule: SkippedEntry["rule"]): SkippedEntry | undefined {
    const index = this.rules.view().indexOf(RULES.indexOf(rule));
    return index < 0 ? undefined : this.slice(index, index + 1)[0];
  }

  directories(): string[] {
    return Array.from(
      this.entries.view().filter((entry) => entry < 0),
      (entry) => this.pathOf(entry),
    );
  }

  /** One list of `earlier` and then these. */
  after(earlier: SkippedList): SkippedList {
    const own = (index: number): number => Math.max(0, index - earlier.length);
    const length = earlier.length + this.length;
    return {
      length,
      slice: (start = 0, end = length) => [...earlier.slice(start, end), ...this.slice(own(start), own(end))],
      firstWith: (rule) => earlier.firstWith(rule) ?? this.firstWith(rule),
    };
  }
}
