import type { Pruning } from "../../core/tables/scanned-table.js";
import {
  conditionText,
  holds,
  testsOf,
  weakened,
  type FilterColumn,
  type Condition,
  type Filter,
} from "./conditions.js";
import type { Value } from "./values.js";

const KEPT: readonly Condition[] = [];

/** Applies a filter to partition values, and keeps count of what each of its terms has dropped. */
export class Pruner {
  private readonly onPartitions = new Map<Condition, Condition>();
  private readonly useful = new Set<Condition>();
  private readonly dropped = { filesByPartition: 0, filesByStatistics: 0, bytes: 0 };

  constructor(
    readonly filter: Filter,
    readonly isPartition: (column: FilterColumn) => boolean,
  ) {
    for (const term of filter.terms) {
      // From an OR of ANDs, Spark keeps the tests of partition columns if every branch has one.
      const part = weakened(term, (test) => isPartition(test.column));
      if (part !== undefined) this.onPartitions.set(term, part);
    }
  }

  /** The terms that rule out a partition with these values. None if it is kept. */
  termsAgainst(valueOf: (column: FilterColumn) => Value | null): readonly Condition[] {
    let against = KEPT;
    for (const [term, part] of this.onPartitions) {
      // Spark stops at the first term that fails, so a later one's cast must not throw.
      if (against !== KEPT && testsOf(part).some((test) => test.cast)) continue;
      if (!holds(part, valueOf, this.filter.zone)) against = [...against, term];
    }
    return against;
  }

  /** Whether another time zone might keep other partitions. Their values are text, and are read in the zone too. */
  get dependsOnZone(): boolean {
    return [...this.onPartitions.values()]
      .flatMap(testsOf)
      .some(
        ({ op, column, cast }) =>
          this.filter.zonedColumns.has(column) ||
          ((cast ?? column.type).kind === "timestamp" && !op.endsWith("null")),
      );
  }

  countDropped(by: "filesByPartition" | "filesByStatistics", files: number, bytes: number): void {
    this.dropped[by] += files;
    this.dropped.bytes += bytes;
  }

  /** Records that the term has ruled out a live file. */
  credit(term: Condition): void {
    this.useful.add(term);
  }

  /** `whyIdle` is asked about the terms that partition values alone do not decide. */
  result(whyIdle: (term: Condition) => string): Pruning {
    const usefulTexts = new Set([...this.useful].map(conditionText));
    const reasons = new Map<string, string>();
    for (const term of this.filter.terms) {
      const text = conditionText(term);
      if (usefulTexts.has(text) || reasons.has(text)) continue;
      const isOnPartitions = testsOf(term).every((test) => this.isPartition(test.column));
      reasons.set(text, isOnPartitions ? "every partition meets it" : whyIdle(term));
    }
    const idleTerms = [...reasons].map(([term, reason]) => ({ term, reason }));
    return { filter: this.filter.text, ...this.dropped, idleTerms };
  }
}
