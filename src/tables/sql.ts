// Names and values as Spark's SQL, so that none can become SQL itself.

/**
 * What some reader of a script would act on even between quotes: a shell that splits statements, Spark's substitution
 * of `${…}`, or a terminal.
 */
const ACTIVE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069;]|\$(?=\{)/gu;

function inert(text: string): string {
  return text.replace(ACTIVE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function sqlString(text: string): string {
  return `'${inert(text.replace(/[\\']/g, "\\$&"))}'`;
}

/** Backticks have no escapes but for themselves, so a name that fails this must be given as a string. */
export function fitsBackticks(name: string): boolean {
  return inert(name) === name && !/['"]|--|\/\*/.test(name);
}

export function sqlName(name: string): string {
  return `\`${name.replaceAll("`", "``")}\``;
}

/** One line. A backslash at its end would make the next line a comment too. */
export function sqlComment(text: string): string {
  return `-- ${inert(text).replace(/\\$/, "\\ ")}`;
}

/** A partition's values by column, as text that Spark casts to the column's type. */
export type PartitionValues = Readonly<Record<string, string | null>>;

/** The values in a path such as `dt=1/city=a%2Fb`, which Hive and Spark escape alike. */
export function valuesInPath(path: string): PartitionValues {
  const unescaped = (text: string): string =>
    text.replace(/%([\da-f]{2})/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
  return Object.fromEntries(
    Array.from(path.matchAll(/(?:^|\/)([^/=]+)=([^/]*)/g), ([, name, value]) => [
      unescaped(name),
      value === "__HIVE_DEFAULT_PARTITION__" ? null : unescaped(value),
    ]),
  );
}

/** The condition that a column has a value; none if the column cannot be named. */
export function equalTo(column: string, value: string | null): string[] {
  if (!fitsBackticks(column)) return [];
  return [`${sqlName(column)} ${value === null ? "IS NULL" : `= ${sqlString(value)}`}`];
}

/** Spark nests a chain of ORs, and a long one overflows its stack. */
const PARTITIONS_PER_FILTER = 100;

/**
 * Filters that together cover the partitions, each of which is given by its conditions. A partition with none
 * takes the whole table, for which the one filter is undefined.
 */
export function partitionFilters(partitions: readonly (readonly string[])[]): (string | undefined)[] {
  if (partitions.some(({ length }) => length === 0)) return [undefined];
  const terms = [...new Set(partitions.map((all) => (all.length > 1 ? `(${all.join(" AND ")})` : all[0])))];
  terms.sort();
  return Array.from({ length: Math.ceil(terms.length / PARTITIONS_PER_FILTER) }, (_, at) =>
    terms.slice(at * PARTITIONS_PER_FILTER, (at + 1) * PARTITIONS_PER_FILTER).join(" OR "),
  );
}
