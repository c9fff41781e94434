import type { Configuration } from "../../config/configuration.js";
import { currentName } from "../../config/deprecated-keys.js";
import { Key } from "../../plan/keys.js";
import { PLANNERS } from "../../plan/planners/planner-list.js";
import { SparkKey } from "../../plan/planners/spark/spark-settings.js";
import { confusesHadoop } from "../../records/delimiter.js";
import { DELIMITER_KEY, recordFormat } from "../../records/read-records.js";
import { formatBytes, plural } from "../../support/format.js";
import type { Analysis } from "../analysis.js";
import { FileSet } from "../file-set.js";
import type { Finding } from "../finding.js";
import { blockSizes, countsLines, settingsForSize } from "../sizing.js";

/** Every key that some planner reads to size its splits. */
export const SIZING_KEYS: readonly string[] = [
  ...new Set(Object.values(PLANNERS).flatMap(({ keys }) => keys)),
];

/** A site file speaks for every job on the cluster; anything else was meant for this one. */
export function isSetForThisJob(conf: Configuration, key: string): boolean {
  return (
    conf.isSetByUser(key) && !conf.getPropertySources(key).some((source) => source.endsWith("-site.xml"))
  );
}

export function* settingFindings(analysis: Analysis): Generator<Finding> {
  yield* misspeltSettings(analysis);
  yield* unreadSettings(analysis);
  yield* overruledSettings(analysis);
  yield* delimiterFindings(analysis);
}

const PLANNING_KEYS: readonly string[] = [...new Set([...SIZING_KEYS, ...Object.values(Key)])];

/** What survives the usual slips: case, punctuation, and the prefix that few remember in full. */
function gistOf(key: string): string {
  return key
    .toLowerCase()
    .replace(/^(?:mapred(?:uce)?\.)?(?:input\.)?(?:fileinputformat\.)?(?=split|input\.dir\.)/, "")
    .replace(/[^a-z]/g, "");
}

/** Hadoop takes any key without a word, so a slip leaves the plan as it was. */
function* misspeltSettings({ conf }: Analysis): Generator<Finding> {
  const known = new Map(PLANNING_KEYS.map((key) => [gistOf(key), key]));
  for (const [key] of conf) {
    const meant = known.get(gistOf(key));
    if (meant === undefined || currentName(key) === meant || isSetForThisJob(conf, meant)) continue;
    yield {
      code: "MISSPELT_SETTING",
      severity: "warning",
      message: `no planner reads ${conf.describe(key)}; keys must match to the letter.`,
      cure: "Put this in its place:",
      settings: { [meant]: conf.getMasked(key) ?? "" },
    };
  }
}

function* unreadSettings({ plan, conf, tasks, wholeFileCodec }: Analysis): Generator<Finding> {
  const { keys, sizeKey } = PLANNERS[plan.planner];
  const canBeSized = (): boolean =>
    plan.packed ||
    (!countsLines(plan) &&
      FileSet.where(plan.inventory, (file) => wholeFileCodec(file) === undefined, 0).bytes > 0);
  for (const key of SIZING_KEYS.filter((key) => !keys.includes(key) && isSetForThisJob(conf, key))) {
    const size = canBeSized() ? intendedSize(conf, key, tasks.totalBytes) : undefined;
    yield {
      code: "UNREAD_SETTING",
      severity: "warning",
      message: `the ${plan.planner} planner never reads ${conf.describe(key)}; it goes by ${sizeKey}.`,
      cure:
        size === undefined
          ? "Remove the setting."
          : `For splits of ${formatBytes(size)} (\`splitwright tune\` can aim at a count), put this in its place:`,
      settings: size === undefined ? undefined : settingsForSize(plan.planner, size, tasks.totalBytes),
    };
  }
}

/** The split size that someone who set this key was after. Being unread, its value may be anything. */
function intendedSize(conf: Configuration, key: string, totalBytes: number): number | undefined {
  if (!/^[1-9]\d{0,14}[kmg]?$/i.test(conf.getTrimmed(key, ""))) return undefined;
  const value = conf.getLongBytes(key, 0);
  if (key === Key.maps) return Math.max(1, Math.ceil(totalBytes / value));
  return [Key.maxSize, Key.minSize, SparkKey.maxPartitionBytes].some((known) => known === key)
    ? value
    : undefined;
}

function* overruledSettings({ plan, conf, tasks, sizing }: Analysis): Generator<Finding> {
  if (plan.packed || countsLines(plan) || tasks.totalBytes === 0) return;
  const key = PLANNERS[plan.planner].sizeKey;
  const asked = isSetForThisJob(conf, key) ? intendedSize(conf, key, tasks.totalBytes) : undefined;
  if (asked === undefined) return;
  const blockSize = blockSizes(plan.inventory).largest;
  const actual = sizing.sizeFor(blockSize);
  // A count of maps stands for a range of sizes, and the old API rounds its goal down.
  const meetsCount = key === Key.maps && Math.ceil(tasks.totalBytes / actual) === conf.getInt(key, 0);
  const isMet = meetsCount || Math.abs(actual - asked) <= Number(key === Key.maps);
  if (isMet || (asked > actual && tasks.largest < actual)) return;
  yield {
    code: "OVERRULED_SETTING",
    severity: "warning",
    message:
      `${conf.describe(key)} asks for splits of ${formatBytes(asked)}, but ${sizing.decidedBy(blockSize)} ` +
      `makes them ${formatBytes(actual)}, in ${plural(plan.count, "task")}.`,
    cure: "To get that size:",
    settings: settingsForSize(plan.planner, asked, tasks.totalBytes),
  };
}

/** What people type for a control character, and neither a shell's quotes nor Hadoop turn into one. */
const ESCAPE = /\\([nrt0]|x[\da-f]{2}|u[\da-f]{4})/i;

/** A minimum size that no file reaches. */
const KEEP_WHOLE = Number.MAX_SAFE_INTEGER;

/** Whether or not this plan cuts a file: the next day's files will be cut elsewhere. */
export function* delimiterFindings({ plan, conf }: Pick<Analysis, "plan" | "conf">): Generator<Finding> {
  const { delimiter } = recordFormat(conf);
  if (delimiter === undefined) return;
  const escape = ESCAPE.exec(String(delimiter))?.[0];
  if (escape !== undefined) {
    yield {
      code: "ESCAPED_DELIMITER",
      severity: "warning",
      message: `${DELIMITER_KEY} has no escapes: its ${escape} stands for those ${escape.length} characters, so a whole file may be one record.`,
      cure: `Give the character itself, in bash as $'${escape}'.`,
    };
    return;
  }
  const readsMinSize = PLANNERS[plan.planner].keys.includes(Key.minSize);
  if (!confusesHadoop(delimiter) || (readsMinSize && conf.getSize(Key.minSize, 0) >= KEEP_WHOLE)) return;
  yield {
    code: "AMBIGUOUS_DELIMITER",
    severity: "warning",
    message:
      `${conf.describe(DELIMITER_KEY)} overlaps itself or repeats its first byte. Where a split ends inside ` +
      "one, Hadoop's reader may double records or join them. The local runner does neither.",
    cure: "Choose a delimiter whose first byte does not recur in it, or keep every file whole:",
    planner: readsMinSize ? undefined : "mapred",
    settings: { [Key.minSize]: `${KEEP_WHOLE}` },
  };
}
