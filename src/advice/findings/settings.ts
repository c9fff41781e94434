import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../plan/keys.js";
import { PLANNER_FACTS } from "../../plan/planners/facts.js";
import { confusesHadoop } from "../../records/delimiter.js";
import { DELIMITER_KEY, recordFormat } from "../../records/read-records.js";
import { formatBytes, plural } from "../../support/format.js";
import type { Analysis } from "../analysis.js";
import type { Finding } from "../finding.js";
import { blockSizes, settingsForSize } from "../sizing.js";

/** Every key that some planner reads to size its splits. */
export const SIZING_KEYS: readonly string[] = [
  ...new Set(Object.values(PLANNER_FACTS).flatMap(({ keys }) => keys)),
];

/** A site file speaks for every job on the cluster; anything else was meant for this one. */
export function isSetForThisJob(conf: Configuration, key: string): boolean {
  return (
    conf.isSetByUser(key) && !conf.getPropertySources(key).some((source) => source.endsWith("-site.xml"))
  );
}

export function* settingFindings(analysis: Analysis): Generator<Finding> {
  yield* unreadSettings(analysis);
  yield* overruledSettings(analysis);
  yield* delimiterFindings(analysis);
}

function* unreadSettings({ plan, conf, tasks }: Analysis): Generator<Finding> {
  const { keys, sizeKey } = PLANNER_FACTS[plan.planner];
  for (const key of SIZING_KEYS.filter((key) => !keys.includes(key) && isSetForThisJob(conf, key))) {
    const size = plan.planner === "nline" ? undefined : intendedSize(conf, key, tasks.totalBytes);
    yield {
      code: "UNREAD_SETTING",
      severity: "warning",
      message: `the ${plan.planner} planner never reads ${conf.describe(key)}; it goes by ${sizeKey}.`,
      cure:
        size === undefined
          ? "Remove the setting, or choose a planner that reads it."
          : `For splits of ${formatBytes(size)} (\`splitwright tune\` can aim at a count):`,
      settings: size === undefined ? undefined : settingsForSize(plan.planner, size, tasks.totalBytes),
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

function* overruledSettings({ plan, conf, tasks, sizing }: Analysis): Generator<Finding> {
  if (plan.packed || plan.planner === "nline" || tasks.totalBytes === 0) return;
  const key = plan.planner === "file" ? Key.maxSize : Key.maps;
  const asked = isSetForThisJob(conf, key) ? intendedSize(conf, key, tasks.totalBytes) : undefined;
  if (asked === undefined) return;
  const blockSize = blockSizes(plan.inventory).largest;
  const actual = sizing.sizeFor(blockSize);
  // The old API rounds its goal down.
  if (Math.abs(actual - asked) <= 1 || (asked > actual && tasks.largest < actual)) return;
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

/** Whether or not this plan cuts a file: the next day's files will be cut elsewhere. */
export function* delimiterFindings({ conf }: Pick<Analysis, "conf">): Generator<Finding> {
  const { delimiter } = recordFormat(conf);
  if (delimiter === undefined || !confusesHadoop(delimiter)) return;
  yield {
    code: "AMBIGUOUS_DELIMITER",
    severity: "warning",
    message:
      `${conf.describe(DELIMITER_KEY)} overlaps itself or repeats its first byte. Where a split ends inside ` +
      "one, Hadoop's reader may double records or join them. The local runner does neither.",
    cure: "Choose a delimiter whose first byte does not recur in it, or keep files whole with a split.minsize above the largest.",
  };
}
