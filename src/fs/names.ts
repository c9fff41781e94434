/** Hadoop leaves out of its input any name that starts with `_` or `.`. */
export function isHiddenName(name: string): boolean {
  return name.startsWith("_") || name.startsWith(".");
}

/** By UTF-16 code unit, as Java compares strings. No locale has a say. */
export function compareNames(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
