// The findings about a job's splits, with only the cures that this job can take.
import type { Finding } from "../../advice/finding.js";
import { planFindings } from "../../advice/plan-findings.js";
import { PLANNERS } from "../../plan/planners/planner-list.js";
import type { PlannerName, SplitPlan } from "../../plan/split-plan.js";
import type { RunnerContext } from "../../runner/runner.js";
import { jobWarning } from "../job-findings.js";
import { ClassKey } from "../job-keys.js";
import { CustomSplits } from "../module/custom-splits.js";
import type { JobInput } from "../resolve/job-input.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";
import { fileHabits, type FileHabits } from "./job-code.js";

/** These go by a file's suffix, which only the readers of lines do. */
const ABOUT_LINES = ["UNKNOWN_COMPRESSION", "ESCAPED_DELIMITER", "AMBIGUOUS_DELIMITER"];

/** What is wrong or wasteful in the job's splits. */
export async function checkPlan(job: ResolvedJob, context: RunnerContext): Promise<Finding[]> {
  const { input, splits, conf } = job;
  if (splits instanceof CustomSplits) return splits.limitFindings(conf);
  if (input?.plan === undefined) return [];
  const { plan } = input;
  const findings = planFindings(plan, input.planConf).filter(
    ({ code }) => input.reads !== "sequence" || !ABOUT_LINES.includes(code),
  );
  const habits =
    plan.packed || findings.some(({ planner }) => packs(planner))
      ? await fileHabits(job, context)
      : undefined;
  return [
    ...(plan.packed && habits ? packedInputFile(job, plan, habits) : []),
    ...findings.map((finding) => withSafeCure(finding, job, input, plan.packed ? undefined : habits)),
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

/** A change of planner is offered only where the input format can follow it, and the mapper would not notice. */
function withSafeCure(finding: Finding, job: ResolvedJob, input: JobInput, habits?: FileHabits): Finding {
  const { planner } = finding;
  if (planner === undefined) return finding;
  const instead = (cure: string): Finding => ({ ...finding, cure, planner: undefined, settings: undefined });
  const rewrite = packs(planner) ? "Rewrite the input as fewer files of like size" : "Change the input";
  if (!input.alternatives.includes(planner)) {
    const format = job.conf.getTrimmed(ClassKey[job.api].inputFormat, "").replace(/.*\./, "");
    return instead(`${rewrite}: ${format} cannot read the splits of a planner that would cure this.`);
  }
  if (!packs(planner) || habits === undefined) return finding;
  const habit = habits.asksForFile ?? habits.skipsHeader;
  if (habit !== undefined) {
    const what =
      habit === habits.asksForFile ? "asks for its input file" : "takes its first line for a header";
    return instead(`${rewrite}. Do not pack them: ${habit.place} ${what} (${habit.word}).`);
  }
  if (habits.isCertain) return finding;
  return instead(
    `${rewrite}. If the mapper neither asks for its input file nor expects a header, the ${planner} planner can pack them instead.`,
  );
}
