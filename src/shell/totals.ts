import type { ContentSummary } from "../fs/file-system.js";
import { limiter } from "../support/concurrency.js";
import { SplitwrightError } from "../core/support/errors.js";
import type { Invocation, Verb } from "./invocation.js";
import { found, type Found } from "./operands.js";

const NO_TOTALS = { directoryCount: 0, fileCount: 0, length: 0, spaceConsumed: 0 };
const SUMMARIES_AT_ONCE = 8;

/** Under `-h`, as Hadoop rounds: "1 K" if exact, and otherwise "1.0 K". */
export function shownSize(size: number, human: boolean): string {
  if (!human || Math.abs(size) < 1024) return String(size);
  if (size < 0) return `-${shownSize(-size, human)}`;
  let power = 1;
  while (size >= 1024 ** (power + 1)) power++;
  if (size % 1024 ** power === 0) return `${size / 1024 ** power} ${"KMGTPE"[power - 1]}`;
  if ((size / 1024 ** power).toFixed(1).startsWith("1024")) power++;
  return `${(size / 1024 ** power).toFixed(1)} ${"KMGTPE"[power - 1]}`;
}

/** The store's own totals, or those of a walk. */
export async function totalsOf(call: Invocation, entry: Found): Promise<ContentSummary> {
  const { store, path, status } = entry;
  const summary = await store.contentSummary?.(path, call.signal);
  if (summary) return summary;
  const totals = { ...NO_TOTALS, quota: -1, spaceQuota: -1 };
  if (!status.isDirectory)
    return { ...totals, fileCount: 1, length: status.length, spaceConsumed: status.length };
  totals.directoryCount = 1;
  for await (const page of call.operands.pagesOf(entry)) {
    for (const child of page) {
      const part = await totalsOf(call, child);
      for (const key of Object.keys(NO_TOTALS) as (keyof typeof NO_TOTALS)[]) totals[key] += part[key];
    }
  }
  return totals;
}

export function erasureCodingOf({ store }: Found, summary: ContentSummary | undefined): string {
  if (summary?.erasureCoding !== undefined) return summary.erasureCoding;
  throw new SplitwrightError("BAD_OPTION", `${store.root} does not support Erasure Coding.`, {
    cure: "Leave out -e.",
  });
}

export const du: Verb = {
  usage: "[-s] [-h] [-v] [-x] <path> ...",
  summary: "show the bytes under each entry, alone and with all replicas",
  flags: ["s", "h", "v", "x"],
  words: [0, Infinity],
  async run(call, words) {
    const rows: string[][] = [];
    const inTurn = limiter(SUMMARIES_AT_ONCE);
    const rowOf = async (entry: Found): Promise<string[]> => {
      const totals = await totalsOf(call, entry);
      const hidden = (call.has("x") && totals.inSnapshots) || NO_TOTALS;
      const sizes = [totals.length - hidden.length, totals.spaceConsumed - hidden.spaceConsumed];
      return [...sizes.map((size) => shownSize(size, call.has("h"))), entry.shown];
    };
    await call.forEach(words.length > 0 ? words : ["."], async (operand) => {
      const top = found(operand);
      const entries = top.status.isDirectory && !call.has("s") ? await call.operands.entriesOf(top) : [top];
      const pending = entries.map((entry) => inTurn(() => call.attempt(() => rowOf(entry))));
      for (const row of await Promise.all(pending)) if (row) rows.push(row);
    });
    if (call.has("v") && rows.length > 0) {
      rows.unshift(["SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"]);
    }
    const [first, second] = [0, 1].map((at) =>
      rows.reduce((width, row) => Math.max(width, row[at].length), 0),
    );
    for (const [size, space, shown] of rows)
      call.line(`${size.padEnd(first)}  ${space.padEnd(second)}  ${shown}`);
  },
};

type Column = readonly [
  title: string,
  width: number,
  value: (totals: ContentSummary, entry: Found) => number | string,
];

function countColumns(call: Invocation, withoutSnapshots: boolean): Column[] {
  const live = (key: keyof typeof NO_TOTALS) => (totals: ContentSummary) =>
    totals[key] - (withoutSnapshots ? (totals.inSnapshots?.[key] ?? 0) : 0);
  const held = (key: keyof typeof NO_TOTALS) => (totals: ContentSummary) => totals.inSnapshots?.[key] ?? 0;
  const quotas: Column[] = [
    ["QUOTA", 12, ({ quota }) => (quota > 0 ? quota : "none")],
    ["REM_QUOTA", 15, (it) => (it.quota > 0 ? it.quota - it.fileCount - it.directoryCount : "inf")],
    ["SPACE_QUOTA", 15, ({ spaceQuota }) => (spaceQuota >= 0 ? spaceQuota : "none")],
    ["REM_SPACE_QUOTA", 15, (it) => (it.spaceQuota >= 0 ? it.spaceQuota - it.spaceConsumed : "inf")],
  ];
  const counts: Column[] = [
    ["DIR_COUNT", 12, live("directoryCount")],
    ["FILE_COUNT", 12, live("fileCount")],
    ["CONTENT_SIZE", 18, live("length")],
  ];
  const policy: Column = [
    "ERASURECODING_POLICY",
    20,
    (totals, entry) => erasureCodingOf(entry, totals).replace(/^(?!Replicated$)/, "EC:"),
  ];
  const snapshots: Column[] = [
    ["SNAPSHOT_LENGTH", 18, held("length")],
    ["SNAPSHOT_FILE_COUNT", 24, held("fileCount")],
    ["SNAPSHOT_DIR_COUNT", 24, held("directoryCount")],
    ["SNAPSHOT_SPACE_CONSUMED", 28, held("spaceConsumed")],
  ];
  return [
    ...(call.has("q") || call.has("u") ? quotas : []),
    ...(call.has("u") ? [] : counts),
    ...(call.has("e") ? [policy] : []),
    ...(call.has("s") ? snapshots : []),
  ];
}

export const count: Verb = {
  usage: "[-q] [-h] [-v] [-u] [-x] [-e] [-s] <path> ...",
  summary: "count directories, files and bytes, and show quotas",
  flags: ["q", "h", "v", "u", "x", "e", "s"],
  words: [1, Infinity],
  run(call, words) {
    const showsQuotas = call.has("q") || call.has("u");
    if (showsQuotas && call.has("x")) call.line("q or u option is given, the -x option is ignored.");
    const columns = countColumns(call, call.has("x") && !showsQuotas);
    if (call.has("v"))
      call.line(`${columns.map(([title, width]) => `${title.padStart(width)} `).join("")}PATHNAME`);
    return call.forEach(words, async (operand) => {
      const entry = found(operand);
      const totals = await totalsOf(call, entry);
      const cells = columns.map(([, width, valueOf]) => {
        const value = valueOf(totals, entry);
        return `${(typeof value === "number" ? shownSize(value, call.has("h")) : value).padStart(width)} `;
      });
      call.line(cells.join("") + entry.shown);
    });
  },
};
