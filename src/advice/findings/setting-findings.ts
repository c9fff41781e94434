import type { Configuration } from "../../config/configuration.js";
import { currentName } from "../../core/config/deprecated-keys.js";
import { Key } from "../../core/config/keys.js";
import { isSetForThisJob } from "../../core/plan/planners/engine-settings.js";
import { ENGINE_KEYS, PLANNERS, unreadEngineSettings } from "../../core/plan/planners/planner-list.js";
import { blockSizes } from "../../core/plan/planners/planner-parts.js";
import { confusesHadoop } from "../../records/delimiter.js";
import { DELIMITER_KEY, recordFormat } from "../../records/read-records.js";
import { formatBytes, plural } from "../../core/support/format.js";
import type { Analysis } from "../analysis.js";
import { countsLines, resized, type DraftFinding } from "../cures.js";
import { FileSet } from "../file-set.js";
import type { Finding } from "../finding.js";

/** Every key that some planner reads to size its splits. */
export const SIZING_KEYS: readonly string[] = [
  ...new Set(Object.values(PLANNERS).flatMap(({ keys }) => keys)),
];

export function* settingFindings(analysis: Analysis): Generator<DraftFinding> {
  yield* misspeltSettings(analysis);
  yield* unreadSettings(analysis);
  yield* overruledSettings(analysis);
  yield* delimiterFindings(analysis);
}

const PLANNING_KEYS: readonly string[] = [
  ...new Set([...SIZING_KEYS, ...ENGINE_KEYS, ...Object.values(Key)]),
];

/** What survives the usual slips: case, punctuation, and the prefix that few remember in full. */
function gistOf(key: string): string {
  return key
    .toLowerCase()
    .replace(/^(?:mapred(?:uce)?\.)?(?:input\.)?(?:fileinputformat\.)?(?=split|input\.dir\.)/, "")
    .replace(/[^a-z]/g, "");
}

/** Whether one letter is missing, added or wrong, or two neighbours have changed places. */
function isOneLetterOff(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const [x, y] = [a.slice(at), b.slice(at)];
  return x === y.slice(1) || x.slice(1) === y || x.slice(1) === y.slice(1) || x === y[1] + y[0] + y.slice(2);
}

/** A shorter name is one letter away from too many words that a job may use for its own keys. */
const SHORTEST_NEAR_GIST = 8;

/** Hadoop takes any key without a word, so a slip leaves the plan as it was. */
function* misspeltSettings({ conf, plan: { descriptor } }: Analysis): Generator<DraftFinding> {
  const rows = descriptor.model?.settings ?? [];
  const ownKeys = [...descriptor.keys, ...rows.map(({ key }) => key)];
  const known = new Map([...PLANNING_KEYS, ...ownKeys].map((key) => [gistOf(key), key]));
  const near = [...SIZING_KEYS, ...ENGINE_KEYS, ...ownKeys]
    .map(gistOf)
    .filter(({ length }) => length >= SHORTEST_NEAR_GIST);
  const options = rows.flatMap(({ key, isOption }) => (isOption ? key.toLowerCase() : []));
  for (const [key] of conf) {
    if (!conf.isSetByUser(key) || options.includes(key.toLowerCase()) || ownKeys.includes(key)) continue;
    const gist = gistOf(key);
    const meant = known.get(gist) ?? known.get(near.find((other) => isOneLetterOff(gist, other)) ?? gist);
    if (meant === undefined || currentName(key) === meant || isSetForThisJob(conf, meant)) continue;
    yield {
      code: "MISSPELT_SETTING",
      severity: "warning",
      message: `no planner reads ${conf.describe(key)}; keys must match to the letter.`,
      cure: "Put this in its place:",
      settings: { [meant]: conf.getMasked(key) ?? "" },
      ...(SIZING_KEYS.includes(meant) && { size: NaN, isAskedFor: true, otherwise: "Remove the setting." }),
    };
  }
}

function* unreadSettings({ plan, conf, tasks, wholeFileCodec }: Analysis): Generator<DraftFinding> {
  const { keys, sizeKey } = plan.descriptor;
  const canBeSized = (): boolean =>
    // A packer's own key, once set, is the later word: a cure that changed the planner has left the other behind.
    plan.packed
      ? !isSetForThisJob(conf, sizeKey)
      : !countsLines(plan) &&
        FileSet.where(plan.inventory, (file) => wholeFileCodec(file) === undefined, 0).bytes > 0;
  const ofEngines = unreadEngineSettings(plan.descriptor, { ...plan, conf, observer: {} });
  for (const { key, reason, cure } of ofEngines) {
    const message = `the ${plan.planner} planner never reads ${conf.describe(key)}: ${reason}.`;
    yield { code: "UNREAD_SETTING", severity: "warning", message, cure };
  }
  const known = [
    ...keys,
    ...[...ofEngines, ...(plan.descriptor.model?.settings ?? [])].map(({ key }) => key),
  ];
  for (const key of SIZING_KEYS.filter((key) => !known.includes(key) && isSetForThisJob(conf, key))) {
    const size = canBeSized() ? intendedSize(conf, key, tasks.totalBytes) : undefined;
    const removal = "Remove the setting.";
    yield {
      code: "UNREAD_SETTING",
      severity: "warning",
      message: `the ${plan.planner} planner never reads ${conf.describe(key)}; it goes by ${sizeKey}.`,
      ...(size === undefined
        ? { cure: removal }
        : resized(
            { plan, conf },
            size,
            `For splits of ${formatBytes(size)} (\`splitwright tune\` can aim at a count), put this in its place:`,
          )),
      isAskedFor: true,
      otherwise: removal,
    };
  }
}

/** The split size that someone who set this key was after. Being unread, its value may be anything. */
function intendedSize(conf: Configuration, key: string, totalBytes: number): number | undefined {
  if (!/^[1-9]\d{0,14}[kmg]?$/i.test(conf.getTrimmed(key, ""))) return undefined;
  const value = conf.getLongBytes(key, 0);
  if (key === Key.maps) return Math.max(1, Math.ceil(totalBytes / value));
  return key === Key.maxSize || key === Key.minSize ? value : undefined;
}

function* overruledSettings({ plan, conf, tasks, sizing }: Analysis): Generator<DraftFinding> {
  if (plan.packed || countsLines(plan) || tasks.totalBytes === 0) return;
  const key = plan.descriptor.sizeKey;
  const asked = isSetForThisJob(conf, key) ? intendedSize(conf, key, tasks.totalBytes) : undefined;
  if (asked === undefined) return;
  const blockSize = blockSizes(plan.inventory).largest;
  const actual = sizing.sizeFor(blockSize);
  // A count of maps stands for a range of sizes, and the old API rounds its goal down.
  const meetsCount = key === Key.maps && Math.ceil(tasks.totalBytes / actual) === conf.getInt(key, 0);
  const isMet = meetsCount || Math.abs(actual - asked) <= Number(key === Key.maps);
  if (isMet || (asked > actual && tasks.heaviest.bytes < actual)) return;
  yield {
    code: "OVERRULED_SETTING",
    severity: "warning",
    message:
      `${conf.describe(key)} asks for splits of ${formatBytes(asked)}, but ${sizing.decidedBy(blockSize)} ` +
      `makes them ${formatBytes(actual)}, in ${plural(plan.count, "task")}.`,
    ...resized({ plan, conf }, asked, "To get that size:"),
    isAskedFor: true,
    figures: { askedBytes: asked, actualBytes: actual, tasks: plan.count },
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
  const readsMinSize = plan.descriptor.keys.includes(Key.minSize);
  if (!confusesHadoop(delimiter) || (readsMinSize && conf.getSize(Key.minSize, 0) >= KEEP_WHOLE)) return;
  const cure = "Choose a delimiter whose first byte does not recur in it";
  yield {
    code: "AMBIGUOUS_DELIMITER",
    severity: "warning",
    message:
      `${conf.describe(DELIMITER_KEY)} overlaps itself or repeats its first byte. Where a split ends inside ` +
      "one, Hadoop's reader may double records or join them. The local runner does neither.",
    // A change of planner would be a cure too, but not one that every job's input format can take.
    ...(readsMinSize && !plan.packed
      ? { cure: `${cure}, or keep every file whole:`, settings: { [Key.minSize]: `${KEEP_WHOLE}` } }
      : { cure: `${cure}.` }),
  };
}
