import { existsSync, readFileSync } from "node:fs";
import { userInfo } from "node:os";

/** The name of the user that this process runs as. */
export function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no account.
    return process.env.USER || String(process.getuid?.());
  }
}

const namesIn = new Map<string, Map<number, string>>();

/** Node cannot ask the system for names, so accounts that only a directory service knows stay numbers. */
function nameOf(id: number, table: "/etc/passwd" | "/etc/group"): string {
  let names = namesIn.get(table);
  if (names === undefined) {
    const lines = existsSync(table) ? readFileSync(table, "utf8").split("\n") : [];
    const rows = lines.map((line) => line.split(":")).reverse();
    namesIn.set(table, (names = new Map(rows.map(([name, , number]) => [Number(number), name]))));
  }
  return names.get(id) ?? String(id);
}

export function userName(uid: number): string {
  const name = nameOf(uid, "/etc/passwd");
  return name === String(uid) && uid === process.getuid?.() ? accountName() : name;
}

export function groupName(gid: number): string {
  return nameOf(gid, "/etc/group");
}
