import type { Command } from "commander";
import { analyseInSteps } from "../../advice/analysis.js";
import { surveyText } from "../../advice/explanation-text.js";
import { findingsAsJson } from "../../advice/finding.js";
import { findingsOf, withoutRepeats } from "../../advice/plan-findings.js";
import { Survey, type SurveyedDirectory } from "../../advice/survey.js";
import { Key } from "../../config/keys.js";
import { Stores } from "../../fs/stores.js";
import { readDirectories } from "../../inventory/directories.js";
import { chosenPlanner, listInput, planListed } from "../../plan/plan-splits.js";
import { SplitwrightError } from "../../support/errors.js";
import { printable } from "../../support/format.js";
import { applyFailOn, failOnOption, type AdviceFlags } from "../advice-output.js";
import { addExamples, choiceOption } from "../options.js";
import {
  addPlanOptions,
  inPlanSession,
  planOptions,
  refuseToOverwrite,
  rowsOption,
} from "../plan-options.js";
import { jsonText, print, printAll } from "../terminal.js";

interface Flags extends Omit<AdviceFlags, "format"> {
  readonly format: "text" | "json" | "csv";
  readonly depth?: number;
  readonly top?: number;
  readonly html?: string;
}

/** How many directories are shown to people unless `--top` says otherwise. JSON and CSV hold them all. */
const SHOWN_IN_TEXT = 20;
const SHOWN_IN_HTML = 100;

const CSV_COLUMNS: readonly (keyof SurveyedDirectory)[] = [
  "path",
  "files",
  "bytes",
  "tasks",
  "tasksIfCompacted",
  "medianBytes",
  "rows",
  "modified",
  "owner",
];
const CSV_BATCH_ROWS = 500;

export function define(command: Command): void {
  addPlanOptions(command)
    .argument("[paths...]", "files, directories and globs; commas separate them too")
    .option(
      "--depth <levels>",
      "add up directories deeper than this below each input path",
      count("--depth", 0),
    )
    .option("--top <count>", "show this many of the worst directories", count("--top", 1))
    .addOption(rowsOption())
    .addOption(
      choiceOption("--format <name>", "how to print the result", ["text", "json", "csv"]).default("text"),
    )
    .option("--html <file>", "also write a report as one web page")
    .addOption(failOnOption())
    .action(survey);
  addExamples(
    command,
    "splitwright survey --inventory examples/warehouse.jsonl.gz",
    "splitwright survey /warehouse --inventory fsimage_0000000000000012345 --depth 2 --html tables.html",
  );
}

function count(option: string, least: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text.trim()) && Number(text) >= least) return Number(text);
    throw new SplitwrightError("BAD_OPTION", `${option} ${text} is not a count.`, {
      cure: `Write a whole number from ${least} up.`,
    });
  };
}

function survey(paths: string[], flags: Flags): Promise<void> {
  return inPlanSession(flags, async (session) => {
    const { conf, signal } = session;
    if (flags.html !== undefined) await refuseToOverwrite("--html", flags.html, flags);
    const options = planOptions(paths, flags, withoutRepeats(session));
    const { sizedBy, inputFormat } = chosenPlanner(options);
    if (sizedBy !== "bytes") {
      const problem = `the ${flags.planner} planner counts ${sizedBy}, and a survey goes by bytes.`;
      throw new SplitwrightError("BAD_OPTION", problem, { cure: "Choose another planner." });
    }
    // A survey is of directories, so Hadoop's planners enter them unasked. Other engines choose their own files.
    const isChosen = [Key.recursive, Key.ignoreSubdirs].some((key) => conf.isSetByUser(key));
    if (inputFormat !== undefined && !isChosen) conf.set(Key.recursive, true, "survey");

    const stores = new Stores(conf, session);
    const listed = await listInput(options, stores).finally(() => stores.close());
    const plan = await planListed(listed, options);
    const { inventory } = plan;
    const analysis = await analyseInSteps(plan, session);
    const depth =
      flags.depth === undefined
        ? undefined
        : { levels: flags.depth, roots: listed.roots && [...listed.roots()] };
    const survey = new Survey(analysis, await readDirectories(inventory, signal), depth);
    const findings = findingsOf(analysis, survey.findings());
    const totals = {
      planner: plan.planner,
      prediction: plan.prediction,
      files: inventory.fileCount,
      bytes: inventory.totalBytes,
      splits: plan.count,
    };

    if (flags.html !== undefined) {
      const { inputName, inputOf, surveyReport, writeReport } = await import("../report-file.js");
      const input = inputName(paths, flags) ?? inputOf(inventory);
      const page = surveyReport(survey, { ...totals, findings }, flags.top ?? SHOWN_IN_HTML, { input });
      await writeReport(page, flags.html, session);
    }
    if (flags.format === "text") {
      await print(surveyText(survey, { ...totals, findings }, flags.top ?? SHOWN_IN_TEXT));
    } else {
      const rows = survey.describe(survey.worst(flags.top ?? Infinity));
      const head = { ...totals, directoryCount: survey.listed.length, findings: findingsAsJson(findings) };
      await printAll(flags.format === "json" ? asJson(head, rows) : await asCsv(rows), signal);
    }
    applyFailOn(findings, flags);
  });
}

/** One object, with a line for each directory. */
function* asJson(head: object, directories: Iterable<SurveyedDirectory>): Iterable<string> {
  yield `${jsonText(head).slice(0, -1)},"directories":[`;
  let separator = "\n";
  for (const directory of directories) {
    yield separator + jsonText(directory);
    separator = ",\n";
  }
  yield "\n]}\n";
}

/** A cell that a spreadsheet would take for a formula gets a quote in front. */
async function asCsv(directories: Iterable<SurveyedDirectory>): Promise<Iterable<string>> {
  const { stringify } = await import("csv-stringify/sync");
  const shown = (cell: unknown): unknown =>
    process.stdout.isTTY && typeof cell === "string" ? printable(cell) : cell;
  return (function* () {
    let rows: unknown[][] = [[...CSV_COLUMNS]];
    for (const directory of directories) {
      if (rows.push(CSV_COLUMNS.map((column) => shown(directory[column]))) < CSV_BATCH_ROWS) continue;
      yield stringify(rows, { escape_formulas: true });
      rows = [];
    }
    yield stringify(rows, { escape_formulas: true });
  })();
}
