// What is wrong in a warehouse. Nobody runs one job over all of it, so the limits of a job are no finding here.
import { NONE } from "../../core/inventory/directories.js";
import { planListed } from "../../plan/plan-splits.js";
import { formatBytes, formatCount, plural } from "../../core/support/format.js";
import { COMPACTIONS } from "../../tables/compaction.js";
import { analyse, type Analysis } from "../analysis.js";
import {
  MANY_TASKS,
  readingSeconds,
  taskStartSeconds,
  TINY_TASK_BYTES,
  UNPACK_CURE,
  USUAL_TASK_BYTES,
  waitingSeconds,
  type DraftFinding,
} from "../cures.js";
import { sortFindings, type Finding } from "../finding.js";
import { flaggedFiles, listingNotes, misnamedFiles } from "../findings/file-findings.js";
import { settingFindings } from "../findings/setting-findings.js";
import type { SurveyParts } from "./survey.js";
import type { Table } from "./table-tally.js";
import type { ListingOptions } from "./warehouse.js";

const NAMED_TABLES = 3;

export async function surveyFindings(parts: SurveyParts, options: ListingOptions): Promise<Finding[]> {
  const { warehouse, figures, rule, tally } = parts;
  const { inventory, tableOf } = warehouse;
  const { directoryOf, units } = figures.listed;
  const counts = (file: number): boolean => directoryOf[file] !== NONE;
  // These findings are cured by hand, which no managed table may be.
  const kept = new Set(
    tally.tables.flatMap(({ directory, format, hindrance, doubt }) =>
      format || hindrance || doubt ? [directory] : [],
    ),
  );
  const isPlain = (file: number): boolean => counts(file) && !kept.has(tableOf[directoryOf[file]]);
  const { names } = rule;
  const formatOf: Analysis["formatOf"] = (file) =>
    units?.isOpened(file) ? units.formatOf(file) : names.of(file).format;
  const unsure = new Set(
    tally.tables.flatMap(({ directory, format, scanned, hindrance }) =>
      (format && !scanned) || hindrance ? [directory] : [],
    ),
  );
  const drafts: DraftFinding[] = [
    ...(await unreadSettings(parts, options)),
    ...figures.crowdFindings((directory) => unsure.has(tableOf[directory])),
    ...tinyTasks(parts),
    ...tableFindings(parts),
    ...unsplittableFiles(parts, (file) => isPlain(file) && formatOf(file) === undefined),
    ...misnamedFiles({ inventory, conf: options.conf, names, formatOf, isRead: isPlain }),
    ...flaggedFiles(inventory, counts),
    ...listingNotes(inventory),
  ];
  return sortFindings(drafts.map(({ changesFiles, ...finding }) => finding));
}

/** What holds for the settings whatever the input is, as one file shows it. */
async function unreadSettings(
  { warehouse, tally }: SurveyParts,
  options: ListingOptions,
): Promise<Finding[]> {
  const { inventory, listed } = warehouse;
  if (inventory.fileCount === 0 || !tally.planner.predictions.has(options.planner ?? "file")) return [];
  // Spark has planned those, with its own settings.
  const hasLogs = options.planner !== "spark" && tally.planner.predictions.has("spark");
  const input = { inventory: inventory.select(Uint32Array.of(0)), skipped: listed.skipped };
  const plan = await planListed(input, {
    ...options,
    onWarning: undefined,
    onTrace: undefined,
    isTrial: true,
  }).catch(() => undefined);
  return Array.from(plan ? settingFindings(analyse(plan, options.conf)) : [])
    .filter(({ code }) => code === "UNREAD_SETTING" || code === "MISSPELT_SETTING")
    .filter(({ message }) => !(hasLogs && message.includes("never reads spark.")))
    .map(({ code, severity, message, cure, settings, size, otherwise }) =>
      // A size that was worked out from that one file would be wrong.
      size && otherwise
        ? { code, severity, message, cure: otherwise }
        : { code, severity, message, cure, settings },
    );
}

function* tinyTasks({ figures: { now }, planner = "file" }: SurveyParts): Generator<Finding> {
  const tasks = Math.round(now.shares.reduce((sum, share) => sum + share, 0));
  if (now.tinyTasks < MANY_TASKS || now.tinyTasks < tasks / 4) return;
  yield {
    code: "TINY_TASKS",
    severity: "warning",
    message: `${formatCount(now.tinyTasks)} of ${plural(tasks, "task")} are tiny: each is given less than ${formatBytes(TINY_TASK_BYTES)}, and spends longer starting than working.`,
    cure: "Compact the tables that come first, with the statements of `--format sql`. `splitwright explain` on one of them shows which settings would help.",
    cost: now.tinyTasks * taskStartSeconds({ planner }),
    figures: { tinyTasks: now.tinyTasks, tasks },
  };
}

function* tableFindings({ warehouse, tally: { tables } }: SurveyParts): Generator<Finding> {
  const pathOf = ({ directory }: Table): string => warehouse.directories.pathOf(directory);
  const about = (some: readonly Table[]): { paths: string[]; more: string } => ({
    paths: some.slice(0, NAMED_TABLES).map(pathOf),
    more:
      some.length > 1
        ? ` There ${some.length > 2 ? "are" : "is"} ${plural(some.length - 1, "more such table")}.`
        : "",
  });
  const deadBytes = ({ dead }: Table): number => dead?.bytes ?? 0;
  const littered = tables.filter(deadBytes).sort((a, b) => deadBytes(b) - deadBytes(a));
  if (littered.length > 0) {
    const bytes = littered.reduce((sum, table) => sum + deadBytes(table), 0);
    const live = littered.reduce((sum, table) => sum + table.bytes, 0);
    const { paths } = about(littered);
    const named = paths.map((path, at) => `${path} (${formatBytes(deadBytes(littered[at]))})`);
    const means = new Set(
      littered.flatMap(({ format }) => (format && COMPACTIONS[format.name]?.cleanUp) ?? []),
    );
    yield {
      code: "DEAD_FILES",
      severity: bytes > live / 4 ? "warning" : "info",
      message: `in ${plural(littered.length, "table")}, ${formatBytes(bytes)} lie in files that the current version does not read: ${named.join(", ")}.`,
      cure: `Older versions and running writers may need them, so delete none by hand.${means.size > 0 ? ` The table's engine removes them when it is safe: ${[...means].join(", ")}.` : ""}`,
      figures: { tables: littered.length, bytes },
      paths,
    };
  }
  const unread = tables.filter((table) => table.unread).sort((a, b) => b.files - a.files);
  if (unread.length > 0) {
    const { paths, more } = about(unread);
    yield {
      code: "TABLE_LOG_UNREAD",
      severity: "warning",
      message: `${paths[0]} is ${unread[0].format?.kind}, and its log was not read: ${unread[0].unread} Its figures may count dead files, and no saving is promised.${more}`,
      cure: "Survey such a table where its log can be read, without --inventory. Only its own engine may change its files.",
      cost: readingSeconds(unread.reduce((sum, { bytes }) => sum + bytes, 0)),
      figures: { tables: unread.length },
      paths,
    };
  }
  const doubted = tables.filter(({ doubt }) => doubt);
  if (doubted.length > 0) {
    const { paths, more } = about(doubted);
    yield {
      code: "TABLE_LOG_UNREAD",
      severity: "warning",
      message: `${paths[0]} is counted as plain files, and may have a log. ${doubted[0].doubt}${more}`,
      cure: "Survey the store itself, or a new listing or snapshot of the tables' own directories. Until then, change none of their files.",
      figures: { tables: doubted.length },
      paths,
    };
  }
  const refused = tables.filter(({ refusal }) => refusal);
  if (refused.length > 0) {
    const { paths, more } = about(refused);
    yield {
      code: "TABLE_NOT_PLANNED",
      severity: "warning",
      message: `the tasks of ${paths[0]} are not counted: ${refused[0].refusal}${more}`,
      cure: "`splitwright explain` on such a table gives the cure.",
      figures: { tables: refused.length },
      paths,
    };
  }
}

function* unsplittableFiles(
  { rule: { names }, warehouse: { inventory: listing } }: SurveyParts,
  isText: (file: number) => boolean,
): Generator<Finding> {
  const files = names.files(
    ({ codec }) => codec && !codec.splittable,
    (file) =>
      listing.length(file) > 1.1 * Math.max(USUAL_TASK_BYTES, listing.blockSize(file)) && isText(file),
  );
  if (files.count === 0) return;
  const largestBytes = listing.length(files.largest[0]);
  const codecs = new Set(files.largest.map((file) => names.of(file).codec?.name));
  yield {
    code: "UNSPLITTABLE_FILES",
    severity: "warning",
    message: `${[...codecs].join(" and ")} cannot be split, so one task reads all of each: ${files}.`,
    cure: UNPACK_CURE,
    cost: waitingSeconds(largestBytes - USUAL_TASK_BYTES),
    ...files.facts({ largestBytes }),
  };
}
