// Holds manifests and entries against the filter, and keeps count of what each of its terms drops.
import { conditionText, isJunction, testsOf, type Condition, type Filter } from "../filter/conditions.js";
import type { Pruning } from "../../core/tables/scanned-table.js";
import type { ManifestEntry } from "./entry.js";
import { summaryRanges, type Manifest } from "./manifests.js";
import {
  mayHold,
  MOST_LISTED,
  partitionPasses,
  pushedDown,
  rangeMayPass,
  testsIn,
  TRUE,
  type FieldPredicate,
} from "./predicates.js";
import type { IcebergField } from "./schema.js";
import { allOf, projected, type Transform } from "./transforms.js";

/** What the user wrote between two of the top ANDs. Spark may have made several conditions of it. */
interface Term {
  readonly text: string;
  readonly conditions: readonly Condition[];
  /** What of it reaches Iceberg. */
  readonly predicate: FieldPredicate;
  hasPruned: boolean;
  /** Whether it was tried on a partition field, or on a file that has bounds for its columns. */
  hasMetValues: boolean;
}

export class IcebergPruner {
  private readonly terms: Term[];
  private readonly bySpec = new Map<readonly Transform[], FieldPredicate[]>();
  private readonly dropped = { filesByPartition: 0, filesByStatistics: 0, bytes: 0 };
  private readonly manifests = { dropped: 0, total: 0 };

  constructor(
    private readonly filter: Filter,
    private readonly fields: ReadonlyMap<number, IcebergField>,
  ) {
    const texts = filter.terms.map(conditionText);
    this.terms = [...new Set(texts)].map((text) => {
      const conditions = filter.terms.filter((_, index) => texts[index] === text);
      const predicate = allOf(conditions.map((condition) => pushedDown(condition, fields) ?? TRUE));
      return { text, conditions, predicate, hasPruned: false, hasMetValues: false };
    });
  }

  keepsManifest({ summaries, holdsDeletes, liveFiles }: Manifest, transforms: readonly Transform[]): boolean {
    const ranges = summaries && summaryRanges(summaries, transforms);
    const failing = this.projections(transforms).map(
      (each) => ranges && !mayHold(each, rangeMayPass, ranges),
    );
    const isKept = !failing.includes(true);
    if (holdsDeletes) return isKept;
    this.manifests.total++;
    if (isKept) return true;
    this.manifests.dropped++;
    this.dropped.filesByPartition += liveFiles || 0;
    this.terms.forEach((term, index) => (term.hasPruned ||= failing[index] === true));
    return false;
  }

  /** The test for the entries of a manifest with these partition fields. Any test also drops files without rows. */
  entryTest(transforms: readonly Transform[]): ((entry: ManifestEntry) => boolean) | undefined {
    const projections = this.projections(transforms);
    const onPartition = allOf(projections);
    const onColumns = allOf(this.terms.map(({ predicate }) => predicate));
    if (onColumns === TRUE) return undefined;
    return (entry) => {
      const isInPartition = onPartition === TRUE || mayHold(onPartition, partitionPasses, entry.partition());
      const isKept =
        isInPartition && entry.rows !== 0 && (entry.rows < 0 || mayHold(onColumns, rangeMayPass, entry));
      if (entry.manifest.holdsDeletes) return isKept;
      this.credit(entry, isKept, projections);
      if (isKept) return true;
      if (isInPartition) this.dropped.filesByStatistics++;
      else this.dropped.filesByPartition++;
      this.dropped.bytes += entry.length;
      return false;
    };
  }

  pruning(): Pruning {
    const { bytes, ...files } = this.dropped;
    const idle = this.terms.filter(({ hasPruned }) => !hasPruned);
    return {
      filter: this.filter.text,
      ...files,
      // A manifest that was not opened does not tell its files' lengths.
      bytes: this.manifests.dropped === 0 ? bytes : undefined,
      manifests: this.manifests,
      idleTerms: idle.map((term) => ({ term: term.text, reason: this.whyIdle(term) })),
    };
  }

  private projections(transforms: readonly Transform[]): FieldPredicate[] {
    const known = this.bySpec.get(transforms);
    if (known) return known;
    const projections = this.terms.map(({ predicate }) => projected(predicate, transforms));
    this.terms.forEach(
      (term, index) =>
        (term.hasMetValues ||= testsIn(projections[index]).some(({ values }) => values.length > 0)),
    );
    this.bySpec.set(transforms, projections);
    return projections;
  }

  /** Each term that would drop the file by itself counts as having pruned. */
  private credit(entry: ManifestEntry, isKept: boolean, projections: readonly FieldPredicate[]): void {
    for (let index = 0; index < this.terms.length; index++) {
      const term = this.terms[index];
      if (term.hasPruned) continue;
      term.hasMetValues ||= mayHold(term.predicate, hasStatistics, entry);
      if (isKept) continue;
      term.hasPruned =
        !mayHold(projections[index], partitionPasses, entry.partition()) ||
        !mayHold(term.predicate, rangeMayPass, entry);
    }
  }

  private whyIdle({ conditions, hasMetValues }: Term): string {
    const written = conditions.filter((condition) => isJunction(condition) || !condition.isImplied);
    const tests = written.flatMap(testsOf);
    const held = tests.find((test) => pushedDown(test, this.fields) === undefined);
    if (held?.cast)
      return `Spark must cast ${held.column.name} to compare it, and so does not hand the term to Iceberg`;
    if (held?.op.endsWith("like")) return "Iceberg takes a LIKE only if its pattern is a prefix";
    if (held) return `Spark cannot hand ${held.text} to Iceberg`;
    if (this.manifests.total === 0) return "the table has no files";
    const columns = [...new Set(tests.map(({ column }) => column.name))].join(" or ");
    if (!hasMetValues) return `the table has neither partitions nor statistics that tell of ${columns}`;
    if (tests.some((test) => test.op === "in" && test.values.length > MOST_LISTED))
      return `Iceberg does not hold an IN of more than ${MOST_LISTED} values against statistics`;
    if (tests.every(({ op }) => op === "<>" || op.startsWith("not")))
      return "it can only drop a file that holds nothing but the values that it excludes";
    return `every file that was looked at may hold a match, by its range of ${columns}`;
  }
}

function hasStatistics(
  { field, values }: { field: number; values: readonly unknown[] },
  entry: ManifestEntry,
): boolean {
  return entry.lower(field) !== undefined || (values.length === 0 && !entry.mayHaveNull(field));
}
