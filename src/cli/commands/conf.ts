import type { Command } from "commander";
import { currentName } from "../../core/config/deprecated-keys.js";
import { optionKey } from "../../core/config/reader-options.js";
import { maskText } from "../../core/config/secrets.js";
import type { Planner } from "../../core/plan/planner.js";
import { ENGINE_DEFAULT, engineDefault } from "../../core/plan/planners/engine-settings.js";
import { hivePlanner } from "../../core/plan/planners/hive/hive-planners.js";
import { descriptorOf, PLANNER_NAMES, PLANNERS } from "../../core/plan/planners/planner-list.js";
import { SPARK_SETTINGS } from "../../core/plan/planners/spark/spark-keys.js";
import type { PlannerName } from "../../core/plan/split-plan.js";
import { messageOf, SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import { addConfOptions, addExamples, addSiteFiles, choiceOption, type Session } from "../options.js";
import { addSubmitOptions, inPlanSession, type PlanFlags } from "../plan-options.js";
import { terminalJson, print } from "../terminal.js";

interface Flags extends PlanFlags {
  readonly format: "text" | "json";
  readonly showSecrets?: boolean;
}

/** Settings as one planner sees them. */
interface View extends Session {
  readonly planner: Planner;
}

interface Row {
  readonly key: string;
  readonly value: string;
  readonly sources: readonly string[];
  readonly final: boolean;
}

export function define(command: Command): void {
  addSubmitOptions(addConfOptions(command))
    .argument("[key]", "print this key's value alone; without it, every key with its source")
    .addOption(choiceOption("--format <name>", "how to print", ["text", "json"]).default("text"))
    .addOption(choiceOption("--planner <name>", "show the values that this planner would use", PLANNER_NAMES))
    .option("--show-secrets", "print keys, passwords and tokens unmasked")
    .action((key: string | undefined, flags: Flags) =>
      inPlanSession(flags, (session) => {
        const viewOf = views(session, flags);
        return print(key === undefined ? everyKey(viewOf, flags) : oneKey(key, viewOf(key), flags));
      }),
    );
  addExamples(
    command,
    "splitwright conf fs.defaultFS",
    "splitwright conf spark.sql.files.maxPartitionBytes",
    "splitwright conf --conf my-job.xml -D mapreduce.job.reduces=4",
  );
}

/** The beginnings of the keys that an engine keeps in files of its own, and the planner that reads those. */
const PLANNER_OF_PREFIX: Readonly<Record<string, PlannerName>> = {
  "spark.": "spark",
  "splitwright.spark.": "spark",
  "tez.": "tez",
  "hive.": "tez",
  "splitwright.hive.": "tez",
};

/** Without --planner, each key is seen as the planner of its own engine sees it. */
function views(session: Session, flags: Flags): (key: string) => View {
  const made = new Map<string | undefined, View>();
  const make = (prefix: string | undefined): View => {
    const { conf } = session;
    if (prefix === undefined) return { ...session, planner: descriptorOf(flags.planner ?? "file", conf) };
    const name = PLANNER_OF_PREFIX[prefix];
    const own = conf.copy();
    addSiteFiles(own, PLANNERS[name].siteFiles?.(own.env) ?? [], flags.conf);
    const planner = prefix.endsWith("hive.") ? hivePlanner(own) : descriptorOf(name, own);
    if (planner.siteFiles !== PLANNERS[name].siteFiles)
      addSiteFiles(own, planner.siteFiles?.(own.env) ?? [], flags.conf);
    return { ...session, conf: own, planner };
  };
  return (key) => {
    const prefix = flags.planner
      ? undefined
      : Object.keys(PLANNER_OF_PREFIX).find((start) => key.startsWith(start));
    if (!made.has(prefix)) made.set(prefix, make(prefix));
    return made.get(prefix) as View;
  };
}

function oneKey(given: string, view: View, flags: Flags): string {
  const { conf, planner } = view;
  const isOption = SPARK_SETTINGS.some(
    ({ key, isOption }) => isOption && key.toLowerCase() === given.toLowerCase(),
  );
  const key = isOption ? optionKey(conf, given) : given;
  if ((engineDefault(planner, conf, key) ?? conf.get(key)) === undefined) {
    throw new SplitwrightError("KEY_NOT_SET", `${maskText(key)} is not set.`, {
      cure: `Run "splitwright conf" to list the keys that are, and check HADOOP_CONF_DIR and --conf.`,
    });
  }
  const row = rowOf(key, view, flags);
  if (flags.format === "json") return `${terminalJson(row, 2)}\n`;
  // A script needs the exact value, separators and all.
  return `${process.stdout.isTTY ? printable(row.value) : row.value}\n`;
}

function everyKey(viewOf: (key: string) => View, flags: Flags): string {
  const keys = ["", ...Object.keys(PLANNER_OF_PREFIX)].flatMap((prefix) =>
    Array.from(viewOf(prefix).conf, ([key]) => key).filter(
      (key) => key.startsWith(prefix) && key === currentName(key),
    ),
  );
  const properties = [...new Set(keys)].sort().map((key) => rowOf(key, viewOf(key), flags));
  if (flags.format === "json") return `${terminalJson({ properties }, 2)}\n`;
  const lines = properties.map(({ key, value, sources, final }) => {
    const origin = [...sources, ...(final ? ["final"] : [])].join(", ");
    return `${printable(`${key}=${value}`)}\t# ${printable(origin)}\n`;
  });
  return lines.join("");
}

function rowOf(key: string, { conf, planner, onWarning }: View, { showSecrets }: Flags): Row {
  const fallback = engineDefault(planner, conf, currentName(key));
  if (fallback !== undefined)
    return { key: currentName(key), value: fallback, sources: [ENGINE_DEFAULT], final: false };
  let value = conf.getRaw(key);
  try {
    value = conf.get(key);
  } catch (error) {
    // One broken key should not hide the rest, which may show why it is broken.
    onWarning?.({ code: "SUBSTITUTION_TOO_DEEP", message: messageOf(error) });
  }
  return {
    key: currentName(key),
    value: (showSecrets ? value : conf.getMasked(key)) ?? "",
    sources: conf.getPropertySources(key),
    final: conf.isFinal(key),
  };
}
