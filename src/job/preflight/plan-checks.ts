// The findings about a job's splits, with only the cures that this job can take.
import type { Finding } from "../../advice/finding.js";
import { planFindings } from "../../advice/plan-findings.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import { PLANNERS } from "../../core/plan/planners/planner-list.js";
import type { PlannerName, SplitPlan } from "../../core/plan/split-plan.js";
import type { RunnerContext } from "../../runner/runner.js";
import { plural } from "../../core/support/format.js";
import { simpleName } from "../java/stock-classes.js";
import { jobWarning } from "../job-findings.js";
import { CustomSplits } from "../module/custom-splits.js";
import type { JobInput } from "../resolve/job-input.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";
import { failedMapEndsJob } from "./data-checks.js";
import { fileHabits, type FileHabits, type Mention } from "./job-code.js";

/** These speak of how lines are read, and mean nothing for SequenceFiles. */
const ABOUT_LINES = [
  "UNKNOWN_COMPRESSION",
  "EMPTY_COMPRESSED_FILE",
  "ESCAPED_DELIMITER",
  "AMBIGUOUS_DELIMITER",
];

/** What is wrong or wasteful in the job's splits. */
export async function checkPlan(job: ResolvedJob, context: RunnerContext): Promise<Finding[]> {
  const { input, splits, conf } = job;
  if (splits instanceof CustomSplits) return splits.limitFindings(conf);
  if (input?.plan === undefined) return [];
  const { plan, planConf } = input;
  let findings = planFindings(plan, planConf);
  const isFilePerTask = !plan.packed && plan.count <= plan.inventory.fileCount;
  const mayChange = findings.some(({ planner, settings }) => planner ?? settings);
  const habits = isFilePerTask && !mayChange ? undefined : await fileHabits(job, context);
  const obstacle = (planner?: PlannerName): string | undefined =>
    planner && obstacleTo(planner, job, input, plan.packed ? undefined : habits);
  const reasons = new Map(findings.map(({ code, planner }) => [code, obstacle(planner)]));
  const bond = habits?.skipsHeader ?? habits?.worksByTask;
  if (bond !== undefined) {
    const what =
      bond === habits?.skipsHeader ? "takes its first line for a header" : "treats a task's input as a whole";
    const boundToSplits = `Other splits would change this job's output: ${bond.place} ${what} (${bond.word}).`;
    findings = planFindings(plan, planConf, { boundToSplits });
  } else if ([...reasons.values()].some(Boolean)) {
    const planners = input.alternatives.filter((planner) => obstacle(planner) === undefined);
    findings = planFindings(plan, planConf, { planners }).map((finding) => ({
      ...finding,
      cure: `${reasons.get(finding.code) ?? ""} ${finding.cure}`.trimStart(),
    }));
  }
  return [
    ...(plan.packed && habits ? packedInputFile(job, plan, habits) : []),
    ...(habits?.skipsHeader ? headerPerTask(plan, habits.skipsHeader) : []),
    ...findings
      .filter(({ code }) => input.reads !== "sequence" || !ABOUT_LINES.includes(code))
      .map((finding) =>
        finding.code === "EMPTY_COMPRESSED_FILE" && failedMapEndsJob(job)
          ? { ...finding, severity: "error" as const }
          : finding,
      ),
  ];
}

function packs(planner: PlannerName | undefined): boolean {
  return planner !== undefined && PLANNERS[planner].inputFormat?.cuts === "packs";
}

function* packedInputFile({ kind }: ResolvedJob, plan: SplitPlan, habits: FileHabits): Generator<Finding> {
  if (plan.inventory.fileCount < 2) return;
  const cure =
    "Use a planner that gives each task one file, such as file or mapred, with an input format to match.";
  const { asksForFile } = habits;
  if (asksForFile !== undefined) {
    const effect =
      kind === "module"
        ? "On YARN it is told the first for all of them, though a local run tells it each."
        : "It is told the first for all of them.";
    const message = `${asksForFile.place} asks for its input file (${asksForFile.word}), and the ${plan.planner} planner gives a task many files. ${effect}`;
    yield jobWarning("PACKED_INPUT_FILE", message, cure);
  } else if (!habits.isCertain) {
    const message = `the ${plan.planner} planner gives a task many files, and not all of the job's code could be searched for mapreduce.map.input.file or a cast to FileSplit.`;
    yield { ...jobWarning("PACKED_INPUT_FILE", message, `If it has either: ${cure}`), severity: "info" };
  }
}

function* headerPerTask({ count, inventory }: SplitPlan, { place, word }: Mention): Generator<Finding> {
  if (count === inventory.fileCount) return;
  const effect = count > inventory.fileCount ? "rows are taken for headers" : "headers are taken for rows";
  const message = `${place} takes the first line of its task for a header (${word}), and the plan has ${plural(count, "task")} for ${plural(inventory.fileCount, "file")}, so ${effect}.`;
  const cure = `Tell a header by its text, or give each file one task: use the file or mapred planner, with ${Key.minSize} above the largest file.`;
  yield jobWarning("HEADER_PER_TASK", message, cure);
}

/** Why a cure must not change to this planner: the input format could not follow, or the mapper would notice. */
function obstacleTo(
  planner: PlannerName,
  job: ResolvedJob,
  input: JobInput,
  habits?: FileHabits,
): string | undefined {
  if (!input.alternatives.includes(planner)) {
    const format = simpleName(job.conf.getTrimmed(ClassKey[job.api].inputFormat, ""));
    return `This job's ${format} cannot read the splits of the ${planner} planner.`;
  }
  if (!packs(planner) || habits === undefined) return undefined;
  const habit = habits.asksForFile ?? habits.maySkipHeader;
  if (habit !== undefined) {
    const what =
      habit === habits.asksForFile ? "asks for its input file" : "may take its first line for a header";
    return `Do not pack the files: ${habit.place} ${what} (${habit.word}).`;
  }
  if (habits.isCertain) return undefined;
  return `If the mapper neither asks for its input file nor expects a header, the ${planner} planner can pack the files.`;
}
