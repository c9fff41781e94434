import type { FileStatus } from "../fs/file-system.js";
import { spellMode } from "../fs/modes.js";
import { compareNames } from "../core/fs/path.js";
import { currentUser } from "../fs/qualify.js";
import { misuse, type Invocation, type Verb } from "./invocation.js";
import { found, type Found } from "./operands.js";
import { erasureCodingOf, shownSize } from "./totals.js";

/** Hadoop's `-ls -R` widens its columns after each so many entries. */
const GROUP = 100;
/** How many directories are asked for before their turn to be printed. */
const LISTINGS_AHEAD = 32;

export const ls: Verb = {
  usage: "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [-e] [<path> ...]",
  summary: "list files and directories",
  flags: ["C", "d", "h", "q", "R", "t", "S", "r", "u", "e"],
  words: [0, Infinity],
  run(call, words) {
    const table = new LsTable(call);
    return call.forEach(words.length > 0 ? words : ["."], async (operand) => {
      const entry = found(operand);
      if (call.has("d") || !entry.status.isDirectory) return table.printAll([entry]);
      if (call.has("R")) return table.printTree(call.operands.entriesOf(entry));
      const entries = await call.operands.sortedEntriesOf(entry);
      if (entries.length > 0 && !call.has("C")) call.line(`Found ${entries.length} items`);
      await table.printAll(entries.sort(orderOf(call)));
    });
  },
};

export const stat: Verb = {
  usage: "[format] <path> ...",
  summary: "print a file's size, times, owner and so on, as %a %A %b %F %g %n %o %r %u %x %X %y %Y",
  flags: ["R"],
  words: [1, Infinity],
  run(call, words) {
    const [format, ...paths] = words[0].includes("%") ? words : ["%y", ...words];
    if (paths.length === 0) throw misuse("Not enough arguments: expected 1 but got 0");
    return call.forEach(paths, async (operand) =>
      call.descend(found(operand), async ({ status }) => {
        const fields = fieldsOf(status);
        call.line(format.replace(/%(.?)/gs, (_, letter: string) => String(fields[letter] ?? letter)));
      }),
    );
  },
};

export const test: Verb = {
  usage: "-[defswrz] <path>",
  summary:
    "exit with 0 if the path is a directory, exists, is a file, is not empty, is writable, is readable or is empty",
  flags: ["d", "e", "f", "s", "w", "r", "z"],
  words: [1, 1],
  run(call, words) {
    const [flag, another] = call.flags.keys();
    if (!flag || another) throw misuse(flag ? "Only one test flag is allowed" : "No test flag given");
    return call.forEach(words, async ({ path, store, status }) => {
      const holds =
        status &&
        (flag === "r" || flag === "w"
          ? ((await store.allows?.(path, flag === "r" ? "read" : "write")) ?? true)
          : {
              e: true,
              d: status.isDirectory,
              f: !status.isDirectory,
              s: sizeOf(status) > 0,
              z: sizeOf(status) === 0,
            }[flag]);
      if (!holds) call.status = 1;
    });
  },
};

function sizeOf(status: FileStatus): number {
  return status.directoryBytes ?? status.length;
}

/** S3A shows the current user where the store has no owners. */
function partiesOf({ owner, group = "" }: FileStatus): readonly [owner: string, group: string] {
  return owner === "" ? [currentUser(), currentUser()] : [owner, group];
}

function fieldsOf(status: FileStatus): Record<string, string | number | undefined> {
  const { accessTime = 0, modificationTime } = status;
  const utc = (time: number): string => new Date(time).toISOString().slice(0, 19).replace("T", " ");
  const [u, g] = partiesOf(status);
  return {
    a: (status.permission & 0o1777).toString(8),
    A: spellMode(status.permission),
    b: sizeOf(status),
    F: status.isDirectory ? "directory" : "regular file",
    g,
    n: status.path.name,
    o: status.blockSize,
    r: status.replication ?? 1,
    u,
    x: utc(accessTime),
    X: accessTime,
    y: utc(modificationTime),
    Y: modificationTime,
  };
}

function timeOf(call: Invocation, status: FileStatus): number {
  return call.has("u") ? (status.accessTime ?? 0) : status.modificationTime;
}

function orderOf(call: Invocation): (a: Found, b: Found) => number {
  const sign = call.has("r") ? -1 : 1;
  if (call.has("t")) return (a, b) => sign * (timeOf(call, b.status) - timeOf(call, a.status));
  if (call.has("S")) return (a, b) => sign * (sizeOf(b.status) - sizeOf(a.status));
  return (a, b) => sign * compareNames(a.path.name, b.path.name);
}

/** Prints entries in columns that only ever widen, as Hadoop's do. */
class LsTable {
  private readonly widths = { replication: 3, size: 10, owner: 0, group: 0, policy: 0 };
  private readonly policies = new Map<Found, string>();
  private lastMinute = { minute: NaN, text: "" };

  constructor(private readonly call: Invocation) {}

  async printAll(entries: readonly Found[]): Promise<void> {
    await this.widen(entries);
    for (let index = 0; index < entries.length; index++) {
      this.print(entries[index]);
      if (index % GROUP === 0) await this.call.drain();
    }
  }

  async printTree(listing: Promise<Found[]>): Promise<void> {
    const { call } = this;
    const entries = await listing;
    // With -R, Hadoop takes any flag for order to mean by name.
    const byName = call.has("t") || call.has("S") || call.has("r");
    if (byName) entries.sort((a, b) => compareNames(a.path.name, b.path.name));
    const directories = entries.filter(({ status }) => status.isDirectory);
    const ahead: Promise<Found[]>[] = [];
    let asked = 0;
    for (let first = 0, step = byName ? entries.length : GROUP; first < entries.length; first += step) {
      const group = entries.slice(first, first + step);
      await this.widen(group);
      for (const entry of group) {
        this.print(entry);
        if (!entry.status.isDirectory) continue;
        while (ahead.length < LISTINGS_AHEAD && asked < directories.length) {
          ahead.push(call.operands.entriesOf(directories[asked++]));
          // A failure is reported in its turn.
          ahead[ahead.length - 1].catch(() => {});
        }
        await call.attempt(() => this.printTree(ahead.shift()!));
      }
      await call.drain();
    }
  }

  private async widen(entries: readonly Found[]): Promise<void> {
    const { widths } = this;
    widths.policy = 0;
    for (const entry of entries) {
      const [owner, group] = partiesOf(entry.status);
      widths.replication = Math.max(widths.replication, String(entry.status.replication ?? 1).length);
      widths.size = Math.max(widths.size, String(entry.status.length).length);
      widths.owner = Math.max(widths.owner, owner.length);
      widths.group = Math.max(widths.group, group.length);
      if (!this.call.has("e")) continue;
      const policy = erasureCodingOf(entry, await entry.store.contentSummary?.(entry.path));
      this.policies.set(entry, policy);
      widths.policy = Math.max(widths.policy, policy.length);
    }
  }

  private print(entry: Found): void {
    const { call, widths } = this;
    const { status, shown } = entry;
    if (call.has("C")) return call.line(shown);
    const column = (text: string, width: number): string => (width > 0 ? `${text.padEnd(width)} ` : text);
    const [owner, group] = partiesOf(status);
    const policy = this.policies.get(entry) ?? "";
    this.policies.delete(entry);
    call.line(
      `${status.isDirectory ? "d" : "-"}${spellMode(status.permission)}${status.hasAcl ? "+" : " "}` +
        `${String(status.isDirectory ? "-" : (status.replication ?? 1)).padStart(widths.replication)} ` +
        `${column(owner, widths.owner)}${column(group, widths.group)}${column(policy, widths.policy)}` +
        `${shownSize(sizeOf(status), call.has("h")).padStart(widths.size)} ` +
        `${this.localTime(timeOf(call, status))} ${call.has("q") ? shown.replace(/\p{C}/gu, "?") : shown}`,
    );
  }

  private localTime(time: number): string {
    const minute = Math.floor(time / 60_000);
    if (minute !== this.lastMinute.minute) {
      const shifted = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
      this.lastMinute = { minute, text: shifted.toISOString().slice(0, 16).replace("T", " ") };
    }
    return this.lastMinute.text;
  }
}
