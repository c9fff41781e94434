import type { Configuration } from "../config/configuration.js";
import { Key } from "../core/config/keys.js";
import type { Runner, RunnerContext, RunnerName } from "../runner/runner.js";
import { SplitwrightError } from "../core/support/errors.js";

export function runnerNameOf(conf: Configuration): RunnerName {
  const name = conf.getTrimmed(Key.framework, "local");
  if (name === "local" || name === "yarn") return name;
  throw new SplitwrightError("BAD_CONF_VALUE", `cannot run jobs with ${conf.describe(Key.framework)}.`, {
    cure: "Choose --runner local or --runner yarn.",
  });
}

export async function openRunner(name: RunnerName, context: RunnerContext): Promise<Runner> {
  return name === "local"
    ? (await import("../runner/local/local-runner.js")).createLocalRunner(context)
    : (await import("../runner/yarn/yarn-runner.js")).createYarnRunner(context);
}
