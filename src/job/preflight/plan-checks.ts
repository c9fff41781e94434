import type { Finding } from "../../advice/finding.js";
import { planFindings } from "../../advice/plan-findings.js";
import { CustomSplits } from "../module/custom-splits.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";

/** What is wrong or wasteful in the job's splits. */
export function checkPlan({ input, splits, conf }: ResolvedJob): Finding[] {
  if (splits instanceof CustomSplits) return splits.limitFindings(conf);
  return input?.plan === undefined ? [] : planFindings(input.plan, input.planConf);
}
