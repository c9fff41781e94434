import type { Command } from "commander";
import { findingsAsJson } from "../../advice/finding.js";
import { surveyTables } from "../../advice/survey/survey-tables.js";
import { surveyText, type SurveyView } from "../../advice/survey/survey-text.js";
import type { Survey } from "../../advice/survey/survey.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import { applyFailOn, failOnOption, sizeOption, type AdviceFlags } from "../advice-output.js";
import { addExamples, choiceOption } from "../options.js";
import {
  addPlanOptions,
  inPlanSession,
  planOptions,
  refuseToOverwrite,
  rowsOption,
} from "../plan-options.js";
import { terminalJson, printAll, printReport } from "../terminal.js";

interface Flags extends Omit<AdviceFlags, "format"> {
  readonly format: "text" | "json" | "csv" | "sql";
  readonly by: SurveyView;
  readonly since?: string;
  readonly owner?: string;
  readonly olderThan?: number;
  readonly fileSize?: number;
  readonly depth?: number;
  readonly top?: number;
  readonly html?: string;
}

/** How many rows the text shows unless `--top` says otherwise. The other formats hold them all. */
const SHOWN_IN_TEXT = 20;
const CSV_BATCH_ROWS = 500;
const MINUTES = { m: 1, h: 60, d: 24 * 60, w: 7 * 24 * 60 };

/** By view: the member of the JSON that holds its rows, which is also the survey's method, and the columns of its CSV. */
const VIEWS = {
  directory: {
    member: "directories",
    columns:
      "path files bytes tasks tasksIfCompacted medianBytes rows modified owner smallFiles bytesToRewrite format",
  },
  table: {
    member: "tables",
    columns:
      "path format files bytes smallFiles tasks tasksIfCompacted bytesToRewrite deadBytes deleteFiles modified owner note filesIfCompacted",
  },
  owner: {
    member: "owners",
    columns: "owner files bytes smallFiles tablesToCompact tasksSaved bytesToRewrite",
  },
} as const;

export function define(command: Command): void {
  addPlanOptions(command)
    .argument("[paths...]", "files, directories and globs; commas separate them too")
    .addOption(choiceOption("--by <view>", "what a row stands for", Object.keys(VIEWS)).default("directory"))
    .option("--since <file>", "compare with an earlier listing or snapshot")
    .option("--owner <name>", "keep to the tables of this owner")
    .option(
      "--older-than <age>",
      "compact only partitions that were last written before then, such as 2d or 12h",
      age,
    )
    .addOption(sizeOption("--file-size <bytes>", "the size of file to compact into; 128m by default"))
    .option(
      "--depth <levels>",
      "add up directories deeper than this below each input path",
      count("--depth", 0),
    )
    .option("--top <count>", "show this many of the worst rows", count("--top", 1))
    .addOption(rowsOption())
    .addOption(
      choiceOption("--format <name>", "how to print the result", ["text", "json", "csv", "sql"]).default(
        "text",
      ),
    )
    .option("--html <file>", "also write a report as one web page")
    .addOption(failOnOption())
    .action(survey);
  addExamples(
    command,
    "splitwright survey --inventory examples/warehouse.jsonl.gz --by table",
    "splitwright survey /warehouse --inventory fsimage --since last-week.snapshot --html tables.html",
    "splitwright survey /warehouse --planner spark --conf spark.default.parallelism=400 --older-than 2d --format sql",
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

/** In milliseconds. */
function age(text: string): number {
  const [, number, unit] =
    /^(\d{1,6}(?:\.\d+)?) ?(m|min|minutes?|h|hours?|d|days?|w|weeks?)$/.exec(text.trim().toLowerCase()) ?? [];
  if (unit !== undefined) return Number(number) * MINUTES[unit[0] as keyof typeof MINUTES] * 60_000;
  throw new SplitwrightError("BAD_OPTION", `--older-than ${text} is not an age.`, {
    cure: "Write minutes, hours, days or weeks, such as 30m, 12h, 2d or 1w.",
  });
}

function survey(paths: string[], flags: Flags): Promise<void> {
  return inPlanSession(flags, async (session) => {
    const { by, since, owner, olderThan, fileSize, depth, top, format, html } = flags;
    if (depth !== undefined && by !== "directory") {
      throw new SplitwrightError("BAD_OPTION", `--depth adds up directories, and the rows are --by ${by}.`, {
        cure: "Leave out one of the two.",
      });
    }
    if (html !== undefined) {
      for (const inputs of [flags, { inventory: since }]) await refuseToOverwrite("--html", html, inputs);
    }
    const settledBy = olderThan === undefined ? undefined : new Date(Date.now() - olderThan);
    const options = { ...planOptions(paths, flags, session), since, owner, settledBy, fileSize, depth };
    const result = await surveyTables(options);

    if (html !== undefined) {
      const { inputName, surveyReport, writeReport } = await import("../report-file.js");
      await writeReport(surveyReport(result, { input: inputName(paths, flags), top }), html, session);
    }
    if (format === "text") await printReport(surveyText(result, by, top ?? SHOWN_IN_TEXT));
    else if (format === "sql") await printAll(result.sql(top), session.signal);
    else
      await printAll(format === "json" ? asJson(result, flags) : await asCsv(result, flags), session.signal);
    applyFailOn(result.findings, flags);
  });
}

/** One object, with a line for each row. */
function* asJson(survey: Survey, { by, top }: Flags): Iterable<string> {
  const { member } = VIEWS[by];
  yield `${terminalJson({ ...survey.totals, findings: findingsAsJson(survey.findings) }).slice(0, -1)},"${member}":[`;
  let separator = "\n";
  for (const row of survey[member](top)) {
    yield separator + terminalJson(row);
    separator = ",\n";
  }
  yield "\n]}\n";
}

/** A cell that a spreadsheet would take for a formula gets a quote in front. */
async function asCsv(survey: Survey, { by, top, since }: Flags): Promise<Iterable<string>> {
  const { stringify } = await import("csv-stringify/sync");
  const columns = [
    ...VIEWS[by].columns.split(" "),
    ...(since === undefined ? [] : ["filesBefore", "bytesBefore"]),
  ];
  const shown = (cell: unknown): unknown =>
    process.stdout.isTTY && typeof cell === "string" ? printable(cell) : cell;
  return (function* () {
    let rows: unknown[][] = [columns];
    for (const row of survey[VIEWS[by].member](top)) {
      if (rows.push(columns.map((column) => shown(row[column as keyof typeof row]))) < CSV_BATCH_ROWS)
        continue;
      yield stringify(rows, { escape_formulas: true });
      rows = [];
    }
    yield stringify(rows, { escape_formulas: true });
  })();
}
