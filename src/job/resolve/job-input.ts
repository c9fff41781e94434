import type { Finding } from "../../advice/finding.js";
import { withoutRepeats } from "../../advice/plan-findings.js";
import { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import { maskText } from "../../core/config/secrets.js";
import { Path } from "../../core/fs/path.js";
import { getInputPaths, setInputPaths } from "../../plan/input-paths.js";
import { listInput, planListed, type ListedInput, type PlanOptions } from "../../plan/plan-splits.js";
import { PLANNERS } from "../../core/plan/planners/planner-list.js";
import type { HadoopApi, PlannerName, SplitPlan } from "../../core/plan/split-plan.js";
import { type RunnerContext } from "../../runner/runner.js";
import type { WarningCode } from "../../core/support/codes.js";
import type { JobDefinition } from "../definition.js";
import { curable, errorFinding, jobError } from "../job-findings.js";
import type { Planning } from "./input-formats.js";
import { sampleInput, type InputSample } from "./input-samples.js";

/** A SequenceFile's sync points are this far apart, so a shorter split might hold no record. */
const SYNC_INTERVAL = 102_400;

/** The warnings of planning that the preflight turns into findings. */
const SAID_BY_CHECKS: readonly WarningCode[] = ["PATH_FILTER_IGNORED", "UNKNOWN_CODEC"];

/** As much of a job's input as could be listed. */
export interface JobInput {
  /** The paths that were listed. Empty for all of a saved listing. */
  readonly paths: readonly Path[];
  readonly listed: ListedInput;
  /** False for a saved listing, whose files may be out of reach from here. */
  readonly isLive: boolean;
  /** Absent unless all of the input was listed, and could be cut. */
  readonly plan?: SplitPlan;
  /** The job's settings as the planner saw them: an input format may raise the smallest split. */
  readonly planConf: Configuration;
  /** The planners that the job's input format can change to. */
  readonly alternatives: readonly PlannerName[];
  readonly reads?: Planning["reads"];
  /** Empty for a saved listing. */
  readonly samples: readonly InputSample[];
}

interface Listing {
  readonly listed?: ListedInput;
  /** Those of the paths that could be listed. */
  readonly paths: readonly Path[];
  readonly failures: Finding[];
}

type Options = PlanOptions & { readonly conf: Configuration };

/** Lists the input once, and plans it. The submitter stages this very plan. */
export async function resolveInput(
  { inventory, engine }: JobDefinition,
  { planner, alternatives = [], reads, cutsAsSequenceFile }: Planning,
  api: HadoopApi,
  context: RunnerContext,
  findings: Finding[],
): Promise<JobInput | undefined> {
  const { conf, stores, observer } = context;
  const isLive = inventory === undefined;
  const asked = getInputPaths(conf);
  if (asked.length === 0 && isLive) {
    const cure = "Name a file, a directory or a glob with -input, or with FileInputFormat.addInputPath.";
    findings.push(jobError("INPUT_UNSET", "No input paths specified in job.", cure));
    return undefined;
  }
  if (isLive) setInputPaths(conf, ...asked);
  observer.onTrace?.(`input paths: ${maskText(conf.get(Key.inputDir, "every file of the saved listing"))}`);

  const unrepeated = withoutRepeats(withoutRepeats(observer), SAID_BY_CHECKS);
  const options: Options = { ...unrepeated, conf, inventory, engine, planner, api };
  const list = cutsAsSequenceFile && isLive ? listWithMapFiles : listWhatIsThere;
  const { listed, paths, failures } = await list(asked, options, context);
  findings.push(...failures);
  if (listed === undefined) return undefined;
  const samples = isLive
    ? await sampleInput(listed.inventory, reads === "lines" || reads === "either", context)
    : [];
  const unplanned = { paths, listed, isLive, planConf: conf, alternatives, reads, samples };
  if (planner === undefined || failures.length > 0) return unplanned;

  conf.set(Key.jobPlanner, planner);
  if (PLANNERS[planner].inputFormat?.cuts === "blocks") {
    conf.set("mapreduce.input.fileinputformat.numinputfiles", listed.inventory.fileCount);
  }
  try {
    const planConf = new Configuration(conf);
    if (cutsAsSequenceFile && SYNC_INTERVAL > conf.getSize(Key.minSize, 0))
      planConf.set(Key.minSize, SYNC_INTERVAL);
    const plan = await planListed(
      { ...listed, cutsEveryFile: cutsAsSequenceFile },
      { ...options, conf: planConf },
      isLive ? stores : undefined,
    );
    return { ...unplanned, plan, planConf };
  } catch (error) {
    const cure = "`splitwright plan` with the same options shows when the input can be cut.";
    findings.push(errorFinding("PLAN_FAILED", error, cure));
    return unplanned;
  }
}

/** SequenceFileInputFormat takes each sub-directory for a MapFile, and reads the file `data` in it. */
async function listWithMapFiles(
  paths: readonly Path[],
  options: Options,
  context: RunnerContext,
): Promise<Listing> {
  const skipping = { ...options, conf: new Configuration(options.conf).set(Key.ignoreSubdirs, true) };
  const first = await listWhatIsThere(paths, skipping, context);
  const dataFiles = (first.listed?.skipped.slice() ?? [])
    .filter(({ rule }) => rule === "subdirectory")
    .map(({ path }) => new Path(`${path.replace(/[*?[\]{}\\]/g, "\\$&")}/data`));
  if (dataFiles.length === 0) return first;
  const second = await listWhatIsThere([...paths, ...dataFiles], skipping, context);
  const cure = `A sub-directory is taken for a MapFile. To read all of its files, set ${Key.recursive}=true.`;
  return { ...second, failures: second.failures.map((failure) => ({ ...failure, cure })) };
}

/** After a failure, lists path by path, so that one bad input does not hide what is wrong with the others. */
async function listWhatIsThere(
  paths: readonly Path[],
  options: Options,
  context: RunnerContext,
): Promise<Listing> {
  try {
    return {
      listed: await listInput({ ...options, paths, rows: false, readsTableLogs: false }, context.stores),
      paths,
      failures: [],
    };
  } catch (error) {
    const { code } = curable(error);
    const failures = [
      code === "INPUT_NOT_FOUND"
        ? errorFinding("INPUT_MISSING", error, "Correct the path or leave it out.")
        : errorFinding(
            "INPUT_UNREADABLE",
            error,
            "Every input must be listed before the job can be planned.",
          ),
    ];
    const blamesOnePath = code === "INPUT_NOT_FOUND" || code === "PERMISSION_DENIED";
    if (paths.length < 2 || options.inventory !== undefined || !blamesOnePath) return { paths, failures };
    const each = await Promise.all(paths.map((path) => listWhatIsThere([path], options, context)));
    const good = paths.filter((_, index) => each[index].listed !== undefined);
    if (good.length === paths.length) return { paths, failures };
    const rest = good.length > 0 ? await listWhatIsThere(good, options, context) : undefined;
    return { listed: rest?.listed, paths: good, failures: each.flatMap((result) => result.failures) };
  }
}
