import {
  isJunction,
  testsOf,
  type FilterColumn,
  type Condition,
  type SchemaField,
  type Test,
} from "../filter/conditions.js";
import type { Pruner } from "../filter/pruner.js";
import { compareValues, typeName, type Value } from "../filter/values.js";
import type { Definition, DeltaField } from "./definition.js";
import type { Statistics } from "./statistics.js";

/** Whether the file whose statistics were read last may hold a row that matches. */
type Check = () => boolean;

const LONG = { kind: "long" } as const;
/** Statistics cut a timestamp to the millisecond. */
const TIMESTAMP_SLACK = 1000;

/** Delta's data skipping: a filter's terms as checks of a file's least and greatest values and counts of nulls. */
export class Skipping {
  private readonly checks = new Map<Condition, Check>();
  /** The slots that the checks read. For a bound, also the slot of its column's count of nulls. */
  private readonly needs: (readonly [slot: number, nulls?: number])[] = [];
  private readonly rows: number;
  private filesWithStatistics = 0;
  private filesWithoutStatistics = 0;

  constructor(
    private readonly pruner: Pruner,
    private readonly definition: Definition,
    private readonly statistics: Statistics,
    private readonly isOn: boolean,
  ) {
    this.rows = statistics.want(["numRecords"], LONG);
    for (const term of isOn ? pruner.filter.terms : []) {
      if (this.isUsable(term)) this.checks.set(term, this.checkOf(term));
    }
  }

  /** Whether the statistics that were read last rule their file out. */
  rulesOut(): boolean {
    if (this.checks.size === 0) return false;
    const { values } = this.statistics;
    // One missing statistic turns off every term. A column of nothing but nulls has no bounds to miss.
    for (const need of this.needs) {
      if (values[need[0]] !== undefined) continue;
      const nulls = need[1] === undefined ? undefined : values[need[1]];
      const rows = values[this.rows];
      if (nulls !== undefined && rows !== undefined && compareValues(nulls, rows) === 0) continue;
      this.filesWithoutStatistics++;
      return false;
    }
    this.filesWithStatistics++;
    let isOut = false;
    for (const [term, check] of this.checks) {
      if (check()) continue;
      this.pruner.credit(term);
      isOut = true;
    }
    return isOut;
  }

  /** A partition column that Delta could prune by, for being generated from a column whose statistics fall short. */
  unmodelledPartition(): DeltaField | undefined {
    const sources = this.pruner.filter.terms
      .filter((term) => this.filesWithoutStatistics > 0 || !this.checks.has(term))
      .flatMap((term) => (isJunction(term) ? [] : term.column.path[0].name.toLowerCase()));
    return this.definition.partitionFields.find(({ generatedBy = "" }) =>
      String(generatedBy)
        .toLowerCase()
        .split(/[^\p{L}\p{N}_]+/u)
        .some((word) => sources.includes(word)),
    );
  }

  whyIdle(term: Condition): string {
    if (!this.isOn) return "spark.databricks.delta.stats.skipping is false";
    if (!this.checks.has(term)) {
      const tests = testsOf(term);
      const obstacles = tests
        .filter((test) => !this.pruner.isPartition(test.column))
        .map((test) => this.obstacleTo(test));
      return obstacles.find(Boolean) ?? "it joins a partition column and another column by OR";
    }
    if (this.filesWithStatistics === 0 && this.filesWithoutStatistics > 0)
      return "no file has all the statistics that the filter needs";
    return "the statistics of every file that is left allow it";
  }

  private isUsable(condition: Condition): boolean {
    if (!isJunction(condition)) return this.obstacleTo(condition) === undefined;
    const isUsable = (term: Condition): boolean => this.isUsable(term);
    return condition.op === "and" ? condition.terms.some(isUsable) : condition.terms.every(isUsable);
  }

  private obstacleTo({ column, cast, op }: Test): string | undefined {
    const field = column.path.at(-1) as DeltaField;
    if (!this.definition.indexed.has(field) || !field.isAtomic)
      return `Delta keeps no statistics of ${column.name}`;
    if (cast) return `Spark casts ${column.name} to ${typeName(cast)} for it, which hides its statistics`;
    if (op === "like") return "the pattern does not begin with plain text and then %";
    if (op === "not like" || op === "not starts with")
      return "Delta does not test NOT LIKE against statistics";
    if (op === "not in") return "Delta does not test NOT IN against statistics";
    const needsBounds = op !== "is null" && op !== "is not null" && op !== "<=>";
    return needsBounds && column.type.kind === "boolean" ? "Delta keeps no bounds of a boolean" : undefined;
  }

  private checkOf(condition: Condition): Check {
    if (isJunction(condition)) {
      const checks = condition.terms.filter((term) => this.isUsable(term)).map((term) => this.checkOf(term));
      return condition.op === "and" ? all(...checks) : any(...checks);
    }
    const { column } = condition;
    switch (condition.op) {
      case "is null":
      case "is not null":
        return this.hasRow(column, condition.op === "is null");
      case "in": {
        const sorted = condition.values.toSorted(compareValues);
        return all(this.reaches(column, "<=", sorted.at(-1) as Value), this.reaches(column, ">=", sorted[0]));
      }
      case "=":
        return all(this.reaches(column, "<=", condition.value), this.reaches(column, ">=", condition.value));
      case "<>":
        return any(this.reaches(column, "<", condition.value), this.reaches(column, ">", condition.value));
      case "<=>":
        return this.checkOf({
          op: "and",
          terms: [
            { ...condition, op: "is not null" },
            { ...condition, op: "=" },
          ],
        });
      case "not <=>":
        return any(this.hasRow(column, true), this.checkOf({ ...condition, op: "<>" }));
      case "starts with": {
        const [prefix, max, { values }] = [condition.value, this.bound(column, "maxValues"), this.statistics];
        const min = this.bound(column, "minValues");
        const orderAt = (slot: number): number =>
          values[slot] === undefined
            ? NaN
            : (values[slot] as string).startsWith(prefix)
              ? 0
              : compareValues(values[slot], prefix);
        return () => orderAt(min) <= 0 && orderAt(max) >= 0;
      }
      default:
        return this.reaches(column, condition.op as "<", (condition as { value: Value }).value);
    }
  }

  private hasRow(column: FilterColumn, isNull: boolean): Check {
    const [nulls, rows, { values }] = [this.nullCount(column), this.rows, this.statistics];
    if (isNull) return () => (values[nulls] as number) > 0;
    this.needs.push([rows]);
    return () => (values[nulls] as number) < (values[rows] as number);
  }

  /** Whether the least value is below the constant, or the greatest above it. */
  private reaches(column: FilterColumn, op: "<" | "<=" | ">" | ">=", constant: Value): Check {
    const { values } = this.statistics;
    const sign = op.startsWith("<") ? -1 : 1;
    const slot = this.bound(column, sign < 0 ? "minValues" : "maxValues");
    if (sign > 0 && column.type.kind.startsWith("timestamp"))
      constant = (constant as bigint) - BigInt(TIMESTAMP_SLACK);
    if (typeof constant === "bigint" && Number.isSafeInteger(Number(constant))) constant = Number(constant);
    const allowsEqual = op.endsWith("=");
    return () => {
      const bound = values[slot];
      if (bound === undefined) return false;
      const order = sign * compareValues(bound, constant);
      return order > 0 || (allowsEqual && order === 0);
    };
  }

  private nullCount(column: FilterColumn): number {
    const slot = this.statistics.want(["nullCount", ...storedPath(column.path)], LONG);
    this.needs.push([slot]);
    return slot;
  }

  private bound(column: FilterColumn, kind: "minValues" | "maxValues"): number {
    const slot = this.statistics.want([kind, ...storedPath(column.path)], column.type);
    this.needs.push([this.rows], [slot, this.nullCount(column)]);
    return slot;
  }
}

function storedPath(path: readonly SchemaField[]): string[] {
  return path.map((field) => field.storedName as string);
}

function all(...checks: Check[]): Check {
  return () => checks.every((check) => check());
}

function any(...checks: Check[]): Check {
  return () => checks.some((check) => check());
}
