import { accessSync, constants } from "node:fs";
import type { Finding } from "../../advice/finding.js";
import { planFindings, withoutRepeats } from "../../advice/plan-findings.js";
import { Configuration } from "../../config/configuration.js";
import { maskText } from "../../config/secrets.js";
import { Path } from "../../fs/path.js";
import type { Inventory } from "../../inventory/inventory.js";
import { getInputPaths, qualifyPattern, setInputPaths } from "../../plan/input-paths.js";
import { Key } from "../../plan/keys.js";
import { listInput, planListed, type ListedInput, type PlanOptions } from "../../plan/plan-splits.js";
import { PLANNERS } from "../../plan/planners/planner-list.js";
import type { HadoopApi, SplitPlan } from "../../plan/split-plan.js";
import { RunnerKey, type RunnerContext } from "../../runner/runner.js";
import { codeOf, systemCause } from "../../support/errors.js";
import { plural } from "../../support/format.js";
import type { JobDefinition } from "../definition.js";
import { curable, jobError, jobWarning, someOf } from "../findings.js";
import type { Planning } from "../input-formats.js";
import { readProblem } from "./readable.js";

/** Opening a remote file costs a round trip or two, so only so many are tried. */
const REMOTE_SAMPLE = 16;

export interface CheckedInput {
  readonly plan?: SplitPlan;
  readonly findings: Finding[];
}

type Options = PlanOptions & { readonly conf: Configuration };

/** Lists the input once, checks it and plans it. The submitter stages this very plan. */
export async function checkInput(
  { inventory, engine }: JobDefinition,
  { planner, minSplitBytes = 0 }: Planning,
  api: HadoopApi,
  context: RunnerContext,
): Promise<CheckedInput> {
  const { conf, stores, observer } = context;
  const paths = getInputPaths(conf);
  if (paths.length === 0 && inventory === undefined) {
    const cure = "Name a file, a directory or a glob with -input, or with FileInputFormat.addInputPath.";
    return { findings: [jobError("INPUT_UNSET", "No input paths specified in job.", cure)] };
  }
  if (inventory === undefined) setInputPaths(conf, ...paths);
  observer.onTrace?.(`input paths: ${maskText(conf.get(Key.inputDir, "every file of the saved listing"))}`);

  const options: Options = { ...withoutRepeats(observer), conf, inventory, engine, planner, api };
  const { listed, good, findings } = await listWhatIsThere(paths, options, context);
  if (listed === undefined) return { findings };
  const isWhole = findings.length === 0;
  findings.push(...checkContents(listed, good ?? paths, inventory === undefined ? conf : undefined));
  if (inventory === undefined) findings.push(...(await checkReadable(listed.inventory, context)));
  if (planner === undefined || !isWhole) return { findings };

  conf.set(RunnerKey.planner, planner);
  if (PLANNERS[planner].inputFormat?.cuts === "blocks") {
    conf.set("mapreduce.input.fileinputformat.numinputfiles", listed.inventory.fileCount);
  }
  const raisesMinimum = minSplitBytes > conf.getSize(Key.minSize, 0);
  const planConf = raisesMinimum ? new Configuration(conf).set(Key.minSize, minSplitBytes) : conf;
  try {
    const plan = await planListed(
      listed,
      { ...options, conf: planConf },
      inventory === undefined ? stores : undefined,
    );
    return { plan, findings: [...findings, ...planFindings(plan, planConf)] };
  } catch (error) {
    const cure = "`splitwright plan` with the same options shows when the input can be cut.";
    return { findings: [...findings, jobError("PLAN_FAILED", curable(error), cure)] };
  }
}

/** After a failure, lists path by path, so that one bad input does not hide what is wrong with the others. */
async function listWhatIsThere(
  paths: readonly Path[],
  options: Options,
  context: RunnerContext,
): Promise<{ listed?: ListedInput; good?: Path[]; findings: Finding[] }> {
  try {
    return { listed: await listInput({ ...options, paths }, context.stores), findings: [] };
  } catch (error) {
    const findings = listingFindings(error);
    const blamesOnePath = ["INPUT_NOT_FOUND", "PERMISSION_DENIED"].includes(codeOf(error) ?? "");
    if (paths.length < 2 || options.inventory !== undefined || !blamesOnePath) return { findings };
    const each = await Promise.all(paths.map((path) => listWhatIsThere([path], options, context)));
    const good = paths.filter((_, index) => each[index].listed !== undefined);
    if (good.length === paths.length) return { findings };
    const rest = good.length > 0 ? await listWhatIsThere(good, options, context) : undefined;
    return { listed: rest?.listed, good, findings: each.flatMap((result) => result.findings) };
  }
}

function listingFindings(error: unknown): Finding[] {
  const message = curable(error);
  if (codeOf(error) !== "INPUT_NOT_FOUND") {
    return [
      jobError("INPUT_UNREADABLE", message, "Every input must be listed before the job can be planned."),
    ];
  }
  const cure = "Correct the path or leave it out. One with no scheme is looked for on fs.defaultFS.";
  return message.split("\n").map((line) => jobError("INPUT_MISSING", line, cure));
}

/** `conf` qualifies the paths, and is absent when a saved listing spells them its own way. */
function checkContents(
  { inventory, skipped }: ListedInput,
  paths: readonly Path[],
  conf?: Configuration,
): Finding[] {
  const findings: Finding[] = [];
  const warnOfEmpty = (what: string): void => {
    const hint =
      skipped.length > 0
        ? ` \`splitwright plan\` lists the ${plural(skipped.length, "entry", "entries")} skipped.`
        : "";
    findings.push(
      jobWarning(
        "INPUT_EMPTY",
        `there is no data in ${maskText(what)}.`,
        `Check that it has been written.${hint}`,
      ),
    );
  };
  if (inventory.totalBytes === 0) warnOfEmpty(someOf(paths.map(String)) || "the saved listing");
  if (paths.length < 2 && !paths[0]?.pathname.includes("{")) return findings;

  const seen = new Set<string>();
  const repeated = new Set<string>();
  const plain = conf ? paths.map((path) => String(qualifyPattern(path, conf))) : [];
  const empty = new Set(plain.filter((path) => !/[*?[{\\]/.test(path)));
  for (let file = 0; file < inventory.fileCount; file++) {
    const path = inventory.path(file);
    (seen.has(path) ? repeated : seen).add(path);
    if (inventory.length(file) === 0) continue;
    for (let end = path.length; end > 0 && empty.size > 0; end = path.lastIndexOf("/", end - 1)) {
      empty.delete(path.slice(0, end));
    }
  }
  if (inventory.totalBytes > 0 && empty.size > 0) warnOfEmpty(someOf([...empty]));
  if (repeated.size > 0) {
    const message = `the input paths reach ${someOf([...repeated])} more than once, so those records are read twice, as on Hadoop.`;
    findings.push(jobWarning("INPUT_REPEATED", message, "Leave out the path or glob that overlaps another."));
  }
  return findings;
}

async function checkReadable(inventory: Inventory, { stores, observer }: RunnerContext): Promise<Finding[]> {
  const problems: Promise<string | undefined>[] = [];
  const stride = Math.ceil(inventory.fileCount / REMOTE_SAMPLE);
  const isReplaced = stores.supplied.some(({ root }) => root.scheme === "file");
  for (let file = 0; file < inventory.fileCount; file++) {
    const path = inventory.path(file);
    if (path.startsWith("file:") && !isReplaced) {
      try {
        accessSync(new Path(path).pathname, constants.R_OK);
      } catch (error) {
        problems.push(Promise.resolve(`cannot read ${path}: ${systemCause(error)}.`));
      }
    } else if (file % stride === 0) {
      problems.push(readProblem(new Path(path), inventory.length(file), stores, observer.signal));
    }
  }
  const found = (await Promise.all(problems)).filter((problem) => problem !== undefined);
  if (found.length === 0) return [];
  const message =
    found[0] + (found.length > 1 ? ` ${plural(found.length - 1, "more file")} cannot be read either.` : "");
  return [jobError("INPUT_UNREADABLE", message, "Get read access, or narrow the input with a glob.")];
}
