// Checks on the columns that a program hands over. Each error names the column and the row.
import { SplitwrightError } from "../support/errors.js";
import { formatCount, plural, printable } from "../support/format.js";

/** A plain array, or any typed array. */
export type Numbers = ArrayLike<number> | ArrayLike<bigint>;

export function badColumn(problem: string, cure: string): SplitwrightError {
  return new SplitwrightError("BAD_INVENTORY", `cannot make the inventory: ${problem}.`, { cure });
}

export function shown(value: unknown): string {
  if (typeof value === "string") return `"${printable(value.slice(0, 200))}"`;
  return value === undefined ? "missing" : typeof value === "object" && value ? "an object" : String(value);
}

/** `count` is the number of rows that are due, one for each of what `each` names. */
export function checkLength(
  name: string,
  values: ArrayLike<unknown>,
  count: number | undefined,
  each: string,
): void {
  if (!Array.isArray(values) && !(ArrayBuffer.isView(values) && "length" in values))
    throw badColumn(`${name} is ${shown(values)}`, "Give an array.");
  if (count === undefined || values.length === count) return;
  throw badColumn(
    `${name} has ${plural(values.length, "row")} for ${plural(count, each)}, so row ${Math.min(count, values.length)} is ` +
      (values.length < count ? "missing" : "one too many"),
    `Give one for each ${each}.`,
  );
}

export function checkColumn(
  name: string,
  values: ArrayLike<unknown>,
  count: number | undefined,
  each: string,
  isSound: (value: unknown) => boolean,
  wanted: string,
): void {
  checkLength(name, values, count, each);
  for (let row = 0; row < values.length; row++)
    if (!isSound(values[row])) throw badRow(name, row, values[row], wanted);
}

export function badRow(name: string, row: number, value: unknown, wanted: string): SplitwrightError {
  return badColumn(`row ${row} of ${name} is ${shown(value)}`, `Make ${name}[${row}] ${wanted}.`);
}

/** NaN for anything but a number or a BigInt. `Number` would take null for 0. */
export function asNumber(value: unknown): number {
  return typeof value === "number" || typeof value === "bigint" ? Number(value) : NaN;
}

/** The column as doubles, which must be whole, at least `least`, and below `limit`. */
export function wholeNumbers(
  name: string,
  given: Numbers,
  count: number | undefined,
  each: string,
  least: number,
  limit: number = 2 ** 53,
): ArrayLike<number> {
  checkLength(name, given, count, each);
  let values = given as ArrayLike<number>;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (Number.isInteger(value) && value >= least && value < limit) continue;
    if (typeof value === "bigint") {
      // Only a column with a BigInt is copied. This row is then looked at again.
      values = Float64Array.from<unknown>(given, asNumber);
      row--;
      continue;
    }
    const wanted =
      limit < 2 ** 53
        ? `an index into hosts, which has ${plural(limit, "name")}`
        : `a whole number from ${least} to ${formatCount(limit - 1)}`;
    throw badRow(name, row, given[row], wanted);
  }
  return values;
}
