import type { Dice } from "../listed-files.js";

export interface FilterColumn {
  /** As a filter names it. */
  name: string;
  /** Gives a constant to compare it with, in SQL. */
  constant: () => string;
  /** Gives a pattern for LIKE, if it is a string. */
  pattern?: () => string;
}

const COMPARISONS = ["=", "=", "=", "<", "<", "<=", ">", ">", ">=", "<>", "<=>"];

/** A filter of up to `depth` levels of AND, OR and NOT. */
export function randomFilter(thrown: Dice, columns: FilterColumn[], depth = 2): string {
  const { random, pick, several } = thrown;
  const inner = () => randomFilter(thrown, columns, depth - 1);
  if (depth > 0 && random() < 0.55)
    return pick([
      () => `${inner()} AND ${inner()}`,
      () => `(${inner()} AND ${inner()})`,
      () => `(${inner()} OR ${inner()})`,
      () => `NOT (${inner()})`,
    ])();
  const { name, constant, pattern } = pick(columns);
  const not = random() < 0.25 ? "NOT " : "";
  if (pattern && random() < 0.35) return `${name} ${not}LIKE ${pattern()}`;
  const listed = () => (random() < 0.05 ? "NULL" : constant());
  return pick([
    ...Array(5).fill(() => `${name} ${pick(COMPARISONS)} ${constant()}`),
    () => `${constant()} ${pick(COMPARISONS)} ${name}`,
    () => `${name} ${not}BETWEEN ${constant()} AND ${constant()}`,
    () => `${name} ${not}IN (${[constant(), ...several(3, listed)].join(", ")})`,
    () => `${name} IS ${not}NULL`,
  ])();
}
