import type { Configuration } from "../config/configuration.js";
import { SplitwrightError } from "../core/support/errors.js";

const STICKY = 0o1000;
const SHIFTS = { u: 6, g: 3, o: 0 } as const;

/** Such as "rwxr-xr-t". */
export function spellMode(mode: number): string {
  let text = "";
  for (let bit = 0; bit < 9; bit++) text += mode & (0o400 >> bit) ? "rwx"[bit % 3] : "-";
  return mode & STICKY ? text.slice(0, 8) + (mode & 1 ? "t" : "T") : text;
}

/**
 * Reads `-chmod`'s mode into a function from the old bits to the new; undefined if it is none.
 * Unlike POSIX's chmod, Hadoop's keeps only the last clause for each of user, group and others.
 */
export function parseMode(text: string): ((old: number, isDirectory: boolean) => number) | undefined {
  const octal = /^\s*\+?([01]?[0-7]{3})\s*$/.exec(text);
  if (octal) return () => parseInt(octal[1], 8);
  const clauses = new Map<keyof typeof SHIFTS, { sign: string; letters: string }>();
  for (const clause of text.replace(/[,\s]+$/, "").split(/[,\s]*,[,\s]*/)) {
    const [, who, sign, letters] = /^\s*([ugoa]*)[+=-]*([+=-])([rwxXt]+)$/.exec(clause) ?? [];
    if (letters === undefined) return undefined;
    for (const party of who.replaceAll("a", "") || "ugo") clauses.set(party as "u", { sign, letters });
  }
  return (old, isDirectory) => {
    let mode = old & 0o1777;
    for (const [party, { sign, letters }] of clauses) {
      const shift = SHIFTS[party];
      const sticky = party === "o" ? STICKY : 0;
      const has = (letter: string): number => Number(letters.includes(letter));
      const bits = ((has("r") * 4 + has("w") * 2 + (has("x") | has("X"))) << shift) | (has("t") * sticky);
      mode = sign === "-" ? mode & ~bits : bits | (sign === "=" ? mode & ~((7 << shift) | sticky) : mode);
      if (has("X") && !isDirectory && !(old & 0o111)) mode &= ~(1 << shift);
    }
    return mode;
  };
}

/** The permission of a new file or directory, after Hadoop's umask and before it. */
export function newMode(
  conf: Configuration,
  kind: "file" | "directory",
): { permission: number; unmasked: number } {
  const unmasked = kind === "file" ? 0o666 : 0o777;
  const key = "fs.permissions.umask-mode";
  const text = conf.getTrimmed(key) || "022";
  // A symbolic mask names what is allowed, and may leave a party with nothing, as in "u=rwx,g=rx,o=".
  const allowed = /^\+?0?[0-7]{3}$/.test(text)
    ? ~parseInt(text, 8)
    : parseMode(text.replace(/([ugoa]*)=(?=,|$)/g, "$1-r"))?.(0, true);
  if (allowed !== undefined) return { permission: allowed & unmasked, unmasked };
  throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(key)}.`, {
    cure: "Write three octal digits, such as 022.",
  });
}
