import type { Condition, SchemaField } from "../filter/conditions.js";
import type { Pruner } from "../filter/pruner.js";
import { parseValue } from "../filter/values.js";

export type PartitionPairs = readonly (readonly [column: string, value: string | null])[];

/** Numbers the sets of partition values, one column at a time, so that no file needs an object for them. */
export class Partitions {
  /** The number of the set with no columns. */
  readonly empty = 0;
  readonly values: PartitionPairs[] = [[]];
  private readonly longer: (Map<string, Map<string | null, number>> | undefined)[] = [];
  private readonly numbers = new Map<string, number>();
  private readonly verdicts: (readonly Condition[] | undefined)[] = [];

  constructor(private readonly pruner: Pruner | undefined) {}

  /** The set that has one more column than `partition`. */
  with(partition: number, column: string, value: string | null): number {
    const byColumn = (this.longer[partition] ??= new Map<string, Map<string | null, number>>());
    const known = byColumn.get(column)?.get(value);
    if (known !== undefined) return known;
    // Writers differ in the order of the columns.
    const values = [...this.values[partition], [column, value] as const].sort(([a], [b]) => (a < b ? -1 : 1));
    const key = JSON.stringify(values);
    const number = this.numbers.get(key) ?? this.values.push(values) - 1;
    this.numbers.set(key, number);
    byColumn.set(column, (byColumn.get(column) ?? new Map<string | null, number>()).set(value, number));
    return number;
  }

  textOf(partition: number, { storedName }: SchemaField): string | null {
    return this.values[partition].find(([column]) => column === storedName)?.[1] ?? null;
  }

  /** The filter's terms that rule it out. */
  termsAgainst(partition: number): readonly Condition[] | undefined {
    const { pruner } = this;
    if (pruner === undefined) return undefined;
    return (this.verdicts[partition] ??= pruner.termsAgainst((column) => {
      const text = this.textOf(partition, column);
      return text === null ? null : (parseValue(text, column.type, pruner.filter.zone) ?? null);
    }));
  }
}
